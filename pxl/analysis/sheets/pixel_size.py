"""Art that was enlarged by a whole factor, and perhaps cropped afterwards."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import packed
from pxl.diagnostics import PxlError
from pxl.semantics.drawing import Pixels

# Fewer steps than this can share a factor by chance, as the sides of a plain rectangle do.
_ENOUGH_STEPS = 8
_CLEAR_MAJORITY = 0.75


def _changes(frames: Sequence[Pixels]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Count, for each column and for each row, the pixels that differ from those of the column or row before."""
    height, width = frames[0].shape[:2]
    columns, rows = np.zeros(width, np.intp), np.zeros(height, np.intp)
    for colors in map(packed, frames):
        columns[1:] += np.count_nonzero(colors[:, 1:] != colors[:, :-1], axis=0)
        rows[1:] += np.count_nonzero(colors[1:] != colors[:-1], axis=1)
    return columns, rows


def detect_pixel_size(frames: Sequence[Pixels]) -> int:
    """Return the largest size of block that all the frames are made of. The image's edge may cut blocks off."""
    column_changes, row_changes = _changes(frames)
    xs = np.flatnonzero(column_changes)
    ys = np.flatnonzero(row_changes)
    if not xs.size and not ys.size:
        return 1
    steps = [*np.diff(xs).tolist(), *np.diff(ys).tolist()]  # These are the distances from one change to the next.
    if len(steps) >= _ENOUGH_STEPS:
        return math.gcd(*steps)
    # With so little evidence, the blocks must also line up with the image's edges.
    height, width = frames[0].shape[:2]
    return math.gcd(*xs.tolist(), *ys.tolist(), height, width)


def native_frames(frames: Sequence[Pixels], size: int) -> list[Pixels]:
    """Reduce each block of this size to one pixel. The blocks lie in the same places in every frame."""
    if size < 1:
        raise PxlError("the pixel size must be 1 or more")
    if size == 1:
        return list(frames)
    column_changes, row_changes = _changes(frames)
    xs = _block_starts(column_changes, size)
    ys = _block_starts(row_changes, size)
    height, width = frames[0].shape[:2]
    block_heights = np.diff(ys, append=height)
    block_widths = np.diff(xs, append=width)
    natives = [frame[ys][:, xs] for frame in frames]  # Each block gives its top left pixel.
    for index, (frame, native) in enumerate(zip(frames, natives)):
        enlarged = packed(native).repeat(block_heights, axis=0).repeat(block_widths, axis=1)
        differs = enlarged != packed(frame)
        if differs.any():
            # Find the first block that differs, to name it in the error.
            differs_by_band = np.logical_or.reduceat(differs, ys, axis=0)
            differs_by_block = np.logical_or.reduceat(differs_by_band, xs, axis=1)
            row, column = np.argwhere(differs_by_block)[0]
            place = f"({xs[column]}, {ys[row]})"
            if len(frames) > 1:
                place += f" of frame {index}"
            raise PxlError(f"the {size}x{size} block at {place} is not one colour", _size_advice(frames))
    return [np.ascontiguousarray(native) for native in natives]


def _size_advice(frames: Sequence[Pixels]) -> str:
    size = detect_pixel_size(frames)
    if size > 1:
        return f"use --pixel-size {size}"
    return "it is not an exact enlargement, so leave out --pixel-size, or import it with --max-colors"


def _block_starts(changes: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Return where blocks begin on one axis: at multiples of `size`, unless most changes lie at another offset."""
    length = len(changes)
    step = min(size, length)
    changes_by_offset = np.bincount(np.arange(length) % step, weights=changes)
    has_majority = changes_by_offset.max() > _CLEAR_MAJORITY * changes_by_offset.sum()
    # If the length is a whole number of blocks, a single change is too little evidence that the image was cropped.
    may_be_cropped = np.count_nonzero(changes) > 1 or length % step > 0
    offset = changes_by_offset.argmax() if has_majority and may_be_cropped else 0
    return np.union1d([0], np.arange(offset, length, step))  # A cropped first block still begins at 0.
