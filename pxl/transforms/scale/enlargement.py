"""Enlarging with the steps of diagonals filled in, by the Scale2x rule. No colour is new."""

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Bits, Ints
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import with_metadata
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.view import View


def smoothed(drawing: Drawing, seamless: str = "") -> Drawing:
    """Twice the size. Anchors stay square."""
    layers = Layers(drawing)
    image = layers.image[doubled(layers.color_id[layers.image], layers.is_anchor[layers.image], seamless)]
    view = View.even(drawing.size, (2 * drawing.size[0], 2 * drawing.size[1]))
    return with_metadata(layers.rebuilt(image, view.carried), view.matrix, drawing.size)


def doubled(colors: NDArray[np.integer], is_crisp: Bits | None = None, seamless: str = "") -> tuple[Ints, Ints]:
    """For each pixel of the doubled picture, the row and column of the source pixel that it shows.

    A corner takes the colour of its two neighbours where they agree. Pixels that are crisp neither give nor take.
    """
    height, width = colors.shape
    above_and_below = _neighbours(height, wraps="y" in seamless)
    left_and_right = _neighbours(width, wraps="x" in seamless)
    upright = [colors[rows] for rows in above_and_below]
    level = [colors[:, columns] for columns in left_and_right]
    is_slope = (upright[0] != upright[1]) & (level[0] != level[1])

    rows = np.arange(2 * height, dtype=np.int32)[:, None] // 2
    columns = np.tile(np.arange(2 * width, dtype=np.int32) // 2, (2 * height, 1))
    for across, beside in enumerate(left_and_right):
        may_take = is_slope if is_crisp is None else is_slope & ~is_crisp & ~is_crisp[:, beside]
        for down in (0, 1):
            np.copyto(columns[down::2, across::2], beside, where=may_take & (upright[down] == level[across]))
    return rows, columns


def _neighbours(count: int, *, wraps: bool) -> tuple[Ints, Ints]:
    """The line before each line, and the one after it."""
    lines = np.pad(np.arange(count, dtype=np.int32), 1, "wrap" if wraps else "edge")
    return lines[:-2], lines[2:]
