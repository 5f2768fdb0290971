"""Enlarging with the steps of diagonals filled in, by the Scale2x rule. No colour is new."""

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Bits, Ints, Mask
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import with_metadata
from pxl.transforms.scale.layers import Layers


def smoothed(drawing: Drawing) -> Drawing:
    """Twice the size. Anchors stay square."""
    layers = Layers(drawing)

    def carry(shape: Mask) -> Mask:
        return Mask.of(shape.bits.repeat(2, 0).repeat(2, 1), 2 * shape.box.left, 2 * shape.box.top)

    image = layers.image[doubled(layers.image, layers.color_id, layers.is_anchor)]
    return with_metadata(layers.rebuilt(image, carry), 2 * np.eye(2), drawing.size)


def doubled(image: Ints, color_id: NDArray[np.intp], is_crisp: Bits | None = None) -> tuple[Ints, Ints]:
    """For each pixel of the doubled picture, the row and column of the source pixel that it shows.

    A corner takes the colour of its two neighbours where they agree. Layers that are crisp neither give nor take.
    """
    both = np.indices(image.shape, np.int32)
    ys, xs = both[0], both[1]
    rows, columns = (places.repeat(2, 0).repeat(2, 1) for places in (ys, xs))
    padded = np.pad(image, 1, "edge")
    color_ids = color_id[padded]
    upright, level = (color_ids[:-2, 1:-1], color_ids[2:, 1:-1]), (color_ids[1:-1, :-2], color_ids[1:-1, 2:])
    is_slope = (upright[0] != upright[1]) & (level[0] != level[1])
    for down in (0, 1):
        for across in (0, 1):
            takes = is_slope & (upright[down] == level[across])
            if is_crisp is not None:
                takes &= ~is_crisp[image] & ~is_crisp[padded[1:-1, 2 * across :][:, : image.shape[1]]]
            columns[down::2, across::2][takes] = np.clip(xs + 2 * across - 1, 0, image.shape[1] - 1)[takes]
    return rows, columns
