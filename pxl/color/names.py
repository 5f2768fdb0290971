"""A plain word for a colour."""

import math
from functools import lru_cache

from pxl.color.oklab import oklab
from pxl.color.rgba import RGBA, to_hex

# Each band of OKLCH hue has the hue at which it ends, and its choices as (name, max lightness, max chroma).
# The first choice that fits wins. A lightness of 2 or a chroma of 1 means that there is no limit.
_BANDS = (
    (12, (("maroon", 0.42, 1), ("mauve", 0.68, 0.09), ("red", 0.62, 1), ("pink", 2, 1))),
    (36, (("brown", 0.62, 0.085), ("maroon", 0.4, 1), ("tan", 0.74, 0.07), ("red", 0.71, 1), ("pink", 2, 1))),
    (48, (("brown", 0.5, 1), ("brown", 0.65, 0.135), ("tan", 0.76, 0.1), ("orange", 0.76, 1), ("peach", 2, 1))),
    (72, (("brown", 0.58, 1), ("brown", 0.65, 0.125), ("tan", 0.79, 0.105), ("peach", 0.94, 0.115),
          ("orange", 0.94, 1), ("cream", 2, 1))),
    (92, (("brown", 0.6, 1), ("tan", 0.86, 0.095), ("cream", 2, 0.085), ("gold", 0.86, 1), ("yellow", 2, 1))),
    (114, (("olive", 0.7, 1), ("tan", 0.85, 0.085), ("cream", 2, 0.075), ("gold", 0.8, 1), ("yellow", 2, 1))),
    (126, (("olive", 0.68, 1), ("green", 0.88, 0.1), ("cream", 2, 0.07), ("lime", 2, 1))),
    (138, (("green", 0.78, 1), ("green", 2, 0.12), ("lime", 2, 1))),
    (172, (("green", 0.84, 1), ("mint", 2, 0.15), ("green", 2, 1))),
    (218, (("teal", 0.73, 1), ("cyan", 2, 1))),
    (288, (("navy", 0.38, 1), ("slate", 0.68, 0.06), ("blue", 2, 1))),
    (322, (("purple", 0.72, 1), ("lilac", 2, 1))),
    (345, (("purple", 0.56, 1), ("mauve", 0.72, 0.11), ("magenta", 0.72, 1), ("pink", 2, 1))),
    (361, (("plum", 0.5, 0.12), ("maroon", 0.45, 1), ("mauve", 0.68, 0.1), ("magenta", 0.58, 1), ("pink", 2, 1))),
)  # fmt: skip
COLOR_WORDS = {"clear", "black", "white", "grey", *(name for _, band in _BANDS for name, _, _ in band)}


@lru_cache(maxsize=4096)
def color_name(color: RGBA) -> str:
    """One lower-case word, as an artist would say it. Alpha plays no part, unless it is 0.

    >>> [color_name((*rgb, 255)) for rgb in [(24, 20, 27), (246, 201, 160), (120, 72, 40), (90, 180, 80)]]
    ['black', 'peach', 'brown', 'green']
    """
    if color[3] == 0:
        return "clear"
    lightness, a, b = oklab(color).tolist()
    chroma = math.hypot(a, b)
    hue = math.degrees(math.atan2(b, a)) % 360
    if lightness < 0.15 or (lightness < 0.27 and chroma < 0.04):
        return "black"
    if (lightness > 0.93 and chroma < 0.025) or (lightness > 0.97 and chroma < 0.035):
        return "white"
    is_bluish = 200 < hue < 310  # A grey can take more of a blue tint than of a warm tint, and still look grey.
    if chroma < 0.022 or (is_bluish and chroma < 0.035):
        return "grey"
    band = next(choices for end_hue, choices in _BANDS if hue < end_hue)
    return next(name for name, max_lightness, max_chroma in band if lightness < max_lightness and chroma < max_chroma)


def hex_name(color: RGBA) -> str:
    """Return the name for a token of which nothing is known but its colour.

    >>> hex_name((255, 0, 77, 255))
    'hex-ff004d'
    """
    return to_hex(color).replace("#", "hex-")
