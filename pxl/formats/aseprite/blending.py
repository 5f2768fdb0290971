"""Aseprite's blend modes. They are those of CSS in integer arithmetic, and must round exactly as Aseprite does."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.color.blend import BLENDS
from pxl.color.pixels import Pixels

Colors = NDArray[Any]  # One row for each pixel.

MODES = (
    "normal", "multiply", "screen", "overlay", "darken", "lighten", "color-dodge", "color-burn", "hard-light",
    "soft-light", "difference", "exclusion", "hue", "saturation", "color", "luminosity", "add", "subtract", "divide",
)  # fmt: skip


def multiply(first: Any, second: Any) -> Any:
    """Return first * second / 255, rounded as Aseprite rounds it."""
    product = first * second + 128  # Adding half of the divisor rounds to the nearest.
    return (product + (product >> 8)) >> 8  # This divides by 255, as 1/255 is very nearly (1 + 1/256) / 256.


def _screen(below: Colors, above: Colors) -> Any:
    return below + above - multiply(below, above)


def _hard_light(below: Colors, above: Colors) -> Any:
    return np.where(above < 128, multiply(below, 2 * above), _screen(below, 2 * above - 255))


def _divide(below: Colors, above: Colors) -> Any:
    """Return 255 * below / above, rounded to the nearest and at most 255. A divisor of 0 counts as 1."""
    return np.minimum(255, (255 * below + above // 2) // np.maximum(above, 1))


def _luminosity(colors: Colors) -> Any:
    return 0.3 * colors[:, :1] + 0.59 * colors[:, 1:2] + 0.11 * colors[:, 2:]


def _with_luminosity(colors: Colors, example: Colors) -> Any:
    """Give the colours the luminosity of `example`. The inputs range from 0 to 1, and the result from 0 to 255."""
    colors = colors + (_luminosity(example) - _luminosity(colors))
    # A colour that has left the range is moved toward the grey of the same luminosity.
    grey = _luminosity(colors)
    low, high = colors.min(axis=1, keepdims=True), colors.max(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        colors = np.where(low < 0, grey + (colors - grey) * grey / (grey - low), colors)
        colors = np.where(high > 1, grey + (colors - grey) * (1 - grey) / (high - grey), colors)
    return (255 * np.nan_to_num(colors)).astype(int).clip(0, 255)


def _with_saturation(colors: Colors, example: Colors) -> Colors:
    """Give the colours the saturation of `example`, as Aseprite does since 1.3.15.1."""
    old_saturation = np.ptp(colors, axis=1, keepdims=True)  # This is the highest channel minus the lowest.
    new_saturation = np.ptp(example, axis=1, keepdims=True)
    above_lowest = colors - colors.min(axis=1, keepdims=True)
    return np.asarray(above_lowest * new_saturation / np.where(old_saturation == 0, 1, old_saturation))


# Each function takes the RGB of the backdrop and of what lies above it, from 0 to 255.
_FUNCTIONS: dict[str, Callable[[Colors, Colors], Colors]] = {
    "multiply": multiply,
    "screen": _screen,
    "overlay": lambda below, above: _hard_light(above, below),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color-dodge": lambda below, above: _divide(below, 255 - above),
    "color-burn": lambda below, above: 255 - _divide(255 - below, above),
    "hard-light": _hard_light,
    "soft-light": lambda below, above: (255 * BLENDS["soft-light"](below / 255, above / 255) + 0.5).astype(int),
    "difference": lambda below, above: np.abs(below - above),
    "exclusion": lambda below, above: below + above - 2 * multiply(below, above),
    "hue": lambda below, above: _with_luminosity(_with_saturation(above / 255, below / 255), below / 255),
    "saturation": lambda below, above: _with_luminosity(_with_saturation(below / 255, above / 255), below / 255),
    "color": lambda below, above: _with_luminosity(above / 255, below / 255),
    "luminosity": lambda below, above: _with_luminosity(below / 255, above / 255),
    "add": lambda below, above: np.minimum(255, below + above),
    "subtract": lambda below, above: np.maximum(0, below - above),
    "divide": _divide,
}


def blended(backdrop: Pixels, above_pixels: Pixels, alpha: NDArray[Any], mode: str) -> Colors:
    """Blend two lists of RGBA pixels. `alpha` is that of `above_pixels` times their layer's opacity, and never 0."""
    below, below_alpha = backdrop[:, :3].astype(int), backdrop[:, 3:].astype(int)
    above, above_alpha = above_pixels[:, :3].astype(int), alpha[:, None].astype(int)
    total_alpha = above_alpha + below_alpha - multiply(above_alpha, below_alpha)

    def over_backdrop(color: Colors) -> Any:
        return below + np.trunc((color - below) * above_alpha / total_alpha).astype(int)

    color = over_backdrop(above)
    if mode != "normal":
        # Over a translucent backdrop, Aseprite moves only part of the way to the mode's colour, in two steps.
        mode_color = over_backdrop(_FUNCTIONS[mode](below, above))
        color += multiply(mode_color - color, below_alpha)
        color += multiply(mode_color - color, multiply(below_alpha, above_alpha))
    return np.hstack([color, total_alpha])
