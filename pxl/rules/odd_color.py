from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import oklab
from pxl.color.pixels import Colors, channels, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.flood import count_pieces
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import FAINT, Bitmap, alpha_of
from pxl.rules.registry import rule

_RARE = 2  # A colour is rare if it has at most this many pixels.
_FEW_COLORS = 64  # In art with more colours, even an eye has several shades.
_COLORS_IF_PHOTO = 1024
_SAME_HUE = 0.06  # In OKLab's a and b.
_OUTLINE_SHARE = 0.6  # A colour with this share of the rim is the outline.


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
    if len(colors) > _COLORS_IF_PHOTO:
        return
    rare = np.flatnonzero((counts <= _RARE) & (alpha_of(colors) > FAINT))  # These are indexes into `colors`.
    reasons = dict.fromkeys(_of_foreign_hue(image, rare), "has a hue that nothing else has")
    if len(rare) <= image.max_slips:  # More rare colours than this are the artist's style, and not accidents.
        for index in rare.tolist():
            in_color = image.colors == colors[index]
            x, y = Mask.of(in_color).first_point
            patch = image.square_around(x, y, reach=2)
            interrupts_row_or_column = _interrupts_row(patch) or _interrupts_row(patch.T)
            if counts[index] == 1 and interrupts_row_or_column:
                reasons[index] = "breaks a straight edge, and is used nowhere else"
            elif len(rare) == 1 and image.rim[in_color].all() and _lies_in_outline(image, x, y):
                reasons[index] = "lies in the outline, and is used nowhere else"
    for index, reason in reasons.items():
        if not image.other_frames_have(colors[index]):
            where = Mask.of(image.colors == colors[index])
            message = f"{to_hex(unpacked(colors[index]))} {reason}: {image.describe(where)}"
            yield image.finding("odd_color", where, message, "give it one of the colours beside it")


def _of_foreign_hue(image: Bitmap, rare: NDArray[np.intp]) -> list[int]:
    """Return those of the rare colours whose hue the rest of the image lacks. A colour is an index into `histogram`."""
    colors, counts = image.histogram
    opaque = alpha_of(colors) == 255
    has_few_colors = np.count_nonzero(opaque) <= _FEW_COLORS
    if has_few_colors:
        if len(rare) > image.max_slips:
            return []
        rare = rare[~opaque[rare]]  # In art with few colours, an opaque rare colour is usually a detail.
    if not len(rare):
        return []
    _, a, b = oklab(channels(colors)).T
    squared_hue_distances = (a[rare, None] - a) ** 2 + (b[rare, None] - b) ** 2
    same_hue = squared_hue_distances < _SAME_HUE**2  # It has a row for each rare colour, and a column for each colour.
    pixels_with_hue = same_hue @ counts  # For each rare colour, this adds up the pixels of the colours of its hue.
    foreign: list[int] = rare[pixels_with_hue <= _RARE].tolist()
    if not 0 < len(foreign) <= image.max_slips:
        return []
    # Foreign colours that touch each other are the shades of a detail that was drawn on purpose.
    piece_count = count_pieces(Mask.of(np.isin(image.colors, colors[foreign])))
    return [] if piece_count < len(foreign) else foreign


def _interrupts_row(patch: Colors) -> bool:
    """Return whether the middle of a 5x5 patch interrupts a row of one colour that runs between two other colours."""
    above = set(patch[1, 1:4].tolist())
    row = set(np.delete(patch[2], 2).tolist())  # This is the middle row, without its middle pixel.
    below = set(patch[3, 1:4].tolist())
    is_row_transparent = row == {0}
    return len(above) == len(row) == len(below) == 1 and not is_row_transparent and above != below


def _lies_in_outline(image: Bitmap, x: int, y: int) -> bool:
    colors, counts = np.unique(image.colors[image.rim], return_counts=True)
    outline_color = colors[counts.argmax()]
    outline_neighbors = np.count_nonzero(image.square_around(x, y) == outline_color)
    return bool(counts.max() >= _OUTLINE_SHARE * counts.sum() and outline_neighbors >= 2)
