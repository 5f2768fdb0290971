"""Aligning two frames: the shifts that lay the pixels of one over those of the other."""

from collections import Counter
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
        """The hash of each 3x3 patch that occurs only once, in rising order, and its x and y."""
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
    old = old_hashes.searchsorted(new_hashes)
    is_in_both = old_hashes.searchsorted(new_hashes, "right") > old
    places = new_places[is_in_both]
    return places, places - old_places[old[is_in_both]]


def commonest_moves(moves: NDArray[np.intp], most: int) -> list[tuple[Point, int]]:
    """The moves that most patches made, each with how many made it."""
    counts = Counter(zip(moves[:, 0].tolist(), moves[:, 1].tolist()))
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:most]


def align(before: Pattern, after: Pattern) -> tuple[list[Point], int]:
    """The shifts by which parts of `before` lie in `after`, the widest part's first, and how many pixels they explain.

    A head that bobs and legs that stay have a shift each.
    """
    votes = dict(commonest_moves(patch_moves(before, after)[1], _MOST_VOTED))
    shifts = list(dict.fromkeys([*votes, *_shifts_by_box(before, after)]))
    moved = _moved_under(before, after, shifts)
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


def _moved_under(before: Pattern, after: Pattern, shifts: list[Point]) -> NDArray[np.uint32]:
    """For each shift, the colours of `before` that come to lie under the painted pixels of `after`."""
    acrosses, downs = zip(*shifts)
    left, top = max(acrosses), max(downs)
    height, width = after.colors.shape
    wide = shifted(before.colors, (left, top), 0, (height + top - min(downs), width + left - min(acrosses)))
    return np.array([wide[top - down :, left - across :][:height, :width][after.painted] for across, down in shifts])


def _shifts_by_box(before: Pattern, after: Pattern) -> list[Point]:
    """Those that keep the figure's top or its feet in place, and none at all."""
    old, new = before.box, after.box
    across = (new.left + new.right - old.left - old.right) // 2
    downs = new.top - old.top, new.bottom - old.bottom
    by_box = [(across + step, down) for step in (0, 1, -1) for down in downs]
    return [*by_box, (0, 0)]
