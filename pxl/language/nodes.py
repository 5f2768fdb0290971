"""Parsed values: plain Python data whose objects and arrays know where each of their parts is written."""

import re
from dataclasses import dataclass, field
from typing import Any

from pxl.diagnostics import Finding, Source, Span

# Offsets of a member: key start, key end, value start, value end.
Place = tuple[int, int, int, int]
Member = tuple[str, Any, Place]  # A key, its value, and where they are.

_INTEGER_ITEM = re.compile(r"\[[^\]]*\]|-?\d+")


class Node(dict[str, Any]):
    """A JSON5 object. Of a key written twice it holds the last, in that one's position."""

    __slots__ = ("end", "places", "source", "start")
    source: Source
    start: int
    end: int
    places: dict[str, Place]

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    def key_span(self, key: str) -> Span:
        place = self.places[key]
        return Span(self.source, place[0], place[1])

    def value_span(self, key: str) -> Span:
        place = self.places[key]
        return Span(self.source, place[2], place[3])


class Items(list[Any]):
    """A JSON5 array. One of integers alone is a plain list, which is quicker to make."""

    __slots__ = ("spans",)
    spans: list[Span]


def item_spans(items: list[Any], whole: Span) -> list[Span]:
    """Where each item of the array written at `whole` is."""
    if isinstance(items, Items):
        return items.spans
    matches = _INTEGER_ITEM.finditer(whole.source.text, whole.start + 1, whole.end)
    return [Span(whole.source, *match.span()) for match in matches]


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
    unread: list[Span] = field(default_factory=list)  # What the errors cost.
