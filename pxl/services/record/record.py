"""Recording files as they are saved, each into a recording of its own."""

import getpass
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import NamedTuple

from pxl.color.pixels import size_of
from pxl.diagnostics import PxlError, counted
from pxl.formats.files import unreadable
from pxl.formats.git import Repository, git_setting, top_of
from pxl.replay.canvas import blank
from pxl.replay.model import Track as Track
from pxl.replay.people import is_author, written
from pxl.replay.recording.journal import Journal
from pxl.replay.recording.records import Image
from pxl.semantics.drawing import Pixels
from pxl.services.record.canvas import read_canvas
from pxl.services.record.provenance import sources_of_recordings, untraced
from pxl.services.record.saves import RESTS, Saves
from pxl.workspace.workspace import Workspace

_PATIENCE_SECONDS = 1  # A file that is unreadable for less was only being written.


class Watching(NamedTuple):
    files: list[Path]


class Recorded(NamedTuple):
    file: Path
    output: Path
    op: int
    picture_sha256: str


class Closed(NamedTuple):
    file: Path
    output: Path
    ops: int


class Trouble(NamedTuple):
    text: str


News = Watching | Recorded | Closed | Trouble


def author_track(name: str | None, is_shared: bool, beside: Path) -> Track:
    """A name that was given gets no address: it may be a pen name."""
    if name is not None:
        return Track([], name, is_shared=is_shared)
    try:
        name = git_setting("user.name", beside) or getpass.getuser()
    except (OSError, KeyError, ImportError):
        raise PxlError("cannot tell who you are", "add --author NAME") from None
    return Track([], name, address=git_setting("user.email", beside), is_shared=is_shared)


def _now() -> int:
    return time.time_ns() // 1_000_000


@dataclass
class _Subject:
    """A file that is watched. Most of a folder is never touched, so a journal is begun only by a change."""

    since: int  # Just after `last` was first seen.
    is_inherited: bool  # It held something before recording began, which is not this author's work.
    last: Image | None = None
    journal: Journal | None = None
    fault: str | None = None
    faulty_since: float = 0
    is_fault_told: bool = False


