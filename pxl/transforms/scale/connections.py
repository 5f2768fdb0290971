"""Neighbouring pixels: connected pieces, blur, and bridges between pieces that have come apart."""

from collections import deque

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Ints, grow
from pxl.transforms.scale.grid import Places
from pxl.transforms.scale.views import View

_SQUARE, _CROSS = np.ones((3, 3), bool), np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool)
AROUND = ((0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1))


def label(bits: Bits, *, corners: bool = True) -> tuple[Ints, int]:
    """Number the connected pieces from 1, and count them."""
    from scipy import ndimage

    labels, count = ndimage.label(bits, _SQUARE if corners else _CROSS)
    return labels, count


def count_pieces(bits: Bits) -> int:
    return label(bits)[1]


def blur(image: Places, outside: str = "constant") -> Places:
    """Mix each pixel with its neighbours, 1:2:1 along each axis."""
    from scipy import ndimage

    for axis in (0, 1):
        image = ndimage.correlate1d(image, [0.25, 0.5, 0.25], axis, mode=outside)
    return image


def spread(values: Ints, steps: int | None = None) -> Ints:
    """Give each -1 the value of a near pixel that has one; of several as near, the highest."""
    from scipy import ndimage

    for _ in range(sum(values.shape) if steps is None else steps):
        lacking = values < 0
        if lacking.all() or not lacking.any():
            break
        values = np.where(lacking, ndimage.maximum_filter(values, footprint=_CROSS), values)
    return values.copy()


def ranked_pieces(bits: Bits) -> Ints:
    """The pieces numbered from 1, the smallest first."""
    labels, count = label(bits)
    ranks = np.zeros(count + 1, np.int32)
    ranks[np.argsort(np.bincount(labels.ravel())[1:], kind="stable") + 1] = np.arange(1, count + 1)
    return ranks[labels]


def footprints(labels: Ints, view: View) -> Ints:
    """For each pixel of the result, the highest label of the source that reaches into it, or 0."""
    found: Ints = np.where(view.weights > 0, view.samples(labels, 0), 0).max(0)
    if min(view.zoom) < 0.34:  # The samples may then miss a thin line.
        ys, xs = labels.nonzero()
        across, down = view.forward(xs + 0.5, ys + 0.5)
        places = np.clip(down.astype(int), 0, view.size[1] - 1), np.clip(across.astype(int), 0, view.size[0] - 1)
        np.maximum.at(found, places, labels[ys, xs])
    return found


def bridges(kept: Bits, footprint: Ints, allowed: Bits) -> Bits:
    """The fewest allowed pixels that join the pieces of `kept` which came from one piece."""
    added = np.zeros(kept.shape, bool)
    labels, count = label(kept)
    origins = np.zeros(count + 1, np.int32)
    np.maximum.at(origins, labels[kept], footprint[kept])
    if len(set(origins[1:].tolist())) == count:
        return added
    from networkx.utils import UnionFind

    joined: UnionFind[int] = UnionFind()
    # A breadth-first search from every piece at once. A bridge is laid where two of one origin meet.
    free = allowed & ~kept & (footprint > 0)
    open_ = {(x, y) for y, x in np.argwhere(free).tolist()}
    reached: dict[Point, tuple[int, Point | None]] = {
        (x, y): (int(labels[y, x]), None) for y, x in np.argwhere(kept & grow(free, corners=True)).tolist()
    }
    queue = deque(reached)
    while queue:
        here = queue.popleft()
        piece = reached[here][0]
        for dx, dy in AROUND:
            there = here[0] + dx, here[1] + dy
            if there in open_ and there not in reached:
                reached[there] = piece, here
                queue.append(there)
            elif there in reached and origins[other := reached[there][0]] == origins[piece]:
                if joined[other] == joined[piece]:
                    continue
                joined.union(other, piece)
                for end in (here, there):
                    while (back := reached[end][1]) is not None:
                        added[end[1], end[0]], end = True, back
    return added
