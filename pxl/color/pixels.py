"""Arrays of RGBA pixels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pxl.color.rgba import RGBA

Pixels = NDArray[np.uint8]


def packed(pixels: Pixels) -> NDArray[np.uint32]:
    """One number for each pixel: a view, where the channels lie side by side."""
    whole = pixels if pixels.strides[-1] == 1 else np.ascontiguousarray(pixels)
    return whole.view("<u4")[..., 0]


def as_colors(rows: Pixels) -> list[RGBA]:
    return [(red, green, blue, alpha) for red, green, blue, alpha in rows.reshape(-1, 4).tolist()]


def distinct_colors(frames: Sequence[Pixels]) -> NDArray[np.uint32]:
    """Packed, and sorted."""
    return np.unique(np.concatenate([np.unique(packed(frame)) for frame in frames]))


def cleared(pixels: Pixels) -> Pixels:
    """Drop the colour that lies under alpha 0, in place."""
    packed(pixels)[pixels[..., 3] == 0] = 0
    return pixels
