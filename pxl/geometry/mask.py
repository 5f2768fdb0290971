"""Sets of pixels, each stored as an array the size of its box. Arrays are indexed `[y, x]`; points are `(x, y)`."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pxl import limits
from pxl.diagnostics import Point

Bits = NDArray[np.bool_]
Ints = NDArray[np.int32]


class Box(NamedTuple):
    """A rectangle whose right and bottom are excluded."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def is_empty(self) -> bool:
        return self.right <= self.left or self.bottom <= self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def __and__(self, other: "Box") -> "Box":
        if other.holds(self):  # Most shapes lie within their canvas, and this test is quicker than making a box.
            return self
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, min(self.right, other.right), min(self.bottom, other.bottom))

    def __or__(self, other: "Box") -> "Box":
        left, top = min(self.left, other.left), min(self.top, other.top)
        return Box(left, top, max(self.right, other.right), max(self.bottom, other.bottom))

    def holds(self, other: "Box") -> bool:
        left, top, right, bottom = other
        return self.left <= left and self.top <= top and right <= self.right and bottom <= self.bottom

    def grown(self, by: int) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def moved(self, dx: int, dy: int) -> "Box":
        return Box(self.left + dx, self.top + dy, self.right + dx, self.bottom + dy)

    def slices_in(self, outer: "Box") -> tuple[slice, slice]:
        """Return the slices of this box in an array that covers `outer`."""
        left, top, _, _ = outer
        return slice(self.top - top, self.bottom - top), slice(self.left - left, self.right - left)

    @classmethod
    def around(cls, points: Sequence[Sequence[int]]) -> "Box":
        xs, ys = zip(*points)
        return cls(min(xs), min(ys), max(xs) + 1, max(ys) + 1)

    def blank(self) -> Bits:
        """An empty array of this size. Masks are allocated here, so that none outgrows the limit."""
        width, height = self.right - self.left, self.bottom - self.top
        side = limits.IMAGE_SIDE
        if width * height > (side + 2) ** 2:  # The largest image may get a margin of one pixel.
            raise limits.exceeded(f"this shape spans {width}x{height} pixels; the limit is {side}x{side}")
        return np.zeros((height, width), bool)


class Mask:
    """An immutable set of pixels. `bits` has no blank outer row or column; `Mask.of` trims them off."""

    __slots__ = ("bits", "box")

    def __init__(self, bits: Bits, box: Box) -> None:
        self.bits = bits
        self.box = box

    @classmethod
    def of(cls, bits: Bits, left: int = 0, top: int = 0) -> "Mask":
        """Make a mask of an array whose corner is at (left, top), trimming its blank outer rows and columns."""
        # Each row becomes one byte, which is 1 if the row is used. On small arrays, bytes are quicker to search.
        rows = np.logical_or.reduce(bits, axis=1).tobytes()
        y0, y1 = rows.find(1), rows.rfind(1) + 1
        if y0 < 0:  # No row is used.
            return EMPTY
        columns = np.logical_or.reduce(bits[y0:y1], axis=0).tobytes()
        x0, x1 = columns.find(1), columns.rfind(1) + 1
        trimmed = bits[y0:y1, x0:x1]
        if 2 * trimmed.size < bits.size:
            trimmed = trimmed.copy()  # A view would keep the much larger array in memory.
        return cls(trimmed, Box(left + x0, top + y0, left + x1, top + y1))

    @classmethod
    def filled(cls, box: Box) -> "Mask":
        return EMPTY if box.is_empty else cls(~box.blank(), box)

    @classmethod
    def of_points(cls, points: Sequence[Sequence[int]]) -> "Mask":
        if not points:
            return EMPTY
        box = Box.around(points)
        bits = box.blank()
        for x, y in points:
            bits[y - box.top, x - box.left] = True
        return cls(bits, box)

    def __bool__(self) -> bool:
        return self.bits.size > 0

    def __len__(self) -> int:
        return int(np.count_nonzero(self.bits))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mask) and self.box == other.box and same_bits(self.bits, other.bits)

    def __contains__(self, point: Point) -> bool:
        x, y = point
        box = self.box
        return box.left <= x < box.right and box.top <= y < box.bottom and bool(self.bits[y - box.top, x - box.left])

    def __or__(self, other: "Mask") -> "Mask":
        return union((self, other))

    def __and__(self, other: "Mask") -> "Mask":
        box = self.box & other.box
        return EMPTY if box.is_empty else Mask.of(self.window(box) & other.window(box), box.left, box.top)

    def __sub__(self, other: "Mask") -> "Mask":
        if (self.box & other.box).is_empty:
            return self
        return Mask.of(self.bits & ~other.window(self.box), self.box.left, self.box.top)

    def __repr__(self) -> str:
        return f"Mask({len(self)} pixels in {self.box})"

    def window(self, box: Box) -> Bits:
        """Return this mask as an array that covers `box`. Do not write to the result: it may be a view."""
        if self.box.holds(box):
            return self.bits[box.slices_in(self.box)]
        bits = box.blank()
        self.add_to(bits, box)
        return bits

    def add_to(self, bits: Bits, box: Box) -> None:
        """Add these pixels to `bits`, an array that covers `box`."""
        both = self.box & box
        if not both.is_empty:
            bits[both.slices_in(box)] |= self.bits[both.slices_in(self.box)]

    def holds(self, other: "Mask") -> bool:
        """Whether every pixel of `other` is in this mask."""
        return not other or (self.box.holds(other.box) and not np.count_nonzero(other.bits & ~self.window(other.box)))

    def clipped(self, box: Box) -> "Mask":
        if box.holds(self.box):
            return self
        box &= self.box
        return EMPTY if box.is_empty else Mask.of(self.window(box), box.left, box.top)

    def moved(self, dx: int, dy: int) -> "Mask":
        return Mask(self.bits, self.box.moved(dx, dy)) if self else self

    def points(self, most: int | None = None) -> list[Point]:
        """Return the pixels in reading order, or only the first `most` of them."""
        flat_indexes = np.flatnonzero(self.bits)[:most]
        ys, xs = np.divmod(flat_indexes, max(1, self.box.width))
        return list(zip((xs + self.box.left).tolist(), (ys + self.box.top).tolist()))

    @property
    def first_point(self) -> Point:
        return self.points(most=1)[0]

    def halo(self) -> "Mask":
        """The pixels outside that share an edge with this mask."""
        if not self:
            return self
        box = self.box.grown(1)
        bits = self.window(box)
        return Mask(grow(bits) & ~bits, box)


