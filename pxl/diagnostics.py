"""Places in files, the one finding type and the one error type."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

Point = tuple[int, int]
_MOST_COMPARED = 5000  # Names among which a misspelt one is sought.
# Control characters, and those that reorder a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
STDIN = Path("<stdin>")  # The name of source on standard input.


class Source:
    """A file's name and text. Lines are counted only when a finding needs them."""

    def __init__(self, name: str, text: str = "") -> None:
        self.name = name
        self.text = text
        # (start, end, rule) of each stretch that an ignore comment covers.
        self.ignored: list[tuple[int, int, str]] = []

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def line_text(self, line: int) -> str:
        start = self.line_starts[line - 1]
        end = self.text.find("\n", start)
        return self.text[start : None if end < 0 else end]


class Span(NamedTuple):
    """A stretch of a source, by character offsets. Lines and columns count from 1."""

    source: Source
    start: int = 0
    end: int = 0

    @classmethod
    def of_file(cls, name: object) -> "Span":
        """The place of a finding about a whole file, such as an image."""
        return cls(Source(str(name)))

    @property
    def line(self) -> int:
        return self.source.line_at(self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def end_line(self) -> int:
        return self.source.line_at(self.end)

    @property
    def end_column(self) -> int:
        """The column just after the span."""
        return self.end - self.source.line_starts[self.end_line - 1] + 1

    def ignores(self, rule: str) -> bool:
        return any(start <= self.start < end and name == rule for start, end, name in self.source.ignored)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}" if self.source.text else self.source.name


NOWHERE = Span.of_file("<memory>")


class Severity(StrEnum):
    """An error fails a command. A warning does only under `--strict`. A note is only shown."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


# Where one of these is found, the file cannot mean anything. Every other rule warns.
ERROR_RULES = frozenset({
    "json_syntax", "missing_type", "invalid_value", "invalid_color", "missing_palette", "unknown_reference",
    "unresolved_import", "circular_dependency", "circular_relationship", "limit_exceeded", "unreadable_file",
})  # fmt: skip


class Fix(NamedTuple):
    """A safe way to mend a finding."""

    title: str
    pixels: tuple[tuple[int, int, tuple[int, int, int, int]], ...] = ()  # In an image: x, y and the new RGBA.
    edits: tuple[tuple[Span, str], ...] = ()  # In source: a stretch of text, and what replaces it.


@dataclass(frozen=True)
class Finding:
    """Something wrong, where it is, and what to do about it."""

    rule: str
    span: Span = field(repr=False)
    message: str
    suggestion: str | None = None
    sprite: str | None = None
    pixels: tuple[Point, ...] = ()
    sketch: tuple[str, ...] = field(default=(), repr=False)
    # Other places that bear on it. One without words only lets an ignore comment there apply.
    notes: tuple[tuple[Span, str], ...] = field(default=(), repr=False)
    promoted: bool = field(default=False, repr=False)  # A warning that must fail, as under --strict.
    frame: int | None = field(default=None, repr=False)  # Of an animated image, counted from 0.
    origin: Point = field(default=(0, 0), repr=False)  # `pixels` lie on the whole image, but are told from this cell.
    fix: Fix | None = field(default=None, repr=False)
    is_note: bool = field(default=False, repr=False)  # It may well be meant, so --strict lets it pass.
    # The colours, names and amounts that tell it from others of its rule at the same place. A baseline stores them.
    about: tuple[str | int, ...] = field(default=(), repr=False)

    @property
    def severity(self) -> Severity:
        if self.promoted or self.rule in ERROR_RULES:
            return Severity.ERROR
        return Severity.NOTE if self.is_note else Severity.WARNING

    @property
    def pixels_from_origin(self) -> tuple[Point, ...]:
        return tuple((x - self.origin[0], y - self.origin[1]) for x, y in self.pixels)

    @property
    def with_remedy(self) -> str:
        """The cause and the remedy, without the place."""
        return f"{self.message}; {self.suggestion}" if self.suggestion else self.message

    @property
    def file(self) -> str:
        return self.span.source.name

    @property
    def line(self) -> int:
        return self.span.line

    @property
    def column(self) -> int:
        return self.span.column

    @property
    def end_line(self) -> int:
        return max(self.line, self.span.end_line)

    @property
    def end_column(self) -> int:
        return self.span.end_column if self.span.end > self.span.start else self.column

    def __str__(self) -> str:
        return f"{self.span}: {self.severity}[{self.rule}]: {self.message}"


class Remark(NamedTuple):
    """News of how a file was read or changed. It is no fault in the file, so it has no rule and fails nothing."""

    text: str
    kind: Literal["news", "hint", "warning", "loss"] = "news"  # After a loss, a changed copy lacks something.
    flags: tuple[str, ...] = ()  # Those that look called for.
    file: str = ""
    command: str = ""  # The only one that takes those flags, if not all do.

    @property
    def without_flags(self) -> str:
        label = {"news": "", "loss": "warning"}.get(self.kind, self.kind)
        return ": ".join(filter(None, [self.file, label, self.text]))

    def __str__(self) -> str:
        flags = " ".join(f'"{word}"' if word.startswith("#") else word for word in self.flags)
        command = f"`pxl {self.command}` with " if self.command else ""
        return f"{self.without_flags}; try {command}{flags}" if flags else self.without_flags


class PxlError(Exception):
    """Input that pxl cannot use. The message names the place, the cause and, where known, the remedy."""

    def __init__(
        self, message: str, suggestion: str | None = None, *, rule: str = "invalid_value", span: Span | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion
        self.rule = rule
        self.span = span

    @property
    def file(self) -> str | None:
        return self.span.source.name if self.span else None

    @property
    def line(self) -> int | None:
        return self.span.line if self.span else None

    @property
    def column(self) -> int | None:
        return self.span.column if self.span else None

    @classmethod
    def of(cls, finding: Finding) -> "PxlError":
        return cls(finding.message, finding.suggestion, rule=finding.rule, span=finding.span)

    def finding(self, fallback: Span, sprite: str | None = None) -> Finding:
        """Low layers know the cause but not the place, which the caller supplies."""
        return Finding(self.rule, self.span or fallback, self.message, self.suggestion, sprite)

    def __str__(self) -> str:
        place = f"{self.span}: " if self.span else ""
        return f"{place}{self.message}" + (f"; {self.suggestion}" if self.suggestion else "")


class UsageError(PxlError):
    """The call is wrong, whatever the files hold. `option` is the flag at fault."""

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


@contextmanager
def checking(option: str) -> Iterator[None]:
    """Turn an error about an option's value into a wrong call."""
    try:
        yield
    except PxlError as error:
        raise UsageError(str(error), option) from None


