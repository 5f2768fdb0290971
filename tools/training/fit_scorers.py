"""Fits the analyser's small decisions to the labels, and measures the analyser on packs that nothing was fitted to.

    python tools/training/fit_scorers.py ART --networks HELD_OUT/*.npz

The network is too sure of the sprites that it was trained on. So each sprite is read by a network that never saw its
pack: beside each NAME.npz, NAME.txt lists the packs that were left out.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import labels
import numpy as np
from analysis_scores import report
from scipy.optimize import minimize
from scipy.special import expit

from pxl.analysis import anchors, network
from pxl.analysis.mosaic import index_colors, means, sums
from pxl.analysis.network_layers import ExactArithmetic
from pxl.analysis.scorers import STEP, Features, Scorers, table
from pxl.analysis.structure import Structure
from pxl.semantics.parts import MATERIALS

SHIPPED = Path(network.__file__).with_name("scorers.npz")
HIDDEN = 12
DECAY = 3.0  # Of the hidden layer's weights. The linear ones decay a tenth as much.
THINGS_COUNT = 4  # Things are a sixth of the labelled sprites, and nearer a half of a game's.
UNMARKED_COUNT = 0.3  # The labels mark only the plainest details, so a piece with no mark is weak evidence.

Rows = tuple[Features, np.ndarray, np.ndarray]  # The features, the right answers from 0 to 1, and their weights.


@dataclass
class Case:
    """A labelled sprite, with what a network that never saw it predicts."""

    sprite: labels.Sprite
    unfitted: Structure

    def structure(self, scorers: Scorers) -> Structure:
        return replace(self.unfitted, scorers=scorers)

    def at_pixels(self, structure: Structure, values: np.ndarray) -> np.ndarray:
        boxes = [figure.places[0][1] for figure in structure.figures.all]
        return structure.mosaic.gather([values[box.slices] for box in boxes], values.dtype)

    def union(self, masks: list[np.ndarray]) -> np.ndarray:
        return np.any([np.zeros(self.sprite.parts.shape, bool), *masks], axis=0)

    def painted_in(self, colors_of: Callable[[labels.Ramp], list]) -> np.ndarray:
        pixels, ramps = self.sprite.pixels, self.sprite.ramps
        return self.union([ramp.mask & (pixels == color).all(2) for ramp in ramps for color in colors_of(ramp)])


def load_cases(folders: list[Path], networks: list[Path]) -> list[Case]:
    readers = {}
    for path in networks:
        reader = ExactArithmetic(np.load(path))
        readers |= dict.fromkeys(path.with_suffix(".txt").read_text(encoding="utf-8").split(), reader)
    cases = []
    for sprite in labels.load(folders):
        structure = Structure(*index_colors([sprite.pixels]))
        if sprite.pack in readers and structure.figures.all:
            inks = np.array([*structure.colors, (0, 0, 0, 0)], np.uint8)
            known = network.predict([inks[figure.picture] for figure in structure.figures.all], readers[sprite.pack])
            cases.append(Case(sprite, replace(structure, predict=lambda _, known=known: known)))
    return cases


def _kind_rows(case: Case, structure: Structure, kind: str) -> Rows:
    count = len(structure.figures.all)
    weight = THINGS_COUNT if case.sprite.kind == "thing" else 1
    return structure.kind_features, np.full(count, float(case.sprite.kind == kind)), np.full(count, weight / count)


def _piece_rows(case: Case, structure: Structure, wanted: np.ndarray) -> Rows:
    pieces = structure.pieces
    share = pieces.mean(case.at_pixels(structure, wanted))
    return structure.anchor_features, np.minimum(1, 1.5 * share), anchors.could_be_anchors(pieces) * 1.0


def eye_rows(case: Case, structure: Structure) -> Rows:
    features, answers, weights = _piece_rows(case, structure, case.sprite.mask("eye", "pupil"))
    return features, answers, weights * ~structure.is_thing[structure.pieces.any_of(structure.mosaic.figure)]


def anchor_rows(case: Case, structure: Structure) -> Rows:
    """A strand of hair, a patch of skin or a large piece is no anchor, and counts against one in full."""
    wanted = case.sprite.mask(*labels.FEATURES) | case.union(case.sprite.details)
    features, answers, weights = _piece_rows(case, structure, wanted)
    is_plain = structure.pieces.mean(case.at_pixels(structure, case.sprite.mask("hair", "skin", "legs", "shoes")))
    is_plain = np.maximum(is_plain, 15 * structure.pieces.size > len(structure.mosaic.color))
    return features, answers, weights * np.maximum(UNMARKED_COUNT, np.maximum(answers, is_plain))


def _part_shares(case: Case, structure: Structure, groups: np.ndarray, parts: tuple[str, ...]) -> np.ndarray:
    """How many pixels of each group are labelled as each part."""
    return sums(groups, np.column_stack([case.at_pixels(structure, case.sprite.mask(part)) for part in parts]))


def split_rows(case: Case, structure: Structure) -> Rows:
    """Right where the pixels are of the part that they lean to, and wrong where they are of their colour's main one."""
    splits = structure.splits
    counts = _part_shares(case, structure, splits.of_pixel, network.PARTS)
    rows = np.arange(len(counts))
    own, main = counts[rows, splits.part], counts[rows, splits.main[splits.color]]
    known = counts.sum(1)
    answers = (own + 0.25 * (known - own - main)) / np.maximum(1, known)
    return splits.features(structure.character_of_pixel), answers, splits.is_minor * np.sqrt(known) / 3


