"""A recording that grows on disk, save by save."""

import io
import os
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import IO

from pxl.color.pixels import picture_hash
from pxl.formats.files import safe_name
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.canvas import edits_between
from pxl.replay.model import PriorWork, Replay, Track
from pxl.replay.recording.reader import read_recording
from pxl.replay.recording.writer import Writer
from pxl.semantics.drawing import Pixels


class Journal:
    """A recording that is kept in memory too, so a full disk only delays a save. No file stays open between saves."""

    def __init__(self, folder: Path, artwork: Path, start: Pixels, track: Track) -> None:
        assert track.started is not None
        self.artwork = artwork
        self._started = track.started
        timestamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime(track.started // 1000))
        self._name = f"{safe_name(artwork.stem)}-{timestamp}"
        self.path = folder / f"{self._name}{RECORDING_SUFFIX}"
        self._data = io.BytesIO()
        self._stored_bytes = 0
        self.hashes: list[str] = []  # The picture's hash after each op.
        self._writer = Writer(self._data, start, artwork.name)
        first_track_number = self._writer.add_track(track)
        self._track_numbers = {(track.author, track.address): first_track_number}
        self._last_time = self._last_track = 0
        self.stored_ops = 0
        self.is_closed = False

    def add(self, pixels: Pixels, now: int, track: Track) -> None:
        """Add a save in memory. Raises PxlError if a recording can hold no more."""
        author = track.author, track.address
        if author not in self._track_numbers:
            self._track_numbers[author] = self._writer.add_track(replace(track, started=self._started))
        track_number = self._track_numbers[author]
        # The wall clock may be set back, but the ops must play in the order of the saves.
        earliest = self._last_time
        if track_number < self._last_track:  # Ops of the same time would play in the order of their tracks.
            earliest += 1
        self._last_time = max(earliest, now - self._started)
        self._last_track = track_number
        self._writer.add(track_number, edits_between(self._writer.pixels, pixels), time=self._last_time)
        self._writer.flush()
        self.hashes.append(picture_hash(pixels))

    def replay(self) -> Replay:
        return read_recording(self._data.getvalue(), str(self.path))

    def close(self, sources: list[PriorWork]) -> None:
        self._writer.close(sources)
        self.is_closed = True

    def store(self) -> list[tuple[int, str]]:
        """Write to the disk, and return each newly written op's number and hash. After an OSError, call it again."""
        data = self._data.getvalue()
        was_appended = self._stored_bytes > 0 and self._append(data)
        if not was_appended:
            self._create(data)
        self._stored_bytes = len(data)
        new_hashes = self.hashes[self.stored_ops :]
        new_ops = list(enumerate(new_hashes, start=self.stored_ops + 1))
        self.stored_ops = len(self.hashes)
        return new_ops

    def _append(self, data: bytes) -> bool:
        """Write the new end of `data` to the file. Return False if the file was moved or changed in size."""
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            file_size = file.seek(0, os.SEEK_END)
            # A failed write may have left part of the new bytes, which are then written again.
            if self._stored_bytes <= file_size <= len(data):
                file.seek(self._stored_bytes)
                _write_and_sync(file, data[self._stored_bytes :])
                return True
        return False

    def _create(self, data: bytes) -> None:
        """Write `data` to a new file. A number is added to its name if the name is taken."""
        folder = self.path.parent
        folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            name = self._name if number == 1 else f"{self._name}-{number}"
            path = folder / f"{name}{RECORDING_SUFFIX}"
            with suppress(FileExistsError):
                file = path.open("xb")  # This raises if the name is taken, and the loop tries the next.
                break
        try:
            with file:
                _write_and_sync(file, data)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        self.path = path
        _sync_folder(folder)


def _write_and_sync(file: IO[bytes], data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """Make the folder's new files outlast a power cut. Windows and some file systems refuse, which is ignored."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
