"""Turning and slanting, in the manner of RotSprite: sampled from a smoothed enlargement, then redrawn by roles."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.diagnostics import Point
from pxl.geometry.mask import Box, Ints
from pxl.geometry.modifiers import Matrix, turn
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Relation
from pxl.transforms.pixel_moves import remapped, with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.enlargement import doubled
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.frames import Offset, redrawn
from pxl.transforms.scale.motion import Motion
from pxl.transforms.scale.neighbours import Floats
from pxl.transforms.scale.redraw import Candidate
from pxl.transforms.scale.views import ALL, LARGE, View, Window

# Where in a pixel the samples lie, and how much each counts: the middle decides unless the rest agree.
_SAMPLES = [(0, 0, 3), (-0.3, -0.3, 1), (0.3, -0.3, 1), (-0.3, 0.3, 1), (0.3, 0.3, 1)]
_LARGEST_SMOOTHED = 1024
_ROWS_AT_ONCE = 256


class WarpView(View):
    """The source under a matrix, its middle on the middle of the result, or an `offset` from it."""

    turns = True

    def __init__(
        self, image: Ints, color_id: NDArray[np.intp], matrix: Matrix, size: tuple[int, int], offset: Offset = (0, 0)
    ) -> None:
        self.matrix, self.size = matrix, size
        self.zoom = float(np.hypot(*matrix[:, 0]).round(6)), float(np.hypot(*matrix[:, 1]).round(6))
        self._middles = np.array(image.shape[::-1]) / 2, np.array(size) / 2 + offset
        smoothed: Ints = np.arange(image.size, dtype=np.int32).reshape(image.shape)
        fineness = 1
        while fineness < 8 and 2 * max(smoothed.shape) <= _LARGEST_SMOOTHED:
            smoothed, fineness = smoothed[doubled(image.take(smoothed), color_id)], 2 * fineness
        samples = _SAMPLES[:1] if size[0] * size[1] > LARGE else _SAMPLES
        dx, dy, weights = (np.array(values)[:, None, None] for values in zip(*samples))
        self._places = np.empty((len(samples), size[1], size[0]), np.int32)
        self.weights = self.votes = np.empty(self._places.shape, np.uint8)
        self.total = np.broadcast_to(np.uint8(weights.sum()), size[::-1])
        for top in range(0, size[1], _ROWS_AT_ONCE):
            rows = slice(top, top + _ROWS_AT_ONCE)
            places = self._backward(np.arange(size[0]) + 0.5 + dx, np.arange(size[1])[rows, None] + 0.5 + dy)
            us, vs = (np.floor((along * fineness).round(6)).astype(np.int32) for along in places)
            is_on = (us >= 0) & (us < smoothed.shape[1]) & (vs >= 0) & (vs < smoothed.shape[0])
            self._places[:, rows], self.weights[:, rows] = smoothed[vs * is_on, us * is_on], weights * is_on

    def samples(self, values: NDArray[Any], window: Window = ALL) -> NDArray[Any]:
        return values.take(self._places[:, *window])

    def forward(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        (a, b), (c, d) = self.matrix.tolist()
        old, new = self._middles
        xs, ys = xs - old[0], ys - old[1]
        return (a * xs + b * ys + new[0]).round(6), (c * xs + d * ys + new[1]).round(6)

    def _backward(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        (a, b), (c, d) = self.matrix.tolist()
        old, new = self._middles
        xs, ys = xs - new[0], ys - new[1]
        return (d * xs - b * ys) / (a * d - b * c) + old[0], (a * ys - c * xs) / (a * d - b * c) + old[1]

    def fitted(self, patch: Ints, box: Box, color_ids: NDArray[np.intp], at_least: tuple[int, int]) -> View:
        # Between the middles of the outer pixels, so that one pixel stays one.
        span = np.abs(self.matrix) @ (np.array(patch.shape[::-1]) - 1) + min(self.zoom)
        width, height = (max(least, int(side + 0.5)) for side, least in zip(span.round(6), at_least))
        return WarpView(patch, color_ids, self.matrix, (width, height))


def warped_size(size: tuple[int, int], matrix: Matrix) -> tuple[int, int]:
    width, height = (max(1, math.ceil(side)) for side in (np.abs(matrix) @ size).round(6))
    return width, height


def rotate_drawings(drawings: Sequence[Drawing], degrees: float) -> list[Transformed]:
    """Turn drawings of one size clockwise, onto a canvas that holds the turned canvas."""
    return _warped(drawings, turn(degrees), warped_size(drawings[0].size, turn(degrees)))


def warp(drawing: Drawing, matrix: Matrix, size: tuple[int, int] | None = None) -> Transformed:
    """Any invertible linear map, about the middle. Flips and quarter turns are exact."""
    return _warped([drawing], matrix, size or warped_size(drawing.size, matrix))[0]


def _warped(drawings: Sequence[Drawing], matrix: Matrix, size: tuple[int, int]) -> list[Transformed]:
    limits.check_size("the result", *size, limits.SPRITE_SIDE)
    old = drawings[0].size
    is_exact = np.isin(matrix, (-1, 0, 1)).all() and np.count_nonzero(matrix) == 2
    if is_exact and size == warped_size(old, matrix):
        xs, ys = 2 * np.arange(size[0]) + 1 - size[0], 2 * np.arange(size[1])[:, None] + 1 - size[1]
        columns, rows = ((a * xs if a else b * ys) + side for (a, b), side in zip(matrix.T.astype(int), old))
        moved = (remapped(drawing, rows // 2, columns // 2) for drawing in drawings)
        return [Transformed(with_metadata(drawing, matrix, old), []) for drawing in moved]

    def view_of(figure: Figure, offset: Offset) -> View:
        return WarpView(figure.layers.image, figure.layers.color_id, matrix, size, offset)

    def following(figure: Figure, earlier: View, motion: Motion, aim: Offset) -> tuple[View, Point]:
        """Nudged by less than a pixel, so that the head is sampled at the same places as before."""
        shift = round(aim[0]), round(aim[1])
        return view_of(figure, (shift[0] - aim[0], shift[1] - aim[1])), shift

    loose = [_with_loose_pairs(drawing) for drawing in drawings]
    return redrawn(loose, lambda figure: Candidate(figure, view_of(figure, (0, 0))), following, is_animation=False)


def _with_loose_pairs(drawing: Drawing) -> Drawing:
    """A turned pair is no longer on the same rows, nor mirrored on the grid, but its sides can be equal in size."""
    links = drawing.palette.relationships
    if not any(link.type is Relation.PAIRED_WITH for link in links):
        return drawing
    loose = [link._replace(match=Match.SIZE) if link.type is Relation.PAIRED_WITH else link for link in links]
    return replace(drawing, palette=replace(drawing.palette, relationships=loose))
