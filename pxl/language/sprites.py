"""Reading sprites, and variants of them."""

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
    try:
        limits.check_size("this canvas", width, height, limits.SPRITE_SIDE)
    except PxlError as error:
        error.span = node.value_span(key)
        raise
    return width, height


def read_sprite(node: Node, name: str, reader: Reader) -> SpriteDef | None:
    reader.sprite, owner = name, f"sprite {quoted(name)}"
    reader.expect_only(node, FIELDS, "a sprite", _UNSUPPORTED)
    if "grid" in node:
        return None
    source = reference(node, "source") if "source" in node else None
    if source and (key := next((key for key in _OWN_SHAPES if node.get(key)), None)):
        raise PxlError(f'{owner} has both "source" and {quoted(key)}', "remove one", span=node.key_span(key))
    written = reader.optional(node, "regions", values.mapping, None)
    regions = read_regions(written, reader, are_changes=bool(source)) if written else []
    picture = _read_map(node, reader) if "map" in node else None
    if picture is None and source is None:
        values.require(node, "size", owner, "[16, 16]")
        if "legend" in node:
            reader.note("unknown_field", node.key_span("legend"), '"legend" has no effect without "map"')
        if "regions" not in node and "background" not in node:
            reader.note("empty_region", values.head_span(node), f"{owner} draws nothing", "give it regions or a map")
    size = read_size(node, "size") if "size" in node else None
    if picture and size not in (None, picture.cells.shape[::-1]):
        height, width = picture.cells.shape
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
    return SpriteDef(
        name,
        values.head_span(node),
        size,
        palette,
        read_meaning(node, reader),
        regions,
        picture,
        Reference(background, node.value_span("background")) if background else None,
        *read_metadata(node, reader),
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
    """An object's origin and boxes."""
    metadata = reader.optional(node, "metadata", values.mapping, None)
    origin = reader.optional(metadata if metadata and "origin" in metadata else node, "origin", values.pair, None)
    return origin, reader.optional(metadata, "boxes", read_boxes, {}, reader) if metadata else {}


def read_boxes(node: Node, key: str, reader: Reader) -> dict[str, tuple[int, int, int, int]]:
    """Named boxes. One that is null is left out."""
    boxes, found = values.mapping(node, key), {}
    for name in boxes:
        if boxes[name] is not None:
            box = values.mapping(boxes, name)
            reader.expect_only(box, tuple("xywh"), "a box")
            for side in "xywh":
                values.require(box, side, f"the box {quoted(name)}", "0")
            x, y = values.whole(box, "x"), values.whole(box, "y")
            found[name] = x, y, values.whole(box, "w", 0), values.whole(box, "h", 0)
    return found


def cell_span(row: Span, index: int, width: int = 1) -> Span:
    """Where a character of a map's row is written, if no escape comes before it."""
    start = min(row.start + 1 + index * width, row.end - 1)
    return Span(row.source, start, start + width)


def _read_map(node: Node, reader: Reader) -> CharacterMap:
    values.require(node, "legend", "a sprite with a map", '{ o: "outline" }')
    legend, rows = values.mapping(node, "legend"), values.rows(node, "map")
    # All keys have one length, so that a picture may have more tokens than there are letters.
    step = len(next(iter(legend), ".")) or 1
    indexes = {"." * step: -1}
    tokens: list[Reference] = []
    for key in legend:
        if len(key) != step:
            message = f"the legend's keys must all have the same length, and {quoted(key)} has {len(key)}, not {step}"
            raise PxlError(message, span=legend.key_span(key))
        indexes[key] = -1 if legend[key] is None else len(tokens)
        if legend[key] is not None:
            tokens.append(Reference(values.token(legend, key), legend.value_span(key)))
    if not rows or not rows[0][0]:
        raise values.wrong(node, "map", "one row or more, of one pixel or more")
    length = len(rows[0][0])
    limits.check_size("this map", length // step, len(rows), limits.SPRITE_SIDE)
    cells = np.empty((len(rows), length // step), np.int32)
    for y, (row, span) in enumerate(rows):
        if len(row) != length or length % step:
            message = f"this row has {len(row)} characters, where {-(-length // step) * step} are needed"
            raise PxlError(message, 'all rows must be as long as the first; "." is an empty pixel', span=span)
        keys = row if step == 1 else [row[at : at + step] for at in range(0, length, step)]
        try:
            cells[y] = [indexes[key] for key in keys]
        except KeyError as error:
            message = f"{quoted(error.args[0])} is not in the legend"
            at = cell_span(span, keys.index(error.args[0]), step)
            raise PxlError(message, f"add it, or use {listed(indexes)}", rule="unknown_reference", span=at) from None
    return CharacterMap(tokens, cells, [span for _, span in rows])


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
    reader.sprite, owner = name, f"variant {quoted(name)}"
    reader.expect_only(node, VARIANT_FIELDS, "a variant")
    values.require(node, "base", owner, '"the name of a sprite"')
    if "transform" not in node:
        values.require(node, "palette", owner, '{ skin: "#8d5524" }')
    colors = node.get("palette")
    return VariantDef(
        name,
        values.head_span(node),
        reference(node, "base"),
        colors if colors is None or isinstance(colors, Node) else reference(node, "palette"),
        reader.optional(node, "derive", values.flag, False),
        reader.optional(node, "transform", read_operations, [], reader),
    )
