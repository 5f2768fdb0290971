"""Scaling: by roles, by nearest neighbour, or smoothed."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from pxl import limits
from pxl.geometry.mask import Mask
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import remapped, with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.grid import Axis
from pxl.transforms.scale.grid_search import best_candidates
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.promises import holding, loss, without_broken
from pxl.transforms.scale.redraw import Source
from pxl.transforms.scale.scale2x import doubled

Method = Literal["roles", "nearest", "smooth"]


def scaled_size(size: tuple[int, int], factor: float) -> tuple[int, int]:
    """
    >>> scaled_size((15, 1), 0.3)
    (5, 1)
    """
    width, height = (max(1, int(side * factor + 0.5 + 1e-9)) for side in size)
    return width, height


def scale_drawings(
    drawings: Sequence[Drawing], size: tuple[int, int], method: Method = "roles", *, share_grid: bool = True
) -> list[Transformed]:
    """Bring drawings of one size to another. With `share_grid`, what stands still in them stays still."""
    limits.check_size("the result", *size, limits.IMAGE_SIDE, "choose a smaller size")
    old = drawings[0].size
    if method == "smooth" and size[0] > old[0] and size[1] > old[1]:
        return scale_drawings([_smoothed(drawing) for drawing in drawings], size, method, share_grid=share_grid)
    if method == "nearest" or (size[0] % old[0] == 0 and size[1] % old[1] == 0):
        return [_nearest(drawing, size, promises=method != "nearest") for drawing in drawings]
    groups = [drawings] if share_grid else [[drawing] for drawing in drawings]
    return [
        candidate.finished() for group in groups for candidate in best_candidates([Source(one) for one in group], size)
    ]


def _nearest(drawing: Drawing, size: tuple[int, int], *, promises: bool) -> Transformed:
    columns, rows = (Axis.even(old, new).starts for old, new in zip(drawing.size, size))
    result = remapped(drawing, rows[:, None], columns[None, :])
    result = with_metadata(result, np.diag(np.divide(size, drawing.size)), drawing.size)
    result, broken = without_broken(result, holding(drawing))
    return Transformed(result, [loss(result, f'"{link}"') for link in broken if promises])


def _smoothed(drawing: Drawing) -> Drawing:
    """Twice the size."""
    layers = Layers(drawing)
    image = layers.image[doubled(layers.image, layers.color_id, layers.is_anchor)]
    result = layers.rebuilt(
        image, lambda shape: Mask.of(shape.bits.repeat(2, 0).repeat(2, 1), 2 * shape.box.left, 2 * shape.box.top)
    )
    return with_metadata(result, 2 * np.eye(2), drawing.size)
