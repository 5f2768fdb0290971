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
from pxl.replay.canvas import resized_canvas
from pxl.semantics.drawing import Pixels

Hashes = NDArray[np.uint64]

COPY_THRESHOLD = 16  # Two pictures with this many fingerprints in common are taken for a copy and its original.
_RADIUS = 5
_FEWEST_CORNERS = 2  # Surroundings with fewer corners are plain lines, which any two artists draw alike.
_FEWEST_EDGES = 5  # Fewer colour edges than this can lie on a grid by chance.
_ON_GRID_SHARE = 0.9  # An enlarged copy may have been touched up, so some of its edges may lie off the grid.
_LARGEST_ZOOM = 16
_FEWEST_COLORS = 6  # Two artists may well choose the same few colours of a team's palette.
_INTERIOR = np.s_[1:-1, 1:-1]
# Each slice is the interior moved by one pixel: up, down, left and right.
_NEIGHBOURS = np.s_[:-2, 1:-1], np.s_[2:, 1:-1], np.s_[1:-1, :-2], np.s_[1:-1, 2:]


def is_blank(pixels: Pixels) -> bool:
    """Return whether the picture is all of one colour, as a new canvas is."""
    colors = packed(pixels)
    return bool((colors == colors[0, 0]).all())


def _scrambled(values: Hashes) -> Hashes:
    """Hash each value with shifts and a multiplication by a large odd number."""
    values = (values ^ (values >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))


def _surroundings(colors: NDArray[np.uint32], seeds: Hashes) -> Hashes:
    """Return a hash of what lies within `_RADIUS` of each pixel. `seeds` has each pixel's starting hash."""
    colors, hashes = np.pad(colors, _RADIUS), np.pad(seeds, _RADIUS)
    # Each round adds in the neighbours' hashes, and so looks one pixel further. It also trims one pixel of padding.
    for _ in range(_RADIUS):
        # A neighbour adds a different amount depending on whether it has the pixel's own colour.
        if_same = _scrambled(hashes + np.uint64(1))
        if_other = _scrambled(~hashes)
        hashes = hashes[_INTERIOR] * np.uint64(3)  # The factor sets the pixel's own hash apart from its neighbours'.
        for side in _NEIGHBOURS:
            hashes += np.where(colors[side] == colors[_INTERIOR], if_same[side], if_other[side])
        colors = colors[_INTERIOR]
    return hashes


def _is_detailed(colors: NDArray[np.uint32]) -> Bits:
    """Return which pixels have enough corners nearby for their surroundings to be distinctive."""
    from scipy.ndimage import convolve

    padded = np.pad(colors, 1)
    edge_above, edge_below, edge_left, edge_right = [padded[side] != colors for side in _NEIGHBOURS]
    corners = (edge_above | edge_below) & (edge_left | edge_right) & (colors != 0)
    # Count the corners that lie fewer than `_RADIUS` steps away. Those places form a diamond.
    offsets = np.arange(1 - _RADIUS, _RADIUS)
    diamond = np.add.outer(abs(offsets), abs(offsets)) < _RADIUS
    corners_nearby = convolve(corners.view(np.uint8), diamond, mode="constant")
    return np.asarray(corners_nearby >= _FEWEST_CORNERS)


def _whole_picture_fingerprints(value: int) -> Hashes:
    """Turn a hash of a whole picture into enough fingerprints for that hash alone to prove a copy."""
    return np.uint64(value) + np.arange(COPY_THRESHOLD, dtype=np.uint64)


def _zoom_of(colors: NDArray[np.uint32]) -> int:
    """Return by how much the picture was enlarged: the size of the grid on which nearly all its colour edges lie."""
    edges_by_column = (colors[:, 1:] != colors[:, :-1]).sum(axis=0)
    edges_by_row = (colors[1:] != colors[:-1]).sum(axis=1)
    if min(np.count_nonzero(edges_by_column), np.count_nonzero(edges_by_row)) < _FEWEST_EDGES:
        return 1
    for size in range(_LARGEST_ZOOM, 1, -1):
        if _lies_on_grid(edges_by_column, size) and _lies_on_grid(edges_by_row, size):
            return size
    return 1


