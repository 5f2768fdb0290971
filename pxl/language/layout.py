"""The one layout of source text: `pxl fmt` and everything that writes a file go through it."""

import json
import re
from typing import Any, NamedTuple

from numpy.typing import NDArray

WIDTH = 100
# These members of a file's objects read best with one entry to a line, however short they are.
_ALWAYS_BROKEN = frozenset({"colors", "roles", "relationships", "regions", "map", "keyframes", "layers"})
# Each item of these lists takes a line, at any depth. A map then looks like its picture, and git merges `images`.
_LINE_PER_ITEM = frozenset({"map", "grid", "images"})
# A list of up to this many integers, such as a point or a rect, is never broken.
UNBROKEN_INTEGERS = 4
_BRACKETS_WIDTH = {"{}": len("{  }"), "[]": len("[]")}  # Braces have a space inside each of them.
_COMMA_WIDTH = len(", ")
_BARE_KEY = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")
_UNWRITABLE = re.compile("[\u2028\u2029\ud800-\udfff]")


class Noted(NamedTuple):
    """A member's value, with a comment for the end of its line."""

    value: Any
    comment: str


class Raw(str):
    """Text that is already JSON5."""

    __slots__ = ()


class Comment(NamedTuple):
    text: str
    trails: bool  # Whether it stands at the end of the previous entry's line, and not on a line of its own.
    after_gap: bool = False  # Whether an empty line precedes it.


class Entry(NamedTuple):
    """A member of an object, or an item of a list. A value that is not a group is its own text."""

    value: "Group | str"
    key: str = ""  # The key as it is written, with any quotes. An item of a list has none.
    before: str = ""  # Comments in front of it, on its line.
    between: tuple[str, ...] = ()  # Comments between the key and the value.
    after_gap: bool = False  # Whether an empty line precedes it.
    keeps_line: bool = False  # Whether it must stay on one line, because an ignore comment ends that line.

    @property
    def head(self) -> str:
        """All that is written before the value: the key, its colon, and any comments."""
        head = f"{self.before}{self.key}: " if self.key else self.before
        return f"{head}{' '.join(self.between)} " if self.between else head

    @property
    def name(self) -> str:
        return self.key.strip("\"'")


class Group:
    """An object or a list. `width` is its length on one line, or at least WIDTH if it should take several."""

    __slots__ = ("brackets", "can_be_flat", "parts", "width")

    def __init__(self, brackets: str, parts: list[Entry | Comment]) -> None:
        self.brackets = brackets
        self.parts = parts
        self.can_be_flat = True  # A comment that ends its line makes this false.
        if parts:  # The loop counts a comma after every entry, but the last entry has none.
            self.width = _BRACKETS_WIDTH[brackets] - _COMMA_WIDTH
        else:
            self.width = len(brackets)
        for part in parts:  # Adding WIDTH makes the group too wide for any line, so that it is broken.
            if isinstance(part, Comment):
                self.width += WIDTH
                self.can_be_flat &= not _ends_line(part.text)
                continue
            value = part.value
            if isinstance(value, str):
                self.width += WIDTH if "\n" in value else len(value) + _COMMA_WIDTH
            else:
                self.width += WIDTH if _needs_line_per_item(part) else value.width + _COMMA_WIDTH
                self.can_be_flat &= value.can_be_flat
            if part.key or part.before:
                self.width += len(part.head)
                head_has_line_break = "\n" in part.before or any(map(_ends_line, part.between))
                self.can_be_flat &= not head_has_line_break

    def flat(self, padding: str = " ") -> str:
        """Return the group on one line. `padding` goes just inside the braces of an object."""
        text = comma = ""  # No comma goes before the first entry.
        for part in self.parts:
            if isinstance(part, Comment):
                text += f" {part.text}"
            else:
                value = part.value if isinstance(part.value, str) else part.value.flat(padding)
                text += f"{comma} {part.head}{value}"
                comma = ","
        text = text.removeprefix(" ")
        if self.brackets == "[]":
            return f"[{text}]"
        return "{" + padding + text + padding + "}" if text else "{}"

    def text(self, indent: str, used_columns: int = 0, *, force_break: bool = False, is_top: bool = False) -> str:
        """Lay the group out on a line that already holds `indent` and `used_columns` more characters.

        With `force_break`, or at the top level of a file (`is_top`), each entry takes a line of its own.
        """
        must_break = force_break or is_top
        fits = self.can_be_flat and len(indent) + used_columns + self.width < WIDTH
        if not self.parts or (fits and not must_break):
            return self.flat()
        inner_indent = indent + "  "
        lines = [self.brackets[0]]  # The opening bracket.
        previous_can_share = after_line_comment = False
        for index, part in enumerate(self.parts):
            if isinstance(part, Comment):
                text = part.text
                can_share = False
                joins_last_line = part.trails and not after_line_comment
            else:
                text = self._entry_text(part, inner_indent, is_top) + ","
                can_share = not must_break and _can_share_line(part, text)
                has_room = len(lines[-1]) + len(text) < WIDTH
                joins_last_line = can_share and previous_can_share and has_room and not part.after_gap
            if joins_last_line:
                lines[-1] += f" {text}"
            else:
                if part.after_gap and index > 0:
                    lines.append("")
                lines.append(inner_indent + text)
            previous_can_share = can_share
            after_line_comment = isinstance(part, Comment) and text.startswith("//")
        return "\n".join([*lines, indent + self.brackets[1]])

    def _entry_text(self, entry: Entry, indent: str, is_top: bool) -> str:
        head, value = entry.head, entry.value
        if entry.between:  # `entry.head` puts these comments on one line, where a // comment would hide the value.
            head = f"{entry.before}{entry.key}: "
            for comment in entry.between:
                head += f"{comment}\n{indent}" if comment.startswith("//") else f"{comment} "
        if isinstance(value, str):
            return head + value
        if entry.keeps_line and value.can_be_flat:
            return head + value.flat()
        force_break = _needs_line_per_item(entry) or (is_top and entry.name in _ALWAYS_BROKEN)
        # A file may wrap its objects in one list. Those objects still count as being at the top level.
        is_top_object = is_top and self.brackets == "[]" and value.brackets == "{}"
        return head + value.text(indent, used_columns=len(head), force_break=force_break, is_top=is_top_object)


