"""The pixels of each shape. Shapes are clipped to a window first, so that large coordinates cost nothing."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import EMPTY, Bits, Box, Mask
from pxl.limits import IMAGE_SIDE, Budget, check_size

Points = Sequence[Sequence[int]]


def points(listed: Points, window: Box) -> Mask:
    left, top, right, bottom = window
    return Mask.of_points([point for point in listed if left <= point[0] < right and top <= point[1] < bottom])


def line(vertices: Points, window: Box, budget: Budget, thickness: int = 1) -> Mask:
    """Join the vertices with Bresenham lines, drawn with a square brush. Halves round towards a line's end."""
    if len(vertices) < 2 or thickness < 1:
        return EMPTY
    box = Box.around(vertices) & window.grown(thickness // 2)
    if box.is_empty:
        return EMPTY
    bits = _checked_blank(box)
    for (x0, y0), (x1, y1) in pairwise(vertices):
        dx, dy = x1 - x0, y1 - y0
        length = max(abs(dx), abs(dy), 1)
        if abs(dx) >= abs(dy):  # Each step goes one pixel along the longer axis. Steps outside the box are skipped.
            steps = _steps_within(x0, dx, box.left, box.right)
        else:
            steps = _steps_within(y0, dy, box.top, box.bottom)
        budget.spend_steps(len(steps))
        for step in steps:
            x, y = x0 + _rounded(step * dx, length), y0 + _rounded(step * dy, length)
            if box.left <= x < box.right and box.top <= y < box.bottom:
                bits[y - box.top, x - box.left] = True
    return _brushed(Mask.of(bits, box.left, box.top), thickness).clipped(window)


def _steps_within(start: int, delta: int, low: int, high: int) -> range:
    """Return the steps of a walk from `start` to `start + delta` that land at `low` or above, and below `high`."""
    highest = high - 1
    first, last = (low - start, highest - start) if delta >= 0 else (start - highest, start - low)
    length = max(abs(delta), 1)
    return range(max(0, first), min(length, last) + 1)


def _checked_blank(box: Box) -> Bits:
    """Return a blank array. Its sides are limited, because a long thin line costs far more than its area."""
    check_size("the part of this shape that must be drawn", box.width, box.height, IMAGE_SIDE, "make it smaller")
    return box.blank()


def _rounded(numerator: int, denominator: int) -> int:
    """Divide, and round halves away from zero."""
    size = (2 * abs(numerator) + denominator) // (2 * denominator)
    return size if numerator >= 0 else -size


def _brushed(mask: Mask, side: int) -> Mask:
    """Replace each pixel with a square of this side. Each pass doubles the side that is covered."""
    covered = 1
    while covered < side:
        step = min(covered, side - covered)
        mask |= mask.moved(step, 0)
        mask |= mask.moved(0, step)
        covered += step
    to_centre = (side - 1) // 2
    return mask.moved(-to_centre, -to_centre)


def polygon(rings: Sequence[Points], window: Box, budget: Budget) -> Mask:
    """Fill closed rings by the even-odd rule. Vertices and horizontal edges belong to the shape."""
    rings = [ring for ring in rings if len(ring) >= 3]
    if not rings:
        return EMPTY
    box = Box.around([point for ring in rings for point in ring]) & window
    if box.is_empty:
        return EMPTY
    bits = _checked_blank(box)
    left, top, _, bottom = box
    crossings: list[list[int]] = [[] for _ in range(top, bottom)]  # For each row, the x of each edge that crosses it.
    stretches = []  # The row, the first x and the last x of each stretch to fill.
    for ring in rings:
        for (x1, y1), (x2, y2) in pairwise([*ring, ring[0]]):
            if top <= y1 < bottom:
                end = x2 if y1 == y2 else x1  # Fill all of a horizontal edge, and only the first vertex of any other.
                stretches.append((y1 - top, min(x1, end), max(x1, end)))
            rows = range(max(top, min(y1, y2)), min(bottom, max(y1, y2)))
            budget.spend_steps(len(rows))
            for y in rows:
                crossings[y - top].append(x1 + int((y - y1) * (x2 - x1) / (y2 - y1)))
    for row, xs in enumerate(crossings):
        xs.sort()  # The inside lies between the first and second crossing, the third and fourth, and so on.
        stretches += [(row, first, last) for first, last in zip(xs[::2], xs[1::2])]
    for row, first, last in stretches:
        if last >= left:  # Otherwise the stretch lies wholly to the left of the box.
            bits[row, max(0, first - left) : last + 1 - left] = True
    return Mask.of(bits, left, top)


@lru_cache(maxsize=16)
def half_widths(a: int, b: int, wide: bool = False) -> NDArray[np.int64]:
    """Return half the width of an ellipse with radii `a` and `b` on each row, from its middle row outwards.

    This is the midpoint algorithm. `wide` reproduces Pixelsrc's slightly wider ellipses, for art that was drawn there.

    >>> half_widths(4, 4).tolist(), half_widths(4, 4, wide=True).tolist()
    ([4, 4, 3, 3, 1], [5, 5, 4, 3, 1])
    """
    widths = [0] * (b + 1)
    aa, bb = a * a, b * b  # A point is on the ellipse if bb * x**2 + aa * y**2 == aa * bb.
    x, y = 0, b
    # Where the curve is flatter than 45 degrees, step along x, and change rows when the midpoint is outside.
    while bb * x < aa * y:
        x += 1
        # The midpoint is (x, y - 1/2). Its coordinates are doubled to keep them whole, so the right side is 4-fold.
        if bb * (2 * x) ** 2 + aa * (2 * y - 1) ** 2 >= 4 * aa * bb:
            y -= 1
        widths[y] = x
    # Where it is steeper, step along y, and widen when the midpoint is inside.
    x_term = bb * (2 * x + 1) ** 2 // 4  # This is bb * (x + 1/2)**2, for the midpoint (x + 1/2, row).
    if wide:  # Pixelsrc starts from this smaller value, and so widens sooner.
        x_term = bb * (x + 1) ** 2 // 4
    for row in range(y - 1, -1, -1):
        if x_term + aa * row * row <= aa * bb:
            x += 1
            x_term += bb * 2 * x  # (x + 1/2)**2 is larger than (x - 1/2)**2 by 2 * x.
        widths[row] = x
    if wide:
        return np.array(widths)
    widths[0] = a  # The middle row spans the radius exactly, and no row is wider.
    return np.minimum(widths, a)


def ellipse(cx: int, cy: int, widths: NDArray[np.int64], window: Box) -> Mask:
    """Fill an ellipse about this centre. `widths` is the result of `half_widths`."""
    radius_x, radius_y = int(widths.max()), len(widths) - 1
    box = Box(cx - radius_x, cy - radius_y, cx + radius_x + 1, cy + radius_y + 1) & window
    if box.is_empty:
        return EMPTY
    from_middle_row = np.abs(np.arange(box.top, box.bottom) - cy)
    row_half_widths = widths[from_middle_row]
    return _between(cx - row_half_widths, cx + row_half_widths, box)


def rounded_rect(rect: Box, radius: int, window: Box) -> Mask:
    box = rect & window
    radius = min(radius, rect.width // 2, rect.height // 2)
    if radius <= 0 or box.is_empty:
        return Mask.filled(box)
    ys = np.arange(box.top, box.bottom)
    from_end = np.minimum(ys - rect.top, rect.bottom - 1 - ys)  # Each row's distance from the top or the bottom.
    from_circle_middle = np.maximum(radius - from_end, 0)  # This is 0 for all the rows between the corners.
    inset = radius - half_widths(radius, radius)[from_circle_middle]
    return _between(rect.left + inset, rect.right - 1 - inset, box)


def stroke(rect: Box, thickness: int, radius: int, window: Box) -> Mask:
    """Return the outline of a rectangle whose corners have this radius."""
    if thickness < 1 or (rect & window).is_empty:
        return EMPTY
    if radius <= 0 and window.holds(rect):  # This is the usual case, and it is quick.
        bits = rect.blank()
        bits.fill(True)
        bits[thickness:-thickness, thickness:-thickness] = False
        return Mask(bits, rect)
    outer = rounded_rect(rect, radius, window.grown(1))
    radius = min(radius, rect.width // 2, rect.height // 2)
    # The edge pixels of the outer shape are never cut out, so the ring stays closed where the two curves meet.
    just_outside = outer.halo()
    outer_edge = just_outside.halo()  # This also has pixels further out, which do not matter here.
    inner = rounded_rect(rect.grown(-thickness), radius - thickness, window) - outer_edge
    return (outer - inner).clipped(window)


def _between(firsts: NDArray[np.int64], lasts: NDArray[np.int64], box: Box) -> Mask:
    """Fill each row of the box from its first x to its last x."""
    bits = box.blank()
    xs = np.arange(box.left, box.right)
    bits |= (xs >= firsts[:, None]) & (xs <= lasts[:, None])
    return Mask.of(bits, box.left, box.top)
