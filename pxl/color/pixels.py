"""Arrays of RGBA pixels."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


def packed(pixels: Pixels) -> NDArray[np.uint32]:
    """One number for each pixel: a view, where the channels lie side by side."""
    whole = pixels if pixels.strides[-1] == 1 else np.ascontiguousarray(pixels)
    return whole.view("<u4")[..., 0]


def cleared(pixels: Pixels) -> Pixels:
    """Drop the colour that lies under alpha 0, in place."""
    packed(pixels)[pixels[..., 3] == 0] = 0
    return pixels
