"""Trying many grids for a sprite: all of them roughly, and the best few in full."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Bits, Mask, grow
from pxl.transforms.scale.body import core_of
from pxl.transforms.scale.details import TOP_PRIORITY, find_pairs
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.grid import Axis, Lines
from pxl.transforms.scale.neighbours import Floats, blur
from pxl.transforms.scale.redraw import Candidate
from pxl.transforms.scale.views import LARGE, GridView

# What counts against a grid, where an error of tone counts 1: a wrong silhouette, a lopsided one, unlike colours
# merged into one pixel, a core that the outline has eaten, and details that fit badly.
_SILHOUETTE, _LOPSIDED, _MERGED, _EATEN, _PLACEMENT = 0.4, 0.3, 0.15, 0.5, 0.012
_SQUASHED = 0.3  # A core that shrinks more along one axis than along the other.
_CRAMPED = 0.03  # Each pixel that a face lacks.
_LOST = 6.0  # A detail without a place, as a cost of placement.
_ALWAYS_TRIED, _TRIED_IN_FULL = 1, 3  # More are tried only while the details fit worse than _FITS.
_FITS = 0.6
_LARGEST_SEARCHED = 128 * 128  # Larger pictures have room to spare.


def best_candidate(figure: Figure, size: tuple[int, int]) -> Candidate:
    if max(figure.painted.size, size[0] * size[1]) > LARGE:
        return Candidate(figure, GridView(*map(Axis.even, figure.layers.drawing.size, size)))
    across, down = Lines(figure, 0), Lines(figure, 1)
    columns, rows = across.options(size[0]), down.options(size[1])
    if max(figure.painted.size, size[0] * size[1]) > _LARGEST_SEARCHED:
        return Candidate(figure, GridView(across.picked(columns[0]), down.picked(rows[0])))
    target = _Target(figure, size)
    errors, grid_costs = target.rough_costs(columns, rows)
    picked_columns, picked_rows = cache(lambda at: across.picked(columns[at])), cache(lambda at: down.picked(rows[at]))
    tried = []
    for index in np.argsort((errors + grid_costs).round(6), axis=None, kind="stable")[:_TRIED_IN_FULL].tolist():
        row, column = divmod(index, len(columns))
        candidate = Candidate(figure, GridView(picked_columns(column), picked_rows(row)))
        tried.append((candidate, grid_costs[row, column]))
        if len(tried) >= _ALWAYS_TRIED and min(_misfit(one) for one, _ in tried) <= _FITS:
            break
    if len(tried) == 1:
        return tried[0][0]
    return min(tried, key=lambda pair: round(target.cost(pair[0]) + pair[1], 6))[0]


class _Target:
    """The source as it would look if colours could blend, against which grids are measured."""

    def __init__(self, figure: Figure, size: tuple[int, int]) -> None:
        self.figure, self.source = figure, figure.layers.appearance[:, figure.layers.image]
        columns, rows = (Axis.even(old, new) for old, new in zip(figure.layers.drawing.size, size))
        means = _averaged([figure.painted, *self.source], [columns], [rows])[:, 0, 0]
        self.blended, self.silhouette, self.area = means[1:], means[0] >= 0.5, max(1, means[0].sum())
        self.shrinkage = max(0, *(np.divide(figure.layers.drawing.size, size) - 1))
        self.is_symmetric = _lopsided(figure.painted) <= 0.05 * figure.painted.sum()

    def rough_costs(self, columns: Sequence[Axis], rows: Sequence[Axis]) -> tuple[Floats, Floats]:
        """For each pair of axes, `[rows, columns]`: the error of a blended sketch, and the costs of the grid itself."""
        figure, inside = self.figure, self.source * self.figure.core
        weight = figure.core * figure.importance
        planes: list[NDArray[Any]] = [figure.core, figure.thin, figure.outline, weight, (weight * inside**2).sum(0)]
        seen = _averaged([*planes, *inside, *inside * weight], columns, rows)
        (share, thin, outline, weights, squares), colors, sums = seen[:5], seen[5:9], seen[9:]
        core = core_of(share, thin * self.shrinkage, share + outline, figure.is_closed)
        solid = core | (grow(core) & ((outline > 0) | figure.is_closed)) | (outline >= 0.6)
        ink = (self.source * figure.outline).sum((1, 2)) / max(1, figure.outline.sum())
        sketch = np.where(core, colors / np.maximum(share, 1e-6), np.multiply.outer(ink, solid))
        deviation = np.sqrt(np.maximum(0, squares * weights - (sums**2).sum(0)))
        merged = deviation.sum((2, 3)) / np.maximum(1, weights.sum((2, 3)))
        box = Mask.of(figure.core).box
        wide, high = (
            np.array([_zoom_within(axis, start, end) for axis in axes])
            for axes, start, end in ((columns, box.left, box.right), (rows, box.top, box.bottom))
        )
        eaten, squashed = np.maximum(0, 1 - high[:, None] * wide) ** 2, (high[:, None] - wide) ** 2
        costs = _MERGED * merged + _EATEN * eaten + _SQUASHED * squashed + _CRAMPED * self._cramped(core, rows)
        return self._error(sketch - self.blended[:, None, None], solid), costs

    def _cramped(self, core: Bits, rows: Sequence[Axis]) -> Floats:
        """For each grid, the pixels that a face lacks for two eyes with a pixel between them and beside each."""
        groups = find_pairs(self.figure.details, self.figure.layers, None)
        if not groups or len(groups[0]) < 2:
            return np.zeros(core.shape[:2])
        eyes = groups[0][0].mask.box
        lines = (np.searchsorted(axis.edges[1:-1], (eyes.top + eyes.bottom) / 2) for axis in rows)
        widths = np.array([core[row, :, line].sum(-1) for row, line in enumerate(lines)])
        return np.asarray(np.maximum(0, min(5, self.figure.core[eyes.top].sum()) - widths), float)

    def _error(self, difference: Floats, solid: Bits) -> Floats:
        errors = np.linalg.norm(blur(difference), axis=0) + _SILHOUETTE * (solid ^ self.silhouette)
        return np.asarray(errors.sum((-2, -1)) / self.area)

    def cost(self, candidate: Candidate) -> float:
        image = candidate.body.image
        total = float(self._error(candidate.layers.appearance[:, image] - self.blended, image >= 0))
        if self.is_symmetric:
            total += _LOPSIDED * _lopsided(image >= 0) / self.area
        return total + _PLACEMENT * _misfit(candidate)


def _misfit(candidate: Candidate) -> float:
    """The cost of placing the most important details."""
    total = 0.0
    for rank, group in enumerate(group for group in candidate.groups[:4] if not group[0].is_optional):
        costs = (detail.cost + _LOST * (None in detail.marks) / 2 if detail.place else _LOST for detail in group)
        total += sum(costs) * group[0].priority / TOP_PRIORITY / (1 + rank)
    return total


def _zoom_within(axis: Axis, start: int, end: int) -> float:
    """How many lines a stretch of the source gets, as a share of those that are its due."""
    left, right = np.interp([start, end], axis.edges, np.arange(len(axis.edges)))
    return float(right - left) * axis.old / (len(axis.edges) - 1) / max(1, end - start)


def _lopsided(solid: Bits) -> int:
    """How many pixels of a silhouette have no mirror image in it."""
    bits = Mask.of(solid).bits
    return int((bits != bits[:, ::-1]).sum())


def _averaged(planes: Sequence[NDArray[Any]], columns: Sequence[Axis], rows: Sequence[Axis]) -> Floats:
    """The mean of each plane in each pixel of each grid, `[plane, rows, columns, y, x]`."""
    across, down = _overlaps(columns), _overlaps(rows)
    means: Floats = (down @ np.array(planes) @ across.T).round(6)
    return means.reshape(len(planes), len(rows), -1, len(columns), len(across) // len(columns)).swapaxes(2, 3)


def _overlaps(axes: Sequence[Axis]) -> Floats:
    """The share that each source line has in each line of the result, for one axis after another."""
    edges, old = np.array([axis.edges for axis in axes])[..., None], axes[0].old
    passed = (edges - np.arange(old)).clip(0, 1)
    shares: Floats = (passed[:, 1:] - passed[:, :-1]) / (edges[:, 1:] - edges[:, :-1])
    return shares.reshape(-1, old)
