"""The separable blend functions B(b, s): backdrop and source, as sRGB channels from 0 to 1."""

from collections.abc import Callable

import numpy as np

from pxl.color.oklab import Floats


def _screen(b: Floats, s: Floats) -> Floats:
    return b + s - b * s


def _hard_light(b: Floats, s: Floats) -> Floats:
    return np.where(s <= 0.5, 2 * b * s, _screen(b, 2 * s - 1))


def _soft_light(b: Floats, s: Floats) -> Floats:
    lifted = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    return np.where(s <= 0.5, b - (1 - 2 * s) * b * (1 - b), b + (2 * s - 1) * (lifted - b))


def _divide(b: Floats, s: Floats) -> Floats:
    """Divide, with a result of at most 1. Zero divided by zero is 0."""
    return np.minimum(1, b / np.maximum(s, 1e-9))


BLENDS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "normal": lambda b, s: s,
    "multiply": lambda b, s: b * s,
    "screen": _screen,
    "overlay": lambda b, s: _hard_light(s, b),
    "darken": np.minimum,
    "lighten": np.maximum,
    "add": lambda b, s: np.minimum(1, b + s),
    "subtract": lambda b, s: np.maximum(0, b - s),
    "difference": lambda b, s: np.abs(b - s),
    "exclusion": lambda b, s: b + s - 2 * b * s,
    "divide": _divide,
    "color-dodge": lambda b, s: _divide(b, 1 - s),
    "color-burn": lambda b, s: 1 - _divide(1 - b, s),
    "hard-light": _hard_light,
    "soft-light": _soft_light,
}
