"""A recording that grows on disk, save by save."""

import io
import os
import time
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

from pxl.color.pixels import picture_hash
from pxl.formats.files import safe_name
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.canvas import edits_between
from pxl.replay.model import Replay, Source, Track
from pxl.replay.recording.reader import read_recording
from pxl.replay.recording.writer import Writer
from pxl.semantics.drawing import Pixels


class Entry(NamedTuple):
    op: int
    picture_sha256: str


class Journal:
    """Its bytes stay in memory too, so that a full disk only delays a save. No file is held open between saves."""

    def __init__(self, folder: Path, artwork: Path, start: Pixels, track: Track) -> None:
        assert track.started is not None
        self.artwork, self._started, self._last_time = artwork, track.started, 0
        self._name = f"{safe_name(artwork.stem)}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime(track.started // 1000))}"
        self.path = folder / f"{self._name}{RECORDING_SUFFIX}"
        self._data, self._stored_bytes, self._unstored = io.BytesIO(), 0, list[Entry]()
        self._writer = Writer(self._data, start, artwork.name)
        self._tracks = {(track.author, track.address): self._writer.add_track(track)}
        self._last_track = 0
        self.ops = self.stored_ops = 0
        self.is_closed = False

    def add(self, pixels: Pixels, now: int, track: Track) -> None:
        """Raises PxlError if a recording can hold no more."""
        who = track.author, track.address
        if who not in self._tracks:
            self._tracks[who] = self._writer.add_track(replace(track, started=self._started))
        number = self._tracks[who]
        # The wall clock may be set back, and ops of one moment would play in the order of their tracks.
        earliest = self._last_time + (number < self._last_track)
        self._last_time, self._last_track = max(earliest, now - self._started), number
        self._writer.add(number, edits_between(self._writer.pixels, pixels), self._last_time)
        self._writer.flush()
        self.ops += 1
        self._unstored.append(Entry(self.ops, picture_hash(pixels)))

    def replay(self) -> Replay:
        return read_recording(self._data.getvalue(), str(self.path))

    def close(self, sources: list[Source]) -> None:
        self._writer.close(sources)
        self.is_closed = True

    def store(self) -> list[Entry]:
        """The saves that are on the disk only now. After an OSError, it can be called again."""
        data = self._data.getvalue()
        if not (self._stored_bytes and self._append(data)):
            self._create(data)
        self._stored_bytes, self.stored_ops = len(data), self.ops
        entries, self._unstored = self._unstored, []
        return entries

    def _append(self, data: bytes) -> bool:
        """False if the file was moved or cut meanwhile. What a failed write left is written over."""
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            if self._stored_bytes <= file.seek(0, os.SEEK_END) <= len(data):
                file.seek(self._stored_bytes)
                _write_through(file, data[self._stored_bytes :])
                return True
        return False

    def _create(self, data: bytes) -> None:
        folder = self.path.parent
        folder.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            path = folder / (self._name + f"-{number}" * (number > 1) + RECORDING_SUFFIX)
            with suppress(FileExistsError):
                file = path.open("xb")
                break
        try:
            with file:
                _write_through(file, data)
        except OSError:
            path.unlink(missing_ok=True)
            raise
        self.path = path
        _keep_names(folder)


def _write_through(file: IO[bytes], data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def _keep_names(folder: Path) -> None:
    """So that a new file outlasts a power cut. Windows cannot open a folder, and some file systems refuse."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
