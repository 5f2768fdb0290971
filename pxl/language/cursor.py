"""Where an offset lies in the objects of a file, which need not parse: it is being typed."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from pxl.language.parser import terminals

_QUOTES = "\"'"
_WORD_END = re.compile(r"[\w+-]*")
_WORD_START = re.compile(r"[\w@+-]*\Z")


@dataclass
class Bracket:
    """An object or a list, as far as it could be read."""

    is_object: bool
    path: tuple[str, ...]  # The keys that lead to it from the outermost object. Lists add none.
    members: dict[str, str] = field(default_factory=dict)  # Each key, with its value if that is text.
    inner: dict[str, "Bracket"] = field(default_factory=dict)
    key: str | None = None  # Of the value that is being read.


class Cursor(NamedTuple):
    outermost: Bracket  # The sprite, palette or other object of the file.
    bracket: Bracket  # The nearest object round the cursor.
    path: tuple[str, ...]  # Of the value that is being typed, or of the object whose key is.
    is_key: bool
    start: int  # Of the word, inside its quotes.
    end: int
    quote: str  # The one that opens it, if any.


def cursor_at(text: str, offset: int) -> Cursor | None:
    """None in a comment, and between objects."""
    opened, cursor, last_word, unclosed = list[Bracket](), None, "", -1
    is_placed = False
    for kind, word, start in terminals(text):
        end = start + len(word)
        if not is_placed and (end > offset or (end == offset and (kind == "NAME" or word.startswith("//")))):
            if start < offset and kind == "COMMENT":
                return None
            is_in_string = start < offset and kind == "STRING"
            cursor, is_placed = _placed(text, offset, opened, start if is_in_string else unclosed), True
        if kind in ("OPEN_OBJECT", "OPEN_ARRAY"):
            if kind == "OPEN_OBJECT" and text.endswith("\n", 0, start):  # The object before may lack its end.
                opened.clear()
            _open(opened, is_object=kind == "OPEN_OBJECT")
        elif kind in ("CLOSE_OBJECT", "CLOSE_ARRAY"):
            del opened[-1:]
        elif kind == "UNKNOWN" and word in _QUOTES:
            unclosed = start
        elif opened and opened[-1].is_object:
            _read(opened[-1], kind, word, last_word)
        if kind in ("STRING", "NAME"):
            last_word = word.strip(_QUOTES)
        if is_placed and not (cursor and opened and opened[0] is cursor.outermost):
            break
    return cursor if is_placed else _placed(text, offset, opened, unclosed)


def _open(opened: list[Bracket], is_object: bool) -> None:
    if not opened:
        opened += [Bracket(True, ())] if is_object else []  # A list round all the objects does not count.
        return
    outer = opened[-1]
    opened.append(Bracket(is_object, outer.path if outer.key is None else (*outer.path, outer.key)))
    if outer.key is not None:
        outer.inner[outer.key] = opened[-1]


def _read(bracket: Bracket, kind: str, word: str, last_word: str) -> None:
    if kind == "_COLON":
        bracket.key = last_word
        bracket.members[last_word] = ""
    elif kind == "_COMMA":
        bracket.key = None
    elif kind == "STRING" and bracket.key is not None and not bracket.members[bracket.key]:
        bracket.members[bracket.key] = word[1:-1]


def _placed(text: str, offset: int, opened: list[Bracket], quote_at: int) -> Cursor | None:
    if not opened:
        return None
    line_start = text.rfind("\n", 0, offset) + 1
    before, after = _WORD_START.search(text, max(line_start, offset - 200), offset), _WORD_END.match(text, offset)
    assert before and after
    quote = text[quote_at] if quote_at >= line_start else ""
    innermost, nearest = opened[-1], next(one for one in reversed(opened) if one.is_object)
    path = innermost.path if innermost.key is None else (*innermost.path, innermost.key)
    is_key = innermost.is_object and innermost.key is None
    return Cursor(opened[0], nearest, path, is_key, quote_at + 1 if quote else before.start(), after.end(), quote)