class Rows(Group):
    """Many list items, each `template` filled with a row of integers. A traced sheet has a million of them."""

    __slots__ = ("rows", "template")

    def __init__(self, template: str, rows: NDArray[Any]) -> None:
        self.template, self.rows = template, rows
        self.can_be_flat, self.width = False, WIDTH

    @classmethod
    def items(cls, template: str, rows: NDArray[Any]) -> list[Any]:
        """Return one Rows for many rows. A few rows might fit on a line with other things, so they stay separate."""
        if len(rows) > WIDTH // 4:  # Each item takes more than 4 characters, so these cannot fit on one line.
            return [cls(template, rows)]
        return [Raw(template % tuple(row)) for row in rows.tolist()]

    def text(self, indent: str, used_columns: int = 0, *, force_break: bool = False, is_top: bool = False) -> str:
        separator = f",\n{indent}"
        numbers = tuple(self.rows.ravel().tolist())
        if self.template.startswith("{"):  # Objects take a line each.
            return separator.join([self.template] * len(self.rows)) % numbers
        # Points are written on one long line, which is then cut after the last point that fits on each line.
        long_line = (f"{self.template}, " * len(self.rows)) % numbers
        room = max(1, WIDTH - len(indent) - len("],"))
        up_to_room_characters = ".{1," + str(room) + "}"
        points_that_fit = up_to_room_characters + r"\]"  # The bracket closes a point.
        one_point = r".+?\]"  # A line takes one point even if it does not fit.
        return separator.join(re.findall(f"({points_that_fit}|{one_point}), ", long_line))


def _can_share_line(entry: Entry, text: str) -> bool:
    """Points and names in a list share lines. Members, objects and commented items each take their own."""
    return not (entry.key or entry.before or entry.keeps_line or text[0] == "{" or "\n" in text)


def _ends_line(comment: str) -> bool:
    return comment.startswith("//") or "\n" in comment


def _needs_line_per_item(entry: Entry) -> bool:
    if entry.name not in _LINE_PER_ITEM or not isinstance(entry.value, Group):
        return False
    return entry.value.brackets == "[]" and len(entry.value.parts) > 1


def string_text(text: str) -> str:
    return json.dumps(_UNWRITABLE.sub("_", text), ensure_ascii=False)


def key_text(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else string_text(key)


def object_text(fields: dict[str, Any]) -> str:
    """Return the text of a top-level object."""
    return _object(fields).text("", is_top=True) + "\n"


def member_text(key: str, value: Any, indent: str) -> str:
    """Return `key: value,` laid out for a line that begins with `indent`."""
    comment = ""
    if isinstance(value, Noted):
        comment = f" {_comment_text(value)}"
        value = value.value
    head = f"{key_text(key)}: "
    return f"{head}{value_text(value, indent, used_columns=len(head))},{comment}"


def value_text(value: Any, indent: str, used_columns: int = 0, *, force_break: bool = False) -> str:
    """
    >>> print(value_text({"rect": [0, 1, 2, 3], "adjacent-to": "skin"}, ""))
    { rect: [0, 1, 2, 3], "adjacent-to": "skin" }
    """
    layout = _layout_of(value)
    return layout if isinstance(layout, str) else layout.text(indent, used_columns, force_break=force_break)


def one_line(value: Any) -> str:
    """Return the value on one line, or on several if it cannot be put on one."""
    layout = _layout_of(value)
    return layout.flat() if isinstance(layout, Group) and layout.can_be_flat else value_text(value, "")


def _comment_text(noted: Noted) -> str:
    return " ".join(["//", *noted.comment.split()])


def _object(fields: dict[str, Any]) -> Group:
    parts: list[Entry | Comment] = []
    for key, value in fields.items():
        if isinstance(value, Noted):
            parts.append(Entry(_layout_of(value.value), key_text(key)))
            parts.append(Comment(_comment_text(value), trails=True))
        else:
            parts.append(Entry(_layout_of(value), key_text(key)))
    return Group("{}", parts)


def _layout_of(value: Any) -> Group | str:
    """Convert a Python value to a Group, or to text if it is never broken across lines."""
    if isinstance(value, str):
        return value if isinstance(value, Raw) else string_text(value)
    if isinstance(value, dict):
        return _object(value)
    if isinstance(value, Rows):
        return value
    if isinstance(value, list | tuple):
        if len(value) <= UNBROKEN_INTEGERS and all(type(item) is int for item in value):
            return str(list(value))
        return Group("[]", [Entry(_layout_of(item)) for item in value])
    return str(value) if type(value) is int else json.dumps(value)  # For an integer, str() is quicker.
