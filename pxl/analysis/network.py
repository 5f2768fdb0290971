"""A small trained network that says what each pixel of a character shows. tools/training makes its weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.network_inputs import measure
from pxl.analysis.network_layers import KINDS, PARTS, TONES, scores
from pxl.color.oklab import Floats
from pxl.color.pixels import Pixels
from pxl.networks import Activations, ExactArithmetic, odds_of, shipped_weights

__all__ = ["KINDS", "PARTS", "TONES", "Prediction", "predict"]

LONGEST_SIDE = 64  # A larger figure is read from every second pixel, or third, and so on.


@dataclass(frozen=True)
class Prediction:
    """Probabilities for figures that were read together, with the same bits on every platform.

    `parts`, `tones`, `detail` and `color` have a row for each painted pixel: figure by figure, in reading order.
    """

    parts: Floats  # These assume that the figure is a character. `outline` is the outline that materials share.
    tones: Floats
    detail: Floats  # The probability that the pixel is something an artist would mind losing, such as an eye.
    color: NDArray[np.int64]  # The pixel's row and column in `same_ramp`.
    same_ramp: Floats  # For each pair of colours, the probability that some ramp has them both.
    kinds: Floats  # A row for each figure.


def predict(
    figures: Sequence[Pixels], network: ExactArithmetic | None = None, *, both_ways: bool = False
) -> Prediction:
    """Read the RGBA figures of one character together. Each has some painted pixels, and may have an empty margin.

    With `both_ways`, their mirror images are read too, as a second character, and the two readings are averaged.
    """
    samples = []
    output_rows = []
    first_output_row = 0  # The network's output has a row for each painted pixel of each sample.
    for figure in figures:
        sample, sample_pixel_numbers = _sample(figure)
        samples.append(sample)
        output_rows.append(first_output_row + sample_pixel_numbers)
        first_output_row += sample_pixel_numbers.max() + 1
    row = np.concatenate(output_rows)  # For each painted pixel of the figures, this is its row in the output.
    characters = [samples]
    rows_by_reading = [row]
    if both_ways:
        characters.append([np.fliplr(sample) for sample in samples])
        rows_by_reading.append(first_output_row + _numbers_when_mirrored(samples)[row])

    inputs = measure(characters)
    log_odds = scores(network or shipped_network(), inputs)
    outputs = {name: _probabilities(values) for name, values in log_odds.items()}
    # The outputs "ramp" and "detail" have two columns: no and yes. Both readings number the colours alike.
    color_count = len(inputs.colors) // len(characters)
    same_ramp = outputs["ramp"][:, 1].reshape(-1, color_count, color_count).mean(axis=0)
    return Prediction(
        parts=outputs["parts"][rows_by_reading].mean(axis=0),
        tones=outputs["tones"][rows_by_reading].mean(axis=0),
        detail=outputs["detail"][rows_by_reading, 1].mean(axis=0),
        color=inputs.color_of_pixel[row],
        same_ramp=(same_ramp + same_ramp.T) / 2,  # This is the mean of both orders of each pair.
        kinds=outputs["kind"].reshape(-1, len(figures), len(KINDS)).mean(axis=0),
    )


def _numbers_when_mirrored(samples: Sequence[Pixels]) -> NDArray[np.intp]:
    """Return, for each painted pixel of the samples, its number in reading order if every sample is mirrored."""
    numbers = []
    first_number = 0
    for sample in samples:
        painted = sample[..., 3] > 0
        numbers_in_mirror = np.fliplr(painted).cumsum().reshape(painted.shape) - 1
        numbers.append(first_number + np.fliplr(numbers_in_mirror)[painted])
        first_number += int(painted.sum())
    return np.concatenate(numbers)


def shipped_network() -> ExactArithmetic:
    return shipped_weights("pxl.analysis")


def _sample(figure: Pixels) -> tuple[Pixels, NDArray[np.intp]]:
    """Crop the figure, and shrink it to at most LONGEST_SIDE a side.

    Also return, for each painted pixel of the figure, the number of the result's painted pixel that stands for it.
    """
    painted = figure[..., 3] > 0
    ys, xs = painted.nonzero()
    colors = figure[painted]
    ys, xs = ys - ys.min(), xs - xs.min()
    step = max(ys.max(), xs.max()) // LONGEST_SIDE + 1
    ys, xs = ys // step, xs // step
    # Each block gives its first painted pixel, so a thin line is never missed.
    block_of_pixel = ys * LONGEST_SIDE + xs
    _, first, sample_pixel_numbers = np.unique(block_of_pixel, return_index=True, return_inverse=True)
    sample = np.zeros((ys.max() + 1, xs.max() + 1, 4), np.uint8)
    sample[ys[first], xs[first]] = colors[first]
    return sample, sample_pixel_numbers


def _probabilities(log_odds: Activations) -> Floats:
    odds = odds_of(log_odds)
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
