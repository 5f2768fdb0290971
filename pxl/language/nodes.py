"""Parsed values: plain Python data whose objects and arrays know where each of their parts is written."""

import re
from dataclasses import dataclass, field
from typing import Any

from pxl.diagnostics import Finding, Source, Span

# Offsets of a member: key start, key end, value start, value end.
Place = tuple[int, int, int, int]
Member = tuple[str, Any, Place]  # A key, its value, and where they are.

_INTEGER_OR_LIST = re.compile(r"\[[^\]]*\]|-?\d+")


class Node(dict[str, Any]):
    """A JSON5 object. If a key is written twice, the later value and position are kept."""

    __slots__ = ("end", "places", "source", "start")
    source: Source
    start: int
    end: int
    places: dict[str, Place]

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    def key_span(self, key: str) -> Span:
        start, end, _, _ = self.places[key]
        return Span(self.source, start, end)

    def value_span(self, key: str) -> Span:
        _, _, start, end = self.places[key]
        return Span(self.source, start, end)

    def member_span(self, key: str) -> Span:
        """Return the span from the start of a key to the end of its value."""
        start, _, _, end = self.places[key]
        return Span(self.source, start, end)


class Items(list[Any]):
    """A JSON5 array, with the span of each item. An array of only integers is a plain list, for speed."""

    __slots__ = ("spans",)
    spans: list[Span]


def item_spans(items: list[Any], whole: Span) -> list[Span]:
    """Return the span of each item of the array that is written at `whole`."""
    if isinstance(items, Items):
        return items.spans
    # The parser keeps no spans for integers or lists of integers, so they are found in the text between the brackets.
    matches = _INTEGER_OR_LIST.finditer(whole.source.text, whole.start + 1, whole.end)
    return [Span(whole.source, *match.span()) for match in matches]


def key_and_value_spans(source: Source, member: Member) -> tuple[Span, Span]:
    _, _, (key_start, key_end, value_start, value_end) = member
    return Span(source, key_start, key_end), Span(source, value_start, value_end)


def text_of(span: Span) -> str:
    return span.source.text[span.start : span.end]


@dataclass
class Syntax:
    """A parsed file."""

    source: Source
    values: list[tuple[Any, Span]] = field(default_factory=list)
    comments: list[Span] = field(default_factory=list)
    # Keys written twice in one object: the object, the earlier member and the later.
    repeats: list[tuple[Node, Member, Member]] = field(default_factory=list)
    errors: list[Finding] = field(default_factory=list)
    unread: list[Span] = field(default_factory=list)  # The text that was skipped after each error.