def _outline_rows(case: Case, structure: Structure, wanted: np.ndarray) -> Rows:
    known = case.at_pixels(structure, ~case.sprite.mask("unknown"))
    answers = means(structure.swatches.of_pixel, case.at_pixels(structure, wanted), known)
    weights = ~structure.is_anchor * np.minimum(1, sums(structure.swatches.of_pixel, known) / 8)
    return structure.outline_features, answers, weights


def outline_rows(case: Case, structure: Structure) -> Rows:
    return _outline_rows(case, structure, case.sprite.mask("outline") | case.painted_in(lambda ramp: ramp.outlines))


def shared_rows(case: Case, structure: Structure) -> Rows:
    return _outline_rows(case, structure, case.sprite.mask("outline"))


def link_rows(case: Case, structure: Structure) -> Rows:
    """The answer is the chance that a pixel of each swatch is of one labelled ramp."""
    masks = [ramp.mask for ramp in case.sprite.ramps]
    masks.append(case.sprite.mask("outline", *labels.FEATURES))
    counts = sums(structure.swatches.of_pixel, np.column_stack([case.at_pixels(structure, mask) for mask in masks]))
    known, (dark, pale) = counts.sum(1), structure.links
    shares = counts[:, :-1] / np.maximum(1, known)[:, None]
    weights = (known[dark] * known[pale]) ** 0.25 / 3 / np.sqrt(1 + len(dark) / 30)
    return structure.link_features, (shares[dark] * shares[pale]).sum(1), weights


def base_rows(case: Case, structure: Structure) -> Rows:
    swatches, ramp = structure.swatches, structure.ramp
    is_base = case.at_pixels(structure, case.painted_in(lambda ramp: [ramp.base] if ramp.base else []))
    answers = swatches.mean(is_base)
    is_judged = (np.bincount(ramp)[ramp] > 1) & (sums(ramp, answers)[ramp] > 0.5) & ~structure.is_anchor
    return structure.base_features, answers, is_judged * 1.0


def part_rows(case: Case, structure: Structure) -> Rows:
    counts = _part_shares(case, structure, structure.ramp[structure.swatches.of_pixel], (*MATERIALS, "other"))
    known = counts.sum(1)
    is_material = ~(structure.is_anchor | structure.is_outline)[structure.bases]
    answers = counts[:, :-1] / np.maximum(1, known)[:, None]
    weights = is_material * np.sqrt(known / len(structure.mosaic.color)) * 2
    return structure.part_features, answers.ravel(), weights.repeat(len(MATERIALS))


