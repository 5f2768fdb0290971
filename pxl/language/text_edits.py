"""Changing parts of a source file, and leaving the rest, comments included, as it was written."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from pxl.diagnostics import Span
from pxl.language.formatter import formatted_like
from pxl.language.layout import Noted, key_text, member_text, one_line, string_text, value_text
from pxl.language.nodes import Node, item_spans, text_of

_COMMA_BEFORE = re.compile(r", *$")
_TO_COMMA = re.compile(r"(?:\s|//[^\n]*+|/\*[\s\S]*?\*/)*+,")


class Editor:
    """Gathers changes to places in one text, which must not overlap, and makes them all at once."""

    def __init__(self, text: str, comments: Sequence[Span]) -> None:
        self.text = text
        self._comments = sorted((comment.start, comment.end) for comment in comments)
        self._edits: list[tuple[int, int, str]] = []
        self._additions: dict[int, tuple[Node, dict[str, Any]]] = {}
        self._removed: set[tuple[int, str]] = set()

    def _indent(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip())]

    def _comments_in(self, start: int, end: int, indent: str) -> str:
        """The comments in a stretch that is replaced, each on a line of its own."""
        inside = self._comments[bisect_left(self._comments, (start,)) : bisect_left(self._comments, (end,))]
        return "".join(f"{self.text[first:last]}\n{indent}" for first, last in inside)

    def above(self, node: Node) -> int:
        """Where an object begins, with the comments on the lines just over it. The file's first line stays first."""
        start = node.start
        for first, last in reversed(self._comments):
            if last <= start and self.text[last:start] == "\n" and self.text[first - 1 : first] == "\n":
                start = first
        return start

    def put(self, node: Node, key: str, value: Any, *, breaks: bool = False) -> None:
        """Give a member this value, adding it if the object lacks it."""
        if key not in node:
            self._additions.setdefault(node.start, (node, {}))[1][key] = value
        elif node[key] != value:
            key_start, _, start, end = node.places[key]
            indent = self._indent(key_start)
            self._edits.append((key_start, key_start, self._comments_in(start, end, indent)))
            self._edits.append((start, end, value_text(value, indent, start - key_start, breaks=breaks)))

    def remove(self, node: Node, key: str) -> None:
        start, _, _, end = node.places[key]
        self._removed.add((node.start, key))
        if comma := _TO_COMMA.match(self.text, end):
            end = comma.end()
        if self._is_one_line(node):
            if comma:
                end += len(self.text[end : node.end]) - len(self.text[end : node.end].lstrip(" "))
            elif before := _COMMA_BEFORE.search(self.text, node.start, start):
                start = before.start()
        self.remove_stretch(start, end)

    def rename(self, node: Node, key: str, name: str) -> None:
        """Give a member another key, in quotes if it had them."""
        span = node.key_span(key)
        self.replace(
            span, name if key_text(name) == name and text_of(span)[0] not in "\"'" else _quoted_like(span, name)
        )

    def put_text(self, span: Span, text: str) -> None:
        """Give the string at `span` this text."""
        self.replace(span, _quoted_like(span, text))

    def append(self, node: Node, key: str, items: Sequence[Any]) -> None:
        """Add to the end of a list that is not empty."""
        last = item_spans(node[key], node.value_span(key))[-1]
        indent = self._indent(last.start)
        gap = f"\n{indent}" if self.text.endswith(f"\n{indent}", 0, last.start) else " "
        self.insert(last.end, "".join(f",{gap}{value_text(item, indent)}" for item in items))

    def replace(self, span: Span, text: str) -> None:
        self._edits.append((span.start, span.end, text))

    def remove_stretch(self, start: int, end: int) -> None:
        indent = self._indent(start)
        kept = self._comments_in(start, end, indent)
        line_end = start - len(indent) - 1
        fills_its_lines = self.text.startswith(f"\n{indent}", max(0, line_end)) and self.text.startswith("\n", end)
        self._edits.append((line_end, end, "") if fills_its_lines and not kept else (start, end, kept))

    def insert(self, at: int, text: str) -> None:
        self._edits.append((at, at, text))

    def _is_one_line(self, node: Node) -> bool:
        return self.text.find("\n", node.start, node.end) < 0

    def _add_members(self, node: Node, members: dict[str, Any]) -> None:
        kept = [key for key in node if (node.start, key) not in self._removed]
        if self._is_one_line(node) and not any(isinstance(value, Noted) for value in members.values()):
            texts = [f"{key_text(key)}: {one_line(value)}" for key, value in members.items()]
            if kept:
                self.insert(node.places[kept[-1]][3], "".join(f", {text}" for text in texts))
            else:
                self.insert(node.start + 1, f" {', '.join(texts)}{'' if node else ' '}")
            return
        if kept and not _TO_COMMA.match(self.text, node.places[kept[-1]][3]):
            self.insert(node.places[kept[-1]][3], ",")
        outer = self._indent(node.start)
        indent = self._indent(node.places[kept[-1]][0]) if kept else outer
        indent = indent if len(indent) > len(outer) else outer + "  "
        lines = "".join(f"\n{indent}{member_text(key, value, indent)}" for key, value in members.items())
        end = node.start + len(self.text[node.start : node.end - 1].rstrip())
        self._edits.append((end, node.end - 1, f"{lines}\n{outer}"))

    def result(self) -> str:
        """The new text, in pxl's layout if the old one was."""
        return formatted_like(self.edited(), self.text)

    def edited(self) -> str:
        for node, members in self._additions.values():
            self._add_members(node, members)
        parts: list[str] = []
        done = 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += self.text[done:start], text
            done = max(done, end)
        return "".join(parts) + self.text[done:]


def _quoted_like(old: Span, text: str) -> str:
    spelt = string_text(text)
    return f"'{spelt[1:-1]}'" if text_of(old)[0] == "'" and "'" not in text else spelt
