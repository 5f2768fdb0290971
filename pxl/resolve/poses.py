"""Moments to frames: each picture turned, scaled, moved and faded, on one canvas that holds them all."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import groupby
from operator import or_
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Box, Mask
from pxl.geometry.modifiers import Matrix, turn
from pxl.resolve.beats import Beat
from pxl.resolve.keyframes import Moment
from pxl.semantics.animation import Frame
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import remapped
from pxl.transforms.scale.methods import scale_drawings
from pxl.transforms.scale.rotation import warp, warped_size

# Redrawing by roles looks at each pixel many times, and costs something however small the picture is.
_WORK_PER_PIXEL, _WORK_PER_SHAPE = 64, 500_000


class _Shape(NamedTuple):
    """A picture under a linear map. Equal shapes are drawn once."""

    drawing: Drawing
    matrix: tuple[float, ...]
    size: tuple[int, int]  # With a side of 0, nothing shows.


class _Placed(NamedTuple):
    shape: _Shape
    box: Box
    alpha: int


def posed(moments: Sequence[Sequence[Moment]], pictures: Sequence[Drawing | None]) -> list[Beat]:
    """Each key has its moments and its picture. One whose picture is missing is left out."""
    beats = [
        [(_placed(one, drawing), one.duration) for one in beat if drawing] for beat, drawing in zip(moments, pictures)
    ]
    places = dict.fromkeys(place for beat in beats for place, _ in beat)
    if not places:
        return [[] for _ in beats]
    home = reduce(or_, (drawing.canvas for drawing in pictures if drawing))
    _check_work(list(places), home)
    shaped = {shape: _drawn(shape) for shape in dict.fromkeys(place.shape for place in places)}
    seen = {shape: Mask.of(drawing.token_map >= 0) for shape, drawing in shaped.items()}
    # The empty corners of a turned picture do not make the canvas grow.
    canvas = reduce(or_, (seen[shape].box.moved(*box[:2]) for shape, box, _ in places if seen[shape]), home)

    @cache
    def frame(place: _Placed) -> Drawing:
        return _faded(_on_canvas(shaped[place.shape], place, canvas), place.alpha)

    return [
        [Frame(frame(place), sum(time for _, time in run)) for place, run in groupby(beat, lambda one: one[0])]
        for beat in beats
    ]


def _placed(moment: Moment, drawing: Drawing) -> _Placed:
    pose, old = moment.pose, drawing.size
    slant_x, slant_y = (
        round(math.tan(math.radians(min(88, max(-88, round(a))))), 12) for a in (pose.skew_x, pose.skew_y)
    )
    matrix: Matrix = turn(round(pose.angle, 1)) @ np.diag([pose.scale_x, pose.scale_y])
    matrix = matrix @ np.array([[1, slant_x], [slant_y, 1]]) @ np.diag([pose.flip_x, pose.flip_y])
    (a, b), (c, d) = matrix.tolist()
    if not (b or c):
        size = _nearest(abs(a) * old[0]), _nearest(abs(d) * old[1])
        matrix = np.sign(matrix)
    elif abs(a * d - b * c) < 1e-6:
        size = 0, 0
    else:
        size = warped_size(old, matrix)
        if a or d:  # Equal margins on both sides, so that the middle stays in its place.
            size = size[0] + (size[0] - old[0]) % 2, size[1] + (size[1] - old[1]) % 2
    left, top = (_nearest(by) + int((was - side) / 2) for by, was, side in zip((pose.x, pose.y), old, size))
    shape = _Shape(drawing, tuple(matrix.ravel().tolist()), size)
    return _Placed(shape, Box(0, 0, *size).moved(left, top), _nearest(255 * moment.opacity))


def _nearest(number: float) -> int:
    """Halves go away from 0, so that a move to the left mirrors one to the right."""
    return int(number + math.copysign(0.5 + 1e-9, number))


def _check_work(places: Sequence[_Placed], home: Box) -> None:
    reach = reduce(or_, (place.box for place in places), home)
    advice = "move or scale it less"
    limits.check_size("the canvas of these keyframes", reach.width, reach.height, limits.SPRITE_SIDE, advice)
    limits.check_frames(len(places), reach.width, reach.height)
    redrawn = {place.shape for place in places if place.shape[1:] != ((1, 0, 0, 1), place.shape.drawing.size)}
    work = sum(
        _WORK_PER_SHAPE + _WORK_PER_PIXEL * max(math.prod(one.size), math.prod(one.drawing.size)) for one in redrawn
    )
    if work > limits.DRAWING_WORK:
        message = f"redrawing {len(redrawn):,} poses would touch more than the limit of {limits.DRAWING_WORK:,} pixels"
        raise limits.exceeded(message, "shorten the animation, lower its fps, or use a smaller sprite")


def _drawn(shape: _Shape) -> Drawing:
    """What a passing pose has no room for is not reported: the sprite itself keeps its promises."""
    drawing, matrix = shape.drawing, np.reshape(shape.matrix, (2, 2))
    if not all(shape.size):
        return replace(drawing, regions=(), flat=None, boxes={})
    if matrix[0, 1] or matrix[1, 0]:
        return warp(drawing, matrix, shape.size).drawing
    if shape.size != drawing.size:
        drawing = scale_drawings([drawing], shape.size)[0].drawing
    return warp(drawing, matrix).drawing if matrix.min() < 0 else drawing


def _on_canvas(drawing: Drawing, place: _Placed, canvas: Box) -> Drawing:
    """Boxes move with the picture. The origin stays, or an engine would undo the movement."""
    origin = place.shape.drawing.origin
    origin = origin and (origin[0] - canvas.left, origin[1] - canvas.top)
    dx, dy = place.box.left - canvas.left, place.box.top - canvas.top
    if (dx, dy, origin, drawing.size) == (0, 0, drawing.origin, (canvas.width, canvas.height)):
        return drawing
    moved = remapped(drawing, np.arange(canvas.height)[:, None] - dy, np.arange(canvas.width)[None, :] - dx)
    boxes = {name: (x + dx, y + dy, w, h) for name, (x, y, w, h) in drawing.boxes.items()}
    return replace(moved, origin=origin, boxes=boxes)


def _faded(drawing: Drawing, alpha: int) -> Drawing:
    if alpha == 255:
        return drawing
    colors: dict[str, RGBA] = {
        name: (r, g, b, _nearest(a * alpha / 255)) for name, (r, g, b, a) in drawing.palette.colors.items()
    }
    return replace(drawing, palette=replace(drawing.palette, colors=colors))
