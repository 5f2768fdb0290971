"""A solid background that stands for transparency."""

import numpy as np

from pxl.color.pixels import packed, size_of
from pxl.color.rgba import RGBA
from pxl.geometry.flood import enclosed
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.drawing import Pixels

_CUSTOMARY: RGBA = (255, 0, 255, 255)
_GREY_SPREAD = 12  # The channels of a grey differ by no more than this.
_DARKEST, _LIGHTEST = 32, 208  # Beyond these on every channel, a colour is nearly black or nearly white.


def _number(color: RGBA) -> int:
    return int.from_bytes(bytes(color), "little")


def detect_key(pixels: Pixels) -> RGBA | None:
    """The colour that surrounds the art of an opaque image. A sky does not: the ground cuts it off."""
    if pixels[..., 3].min() < 255:
        return None
    colors = packed(pixels)
    sides = [colors[0], colors[-1], colors[:, 0], colors[:, -1]]
    found, counts = np.unique(np.concatenate(sides), return_counts=True)
    key = int(found[counts.argmax()])
    shares = [np.mean(side == key) for side in sides]
    red, green, blue, alpha = key.to_bytes(4, "little")
    least = 0.5 if max(red, green, blue) < 32 else 0.1  # Less black than this is frames and outlines.
    if min(shares) > 0.1 and np.mean(shares) >= 0.5 and _is_background(colors == key, least):
        return red, green, blue, alpha
    # Tiles can fill most of the border, but hardly any art has much pure magenta.
    return _CUSTOMARY if 0.05 <= np.mean(colors == _number(_CUSTOMARY)) < 1 else None


def _is_background(is_key: Bits, least: float) -> bool:
    """Not so, if it is only a thin frame round one rectangular picture."""
    art = Mask.of(~is_key).bits
    if not art.size or is_key.mean() < least:
        return False
    is_rectangle = np.concatenate([art[0], art[-1], art[:, 0], art[:, -1]]).mean() > 0.6
    has_gutter = not (art.any(0).all() and art.any(1).all())
    return bool(has_gutter or not is_rectangle or art.size < 0.65 * is_key.size)


def is_backdrop(key: RGBA) -> bool:
    """Whether the art may use this colour too. A key such as magenta is chosen because the art does not.

    >>> is_backdrop((255, 255, 240, 255)), is_backdrop((255, 0, 255, 255))
    (True, False)
    """
    low, high = min(key[:3]), max(key[:3])
    return high - low <= _GREY_SPREAD or high < _DARKEST or low > _LIGHTEST


def without_key(pixels: Pixels, key: RGBA, *, outside_only: bool = False) -> Pixels:
    """A copy in which this colour is transparent: everywhere, or only where the art does not enclose it."""
    result = pixels.copy()
    colors = packed(result)
    is_key = colors == _number(key)
    if outside_only:
        art = Mask.of(~is_key & (colors != 0))
        is_key &= ~enclosed(art).window(Box(0, 0, *size_of(pixels)))
    colors[is_key] = 0
    return result
