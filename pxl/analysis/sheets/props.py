"""Splitting a sheet that has no grid into props: separate objects, each with the fragments that lie around it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pxl import limits
from pxl.geometry.mask import Box, Ints, Mask, union
from pxl.semantics.drawing import Pixels

_FARTHEST = 16  # No fragment joins a prop across a wider gap.
_LARGEST_SPECK = 64  # A speck has at most this many pixels, and is this many times smaller than a typical prop.
_SPECK_RATIO = 12
_SPECK_REACH = 4  # In pixels. Around a large prop, a third of its side is allowed.
_OVERLAP_REACH = 2  # In pixels. Around a large prop, an eighth of its side is allowed.
_MINOR_RATIO = 5  # A minor fragment is at least this many times smaller than its prop.


@dataclass(eq=False)
class _Prop:
    box: Box
    area: int
    pieces: list[Mask]


def split_pieces(pixels: Pixels) -> list[Mask]:
    """Return a mask for each prop, with the leaves and sparks that lie around it, in reading order."""
    from skimage.measure import label, regionprops

    numbers, count = label(pixels[..., 3] > 0, connectivity=2, return_num=True)
    if count > limits.CELLS:
        raise limits.exceeded(f"this image has {count:,} pieces; the limit is {limits.CELLS:,}", "use --grid")
    pieces = []
    budget = limits.Budget()
    for found in regionprops(numbers, cache=False):
        top, left, bottom, right = found.bbox
        budget.spend((bottom - top) * (right - left))  # This raises if the boxes hold too many pixels in all.
        pieces.append(Mask(found.image, Box(left, top, right, bottom)))
    if count < 2:
        return pieces
    props = _join_fragments(pieces, _neighbours(numbers))
    return list(_in_reading_order([union(prop.pieces) for prop in props]))


def _join_fragments(pieces: list[Mask], neighbours: list[tuple[int, int, int]]) -> list[_Prop]:
    """Begin with a prop for each piece, and merge each small prop into a larger neighbour to which it belongs."""
    props = [_Prop(piece.box, len(piece), [piece]) for piece in pieces]
    merged_into = list(range(len(props)))
    # Specks are many but cover little. So props are added from the smallest up, until they hold a quarter of all
    # pixels, and the last one added is taken as typical.
    areas = np.sort([prop.area for prop in props])
    running_total = areas.cumsum()
    typical_area = int(areas[running_total >= areas.sum() / 4][0])

    def root(index: int) -> int:
        while merged_into[index] != index:
            merged_into[index] = merged_into[merged_into[index]]  # This shortens the path for later searches.
            index = merged_into[index]
        return index

    for _ in range(2):  # A prop that has grown in the first pass may take more fragments in the second.
        for gap, first, second in neighbours:
            small, large = sorted((root(first), root(second)), key=lambda index: props[index].area)
            if small != large and _belongs(props[small], props[large], gap, typical_area):
                merged_into[small] = large
                props[large].box |= props[small].box
                props[large].area += props[small].area
                props[large].pieces += props[small].pieces
    return [prop for index, prop in enumerate(props) if merged_into[index] == index]


def _belongs(small: _Prop, large: _Prop, gap: int, typical_area: int) -> bool:
    """Return whether the small prop is a fragment of the large prop, which lies `gap` pixels away."""
    shared = small.box & large.box
    shared_area = 0 if shared.is_empty else shared.width * shared.height
    overlap = shared_area / (small.box.width * small.box.height)
    side = math.sqrt(large.box.width * large.box.height)  # The larger a prop is, the further its fragments may lie.
    is_speck = small.area <= min(typical_area / _SPECK_RATIO, _LARGEST_SPECK)
    if is_speck:
        return overlap > 0 or gap <= max(_SPECK_REACH, side / 3)
    if overlap >= 0.5 and gap <= max(_OVERLAP_REACH, side / 8):
        return True
    is_minor = small.area <= large.area / _MINOR_RATIO and small.area <= typical_area / 2
    return is_minor and gap <= 1


def _neighbours(numbers: Ints) -> list[tuple[int, int, int]]:
    """Return (gap in pixels, first piece, second piece) for each pair of nearby pieces, the nearest first."""
    # Every piece is grown into the empty pixels around it, one step at a time, until pieces meet.
    grown = numbers.copy()
    distance = np.zeros(numbers.shape, np.uint8)
    for _ in range(_FARTHEST // 2):
        distance += grown == 0  # Each pixel that is still empty is one step further away.
        for rows in (grown, grown.T):  # An empty pixel copies the one above or below; transposed, left or right.
            np.copyto(rows[1:], rows[:-1], where=rows[1:] == 0)
            np.copyto(rows[:-1], rows[1:], where=rows[:-1] == 0)

    gaps: dict[tuple[int, int], int] = {}
    for rows, distances in ((grown, distance), (grown.T, distance.T)):
        above, below = rows[:-1], rows[1:]
        meet = (above != below) & (above > 0) & (below > 0)
        firsts = np.minimum(above[meet], below[meet]) - 1  # The pieces are numbered from 1, but indexed from 0.
        seconds = np.maximum(above[meet], below[meet]) - 1
        widths = distances[:-1][meet] + distances[1:][meet]
        for first, second, gap in set(zip(firsts.tolist(), seconds.tolist(), widths.tolist())):
            gaps[first, second] = min(gap, gaps.get((first, second), gap))
    return sorted((gap, first, second) for (first, second), gap in gaps.items())


def _in_reading_order(props: list[Mask]) -> Iterator[Mask]:
    """Yield the props row by row. A prop is in a row if it overlaps the row's highest prop by half of either height."""
    row: list[Mask] = []
    for prop in sorted(props, key=lambda prop: (prop.box.top, prop.box.left)):
        if row:
            highest = row[0].box
            overlap = highest.bottom - prop.box.top
            if overlap < min(highest.height, prop.box.height) / 2:
                yield from sorted(row, key=lambda prop: prop.box.left)
                row = []
        row.append(prop)
    yield from sorted(row, key=lambda prop: prop.box.left)
