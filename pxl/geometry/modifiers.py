"""Making one mask from another: mirror, tile, map, scatter and outline."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.diagnostics import Point
from pxl.geometry.mask import EMPTY, Box, Mask, grow

Matrix = NDArray[np.float64]
_STAMP_COST = 2000  # The fixed cost of one NumPy call, in pixel operations.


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
        (across, down), (dx, dy) = self.counts, self.pitch
        if not (across and down):
            return EMPTY.box
        return self.tile | self.tile.moved((across - 1) * dx + self.indent(min(1, down - 1)), (down - 1) * dy)

    def indent(self, row: int) -> int:
        return self.pitch[0] // 2 if self.stagger and row % 2 else 0

    def rows(self, window: Box) -> range:
        return _visible_copies(self.tile, window, 1, self.counts[1], self.pitch[1])

    def moves(self, row: int, window: Box) -> Iterator[int]:
        """How far to the right each copy of a row is, of those that `window` may show."""
        columns = _visible_copies(self.tile.moved(self.indent(row), 0), window, 0, self.counts[0], self.pitch[0])
        return (self.indent(row) + column * self.pitch[0] for column in columns)

    def in_sight(self, window: Box) -> Iterator[Point]:
        if (self.box & window).is_empty:
            return iter(())
        return ((dx, row * self.pitch[1]) for row in self.rows(window) for dx in self.moves(row, window))


def tiled(tile: Mask, tiling: Tiling, window: Box, budget: limits.Budget) -> Mask:
    box = tiling.box & window
    if box.is_empty:
        return EMPTY
    bits = box.blank()
    strip_box = Box(box.left, tile.box.top, box.right, tile.box.bottom)
    strips = []
    for row in (0, 1):
        strip = strip_box.blank()
        budget.spend(strip.size + bits.size)
        for dx in tiling.moves(row, box):
            budget.spend(tile.bits.size + _STAMP_COST)
            tile.moved(dx, 0).stamp(strip, strip_box)
        strips.append(Mask.of(strip, strip_box.left, strip_box.top))
    for row in tiling.rows(box):
        budget.spend(strips[row % 2].bits.size + _STAMP_COST)
        strips[row % 2].moved(0, row * tiling.pitch[1]).stamp(bits, box)
    return Mask.of(bits, box.left, box.top)


def _visible_copies(tile: Box, window: Box, axis: int, count: int, pitch: int) -> range:
    first, last = (window[axis] - tile[axis + 2]) // pitch + 1, (window[axis + 2] - 1 - tile[axis]) // pitch
    return range(max(0, first), min(count - 1, last) + 1)


def turn(degrees: float) -> Matrix:
    """A clockwise rotation. Rounded, so that quarter turns are exact and platforms agree."""
    angle = math.radians(degrees % 360)
    cos, sin = round(math.cos(angle), 12), round(math.sin(angle), 12)
    return np.array([[cos, -sin], [sin, cos]])


def mapped_box(box: Box, matrix: Matrix, shift: Sequence[float]) -> Box:
    """Where `box` goes under `matrix`, about its own centre, and then `shift`."""
    centre = np.array([box.left + box.right, box.top + box.bottom]) / 2 + shift
    reach = np.abs(matrix) @ [box.width / 2, box.height / 2]
    if not (np.abs(centre) + reach < 1e12).all():
        raise limits.exceeded(f"this transform leads far past the limit of {limits.COORDINATE:,} on coordinates")
    return Box(*map(math.floor, centre - reach), *map(math.ceil, centre + reach))


def unmapped_box(box: Box, matrix: Matrix, shift: Sequence[float], window: Box) -> Box:
    """A part of `box` that holds all that `mapped` takes into `window`."""
    (a, b), (c, d) = matrix.tolist()
    seen, determinant = mapped_box(box, matrix, shift) & window, a * d - b * c
    if seen.is_empty or abs(determinant) < 1e-12:
        return EMPTY.box
    cx, cy = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    corners = [(x - cx - shift[0], y - cy - shift[1]) for x in seen[::2] for y in seen[1::2]]
    points = [
        (math.floor((d * x - b * y) / determinant + cx), math.floor((a * y - c * x) / determinant + cy))
        for x, y in corners
    ]
    return Box.around(points).grown(1) & box


def mapped(mask: Mask, about: Box, matrix: Matrix, shift: Sequence[float], window: Box, budget: limits.Budget) -> Mask:
    """Apply `matrix` about the centre of a box that holds the mask, and then `shift`, sampling the nearest pixel."""
    (a, b), (c, d) = matrix.tolist()
    box, determinant = mapped_box(about, matrix, shift) & window, a * d - b * c
    if not mask or box.is_empty or abs(determinant) < 1e-12:
        return EMPTY
    bits, (height, width) = box.blank(), mask.bits.shape
    budget.spend(8 * bits.size)
    budget.spend_steps(20 * box.height)
    xs = np.arange(box.left, box.right) + 0.5 - (about.left + about.width / 2 + shift[0])
    for row in range(box.height):
        y = box.top + row + 0.5 - (about.top + about.height / 2 + shift[1])
        us = np.floor((d * xs - b * y) / determinant + about.width / 2 + 1e-9) + (about.left - mask.box.left)
        vs = np.floor((a * y - c * xs) / determinant + about.height / 2 + 1e-9) + (about.top - mask.box.top)
        inside = (us >= 0) & (us < width) & (vs >= 0) & (vs < height)
        bits[row, inside] = mask.bits[vs[inside].astype(int), us[inside].astype(int)]
    return Mask.of(bits, box.left, box.top)


def jittered(mask: Mask, ranges: tuple[Point, Point], seed: int, window: Box, budget: limits.Budget) -> Mask:
    """Each pixel moved by a hash of its place. Stored art depends on these numbers: the hash must never change."""
    budget.spend_steps(len(mask))
    ys, xs = mask.bits.nonzero()
    places = np.column_stack([xs + mask.box.left, ys + mask.box.top]).astype(np.int64)
    state = _splitmix(np.full(len(places), seed % 2**64, np.uint64))
    for axis in (0, 1):
        state = _splitmix(state ^ places[:, axis].astype(np.uint64))
    for axis, (low, high) in enumerate(ranges):
        state = _splitmix(state)
        places[:, axis] += low + (state % np.uint64(high - low + 1)).astype(np.int64)
    places = places[((places >= window[:2]) & (places < window[2:])).all(1)]
    if not len(places):
        return EMPTY
    box = Box.around([places.min(0).tolist(), places.max(0).tolist()])
    bits = box.blank()
    budget.spend(bits.size)
    bits[places[:, 1] - box.top, places[:, 0] - box.left] = True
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
