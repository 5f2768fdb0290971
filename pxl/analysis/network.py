"""A small trained network that says what each pixel of a character shows. tools/training makes its weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.network_inputs import Pixels, measure
from pxl.analysis.network_layers import KINDS, PARTS, TONES, scores
from pxl.color.oklab import Floats
from pxl.networks import Activations, ExactArithmetic, odds_of, shipped_weights

__all__ = ["KINDS", "PARTS", "TONES", "Prediction", "predict"]

LONGEST_SIDE = 64  # A larger figure is read from every second pixel, or third, and so on.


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


def shipped_network() -> ExactArithmetic:
    return shipped_weights("pxl.analysis")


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


def _probabilities(log_odds: Activations) -> Floats:
    odds = odds_of(log_odds)
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
