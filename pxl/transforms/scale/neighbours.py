"""Neighbouring pixels: connected pieces, blur, and bridges between pieces that have come apart."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.diagnostics import Point
from pxl.geometry import flood
from pxl.geometry.mask import Bits, Ints, framed, grow, rim

Floats = NDArray[np.floating[Any]]
BORDERS = np.s_[0, :], np.s_[-1, :], np.s_[:, 0], np.s_[:, -1]
_SMALL = 66 * 66  # Up to this many pixels, the Python loops of a flood are quickest.
_MOST_SEARCHED = 20_000  # Pixels. A whole sheet or scene gets no bridges; what comes apart is reported.
AROUND = ((0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1))


def label(bits: Bits, *, corners: bool = True) -> tuple[Ints, int]:
    """Number the connected pieces from 1, and count them."""
    if bits.size > _SMALL:
        labels = flood.label_alike(bits, corners=corners)
        return labels, int(labels.max())
    if corners and flood.is_one_piece(bits):
        return bits.astype(np.int32), 1
    return flood.label(bits, corners=corners)


def count_pieces(bits: Bits) -> int:
    return label(bits)[1]


def blur(image: Floats, *, repeats_edge: bool = False) -> Floats:
    """Mix each pixel with its neighbours, 1:2:1 along each axis. Beyond the edge is 0, unless it is repeated."""
    padded = _padded(image)
    if repeats_edge:
        padded[..., 0, :], padded[..., -1, :] = padded[..., 1, :], padded[..., -2, :]
        padded[..., 0], padded[..., -1] = padded[..., 1], padded[..., -2]
    flat = padded.reshape(-1)
    for step in (padded.shape[-1], 1):
        mixed = np.add(flat[: -2 * step], flat[2 * step :], dtype=float)
        mixed += 2 * flat[step:-step]
        np.multiply(mixed, 0.25, out=flat[step:-step])
    return padded[..., 1:-1, 1:-1]


def _padded(planes: NDArray[Any]) -> NDArray[Any]:
    padded = np.zeros((*planes.shape[:-2], planes.shape[-2] + 2, planes.shape[-1] + 2), planes.dtype)
    padded[..., 1:-1, 1:-1] = planes
    return padded


def sides(planes: NDArray[Any]) -> list[NDArray[Any]]:
    """For each pixel of each plane, the one above, below, to the left and to the right. Beyond the edge is 0."""
    padded = _padded(planes)
    return [padded[..., :-2, 1:-1], padded[..., 2:, 1:-1], padded[..., 1:-1, :-2], padded[..., 1:-1, 2:]]


def sum_of_sides(planes: NDArray[Any]) -> NDArray[Any]:
    above, below, left, right = sides(planes.astype(int) if planes.dtype == bool else planes)
    total: NDArray[Any] = above + below + left + right
    return total


def spread(values: Ints, steps: int | None = None) -> Ints:
    """Give each -1 the value of a near pixel that has one; of several as near, the highest."""
    padded, stride = framed(values, -1), values.shape[1] + 2
    flat = padded.reshape(-1)
    inner, lacking = flat[stride:-stride], framed(values < 0, False).reshape(-1)[stride:-stride]
    for _ in range(sum(values.shape) if steps is None else steps):
        if np.count_nonzero(lacking) in (0, values.size):
            break
        upright = np.maximum(flat[: -2 * stride], flat[2 * stride :])
        level = np.maximum(flat[stride - 1 : -stride - 1], flat[stride + 1 : 1 - stride])
        np.copyto(inner, np.maximum(upright, level), where=lacking)
        lacking &= inner < 0
    return padded[1:-1, 1:-1].copy()


def ranked_pieces(bits: Bits) -> Ints:
    """The pieces numbered from 1, the smallest first."""
    labels, count = label(bits)
    if count < 2:
        return labels
    ranks = np.zeros(count + 1, np.int32)
    ranks[np.argsort(np.bincount(labels.ravel())[1:], kind="stable") + 1] = np.arange(1, count + 1)
    return ranks[labels]


def edge_of(solid: Bits) -> Bits:
    """The pixels of `solid` beside one that is not, or beside the end of the canvas."""
    edge = rim(solid)
    for side in BORDERS:
        edge[side] |= solid[side]
    return edge


def bridges(kept: Bits, footprint: Ints, allowed: Bits) -> Bits:
    """The fewest allowed pixels that join the pieces of `kept` which came from one piece."""
    added = np.zeros(kept.shape, bool)
    labels, count = label(kept)
    if count < 2:
        return added
    origins = np.zeros(count + 1, np.int32)
    np.maximum.at(origins, labels[kept], footprint[kept])
    if len(set(origins[1:].tolist())) == count:
        return added
    parents = list(range(count + 1))

    def root(piece: int) -> int:
        while parents[piece] != piece:
            parents[piece] = piece = parents[parents[piece]]
        return piece

    # A breadth-first search from every piece at once. A bridge is laid where two of one origin meet.
    free = allowed & ~kept & (footprint > 0)
    if free.sum() > _MOST_SEARCHED:
        return added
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
                if root(other) == root(piece):
                    continue
                parents[root(other)] = root(piece)
                for end in (here, there):
                    while (back := reached[end][1]) is not None:
                        added[end[1], end[0]], end = True, back
    return added
