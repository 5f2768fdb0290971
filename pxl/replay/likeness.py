"""Telling that a picture holds a copy of another, even one that was moved, turned, mirrored, enlarged or recoloured.

A fingerprint is a hash of the surroundings of one pixel. It is built up from the four neighbours in a way that ignores
their order, so turning or mirroring a picture keeps its fingerprints. Each pixel gets two: one of the colours, and one
of only where the colours change, which a palette swap keeps.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import packed, picture_hash, size_of
from pxl.geometry.mask import Bits, Box, Mask
from pxl.replay.canvas import refitted
from pxl.semantics.drawing import Pixels

Hashes = NDArray[np.uint64]

ENOUGH = 16  # Two pictures with this many fingerprints in common are taken for a copy and its original.
_RADIUS = 5
_FEWEST_CORNERS = 2  # Surroundings with fewer are plain lines, which any two artists draw alike.
_FEWEST_EDGES = 5  # Fewer lie on a grid by chance.
_LARGEST_ZOOM = 16
_FEWEST_COLORS = 6  # Two artists may well choose the same few colours of a team's palette.
_INSIDE = np.s_[1:-1, 1:-1]
_NEIGHBOURS = np.s_[:-2, 1:-1], np.s_[2:, 1:-1], np.s_[1:-1, :-2], np.s_[1:-1, 2:]


def is_blank(pixels: Pixels) -> bool:
    """Whether it is all of one colour, as a new canvas is."""
    colors = packed(pixels)
    return bool((colors == colors[0, 0]).all())


def _mixed(values: Hashes) -> Hashes:
    values = (values ^ (values >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))


def _surroundings(colors: NDArray[np.uint32], seeds: Hashes) -> Hashes:
    """Each round takes in the neighbours' hashes, and so looks one pixel further."""
    colors, hashes = np.pad(colors, _RADIUS), np.pad(seeds, _RADIUS)
    for _ in range(_RADIUS):
        if_same, if_other = _mixed(hashes + np.uint64(1)), _mixed(~hashes)
        hashes = hashes[_INSIDE] * np.uint64(3)
        for side in _NEIGHBOURS:
            hashes += np.where(colors[side] == colors[_INSIDE], if_same[side], if_other[side])
        colors = colors[_INSIDE]
    return hashes


def _is_detailed(colors: NDArray[np.uint32]) -> Bits:
    from scipy.ndimage import convolve

    above, below, left, right = (np.pad(colors, 1)[side] != colors for side in _NEIGHBOURS)
    corners = (above | below) & (left | right) & (colors != 0)
    steps = abs(np.arange(1 - _RADIUS, _RADIUS))
    nearby = steps[:, None] + steps < _RADIUS
    return np.asarray(convolve(corners.view(np.uint8), nearby, mode="constant") >= _FEWEST_CORNERS)


def _decisive(value: int) -> Hashes:
    """A hash of a whole picture is a match by itself, so it is spread over enough fingerprints."""
    return np.uint64(value) + np.arange(ENOUGH, dtype=np.uint64)


def _zoom(colors: NDArray[np.uint32]) -> int:
    """The size of the blocks that nearly all of it is made of. An enlarged copy may have been touched up."""
    columns = (colors[:, 1:] != colors[:, :-1]).sum(axis=0)
    rows = (colors[1:] != colors[:-1]).sum(axis=1)
    if min(np.count_nonzero(columns), np.count_nonzero(rows)) < _FEWEST_EDGES:
        return 1
    for zoom in range(_LARGEST_ZOOM, 1, -1):
        on_grid = [np.bincount(np.arange(len(edges)) % zoom, edges).max() / edges.sum() for edges in (columns, rows)]
        if min(on_grid) >= 0.9:
            return zoom
    return 1


def _of_part(colors: NDArray[np.uint32], wanted: Bits, is_whole: bool) -> list[Hashes]:
    zoom = _zoom(colors)
    colors = colors[::zoom, ::zoom]
    visible = colors != 0
    by_color = _surroundings(colors, colors.astype(np.uint64))
    by_shape = _surroundings(colors, np.zeros(colors.shape, np.uint64))
    detailed = wanted[::zoom, ::zoom] & visible & _is_detailed(colors)
    found = [by_color[detailed], by_shape[detailed]]
    # A tiny or plain picture has too few details. In one colour, its shape alone may be a mere square.
    if is_whole and visible.any():
        found.append(_decisive(int(by_color[visible].sum())))
        if np.ptp(colors[visible]):
            found.append(_decisive(int(by_shape[visible].sum())))
        # Resizing or turning by any amount changes all surroundings, but mostly keeps the colours.
        distinct = np.unique(colors[visible]).astype(np.uint64)
        if len(distinct) >= _FEWEST_COLORS:
            found.append(_decisive(int(_mixed(distinct).sum())))
    return found


def fingerprints(pixels: Pixels, before: Pixels | None = None) -> Hashes:
    """Sorted, and each once. With `before`, those far from any change may be missing, which saves time."""
    if is_blank(pixels):
        return np.zeros(0, np.uint64)
    colors = packed(pixels)
    changed = colors != (0 if before is None else packed(refitted(before, *size_of(pixels))))
    affected = Mask.of(changed).box.grown(_RADIUS)
    # The margin only gives the affected pixels their surroundings. Its own are cut off.
    box = affected.grown(_RADIUS) & Box(0, 0, *size_of(pixels))
    wanted = Mask.filled(affected).window(box)
    part = colors[box.slices]
    is_whole = np.count_nonzero(part) == np.count_nonzero(colors)
    found = [_decisive(int(picture_hash(pixels)[:16], 16)), *_of_part(part, wanted, is_whole)]
    return np.unique(np.concatenate(found))


class Timeline(NamedTuple):
    """Every fingerprint that a row of pictures had, sorted, and the moment at which it first appeared."""

    prints: Hashes
    moments: NDArray[np.int64]

    @classmethod
    def of(cls, pictures: Iterable[tuple[int, Pixels]]) -> "Timeline":
        first_seen: dict[int, int] = {}
        before = None
        for moment, pixels in pictures:
            for fingerprint in fingerprints(pixels, before).tolist():
                first_seen.setdefault(fingerprint, moment)
            before = pixels.copy()
        prints = np.fromiter(first_seen, np.uint64)
        order = prints.argsort()
        return cls(prints[order], np.fromiter(first_seen.values(), np.int64)[order])

    def holds_copy(self, original: Hashes, after: int | None = None) -> bool:
        """Whether enough of these fingerprints are here. With `after`, only those that appeared later count."""
        if not len(self.prints):
            return False
        places = self.prints.searchsorted(original).clip(max=len(self.prints) - 1)
        matches = self.prints[places] == original
        if after is not None:
            matches &= self.moments[places] > after
        return int(matches.sum()) >= ENOUGH
