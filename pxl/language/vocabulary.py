"""What may be written where. A path is an object's type and the keys that lead into it; lists add nothing to it."""

from collections.abc import Collection, Sequence
from enum import Enum

from pxl.color.blend import BLENDS
from pxl.color.rgba import Shift
from pxl.language import animations, compositions, keyframes, labels, palettes, regions, sprites, states
from pxl.language.document import GROUPS, IMPORT_FIELDS
from pxl.language.operations import ARGUMENTS, FRAME_OPERATIONS
from pxl.semantics.animation import DIRECTIONS, Tag
from pxl.semantics.drawing import Borders
from pxl.semantics.easing import NAMED
from pxl.semantics.palette import Match, Relation, Role


class Named(Enum):
    """Words that the files define, and not the language."""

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
    "sprite": sprites.FIELDS - {"state_rules"},
    "variant": sprites.VARIANT_FIELDS,
    "composition": compositions.FIELDS,
    "animation": animations.FIELDS,
    "state-rules": states.FIELDS,
    "import": IMPORT_FIELDS,
    "labels": labels.FIELDS,
}


def keys_at(path: Sequence[str], operation: str = "") -> Words:
    """`operation` is the object's `op`, if it has one."""
    match path:
        case [kind]:
            return FIELDS.get(kind, ("type",))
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
            return palettes.PIECE_EXAMPLES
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
            return states.EFFECTS
        case [_, "transform"] | [_, "layers", "transform"]:
            return "op", *(argument[0] for argument in ARGUMENTS.get(operation, ()))
    return ()


def values_at(path: Sequence[str]) -> Words:
    match path:
        case [_, "type"]:
            return FIELDS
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
            return Named(GROUPS[key])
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
            return NAMED
        case ["animation", "tags", _, "direction"]:
            return DIRECTIONS
        case [kind, "transform"] | [kind, "transform", "op"] | [kind, "layers", "transform"]:
            return [name for name in ARGUMENTS if kind == "animation" or name not in FRAME_OPERATIONS]
    return ()
