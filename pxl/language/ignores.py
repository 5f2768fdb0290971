"""`// pxl: ignore[rule]` comments, and the stretch of the file that each covers."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from pxl.diagnostics import Span
from pxl.language.nodes import Items, Node, Syntax

_IGNORE = re.compile(r"\bpxl:\s*ignore\b\s*(?:\[(?P<rules>[^\]]*)\])?")


class _Extent(NamedTuple):
    """An object, member or item. An ignore comment on the line where it is written covers `start` to `end`."""

    written_at: int
    start: int
    end: int


def apply_ignores(syntax: Syntax) -> list[tuple[str, Span]]:
    """Add what the comments silence to `syntax.source.ignored`. Returns each rule that they name, with its span."""
    source = syntax.source
    if not any(_IGNORE.search(source.text, comment.start, comment.end) for comment in syntax.comments):
        return []
    extents = sorted(extent for value, span in syntax.values for extent in _extents(value, span, depth=0))
    named = []
    for comment in syntax.comments:
        if match := _IGNORE.search(source.text, comment.start, comment.end):
            start, end = _covered_stretch(comment, extents)
            rule_list = match["rules"] or ""  # A comment that lists no rule gives one rule, with an empty name.
            for rule in map(str.strip, rule_list.split(",")):
                source.ignored.append((start, end, rule))
                named.append((rule, Span(source, *match.span())))
    return named


def _covered_stretch(comment: Span, extents: list[_Extent]) -> tuple[int, int]:
    """Return the start and end of what a comment covers: one line, and every value that begins on that line."""

    def first_index_from(offset: int) -> int:
        return bisect_left(extents, offset, key=lambda extent: extent.written_at)

    source = comment.source
    line = comment.line
    is_on_own_line = not source.line_text(line)[: comment.column - 1].strip()
    next_index = first_index_from(comment.end)
    if is_on_own_line and next_index < len(extents):  # Such a comment covers the line of the next value.
        line = source.line_at(extents[next_index].written_at)
    line_start = source.line_starts[line - 1]
    line_end = line_start + len(source.line_text(line))
    on_line = extents[first_index_from(line_start) : first_index_from(line_end)]
    start = min([line_start, *(extent.start for extent in on_line)])
    end = max([line_end, *(extent.end for extent in on_line)])
    return start, end


def _extents(value: Any, span: Span, depth: int) -> Iterator[_Extent]:
    """Yield the extent of every object, member and item in a value."""
    if isinstance(value, Node):
        yield _Extent(value.start, value.start, value.end)
        for key in value:
            _, start, end = value.member_span(key)
            if depth == 0 and key in ("type", "name"):  # A comment beside these keys covers the whole object.
                yield _Extent(written_at=start, start=value.start, end=value.end)
            else:
                yield _Extent(start, start, end)
            yield from _extents(value[key], value.value_span(key), depth + 1)
    elif isinstance(value, Items):
        for item, item_span in zip(value, value.spans):
            yield _Extent(item_span.start, item_span.start, item_span.end)
            yield from _extents(item, item_span, depth)
