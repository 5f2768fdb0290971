"""Sums over groups of rows in PyTorch, whose own ways of scattering rows are slow on a CPU.

PyTorch prepares each size of matrix product anew, so every table gets blank rows until it has one of a few sizes.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pxl.networks import Groups


def padded_size(count: int) -> int:
    """The next number with no more than four significant bits."""
    step = 1 << max(0, count.bit_length() - 4)
    return -(-count // step) * step


def padded(rows: np.ndarray) -> np.ndarray:
    table = np.zeros((padded_size(len(rows)), *rows.shape[1:]), rows.dtype)
    table[: len(rows)] = rows
    return table


class Bags:
    """Groups in the form that `embedding_bag` takes. Blank rows are in no bag."""

    def __init__(self, groups: Groups, precision: torch.dtype) -> None:
        rows, count = groups.of_row, padded_size(groups.count)
        sizes = np.bincount(rows, minlength=count)
        weights = np.ones(len(rows)) if groups.weights is None else groups.weights
        shares = weights / np.bincount(rows, weights)[rows]
        # NumPy sorts numbers of 16 bits in linear time.
        order = np.argsort(rows.astype(np.uint16) if count < 1 << 16 else rows, kind="stable")
        self.order, self.starts = torch.from_numpy(order), torch.from_numpy(sizes.cumsum() - sizes)
        self.of_row = torch.from_numpy(padded(rows))
        self.shares = torch.from_numpy(padded(shares)).to(precision)
        self.shares_in_order = self.shares[self.order]

    def sums(self, values: Tensor, shares: Tensor | None = None) -> Tensor:
        return functional.embedding_bag(
            self.order, values.detach().contiguous(), self.starts, mode="sum", per_sample_weights=shares
        )


class Means(torch.autograd.Function):
    @staticmethod
    def forward(context, values: Tensor, bags: Bags) -> Tensor:
        context.bags = bags
        return bags.sums(values, bags.shares_in_order)

    @staticmethod
    def backward(context, slopes: Tensor) -> tuple[Tensor, None]:
        return slopes.index_select(0, context.bags.of_row).mul_(context.bags.shares[:, None]), None


class Spread(torch.autograd.Function):
    @staticmethod
    def forward(context, values: Tensor, bags: Bags) -> Tensor:
        context.bags = bags
        return values.index_select(0, bags.of_row)

    @staticmethod
    def backward(context, slopes: Tensor) -> tuple[Tensor, None]:
        return context.bags.sums(slopes), None


class Windows(torch.autograd.Function):
    """Each pixel's row becomes the rows of the 3x3 pixels around it."""

    @staticmethod
    def forward(context, values: Tensor, window: Tensor) -> Tensor:
        context.window = window
        return functional.pad(values, (0, 0, 1, 0)).index_select(0, window.ravel()).view(len(values), -1)

    @staticmethod
    def backward(context, slopes: Tensor) -> tuple[Tensor, None]:
        # A pixel is at the left of the window of the pixel to its right, and so on.
        places = context.window * 9 + torch.arange(8, -1, -1)
        table = functional.pad(slopes, (0, 0, 1, 0)).view(-1, slopes.shape[1] // 9)
        return functional.embedding_bag(places, table, mode="sum"), None
