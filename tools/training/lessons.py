"""Batches of examples, as the network's inputs with the right answer for each of its outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from canvases import (
    ALPHA,
    DETAIL,
    MATERIAL,
    MAYBE,
    MOST_MATERIALS,
    NO,
    PART,
    TONE,
    YES,
    Canvas,
    Example,
    figures_of,
    part_bits,
)
from colorings import grade
from labels import MATERIALS
from numpy.random import Generator
from variations import Supply

from pxl.analysis.network_inputs import Inputs, measure
from pxl.analysis.network_layers import KINDS

BATCH = 48  # Figures. It has at most four significant bits, so that grouping.padded adds no figure.
FRESH = 0.4  # The share of examples that are new. The others were made for an earlier batch.
KEPT = 20000  # How many examples are kept to be shown again.
EYE_WEIGHT = 3  # Eyes and other details are few pixels, and would else be learnt last.
THING_WEIGHT = 2  # Things are scarcer among the examples than in a game.


@dataclass(frozen=True)
class Lesson:
    """For each head and each of its rows: the right choices as a set of bits, and how much the row counts."""

    inputs: Inputs
    answers: dict[str, np.ndarray]
    weights: dict[str, np.ndarray]


def lessons(supply: Supply) -> Iterator[Lesson]:
    """Making an example costs nearly as much as learning from it, so each is shown again in other tints."""
    rng, kept = supply.rng, []
    while True:
        characters, kinds, room = [], [], BATCH
        while room:
            if len(kept) < BATCH or rng.random() < FRESH:
                example = supply.draw()
                kept.append(example)
            else:
                example = kept[rng.integers(len(kept))]
            characters.append(_some_views(example, rng)[:room])
            kinds.append(example.kind)
            room -= len(characters[-1])
        del kept[:-KEPT]
        yield lesson(characters, kinds)


def _some_views(example: Example, rng: Generator) -> list[Canvas]:
    canvas = example.canvas.copy()
    grade(canvas, 0.12 if example.kind == "character" else 0.6, rng)
    figures = figures_of(canvas)
    count = len(figures) if rng.random() < 0.6 else rng.integers(len(figures)) + 1
    chosen = [figures[index] for index in rng.permutation(len(figures))[:count]]
    return [figure[:, ::-1] if rng.random() < 0.5 else figure for figure in chosen]


def lesson(characters: Sequence[Sequence[Canvas]], kinds: Sequence[str]) -> Lesson:
    inputs = measure([[figure[..., :4].astype(np.uint8) for figure in figures] for figures in characters])
    pixels = np.concatenate([figure[figure[..., ALPHA] > 0] for figures in characters for figure in figures])
    views = np.array([len(figures) for figures in characters])
    kind = np.array([KINDS.index(kind) for kind in kinds]).repeat(views)
    answers = {
        "parts": pixels[:, PART],
        "tones": pixels[:, TONE],
        "detail": pixels[:, DETAIL],
        "ramp": _same_ramp(inputs, pixels),
        "kind": 1 << kind,
    }
    # A small figure counts nearly as much as a large one, and a character counts less than the sum of its views.
    of_figure = views.repeat(views) ** -0.3
    figure, use = inputs.figure.of_row, inputs.use.of_row
    by_area = (of_figure * np.bincount(figure) ** -0.75)[figure]
    by_area /= by_area.sum()
    # A colour's role matters even if it has few pixels.
    by_color = by_area * np.bincount(use)[use] ** -0.5
    by_color /= by_color.sum()
    for_eyes = np.where(answers["detail"] == YES, EYE_WEIGHT, 1)
    first = inputs.first.of_row
    by_pair = 1 / np.bincount(first)[first]
    weights = {
        "parts": by_area * for_eyes,
        "tones": by_color,
        "detail": by_area * for_eyes,
        "ramp": by_pair / by_pair.sum(),
        "kind": of_figure / of_figure.sum() * np.where(kind == KINDS.index("thing"), THING_WEIGHT, 1),
    }
    return Lesson(inputs, answers, weights)


def _same_ramp(inputs: Inputs, pixels: Canvas) -> np.ndarray:
    """For each pair of colours, whether some ramp has them both."""
    first, second = inputs.first.of_row, inputs.second.of_row
    color, count = inputs.color_of_pixel, inputs.first.count
    numbers, material = np.unique(pixels[:, MATERIAL], return_inverse=True)
    area = np.bincount(color * len(numbers) + material, minlength=count * len(numbers)).reshape(count, -1)
    serves = (5 * area >= area.sum(axis=1, keepdims=True)) & (numbers > 0)
    # Skin and hair are one ramp each. A garment that is only labelled by its part may be several.
    own_number = numbers % MOST_MATERIALS
    is_ramp = (own_number <= MATERIALS.index("hair") + 1) | (own_number > len(MATERIALS))
    is_apart = (pixels[:, PART] == part_bits("outline")) | (pixels[:, PART] == part_bits("eye"))
    is_known = serves.any(axis=1) | (2 * np.bincount(color, is_apart) > np.bincount(color))
    shared = serves[first] & serves[second]
    answers = np.where((shared & is_ramp).any(axis=1), YES, np.where(shared.any(axis=1), MAYBE, NO))
    return np.where(is_known[first] & is_known[second] & (first != second), answers, MAYBE)
