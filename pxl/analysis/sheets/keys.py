"""Finding and removing a key: a solid background colour that stands for transparency."""

import numpy as np

from pxl.color.pixels import packed, size_of, unpacked
from pxl.color.rgba import RGBA
from pxl.geometry.flood import enclosed
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.drawing import Pixels

_MAGENTA: RGBA = (255, 0, 255, 255)
_GREY_SPREAD = 12  # The channels of a grey differ by no more than this.
_DARKEST, _LIGHTEST = 32, 208  # Beyond these on every channel, a colour is nearly black or nearly white.
_LEAST_OF_EACH_SIDE = 0.1
_LEAST_OF_BORDER = 0.5
_LEAST_AREA = 0.1
_LEAST_BLACK_AREA = 0.5  # A smaller share of black is more likely frames and outlines.
_LEAST_MAGENTA_AREA = 0.05
_RECTANGLE_BORDER = 0.6  # Art that fills more than this share of the border of its box is a rectangular picture.
_FRAMED_AREA = 0.65  # A picture with a thin frame covers at least this share of the image.


def detect_key(pixels: Pixels) -> RGBA | None:
    """Return the colour that surrounds the art of an opaque image, if any. A sky above the ground is not a key."""
    if pixels[..., 3].min() < 255:
        return None
    colors = packed(pixels)
    sides = [colors[0], colors[-1], colors[:, 0], colors[:, -1]]
    border_colors, counts = np.unique(np.concatenate(sides), return_counts=True)
    commonest = int(border_colors[counts.argmax()])
    shares = [np.mean(side == commonest) for side in sides]
    surrounds_art = min(shares) > _LEAST_OF_EACH_SIDE and np.mean(shares) >= _LEAST_OF_BORDER
    key = unpacked(commonest)
    is_black = max(key[:3]) < _DARKEST
    least_area = _LEAST_BLACK_AREA if is_black else _LEAST_AREA
    if surrounds_art and _is_background(colors == commonest, least_area):
        return key
    # Tiles can fill most of the border, but hardly any art has much pure magenta.
    magenta_area = np.mean(colors == packed(np.array(_MAGENTA, np.uint8)))
    return _MAGENTA if _LEAST_MAGENTA_AREA <= magenta_area < 1 else None


def _is_background(is_key: Bits, least_area: float) -> bool:
    """Return whether these pixels cover enough of the image, and are more than a thin frame round one picture."""
    art = Mask.of(~is_key).bits  # It is cropped to the art's box.
    if not art.size or is_key.mean() < least_area:
        return False
    is_rectangle = np.concatenate([art[0], art[-1], art[:, 0], art[:, -1]]).mean() > _RECTANGLE_BORDER
    has_gutter = not (art.any(axis=0).all() and art.any(axis=1).all())  # Some column or row has no art.
    is_framed_picture = is_rectangle and not has_gutter and art.size >= _FRAMED_AREA * is_key.size
    return not is_framed_picture


def is_backdrop(key: RGBA) -> bool:
    """Whether this is a grey, a near black or a near white, which the art may use too, unlike a key such as magenta.

    >>> is_backdrop((255, 255, 240, 255)), is_backdrop((255, 0, 255, 255))
    (True, False)
    """
    low, high = min(key[:3]), max(key[:3])
    return high - low <= _GREY_SPREAD or high < _DARKEST or low > _LIGHTEST


def without_key(pixels: Pixels, key: RGBA, *, outside_only: bool = False) -> Pixels:
    """Return a copy in which this colour is transparent: everywhere, or only where the art does not enclose it."""
    result = pixels.copy()
    colors = packed(result)  # This is a view, so writing to it changes `result`.
    is_key = colors == packed(np.array(key, np.uint8))
    if outside_only:
        art = Mask.of(~is_key & (colors != 0))  # 0 is a transparent pixel.
        is_key &= ~enclosed(art).window(Box(0, 0, *size_of(pixels)))
    colors[is_key] = 0
    return result
