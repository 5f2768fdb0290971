"""A network in PyTorch: its arithmetic, its training, and the rounding of its weights for NumPy."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from grouping import Bags, Means, Spread, Windows, padded
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from pxl.networks import ONE, Groups, Numbers

REPORT_EVERY = 250


class Learner:
    """Does in real numbers what ExactArithmetic does in whole ones. A layer's weights are made when it is first run."""

    def __init__(
        self,
        heads: Sequence[str],
        precision: torch.dtype = torch.float32,
        dropout: Mapping[str, float] = {},
        grid_dropout: float = 0,
    ) -> None:
        """`heads` are the layers that give answers. `dropout` goes by the end of a layer's name."""
        self.heads, self.precision = heads, precision
        self.dropout, self.grid_dropout = dropout, grid_dropout
        self.weights: dict[str, Tensor] = {}
        self.biases: dict[str, Tensor] = {}
        self._bags: dict[int, Bags] = {}

    def fit(self, loss_at: Callable[[int], Tensor], steps: int, rate: float, weight_decay: float) -> None:
        """Train on the loss that `loss_at` gives for each step. Step 0 only makes the weights."""
        loss_at(0)
        hidden = [weight for name, weight in self.weights.items() if name not in self.heads]
        others = [*(self.weights[head] for head in self.heads), *self.biases.values()]
        optimizers = [
            Muon(hidden, lr=rate, weight_decay=weight_decay, precision=self.precision),
            torch.optim.Adam(others, lr=rate / 4, fused=True),
        ]

        def share_of_rate(step: int) -> float:
            return min((step + 1) / 30, 1, 1.25 * (1 - step / steps))

        schedules = [torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_rate) for optimizer in optimizers]
        losses = []
        for step in range(1, steps + 1):
            self._bags = {}
            loss = loss_at(step)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(hidden + others, 2, foreach=True)
            for optimizer, schedule in zip(optimizers, schedules):
                optimizer.step()
                optimizer.zero_grad()
                schedule.step()
            losses.append(loss.item())
            if step % REPORT_EVERY == 0:
                recent = np.mean(losses[-REPORT_EVERY:])
                print(f"step {step} of {steps}: loss {recent:.3f}, {time.process_time():.0f} s", flush=True)

    def _layer(self, name: str, inputs: int, width: int) -> tuple[Tensor, Tensor]:
        if name not in self.weights:
            gain = 0.3 if name.endswith(".out") or name in self.heads else 1
            self.weights[name] = (torch.randn(width, inputs) * gain / inputs**0.5).requires_grad_()
            self.biases[name] = torch.zeros(width, requires_grad=True)
        return self.weights[name].to(self.precision), self.biases[name].to(self.precision)

    def _bags_of(self, groups: Groups) -> Bags:
        if id(groups) not in self._bags:
            self._bags[id(groups)] = Bags(groups, self.precision)
        return self._bags[id(groups)]

    def dense(self, name: str, values: Tensor | NDArray[np.int8], width: int) -> Tensor:
        if isinstance(values, np.ndarray):
            values = torch.from_numpy(padded(values)).to(self.precision) / ONE
        values = functional.dropout(values, self.dropout.get(name.rpartition(".")[2], 0))
        return functional.linear(values, *self._layer(name, values.shape[-1], width))

    def convolve(self, name: str, grids: Tensor, width: int) -> Tensor:
        weight, bias = self._layer(name, 9 * grids.shape[-1], width)
        kernel = weight.view(width, 3, 3, -1).permute(0, 3, 1, 2)
        if self.grid_dropout:
            grids = grids * functional.dropout(grids.new_ones(len(grids), 1, 1, grids.shape[-1]), self.grid_dropout)
        return functional.conv2d(grids.permute(0, 3, 1, 2), kernel, bias, padding=1).permute(0, 2, 3, 1)

    def relu(self, values: Tensor) -> Tensor:
        return values.relu()

    def spread(self, values: Tensor, groups: Groups) -> Tensor:
        return Spread.apply(values, self._bags_of(groups))

    def means(self, values: Tensor, groups: Groups) -> Tensor:
        return Means.apply(values, self._bags_of(groups))

    def windows(self, values: Tensor, window: Numbers) -> Tensor:
        return Windows.apply(values, torch.from_numpy(padded(window)))

    def shrink(self, grids: Tensor, factor: int) -> Tensor:
        return functional.avg_pool2d(grids.permute(0, 3, 1, 2), factor).permute(0, 2, 3, 1)

    def enlarge(self, grids: Tensor, factor: int) -> Tensor:
        return functional.interpolate(grids.permute(0, 3, 1, 2), scale_factor=factor).permute(0, 2, 3, 1)

    def start_from(self, arrays: Mapping[str, NDArray[np.generic]], temperatures: Mapping[str, float]) -> None:
        """Take the weights that `rounded` gave with these temperatures, to train them further."""
        layers = [key.removesuffix(".weight") for key in arrays if key.endswith(".weight")]
        for name in layers:
            temperature = temperatures.get(name, 1)
            weight = arrays[f"{name}.weight"] * arrays[f"{name}.scale"] * temperature
            self.weights[name] = torch.tensor(weight.T.copy(), requires_grad=True)
            self.biases[name] = torch.tensor(arrays[f"{name}.bias"] * temperature / ONE, requires_grad=True)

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
    """Momentum, made orthogonal. PyTorch's own always works in bfloat16, which many processors only emulate."""

    def __init__(self, weights: list[Tensor], lr: float, weight_decay: float, precision: torch.dtype) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})
        self.precision = precision

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            slopes = torch.stack([weight.grad for weight in weights])
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(slopes))
            momentum.lerp_(slopes, 0.1)
            steps = _orthogonal(slopes.lerp(momentum, 0.9).to(self.precision)).float()
            for weight, step in zip(weights, steps):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(step, alpha=group["lr"])


def _orthogonal(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps, with the coefficients that Keller Jordan published for Muon."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT.contiguous()).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(4):
        square = matrices @ matrices.mT
        factor = torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=3.4445)
    return matrices
