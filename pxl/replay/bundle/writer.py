"""Writing one bundle into a folder. It is given only what may be shared."""

import datetime
from hashlib import sha256
from pathlib import Path

import msgspec

from pxl import limits
from pxl.color.pixels import picture_hash, size_of
from pxl.formats import zstd
from pxl.replay.bundle import records
from pxl.replay.bundle.pixels import color_counts, patch_between, role_counts
from pxl.replay.bundle.records import VERSION, Bundle, Census, Edit, Manifest, Note, Patch, Pin, Segment, Start
from pxl.replay.canvas import blank, resized_canvas
from pxl.semantics.drawing import Pixels

_FULL_SEGMENT = 1 << 20  # A segment is written once its lines take this many bytes.


def _write(path: Path, data: bytes) -> str:
    """Write the file, and return its SHA-256."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return sha256(data).hexdigest()


def _write_json(path: Path, value: Bundle | Manifest) -> str:
    return _write(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


class _Stream:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lines = bytearray()
        self._ticks: list[int] = []
        self._segments: list[Segment] = []

    def add(self, record: records.Record) -> None:
        self._lines += msgspec.json.encode(record) + b"\n"
        self._ticks.append(record.tick)
        if len(self._lines) >= _FULL_SEGMENT:
            self._flush()

    def _flush(self) -> None:
        """Write the waiting records as one segment."""
        ticks = self._ticks
        if not ticks:
            return
        name = f"{len(self._segments):06}.jsonl.zst"
        data = zstd.compress(self._lines)
        digest = _write(self._folder / name, data)
        self._segments.append(
            Segment(name, digest, len(data), records=len(ticks), first_tick=ticks[0], last_tick=ticks[-1], gaps=[])
        )
        self._lines = bytearray()
        self._ticks = []

    def close(self, closed: bool) -> str:
        """Write the manifest, and return its SHA-256. `closed` says whether the day's recordings were closed."""
        self._flush()
        manifest = Manifest(VERSION, self._folder.name, closed, self._segments)
        return _write_json(self._folder / records.MANIFEST, manifest)


class BundleWriter:
    """For each recording, call `start`, then `edit` for each op, and then `end`. Raises OSError."""

    def __init__(self, folder: Path, project: str, day: datetime.date) -> None:
        self.folder = folder
        self._project = project
        self._day = day
        self._streams = {name: _Stream(folder / name) for name in records.STREAMS}
        self._canvas: Pixels | None = None
        self._authors: set[str] = set()  # Of the current recording.
        self.ops = self._edits_since_census = self._last_time = 0
        self._total_pixels = 0  # The sum of the areas of all canvases so far.
        self.has_unfinished_recording = False  # The caller sets this, and the manifests report it.

    def start(self, time: int, recording: str, artwork: str, canvas: Pixels) -> None:
        patch = self._store_patch(canvas)
        head = VERSION, self.ops + 1, time  # A start record has the tick and time of the edit that follows it.
        self._streams["edits"].add(Start(*head, recording, artwork, *size_of(canvas), patch, partial=False))

    def edit(self, time: int, author: str, canvas: Pixels, note: str | None) -> None:
        """Add the next op, given the canvas after it. Its number in the bundle is its tick."""
        self.ops += 1
        self._edits_since_census += 1
        self._last_time = time
        self._authors.add(author)
        limits.check_replay_length(self.ops, tracks=len(self._authors))
        patch = self._store_patch(canvas)
        head = VERSION, self.ops, time  # Every record starts with these fields.
        self._streams["edits"].add(Edit(*head, author, *size_of(canvas), patch, partial=False))
        checksum = Pin(*head, picture_hash(canvas), sorted(self._authors))  # A bundle calls its checksum records pins.
        self._streams["pins"].add(checksum)
        if note:
            self._streams["notes"].add(Note(*head, note[: limits.BUNDLE_NOTE_LENGTH]))
        if self._edits_since_census == records.CENSUS_OPS:
            self._add_census()

    def end(self) -> None:
        self._add_census()
        self._canvas = None
        self._authors = set()

    def close(self) -> None:
        """Write the manifests and the index."""
        are_recordings_closed = not self.has_unfinished_recording
        manifests = {name: stream.close(are_recordings_closed) for name, stream in self._streams.items()}
        bundle = Bundle(VERSION, self._project, self._day, ticks=self.ops, gaps=[], manifests=manifests, sha256="")
        bundle.sha256 = bundle.own_hash()
        _write_json(self.folder / records.INDEX, bundle)

    def _add_census(self) -> None:
        if self._edits_since_census and self._canvas is not None:
            visible, colors = color_counts(self._canvas)
            roles = role_counts(self._canvas)
            self._streams["census"].add(Census(VERSION, self.ops, self._last_time, visible, colors, roles))
        self._edits_since_census = 0

    def _store_patch(self, canvas: Pixels) -> Patch | None:
        """Write a blob of what changed since the last canvas, and return its patch, or None if nothing changed."""
        width, height = size_of(canvas)
        self._total_pixels += width * height
        limits.check_bundle_work(self._total_pixels)
        old = blank(width, height) if self._canvas is None else resized_canvas(self._canvas, width, height)
        self._canvas = canvas.copy()
        change = patch_between(old, canvas)
        if change is None:
            return None
        x, y, pixels = change
        data = pixels.tobytes()
        digest = sha256(data).hexdigest()
        path = self.folder / records.BLOBS / f"{digest}.zst"
        if not path.exists():
            _write(path, zstd.compress(data))
        return Patch(x, y, *size_of(pixels), digest)
