"""Noticing which of the files being recorded have been saved."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from pxl.diagnostics import PxlError
from pxl.formats.files import unreadable
from pxl.workspace.discovery import ART_SUFFIXES, gather, is_source
from pxl.workspace.folder_events import folder_events
from pxl.workspace.workspace import Workspace

_LOOK_ANYWAY_SECONDS = 2  # A network drive sends no events.
RESTS = 20  # Work that no event asked for waits this many times as long as it took.

Stamp = tuple[int, ...] | None


def _stamp(path: str | Path) -> Stamp:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class Saves:
    """Events only say when to look. What has changed is told from the files, so a lost event loses no save."""

    def __init__(self, paths: Sequence[Path], stop: Event) -> None:
        for path in paths:
            if not os.path.isdir(path) and path.suffix.lower() not in ART_SUFFIXES:
                if _stamp(path):
                    raise unreadable(path, "this kind of file cannot be recorded", f"use {', '.join(ART_SUFFIXES)}")
                raise unreadable(path, "there is no such file or folder")
        self._paths, self._stop = paths, stop
        self._stamps: dict[Path, dict[str, Stamp]] = {}  # Of each file, and of those that it draws on.
        self._retries: dict[Path, float] = {}
        self._folders = {Path(os.path.realpath(path if os.path.isdir(path) else path.parent)) for path in paths}

    def __iter__(self) -> Iterator[list[Path]]:
        """First every file, and then those that may have changed. There is a last look after `stop` is set."""
        due = 0.0
        for names, is_first in folder_events(lambda: self._folders, stop=self._stop):
            if (began := time.monotonic()) >= due or names or is_first:
                changed = self._changed(names)
                due = began + max(_LOOK_ANYWAY_SECONDS, RESTS * (time.monotonic() - began))
                yield changed
        yield self._changed(set())

    def is_settled(self, path: Path) -> bool:
        """Whether it is still as it was when it was last given out. If not, it will be given out again."""
        return all(_stamp(name) == stamp for name, stamp in self._stamps[path].items())

    def retry(self, path: Path, seconds: float) -> None:
        """Give it out again even if it stays as it is: an editor may have locked it, or an include may be to come."""
        self._retries[path] = time.monotonic() + seconds

    def _changed(self, touched: set[str]) -> list[Path]:
        workspace, changed = Workspace(), []

        def is_output(folder: Path) -> bool:
            with suppress(PxlError):  # Its pxl.toml is being edited.
                return workspace.is_output(folder)
            return False

        for path, *_ in gather(self._paths, ART_SUFFIXES, [], is_output):
            if path.suffix.lower() in ART_SUFFIXES and self._is_due(path, touched):
                names = {os.path.realpath(path)}
                with suppress(PxlError):
                    names |= workspace.index(path).needs(path) if is_source(path) else set()
                self._stamps[path] = {name: _stamp(name) for name in {*names, str(path), *self._stamps.get(path, ())}}
                self._folders |= {Path(name).parent for name in names}
                self._retries.pop(path, None)
                changed.append(path)
        return changed

    def _is_due(self, path: Path, touched: set[str]) -> bool:
        return (
            path not in self._stamps
            or not self.is_settled(path)
            or not touched.isdisjoint(self._stamps[path])  # A disk's clock may be too coarse to tell two saves apart.
            or self._retries.get(path, float("inf")) <= time.monotonic()
        )
