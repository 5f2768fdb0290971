"""Redrawing frames so that what only moves between them only moves in the result.

A frame takes the grid of the earlier frame that is most like it, moved with its head. Wherever the two sources are
equal but for a shift, that frame's finished pixels are pinned too.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.mask import grow
from pxl.progress import shown_by, tracked
from pxl.semantics.drawing import Drawing
from pxl.transforms.result import Transformed
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.grid import ground_line
from pxl.transforms.scale.motion import Motion, Pose, likest, motion_between
from pxl.transforms.scale.redraw import Copy, Redrawing
from pxl.transforms.scale.view import Axis, View

_BATCH = 16  # Within so many frames, symmetric ones are drawn first: others can follow them, but not the reverse.
_REMEMBERED = 24
_LARGEST_FOLLOWED = 256  # Larger frames would take too much memory to remember.


def redrawn(
    drawings: Sequence[Drawing], start: Callable[[Figure], Redrawing], *, is_animation: bool
) -> list[Transformed]:
    """`start` redraws a frame that follows none. Unless it `is_animation`, a frame follows only the same figure."""
    if len(drawings) == 1:
        return [start(Figure(drawings[0])).result_for(drawings[0])]
    results: dict[int, Transformed] = {}
    earlier: deque[tuple[Pose, Redrawing]] = deque(maxlen=_REMEMBERED)
    groups = tracked(_equal_frames(drawings))
    with shown_by(None):  # The frames are counted, and not the work within each.
        for indexes in groups:
            drawing = drawings[indexes[0]]
            figure, pose = Figure(drawing), Pose(drawing)
            redrawing = _after(earlier, figure, pose, is_animation) or start(figure)
            results |= {index: redrawing.result_for(drawings[index]) for index in indexes}
            if pose.rows and max(drawing.size) <= _LARGEST_FOLLOWED:
                earlier.append((pose, redrawing))
    return [results[index] for index in range(len(drawings))]


def _equal_frames(drawings: Sequence[Drawing]) -> list[list[int]]:
    """The indexes of equal frames together, in the order in which they are to be drawn."""
    by_pixels: dict[object, list[int]] = defaultdict(list)
    for index, drawing in enumerate(drawings):
        # Regions may differ where they are hidden.
        by_pixels[index if drawing.regions else (drawing.palette, drawing.token_map.tobytes())].append(index)
    groups = list(by_pixels.values())

    def batch_and_asymmetry(number: int) -> tuple[int, bool]:
        pixels = drawings[groups[number][0]].pixels
        return number // _BATCH, not np.array_equal(pixels, pixels[:, ::-1])

    return [groups[number] for number in sorted(range(len(groups)), key=batch_and_asymmetry)]


def _after(
    earlier: Sequence[tuple[Pose, Redrawing]], figure: Figure, pose: Pose, is_animation: bool
) -> Redrawing | None:
    """The frame redrawn to follow the earlier one that is most like it. None, if it can follow none."""
    if not (earlier and pose.rows):
        return None
    leading_pose, leader = earlier[likest(pose, [earlier_pose for earlier_pose, _ in earlier])]
    motion = motion_between(leading_pose, pose)
    if not (motion or is_animation):
        return None
    return _following(leader, leading_pose, figure, pose, motion or Motion([(0, 0)], figure.size[1]))


def _following(leader: Redrawing, leading_pose: Pose, figure: Figure, pose: Pose, motion: Motion) -> Redrawing | None:
    """None, if the earlier frame's grid does not suit this one."""
    followed = _followed_view(leader.view, figure, motion)
    if not followed:
        return None
    view, head_shift = followed
    copies = []
    for shift in motion.shifts:
        # A pixel depends on those beside it too.
        changed = grow(~pose.unchanged(leading_pose, shift), corners=True)
        ys, xs = (~changed & pose.painted).nonzero()
        if not len(xs):
            continue
        now, before = view.forward(xs + 0.5, ys + 0.5), leader.view.forward(xs + 0.5 - shift[0], ys + 0.5 - shift[1])
        dx, dy = (round(float(np.median(new - old))) for new, old in zip(now, before))
        moved = head_shift if shift == motion.shifts[0] else (dx, dy)
        had_changed = leader.view.reached(shifted(changed, (-shift[0], -shift[1]), False))
        where = ~shifted(had_changed, moved, False) & ~view.reached(changed)
        if view.turn is None:
            # Where the rows were cut anew, the earlier frame's pixels would lie in the wrong ones.
            lines = np.arange(view.rows.count) + 0.5
            apart = view.rows.backward(lines) - leader.view.rows.backward(lines - moved[1]) - shift[1]
            where &= (abs(apart) <= view.rows.step / 2)[:, None]
        copies.append(Copy(leader, where, ~changed, shift, moved))
    return Redrawing(figure, view, copies)


