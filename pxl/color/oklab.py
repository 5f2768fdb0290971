"""OKLab, with Björn Ottosson's published matrices. It is written here so that a commit hook need not load coloraide.

OKLCH is its polar form: lightness from 0 to 1, chroma, and hue in degrees, on the last axis.
"""

import colorsys
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pxl.color.rgba import RGBA

Floats = NDArray[np.float64]

_SHARES = np.arange(256) / 255
_LINEAR = np.where(_SHARES <= 0.04045, _SHARES / 12.92, ((_SHARES + 0.055) / 1.055) ** 2.4)  # By 8-bit value.
_TO_CONES = np.array([
    [0.4122214708, 0.5363325363, 0.0514459929],
    [0.2119034982, 0.6806995451, 0.1073969566],
    [0.0883024619, 0.2817188376, 0.6299787005],
])  # fmt: skip
_TO_LAB = np.array([
    [0.2104542553, 0.7936177850, -0.0040720468],
    [1.9779984951, -2.4285922050, 0.4505937099],
    [0.0259040371, 0.7827717662, -0.8086757660],
])  # fmt: skip


def oklab(colors: ArrayLike) -> Floats:
    """Convert 8-bit colours, channels on the last axis, to L, a and b. Alpha plays no part."""
    cones = _LINEAR[np.asarray(colors)[..., :3]] @ _TO_CONES.T
    # Rounded, so that the last bits of one platform's arithmetic decide no comparison.
    lab: Floats = (np.cbrt(cones) @ _TO_LAB.T).round(7)
    return lab


def linear_rgb(lab: ArrayLike) -> Floats:
    """Convert OKLab to linear RGB, without sRGB's gamma curve. A colour outside sRGB has a channel outside 0..1."""
    cones = (np.asarray(lab) @ np.linalg.inv(_TO_LAB).T) ** 3
    linear: Floats = cones @ np.linalg.inv(_TO_CONES).T
    return linear.round(7)


@lru_cache(maxsize=4096)
def lightness(color: RGBA) -> float:
    return float(oklab(color)[0])


def distances(colors: ArrayLike, others: ArrayLike) -> Floats:
    """Return the visual distance from each of `colors` to each of `others`. Black to white is 1, as is alpha 0 to 1."""
    rows = np.asarray(colors).reshape(-1, 4)
    columns = np.asarray(others).reshape(-1, 4)
    lab_differences = oklab(rows)[:, None] - oklab(columns)
    alpha_differences = rows[:, None, 3] / 255 - columns[:, 3] / 255
    result: Floats = np.sqrt((lab_differences**2).sum(-1) + alpha_differences**2)
    return result


def oklch(colors: ArrayLike) -> Floats:
    return polar(oklab(colors))


def polar(lab: Floats) -> Floats:
    light, a, b = np.moveaxis(lab, -1, 0)
    return np.stack([light, np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360], -1).round(7)


def from_oklch(lch: ArrayLike) -> NDArray[np.uint8]:
    """Convert to 8-bit RGB. A colour outside sRGB keeps its lightness and hue, and loses chroma until it fits.

    >>> from_oklch([0.628, 0.2577, 29.23]).tolist()
    [255, 0, 0]
    """
    light, chroma, hue = np.moveaxis(np.asarray(lch, float), -1, 0)
    light = light.clip(0, 1)
    cos, sin = np.cos(np.radians(hue)), np.sin(np.radians(hue))

    def linear(chroma: Floats) -> Floats:
        return linear_rgb(np.stack([light, chroma * cos, chroma * sin], -1))

    def is_in_gamut(chroma: Floats) -> NDArray[np.bool_]:
        channels = linear(chroma)
        return np.asarray(((channels >= -1e-4) & (channels <= 1 + 1e-4)).all(-1))

    # A binary search finds the highest chroma that sRGB can show.
    low = np.where(is_in_gamut(chroma), chroma, 0)  # A colour that already fits needs no search.
    high = chroma
    if (low < high).any():
        for _ in range(14):  # This many halvings are finer than 8 bits can show.
            middle = (low + high) / 2
            inside = is_in_gamut(middle)
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    shares = linear(low).clip(0, 1)
    # This is the standard gamma curve of sRGB.
    encoded = np.where(shares <= 0.0031308, 12.92 * shares, 1.055 * shares ** (1 / 2.4) - 0.055)
    return np.asarray(np.floor(encoded * 255 + 0.5), np.uint8)


@cache
def _purest_colors() -> Floats:
    """Return 120 fully saturated colours around the colour wheel, in OKLCH."""
    wheel = [colorsys.hsv_to_rgb(step / 120, 1, 1) for step in range(120)]
    return oklch([[round(255 * share) for share in rgb] for rgb in wheel])


def purest(hue: float) -> tuple[float, float]:
    """The lightness and chroma of the most vivid colour of a hue: yellow is light, and blue is dark."""
    lights, chromas, hues = _purest_colors().T
    return float(np.interp(hue, hues, lights, period=360)), float(np.interp(hue, hues, chromas, period=360))
