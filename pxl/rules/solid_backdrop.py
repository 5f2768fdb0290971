from collections.abc import Iterator

import numpy as np

from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap, unpacked
from pxl.rules.registry import rule

# What an editor starts with, and what old engines took for transparent. Other colours may be a tile's ground.
_BACKDROPS = ((255, 255, 255, 255), (255, 0, 255, 255), (0, 255, 0, 255), (0, 255, 255, 255))
_SMALLEST_SHARE = 0.1


@rule("pixels", recommended=True)
def solid_backdrop(image: Bitmap) -> Iterator[Finding]:
    """The figure stands on a solid colour, where it should be transparent.

    The background layer was showing when it was exported. Alone, an image must have a backdrop of pure
    white, magenta, green or cyan. Among frames that are transparent, any colour counts.

    Example:
        { type: "sprite", name: "s", palette: { key: "#f0f", ink: "#000" },
          legend: { k: "key", o: "ink" }, map: ["kkkkk", "kkokk", "koook", "kkokk", "kkkkk"] }
    """
    if image.alpha.min() < 255:
        return
    colors = image.colors
    if image.others and not any(other.alpha.all() for other in image.others):
        behind = ~image.others[0].figure.window(image.canvas)
        least = _SMALLEST_SHARE
    else:
        behind = np.ones(colors.shape, bool)
        behind[1:-1, 1:-1] = False
        least = 0.75
    found, counts = np.unique(colors[behind], return_counts=True)
    if not len(found) or counts.max() < least * counts.sum():
        return
    color = found[counts.argmax()]
    where, figure = Mask.of(colors == color), Mask.of(colors != color)
    is_on_backdrop = unpacked(color) in _BACKDROPS and not figure.bits.all()
    if is_on_backdrop or least == _SMALLEST_SHARE:
        hex_color = to_hex(unpacked(color))
        advice = f'export it without its background, or if the game keys it out, set key = "{hex_color}" in [artwork]'
        yield image.finding("solid_backdrop", where, f"the figure stands on a solid {hex_color} backdrop", advice)
