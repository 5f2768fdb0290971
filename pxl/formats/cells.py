"""Pictures side by side on a grid."""

from collections.abc import Sequence

import numpy as np

from pxl import limits
from pxl.diagnostics import Point
from pxl.semantics.drawing import Pixels


def cell_size(pictures: Sequence[Pixels]) -> tuple[int, int]:
    return max(one.shape[1] for one in pictures), max(one.shape[0] for one in pictures)


def in_rows(width: int, heights: Sequence[int], columns: int, gap: int = 0) -> tuple[list[Point], tuple[int, int]]:
    """The corner of each cell, in reading order, and the size of the whole. A row is as high as its highest cell."""
    corners, top = [], 0
    for start in range(0, len(heights), columns):
        row = heights[start : start + columns]
        corners += [(column * (width + gap), top) for column in range(len(row))]
        top += max(row) + gap
    return corners, (columns * (width + gap) - gap, top - gap)


def laid_out(pictures: Sequence[Pixels], columns: int, advice: str) -> Pixels:
    """Each at the top left of a cell as large as the largest. `advice` is for a sheet that is too large."""
    width, height = cell_size(pictures)
    corners, size = in_rows(width, [height] * len(pictures), columns)
    limits.check_size("the sheet", *size, limits.IMAGE_SIDE, advice)
    sheet = np.zeros((size[1], size[0], 4), np.uint8)
    for picture, (left, top) in zip(pictures, corners):
        sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return sheet
