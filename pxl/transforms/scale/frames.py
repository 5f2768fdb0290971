"""Redrawing frames so that a shape which merely moves between them keeps its look in the result.

A frame takes the grid of the earlier frame that is most like it, moved with its head. Wherever the two originals
differ only by a shift, that frame's finished pixels are pinned too.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.mask import Bits, Box, Mask, grow
from pxl.progress import shown_by, tracked
from pxl.semantics.drawing import Drawing
from pxl.transforms.result import Transformed
from pxl.transforms.scale.figure import X_AXIS, Y_AXIS, Figure
from pxl.transforms.scale.grid import extent, ground_line
from pxl.transforms.scale.motion import Motion, Pose, most_similar, motion_between
from pxl.transforms.scale.projection import Axis, Projection
from pxl.transforms.scale.redraw import Copy, Redrawing

_BATCH = 16  # Frames are reordered only within batches of this many.
_REMEMBERED = 24  # A frame may follow any of this many earlier ones.
_LARGEST_FOLLOWED = 256  # Larger frames would take too much memory to remember.
_GROUND_TOLERANCE = 0.25  # Feet that are nearer to the ground than this share of a pixel stand on it.
_THINNEST_ROW, _THICKEST_ROW = 0.7, 1.5  # These limit a row's height, as a multiple of the mean height.


def redrawn(
    drawings: Sequence[Drawing], start: Callable[[Figure], Redrawing], *, is_animation: bool
) -> list[Transformed]:
    """Redraw each frame after the most similar earlier one, or with `start` if there is none.

    The frames of an animation always follow each other. Other frames do so only if they show the same figure.
    """
    if len(drawings) == 1:
        return [start(Figure(drawings[0])).result_for(drawings[0])]
    results: dict[int, Transformed] = {}
    earlier: deque[tuple[Pose, Redrawing]] = deque(maxlen=_REMEMBERED)
    groups_with_progress_bar = tracked(_equal_frames(drawings))
    with shown_by(None):  # The work within each frame shows no progress of its own.
        for indexes in groups_with_progress_bar:
            drawing = drawings[indexes[0]]
            figure, pose = Figure(drawing), Pose(drawing)
            redrawing = _following_most_similar(earlier, figure, pose, is_animation) or start(figure)
            results |= {index: redrawing.result_for(drawings[index]) for index in indexes}
            if pose.painted.any() and max(drawing.size) <= _LARGEST_FOLLOWED:
                earlier.append((pose, redrawing))
    return [results[index] for index in range(len(drawings))]


def _equal_frames(drawings: Sequence[Drawing]) -> list[list[int]]:
    """Group the indexes of equal frames, and sort the groups in the order in which they are to be drawn."""
    by_pixels: dict[object, list[int]] = defaultdict(list)
    for index, drawing in enumerate(drawings):
        # Drawings with regions never count as equal, as their regions may differ where they are hidden.
        key = index if drawing.regions else (drawing.palette, drawing.token_map.tobytes())
        by_pixels[key].append(index)
    groups = list(by_pixels.values())

    def is_symmetric(group: list[int]) -> bool:
        pixels = drawings[group[0]].pixels
        return np.array_equal(pixels, np.fliplr(pixels))

    # The symmetric frames of each batch are drawn first: others can follow them, but not the reverse.
    ordered = []
    for start in range(0, len(groups), _BATCH):
        ordered += sorted(groups[start : start + _BATCH], key=is_symmetric, reverse=True)
    return ordered


def _following_most_similar(
    earlier: Sequence[tuple[Pose, Redrawing]], figure: Figure, pose: Pose, is_animation: bool
) -> Redrawing | None:
    """Redraw a frame to follow the earlier one that is most like it. Return None if it cannot follow that one."""
    if not earlier or not pose.painted.any():
        return None
    earlier_poses = [earlier_pose for earlier_pose, _ in earlier]
    leading_pose, leader = earlier[most_similar(pose, earlier_poses)]
    motion = motion_between(leading_pose, pose)
    if not (motion or is_animation):
        return None
    _, height = figure.size
    standing_still = Motion(shifts=[(0, 0)], neck=height)  # With the neck at the bottom, all counts as head.
    return _following(leader, leading_pose, figure, pose, motion or standing_still)


def _following(leader: Redrawing, leading_pose: Pose, figure: Figure, pose: Pose, motion: Motion) -> Redrawing | None:
    """Redraw a frame, copying each area that has only moved. Return None if the leader's grid does not suit it."""
    followed = _followed_projection(leader, figure, motion)
    if not followed:
        return None
    projection, head_shift = followed
    copies = []
    for source_shift in motion.shifts:
        # A pixel of the result depends on those beside it too.
        changed = grow(~pose.unchanged(leading_pose, source_shift), corners=True)
        only_moved = pose.painted & ~changed
        if not only_moved.any():
            continue
        if source_shift == motion.shifts[0]:  # The first shift is the head's.
            shift = head_shift
        else:
            shift = _shift_in_result(only_moved, source_shift, leader.projection, projection)
        where = _copied_area(changed, source_shift, shift, leader.projection, projection)
        copies.append(Copy(leader, where, unchanged=~changed, source_shift=source_shift, shift=shift))
    return Redrawing(figure, projection, copies)


