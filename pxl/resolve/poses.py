"""Drawing the moments of keyframes: each picture is turned, scaled, moved and faded, on one shared canvas."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from operator import or_
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.geometry.mask import Box, Mask
from pxl.geometry.modifiers import Matrix, rotation_matrix, slope
from pxl.resolve.beats import Beat
from pxl.resolve.keyframes import Moment
from pxl.semantics.animation import Frame
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import remapped
from pxl.transforms.scale.methods import scale_drawings
from pxl.transforms.scale.rotation import warp, warped_size

# A warp looks at each pixel many times, and also has a fixed cost, however small the picture is.
_WORK_PER_PIXEL = 64
_WORK_PER_WARP = 500_000
_IDENTITY = (1, 0, 0, 1)
_MAX_SKEW = 88  # In degrees. A skew is clamped, because easing may overshoot to 90, whose slope is infinite.


class _Warp(NamedTuple):
    """A picture with the matrix that turns, scales and skews it. Equal warps are drawn only once."""

    original: Drawing
    matrix: tuple[float, ...]  # The four numbers of a 2x2 matrix, row by row.
    size: tuple[int, int]  # With a side of 0, nothing shows.


class _Placed(NamedTuple):
    warped: _Warp
    box: Box
    alpha: int


def posed(moments: Sequence[Sequence[Moment]], pictures: Sequence[Drawing | None]) -> list[Beat]:
    """Draw the moments of each keyframe with its picture. A keyframe whose picture is missing gets no frames."""
    # Consecutive moments that come out the same are merged into one frame.
    beats: list[list[tuple[_Placed, int]]] = []  # For each keyframe, the placement and the duration of each frame.
    for keyframe_moments, picture in zip(moments, pictures):
        beats.append([])
        if picture:
            for placed, run in groupby(keyframe_moments, key=partial(_placed, picture)):
                beats[-1].append((placed, sum(moment.duration for moment in run)))
    placements = list(dict.fromkeys(placed for beat in beats for placed, _ in beat))
    if not placements:
        return [[] for _ in beats]
    canvas = reduce(or_, (picture.canvas for picture in pictures if picture))  # This box holds every picture.
    _check_work(placements, canvas)
    drawings = {warped: _drawn(warped) for warped in dict.fromkeys(placed.warped for placed in placements)}
    # Only visible pixels make the canvas grow. The empty corners of a turned picture do not.
    visible = {warped: Mask.of(drawing.token_map >= 0) for warped, drawing in drawings.items()}
    for warped, box, _ in placements:
        if visible[warped]:
            canvas |= visible[warped].box.moved(box.left, box.top)
    frames = {}
    for placed in placements:
        on_canvas = _on_canvas(drawings[placed.warped], placed, canvas)
        frames[placed] = _faded(on_canvas, placed.alpha)
    return [[Frame(frames[placed], duration) for placed, duration in beat] for beat in beats]


def _placed(drawing: Drawing, moment: Moment) -> _Placed:
    """Work out the warp, position and alpha that a moment gives a drawing. Angles are rounded, so poses repeat."""
    pose = moment.pose
    skew = np.array([[1, _skew_slope(pose.skew_x)], [_skew_slope(pose.skew_y), 1]])
    scale = np.diag([pose.scale_x, pose.scale_y])
    matrix: Matrix = rotation_matrix(round(pose.angle, 1)) @ scale @ skew @ np.diag([pose.flip_x, pose.flip_y])
    (xx, xy), (yx, yy) = matrix.tolist()
    old_width, old_height = drawing.size
    if xy == yx == 0:  # It is only scaled and flipped. The size records the scale, and the matrix only the flips.
        width, height = _rounded(abs(xx) * old_width), _rounded(abs(yy) * old_height)
        matrix = np.sign(matrix)
    elif abs(xx * yy - xy * yx) < 1e-6:  # The determinant is 0, so the picture is flattened to a line.
        width = height = 0
    else:
        width, height = warped_size(drawing.size, matrix)
        is_quarter_turn = xx == yy == 0
        if not is_quarter_turn:  # Each side grows by an even number of pixels, so that the centre stays in place.
            width += (width - old_width) % 2
            height += (height - old_height) % 2
    left = _rounded(pose.x) + int((old_width - width) / 2)
    top = _rounded(pose.y) + int((old_height - height) / 2)
    warped = _Warp(drawing, tuple(matrix.ravel().tolist()), (width, height))
    return _Placed(warped, Box(left, top, left + width, top + height), _rounded(255 * moment.opacity))


def _skew_slope(degrees: float) -> float:
    return slope(min(_MAX_SKEW, max(-_MAX_SKEW, round(degrees))))


def _rounded(number: float) -> int:
    """Round halves away from 0, so that a move to the left mirrors a move to the right."""
    return int(number + math.copysign(0.5 + 1e-9, number))


def _check_work(placements: Sequence[_Placed], canvas: Box) -> None:
    """Raise an error if these poses need too large a canvas, too many frames or too much redrawing."""
    extent = reduce(or_, (placed.box for placed in placements), canvas)
    advice = "move or scale it less"
    limits.check_size("the canvas of these keyframes", extent.width, extent.height, limits.SPRITE_SIDE, advice)
    limits.check_frames(len(placements), extent.width, extent.height)
    distinct = {placed.warped for placed in placements}
    redrawn = [warped for warped in distinct if warped.matrix != _IDENTITY or warped.size != warped.original.size]
    pixels = sum(max(math.prod(warped.size), math.prod(warped.original.size)) for warped in redrawn)
    if _WORK_PER_WARP * len(redrawn) + _WORK_PER_PIXEL * pixels > limits.DRAWING_WORK:
        message = f"redrawing {len(redrawn):,} poses would touch more than the limit of {limits.DRAWING_WORK:,} pixels"
        raise limits.exceeded(message, "shorten the animation, lower its fps, or use a smaller sprite")


def _drawn(warped: _Warp) -> Drawing:
    """Return the drawing with the warp's size, turn, skew and flips."""
    drawing = warped.original
    matrix = np.reshape(warped.matrix, (2, 2))
    if 0 in warped.size:  # Nothing shows, so the regions go, and so does the flat map of pixels under them.
        return replace(drawing, regions=(), flat=None, boxes={})
    if matrix[0, 1] or matrix[1, 0]:  # It is turned or skewed.
        return warp(drawing, matrix, warped.size).drawing
    if warped.size != drawing.size:
        drawing = scale_drawings([drawing], warped.size)[0].drawing
    is_flipped = matrix.min() < 0  # Here the matrix holds only the flips, as -1 on its diagonal.
    return warp(drawing, matrix).drawing if is_flipped else drawing


