"""Colours as numbers, and many small pictures laid in one array so that one pass measures them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.oklab import Floats, oklab
from pxl.color.rgba import RGBA
from pxl.geometry.contacts import EMPTY, neighbours
from pxl.geometry.mask import Box, Ints
from pxl.semantics.drawing import Pixels

Indexes = NDArray[np.intp]


def packed(pixels: Pixels) -> NDArray[np.uint32]:
    """Each pixel as one number, which is 0 if it is transparent."""
    return np.where(pixels[..., 3] > 0, np.ascontiguousarray(pixels).view("<u4")[..., 0], np.uint32(0))


def index_colors(frames: Sequence[Pixels]) -> tuple[list[RGBA], list[Ints]]:
    """The colours in use, and each frame as indexes into them."""
    numbers = [packed(frame) for frame in frames]
    used = np.unique(np.concatenate([np.zeros(1, np.uint32), *map(np.unique, numbers)]))
    if len(used) - 1 > limits.COLORS:
        message = f"this has {len(used) - 1:,} colours; the limit is {limits.COLORS:,}"
        raise limits.exceeded(message, "reduce them with `pxl import --max-colors`")
    colors = [(r, g, b, a) for r, g, b, a in used[1:].astype("<u4").view(np.uint8).reshape(-1, 4).tolist()]
    return colors, [(used.searchsorted(frame) - 1).astype(np.int32) for frame in numbers]


def number_rows(*columns: NDArray[Any]) -> Indexes:
    """Number the distinct rows of these columns of small whole numbers (-1 or more), from 0 and in sorted order."""
    keys = columns[0].astype(np.int64)
    for column in columns[1:]:
        keys = keys * (int(column.max()) + 2) + column
    keys -= keys.min()
    if keys.max() > 16 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    numbers: Indexes = ((np.bincount(keys) > 0).cumsum() - 1)[keys]  # Quicker than sorting.
    return numbers


def sums(groups: Indexes, values: NDArray[Any], count: int = 0) -> Floats:
    """The sum of the rows of `values` in each group."""
    if values.ndim == 1:
        return np.bincount(groups, values, count).astype(float, copy=False)
    count = count or int(groups.max(initial=-1)) + 1
    width = values.shape[1]
    places = groups[:, None] * width + np.arange(width)
    return np.bincount(places.ravel(), values.ravel(), count * width).astype(float, copy=False).reshape(count, width)


def means(groups: Indexes, values: NDArray[Any], weights: NDArray[Any] | None = None, count: int = 0) -> Floats:
    """The mean of the rows of `values` in each group. That of an empty group is 0."""
    totals = sums(groups, values if weights is None else (values.T * weights).T, count)
    result: Floats = (totals.T / np.maximum(np.bincount(groups, weights, count), 1e-9)).T
    return result


class Mosaic:
    """`grid` holds the pictures, one pixel apart. The other arrays have a row for each painted pixel."""

    def __init__(self, colors: list[RGBA], pictures: Sequence[Ints]) -> None:
        self.colors = colors
        self.lab: Floats = oklab(np.array(colors, np.uint8).reshape(-1, 4))
        self.boxes = _shelved([picture.shape for picture in pictures])
        shape = max(box.bottom for box in self.boxes) + 1, max(box.right for box in self.boxes) + 1
        self.grid: Ints = np.full(shape, EMPTY, np.int32)
        for box, picture in zip(self.boxes, pictures):
            self.grid[box.slices] = picture
        self.painted = self.grid >= 0
        self.color: Indexes = self.grid[self.painted].astype(np.intp)
        self.figure: Indexes = self.gather([np.array(index) for index in range(len(pictures))], np.intp)
        self.figure_size = np.bincount(self.figure)
        self.on_rim = (np.minimum.reduce(neighbours(self.grid)) < 0)[self.painted[1:-1, 1:-1]]
        left, top, right, bottom = np.array(self.boxes)[self.figure].T
        ys, xs = self.painted.nonzero()
        # Within the figure, from 0 to 1.
        self.across: Floats = (xs - left + 0.5) / (right - left)
        self.down: Floats = (ys - top + 0.5) / (bottom - top)

    def gather(self, arrays: Sequence[NDArray[Any] | None], dtype: type) -> NDArray[Any]:
        """From an array for each picture, the value at each painted pixel. None gives zeros."""
        grid: NDArray[Any] = np.zeros(self.grid.shape, dtype)
        for box, array in zip(self.boxes, arrays):
            if array is not None:
                grid[box.slices] = array
        values: NDArray[Any] = grid[self.painted]
        return values

    def spread(self, numbers: NDArray[Any]) -> Ints:
        """A grid with a number at each painted pixel, and EMPTY elsewhere."""
        grid = np.full(self.grid.shape, EMPTY, np.int32)
        grid[self.painted] = numbers
        return grid


def _shelved(shapes: list[tuple[int, ...]]) -> list[Box]:
    """A box for each picture, one pixel apart, in rows that fill a roughly square mosaic."""
    width = max(max(w for _, w in shapes), int(sum((h + 1) * (w + 1) for h, w in shapes) ** 0.5)) + 1
    boxes, x, y, bottom = [], 1, 1, 1
    for h, w in shapes:
        if x + w > width:
            x, y = 1, bottom + 1
        boxes.append(Box(x, y, x + w, y + h))
        x, bottom = x + w + 1, max(bottom, y + h)
    return boxes
