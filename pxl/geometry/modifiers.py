"""Making one mask from another: mirror, tile, map, scatter and outline."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.diagnostics import Point
from pxl.geometry.mask import EMPTY, Box, Mask, grow

Matrix = NDArray[np.float64]
_CALL_COST = 2000  # The fixed cost of one NumPy call, in pixel operations.
_MIN_DETERMINANT = 1e-12  # A matrix below this flattens a shape to nothing, and has no inverse.


def mirrored_box(box: Box, axis: int, twice_centre: int) -> Box:
    """Reflect so that a coordinate c on `axis` (0 is x) becomes `twice_centre` - c."""
    edge_sum = twice_centre + 1  # The edges of a box lie between pixels, half a pixel from their centres.
    if axis == 0:
        return box._replace(left=edge_sum - box.right, right=edge_sum - box.left)
    return box._replace(top=edge_sum - box.bottom, bottom=edge_sum - box.top)


def mirrored(mask: Mask, axis: int, twice_centre: int) -> Mask:
    array_axis = 1 - axis  # Arrays have y first.
    return Mask(np.flip(mask.bits, array_axis), mirrored_box(mask.box, axis, twice_centre)) if mask else mask


class Tiling(NamedTuple):
    """Copies of a box in rows and columns. With `stagger`, every other row moves right by half a step."""

    tile: Box
    columns: int
    rows: int
    step_x: int
    step_y: int
    stagger: bool

    @property
    def box(self) -> Box:
        if not (self.columns and self.rows):
            return EMPTY.box
        widest_indent = self.indent(row=1) if self.rows > 1 else 0
        last_tile = self.tile.moved((self.columns - 1) * self.step_x + widest_indent, (self.rows - 1) * self.step_y)
        return self.tile | last_tile

    def indent(self, row: int) -> int:
        return self.step_x // 2 if self.stagger and row % 2 else 0

    def visible_rows(self, window: Box) -> range:
        first = (window.top - self.tile.bottom) // self.step_y + 1
        last = (window.bottom - 1 - self.tile.top) // self.step_y
        return range(max(0, first), min(self.rows, last + 1))

    def x_offsets(self, row: int, window: Box) -> Iterator[int]:
        """Yield how far to the right each copy in a row lies, skipping the copies outside `window`."""
        indent = self.indent(row)
        first = (window.left - indent - self.tile.right) // self.step_x + 1
        last = (window.right - 1 - indent - self.tile.left) // self.step_x
        return (indent + column * self.step_x for column in range(max(0, first), min(self.columns, last + 1)))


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
            budget.spend(tile.bits.size + _CALL_COST)
            tile.moved(dx, 0).add_to(strip, strip_box)
        strips.append(Mask.of(strip, strip_box.left, strip_box.top))
    for row in tiling.visible_rows(box):
        copies = strips[row % 2]
        budget.spend(copies.bits.size + _CALL_COST)
        copies.moved(0, row * tiling.step_y).add_to(bits, box)
    return Mask.of(bits, box.left, box.top)


def rotation_matrix(degrees: float) -> Matrix:
    """A clockwise rotation. Rounded, so that quarter turns are exact and platforms agree."""
    angle = math.radians(degrees % 360)
    cos, sin = round(math.cos(angle), 12), round(math.sin(angle), 12)
    return np.array([[cos, -sin], [sin, cos]])


def slope(degrees: float) -> float:
    """The tangent of a skew's angle, rounded so that platforms agree."""
    return round(math.tan(math.radians(degrees)), 12)


def mapped_box(box: Box, matrix: Matrix, shift: Sequence[float]) -> Box:
    """Return the box that holds `box` once `matrix` is applied about its centre and it is moved by `shift`."""
    centre = np.array([box.left + box.right, box.top + box.bottom]) / 2 + shift
    half_size = np.abs(matrix) @ [box.width / 2, box.height / 2]
    if not (np.abs(centre) + half_size < 1e12).all():  # Written with `not`, the test also catches NaN.
        raise limits.exceeded(f"this transform leads far past the limit of {limits.COORDINATE:,} on coordinates")
    left, top = map(math.floor, centre - half_size)
    right, bottom = map(math.ceil, centre + half_size)
    return Box(left, top, right, bottom)


