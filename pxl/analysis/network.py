"""A small trained network that says what each pixel of a character shows. tools/training makes its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.arithmetic import Activations, ExactArithmetic
from pxl.analysis.network_inputs import ONE, Pixels, measure
from pxl.analysis.network_layers import KINDS, PARTS, TONES, scores
from pxl.color.oklab import Floats

__all__ = ["KINDS", "PARTS", "TONES", "Prediction", "predict"]

LONGEST_SIDE = 64  # A larger figure is read from every second pixel, or third, and so on.
_STEP_IN_ODDS = 0.9844964370054085  # exp(-1 / ONE)
_STEPS = 16 * ONE


@dataclass(frozen=True)
class Prediction:
    """Probabilities for figures that were read together, with the same bits on every platform.

    `parts`, `tones`, `detail` and `color` have a row for each painted pixel: figure by figure, in reading order.
    """

    parts: Floats  # As if the figure were a character. `outline` is the ink that materials share.
    tones: Floats
    detail: Floats  # That the pixel is something an artist would mind losing, such as an eye.
    color: NDArray[np.int64]  # The pixel's row and column in `same_ramp`.
    same_ramp: Floats  # For each pair of colours, that some ramp has them both.
    kinds: Floats  # A row for each figure.


def predict(figures: Sequence[Pixels], network: ExactArithmetic | None = None) -> Prediction:
    """Read the RGBA figures of one character together. Each has some painted pixels, and may have an empty margin."""
    samples, rows = zip(*map(_sample, figures))
    sizes = np.array([own.max() + 1 for own in rows])
    row = np.concatenate([own + start for own, start in zip(rows, sizes.cumsum() - sizes)])
    inputs = measure([samples])
    found = {head: _probabilities(log_odds) for head, log_odds in scores(network or shipped_network(), inputs).items()}
    same_ramp = found["ramp"][:, 1].reshape(len(inputs.colors), -1)
    return Prediction(
        parts=found["parts"][row],
        tones=found["tones"][row],
        detail=found["detail"][row, 1],
        color=inputs.color_of_pixel[row],
        same_ramp=(same_ramp + same_ramp.T) / 2,
        kinds=found["kind"],
    )


@cache
def shipped_network() -> ExactArithmetic:
    with files("pxl.analysis").joinpath("network.npz").open("rb") as file:
        return ExactArithmetic(np.load(file))


def _sample(figure: Pixels) -> tuple[Pixels, NDArray[np.intp]]:
    """The figure, cropped and of bounded size; and which of its painted pixels stands for each of the original's."""
    painted = figure[..., 3] > 0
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
