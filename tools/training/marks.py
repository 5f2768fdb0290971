"""Scores the network alone on labelled examples, before any token is made of what it says."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from canvases import ALPHA, DETAIL, PART, TONE, YES, Example, part_bits
from numpy.typing import NDArray
from skimage.measure import label

from pxl.analysis.network import KINDS, Prediction

GROUPS = {"skin": ("skin",), "hair or hat": ("hair", "hat"), "shirt": ("shirt",), "legs": ("legs",)}
WORN = ("skin", "hair", "hat", "eye", "shirt", "legs", "shoes", "cloak")


def marks(examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
    """Each pixel gets its likeliest part, and is a detail if that is likelier than not."""
    found = defaultdict(list)
    for example, prediction in zip(examples, predictions):
        canvas = example.canvas
        painted, truth = canvas[..., ALPHA] > 0, canvas[..., PART]
        given = np.where(painted, 1 << prediction.parts.argmax(axis=2), 0)
        found[f"kind of {example.kind}"].append(KINDS[prediction.kind.argmax()] == example.kind)
        if example.kind == "thing":
            found["things not taken for characters"].append(prediction.kind[0] < 0.5)
        else:
            eyes, given_eyes = truth == part_bits("eye"), given == part_bits("eye")
            found[f"eye recall of {example.kind}"] += _hits(eyes, given_eyes)
            found[f"eye precision of {example.kind}"] += _hits(given_eyes, eyes)
        details, given_details = canvas[..., DETAIL] == YES, prediction.detail > 0.5
        found["detail recall"] += _hits(details, given_details)
        found["detail precision"] += _hits(given_details, details)
        found["tone"].append((canvas[..., TONE] >> prediction.tones.argmax(axis=2) & 1)[painted].mean())
        if example.kind != "character":
            continue
        known = np.isin(truth, [part_bits(part) for part in (*WORN, "item")])
        for group, parts in GROUPS.items():
            wanted, chosen = (known & (bits & part_bits(*parts) > 0) for bits in (truth, given))
            if wanted.sum() >= 4:
                found[f"overlap of {group}"].append((wanted & chosen).sum() / (wanted | chosen).sum())
        if (named := known & (given & part_bits(*WORN) > 0)).any():
            found["right"].append((given == truth)[named].mean())
    means = {name: float(np.mean(values)) for name, values in sorted(found.items()) if values}
    return means | {"named": float(np.mean([mean for name, mean in means.items() if name.startswith("overlap")]))}


def _hits(mask: NDArray[np.bool_], other: NDArray[np.bool_]) -> list[bool]:
    """For each piece of the mask, whether the other has a pixel in it."""
    pieces, count = label(mask, connectivity=2, return_num=True)
    return [bool(other[pieces == number].any()) for number in range(1, count + 1)]


def best_temperatures(examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, float]:
    """For each head, the further temperature that makes the labels likeliest. It is 1 for a calibrated head."""
    cases = defaultdict(list)
    for example, prediction in zip(examples, predictions):
        painted = example.canvas[..., ALPHA] > 0
        answers, detail = example.canvas[painted], prediction.detail[painted]
        if example.kind == "character":
            cases["parts"].append((prediction.parts[painted], answers[:, PART]))
        cases["tones"].append((prediction.tones[painted], answers[:, TONE]))
        cases["detail"].append((np.column_stack([1 - detail, detail]), answers[:, DETAIL]))
        cases["kind"].append((prediction.kind[None], np.array([1 << KINDS.index(example.kind)])))
    tried = np.arange(0.7, 2.55, 0.1)
    losses = {head: [np.mean([_loss(*case, t) for case in cases[head]]) for t in tried] for head in cases}
    return {head: round(float(tried[np.argmin(loss)]), 1) for head, loss in losses.items()}


def _loss(probabilities: NDArray[np.float64], answers: NDArray[np.int16], temperature: float) -> float:
    odds = probabilities ** (1 / temperature)
    right = answers[:, None] >> np.arange(odds.shape[1]) & 1
    return float(-np.log((odds * right).sum(axis=1) / odds.sum(axis=1)).mean())
