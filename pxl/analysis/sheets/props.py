"""The props of a sheet that has no grid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pxl import limits
from pxl.geometry.mask import Box, Ints, Mask, union
from pxl.semantics.drawing import Pixels

_FARTHEST = 16  # No fragment joins a prop across a wider gap.


@dataclass(eq=False)
class _Prop:
    box: Box
    area: int
    parts: list[Mask]


def split_pieces(pixels: Pixels) -> list[Mask]:
    """Each prop with the leaves and sparks that lie about it, in reading order."""
    from skimage.measure import label, regionprops

    labels, count = label(pixels[..., 3] > 0, connectivity=2, return_num=True)
    if count > limits.CELLS:
        raise limits.exceeded(f"this image has {count:,} pieces; the limit is {limits.CELLS:,}", "use --grid")
    parts, budget = [], limits.Budget()
    for piece in regionprops(labels, cache=False):
        top, left, bottom, right = piece.bbox
        budget.spend((bottom - top) * (right - left))
        parts.append(Mask(piece.image, Box(left, top, right, bottom)))
    if count < 2:
        return parts
    props = [_Prop(part.box, len(part), [part]) for part in parts]
    owners = list(range(count))
    areas = np.sort([prop.area for prop in props])
    typical = int(areas[areas.cumsum().searchsorted(areas.sum() / 4)])  # Specks are many, but cover little.

    def owner(index: int) -> int:
        while owners[index] != index:
            owners[index] = index = owners[owners[index]]
        return index

    neighbours = _neighbours(labels)
    for _ in range(2):  # A prop that has grown may now hold what it did not.
        for gap, one, other in neighbours:
            small, large = sorted((owner(one), owner(other)), key=lambda index: props[index].area)
            if small != large and _belongs(props[small], props[large], gap, typical):
                owners[small] = large
                props[large].box |= props[small].box
                props[large].area += props[small].area
                props[large].parts += props[small].parts
    return list(_in_reading_order([union(prop.parts) for index, prop in enumerate(props) if owners[index] == index]))


def _belongs(small: _Prop, large: _Prop, gap: int, typical: int) -> bool:
    shared = small.box & large.box
    overlap = 0 if shared.is_empty else shared.width * shared.height / (small.box.width * small.box.height)
    side = math.sqrt(large.box.width * large.box.height)
    if small.area <= min(typical / 12, 64):  # A speck is nothing by itself.
        return overlap > 0 or gap <= max(4, side / 3)
    is_minor = small.area <= large.area / 5 and small.area <= typical / 2
    return (overlap >= 0.5 and gap <= max(2, side / 8)) or (is_minor and gap <= 1)


def _neighbours(labels: Ints) -> list[tuple[int, int, int]]:
    """(Clear pixels between, one piece, another), nearest first. Pieces are spread until they meet."""
    spread, reach = labels.copy(), np.zeros(labels.shape, np.uint8)
    views = ((spread, reach), (spread.T, reach.T))
    for step in range(1, _FARTHEST // 2 + 1):
        was_clear = spread == 0
        for owners, _ in views:
            for into, source in ((owners[1:], owners[:-1]), (owners[:-1], owners[1:])):
                np.copyto(into, source, where=into == 0)
        reach[was_clear] = step
    gaps: dict[tuple[int, int], int] = {}
    for owners, steps in views:
        meet = (owners[1:] != owners[:-1]) & (owners[1:] > 0) & (owners[:-1] > 0)
        ones, others = owners[1:][meet].astype(np.int64) - 1, owners[:-1][meet].astype(np.int64) - 1
        pairs = np.minimum(ones, others) << 32 | np.maximum(ones, others) << 8 | steps[1:][meet] + steps[:-1][meet]
        for code in np.unique(pairs).tolist():
            pair = code >> 32, code >> 8 & 0xFFFFFF
            gaps[pair] = min(gaps.get(pair, 255), code & 255)
    return sorted((gap, *pair) for pair, gap in gaps.items())


def _in_reading_order(props: list[Mask]) -> Iterator[Mask]:
    """A row is the highest prop left, and all that are level with it for half of their height or of its."""
    row: list[Mask] = []
    for prop in sorted(props, key=lambda prop: (prop.box.top, prop.box.left)):
        if row and row[0].box.bottom - prop.box.top < min(row[0].box.height, prop.box.height) / 2:
            yield from sorted(row, key=lambda prop: prop.box.left)
            row = []
        row.append(prop)
    yield from sorted(row, key=lambda prop: prop.box.left)
