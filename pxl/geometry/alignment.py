"""Aligning two frames: the shifts that lay the pixels of one over those of the other."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.diagnostics import Point
from pxl.geometry.mask import Box, Mask, with_margin

# Odd multipliers, which hash the nine colours of a patch into one number.
_MIXERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, 10, dtype=np.uint64)
_MAX_CANDIDATES = 8
_MAX_SHIFTS = 5
_MIN_NEW_MATCHES = 3  # A further shift must match this many pixels that the earlier ones do not.
_MIN_VOTES = 3  # This many 3x3 patches must also have moved by it.


class Pattern:
    """A frame in which each pixel's colour is one number. An empty pixel is 0."""

    def __init__(self, colors: NDArray[np.uint32]) -> None:
        self.colors = colors
        self.painted = colors != 0
        self.canvas = Box(0, 0, colors.shape[1], colors.shape[0])
        self.box = Mask.of(self.painted).box

    @cached_property
    def patches(self) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        """The sorted hashes of the 3x3 patches that occur only once, and the x and y of each one's centre."""
        ys, xs = self.painted.nonzero()
        padded = with_margin(self.colors).astype(np.uint64)
        hashes = np.zeros(len(xs), np.uint64)
        for index, mixer in enumerate(_MIXERS):
            dy, dx = divmod(index, 3)  # Because of the margin, offsets 0 to 2 cover the patch around each pixel.
            hashes += padded[ys + dy, xs + dx] * mixer
        distinct, first_indexes, counts = np.unique(hashes, return_index=True, return_counts=True)
        indexes = first_indexes[counts == 1]
        return distinct[counts == 1], np.column_stack([xs[indexes], ys[indexes]])


def shifted(values: NDArray[Any], shift: Point, outside: int, shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    """Move the values by `shift` onto a canvas of `shape` (by default their own), filled with `outside`."""
    height, width = shape or values.shape
    moved = Box(0, 0, values.shape[1], values.shape[0]).moved(*shift)
    overlap = moved & Box(0, 0, width, height)
    result = np.full((height, width), outside, values.dtype)
    if not overlap.is_empty:
        result[overlap.slices] = values[overlap.slices_in(moved)]
    return result


def patch_moves(before: Pattern, after: Pattern) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each patch that both frames have just once: where it lies in `after`, and how far it has moved."""
    old_hashes, old_places = before.patches
    new_hashes, new_places = after.patches
    old_indexes = old_hashes.searchsorted(new_hashes)
    # Searching from the left and from the right gives different indexes only for a hash that is present.
    is_in_both = old_hashes.searchsorted(new_hashes, "right") > old_indexes
    places = new_places[is_in_both]
    return places, places - old_places[old_indexes[is_in_both]]


def commonest_moves(moves: NDArray[np.intp], most: int) -> list[tuple[Point, int]]:
    """Return up to `most` moves, the commonest first, each with the number of patches that made it."""
    counts = Counter(zip(moves[:, 0].tolist(), moves[:, 1].tolist()))
    ranked = sorted(counts, key=lambda move: (-counts[move], move))
    return [(move, counts[move]) for move in ranked[:most]]


def align(before: Pattern, after: Pattern) -> tuple[list[Point], int]:
    """Find how the parts of `before` moved to make `after`. A head that bobs and legs that stay have a shift each.

    Returns the shifts, the largest part's first, and how many pixels of `after` they match.
    """
    _, moves = patch_moves(before, after)
    votes = dict(commonest_moves(moves, _MAX_CANDIDATES))  # For each shift, how many 3x3 patches moved by it.
    shifts = list(dict.fromkeys([*votes, *_shifts_by_box(before, after)]))
    # These arrays have a row for each shift, and a column for each painted pixel of `after`.
    landing_colors = _landing_colors(before, after, shifts)
    matches = landing_colors == after.colors[after.painted]
    # Overlap counts too, so that the silhouettes decide when no colours match, as in a repainted frame.
    overlaps = landing_colors != 0
    scores = 2 * matches.sum(axis=1) + overlaps.sum(axis=1)
    best = int(scores.argmax())
    chosen = [shifts[best]]
    matched = matches[best]
    # In an area of one colour any shift matches pixels, so a further shift must also have moved whole patches.
    has_votes = np.array([votes.get(shift, 0) >= _MIN_VOTES for shift in shifts])
    while len(chosen) < _MAX_SHIFTS:
        gains = np.where(has_votes, (matches & ~matched).sum(axis=1), 0)
        best = int(gains.argmax())
        if gains[best] < _MIN_NEW_MATCHES:
            break
        chosen.append(shifts[best])
        matched = matched | matches[best]
    return chosen, int(matched.sum())


def _landing_colors(before: Pattern, after: Pattern, shifts: list[Point]) -> NDArray[np.uint32]:
    """Return a row for each shift, with the colours of `before` that land on the painted pixels of `after`."""
    # Under each shift, this box of `before` lands on the canvas of `after`. It may reach outside `before`.
    sources = [after.canvas.moved(-dx, -dy) for dx, dy in shifts]
    # The area around all these boxes is copied once, so that each of them is a slice of the same array.
    lefts, tops, rights, bottoms = zip(*sources)
    area = Box(min(lefts), min(tops), max(rights), max(bottoms))
    area_colors = np.zeros((area.height, area.width), before.colors.dtype)
    overlap = before.canvas & area
    area_colors[overlap.slices_in(area)] = before.colors[overlap.slices]
    windows = [area_colors[source.slices_in(area)] for source in sources]
    return np.array([window[after.painted] for window in windows])


def _shifts_by_box(before: Pattern, after: Pattern) -> list[Point]:
    """Return the shifts that line up the tops or the bottoms of the two figures, and the zero shift."""
    old, new = before.box, after.box
    dx = (new.left + new.right - old.left - old.right) // 2  # This lines up their centres.
    dys = new.top - old.top, new.bottom - old.bottom
    by_box = [(dx + nudge, dy) for nudge in (0, 1, -1) for dy in dys]  # The centres may be one pixel apart.
    return [*by_box, (0, 0)]
