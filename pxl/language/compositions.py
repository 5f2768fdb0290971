"""Reading compositions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pxl.diagnostics import Point, PxlError, Span, quoted
from pxl.language import values
from pxl.language.nodes import Node
from pxl.language.operations import Operation, read_operations
from pxl.language.sprites import Boxes, read_metadata, read_size
from pxl.language.values import Reader, Reference, reference

FIELDS = frozenset({"type", "name", "size", "cell_size", "base", "sprites", "layers", "metadata", "origin"})
LAYER_FIELDS = frozenset({"name", "map", "fill", "sprite", "x", "y", "position", "blend", "opacity", "transform"})


class Layer(NamedTuple):
    """One layer of a composition. Its fill is drawn first, then its map, then its sprite."""

    span: Span
    fill: Reference | None = None
    rows: Sequence[Reference] = ()
    sprite: Reference | None = None
    position: Point = (0, 0)
    # The blend mode and the opacity stay as text until the composition is drawn, because each may hold `var()`.
    blend: Reference | None = None
    opacity: Reference | None = None
    operations: Sequence[Operation] = ()


@dataclass
class CompositionDef:
    name: str
    span: Span
    size: Point | None
    cell: Point
    base: Reference | None
    legend: Mapping[str, Reference | None]
    layers: Sequence[Layer]
    origin: Point | None
    boxes: Boxes


def read_composition(node: Node, name: str, reader: Reader) -> CompositionDef:
    reader.sprite = name  # The reader puts this name on its findings.
    reader.expect_only(node, FIELDS, "a composition")
    if "base" not in node:
        example_layers = '[{ sprite: "hero", x: 0, y: 0 }]'
        values.require(node, f"composition {quoted(name)}", examples={"layers": example_layers})
    size = read_size(node, "size") if "size" in node else None
    cell = read_size(node, "cell_size") if "cell_size" in node else (1, 1)
    base = reader.optional(node, "base", reference)
    sprites = values.mapping(node, "sprites") if "sprites" in node else Node()
    legend = {key: None if sprites[key] is None else reference(sprites, key) for key in sprites}
    layers = [_layer(layer, reader) for layer in values.mappings(node, "layers")] if "layers" in node else []
    origin, boxes = read_metadata(node, reader)
    return CompositionDef(name, values.head_span(node), size, cell, base, legend, layers, origin, boxes)


def _layer(node: Node, reader: Reader) -> Layer:
    reader.expect_only(node, LAYER_FIELDS, "a layer")
    span = values.head_span(node)
    if node.keys().isdisjoint(("map", "fill", "sprite")):
        reader.report("empty_region", span, "this layer draws nothing", "give it a map, a fill or a sprite")
    if "position" in node and ("x" in node or "y" in node):
        raise PxlError('this layer has both "position" and "x" or "y"', "remove one", span=node.key_span("position"))
    x = values.integer(node, "x") if "x" in node else 0
    y = values.integer(node, "y") if "y" in node else 0
    return Layer(
        span,
        fill=reader.optional(node, "fill", reference),
        rows=values.texts(node, "map") if "map" in node else (),
        sprite=reader.optional(node, "sprite", reference),
        position=values.pair(node, "position") if "position" in node else (x, y),
        blend=reader.optional(node, "blend", reference),
        opacity=reader.optional(node, "opacity", _number_or_text),
        operations=read_operations(node, reader),
    )


def _number_or_text(node: Node, key: str) -> Reference:
    value: Any = node[key] if type(node[key]) is str else values.number(node, key)
    return Reference(str(value), node.value_span(key))
