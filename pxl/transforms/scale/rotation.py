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
from pxl.transforms.scale.projection import Projection
from pxl.transforms.scale.redraw import Redrawing


def warped_size(size: tuple[int, int], matrix: Matrix) -> tuple[int, int]:
    exact_size = (np.abs(matrix) @ size).round(6)  # This is the size of the box round the warped canvas.
    width, height = (max(1, math.ceil(side)) for side in exact_size)
    return width, height


def rotate_drawings(drawings: Sequence[Drawing], degrees: float) -> list[Transformed]:
    """Turn drawings of one size clockwise, onto a canvas that holds the turned canvas."""
    return _warped(drawings, rotation_matrix(degrees), warped_size(drawings[0].size, rotation_matrix(degrees)))


def warp(drawing: Drawing, matrix: Matrix, size: tuple[int, int] | None = None) -> Transformed:
    """Apply any invertible linear map about the drawing's middle. Flips and quarter turns are exact."""
    return _warped([drawing], matrix, size or warped_size(drawing.size, matrix))[0]


def _warped(drawings: Sequence[Drawing], matrix: Matrix, size: tuple[int, int]) -> list[Transformed]:
    limits.check_size("the result", *size, limits.SPRITE_SIDE)
    old_size = drawings[0].size
    projection = Projection.turned(old_size, size, matrix)
    is_flip_or_quarter_turn = np.isin(matrix, (-1, 0, 1)).all() and np.count_nonzero(matrix) == 2
    if is_flip_or_quarter_turn and size == warped_size(old_size, matrix):
        rows, columns = projection.places(projection.canvas)
        moved = [remapped(drawing, rows, columns) for drawing in drawings]
        return [Transformed(with_metadata(drawing, matrix, old_size), []) for drawing in moved]
    loosened = [_with_loose_pairs(drawing) for drawing in drawings]
    return redrawn(loosened, lambda figure: Redrawing(figure, projection), is_animation=False)


def _with_loose_pairs(drawing: Drawing) -> Drawing:
    """Require only equal sizes of each pair, since a turned pair cannot stay level or be mirrored on the grid."""
    relationships = drawing.palette.relationships
    if not any(relationship.type is Relation.PAIRED_WITH for relationship in relationships):
        return drawing
    loose = [link._replace(match=Match.SIZE) if link.type is Relation.PAIRED_WITH else link for link in relationships]
    return replace(drawing, palette=replace(drawing.palette, relationships=loose))
