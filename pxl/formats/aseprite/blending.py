"""Aseprite's blend modes. They are those of CSS, but worked in whole numbers, and every rounding shows in an export."""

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


def times(one: Any, other: Any) -> Any:
    """The product of two shares of 255."""
    product = one * other + 128
    return (product + (product >> 8)) >> 8


def _screen(b: Colors, s: Colors) -> Any:
    return b + s - times(b, s)


def _hard_light(b: Colors, s: Colors) -> Any:
    return np.where(s < 128, times(b, 2 * s), _screen(b, 2 * s - 255))


def _divide(b: Colors, s: Colors) -> Any:
    return np.minimum(255, (255 * b + s // 2) // np.maximum(s, 1))


def _luminosity(colors: Colors) -> Any:
    return 0.3 * colors[:, :1] + 0.59 * colors[:, 1:2] + 0.11 * colors[:, 2:]


def _with_luminosity(colors: Colors, like: Colors) -> Any:
    """From shares of 1 to bytes. A colour that leaves the range is drawn toward its grey."""
    colors = colors + (_luminosity(like) - _luminosity(colors))
    grey, low, high = _luminosity(colors), colors.min(1, keepdims=True), colors.max(1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        colors = np.where(low < 0, grey + (colors - grey) * grey / (grey - low), colors)
        colors = np.where(high > 1, grey + (colors - grey) * (1 - grey) / (high - grey), colors)
    return (255 * np.nan_to_num(colors)).astype(int).clip(0, 255)


def _with_saturation(colors: Colors, like: Colors) -> Colors:
    """As Aseprite has it since 1.3.15.1. Before that, a colour with two equal channels changed its hue."""
    spread = np.ptp(colors, axis=1, keepdims=True)
    saturation = np.ptp(like, axis=1, keepdims=True)
    above_lowest = colors - colors.min(1, keepdims=True)
    return np.asarray(above_lowest * saturation / np.where(spread, spread, 1))


# Of the backdrop and the source, as bytes.
_FUNCTIONS: dict[str, Callable[[Colors, Colors], Colors]] = {
    "multiply": times,
    "screen": _screen,
    "overlay": lambda b, s: _hard_light(s, b),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color-dodge": lambda b, s: _divide(b, 255 - s),
    "color-burn": lambda b, s: 255 - _divide(255 - b, s),
    "hard-light": _hard_light,
    "soft-light": lambda b, s: (255 * BLENDS["soft-light"](b / 255, s / 255) + 0.5).astype(int),
    "difference": lambda b, s: np.abs(b - s),
    "exclusion": lambda b, s: b + s - 2 * times(b, s),
    "hue": lambda b, s: _with_luminosity(_with_saturation(s / 255, b / 255), b / 255),
    "saturation": lambda b, s: _with_luminosity(_with_saturation(b / 255, s / 255), b / 255),
    "color": lambda b, s: _with_luminosity(s / 255, b / 255),
    "luminosity": lambda b, s: _with_luminosity(b / 255, s / 255),
    "add": lambda b, s: np.minimum(255, b + s),
    "subtract": lambda b, s: np.maximum(0, b - s),
    "divide": _divide,
}


def blended(backdrop: Pixels, source: Pixels, alpha: NDArray[Any], mode: str) -> Colors:
    """Rows of RGBA. `alpha` is the source's, with its layer's opacity, and is above 0."""
    below, cover = backdrop[:, :3].astype(int), backdrop[:, 3:].astype(int)
    above, share = source[:, :3].astype(int), alpha[:, None].astype(int)
    total = share + cover - times(share, cover)

    def over_backdrop(color: Colors) -> Any:
        return below + np.trunc((color - below) * share / total).astype(int)  # Rounded toward the backdrop.

    color = over_backdrop(above)
    if mode != "normal":
        # A mode acts only as far as there is a backdrop for it to act on.
        full = over_backdrop(_FUNCTIONS[mode](below, above))
        for weight in (cover, times(cover, share)):
            color += times(full - color, weight)
    return np.hstack([color, total])
