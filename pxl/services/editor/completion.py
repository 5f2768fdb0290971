"""What could be typed at an offset."""

from pathlib import Path
from typing import Literal, NamedTuple

from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Span
from pxl.language.cursor import Cursor, cursor_at
from pxl.language.layout import key_text, string_text
from pxl.language.values import Reference, token_name
from pxl.language.vocabulary import Named, Words, keys_at, meaning, values_at
from pxl.resolve.builtins import builtin_names
from pxl.resolve.module import Module
from pxl.workspace.workspace import Workspace

Kind = Literal["field", "choice", "token", "name"]
_TOKEN_FIELDS = ("colors", "palette", "ramps")  # The keys inside these fields define tokens.
_LOOKAHEAD = 20  # This many characters after the cursor are searched for a closing quote or a colon.


class Completion(NamedTuple):
    label: str
    kind: Kind
    detail: str  # A field's meaning, a token's colour, or the kind of thing that a name names.
    span: Span
    text: str  # What replaces the span.


def completions(workspace: Workspace, path: Path, offset: int) -> list[Completion]:
    """Return the words that could be typed at this offset of the file."""
    module = workspace.open_cached(path)
    source = module.document.source
    cursor = cursor_at(source.text, offset)
    if not cursor:
        return []
    field_path = _field_path(cursor)
    span = Span(source, cursor.start, cursor.end)
    if cursor.is_key:
        siblings = cursor.bracket.members
        words = keys_at(field_path, siblings.get("op", ""))  # The keys of an operation depend on its "op".
        typed_key = source.text[cursor.start : cursor.end]
        used_keys = siblings.keys() - {typed_key}
    else:
        words = values_at(field_path)
        used_keys = set()
    text_after = source.text[cursor.end : cursor.end + _LOOKAHEAD]
    results = []
    for label, kind, detail in dict.fromkeys(_candidates(words, cursor, module, workspace)):
        if label and label not in used_keys:
            if kind == "field":
                detail = meaning(field_path, label)
            results.append(Completion(label, kind, detail, span, _text_to_insert(label, cursor, text_after)))
    return results


def field_at(workspace: Workspace, path: Path, offset: int) -> tuple[Span, str] | None:
    """If a field's key is at this offset, return its span and a sentence on what it means."""
    source = workspace.open_cached(path).document.source
    cursor = cursor_at(source.text, offset)
    if not cursor or not cursor.is_key:
        return None
    key = source.text[cursor.start : cursor.end]
    text = meaning(_field_path(cursor), key)
    return (Span(source, cursor.start, cursor.end), f"{key}: {text}") if text else None


def _field_path(cursor: Cursor) -> tuple[str, ...]:
    """Return the type of the object at the cursor, followed by the keys that lead to the cursor."""
    object_type = cursor.outermost.members.get("type", "").replace("_", "-")
    return object_type, *cursor.path


def _text_to_insert(word: str, cursor: Cursor, text_after: str) -> str:
    """Return the word as it must be typed here, with the closing quote or the colon unless that is there already."""
    if cursor.quote:
        escaped = string_text(word)[1:-1]  # Without its quotes.
        if cursor.quote == "'":
            escaped = escaped.replace("'", "\\'")
        return escaped if text_after.startswith(cursor.quote) else escaped + cursor.quote
    if cursor.is_key:
        has_colon = text_after.lstrip(" ").startswith(":")
        return key_text(word) if has_colon else f"{key_text(word)}: "
    return string_text(word)


def _candidates(words: Words, cursor: Cursor, module: Module, workspace: Workspace) -> list[tuple[str, Kind, str]]:
    """Return the label, kind and detail of each possible word. `words` is a fixed set, or a kind of name."""
    if not isinstance(words, Named):
        kind: Kind = "field" if cursor.is_key else "choice"
        return [(str(word), kind, "") for word in sorted(words)]
    if words is Named.COLOR:
        return [(f"var({key})", "name", "variable") for key in _keys(cursor, "colors") if key.startswith("--")]
    if words is Named.TOKEN:
        return [(name, "token", to_hex(color) if color else "") for name, color in _tokens(cursor, module).items()]
    if words is Named.REGION:
        current_region = cursor.path[1]  # The path begins ("regions", name).
        names = [*_keys(cursor, "regions"), *_values(cursor, "legend"), "*"]
        return [(name, "name", "region") for name in names if name != current_region]
    group = words.value  # This is a kind of object, such as "palette".
    names = [*module.names.known(group), *workspace.index(module.path).names(group, module.path)]
    if words is Named.PALETTE:
        names += [f"@{name}" for name in builtin_names()]
    return [(name, "name", group) for name in names]


def _keys(cursor: Cursor, field: str) -> list[str]:
    inner = cursor.outermost.inner.get(field)
    return list(inner.members) if inner else []


def _values(cursor: Cursor, field: str) -> list[str]:
    inner = cursor.outermost.inner.get(field)
    return list(inner.members.values()) if inner else []


def _tokens(cursor: Cursor, module: Module) -> dict[str, RGBA | None]:
    """Return the tokens that the object at the cursor defines or inherits, each with its colour if that is known."""
    fields = cursor.outermost.members
    own_keys = []
    if fields.get("type") != "variant":  # A variant only recolours existing tokens.
        own_keys = [key for field in _TOKEN_FIELDS for key in _keys(cursor, field)]
    tokens: dict[str, RGBA | None] = {token_name(key): None for key in own_keys if not key.startswith("--")}
    span = Span(module.document.source)
    picture_name = fields.get("source") or fields.get("base") or fields.get("sprite")
    if palette_name := fields.get("palette"):
        tokens |= module.palette(Reference(palette_name, span), findings=[]).colors
    elif picture_name:
        tokens |= module.find_picture(Reference(picture_name, span), findings=[]).palette.colors
    else:
        for name, palette in module.document.palettes.items():
            is_being_typed = name == fields.get("name")
            if is_being_typed or not own_keys:  # An object that lists no tokens is offered those of every palette.
                tokens |= palette.colors
    return tokens
