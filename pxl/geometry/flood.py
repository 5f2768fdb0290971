"""Connected pieces and enclosed areas. They are found here so that a commit hook need not load scikit-image."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import EMPTY, Bits, Box, Ints, Mask, with_margin

_SMALL = 66 * 66  # Up to this many pixels, a flood fill is quicker than labelling runs.
_LARGE = 2048 * 2048  # From this many on, scikit-image is quicker by enough to be worth loading.


def number_pieces(bits: Bits, *, corners: bool) -> tuple[Ints, int]:
    """Number the connected parts of `bits` from 1 in reading order, and count them.

    >>> number_pieces(np.array([[1, 0], [0, 1]], dtype=bool), corners=False)[1]
    2
    """
    labels = _label_runs(bits, corners)
    return labels, int(labels.max(initial=0))


def number_pieces_by_value(values: NDArray[Any], *, corners: bool) -> Ints:
    """Number the connected parts of each value but 0, from 1 in reading order.

    >>> number_pieces_by_value(np.array([[5, 7, 0], [5, 5, 7]]), corners=False).tolist()
    [[1, 2, 0], [1, 1, 3]]
    """
    if values.size >= _LARGE:
        from skimage import measure

        # Booleans are passed as bytes, because scikit-image would load much of SciPy to label booleans.
        numbers = values.view(np.uint8) if values.dtype == bool else values
        labels: Ints = measure.label(numbers, connectivity=2 if corners else 1).astype(np.int32)
        return labels
    return _label_runs(values, corners)


def _label_runs(values: NDArray[Any], corners: bool) -> Ints:
    """Label connected parts: find the runs of equal values in each row, and join those that touch across rows."""
    cells = with_margin(values).ravel()
    stride = values.shape[1] + 2
    painted = cells != 0
    starts_run = painted.copy()
    starts_run[1:] &= cells[1:] != cells[:-1]
    run_numbers = starts_run.cumsum()
    steps_down = (stride - 1, stride, stride + 1) if corners else (stride,)
    upper_runs, lower_runs = [], []
    for step in steps_down:
        # If two runs touch, they touch where one of them starts, so only those cells are looked at.
        is_contact = (cells[step:] == cells[:-step]) & (starts_run[step:] | starts_run[:-step])
        contacts = is_contact.nonzero()[0]
        upper_runs.append(run_numbers[contacts])
        lower_runs.append(run_numbers[contacts + step])
    roots = _roots(int(run_numbers[-1]) + 1, np.concatenate(upper_runs), np.concatenate(lower_runs))
    is_root = roots == np.arange(len(roots))
    root_labels = is_root.cumsum(dtype=np.int32) - 1
    run_map = (run_numbers * painted).reshape(-1, stride)[1:-1, 1:-1]
    labels: Ints = root_labels[roots][run_map]
    return labels


def _roots(count: int, firsts: NDArray[np.intp], seconds: NDArray[np.intp]) -> NDArray[np.intp]:
    """Union-find on arrays: join each `firsts[i]` to `seconds[i]`, and return the lowest node of each node's set."""
    roots = np.arange(count)
    while len(firsts):
        # Point the higher node of each pair at the lower, and then follow the pointers to their ends.
        np.minimum.at(roots, np.maximum(firsts, seconds), np.minimum(firsts, seconds))
        next_roots = roots[roots]
        while np.count_nonzero(next_roots != roots):
            roots = next_roots
            next_roots = roots[roots]
        firsts, seconds = roots[firsts], roots[seconds]
        is_apart = firsts != seconds
        firsts, seconds = firsts[is_apart], seconds[is_apart]
    return roots


def is_one_piece(bits: Bits) -> bool:
    """Whether the pixels form exactly one piece, joined by edges or corners. This is quick only on small arrays."""
    # Each pixel is a bit of one integer. A shift by 1 is a step sideways, and a shift by `width` a step up or down.
    unreached = _as_integer(with_margin(bits))
    if not unreached:
        return False
    width = bits.shape[1] + 2
    front = unreached & -unreached  # The flood starts at the lowest set bit.
    while front:
        unreached ^= front
        front |= front << 1 | front >> 1
        front = (front | front << width | front >> width) & unreached
    return not unreached


def _as_integer(bits: Bits) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def count_pieces(mask: Mask) -> int:
    return number_pieces(mask.bits, corners=True)[1] if mask else 0


def pieces(mask: Mask, *, corners: bool = True) -> Iterator[Mask]:
    """The connected parts of a mask, in reading order."""
    if mask and len(mask) == mask.bits.size:  # A full rectangle is one piece.
        yield mask
        return
    labels, count = number_pieces(mask.bits, corners=corners)
    if count == 1:
        yield mask
    else:
        yield from (piece.moved(mask.box.left, mask.box.top) for piece in masks_of(labels - 1, count))


def bounding_sides(numbers: Ints, count: int) -> Ints:
    """Return the bounding box of each number below `count`, as four rows: lefts, tops, rights and bottoms.

    A number that does not occur gets an empty box.
    """
    painted = numbers >= 0
    height, width = numbers.shape
    ys = np.arange(height, dtype=np.int32).repeat(width)[painted.ravel()]
    xs = np.arange(width, dtype=np.int32)[None].repeat(height, 0)[painted]
    owners = numbers[painted]
    sides = np.zeros((4, count), np.int32)
    sides[:2] = max(numbers.shape)  # Lefts and tops start beyond every pixel.
    np.minimum.at(sides[0], owners, xs)
    np.minimum.at(sides[1], owners, ys)
    np.maximum.at(sides[2], owners, xs + 1)
    np.maximum.at(sides[3], owners, ys + 1)
    return sides


def bounding_boxes(numbers: Ints, count: int) -> Iterator[Box | None]:
    if not count:
        return
    for sides in bounding_sides(numbers, count).T:
        box = Box(*sides.tolist())
        yield None if box.is_empty else box


def masks_of(numbers: Ints, count: int) -> Iterator[Mask]:
    """Yield the mask of each number. Only the pixels in its bounding box are compared."""
    for number, box in enumerate(bounding_boxes(numbers, count)):
        yield Mask(numbers[box.slices] == number, box) if box else EMPTY


def enclosed(mask: Mask) -> Mask:
    """Return the holes of the mask: the empty pixels that a flood by edges from outside cannot reach."""
    if min(mask.bits.shape) < 3:
        return EMPTY
    box = mask.box.grown(1)
    free = ~mask.window(box)
    if free.size <= _SMALL:
        return Mask.of(_unreached(free), box.left, box.top)
    labels, _ = number_pieces(free, corners=False)
    return Mask.of(labels > 1, box.left, box.top)  # Label 1 is the outside.


def _unreached(free: Bits) -> Bits:
    """Return the free pixels that a flood from the border does not reach. The whole border must be free."""
    # Each pixel is a bit of one integer. A shift by 1 is a step sideways, and a shift by `width` a step up or down.
    width = free.shape[1]
    unreached = _as_integer(free)
    top_row = (1 << width) - 1
    bottom_row = top_row << (free.size - width)
    all_pixels = (1 << free.size) - 1
    left_column = all_pixels // top_row  # This division leaves one set bit in every `width` bits.
    # The right column need not be listed: a step left from the left column wraps round to it.
    front = top_row | bottom_row | left_column
    while front:
        unreached ^= front
        front = (front << 1 | front >> 1 | front << width | front >> width) & unreached
    packed = np.frombuffer(unreached.to_bytes(free.size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, count=free.size, bitorder="little").view(bool).reshape(free.shape)
