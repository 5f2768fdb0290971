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

_POLL_SECONDS = 2  # The files are also checked this often, because a network drive sends no events.
IDLE_FACTOR = 20  # Polls and retries wait this many times as long as they last took, to spare the processor.

FileState = tuple[int, ...] | None


def _file_state(path: str | Path) -> FileState:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


class Saves:
    """Iterates over batches of saved files. Events only prompt a check of the files, so a lost event loses no save."""

    def __init__(self, paths: Sequence[Path], stop: Event) -> None:
        for path in paths:
            if not os.path.isdir(path) and path.suffix.lower() not in ART_SUFFIXES:
                if _file_state(path) is not None:  # The file exists.
                    raise unreadable(path, "this kind of file cannot be recorded", f"use {', '.join(ART_SUFFIXES)}")
                raise unreadable(path, "there is no such file or folder")
        self._paths = paths
        self._stop = stop
        # For each file, its own state and the states of the files that it uses.
        self._states: dict[Path, dict[str, FileState]] = {}
        self._retry_times: dict[Path, float] = {}
        self._folders = {Path(os.path.realpath(path if os.path.isdir(path) else path.parent)) for path in paths}

    def __iter__(self) -> Iterator[list[Path]]:
        """Yield every file first, and then those that may have changed. After `stop` is set, yield once more."""
        next_poll = 0.0
        for touched, is_first in folder_events(lambda: self._folders, stop=self._stop):
            began = time.monotonic()
            if is_first or touched or began >= next_poll:
                changed = self._changed(touched)
                checking_seconds = time.monotonic() - began
                next_poll = began + max(_POLL_SECONDS, IDLE_FACTOR * checking_seconds)
                yield changed
        yield self._changed(touched=set())

    def is_unchanged(self, path: Path) -> bool:
        """Return whether the file is as it was when it was last yielded. If not, it will be yielded again."""
        return all(_file_state(name) == state for name, state in self._states[path].items())

    def retry(self, path: Path, seconds: float) -> None:
        """Yield the file again later, even if unchanged: an editor may have locked it, or an include may appear."""
        self._retry_times[path] = time.monotonic() + seconds

    def _changed(self, touched: set[str]) -> list[Path]:
        """Return the files that may have changed, and note their new states. `touched` has the paths of events."""
        workspace = Workspace()
        changed = []

        def is_output(folder: Path) -> bool:
            with suppress(PxlError):  # The folder's pxl.toml may be unreadable while it is being edited.
                return workspace.is_output(folder)
            return False

        for file in gather(self._paths, ART_SUFFIXES, findings=[], skips=is_output):
            if file.path.suffix.lower() in ART_SUFFIXES and self._may_have_changed(file.path, touched):
                self._note_states(file.path, workspace)
                self._retry_times.pop(file.path, None)
                changed.append(file.path)
        return changed

    def _note_states(self, path: Path, workspace: Workspace) -> None:
        """Note the state of the file and of every file that it uses or once used, and watch their folders."""
        used = {os.path.realpath(path)}
        if is_source(path):
            with suppress(PxlError):
                used |= workspace.index(path).dependencies(path)
        used_before = self._states.get(path, {}).keys()
        names = {str(path), *used, *used_before}
        self._states[path] = {name: _file_state(name) for name in names}
        self._folders |= {Path(name).parent for name in used}

    def _may_have_changed(self, path: Path, touched: set[str]) -> bool:
        if path not in self._states or not self.is_unchanged(path):
            return True
        # An event counts even if the states are the same, as a disk's clock may be too coarse to tell two saves apart.
        had_event = not touched.isdisjoint(self._states[path])
        is_retry_due = path in self._retry_times and self._retry_times[path] <= time.monotonic()
        return had_event or is_retry_due
