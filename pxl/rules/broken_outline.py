from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import distances, oklab
from pxl.color.pixels import PACKED_TRANSPARENT, Colors, channels
from pxl.diagnostics import Finding
from pxl.geometry.flood import enclosed, pieces
from pxl.geometry.mask import Mask, grow
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_RIM_PIXELS_PER_BREAK = 12
_RIM_PIXELS_PER_BREAK_IF_LONG = 35  # A long outline of one colour may have more breaks, at this lower rate.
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
    if not breaks:
        return
    broken_frames = sum(any(_breaks(frame)) for frame in image.other_frames)
    if broken_frames <= len(image.other_frames) / 2:
        advice = "paint the marked pixels, or the empty ones beside them, in the outline's colour"
        for where in breaks:
            yield image.finding("broken_outline", where, f"the outline is broken: {image.describe(where)}", advice)


def _breaks(image: Bitmap) -> Iterator[Mask]:
    """Yield each piece of the figure's outer rim that interrupts the outline."""
    outline_colors, is_one_color = _outline_colors(image)
    if not len(outline_colors):
        return
    in_outline = np.isin(image.colors, outline_colors)
    outside = ~image.visible & ~enclosed(image.figure).window(image.canvas)
    bare_rim = image.rim & ~in_outline & grow(outside)
    lowest_row = image.figure.box.bottom - 1
    bare_rim[lowest_row] = False  # Feet are often left open to the ground.
    cropped = bare_rim[image.figure.box.slices]
    if np.count_nonzero(bare_rim) > 1 and np.array_equal(cropped, cropped[:, ::-1]):
        return  # Symmetric breaks are drawn on purpose, as two fangs or two hands are.
    beside_fill = grow(image.visible & ~in_outline & ~image.rim)
    for piece in pieces(Mask.of(bare_rim)):
        x, y = piece.first_point
        neighbors = image.edge_neighbors(x, y)
        if is_one_color:
            above, left, right, below = np.isin(neighbors, outline_colors)
            has_outline_on_both_sides = (above and below) or (left and right)
            stands_out = distances(image.pixels[y, x], channels(outline_colors)).min() > _PLAIN_CONTRAST
            fill_shows = stands_out and beside_fill[y, x]
            is_wrong_color = not stands_out and has_outline_on_both_sides
            is_break = fill_shows or is_wrong_color
        else:
            # In a shaded outline, only a break in a straight stretch counts. A corner or a tip has more empty sides.
            empty_neighbors = np.count_nonzero(neighbors == PACKED_TRANSPARENT)
            is_break = beside_fill[y, x] and empty_neighbors == 1
        if is_break:
            yield piece


def _outline_colors(image: Bitmap) -> tuple[Colors, bool]:
    """Return the colours of an outline that is nearly whole, and whether it is drawn in one colour without shading.

    No colours are returned if the outline is whole, or if the figure has none.
    """
    colors, counts = np.unique(image.colors[image.rim], return_counts=True)
    no_colors = colors[:0]
    rim_length = counts.sum()
    # Each limit is the most pixels that may interrupt the outline. A rim allows more of them the longer it is.
    # More flaws than about `max_slips` are the artist's style. A shaded outline allows one fewer than that.
    shaded_limit = min(rim_length // _RIM_PIXELS_PER_BREAK, image.max_slips - 1)
    # An outline of one colour allows as many as a shaded one, or up to `max_slips` + 1 if it is very long.
    long_rim_limit = min(rim_length // _RIM_PIXELS_PER_BREAK_IF_LONG, image.max_slips + 1)
    one_color_limit = max(shaded_limit, long_rim_limit)
    has_rare_color = len(colors) > 1 and counts.min() <= one_color_limit
    if not has_rare_color:
        return no_colors, False
    if rim_length - counts.max() <= one_color_limit:  # Nearly all of the rim has its commonest colour.
        return np.array([colors[counts.argmax()]]), True
    if rim_length < _LONG_RIM:
        return no_colors, False
    lightness = oklab(channels(colors))[:, 0]
    is_common = counts > shaded_limit  # Such a colour has too many pixels to be a break.
    lightest_common = lightness[is_common].max(initial=0)
    dark_enough = lightness < lightest_common + _SHADING
    is_nearly_whole = 0 < counts[~dark_enough].sum() <= shaded_limit
    if not is_nearly_whole:
        return no_colors, False
    return colors[dark_enough], False
