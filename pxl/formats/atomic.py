"""Files that are written beside their places, and put there together once all are whole."""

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
_PAUSES = (0.01, 0.05, 0.1, 0.3, 0.5) if sys.platform == "win32" else ()
_ABANDONED_AFTER = 3600  # Seconds.


class _Draft(NamedTuple):
    path: Path  # As the user spelt it.
    target: Path
    file: Path
    mode: int | None  # Of the file that it replaces.


class Drafts:
    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._folders: list[Path] = []
        self._litter: list[Path] = []

    @contextmanager
    def open(self, path: Path) -> Iterator[IO[bytes]]:
        with _writing(path):
            target = Path(os.path.realpath(path))  # Through a link, not over it.
            make_folders(target.parent, self._folders)
            _sweep(target.parent)
            mode = _mode_to_keep(target)
            self._drafts.append(draft := _Draft(path, target, self._beside(target), mode))
            with draft.file.open("x+b") as file:
                yield file
            if mode is not None:
                with suppress(OSError):  # Some shared drives have no modes.
                    draft.file.chmod(mode)

    def put_in_place(self) -> None:
        """If one cannot be replaced, those before it are put back."""
        undo: list[tuple[Path, Path | None]] = []
        try:
            for draft in self._drafts:
                with _writing(draft.path):
                    if draft is not self._drafts[-1]:
                        undo.append((draft.target, None if draft.mode is None else self._spare(draft.target)))
                    _replace(draft.file, draft.target)
        except BaseException:
            for target, spare in reversed(undo) if self._drafts[-1].file.exists() else ():
                with suppress(OSError):
                    _replace(spare, target) if spare else target.unlink()
            raise

    def clear(self) -> None:
        for path in self._litter:
            with suppress(OSError):
                path.unlink()
        remove_if_empty(self._folders)

    def _beside(self, target: Path) -> Path:
        self._litter.append(target.with_name(draft_name()))
        return self._litter[-1]

    def _spare(self, target: Path) -> Path:
        spare = self._beside(target)
        try:
            spare.hardlink_to(target)
        except OSError:  # FAT has no links.
            spare.write_bytes(target.read_bytes())
        return spare


@contextmanager
def drafting() -> Iterator[Drafts]:
    drafts = Drafts()
    try:
        yield drafts
        drafts.put_in_place()
    finally:
        drafts.clear()


def draft_name() -> str:
    """Hidden, so that no search for art finds it."""
    return f".pxl-{os.urandom(6).hex()}.tmp"


@cache
def _sweep(folder: Path) -> None:
    """Remove what a killed run left. A spare is a link, which keeps an old file's time of change but not its ctime."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in (entry for entry in entries if re.fullmatch(r"\.pxl-[0-9a-f]{12}\.tmp", entry.name)):
            if time.time() - max(entry.stat().st_mtime, entry.stat().st_ctime) > _ABANDONED_AFTER:
                Path(entry.path).unlink()


def make_folders(folder: Path, made: list[Path]) -> None:
    """Adds those that are new to `made`, outermost first, even if a later one fails."""
    missing = []
    while not os.path.isdir(folder) and folder != folder.parent:
        missing.append(folder)
        folder = folder.parent
    for folder in reversed(missing):
        try:
            folder.mkdir()
            made.append(folder)
        except FileExistsError:
            if not os.path.isdir(folder):
                raise OSError(errno.ENOTDIR, f'"{folder.name}" is not a folder') from None


def remove_if_empty(made: Sequence[Path]) -> None:
    for folder in reversed(made):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_held = isinstance(error, PermissionError) and error.filename2 and _PAUSES
        advice = "close it in the program that has it open" if is_held else None
        message = f"cannot write it: {error.strerror or error}"
        raise PxlError(message, advice, rule="unreadable_file", span=Span.of_file(path)) from None


def _mode_to_keep(target: Path) -> int | None:
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(mode):
        raise OSError(0, "it is a folder" if stat.S_ISDIR(mode) else "it is not an ordinary file")
    # Renaming would get past this mark, by which Perforce, for one, says that a file is not checked out.
    if not os.access(target, os.W_OK):
        raise OSError(0, "it is read-only")
    return stat.S_IMODE(mode)


def _replace(file: Path, target: Path) -> None:
    for pause in _PAUSES:
        with suppress(PermissionError):
            file.replace(target)
            return
        time.sleep(pause)
    file.replace(target)