def _shift_in_result(moved: Bits, source_shift: Point, before: Projection, after: Projection) -> Point:
    """How far most of these pixels of the source have moved between the two results."""
    dx, dy = source_shift
    rows, columns = moved.nonzero()
    new_xs, new_ys = after.to_result(columns + 0.5, rows + 0.5)
    old_xs, old_ys = before.to_result(columns + 0.5 - dx, rows + 0.5 - dy)
    return round(float(np.median(new_xs - old_xs))), round(float(np.median(new_ys - old_ys)))


def _copied_area(changed: Bits, source_shift: Point, shift: Point, before: Projection, after: Projection) -> Bits:
    """Return the pixels of the result that show no changed pixel, either in this frame or in the earlier one."""
    source_dx, source_dy = source_shift
    changed_in_earlier_source = shifted(changed, (-source_dx, -source_dy), outside=False)
    changed_in_earlier_result = before.showing(changed_in_earlier_source)
    changed_in_copy = shifted(changed_in_earlier_result, shift, outside=False)
    where: Bits = ~changed_in_copy & ~after.showing(changed)
    if after.turn is None:
        # Where the rows were cut anew, the earlier frame's pixels would lie in the wrong ones.
        _, dy = shift
        middles = np.arange(after.rows.count) + 0.5
        source_ys = after.rows.to_source(middles)  # The place in the source that each row of the result shows.
        earlier_source_ys = before.rows.to_source(middles - dy)  # The same for the row that it would be copied from.
        mismatch = source_ys - earlier_source_ys - source_dy
        where[abs(mismatch) > after.rows.step / 2] = False
    return where


def _followed_projection(leader: Redrawing, figure: Figure, motion: Motion) -> tuple[Projection, Point] | None:
    """Return the earlier projection moved with the head, and that move in the result's pixels, or None if none fits."""
    earlier = leader.projection
    # The earlier grid's lines may be uneven. The shifts are measured against a grid whose lines are all equal.
    if earlier.turn is None:
        even = Projection.even(earlier.source_size, earlier.size)
    else:
        even = Projection.turned(earlier.source_size, earlier.size, earlier.turn)
    head_shift = motion.shifts[0]
    turned_dx, turned_dy = earlier.after_turn(*head_shift)  # With no turn, this is the head's shift unchanged.
    possible_dxs = _nearest_shifts(earlier.columns, even.columns, turned_dx)
    possible_dys = _nearest_shifts(earlier.rows, even.rows, turned_dy)
    head = _head_box(leader, motion)

    shifts = list(product(possible_dxs, possible_dys))
    keeping_head_on_canvas = [shift for shift in shifts if earlier.canvas.holds(head.moved(*shift))]
    last_resorts = [shift for shift in shifts if shift not in keeping_head_on_canvas]
    for dx, dy in keeping_head_on_canvas + last_resorts:
        columns = _moved(earlier.columns, turned_dx, dx)
        rows = _moved(earlier.rows, turned_dy, dy)
        if earlier.turn is not None:  # A turned figure has no ground or border to keep to.
            return replace(earlier, columns=columns, rows=rows), (dx, dy)
        grounded_rows = _grounded(rows, earlier.rows, figure, motion.neck)
        if not grounded_rows:
            continue
        fitted_columns = _fitted(columns, figure, X_AXIS)
        fitted_rows = _fitted(grounded_rows, figure, Y_AXIS)
        if fitted_columns and fitted_rows:
            return replace(earlier, columns=fitted_columns, rows=fitted_rows), (dx, dy)
    return None