class Recorder:
    """`tell` hears of a save only once it is on the disk."""

    def __init__(self, paths: Sequence[Path], folder: Path, track: Track, tell: Callable[[News], None]) -> None:
        self.stop = Event()
        self._saves, self._folder, self._track, self._tell = Saves(paths, self.stop), folder, track, tell
        self._subjects: dict[Path, _Subject] = {}
        self._found: dict[Path, Image] = {}  # What each file held before recording began.
        self._unstored: dict[Journal, str | None] = {}  # With why the last try failed.

    def run(self) -> list[PxlError]:
        """Until `stop` is set. Returns what could not be written."""
        self._check_folder()
        try:
            for look, paths in enumerate(self._saves):
                workspace = Workspace()
                for path in paths:
                    if not look and self.stop.is_set():
                        return []
                    self._look_at(path, workspace, is_first=not look)
                    self._store(only_new=True)
                self._store()
                if not look:
                    self._tell(Watching(paths))
        finally:
            self._close(self._subjects.values())
            stored = self._stored()  # All of them before a word is printed: the terminal may be gone.
        for news in stored:
            self._tell(news)
        for subject in self._subjects.values():
            self._tell_fault(subject)
        return [_loss(journal, cause) for journal, cause in self._unstored.items()]

    def _check_folder(self) -> None:
        """Now, and not after an hour of drawing."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self._folder).close()
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise unreadable(self._folder, f"cannot record into it: {cause}", "choose another --base-dir") from None

    def _look_at(self, path: Path, workspace: Workspace, is_first: bool) -> None:
        now, began = _now(), time.monotonic()
        subject = self._subjects.setdefault(path, _Subject(now, is_first))
        try:
            # Between the steps of a save, the file may be gone or empty. Neither rubs out the picture.
            pixels = None if _holds_nothing(path) else read_canvas(path, workspace)
        except PxlError as error:
            self._saves.retry(path, max(_PATIENCE_SECONDS, RESTS * (time.monotonic() - began)))
            if str(error) != subject.fault:
                subject.fault, subject.faulty_since, subject.is_fault_told = str(error), began, False
            elif began - subject.faulty_since >= _PATIENCE_SECONDS:
                self._tell_fault(subject)
            return
        subject.fault = None
        if not self._saves.is_settled(path):  # What was read may be parts of two saves.
            return
        if pixels is not None and (image := Image.of(pixels)) != subject.last:
            if not subject.is_inherited:
                self._add(path, subject, pixels, now)
            else:
                self._found[path] = image
            subject.last, subject.since = image, now + 1
        subject.is_inherited = False

    def _add(self, path: Path, subject: _Subject, pixels: Pixels, now: int) -> None:
        track = self._track_of(path)
        if subject.journal:
            try:
                subject.journal.add(pixels, now, track)
            except PxlError as error:
                self._tell(Trouble(f"{subject.journal.path}: {error.message}; recording goes on in a new file"))
                self._close([subject])
        if not subject.journal:
            start, since = (subject.last.unpacked(), subject.since) if subject.last else (blank(*size_of(pixels)), now)
            subject.journal = Journal(self._folder, path, start, replace(self._track, started=since))
            subject.journal.add(pixels, now, track)
        self._unstored.setdefault(subject.journal)

    def _track_of(self, path: Path) -> Track:
        """A version that git has put there, as a pull does, is by the author of its commit."""
        with suppress(PxlError):  # Git does not have the file.
            revision = Repository(path).checked_out() if top_of(path) else None
            if revision and not is_author(written(revision.author, revision.address), self._track):
                return Track([], revision.author, address=revision.address or None)
        return self._track

    def _close(self, subjects: Iterable[_Subject]) -> None:
        """Sources are looked for only now, because in a large repository that would delay the saves."""
        journals = []
        for subject in subjects:
            if subject.journal:
                journals.append(subject.journal)
                subject.journal = None
        if not journals:
            return
        try:
            sources = sources_of_recordings({journal.artwork: journal.replay() for journal in journals}, self._found)
        except PxlError as error:
            sources = {journal.artwork: [untraced(error)] for journal in journals}
        for journal in journals:
            with suppress(PxlError):  # It has reached the largest size. It still opens, as one that was cut short.
                journal.close(sources[journal.artwork])
            self._unstored.setdefault(journal)

    def _store(self, only_new: bool = False) -> None:
        for news in self._stored(only_new):
            self._tell(news)

    def _stored(self, only_new: bool = False) -> list[News]:
        news: list[News] = []
        for journal, last_cause in list(self._unstored.items()):
            if only_new and last_cause:
                continue
            try:
                news += [Recorded(journal.artwork, journal.path, *entry) for entry in journal.store()]
            except OSError as error:
                self._unstored[journal] = cause = error.strerror or str(error)
                if cause != last_cause and not self.stop.is_set():
                    news.append(Trouble(f"{journal.path}: cannot write it: {cause}; saves wait in memory until it can"))
                continue
            del self._unstored[journal]
            if journal.is_closed:
                news.append(Closed(journal.artwork, journal.path, journal.ops))
        return news

    def _tell_fault(self, subject: _Subject) -> None:
        if subject.fault and not subject.is_fault_told:
            subject.is_fault_told = True
            self._tell(Trouble(f"this save is not recorded: {subject.fault}"))


def _holds_nothing(path: Path) -> bool:
    try:
        return not os.path.getsize(path)  # noqa: PTH202
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _loss(journal: Journal, cause: str | None) -> PxlError:
    lost = counted(journal.ops - journal.stored_ops, "save")
    message = f"cannot write it: {cause}; it holds {counted(journal.stored_ops, 'save')}, and lost {lost}"
    return unreadable(journal.path, message, "pxl replay convert makes a closed copy" if journal.stored_ops else None)
