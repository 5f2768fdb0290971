"""Reading sprites, and variants of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.diagnostics import Point, PxlError, Span, listed, quoted
from pxl.geometry.mask import Ints
from pxl.language import values
from pxl.language.nodes import Node
from pxl.language.operations import Operation, read_operations
from pxl.language.palettes import read_inline_palette, read_meaning
from pxl.language.regions import RegionDef, read_regions
from pxl.language.values import Reader
from pxl.semantics.drawing import Borders as Borders
from pxl.semantics.palette import Meaning, Palette

FIELDS = frozenset({
    "type", "name", "size", "palette", "regions", "legend", "map", "background", "roles", "relationships",
    "metadata", "origin", "source", "transform", "nine_slice", "state-rules", "state_rules",
})  # fmt: skip
VARIANT_FIELDS = frozenset({"type", "name", "base", "palette", "derive", "transform", "metadata"})
_UNSUPPORTED = frozenset({"antialias", "grid"})
_OWN_SHAPES = ("map", "legend", "background")

Boxes = Mapping[str, tuple[int, int, int, int]]


class Reference(NamedTuple):
    """A name, and where it is written."""

    name: str
    span: Span


class CharacterMap(NamedTuple):
    legend: Sequence[Reference]
    cells: Ints  # Indexes into the legend, or -1.
    row_spans: Sequence[Span]


@dataclass
class SpriteDef:
    name: str
    span: Span
    size: Point | None
    palette: Palette | Reference | None
    meaning: Meaning
    regions: Sequence[RegionDef]
    map: CharacterMap | None
    background: Reference | None
    origin: Point | None
    boxes: Boxes
    is_damaged: bool
    source: Reference | None = None  # Another picture, to which `regions` are changes.
    operations: Sequence[Operation] = ()
    borders: Borders | None = None
    state_rules: Reference | None = None


def reference(node: Node, key: str) -> Reference:
    return Reference(values.text(node, key), node.value_span(key))


def read_size(node: Node, key: str) -> Point:
    width, height = values.pair(node, key, "[width, height]")
    if width < 1 or height < 1:
        raise values.wrong(node, key, "[width, height], each 1 or more")
    with values.errors_at(node.value_span(key)):
        limits.check_size("this canvas", width, height, limits.SPRITE_SIDE)
    return width, height


def read_sprite(node: Node, name: str, reader: Reader) -> SpriteDef | None:
    """Read a sprite. Returns None for a sprite with a `grid`, which is reported as unsupported."""
    reader.sprite = name
    owner = f"sprite {quoted(name)}"
    reader.expect_only(node, FIELDS, "a sprite", _UNSUPPORTED)
    if "grid" in node:
        return None
    source = reference(node, "source") if "source" in node else None
    for key in _OWN_SHAPES:
        if source and node.get(key):
            raise PxlError(f'{owner} has both "source" and {quoted(key)}', "remove one", span=node.key_span(key))
    regions = read_regions(reader.table(node, "regions"), reader, are_changes=bool(source))
    character_map = _read_map(node) if "map" in node else None
    if character_map is None and source is None:
        values.require(node, "size", owner, "[16, 16]")
        if "legend" in node:
            reader.note("unknown_field", node.key_span("legend"), '"legend" has no effect without "map"')
        if "regions" not in node and "background" not in node:
            reader.note("empty_region", values.head_span(node), f"{owner} draws nothing", "give it regions or a map")
    size = read_size(node, "size") if "size" in node else None
    if character_map and size:
        height, width = character_map.cells.shape
        if size != (width, height):
            raise values.wrong(node, "size", f"that of the map, [{width}, {height}]", "correct it or leave it out")
    palette: Palette | Reference | None = None
    if isinstance(node.get("palette"), Node):
        palette = read_inline_palette(node["palette"], reader)
    elif "palette" in node:
        palette = reference(node, "palette")
    operations: list[Operation] = reader.optional(node, "transform", read_operations, [], reader)
    borders = reader.optional(node, "nine_slice", _borders, None, reader)
    state_rules = reader.optional(node, "state-rules" if "state-rules" in node else "state_rules", reference, None)
    background = reader.optional(node, "background", values.token, None)
    meaning = read_meaning(node, reader)
    origin, boxes = read_metadata(node, reader)
    return SpriteDef(
        name,
        values.head_span(node),
        size,
        palette,
        meaning,
        regions,
        character_map,
        Reference(background, node.value_span("background")) if background else None,
        origin,
        boxes,
        reader.is_damaged,
        source,
        operations,
        borders,
        state_rules,
    )


def _borders(node: Node, key: str, reader: Reader) -> Borders:
    written = values.mapping(node, key)
    reader.expect_only(written, Borders._fields, "a nine-slice")
    for side in Borders._fields:
        values.require(written, side, "this nine-slice", "2")
    return Borders(*(values.whole(written, side, 0) for side in Borders._fields))


def read_metadata(node: Node, reader: Reader) -> tuple[Point | None, Boxes]:
    """Read an object's origin and boxes. The origin may stand in `metadata` or on the object itself."""
    metadata = reader.table(node, "metadata")
    origin = reader.optional(metadata if "origin" in metadata else node, "origin", values.pair, None)
    return origin, reader.optional(metadata, "boxes", read_boxes, {}, reader)


