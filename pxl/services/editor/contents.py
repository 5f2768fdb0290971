"""What one file holds, by place: its objects, its colours, and the changes that lay it out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from pxl.color.css import parse_color
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError, Source, Span
from pxl.formats.files import decode
from pxl.language.nodes import Node
from pxl.language.token_mentions import table
from pxl.language.values import head_span, token_name
from pxl.language.vocabulary import Named, values_at
from pxl.services.formatter import format_bytes
from pxl.workspace.workspace import Workspace

_PARTS = {"colors": "token", "ramps": "token", "regions": "region", "tags": "tag"}


class Symbol(NamedTuple):
    name: str
    kind: str  # An object's type, "token", "region" or "tag".
    whole: Span
    head: Span
    parts: Sequence["Symbol"] = ()


def symbols(workspace: Workspace, path: Path) -> list[Symbol]:
    found = []
    for (kind, name), node in workspace.shared(path).document.nodes.items():
        parts = [
            Symbol(key, part, Span(node.source, start, end), Span(node.source, start, key_end))
            for field, part in _PARTS.items()
            if (members := table(node, field))
            for key, (start, key_end, _, end) in members.places.items()
            if key.strip()
        ]
        title = node["from"] if kind == "import" else name
        found.append(Symbol(title.strip() or kind, kind, node.span, head_span(node), parts))
    return found


def swatches(workspace: Workspace, path: Path) -> Iterator[tuple[Span, RGBA]]:
    """Each colour that is written as text, inside its quotes."""
    document = workspace.shared(path).document
    for (kind, name), node in document.nodes.items():
        computed = document.palettes[name].colors if kind == "palette" else {}
        for place, text, (source, start, end) in _texts(node, (kind,)):
            if values_at(place) is Named.COLOR:
                color = computed.get(token_name(place[2])) if "var(" in text else None
                with suppress(PxlError):  # It has its finding.
                    yield Span(source, start + 1, end - 1), color or parse_color(text)


def _texts(value: Any, place: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, Span]]:
    for node in value if isinstance(value, list) else [value]:
        if isinstance(node, Node):
            for key, inner in node.items():
                if type(inner) is str:
                    yield (*place, key), inner, node.value_span(key)
                else:
                    yield from _texts(inner, (*place, key))


def formatted(workspace: Workspace, path: Path) -> str:
    """As `pxl fmt` leaves it, which is as it is if it does not parse."""
    report = format_bytes(workspace.files.read(path), path)
    return decode(report.outputs[0].data, path) if report.outputs else workspace.files.text(path)


def changes(workspace: Workspace, path: Path, text: str) -> list[tuple[Span, str]]:
    """The lines to replace so that the file holds this text. An editor keeps its marks on all the others."""
    source = Source(str(path), workspace.files.text(path))
    old, new = _lines(source.text), _lines(text)
    starts = [0, *accumulate(map(len, old))]
    return [
        (Span(source, starts[first], starts[last]), "".join(new[start:end]))
        for tag, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _lines(text: str) -> list[str]:
    *ended, last = text.split("\n")
    return [*(f"{line}\n" for line in ended), last]
