"""Which values of a map lie beside which. The maps have a margin of one pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Ints

EMPTY, BEYOND = -1, -2  # In a map of colours: a transparent pixel, and one off the canvas.


def neighbours(grid: NDArray[Any]) -> list[NDArray[Any]]:
    """For each inner cell of a padded grid, the cell above, below, to the left and to the right."""
    return [grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:]]


def contacts(groups: Ints, values: Ints) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.intp]]:
    """Count the pixel edges between each group of pixels and each different value beside it, EMPTY and BEYOND included.

    `groups` has each pixel's group, or -1. Returns three parallel arrays: the group, the value and the number of edges.
    """
    inner_groups = groups[1:-1, 1:-1]
    inner_values = values[1:-1, 1:-1]
    # Each (group, value) pair is packed into one number, so that np.unique can count the pairs.
    # BEYOND is the lowest value, so subtracting it makes the values start at 0.
    value_count = int(values.max()) + 1 - BEYOND
    packed_pairs = []
    for beside in neighbours(values):
        differs = (inner_groups >= 0) & (beside != inner_values)
        packed_pairs.append(inner_groups[differs].astype(np.intp) * value_count + (beside[differs] - BEYOND))
    pairs, edge_counts = np.unique(np.concatenate(packed_pairs), return_counts=True)
    return pairs // value_count, pairs % value_count + BEYOND, edge_counts
