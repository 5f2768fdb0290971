"""Palettes, drawings and animations as source text."""

import string
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np

from pxl import limits
from pxl.color.rgba import RGBA, to_hex
from pxl.geometry.flood import bounding_boxes
from pxl.geometry.mask import Ints, renumbered
from pxl.language.layout import Noted, object_text
from pxl.language.regions import RELATION_FIELDS
from pxl.language.tracer import PlannedRegion, paint_order, trace, trace_regions
from pxl.semantics.animation import Animation, Tag
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Mark, Match, Palette, Relationship
from pxl.semantics.relations import Status, judge

_MAX_REGIONS = 4096
_ALPHABET = string.ascii_letters + string.digits

# The comments to write. Each is keyed by the token whose role it explains, or by the relationship that it explains.
Hints = Mapping[str | Relationship, str]


def color_text(color: RGBA) -> str:
    return to_hex(color) if color[3] else "transparent"  # Channel 3 is the alpha.


def _link_fields(link: Relationship) -> dict[str, Any]:
    fields: dict[str, Any] = {"type": link.type, "target": link.target}
    if link.match is not Match.SYMMETRIC:
        fields["match"] = link.match
    return fields | ({"optional": True} if link.optional else {})


def relationship_fields(links: Sequence[Relationship], hints: Hints | None = None) -> dict[str, Any]:
    """Return the entries of a `relationships` field. A subject with several relationships gets a list."""
    by_subject: dict[str, list[Relationship]] = {}
    for link in links:
        by_subject.setdefault(link.subject, []).append(link)
    fields = {}
    for subject, subject_links in by_subject.items():
        written = [_link_fields(link) for link in subject_links]
        value = written[0] if len(written) == 1 else written
        fields[subject] = _noted(value, comment=hints.get(subject_links[0]) if hints else None)
    return fields


def _mark_fields(mark: Mark) -> dict[str, Any]:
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
        "pieces": [_mark_fields(mark) for mark in palette.marks],
    }
    return object_text(
        {key: value for key, value in fields.items() if value or key == "colors"}
    )  # `colors` is required.


def _noted(value: Any, comment: str | None) -> Any:
    return Noted(value, comment) if comment else value


def sprite_text(drawing: Drawing, palette: str, *, as_map: bool = False) -> str:
    """Return the source of a sprite that draws what `drawing` shows. `palette` is the name to give its palette."""
    width, height = drawing.size
    limits.check_size(f'sprite "{drawing.name}"', width, height, limits.SPRITE_SIDE, "cut it into cells with --grid")
    fields: dict[str, Any] = {"type": "sprite", "name": drawing.name, "size": [width, height], "palette": palette}
    if metadata := _metadata_fields(drawing):
        fields["metadata"] = metadata
    if drawing.borders:
        fields["nine_slice"] = drawing.borders._asdict()
    if as_map or _has_too_many_regions(drawing):
        return object_text(fields | map_fields(drawing))
    if drawing.regions and drawing.flat is not None:  # The flat layer under the regions is written as a map.
        fields |= map_fields(replace(drawing, regions=()))
    return object_text(fields | {"regions": _region_fields(drawing)})


def _metadata_fields(drawing: Drawing) -> dict[str, Any]:
    numbers = chain(drawing.origin or (), *drawing.boxes.values())
    if any(abs(number) > limits.COORDINATE for number in numbers):
        raise limits.exceeded(f'the origin or a box of "{drawing.name}" would pass the limit of ±{limits.COORDINATE:,}')
    boxes = {name: {"x": x, "y": y, "w": w, "h": h} for name, (x, y, w, h) in drawing.boxes.items()}
    fields = {"origin": drawing.origin, "boxes": boxes}
    return {key: value for key, value in fields.items() if value}


