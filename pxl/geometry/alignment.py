"""Aligning two frames: the shifts that lay the pixels of one over those of the other."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.diagnostics import Point
from pxl.geometry.mask import Box, Mask, framed

# Odd multipliers, which hash the nine colours of a patch into one number.
_MIXERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, 10, dtype=np.uint64)
_MOST_VOTED = 8
_MOST_SHIFTS = 5
# A further shift is kept if it explains this many pixels that the earlier ones do not.
_LEAST_GAIN = 3
_LEAST_VOTES = 3


class Pattern:
    """A frame as one number for each colour, with 0 where it is empty."""

    def __init__(self, colors: NDArray[np.uint32]) -> None:
        self.colors = colors
        self.painted = colors != 0
        self.canvas = Box(0, 0, colors.shape[1], colors.shape[0])
        self.box = Mask.of(self.painted).box

    @cached_property
    def patches(self) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """The hash of each 3x3 patch that occurs only once, and its x and y."""
        ys, xs = self.painted.nonzero()
        around = framed(self.colors).astype(np.uint64)
        hashes = np.zeros(len(xs), np.uint64)
        for index, mixer in enumerate(_MIXERS):
            hashes += around[ys + index // 3, xs + index % 3] * mixer
        values, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
        once = firsts[counts == 1]
        return values[counts == 1], np.column_stack([xs[once], ys[once]])


def shifted(values: NDArray[Any], shift: Point, outside: int, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """The values moved by `shift`, on a canvas of their own shape or of another."""
    height, width = shape or values.shape
    moved = Box(0, 0, values.shape[1], values.shape[0]).moved(*shift)
    overlap = moved & Box(0, 0, width, height)
    result = np.full((height, width), outside, values.dtype)
    if not overlap.is_empty:
        result[overlap.slices] = values[overlap.moved(-shift[0], -shift[1]).slices]
    return result


def patch_moves(before: Pattern, after: Pattern) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each patch that both frames have just once: where it lies in `after`, and how far it has moved."""
    old_hashes, old_places = before.patches
    new_hashes, new_places = after.patches
    _, old, new = np.intersect1d(old_hashes, new_hashes, assume_unique=True, return_indices=True)
    return new_places[new], new_places[new] - old_places[old]


def commonest_moves(moves: NDArray[np.intp], most: int) -> list[tuple[Point, int]]:
    """The moves that most patches made, each with how many made it."""
    distinct, counts = np.unique(moves[:, 0] + 1j * moves[:, 1], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    return [((int(move.real), int(move.imag)), count) for move, count in zip(distinct[order], counts[order].tolist())]


def align(before: Pattern, after: Pattern) -> tuple[list[Point], int]:
    """The shifts by which parts of `before` lie in `after`, the widest part's first, and how many pixels they explain.

    A head that bobs and legs that stay have a shift each.
    """
    shape = after.colors.shape
    votes = dict(commonest_moves(patch_moves(before, after)[1], _MOST_VOTED))
    shifts = list(dict.fromkeys([*votes, *_shifts_by_box(before, after)]))
    moved = np.array([shifted(before.colors, shift, 0, shape)[after.painted] for shift in shifts])
    equal = moved == after.colors[after.painted]
    # Where no colours agree, as in a repainted frame, the silhouettes decide.
    first = int((2 * equal.sum(1) + (moved != 0).sum(1)).argmax())
    chosen, explained = [shifts[first]], equal[first]
    # In a flat area any shift explains pixels, so a further one must also have moved whole patches.
    is_voted = np.array([votes.get(shift, 0) >= _LEAST_VOTES for shift in shifts])
    while len(chosen) < _MOST_SHIFTS:
        gains = (equal & ~explained).sum(1) * is_voted
        best = int(gains.argmax())
        if gains[best] < _LEAST_GAIN:
            break
        chosen.append(shifts[best])
        explained = explained | equal[best]
    return chosen, int(explained.sum())


def _shifts_by_box(before: Pattern, after: Pattern) -> list[Point]:
    """Those that keep the figure's top or its feet in place, and none at all."""
    old, new = before.box, after.box
    across = (new.left + new.right - old.left - old.right) // 2
    downs = new.top - old.top, new.bottom - old.bottom
    by_box = [(across + step, down) for step in (0, 1, -1) for down in downs]
    return [*by_box, (0, 0)]
