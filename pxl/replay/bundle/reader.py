"""Playing a bundle's edits while holding its other streams against them, to verify it or to extract its recordings."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from pxl import limits
from pxl.color.pixels import picture_hash
from pxl.diagnostics import PxlError
from pxl.formats.files import about
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.bundle import records
from pxl.replay.bundle.folder import Folder
from pxl.replay.bundle.pixels import color_counts, paint
from pxl.replay.bundle.records import Edit, Gap, Start
from pxl.replay.bundle.writer import Summary
from pxl.replay.canvas import blank, edits_between, refitted
from pxl.replay.model import Track
from pxl.replay.recording.writer import Writer
from pxl.semantics.drawing import Pixels


class Step(NamedTuple):
    record: Start | Edit
    canvas: Pixels  # After it.
    note: str | None


class _Companion:
    """A stream whose records each belong to an edit."""

    def __init__(self, folder: Folder, stream: str) -> None:
        self._folder, self._stream, self._records = folder, stream, folder.records(stream)
        self._next = next(self._records, None)

    def wrong(self, tick: int, cause: str) -> PxlError:
        return self._folder.damaged(self._stream, f"at tick {tick:,}, {cause}")

    def take(self, edit: Edit) -> Any:
        if (record := self._next) is None or record.tick > edit.tick:
            return None
        if (record.tick, record.time) != (edit.tick, edit.time):
            self.end()
        self._next = next(self._records, None)
        return record

    def end(self) -> None:
        if self._next is not None:
            raise self.wrong(self._next.tick, "a record belongs to no edit")


class Reader:
    """Each step is checked as it is given out, and the whole once they are all taken. Raises PxlError."""

    def __init__(self, path: Path) -> None:
        self._folder = Folder(path)
        self.index = self._folder.index
        self._pins, self._census, self._notes = (_Companion(self._folder, name) for name in ("pins", "census", "notes"))
        self._recordings, self._authors, self._all_authors = set[str](), set[str](), set[str]()
        self._gaps: list[Gap] = []
        self._ops = self._tick = self._uncounted = self._work = 0

    def summary(self) -> Summary:
        closed = all(manifest.closed for manifest in self._folder.manifests.values())
        counts = len(self._recordings), len(self._all_authors), self._ops, self.index.ticks - self._ops
        return Summary(self.index.project, self.index.day, *counts, closed)

    def steps(self) -> Iterator[Step]:
        last: Start | Edit | None = None
        canvas = blank(1, 1)
        for record in self._folder.records("edits"):
            self._check_order(last, record)
            self._work += record.width * record.height
            with about(self._folder.path):
                limits.check_bundle_work(self._work)
                limits.check_replay_length(self._ops + isinstance(record, Edit), len(self._authors))
            size = record.width, record.height
            canvas = blank(*size) if isinstance(record, Start) else refitted(canvas, *size)
            if patch := record.patch:
                if patch.x + patch.width > record.width or patch.y + patch.height > record.height:
                    raise self._wrong(record, "a patch lies off the canvas")
                paint(canvas, patch.x, patch.y, self._folder.pixels(patch))
            if isinstance(record, Start):
                self._begin(record)
            yield Step(record, canvas, self._edit(record, canvas) if isinstance(record, Edit) else None)
            last = record
        self._finish(last)

    def _wrong(self, record: Start | Edit, cause: str) -> PxlError:
        return self._folder.damaged("edits", f"at tick {record.tick:,}, {cause}")

    def _check_order(self, last: Start | Edit | None, record: Start | Edit) -> None:
        if isinstance(last, Start):
            is_in_order = isinstance(record, Edit) and (record.tick, record.time) == (last.tick, last.time)
        else:
            is_in_order = isinstance(record, Start) or (last is not None and record.time >= last.time)
        if not is_in_order or not self._tick < record.tick <= self.index.ticks:
            raise self._wrong(record, "a record is out of order")
        if record.time not in records.times_of(self.index.day):
            raise self._wrong(record, f"the time is not on {self.index.day}")

    def _begin(self, start: Start) -> None:
        self._check_counted(0)
        if start.recording in self._recordings:
            raise self._wrong(start, "a recording starts for the second time")
        self._recordings.add(start.recording)
        self._authors = set()

    def _edit(self, edit: Edit, canvas: Pixels) -> str | None:
        self._reach(edit.tick)
        self._ops, self._uncounted = self._ops + 1, self._uncounted + 1
        self._authors.add(edit.author)
        self._all_authors.add(edit.author)
        if (pin := self._pins.take(edit)) is None:
            raise self._pins.wrong(edit.tick, "an edit has no pin")
        if (pin.picture_sha256, pin.authors) != (picture_hash(canvas), sorted(self._authors)):
            raise self._pins.wrong(edit.tick, "the picture or the authors are not those of the edits")
        if census := self._census.take(edit):
            if (census.visible, census.colors) != color_counts(canvas) or sum(census.roles.values()) > census.visible:
                raise self._census.wrong(edit.tick, "the counts are not those of the canvas")
            self._uncounted = 0
        self._check_counted(records.CENSUS_OPS - 1)
        note = self._notes.take(edit)
        return note.text if note else None

    def _check_counted(self, most: int) -> None:
        if self._uncounted > most:
            raise self._census.wrong(self._tick, "a census is missing")

    def _reach(self, tick: int) -> None:
        if tick > self._tick + 1:
            self._gaps.append(Gap(self._tick + 1, tick - 1))
        self._tick = tick

    def _finish(self, last: Start | Edit | None) -> None:
        if not isinstance(last, Edit):
            raise self._folder.damaged("edits", "it does not end with an edit")
        self._check_counted(0)
        for stream in (self._pins, self._census, self._notes):
            stream.end()
        self._reach(self.index.ticks + 1)
        if self._gaps != self.index.gaps:
            raise self._folder.damaged(records.INDEX, "its gaps are not the ticks that have no edit")
        self._folder.check_nothing_else()


def verify_bundle(path: Path) -> Summary:
    reader = Reader(path)
    deque(reader.steps(), maxlen=0)
    return reader.summary()


class _Recording:
    def __init__(self, writer: Writer, started: int) -> None:
        self._writer, self._started = writer, started
        self._tracks: dict[str, int] = {}
        self._last = started, 0

    def add(self, edit: Edit, canvas: Pixels, note: str | None) -> None:
        track = self._tracks.get(edit.author)
        # Ops of the same moment play in the order of their tracks, so an author may need a later one.
        if track is None or (edit.time, track) < self._last:
            track = self._writer.add_track(Track([], edit.author, started=self._started, is_shared=True))
        self._tracks[edit.author], self._last = track, (edit.time, track)
        self._writer.add(track, edits_between(self._writer.pixels, canvas), edit.time - self._started, note)


def extract_bundle(path: Path, folder: Path) -> None:
    """Fills `folder` as the bundle is checked: if this raises, what is there is not to be kept."""
    reader = Reader(path)
    with ExitStack() as opened:
        for record, canvas, note in reader.steps():
            if isinstance(record, Start):
                opened.close()
                name = f"{record.artwork[2:10]}-{reader.index.day}-{record.recording[2:]}{RECORDING_SUFFIX}"
                writer = Writer(opened.enter_context((folder / name).open("wb")), canvas, record.artwork)
                opened.callback(writer.close)
                recording = _Recording(writer, record.time)
            else:
                recording.add(record, canvas, note)