EMPTY = Mask(np.zeros((0, 0), bool), Box(0, 0, 0, 0))


def same_bits(first: Bits, second: Bits) -> bool:
    return first.shape == second.shape and first.tobytes() == second.tobytes()


def union(masks: Iterable[Mask]) -> Mask:
    masks = [mask for mask in masks if mask.bits.size]
    if len(masks) < 2:
        return masks[0] if masks else EMPTY
    lefts, tops, rights, bottoms = zip(*(mask.box for mask in masks))
    box = Box(min(lefts), min(tops), max(rights), max(bottoms))
    bits = box.blank()
    for mask in masks:
        mask.add_to(bits, box)
    return Mask(bits, box)


def as_integer(bits: Bits) -> int:
    """Pack an array into one integer, whose bit i is the array's pixel i in reading order."""
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def grow(bits: Bits, *, corners: bool = False) -> Bits:
    """Add every pixel that shares an edge (or, with `corners`, a corner) with `bits`. Nothing wraps.

    >>> grow(np.array([[1, 0, 0], [0, 0, 0]], dtype=bool)).astype(int)
    array([[1, 1, 0],
           [1, 0, 0]])
    """
    grown = bits.copy()
    grown[..., 1:, :] |= bits[..., :-1, :]  # Down.
    grown[..., :-1, :] |= bits[..., 1:, :]  # Up.
    sideways = grown.copy() if corners else bits  # Widening what has grown up and down adds the corners.
    grown[..., 1:] |= sideways[..., :-1]  # Right.
    grown[..., :-1] |= sideways[..., 1:]  # Left.
    return grown


def with_margin(values: NDArray[Any], outside: Any = 0, width: int = 1) -> NDArray[Any]:
    """Add a margin all round. This is `np.pad`, but twenty times as quick on small arrays."""
    rows, columns = values.shape
    result = np.full((rows + 2 * width, columns + 2 * width), outside, values.dtype)
    result[width:-width, width:-width] = values
    return result


def renumbered(indexes: Ints, new_indexes: ArrayLike) -> Ints:
    """Replace each index i of a map with `new_indexes[i]`. The -1 of an empty pixel stays -1."""
    return np.append(new_indexes, [-1]).astype(np.int32)[indexes]  # An index of -1 picks the appended -1.


def rim(bits: Bits) -> Bits:
    """The pixels of `bits` that share an edge with one outside it. Nothing beyond the array counts as outside."""
    return bits & grow(~bits)
