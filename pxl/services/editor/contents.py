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
from pxl.language.token_mentions import object_field
from pxl.language.values import head_span, token_name
from pxl.language.vocabulary import Named, values_at
from pxl.services.formatter import format_bytes
from pxl.workspace.workspace import Workspace

_MEMBER_KINDS = {"colors": "token", "ramps": "token", "regions": "region", "tags": "tag"}


class Symbol(NamedTuple):
    name: str
    kind: str  # An object's type, "token", "region" or "tag".
    whole: Span
    head: Span  # The part that an editor selects when it goes to the symbol.
    parts: Sequence["Symbol"] = ()


def symbols(workspace: Workspace, path: Path) -> list[Symbol]:
    """Return the file's outline: each object, with its tokens, regions and tags."""
    objects = []
    for (kind, name), node in workspace.open_cached(path).document.nodes.items():
        title = node["from"] if kind == "import" else name
        objects.append(Symbol(title.strip() or kind, kind, node.span, head_span(node), list(_member_symbols(node))))
    return objects


def _member_symbols(node: Node) -> Iterator[Symbol]:
    for field, kind in _MEMBER_KINDS.items():
        if members := object_field(node, field):
            for key in members.places:
                if key.strip():
                    yield Symbol(key, kind, whole=members.member_span(key), head=members.key_span(key))


def swatches(workspace: Workspace, path: Path) -> Iterator[tuple[Span, RGBA]]:
    """Yield each colour that is written as a string, with the span inside its quotes."""
    document = workspace.open_cached(path).document
    for (kind, name), node in document.nodes.items():
        computed = document.palettes[name].colors if kind == "palette" else {}
        for field_path, text, span in _string_values(node, field_path=(kind,)):
            kind_of_value = values_at(field_path)
            if kind_of_value is Named.COLOR:
                # A colour that uses a variable is taken from the palette. Its path is ("palette", "colors", token).
                color = computed.get(token_name(field_path[2])) if "var(" in text else None
                inside_quotes = Span(span.source, span.start + 1, span.end - 1)
                with suppress(PxlError):  # An invalid colour is reported as a finding.
                    yield inside_quotes, color or parse_color(text)


def _string_values(value: Any, field_path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, Span]]:
    """Yield each string that is the value of a key at any depth, with its path of keys and its span."""
    for node in value if isinstance(value, list) else [value]:
        if isinstance(node, Node):
            for key, inner in node.items():
                if type(inner) is str:
                    yield (*field_path, key), inner, node.value_span(key)
                else:
                    yield from _string_values(inner, (*field_path, key))


def formatted(workspace: Workspace, path: Path) -> str:
    """Return the file's text as `pxl fmt` would leave it. Text that does not parse is returned unchanged."""
    report = format_bytes(workspace.files.read(path), path)
    return decode(report.outputs[0].data, path) if report.outputs else workspace.files.text(path)


def changes(workspace: Workspace, path: Path, text: str) -> list[tuple[Span, str]]:
    """Return the replacements that turn the file into `text`. Unchanged lines are skipped, so bookmarks stay."""
    source = Source(str(path), workspace.files.text(path))
    old, new = _lines(source.text), _lines(text)
    line_starts = [0, *accumulate(map(len, old))]
    return [
        (Span(source, line_starts[old_start], line_starts[old_end]), "".join(new[new_start:new_end]))
        for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _lines(text: str) -> list[str]:
    """Split text into lines that keep their newlines. Unlike `splitlines`, this splits at no other character."""
    *ended, last = text.split("\n")
    return [*(f"{line}\n" for line in ended), last]
