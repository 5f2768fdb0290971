"""Whether pictures are frames of one animation, or only numbered alike, as `rock_1` and `rock_2` are."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from pxl.labels.likeness import are_alike, likeness
from pxl.rules.bitmap import Bitmap

NEAREST = 8  # A frame is compared with this many others at most, so that a long animation costs no more for each.
_ROUGHLY_ALIKE = 0.6


def nearest(index: int, count: int) -> list[int]:
    """Return the indexes of the frames that the frame at `index` is compared with.

    >>> nearest(1, 20)
    [0, 2, 3, 4, 5, 6, 7, 8]
    """
    first = max(0, min(index - NEAREST // 2, count - NEAREST - 1))
    return [place for place in range(first, min(count, first + NEAREST + 1)) if place != index]


def frames_alike(frame: Bitmap, candidates: Sequence[Bitmap], *, is_animation: bool) -> list[Bitmap]:
    """Return the candidates that show one figure, or an empty list unless most of them do.

    With `is_animation`, they are declared to be one animation, and need only be roughly alike.
    Otherwise tiles are left out, because the tiles of one terrain are as alike as frames are.
    """

    def is_same_figure(first: Bitmap, second: Bitmap) -> bool:
        if is_animation:
            return likeness(first.color_counts, second.color_counts) >= _ROUGHLY_ALIKE
        return are_alike(first.color_counts, second.color_counts) and not (first.is_tile or second.is_tile)

    alike: dict[int, Bitmap] = {}
    for index, (first, second) in enumerate(pairwise(candidates)):
        if is_same_figure(first, second):
            alike[index] = first
            alike[index + 1] = second
    if len(alike) <= len(candidates) / 2:
        return []
    # The frame itself may be the damaged one, so having the size of the others is enough.
    belongs = any(candidate.size == frame.size or is_same_figure(frame, candidate) for candidate in alike.values())
    return list(alike.values()) if belongs else []


def with_other_frames(frames: Sequence[Bitmap], *, is_animation: bool) -> Iterator[Bitmap]:
    """Yield each frame in turn, with its `other_frames` set."""
    for index, frame in enumerate(frames):
        candidates = [frames[nearby] for nearby in nearest(index, len(frames))]
        frame.other_frames = frames_alike(frame, candidates, is_animation=is_animation)
        yield frame
