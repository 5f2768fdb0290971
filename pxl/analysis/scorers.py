"""Small fitted models, one for each decision after the network. tools/training/fit_scorers.py fits them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats

Features = Mapping[str, NDArray[Any]]  # Each has a row, or several columns, for each case.

STEP = 1024  # Features and weights are whole multiples of 1 / STEP, so their sums are exact on every platform.


def log_odds(probability: Floats) -> Floats:
    """Scaled to lie between about -2.5 and 2.5."""
    result: Floats = np.log((probability + 0.005) / (1.005 - probability)) / 2
    return result


def table(features: Features) -> Floats:
    rows = [values[None] if values.ndim == 1 else values.T for values in features.values()]
    rounded: Floats = np.rint(np.concatenate(rows, dtype=float).T * STEP) / STEP
    return rounded


@dataclass(frozen=True)
class Scorers:
    """Each is a logistic regression with one hidden layer beside it."""

    weights: Mapping[str, Floats]

    def probability(self, decision: str, features: Features) -> Floats:
        inputs = table(features)
        inputs = np.concatenate([inputs, np.ones((len(inputs), 1))], 1)
        hidden = np.maximum(0, inputs @ self.weights[f"{decision}.hidden"])
        odds = np.concatenate([inputs, hidden], 1) @ self.weights[f"{decision}.output"]
        probability: Floats = (1 / (1 + np.exp(-odds.clip(-4.6, 4.6)))).round(4)
        return probability


@cache
def shipped_scorers() -> Scorers:
    with files("pxl.analysis").joinpath("scorers.npz").open("rb") as file:
        return Scorers({name: steps / STEP for name, steps in np.load(file).items()})
