"""Measuring how shapes miss each other, and finding the small change that would mend it."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from pxl.diagnostics import Point
from pxl.geometry.flood import enclosed, label
from pxl.geometry.mask import EMPTY, Bits, Box, Mask, grow

_EFFORT = 50_000_000  # Past this many pixel operations, no advice is given.


def edge_steps(bits: Bits) -> NDArray[np.int32]:
    """For each pixel, the number of edge steps to the nearest pixel of `bits`."""
    steps = np.where(bits, np.int32(0), np.int32(1 << 29))
    for _ in range(2):
        places = np.arange(steps.shape[1], dtype=np.int32)
        forward = np.minimum.accumulate(steps - places, axis=1) + places
        backward = np.minimum.accumulate((steps + places)[:, ::-1], axis=1)[:, ::-1] - places
        steps = np.minimum(forward, backward).T
    return steps


def nearest_pixels(one: Mask, other: Mask) -> tuple[Point, Point]:
    """A pixel of each mask, as few edge steps apart as any."""
    box = one.box | other.box
    steps = edge_steps(other.window(box))[one.box.moved(-box.left, -box.top).slices]
    y, x = divmod(int(np.where(one.bits, steps, 1 << 30).argmin()), one.box.width)
    x, y = x + one.box.left, y + one.box.top
    ys, xs = other.bits.nonzero()
    best = (np.abs(xs + other.box.left - x) + np.abs(ys + other.box.top - y)).argmin()
    return (x, y), (int(xs[best]) + other.box.left, int(ys[best]) + other.box.top)


def move_into(shape: Mask, area: Mask) -> Point | None:
    """The shortest move that puts all of `shape` inside `area`."""
    rows, columns = area.box.height - shape.box.height + 1, area.box.width - shape.box.width + 1
    if rows < 1 or columns < 1 or len(shape) * (rows * columns + 1000) > _EFFORT:
        return None
    fits = np.ones((rows, columns), bool)
    for y, x in np.argwhere(shape.bits).tolist():
        fits &= area.bits[y : y + rows, x : x + columns]
    moves = np.argwhere(fits)[:, ::-1] + np.subtract(area.box[:2], shape.box[:2])
    if not len(moves):
        return None
    dx, dy = moves[(moves**2).sum(1).argmin()].tolist()
    return dx, dy


def closing_pixels(outline: Mask, canvas: Box) -> Mask:
    """The one or two pixels of the canvas whose addition would close `outline`."""
    box = outline.box.grown(3)
    bits = outline.window(box)
    beside = grow(bits, corners=True) & ~bits & Mask.filled(canvas & box).window(box)
    singles = [(x, y) for y, x in np.argwhere(beside)[:3000].tolist()]
    steps = ((1, 0), (0, 1), (1, 1), (-1, 1))
    doubles = [[(x, y), (x + dx, y + dy)] for x, y in singles for dx, dy in steps if beside[y + dy, x + dx]]
    tried = []
    for patches in ([[single] for single in singles], doubles):
        bridges = (Mask.of_points(patch).moved(box.left, box.top) for patch in patches if _bridges(bits, patch))
        tries = max(4, min(400, _EFFORT // (20 * bits.size)))
        tried += [(len(enclosed(outline | patch)), patch) for patch in islice(bridges, tries)]
    largest = max((area for area, _ in tried), default=0)
    # Of the patches that close the main area, take the smallest and the most in line. The others bulge outwards.
    closing = [patch for area, patch in tried if area and area >= 0.7 * largest - 2]
    return min(closing, key=lambda patch: (len(patch), -len(patch.halo() & outline)), default=EMPTY)


def _bridges(bits: Bits, patch: list[Point]) -> bool:
    """Whether `patch` joins parts of the outline that do not already touch right there."""
    x, y = patch[0]
    around = np.zeros((5, 5), bool)
    for px, py in patch:
        around[py - y + 1 : py - y + 4, px - x + 1 : px - x + 4] = True
    return label(around & bits[y - 2 : y + 3, x - 2 : x + 3], corners=True)[1] > 1
