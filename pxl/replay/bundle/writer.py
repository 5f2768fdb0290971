"""Writing one bundle into a folder. It is given only what may be shared."""

import datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec

from pxl import limits
from pxl.color.pixels import picture_hash, size_of
from pxl.diagnostics import Finding
from pxl.formats import zstd
from pxl.replay.bundle import records
from pxl.replay.bundle.pixels import color_counts, patch_between, role_counts
from pxl.replay.bundle.records import VERSION, Bundle, Census, Edit, Manifest, Note, Patch, Pin, Segment, Start
from pxl.replay.canvas import blank, refitted
from pxl.replay.findings import Kind
from pxl.semantics.drawing import Pixels

_FULL_SEGMENT = 1 << 20


class Summary(NamedTuple):
    project: str
    day: datetime.date
    recording_count: int
    author_count: int
    ops: int
    left_out: int
    closed: bool

    def warnings(self, bundle: Path) -> list[Finding]:
        message = "it is made from a recording that was not closed, so the day may have more ops"
        return [Kind.NOT_CLOSED.warning(bundle, message)] * (not self.closed)


def _write(path: Path, data: bytes) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return sha256(data).hexdigest()


def _write_json(path: Path, value: Bundle | Manifest) -> str:
    return _write(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


class _Stream:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lines = folder, bytearray()
        self._ticks: list[int] = []
        self._segments: list[Segment] = []

    def add(self, record: records.Record) -> None:
        self._lines += msgspec.json.encode(record) + b"\n"
        self._ticks.append(record.tick)
        if len(self._lines) >= _FULL_SEGMENT:
            self._flush()

    def _flush(self) -> None:
        if ticks := self._ticks:
            name, data = f"{len(self._segments):06}.jsonl.zst", zstd.compress(self._lines)
            digest = _write(self._folder / name, data)
            self._segments.append(Segment(name, digest, len(data), len(ticks), ticks[0], ticks[-1], []))
            self._lines, self._ticks = bytearray(), []

    def close(self, closed: bool) -> str:
        self._flush()
        manifest = Manifest(VERSION, self._folder.name, closed, self._segments)
        return _write_json(self._folder / records.MANIFEST, manifest)


class BundleWriter:
    """For each recording: `start`, an `edit` for each op, and `end`. Raises OSError."""

    def __init__(self, folder: Path, project: str, day: datetime.date) -> None:
        self.folder, self._project, self._day = folder, project, day
        self._streams = {name: _Stream(folder / name) for name in records.STREAMS}
        self._canvas: Pixels | None = None
        self._authors, self._all_authors = set[str](), set[str]()
        self._recordings = self.ops = self._uncounted = self._work = 0
        self._last = 0, 0  # The tick and the time of the last edit.
        self.closed = True

    def start(self, time: int, recording: str, artwork: str, canvas: Pixels) -> None:
        patch = self._change_to(canvas)
        head = VERSION, self.ops + 1, time
        self._streams["edits"].add(Start(*head, recording, artwork, *size_of(canvas), patch, partial=False))
        self._recordings += 1

    def edit(self, time: int, author: str, canvas: Pixels, note: str | None) -> None:
        self.ops, self._uncounted = self.ops + 1, self._uncounted + 1
        self._last = self.ops, time
        self._authors.add(author)
        limits.check_replay_length(self.ops, len(self._authors))
        head = VERSION, self.ops, time
        self._streams["edits"].add(Edit(*head, author, *size_of(canvas), self._change_to(canvas), partial=False))
        self._streams["pins"].add(Pin(*head, picture_hash(canvas), sorted(self._authors)))
        if note:
            self._streams["notes"].add(Note(*head, note[: limits.BUNDLE_NOTE_LENGTH]))
        if self._uncounted == records.CENSUS_OPS:
            self._count()

    def end(self) -> None:
        self._count()
        self._all_authors |= self._authors
        self._canvas, self._authors = None, set()

    def close(self, left_out: int) -> Summary:
        """The bundle itself says nothing of what was left out, not even how much."""
        manifests = {name: stream.close(self.closed) for name, stream in self._streams.items()}
        bundle = Bundle(VERSION, self._project, self._day, self.ops, [], manifests, "")
        bundle.sha256 = bundle.own_hash()
        _write_json(self.folder / records.INDEX, bundle)
        counts = self._recordings, len(self._all_authors), self.ops, left_out
        return Summary(self._project, self._day, *counts, self.closed)

    def _count(self) -> None:
        if self._uncounted and self._canvas is not None:
            (tick, time), (visible, colors) = self._last, color_counts(self._canvas)
            self._streams["census"].add(Census(VERSION, tick, time, visible, colors, role_counts(self._canvas)))
        self._uncounted = 0

    def _change_to(self, canvas: Pixels) -> Patch | None:
        self._work += canvas.size // 4
        limits.check_bundle_work(self._work)
        size = size_of(canvas)
        old, self._canvas = blank(*size) if self._canvas is None else refitted(self._canvas, *size), canvas.copy()
        if (patch := patch_between(old, canvas)) is None:
            return None
        x, y, pixels = patch
        digest = sha256(raw := pixels.tobytes()).hexdigest()
        if not (path := self.folder / records.BLOBS / f"{digest}.zst").exists():
            _write(path, zstd.compress(raw))
        return Patch(x, y, *size_of(pixels), digest)
