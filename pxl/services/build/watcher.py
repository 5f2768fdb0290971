"""`pxl build --watch`: building again when something that the build reads is saved."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from pxl.diagnostics import PxlError, Severity
from pxl.formats.sheet_data import SHEET_DATA_SUFFIXES
from pxl.services.batch import Run
from pxl.services.build.builder import Built, build
from pxl.services.report import Report
from pxl.workspace.discovery import ART_SUFFIXES
from pxl.workspace.folder_events import QUIET_MS, folder_events
from pxl.workspace.settings import Config


def watch(
    open_project: Callable[[], Config], run: Run, sheet: Path | None = None
) -> Iterator[tuple[Config, Report[Built]] | PxlError]:
    """Build after every save. A build that was only a precaution, and found nothing new, is not told of."""
    watcher, errors = _Watcher(open_project()), None
    for has_changed in watcher.changes():
        try:
            config = open_project()
        except PxlError as error:
            yield error
            continue
        report = build(config, replace(run, force=run.force and errors is None), sheet)
        watcher.follow(config, report)
        before, errors = errors, [str(one) for one in report.findings if one.severity is Severity.ERROR]
        if has_changed or report.outputs or report.data.removed or errors != before:
            yield config, report


class _Watcher:
    """Watches the folders that a build read."""

    def __init__(self, config: Config) -> None:
        self._files: set[Path] = set()
        self._searched: set[Path] = set()
        self.follow(config, Report(Built()))

    def follow(self, config: Config, report: Report[Built]) -> None:
        if not report.failed:  # A build that failed may have stopped before it saw everything.
            self._files, self._searched = set(), set()
        self._files |= _real([Path(config.source.name), *report.data.inputs])
        self._searched |= _real([config.src, *report.data.folders])
        self._out = Path(os.path.realpath(config.out))
        self._quiet = max(1, config.get("watch", "debounce_ms", default=QUIET_MS))
        self._folders = self._searched | {path.parent for path in self._files}
        self._ways_there = {above for folder in self._folders for above in (folder, *folder.parents)}

    def _matters(self, _: object, name: str) -> bool:
        path = Path(name)
        if path in self._files or path in self._ways_there:
            return True
        is_searched = path.parent in self._searched and not path.name.startswith(".") and path != self._out
        return is_searched and (path.suffix.lower() in (*ART_SUFFIXES, *SHEET_DATA_SUFFIXES) or os.path.isdir(path))

    def changes(self) -> Iterator[bool]:
        """True after a change. False on starting to watch other folders, where a save may just have been missed."""
        for names, is_first in folder_events(lambda: self._folders, self._matters, lambda: self._quiet):
            if names or is_first:
                yield bool(names)


def _real(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}