# Each step's features depend on the decisions of the steps before it.
STEPS = (
    {kind: partial(_kind_rows, kind=kind) for kind in ("character", "thing")},
    {"eye": eye_rows, "anchor": anchor_rows},
    {"split": split_rows},
    {"outline": outline_rows, "shared": shared_rows},
    {"link": link_rows},
    {"base": base_rows},
    {"part": part_rows},
)


def fit(inputs: np.ndarray, answers: np.ndarray, weights: np.ndarray, seed: int) -> Iterator[tuple[str, np.ndarray]]:
    """Minimise the log loss, which makes the probabilities calibrated."""
    middle = np.append(inputs.mean(0), 0)
    inputs = np.column_stack([inputs, np.ones(len(inputs))]) - middle
    width = inputs.shape[1]
    decay = np.concatenate([np.full(width * HIDDEN, DECAY), np.full(width - 1, DECAY / 10), [0], [DECAY] * HIDDEN])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        first, linear, last = (
            values[: width * HIDDEN].reshape(width, -1),
            values[-width - HIDDEN : -HIDDEN],
            values[-HIDDEN:],
        )
        hidden = np.maximum(0, inputs @ first)
        odds = inputs @ linear + hidden @ last
        error = weights * (expit(odds) - answers)
        slopes = [(inputs.T @ (error[:, None] * last * (hidden > 0))).ravel(), error @ inputs, error @ hidden]
        total = weights @ (np.logaddexp(0, odds) - answers * odds) + decay @ values**2 / 2
        return total, np.concatenate(slopes) + decay * values

    start = np.random.default_rng(seed).normal(0, 0.2, len(decay))
    values = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x
    hidden, output = values[: width * HIDDEN].reshape(width, -1), values[width * HIDDEN :]
    hidden[-1] -= middle @ hidden
    output[width - 1] -= middle @ output[:width]
    yield "hidden", np.rint(hidden * STEP) / STEP
    yield "output", np.rint(output * STEP) / STEP


def fit_all(cases: list[Case], seed: int) -> Scorers:
    weights: dict[str, np.ndarray] = {}
    scorers = Scorers(weights)
    structures = [case.structure(scorers) for case in cases]
    for step in STEPS:
        rows = defaultdict(list)
        for case, structure in zip(cases, structures):
            for decision, rows_of in step.items():
                features, answers, mass = rows_of(case, structure)
                rows[decision].append((table(features)[mass > 0], answers[mass > 0], mass[mass > 0]))
        for decision, found in rows.items():
            fitted = fit(*map(np.concatenate, zip(*found)), seed)
            weights |= {f"{decision}.{layer}": values for layer, values in fitted}
    return scorers


def cross_validate(cases: list[Case], seed: int, folds: int = 2) -> None:
    packs = sorted({case.sprite.pack for case in cases})
    results = []
    for fold in range(folds):
        scorers = fit_all([case for case in cases if case.sprite.pack not in packs[fold::folds]], seed)
        results += [(case.sprite, case.structure(scorers)) for case in cases if case.sprite.pack in packs[fold::folds]]
    report(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("art", nargs="+", type=Path, help="folders of the labelled sprites")
    parser.add_argument("--networks", nargs="+", type=Path, required=True)
    parser.add_argument("--measure", action="store_true", help="cross-validate by pack, and write nothing")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    options = parser.parse_args()
    cases = load_cases(options.art, options.networks)
    print(f"{len(cases)} sprites of {len({case.sprite.pack for case in cases})} packs")
    if options.measure:
        cross_validate(cases, options.seed)
    else:
        weights = fit_all(cases, options.seed).weights
        np.savez(options.output, **{name: (values * STEP).astype(np.int32) for name, values in weights.items()})


if __name__ == "__main__":
    main()
