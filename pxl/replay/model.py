"""The model of a replay in any format: a starting canvas, and tracks of frames, each holding edits.

Edits hold the pixels that resulted, never the tool that made them, so nothing is blended on playback.
Every fully transparent pixel is (0, 0, 0, 0). Times are in milliseconds. Here a frame is the edits of one op.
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
# A frame can be iterated many times. It may be decoded only when it is iterated, which can raise PxlError.
Frame = Iterable[Edit]


@dataclass(frozen=True, eq=False)
class Track:
    """What one author did."""

    frames: Sequence[Frame]
    author: str | None = None
    times: Sequence[int] = ()  # Each frame's time since `started`, in order. Empty if none were recorded.
    started: int | None = None  # On the wall clock, since 1970 in UTC.
    address: str | None = None  # The author's e-mail.
    is_shared: bool = False  # The author opted in to bundles.
    notes: Mapping[int, str] = field(default_factory=dict)  # Such as commit messages, by the index of their frame.


class Op(NamedTuple):
    """A frame in its place among those of all tracks."""

    number: int  # Ops are numbered from 1, so the canvas "at K" is the canvas after op K.
    author: str | None
    time: int | None  # Since the replay started.
    edits: Frame
    track: int  # Its index in `Replay.tracks`.
    note: str | None


@dataclass(frozen=True)
class Source:
    """Work that a recording builds on, besides that of its authors. With only a reason, its origin is unknown."""

    reason: str  # Such as "it resembles art/hero.png of commit 3f2a9c1".
    person: str | None = None
    picture_sha256: str | None = None  # A picture of no known author, which another recording may end in.


class Figures(NamedTuple):
    """The figures of a replay's last canvas. A closed recording claims these, and `verify` checks them."""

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
    sources: Sequence[Source] | None = None  # None if nobody looked for them.

    def __len__(self) -> int:
        return sum(len(track.frames) for track in self.tracks)

    @cached_property
    def started(self) -> int | None:
        return min((track.started for track in self.tracks if track.started is not None), default=None)

    @property
    def authors(self) -> list[str]:
        return list(dict.fromkeys(track.author for track in self.tracks if track.author is not None))

    @property
    def duration(self) -> int | None:
        ends = [self.start_offset(track) + int(track.times[-1]) for track in self.tracks if len(track.times)]
        return max(ends, default=None)

    def start_offset(self, track: Track) -> int:
        """Return how long after the replay this track started."""
        return 0 if track.started is None or self.started is None else track.started - self.started

    @cached_property
    def _play_order(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return each op's track index and frame index. Ops play in order of time, and on a tie in order of track."""
        times, track_indexes, frame_indexes = [], [], []
        for track_index, track in enumerate(self.tracks):
            count = len(track.frames)
            own_times = track.times if len(track.times) else [0] * count
            times.append(np.array(own_times, np.int64) + self.start_offset(track))
            track_indexes.append(np.full(count, track_index))
            frame_indexes.append(np.arange(count))
        order = np.concatenate(times).argsort(kind="stable")
        return np.concatenate(track_indexes)[order], np.concatenate(frame_indexes)[order]

    def op(self, number: int) -> Op:
        if len(self.tracks) == 1:
            track_index, index = 0, number - 1
        else:
            track_indexes, frame_indexes = self._play_order
            track_index, index = int(track_indexes[number - 1]), int(frame_indexes[number - 1])
        track = self.tracks[track_index]
        time = self.start_offset(track) + int(track.times[index]) if len(track.times) else None
        return Op(number, track.author, time, track.frames[index], track_index, track.notes.get(index))

    def clock(self, number: int) -> int:
        """Return when the canvas after op `number` was saved, in milliseconds since 1970."""
        elapsed = self.op(number).time if number else 0
        return (self.started or 0) + (elapsed or 0)

    def ops(self, after: int = 0, until: int | None = None) -> Iterator[Op]:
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
        frames_by_track: dict[int, list[Frame]] = {
            index: [] for index, track in enumerate(self.tracks) if track.author == author
        }
        resizes: list[Edit] = []
        for op in self.ops():
            if op.track in frames_by_track:
                frames_by_track[op.track].append([*resizes, *op.edits] if resizes else op.edits)
                resizes = []
            else:
                resizes += [Resize(edit.width, edit.height) for edit in op.edits if isinstance(edit, Resize)]
        own_tracks = [replace(self.tracks[index], frames=own_frames) for index, own_frames in frames_by_track.items()]
        sources = self.sources
        if sources is not None and len(own_tracks) < len(self.tracks):
            sources = [*sources, Source("it is one author's part of a recording by several")]
        return replace(self, tracks=own_tracks, keyframes={}, claims=None, sources=sources)
