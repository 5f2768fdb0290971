"""Measuring how shapes miss each other, and finding the small change that would mend it."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pxl.diagnostics import Point
from pxl.geometry.flood import enclosed, number_pieces
from pxl.geometry.mask import EMPTY, Bits, Box, Mask, grow

_EFFORT = 50_000_000  # Past this many pixel operations, no advice is given.
_FAR = 1 << 29  # A distance that is larger than any on a canvas.
_MAX_GAP_PIXELS = 3000  # Only this many pixels beside an outline are tried as its gap.


def _distances(bits: Bits) -> NDArray[np.int32]:
    """Return the Manhattan distance from each pixel to the nearest pixel of `bits`."""
    distances = np.where(bits, np.int32(0), np.int32(_FAR))
    for _ in range(4):  # Each pass spreads the distances to the right, and then gives the array a quarter turn.
        xs = np.arange(distances.shape[1], dtype=np.int32)
        # A distance grows by 1 with each step. With x taken off it stays level, so a running minimum can spread it.
        level = np.minimum.accumulate(distances - xs, axis=1)
        distances = np.rot90(level + xs)
    return distances


def nearest_pixels(first: Mask, second: Mask) -> tuple[Point, Point]:
    """Return a pixel of each mask, such that the Manhattan distance between the two is smallest."""
    box = first.box | second.box
    to_second = _distances(second.window(box))
    distances = to_second[first.box.slices_in(box)]
    nearest = int(np.where(first.bits, distances, 2 * _FAR).argmin())  # Only the first mask's own pixels can win.
    row, column = divmod(nearest, first.box.width)
    x, y = column + first.box.left, row + first.box.top
    rows, columns = second.bits.nonzero()
    xs, ys = columns + second.box.left, rows + second.box.top
    best = (np.abs(xs - x) + np.abs(ys - y)).argmin()
    return (x, y), (int(xs[best]), int(ys[best]))


def move_into(shape: Mask, area: Mask) -> Point | None:
    """Return the shortest move that puts all of `shape` inside `area`, or None if none is found."""
    rows, columns = area.box.height - shape.box.height + 1, area.box.width - shape.box.width + 1
    work = len(shape) * (rows * columns + 1000)  # Each NumPy call costs about as much as 1000 pixels.
    if rows < 1 or columns < 1 or work > _EFFORT:
        return None
    fits = np.ones((rows, columns), bool)  # There is an entry for each position of the shape in the area's box.
    for y, x in np.argwhere(shape.bits).tolist():
        fits &= area.bits[y : y + rows, x : x + columns]
    positions = np.fliplr(np.argwhere(fits))  # Each row is an x and a y.
    moves = positions + np.array([area.box.left - shape.box.left, area.box.top - shape.box.top])
    if not len(moves):
        return None
    squared_lengths = (moves**2).sum(axis=1)
    dx, dy = moves[squared_lengths.argmin()].tolist()
    return dx, dy


def closing_pixels(outline: Mask, canvas: Box) -> Mask:
    """Return the one or two pixels of the canvas whose addition would close `outline`."""
    box = outline.box.grown(3)  # A patch lies 1 pixel out, and `_would_join` looks 2 pixels further.
    bits = outline.window(box)
    on_canvas = Mask.filled(canvas & box).window(box)
    beside = grow(bits, corners=True) & ~bits & on_canvas
    singles, doubles = [], []  # The patches to try: each pixel beside the outline, and each two that are neighbours.
    for y, x in np.argwhere(beside)[:_MAX_GAP_PIXELS].tolist():
        singles.append([(x, y)])
        for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1)):  # Half of the directions give each pair once.
            if beside[y + dy, x + dx]:
                doubles.append([(x, y), (x + dx, y + dy)])
    affordable_tries = _EFFORT // (20 * bits.size)  # One flood costs about 20 operations for each pixel.
    max_tries = max(4, min(400, affordable_tries))
    tried = []  # Each item is the area that the outline encloses once a patch is added, and that patch.
    for patches in (singles, doubles):
        joining = (points for points in patches if _would_join(bits, points))
        for points in islice(joining, max_tries):
            patch = Mask.of_points(points).moved(box.left, box.top)
            tried.append((len(enclosed(outline | patch)), patch))
    # A patch closes the main area, and not just a small pocket, if it encloses nearly as much as the best patch.
    min_area = 0.7 * max((area for area, _ in tried), default=0) - 2
    closing = [patch for area, patch in tried if area and area >= min_area]
    # Prefer the smallest patch, and then the patch that touches the outline most. The others bulge outwards.
    return min(closing, key=lambda patch: (len(patch), -len(patch.halo() & outline)), default=EMPTY)


def _would_join(bits: Bits, patch: list[Point]) -> bool:
    """Whether the outline's pixels next to `patch` form several pieces, which the patch would join."""
    x, y = patch[0]
    beside_patch = np.zeros((5, 5), bool)  # This window is centred on the first pixel of the patch.
    for px, py in patch:
        row, column = py - y + 2, px - x + 2
        beside_patch[row - 1 : row + 2, column - 1 : column + 2] = True
    _, count = number_pieces(beside_patch & bits[y - 2 : y + 3, x - 2 : x + 3], corners=True)
    return count > 1
