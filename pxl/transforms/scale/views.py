"""How the pixels of a result look into its source. Scaling and turning differ only in this."""

import math
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import EMPTY, Bits, Box, Ints, Mask
from pxl.geometry.modifiers import Matrix
from pxl.transforms.scale.grid import Axis, Picks, telling_columns
from pxl.transforms.scale.neighbours import Floats

Window = tuple[slice, slice]  # Of the result.
ALL: Window = slice(None), slice(None)
LARGE = 512 * 512  # A result with more pixels has room to spare, and takes fewer samples.
_SMALL = 128 * 128  # Up to this many pixels, the place of each sample is kept.
_MOST_SAMPLES = 5  # Along each axis.
_PICK = 0.25  # The share of the votes that goes to a picked line.
_WHOLE = 12  # The weight of a whole line of the result, which is shared among its samples.


class View(ABC):
    size: tuple[int, int]
    matrix: Matrix  # The map as a whole, about the middle.
    turns: bool  # Rows do not stay rows.
    zoom: tuple[float, float]
    weights: NDArray[np.uint8]  # Of each sample, `[sample, y, x]`. One that lies off the source has none.
    votes: NDArray[np.uint8]  # The weights by which colours are chosen.
    total: NDArray[np.uint8]  # Of each pixel's samples, on the source or not.
    mirror: tuple[int, int] | None = None  # Twice the column about which a figure is mirrored, before and after.

    @abstractmethod
    def samples(self, values: NDArray[Any], window: Window = ALL) -> NDArray[Any]:
        """What each pixel of the result sees of a source-sized array, `[sample, y, x]`."""

    @abstractmethod
    def forward(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        """Where places of the source come to lie."""

    @abstractmethod
    def fitted(self, patch: Ints, box: Box, color_ids: NDArray[np.intp], at_least: tuple[int, int]) -> "View":
        """A like view of a small patch alone, onto a canvas that just holds it."""

    def share(self, where: Bits, window: Window = ALL) -> Floats:
        """How much of each pixel of the result lies on `where`."""
        seen = (self.samples(where, window) * self.weights[:, *window]).sum(0, np.float32)
        share: Floats = seen / self.total[window]
        return share

    def highest(self, labels: Ints) -> Ints:
        """For each pixel of the result, the highest label of the source that reaches into it, or 0."""
        found: Ints = (self.samples(labels) * (self.weights > 0)).max(0)
        if min(self.zoom) < 0.3:  # The samples may then miss a thin line.
            ys, xs = labels.nonzero()
            across, down = self.forward(xs + 0.5, ys + 0.5)
            places = np.clip(down.astype(int), 0, self.size[1] - 1), np.clip(across.astype(int), 0, self.size[0] - 1)
            np.maximum.at(found, places, labels[ys, xs])
        return found

    def carried(self, shape: Mask, scratch: Bits) -> Mask:
        """The pixels that see the shape, for half or more. `scratch` is a blank array of the source's size."""
        left, top, right, bottom = shape.box.grown(2)
        xs, ys = self.forward(np.array([left, right] * 2, float), np.array([top, top, bottom, bottom], float))
        box = Box(int(xs.min()), int(ys.min()), int(xs.max()), int(ys.max())).grown(2) & Box(0, 0, *self.size)
        if box.is_empty or not shape:
            return EMPTY
        scratch[shape.box.slices] = shape.bits
        seen = self.share(scratch, box.slices)
        scratch[shape.box.slices] = False
        return Mask.of(seen >= 0.5, box.left, box.top)


class GridView(View):
    """Each pixel of the result is a block of the source."""

    turns = False

    def __init__(self, columns: Axis, rows: Axis) -> None:
        self.columns, self.rows = columns, rows
        self.size = len(columns.edges) - 1, len(rows.edges) - 1
        self.zoom = self.size[0] / columns.old, self.size[1] / rows.old
        self.matrix = np.diag(self.zoom)
        self.mirror = columns.mirror
        is_large = self.size[0] * self.size[1] > LARGE
        (self._xs, across), (self._ys, down) = _sampled(columns, is_large), _sampled(rows, is_large)
        self.total = _rounded(down).sum(0, np.uint8)[:, None] * _rounded(across).sum(0, np.uint8)
        across, down = across * _is_on(self._xs, columns), down * _is_on(self._ys, rows)
        self.weights = self.votes = _combined(across, down)
        if columns.picks is not None or rows.picks is not None:
            self.votes = _combined(_leaning(across, self._xs, columns), _leaning(down, self._ys, rows))
        self._places: NDArray[np.intp] | None = None
        if max(columns.old * rows.old, self.total.size) <= _SMALL:
            self._places = self.samples(np.arange(columns.old * rows.old).reshape(rows.old, columns.old))

    def samples(self, values: NDArray[Any], window: Window = ALL) -> NDArray[Any]:
        if self._places is not None:
            return values.take(self._places if window is ALL else self._places[:, *window])
        ys, xs = self._ys[:, window[0]], self._xs[:, window[1]]
        seen = values.take(ys, 0, mode="clip").take(xs, 2, mode="clip").swapaxes(1, 2)
        return seen.reshape(-1, ys.shape[1], xs.shape[1])

    def forward(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        across, down = (
            np.interp(places, axis.edges, np.arange(len(axis.edges))).round(6)
            for places, axis in ((xs, self.columns), (ys, self.rows))
        )
        return across, down

    def fitted(self, patch: Ints, box: Box, color_ids: NDArray[np.intp], at_least: tuple[int, int]) -> View:
        # The size depends on the zoom alone, so that an eye is the same wherever it lies.
        width, height = (math.ceil(side * zoom - 0.5 - 1e-9) for side, zoom in zip(patch.shape[::-1], self.zoom))
        if min(self.zoom) > 0.7 and max(self.zoom) < 1:  # There is room for a slit to stay a slit, and a ring a ring.
            is_plain = len(np.unique(patch[patch >= 0])) == 1
            width = box.width if box.width <= 3 and (patch.size == 2 or not is_plain) else width
            height = box.height if box.height <= 3 - is_plain else height
        width, height = max(width, at_least[0]), max(height, at_least[1])
        if self.mirror and box.left + box.right == self.mirror[0] and (width + self.mirror[1]) % 2:
            width += 1 if width <= at_least[0] or width < box.width * self.zoom[0] else -1
        colors = np.where(patch < 0, -1, color_ids[patch])
        return _patch_view(
            (box.width, box.height), (width, height), telling_columns(colors, width), telling_columns(colors.T, height)
        )


@lru_cache(maxsize=256)
def _patch_view(old: tuple[int, int], new: tuple[int, int], columns: Picks | None, rows: Picks | None) -> GridView:
    """Details come in few sizes, and each is fitted to several grids."""
    axes = (
        Axis.even(*sizes) if picks is None else Axis.of_picks(picks, sizes[0])
        for *sizes, picks in zip(old, new, (columns, rows))
    )
    return GridView(*axes)


def _sampled(axis: Axis, is_large: bool) -> tuple[NDArray[np.intp], Floats]:
    """The source lines that each line samples, and their shares in it: `[sample, line]`."""
    starts, ends = axis.edges[:-1].round(6), axis.edges[1:].round(6)
    firsts, counts = np.floor(starts), np.ceil(ends) - np.floor(starts)
    if counts.max() <= (2 if is_large else _MOST_SAMPLES):
        lines = firsts + np.arange(counts.max())[:, None]
        overlaps = (np.minimum(lines + 1, ends) - np.maximum(lines, starts)).clip(0) / (ends - starts)
    else:  # Spaced alike from either end.
        steps = (counts - 1) * np.array([[3]] if is_large else [[1], [3], [5]]) // 10
        lines = np.concatenate([firsts + steps, firsts + counts - 1 - steps])
        overlaps = np.full(lines.shape, 1 / len(lines))
    return lines.astype(np.intp), overlaps


def _is_on(lines: NDArray[np.intp], axis: Axis) -> Bits:
    return (lines >= 0) & (lines < axis.old)


def _leaning(shares: Floats, lines: NDArray[np.intp], axis: Axis) -> Floats:
    """With more weight on the picked lines, so that a pattern is seen through one lattice and stays a pattern."""
    if axis.picks is None:
        return shares
    leaning: Floats = (1 - _PICK) * shares + _PICK * ((lines == axis.picks) & (shares > 0))
    return leaning


def _rounded(shares: Floats) -> NDArray[np.uint8]:
    return (_WHOLE * shares + 0.5001).astype(np.uint8)


def _combined(across: Floats, down: Floats) -> NDArray[np.uint8]:
    weights = _rounded(down)[:, None, :, None] * _rounded(across)[None, :, None, :]
    return weights.reshape(-1, down.shape[1], across.shape[1])
