"""What the chunks of a recording hold. Each is a MessagePack map, without the keys that are at their default."""

from typing import Annotated, ClassVar, TypeVar

import msgspec
import numpy as np

from pxl import limits
from pxl.color.pixels import cleared, size_of
from pxl.diagnostics import PxlError
from pxl.formats import zstd
from pxl.replay.model import Source
from pxl.replay.recording.chunks import damaged
from pxl.semantics.drawing import Pixels

SEAL = b"S"
_T = TypeVar("_T")
# Times stay far enough inside 64 bits that a million of them can be added up.
LONGEST = 1 << 42
Side = Annotated[int, msgspec.Meta(ge=1, le=limits.SPRITE_SIDE)]
Count = Annotated[int, msgspec.Meta(ge=0, le=limits.REPLAY_OPS)]
Delay = Annotated[int, msgspec.Meta(ge=0, le=LONGEST)]
Moment = Annotated[int, msgspec.Meta(ge=-(1 << 47), le=1 << 47)]


def decoded(data: bytes | memoryview, kind: type[_T]) -> _T:
    """The error gives the cause alone."""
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


class Image(Record):
    width: Side
    height: Side
    pixels: bytes = b""  # Left out where all are transparent.

    @classmethod
    def of(cls, pixels: Pixels) -> "Image":
        return cls(*size_of(pixels), zstd.compress(pixels.tobytes()) if pixels.any() else b"")

    def unpacked(self) -> Pixels:
        if not self.pixels:
            return np.zeros((self.height, self.width, 4), np.uint8)
        try:
            raw = unpacked_exactly(self.pixels, 4 * self.width * self.height)
        except PxlError as error:
            raise damaged(f"a stored canvas: {error.message}") from None
        return cleared(np.frombuffer(raw, np.uint8).reshape(self.height, self.width, 4).copy())


class Header(Record):
    KIND = b"H"
    canvas: Image
    artwork: str | None = None


class TrackHead(Record):
    KIND = b"T"
    author: str | None = None
    address: str | None = None
    shared: bool = False
    started: Moment | None = None


class Block(Record):
    """Frames of one track. All but `edits` and `pixels` is read on opening."""

    KIND = b"F"
    track: Count
    count: Annotated[int, msgspec.Meta(ge=1, le=limits.REPLAY_OPS)]
    edits: bytes
    pixels: bytes = b""
    delays: list[Delay] = []  # Each frame's time since the one before it.
    notes: dict[Count, str] = {}


class Keyframe(Record):
    KIND = b"K"
    ops: Count
    canvas: Image


class Claims(Record):
    KIND = b"C"
    ops: int
    width: int
    height: int
    colors: int
    picture_sha256: Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
    sources: list[Source] | None = None


RECORDS: dict[bytes, type[Record]] = {kind.KIND: kind for kind in (Header, TrackHead, Block, Keyframe, Claims)}
