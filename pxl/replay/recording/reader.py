"""Reading a recording. Opening it reads only its structure; a block's pixels are unpacked when it is played."""

import hashlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from pxl import limits
from pxl.diagnostics import PxlError, counted
from pxl.replay.findings import not_closed
from pxl.replay.model import Edit, Figures, Frame, Replay, Source, Track
from pxl.replay.recording.edits import Unpacked
from pxl.replay.recording.records import (
    RECORDS,
    SEAL,
    Block,
    Chunk,
    Claims,
    Header,
    Keyframe,
    TrackHead,
    chunks,
    damaged,
    decoded,
)
from pxl.semantics.drawing import Pixels

FORMAT = "pxlr-v1"
_CACHED_WORK = 8 << 20  # About 32 MB of unpacked blocks.


class _BlockCache:
    """Unpacks blocks, and keeps the most recently used, as tracks take turns. It enforces the limit on work."""

    def __init__(self) -> None:
        self._cached: dict[int, Unpacked] = {}  # The least recently used block comes first.
        self._counted: set[int] = set()
        self._cached_work = self._total_work = 0

    def unpack(self, block: Block) -> Unpacked:
        key = id(block)
        if unpacked := self._cached.pop(key, None):
            self._cached[key] = unpacked  # This moves it to the end.
            return unpacked
        try:
            unpacked = Unpacked.of(block)
        except PxlError as error:
            raise damaged(f"a block of frames: {error.message}") from None
        if key not in self._counted:
            limits.check_replay_work(self._total_work + unpacked.work)
            self._total_work += unpacked.work
            self._counted.add(key)
        while self._cached_work > _CACHED_WORK and len(self._cached) > 1:
            oldest = next(iter(self._cached))
            self._cached_work -= self._cached.pop(oldest).work
        self._cached[key] = unpacked
        self._cached_work += unpacked.work
        return unpacked


@dataclass(eq=False, slots=True)
class _Frame:
    cache: _BlockCache
    block: Block
    index: int

    def __iter__(self) -> Iterator[Edit]:
        return iter(self.cache.unpack(self.block).edits(self.index))


@dataclass(eq=False)
class _TrackFrames(Sequence[Frame]):
    """The frames of one track, which are spread over its blocks."""

    head: TrackHead
    cache: _BlockCache
    blocks: list[Block] = field(default_factory=list)
    block_starts: list[int] = field(default_factory=list)  # The index of each block's first frame.
    length: int = 0

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        index = range(self.length)[index]  # This resolves a negative index, and raises IndexError as a list does.
        block_index = bisect_right(self.block_starts, index) - 1
        return _Frame(self.cache, self.blocks[block_index], index - self.block_starts[block_index])

    def add(self, block: Block) -> None:
        first_block = self.blocks[0] if self.blocks else block
        expected_delays = block.count if first_block.delays else 0  # Either all frames have times, or none has.
        if len(block.delays) != expected_delays or any(index >= block.count for index in block.notes):
            raise PxlError("its times or notes do not match its frames")
        self.blocks.append(block)
        self.block_starts.append(self.length)
        self.length += block.count

    def track(self) -> Track:
        times = list(accumulate(delay for block in self.blocks for delay in block.delays))
        notes: dict[int, str] = {}
        for start, block in zip(self.block_starts, self.blocks):
            notes |= {start + index: note for index, note in block.notes.items()}
        return Track(self, self.head.author, times, self.head.started, self.head.address, self.head.shared, notes)


class _Contents:
    """What the chunks of a recording have said so far."""

    def __init__(self) -> None:
        self.header: Header | None = None
        self.claims: Figures | None = None
        self.sources: list[Source] | None = None
        self.tracks: list[_TrackFrames] = []
        self.keyframes: dict[int, Callable[[], Pixels]] = {}
        self.cache = _BlockCache()
        self.ops = 0

    def add(self, chunk: Chunk) -> None:
        """Take in the next chunk. A PxlError gives only the cause, and the caller adds the place."""
        if chunk.kind not in RECORDS:
            raise PxlError("it is of no known kind")
        record = decoded(chunk.payload, RECORDS[chunk.kind])
        is_first = self.header is None
        # The header must come first and only there, and nothing may follow the claims.
        if isinstance(record, Header) != is_first or self.claims:
            raise PxlError("it is out of place")
        match record:
            case Header() as header:
                self.header = header
            case TrackHead() as head:
                self.tracks.append(_TrackFrames(head, self.cache))
            case Block() as block if block.track < len(self.tracks):
                self.tracks[block.track].add(block)
                self.ops += block.count
            case Keyframe() as keyframe if 0 < keyframe.ops <= self.ops:
                self.keyframes[keyframe.ops] = keyframe.canvas.unpacked
            case Claims() as claims:
                size = claims.width, claims.height
                self.claims = Figures(claims.ops, size, claims.colors, claims.picture_sha256.hex())
                self.sources = claims.sources
            case _:
                raise PxlError("it refers to a track or an op that does not come before it")


def _check_seal(seal: Chunk, data: bytes, contents: _Contents) -> None:
    if seal.payload != hashlib.sha256(memoryview(data)[: seal.start]).digest():
        raise damaged("its SHA-256 does not match: it was changed after it was closed")
    if contents.claims is None:
        raise damaged("it is closed, but claims no figures")
    if extra := len(data) - seal.end:
        raise damaged(f"it has {counted(extra, 'byte')} after its end", f"keep only its first {seal.end:,} bytes")


def read_recording(data: bytes, name: str) -> Replay:
    """Return the replay that a recording's bytes hold. A recording without a seal opens, with a warning."""
    contents = _Contents()
    is_closed = False
    for chunk in chunks(data):
        if chunk.kind == SEAL:
            _check_seal(chunk, data, contents)
            is_closed = True
            break
        try:
            contents.add(chunk)
        except PxlError as error:
            raise damaged(f"the chunk at byte {chunk.start:,}: {error.message}") from None
        limits.check_replay_length(contents.ops, len(contents.tracks))
    if contents.header is None:
        raise damaged("it ends before its first canvas")
    return Replay(
        name,
        FORMAT,
        contents.header.canvas.unpacked(),
        [frames.track() for frames in contents.tracks],
        warnings=[] if is_closed else [not_closed(name)],
        keyframes=contents.keyframes,
        artwork=contents.header.artwork,
        claims=contents.claims,
        is_closed=is_closed,
        sources=contents.sources,
    )
