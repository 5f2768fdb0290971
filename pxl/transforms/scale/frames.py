"""Redrawing frames so that what only moves between them only moves in the result.

A frame takes the grid of the earlier frame that is most like it, moved with its head. Wherever the two sources are
equal but for a shift, it then takes that frame's finished pixels too.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.mask import grow
from pxl.semantics.drawing import Drawing
from pxl.transforms.result import Transformed
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.motion import Motion, Pose, likest, motion_between
from pxl.transforms.scale.redraw import Candidate, Copy
from pxl.transforms.scale.views import LARGE, View

Offset = tuple[float, float]

_BATCH = 16  # Within so many frames, symmetric ones are drawn first: others can follow them, but not the reverse.
_REMEMBERED = 24


class _Frame(NamedTuple):
    pose: Pose
    candidate: Candidate
    lead: Offset  # How much further it has moved in the result than it truly should have.


# The view of a frame that follows another, and by how much it is shifted; None if it cannot follow.
Follow = Callable[[Figure, View, Motion, Offset], tuple[View, Point] | None]


def redrawn(
    drawings: Sequence[Drawing], first: Callable[[Figure], Candidate], follow: Follow, *, is_animation: bool
) -> list[Transformed]:
    """Unless it `is_animation`, a drawing follows only one that shows the same figure."""
    width, height = drawings[0].size
    if len(drawings) == 1 or width * height > LARGE:
        return [first(Figure(drawing)).finished() for drawing in drawings]
    is_symmetric = [np.array_equal(drawing.pixels, drawing.pixels[:, ::-1]) for drawing in drawings]
    results, earlier = {}, deque[_Frame](maxlen=_REMEMBERED)
    for index in sorted(range(len(drawings)), key=lambda index: (index // _BATCH, not is_symmetric[index])):
        figure, pose, frame = Figure(drawings[index]), Pose(drawings[index]), None
        if earlier and pose.rows:
            leader = earlier[likest(pose, [one.pose for one in earlier])]
            motion = motion_between(leader.pose, pose)
            if motion or is_animation:
                frame = _following(leader, figure, pose, motion or Motion([(0, 0)], height), follow)
        frame = frame or _Frame(pose, first(figure), (0, 0))
        results[index] = frame.candidate.finished()
        if pose.rows:
            earlier.append(frame)
    return [results[index] for index in range(len(drawings))]


def _following(leader: _Frame, figure: Figure, pose: Pose, motion: Motion, follow: Follow) -> _Frame | None:
    old_view = leader.candidate.view
    aim = old_view.matrix @ motion.shifts[0] - leader.lead
    followed = follow(figure, old_view, motion, (round(aim[0], 6), round(aim[1], 6)))
    if not followed:
        return None
    view, head_shift = followed
    copies = []
    for shift in motion.shifts:
        # A pixel depends on those beside it too.
        same = ~grow(~pose.unchanged(leader.pose, shift), corners=True)
        ys, xs = (same & pose.painted).nonzero()
        if not len(xs):
            continue
        now, before = view.forward(xs + 0.5, ys + 0.5), old_view.forward(xs + 0.5 - shift[0], ys + 0.5 - shift[1])
        dx, dy = (round(float(np.median(new - old))) for new, old in zip(now, before))
        moved = head_shift if shift == motion.shifts[0] else (0, 0) if shift == (0, 0) else (dx, dy)
        was_same = old_view.share(~shifted(same, (-shift[0], -shift[1]), True)) == 0
        where = shifted(was_same, moved, True) & (view.share(~same) == 0)
        if shift == motion.shifts[0] and not view.turns:  # Below the neck, the rows are other ones.
            where[max(0, int(view.forward(np.zeros(1), np.array([motion.neck]))[1][0])) :] &= (
                motion.neck >= pose.box.bottom
            )
        copies.append(Copy(leader.candidate, where, same, shift, moved))
    lead = head_shift[0] - aim[0], head_shift[1] - aim[1]
    return _Frame(pose, Candidate(figure, view, copies), lead)
