"""Telling eyes and other details from texture, piece by piece."""

import numpy as np

from pxl.analysis.mosaic import Indexes, means, number_rows, sums
from pxl.analysis.pieces import DETAIL, EYE, MOUTH, OUTLINE, SKIN, TONE_COLUMNS, Patches
from pxl.analysis.scorers import Features, log_odds
from pxl.color.oklab import Floats
from pxl.geometry.flood import label
from pxl.geometry.mask import Bits
from pxl.semantics.asset import DEFAULT_CONFIDENCE

NO_EYE, ONLY, LEFT, RIGHT = range(4)


def could_be_anchors(pieces: Patches) -> Bits:
    """The pieces worth scoring: small for their figure, and solid."""
    mosaic = pieces.mosaic
    figure_size = mosaic.figure_size[pieces.any_of(mosaic.figure)]
    is_small = (pieces.size <= np.maximum(3, figure_size // 6)) & (2 * pieces.size < figure_size)
    is_solid = np.array(mosaic.colors)[pieces.color, 3] >= 128
    candidates: Bits = is_small & is_solid
    return candidates


def anchor_features(pieces: Patches, kinds: Floats) -> Features:
    """`kinds` gives the probability of each kind, for each figure."""
    mosaic, beliefs, (piece, other, edges) = pieces.mosaic, pieces.beliefs, pieces.contacts
    figure = pieces.any_of(mosaic.figure)
    left, top, right, bottom = pieces.sides
    first_row = np.array(mosaic.boxes)[figure, 1]
    same_color = number_rows(figure, pieces.color)
    same_rows = number_rows(same_color, top - first_row, bottom - top, pieces.size)
    is_paired = np.bincount(same_rows)[same_rows] == 2
    heads = beliefs[:, [EYE, DETAIL]]
    best = np.zeros((len(kinds), 2))
    np.maximum.at(best, figure, heads)
    apart = np.linalg.norm(pieces.lab[piece] - pieces.lab[other], axis=1)
    tints_apart = np.hypot(*(pieces.lab[piece, 1:] - pieces.lab[other, 1:]).T)
    nearest = np.full(pieces.count, 0.4)
    np.minimum.at(nearest, piece, apart)
    longest = np.zeros(pieces.count)
    np.maximum.at(longest, piece, edges)
    return {
        "eye, detail, mouth": log_odds(beliefs[:, [EYE, DETAIL, MOUTH]]),
        "against the figure's best": heads / (best[figure] + 0.02),
        "with its partner": log_odds(means(same_rows, heads)[same_rows]),
        "of all its colour": log_odds(means(same_color, heads, pieces.size)[same_color]),
        "of its surround": pieces.around(beliefs[other][:, [EYE, DETAIL, SKIN, OUTLINE]]),
        "tones": beliefs[:, TONE_COLUMNS],
        "kind": kinds[figure],
        "paired": is_paired,
        # The outline contrasts with everything, so it is left out.
        "contrast": pieces.around(np.minimum(apart, 0.35) / 0.35, 1.01 - beliefs[other, OUTLINE]),
        "contrast of tint": pieces.around(np.minimum(tints_apart, 0.15) / 0.15, 1.01 - beliefs[other, OUTLINE]),
        "nearest beside it": nearest / 0.3,
        "all of its colour": pieces.size * (1 + is_paired) / sums(same_color, pieces.size)[same_color],
        "set in one piece": longest / np.maximum(1, pieces.border),
        "on the rim": pieces.mean(mosaic.on_rim),
        "pieces of its colour": np.log(np.bincount(same_color)[same_color] - is_paired) / 2,
        "share of its colour": np.minimum(
            1, 5 * sums(same_color, pieces.size)[same_color] / mosaic.figure_size[figure]
        ),
        "size": np.log(pieces.size) / 2,
        "size of the figure": np.log(mosaic.figure_size[figure] / 250) / 2,
        "elongated": np.abs(np.log((right - left) / (bottom - top))),
        "lightness": pieces.lab[:, 0],
        "chroma": np.hypot(*pieces.lab[:, 1:].T) / 0.2,
        "down": pieces.mean(mosaic.down),
        "aside": np.abs(2 * pieces.mean(mosaic.across) - 1),
    }


def steadied(pieces: Patches, of_figure: Indexes, probability: Floats) -> Floats:
    """Like pieces in a character's other frames have a say, so that an eye does not come and go, nor a speck."""
    if len(of_figure) == of_figure.max() + 1:
        return probability
    left, _, right, _ = pieces.sides
    figure = pieces.any_of(pieces.mosaic.figure)
    characters = of_figure[figure]
    is_possible = probability >= DEFAULT_CONFIDENCE / 4
    alike = number_rows(characters, pieces.color, np.minimum(pieces.size, 255), right - left, is_possible)
    color = number_rows(characters, pieces.color, is_possible)

    def frames_with(groups: Indexes) -> Indexes:
        first = np.unique(number_rows(groups, figure), return_index=True)[1]
        return np.bincount(groups[first])[groups]

    probability = probability + (1 - 1 / frames_with(alike)) * (means(alike, probability)[alike] - probability)
    # Seen from four sides, a character shows any true detail in a quarter of its frames.
    steady: Floats = (probability * np.minimum(1, 4 * frames_with(color) / frames_with(characters))).round(4)
    return steady


def eye_sides(pieces: Patches, characters: Indexes, confidence: Floats, least: float) -> Indexes:
    """For each piece: NO_EYE, or which of its figure's eyes it is part of. Only the surest two are eyes."""
    mosaic, sides = pieces.mosaic, np.full(pieces.count, NO_EYE)
    is_eye = (confidence >= least) & (confidence > 0)
    if not is_eye.any():
        return sides
    labels, _ = label(mosaic.spread(is_eye[pieces.of_pixel]) > 0, corners=True)
    eye_of = pieces.any_of(labels[mosaic.painted])
    members = np.flatnonzero(is_eye)
    figure, eyes = pieces.any_of(mosaic.figure), dict[int, list[int]]()
    for piece in members[np.argsort(-confidence[members], kind="stable")].tolist():
        found = eyes.setdefault(figure[piece], [])
        if len(found) < 2 and eye_of[piece] not in found:
            found.append(eye_of[piece])
    across = means(eye_of, pieces.mean(mosaic.across), pieces.size).round(6)
    side_of = np.full(len(across), NO_EYE)
    for found in eyes.values():
        side_of[sorted(found, key=lambda eye: across[eye])] = [LEFT, RIGHT] if len(found) == 2 else ONLY
    sides = side_of[eye_of]
    # In a side view of a character that has two, the one eye is named for where it lies.
    is_one_of_two = (sides == ONLY) & np.isin(characters, characters[sides == LEFT])
    return np.where(is_one_of_two, np.where(across[eye_of] < 0.5, LEFT, RIGHT), sides)
