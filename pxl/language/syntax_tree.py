"""A parsed file as it is spelt, with every comment and repeated key, for laying it out."""

import re
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from pxl.diagnostics import Span
from pxl.language.layout import UNBROKEN_INTEGERS, Comment, Entry, Group
from pxl.language.nodes import Member, Node, Syntax, item_spans, text_of

_INTEGER = re.compile("-?[0-9]+")
_GAP = re.compile(r"\n[^\S\n]*\n")


class Piece(NamedTuple):
    """A value or a comment, with the space and punctuation before it."""

    value: Group | str
    space: str
    start: int
    end: int

    @property
    def comment(self) -> str:
        return self.value if isinstance(self.value, str) and self.value[0] == "/" else ""

    @property
    def after_gap(self) -> bool:
        return bool(_GAP.search(self.space))


def read_pieces(syntax: Syntax) -> list[Piece]:
    """The values and comments at the top of a file that has no syntax errors."""
    return _Walker(syntax).pieces(syntax.values, 0, len(syntax.source.text))


class _Walker:
    """Goes through the values in file order, and takes up each comment as it passes."""

    def __init__(self, syntax: Syntax) -> None:
        self.text, self.comments = syntax.source.text, deque(syntax.comments)
        self.overwritten: dict[int, list[Member]] = {}
        for node, earlier, _ in syntax.repeats:
            self.overwritten.setdefault(node.start, []).append(earlier)

    def pieces(self, values: Iterable[tuple[Any, Span]], start: int, end: int) -> list[Piece]:
        pieces: list[Piece] = []

        def add(value: Group | str, span: Span) -> None:
            pieces.append(
                Piece(value, self.text[pieces[-1].end if pieces else start : span.start], span.start, span.end)
            )

        def add_comments(until: int) -> None:
            while self.comments and (span := self.comments[0]).start < until:
                add(text_of(self.comments.popleft()).rstrip(), span)

        for value, span in values:
            add_comments(span.start)
            add(self._spelt(value, span), span)
        add_comments(end)
        return pieces

    def _spelt(self, value: Any, span: Span) -> Group | str:
        if isinstance(value, Node):
            members = [(key, value[key], place) for key, place in value.places.items()]
            keys_and_values = []
            for key, one, place in sorted(members + self.overwritten.get(value.start, []), key=lambda one: one[2]):
                keys_and_values += [(key, Span(span.source, *place[:2])), (one, Span(span.source, *place[2:]))]
            return Group("{}", _parts(self.pieces(keys_and_values, span.start + 1, span.end), True, self.text))
        if not isinstance(value, list) or (len(value) <= UNBROKEN_INTEGERS and _is_plain(value, span)):
            return text_of(span)
        inside = self.pieces(zip(value, item_spans(value, span)), span.start + 1, span.end)
        if len(inside) <= UNBROKEN_INTEGERS and all(_INTEGER.fullmatch(str(piece.value)) for piece in inside):
            return f"[{', '.join(str(piece.value) for piece in inside)}]"
        return Group("[]", _parts(inside, False, self.text))


def _is_plain(items: list[Any], span: Span) -> bool:
    """Whether these are integers, spelt as the layout would. Most points are."""
    return all(type(item) is int for item in items) and text_of(span) == str(items)


def holds_line(piece: Piece, following: Piece | None, text: str) -> bool:
    """Whether a value is written on one line that ends in an ignore comment, which covers just that line."""
    return bool(following and "pxl:" in following.comment and text.find("\n", piece.start, following.start) < 0)


def _parts(pieces: list[Piece], has_keys: bool, text: str) -> list[Entry | Comment]:
    parts: list[Entry | Comment] = []
    key: Piece | None = None
    comments: list[Piece] = []
    before, after_gap = "", False
    for piece, following in zip(pieces, [*pieces[1:], None]):
        if piece.comment:
            comments.append(piece)
            continue
        if key is None:
            leading = _take_leading(comments, piece) if comments else []
            parts += map(_comment, comments)
            before, after_gap = "".join(f"{one.comment} " for one in leading), (leading or [piece])[0].after_gap
            comments = []
            if has_keys:
                key = piece
                continue
        between = tuple(one.comment for one in comments)
        keeps_line = holds_line(piece, following, text)
        parts.append(Entry(piece.value, str(key.value) if key else "", before, between, after_gap, keeps_line))
        key, comments = None, []
    return [*parts, *map(_comment, comments)]


def _take_leading(comments: list[Piece], entry: Piece) -> list[Piece]:
    """Remove and return the comments that stand in front of an entry, on its line and past the comma."""
    leading, space = [], entry.space
    while comments and comments[-1].comment.startswith("/*") and "\n" not in space and "," not in space:
        leading.append(comments.pop())
        space = leading[-1].space
    return leading[::-1]


def _comment(piece: Piece) -> Comment:
    return Comment(piece.comment, "\n" not in piece.space, piece.after_gap)
