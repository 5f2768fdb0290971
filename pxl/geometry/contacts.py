"""Which values of a map lie beside which. The maps have a margin of one pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Ints

EMPTY, BEYOND = -1, -2  # In a map of colours: a transparent pixel, and one off the canvas.


def neighbours(grid: NDArray[Any]) -> list[NDArray[Any]]:
    """For each inner cell of a padded grid, the cell above, below, to the left and to the right."""
    return [grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]]


def contacts(labels: Ints, values: Ints) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Each label, each other value that lies beside it (EMPTY and BEYOND too), and the edges that they share."""
    own, span, keys = labels[1:-1, 1:-1], int(values.max()) + 1 - BEYOND, []
    for other in neighbours(values):
        meets = (own >= 0) & (other != values[1:-1, 1:-1])
        keys.append(own[meets].astype(np.intp) * span + (other[meets] - BEYOND))
    pairs, edges = np.unique(np.concatenate(keys), return_counts=True)
    return pairs // span, pairs % span + BEYOND, edges
