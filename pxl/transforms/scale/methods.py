"""Scaling: by roles, by nearest neighbour, or smoothed."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from pxl import limits
from pxl.diagnostics import Point
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import remapped, with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.enlargement import smoothed
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.frames import Offset, redrawn
from pxl.transforms.scale.grid import Lines
from pxl.transforms.scale.grid_search import best_candidate
from pxl.transforms.scale.motion import Motion
from pxl.transforms.scale.outlines import thinned, without_outline
from pxl.transforms.scale.promises import holding, loss, without_broken
from pxl.transforms.scale.views import GridView, View

Method = Literal["roles", "nearest", "smooth", "thin"]


def scaled_size(size: tuple[int, int], factor: float) -> tuple[int, int]:
    """
    >>> scaled_size((15, 1), 0.3)
    (5, 1)
    """
    width, height = (max(1, int(side * factor + 0.5 + 1e-9)) for side in size)
    return width, height


def scale_drawings(
    drawings: Sequence[Drawing],
    size: tuple[int, int],
    method: Method = "roles",
    *,
    share_grid: bool = True,
    outline: bool = True,
) -> list[Transformed]:
    """Bring drawings of one size to another.

    With `share_grid` they are frames of one animation. Without, only those that show the same figure count as such.
    """
    limits.check_size("the result", *size, limits.IMAGE_SIDE, "choose a smaller size")
    old = drawings[0].size
    if not outline:
        drawings = [without_outline(drawing) for drawing in drawings]
    is_larger, is_whole = size[0] > old[0] and size[1] > old[1], size[0] % old[0] == size[1] % old[1] == 0
    if method == "thin" and is_larger and is_whole:
        return [_thin(drawing, size) for drawing in drawings]
    if method == "smooth" and is_larger:
        return scale_drawings([smoothed(drawing) for drawing in drawings], size, method, share_grid=share_grid)
    if method == "nearest" or is_whole:
        return [_checked(drawing, _nearest(drawing, size), reports=method != "nearest") for drawing in drawings]
    return redrawn(drawings, partial(best_candidate, size=size), _following, is_animation=share_grid)


def _following(figure: Figure, earlier: View, motion: Motion, aim: Offset) -> tuple[View, Point] | None:
    assert isinstance(earlier, GridView)
    columns, rows = (
        Lines(figure, axis).following(was, motion.shifts[0][axis], aim[axis], motion.neck)
        for axis, was in enumerate((earlier.columns, earlier.rows))
    )
    if not columns or not rows:
        return None
    for axis, (edges, old, *_) in ((1, columns[0]), (0, rows[0])):
        if axis in figure.layers.mirror_axes and not np.allclose(edges + edges[::-1], old):
            return None
    return GridView(columns[0], rows[0]), (columns[1], rows[1])


def _nearest(drawing: Drawing, size: tuple[int, int]) -> Drawing:
    columns, rows = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(drawing.size, size))
    result = remapped(drawing, rows[:, None], columns[None, :])
    return with_metadata(result, np.diag(np.divide(size, drawing.size)), drawing.size)


def _thin(drawing: Drawing, size: tuple[int, int]) -> Transformed:
    large = drawing
    while large.size[0] < size[0] and large.size[1] < size[1]:
        large = smoothed(large)
    return _checked(drawing, thinned(_nearest(large, size), drawing), reports=True)


def _checked(source: Drawing, result: Drawing, *, reports: bool) -> Transformed:
    result, broken = without_broken(result, holding(source))
    return Transformed(result, [loss(result, f'"{link}"', is_smaller=False) for link in broken if reports])
