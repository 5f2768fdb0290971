"""The `labels` object of a label file: which images show a character, and where its tokens are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pxl.color.css import parse_color
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import PxlError, Span
from pxl.language import values
from pxl.language.nodes import Node
from pxl.language.values import Reader, Reference, reference

VERSION = 1
FIELDS = frozenset({"type", "name", "version", "images", "palette", "confidence", "swap_of", "colors"})


@dataclass
class LabelsDef:
    name: str
    span: Span
    images: Sequence[str]  # Paths, counted from the label file's folder.
    palette: Reference | None = None  # A swap has none.
    swap_of: Reference | None = None  # For a swap: the label file of its original.
    colors: Mapping[RGBA, Sequence[RGBA]] = field(default_factory=dict)  # Each colour of a swap, with its originals.
    confidence: Mapping[str, float] = field(default_factory=dict)  # How sure the model was of each guessed part.


def read_labels(node: Node, name: str, reader: Reader) -> LabelsDef:
    values.require(node, "these labels", examples={"version": str(VERSION)})
    if values.integer(node, "version") != VERSION:
        message = f"these labels have version {node['version']}, and this pxl reads version {VERSION}"
        raise PxlError(message, "upgrade pxl", span=node.value_span("version"))
    reader.expect_only(node, FIELDS, "a labels object")
    values.require(node, "these labels", examples={"images": '["hero.png"]'})
    images = [path.replace("\\", "/") for path, _ in values.texts(node, "images")]
    span = values.head_span(node)
    if "swap_of" in node:
        colors = _swap_colors(values.mapping(node, "colors")) if "colors" in node else {}
        return LabelsDef(name, span, images, swap_of=reference(node, "swap_of"), colors=colors)
    values.require(node, "these labels", examples={"palette": '"hero"'})
    confidence_table = values.mapping(node, "confidence") if "confidence" in node else Node()
    confidence = {token: values.fraction(confidence_table, token) for token in confidence_table}
    return LabelsDef(name, span, images, palette=reference(node, "palette"), confidence=confidence)


def _swap_colors(table: Node) -> dict[RGBA, list[RGBA]]:
    """Read each colour of a swap, with the original colours that it replaces. An empty list means the same colour."""
    colors = {}
    for swap_text in table:
        with values.errors_at(table.key_span(swap_text)):
            original_texts = values.tokens(table, swap_text)  # This reads any one string, or a list of strings.
            originals = [parse_color(text) for text in original_texts]
            colors[parse_color(swap_text)] = originals or [parse_color(swap_text)]
    return colors


def swap_color_fields(colors: Mapping[RGBA, Sequence[RGBA]]) -> dict[str, Any]:
    return {
        to_hex(color): to_hex(originals[0]) if len(originals) == 1 else list(map(to_hex, originals))
        for color, originals in colors.items()
    }
