"""`// pxl: ignore[rule]` comments, and the stretch of the file that each covers."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from pxl.diagnostics import Span
from pxl.language.nodes import Items, Node, Syntax

_IGNORE = re.compile(r"\bpxl:\s*ignore\b\s*(?:\[([^\]]*)\])?")


class _Extent(NamedTuple):
    """An object, member or item that starts at `at`. An ignore comment on that line covers `start` to `end`."""

    at: int
    start: int
    end: int


def apply_ignores(syntax: Syntax) -> list[tuple[str, Span]]:
    """Record in the source what its comments silence. Returns each rule named, to be checked for typos."""
    source = syntax.source
    if "pxl:" not in source.text:
        return []
    extents = sorted(extent for value, span in syntax.values for extent in _extents(value, span, depth=0))
    named = []
    for comment in syntax.comments:
        if match := _IGNORE.search(source.text, comment.start, comment.end):
            start, end = _covered_stretch(comment, extents)
            for rule in (match[1] or "").split(","):
                source.ignored.append((start, end, rule.strip()))
                named.append((rule.strip(), Span(source, *match.span())))
    return named


def _covered_stretch(comment: Span, extents: list[_Extent]) -> tuple[int, int]:
    """Return the start and end of what a comment covers: one line, and the whole of all that begins on that line."""
    source = comment.source
    line = comment.line
    is_on_own_line = not source.text[source.line_starts[line - 1] : comment.start].strip()
    following = bisect_left(extents, (comment.end,))
    if is_on_own_line and following < len(extents):
        line = source.line_at(extents[following].at)
    line_start = source.line_starts[line - 1]
    line_end = line_start + len(source.line_text(line))
    on_line = extents[bisect_left(extents, (line_start,)) : bisect_left(extents, (line_end,))]
    start = min([line_start, *(extent.start for extent in on_line)])
    end = max([line_end, *(extent.end for extent in on_line)])
    return start, end


def _extents(value: Any, span: Span, depth: int) -> Iterator[_Extent]:
    """Yield the extent of every object, member and item in a value."""
    if isinstance(value, Node):
        yield _Extent(value.start, value.start, value.end)
        for key, (start, _, _, end) in value.places.items():
            if depth == 0 and key in ("type", "name"):  # A comment beside these keys covers the whole object.
                yield _Extent(start, value.start, value.end)
            else:
                yield _Extent(start, start, end)
            yield from _extents(value[key], value.value_span(key), depth + 1)
    elif isinstance(value, Items):
        for item, item_span in zip(value, value.spans):
            yield _Extent(item_span.start, item_span.start, item_span.end)
            yield from _extents(item, item_span, depth)
