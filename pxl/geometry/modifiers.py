"""Making one mask from another: mirror, tile, map, scatter and outline."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.diagnostics import Point
from pxl.geometry.mask import EMPTY, Box, Mask, grow

Matrix = NDArray[np.float64]
_STAMP_COST = 2000  # The fixed cost of one NumPy call, in pixel operations.
_MIN_DETERMINANT = 1e-12  # A matrix below this flattens a shape to nothing, and has no inverse.


def mirrored_box(box: Box, axis: int, twice_centre: int) -> Box:
    """Reflect so that a coordinate c on `axis` (0 is x) becomes `twice_centre` - c."""
    sides = list(box)
    sides[axis], sides[axis + 2] = twice_centre + 1 - box[axis + 2], twice_centre + 1 - box[axis]
    return Box(*sides)


def mirrored(mask: Mask, axis: int, twice_centre: int) -> Mask:
    return Mask(np.flip(mask.bits, 1 - axis), mirrored_box(mask.box, axis, twice_centre)) if mask else mask


class Tiling(NamedTuple):
    """Copies of a box, `pitch` apart; with `stagger`, every other row moves right by half a pitch."""

    tile: Box
    counts: Point
    pitch: Point
    stagger: bool

    @property
    def box(self) -> Box:
        columns, rows = self.counts
        if not (columns and rows):
            return EMPTY.box
        widest_indent = self.indent(1) if rows > 1 else 0
        last_tile = self.tile.moved((columns - 1) * self.pitch[0] + widest_indent, (rows - 1) * self.pitch[1])
        return self.tile | last_tile

    def indent(self, row: int) -> int:
        return self.pitch[0] // 2 if self.stagger and row % 2 else 0

    def rows(self, window: Box) -> range:
        return _visible_copies(self.tile, window, 1, self.counts[1], self.pitch[1])

    def x_offsets(self, row: int, window: Box) -> Iterator[int]:
        """Yield how far to the right each copy in a row lies, skipping the copies outside `window`."""
        columns = _visible_copies(self.tile.moved(self.indent(row), 0), window, 0, self.counts[0], self.pitch[0])
        return (self.indent(row) + column * self.pitch[0] for column in columns)

    def visible_offsets(self, window: Box) -> Iterator[Point]:
        if (self.box & window).is_empty:
            return iter(())
        return ((dx, row * self.pitch[1]) for row in self.rows(window) for dx in self.x_offsets(row, window))


def tiled(tile: Mask, tiling: Tiling, window: Box, budget: limits.Budget) -> Mask:
    """Return the copies of `tile` that lie in `window`."""
    box = tiling.box & window
    if box.is_empty:
        return EMPTY
    bits = box.blank()
    strip_box = Box(box.left, tile.box.top, box.right, tile.box.bottom)
    strips = []  # An even row and an odd row are each drawn once, and then copied down.
    for row in (0, 1):
        strip = strip_box.blank()
        budget.spend(strip.size + bits.size)
        for dx in tiling.x_offsets(row, box):
            budget.spend(tile.bits.size + _STAMP_COST)
            tile.moved(dx, 0).stamp(strip, strip_box)
        strips.append(Mask.of(strip, strip_box.left, strip_box.top))
    for row in tiling.rows(box):
        budget.spend(strips[row % 2].bits.size + _STAMP_COST)
        strips[row % 2].moved(0, row * tiling.pitch[1]).stamp(bits, box)
    return Mask.of(bits, box.left, box.top)


def _visible_copies(tile: Box, window: Box, axis: int, count: int, pitch: int) -> range:
    """Return the indexes of the copies along `axis` (0 is x) that overlap the window."""
    first = (window[axis] - tile[axis + 2]) // pitch + 1
    last = (window[axis + 2] - 1 - tile[axis]) // pitch
    return range(max(0, first), min(count - 1, last) + 1)


def rotation_matrix(degrees: float) -> Matrix:
    """A clockwise rotation. Rounded, so that quarter turns are exact and platforms agree."""
    angle = math.radians(degrees % 360)
    cos, sin = round(math.cos(angle), 12), round(math.sin(angle), 12)
    return np.array([[cos, -sin], [sin, cos]])


def slope(degrees: float) -> float:
    """The tangent of a skew's angle, rounded so that platforms agree."""
    return round(math.tan(math.radians(degrees)), 12)