def _has_too_many_regions(drawing: Drawing) -> bool:
    """Whether a region for each token would be unreadable, or would cost too much of the work allowed for drawing."""
    used, used_map = used_tokens(drawing)
    if len(used) > _MAX_REGIONS:
        return True
    max_area = limits.DRAWING_WORK // 4
    if len(used) * used_map.size <= max_area:  # It would fit even if every region's box were the whole canvas.
        return False
    return sum(box.width * box.height for box in bounding_boxes(used_map, len(used)) if box) > max_area


def used_tokens(drawing: Drawing) -> tuple[list[int], Ints]:
    """The indexes of the tokens that show, and the picture as indexes into that list."""
    is_used = np.array(drawing.pixel_counts, bool)
    index_among_used = is_used.cumsum() - 1  # For a used token, this is how many used tokens come before it.
    return np.flatnonzero(is_used).tolist(), renumbered(drawing.token_map, index_among_used)


def _region_fields(drawing: Drawing) -> dict[str, Any]:
    """Return the `regions` of a sprite: the drawing's own, or for a flat drawing, a region for each token."""
    if not drawing.regions:
        return _regions_from_tokens(drawing)
    fields = {}
    for z, region in enumerate(drawing.regions):
        if region.shape:
            name = region.name.replace(" (background)", "-background")  # The `background` field makes such names.
            fields[name] = _traced_region(region, z, drawing)
    return fields


def _regions_from_tokens(drawing: Drawing) -> dict[str, Any]:
    """Return a region for each token that shows. A token that shows in a second role gets a second region."""
    used, used_map = used_tokens(drawing)
    regions = []
    for index in used:
        token, _, role = drawing.tokens[index]
        has_own_role = role != drawing.palette.roles.get(token)
        regions.append(PlannedRegion(f"{token}-{role}" if has_own_role else token, token, role))
    satisfied_links = [link for link in drawing.relationships if judge(drawing, link).status is Status.HOLDS]
    links = drawing.palette.derivations + satisfied_links
    order = paint_order(regions, links)
    regions = [regions[index] for index in order]
    z_of_token = np.argsort(order)  # This inverts the order, giving each used token its place in it.
    region_map = renumbered(used_map, z_of_token)
    fields = {}
    for z, definition in trace_regions(region_map, regions, links):
        region = regions[z]
        if region.name != region.token:
            definition |= {"token": region.token, "role": region.role}
        fields[region.name] = definition | {"z": z}
    return fields


def _traced_region(region: Region, z: int, drawing: Drawing) -> dict[str, Any]:
    own_pixels = region.shape.window(drawing.canvas)  # The shape as an array of the canvas's size.
    fields = trace(region.shape, allowed=own_pixels)  # The traced shape may cover no other pixel.
    if region.token != region.name:
        fields["token"] = region.token
    if region.role:
        fields["role"] = region.role
    for key, relation in RELATION_FIELDS.items():
        if targets := [link.target for link in region.relationships if link.type is relation]:
            fields[key] = targets if len(targets) > 1 else targets[0]
    return fields | {"z": z}


def map_fields(drawing: Drawing, known: Mapping[str, str] | None = None) -> dict[str, Any]:
    """Return the `legend` and `map` of a sprite. `known` gives the keys that some tokens already have."""
    used, used_map = used_tokens(drawing)
    # Every token of the palette gets a key, used or not, so that a token has the same key in all frames.
    all_names = [token.name for token in drawing.tokens]
    key_length = next(length for length in (1, 2, 3) if len(all_names) <= len(_ALPHABET) ** length)
    if key_length == 1:
        keys = _letter_keys(all_names, known or {})
    else:  # Longer keys count upwards, with the first letter changing fastest.
        all_keys = ("".join(reversed(letters)) for letters in product(_ALPHABET, repeat=key_length))
        keys = dict(zip(all_names, all_keys))
    names = [all_names[index] for index in used]
    empty_key = "." * key_length  # It comes last, so that the index -1 of an empty pixel picks it.
    key_of_index = np.array([keys[name] for name in names] + [empty_key])
    pixel_keys = np.ascontiguousarray(key_of_index[used_map])
    row_length = key_length * used_map.shape[1]
    rows = pixel_keys.view(f"U{row_length}")  # Viewing a row's keys as one long string joins them without a loop.
    return {"legend": {keys[name]: name for name in names}, "map": rows.ravel().tolist()}