def _is_flattening(matrix: Matrix) -> bool:
    return bool(abs(np.linalg.det(matrix)) < _MIN_DETERMINANT)


def _unmapped(x: Any, y: Any, about: Box, matrix: Matrix, shift: Sequence[float]) -> tuple[Any, Any]:
    """Return the points that the transform takes to `x` and `y`, counted from the top left corner of `about`."""
    (a, b), (c, d) = matrix.tolist()
    determinant = a * d - b * c
    shift_x, shift_y = shift
    dx = x - (about.left + about.width / 2 + shift_x)
    dy = y - (about.top + about.height / 2 + shift_y)
    # Apply the inverse of the matrix to these offsets from the new centre.
    return (d * dx - b * dy) / determinant + about.width / 2, (a * dy - c * dx) / determinant + about.height / 2


def unmapped_box(box: Box, matrix: Matrix, shift: Sequence[float], window: Box) -> Box:
    """Return a box within `box` that holds every pixel which the transform moves into `window`."""
    visible = mapped_box(box, matrix, shift) & window
    if visible.is_empty or _is_flattening(matrix):
        return EMPTY.box
    corners = product((visible.left, visible.right), (visible.top, visible.bottom))
    old_corners = [_unmapped(x, y, box, matrix, shift) for x, y in corners]
    needed = Box.around([(box.left + math.floor(x), box.top + math.floor(y)) for x, y in old_corners])
    return needed.grown(1) & box  # The margin allows for rounding.


def mapped(mask: Mask, about: Box, matrix: Matrix, shift: Sequence[float], window: Box, budget: limits.Budget) -> Mask:
    """Apply `matrix` about the centre of the box `about`, and then `shift`. The nearest pixel is sampled."""
    box = mapped_box(about, matrix, shift) & window
    if not mask or box.is_empty or _is_flattening(matrix):
        return EMPTY
    bits = box.blank()
    budget.spend(8 * bits.size)  # The arithmetic takes about 8 operations for each pixel, and 20 steps for each row.
    budget.spend_steps(20 * box.height)
    centre_xs = np.arange(box.left, box.right) + 0.5
    for row in range(box.height):
        old_xs, old_ys = _unmapped(centre_xs, box.top + row + 0.5, about, matrix, shift)
        # These index `mask.bits`. The 1e-9 keeps a rounding error from moving a point that lies on a pixel's edge.
        xs = np.floor(old_xs + 1e-9) + (about.left - mask.box.left)
        ys = np.floor(old_ys + 1e-9) + (about.top - mask.box.top)
        inside = (xs >= 0) & (xs < mask.box.width) & (ys >= 0) & (ys < mask.box.height)
        bits[row, inside] = mask.bits[ys[inside].astype(int), xs[inside].astype(int)]
    return Mask.of(bits, box.left, box.top)


def jittered(mask: Mask, ranges: tuple[Point, Point], seed: int, window: Box, budget: limits.Budget) -> Mask:
    """Move each pixel by a hash of its position. Stored art depends on the result, so the hash must never change."""
    budget.spend_steps(len(mask))
    ys, xs = mask.bits.nonzero()
    points = np.column_stack([xs + mask.box.left, ys + mask.box.top]).astype(np.int64)
    state = _splitmix(np.full(len(points), seed % 2**64, np.uint64))
    for axis in (0, 1):  # Each pixel's state is a hash of the seed, its x and its y.
        state = _splitmix(state ^ points[:, axis].astype(np.uint64))
    for axis, (low, high) in enumerate(ranges):  # The next two hashes choose the move along x, and along y.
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
    """Hash each number with the standard SplitMix64 function."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def outlined(mask: Mask, thickness: int, window: Box, budget: limits.Budget) -> Mask:
    """Return the pixels of `window` that lie outside `mask`, at a Manhattan distance of at most `thickness`."""
    mask = mask.clipped(window.grown(thickness))
    if not mask:
        return mask
    box = mask.box.grown(thickness) & (window | mask.box)  # The mask is included, as the outline grows out of it.
    bits = mask.window(box)
    for _ in range(min(thickness, box.width + box.height)):  # After width + height steps, the box is full.
        budget.spend(bits.size)
        bits = grow(bits)
    return (Mask.of(bits, box.left, box.top) - mask).clipped(window)
