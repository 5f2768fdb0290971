"""Turning and slanting, in the manner of RotSprite: sampled from a smoothed enlargement, then redrawn by roles."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.geometry.mask import Box, Ints
from pxl.geometry.modifiers import Matrix, turn
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Relation
from pxl.transforms.pixel_moves import remapped, with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.grid import Places
from pxl.transforms.scale.redraw import Candidate, Source
from pxl.transforms.scale.scale2x import coordinates, doubled
from pxl.transforms.scale.views import ALL, View, Window

# Where in a pixel the samples lie, and how much each counts: the middle decides unless the rest agree.
_SAMPLES = ((0, 0, 3), (-0.3, -0.3, 1), (0.3, -0.3, 1), (-0.3, 0.3, 1), (0.3, 0.3, 1))
_LARGEST_SMOOTHED = 2048


class WarpView:
    """The source under a matrix, its middle on the middle of the result."""

    turns = True
    mirror: tuple[int, int] | None = None

    def __init__(self, image: Ints, color_id: NDArray[np.intp], matrix: Matrix, size: tuple[int, int]) -> None:
        self.matrix, self.size = matrix, size
        self.zoom = float(np.hypot(*matrix[:, 0]).round(6)), float(np.hypot(*matrix[:, 1]).round(6))
        self._middle = np.array(image.shape[::-1]) / 2
        rows, columns = coordinates(image)
        fineness = 1
        while fineness < 8 and 2 * max(rows.shape) <= _LARGEST_SMOOTHED:
            places = doubled(image[rows, columns], color_id)
            rows, columns, fineness = rows[places], columns[places], 2 * fineness
        (a, b), (c, d) = matrix.tolist()
        dx, dy, weights = (np.array(values)[:, None, None] for values in zip(*_SAMPLES))
        x, y = np.arange(size[0]) + 0.5 - size[0] / 2 + dx, np.arange(size[1])[:, None] + 0.5 - size[1] / 2 + dy
        us, vs = (d * x - b * y) / (a * d - b * c), (a * y - c * x) / (a * d - b * c)
        us, vs = (
            np.floor(((along + middle) * fineness).round(6)).astype(np.int32)
            for along, middle in zip((us, vs), self._middle)
        )
        self._is_on = (us >= 0) & (us < rows.shape[1]) & (vs >= 0) & (vs < rows.shape[0])
        self._places = rows[vs * self._is_on, us * self._is_on], columns[vs * self._is_on, us * self._is_on]
        self.weights: Ints = np.broadcast_to(weights.astype(np.int32), us.shape)

    def samples(self, values: NDArray[Any], outside: Any, window: Window = ALL) -> NDArray[Any]:
        rows, columns = (places[:, *window] for places in self._places)
        return np.asarray(np.where(self._is_on[:, *window], values[rows, columns], outside), values.dtype)

    def forward(self, xs: Places, ys: Places) -> tuple[Places, Places]:
        (a, b), (c, d) = self.matrix.tolist()
        xs, ys = xs - self._middle[0], ys - self._middle[1]
        return (a * xs + b * ys + self.size[0] / 2).round(6), (c * xs + d * ys + self.size[1] / 2).round(6)

    def fitted(self, patch: Ints, box: Box, color_ids: NDArray[np.intp], at_least: tuple[int, int]) -> View:
        # Between the middles of the outer pixels, so that one pixel stays one.
        span = np.abs(self.matrix) @ (np.array(patch.shape[::-1]) - 1) + min(self.zoom)
        width, height = (max(least, int(side + 0.5)) for side, least in zip(span.round(6), at_least))
        return WarpView(patch, color_ids, self.matrix, (width, height))


def warped_size(size: tuple[int, int], matrix: Matrix) -> tuple[int, int]:
    width, height = (max(1, math.ceil(side)) for side in (np.abs(matrix) @ size).round(6))
    return width, height


def rotate_drawings(drawings: Sequence[Drawing], degrees: float) -> list[Transformed]:
    """Turn clockwise, onto a canvas that holds the turned canvas."""
    return [warp(drawing, turn(degrees)) for drawing in drawings]


def warp(drawing: Drawing, matrix: Matrix, size: tuple[int, int] | None = None) -> Transformed:
    """Any invertible linear map, about the middle. Flips and quarter turns are exact."""
    size = size or warped_size(drawing.size, matrix)
    limits.check_size("the result", *size, limits.SPRITE_SIDE)
    is_exact = np.isin(matrix, (-1, 0, 1)).all() and np.count_nonzero(matrix) == 2
    if is_exact and size == warped_size(drawing.size, matrix):
        places = (np.indices(size[::-1])[::-1] * 2 + 1 - np.reshape(size, (2, 1, 1))).astype(int)
        columns, rows = (np.tensordot(matrix.T.astype(int), places, 1) + np.reshape(drawing.size, (2, 1, 1))) // 2
        return Transformed(with_metadata(remapped(drawing, rows, columns), matrix, drawing.size), [])
    source = Source(_with_loose_pairs(drawing))
    return Candidate(source, WarpView(source.layers.image, source.layers.color_id, matrix, size)).finished()


def _with_loose_pairs(drawing: Drawing) -> Drawing:
    """A turned pair is no longer on the same rows, nor mirrored on the grid, but its sides can be equal in size."""
    links = drawing.palette.relationships
    if not any(link.type is Relation.PAIRED_WITH for link in links):
        return drawing
    loose = [link._replace(match=Match.SIZE) if link.type is Relation.PAIRED_WITH else link for link in links]
    return replace(drawing, palette=replace(drawing.palette, relationships=loose))
