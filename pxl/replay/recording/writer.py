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
from pxl.formats.files import atomic_writer
from pxl.replay.canvas import Canvas, errors_at_op, figures_of
from pxl.replay.model import Edit, PriorWork, Replay, Track
from pxl.replay.recording import records
from pxl.replay.recording.edits import Shape, encode_edit, work_of
from pxl.replay.recording.records import Block, Claims, CompressedCanvas, Header, Keyframe, Record, TrackHead
from pxl.semantics.drawing import Pixels

_BLOCK_OPS = 1024
_BLOCK_WORK = 1 << 20
_KEYFRAME_OPS = 1024
_PIXELS_PER_OP = 256  # Unpacking this many pixels takes as long as playing an op, so large keyframes are rarer.
_CLOSING_BYTES = 256  # This much of the size limit is kept free for the claims and the seal.
_SEAL_BYTES = 45
_LONGEST_SHAPE = 32  # An edit's shape takes at most this many bytes.


def _valid_utf8(text: str | None) -> str | None:
    """Replace whatever cannot be written as UTF-8, which a file name or a commit may hold."""
    return None if text is None else text.encode("utf-8", "replace").decode()


@dataclass
class _PendingBlock:
    shapes: list[list[Shape]] = field(default_factory=list)
    pixels: bytearray = field(default_factory=bytearray)
    delays: list[int] = field(default_factory=list)
    notes: dict[int, str] = field(default_factory=dict)


def _encode_op(edits: Iterable[Edit]) -> tuple[list[Edit], list[Shape], bytearray]:
    """Return the edits as a list, their shapes and their data. Raise PxlError once they are too large for a block."""
    # The block may already hold other ops of up to `_BLOCK_WORK` pixels, at four bytes each. Leave room for them.
    most_bytes = limits.CHUNK_PIXEL_BYTES - 4 * _BLOCK_WORK
    most_shapes = limits.CHUNK_EDIT_BYTES // _LONGEST_SHAPE
    checked_edits, shapes = [], []
    pixels = bytearray()
    for edit in edits:
        shape, data = encode_edit(edit)
        checked_edits.append(edit)
        shapes.append(shape)
        pixels += data
        if len(pixels) > most_bytes or len(shapes) > most_shapes:
            raise limits.exceeded("it is too large for one frame of a recording")
    return checked_edits, shapes, pixels


class Writer:
    """Ops are added in the order in which they play. After each `flush`, the file can be read and holds them all."""

    def __init__(self, file: IO[bytes], start: Pixels, artwork: str | None = None) -> None:
        limits.check_size("the canvas", start.shape[1], start.shape[0], limits.SPRITE_SIDE)
        self._file = file
        self._canvas = Canvas(start)
        self._digest = hashlib.sha256()
        self._pending: dict[int, _PendingBlock] = {}  # The ops that are not yet written, by track.
        self._last_times: list[int] = []  # The time of each track's last op.
        self.ops = self._flushed_ops = self._keyframe_ops = 0
        self._work = self._flushed_work = 0  # Work is the number of pixels that playing the ops writes.
        self._bytes = 0
        self._write(records.OPENING)
        self._write_record(Header(CompressedCanvas.of(start), _valid_utf8(artwork)))

    @property
    def pixels(self) -> Pixels:
        return self._canvas.pixels

    def add_track(self, track: Track) -> int:
        """Write the track's author and start, but none of its ops. Return the track's number."""
        track_number = len(self._last_times)
        limits.check_replay_length(self.ops, tracks=track_number + 1)
        head = TrackHead(_valid_utf8(track.author), _valid_utf8(track.address), track.is_shared, track.started)
        self._write_record(head)
        self._last_times.append(0)
        return track_number

    def add(self, track: int, edits: Iterable[Edit], time: int | None = None, note: str | None = None) -> None:
        """Add one op to a track. `time` counts from the track's start. If the op is refused, nothing changes."""
        limits.check_replay_length(self.ops + 1)
        checked_edits, shapes, pixels = _encode_op(edits)
        total_work = self._work + sum(map(work_of, shapes))
        limits.check_replay_work(total_work)
        delay = 0 if time is None else time - self._last_times[track]
        if not 0 <= delay <= records.LONGEST_DELAY:
            raise PxlError("its time lies before that of the op before it, or over a century after")
        for edit in checked_edits:
            self._canvas.apply(edit)
        pending = self._pending.setdefault(track, _PendingBlock())
        if text := _valid_utf8(note):
            index_in_block = len(pending.shapes)
            pending.notes[index_in_block] = text
        if time is not None:
            pending.delays.append(delay)
            self._last_times[track] = time
        pending.shapes.append(shapes)
        pending.pixels += pixels
        self.ops += 1
        self._work = total_work
        if self.ops - self._flushed_ops >= _BLOCK_OPS or total_work - self._flushed_work >= _BLOCK_WORK:
            self.flush()

    def flush(self) -> None:
        self._write_blocks()
        width, height = self._canvas.size
        keyframe_interval = max(_KEYFRAME_OPS, width * height // _PIXELS_PER_OP)
        if self.ops - self._keyframe_ops >= keyframe_interval:
            self._write_record(Keyframe(self.ops, CompressedCanvas.of(self.pixels)))
            self._keyframe_ops = self.ops

    def close(self, sources: Sequence[PriorWork] | None = None) -> None:
        """Write the claims about the last canvas, and the seal, which is a hash of the file. The file stays open."""
        self._write_blocks()
        ops, size, color_count, picture_sha256 = figures_of(self.ops, self.pixels)
        claims = Claims(ops, *size, color_count, bytes.fromhex(picture_sha256))
        if sources is not None:
            claims.sources = [replace(source, reason=_valid_utf8(source.reason) or "") for source in sources]
        self._write_record(claims, spare_bytes=_SEAL_BYTES)
        self._write(records.framed(records.SEAL, self._digest.digest()))

    def _write_blocks(self) -> None:
        for track, pending in sorted(self._pending.items()):
            edits = zstd.compress(msgspec.msgpack.encode(pending.shapes))
            pixels = zstd.compress(pending.pixels) if pending.pixels else b""
            self._write_record(Block(track, len(pending.shapes), edits, pixels, pending.delays, pending.notes))
            del self._pending[track]
        self._flushed_ops, self._flushed_work = self.ops, self._work

    def _write_record(self, record: Record, spare_bytes: int = _CLOSING_BYTES) -> None:
        chunk = records.framed(record.KIND, msgspec.msgpack.encode(record))
        if self._bytes + len(chunk) + spare_bytes > limits.REPLAY_BYTES:
            raise limits.exceeded(f"the recording would be larger than the limit of {limits.REPLAY_BYTES >> 20} MiB")
        self._write(chunk)

    def _write(self, data: bytes) -> None:
        self._file.write(data)
        self._digest.update(data)
        self._bytes += len(data)


def write_recording(replay: Replay, path: Path) -> None:
    with atomic_writer(path) as file:
        writer = Writer(file, replay.start, replay.artwork)
        for track in replay.tracks:
            writer.add_track(track)
        for op in replay.ops():
            # An op's time counts from the start of the replay, but it is stored from the start of its track.
            time = None if op.time is None else op.time - replay.start_offset(replay.tracks[op.track])
            with errors_at_op(op.number, replay.name):
                writer.add(op.track, op.edits, time, op.note)
        writer.close(replay.sources)
