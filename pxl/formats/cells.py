"""Pictures side by side on a grid."""

from collections.abc import Sequence

import numpy as np

from pxl import limits
from pxl.diagnostics import Point
from pxl.semantics.drawing import Pixels


def cell_size(pictures: Sequence[Pixels]) -> tuple[int, int]:
    return max(picture.shape[1] for picture in pictures), max(picture.shape[0] for picture in pictures)


def grid_corners(width: int, heights: Sequence[int], columns: int, gap: int = 0) -> tuple[list[Point], tuple[int, int]]:
    """Return the top left corner of each cell, and the size of the grid. A row is as high as its highest cell."""
    corners = []
    top = 0
    for start in range(0, len(heights), columns):
        row = heights[start : start + columns]
        corners += [(column * (width + gap), top) for column in range(len(row))]
        top += max(row) + gap
    return corners, (columns * (width + gap) - gap, top - gap)


def sheet_of_cells(pictures: Sequence[Pixels], columns: int, advice: str) -> Pixels:
    """Return a sheet of equal cells with a picture at the top left of each. If it is too large, suggest `advice`."""
    width, height = cell_size(pictures)
    corners, (sheet_width, sheet_height) = grid_corners(width, [height] * len(pictures), columns)
    limits.check_size("the sheet", sheet_width, sheet_height, limits.IMAGE_SIDE, advice)
    sheet = np.zeros((sheet_height, sheet_width, 4), np.uint8)
    for picture, (left, top) in zip(pictures, corners):
        sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return sheet
