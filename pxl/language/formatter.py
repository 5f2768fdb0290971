"""Laying out a whole file anew, and proving that nothing but its layout changed."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

from pxl import limits
from pxl.diagnostics import PxlError, Source, Span
from pxl.language.ignores import apply_ignores
from pxl.language.layout import UNBROKEN_INTEGERS, Comment, Entry, Group
from pxl.language.nodes import Member, Node, Syntax, item_spans, text_of
from pxl.language.parser import parse, words

_INTEGER = re.compile("-?[0-9]+")
_GAP = re.compile(r"\n[^\S\n]*\n")
_OBJECT_END = re.compile(r"(?<=\n}\n)\n")  # The empty line after an object that takes several lines.
_OBJECTS_SAMPLED = 16
_LAYOUT_REMOVED = str.maketrans("", "", " \t\r\n,")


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
            before = "".join(f"{one.comment} " for one in leading)
            after_gap = leading[0].after_gap if leading else piece.after_gap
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


class Formatted(NamedTuple):
    text: str
    # Ignore comments whose objects stay as written: laid out anew, they would cover something else.
    held: list[Span]


class _Cover(NamedTuple):
    comment: Span
    start: int
    end: int
    tokens: range  # Counted through the file, so the same in any layout.


def format_syntax(syntax: Syntax, *, one_line: bool = False) -> Formatted:
    """Lay out a file that has no syntax errors. With `one_line`, each object takes one line."""
    source = syntax.source
    result = _formatted(syntax, one_line)
    if result.text == source.text:
        return result
    if len(result.text) > limits.SOURCE_BYTES:
        raise limits.exceeded(f"laid out, this file would be larger than the limit of {limits.SOURCE_BYTES >> 20} MiB")
    again = parse(Source(source.name, result.text))
    if again.errors or _content(again) != _content(syntax):
        fault = "change what it says"
    elif _formatted(again, one_line).text != result.text:
        fault = "change it again on the next run"
    else:
        return result
    message = f"formatting would {fault}, so the file was left as it is"
    raise PxlError(message, "this is a fault in pxl: please report it, with the file", span=Span.of_file(source.name))


def formatted_like(edited: str, original: str) -> str:
    """An edited file, laid out anew if it was in pxl's layout before the edit.

    A long file is judged by its first objects, and only the objects that have changed are laid out.
    """
    old, new = _OBJECT_END.split(original), _OBJECT_END.split(edited)
    sample = "\n".join(old[:_OBJECTS_SAMPLED])
    if edited == original or (before := parse(Source("", sample))).errors:
        return edited
    pieces = read_pieces(before)
    one_line = _text(pieces, sample, [], one_line=False) != sample
    if one_line and _text(pieces, sample, [], one_line=True) != sample:
        return edited
    if len(old) <= _OBJECTS_SAMPLED:
        return _laid_out(edited, one_line)
    unchanged = set(old)
    return "\n".join(text if text in unchanged else _laid_out(text, one_line) for text in new)


def _laid_out(text: str, one_line: bool) -> str:
    """The text as it is, if laying it out would change more than its spaces and commas."""
    syntax = parse(Source("", text))
    if syntax.errors:
        return text
    laid_out = _formatted(syntax, one_line).text
    return laid_out if laid_out.translate(_LAYOUT_REMOVED) == text.translate(_LAYOUT_REMOVED) else text


def _content(syntax: Syntax) -> tuple[list[str], str]:
    """Each spelling and comment in order, and what the parser makes of them."""
    return [word for word, _ in words(syntax.source.text)], repr([value for value, _ in syntax.values])


def _formatted(syntax: Syntax, one_line: bool) -> Formatted:
    name, original = syntax.source.name, syntax.source.text
    pieces, covers = read_pieces(syntax), _covers(syntax)
    held: list[_Cover] = []
    while True:
        text = _text(pieces, original, held, one_line)
        if text == original or not covers:
            break
        moved = [old for old, new in zip(covers, _covers(parse(Source(name, text)))) if old.tokens != new.tokens]
        if not moved:
            break
        if not (more := set(moved).difference(held)):
            return Formatted(original, [cover.comment for cover in moved])
        held += [cover for cover in moved if cover in more]
    return Formatted(text, list(dict.fromkeys(cover.comment for cover in held)))


def _covers(syntax: Syntax) -> list[_Cover]:
    source = syntax.source
    source.ignored.clear()
    if not (named := apply_ignores(syntax)):
        return []
    starts = [start for word, start in words(source.text) if word[0] not in "/]}"]
    return [
        _Cover(comment, start, end, range(bisect_left(starts, start), bisect_left(starts, end)))
        for (_, comment), (start, end, _) in zip(named, source.ignored)
    ]


def _text(pieces: list[Piece], original: str, held: list[_Cover], one_line: bool) -> str:
    blocks: list[list[Piece]] = []  # Pieces that share lines.
    for piece in pieces:
        if "\n" in piece.space or not blocks:
            blocks.append([])
        blocks[-1].append(piece)
    starts, ends = [block[0].start for block in blocks], [block[-1].end for block in blocks]
    kept: set[int] = set()
    for cover in held:
        start, end = min(cover.start, cover.comment.start), max(cover.end, cover.comment.end)
        kept.update(range(bisect_left(ends, start), bisect_left(starts, end)))
    texts: list[str] = []
    follows_value = False
    for index, block in enumerate(blocks):
        texts.append("\n\n" if block[0].after_gap or (follows_value and not one_line) else "\n")
        texts.append(original[starts[index] : ends[index]] if index in kept else _block(block, original, one_line))
        follows_value = not all(piece.comment for piece in block)
    return "".join(texts[1:]) + "\n" if texts else ""


def _block(pieces: list[Piece], original: str, one_line: bool) -> str:
    text, has_value, is_closed = "", False, False
    for piece, following in zip(pieces, [*pieces[1:], None]):
        value = piece.value
        if is_closed or (has_value and not piece.comment):
            text += "\n\n" if has_value and not one_line else "\n"
            has_value = False
        elif text:
            text += " "
        if isinstance(value, str):
            text += value
        elif value.can_be_flat and (one_line or holds_line(piece, following, original)):
            text += value.flat("" if one_line else " ")
        else:
            text += value.text("", is_top=True)
        has_value, is_closed = has_value or not piece.comment, piece.comment.startswith("//")
    return text
