"""An enlargement whose blocks are not quite one colour, or one size: from a JPEG or an image generator."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.color.pixels import Pixels, cleared
from pxl.color.quantizer import reduce_colors

_SMALLEST_BLOCK, _LARGEST_BLOCK = 3, 128
_FEWEST_BLOCKS = 6
_MOST_CLUSTERED = 1024
_CONVINCING = 0.5  # Of the share of the edges that lie on a grid, beyond chance.
_ON_THE_GRID = 0.9  # A regular grid is used if it meets this share of the edges that an uneven one can.
_UNEVENNESS = 2.0  # The cost of a block of twice the size, in strong edges.


def _edges(frames: Sequence[Pixels]) -> tuple[Floats, Floats]:
    """For each column, and each row, how sharply it differs from the one before. A blurred edge counts at its peak."""
    height, width = frames[0].shape[:2]
    columns, rows = np.zeros(width), np.zeros(height)
    for frame in frames:
        for strengths, lines in ((columns, frame), (rows, frame.swapaxes(0, 1))):
            sample = lines[:: len(lines) // 1024 + 1].astype(np.float32)
            strengths[1:] += (np.diff(sample, axis=1) ** 2).sum((0, 2))  # Squared, so that noise counts for little.
    return _peaks(columns), _peaks(rows)


def _peaks(strengths: Floats) -> Floats:
    before, after = np.append(0, strengths[:-1]), np.append(strengths[1:], 0)
    above_noise = np.maximum(0, strengths - np.quantile(strengths, 0.25))
    return np.where((strengths > before) & (strengths >= after), above_noise, 0)


def guess_block_size(frames: Sequence[Pixels]) -> float:
    """The size, whole or not, of the grid that the edges lie on. It is 1 if they lie on none."""
    axes = [(edges.nonzero()[0], edges[edges > 0]) for edges in _edges(frames) if edges.any()]
    largest = min(_LARGEST_BLOCK, min(frames[0].shape[:2]) / _FEWEST_BLOCKS)
    if len(axes) < 2 or largest < _SMALLEST_BLOCK:
        return 1
    # In steps so fine that no line of the grid moves by more than a tenth of a block.
    frequencies = np.arange(1 / largest, 1 / (_SMALLEST_BLOCK - 0.05), 0.1 / max(frames[0].shape[:2]))
    fit = np.zeros(len(frequencies))
    for places, strengths in axes:
        for start in range(0, len(fit), 256):
            turns = np.exp(2j * np.pi * np.outer(frequencies[start : start + 256], places))
            fit[start : start + 256] += np.abs(turns @ strengths) / strengths.sum() / 2
    fit = fit.round(6)
    # A few edges fit some grid by chance.
    chance = np.mean([np.sqrt((strengths**2).sum()) / strengths.sum() for _, strengths in axes])
    if fit.max() - chance < _CONVINCING * (1 - chance) or chance > 0.6:
        return 1
    # Edges on a grid are also on one of half its size, so the largest good one wins.
    first = frequencies[(fit >= 0.85 * fit.max()).argmax()]
    return float(1 / frequencies[np.where(frequencies < 1.2 * first, fit, 0).argmax()])


def denoised_frames(frames: Sequence[Pixels], size: int, most_colors: int) -> list[Pixels]:
    """One pixel for each block of about this size: the median of its middle."""
    guess = guess_block_size(frames)
    xs, ys = (_cuts(edges, guess if round(guess) == size else size) for edges in _edges(frames))
    columns, rows = _middles(xs), _middles(ys)
    natives = []
    for frame in frames:
        blocks = (frame[band][:, columns].swapaxes(0, 1).reshape(len(columns), -1, 4) for band in rows)
        natives.append(cleared(np.array([np.quantile(row, 0.5, axis=1, method="lower") for row in blocks], np.uint8)))
    return _merged_colors(natives, most_colors)


def _merged_colors(frames: Sequence[Pixels], most: int) -> list[Pixels]:
    """The nearest colours are joined first, in sRGB, where noise is as strong in the dark as in the light."""
    from scipy.cluster.hierarchy import cut_tree, linkage

    stack = np.array(reduce_colors(frames, max(most, _MOST_CLUSTERED)))
    shows = stack[..., 3] > 0
    colors, places, counts = np.unique(stack[shows], axis=0, return_inverse=True, return_counts=True)
    if len(colors) > most:
        groups = cut_tree(linkage(colors, "average"), most).ravel()
        for group in range(most):
            members = colors[groups == group]
            mean = np.average(members, axis=0, weights=counts[groups == group])
            colors[groups == group] = members[((members - mean) ** 2).sum(1).round(6).argmin()]
        stack[shows] = colors[places.ravel()]
    return list(stack)


def _middles(cuts: Sequence[int]) -> NDArray[np.intp]:
    """Five places in each block, away from its blurred edges."""
    shares = np.linspace(0.25, 0.74, 5)
    return np.array([start + (shares * (end - start)).astype(np.intp) for start, end in pairwise(cuts)])


def _cuts(edges: Floats, size: float) -> list[int]:
    """Where the blocks begin, and where the last one ends. A sliver at either end is left out."""
    length = len(edges)
    grids = (np.arange(offset, length - 0.5, round(size)).astype(int) for offset in range(min(length, round(size))))
    regular = max(grids, key=lambda grid: edges[grid].sum()).tolist()
    uneven = _following_edges(edges, size) if size >= _SMALLEST_BLOCK - 0.5 and edges.any() else regular
    is_regular = abs(size - round(size)) * length / size**2 < 0.5  # It drifts by less than half a block.
    cuts = regular if is_regular and edges[regular].sum() >= _ON_THE_GRID * edges[uneven].sum() else uneven
    before = [0] if cuts[0] >= size / 2 else []
    after = [length] if length - cuts[-1] >= size / 2 or len(before + cuts) == 1 else []
    return before + cuts + after


def _following_edges(edges: Floats, size: float) -> list[int]:
    """Cuts about `size` apart that meet the strongest edges."""
    gains = edges / np.quantile(edges[edges > 0], 0.8)
    steps = np.arange(max(2, int(0.7 * size)), int(1.3 * size) + 2)
    costs = _UNEVENNESS * ((steps - size) / size) ** 2
    scores, previous = gains.copy(), np.full(len(edges), -1)
    for at in range(int(np.ceil(size)), len(edges)):
        starts = at - steps[steps <= at]
        options = scores[starts] - costs[: len(starts)]
        previous[at] = starts[options.argmax()]
        scores[at] += options.max()
    tail = max(0, len(edges) - int(np.ceil(size)))
    cuts = [tail + int(scores[tail:].argmax())]
    while previous[cuts[-1]] >= 0:
        cuts.append(int(previous[cuts[-1]]))
    return _evened(cuts[::-1], gains, size)


def _evened(cuts: list[int], gains: Floats, size: float) -> list[int]:
    """Where no edge shows, as in a margin, whole steps would drift from a size that is not whole."""
    firm = [cut for cut in cuts if gains[cut] > 0.05] or cuts[:1]
    places = [*np.arange(firm[0], -0.5, -size)[:0:-1]]
    for start, end in pairwise(firm):
        places += [*np.linspace(start, end, max(1, round((end - start) / size)), endpoint=False)]
    places += [*np.arange(firm[-1], len(gains) - 0.5, size)]
    return [round(place) for place in places]
