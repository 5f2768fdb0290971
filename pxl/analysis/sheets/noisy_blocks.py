"""An enlargement whose blocks are not quite one colour, or one size: from a JPEG or an image generator."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.color.pixels import Pixels, clear_hidden_colors
from pxl.color.quantizer import reduce_colors

_SMALLEST_BLOCK, _LARGEST_BLOCK = 3, 128
_FEWEST_BLOCKS = 6
_MOST_CLUSTERED = 1024
_CONVINCING = 0.5  # The best fit must be at least this far along the way from a chance fit to a perfect one.
_ON_THE_GRID = 0.9  # A regular grid is used if it meets this share of the edges that an uneven one can.
_UNEVENNESS = 2.0  # The cost of a block of twice the size, in strong edges.
_MOST_SAMPLED_LINES = 1024
_FREQUENCIES_AT_ONCE = 256  # This bounds the memory.
_MOST_CHANCE_FIT = 0.6  # If chance alone fits better than this, there are too few edges to judge.
_GOOD_FIT = 0.85  # This is a share of the best fit.
_PEAK_WIDTH = 1.2  # Frequencies within this factor of each other describe the same grid.
_STRONG_EDGE_QUANTILE = 0.8
_FAINTEST_EDGE = 0.05  # This is a share of a strong edge.
_SHORTEST_STEP, _LONGEST_STEP = 0.7, 1.3  # These are shares of the block size.


def _edges(frames: Sequence[Pixels]) -> tuple[Floats, Floats]:
    """Return how sharply each column, and each row, differs from the one before. A blurred edge counts once."""
    height, width = frames[0].shape[:2]
    columns, rows = np.zeros(width), np.zeros(height)
    for frame in frames:
        columns[1:] += _column_differences(frame)
        rows[1:] += _column_differences(frame.swapaxes(0, 1))
    return _peaks(columns), _peaks(rows)


def _column_differences(frame: Pixels) -> Floats:
    """Return how much each column differs from the next. Differences are squared, so that noise counts for little."""
    step = len(frame) // _MOST_SAMPLED_LINES + 1
    sample = frame[::step].astype(np.float32)
    differences: Floats = (np.diff(sample, axis=1) ** 2).sum(axis=(0, 2))
    return differences


def _peaks(strengths: Floats) -> Floats:
    """Keep only the local maxima, less the level of the noise."""
    before = np.append([0], strengths[:-1])
    after = np.append(strengths[1:], [0])
    above_noise = np.maximum(0, strengths - np.quantile(strengths, 0.25))  # The lowest quarter is taken for noise.
    return np.where((strengths > before) & (strengths >= after), above_noise, 0)


def guess_block_size(frames: Sequence[Pixels]) -> float:
    """Return the size, which may be fractional, of the grid that the edges lie on, or 1 if there is none."""
    # For the columns and for the rows, this holds the places of the edges and their strengths.
    axes = [(np.flatnonzero(edges), edges[edges > 0]) for edges in _edges(frames) if edges.any()]
    largest = min(_LARGEST_BLOCK, min(frames[0].shape[:2]) / _FEWEST_BLOCKS)
    if len(axes) < 2 or largest < _SMALLEST_BLOCK:
        return 1
    # A frequency is 1 / block size.
    highest = 1 / (_SMALLEST_BLOCK - 0.05)  # The 0.05 brings the smallest block itself into the range.
    step = 0.1 / max(frames[0].shape[:2])  # One step moves no line of the grid by more than a tenth of a block.
    frequencies = np.arange(1 / largest, highest, step)
    column_fit, row_fit = (_grid_fit(frequencies, places, strengths) for places, strengths in axes)
    fit = ((column_fit + row_fit) / 2).round(6)
    # A few edges fit some grid by chance. In random places they add up as a random walk, whose length is their norm.
    chance = np.mean([np.sqrt((strengths**2).sum()) / strengths.sum() for _, strengths in axes])
    if fit.max() - chance < _CONVINCING * (1 - chance) or chance > _MOST_CHANCE_FIT:
        return 1
    # Edges on a grid also lie on a grid of half its size, so the top of the lowest peak that fits well is chosen.
    peak_start = frequencies[fit >= _GOOD_FIT * fit.max()][0]
    is_in_peak = (frequencies >= peak_start) & (frequencies < _PEAK_WIDTH * peak_start)
    best = np.where(is_in_peak, fit, 0).argmax()
    return float(1 / frequencies[best])


def _grid_fit(frequencies: Floats, places: NDArray[np.intp], strengths: Floats) -> Floats:
    """Return, from 0 to 1, how well the edges repeat at each frequency: the size of their Fourier coefficient."""
    fit = np.zeros(len(frequencies))
    for start in range(0, len(fit), _FREQUENCIES_AT_ONCE):
        batch = slice(start, start + _FREQUENCIES_AT_ONCE)
        phases = np.exp(2j * np.pi * np.outer(frequencies[batch], places))
        fit[batch] = np.abs(phases @ strengths) / strengths.sum()
    return fit


def denoised_frames(frames: Sequence[Pixels], size: int, most_colors: int) -> list[Pixels]:
    """Reduce each block of about this size to one pixel, which has the median colour of the block's middle."""
    guess = guess_block_size(frames)
    exact_size = guess if round(guess) == size else size  # A guess that agrees with `size` adds its fraction.
    column_edges, row_edges = _edges(frames)
    xs_by_block = _middles(_cuts(column_edges, exact_size))
    ys_by_block = _middles(_cuts(row_edges, exact_size))
    natives = []
    for frame in frames:
        medians = []
        for ys in ys_by_block:
            samples = frame[ys][:, xs_by_block]  # It is indexed [y, block, x, channel].
            samples = samples.swapaxes(0, 1).reshape(len(xs_by_block), -1, 4)  # Now it is [block, sample, channel].
            medians.append(np.quantile(samples, 0.5, axis=1, method="lower"))
        natives.append(clear_hidden_colors(np.array(medians, np.uint8)))
    return _merged_colors(natives, most_colors)


