from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import oklab
from pxl.color.pixels import Colors, channels, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.flood import count_pieces
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_RARE = 2  # Pixels.
_PAINTED, _PHOTO = 64, 1024  # With more colours than the first, even an eye has several shades.
_SAME_HUE = 0.06  # In OKLab's a and b.


@rule("pixels", recommended=True, note=True)
def odd_color(image: Bitmap) -> Iterator[Finding]:
    """A colour is used for one or two pixels, where no detail would be.

    It is usually a click with the wrong colour. It interrupts a straight edge or the outline, or has
    a hue that nothing else has in richly shaded or see-through art. An eye or a gem is left alone.

    Example:
        { type: "sprite", name: "s", palette: { ink: "#000", sky: "#8cf", slip: "#f00" },
          legend: { o: "ink", s: "sky", x: "slip" }, map: ["ooxoo", "sssss", "sssss"] }
    """
    colors, counts = image.histogram
    if len(colors) > _PHOTO:
        return
    rare = np.flatnonzero((counts <= _RARE) & image.is_visible(colors))
    reasons = dict.fromkeys(_of_foreign_hue(image, rare), "has a hue that nothing else has")
    for index in rare.tolist() if len(rare) <= image.few else ():
        bits = image.colors == colors[index]
        y, x = np.argwhere(bits)[0]
        patch = image.around(x, y, reach=2)
        if counts[index] == 1 and (_interrupts_row(patch) or _interrupts_row(patch.T)):
            reasons[index] = "breaks a straight edge, and is used nowhere else"
        elif len(rare) == 1 and image.rim[bits].all() and _lies_in_outline(image, patch[1:4, 1:4]):
            reasons[index] = "lies in the outline, and is used nowhere else"
    for index, reason in reasons.items():
        if not image.others_have(colors[index]):
            where = Mask.of(image.colors == colors[index])
            message = f"{to_hex(unpacked(colors[index]))} {reason}: {image.count_at(where)}"
            yield image.finding("odd_color", where, message, "give it one of the colours beside it")


def _of_foreign_hue(image: Bitmap, rare: NDArray[np.intp]) -> list[int]:
    colors, counts = image.histogram
    is_opaque = colors >> 24 == 255
    if np.count_nonzero(is_opaque) <= _PAINTED:
        rare = rare[~is_opaque[rare]] if len(rare) <= image.few else rare[:0]  # A detail that is meant is opaque.
    if not len(rare):
        return []
    _, a, b = oklab(channels(colors)).T
    squared_distances = (a[rare, None] - a) ** 2 + (b[rare, None] - b) ** 2
    pixels_alike = (squared_distances < _SAME_HUE**2) @ counts
    foreign: list[int] = rare[pixels_alike <= _RARE].tolist()
    if not 0 < len(foreign) <= image.few:
        return []
    # Two shades side by side were chosen with care.
    is_shaded = count_pieces(Mask.of(np.isin(image.colors, colors[foreign]))) < len(foreign)
    return [] if is_shaded else foreign


def _interrupts_row(patch: Colors) -> bool:
    """Whether the middle of a 5x5 patch is all that breaks three even rows, of which the outer two differ."""
    above, row, below = patch[1, 1:4].tolist(), np.delete(patch[2], 2).tolist(), patch[3, 1:4].tolist()
    return all(len(set(line)) == 1 for line in (above, row, below)) and row[0] != 0 and above != below


def _lies_in_outline(image: Bitmap, around: Colors) -> bool:
    colors, counts = np.unique(image.colors[image.rim], return_counts=True)
    return bool(counts.max() >= 0.6 * counts.sum() and np.count_nonzero(around == colors[counts.argmax()]) >= 2)
