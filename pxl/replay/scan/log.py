"""A scan's output as JSON lines or CSV: one line a replay, appended at once, so that a killed scan can go on."""

import csv
import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import counted
from pxl.formats.files import atomic_writer, open_input, read_text, unreadable
from pxl.replay.scan.scanner import Record

Key = int | str  # An id where there is one, otherwise the source.

_CSV_HEADER = (
    "source,id,format,version,ops,pixels,width,height,size_guessed,pasted_share,"
    "inherited_share,picture_sha256,severity,signals,missing,error,stamp"
)
_COLUMNS = _CSV_HEADER.split(",")
_FORMULA_STARTS = ("=", "+", "-", "@", "'", " ")


class Entry(NamedTuple):
    """What a resumed scan needs to know of a line."""

    key: Key
    source: str
    stamp: str | None
    failed: bool


def printable(text: str) -> str:
    """Return the text with line breaks and other unprintable characters escaped, so that they can hide nothing."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def severity(record: Record) -> int:
    return max((int(signal["severity"]) for signal in record["signals"]), default=0)


def key_of(source: str, sprite_id: int | None = None) -> Key:
    return printable(source) if sprite_id is None else sprite_id


def _csv_value(value: object) -> object:
    if isinstance(value, str):
        # A spreadsheet would run a name that looks like a formula, unless an apostrophe comes first.
        prefix = "'" if value.startswith(_FORMULA_STARTS) else ""
        return prefix + printable(value)
    return str(value).lower() if isinstance(value, bool) else value


def _csv_line(record: Record) -> str:
    width, height = record.get("size") or (None, None)
    names = " ".join(signal["name"] for signal in record["signals"])
    row = record | {"width": width, "height": height, "severity": severity(record), "signals": names}
    line = io.StringIO()
    # Text is always quoted. Otherwise, a spreadsheet that splits columns at ";" could split a name into two cells.
    writer = csv.writer(line, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_csv_value(row.get(column)) for column in _COLUMNS)
    return line.getvalue()


def _read_csv(line: str) -> Entry:
    values = next(csv.reader([line]))
    row = dict(zip(_COLUMNS, values))
    source = row["source"].removeprefix("'")  # `_csv_value` may have added an apostrophe.
    key = int(row["id"]) if row["id"] else source
    return Entry(key, source, row.get("stamp"), failed=bool(row["error"]))


def _read_json(line: str) -> Entry:
    record = json.loads(line)
    severity(record)  # The result is not needed. The call raises if the line lacks a scan's list of signals.
    key = key_of(record["source"], int(record["id"]) if "id" in record else None)
    return Entry(key, str(record["source"]), record.get("stamp"), failed="error" in record)


class LineFormat(NamedTuple):
    header: str
    opening: str  # How every such file begins.
    line: Callable[[Record], str]
    read: Callable[[str], Entry]


JSON_LINES = LineFormat("", '{"source": ', lambda record: json.dumps(record) + "\n", _read_json)
CSV = LineFormat(_CSV_HEADER + "\n", "source,id,format,version,ops,", _csv_line, _read_csv)


def resume(path: Path, line_format: LineFormat, should_keep: Callable[[Entry], bool], *, afresh: bool) -> set[Key]:
    """Rewrite the log with only the complete lines that `should_keep` accepts, and return their keys."""
    done: set[Key] = set()
    old_entries: Iterable[tuple[bytes, Entry]] = ()
    if path.exists():
        _check_is_log(path, line_format)
        if not afresh:
            old_entries = _entries(path, line_format)
    with atomic_writer(path) as draft:
        draft.write(line_format.header.encode())
        for line, entry in old_entries:
            if should_keep(entry):
                draft.write(line)
                done.add(entry.key)
    return done


def _check_is_log(path: Path, line_format: LineFormat) -> None:
    """Refuse a file that no scan wrote, such as a .jsonl file of sprites. Not even --force lets a scan replace it."""
    with open_input(path) as file:
        first_bytes = file.read(len(line_format.opening))
        if not line_format.opening.encode().startswith(first_bytes):  # An empty or very short log passes too.
            raise unreadable(path, "this is not the output of a scan, and was left as it is", "choose another -o")


def _entries(path: Path, line_format: LineFormat) -> Iterator[tuple[bytes, Entry]]:
    """Yield each complete line of the log with its entry. A last line that was cut short is skipped."""
    remedy = "choose another -o, or add --force to start afresh"
    with open_input(path) as file:
        for number, line in enumerate(file, 1):
            is_header = number == 1 and line_format.header != ""
            if line.endswith(b"\n") and line.strip() and not is_header:
                try:
                    entry = line_format.read(line.decode())
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error):
                    raise unreadable(path, f"line {number} is not from a scan", remedy) from None
                yield line, entry


@contextmanager
def appending(path: Path, line_format: LineFormat) -> Iterator[Callable[[Record], None]]:
    """Open the log, and give a function that appends one record to it, unbuffered."""

    def append(record: Record) -> None:
        line = line_format.line(record).encode()
        written = 0
        try:
            while written < len(line):  # An unbuffered write may take only part of the line.
                written += file.write(line[written:])
        except OSError as error:
            with suppress(OSError):  # Remove the half line, as other programs could not read past it.
                file.truncate(file.tell() - written)
            raise unreadable(path, f"cannot write it: {error.strerror}", "run the scan again to go on") from None

    with path.open("ab", buffering=0) as file:
        yield append


def normalized_path(path: str) -> str:
    return os.path.normcase(os.path.abspath(path))


class Reviewed:
    """The replays that someone has already reviewed, read from a file with one path, address or id on each line."""

    def __init__(self, path: Path | None) -> None:
        self._names: set[str] = set()
        text = read_text(path) if path else ""
        for line in text.split("\n"):
            if name := line.strip():
                self._names |= {name, normalized_path(name)}

    def holds(self, source: str, sprite_id: int | None = None) -> bool:
        if not self._names:
            return False
        path_or_id = normalized_path(source) if sprite_id is None else str(sprite_id)
        return printable(source) in self._names or path_or_id in self._names


@dataclass
class Tally:
    replays: int = 0
    flagged: int = 0
    errors: int = 0
    signals: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record) -> None:
        self.replays += 1
        if record["signals"]:
            self.flagged += 1
        if "error" in record:
            self.errors += 1
        self.signals.update(signal["name"] for signal in record["signals"])

    def __str__(self) -> str:
        kinds = ", ".join(f"{name} {count:,}" for name, count in self.signals.most_common())
        flagged = f"{self.flagged:,} with signals" + (f" ({kinds})" if kinds else "")
        return f"Scanned {counted(self.replays, 'replay')}: {flagged}, {counted(self.errors, 'error')}."
