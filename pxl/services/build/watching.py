"""Noticing when something that the build reads is saved."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pxl.workspace.art import ART_SUFFIXES
from pxl.services.build.builder import BuildReport
from pxl.workspace.settings import FILE_NAME, Config
from pxl.workspace.folder_events import QUIET_MS, folder_events


class Watcher:
    """Watches the folders that a build read."""

    def __init__(self, config: Config) -> None:
        self._files: set[Path] = set()
        self._searched: set[Path] = set()
        self.follow(config, BuildReport())

    def follow(self, config: Config, report: BuildReport) -> None:
        assert config.root and config.out
        if not report.failed:  # A build that failed may have stopped before it saw everything.
            self._files, self._searched = set(), set()
        self._files |= _real([config.root / FILE_NAME, *report.inputs])
        self._searched |= _real([config.src, *report.folders])
        self._out = Path(os.path.realpath(config.out))
        self._quiet = max(1, config.get("watch", "debounce_ms", default=QUIET_MS))
        self._folders = self._searched | {path.parent for path in self._files}
        self._ways_there = {above for folder in self._folders for above in (folder, *folder.parents)}

    def _matters(self, _: object, name: str) -> bool:
        path = Path(name)
        if path in self._files or path in self._ways_there:
            return True
        is_searched = path.parent in self._searched and not path.name.startswith(".") and path != self._out
        return is_searched and (path.suffix.lower() in ART_SUFFIXES or os.path.isdir(path))  # noqa: PTH112

    def changes(self) -> Iterator[bool]:
        """True after a change. False on starting to watch other folders, where a save may just have been missed."""
        for names, is_first in folder_events(lambda: self._folders, self._matters, lambda: self._quiet):
            if names or is_first:
                yield bool(names)


def _real(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}
