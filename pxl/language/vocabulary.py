"""What may be written where, and what each field means.

A path is a top-level object's type, followed by the keys that lead to a place inside it. It holds no list indexes.
"""

from collections.abc import Collection, Sequence
from enum import Enum

from pxl.color.blend import BLENDS
from pxl.color.rgba import Shift
from pxl.language import animations, compositions, keyframes, labels, palettes, regions, sprites, states
from pxl.language.document import GROUPS, IMPORT_FIELDS
from pxl.language.operations import ARGUMENTS, FRAME_OPERATIONS, argument_keys
from pxl.semantics.animation import DIRECTIONS, Tag
from pxl.semantics.drawing import Borders
from pxl.semantics.easing import NAMED as NAMED_EASINGS
from pxl.semantics.palette import Match, Relation, Role

_REGION_HELP = {
    "points": "[[x, y], …]: these pixels",
    "line": "[[x, y], …]: the points, joined in order",
    "rect": "[x, y, width, height]: a filled rectangle",
    "stroke": "[x, y, width, height]: the outline of a rectangle",
    "circle": "[centre x, centre y, radius]: filled, and 2 × radius + 1 across",
    "ellipse": "[centre x, centre y, radius across, radius down]: filled",
    "polygon": "[[x, y], …]: the corners of a filled shape",
    "path": '"M0 0 h4 v4 Z": a filled SVG path of M, L, H, V and Z',
    "fill": '"inside(name)": all that this region encloses',
    "union": "[shape, …]: the pixels that are in any of them",
    "intersect": "[shape, …]: the pixels that are in all of them",
    "base": "a shape, from which those in subtract are taken",
    "subtract": "[shape, …]: what is taken from base",
    "auto-outline": 'a region, a list, or "*" for the whole figure: the pixels just outside it',
    "auto-shadow": "a region: its shape, moved by offset",
    "offset": "[x, y]: how far auto-shadow is moved; by default [1, 1]",
    "round": "the radius of the corners of a rect or a stroke",
    "thickness": "the width of a stroke, a line or an auto-outline",
    "seed": "for fill, [x, y] of a pixel in the room to fill; for jitter, any number",
    "transform": '"rotate(45deg) flip-x": steps about the centre of the shape',
    "repeat": "[across, down]: how many copies",
    "spacing": "[x, y]: the gaps between the copies",
    "offset-alternate": "true moves every other row of copies by half a step",
    "jitter": "{ x: [min, max], y: [min, max] }: moves each pixel at random",
    "x": "[min, max]: a range across, both ends included",
    "y": "[min, max]: a range down, both ends included",
    "except": "regions whose shapes are taken out",
    "symmetric": '"x", "y", "xy" or a column: adds the mirror image, about the centre of the canvas or that column',
    "z": "the paint order: a higher number lies on top",
    "token": "the token to paint with, if not that of the region's name",
    "role": "boundary, anchor, fill, shadow or highlight, in place of the token's",
    "within": "regions that this one must lie in",
    "adjacent-to": "regions that this one must touch",
    "move": "[x, y]: how far the source's region is moved",
}
_OBJECT_HELP = {
    "type": "palette, sprite, variant, composition, animation, state-rules or import",
    "name": "what other objects call it",
    "colors": "{ token: a CSS colour }",
    "ramps": "{ token: { base, steps } }: shades that are made from one colour",
    "roles": "{ token: boundary, anchor, fill, shadow or highlight }",
    "relationships": "{ token: { type, target } }: derives-from, contained-within, adjacent-to or paired-with",
    "size": "[width, height]",
    "palette": 'a name, "@pico8", "@include:file#name", or { token: colour }',
    "regions": "{ token: shape }, painted by rising z and then in order",
    "legend": "{ character: token }, for the map",
    "map": 'rows of characters, with "." for an empty pixel',
    "background": "the token for pixels that nothing else covers",
    "source": "the picture or animation that this one starts from",
    "base": "the picture that this one is made from",
    "derive": "true lets the shades of a changed token follow it",
    "transform": 'steps from left to right, such as ["mirror-h", "rotate:90"]',
    "layers": "what is drawn, bottom first",
    "sprites": "the pictures that it takes, by name",
    "cell_size": "[width, height] of one character of a layer's map",
    "frames": "the names of its pictures, in order",
    "keyframes": '{ "50%": { sprite, transform, opacity, offset } }',
    "duration": 'milliseconds, or "0.2s": of each frame, or with keyframes, of the whole',
    "durations": "a time for each frame",
    "fps": "frames a second",
    "loop": "false plays it once",
    "tags": "{ name: { start, end } }: stretches of frames, counted from 0",
    "metadata": "your own data, and origin: [x, y] and boxes",
}


class Named(Enum):
    """A kind of name that users define in their files, so that it has no fixed list of words."""

    TOKEN = "token"
    REGION = "region"
    PALETTE = "palette"
    PICTURE = "picture"
    ANIMATION = "animation"
    STATE_RULES = "state-rules"
    COLOR = "color"


Words = Collection[str] | Named

