"""Scaling: by roles, by nearest neighbour, or smoothed."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from pxl import limits
from pxl.color.pixels import Size, packed
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import remapped, with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.enlargement import smoothed
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.frames import redrawn
from pxl.transforms.scale.grid import axis_for
from pxl.transforms.scale.outlines import without_outline
from pxl.transforms.scale.promises import holding, loss, without_broken
from pxl.transforms.scale.redraw import Redrawing
from pxl.transforms.scale.view import Beyond, View

Method = Literal["roles", "nearest", "smooth", "thin"]
_MOST_AT_ONCE = 2.2  # The network has learnt to enlarge by up to about this much.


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
    seamless: str = "",
) -> list[Transformed]:
    """Bring drawings of one size to another. `seamless` has the axes, "x" and "y", along which they are tiled.

    With `share_grid` they are frames of one animation. Without, only those that show the same figure count as such.
    """
    limits.check_size("the result", *size, limits.IMAGE_SIDE, "choose a smaller size")
    if not outline:
        drawings = [without_outline(drawing) for drawing in drawings]
    old = drawings[0].size
    is_larger = size[0] > old[0] and size[1] > old[1]
    if method == "smooth" and is_larger:
        larger = [smoothed(drawing, seamless) for drawing in drawings]
        return scale_drawings(larger, size, method, share_grid=share_grid, seamless=seamless)
    if method == "nearest":
        return [_checked(drawing, _nearest(drawing, size), reports=False) for drawing in drawings]
    if not (method == "thin" and is_larger) and all(_is_exact(drawing, size) for drawing in drawings):
        return [_checked(drawing, _nearest(drawing, size), reports=True) for drawing in drawings]
    if is_larger and min(size[0] / old[0], size[1] / old[1]) > _MOST_AT_ONCE:
        doubled = scale_drawings(drawings, (2 * old[0], 2 * old[1]), "thin", share_grid=share_grid, seamless=seamless)
        rest = scale_drawings(
            [step.drawing for step in doubled], size, "thin", share_grid=share_grid, seamless=seamless
        )
        return [Transformed(last.drawing, first.losses + last.losses) for first, last in zip(doubled, rest)]
    return redrawn(drawings, lambda figure: _started(figure, size, seamless), is_animation=share_grid)


def _is_exact(drawing: Drawing, size: Size) -> bool:
    """Whether every change of colour falls between two pixels of the result, as when enlarged art is shrunk back."""
    colors = packed(drawing.pixels)
    for lines, new in ((colors.T, size[0]), (colors, size[1])):
        changes = np.flatnonzero((lines[1:] != lines[:-1]).any(axis=1)) + 1
        if (changes * new % len(lines)).any():
            return False
    return True


def _started(figure: Figure, size: Size, seamless: str) -> Redrawing:
    filling: Beyond = "same" if figure.painted.all() and figure.is_bare[0].any() else "nothing"
    across, down = ("other end" if axis in seamless else filling for axis in "xy")
    columns, rows = axis_for(figure, 0, size[0]), axis_for(figure, 1, size[1])
    return Redrawing(figure, View(figure.size, columns, rows, beyond=(across, down)))


def _nearest(drawing: Drawing, size: tuple[int, int]) -> Drawing:
    columns, rows = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(drawing.size, size))
    result = remapped(drawing, rows[:, None], columns[None, :])
    return with_metadata(result, np.diag(np.divide(size, drawing.size)), drawing.size)


def _checked(source: Drawing, result: Drawing, *, reports: bool) -> Transformed:
    result, broken = without_broken(result, holding(source))
    return Transformed(result, [loss(result, f'"{link}"', is_smaller=False) for link in broken if reports])
