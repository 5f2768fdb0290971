"""Writing a recording, all at once or as it happens. What a reader would refuse is refused here."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import msgspec

from pxl import limits
from pxl.diagnostics import PxlError
from pxl.formats import zstd
from pxl.formats.files import replacing
from pxl.replay.canvas import Canvas, at_op, figures_of
from pxl.replay.model import Edit, Replay, Source, Track
from pxl.replay.recording.edits import Shape, stored, work_of
from pxl.replay.recording.records import (
    LONGEST,
    OPENING,
    SEAL,
    Block,
    Claims,
    Header,
    Image,
    Keyframe,
    Record,
    TrackHead,
    framed,
)
from pxl.semantics.drawing import Pixels

_BLOCK_OPS = 1024
_BLOCK_WORK = 1 << 20
_KEYFRAME_OPS = 1024
_PIXELS_PER_OP = 256  # A large canvas's keyframe is as slow to unpack as many ops are to play, so it comes later.
_CLOSING_BYTES = 256
_SEAL_BYTES = 45
_LONGEST_SHAPE = 32


def _text(text: str | None) -> str | None:
    """A file name or a commit may hold bytes that are not UTF-8."""
    return None if text is None else text.encode("utf-8", "replace").decode()


@dataclass
class _Pending:
    shapes: list[list[Shape]] = field(default_factory=list)
    pixels: bytearray = field(default_factory=bytearray)
    delays: list[int] = field(default_factory=list)
    notes: dict[int, str] = field(default_factory=dict)


class Writer:
    """Ops are added in the order in which they play. After each `flush`, the file opens with all of them."""

    def __init__(self, file: IO[bytes], start: Pixels, artwork: str | None = None) -> None:
        limits.check_size("the canvas", start.shape[1], start.shape[0], limits.SPRITE_SIDE)
        self._file, self._canvas, self._digest = file, Canvas(start), hashlib.sha256()
        self._pending: dict[int, _Pending] = {}
        self._last_times: list[int] = []
        self.ops = self._flushed_ops = self._keyframe_ops = self._work = self._flushed_work = self._bytes = 0
        self._is_torn = False
        self._write(OPENING)
        self._append(Header(Image.of(start), _text(artwork)))

    @property
    def pixels(self) -> Pixels:
        return self._canvas.pixels

    def add_track(self, track: Track) -> int:
        """Its frames are not looked at."""
        limits.check_replay_length(self.ops, len(self._last_times) + 1)
        self._append(TrackHead(_text(track.author), _text(track.address), track.is_shared, track.started))
        self._last_times.append(0)
        return len(self._last_times) - 1

    def add(self, track: int, edits: Iterable[Edit], time: int | None = None, note: str | None = None) -> None:
        """`time` counts from the track's start."""
        limits.check_replay_length(self.ops + 1)
        kept, shapes, pixels = list[Edit](), list[Shape](), bytearray()
        for edit in edits:
            shape, data = stored(edit)
            kept.append(edit)
            shapes.append(shape)
            pixels += data
            if (
                len(pixels) > limits.CHUNK_PIXEL_BYTES - 4 * _BLOCK_WORK
                or len(shapes) > limits.CHUNK_EDIT_BYTES // _LONGEST_SHAPE
            ):
                raise limits.exceeded("it is too large for one frame of a recording")
        limits.check_replay_work(work := self._work + sum(map(work_of, shapes)))
        if time is not None and not 0 <= time - self._last_times[track] <= LONGEST:
            raise PxlError("its time lies before that of the op before it, or over a century after")
        for edit in kept:
            self._canvas.apply(edit)
        pending = self._pending.setdefault(track, _Pending())
        if text := _text(note):
            pending.notes[len(pending.shapes)] = text
        if time is not None:
            pending.delays.append(time - self._last_times[track])
            self._last_times[track] = time
        pending.shapes.append(shapes)
        pending.pixels += pixels
        self.ops, self._work = self.ops + 1, work
        if self.ops - self._flushed_ops >= _BLOCK_OPS or work - self._flushed_work >= _BLOCK_WORK:
            self.flush()

    def flush(self) -> None:
        self._write_blocks()
        if self.ops - self._keyframe_ops >= max(_KEYFRAME_OPS, self.pixels.size // 4 // _PIXELS_PER_OP):
            self._append(Keyframe(self.ops, Image.of(self.pixels)))
            self._keyframe_ops = self.ops
        self._file.flush()

    def close(self, sources: Sequence[Source] | None = None) -> None:
        """Claim the figures and seal the whole. The file itself stays open."""
        self._write_blocks()
        ops, size, colors, picture = figures_of(self.ops, self.pixels)
        claims = Claims(ops, *size, colors, bytes.fromhex(picture))
        if sources is not None:
            claims.sources = [replace(source, reason=_text(source.reason) or "") for source in sources]
        self._append(claims, reserved=_SEAL_BYTES)
        self._write(framed(SEAL, self._digest.digest()))
        self._file.flush()

    def _write_blocks(self) -> None:
        for track, pending in sorted(self._pending.items()):
            edits = zstd.compress(msgspec.msgpack.encode(pending.shapes))
            pixels = zstd.compress(pending.pixels) if pending.pixels else b""
            self._append(Block(track, len(pending.shapes), edits, pixels, pending.delays, pending.notes))
            del self._pending[track]
        self._flushed_ops, self._flushed_work = self.ops, self._work

    def _append(self, record: Record, reserved: int = _CLOSING_BYTES) -> None:
        chunk = framed(record.KIND, msgspec.msgpack.encode(record))
        if self._bytes + len(chunk) + reserved > limits.REPLAY_BYTES:
            raise limits.exceeded(f"the recording would be larger than the limit of {limits.REPLAY_BYTES >> 20} MiB")
        self._write(chunk)

    def _write(self, data: bytes) -> None:
        # A chunk after half a chunk would turn a file that is only unfinished into a damaged one.
        if self._is_torn:
            raise PxlError("an earlier write failed, so nothing more is added", rule="unreadable_file")
        self._is_torn = True
        self._file.write(data)
        self._digest.update(data)
        self._bytes += len(data)
        self._is_torn = False


def write_recording(replay: Replay, path: Path) -> None:
    with replacing(path) as file:
        writer = Writer(file, replay.start, replay.artwork)
        for track in replay.tracks:
            writer.add_track(track)
        for op in replay.ops():
            time = None if op.time is None else op.time - replay.lead(replay.tracks[op.track])
            try:
                writer.add(op.track, op.edits, time, op.note)
            except PxlError as error:
                raise at_op(error, op.number, replay.name) from None
        writer.close(replay.sources)