FIELDS: dict[str, Collection[str]] = {
    "palette": palettes.FIELDS,
    "sprite": sprites.FIELDS - {"state_rules"},  # Only the spelling "state-rules" is offered.
    "variant": sprites.VARIANT_FIELDS,
    "composition": compositions.FIELDS,
    "animation": animations.FIELDS,
    "state-rules": states.FIELDS,
    "import": IMPORT_FIELDS,
    "labels": labels.FIELDS,
}


def keys_at(path: Sequence[str], operation: str = "") -> Words:
    """Return the keys that may be written in the object at `path`. `operation` is its `op`, if it has one."""
    match path:
        case [kind]:
            return FIELDS.get(kind, ("type",))  # Until an object has a known type, only `type` is offered.
        case ["sprite", "regions"] | [_, "roles" | "relationships"] | ["variant", "palette"]:
            return Named.TOKEN
        case ["sprite", "regions", _, *_, "jitter"]:
            return "x", "y"
        case ["sprite", "regions", _]:
            return regions.CHANGE_FIELDS
        case ["sprite", "regions", _, *_, "union" | "intersect" | "base" | "subtract"]:
            return regions.FIELDS - regions.REGION_ONLY
        case [_, "relationships", _]:
            return palettes.LINK_FIELDS
        case [_, "colors" | "palette", _]:
            return palettes.STEP_FIELDS
        case [_, "colors" | "palette" | "ramps", _, "shift" | "shadow_shift" | "highlight_shift"]:
            return Shift._fields
        case ["palette", "ramps", _]:
            return palettes.RAMP_FIELDS
        case ["palette", "pieces"]:
            return palettes.PIECE_EXAMPLES  # The keys of this dict are the fields of a piece.
        case ["sprite", "nine_slice"]:
            return Borders._fields
        case [_, "metadata"]:
            return "origin", "boxes"
        case [_, "metadata" | "frame_metadata", "boxes", _]:
            return "x", "y", "w", "h"
        case ["composition", "layers"]:
            return compositions.LAYER_FIELDS
        case ["animation", "keyframes", _]:
            return keyframes.FIELDS
        case ["animation", "tags", _]:
            return Tag._fields
        case ["animation", "palette_cycle"]:
            return animations.CYCLE_FIELDS
        case ["state-rules", "rules"]:
            return states.RULE_FIELDS
        case ["state-rules", "rules", _]:
            return states.EFFECTS  # The key before these is either a selector or `apply`.
        case [_, "transform"] | [_, "layers", "transform"]:
            return "op", *argument_keys(operation)
    return ()


def values_at(path: Sequence[str]) -> Words:
    """Return the values that may be written at `path`."""
    match path:
        case [_, "type"]:
            return FIELDS  # The keys of this dict are the types of object.
        case [_, "palette"]:
            return Named.PALETTE
        case ["sprite", "source"] | [_, "base"] | ["animation", "frames" | "sprite"] | ["composition", "sprites", _]:
            return Named.PICTURE
        case ["composition", "layers", "sprite"] | ["animation", "keyframes", _, "sprite"]:
            return Named.PICTURE
        case ["animation", "source"]:
            return Named.ANIMATION
        case ["sprite", "state-rules" | "state_rules"]:
            return Named.STATE_RULES
        case ["import", key] if key in GROUPS:
            return Named(GROUPS[key])  # GROUPS gives the kind of name that each field of an import lists.
        case [_, "colors" | "palette", _] | ["palette", "ramps", _, "base"] | ["composition", "layers", "fill"]:
            return Named.COLOR
        case ["state-rules", "rules", _, "color"]:
            return Named.COLOR
        case [_, "roles", _] | ["sprite", "regions", _, "role"]:
            return list(Role)
        case ["sprite", "background"] | ["sprite", "legend", _] | [_, "colors" | "palette", _, "from"]:
            return Named.TOKEN
        case ["sprite", "regions", _]:
            return ("background",)
        case [_, _, *_, "token" | "tokens" | "target" | "fallback"]:
            return Named.TOKEN
        case ["sprite", "regions", _, *_, "within" | "adjacent-to" | "except" | "auto-outline" | "auto-shadow"]:
            return Named.REGION
        case ["sprite", "regions", _, *_, "symmetric"]:
            return "x", "y", "xy"
        case [_, "relationships", _, "type"]:
            return list(Relation)
        case [_, "relationships", _, "match"]:
            return list(Match)
        case ["composition", "layers", "blend"]:
            return BLENDS
        case ["animation", "timing_function"]:
            return NAMED_EASINGS
        case ["animation", "tags", _, "direction"]:
            return DIRECTIONS
        case [kind, "transform"] | [kind, "transform", "op"] | [kind, "layers", "transform"]:
            return [name for name in ARGUMENTS if kind == "animation" or name not in FRAME_OPERATIONS]
    return ()


def meaning(path: Sequence[str], key: str) -> str:
    """Return the help for a key of the object at `path`. It is empty for a rare field, and for a user's own name."""
    fields = keys_at(path)
    if isinstance(fields, Named) or key not in fields:
        return ""
    if len(path) == 1:  # The key belongs to a top-level object.
        return _OBJECT_HELP.get(key, "")
    return _REGION_HELP.get(key, "") if path[1] == "regions" else ""