def has_error(findings: Iterable[Finding]) -> bool:
    return any(finding.severity is Severity.ERROR for finding in findings)


def raise_first_error(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if finding.severity is Severity.ERROR:
            raise PxlError.of(finding)


def by_file(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.file, []).append(finding)
    return groups


def told_once(findings: Iterable[Finding], fault_of: Callable[[Finding], object]) -> list[Finding]:
    """Of the frames that have one fault, the first tells of the others. A finding whose fault is None stands alone."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(fault_of(finding) or object(), []).append(finding)
    told = []
    for first, *others in groups.values():
        likewise = f"; likewise in {counted(len(others), 'other frame')}" if others else ""
        told.append(replace(first, message=first.message + likewise))
    return told


def json_path(path: object) -> str:
    """A path as JSON gives it: with forward slashes on every system."""
    return str(path).replace(os.sep, "/")


def finding_json(finding: Finding) -> dict[str, Any]:
    always = {"file": json_path(finding.file), "line": finding.line, "column": finding.column, "type": finding.rule}
    at_times = {
        "suggestion": finding.suggestion,
        "sprite": finding.sprite,
        "pixels": finding.pixels_from_origin,
        "origin": finding.origin if any(finding.origin) else None,
        "fix": finding.fix and finding.fix.title,
    }
    frame = {} if finding.frame is None else {"frame": finding.frame}
    return always | {"message": finding.message} | frame | {key: value for key, value in at_times.items() if value}


def finding_lists(findings: Iterable[Finding]) -> dict[str, list[dict[str, Any]]]:
    """The keys `errors` and `warnings` of every command's JSON, and `notes` if there are any."""
    lists: dict[str, list[dict[str, Any]]] = {"errors": [], "warnings": []}
    for finding in findings:
        lists.setdefault(f"{finding.severity}s", []).append(finding_json(finding))
    return lists


def plain(text: object) -> str:
    """One line that cannot drive a terminal."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def quoted(text: Any) -> str:
    """Quote a user's text for a message, cut to a length that can be read."""
    text = str(text)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def xy(point: Iterable[int]) -> str:
    """A point or a step, as every message writes one.

    >>> xy([7, -1])
    '(7, -1)'
    """
    return "({}, {})".format(*point)


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "pixel"), counted(1200, "pixel")
    ('1 pixel', '1,200 pixels')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[Any], most: int = 8) -> str:
    """
    >>> listed("abc", most=2)
    '"a", "b", ...'
    """
    first = list(islice(names, most + 1))
    return ", ".join(map(quoted, first[:most])) + (", ..." if len(first) > most else "")


def mistyped(text: str) -> tuple[str, str] | None:
    """The cause and the remedy, if `text` holds what a word processor or a wrong encoding leaves.

    >>> mistyped("a\\xa0b")
    ('a no-break space (U+00A0) is not allowed here', 'type a plain space')
    """
    if not (found := re.search("[“”„‘’\xa0\u202f\u200b-\u200f\u2060\ufeff\udc80-\udcff]", text)):
        return None
    letter, code = found[0], f"U+{ord(found[0]):04X}"
    if "\udc80" <= letter <= "\udcff":
        return "a byte here is not UTF-8", "save the file as UTF-8"
    if letter in "\xa0\u202f":
        return f"a no-break space ({code}) is not allowed here", "type a plain space"
    if letter.isprintable():
        return f"a curly quote ({letter}) is not allowed here", 'use straight quotes (")'
    return f"an invisible character ({code}) is not allowed here", "delete it"


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """
    >>> did_you_mean("skni", ["hair", "skin"])
    'did you mean "skin"?'
    """
    from rapidfuzz import fuzz, process, utils

    others, wanted = list(islice(known, _MOST_COMPARED)), name[:60].lower()
    while name in others:
        others.remove(name)
    if nearest := process.extractOne(
        wanted, others, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=65
    ):
        return f"did you mean {quoted(nearest[0])}?"
    longer = next((other for other in others if len(name) > 3 and wanted in other.lower()), None)
    return f"did you mean {quoted(longer)}?" if longer else None