def _on_canvas(drawing: Drawing, placed: _Placed, canvas: Box) -> Drawing:
    """Put a posed drawing on the shared canvas. Its boxes follow the pose, and its origin stays where it was."""
    # Games place a frame by its origin, so moving the origin with the pose would cancel the move.
    origin = placed.warped.original.origin
    if origin:
        origin_x, origin_y = origin
        origin = origin_x - canvas.left, origin_y - canvas.top
    dx, dy = placed.box.left - canvas.left, placed.box.top - canvas.top
    if dx == dy == 0 and origin == drawing.origin and drawing.size == (canvas.width, canvas.height):
        return drawing
    rows, columns = np.ogrid[: canvas.height, : canvas.width]
    moved = remapped(drawing, rows - dy, columns - dx)  # Each new pixel is taken from this row and column.
    boxes = {name: (x + dx, y + dy, w, h) for name, (x, y, w, h) in drawing.boxes.items()}
    return replace(moved, origin=origin, boxes=boxes)


def _faded(drawing: Drawing, alpha: int) -> Drawing:
    if alpha == 255:
        return drawing
    colors = {name: (r, g, b, _rounded(a * alpha / 255)) for name, (r, g, b, a) in drawing.palette.colors.items()}
    return replace(drawing, palette=replace(drawing.palette, colors=colors))
