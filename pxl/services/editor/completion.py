"""What could be typed at an offset."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Span
from pxl.language.cursor import Cursor, cursor_at
from pxl.language.layout import key_text, string_text
from pxl.language.sprites import Reference
from pxl.language.values import token_name
from pxl.language.vocabulary import Named, Words, keys_at, meaning, values_at
from pxl.resolve.builtins import builtin_names
from pxl.resolve.module import Module
from pxl.workspace.workspace import Workspace

Kind = Literal["field", "choice", "token", "name"]
_HAVE_TOKENS = ("colors", "palette", "ramps")


class Completion(NamedTuple):
    label: str
    kind: Kind
    detail: str  # A field's meaning, a token's colour, or what a name is of.
    span: Span
    text: str  # What replaces the span.


def completions(workspace: Workspace, path: Path, offset: int) -> list[Completion]:
    module = workspace.shared(path)
    source = module.document.source
    if not (cursor := cursor_at(source.text, offset)):
        return []
    place = _place(cursor)
    words = keys_at(place, cursor.bracket.members.get("op", "")) if cursor.is_key else values_at(place)
    span, after = Span(source, cursor.start, cursor.end), source.text[cursor.end : cursor.end + 20]
    typed = source.text[span.start : span.end]
    taken = cursor.bracket.members.keys() - {typed} if cursor.is_key else set()
    return [
        Completion(
            label, kind, meaning(place, label) if kind == "field" else detail, span, _spelt(label, cursor, after)
        )
        for label, kind, detail in dict.fromkeys(_offered(words, cursor, module, workspace))
        if label and label not in taken
    ]


def field_at(workspace: Workspace, path: Path, offset: int) -> tuple[Span, str] | None:
    """The field that is written there, and what it means."""
    source = workspace.shared(path).document.source
    if not ((cursor := cursor_at(source.text, offset)) and cursor.is_key):
        return None
    key = source.text[cursor.start : cursor.end]
    text = meaning(_place(cursor), key)
    return (Span(source, cursor.start, cursor.end), f"{key}: {text}") if text else None


def _place(cursor: Cursor) -> tuple[str, ...]:
    return cursor.outermost.members.get("type", "").replace("_", "-"), *cursor.path


def _spelt(word: str, cursor: Cursor, after: str) -> str:
    if cursor.quote:
        inside = string_text(word)[1:-1].replace("'", "\\'" if cursor.quote == "'" else "'")
        return inside if after.startswith(cursor.quote) else inside + cursor.quote
    if cursor.is_key:
        return key_text(word) + ("" if after.lstrip(" ").startswith(":") else ": ")
    return string_text(word)


def _offered(words: Words, cursor: Cursor, module: Module, workspace: Workspace) -> Iterator[tuple[str, Kind, str]]:
    if not isinstance(words, Named):
        yield from ((str(word), "field" if cursor.is_key else "choice", "") for word in sorted(words))
    elif words is Named.COLOR:
        yield from ((f"var({key})", "name", "variable") for key in _keys(cursor, "colors") if key.startswith("--"))
    elif words is Named.TOKEN:
        yield from ((name, "token", to_hex(color) if color else "") for name, color in _tokens(cursor, module).items())
    elif words is Named.REGION:
        names = [*_keys(cursor, "regions"), *_texts(cursor, "legend"), "*"]
        yield from ((name, "name", "region") for name in names if name != cursor.path[1])
    else:
        group = words.value
        names = [*module.names.known(group), *workspace.index(module.path).names(group, module.path)]
        if words is Named.PALETTE:
            names += [f"@{name}" for name in builtin_names()]
        yield from ((name, "name", group) for name in names)


def _keys(cursor: Cursor, field: str) -> list[str]:
    inner = cursor.outermost.inner.get(field)
    return list(inner.members) if inner else []


def _texts(cursor: Cursor, field: str) -> list[str]:
    inner = cursor.outermost.inner.get(field)
    return list(inner.members.values()) if inner else []


def _tokens(cursor: Cursor, module: Module) -> dict[str, RGBA | None]:
    """Those that the object defines, as far as it is typed, and those of the palette or the picture that it names."""
    members, document = cursor.outermost.members, module.document
    is_variant = members.get("type") == "variant"
    own = [] if is_variant else [key for field in _HAVE_TOKENS for key in _keys(cursor, field)]
    tokens: dict[str, RGBA | None] = {token_name(key): None for key in own if not key.startswith("--")}
    here = Span(document.source)
    if name := members.get("palette"):
        palettes = [module.palette(Reference(name, here), [])]
    elif name := members.get("source") or members.get("base") or members.get("sprite"):
        palettes = [module.named(Reference(name, here), []).palette]
    else:
        palettes = [one for name, one in document.palettes.items() if not own or name == members.get("name")]
    for palette in palettes:
        tokens |= palette.colors
    return tokens
