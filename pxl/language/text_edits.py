"""Changing parts of a source file, and leaving the rest, comments included, as it was written."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from pxl.diagnostics import Span
from pxl.language.formatter import formatted_like
from pxl.language.layout import member_text, value_text
from pxl.language.nodes import Node

_TO_COMMA = re.compile(r"(?:\s|//[^\n]*+|/\*[\s\S]*?\*/)*+,")


class Editor:
    def __init__(self, text: str, comments: Sequence[Span]) -> None:
        self.text = text
        self._comments = sorted((comment.start, comment.end) for comment in comments)
        self._edits: list[tuple[int, int, str]] = []
        self._additions: dict[int, tuple[Node, dict[str, Any]]] = {}
        self._removed: set[tuple[int, str]] = set()

    def _indent(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip())]

    def _rescued(self, start: int, end: int, indent: str) -> str:
        """The comments in a stretch that is replaced, each on a line of its own."""
        inside = self._comments[bisect_left(self._comments, (start,)) : bisect_left(self._comments, (end,))]
        return "".join(f"{self.text[first:last]}\n{indent}" for first, last in inside)

    def put(self, node: Node, key: str, value: Any, *, breaks: bool = False) -> None:
        """Give a member this value, adding it if the object lacks it."""
        if key not in node:
            self._additions.setdefault(node.start, (node, {}))[1][key] = value
        elif node[key] != value:
            key_start, _, start, end = node.places[key]
            indent = self._indent(key_start)
            self._edits.append((key_start, key_start, self._rescued(start, end, indent)))
            self._edits.append((start, end, value_text(value, indent, start - key_start, breaks=breaks)))

    def remove(self, node: Node, key: str) -> None:
        start, _, _, end = node.places[key]
        comma = _TO_COMMA.match(self.text, end)
        self._removed.add((node.start, key))
        self.remove_stretch(start, comma.end() if comma else end)

    def remove_stretch(self, start: int, end: int) -> None:
        indent = self._indent(start)
        rescued = self._rescued(start, end, indent)
        line_end = start - len(indent) - 1
        fills_its_lines = self.text.startswith(f"\n{indent}", max(0, line_end)) and self.text.startswith("\n", end)
        self._edits.append((line_end, end, "") if fills_its_lines and not rescued else (start, end, rescued))

    def insert(self, at: int, text: str) -> None:
        self._edits.append((at, at, text))

    def result(self) -> str:
        for node, members in self._additions.values():
            outer = self._indent(node.start)
            last = next(reversed(node), None)
            if (
                last is not None
                and (node.start, last) not in self._removed
                and not _TO_COMMA.match(self.text, node.places[last][3])
            ):
                self.insert(node.places[last][3], ",")
            lines = "".join(f"\n{outer}  {member_text(key, value, outer + '  ')}" for key, value in members.items())
            end = node.start + len(self.text[node.start : node.end - 1].rstrip())
            self._edits.append((end, node.end - 1, f"{lines}\n{outer}"))
        parts: list[str] = []
        done = 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            parts += self.text[done:start], text
            done = max(done, end)
        return formatted_like("".join(parts) + self.text[done:], self.text)
