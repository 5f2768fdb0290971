"""Turning and slanting. Flips and quarter turns only move pixels, and all else is redrawn."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pxl import limits
from pxl.geometry.modifiers import Matrix, rotation_matrix
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Relation
from pxl.transforms.pixel_moves import remapped, with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.frames import redrawn
from pxl.transforms.scale.redraw import Redrawing
from pxl.transforms.scale.view import View


def warped_size(size: tuple[int, int], matrix: Matrix) -> tuple[int, int]:
    width, height = (max(1, math.ceil(side)) for side in (np.abs(matrix) @ size).round(6))
    return width, height


def rotate_drawings(drawings: Sequence[Drawing], degrees: float) -> list[Transformed]:
    """Turn drawings of one size clockwise, onto a canvas that holds the turned canvas."""
    return _warped(drawings, rotation_matrix(degrees), warped_size(drawings[0].size, rotation_matrix(degrees)))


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

    view = View.turned(old, size, matrix)
    loose = [_with_loose_pairs(drawing) for drawing in drawings]
    return redrawn(loose, lambda figure: Redrawing(figure, view), is_animation=False)


def _with_loose_pairs(drawing: Drawing) -> Drawing:
    """A turned pair is no longer on the same rows, nor mirrored on the grid, but its sides can be equal in size."""
    links = drawing.palette.relationships
    if not any(link.type is Relation.PAIRED_WITH for link in links):
        return drawing
    loose = [link._replace(match=Match.SIZE) if link.type is Relation.PAIRED_WITH else link for link in links]
    return replace(drawing, palette=replace(drawing.palette, relationships=loose))