def _merged_colors(frames: Sequence[Pixels], most: int) -> list[Pixels]:
    """Cluster the colours into at most `most`, and replace each by the member nearest to its cluster's mean.

    Distances are in sRGB, where noise is as strong in dark colours as in light ones.
    """
    from scipy.cluster.hierarchy import cut_tree, linkage

    stack = np.array(reduce_colors(frames, max(most, _MOST_CLUSTERED)))
    is_painted = stack[..., 3] > 0
    colors, color_of_pixel, counts = np.unique(stack[is_painted], axis=0, return_inverse=True, return_counts=True)
    if len(colors) > most:
        groups = cut_tree(linkage(colors, method="average"), n_clusters=most).ravel()  # Each colour's cluster.
        for group in range(most):
            members = colors[groups == group]
            mean = np.average(members, axis=0, weights=counts[groups == group])
            distances = ((members - mean) ** 2).sum(axis=1).round(6)
            colors[groups == group] = members[distances.argmin()]
        stack[is_painted] = colors[color_of_pixel.ravel()]
    return list(stack)


def _middles(cuts: Sequence[int]) -> NDArray[np.intp]:
    """Return five places in each block, away from its blurred edges."""
    shares = np.linspace(0.25, 0.74, num=5)  # The last stops short of 0.75, where the block's last quarter begins.
    return np.array([start + (shares * (end - start)).astype(np.intp) for start, end in pairwise(cuts)])


def _cuts(edges: Floats, size: float) -> list[int]:
    """Return where the blocks begin, and where the last ends. Less than half a block at either end is left out."""
    length = len(edges)
    step = round(size)
    grids = [np.arange(offset, length, step) for offset in range(min(length, step))]
    regular = max(grids, key=lambda grid: edges[grid].sum()).tolist()
    cuts = regular
    if size >= _SMALLEST_BLOCK - 0.5 and edges.any():  # The size rounds to at least the smallest block.
        uneven = _cuts_at_edges(edges, size)
        # There are `length / size` blocks, and at each the rounded step strays by `abs(size - step) / size` of a block.
        drift_in_blocks = abs(size - step) * length / size**2
        if drift_in_blocks >= 0.5 or edges[regular].sum() < _ON_THE_GRID * edges[uneven].sum():
            cuts = uneven
    if cuts[0] >= size / 2:
        cuts = [0, *cuts]
    if length - cuts[-1] >= size / 2 or len(cuts) == 1:  # Two cuts are needed to make even one block.
        cuts = [*cuts, length]
    return cuts


def _cuts_at_edges(edges: Floats, size: float) -> list[int]:
    """Return cuts about `size` apart that meet the strongest edges. They are found by dynamic programming."""
    gains = edges / np.quantile(edges[edges > 0], _STRONG_EDGE_QUANTILE)
    steps = np.arange(max(2, int(_SHORTEST_STEP * size)), int(_LONGEST_STEP * size) + 2)
    costs = _UNEVENNESS * ((steps - size) / size) ** 2
    # For each place, these hold the best score of any cuts that end there, and the cut before it.
    scores = gains.copy()
    previous = np.full(len(edges), -1)  # -1 marks a first cut.
    block = int(np.ceil(size))
    for place in range(block, len(edges)):
        starts = place - steps[steps <= place]
        options = scores[starts] - costs[: len(starts)]
        previous[place] = starts[options.argmax()]
        scores[place] += options.max()
    # Take the best place in the last block, and follow its cuts backwards.
    last_block_start = max(0, len(edges) - block)
    cuts = [last_block_start + int(scores[last_block_start:].argmax())]
    while previous[cuts[-1]] >= 0:
        cuts.append(int(previous[cuts[-1]]))
    return _respaced(cuts[::-1], gains, size)


def _respaced(cuts: list[int], gains: Floats, size: float) -> list[int]:
    """Keep the cuts that lie on an edge, and space the others evenly, so that a fractional size does not drift."""
    length = len(gains)  # `gains` has the strength of the edge at each column or row.
    low_limit, high_limit = -0.5, length - 0.5  # A place between these rounds to a pixel of the image.
    on_edges = [cut for cut in cuts if gains[cut] > _FAINTEST_EDGE] or cuts[:1]
    backwards_from_first = np.arange(on_edges[0], low_limit, -size)
    places = sorted(backwards_from_first[1:])  # The first cut itself is added below.
    for start, end in pairwise(on_edges):
        block_count = max(1, round((end - start) / size))
        places.extend(np.linspace(start, end, block_count, endpoint=False))
    places.extend(np.arange(on_edges[-1], high_limit, size))
    return [round(place) for place in places]
