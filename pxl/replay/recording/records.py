"""A recording's form: a magic, a version, and chunks that each carry their own checksums.

A chunk holds a record, which is a MessagePack map without the keys that are at their default.
"""

import struct
import zlib
from collections.abc import Iterator
from typing import Annotated, ClassVar, NamedTuple, TypeVar

import msgspec
import numpy as np

from pxl import limits
from pxl.color.pixels import clear_hidden_colors, size_of
from pxl.diagnostics import PxlError
from pxl.formats import zstd
from pxl.replay.model import PriorWork
from pxl.semantics.drawing import Pixels

MAGIC = b"\x89PXLR\r\n\x1a"
VERSION = 1
OPENING = MAGIC + VERSION.to_bytes(2, "little")
# The length has a checksum of its own, so that a damaged one is not taken for a file that was cut short.
_HEAD = struct.Struct("<cI")  # A chunk starts with one byte for its kind, and four for its payload's length.
_CHECKSUM_BYTES = 4
SEAL = b"S"  # The kind of the last chunk of a closed recording. It holds the SHA-256 of all before it.
_T = TypeVar("_T")
# Times stay far enough inside 64 bits that a million of them can be added up.
LONGEST_DELAY = 1 << 42
Side = Annotated[int, msgspec.Meta(ge=1, le=limits.SPRITE_SIDE)]
Count = Annotated[int, msgspec.Meta(ge=0, le=limits.REPLAY_OPS)]
Delay = Annotated[int, msgspec.Meta(ge=0, le=LONGEST_DELAY)]
Moment = Annotated[int, msgspec.Meta(ge=-(1 << 47), le=1 << 47)]


class Chunk(NamedTuple):
    kind: bytes
    payload: memoryview
    start: int
    end: int


def damaged(cause: str, suggestion: str = "copy it again from where it was made") -> PxlError:
    return PxlError(f"this recording is damaged: {cause}", suggestion, rule="unreadable_file")


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "little")


def framed(kind: bytes, payload: bytes) -> bytes:
    head = _HEAD.pack(kind, len(payload))
    return head + _checksum(head) + payload + _checksum(payload)


def _check_opening(data: bytes) -> None:
    """Raise PxlError unless the data starts with the magic and a version that this pxl reads."""
    if not data.startswith(MAGIC):
        if data.startswith(b"\x89PXLR") and len(data) >= len(MAGIC):  # Only the line ends in the magic are wrong.
            raise damaged("its line ends were converted", 'copy it as binary; for git, add "*.pxlr binary"')
        raise PxlError("this is not a pxl recording" if data else "this file is empty", rule="unreadable_file")
    version = int.from_bytes(data[len(MAGIC) : len(OPENING)], "little")
    if version > VERSION:
        message = f"this is a version {version} recording, and this pxl reads up to version {VERSION}"
        raise PxlError(message, "upgrade pxl", rule="unreadable_file")
    if version == 0:
        raise damaged("it has no version")


def chunks(data: bytes) -> Iterator[Chunk]:
    """Yield the complete chunks. Stop quietly at a last chunk that was still being written."""
    _check_opening(data)
    view = memoryview(data)
    # After a power cut, a file system may leave zeros in place of the last bytes.
    written_length = len(data.rstrip(b"\0"))
    start = len(OPENING)
    while start + _HEAD.size + _CHECKSUM_BYTES <= len(data):
        kind, length = _HEAD.unpack_from(data, start)
        payload_start = start + _HEAD.size + _CHECKSUM_BYTES
        is_head_sound = _has_checksum(view, start, _HEAD.size)
        # A damaged head's length cannot be trusted, so such a chunk is taken to end with its head.
        end = payload_start + length + _CHECKSUM_BYTES if is_head_sound else payload_start
        if not (is_head_sound and _has_checksum(view, payload_start, length)):
            if end > written_length:  # The chunk is unfinished, not damaged.
                return
            remedy = f"copy it again, or keep only its first {start:,} bytes, which are whole"
            raise damaged(f"the chunk at byte {start:,} fails its checksum", remedy)
        yield Chunk(kind, view[payload_start : payload_start + length], start, end)
        start = end


def _has_checksum(view: memoryview, start: int, length: int) -> bool:
    """Return whether the `length` bytes at `start` are followed by their checksum."""
    end = start + length
    return view[end : end + _CHECKSUM_BYTES] == _checksum(view[start:end])


def decoded(data: bytes | memoryview, kind: type[_T]) -> _T:
    """Decode MessagePack as the type `kind`. A PxlError gives only the cause, and the caller adds the place."""
    try:
        return msgspec.msgpack.decode(data, type=kind)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise PxlError(f"it is malformed ({str(error)[:100]})") from None


def unpacked_exactly(data: bytes, size: int) -> bytes:
    raw = zstd.decompress(data, size) if data else b""
    if len(raw) != size:
        raise PxlError(f"its pixels take {len(raw):,} bytes, not {size:,}")
    return raw


class Record(msgspec.Struct, omit_defaults=True):
    KIND: ClassVar[bytes]


class CompressedCanvas(Record):
    width: Side
    height: Side
    pixels: bytes = b""  # Empty if every pixel is transparent.

    @classmethod
    def of(cls, pixels: Pixels) -> "CompressedCanvas":
        return cls(*size_of(pixels), zstd.compress(pixels.tobytes()) if pixels.any() else b"")

    def unpacked(self) -> Pixels:
        if not self.pixels:
            return np.zeros((self.height, self.width, 4), np.uint8)
        try:
            raw = unpacked_exactly(self.pixels, 4 * self.width * self.height)
        except PxlError as error:
            raise damaged(f"a stored canvas: {error.message}") from None
        return clear_hidden_colors(np.frombuffer(raw, np.uint8).reshape(self.height, self.width, 4).copy())


class Header(Record):
    KIND = b"H"
    canvas: CompressedCanvas
    artwork: str | None = None


class TrackHead(Record):
    KIND = b"T"
    author: str | None = None
    address: str | None = None
    shared: bool = False
    started: Moment | None = None


class Block(Record):
    """Some ops of one track. `edits` and `pixels` are compressed, and are unpacked only to be played."""

    KIND = b"F"
    track: Count
    count: Annotated[int, msgspec.Meta(ge=1, le=limits.REPLAY_OPS)]
    edits: bytes
    pixels: bytes = b""
    delays: list[Delay] = []  # Each op's time since the one before it.
    notes: dict[Count, str] = {}


class Keyframe(Record):
    KIND = b"K"
    ops: Count
    canvas: CompressedCanvas


class Claims(Record):
    KIND = b"C"
    ops: int
    width: int
    height: int
    colors: int
    picture_sha256: Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
    sources: list[PriorWork] | None = None


RECORDS: dict[bytes, type[Record]] = {kind.KIND: kind for kind in (Header, TrackHead, Block, Keyframe, Claims)}
