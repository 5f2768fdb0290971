"""How alike pictures are, for telling which of them was made from which."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Pixels, packed
from pxl.formats.png import thinned

Scores = NDArray[np.float64]

RELATED = 0.5  # Pictures that are less alike are different figures.
_LONGEST_SIDE = 64  # A larger picture is compared with rows and columns left out.
_SHIFTED = 0.95  # Likeness counts a little less if a figure has to be shifted or mirrored to show it.


def likeness(first: Sequence[Pixels], second: Sequence[Pixels]) -> Scores:
    """From 0 to 1, with a row for each of `first`. Silhouette, colours and the edges between colours all count."""
    scores = np.zeros((len(first), len(second)))
    if not scores.size:
        return scores
    first, second = ([thinned(pixels, _LONGEST_SIDE) for pixels in side] for side in (first, second))
    mirrored = [pixels[:, ::-1] for pixels in first]
    ways = [(first, None, 1), (first, np.min, _SHIFTED), (first, np.max, _SHIFTED), (mirrored, np.max, _SHIFTED)]
    for pictures, corner, weight in ways:
        traits = [_traits(pixels, corner) for pixels in (*pictures, *second)]
        scores = np.maximum(scores, weight * _shared(traits, len(first)))
    return scores


def _traits(pixels: Pixels, corner: Callable[..., Any] | None) -> NDArray[np.int64]:
    """A number for each fact about a pixel. Places count from the canvas, or from a corner of the figure."""
    colors = np.pad(np.where(pixels[..., 3] > 0, packed(pixels), 0).astype(np.int64), (0, 1))
    rows, columns = np.nonzero(colors)
    own = colors[rows, columns]
    right, below = colors[rows, columns + 1], colors[rows + 1, columns]
    if corner and len(own):
        rows, columns = rows - corner(rows), columns - corner(columns)
    places = (rows * 4 * _LONGEST_SIDE + columns) << 32
    # A visible colour is never as small as 1 or 2, so those can stand for the edges.
    edges = [places[(right != own) & (right > 0)] + 1, places[(below != own) & (below > 0)] + 2]
    return np.concatenate([places, places + own, *edges])


def _shared(traits: Sequence[NDArray[np.int64]], count: int) -> Scores:
    """The share of their traits that each of the first `count` pictures has in common with each of the others."""
    from scipy.sparse import csr_array

    sizes = np.array([len(own) for own in traits])
    kinds, columns = np.unique(np.concatenate(traits), return_inverse=True)
    rows = np.repeat(np.arange(len(traits)), sizes)
    table = csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=(len(traits), len(kinds)))
    shared = (table[:count] @ table[count:].T).toarray()
    totals = sizes[:count, None] + sizes[None, count:]
    return np.where(totals > 0, 2 * shared / np.maximum(totals, 1), 1.0)
