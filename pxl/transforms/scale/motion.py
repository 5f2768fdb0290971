"""Finding what has only moved from one frame to another."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from pxl.color.pixels import packed
from pxl.diagnostics import Point
from pxl.geometry.alignment import Pattern, commonest_moves, patch_moves, shifted
from pxl.geometry.mask import Bits
from pxl.semantics.drawing import Drawing

_SAME_FIGURE_SHARE = 0.4  # With this share of its upper half unchanged, a frame shows the same figure.
_LEAST_ROWS, _LEAST_PIXELS = 4, 24  # A head has at least this many. Fewer may be equal by chance.
_LEAST_PATCHES = 6
_MOST_SHIFTS = 3


class Motion(NamedTuple):
    """How a frame follows from an earlier one."""

    shifts: list[Point]  # How far its pieces have moved. The head's shift comes first.
    neck: int  # The row below the last that moves with the head.


class Pose(Pattern):
    """The colours of one frame, in the forms in which frames are compared."""

    def __init__(self, drawing: Drawing) -> None:
        super().__init__(packed(drawing.pixels))
        self.crown: Point = int(self.painted[self.box.top].argmax()), self.box.top  # Its top row's leftmost pixel.

    @cached_property
    def rows(self) -> list[tuple[int, bytes]]:
        """For each row from the top: where it ends, in bytes from the crown, and its colours without empty ends."""
        crown_x, _ = self.crown
        rows = []
        for row in self.colors[self.box.top : self.box.bottom]:
            colors = row.tobytes().rstrip(b"\0")
            end = len(colors) - crown_x * row.itemsize if colors else 0
            rows.append((end, colors.lstrip(b"\0")))
        return rows

    def count_equal_top_rows(self, other: "Pose") -> int:
        """How many rows from the top are the same in both, wherever the two lie."""
        unequal = (index for index, (one, two) in enumerate(zip(self.rows, other.rows)) if one != two)
        return next(unequal, min(len(self.rows), len(other.rows)))

    def unchanged(self, earlier: "Pose", shift: Point) -> Bits:
        """The pixels that the earlier frame shows too, once it is shifted."""
        same: Bits = self.colors == shifted(earlier.colors, shift, 0)
        return same


def most_similar(pose: Pose, earlier: Sequence[Pose]) -> int:
    """Return the index of the earlier frame whose head is most like this one's. In a tie, the latest wins."""

    def likeness(index: int) -> tuple[int, int, int]:
        equal_row_count = pose.count_equal_top_rows(earlier[index])
        head_rows = equal_row_count if _top_rows_make_head(pose, equal_row_count) else 0
        shared_patches, _ = patch_moves(earlier[index], pose)
        return head_rows, len(shared_patches), index

    return max(range(len(earlier)), key=likeness)


def motion_between(earlier: Pose, pose: Pose) -> Motion | None:
    """Return how `pose` follows from `earlier`, or None if the two do not show the same figure."""
    patch_places, moves = patch_moves(earlier, pose)
    waist = (pose.box.top + pose.box.bottom + 1) // 2
    _, patch_ys = patch_places.T
    votes = commonest_moves(moves, _MOST_SHIFTS)
    upper_votes = commonest_moves(moves[patch_ys < waist], 1)
    equal_row_count = pose.count_equal_top_rows(earlier)
    has_same_head = _top_rows_make_head(pose, equal_row_count)
    if pose.painted.all():  # A tile or a backdrop stays on its canvas.
        head_shift, votes = (0, 0), []
    elif upper_votes and not has_same_head:
        head_shift, _ = upper_votes[0]
    else:
        (x, y), (earlier_x, earlier_y) = pose.crown, earlier.crown
        head_shift = x - earlier_x, y - earlier_y

    moved_in_row = (pose.unchanged(earlier, head_shift) & pose.painted).sum(axis=1)
    painted_in_row = pose.painted.sum(axis=1)
    if not has_same_head and moved_in_row[:waist].sum() <= _SAME_FIGURE_SHARE * painted_in_row[:waist].sum():
        return None
    # A row scores above 0 if over 3 in 5 of its pixels moved with the head. The head ends where the sum peaks.
    row_scores = 5 * moved_in_row - 3 * painted_in_row
    neck = int(row_scores.cumsum().argmax()) + 1
    other_shifts = [shift for shift, count in votes if count >= _LEAST_PATCHES and shift != head_shift]
    return Motion([head_shift, *other_shifts], neck)


def _top_rows_make_head(pose: Pose, row_count: int) -> bool:
    top = pose.box.top
    return row_count >= _LEAST_ROWS and pose.painted[top : top + row_count].sum() >= _LEAST_PIXELS
