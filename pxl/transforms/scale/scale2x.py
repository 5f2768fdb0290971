"""Enlarging with the steps of diagonals filled in, by the Scale2x rule. No colour is new."""

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Bits, Ints
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import with_metadata
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.projection import Projection


def smoothed(drawing: Drawing, seamless: str = "") -> Drawing:
    """Return the drawing at twice its size, with smoothed diagonals. Anchors stay square."""
    layers = Layers(drawing)
    rows, columns = doubled(
        layers.color_id[layers.layer_map], is_crisp=layers.is_anchor[layers.layer_map], seamless=seamless
    )
    image = layers.layer_map[rows, columns]
    projection = Projection.even(drawing.size, (2 * drawing.size[0], 2 * drawing.size[1]))
    return with_metadata(layers.rebuilt(image, projection.projected), projection.matrix, drawing.size)


def doubled(colors: NDArray[np.integer], is_crisp: Bits | None = None, seamless: str = "") -> tuple[Ints, Ints]:
    """For each pixel of the doubled picture, the row and column of the source pixel that it shows.

    Each quarter of a pixel takes the colour of its two nearest neighbours if they agree. Crisp pixels take no part.
    """
    height, width = colors.shape
    rows_above, rows_below = _neighbours(height, wraps="y" in seamless)
    columns_left, columns_right = _neighbours(width, wraps="x" in seamless)
    above, below = colors[rows_above], colors[rows_below]
    is_slope = (above != below) & (colors[:, columns_left] != colors[:, columns_right])

    # A quarter changes only to the colour of its left or right neighbour, so its source row never changes.
    # That lets `rows` be a single column, which broadcasts against the full grid of `columns`.
    rows = np.arange(2 * height, dtype=np.int32)[:, None] // 2
    columns = np.tile(np.arange(2 * width, dtype=np.int32) // 2, (2 * height, 1))
    for quarter_x, columns_beside in enumerate((columns_left, columns_right)):
        may_change = is_slope if is_crisp is None else is_slope & ~is_crisp & ~is_crisp[:, columns_beside]
        for quarter_y, above_or_below in enumerate((above, below)):
            neighbours_agree = above_or_below == colors[:, columns_beside]
            quarters = columns[quarter_y::2, quarter_x::2]  # This is a view, so writing to it changes `columns`.
            np.copyto(quarters, columns_beside, where=may_change & neighbours_agree)
    return rows, columns


def _neighbours(count: int, *, wraps: bool) -> tuple[Ints, Ints]:
    """The line before each line, and the one after it."""
    lines = np.pad(np.arange(count, dtype=np.int32), 1, "wrap" if wraps else "edge")
    return lines[:-2], lines[2:]
