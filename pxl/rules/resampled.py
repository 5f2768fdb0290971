from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Colors
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask, rim
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_FEWEST_BLENDS = 24
_SOFT_EDGE = 0.9
_BLUR_WIDTH = 2.5
_SHARP_BEND, _FEW_SHARP = 120, 0.05  # The second difference along a row, of 255, and a share of the pixels.
_LARGEST_BLURRED = 128  # A larger image with soft edges was probably painted so.
_FEWEST_EDGES = 8
_MOST_LINES_CHANGE = 0.9  # In art at its own size, at least this share of the lines differ from the one before.
_CHANCE = 1e-4
_LARGEST_SIDE = 1024


@rule("pixels", recommended=True, note=True)
def resampled(image: Bitmap) -> Iterator[Finding]:
    """The art was resized with smoothing, or by a factor that is not whole.

    Smoothing blurs each edge into new colours. Any other factor than a whole one makes some pixels
    wider than the rest. Resize the original by a whole factor with "nearest neighbour", or use `pxl scale`.
    """
    advice = "resize the original with `pxl scale`, or by a whole factor with nearest neighbour"
    if _is_blurred(image):
        blends = image.translucent if image.translucent.any() else image.visible
        message = f"this looks resized with smoothing: it has {len(image.histogram[0]):,} colours and blurred edges"
        yield image.finding("resampled", Mask.of(blends), message, advice)
        return
    factor = _uneven_factor(image.colors) if max(image.size) <= _LARGEST_SIDE else None
    if factor:
        message = f"this looks enlarged about {factor:.1f} times, so its pixels are of uneven size"
        yield image.finding("resampled", image.figure, message, advice)


def _is_blurred(image: Bitmap) -> bool:
    count = len(image.histogram[0])
    if count < _FEWEST_BLENDS:
        return False
    if image.others:
        return 10 * count > image.area and count > 3 * max(len(other.color_counts) for other in image.others)
    if not image.translucent.any() or max(image.size) > _LARGEST_BLURRED:
        return False
    edge, opaque = rim(image.alpha > 0), np.count_nonzero(image.alpha == 255)
    if not (edge.any() and opaque) or image.translucent[edge].mean() < _SOFT_EDGE:
        return False
    # A glow softens the whole edge too, but it is wide, and the figure in it keeps its colours and its sharp lines.
    is_thin = np.count_nonzero(image.translucent) <= _BLUR_WIDTH * np.count_nonzero(edge)
    is_blended = 4 * np.count_nonzero(image.histogram[0] >> 24 == 255) > opaque
    bends = np.abs(np.diff(image.pixels[..., :3].astype(np.int16), 2, axis=1)).max(-1)
    is_sharp = bends[image.visible[:, 2:] & image.visible[:, :-2]] > _SHARP_BEND
    return bool((is_thin and is_blended) or np.count_nonzero(is_sharp) < _FEW_SHARP * is_sharp.size)


def _uneven_factor(colors: Colors) -> float | None:
    """The factor, not a whole one, of a resize that explains why colours change only at some columns and rows."""
    xs = _edges(colors.T)
    if not _are_uneven(xs):
        return None
    ys = _edges(colors)
    if not _are_uneven(ys):
        return None
    across, down = _factor(xs, colors.shape[1]), _factor(ys, colors.shape[0])
    is_chance = across ** -len(xs) * down ** -len(ys) > _CHANCE
    return None if is_chance or abs(across - down) > 0.1 or across.is_integer() else across


def _edges(colors: Colors) -> NDArray[np.intp]:
    """The rows that differ from the row above."""
    return np.flatnonzero((colors[1:] != colors[:-1]).any(1)) + 1


def _are_uneven(edges: NDArray[np.intp]) -> bool:
    """Whether many lines repeat the one before, but not in blocks of one size."""
    if len(edges) < _FEWEST_EDGES or len(edges) >= _MOST_LINES_CHANGE * int(edges[-1] - edges[0]):
        return False
    return bool(np.gcd.reduce(np.diff(edges)) == 1)


def _factor(edges: NDArray[np.intp], length: int) -> float:
    """The most that a line of pixels can have been enlarged, if one pixel of the original ends at each edge."""
    originals = np.arange(len(edges), length + 1)[:, None]
    # Which original pixel lies under the centre of the pixel on either side. Programs differ on an exact tie.
    before = ((2 * edges - 1) * originals - 1) // (2 * length)
    after = (2 * edges + 1) * originals // (2 * length)
    thin = edges[:-1][np.diff(edges) == 1]
    is_tied = (2 * thin + 1) * originals % (2 * length) == 0  # A tied pixel joins one neighbour or the other.
    return float(length / originals[((before != after).all(1) & ~is_tied.any(1)).argmax(), 0])
