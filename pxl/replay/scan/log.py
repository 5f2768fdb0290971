"""A scan's output as JSON lines or CSV: one line a replay, appended at once, so that a killed scan can go on."""

import csv
import io
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import counted
from pxl.formats.files import open_input, read_text, replacing, unreadable
from pxl.replay.scan.scanner import Record

Key = int | str  # An id where there is one, otherwise the source.

_COLUMNS = (
    *("source", "id", "format", "version", "ops", "pixels", "width", "height", "size_guessed", "pasted_share"),
    *("inherited_share", "picture_sha256", "severity", "signals", "missing", "error", "stamp"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "'", " ")


class Entry(NamedTuple):
    """What a resumed scan needs to know of a line."""

    key: Key
    source: str
    stamp: str | None
    failed: bool


def printable(text: str) -> str:
    """On one line, with nothing that reorders or hides what follows."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def severity(record: Record) -> int:
    return max((int(signal["severity"]) for signal in record["signals"]), default=0)


def key_of(source: str, sprite_id: int | None = None) -> Key:
    return printable(source) if sprite_id is None else sprite_id


def _cell(value: object) -> object:
    if isinstance(value, str):  # A spreadsheet would run a name that looks like a formula.
        return "'" * value.startswith(_FORMULA_STARTS) + printable(value)
    return str(value).lower() if isinstance(value, bool) else value


def _csv_line(record: Record) -> str:
    width, height = record.get("size") or (None, None)
    names = " ".join(signal["name"] for signal in record["signals"])
    row = record | {"width": width, "height": height, "severity": severity(record), "signals": names}
    # Text is always quoted: where ";" parts columns, the rest of a name could otherwise become a cell.
    csv.writer(line := io.StringIO(), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).writerow(
        _cell(row.get(column)) for column in _COLUMNS
    )
    return line.getvalue()


def _read_csv(line: str) -> Entry:
    row = dict(zip(_COLUMNS, next(csv.reader([line]))))
    source = row["source"].removeprefix("'")
    return Entry(int(row["id"]) if row["id"] else source, source, row.get("stamp"), bool(row["error"]))


def _read_json(line: str) -> Entry:
    record = json.loads(line)
    severity(record)  # Other JSON lines have none.
    key = key_of(record["source"], int(record["id"]) if "id" in record else None)
    return Entry(key, str(record["source"]), record.get("stamp"), "error" in record)


class LineFormat(NamedTuple):
    header: str
    opening: str  # How every such file begins.
    line: Callable[[Record], str]
    read: Callable[[str], Entry]


JSON_LINES = LineFormat("", '{"source": ', lambda record: json.dumps(record) + "\n", _read_json)
CSV = LineFormat(",".join(_COLUMNS) + "\n", "source,id,format,version,ops,", _csv_line, _read_csv)


def resume(path: Path, form: LineFormat, keeps: Callable[[Entry], bool], *, afresh: bool) -> set[Key]:
    """Ready a log for appending, and return what it still holds. A torn last line is dropped."""
    done: set[Key] = set()
    if path.exists():
        _check_is_log(path, form)
    with replacing(path) as draft:
        draft.write(form.header.encode())
        for line, entry in _entries(path, form) if path.exists() and not afresh else ():
            if keeps(entry):
                draft.write(line)
                done.add(entry.key)
    return done


def _check_is_log(path: Path, form: LineFormat) -> None:
    """No flag lets a scan replace a file of another kind, such as source in a .jsonl file."""
    with open_input(path) as file:
        if not form.opening.encode().startswith(file.read(len(form.opening))):
            raise unreadable(path, "this is not the output of a scan, and was left as it is", "choose another -o")


def _entries(path: Path, form: LineFormat) -> Iterator[tuple[bytes, Entry]]:
    remedy = "choose another -o, or add --force to start afresh"
    with open_input(path) as file:
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip() and not (form.header and number == 1):
                try:
                    entry = form.read(line.decode())
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error):
                    raise unreadable(path, f"line {number} is not from a scan", remedy) from None
                yield line, entry


@contextmanager
def appending(path: Path, form: LineFormat) -> Iterator[Callable[[Record], None]]:
    def append(record: Record) -> None:
        rest = memoryview(line := form.line(record).encode())
        try:
            while rest:
                rest = rest[file.write(rest) :]
        except OSError as error:
            with suppress(OSError):  # Other programs could not read past half a line.
                file.truncate(file.tell() - len(line) + len(rest))
            raise unreadable(path, f"cannot write it: {error.strerror}", "run the scan again to go on") from None

    with path.open("ab", buffering=0) as file:
        yield append


def whole_path(path: str) -> str:
    return os.path.normcase(os.path.abspath(path))


class Reviewed:
    """A list of sources or ids, one to a line."""

    def __init__(self, path: Path | None) -> None:
        lines = filter(None, map(str.strip, read_text(path).split("\n"))) if path else ()
        self._names = {name for line in lines for name in (line, whole_path(line))}

    def holds(self, source: str, sprite_id: int | None = None) -> bool:
        if not self._names:
            return False
        other = whole_path(source) if sprite_id is None else str(sprite_id)
        return printable(source) in self._names or other in self._names


@dataclass
class Tally:
    replays: int = 0
    flagged: int = 0
    errors: int = 0
    signals: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record) -> None:
        self.replays += 1
        self.flagged += bool(record["signals"])
        self.errors += "error" in record
        self.signals.update(signal["name"] for signal in record["signals"])

    def __str__(self) -> str:
        kinds = ", ".join(f"{name} {count:,}" for name, count in self.signals.most_common())
        flagged = f"{self.flagged:,} with signals" + (f" ({kinds})" if kinds else "")
        return f"Scanned {counted(self.replays, 'replay')}: {flagged}, {counted(self.errors, 'error')}."
