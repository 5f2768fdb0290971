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
from pxl.formats.git import Repository, git_setting, repository_root
from pxl.replay.canvas import blank
from pxl.replay.model import Track as Track
from pxl.replay.people import is_author, person_text
from pxl.replay.recording.journal import Journal
from pxl.replay.recording.records import CompressedCanvas
from pxl.semantics.drawing import Pixels
from pxl.services.record.canvas import read_canvas
from pxl.services.record.provenance import sources_of_recordings, untraced
from pxl.services.record.saves import IDLE_FACTOR, Saves
from pxl.workspace.workspace import Workspace

_PATIENCE_SECONDS = 1  # A file that is unreadable for less than this was only being written.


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


def author_track(name: str | None, is_shared: bool, artwork: Path) -> Track:
    """Return an empty track for the user. A given `name` may be a pen name, so no email address is added to it."""
    if name is not None:
        return Track(ops=[], author=name, is_shared=is_shared)
    try:
        name = git_setting("user.name", artwork) or getpass.getuser()
    except (OSError, KeyError, ImportError):
        raise PxlError("cannot tell who you are", "add --author NAME") from None
    return Track(ops=[], author=name, address=git_setting("user.email", artwork), is_shared=is_shared)


@dataclass
class _WatchedFile:
    """A file that is watched. Most of a folder is never touched, so a journal is begun only by a change."""

    since: int  # The time just after `last_picture` was first seen.
    predates_recording: bool  # If True, the next picture that is read was there already, so it is not a save.
    last_picture: CompressedCanvas | None = None
    journal: Journal | None = None
    error: str | None = None
    error_since: float = 0
    is_error_reported: bool = False


