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
from pxl.replay.scan.log import Entry, Key, LineFormat, Reviewed, Tally, appending, key_of, normalized_path, resume
from pxl.replay.scan.report import log_path, write_report
from pxl.replay.scan.scanner import DISCLAIMER, Record, Scanner
from pxl.services.batch import Run
from pxl.services.report import Output, Report
from pxl.services.writer import Writer
from pxl.workspace.discovery import walk
from pxl.workspace.workers import parallel_map

_CONNECTIONS = 4
_FILES_WORTH_WORKERS = 100  # Scanning fewer files than this takes less time than starting a worker process.


def find_replays(paths: Sequence[Path], findings: list[Finding]) -> list[str]:
    """Return the replays in `paths`, each once. They are strings, as Paths take several times the memory."""
    found: dict[str, str] = {}
    for path in paths:
        is_empty = True
        files = walk(path, REPLAY_SUFFIXES, findings) if os.path.isdir(path) else [path]
        for file in files:
            is_empty = False
            name = json_path(file)
            key = normalized_path(name) if len(paths) > 1 else name  # A single path cannot yield a file twice.
            found.setdefault(key, name)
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

    def is_wanted(self, key: Key) -> bool:
        return key in self._keys

    def scan(self, done: set[Key]) -> tuple[int, Iterator[Record]]:
        """Return how many files are left to scan, and an iterator that scans them."""
        remaining = [
            source for source in self.sources if key_of(source) not in done and not self.reviewed.holds(source)
        ]
        return len(remaining), parallel_map(self.scanner, remaining, self.jobs, items_per_worker=_FILES_WORTH_WORKERS)


def parse_ids(text: str) -> range:
    """Return the ids that "A-B" or "A" names.
    >>> parse_ids("3-5"), parse_ids("7")
    (range(3, 6), range(7, 8))
    """
    match = re.fullmatch(r"([0-9]{1,12})(?:-([0-9]{1,12}))?", text.strip())
    ids = range(0)
    if match:
        first, last = match.groups()
        ids = range(int(first), int(last or first) + 1)
    if not ids:
        raise PxlError(f"{quoted(text)} is not a range of ids", "write the first and the last, as 110000-110500")
    if len(ids) > limits.SCAN_IDS:
        raise limits.exceeded(f"these are {len(ids):,} ids; the limit is {limits.SCAN_IDS:,}")
    return ids


@dataclass
class Ids:
    ids: range
    reviewed: Reviewed
    archive: Archive

    def is_wanted(self, key: Key) -> bool:
        if not isinstance(key, int) or key not in self.ids:
            return False
        return not self.reviewed.holds(self.archive.address(key), key)

    def scan(self, done: set[Key]) -> tuple[int, Iterator[Record]]:
        def remaining() -> Iterator[int]:
            return (sprite_id for sprite_id in self.ids if sprite_id not in done and self.is_wanted(sprite_id))

        return sum(1 for _ in remaining()), self.archive.scan(remaining())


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
        self._style = style
        self._output = output
        self._run = run
        self._reviewed = Reviewed(options.reviewed)
        self._scanner = Scanner(options.reads_pixels, thumbnails=(style == "html"))
        self.report = Report(Tally())
        if options.ids is None:
            sources = find_replays(options.paths, self.report.findings)
            self._work: LocalFiles | Ids = LocalFiles(sources, self._reviewed, self._scanner, run.jobs)
            return
        with checking("--base-url"):
            template = checked_template(PIXIE_URL if options.base_url is None else options.base_url)
        connections = min(run.jobs or _CONNECTIONS, limits.FETCH_CONNECTIONS)
        archive = Archive(
            template, self._scanner, connections=connections, timeout=options.timeout, retries=options.retries
        )
        with checking("--ids"):
            self._work = Ids(parse_ids(options.ids), self._reviewed, archive)

    def records(self) -> Iterator[Record]:
        """Scan, and yield each record after logging it. `report` is complete after the last record."""
        html_page = self._output if self._style == "html" else None
        log = self._output
        if html_page:
            planned = Output(html_page, data=b"", origin="the scan", is_report=True)
            Writer(force=self._run.force).check(planned)  # This raises if the page may not be replaced.
            log = log_path(html_page)
        done = self._resume(log) if log else set()
        total, records = self._work.scan(done)
        tally = self.report.data
        # Without a log, `append` is a function that does nothing.
        log_writer = appending(log, log_format(self._style)) if log else nullcontext(lambda record: None)
        with log_writer as append:
            for record in self._run.progress(records, total):
                append(record)
                tally.add(record)
                yield record
        self.report.remarks.append(Remark(str(tally)))
        if tally.flagged:
            self.report.remarks.append(Remark(DISCLAIMER))
        self.report.stopped = bool(tally.errors)
        if html_page:
            write_report(html_page, is_reviewed=self._reviewed.holds)

    def _resume(self, log: Path) -> set[Key]:
        done = resume(log, log_format(self._style), self._should_keep, afresh=self._run.force)
        if done:
            text = f"going on after {counted(len(done), 'replay')}; --force starts afresh"
            self._run.listener(Report(data=None, remarks=[Remark(text, file=str(log))]))  # This shows it at once.
        return done

    def _should_keep(self, entry: Entry) -> bool:
        """Return whether a logged record is still what a scan would make. An error is dropped if it will be retried."""
        is_wanted = self._work.is_wanted(entry.key)
        if entry.failed and is_wanted:
            return False
        if isinstance(entry.key, str):  # The key of a local file is its path, and that of a fetched replay is its id.
            return entry.stamp is not None and entry.stamp == self._scanner.file_stamp(entry.source)
        address = entry.source
        if is_wanted and isinstance(self._work, Ids):
            address = self._work.archive.address(entry.key)  # This differs from the log's if --base-url has changed.
        return entry.stamp == self._scanner.stamp(address)


def log_format(style: str) -> LineFormat:
    return logs.CSV if style == "csv" else logs.JSON_LINES