def mapped_box(box: Box, matrix: Matrix, shift: Sequence[float]) -> Box:
    """Where `box` goes under `matrix`, about its own centre, and then `shift`."""
    centre = np.array([box.left + box.right, box.top + box.bottom]) / 2 + shift
    reach = np.abs(matrix) @ [box.width / 2, box.height / 2]
    if not (np.abs(centre) + reach < 1e12).all():
        raise limits.exceeded(f"this transform leads far past the limit of {limits.COORDINATE:,} on coordinates")
    return Box(*map(math.floor, centre - reach), *map(math.ceil, centre + reach))


def unmapped_box(box: Box, matrix: Matrix, shift: Sequence[float], window: Box) -> Box:
    """Return a part of `box` that holds every pixel which the transform moves into `window`."""
    (a, b), (c, d) = matrix.tolist()
    determinant = a * d - b * c
    visible = mapped_box(box, matrix, shift) & window
    if visible.is_empty or abs(determinant) < _MIN_DETERMINANT:
        return EMPTY.box
    cx, cy = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    # Each corner of the visible part is taken back through the inverse of the matrix.
    corners = []
    for corner_x, corner_y in product((visible.left, visible.right), (visible.top, visible.bottom)):
        x, y = corner_x - cx - shift[0], corner_y - cy - shift[1]
        corners.append((math.floor((d * x - b * y) / determinant + cx), math.floor((a * y - c * x) / determinant + cy)))
    return Box.around(corners).grown(1) & box


def mapped(mask: Mask, about: Box, matrix: Matrix, shift: Sequence[float], window: Box, budget: limits.Budget) -> Mask:
    """Apply `matrix` about the centre of the box `about`, and then `shift`. The nearest pixel is sampled."""
    (a, b), (c, d) = matrix.tolist()
    determinant = a * d - b * c
    box = mapped_box(about, matrix, shift) & window
    if not mask or box.is_empty or abs(determinant) < _MIN_DETERMINANT:
        return EMPTY
    bits = box.blank()
    budget.spend(8 * bits.size)
    budget.spend_steps(20 * box.height)
    # The centre of each output pixel is taken back through the inverse of the matrix, to find its source pixel.
    xs = np.arange(box.left, box.right) + 0.5 - (about.left + about.width / 2 + shift[0])
    for row in range(box.height):
        y = box.top + row + 0.5 - (about.top + about.height / 2 + shift[1])
        source_xs = np.floor((d * xs - b * y) / determinant + about.width / 2 + 1e-9) + (about.left - mask.box.left)
        source_ys = np.floor((a * y - c * xs) / determinant + about.height / 2 + 1e-9) + (about.top - mask.box.top)
        inside = (source_xs >= 0) & (source_xs < mask.box.width) & (source_ys >= 0) & (source_ys < mask.box.height)
        bits[row, inside] = mask.bits[source_ys[inside].astype(int), source_xs[inside].astype(int)]
    return Mask.of(bits, box.left, box.top)


def jittered(mask: Mask, ranges: tuple[Point, Point], seed: int, window: Box, budget: limits.Budget) -> Mask:
    """Move each pixel by a hash of its position. Stored art depends on the result, so the hash must never change."""
    budget.spend_steps(len(mask))
    ys, xs = mask.bits.nonzero()
    points = np.column_stack([xs + mask.box.left, ys + mask.box.top]).astype(np.int64)
    state = _splitmix(np.full(len(points), seed % 2**64, np.uint64))
    for axis in (0, 1):
        state = _splitmix(state ^ points[:, axis].astype(np.uint64))
    for axis, (low, high) in enumerate(ranges):
        state = _splitmix(state)
        points[:, axis] += low + (state % np.uint64(high - low + 1)).astype(np.int64)
    in_window = (points >= (window.left, window.top)) & (points < (window.right, window.bottom))
    points = points[in_window.all(axis=1)]
    if not len(points):
        return EMPTY
    box = Box.around([points.min(0).tolist(), points.max(0).tolist()])
    bits = box.blank()
    budget.spend(bits.size)
    bits[points[:, 1] - box.top, points[:, 0] - box.left] = True
    return Mask(bits, box)


def _splitmix(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def outlined(mask: Mask, thickness: int, window: Box, budget: limits.Budget) -> Mask:
    """The pixels of `window`, outside `mask`, that lie within `thickness` edge steps of it."""
    mask = mask.clipped(window.grown(thickness))
    if not mask:
        return mask
    box = mask.box.grown(thickness) & (window | mask.box)
    bits = mask.window(box)
    for _ in range(min(thickness, box.width + box.height)):
        budget.spend(bits.size)
        bits = grow(bits)
    return (Mask.of(bits, box.left, box.top) - mask).clipped(window)