def read_boxes(node: Node, key: str, reader: Reader) -> dict[str, tuple[int, int, int, int]]:
    """Named boxes. One that is null is left out."""
    boxes = values.mapping(node, key)
    found = {}
    for name in boxes:
        if boxes[name] is not None:
            box = values.mapping(boxes, name)
            reader.expect_only(box, tuple("xywh"), "a box")
            for side in "xywh":
                values.require(box, side, f"the box {quoted(name)}", "0")
            x, y = values.whole(box, "x"), values.whole(box, "y")
            found[name] = x, y, values.whole(box, "w", least=0), values.whole(box, "h", least=0)
    return found


def cell_span(row: Span, index: int, width: int = 1) -> Span:
    """Where a character of a map's row is written, if no escape comes before it."""
    start = min(row.start + 1 + index * width, row.end - 1)
    return Span(row.source, start, start + width)


def _read_map(node: Node) -> CharacterMap:
    values.require(node, "legend", "a sprite with a map", '{ o: "outline" }')
    legend = values.mapping(node, "legend")
    rows = values.rows(node, "map")
    # Keys may be longer than one character, so that a picture may have more tokens than there are letters.
    key_length = len(next(iter(legend), ".")) or 1
    tokens, indexes = _read_legend(legend, key_length)
    row_length = len(rows[0][0]) if rows else 0
    if not row_length:
        raise values.wrong(node, "map", "one row or more, of one pixel or more")
    width = row_length // key_length
    limits.check_size("this map", width, len(rows), limits.SPRITE_SIDE)
    cells = np.empty((len(rows), width), np.int32)
    for y, (row, span) in enumerate(rows):
        if len(row) != row_length or row_length % key_length:
            needed = math.ceil(row_length / key_length) * key_length
            message = f"this row has {len(row)} characters, where {needed} are needed"
            raise PxlError(message, 'all rows must be as long as the first; "." is an empty pixel', span=span)
        keys = split_row(row, key_length)
        try:
            cells[y] = [indexes[key] for key in keys]
        except KeyError as error:
            unknown_key = error.args[0]
            message = f"{quoted(unknown_key)} is not in the legend"
            at = cell_span(span, keys.index(unknown_key), key_length)
            raise PxlError(message, f"add it, or use {listed(indexes)}", rule="unknown_reference", span=at) from None
    return CharacterMap(tokens, cells, [span for _, span in rows])


def split_row(row: str, key_length: int) -> list[str]:
    """Split a row of a map into the keys of its pixels."""
    if key_length == 1:
        return list(row)
    return [row[start : start + key_length] for start in range(0, len(row), key_length)]


def _read_legend(legend: Node, key_length: int) -> tuple[list[Reference], dict[str, int]]:
    """Return the legend's tokens, and each key's index into them. The key of an empty pixel has the index -1."""
    tokens: list[Reference] = []
    indexes = {"." * key_length: -1}
    for key in legend:
        if len(key) != key_length:
            detail = f"{quoted(key)} has {len(key)}, not {key_length}"
            raise PxlError(f"the legend's keys must all have the same length, and {detail}", span=legend.key_span(key))
        if legend[key] is None:
            indexes[key] = -1
        else:
            indexes[key] = len(tokens)
            tokens.append(Reference(values.token(legend, key), legend.value_span(key)))
    return tokens, indexes


@dataclass
class VariantDef:
    name: str
    span: Span
    base: Reference
    # Colours stay as written until the base is known, as they may use its variables.
    colors: Node | Reference | None
    derive: bool
    operations: Sequence[Operation]


def read_variant(node: Node, name: str, reader: Reader) -> VariantDef:
    reader.sprite = name
    owner = f"variant {quoted(name)}"
    reader.expect_only(node, VARIANT_FIELDS, "a variant")
    values.require(node, "base", owner, '"the name of a sprite"')
    if "transform" not in node:
        values.require(node, "palette", owner, '{ skin: "#8d5524" }')
    colors = node.get("palette")
    return VariantDef(
        name,
        values.head_span(node),
        base=reference(node, "base"),
        colors=colors if colors is None or isinstance(colors, Node) else reference(node, "palette"),
        derive=reader.optional(node, "derive", values.flag, False),
        operations=reader.optional(node, "transform", read_operations, [], reader),
    )
