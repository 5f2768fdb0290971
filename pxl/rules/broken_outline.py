from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import distances, oklab
from pxl.color.pixels import Colors, channels
from pxl.diagnostics import Finding
from pxl.geometry.flood import enclosed, pieces
from pxl.geometry.mask import Mask, grow
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_RIM_TO_ONE_BREAK, _LONG_RIM_TO_ONE_BREAK = 12, 35
_LONG_RIM = 100  # A small sprite with a shaded outline often leaves it open for lack of room.
_PLAIN_CONTRAST = 0.25  # In OKLab, where black to white is 1.
_SHADING = 0.2  # How much lighter than its common colours an outline may be in places.


@rule("pixels", recommended=True, note=True)
def broken_outline(image: Bitmap) -> Iterator[Finding]:
    """An outline runs all round the figure, but for a pixel or two.

    There the fill shows through, or the wrong colour was picked. A tip that stands out of the outline is
    no break, nor is the edge of the canvas, nor a break that most frames have. Unlike `outline_gap`,
    this needs no roles.

    Example:
        { type: "sprite", name: "s", palette: "@1bit", legend: { o: "black", w: "white" },
          map: [".......", ".ooooo.", ".owwwo.", ".owwww.", ".owwwo.", ".ooooo.", "......."] }
    """
    breaks = list(_breaks(image))
    if breaks and 2 * sum(any(_breaks(other)) for other in image.others) <= len(image.others):
        advice = "paint the marked pixels, or the empty ones beside them, in the outline's colour"
        for where in breaks:
            yield image.finding("broken_outline", where, f"the outline is broken: {image.count_at(where)}", advice)


def _breaks(image: Bitmap) -> Iterator[Mask]:
    colors, counts = np.unique(image.colors[image.rim], return_counts=True)
    most = min(image.few - 1, counts.sum() // _RIM_TO_ONE_BREAK)
    in_one_color = max(most, min(image.few + 1, counts.sum() // _LONG_RIM_TO_ONE_BREAK))
    if len(colors) < 2 or counts.min() > in_one_color:
        return
    is_one_color = counts.sum() - counts.max() <= in_one_color
    inks = colors[[counts.argmax()]] if is_one_color else _dark_inks(colors, counts, most)
    if not len(inks):
        return
    is_ink = np.isin(image.colors, inks)
    outside = ~image.visible & ~enclosed(image.figure).window(image.canvas)
    breaks = image.rim & ~is_ink & grow(outside)
    breaks[image.figure.box.bottom - 1] = False  # Feet are often left open to the ground.
    in_figure = breaks[image.figure.box.slices]
    if np.count_nonzero(breaks) > 1 and np.array_equal(in_figure, in_figure[:, ::-1]):
        return  # Two fangs, or two hands.
    for where in pieces(Mask.of(breaks)):
        x, y = where.points(1)[0]
        beside = image.around(x, y).ravel()[1::2]
        above, left, right, below = np.isin(beside, inks)
        is_in_line = (above and below) or (left and right)
        is_plain = distances(image.pixels[y, x], channels(inks)).min() > _PLAIN_CONTRAST
        is_leak = grow(image.visible & ~is_ink & ~image.rim)[y, x]
        if is_one_color:
            is_break = (is_leak and is_plain) or (is_in_line and (is_leak or not is_plain))
        else:
            is_break = is_leak and np.count_nonzero(beside == 0) == 1
        if is_break:
            yield where


def _dark_inks(colors: Colors, counts: NDArray[np.intp], most: int) -> Colors:
    """The colours of a shaded outline, if at most `most` pixels of the rim are plainly lighter than all the rest."""
    if counts.sum() < _LONG_RIM:
        return colors[:0]
    lightness = oklab(channels(colors))[:, 0]
    is_ink = lightness < lightness[counts > most].max(initial=0) + _SHADING
    return colors[is_ink] if 0 < counts[~is_ink].sum() <= most else colors[:0]
