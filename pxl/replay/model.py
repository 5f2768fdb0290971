"""The model of a replay in any format: a starting canvas, and tracks of ops, each holding edits.

Edits hold the pixels that resulted, never the tool that made them, so nothing is blended on playback.
Every fully transparent pixel is (0, 0, 0, 0). Times are in milliseconds.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Size
from pxl.diagnostics import Finding, PxlError, counted, listed, quoted
from pxl.geometry.mask import Ints
from pxl.semantics.drawing import Pixels


class Put(NamedTuple):
    """Overwrite a rectangle, alpha included. What lies off the canvas is dropped."""

    x: int
    y: int
    pixels: Pixels


class Dots(NamedTuple):
    """Overwrite single pixels, each named once. Those off the canvas are dropped."""

    xs: Ints
    ys: Ints
    colors: NDArray[np.uint8]  # One row of RGBA for each pixel.


class Resize(NamedTuple):
    """Replace the canvas with one of this size, with `pixels` (or else the old canvas) at its top left."""

    width: int
    height: int
    pixels: Pixels | None = None


Edit = Put | Dots | Resize
# The edits of one op can be iterated many times. They may be decoded only then, which can raise PxlError.
Edits = Iterable[Edit]


@dataclass(frozen=True, eq=False)
class Track:
    """What one author did."""

    ops: Sequence[Edits]
    author: str | None = None
    times: Sequence[int] = ()  # Each op's time since `started`, in order. Empty if none were recorded.
    started: int | None = None  # On the wall clock, since 1970 in UTC.
    address: str | None = None  # The author's e-mail.
    is_shared: bool = False  # The author opted in to bundles.
    notes: Mapping[int, str] = field(default_factory=dict)  # Commit messages and the like, by their op's index.


class Op(NamedTuple):
    """An op in its place among those of all tracks."""

    number: int  # Ops are numbered from 1, so the canvas "at K" is the canvas after op K.
    author: str | None
    time: int | None  # Since the replay started.
    edits: Edits
    track: int  # Its index in `Replay.tracks`.
    note: str | None


@dataclass(frozen=True)
class PriorWork:
    """Work that a recording builds on, besides that of its authors. With only a reason, its origin is unknown."""

    reason: str  # For example, "it resembles art/hero.png of commit 3f2a9c1".
    person: str | None = None
    picture_sha256: str | None = None  # A picture of no known author. It may be another recording's last canvas.


class Figures(NamedTuple):
    """Numbers that describe a replay's last canvas. A closed recording claims these, and `verify` checks them."""

    ops: int
    size: Size
    colors: int
    picture_sha256: str


@dataclass(frozen=True, eq=False)
class Replay:
    name: str  # Its file or address, for messages.
    format: str
    start: Pixels
    tracks: Sequence[Track]
    warnings: Sequence[Finding] = ()
    is_size_guessed: bool = False
    # The canvases that the file stores: for an op's number, a function that unpacks the canvas after that op.
    keyframes: Mapping[int, Callable[[], Pixels]] = field(default_factory=dict)
    artwork: str | None = None  # The name of the file that was recorded, without its folder.
    claims: Figures | None = None
    is_closed: bool = True
    sources: Sequence[PriorWork] | None = None  # The work that it builds on. None if nobody looked for any.

    def __len__(self) -> int:
        return sum(len(track.ops) for track in self.tracks)

    @cached_property
    def started(self) -> int | None:
        return min((track.started for track in self.tracks if track.started is not None), default=None)

    @property
    def authors(self) -> list[str]:
        return list(dict.fromkeys(track.author for track in self.tracks if track.author is not None))

    @property
    def duration(self) -> int | None:
        ends = [self.start_offset(track) + track.times[-1] for track in self.tracks if track.times]
        return max(ends, default=None)

    def start_offset(self, track: Track) -> int:
        """Return how long after the replay this track started."""
        return 0 if track.started is None or self.started is None else track.started - self.started

    @cached_property
    def _play_order(self) -> list[tuple[int, int, int]]:
        """Return each op's time, its track's index and its index in that track. Ops play in the order of these."""
        timed_ops = []
        for track_index, track in enumerate(self.tracks):
            offset = self.start_offset(track)
            times = track.times or [0] * len(track.ops)  # Ops without times all play at the start of their track.
            timed_ops += [(offset + time, track_index, index) for index, time in enumerate(times)]
        return sorted(timed_ops)

    def op(self, number: int) -> Op:
        if len(self.tracks) == 1:  # One track is already in order, which saves sorting its ops.
            track_index, index = 0, number - 1
        else:
            _, track_index, index = self._play_order[number - 1]
        track = self.tracks[track_index]
        time = self.start_offset(track) + track.times[index] if track.times else None
        return Op(number, track.author, time, track.ops[index], track_index, track.notes.get(index))

    def clock(self, number: int) -> int:
        """Return when the canvas after op `number` was saved, in milliseconds since 1970."""
        elapsed = self.op(number).time if number > 0 else 0
        return (self.started or 0) + (elapsed or 0)

    def ops(self, after: int = 0, until: int | None = None) -> Iterator[Op]:
        """Return the ops that follow op `after`, up to and including op `until`, or to the end if that is None."""
        return map(self.op, range(after + 1, self.position(until) + 1))

    def position(self, at: int | None) -> int:
        """Return `at`, or the last op's number if it is None. Raises PxlError if there is no such op."""
        if at is not None and not 0 <= at <= len(self):
            raise PxlError(f"there is no op {at:,}: it has {counted(len(self), 'op')}", f"use --at 0 to {len(self)}")
        return len(self) if at is None else at

    def only(self, author: str) -> "Replay":
        """Return a replay of one author's ops, on the same starting canvas."""
        if author not in self.authors:
            known = f"its tracks are {listed(self.authors)}" if self.authors else "this replay names no authors"
            raise PxlError(f"no track is by {quoted(author)}", known)
        # The others' changes of size are kept, or this author's pixels could fall off the canvas.
        own_indexes = [index for index, track in enumerate(self.tracks) if track.author == author]
        ops_by_track: dict[int, list[Edits]] = {index: [] for index in own_indexes}
        resizes: list[Edit] = []  # The others' resizes since this author's last op.
        for op in self.ops():
            if op.track in ops_by_track:  # The op is this author's.
                ops_by_track[op.track].append([*resizes, *op.edits] if resizes else op.edits)
                resizes = []
            else:
                resizes += [Resize(edit.width, edit.height) for edit in op.edits if isinstance(edit, Resize)]
        own_tracks = [replace(self.tracks[index], ops=ops) for index, ops in ops_by_track.items()]
        sources = self.sources
        if sources is not None and len(own_tracks) < len(self.tracks):
            sources = [*sources, PriorWork("it is one author's part of a recording by several")]
        return replace(self, tracks=own_tracks, keyframes={}, claims=None, sources=sources)
