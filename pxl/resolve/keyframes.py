"""Keyframes to moments: when the picture changes, and how it stands then. Nothing is drawn here."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pxl import limits
from pxl.language.keyframes import Keyframes, Pose
from pxl.semantics.easing import Easing, Steps

Numbers = Sequence[float]
_ADVICE = "shorten it, or lower its fps"


class Moment(NamedTuple):
    sprite: str
    pose: Pose
    opacity: float
    duration: int


class _Track:
    """One property. It runs between the keys that give it; the first and the last key give its default."""

    def __init__(self, times: Sequence[int], given: Sequence[Numbers | None], default: Numbers) -> None:
        kept = [index for index, value in enumerate(given) if value or index in (0, len(given) - 1)]
        self.times = [times[index] for index in kept]
        self.values = [given[index] or default for index in kept]

    def moves(self, time: float) -> tuple[int, int] | None:
        """The start and the end of the change that is under way."""
        index = bisect_right(self.times, time)
        if 0 < index < len(self.times) and self.values[index - 1] != self.values[index]:
            return self.times[index - 1], self.times[index]
        return None

    def held(self, time: float) -> Numbers:
        return self.values[max(0, bisect_right(self.times, time) - 1)]

    def at(self, time: float, easing: Easing) -> Numbers:
        if not (change := self.moves(time)):
            return self.held(time)
        start, end = change
        progress = easing((time - start) / (end - start))
        return [round(old + (new - old) * progress, 6) for old, new in zip(self.held(start), self.held(end))]


def moments(keyframes: Keyframes, *, loop: bool) -> list[list[Moment]]:
    """A list for each key. The durations add up to that of the whole."""
    keys, total, easing = keyframes.keys, keyframes.duration, keyframes.easing
    limits.check_frame_count(len(keys))
    times = [round(key.share * total) for key in keys]
    tracks = transform, opacity, offset = (
        _Track(times, [key.transform for key in keys], Pose()),
        _Track(times, [None if key.opacity is None else (key.opacity,) for key in keys], (1,)),
        _Track(times, [key.offset for key in keys], (0, 0)),
    )
    sprites: list[str] = []
    for key in keys:
        sprites.append(key.sprite.name if key.sprite else sprites[-1])

    def moment(index: int, time: float, duration: int) -> Moment:
        pose, held = Pose(*transform.at(time, easing)), Pose(*transform.held(time))
        dx, dy = offset.at(time, easing)
        pose = pose._replace(x=pose.x + dx, y=pose.y + dy, flip_x=held.flip_x, flip_y=held.flip_y)
        return Moment(sprites[index], pose, min(1, max(0, opacity.at(time, easing)[0])), duration)

    # A key at 100% has no time of its own. It is given some where it would otherwise never be seen.
    ends, last = [*times[1:], total], len(keys) - 1
    rest = 0
    if last and times[last] == total and (not loop or sprites[last] not in (sprites[0], sprites[last - 1])):
        rest = min(round(keyframes.sample_time), (total - times[last - 1]) // 2)
    made: list[list[Moment]] = []
    count = 0
    for index, (start, end) in enumerate(zip([0, *times[1:]], ends)):
        stop = end - rest if index == last - 1 else end
        cuts = sorted({start, stop, *(cut for cut in _cuts(keyframes, tracks, start, end) if start < cut < stop)})
        limits.check_frame_count(count := count + len(cuts) - 1, _ADVICE)
        # A step is read in its middle, as its start was rounded to a whole millisecond.
        made.append([moment(index, (a + b) / 2 if isinstance(easing, Steps) else a, b - a) for a, b in pairwise(cuts)])
    if rest:
        made[last] = [moment(last, total, rest)]
    return made


def _cuts(keyframes: Keyframes, tracks: Sequence[_Track], start: int, end: int) -> Iterator[int]:
    """The times from one key to the next at which a new frame may begin."""
    for change in filter(None, (track.moves(max(start, track.times[0])) for track in tracks)):
        if isinstance(keyframes.easing, Steps):
            (first, last), count = change, keyframes.easing.stops
            steps = range(
                max(0, (start - first) * count // (last - first)), (end - first) * count // (last - first) + 1
            )
        else:
            first, last = max(start, change[0]), end
            count = max(1, round((last - first) / keyframes.sample_time))
            limits.check_frame_count(count, _ADVICE)
            steps = range(count)
        yield from (round(first + (last - first) * step / count) for step in steps)
