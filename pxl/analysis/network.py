"""A small trained network that says what each pixel of a figure shows. tools/training makes its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.network_inputs import ONE, measure
from pxl.analysis.network_layers import KINDS, PARTS, TONES, Activations, ExactArithmetic, scores
from pxl.color.oklab import Floats

__all__ = ["KINDS", "PARTS", "TONES", "Prediction", "predict"]

LONGEST_SIDE = 64  # A larger figure is read from every second pixel, or third, and so on.
_STEP_IN_ODDS = 0.9844964370054085  # exp(-1 / ONE)
_STEPS = 16 * ONE

Pixels = NDArray[np.uint8]


@dataclass(frozen=True)
class Prediction:
    """Probabilities for one figure, with the same bits on every platform. They are 0 at an empty pixel."""

    # (height, width, PARTS), as if the figure were a character. `outline` is the ink that materials share.
    parts: Floats
    tones: Floats  # (height, width, TONES)
    detail: Floats  # (height, width): that the pixel is something an artist would mind losing, such as an eye.
    kind: Floats  # (KINDS,)


def predict(figures: Sequence[Pixels], network: ExactArithmetic | None = None) -> list[Prediction]:
    """Read RGBA figures, each on its own and with any empty margin. Equal figures share one prediction."""
    known: dict[tuple[int, bytes], Prediction] = {}
    predictions = []
    for figure in figures:
        key = len(figure), figure.tobytes()
        if key not in known:
            known[key] = _predict(figure, network or _shipped_network())
        predictions.append(known[key])
    return predictions


@cache
def _shipped_network() -> ExactArithmetic:
    with files("pxl.analysis").joinpath("network.npz").open("rb") as file:
        return ExactArithmetic(np.load(file))


def _predict(figure: Pixels, network: ExactArithmetic) -> Prediction:
    painted = figure[..., 3] > 0
    parts, tones = np.zeros((*painted.shape, len(PARTS))), np.zeros((*painted.shape, len(TONES)))
    detail = np.zeros(painted.shape)
    if not painted.any():
        return Prediction(parts, tones, detail, np.array([float(kind == "thing") for kind in KINDS]))
    sample, rows = _sample(figure, painted)
    inputs = measure(sample)
    found = scores(network, inputs.features.astype(np.float32), inputs)
    kind = _probabilities(found["kind"])[0]
    parts[painted] = _probabilities(found["parts"])[rows]
    tones[painted] = _probabilities(found["tones"])[rows]
    detail[painted] = _probabilities(found["detail"])[rows, 1]
    return Prediction(parts, tones, detail, kind)


def _sample(figure: Pixels, painted: NDArray[np.bool_]) -> tuple[Pixels, NDArray[np.intp]]:
    """The figure, cropped and of bounded size; and which of its painted pixels stands for each of the original's."""
    ys, xs = painted.nonzero()
    colors = figure[painted]
    ys, xs = ys - ys.min(), xs - xs.min()
    step = max(ys.max(), xs.max()) // LONGEST_SIDE + 1
    ys, xs = ys // step, xs // step
    # Each block gives its first painted pixel, so a thin line is never missed.
    _, first, rows = np.unique(ys * LONGEST_SIDE + xs, return_index=True, return_inverse=True)
    sample = np.zeros((ys.max() + 1, xs.max() + 1, 4), np.uint8)
    sample[ys[first], xs[first]] = colors[first]
    return sample, rows


@cache
def _odds() -> Floats:
    """A table in place of exp, whose last bit differs between platforms."""
    odds: Floats = np.rint(np.cumprod(np.append(2.0**30, np.full(_STEPS, _STEP_IN_ODDS))))
    return odds


def _probabilities(log_odds: Activations) -> Floats:
    behind = log_odds.max(axis=1, keepdims=True) - log_odds
    odds = _odds()[np.minimum(behind, _STEPS).astype(np.intp)]
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
