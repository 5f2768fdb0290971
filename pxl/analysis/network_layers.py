"""The network's layers, written once for both NumPy and the training tool, and the exact arithmetic that runs them."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.network_inputs import GRID, Inputs, Numbers

PARTS = ("outline", "skin", "hair", "hat", "eye", "mouth", "shirt", "legs", "shoes", "cloak", "item", "other")
TONES = ("outline", "shadow", "base", "highlight")
KINDS = ("character", "creature", "thing")

_WIDTH = 48  # Channels of each pixel.
_FEW_GROUPS = 32  # So few are summed quickest by a matrix product.

Activations = NDArray[np.float32]
Tensor = Any  # An array of NumPy or of PyTorch, with its channels last.


class Arithmetic(Protocol):
    """The steps of which the network is made. A step with a name has weights, and gives `width` channels."""

    def dense(self, name: str, values: Tensor, width: int) -> Tensor: ...
    def convolve(self, name: str, grids: Tensor, width: int) -> Tensor: ...
    def relu(self, values: Tensor) -> Tensor: ...
    def take(self, values: Tensor, rows: Numbers) -> Tensor: ...
    def windows(self, values: Tensor, window: Numbers) -> Tensor: ...
    def means(self, values: Tensor, groups: Numbers, count: int) -> Tensor: ...
    def blend(self, values: Tensor, shares: Numbers) -> Tensor: ...
    def shrink(self, grids: Tensor, factor: int) -> Tensor: ...
    def enlarge(self, grids: Tensor, factor: int) -> Tensor: ...


def scores(do: Arithmetic, features: Tensor, inputs: Inputs) -> dict[str, Tensor]:
    """The log-odds of each pixel's part, tone and being a detail, and of each figure's kind.

    Pixels are read at their own resolution, so that an eye of one pixel is not lost. Only the layout is read coarsely.
    """
    figures = int(inputs.figure[-1]) + 1
    pixels = do.relu(do.dense("pixel", features, _WIDTH))
    pixels = pixels + _look_around(do, "around1", pixels, inputs)
    pixels = pixels + _share(do, "share1", pixels, inputs)

    cells = do.means(do.dense("to_grid", pixels, 32), inputs.cell, figures * GRID * GRID)
    layout, whole = _read_layout(do, cells.reshape(figures, GRID, GRID, -1))
    pixels = pixels + do.dense("from_grid", do.take(layout.reshape(figures * GRID * GRID, -1), inputs.cell), _WIDTH)

    pixels = pixels + _share(do, "share2", pixels, inputs)
    pixels = pixels + _look_around(do, "around2", pixels, inputs)
    pixels = pixels + _share(do, "share3", pixels, inputs)

    whole = do.relu(whole + do.dense("summary", do.means(pixels, inputs.figure, figures), whole.shape[-1]))
    return {
        "parts": do.dense("parts", pixels, len(PARTS)),
        "tones": do.dense("tones", pixels, len(TONES)),
        "detail": do.dense("detail", pixels, 2),
        "kind": do.dense("kind", whole, len(KINDS)),
    }


def _look_around(do: Arithmetic, name: str, pixels: Tensor, inputs: Inputs) -> Tensor:
    """What each pixel learns from the eight around it."""
    narrow = do.dense(f"{name}.in", pixels, 12)
    hidden = do.relu(do.dense(f"{name}.window", do.windows(narrow, inputs.window), _WIDTH))
    return do.dense(f"{name}.out", hidden, _WIDTH)


def _share(do: Arithmetic, name: str, pixels: Tensor, inputs: Inputs) -> Tensor:
    """What each pixel learns from its piece, from all of its colour, and from like colours."""
    pieces = do.means(pixels, inputs.piece, int(inputs.piece.max()) + 1)
    colors = do.means(pixels, inputs.color, len(inputs.likeness))
    of_piece = do.dense(f"{name}.piece", pieces, _WIDTH)
    of_color = do.dense(f"{name}.color", colors, _WIDTH)
    of_color = of_color + do.dense(f"{name}.like", do.blend(colors, inputs.likeness), _WIDTH)
    own = do.dense(f"{name}.pixel", pixels, _WIDTH)
    hidden = do.relu(own + do.take(of_piece, inputs.piece) + do.take(of_color, inputs.color))
    return do.dense(f"{name}.out", hidden, _WIDTH)


def _read_layout(do: Arithmetic, cells: Tensor) -> tuple[Tensor, Tensor]:
    """A U-Net. Returns what it makes of each cell, and of each figure as a whole."""
    fine = do.relu(do.convolve("down16", cells, 32))
    middle = do.relu(do.convolve("down8", do.shrink(fine, 2), 48))
    middle = middle + do.relu(do.convolve("again8", middle, 48))
    coarse = do.relu(do.convolve("down4", do.shrink(middle, 2), 80))
    whole = do.relu(do.dense("whole", do.shrink(coarse, GRID // 4), 80))
    coarse = coarse + do.relu(do.convolve("again4", coarse, 80) + do.dense("from_whole", whole, 80))
    middle = do.relu(do.convolve("up8", middle + do.enlarge(do.dense("from4", coarse, 48), 2), 48))
    fine = do.relu(do.convolve("up16", fine + do.enlarge(do.dense("from8", middle, 32), 2), 32))
    return fine, whole.reshape(len(whole), -1)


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

    def dense(self, name: str, values: Activations, width: int) -> Activations:
        return self._product(name, self._bounded(name, values)).reshape(*values.shape[:-1], width)

    def convolve(self, name: str, grids: Activations, width: int) -> Activations:
        count, side, _, channels = grids.shape
        padded = np.zeros((count, side + 2, side + 2, channels), np.float32)
        padded[:, 1:-1, 1:-1] = self._bounded(name, grids)
        windows = padded.reshape(count, -1, channels).take(_grid_windows(side), axis=1)
        return self._product(name, windows).reshape(count, side, side, width)

    def _bounded(self, name: str, values: Activations) -> Activations:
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

    def take(self, values: Activations, rows: Numbers) -> Activations:
        return values.take(rows, axis=0)

    def windows(self, values: Activations, window: Numbers) -> Activations:
        return np.vstack([np.zeros_like(values[0]), values]).take(window, axis=0).reshape(len(values), -1)

    def means(self, values: Activations, groups: Numbers, count: int) -> Activations:
        if count <= _FEW_GROUPS:
            sums = (np.arange(count)[:, None] == groups).astype(np.float64) @ values.astype(np.float64)
        else:
            channels = values.shape[1]
            places = np.arange(count * channels).reshape(count, channels).take(groups, axis=0)
            sums = np.bincount(places.ravel(), values.ravel(), count * channels).reshape(count, channels)
        return _divided(sums, np.maximum(np.bincount(groups, minlength=count), 1)[:, None])

    def blend(self, values: Activations, shares: Numbers) -> Activations:
        return _divided(shares.astype(np.float64) @ values, shares.sum(axis=1, keepdims=True))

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


def _divided(sums: NDArray[Any], counts: Numbers | int) -> Activations:
    rounded: Activations = np.rint(sums / counts).astype(np.float32)
    return rounded
