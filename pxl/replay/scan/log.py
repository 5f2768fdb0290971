"""A scan's output as JSON lines or CSV: one line a replay, appended at once, so that a killed scan can go on."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from pxl.formats.files import open_input, replacing, unreadable
from pxl.replay.scan.scanner import Record

Key = int | str  # An id where there is one, so that a scan can go on at another address; otherwise the source.

_COLUMNS = (
    *("source", "id", "format", "version", "ops", "pixels", "width", "height", "size_guessed", "pasted_share"),
    *("inherited_share", "picture_sha256", "severity", "signals", "missing", "error"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "'", " ")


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


def _read_csv(line: str) -> tuple[Key, bool]:
    row = dict(zip(_COLUMNS, next(csv.reader([line])), strict=True))
    return int(row["id"]) if row["id"] else row["source"].removeprefix("'"), bool(row["error"])


def _read_json(line: str) -> tuple[Key, bool]:
    record = json.loads(line)
    severity(record)  # Other JSON lines have none.
    return key_of(record["source"], int(record["id"]) if "id" in record else None), "error" in record


class LineFormat(NamedTuple):
    header: str
    opening: str  # How every such file begins.
    line: Callable[[Record], str]
    read: Callable[[str], tuple[Key, bool]]  # A line's key, and whether it ended in an error.


JSON_LINES = LineFormat("", '{"source": ', lambda record: json.dumps(record) + "\n", _read_json)
CSV = LineFormat(",".join(_COLUMNS) + "\n", ",".join(_COLUMNS), _csv_line, _read_csv)


def resume(path: Path, form: LineFormat, is_due: Callable[[Key], bool], *, afresh: bool) -> set[Key]:
    """Ready a log for appending, and return what it holds. A torn last line goes, as do errors that are tried again."""
    done: set[Key] = set()
    with replacing(path) as draft:
        draft.write(form.header.encode())
        for line, key, failed in _entries(path, form) if path.exists() and not afresh else ():
            if not (failed and is_due(key)):
                draft.write(line)
                done.add(key)
    return done


def _entries(path: Path, form: LineFormat) -> Iterator[tuple[bytes, Key, bool]]:
    remedy = "choose another -o, or add --force to start afresh"
    with open_input(path) as file:
        if not form.opening.encode().startswith(file.read(len(form.opening))):
            raise unreadable(path, "this is not the output of a scan, and was left as it is", remedy)
        file.seek(0)
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip() and not (form.header and number == 1):
                try:
                    key, failed = form.read(line.decode())
                except (ValueError, KeyError, TypeError, AttributeError, RecursionError, csv.Error):
                    raise unreadable(path, f"line {number} is not from a scan", remedy) from None
                yield line, key, failed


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
