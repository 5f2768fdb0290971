"""Reading sprites, and variants of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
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
from pxl.language.values import Reader, Reference, reference
from pxl.semantics.drawing import Borders
from pxl.semantics.palette import Meaning, Palette

FIELDS = frozenset({
    "type", "name", "size", "palette", "regions", "legend", "map", "background", "roles", "relationships",
    "metadata", "origin", "source", "transform", "nine_slice", "state-rules", "state_rules",
})  # fmt: skip
VARIANT_FIELDS = frozenset({"type", "name", "base", "palette", "derive", "transform", "metadata"})
_UNSUPPORTED = frozenset({"antialias", "grid"})

Boxes = Mapping[str, tuple[int, int, int, int]]


class CharacterMap(NamedTuple):
    legend: Sequence[Reference]
    cells: Ints  # For each pixel, an index into the legend, or -1 if the pixel is empty.
    row_spans: Sequence[Span]


@dataclass
class SpriteDef:
    """A sprite as written."""

    name: str
    span: Span
    size: Point | None = None
    palette: Palette | Reference | None = None
    meaning: Meaning = field(default_factory=Meaning)  # Its own roles and relationships.
    regions: Sequence[RegionDef] = ()
    map: CharacterMap | None = None
    background: Reference | None = None
    origin: Point | None = None
    boxes: Boxes = field(default_factory=dict)
    is_damaged: bool = False  # Whether some of it could not be read.
    source: Reference | None = None  # The picture that it is derived from. `regions` are then changes to that picture.
    operations: Sequence[Operation] = ()
    borders: Borders | None = None
    state_rules: Reference | None = None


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
    reader.expect_only(node, FIELDS, "a sprite", unsupported=_UNSUPPORTED)
    if "grid" in node:
        return None
    sprite = SpriteDef(name, values.head_span(node))
    _set_picture_fields(sprite, node, reader)
    if isinstance(node.get("palette"), Node):
        sprite.palette = read_inline_palette(node["palette"], reader)
    elif "palette" in node:
        sprite.palette = reference(node, "palette")
    sprite.operations = read_operations(node, reader)
    sprite.borders = reader.optional(node, "nine_slice", partial(_borders, reader=reader))
    rules_key = "state-rules" if "state-rules" in node else "state_rules"  # Both spellings are accepted.
    sprite.state_rules = reader.optional(node, rules_key, reference)
    if background := reader.optional(node, "background", values.token):
        sprite.background = Reference(background, node.value_span("background"))
    sprite.meaning = read_meaning(node, reader)
    sprite.origin, sprite.boxes = read_metadata(node, reader)
    sprite.is_damaged = reader.is_damaged
    return sprite


def _set_picture_fields(sprite: SpriteDef, node: Node, reader: Reader) -> None:
    """Set the sprite's `source`, `regions`, `map` and `size`, and check that they agree."""
    owner = f"sprite {quoted(sprite.name)}"
    if "source" in node:
        sprite.source = reference(node, "source")
        for key in ("map", "legend", "background"):
            if node.get(key):
                raise PxlError(f'{owner} has both "source" and {quoted(key)}', "remove one", span=node.key_span(key))
    sprite.regions = read_regions(reader.optional_mapping(node, "regions"), reader, are_changes="source" in node)
    if "map" in node:
        sprite.map = _read_map(node)
    elif "source" not in node:
        values.require(node, owner, examples={"size": "[16, 16]"})
        if "legend" in node:
            reader.report("unknown_field", node.key_span("legend"), '"legend" has no effect without "map"')
        if "regions" not in node and "background" not in node:
            reader.report("empty_region", sprite.span, f"{owner} draws nothing", "give it regions or a map")
    if "size" in node:
        sprite.size = read_size(node, "size")
    if sprite.map and sprite.size:
        height, width = sprite.map.cells.shape
        if sprite.size != (width, height):
            raise values.wrong(node, "size", f"that of the map, [{width}, {height}]", "correct it or leave it out")


def _borders(node: Node, key: str, reader: Reader) -> Borders:
    written = values.mapping(node, key)
    reader.expect_only(written, Borders._fields, "a nine-slice")
    values.require(written, "this nine-slice", examples=dict.fromkeys(Borders._fields, "2"))
    return Borders(*(values.integer(written, side, least=0) for side in Borders._fields))