class Recorder:
    """Watches files, and records their saves. `notify` is called for a save only once it is on the disk."""

    def __init__(self, paths: Sequence[Path], folder: Path, track: Track, notify: Callable[[News], None]) -> None:
        self.stop = Event()
        self._saves = Saves(paths, self.stop)
        self._folder = folder
        self._track = track
        self._notify = notify
        self._watched: dict[Path, _WatchedFile] = {}
        self._found: dict[Path, CompressedCanvas] = {}  # What each file held before recording began.
        self._unstored: dict[Journal, str | None] = {}  # The journals to write, with why the last attempt failed.

    def run(self) -> list[PxlError]:
        """Record until `stop` is set. Return an error for each recording that could not be written."""
        self._check_folder()
        try:
            is_startup_scan = True  # The first batch lists every file, as it was before recording began.
            for paths in self._saves:
                workspace = Workspace()
                for path in paths:
                    if is_startup_scan and self.stop.is_set():
                        return []  # It was stopped before any save, so nothing can be lost.
                    self._read_save(path, workspace, is_startup_scan)
                    self._write_and_notify(retry_failed=False)
                self._write_and_notify(retry_failed=True)
                if is_startup_scan:
                    self._notify(Watching(paths))
                is_startup_scan = False
        finally:
            self._close(self._watched.values())
            # Everything is written before anything is printed, as printing fails if the terminal is gone.
            last_news = self._write_journals(retry_failed=True)
        for news in last_news:
            self._notify(news)
        for watched in self._watched.values():
            self._report_error(watched)
        return [_lost_saves_error(journal, cause) for journal, cause in self._unstored.items()]

    def _check_folder(self) -> None:
        """Check that the folder is writable, so that the user learns it now and not after an hour of drawing."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=self._folder).close()
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise unreadable(self._folder, f"cannot record into it: {cause}", "choose another --base-dir") from None

    def _read_save(self, path: Path, workspace: Workspace, is_startup_scan: bool) -> None:
        """Read a file that may have changed, and record its picture if that is new."""
        now_ms = time.time_ns() // 1_000_000
        reading_began = time.monotonic()
        watched = self._watched.setdefault(path, _WatchedFile(since=now_ms, predates_recording=is_startup_scan))
        try:
            # Between the steps of a save, the file may be gone or empty. Neither counts as erasing the picture.
            pixels = None if _is_empty_or_missing(path) else read_canvas(path, workspace)
        except PxlError as error:
            reading_seconds = time.monotonic() - reading_began
            self._saves.retry(path, seconds=max(_PATIENCE_SECONDS, IDLE_FACTOR * reading_seconds))
            self._note_error(watched, str(error), reading_began)
            return
        watched.error = None
        if not self._saves.is_unchanged(path):  # It changed while it was read, so the pixels may mix two saves.
            return
        if pixels is not None:
            image = CompressedCanvas.of(pixels)
            if image != watched.last_picture:
                if watched.predates_recording:
                    self._found[path] = image
                else:
                    self._record_save(path, watched, pixels, now_ms)
                watched.last_picture = image
                watched.since = now_ms + 1  # A journal that starts on this picture must start after it was saved.
        watched.predates_recording = False

    def _note_error(self, watched: _WatchedFile, error: str, now: float) -> None:
        """Remember why a file cannot be read, and report that once it has lasted a while."""
        if error != watched.error:
            watched.error = error
            watched.error_since = now
            watched.is_error_reported = False
        elif now - watched.error_since >= _PATIENCE_SECONDS:
            self._report_error(watched)

    def _record_save(self, path: Path, watched: _WatchedFile, pixels: Pixels, now: int) -> None:
        """Add the picture to the file's journal. A new journal is begun if there is none, or if it is full."""
        track = self._track_of(path)
        if watched.journal:
            try:
                watched.journal.add(pixels, now, track)
            except PxlError as error:  # The journal is full.
                self._notify(Trouble(f"{watched.journal.path}: {error.message}; recording goes on in a new file"))
                self._close([watched])  # This sets `watched.journal` to None, so a new one is begun below.
        if not watched.journal:
            if watched.last_picture:
                start = watched.last_picture.unpacked()
                since = watched.since
            else:
                start = blank(*size_of(pixels))
                since = now
            watched.journal = Journal(self._folder, path, start, replace(self._track, started=since))
            watched.journal.add(pixels, now, track)
        self._unstored.setdefault(watched.journal, None)  # This queues it for writing, unless it is queued already.

    def _track_of(self, path: Path) -> Track:
        """Return the track for a save. If git wrote the file, as in a pull, the save is by the commit's author."""
        with suppress(PxlError):  # Git does not have the file.
            revision = Repository(path).checked_out() if repository_root(path) else None
            if revision and not is_author(person_text(revision.author, revision.address), self._track):
                return Track(ops=[], author=revision.author, address=revision.address or None)
        return self._track

    def _close(self, watched_files: Iterable[_WatchedFile]) -> None:
        """Close these files' journals, and credit earlier artwork. The search for that is slow, so it is done last."""
        journals = []
        for watched in watched_files:
            if watched.journal:
                journals.append(watched.journal)
                watched.journal = None
        if not journals:
            return
        try:
            replays = {journal.artwork: journal.replay() for journal in journals}
            earlier_art = sources_of_recordings(replays, self._found)
        except PxlError as error:
            earlier_art = {journal.artwork: [untraced(error)] for journal in journals}
        for journal in journals:
            with suppress(PxlError):  # A journal that is too full to be closed still opens, as an unclosed recording.
                journal.close(earlier_art[journal.artwork])
            self._unstored.setdefault(journal, None)  # This queues it for writing, unless it is queued already.

    def _write_and_notify(self, *, retry_failed: bool) -> None:
        for news in self._write_journals(retry_failed=retry_failed):
            self._notify(news)

    def _write_journals(self, *, retry_failed: bool) -> list[News]:
        """Write the journals that have unstored saves to the disk, and return the news of that."""
        news: list[News] = []
        for journal, last_failure in list(self._unstored.items()):
            if last_failure and not retry_failed:
                continue
            try:
                new_ops = journal.store()
            except OSError as error:
                cause = error.strerror or str(error)
                self._unstored[journal] = cause
                if cause != last_failure and not self.stop.is_set():  # After a stop, `run` returns the error instead.
                    news.append(Trouble(f"{journal.path}: cannot write it: {cause}; saves wait in memory until it can"))
                continue
            del self._unstored[journal]
            news += [Recorded(journal.artwork, journal.path, number, digest) for number, digest in new_ops]
            if journal.is_closed:
                news.append(Closed(journal.artwork, journal.path, journal.stored_ops))
        return news

    def _report_error(self, watched: _WatchedFile) -> None:
        if watched.error and not watched.is_error_reported:
            watched.is_error_reported = True
            self._notify(Trouble(f"this save is not recorded: {watched.error}"))


def _is_empty_or_missing(path: Path) -> bool:
    try:
        return not os.path.getsize(path)  # noqa: PTH202
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _lost_saves_error(journal: Journal, cause: str | None) -> PxlError:
    lost = counted(len(journal.hashes) - journal.stored_ops, "save")  # The journal has one hash for each save.
    message = f"cannot write it: {cause}; it holds {counted(journal.stored_ops, 'save')}, and lost {lost}"
    return unreadable(journal.path, message, "pxl replay convert makes a closed copy" if journal.stored_ops else None)
