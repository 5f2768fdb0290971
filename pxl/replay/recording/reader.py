"""Reading a recording. Opening it reads only its structure; a block's pixels are unpacked when it is played."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from pxl import limits
from pxl.diagnostics import PxlError, counted
from pxl.replay.findings import not_closed
from pxl.replay.model import Edit, Figures, PriorWork, Replay, Track
from pxl.replay.recording import records
from pxl.replay.recording.edits import Unpacked
from pxl.replay.recording.records import Block, Chunk, Claims, Header, Keyframe, TrackHead, damaged
from pxl.semantics.drawing import Pixels

FORMAT = "pxlr-v1"
_CACHED_WORK = 8 << 20  # About 32 MB of unpacked blocks.


class _BlockCache:
    """Unpacks blocks, keeps the most recently used, and limits their work, which is the pixels that they write."""

    def __init__(self) -> None:
        self._cached: dict[int, Unpacked] = {}  # The least recently used block comes first.
        self._counted: set[int] = set()  # The ids of the blocks whose work is already in `_total_work`.
        self._cached_work = self._total_work = 0

    def unpack(self, block: Block) -> Unpacked:
        block_id = id(block)
        if unpacked := self._cached.pop(block_id, None):
            self._cached[block_id] = unpacked  # This moves it to the end.
            return unpacked
        try:
            unpacked = Unpacked.of(block)
        except PxlError as error:
            raise damaged(f"a block of frames: {error.message}") from None
        if block_id not in self._counted:
            limits.check_replay_work(self._total_work + unpacked.work)
            self._total_work += unpacked.work
            self._counted.add(block_id)
        # Drop old blocks, but keep the latest one however large it is, as two tracks may take turns.
        while self._cached_work > _CACHED_WORK and len(self._cached) > 1:
            oldest = next(iter(self._cached))
            self._cached_work -= self._cached.pop(oldest).work
        self._cached[block_id] = unpacked
        self._cached_work += unpacked.work
        return unpacked


@dataclass(eq=False, slots=True)
class _StoredOp:
    """The edits of one op, which are unpacked only when they are iterated."""

    cache: _BlockCache
    block: Block
    index: int

    def __iter__(self) -> Iterator[Edit]:
        return iter(self.cache.unpack(self.block).edits(self.index))


def _track(head: TrackHead, blocks: list[Block], cache: _BlockCache) -> Track:
    ops: list[_StoredOp] = []
    notes: dict[int, str] = {}
    for block in blocks:
        block_start = len(ops)
        notes |= {block_start + index: note for index, note in block.notes.items()}
        ops += [_StoredOp(cache, block, index) for index in range(block.count)]
    times = list(accumulate(delay for block in blocks for delay in block.delays))
    return Track(ops, head.author, times, head.started, head.address, head.shared, notes)


class _Contents:
    """What the chunks of a recording have said so far."""

    def __init__(self) -> None:
        self.header: Header | None = None
        self.claims: Figures | None = None
        self.sources: list[PriorWork] | None = None
        self.tracks: list[tuple[TrackHead, list[Block]]] = []
        self.keyframes: dict[int, Callable[[], Pixels]] = {}
        self.ops = 0

    def add(self, chunk: Chunk) -> None:
        """Take in the next chunk. A PxlError gives only the cause, and the caller adds the place."""
        if chunk.kind not in records.RECORDS:
            raise PxlError("it is of no known kind")
        record = records.decoded(chunk.payload, records.RECORDS[chunk.kind])
        is_first, is_header = self.header is None, isinstance(record, Header)
        lacks_header = is_first and not is_header
        is_second_header = is_header and not is_first
        follows_claims = self.claims is not None  # The claims must be the last record.
        if lacks_header or is_second_header or follows_claims:
            raise PxlError("it is out of place")
        match record:
            case Header() as header:
                self.header = header
            case TrackHead() as head:
                self.tracks.append((head, []))
            case Block() as block if block.track < len(self.tracks):
                _, blocks = self.tracks[block.track]
                blocks.append(block)
                is_timed = bool(blocks[0].delays)  # Either all the ops of a track have times, or none has.
                expected_delays = block.count if is_timed else 0
                has_stray_note = any(index >= block.count for index in block.notes)
                if len(block.delays) != expected_delays or has_stray_note:
                    raise PxlError("its times or notes do not match its frames")
                self.ops += block.count
            case Keyframe() as keyframe if 0 < keyframe.ops <= self.ops:
                self.keyframes[keyframe.ops] = keyframe.canvas.unpacked  # The method is called only when needed.
            case Claims() as claims:
                size = claims.width, claims.height
                self.claims = Figures(claims.ops, size, claims.colors, claims.picture_sha256.hex())
                self.sources = claims.sources
            case _:
                raise PxlError("it refers to a track or an op that does not come before it")


def _check_seal(seal: Chunk, data: bytes, contents: _Contents) -> None:
    sealed_bytes = memoryview(data)[: seal.start]
    if seal.payload != hashlib.sha256(sealed_bytes).digest():
        raise damaged("its SHA-256 does not match: it was changed after it was closed")
    if contents.claims is None:
        raise damaged("it is closed, but claims no figures")
    if extra := len(data) - seal.end:
        raise damaged(f"it has {counted(extra, 'byte')} after its end", f"keep only its first {seal.end:,} bytes")


def read_recording(data: bytes, name: str) -> Replay:
    """Return the replay that a recording's bytes hold. A recording without a seal opens, with a warning."""
    contents = _Contents()
    is_closed = False
    for chunk in records.chunks(data):
        if chunk.kind == records.SEAL:
            _check_seal(chunk, data, contents)
            is_closed = True
            break
        try:
            contents.add(chunk)
        except PxlError as error:
            raise damaged(f"the chunk at byte {chunk.start:,}: {error.message}") from None
        limits.check_replay_length(contents.ops, tracks=len(contents.tracks))
    if contents.header is None:
        raise damaged("it ends before its first canvas")
    cache = _BlockCache()
    return Replay(
        name,
        FORMAT,
        contents.header.canvas.unpacked(),
        [_track(head, blocks, cache) for head, blocks in contents.tracks],
        warnings=[] if is_closed else [not_closed(name)],
        keyframes=contents.keyframes,
        artwork=contents.header.artwork,
        claims=contents.claims,
        is_closed=is_closed,
        sources=contents.sources,
    )
