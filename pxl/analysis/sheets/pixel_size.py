"""Art that was enlarged by a whole factor, and perhaps cropped afterwards."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import packed
from pxl.diagnostics import PxlError
from pxl.semantics.drawing import Pixels

# Fewer steps than this can share a factor by chance, as the sides of a plain rectangle do.
_TELLING_STEPS = 8


def _changes(frames: Sequence[Pixels]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each column, and each row, how many of its pixels differ from the one before."""
    height, width = frames[0].shape[:2]
    columns, rows = np.zeros(width, np.intp), np.zeros(height, np.intp)
    for colors in map(packed, frames):
        columns[1:] += np.count_nonzero(colors[:, 1:] != colors[:, :-1], axis=0)
        rows[1:] += np.count_nonzero(colors[1:] != colors[:-1], axis=1)
    return columns, rows


def detect_pixel_size(frames: Sequence[Pixels]) -> int:
    """The largest size of block that all the frames are made of. Blocks may be cut off by the image's edge."""
    xs, ys = (changes.nonzero()[0] for changes in _changes(frames))
    steps = [*np.diff(xs).tolist(), *np.diff(ys).tolist()]
    if len(steps) >= _TELLING_STEPS:
        return math.gcd(*steps)
    return math.gcd(*xs.tolist(), *ys.tolist(), *frames[0].shape[:2]) if xs.size or ys.size else 1


def native_frames(frames: Sequence[Pixels], size: int) -> list[Pixels]:
    """One pixel for each block, with the blocks in the same places in every frame."""
    if size < 1:
        raise PxlError("the pixel size must be 1 or more")
    if size == 1:
        return list(frames)
    xs, ys = (_block_starts(changes, size) for changes in _changes(frames))
    height, width = frames[0].shape[:2]
    natives = [frame[ys][:, xs] for frame in frames]
    for index, (frame, native) in enumerate(zip(frames, natives)):
        again = packed(native).repeat(np.diff(ys, append=height), 0).repeat(np.diff(xs, append=width), 1)
        differs = again != packed(frame)
        if differs.any():
            blocks = np.logical_or.reduceat(np.logical_or.reduceat(differs, ys, 0), xs, 1)
            row, column = divmod(int(blocks.argmax()), len(xs))
            place = f"({xs[column]}, {ys[row]})" + (f" of frame {index}" if len(frames) > 1 else "")
            exact = detect_pixel_size(frames)
            advice = (
                f"use --pixel-size {exact}"
                if exact > 1
                else "it is not an exact enlargement, so leave out --pixel-size, or import it with --max-colors"
            )
            raise PxlError(f"the {size}x{size} block at {place} is not one colour", advice)
    return [np.ascontiguousarray(native) for native in natives]


def _block_starts(changes: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """Blocks are taken to start at 0, unless nearly all changes of colour say otherwise."""
    step = min(size, len(changes))
    votes = np.bincount(np.arange(len(changes)) % step, changes)
    is_clear = votes.max() > 0.75 * votes.sum() and (np.count_nonzero(changes) > 1 or len(changes) % step > 0)
    return np.union1d([0], np.arange(votes.argmax() if is_clear else 0, len(changes), step))
