"""How the pixels of a result look into its source. Scaling and turning differ only in this."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import EMPTY, Bits, Box, Ints, Mask
from pxl.geometry.modifiers import Matrix
from pxl.transforms.scale.grid import Axis, Places
from pxl.transforms.scale.layers import Layers

Window = tuple[slice, slice]  # Of the result.
ALL: Window = slice(None), slice(None)
_NO_VOTE = np.iinfo(np.int64).max
_MOST_SAMPLES = 4  # Along each axis.


class View(Protocol):
    size: tuple[int, int]
    matrix: Matrix  # The map as a whole, about the middle.
    turns: bool  # Rows do not stay rows.
    zoom: tuple[float, float]
    weights: Ints  # Of each sample, `[sample, y, x]`.
    mirror: tuple[int, int] | None  # Twice the column about which a figure is mirrored, before and after.

    def samples(self, values: NDArray[Any], outside: Any, window: Window = ALL) -> NDArray[Any]:
        """What each pixel of the result sees of a source-sized array, `[sample, y, x]`."""

    def forward(self, xs: Places, ys: Places) -> tuple[Places, Places]:
        """Where places of the source come to lie."""

    def fitted(self, patch: Ints, box: Box, color_ids: NDArray[np.intp], at_least: tuple[int, int]) -> "View":
        """A like view of a small patch alone, onto a canvas that just holds it."""


class GridView:
    """Each pixel of the result is a block of the source."""

    turns = False

    def __init__(self, columns: Axis, rows: Axis) -> None:
        self.columns, self.rows = columns, rows
        self.size = len(columns.starts), len(rows.starts)
        self.zoom = self.size[0] / int(columns.ends[-1]), self.size[1] / int(rows.ends[-1])
        self.matrix: Matrix = np.diag(self.zoom)
        self.mirror = columns.mirror
        (xs, across), (ys, down) = _spread(columns), _spread(rows)
        self.weights: Ints = (down[:, None, :, None] * across[None, :, None, :]).reshape(-1, *self.size[::-1])
        self._places = (ys[:, None, :, None] * int(columns.ends[-1]) + xs[None, :, None, :]).reshape(self.weights.shape)

    def samples(self, values: NDArray[Any], outside: Any, window: Window = ALL) -> NDArray[Any]:
        return values.take(self._places[:, *window])

    def forward(self, xs: Places, ys: Places) -> tuple[Places, Places]:
        across, down = (np.interp(places, *knots) for places, knots in zip((xs, ys), self._knots))
        return across, down

    @cached_property
    def _knots(self) -> list[tuple[Places, Places]]:
        return [self.columns.knots(), self.rows.knots()]

    def fitted(self, patch: Ints, box: Box, color_ids: NDArray[np.intp], at_least: tuple[int, int]) -> View:
        if 2 * min(box.width, box.height) == max(box.width, box.height) == 2 and min(self.zoom) >= 0.75:
            at_least = max(at_least[0], box.width), max(at_least[1], box.height)  # A slit eye stays a slit.
        across = _cut_axis(self.columns, box.left, box.right, self.zoom[0], at_least[0])
        return _patch_view(across, _cut_axis(self.rows, box.top, box.bottom, self.zoom[1], at_least[1]))


_Lines = tuple[tuple[int, ...], tuple[int, ...]]  # The starts and ends of an axis, in a form that can be looked up.


@lru_cache(maxsize=256)
def _patch_view(columns: _Lines, rows: _Lines) -> GridView:
    """Details come in few sizes, and each is fitted to several grids."""
    return GridView(*(Axis(np.array(starts), np.array(ends)) for starts, ends in (columns, rows)))


def _cut_axis(axis: Axis, start: int, end: int, zoom: float, least: int) -> _Lines:
    """The lines of the grid that a patch fills, or even ones where those are too few or too many for it."""
    old, near = end - start, slice(axis.ends.searchsorted(start, "right"), axis.starts.searchsorted(end))
    filled = []
    for first, last in zip(axis.starts[near].tolist(), axis.ends[near].tolist()):
        left, right = max(first, start), min(last, end)
        if 2 * (right - left) > last - first or (last - first <= 2 and old > 4):
            filled.append((left - start, right - start))
    new = max(least, math.floor(old * zoom), min(len(filled), math.ceil(old * zoom - 0.5 * (zoom < 0.6))))
    if axis.mirror and start + end == axis.mirror[0] and (new + axis.mirror[1]) % 2:
        new += 1 if new <= least or new < old * zoom else -1
    if new != len(filled) or old <= 4:
        return _plain_lines(old, new)
    starts, ends = zip(*filled)
    return (0, *starts[1:]), (*ends[:-1], old)


@lru_cache(maxsize=256)
def _plain_lines(old: int, new: int) -> _Lines:
    starts, ends, _ = plain_axis(old, new)
    return tuple(starts.tolist()), tuple(ends.tolist())


def plain_axis(old: int, new: int) -> Axis:
    """Even blocks that are the same seen from either end: a line that is cut in half counts on both sides."""
    edges = np.arange(new + 1) * old
    starts, ends = (3 * edges[:-1] + new) // (3 * new), old - (3 * (old * new - edges[1:]) + new) // (3 * new)
    middles = (2 * np.arange(new) + 1) * old
    return Axis(np.minimum(starts, (middles - 1) // (2 * new)), np.maximum(ends, middles // (2 * new) + 1))


def _spread(axis: Axis) -> tuple[NDArray[np.intp], Ints]:
    """The source lines that each line samples, `[sample, line]`, and whether each sample counts."""
    lengths = axis.ends - axis.starts
    count = min(_MOST_SAMPLES, int(lengths.max()))
    steps = np.arange(count)[:, None]
    near = np.minimum(steps, count - 1 - steps) * (lengths - 1) // max(1, count - 1)
    spaced = np.where(2 * steps < count, near, lengths - 1 - near)
    offsets = np.where(lengths > count, spaced, np.minimum(steps, lengths - 1))
    return axis.starts + offsets, (steps < lengths).astype(np.int32)


class Voting:
    """Asks what each pixel of a view mostly sees."""

    def __init__(self, view: View) -> None:
        self.view = view

    @cached_property
    def _total(self) -> Ints:
        return np.add.reduce(self.view.weights, 0, np.int32)  # type: ignore[no-any-return]

    def share(self, where: NDArray[np.bool_]) -> Places:
        share: Places = (self.view.samples(where, False) * self.view.weights).sum(0) / self._total
        return share

    def carried(self, shape: Mask, scratch: Bits) -> Mask:
        """The pixels that see the shape, for half or more. `scratch` is a blank array of the source's size."""
        left, top, right, bottom = shape.box.grown(2)
        xs, ys = self.view.forward(np.array([left, right] * 2, float), np.array([top, top, bottom, bottom], float))
        box = Box(int(xs.min()), int(ys.min()), int(xs.max()), int(ys.max())).grown(2) & Box(0, 0, *self.view.size)
        if box.is_empty or not shape:
            return EMPTY
        scratch[shape.box.slices] = shape.bits
        seen = (self.view.samples(scratch, False, box.slices) * self.view.weights[:, *box.slices]).sum(0)
        scratch[shape.box.slices] = False
        return Mask.of(2 * seen >= self._total[box.slices], box.left, box.top)

    def majority(self, image: Ints, vote_masks: Sequence[NDArray[Any]], layers: Layers) -> list[Ints]:
        """For each array of votes: of the pixels with any, the layer whose colour is nearest to all the others, or -1.

        A tie goes by colour and not by place, so that what is mirrored stays so.
        """
        seen = self.view.samples(image, -1)
        color_ids, count = layers.color_id[seen], len(layers.color_id)
        weights = np.array([self.view.samples(votes, 0) * self.view.weights for votes in vote_masks], np.int16)
        cost = np.zeros(weights.shape, np.int32)
        for index, other in enumerate(color_ids):
            cost += layers.vote_distance[color_ids, other] * weights[:, index, None]
        names, found = color_ids * count + seen, []
        for own, weight in zip(cost, weights):
            keys = np.where(weight > 0, own * np.int64(len(layers.distance) * count) + names, _NO_VOTE).min(0)
            found.append(np.where(keys < _NO_VOTE, keys % count, -1).astype(np.int32))
        return found
