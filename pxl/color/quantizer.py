"""Recognising pixel art by its colours, and reducing the number of colours in a picture."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats, oklab
from pxl.color.pixels import Pixels, channels, packed
from pxl.diagnostics import PxlError

Indexes = NDArray[np.intp]

_SAMPLE = 1 << 17  # About this many pixels are looked at, and at most this many colours are clustered.
FEW_COLORS = 48  # A picture with no more colours than this, transparent included, is always pixel art.
_FAINT_STEP = 6  # Neighbours whose channels all differ by this much or less look like a gradient.
_BAND_ROWS = 256  # Large arrays are worked on in bands, to limit memory.
_BAND_POINTS = 1024


def looks_like_pixel_art(pixels: Pixels) -> bool:
    """Pixel art reuses its colours, and its neighbouring colours differ clearly. Photos and resampled art do not."""
    colors = packed(pixels)
    height, width = colors.shape
    row_step = (colors.size // _SAMPLE) | 1  # It is made odd, so as not to hit the same row of every cell of a sheet.
    is_tall_strip = height > 16 * width
    # The rows of a tall strip are too short to judge, so its columns are read instead.
    lines = colors.T[:, :_SAMPLE] if is_tall_strip else colors[::row_step]
    lefts, rights = lines[:, :-1], lines[:, 1:]
    changes = lefts != rights
    before, after = lefts[changes], rights[changes]  # The two colours at each place where the colour changes.
    _, counts = np.unique(after, return_counts=True)
    if len(counts) <= FEW_COLORS:
        return True
    rare_share = counts[counts <= 2].sum() / len(after)
    largest_differences = np.abs(channels(before).astype(np.int16) - channels(after)).max(axis=-1)
    faint_share = np.mean(largest_differences <= _FAINT_STEP)
    alphas = channels(after)[:, 3]
    translucent_share = np.mean((alphas > 0) & (alphas < 255))
    max_colors = 256 if translucent_share > 0.2 else 4096  # Many soft edges suggest that it was resampled.
    return bool(rare_share < 0.3 and faint_share < 0.3 and len(counts) < max_colors)


def reduce_colors(frames: Sequence[Pixels], most: int) -> list[Pixels]:
    """Repaint the frames with at most `most` of their own colours. Transparent pixels stay, and are not counted."""
    if most < 1:
        raise PxlError("at least one colour must be kept")
    tallies = [np.unique(packed(frame)[frame[..., 3] > 0], return_counts=True) for frame in frames]
    frame_colors, frame_counts = zip(*tallies)
    colors, color_indexes = np.unique(np.concatenate(frame_colors), return_inverse=True)
    if len(colors) <= most:
        return list(frames)
    counts = np.bincount(color_indexes, weights=np.concatenate(frame_counts))
    bin_colors, bin_of_color = _binned(colors)
    rgba = channels(bin_colors)
    points = np.column_stack([oklab(rgba), rgba[:, 3] / 255])  # Each bin is a point of L, a, b and alpha.
    # The square root keeps a large flat area from outweighing a pair of eyes.
    weights = np.sqrt(np.bincount(bin_of_color, weights=counts))
    replacement_of_bin = bin_colors[_representatives(points, weights, most)]
    replacements = replacement_of_bin[bin_of_color]
    reduced = [frame.copy() for frame in frames]
    for frame in reduced:
        for top in range(0, len(frame), _BAND_ROWS):
            band = frame[top : top + _BAND_ROWS]
            is_visible = band[..., 3] > 0
            band_colors, indexes = np.unique(packed(band)[is_visible], return_inverse=True)
            new_colors = replacements[colors.searchsorted(band_colors)]
            packed(band)[is_visible] = new_colors[indexes]  # `packed` gives a view, so this repaints the frame.
    return reduced


def _binned(colors: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], Indexes]:
    """Group colours by their high bits until few enough are left. Returns each bin's colour, and each colour's bin."""
    bins = np.arange(len(colors))
    for high_bits in (0xFEFEFEFE, 0xFCFCFCFC, 0xF8F8F8F8, 0xF0F0F0F0):
        if len(colors) > _SAMPLE:
            _, kept, new_bins = np.unique(colors & np.uint32(high_bits), return_index=True, return_inverse=True)
            colors = colors[kept]  # The first colour of each bin stands for it.
            bins = new_bins[bins]
    return colors, bins


class _Cluster(NamedTuple):
    priority: tuple[float, int]  # The negated scatter, so that a heap gives the largest first, and a tie-breaker.
    members: Indexes
    offsets: Floats  # From the cluster's weighted mean to each member.


def _cluster(points: Floats, weights: Floats, members: Indexes) -> _Cluster:
    member_weights = weights[members, None]
    mean = (points[members] * member_weights).sum(0) / member_weights.sum()
    offsets = points[members] - mean
    scatter = round(float((offsets**2 * member_weights).sum()), 9)  # Rounded, so that platforms agree.
    return _Cluster((-scatter, int(members[0])), members, offsets)


def _clusters(points: Floats, weights: Floats, most: int) -> list[_Cluster]:
    """Split the most scattered cluster at its mean, along its widest axis, until there are `most` clusters."""
    heap = [_cluster(points, weights, np.arange(len(points)))]
    unsplittable: list[_Cluster] = []
    while heap and len(heap) + len(unsplittable) < most:
        cluster = heapq.heappop(heap)
        scatter_by_axis = (cluster.offsets**2 * weights[cluster.members, None]).sum(axis=0)
        widest_axis = scatter_by_axis.argmax()
        above_mean = cluster.offsets[:, widest_axis] > 1e-9
        if above_mean.any() and not above_mean.all():
            heapq.heappush(heap, _cluster(points, weights, cluster.members[above_mean]))
            heapq.heappush(heap, _cluster(points, weights, cluster.members[~above_mean]))
        else:
            unsplittable.append(cluster)
    return heap + unsplittable


def _representatives(points: Floats, weights: Floats, most: int) -> Indexes:
    """Choose at most `most` points, and return for every point the index of the chosen point that replaces it."""
    chosen = np.empty(len(points), np.intp)
    for _, members, offsets in _clusters(points, weights, most):
        # The best member is near the mean and heavy. Without the 1e-4, one at the mean would win at any weight.
        costs = ((offsets**2).sum(1) + 1e-4) / weights[members]
        chosen[members] = members[costs.round(12).argmin()]
    kept = np.unique(chosen)
    # A point may lie nearer to another cluster's choice. It is given that choice, unless the search is too large.
    if len(kept) * len(points) <= 256 * _SAMPLE:
        for start in range(0, len(points), _BAND_POINTS):
            band = slice(start, start + _BAND_POINTS)
            distances = ((points[band, None] - points[kept]) ** 2).sum(-1)
            chosen[band] = kept[distances.argmin(1)]
    return chosen
