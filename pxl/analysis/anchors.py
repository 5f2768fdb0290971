"""Telling details (eyes, buttons) from texture, piece by piece."""

from typing import NamedTuple

import numpy as np

from pxl.analysis.mosaic import EMPTY, Indexes
from pxl.analysis.pieces import Pieces
from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits, same_bits

# The log-odds that a piece is a detail, from a logistic fit to model-labelled sprites (see docs/import.md).
WEIGHTS = {
    "bias": -3.9, "contrast": 3.7, "nested": 2.1, "same_ramp": -0.5, "shading": -0.6, "paired": 1.0, "vivid": 1.4,
    "white": 1.1, "exposed": -0.3, "many": -0.4, "major": -2.7, "speck": -0.8, "size": -0.2, "large": -0.7,
    "long": -1.2, "aside": -0.4, "low": -2.4,
}  # fmt: skip
# Losing an eye costs more than keeping a speck, so a piece counts from odds well under even.
_EVEN = -1.6
DEFAULT_CONFIDENCE = 0.7


class Pairs(NamedTuple):
    """Pieces of one colour, side by side in one figure."""

    partner: Indexes  # Each piece's partner, or -1.
    is_exact: Bits  # On the same rows, and equal or mirrored.


def small_enough(pieces: Pieces) -> Bits:
    """The pieces that could be details: small for their figure, and no stretch of its outline."""
    is_outline = pieces.is_ink[pieces.color] & (pieces.around(pieces.contacts[1] == EMPTY) > 0)
    is_small = (pieces.size <= np.clip(0.16 * pieces.figure_size, 3, 400)) & (2 * pieces.size < pieces.figure_size)
    is_faint = np.array(pieces.mosaic.colors)[pieces.color, 3] < 128
    candidates: Bits = is_small & ~(is_outline | is_faint)
    return candidates


def find_pairs(pieces: Pieces, candidates: Bits) -> Pairs:
    partner, is_exact = np.full(pieces.count, -1), np.zeros(pieces.count, bool)
    order = np.flatnonzero(candidates)
    order = order[np.lexsort((pieces.left[order], pieces.top[order], pieces.color[order], pieces.figure[order]))]
    width, span = pieces.right - pieces.left + 1, pieces.figure_box[2] - pieces.figure_box[0] + 1
    middle = (pieces.figure_box[0] + pieces.figure_box[2]) / 2
    offers = []
    for step in range(1, 7):  # Sorted by row, pairs lie close together.
        a, b = order[:-step], order[step:]
        gap = np.maximum(pieces.left[b] - pieces.right[a], pieces.left[a] - pieces.right[b]) - 1
        drop = np.abs(pieces.top[a] - pieces.top[b]) + np.abs(pieces.bottom[a] - pieces.bottom[b])
        small, large = np.minimum(pieces.size[a], pieces.size[b]), np.maximum(pieces.size[a], pieces.size[b])
        fits = (pieces.color[a] == pieces.color[b]) & (pieces.figure[a] == pieces.figure[b]) & (gap >= 1)
        fits &= (gap <= np.minimum(0.6 * span[a], 8 + 4 * width[a])) & (drop <= (large > 2)) & (3 * small >= large)
        off_centre = np.abs((pieces.left[a] + pieces.right[a] + pieces.left[b] + pieces.right[b]) / 4 - middle[a])
        cost = 10 * (drop + (small != large) + (width[a] != width[b])) + np.minimum(9, off_centre + 0.1 * gap)
        offers.append(np.column_stack([cost, a, b])[fits])
    table = np.concatenate(offers)
    for cost, first, second in table[table[:, 0].argsort(kind="stable")].tolist():
        one, other = int(first), int(second)
        if partner[one] < 0 and partner[other] < 0:
            partner[one], partner[other] = other, one
            is_exact[one] = is_exact[other] = cost < 10 and _mirrors(pieces, one, other)
    return Pairs(partner, is_exact)


def _mirrors(pieces: Pieces, one: int, other: int) -> bool:
    if pieces.size[one] <= 2:
        return True
    a, b = pieces.bits(one), pieces.bits(other)
    return same_bits(a, b) or same_bits(a, b[:, ::-1])