def _followed_view(earlier: View, figure: Figure, motion: Motion) -> tuple[View, Point] | None:
    """The earlier view, moved with the head, and by how many pixels of the result it is moved."""
    if earlier.turn is None:
        even = View.even(earlier.old, earlier.size)
    else:
        even = View.turned(earlier.old, earlier.size, earlier.turn)
    dx, dy = earlier.after_turn(*motion.shifts[0])
    across, down = _nearest_shifts(earlier.columns, even.columns, dx), _nearest_shifts(earlier.rows, even.rows, dy)
    for shift in product(across, down):
        columns, rows = _moved(earlier.columns, dx, shift[0]), _moved(earlier.rows, dy, shift[1])
        if earlier.turn is not None:
            return replace(earlier, columns=columns, rows=rows), shift
        grounded = _grounded(rows, earlier.rows, figure, motion.neck)
        held_columns, held_rows = _holding(columns, figure, 0), grounded and _holding(grounded, figure, 1)
        if held_columns and held_rows:
            return replace(earlier, columns=held_columns, rows=held_rows), shift
    return None


def _nearest_shifts(was: Axis, even: Axis, moved: float) -> list[int]:
    """By how many lines a grid that has `moved` may be shifted. The first leaves it nearest to the even grid."""
    if not moved:
        return [0]
    exact = round(float(np.mean(was.edges - even.edges) + moved) / even.step, 6)
    if abs(moved) < even.step:  # A small move goes its own way or nowhere, but never back.
        exact = float(np.clip(exact, min(0, np.sign(moved)), max(0, np.sign(moved))))
    nearest = math.floor(exact + 0.5)
    return [nearest, nearest + (1 if exact > nearest else -1)]


def _moved(axis: Axis, moved: float, shift: int) -> Axis:
    mirror = axis.mirror and (axis.mirror[0] + 2 * int(moved), axis.mirror[1] + 2 * shift)
    return Axis(axis.backward(np.arange(axis.count + 1) - shift) + moved, mirror)


def _grounded(head: Axis, was: Axis, figure: Figure, neck: int) -> Axis | None:
    """The head's rows down to the neck, and below it the rows that put the feet on the ground."""
    ground, bottom = ground_line(figure, head.count), figure.box.bottom
    if abs(head.forward(bottom) - ground) < 0.25:
        return head
    # The rows of legs that have not moved stay as they were.
    feet = was if was.edges[ground] == bottom else _moved(was, bottom - was.edges[ground], 0)
    joint = min(int(head.forward(neck)), ground - 1)
    for first in range(joint, -1, -1):
        for last in range(first + 1, ground + 1):
            if 0.7 <= (feet.edges[last] - head.edges[first]) / (last - first) / head.step <= 1.5:
                between = np.linspace(head.edges[first], feet.edges[last], last - first, endpoint=False)
                return Axis(np.concatenate([head.edges[:first], between.round(6), feet.edges[last:]]))
    return None


def _holding(axis: Axis, figure: Figure, number: int) -> Axis | None:
    """With the outermost lines stretched a little, so that the figure is not cut off or drawn back from a border."""
    first, last, old = figure.box[number], figure.box[number + 2], figure.size[number]
    edges = axis.edges.copy()
    edges[0] = min(edges[0], first) if first else 0
    edges[-1] = max(edges[-1], last) if last < old else old
    is_stretched = not np.array_equal(edges, axis.edges)
    if (np.diff(edges) <= 0).any() or abs(edges - axis.edges).max() > max(1, axis.step):
        return None
    mirror = axis.mirror if axis.mirror and axis.mirror[0] == figure.mirrors[number] else None
    # A frame that is symmetric on its canvas must stay so.
    if figure.is_mirrored(number) and first + last == old and (mirror != (old, axis.count) or is_stretched):
        return None
    return Axis(edges, mirror)
