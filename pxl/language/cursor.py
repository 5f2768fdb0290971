"""Finding what an editor's cursor is in. The file is being typed, so it need not parse."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from pxl.language.parser import terminals

_QUOTES = "\"'"
_MAX_WORD_LENGTH = 200
_WORD_END = re.compile(r"[\w+-]*")
_WORD_START = re.compile(r"[\w@+-]*\Z")


@dataclass
class Bracket:
    """An object or a list, as far as it could be read."""

    is_object: bool
    path: tuple[str, ...]  # The keys that lead to it from the outermost object. Lists add none.
    members: dict[str, str] = field(default_factory=dict)  # Each key, with its value if that is text.
    inner: dict[str, "Bracket"] = field(default_factory=dict)
    key: str | None = None  # The key of the value that is being read.

    @property
    def value_path(self) -> tuple[str, ...]:
        return self.path if self.key is None else (*self.path, self.key)


class Cursor(NamedTuple):
    outermost: Bracket  # The sprite, palette or other object of the file.
    bracket: Bracket  # The nearest object round the cursor.
    path: tuple[str, ...]  # The keys that lead to the value being typed or, while a key is typed, to its object.
    is_key: bool
    start: int  # The offset where the word at the cursor starts, after any opening quote.
    end: int
    quote: str  # The quote that opens the word, or "" if it has none.


def cursor_at(text: str, offset: int) -> Cursor | None:
    """Describe the place at `offset`. Returns None in a comment, and between objects."""
    opened: list[Bracket] = []
    cursor: Cursor | None = None
    last_word = ""
    unclosed_quote = -1  # The offset of the last quote that has no partner on its line, or -1.
    for kind, word, start in terminals(text):  # A terminal is a word of the grammar, such as a string or a bracket.
        if cursor is None and _ends_after(kind, word, start, offset):
            is_in_word = start < offset
            if not opened or (is_in_word and kind == "COMMENT"):
                return None
            quote_at = start if is_in_word and kind == "STRING" else unclosed_quote
            cursor = _cursor(text, offset, opened, quote_at)
        if kind in ("OPEN_OBJECT", "OPEN_ARRAY"):
            # A brace at the start of a line begins a new object, even if the previous object was never closed.
            starts_line = text.endswith("\n", 0, start)
            if kind == "OPEN_OBJECT" and starts_line:
                opened.clear()
            _push_bracket(opened, is_object=kind == "OPEN_OBJECT")
        elif kind in ("CLOSE_OBJECT", "CLOSE_ARRAY"):
            if opened:
                opened.pop()
        elif kind == "UNKNOWN" and word in _QUOTES:
            unclosed_quote = start
        elif opened and opened[-1].is_object:
            _read_member(opened[-1], kind, word, last_word)
        if kind in ("STRING", "NAME"):
            last_word = word.strip(_QUOTES)
        # Reading goes on to the end of the cursor's object, so that the members after the cursor are known too.
        if cursor and (not opened or opened[0] is not cursor.outermost):
            break
    if cursor is None and opened:  # The cursor is at the end of the text, in an object that is not closed.
        return _cursor(text, offset, opened, unclosed_quote)
    return cursor


def _ends_after(kind: str, word: str, start: int, offset: int) -> bool:
    """Whether a terminal ends after `offset`. A name or a line comment that ends right there is still being typed."""
    end = start + len(word)
    can_continue = kind == "NAME" or word.startswith("//")
    return end > offset or (end == offset and can_continue)


def _push_bracket(opened: list[Bracket], is_object: bool) -> None:
    if opened:
        outer = opened[-1]
        bracket = Bracket(is_object, outer.value_path)
        opened.append(bracket)
        if outer.key is not None:
            outer.inner[outer.key] = bracket
    elif is_object:  # A list around all the objects of a file is ignored.
        opened.append(Bracket(is_object, path=()))


def _read_member(bracket: Bracket, kind: str, word: str, last_word: str) -> None:
    """Update the object's keys and values with one terminal. `last_word` is the most recent name or string."""
    if kind == "_COLON":
        bracket.key = last_word
        bracket.members[last_word] = ""
    elif kind == "_COMMA":
        bracket.key = None
    elif kind == "STRING" and bracket.key is not None and not bracket.members[bracket.key]:
        bracket.members[bracket.key] = word[1:-1]  # The first string after a key is its value, without the quotes.


def _cursor(text: str, offset: int, opened: list[Bracket], quote_at: int) -> Cursor:
    """Make the cursor inside these brackets. `quote_at` is the offset of the last quote that is still open, or -1."""
    line_start = text.rfind("\n", 0, offset) + 1
    word_before = _WORD_START.search(text, max(line_start, offset - _MAX_WORD_LENGTH), offset)
    word_after = _WORD_END.match(text, offset)
    assert word_before and word_after  # Both patterns also match empty text.
    quote = text[quote_at] if quote_at >= line_start else ""
    start = quote_at + 1 if quote else word_before.start()
    innermost = opened[-1]
    nearest_object = next(bracket for bracket in reversed(opened) if bracket.is_object)
    is_key = innermost.is_object and innermost.key is None
    return Cursor(opened[0], nearest_object, innermost.value_path, is_key, start, word_after.end(), quote)
