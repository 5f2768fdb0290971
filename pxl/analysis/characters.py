"""Telling which figures show the same character, by their colours."""

import numpy as np

from pxl.analysis.mosaic import Indexes
from pxl.color.oklab import Floats

_LEAST_SHARED = 0.9  # Of one figure's pixels, in colours that the other has: a back view has no colour of its own.
_LEAST_LIKENESS = 0.8


def group_figures(counts: Floats) -> Indexes:
    """A number for each figure, from its count of pixels in each colour. The first figure is of character 0."""
    shares = counts / np.maximum(1, counts.sum(1, keepdims=True))
    characters = np.zeros(len(counts), np.intp)
    totals, found = np.zeros_like(shares), 0
    for figure, share in enumerate(shares):
        used = np.flatnonzero(share)
        known = totals[:found, used] / np.maximum(1, np.bincount(characters[:figure], minlength=found))[:, None]
        shared = np.maximum((known > 0) @ share[used], known.sum(1)).round(6)
        likeness = np.sqrt(known * share[used]).sum(1).round(6) * (shared >= _LEAST_SHARED)
        if found and likeness.max() >= _LEAST_LIKENESS:
            characters[figure] = likeness.argmax()
        else:
            characters[figure], found = found, found + 1
        totals[characters[figure]] += share
    return characters