def detail_features(pieces: Pieces, pairs: Pairs, ramp_of: Indexes) -> dict[str, Floats]:
    mosaic, (piece, beside, edges) = pieces.mosaic, pieces.contacts
    painted, lab = beside >= 0, mosaic.lab[pieces.color]
    apart = mosaic.apart[pieces.color[piece], np.maximum(beside, 0)]
    kinds = pieces.figure * len(mosaic.colors) + pieces.color
    _, kind, alike = np.unique(kinds, return_inverse=True, return_counts=True)
    left, top, right, bottom = pieces.figure_box
    down = (pieces.top + pieces.bottom - 2 * top + 1) / (2 * (bottom - top + 1))
    width, height = pieces.right - pieces.left + 1, pieces.bottom - pieces.top + 1
    is_ink, is_paired = pieces.is_ink[pieces.color], pairs.partner >= 0
    same_ramp = pieces.around(
        ramp_of[np.maximum(beside, 0)] == ramp_of[pieces.color[piece]], painted & ~pieces.is_ink[beside]
    )
    return {
        "bias": np.ones(pieces.count),
        # Against what lies round it. The outline contrasts with everything, so it is left out.
        "contrast": pieces.around(np.minimum(apart, 0.35) / 0.35, painted & ~pieces.is_ink[beside]),
        "nested": pieces.around(edges / np.bincount(piece, edges, pieces.count)[piece] * painted),
        # A step of the ramp that surrounds it is shading, above all where that is all its colour does.
        "same_ramp": same_ramp,
        "shading": same_ramp
        * np.minimum(1, pieces.size * (1 + is_paired) / mosaic.counts[pieces.color] * len(mosaic.boxes)),
        "paired": is_paired * 1.0,
        "vivid": np.hypot(lab[:, 1], lab[:, 2]) / 0.2,
        "white": (lab[:, 0] > 0.9) * 1.0,
        "exposed": np.minimum(1, 4 * pieces.around(~painted)),
        "many": np.log(np.maximum(1, alike[kind] - is_paired - is_ink)),
        "major": np.minimum(1, 5 * np.bincount(kind, pieces.size)[kind] / pieces.figure_size) * ~is_ink,
        "speck": (pieces.size == 1) * 1.0,
        "size": np.log(pieces.size),
        "large": np.minimum(1, 8 * pieces.size / pieces.figure_size),
        "long": np.maximum(0, np.log(np.maximum(width, height) / 3 / np.minimum(width, height))),
        "aside": np.abs(pieces.left + pieces.right - left - right) / (right - left + 1),
        "low": np.maximum(0, down - 0.6) / 0.4,
    }


def detail_confidence(pieces: Pieces, pairs: Pairs, candidates: Bits, ramp_of: Indexes) -> Floats:
    """How sure it is that each piece is a detail, on a scale where DEFAULT_CONFIDENCE is the line."""
    features = detail_features(pieces, pairs, ramp_of)
    odds = sum((WEIGHTS[name] * sign for name, sign in features.items()), np.zeros(pieces.count)) - _EVEN
    # The plain case: under four pixels, all but alone in its colour, and set in one other.
    is_isolated = (pieces.size < 4) & (features["many"] == 0) & (features["nested"] == 1) & (features["contrast"] > 0.3)
    odds = np.where(is_isolated, np.maximum(odds, 0.5), odds)
    # What lies in a detail and stands out from it is one too: a pupil in its eye.
    is_inner = pieces.beside(candidates & (odds >= 0)) >= 0.5
    odds += 1.5 * (is_inner & (features["contrast"] > 0.7))
    odds = np.where(pairs.partner >= 0, (odds + odds[pairs.partner]) / 2, odds)
    if len(pieces.mosaic.boxes) > 1:
        # Like pieces in other frames have a say, so that an eye does not come and go.
        shapes = np.column_stack([pieces.color, pieces.size, pieces.right - pieces.left, odds > -2])
        kind = np.unique(shapes, axis=0, return_inverse=True)[1].ravel()
        odds = (odds + (np.bincount(kind, odds) / np.bincount(kind))[kind]) / 2
    lead = np.log(DEFAULT_CONFIDENCE / (1 - DEFAULT_CONFIDENCE))
    confidence: Floats = (candidates * np.minimum(0.99, 1 / (1 + np.exp(-odds - lead)))).round(4)
    return confidence
