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
    """Build after every save, and yield each report. Other builds are yielded only if outputs or errors changed."""
    watcher = _Watcher(open_project())
    last_errors = None
    for was_saved in watcher.changes():
        try:
            config = open_project()
        except PxlError as error:
            yield error
            continue
        is_first_build = last_errors is None
        report = build(config, replace(run, force=run.force and is_first_build), sheet)
        watcher.follow(config, report)
        errors = [str(finding) for finding in report.findings if finding.severity is Severity.ERROR]
        if was_saved or report.outputs or report.data.removed or errors != last_errors:
            yield config, report
        last_errors = errors


class _Watcher:
    """Watches the folders that a build read."""

    def __init__(self, config: Config) -> None:
        self._files: set[Path] = set()
        self._searched_folders: set[Path] = set()
        self.follow(config, Report(Built()))  # Before the first build, only pxl.toml and the source folder are known.

    def follow(self, config: Config, report: Report[Built]) -> None:
        """Watch the files and folders that this build read."""
        if not report.failed:  # A failed build may have stopped early, so after one the old paths stay watched too.
            self._files, self._searched_folders = set(), set()
        self._files |= _real_paths([Path(config.source.name), *report.data.inputs])  # The first is pxl.toml.
        self._searched_folders |= _real_paths([config.src, *report.data.folders])
        self._out = Path(os.path.realpath(config.out))
        self._debounce_ms = max(1, config.get("watch", "debounce_ms", default=QUIET_MS))
        self._folders = self._searched_folders | {path.parent for path in self._files}
        self._folders_and_ancestors = {ancestor for folder in self._folders for ancestor in (folder, *folder.parents)}

    def _affects_build(self, _kind_of_change: object, name: str) -> bool:
        path = Path(name)
        if path in self._files or path in self._folders_and_ancestors:
            return True
        is_searched = path.parent in self._searched_folders and not path.name.startswith(".") and path != self._out
        has_input_suffix = path.suffix.lower() in (*ART_SUFFIXES, *SHEET_DATA_SUFFIXES)
        return is_searched and (has_input_suffix or os.path.isdir(path))

    def changes(self) -> Iterator[bool]:
        """Yield True after a save. Yield False when watching starts or restarts, as a save may have been missed."""
        events = folder_events(lambda: self._folders, self._affects_build, quiet_ms=lambda: self._debounce_ms)
        for saved_paths, has_just_started in events:
            if saved_paths or has_just_started:
                yield bool(saved_paths)


def _real_paths(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}
