"""Palettes, drawings and animations as source text."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from pxl import limits
from pxl.color.rgba import RGBA, to_hex
from pxl.geometry.flood import boxes_of
from pxl.geometry.mask import Ints
from pxl.language.layout import Noted, object_text
from pxl.language.tracer import Part, paint_order, trace, trace_parts
from pxl.semantics.animation import Animation, Tag
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Mark, Match, Palette, Relation, Relationship
from pxl.semantics.relations import Status, judge

# Comments to write, by the token whose role, or the relationship, that each explains.
Hints = Mapping[str | Relationship, str]


def color_text(color: RGBA) -> str:
    return to_hex(color) if color[3] else "transparent"


def link_fields(link: Relationship) -> dict[str, Any]:
    fields: dict[str, Any] = {"type": link.type, "target": link.target}
    if link.match is not Match.SYMMETRIC:
        fields["match"] = link.match
    return fields | ({"optional": True} if link.optional else {})


def relationship_fields(links: Sequence[Relationship], hints: Hints) -> dict[str, Any]:
    by_subject: dict[str, list[Relationship]] = {}
    for link in links:
        by_subject.setdefault(link.subject, []).append(link)
    return {
        subject: _noted(
            link_fields(own[0]) if len(own) == 1 else [link_fields(link) for link in own], hints.get(own[0])
        )
        for subject, own in by_subject.items()
    }


def mark_fields(mark: Mark) -> dict[str, Any]:
    rows = ["".join(row) for row in np.where(mark.shape.bits, "x", ".")]
    return {"token": mark.token, "at": [mark.shape.box.left, mark.shape.box.top], "feet": list(mark.feet), "map": rows}


def palette_text(palette: Palette, hints: Hints | None = None) -> str:
    hints = hints or {}
    fields = {
        "type": "palette",
        "name": palette.name,
        "colors": {name: color_text(color) for name, color in palette.colors.items()},
        "roles": {name: _noted(role, hints.get(name)) for name, role in palette.roles.items()},
        "relationships": relationship_fields(palette.relationships, hints),
        "pieces": [mark_fields(mark) for mark in palette.marks],
    }
    return object_text({key: value for key, value in fields.items() if value or key == "colors"})


def _noted(value: Any, comment: str | None) -> Any:
    return Noted(value, comment) if comment else value


def sprite_text(drawing: Drawing, palette: str, *, as_map: bool = False) -> str:
    """A sprite that draws what `drawing` shows. `palette` is how it names its palette."""
    limits.check_size(f'sprite "{drawing.name}"', *drawing.size, limits.SPRITE_SIDE, "cut it into cells with --grid")
    fields: dict[str, Any] = {"type": "sprite", "name": drawing.name, "size": list(drawing.size), "palette": palette}
    if any(
        abs(number) > limits.COORDINATE for place in (drawing.origin or (), *drawing.boxes.values()) for number in place
    ):
        raise limits.exceeded(f'the origin or a box of "{drawing.name}" would pass the limit of ±{limits.COORDINATE:,}')
    boxes = {name: dict(zip("xywh", box)) for name, box in drawing.boxes.items()}
    if metadata := {key: value for key, value in (("origin", drawing.origin), ("boxes", boxes)) if value}:
        fields["metadata"] = metadata
    if drawing.borders:
        fields["nine_slice"] = drawing.borders._asdict()
    used, top = used_tokens(drawing)
    # So many regions, each with a box of its own, would be neither readable nor within the limit on drawing.
    is_crowded = len(used) > 4096 or (
        len(used) * top.size > limits.DRAWING_WORK // 4
        and sum(box.width * box.height for box in boxes_of(top, len(used)) if box) > limits.DRAWING_WORK // 4
    )
    if drawing.regions and drawing.flat is not None and not as_map:
        fields |= map_fields(replace(drawing, regions=()))
    return object_text(fields | (map_fields(drawing) if as_map or is_crowded else {"regions": region_fields(drawing)}))


def used_tokens(drawing: Drawing) -> tuple[list[int], Ints]:
    """The indexes of the tokens that show, and the picture as indexes into that list."""
    is_used = np.array(drawing.pixel_counts, bool)
    return np.flatnonzero(is_used).tolist(), np.append(is_used.cumsum() - 1, -1).astype(np.int32)[drawing.token_map]


def region_fields(drawing: Drawing) -> dict[str, Any]:
    """The regions that a drawing has, or for a flat one, layers made from its tokens."""
    if drawing.regions:
        return {
            region.name.replace(" (background)", "-background"): _traced_region(region, z, drawing)
            for z, region in enumerate(drawing.regions)
            if region.shape
        }
    used, top = used_tokens(drawing)
    tokens, roles = [drawing.tokens[index] for index in used], drawing.palette.roles
    parts = [Part(name if role == roles.get(name) else f"{name}-{role}", name, role) for name, _, role in tokens]
    links = drawing.palette.derivations + [
        link for link in drawing.relationships if judge(drawing, link).status is Status.HOLDS
    ]
    order = paint_order(parts, links)
    top = np.append(np.argsort(order), -1).astype(np.int32)[top]
    parts = [parts[index] for index in order]
    return {
        parts[z].name: definition
        | ({} if parts[z].name == parts[z].token else {"token": parts[z].token, "role": parts[z].role})
        | {"z": z}
        for z, definition in trace_parts(top, parts, links)
    }


def _traced_region(region: Region, z: int, drawing: Drawing) -> dict[str, Any]:
    fields = trace(region.shape, region.shape.window(drawing.canvas))
    fields |= {"token": region.token} if region.token != region.name else {}
    fields |= {"role": region.role} if region.role else {}
    for key, relation in (("within", Relation.CONTAINED_WITHIN), ("adjacent-to", Relation.ADJACENT_TO)):
        if targets := [link.target for link in region.relationships if link.type is relation]:
            fields[key] = targets if len(targets) > 1 else targets[0]
    return fields | {"z": z}


def map_fields(drawing: Drawing, known: Mapping[str, str] | None = None) -> dict[str, Any]:
    """A legend and rows. `known` gives the characters that tokens already have."""
    used, top = used_tokens(drawing)
    alphabet = string.ascii_letters + string.digits
    width = next(width for width in (1, 2, 3) if len(drawing.tokens) <= len(alphabet) ** width)
    free = dict.fromkeys(map("".join, product(alphabet, repeat=width))) if width == 1 else None
    keys = {name: key for name, key in (known or {}).items() if len(key) == width}
    # Every token of the palette is given its key, so that all frames spell a token alike.
    for index, token in enumerate(drawing.tokens):
        if free is None:
            keys[token.name] = "".join(alphabet[index // len(alphabet) ** at % len(alphabet)] for at in range(width))
        elif token.name not in keys:
            hints = [word[0] for word in token.name.split("-")[::-1] if word] + list(token.name)
            choices = (
                key for key in (*(case for hint in hints for case in (hint, hint.upper())), *free) if key in free
            )
            keys[token.name] = next(key for key in choices if key not in keys.values())
    names = [drawing.tokens[index].name for index in used]
    cells = np.array([*(keys[name] for name in names), "." * width])[top]
    rows = np.ascontiguousarray(cells).view(f"U{width * top.shape[1]}")
    return {"legend": {keys[name]: name for name in names}, "map": rows.ravel().tolist()}


def animation_fields(animation: Animation) -> dict[str, Any]:
    durations = [frame.duration for frame in animation.frames]
    fields = {"type": "animation", "name": animation.name, "frames": [frame.drawing.name for frame in animation.frames]}
    timing: dict[str, Any] = {"duration": durations[0]} if len(set(durations)) == 1 else {"durations": durations}
    tags = {name: _tag_fields(tag) for name, tag in animation.tags.items()}
    if not animation.loop:
        timing |= {"repeat": animation.repeat} if animation.repeat > 1 else {"loop": False}
    return fields | timing | ({"tags": tags} if tags else {})


def _tag_fields(tag: Tag) -> dict[str, Any]:
    return {
        key: value
        for key, value in tag._asdict().items()
        if key not in Tag._field_defaults or value != Tag._field_defaults[key]
    }


def source_text(
    drawings: Sequence[Drawing],
    animations: Sequence[Animation] = (),
    *,
    hints: Hints | None = None,
    included: str | None = None,
    as_map: bool = False,
) -> str:
    """A whole file. With `included`, the sprites name that palette, and none is written."""
    drawings = list(dict.fromkeys([*drawings, *(frame.drawing for one in animations for frame in one.frames)]))
    names: dict[Palette, str] = {}
    texts: dict[str, str] = {}
    for palette in dict.fromkeys(drawing.palette for drawing in drawings if not included):
        stem = palette.name or next(drawing.name for drawing in drawings if drawing.palette is palette)
        for name in (stem, *(f"{stem}-{count}" for count in range(2, len(texts) + 3))):
            text = palette_text(replace(palette, name=name), hints)
            if texts.setdefault(name, text) == text:
                names[palette] = name
                break
    sprites = [sprite_text(drawing, included or names[drawing.palette], as_map=as_map) for drawing in drawings]
    text = "\n".join([*texts.values(), *sprites, *(object_text(animation_fields(one)) for one in animations)])
    if len(text) > limits.SOURCE_BYTES:
        if not as_map:
            return source_text(drawings, animations, hints=hints, included=included, as_map=True)
        message = f"the source would be larger than the limit of {limits.SOURCE_BYTES >> 20} MiB"
        raise limits.exceeded(message, "use --max-colors, or import fewer frames")
    return text
