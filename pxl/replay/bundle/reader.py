"""Playing a bundle's edits and checking its other streams against them, to verify it or to extract its recordings."""

import datetime
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from pxl import limits
from pxl.color.pixels import picture_hash
from pxl.diagnostics import PxlError
from pxl.formats.files import errors_located_in
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.bundle import records
from pxl.replay.bundle.folder import Folder
from pxl.replay.bundle.pixels import color_counts, paint
from pxl.replay.bundle.records import Edit, Gap, Start
from pxl.replay.canvas import blank, edits_between, resized_canvas
from pxl.replay.model import Track
from pxl.replay.recording.writer import Writer
from pxl.semantics.drawing import Pixels


class Summary(NamedTuple):
    project: str
    day: datetime.date
    recording_count: int
    author_count: int
    ops: int
    left_out: int
    closed: bool


class Step(NamedTuple):
    record: Start | Edit
    canvas: Pixels  # The canvas after that record.
    note: str | None


class _SideStream:
    """The stream of pins, censuses or notes. Each record belongs to an edit, and is read when that edit is played."""

    def __init__(self, folder: Folder, stream: str) -> None:
        self._folder = folder
        self._stream = stream
        self._records = folder.records(stream)
        self._next = next(self._records, None)

    def damaged(self, tick: int, cause: str) -> PxlError:
        return self._folder.damaged(self._stream, f"at tick {tick:,}, {cause}")

    def take(self, edit: Edit) -> Any:
        """Return this edit's record, or None if it has none."""
        record = self._next
        if record is None or record.tick > edit.tick:
            return None
        if (record.tick, record.time) != (edit.tick, edit.time):
            raise self.damaged(record.tick, "a record belongs to no edit")
        self._next = next(self._records, None)
        return record

    def check_exhausted(self) -> None:
        if self._next is not None:
            raise self.damaged(self._next.tick, "a record belongs to no edit")


class Reader:
    """Plays a bundle. `steps` checks each record, and after the last the whole bundle. Raises PxlError."""

    def __init__(self, path: Path) -> None:
        self._folder = Folder(path)
        self.index = self._folder.index
        self._pins = _SideStream(self._folder, "pins")
        self._census = _SideStream(self._folder, "census")
        self._notes = _SideStream(self._folder, "notes")
        self._recordings: set[str] = set()
        self._authors: set[str] = set()  # Of the current recording.
        self._all_authors: set[str] = set()
        self._gaps: list[Gap] = []
        self._ops = self._edits_since_census = 0
        self._tick = 0  # The last edit's number in the bundle. Unlike `_ops`, it counts the ops that were left out.
        self._total_pixels = 0  # The sum of the areas of all canvases so far.

    def summary(self) -> Summary:
        closed = all(manifest.closed for manifest in self._folder.manifests.values())
        left_out = self.index.ticks - self._ops
        recording_count, author_count = len(self._recordings), len(self._all_authors)
        return Summary(self.index.project, self.index.day, recording_count, author_count, self._ops, left_out, closed)

    def steps(self) -> Iterator[Step]:
        """Yield each record of the edits stream, with the canvas after it and its note."""
        last: Start | Edit | None = None
        canvas = blank(1, 1)
        for record in self._folder.records("edits"):
            self._check_order(last, record)
            self._total_pixels += record.width * record.height
            ops = self._ops + 1 if isinstance(record, Edit) else self._ops
            with errors_located_in(self._folder.path):
                limits.check_bundle_work(self._total_pixels)
                limits.check_replay_length(ops, tracks=len(self._authors))
            size = record.width, record.height
            canvas = blank(*size) if isinstance(record, Start) else resized_canvas(canvas, *size)
            if patch := record.patch:
                if patch.x + patch.width > record.width or patch.y + patch.height > record.height:
                    raise self._damaged(record, "a patch lies off the canvas")
                paint(canvas, patch.x, patch.y, self._folder.pixels(patch))
            if isinstance(record, Start):
                self._start_recording(record)
                yield Step(record, canvas, note=None)
            else:
                yield Step(record, canvas, note=self._take_edit(record, canvas))
            last = record
        self._finish(last)

    def _damaged(self, record: Start | Edit, cause: str) -> PxlError:
        return self._folder.damaged("edits", f"at tick {record.tick:,}, {cause}")

    def _check_order(self, last: Start | Edit | None, record: Start | Edit) -> None:
        """Check that the record may follow `last`, and that its time is on the bundle's day."""
        if isinstance(last, Start):  # A start record is followed by an edit of the same tick and time.
            is_in_order = isinstance(record, Edit) and (record.tick, record.time) == (last.tick, last.time)
        elif isinstance(record, Edit):
            is_in_order = last is not None and record.time >= last.time
        else:  # A new recording may start at any time of the day.
            is_in_order = True
        is_tick_valid = self._tick < record.tick <= self.index.ticks
        if not (is_in_order and is_tick_valid):
            raise self._damaged(record, "a record is out of order")
        if record.time not in records.times_of(self.index.day):
            raise self._damaged(record, f"the time is not on {self.index.day}")

    def _start_recording(self, start: Start) -> None:
        self._check_census(most_edits_since=0)  # The previous recording must have ended with a census.
        if start.recording in self._recordings:
            raise self._damaged(start, "a recording starts for the second time")
        self._recordings.add(start.recording)
        self._authors = set()

    def _take_edit(self, edit: Edit, canvas: Pixels) -> str | None:
        """Count the edit, and return its note. Check its pin (a hash) and census (colour counts) against the canvas."""
        self._advance_to(edit.tick)
        self._ops += 1
        self._edits_since_census += 1
        self._authors.add(edit.author)
        self._all_authors.add(edit.author)
        pin = self._pins.take(edit)
        if pin is None:
            raise self._pins.damaged(edit.tick, "an edit has no pin")
        if (pin.picture_sha256, pin.authors) != (picture_hash(canvas), sorted(self._authors)):
            raise self._pins.damaged(edit.tick, "the picture or the authors are not those of the edits")
        if census := self._census.take(edit):
            colors_match = (census.visible, census.colors) == color_counts(canvas)
            if not colors_match or sum(census.roles.values()) > census.visible:
                raise self._census.damaged(edit.tick, "the counts are not those of the canvas")
            self._edits_since_census = 0
        self._check_census(most_edits_since=records.CENSUS_OPS - 1)
        note = self._notes.take(edit)
        return note.text if note else None

    def _check_census(self, most_edits_since: int) -> None:
        if self._edits_since_census > most_edits_since:
            raise self._census.damaged(self._tick, "a census is missing")

    def _advance_to(self, tick: int) -> None:
        if tick > self._tick + 1:
            self._gaps.append(Gap(self._tick + 1, tick - 1))
        self._tick = tick

    def _finish(self, last: Start | Edit | None) -> None:
        """Check that every stream has ended, that the gaps are as stated, and that no other file is there."""
        if not isinstance(last, Edit):
            raise self._folder.damaged("edits", "it does not end with an edit")
        self._check_census(most_edits_since=0)
        for stream in (self._pins, self._census, self._notes):
            stream.check_exhausted()
        self._advance_to(self.index.ticks + 1)  # Any ticks after the last edit are a gap too.
        if self._gaps != self.index.gaps:
            raise self._folder.damaged(records.INDEX, "its gaps are not the ticks that have no edit")
        self._folder.check_nothing_else()