def _letter_keys(names: Sequence[str], known: Mapping[str, str]) -> dict[str, str]:
    """Give each name an unused letter: the initial of one of its words, or else another of its letters, or else any."""
    keys = {name: key for name, key in known.items() if name in names and len(key) == 1}
    for name in names:
        if name in keys:
            continue
        initials = [word[0] for word in reversed(name.split("-")) if word]  # Shades differ in their last word.
        choices = []
        for letter in [*initials, *name]:
            choices += [letter, letter.upper()]
        unused = set(_ALPHABET).difference(keys.values())
        keys[name] = next(key for key in [*choices, *_ALPHABET] if key in unused)
    return keys


def animation_fields(animation: Animation) -> dict[str, Any]:
    names = [frame.drawing.name for frame in animation.frames]
    durations = [frame.duration for frame in animation.frames]
    fields: dict[str, Any] = {"type": "animation", "name": animation.name, "frames": names}
    fields |= {"duration": durations[0]} if len(set(durations)) == 1 else {"durations": durations}
    if not animation.loop:  # Writing `repeat` already says that it does not loop for ever.
        fields |= {"repeat": animation.repeat} if animation.repeat > 1 else {"loop": False}
    if animation.tags:
        fields["tags"] = {name: _tag_fields(tag) for name, tag in animation.tags.items()}
    return fields


def _tag_fields(tag: Tag) -> dict[str, Any]:
    """Return the tag's start and end, and those of its other fields that differ from their defaults."""
    changed = {key: getattr(tag, key) for key, default in Tag._field_defaults.items() if getattr(tag, key) != default}
    return {"start": tag.start, "end": tag.end} | changed


def _palette_texts(drawings: Sequence[Drawing], hints: Hints | None) -> tuple[list[str], dict[Palette, str]]:
    """Return the source of the drawings' palettes, and the name that each got. Equal palettes are written once."""
    names: dict[Palette, str] = {}
    text_of_name: dict[str, str] = {}
    for drawing in drawings:
        palette = drawing.palette
        stem = palette.name or drawing.name
        number = 1
        while palette not in names:  # Try `stem`, `stem-2` and so on, until a name is free or has an equal palette.
            name = stem if number == 1 else f"{stem}-{number}"
            text = palette_text(replace(palette, name=name), hints)
            if name not in text_of_name or text_of_name[name] == text:
                text_of_name[name] = text
                names[palette] = name
            number += 1
    return list(text_of_name.values()), names


def source_text(
    drawings: Sequence[Drawing],
    animations: Sequence[Animation] = (),
    *,
    hints: Hints | None = None,
    included: str | None = None,
    as_map: bool = False,
) -> str:
    """Return the source of a whole file. With `included`, the sprites name that palette, and no palette is written."""
    frames = [frame.drawing for animation in animations for frame in animation.frames]
    drawings = list(dict.fromkeys([*drawings, *frames]))  # Each drawing is written only once.
    texts, palette_names = ([], {}) if included else _palette_texts(drawings, hints)
    texts += [sprite_text(drawing, included or palette_names[drawing.palette], as_map=as_map) for drawing in drawings]
    texts += [object_text(animation_fields(animation)) for animation in animations]
    text = "\n".join(texts)
    if len(text) > limits.SOURCE_BYTES:
        if not as_map:  # Try again with maps, which are shorter than regions for detailed pictures.
            return source_text(drawings, animations, hints=hints, included=included, as_map=True)
        message = f"the source would be larger than the limit of {limits.SOURCE_BYTES // 2**20} MiB"
        raise limits.exceeded(message, "use --max-colors, or import fewer frames")
    return text
