"""Runs pxl's networks in NumPy, with identical results on every platform. tools/training makes their weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

ONE = 64  # Features and activations are fixed-point numbers, in which this value stands for 1.
_FEW_GROUPS = 64  # Up to this many groups, a matrix product is the quickest way to sum them.
_STEP_IN_ODDS = 0.9844964370054085  # exp(-1 / ONE), the factor by which odds fall when log odds fall by one step.
_STEPS = 16 * ONE  # Log odds that lie further below the best are treated as lying this far below it.

Activations = NDArray[np.float32]
Numbers = NDArray[np.int64]
Tensor = Any  # An array of NumPy or of PyTorch, with its channels last.


@dataclass(frozen=True)
class Groups:
    """Rows that belong together. Groups are numbered from 0, and some may be empty."""

    of_row: Numbers  # The number of each row's group.
    count: int
    weights: Numbers | None = None  # How much each row counts in its group's mean.


class Arithmetic(Protocol):
    """The steps of which a network is made. A step with a name has weights, and gives `width` channels."""

    def dense(self, name: str, values: Tensor, width: int) -> Tensor: ...
    def convolve(self, name: str, grids: Tensor, width: int) -> Tensor: ...
    def relu(self, values: Tensor) -> Tensor: ...
    def spread(self, values: Tensor, groups: Groups) -> Tensor: ...
    def means(self, values: Tensor, groups: Groups) -> Tensor: ...
    def windows(self, values: Tensor, window: Numbers) -> Tensor: ...
    def shrink(self, grids: Tensor, factor: int) -> Tensor: ...
    def enlarge(self, grids: Tensor, factor: int) -> Tensor: ...


class ExactArithmetic:
    """Weights and activations are whole numbers, held as floats because their matrix products are fast.

    Every sum is small enough for its type to hold it exactly, so the order of adding cannot matter.
    Every other step is a single operation, whose result IEEE 754 defines exactly.
    """

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self.weights = {name: array.astype(np.float32) for name, array in weights.items()}
        self.largest_input = {
            name.removesuffix(".weight"): _largest_exact_input(array)
            for name, array in self.weights.items()
            if name.endswith(".weight")
        }

    def dense(self, name: str, values: NDArray[Any], width: int) -> Activations:
        return self._product(name, self._bounded(name, values)).reshape(*values.shape[:-1], width)

    def convolve(self, name: str, grids: Activations, width: int) -> Activations:
        count, rows, columns, channels = grids.shape
        padded = np.zeros((count, rows + 2, columns + 2, channels), np.float32)
        padded[:, 1:-1, 1:-1] = self._bounded(name, grids)
        # `windows` views the 3x3 cells around each cell, indexed by [grid, row, column, row of the window, value].
        # The three cells in a row of a window lie side by side in memory, so their channels share the last axis.
        grid_step, row_step, column_step, channel_step = padded.strides
        steps_between_windows = grid_step, row_step, column_step
        steps_within_window = row_step, channel_step
        shape = count, rows, columns, 3, 3 * channels
        windows = as_strided(padded, shape, steps_between_windows + steps_within_window)
        return self._product(name, windows).reshape(count, rows, columns, width)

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
        """Join the rows of `values` that each row of `window` lists. It counts them from 1, and 0 gives zeros."""
        zeros_then_values = np.vstack([np.zeros_like(values[0]), values])
        return zeros_then_values.take(window, axis=0).reshape(len(values), -1)

    def means(self, values: Activations, groups: Groups) -> Activations:
        group_of_row, count, channels = groups.of_row, groups.count, values.shape[1]
        row_count = len(group_of_row)
        weights = np.ones(row_count) if groups.weights is None else groups.weights.astype(np.float64)
        sums: NDArray[Any]
        if count <= _FEW_GROUPS:
            weights_by_group = np.zeros((count, row_count))
            weights_by_group[group_of_row, np.arange(row_count)] = weights
            sums = weights_by_group @ values.astype(np.float64)
        else:
            bins_of_group = np.arange(count * channels).reshape(count, channels)  # One bin for each channel of a group.
            bins = bins_of_group.take(group_of_row, axis=0)  # This has the shape of `values`, and gives each its bin.
            weighted = values if groups.weights is None else values * weights[:, None]
            sums = np.bincount(bins.ravel(), weighted.ravel(), minlength=count * channels).reshape(count, channels)
        group_weights = np.bincount(group_of_row, weights, minlength=count)
        return _divided(sums, np.maximum(group_weights, 1)[:, None])  # An empty group must not divide by 0.

    def shrink(self, grids: Activations, factor: int) -> Activations:
        side = grids.shape[1] // factor
        blocks = grids.reshape(len(grids), side, factor, side, factor, -1)
        return _divided(blocks.sum(axis=2, dtype=np.float64).sum(axis=3), factor * factor)  # The mean of each block.

    def enlarge(self, grids: Activations, factor: int) -> Activations:
        return grids.repeat(factor, axis=1).repeat(factor, axis=2)


def _largest_exact_input(weight: Activations) -> np.float32:
    """Return the largest input that keeps every sum within 2**24, up to which float32 holds all whole numbers."""
    largest_gain = int(abs(weight).sum(axis=0).max())
    return np.float32(2**24 // max(1, largest_gain))


@cache
def shipped_weights(package: str) -> ExactArithmetic:
    with files(package).joinpath("network.npz").open("rb") as file:
        return ExactArithmetic(np.load(file))


def odds_of(log_odds: Activations) -> NDArray[np.float64]:
    """Return whole numbers in proportion to the chances along the last axis, so that they can be summed exactly."""
    below_best = log_odds.max(axis=-1, keepdims=True) - log_odds
    steps: NDArray[np.intp] = np.minimum(below_best, _STEPS).astype(np.intp)
    return _odds_table()[steps]


@cache
def _odds_table() -> NDArray[np.float64]:
    """Return 2**30 * exp(-step / ONE) for each step. np.exp is avoided, as its last bit differs between platforms."""
    factors = np.append(2.0**30, np.full(_STEPS, _STEP_IN_ODDS))
    odds: NDArray[np.float64] = np.rint(np.cumprod(factors))
    return odds


def _divided(sums: NDArray[Any], counts: NDArray[Any] | int) -> Activations:
    rounded: Activations = np.rint(sums / counts).astype(np.float32)
    return rounded
