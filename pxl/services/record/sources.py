"""A scan's work when it is given files and folders."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pxl.diagnostics import Finding, Span, json_path
from pxl.replay import REPLAY_SUFFIXES
from pxl.replay.scan.log import Key, key_of
from pxl.replay.scan.reviewed import Reviewed, whole_path
from pxl.replay.scan.scanner import Record, Scanner
from pxl.workspace.discovery import walk
from pxl.workspace.workers import in_order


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
class Files:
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
