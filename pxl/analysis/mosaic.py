"""Colours as numbers, and many small pictures laid in one array so that one pass measures them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.oklab import Floats, oklab
from pxl.color.pixels import as_colors, channels, packed
from pxl.color.rgba import RGBA
from pxl.geometry.contacts import EMPTY, neighbours
from pxl.geometry.mask import Box, Ints
from pxl.semantics.drawing import Pixels

Indexes = NDArray[np.intp]

_MOST_SPARSE = 16  # Counting is quicker than sorting while the range of keys is at most this many times their number.


def packed_or_zero(pixels: Pixels) -> NDArray[np.uint32]:
    """Return each pixel as one number, which is 0 if the pixel is transparent."""
    return np.where(pixels[..., 3] > 0, packed(pixels), np.uint32(0))


def index_colors(frames: Sequence[Pixels]) -> tuple[list[RGBA], list[Ints]]:
    """Return the colours in use, and each frame as indexes into them, with -1 where it is transparent."""
    packed_frames = [packed_or_zero(frame) for frame in frames]
    used = np.unique(np.concatenate([np.unique(frame) for frame in packed_frames]))
    used = used[used != 0]  # 0 is transparent.
    if len(used) > limits.COLORS:
        message = f"this has {len(used):,} colours; the limit is {limits.COLORS:,}"
        raise limits.exceeded(message, "reduce them with `pxl import --max-colors`")
    indexed = [np.where(frame == 0, EMPTY, used.searchsorted(frame)).astype(np.int32) for frame in packed_frames]
    return as_colors(channels(used)), indexed


def group_numbers(*columns: NDArray[Any]) -> Indexes:
    """Give one number to the items that agree in every column, counting from 0 in sorted order.

    Each column has a small integer, from -1 up, for each item.
    """
    # Each item is encoded as one key, with a digit for each column.
    keys = columns[0].astype(np.int64)
    for column in columns[1:]:
        possible_values = int(column.max()) + 2  # They run from -1 to the maximum.
        keys = keys * possible_values + column
    keys -= keys.min()
    if keys.max() > _MOST_SPARSE * len(keys):
        return np.unique(keys, return_inverse=True)[1]  # This is each key's rank among the distinct keys.
    number_of_key: Indexes = (np.bincount(keys) > 0).cumsum() - 1  # This counts the smaller keys that occur.
    return number_of_key[keys]


def first_of_each_group(groups: Indexes) -> Indexes:
    """Return the index of the first item of each group."""
    return np.unique(groups, return_index=True)[1]


def sums_by_group(groups: Indexes, values: NDArray[Any], count: int = 0) -> Floats:
    """Sum the rows of `values` by group. `groups` has each row's group, and `count` is the number of groups."""
    if values.ndim == 1:
        return np.bincount(groups, weights=values, minlength=count).astype(float, copy=False)
    count = count or int(groups.max(initial=-1)) + 1
    width = values.shape[1]
    places = groups[:, None] * width + np.arange(width)  # This is where each value goes in the flattened result.
    totals = np.bincount(places.ravel(), weights=values.ravel(), minlength=count * width)
    return totals.astype(float, copy=False).reshape(count, width)


def means_by_group(
    groups: Indexes, values: NDArray[Any], weights: NDArray[Any] | None = None, count: int = 0
) -> Floats:
    """Average the rows of `values` by group, as `sums_by_group` adds them. The mean of an empty group is 0."""
    weighted = values if weights is None else (values.T * weights).T  # The transposes make it scale whole rows.
    total_weights = np.maximum(np.bincount(groups, weights, minlength=count), 1e-9)
    result: Floats = (sums_by_group(groups, weighted, count).T / total_weights).T
    return result


class Mosaic:
    """`grid` holds the pictures, one pixel apart. The other arrays have a row for each painted pixel."""

    def __init__(self, colors: list[RGBA], pictures: Sequence[Ints]) -> None:
        self.colors = colors
        rgba = np.array(colors, np.uint8).reshape(-1, 4)
        self.lab: Floats = oklab(rgba)
        self.packed_colors = packed_or_zero(rgba)

        self.boxes = _lay_out_in_rows([picture.shape for picture in pictures])
        height = max(box.bottom for box in self.boxes) + 1
        width = max(box.right for box in self.boxes) + 1
        self.grid: Ints = np.full((height, width), EMPTY, np.int32)
        for box, picture in zip(self.boxes, pictures):
            self.grid[box.slices] = picture
        self.painted = self.grid >= 0

        self.color: Indexes = self.grid[self.painted].astype(np.intp)
        figure_numbers = [np.full(picture.shape, index) for index, picture in enumerate(pictures)]
        self.figure: Indexes = self.gather(figure_numbers, np.intp)
        self.figure_size = np.bincount(self.figure)
        # `neighbours` gives four arrays, which leave out the outermost rows and columns of the grid.
        has_empty_neighbour = np.minimum.reduce(neighbours(self.grid)) == EMPTY
        self.on_rim = has_empty_neighbour[self.painted[1:-1, 1:-1]]
        # These give the position of each pixel's centre within its figure, from 0 to 1.
        left, top, right, bottom = np.array(self.boxes)[self.figure].T
        ys, xs = self.painted.nonzero()
        self.relative_x: Floats = (xs - left + 0.5) / (right - left)
        self.relative_y: Floats = (ys - top + 0.5) / (bottom - top)

    def gather(self, arrays: Sequence[NDArray[Any] | None], dtype: type) -> NDArray[Any]:
        """Given an array for each picture, return the value at each painted pixel. None stands for zeros."""
        grid: NDArray[Any] = np.zeros(self.grid.shape, dtype)
        for box, array in zip(self.boxes, arrays):
            if array is not None:
                grid[box.slices] = array
        values: NDArray[Any] = grid[self.painted]
        return values

    def to_grid(self, numbers: NDArray[Any]) -> Ints:
        """Return a grid that has one of these numbers at each painted pixel, and EMPTY elsewhere."""
        grid = np.full(self.grid.shape, EMPTY, np.int32)
        grid[self.painted] = numbers
        return grid


def _lay_out_in_rows(shapes: list[tuple[int, ...]]) -> list[Box]:
    """Return a box for each picture. The boxes lie one pixel apart, in rows that fill a roughly square mosaic."""
    area = sum((height + 1) * (width + 1) for height, width in shapes)
    widest = max(width for _, width in shapes)
    row_width = max(widest, int(area**0.5)) + 1
    boxes = []
    x = y = bottom = 1
    for height, width in shapes:
        if x + width > row_width:
            x, y = 1, bottom + 1
        boxes.append(Box(x, y, x + width, y + height))
        x += width + 1
        bottom = max(bottom, y + height)
    return boxes
