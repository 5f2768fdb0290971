"""Pieces and enclosure, by one small flood over runs, so that a hook need not load scikit-image."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import EMPTY, Bits, Box, Ints, Mask, framed

_SMALL = 66 * 66  # Up to this many pixels, flooding costs less than setting up the runs.
_LARGE = 2048 * 2048  # From this many on, scikit-image is quicker by enough to be worth loading.


def label(bits: Bits, *, corners: bool) -> tuple[Ints, int]:
    """Number the connected parts of `bits` from 1 in reading order, and count them.

    >>> label(np.array([[1, 0], [0, 1]], dtype=bool), corners=False)[1]
    2
    """
    labels = _flooded(bits, corners)
    return labels, int(labels.max(initial=0))


def label_alike(values: NDArray[Any], *, corners: bool) -> Ints:
    """Number the connected parts of each value but 0, from 1 in reading order.

    >>> label_alike(np.array([[5, 7, 0], [5, 5, 7]]), corners=False).tolist()
    [[1, 2, 0], [1, 1, 3]]
    """
    if values.size >= _LARGE:
        from skimage import measure

        # Booleans as bytes, since for them scikit-image first loads much of SciPy.
        whole = values.view(np.uint8) if values.dtype == bool else values
        labels: Ints = measure.label(whole, connectivity=1 + corners).astype(np.int32)
        return labels
    return _flooded(values, corners)


def _flooded(values: NDArray[Any], corners: bool) -> Ints:
    """Find the runs of one value in each row, and join those that touch a run of that value in the next row."""
    flat, stride = framed(values).ravel(), values.shape[1] + 2
    painted = flat != 0
    begins = painted.copy()
    begins[1:] &= flat[1:] != flat[:-1]
    runs = begins.cumsum()
    uppers, lowers = [], []
    for step in (stride - 1, stride, stride + 1) if corners else (stride,):
        # Two runs that touch do so where one of them begins.
        touching = ((flat[step:] == flat[:-step]) & (begins[step:] | begins[:-step])).nonzero()[0]
        uppers.append(runs[touching])
        lowers.append(runs[touching + step])
    firsts = _first_joined(int(runs[-1]) + 1, np.concatenate(uppers), np.concatenate(lowers))
    numbers = (firsts == np.arange(len(firsts))).cumsum(dtype=np.int32) - 1
    found: Ints = numbers[firsts][(runs * painted).reshape(-1, stride)[1:-1, 1:-1]]
    return found


def _first_joined(count: int, ones: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each number, the lowest that a chain of these pairs joins it to."""
    firsts = np.arange(count)
    while len(ones):
        np.minimum.at(firsts, np.maximum(ones, others), np.minimum(ones, others))
        while np.count_nonzero((further := firsts[firsts]) != firsts):
            firsts = further
        ones, others = firsts[ones], firsts[others]
        apart = ones != others
        ones, others = ones[apart], others[apart]
    return firsts


def is_one_piece(bits: Bits) -> bool:
    """Whether edges and corners connect all the pixels, of which there are some. For small arrays."""
    unreached, width = _as_integer(framed(bits)), bits.shape[1] + 2
    front = first = unreached & -unreached
    while front:
        unreached ^= front
        front |= front << 1 | front >> 1
        front = (front | front << width | front >> width) & unreached
    return bool(first and not unreached)


def _as_integer(bits: Bits) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def count_pieces(mask: Mask) -> int:
    return label(mask.bits, corners=True)[1] if mask else 0


def pieces(mask: Mask, *, corners: bool = True) -> Iterator[Mask]:
    """The connected parts of a mask, in reading order."""
    if 0 < len(mask) == mask.bits.size:
        yield mask
        return
    labels, count = label(mask.bits, corners=corners)
    if count == 1:
        yield mask
    else:
        yield from (piece.moved(mask.box.left, mask.box.top) for piece in masks_of(labels - 1, count))


def sides_of(numbers: Ints, count: int) -> Ints:
    """The left, top, right and bottom of the box of each number from 0 up to `count`. An absent one's is empty."""
    painted = numbers >= 0
    height, width = numbers.shape
    ys = np.arange(height, dtype=np.int32).repeat(width)[painted.ravel()]
    xs = np.arange(width, dtype=np.int32)[None].repeat(height, 0)[painted]
    sides, found = np.zeros((4, count), np.int32), numbers[painted]
    sides[:2] = max(numbers.shape)
    for side, extreme, places in zip(sides, (np.minimum, np.minimum, np.maximum, np.maximum), (xs, ys, xs + 1, ys + 1)):
        extreme.at(side, found, places)
    return sides


def boxes_of(numbers: Ints, count: int) -> Iterator[Box | None]:
    for side in sides_of(numbers, count).T if count else ():
        box = Box(*side.tolist())
        yield None if box.is_empty else box


def masks_of(numbers: Ints, count: int) -> Iterator[Mask]:
    """The pixels of each number, at a cost that follows their boxes and not the canvas."""
    for number, box in enumerate(boxes_of(numbers, count)):
        yield Mask(numbers[box.slices] == number, box) if box else EMPTY


def enclosed(mask: Mask) -> Mask:
    """The pixels from which no walk by edge steps gets away without entering the mask."""
    if min(mask.bits.shape) < 3:
        return EMPTY
    box = mask.box.grown(1)
    free = ~mask.window(box)
    inside = _unreached(free) if free.size <= _SMALL else label(free, corners=False)[0] > 1
    return Mask.of(inside, box.left, box.top)


def _unreached(free: Bits) -> Bits:
    """The free pixels that a flood from the border, which is all free, misses. Each pixel is a bit of one integer."""
    width = free.shape[1]
    unreached = _as_integer(free)
    row = (1 << width) - 1
    column = ((1 << free.size) - 1) // row
    front = row | column | row << (free.size - width)  # A step off one side lands on the other, also border.
    while front:
        unreached ^= front
        front = (front << 1 | front >> 1 | front << width | front >> width) & unreached
    packed = np.frombuffer(unreached.to_bytes(free.size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=free.size, bitorder="little").view(bool).reshape(free.shape)
