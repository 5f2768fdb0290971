"""Changing parts of a source file, and leaving the rest, comments included, as it was written."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from pxl.diagnostics import Span
from pxl.language.formatter import formatted_like
from pxl.language.layout import Noted, key_text, member_text, one_line, string_text, value_text
from pxl.language.nodes import Node, item_spans, text_of

_COMMA_BEFORE = re.compile(r", *$")
_COMMA_AFTER = re.compile(r"(?:\s|//[^\n]*+|/\*[\s\S]*?\*/)*+,")  # Spaces and comments may come before the comma.


class Editor:
    """Gathers changes to places in one text, which must not overlap, and makes them all at once."""

    def __init__(self, text: str, comments: Sequence[Span]) -> None:
        self.text = text
        self._comments = sorted(comments, key=lambda comment: comment.start)
        self._edits: list[tuple[int, int, str]] = []  # The start and end of a stretch, and what replaces it.
        # In these two, an object is identified by the offset at which it starts.
        self._additions: dict[int, tuple[Node, dict[str, Any]]] = {}  # Each object that gains members, with those.
        self._removed: set[tuple[int, str]] = set()  # The object and the key of each member that is removed.

    def _indent(self, at: int) -> str:
        line_start = self.text.rfind("\n", 0, at) + 1
        line = self.text[line_start:at]
        return line.removesuffix(line.lstrip())

    def _comments_in(self, start: int, end: int, indent: str) -> str:
        """Return the comments between `start` and `end`, each on a line, so that an edit can keep them."""
        first = bisect_left(self._comments, start, key=lambda comment: comment.start)
        stop = bisect_left(self._comments, end, key=lambda comment: comment.start)
        return "".join(f"{text_of(comment)}\n{indent}" for comment in self._comments[first:stop])

    def above(self, node: Node) -> int:
        """Return where an object begins, with the comments directly above it. A file's first line is not included."""
        start = node.start
        for comment in reversed(self._comments):
            is_directly_above = comment.end == start - 1 and self.text[comment.end] == "\n"
            follows_line_break = self.text.endswith("\n", 0, comment.start)
            if is_directly_above and follows_line_break:
                start = comment.start
        return start

    def put(self, node: Node, key: str, value: Any, *, force_break: bool = False) -> None:
        """Give a member this value, adding it if the object lacks it. `force_break` gives each entry a line."""
        if key not in node:
            _, new_members = self._additions.setdefault(node.start, (node, {}))
            new_members[key] = value  # `edited` writes all the new members of an object together.
        elif node[key] != value:
            key_start, _, start, end = node.places[key]
            indent = self._indent(key_start)
            self.insert(key_start, self._comments_in(start, end, indent))  # The old value's comments move above it.
            key_width = start - key_start
            new_text = value_text(value, indent, used_columns=key_width, force_break=force_break)
            self._edits.append((start, end, new_text))

    def remove(self, node: Node, key: str) -> None:
        """Remove a member, and the comma that separates it from the others."""
        _, start, end = node.member_span(key)
        self._removed.add((node.start, key))
        if comma_after := _COMMA_AFTER.match(self.text, end):
            end = comma_after.end()
        if self._is_one_line(node):
            if comma_after:  # The spaces after the comma go too.
                while self.text[end] == " ":
                    end += 1
            elif comma_before := _COMMA_BEFORE.search(self.text, node.start, start):  # It is the last member.
                start = comma_before.start()
        self.remove_stretch(start, end)

    def rename(self, node: Node, key: str, name: str) -> None:
        """Give a member another key, in quotes if it had them."""
        span = node.key_span(key)
        had_quotes = text_of(span).startswith(('"', "'"))
        needs_quotes = key_text(name) != name
        self.replace(span, _quoted_like(span, name) if had_quotes or needs_quotes else name)

    def put_text(self, span: Span, text: str) -> None:
        """Give the string at `span` this text."""
        self.replace(span, _quoted_like(span, text))

    def append(self, node: Node, key: str, items: Sequence[Any]) -> None:
        """Add to the end of a list that is not empty."""
        last = item_spans(node[key], node.value_span(key))[-1]
        indent = self._indent(last.start)
        last_begins_line = self.text.endswith(f"\n{indent}", 0, last.start)
        gap = f"\n{indent}" if last_begins_line else " "
        self.insert(last.end, "".join(f",{gap}{value_text(item, indent)}" for item in items))

    def replace(self, span: Span, text: str) -> None:
        self._edits.append((span.start, span.end, text))

    def remove_stretch(self, start: int, end: int) -> None:
        """Remove text, but keep the comments in it. Lines that become empty are removed too."""
        indent = self._indent(start)
        comments = self._comments_in(start, end, indent)
        line_opening = f"\n{indent}"
        begins_line = self.text.endswith(line_opening, 0, start)
        ends_line = self.text.startswith("\n", end)
        if begins_line and ends_line and not comments:
            start -= len(line_opening)
        self._edits.append((start, end, comments))  # The stretch is replaced by its own comments.

    def insert(self, at: int, text: str) -> None:
        self._edits.append((at, at, text))

    def _is_one_line(self, node: Node) -> bool:
        return self.text.find("\n", node.start, node.end) < 0

    def _add_members(self, node: Node, members: dict[str, Any]) -> None:
        """Write new members after the last member of the object that is not being removed."""
        kept = [node.member_span(key) for key in node if (node.start, key) not in self._removed]
        last = kept[-1] if kept else None
        has_comments = any(isinstance(value, Noted) for value in members.values())
        if self._is_one_line(node) and not has_comments:
            self._add_on_same_line(node, last, members)
        else:
            self._add_on_new_lines(node, last, members)

    def _add_on_same_line(self, node: Node, last: Span | None, members: dict[str, Any]) -> None:
        text = ", ".join(f"{key_text(key)}: {one_line(value)}" for key, value in members.items())
        if last:
            self.insert(last.end, f", {text}")
        else:
            padding = "" if len(node) else " "  # If the object had members, a space is already before its "}".
            self.insert(node.start + 1, f" {text}{padding}")

    def _add_on_new_lines(self, node: Node, last: Span | None, members: dict[str, Any]) -> None:
        outer_indent = self._indent(node.start)
        indent = outer_indent + "  "
        if last:
            if not _COMMA_AFTER.match(self.text, last.end):
                self.insert(last.end, ",")
            if len(self._indent(last.start)) > len(outer_indent):  # Line up with the last member, if it is indented.
                indent = self._indent(last.start)
        lines = "".join(f"\n{indent}{member_text(key, value, indent)}" for key, value in members.items())
        closing_brace = node.end - 1
        content_end = node.start + len(self.text[node.start : closing_brace].rstrip())
        self._edits.append((content_end, closing_brace, f"{lines}\n{outer_indent}"))

    def result(self) -> str:
        """The new text, in pxl's layout if the old one was."""
        return formatted_like(self.edited(), self.text)

    def edited(self) -> str:
        """Apply the edits, and return the new text without formatting it."""
        for node, members in self._additions.values():
            self._add_members(node, members)
        parts: list[str] = []
        copied_up_to = 0
        start_and_end = itemgetter(0, 1)  # The text is ignored, so that insertions at one place keep their order.
        for start, end, text in sorted(self._edits, key=start_and_end):
            parts += [self.text[copied_up_to:start], text]
            copied_up_to = max(copied_up_to, end)
        return "".join(parts) + self.text[copied_up_to:]


def _quoted_like(old: Span, text: str) -> str:
    """Quote the text with the kind of quotes that the string at `old` has, if that is possible."""
    double_quoted = string_text(text)
    if text_of(old).startswith("'") and "'" not in text:
        return "'" + double_quoted[1:-1] + "'"
    return double_quoted
