"""Whether pictures are frames of one animation, or only numbered alike, as `rock_1` and `rock_2` are."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from pxl.labels.likeness import are_alike, likeness
from pxl.rules.bitmap import Bitmap

NEAREST = 8  # A frame is compared with this many others at most, so that a long animation costs no more for each.
_RELATED = 0.6


def nearest(index: int, count: int) -> list[int]:
    """The places of the other frames with which one is compared.

    >>> nearest(1, 20)
    [0, 2, 3, 4, 5, 6, 7, 8]
    """
    first = max(0, min(index - NEAREST // 2, count - NEAREST - 1))
    return [place for place in range(first, min(count, first + NEAREST + 1)) if place != index]


def frames_alike(frame: Bitmap, candidates: Sequence[Bitmap], *, is_known: bool = False) -> list[Bitmap]:
    """Those of the candidates that show one figure, if most do. The frame has little say, as it may be the spoilt one.

    With `is_known`, they are declared to be one animation, and need only be roughly alike.
    Otherwise tiles are left out, as the tiles of one terrain are as alike as frames are.
    """

    def follows(one: Bitmap, other: Bitmap) -> bool:
        if is_known:
            return likeness(one.color_counts, other.color_counts) >= _RELATED
        return are_alike(one.color_counts, other.color_counts) and not (one.is_tile or other.is_tile)

    alike: dict[int, Bitmap] = {}
    for index, (one, other) in enumerate(pairwise(candidates)):
        if follows(one, other):
            alike |= {index: one, index + 1: other}
    if 2 * len(alike) <= len(candidates):
        return []
    belongs = any(other.size == frame.size or follows(frame, other) for other in alike.values())
    return list(alike.values()) if belongs else []


def with_others(run: Sequence[Bitmap], *, is_known: bool) -> Iterator[Bitmap]:
    """Each frame of a run in turn, with its `others` set."""
    for index, frame in enumerate(run):
        frame.others = frames_alike(frame, [run[place] for place in nearest(index, len(run))], is_known=is_known)
        yield frame
