"""`pxl replay scan`: sorting files, or a range of an archive's ids, for a person's review."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pxl import limits
from pxl.diagnostics import Finding, PxlError, Remark, Span, checking, counted, json_path, quoted
from pxl.replay import REPLAY_SUFFIXES
from pxl.replay.scan import log as logs
from pxl.replay.scan.fetcher import PIXIE_URL, Archive, checked_template
from pxl.replay.scan.log import Entry, Key, LineFormat, Reviewed, Tally, appending, key_of, resume, whole_path
from pxl.replay.scan.report import log_path, write_report
from pxl.replay.scan.scanner import DISCLAIMER, Record, Scanner
from pxl.services.batch import Run
from pxl.services.report import Output, Report
from pxl.services.writer import Writer
from pxl.workspace.discovery import walk
from pxl.workspace.workers import in_order

_CONNECTIONS = 4


def find_replays(paths: Sequence[Path], findings: list[Finding]) -> list[str]:
    """As `gather`, but as text: for a whole archive, Paths would take several times the memory."""
    found: dict[str, str] = {}
    for path in paths:
        is_empty = True
        for file in walk(path, REPLAY_SUFFIXES, findings) if os.path.isdir(path) else [path]:
            name, is_empty = json_path(file), False
            found.setdefault(whole_path(name) if len(paths) > 1 else name, name)
        if is_empty:
            findings.append(Finding("unreadable_file", Span.of_file(path), "this folder holds no replays"))
    return list(found.values())


@dataclass
class LocalFiles:
    sources: list[str]
    reviewed: Reviewed
    scanner: Scanner
    jobs: int | None

    @cached_property
    def _keys(self) -> set[Key]:
        return {key_of(source) for source in self.sources if not self.reviewed.holds(source)}

    def is_due(self, key: Key) -> bool:
        return key in self._keys

    def scan(self, done: set[Key]) -> tuple[int, Iterator[Record]]:
        """How many are left to do, and their records."""
        left = [source for source in self.sources if key_of(source) not in done and not self.reviewed.holds(source)]
        return len(left), in_order(self.scanner, left, self.jobs, worth=100)


def parse_ids(text: str) -> range:
    """
    >>> parse_ids("3-5"), parse_ids("7")
    (range(3, 6), range(7, 8))
    """
    match = re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", text.strip())
    if not match or not (ids := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise PxlError(f"{quoted(text)} is not a range of ids", "write the first and the last, as 110000-110500")
    if len(ids) > limits.SCAN_IDS:
        raise limits.exceeded(f"these are {len(ids):,} ids; the limit is {limits.SCAN_IDS:,}")
    return ids


@dataclass
class Ids:
    ids: range
    reviewed: Reviewed
    archive: Archive

    def is_due(self, key: Key) -> bool:
        is_in_range = isinstance(key, int) and key in self.ids
        return is_in_range and not self.reviewed.holds(self.archive.address(int(key)), int(key))

    def scan(self, done: set[Key]) -> tuple[int, Iterator[Record]]:
        def left() -> Iterator[int]:
            return (sprite_id for sprite_id in self.ids if sprite_id not in done and self.is_due(sprite_id))

        return sum(1 for _ in left()), self.archive.scan(left())


@dataclass(frozen=True)
class ScanOptions:
    paths: Sequence[Path]
    ids: str | None
    base_url: str | None
    reviewed: Path | None
    reads_pixels: bool
    timeout: float
    retries: int


class Scan:
    """`style` is a format of `--format`. With an `output`, records are appended to a log, from which a scan resumes."""

    def __init__(self, options: ScanOptions, style: str, output: Path | None, run: Run) -> None:
        self._style, self._output, self._run = style, output, run
        self._reviewed, self.report = Reviewed(options.reviewed), Report(Tally())
        self._scanner = scanner = Scanner(options.reads_pixels, thumbnails=style == "html")
        if options.ids is None:
            sources = find_replays(options.paths, self.report.findings)
            self._work: LocalFiles | Ids = LocalFiles(sources, self._reviewed, scanner, run.jobs)
            return
        with checking("--base-url"):
            template = checked_template(PIXIE_URL if options.base_url is None else options.base_url)
        connections = min(run.jobs or _CONNECTIONS, limits.FETCH_CONNECTIONS)
        archive = Archive(template, scanner, connections=connections, timeout=options.timeout, retries=options.retries)
        with checking("--ids"):
            self._work = Ids(parse_ids(options.ids), self._reviewed, archive)

    def records(self) -> Iterator[Record]:
        """Each is also logged. The report is whole after the last."""
        output, form, report = self._output, log_form(self._style), self.report
        log = output
        if output and self._style == "html":
            Writer(force=self._run.force).check(Output(output, b"", "the scan", is_report=True))
            log = log_path(output)
        if done := resume(log, form, self._keeps, afresh=self._run.force) if log else set():
            text = f"going on after {counted(len(done), 'replay')}; --force starts afresh"
            self._run.listener(Report(None, remarks=[Remark(text, file=str(log))]))
        total, records = self._work.scan(done)
        with appending(log, form) if log else nullcontext(lambda record: None) as append:
            for record in self._run.progress(records, total):
                append(record)
                report.data.add(record)
                yield record
        report.remarks.append(Remark(str(report.data)))
        if report.data.flagged:
            report.remarks.append(Remark(DISCLAIMER))
        report.stopped = bool(report.data.errors)
        if output and self._style == "html":
            write_report(output, self._reviewed.holds)

    def _keeps(self, entry: Entry) -> bool:
        """A logged record stays only if this scan would make the same one. An error is tried again when it is due."""
        is_due = self._work.is_due(entry.key)
        if entry.failed and is_due:
            return False
        if isinstance(entry.key, str):
            return entry.stamp is not None and entry.stamp == self._scanner.file_stamp(entry.source)
        address = self._work.archive.address(entry.key) if is_due and isinstance(self._work, Ids) else entry.source
        return entry.stamp == self._scanner.stamp(address)


def log_form(style: str) -> LineFormat:
    return logs.CSV if style == "csv" else logs.JSON_LINES
