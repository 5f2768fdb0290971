"""Connected pieces and enclosed areas. They are found here so that a commit hook need not load scikit-image."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import EMPTY, Bits, Box, Ints, Mask, as_integer, with_margin

_SMALL = 66 * 66  # Up to this many pixels, a flood fill is quicker than numbering pieces.
_LARGE = 2048 * 2048  # With this many pixels or more, scikit-image saves more time than it takes to load.


def number_pieces(bits: Bits, *, corners: bool) -> tuple[Ints, int]:
    """Number the pieces of `bits` from 1 in reading order, and count them. With `corners`, diagonal pixels join.

    >>> number_pieces(np.array([[1, 0], [0, 1]], dtype=bool), corners=False)[1]
    2
    """
    piece_map = _number_by_runs(bits, corners)
    return piece_map, int(piece_map.max(initial=0))


def number_pieces_by_value(values: NDArray[Any], *, corners: bool) -> Ints:
    """Number the pieces of equal values from 1, in reading order. The value 0 is empty, and stays 0.

    >>> number_pieces_by_value(np.array([[5, 7, 0], [5, 5, 7]]), corners=False).tolist()
    [[1, 2, 0], [1, 1, 3]]
    """
    if values.size >= _LARGE:
        from skimage import measure

        # Booleans are passed as bytes, because scikit-image would load much of SciPy to label booleans.
        numbers = values.view(np.uint8) if values.dtype == bool else values
        piece_map: Ints = measure.label(numbers, connectivity=2 if corners else 1).astype(np.int32)
        return piece_map
    return _number_by_runs(values, corners)


def _number_by_runs(values: NDArray[Any], corners: bool) -> Ints:
    """Number pieces: find the runs of equal values in each row, and join those that touch across rows."""
    cells = with_margin(values).ravel()  # The empty margin keeps a run from going on into the next row.
    stride = values.shape[1] + 2  # This is the length of a row with its margin.
    painted = cells != 0
    starts_run = painted.copy()
    starts_run[1:] &= cells[1:] != cells[:-1]
    run_numbers = starts_run.cumsum()  # Runs count from 1. An empty cell has the number of the run before it.
    steps_down = (stride - 1, stride, stride + 1) if corners else (stride,)
    upper_runs, lower_runs = [], []
    for step in steps_down:
        # If two runs touch, they touch where one of them starts, so only those cells are looked at.
        is_contact = (cells[step:] == cells[:-step]) & (starts_run[step:] | starts_run[:-step])
        (contacts,) = is_contact.nonzero()
        upper_runs.append(run_numbers[contacts])
        lower_runs.append(run_numbers[contacts + step])
    last_run = int(run_numbers[-1])
    roots = _roots(last_run + 1, np.concatenate(upper_runs), np.concatenate(lower_runs))
    is_root = roots == np.arange(len(roots))
    # Counting the roots so far gives each root the next number. Run 0, which stands for the empty pixels, gets 0.
    piece_of_root = is_root.cumsum(dtype=np.int32) - 1
    piece_of_run = piece_of_root[roots]
    padded_run_map = (run_numbers * painted).reshape(-1, stride)  # The product sets the empty cells to run 0.
    piece_map: Ints = piece_of_run[padded_run_map[1:-1, 1:-1]]
    return piece_map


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
    padded = with_margin(bits)
    pixels = as_integer(padded)
    first_pixel = pixels & -pixels  # This keeps only the lowest bit that is set.
    return bool(pixels) and not _unreached(pixels, first_pixel, width=padded.shape[1], corners=True)


def _unreached(pixels: int, front: int, *, width: int, corners: bool) -> int:
    """Flood `pixels`, starting from those of `front`, and return the pixels that are not reached.

    Each pixel is a bit of one integer. A shift by 1 is a step sideways, and a shift by `width` a step up or down.
    """
    while front:
        pixels ^= front  # This removes the pixels that have just been reached.
        widened = front | front << 1 | front >> 1
        vertical = widened if corners else front  # Moving the widened front up and down reaches the corners.
        front = (widened | vertical << width | vertical >> width) & pixels
    return pixels


def count_pieces(mask: Mask) -> int:
    _, count = number_pieces(mask.bits, corners=True)
    return count


def pieces(mask: Mask, *, corners: bool = True) -> Iterator[Mask]:
    """The pieces of a mask, in reading order."""
    if mask and len(mask) == mask.bits.size:  # A full rectangle is one piece.
        yield mask
        return
    piece_map, count = number_pieces(mask.bits, corners=corners)
    if count == 1:
        yield mask
        return
    for piece in masks_of(piece_map - 1, count):  # `masks_of` counts from 0, and takes -1 for an empty pixel.
        yield piece.moved(mask.box.left, mask.box.top)


def bounding_sides(numbers: Ints, count: int) -> Ints:
    """Return the bounding box of each number below `count`, as four rows: lefts, tops, rights and bottoms.

    A number that does not occur gets an empty box.
    """
    painted = numbers >= 0
    # These are the y and the x of every pixel, as views that take almost no memory.
    all_ys, all_xs = np.broadcast_arrays(*np.indices(numbers.shape, np.int32, sparse=True))
    xs, ys = all_xs[painted], all_ys[painted]
    owners = numbers[painted]
    lefts, tops = np.full((2, count), max(numbers.shape), np.int32)  # They start beyond every pixel.
    rights, bottoms = np.zeros((2, count), np.int32)
    np.minimum.at(lefts, owners, xs)
    np.minimum.at(tops, owners, ys)
    np.maximum.at(rights, owners, xs + 1)
    np.maximum.at(bottoms, owners, ys + 1)
    return np.array([lefts, tops, rights, bottoms])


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
    """Return the holes of the mask: the empty pixels that a flood from outside cannot reach without diagonal steps."""
    if min(mask.bits.shape) < 3:  # It is too thin to have a hole.
        return EMPTY
    box = mask.box.grown(1)
    free = ~mask.window(box)
    if free.size > _SMALL:
        piece_map, _ = number_pieces(free, corners=False)
        return Mask.of(piece_map > 1, box.left, box.top)  # Piece 1 is the outside.
    margin = np.ones_like(free)  # The flood starts from the whole margin, which is outside the mask.
    margin[1:-1, 1:-1] = False
    holes = _unreached(as_integer(free), as_integer(margin), width=box.width, corners=False)
    if not holes:
        return EMPTY
    # Turn the integer back into an array, which undoes `as_integer`.
    hole_bytes = np.frombuffer(holes.to_bytes(free.size // 8 + 1, "little"), np.uint8)
    hole_bits = np.unpackbits(hole_bytes, count=free.size, bitorder="little").view(bool)
    return Mask.of(hole_bits.reshape(free.shape), box.left, box.top)
