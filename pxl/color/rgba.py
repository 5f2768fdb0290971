"""The colour type, its hex spelling, and steps in HSL."""

import colorsys
import math
import re
from typing import NamedTuple

RGBA = tuple[int, int, int, int]

TRANSPARENT: RGBA = (0, 0, 0, 0)
MAGENTA: RGBA = (255, 0, 255, 255)  # A token that has no colour is drawn in this one.

_HEX = re.compile(r"#(?:[0-9a-fA-F]{3,4}|(?:[0-9a-fA-F]{2}){3,4})")


def from_hex(text: str) -> RGBA | None:
    """
    >>> from_hex("#f80"), from_hex("#12345")
    ((255, 136, 0, 255), None)
    """
    if not _HEX.fullmatch(text):
        return None
    digits = text[1:]
    if len(digits) <= 4:
        digits = "".join(2 * digit for digit in digits)
    red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))  # A missing alpha is ff.
    return red, green, blue, alpha


def to_hex(color: RGBA, *, always_alpha: bool = False) -> str:
    return "#" + bytes(color if always_alpha or color[3] < 255 else color[:3]).hex()


def to_byte(share: float) -> int:
    """Round a channel from 0..1 to 0..255, halves up."""
    return min(255, max(0, math.floor(share * 255 + 0.5 + 1e-9)))


def over(top: RGBA, under: RGBA) -> RGBA:
    """The colour that shows when `top` lies on `under`."""
    top_share = top[3] / 255
    under_share = under[3] / 255 * (1 - top_share)
    alpha = top_share + under_share
    if not alpha:
        return TRANSPARENT
    mixed = [(upper * top_share + lower * under_share) / alpha for upper, lower in zip(top[:3], under[:3])]
    red, green, blue = [to_byte(channel / 255) for channel in mixed]
    return red, green, blue, to_byte(alpha)


class Shift(NamedTuple):
    """One step along a ramp, in degrees and percentage points."""

    hue: float = 0
    saturation: float = 0
    lightness: float = 0

    def applied(self, color: RGBA, steps: int = 1) -> RGBA:
        hue, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in color[:3]))
        channels = colorsys.hls_to_rgb(
            (hue + steps * self.hue / 360) % 1,
            min(1, max(0, lightness + steps * self.lightness / 100)),
            min(1, max(0, saturation + steps * self.saturation / 100)),
        )
        red, green, blue = map(to_byte, channels)
        return red, green, blue, color[3]
