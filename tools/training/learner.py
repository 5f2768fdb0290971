"""The network in PyTorch: its arithmetic, its optimiser, and the rounding of its weights for NumPy."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from pxl.analysis.network_inputs import ONE, Inputs, Numbers
from pxl.analysis.network_layers import scores

HEADS = ("parts", "tones", "detail", "kind")
# The share of channels that training hides from a layer. Without it, the layout's layers learn each sprite by heart.
DROPOUT = {"whole": 0.2, "from_whole": 0.2, "summary": 0.1, "kind": 0.3, "from4": 0.2}
GRID_DROPOUT = 0.12


class Learner:
    """Does in real numbers what ExactArithmetic does in whole ones. A layer's weights are made when it is first run."""

    def __init__(self) -> None:
        self.weights: dict[str, Tensor] = {}
        self.biases: dict[str, Tensor] = {}

    def __call__(self, inputs: Inputs) -> dict[str, Tensor]:
        return scores(self, torch.from_numpy(inputs.features).float() / ONE, inputs)

    def _layer(self, name: str, inputs: int, width: int) -> tuple[Tensor, Tensor]:
        if name not in self.weights:
            gain = 0.3 if name.endswith(".out") or name in HEADS else 1
            self.weights[name] = (torch.randn(width, inputs) * gain / inputs**0.5).requires_grad_()
            self.biases[name] = torch.zeros(width, requires_grad=True)
        return self.weights[name], self.biases[name]

    def dense(self, name: str, values: Tensor, width: int) -> Tensor:
        values = functional.dropout(values, DROPOUT.get(name, 0))
        return functional.linear(values, *self._layer(name, values.shape[-1], width))

    def convolve(self, name: str, grids: Tensor, width: int) -> Tensor:
        weight, bias = self._layer(name, 9 * grids.shape[-1], width)
        kernel = weight.view(width, 3, 3, -1).permute(0, 3, 1, 2)
        grids = grids * functional.dropout(torch.ones(len(grids), 1, 1, grids.shape[-1]), GRID_DROPOUT)
        return functional.conv2d(grids.permute(0, 3, 1, 2), kernel, bias, padding=1).permute(0, 2, 3, 1)

    def relu(self, values: Tensor) -> Tensor:
        return values.relu()

    def take(self, values: Tensor, rows: Numbers) -> Tensor:
        return values.index_select(0, torch.from_numpy(rows))

    def windows(self, values: Tensor, window: Numbers) -> Tensor:
        return self.take(functional.pad(values, (0, 0, 1, 0)), window.ravel()).view(len(values), -1)

    def means(self, values: Tensor, groups: Numbers, count: int) -> Tensor:
        sizes = torch.from_numpy(np.maximum(np.bincount(groups, minlength=count), 1))
        return values.new_zeros(count, values.shape[1]).index_add(0, torch.from_numpy(groups), values) / sizes[:, None]

    def blend(self, values: Tensor, shares: Numbers) -> Tensor:
        return torch.from_numpy(shares / shares.sum(axis=1, keepdims=True)).float() @ values

    def shrink(self, grids: Tensor, factor: int) -> Tensor:
        return functional.avg_pool2d(grids.permute(0, 3, 1, 2), factor).permute(0, 2, 3, 1)

    def enlarge(self, grids: Tensor, factor: int) -> Tensor:
        return functional.interpolate(grids.permute(0, 3, 1, 2), scale_factor=factor).permute(0, 2, 3, 1)

    def rounded(self, temperatures: Mapping[str, float]) -> dict[str, NDArray[np.generic]]:
        """Weights of 8 bits with a scale for each channel. A head's log-odds are divided by its temperature."""
        arrays = {}
        for name, weight in self.weights.items():
            cooling = 1 / temperatures.get(name, 1)
            scale = weight.detach().abs().amax(dim=1) / 127
            arrays[f"{name}.weight"] = (weight.detach().T / scale).round().to(torch.int8).contiguous().numpy()
            arrays[f"{name}.scale"] = (scale * cooling).numpy()
            arrays[f"{name}.bias"] = (self.biases[name].detach() * ONE * cooling).numpy()
        return arrays


class Muon(torch.optim.Optimizer):
    """Momentum, made orthogonal. PyTorch's own works in bfloat16, which most processors only emulate."""

    def __init__(self, weights: list[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.1)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(_orthogonal(weight.grad.lerp(momentum, 0.9)), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps, with the coefficients that Keller Jordan published for Muon."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.775 * square + 2.0315 * square @ square) @ matrix
    return matrix
