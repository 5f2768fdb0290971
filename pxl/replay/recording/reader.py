"""A recording to the model. Opening reads its structure; a block's pixels are unpacked when it is played."""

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
_KEPT_WORK = 8 << 20  # About 32 MB of unpacked blocks.


class _Unpacker:
    """Keeps the blocks used last, since tracks take turns, and bounds the work that all of them ask for."""

    def __init__(self) -> None:
        self._kept: dict[int, Unpacked] = {}
        self._seen: set[int] = set()
        self._kept_work = self._all_work = 0

    def __call__(self, block: Block) -> Unpacked:
        key = id(block)
        if unpacked := self._kept.pop(key, None):
            self._kept[key] = unpacked
            return unpacked
        try:
            unpacked = Unpacked.of(block)
        except PxlError as error:
            raise damaged(f"a block of frames: {error.message}") from None
        if key not in self._seen:
            limits.check_replay_work(self._all_work + unpacked.work)
            self._all_work += unpacked.work
            self._seen.add(key)
        while self._kept_work > _KEPT_WORK and len(self._kept) > 1:
            self._kept_work -= self._kept.pop(next(iter(self._kept))).work
        self._kept[key] = unpacked
        self._kept_work += unpacked.work
        return unpacked


@dataclass(eq=False, slots=True)
class _Frame:
    unpack: _Unpacker
    block: Block
    index: int

    def __iter__(self) -> Iterator[Edit]:
        return iter(self.unpack(self.block).edits(self.index))


@dataclass(eq=False)
class _Frames(Sequence[Frame]):
    """One track, as its blocks arrive."""

    head: TrackHead
    unpack: _Unpacker
    blocks: list[Block] = field(default_factory=list)
    firsts: list[int] = field(default_factory=list)
    length: int = 0

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        index = range(self.length)[index]
        which = bisect_right(self.firsts, index) - 1
        return _Frame(self.unpack, self.blocks[which], index - self.firsts[which])

    def add(self, block: Block) -> None:
        is_timed = bool((self.blocks[0] if self.blocks else block).delays)
        if len(block.delays) != block.count * is_timed or any(index >= block.count for index in block.notes):
            raise PxlError("its times or notes do not match its frames")
        self.blocks.append(block)
        self.firsts.append(self.length)
        self.length += block.count

    def track(self) -> Track:
        times = list(accumulate(delay for block in self.blocks for delay in block.delays))
        notes = {first + at: note for first, block in zip(self.firsts, self.blocks) for at, note in block.notes.items()}
        return Track(self, self.head.author, times, self.head.started, self.head.address, self.head.shared, notes)


class _Contents:
    def __init__(self) -> None:
        self.header: Header | None = None
        self.claims: Figures | None = None
        self.sources: list[Source] | None = None
        self.tracks: list[_Frames] = []
        self.keyframes: dict[int, Callable[[], Pixels]] = {}
        self.unpack, self.ops = _Unpacker(), 0

    def add(self, chunk: Chunk) -> None:
        """The error gives the cause alone."""
        if chunk.kind not in RECORDS:
            raise PxlError("it is of no known kind")
        match decoded(chunk.payload, RECORDS[chunk.kind]):
            case record if self.claims or isinstance(record, Header) != (self.header is None):
                raise PxlError("it is out of place")
            case Header() as header:
                self.header = header
            case TrackHead() as head:
                self.tracks.append(_Frames(head, self.unpack))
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
    contents, is_closed = _Contents(), False
    for chunk in chunks(data):
        if is_closed := chunk.kind == SEAL:
            _check_seal(chunk, data, contents)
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