def _lies_on_grid(edge_counts: NDArray[np.intp], size: int) -> bool:
    """Return whether nearly all the edges lie a multiple of `size` apart."""
    offsets = np.arange(len(edge_counts)) % size
    edges_by_offset = np.bincount(offsets, weights=edge_counts)
    return bool(edges_by_offset.max() / edge_counts.sum() >= _ON_GRID_SHARE)


def _window_fingerprints(colors: NDArray[np.uint32], wanted: Bits, holds_all_visible: bool) -> list[Hashes]:
    """Return the fingerprints of the `wanted` pixels. `colors` is a window on the picture."""
    zoom = _zoom_of(colors)
    colors = colors[::zoom, ::zoom]
    visible = colors != 0
    by_color = _surroundings(colors, seeds=colors.astype(np.uint64))
    by_shape = _surroundings(colors, seeds=np.zeros(colors.shape, np.uint64))  # Only the colours' edges count here.
    detailed = wanted[::zoom, ::zoom] & visible & _is_detailed(colors)
    found = [by_color[detailed], by_shape[detailed]]
    # A tiny or plain picture has too few details, so it is also fingerprinted as a whole.
    if holds_all_visible and visible.any():
        found.append(_whole_picture_fingerprints(int(by_color[visible].sum())))
        distinct_colors = np.unique(colors[visible]).astype(np.uint64)
        if len(distinct_colors) > 1:  # A shape of one colour may be a mere square, which proves nothing.
            found.append(_whole_picture_fingerprints(int(by_shape[visible].sum())))
        # Resizing or turning by any amount changes all surroundings, but mostly keeps the colours.
        if len(distinct_colors) >= _FEWEST_COLORS:
            found.append(_whole_picture_fingerprints(int(_scrambled(distinct_colors).sum())))
    return found


def fingerprints(pixels: Pixels, before: Pixels | None = None) -> Hashes:
    """Return the sorted, distinct fingerprints. With `before`, those far from any change may be skipped for speed."""
    if is_blank(pixels):
        return np.zeros(0, np.uint64)
    colors = packed(pixels)
    # Without `before`, the picture is compared with transparent, so every visible pixel counts as changed.
    old_colors = 0 if before is None else packed(resized_canvas(before, *size_of(pixels)))
    affected = Mask.of(colors != old_colors).box.grown(_RADIUS)
    # A further margin gives the affected pixels their surroundings. The margin itself is not fingerprinted.
    box = affected.grown(_RADIUS) & Box(0, 0, *size_of(pixels))
    wanted = Mask.filled(affected).window(box)  # For each pixel of `box`, whether it lies in `affected`.
    window = colors[box.slices]
    holds_all_visible = np.count_nonzero(window) == np.count_nonzero(colors)  # Transparent is 0.
    exact_hash = int(picture_hash(pixels)[:16], 16)  # Sixteen hex digits are 64 bits.
    found = [_whole_picture_fingerprints(exact_hash), *_window_fingerprints(window, wanted, holds_all_visible)]
    return np.unique(np.concatenate(found))


class Timeline(NamedTuple):
    """Every fingerprint of a series of pictures, sorted, and the moment at which each first appeared."""

    prints: Hashes
    moments: NDArray[np.int64]

    @classmethod
    def of(cls, pictures: Iterable[tuple[int, Pixels]]) -> "Timeline":
        """Build the timeline of pictures that are given in order, each with its moment."""
        first_seen: dict[int, int] = {}
        before = None
        for moment, pixels in pictures:
            for fingerprint in fingerprints(pixels, before).tolist():
                first_seen.setdefault(fingerprint, moment)
            before = pixels.copy()
        hashes = np.fromiter(first_seen.keys(), np.uint64)
        moments = np.fromiter(first_seen.values(), np.int64)
        order = hashes.argsort()
        return cls(hashes[order], moments[order])

    def holds_copy(self, original: Hashes, after: int | None = None) -> bool:
        """Return whether enough of the original's fingerprints first appeared here later than the moment `after`."""
        if not len(self.prints):
            return False
        # Find where each fingerprint would lie in the sorted array, and then whether it really is there.
        indexes = self.prints.searchsorted(original).clip(max=len(self.prints) - 1)
        matches = self.prints[indexes] == original
        if after is not None:
            matches &= self.moments[indexes] > after
        return int(matches.sum()) >= COPY_THRESHOLD