def read_metadata(node: Node, reader: Reader) -> tuple[Point | None, Boxes]:
    """Read an object's origin and boxes. The origin may stand in `metadata` or on the object itself."""
    metadata = reader.optional_mapping(node, "metadata")
    origin = reader.optional(metadata if "origin" in metadata else node, "origin", values.pair)
    boxes = reader.optional(metadata, "boxes", read_boxes, reader) or {}
    return origin, boxes


def read_boxes(node: Node, key: str, reader: Reader) -> dict[str, tuple[int, int, int, int]]:
    """Read the x, y, width and height of each named box. A box that is null is left out."""
    boxes = values.mapping(node, key)
    found = {}
    for name in boxes:
        if boxes[name] is not None:
            box = values.mapping(boxes, name)
            reader.expect_only(box, ("x", "y", "w", "h"), "a box")
            values.require(box, f"the box {quoted(name)}", examples=dict.fromkeys("xywh", "0"))
            x, y = values.integer(box, "x"), values.integer(box, "y")
            found[name] = x, y, values.integer(box, "w", least=0), values.integer(box, "h", least=0)
    return found


def cell_span(row: Span, index: int, key_length: int = 1) -> Span:
    """Return the span of the key at `index` in a row of a map. An escape earlier in the row makes it inexact."""
    after_quote = row.start + 1
    closing_quote = row.end - 1
    start = min(after_quote + index * key_length, closing_quote)
    return Span(row.source, start, start + key_length)


def key_length_of(legend: Node) -> int:
    """Return how many characters a map has for each pixel, which is the length of the legend's first key."""
    first_key = next(iter(legend), "")
    return len(first_key) or 1


def _read_map(node: Node) -> CharacterMap:
    values.require(node, "a sprite with a map", examples={"legend": '{ o: "outline" }'})
    legend = values.mapping(node, "legend")
    located_rows = values.texts(node, "map")
    rows = [row for row, _ in located_rows]
    key_length = key_length_of(legend)
    tokens, indexes = _read_legend(legend, key_length)
    row_length = len(rows[0]) if rows else 0
    if not row_length:
        raise values.wrong(node, "map", "one row or more, of one pixel or more")
    width = row_length // key_length
    limits.check_size("this map", width, len(rows), limits.SPRITE_SIDE)
    cells = np.empty((len(rows), width), np.int32)
    needed_length = math.ceil(row_length / key_length) * key_length  # Even the first row must hold whole keys.
    for y, (row, span) in enumerate(located_rows):
        if len(row) != needed_length:
            message = f"this row has {len(row)} characters, where {needed_length} are needed"
            raise PxlError(message, 'all rows must be as long as the first; "." is an empty pixel', span=span)
        keys = split_row(row, key_length)
        try:
            cells[y] = [indexes[key] for key in keys]
        except KeyError as error:
            unknown_key = error.args[0]
            message = f"{quoted(unknown_key)} is not in the legend"
            at = cell_span(span, keys.index(unknown_key), key_length)
            raise PxlError(message, f"add it, or use {listed(indexes)}", rule="unknown_reference", span=at) from None
    return CharacterMap(tokens, cells, row_spans=[span for _, span in located_rows])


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
    # A palette's name, or colours. Colours are read only when the base is known, because they may use its variables.
    colors: Node | Reference | None
    derive: bool
    operations: Sequence[Operation]


def read_variant(node: Node, name: str, reader: Reader) -> VariantDef:
    reader.sprite = name
    owner = f"variant {quoted(name)}"
    reader.expect_only(node, VARIANT_FIELDS, "a variant")
    values.require(node, owner, examples={"base": '"the name of a sprite"'})
    if "transform" not in node:  # A variant must change something.
        values.require(node, owner, examples={"palette": '{ skin: "#8d5524" }'})
    base = reference(node, "base")
    colors = node.get("palette")
    if colors is not None and not isinstance(colors, Node):
        colors = reference(node, "palette")
    return VariantDef(
        name,
        values.head_span(node),
        base=base,
        colors=colors,
        derive=reader.optional(node, "derive", values.flag) or False,
        operations=read_operations(node, reader),
    )
