from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Colors
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask, rim
from pxl.rules.bitmap import Bitmap, alpha_of
from pxl.rules.registry import rule

_FEWEST_COLORS = 24
_MOST_PIXELS_PER_COLOR = 10  # A blurred frame has fewer pixels than this for each of its colours.
_TIMES_AS_MANY_COLORS = 3  # It also has this many times the colours of the other frames.
_MOST_OPAQUE_PIXELS_PER_COLOR = 4
_SOFT_EDGE = 0.9  # The share of a blurred figure's edge that is half-transparent.
_BLUR_WIDTH = 2.5  # In pixels. A half-transparent border that is wider on average is a glow.
_SHARP_BEND = 120  # A pixel is sharp if the second difference along its row exceeds this, of 255.
_FEW_SHARP = 0.05  # A blurred image has a smaller share of sharp pixels than this.
_LARGEST_BLURRED = 128  # A larger image with soft edges was probably painted so.
_FEWEST_EDGES = 8
_MOST_LINES_CHANGE = 0.9  # In art at its own size, at least this share of the lines differ from the one before.
_CHANCE = 1e-4  # Edges that are likelier than this to fit a factor by chance prove nothing.
_SAME_FACTOR = 0.1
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
        message = f"this looks resized with smoothing: it has {len(image.color_counts):,} colours and blurred edges"
        yield image.finding("resampled", Mask.of(blends), message, advice)
        return
    factor = _uneven_factor(image.colors) if max(image.size) <= _LARGEST_SIDE else None
    if factor:
        message = f"this looks enlarged about {factor:.1f} times, so its pixels are of uneven size"
        yield image.finding("resampled", image.figure, message, advice)


def _is_blurred(image: Bitmap) -> bool:
    colors, _ = image.histogram
    if len(colors) < _FEWEST_COLORS:
        return False
    if image.other_frames:
        usual_count = max(len(frame.color_counts) for frame in image.other_frames)
        pixels_per_color = image.area / len(colors)
        has_far_more_colors = len(colors) > _TIMES_AS_MANY_COLORS * usual_count
        return pixels_per_color < _MOST_PIXELS_PER_COLOR and has_far_more_colors
    if not image.translucent.any() or max(image.size) > _LARGEST_BLURRED:
        return False
    edge = rim(image.alpha > 0)
    opaque_pixels = np.count_nonzero(image.alpha == 255)
    if not edge.any() or not opaque_pixels or image.translucent[edge].mean() < _SOFT_EDGE:
        return False
    # A glow softens the whole edge too, but it is wide, and the figure in it keeps its colours and its sharp lines.
    is_thin = np.count_nonzero(image.translucent) <= _BLUR_WIDTH * np.count_nonzero(edge)
    opaque_colors = np.count_nonzero(alpha_of(colors) == 255)
    is_blended = opaque_pixels < _MOST_OPAQUE_PIXELS_PER_COLOR * opaque_colors
    return bool(is_thin and is_blended) or _lacks_sharp_lines(image)


def _lacks_sharp_lines(image: Bitmap) -> bool:
    """Whether hardly any pixel differs sharply from the average of its left and right neighbours."""
    rgb = image.pixels[..., :3].astype(np.int16)
    bends = np.abs(np.diff(rgb, n=2, axis=1)).max(axis=-1)
    between_visible = image.visible[:, 2:] & image.visible[:, :-2]
    sharp = bends[between_visible] > _SHARP_BEND
    return bool(np.count_nonzero(sharp) < _FEW_SHARP * sharp.size)


def _uneven_factor(colors: Colors) -> float | None:
    """If the image looks enlarged without smoothing, by a factor that is not whole, return that factor."""
    column_edges = _edges(colors.T)
    if not _are_uneven(column_edges):
        return None
    row_edges = _edges(colors)
    if not _are_uneven(row_edges):
        return None
    height, width = colors.shape
    x_factor, y_factor = _factor(column_edges, width), _factor(row_edges, height)
    # An edge at a random place fits a factor with a probability of 1 / factor. `chance` is that of all edges fitting.
    chance = x_factor ** -len(column_edges) * y_factor ** -len(row_edges)
    if chance > _CHANCE or abs(x_factor - y_factor) > _SAME_FACTOR or x_factor.is_integer():
        return None
    return x_factor


def _edges(colors: Colors) -> NDArray[np.intp]:
    """The rows that differ from the row above."""
    return np.flatnonzero((colors[1:] != colors[:-1]).any(axis=1)) + 1


def _are_uneven(edges: NDArray[np.intp]) -> bool:
    """Whether many lines repeat the one before, but not in blocks of one size."""
    if len(edges) < _FEWEST_EDGES or len(edges) >= _MOST_LINES_CHANGE * int(edges[-1] - edges[0]):
        return False
    common_block_size = np.gcd.reduce(np.diff(edges))
    return bool(common_block_size == 1)


def _factor(edges: NDArray[np.intp], length: int) -> float:
    """Return the largest enlargement to `length` pixels that puts the end of an original pixel at every edge."""
    original_lengths = np.arange(len(edges), length + 1)[:, None]  # Each row of the arrays below tries one of these.
    # Positions are scaled to stay in whole numbers: an enlarged pixel is 2 * original_length units wide.
    original_pixel_width = 2 * length
    centres_before = (2 * edges - 1) * original_lengths  # The centre of the enlarged pixel before each edge.
    centres_after = (2 * edges + 1) * original_lengths
    # A centre is "tied" if it lies exactly between two original pixels. Programs round such a centre either way.
    original_before = (centres_before - 1) // original_pixel_width  # The - 1 rounds a tie away from the edge.
    original_after = centres_after // original_pixel_width
    explains_edges = (original_before != original_after).all(axis=1)
    # A tied pixel joins one of its neighbours, so it cannot have an edge on both sides.
    single_pixels = edges[:-1][np.diff(edges) == 1]  # These have an edge on both sides.
    single_centres = (2 * single_pixels + 1) * original_lengths
    is_tied = single_centres % original_pixel_width == 0
    fits = explains_edges & ~is_tied.any(axis=1)
    return float(length / original_lengths[fits.argmax()].item())  # The first that fits is the shortest.
