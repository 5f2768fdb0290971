"""Atomic writes. Each file is written as a temporary draft beside its target, and then all drafts are renamed."""

import errno
import os
import re
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from pxl.diagnostics import PxlError, Span

# On Windows, a virus scanner or a preview holds a file for a moment, and nothing can replace it meanwhile.
_RETRY_DELAYS = (0.01, 0.05, 0.1, 0.3, 0.5) if sys.platform == "win32" else ()
_ABANDONED_AFTER_SECONDS = 3600


class _Draft(NamedTuple):
    path: Path  # The path that the user gave, for messages.
    target: Path
    file: Path
    mode: int | None  # The permissions of the target, or None if the target does not exist yet.


class Drafts:
    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._new_folders: list[Path] = []
        self._temporary_files: list[Path] = []

    @contextmanager
    def open(self, path: Path) -> Iterator[IO[bytes]]:
        with _reporting_write_errors(path):
            target = Path(os.path.realpath(path))  # A symbolic link is followed, so that the link survives.
            make_folders(target.parent, created=self._new_folders)
            _remove_abandoned_drafts(target.parent)
            mode = _mode_to_keep(target)
            draft = _Draft(path, target, self._register_temporary_file(target), mode)
            self._drafts.append(draft)
            with draft.file.open("x+b") as file:
                yield file
            if mode is not None:
                with suppress(OSError):  # Some shared drives have no file permissions.
                    draft.file.chmod(mode)

    def put_in_place(self) -> None:
        """Rename each draft to its target. If a rename fails, restore the targets that were already replaced."""
        backups: list[tuple[Path, Path | None]] = []
        try:
            for draft in self._drafts:
                with _reporting_write_errors(draft.path):
                    # The last target needs no backup, because no rename follows it that could fail.
                    if draft is not self._drafts[-1]:
                        target_exists = draft.mode is not None
                        backup = self._back_up(draft.target) if target_exists else None
                        backups.append((draft.target, backup))
                    _replace(draft.file, draft.target)
        except BaseException:
            # An interrupt may come just after the last rename. Then every file is in place, and nothing is undone.
            is_unfinished = self._drafts[-1].file.exists()
            if is_unfinished:
                for target, backup in reversed(backups):
                    _restore(target, backup)
            raise

    def clear(self) -> None:
        for path in self._temporary_files:
            with suppress(OSError):
                path.unlink()
        remove_if_empty(self._new_folders)

    def _register_temporary_file(self, target: Path) -> Path:
        self._temporary_files.append(target.with_name(draft_name()))
        return self._temporary_files[-1]

    def _back_up(self, target: Path) -> Path:
        backup = self._register_temporary_file(target)
        try:
            backup.hardlink_to(target)
        except OSError:  # Some file systems, such as FAT, have no hard links.
            backup.write_bytes(target.read_bytes())
        return backup


@contextmanager
def drafting() -> Iterator[Drafts]:
    drafts = Drafts()
    try:
        yield drafts
        drafts.put_in_place()
    finally:
        drafts.clear()


def _restore(target: Path, backup: Path | None) -> None:
    """Put the backup in the target's place. A target without a backup was new, so it is deleted."""
    with suppress(OSError):
        if backup:
            _replace(backup, target)
        else:
            target.unlink()


def draft_name() -> str:
    """Return a random file name. It starts with a dot, so that no search for art finds the file."""
    return f".pxl-{os.urandom(6).hex()}.tmp"


@cache
def _remove_abandoned_drafts(folder: Path) -> None:
    """Delete the old temporary files that a killed process left in the folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if re.fullmatch(r"\.pxl-[0-9a-f]{12}\.tmp", entry.name):
                # A backup is a hard link, so it has its original's mtime. Only its ctime shows that it is recent.
                last_change = max(entry.stat().st_mtime, entry.stat().st_ctime)
                if time.time() - last_change > _ABANDONED_AFTER_SECONDS:
                    Path(entry.path).unlink()


def make_folders(folder: Path, created: list[Path]) -> None:
    """Create a folder and its parents. Each new folder is appended to `created`, so that the caller can undo this."""
    missing = []
    while not os.path.isdir(folder) and folder != folder.parent:
        missing.append(folder)
        folder = folder.parent
    for folder in reversed(missing):
        try:
            folder.mkdir()
            created.append(folder)
        except FileExistsError:
            if not os.path.isdir(folder):
                raise OSError(errno.ENOTDIR, f'"{folder.name}" is not a folder') from None


def remove_if_empty(created: Sequence[Path]) -> None:
    for folder in reversed(created):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def _reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_refused_rename = isinstance(error, PermissionError) and error.filename2  # A rename has two file names.
        is_locked_on_windows = is_refused_rename and _RETRY_DELAYS  # Only Windows has retry delays.
        advice = "close it in the program that has it open" if is_locked_on_windows else None
        message = f"cannot write it: {error.strerror or error}"
        raise PxlError(message, advice, rule="unreadable_file", span=Span.of_file(path)) from None


def _mode_to_keep(target: Path) -> int | None:
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        raise OSError(0, "it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file")
    # A rename would ignore the read-only flag, which tools such as Perforce set on files that are not checked out.
    if not os.access(target, os.W_OK):
        raise OSError(0, "it is read-only")
    return stat.S_IMODE(mode)


def _replace(file: Path, target: Path) -> None:
    """Rename the file to the target. On Windows, try again while another program holds the target."""
    for delay in _RETRY_DELAYS:
        with suppress(PermissionError):
            file.replace(target)
            return
        time.sleep(delay)
    file.replace(target)
