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
_MAX_NAMES_COMPARED = 5000  # The search for a misspelt name looks no further than this.
# Control characters, those that break or reorder a line, and surrogates, which stand for undecodable bytes.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Curly quotes, no-break spaces, invisible characters and bytes that are not UTF-8.
_MISTYPED = re.compile("[“”„‘’\xa0\u202f\u200b-\u200f\u2060\ufeff\udc80-\udcff]")
STDIN = Path("<stdin>")  # The name of source on standard input.


class Source:
    """Any file's name and text. An image has no text. Lines are counted only when a finding needs them."""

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
        return self.text[start:end] if end >= 0 else self.text[start:]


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
    """An error fails a command. A warning fails it only under `--strict`. A note is only shown."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


# These rules give errors, because a file that breaks one cannot be drawn. Every other rule gives warnings.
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
    # Related places. A note with empty text is not shown, but an ignore comment at its place silences the finding.
    notes: tuple[tuple[Span, str], ...] = field(default=(), repr=False)
    promoted: bool = field(default=False, repr=False)  # A warning that must fail, as under --strict.
    frame: int | None = field(default=None, repr=False)  # The frame of an animated image, counted from 0.
    origin: Point = field(default=(0, 0), repr=False)  # The corner of the cell. Messages count `pixels` from here.
    fix: Fix | None = field(default=None, repr=False)
    is_note: bool = field(default=False, repr=False)  # It may be intended, so --strict lets it pass.
    # The colours, names and amounts that distinguish findings of one rule at one place. A baseline stores them.
    about: tuple[str | int, ...] = field(default=(), repr=False)

    @property
    def severity(self) -> Severity:
        if self.promoted or self.rule in ERROR_RULES:
            return Severity.ERROR
        return Severity.NOTE if self.is_note else Severity.WARNING

    @property
    def pixels_from_origin(self) -> tuple[Point, ...]:
        left, top = self.origin
        return tuple((x - left, y - top) for x, y in self.pixels)

    @property
    def with_remedy(self) -> str:
        """The message followed by the suggestion, without the place."""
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
    """A message about how a file was read or changed. It is not a fault, so it has no rule and fails nothing."""

    text: str
    kind: Literal["news", "hint", "warning", "loss"] = "news"  # A "loss" says what an output file lacks.
    flags: tuple[str, ...] = ()  # The command-line flags to suggest.
    file: str = ""
    command: str = ""  # The command that takes those flags, if not every command does.

    @property
    def without_flags(self) -> str:
        label = {"news": "", "hint": "hint", "warning": "warning", "loss": "warning"}[self.kind]
        return ": ".join(filter(None, [self.file, label, self.text]))

    def __str__(self) -> str:
        # A colour is put in quotes, because a shell would take its "#" for a comment.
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
        """Convert the error to a finding, which is placed at `fallback` if the error has no span."""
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
    """Turn a PxlError that is raised in the block into a UsageError about `option`."""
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


def deduplicate_findings(findings: Iterable[Finding], fault_of: Callable[[Finding], object]) -> list[Finding]:
    """Keep the first finding of each fault, and add to its message how many other frames have that fault.

    Findings for which `fault_of` returns None are all kept.
    """
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        fault = fault_of(finding) or object()  # A new object equals no other key, so it makes a group of its own.
        groups.setdefault(fault, []).append(finding)
    kept = []
    for first, *duplicates in groups.values():
        suffix = f"; likewise in {counted(len(duplicates), 'other frame')}" if duplicates else ""
        kept.append(replace(first, message=first.message + suffix))
    return kept


def json_path(path: object) -> str:
    """A path as JSON gives it: with forward slashes on every system."""
    return str(path).replace(os.sep, "/")


def finding_json(finding: Finding) -> dict[str, Any]:
    fields = {"file": json_path(finding.file), "line": finding.line, "column": finding.column, "type": finding.rule}
    fields["message"] = finding.message
    if finding.frame is not None:
        fields["frame"] = finding.frame
    optional = {
        "suggestion": finding.suggestion,
        "sprite": finding.sprite,
        "pixels": finding.pixels_from_origin,
        "origin": finding.origin if any(finding.origin) else None,  # The default, (0, 0), is left out.
        "fix": finding.fix.title if finding.fix else None,
    }
    return fields | {key: value for key, value in optional.items() if value}


def finding_lists(findings: Iterable[Finding]) -> dict[str, list[dict[str, Any]]]:
    """The keys `errors` and `warnings` of every command's JSON, and `notes` if there are any."""
    lists: dict[str, list[dict[str, Any]]] = {"errors": [], "warnings": []}
    for finding in findings:
        lists.setdefault(f"{finding.severity}s", []).append(finding_json(finding))
    return lists


def printable(text: object) -> str:
    """Escape control characters, so that the text stays on one line and cannot drive a terminal."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0]).strip("'"), str(text))


def quoted(text: Any) -> str:
    """Quote a user's text for a message, cut to a length that can be read."""
    text = str(text)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'


def xy(point: Iterable[int]) -> str:
    """Format a point or an offset for a message.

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
    taken = list(islice(names, most + 1))  # One extra name is taken, to learn whether any are left out.
    return ", ".join(map(quoted, taken[:most])) + (", ..." if len(taken) > most else "")


def mistyped(text: str) -> tuple[str, str] | None:
    """Return a message and a suggestion if `text` has a character that a word processor or a wrong encoding leaves.

    >>> mistyped("a\\xa0b")
    ('a no-break space (U+00A0) is not allowed here', 'type a plain space')
    """
    match = _MISTYPED.search(text)
    if not match:
        return None
    letter = match[0]
    code = f"U+{ord(letter):04X}"
    if "\udc80" <= letter <= "\udcff":  # Python decodes an invalid byte as a character of this range.
        return "a byte here is not UTF-8", "save the file as UTF-8"
    if letter in "\xa0\u202f":
        return f"a no-break space ({code}) is not allowed here", "type a plain space"
    if letter in "“”„‘’":
        return f"a curly quote ({letter}) is not allowed here", 'use straight quotes (")'
    return f"an invisible character ({code}) is not allowed here", "delete it"


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """Suggest the known name that is spelt most like `name`, or else the first that contains it.

    >>> did_you_mean("skni", ["hair", "skin"])
    'did you mean "skin"?'
    """
    from rapidfuzz import fuzz, process, utils

    candidates = [candidate for candidate in islice(known, _MAX_NAMES_COMPARED) if candidate != name]
    query = name[:60].lower()  # A very long name would be slow to compare.
    # The ratio measures how alike two names are, from 0 to 100. The processor makes it ignore case and punctuation.
    nearest = process.extractOne(query, candidates, scorer=fuzz.ratio, processor=utils.default_process, score_cutoff=65)
    if nearest:
        candidate, _score, _index = nearest
        return f"did you mean {quoted(candidate)}?"
    for candidate in candidates:
        if len(name) > 3 and query in candidate.lower():  # A shorter name would be in too many others by chance.
            return f"did you mean {quoted(candidate)}?"
    return None
