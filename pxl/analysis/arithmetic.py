"""The arithmetic that runs the network in NumPy, with the same bits on every platform."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.network_inputs import Groups, Numbers

_FEW_GROUPS = 64  # So few are summed quickest by a matrix product.

Activations = NDArray[np.float32]


class ExactArithmetic:
    """Weights and activations are whole numbers, held as floats because their matrix products are fast.

    No sum outgrows the whole numbers that its type can hold, so the order of adding cannot matter.
    All else is single operations, whose results IEEE 754 fixes.
    """

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self.largest_input = {
            name.removesuffix(".weight"): np.float32(2**24 // max(1, int(abs(array).sum(axis=0).max())))
            for name, array in self.weights.items()
            if name.endswith(".weight")
        }

    def dense(self, name: str, values: NDArray[Any], width: int) -> Activations:
        return self._product(name, self._bounded(name, values)).reshape(*values.shape[:-1], width)

    def convolve(self, name: str, grids: Activations, width: int) -> Activations:
        count, side, _, channels = grids.shape
        padded = np.zeros((count, side + 2, side + 2, channels), np.float32)
        padded[:, 1:-1, 1:-1] = self._bounded(name, grids)
        windows = padded.reshape(count, -1, channels).take(_grid_windows(side), axis=1)
        return self._product(name, windows).reshape(count, side, side, width)

    def _bounded(self, name: str, values: NDArray[Any]) -> Activations:
        largest = self.largest_input[name]
        return values.clip(-largest, largest)

    def _product(self, name: str, values: Activations) -> Activations:
        weight = self.weights[f"{name}.weight"]
        sums: Activations = values.reshape(-1, len(weight)) @ weight
        sums *= self.weights[f"{name}.scale"]
        sums += self.weights[f"{name}.bias"]
        return np.rint(sums, out=sums)

    def relu(self, values: Activations) -> Activations:
        return values.clip(0, np.inf)

    def spread(self, values: Activations, groups: Groups) -> Activations:
        return values.take(groups.of_row, axis=0)

    def windows(self, values: Activations, window: Numbers) -> Activations:
        return np.vstack([np.zeros_like(values[0]), values]).take(window, axis=0).reshape(len(values), -1)

    def means(self, values: Activations, groups: Groups) -> Activations:
        rows, count, channels = groups.of_row, groups.count, values.shape[1]
        weights = np.ones(len(rows)) if groups.weights is None else groups.weights.astype(np.float64)
        sums: NDArray[Any]
        if count <= _FEW_GROUPS:
            members = np.zeros((count, len(rows)))
            members[rows, np.arange(len(rows))] = weights
            sums = members @ values.astype(np.float64)
        else:
            places = np.arange(count * channels).reshape(count, channels).take(rows, axis=0)
            weighted = values if groups.weights is None else values * weights[:, None]
            sums = np.bincount(places.ravel(), weighted.ravel(), count * channels).reshape(count, channels)
        return _divided(sums, np.maximum(np.bincount(rows, weights, count), 1)[:, None])

    def shrink(self, grids: Activations, factor: int) -> Activations:
        side = grids.shape[1] // factor
        blocks = grids.reshape(len(grids), side, factor, side, factor, -1)
        return _divided(blocks.sum(axis=2, dtype=np.float64).sum(axis=3), factor * factor)

    def enlarge(self, grids: Activations, factor: int) -> Activations:
        return grids.repeat(factor, axis=1).repeat(factor, axis=2)


@cache
def _grid_windows(side: int) -> Numbers:
    """For each cell of a grid, the places of the 3x3 cells around it in the grid with a border."""
    places = np.arange((side + 2) ** 2).reshape(side + 2, side + 2)
    return np.lib.stride_tricks.sliding_window_view(places, (3, 3)).reshape(side * side, 9)


def _divided(sums: NDArray[Any], counts: NDArray[Any] | int) -> Activations:
    rounded: Activations = np.rint(sums / counts).astype(np.float32)
    return rounded