def verify_bundle(path: Path) -> Summary:
    reader = Reader(path)
    for _ in reader.steps():  # Taking the steps checks them.
        pass
    return reader.summary()


class _ExtractedRecording:
    def __init__(self, writer: Writer, started: int) -> None:
        self._writer = writer
        self._started = started
        self._tracks: dict[str, int] = {}  # The number of each author's track.
        self._last_time_and_track = started, 0

    def add(self, edit: Edit, canvas: Pixels, note: str | None) -> None:
        track = self._tracks.get(edit.author)
        # Ops of the same time play in the order of their tracks, so an author may need a new track to stay in order.
        would_play_too_early = track is not None and (edit.time, track) < self._last_time_and_track
        if track is None or would_play_too_early:
            track = self._writer.add_track(Track(ops=[], author=edit.author, started=self._started, is_shared=True))
        self._tracks[edit.author] = track
        self._last_time_and_track = edit.time, track
        edits = edits_between(self._writer.pixels, canvas)
        self._writer.add(track, edits, time=edit.time - self._started, note=note)


def extract_bundle(path: Path, folder: Path) -> None:
    """Write the bundle's recordings into `folder` while checking it. If this raises, discard what was written."""
    reader = Reader(path)
    with ExitStack() as open_recording:
        for record, canvas, note in reader.steps():
            if isinstance(record, Start):
                open_recording.close()  # This seals the previous recording, and closes its file.
                artwork_id = record.artwork.removeprefix("a:")[:8]  # Eight digits keep the file's name short.
                recording_id = record.recording.removeprefix("r:")
                name = f"{artwork_id}-{reader.index.day}-{recording_id}{RECORDING_SUFFIX}"
                file = open_recording.enter_context((folder / name).open("wb"))
                writer = Writer(file, canvas, record.artwork)
                open_recording.callback(writer.close)
                recording = _ExtractedRecording(writer, started=record.time)
            else:
                recording.add(record, canvas, note)