def _head_box(leader: Redrawing, motion: Motion) -> Box:
    """Return the box of what moves with the head, in the earlier frame's result."""
    painted = leader.pins.layer_map >= 0
    if leader.projection.turn is None:
        _, head_dy = motion.shifts[0]
        neck = max(1, int(leader.projection.rows.to_result(motion.neck - head_dy)))
        painted[neck:] = False
    return Mask.of(painted).box


def _nearest_shifts(earlier: Axis, even: Axis, source_shift: float) -> list[int]:
    """Convert a shift in the original to the nearest whole shifts in the result. The first keeps the grid most even."""
    if not source_shift:
        return [0]
    # The drift is how far the earlier grid lies from the even one. Adding it keeps rounding errors from piling up.
    drift = float(np.mean(earlier.edges - even.edges))
    exact = round((drift + source_shift) / even.step, 6)
    if abs(source_shift) < even.step:  # A move of less than a pixel may be dropped, but is never reversed.
        lowest, highest = (0, 1) if source_shift > 0 else (-1, 0)
        exact = min(max(exact, lowest), highest)
    nearest = math.floor(exact + 0.5)
    second_nearest = nearest + 1 if exact > nearest else nearest - 1
    return [nearest, second_nearest]


def _moved(axis: Axis, source_shift: float, shift: int) -> Axis:
    edges = axis.to_source(np.arange(axis.count + 1) - shift) + source_shift
    if not axis.mirror:
        return Axis(edges)
    in_source, in_result = axis.mirror
    # The places of a mirror are stored doubled.
    return Axis(edges, mirror=(in_source + 2 * int(source_shift), in_result + 2 * shift))


def _grounded(head: Axis, earlier: Axis, figure: Figure, neck: int) -> Axis | None:
    """Return rows that are cut as in `head` down to the neck and put the feet on the ground, or None if none fit."""
    ground_in_result = ground_line(figure, head.count)
    feet_in_source = figure.box.bottom
    if abs(head.to_result(feet_in_source) - ground_in_result) < _GROUND_TOLERANCE:
        return head
    # The legs are cut as in the earlier frame, shifted to where the feet now are.
    earlier_ground_in_source = earlier.edges[ground_in_result]
    feet_shift = feet_in_source - earlier_ground_in_source
    legs = _moved(earlier, source_shift=feet_shift, shift=0) if feet_shift else earlier
    # A stretch of even rows joins the two. It starts as near the neck as it can, and its rows are of ordinary height.
    neck_edge = min(int(head.to_result(neck)), ground_in_result - 1)
    for first in range(neck_edge, -1, -1):
        for last in range(first + 1, ground_in_result + 1):
            top, end = head.edges[first], legs.edges[last]
            row_height = (end - top) / (last - first)
            if _THINNEST_ROW <= row_height / head.step <= _THICKEST_ROW:
                joining = np.linspace(top, end, last - first, endpoint=False).round(6)
                return Axis(np.concatenate([head.edges[:first], joining, legs.edges[last:]]))
    return None


def _fitted(lines: Axis, figure: Figure, axis: int) -> Axis | None:
    """Stretch the outermost lines to hold the figure. Return None if they stretch too far, or spoil its symmetry."""
    start, end = extent(figure.box, axis)
    old_count = figure.size[axis]
    edges = lines.edges.copy()
    edges[0] = 0 if start == 0 else min(edges[0], start)  # A figure that touched a border must still touch it.
    edges[-1] = old_count if end == old_count else max(edges[-1], end)
    stretch = abs(edges - lines.edges).max()
    has_empty_line = (np.diff(edges) <= 0).any()
    if has_empty_line or stretch > max(1, lines.step):
        return None

    mirror = None
    if lines.mirror:
        in_source, _ = lines.mirror
        mirror = lines.mirror if in_source == figure.twice_middles[axis] else None
    was_symmetric_on_canvas = figure.is_mirrored(axis) and start + end == old_count
    centred_mirror = old_count, lines.count  # A mirror holds twice its place in the source and in the result.
    stays_symmetric = mirror == centred_mirror and stretch == 0
    if was_symmetric_on_canvas and not stays_symmetric:
        return None
    return Axis(edges, mirror)
