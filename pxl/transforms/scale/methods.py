"""Scaling: by roles, by nearest neighbour, or smoothed."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from pxl import limits
from pxl.color.pixels import Size, packed
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import remapped, with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.frames import redrawn
from pxl.transforms.scale.grid import axis_for
from pxl.transforms.scale.outlines import without_outline
from pxl.transforms.scale.projection import Beyond, Projection
from pxl.transforms.scale.promises import holding_relationships, loss, without_broken
from pxl.transforms.scale.redraw import Redrawing
from pxl.transforms.scale.scale2x import smoothed

Method = Literal["roles", "nearest", "smooth", "thin"]
_MOST_AT_ONCE = 2.2  # The network has learnt to enlarge by up to about this much.


def scaled_size(size: tuple[int, int], factor: float) -> tuple[int, int]:
    """Round each scaled side, a half upwards. The 1e-9 makes up for a product that falls just short of a half.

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

    With `share_grid`, all are frames of one animation. Otherwise, only those that show the same figure are.
    """
    limits.check_size("the result", *size, limits.IMAGE_SIDE, "choose a smaller size")
    if not outline:
        drawings = [without_outline(drawing) for drawing in drawings]
    old_width, old_height = drawings[0].size
    width, height = size
    least_factor = min(width / old_width, height / old_height)
    scale_again = partial(scale_drawings, share_grid=share_grid, seamless=seamless)

    if method == "nearest":
        return [_nearest(drawing, size)._replace(losses=[]) for drawing in drawings]
    if method == "smooth" and least_factor > 1:
        # Double until the drawings are large enough. The last call then shrinks them to the size.
        return scale_again([smoothed(drawing, seamless) for drawing in drawings], size, method)
    must_redraw = method == "thin" and least_factor > 1
    if not must_redraw and all(_is_exact(drawing, size) for drawing in drawings):
        return [_nearest(drawing, size) for drawing in drawings]
    if least_factor > _MOST_AT_ONCE:
        # Both steps use "thin", which always redraws. With "roles", an exact doubling would only repeat each pixel.
        first_steps = scale_again(drawings, (2 * old_width, 2 * old_height), "thin")
        last_steps = scale_again([step.drawing for step in first_steps], size, "thin")
        return [Transformed(last.drawing, first.losses + last.losses) for first, last in zip(first_steps, last_steps)]
    return redrawn(drawings, lambda figure: _redrawing(figure, size, seamless), is_animation=share_grid)


def _is_exact(drawing: Drawing, size: Size) -> bool:
    """Whether every change of colour falls between two pixels of the result, as when enlarged art is shrunk back."""
    colors = packed(drawing.pixels)
    new_width, new_height = size
    for lines, new_count in ((colors.T, new_width), (colors, new_height)):
        old_count = len(lines)
        differs_from_next = (lines[1:] != lines[:-1]).any(axis=1)
        changes = np.flatnonzero(differs_from_next) + 1
        remainders = (changes * new_count) % old_count
        if remainders.any():  # A remainder means that a change falls within a new pixel.
            return False
    return True


def _redrawing(figure: Figure, size: Size, seamless: str) -> Redrawing:
    # An opaque picture with no outline along its top is a backdrop, which goes on past its edges.
    is_backdrop = figure.painted.all() and figure.is_not_outline[0].any()
    beyond: Beyond = "same" if is_backdrop else "nothing"
    across, down = ("other end" if axis in seamless else beyond for axis in "xy")
    columns, rows = axis_for(figure, 0, size[0]), axis_for(figure, 1, size[1])
    return Redrawing(figure, Projection(figure.size, columns, rows, beyond=(across, down)))


def _nearest(drawing: Drawing, size: tuple[int, int]) -> Transformed:
    # Find the old column or row under the middle of each new one. Doubling keeps the arithmetic in whole numbers.
    columns, rows = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(drawing.size, size))
    result = remapped(drawing, rows[:, None], columns[None, :])
    result = with_metadata(result, np.diag(np.divide(size, drawing.size)), drawing.size)
    result, broken = without_broken(result, holding_relationships(drawing))
    return Transformed(result, [loss(result, f'"{relationship}"', is_smaller=False) for relationship in broken])
