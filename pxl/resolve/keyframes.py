"""Sampling keyframes into moments: which sprite shows, in what pose, and for how long. Nothing is drawn here."""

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
    """One property over time. A keyframe that omits it is skipped, but the first and the last get the default."""

    def __init__(self, times: Sequence[int], given: Sequence[Numbers | None], default: Numbers) -> None:
        """`given` has the property's value at each of the `times`, or None where a keyframe omits it."""
        first_and_last = 0, len(given) - 1
        kept = [index for index, value in enumerate(given) if value or index in first_and_last]
        self.times = [times[index] for index in kept]
        self.values = [given[index] or default for index in kept]

    def change_at(self, time: float) -> tuple[int, int] | None:
        """Return the start and end time of the change that is under way, or None if the value is steady."""
        after = bisect_right(self.times, time)
        before = after - 1
        if before >= 0 and after < len(self.times) and self.values[before] != self.values[after]:
            return self.times[before], self.times[after]
        return None

    def latest_value(self, time: float) -> Numbers:
        """Return the value of the latest keyframe up to `time`, or of the first if all of them come later."""
        return self.values[max(0, bisect_right(self.times, time) - 1)]

    def at(self, time: float, easing: Easing) -> Numbers:
        change = self.change_at(time)
        if not change:
            return self.latest_value(time)
        start, end = change
        progress = easing((time - start) / (end - start))
        old_and_new = zip(self.latest_value(start), self.latest_value(end))
        return [round(old + (new - old) * progress, 6) for old, new in old_and_new]


def moments(keyframes: Keyframes, *, loop: bool) -> list[list[Moment]]:
    """Return the moments of each keyframe, up to the next keyframe. Their durations add up to the whole duration."""
    keys, total, easing = keyframes.keys, keyframes.duration, keyframes.easing
    limits.check_frame_count(len(keys))
    times = [round(key.share * total) for key in keys]
    transform = _Track(times, [key.transform for key in keys], default=Pose())
    offset = _Track(times, [key.offset for key in keys], default=(0, 0))
    # A track holds sequences, so each opacity is wrapped in a tuple.
    opacity = _Track(times, [None if key.opacity is None else (key.opacity,) for key in keys], default=(1,))
    sprites: list[str] = []  # The first keyframe always names a sprite. A later one may keep the sprite before it.
    for key in keys:
        sprites.append(key.sprite.name if key.sprite else sprites[-1])

    def moment(index: int, time: float, duration: int) -> Moment:
        pose = Pose(*transform.at(time, easing))
        keyframe_pose = Pose(*transform.latest_value(time))  # A flip is not eased: it happens at its keyframe.
        dx, dy = offset.at(time, easing)
        pose = pose._replace(x=pose.x + dx, y=pose.y + dy, flip_x=keyframe_pose.flip_x, flip_y=keyframe_pose.flip_y)
        (alpha,) = opacity.at(time, easing)
        return Moment(sprites[index], pose, min(1, max(0, alpha)), duration)

    last_index = len(keys) - 1
    final_duration = _final_duration(keyframes, times, sprites, loop)
    result: list[list[Moment]] = []
    frame_count = 0
    boundaries = [0, *times[1:], total]  # The first keyframe shows from time 0, even if it is written later.
    for index, (start, end) in enumerate(pairwise(boundaries)):
        samples = _sample_times(keyframes, (transform, opacity, offset), start, end)
        if index + 1 == last_index:  # This keyframe ends early, to leave time for the last one.
            end -= final_duration
        cuts = sorted({start, end} | {time for time in samples if start < time < end})
        frame_count += len(cuts) - 1
        limits.check_frame_count(frame_count, _ADVICE)
        result.append([])
        for cut, next_cut in pairwise(cuts):
            # A step is sampled in its middle, because its start was rounded to a whole millisecond.
            time = (cut + next_cut) / 2 if isinstance(easing, Steps) else cut
            result[-1].append(moment(index, time, next_cut - cut))
    if final_duration:
        result[last_index] = [moment(last_index, total, final_duration)]
    return result


def _final_duration(keyframes: Keyframes, times: Sequence[int], sprites: Sequence[str], loop: bool) -> int:
    """Return how long a keyframe at 100% shows, or 0. The keyframe before it is shortened by as much.

    Such a keyframe has no time of its own. It gets some only if it would otherwise never be seen.
    """
    if len(times) < 2 or times[-1] != keyframes.duration:
        return 0
    if loop and sprites[-1] in (sprites[0], sprites[-2]):  # Its sprite is seen just before or just after it anyway.
        return 0
    return min(round(keyframes.sample_time), (times[-1] - times[-2]) // 2)


def _sample_times(keyframes: Keyframes, tracks: Sequence[_Track], start: int, end: int) -> Iterator[int]:
    """Yield the times at which a new frame may begin, between the keyframes at `start` and `end`."""
    for track in tracks:
        first_keyframe_time = track.times[0]  # This is later than `start` if the first keyframe is not at 0%.
        change = track.change_at(max(start, first_keyframe_time))
        if not change:
            continue
        change_start, change_end = change
        if isinstance(keyframes.easing, Steps):
            # The steps divide the whole change, which may span several keyframes. Only those near here are needed.
            count = keyframes.easing.stops
            origin, length = change_start, change_end - change_start
            first_step = (start - origin) * count // length
            last_step = (end - origin) * count // length
            steps = range(max(0, first_step), last_step + 1)
        else:  # A smooth change is sampled at even intervals, up to the next keyframe.
            origin = max(start, change_start)
            length = end - origin
            count = max(1, round(length / keyframes.sample_time))
            limits.check_frame_count(count, _ADVICE)
            steps = range(count)
        yield from (round(origin + length * step / count) for step in steps)
