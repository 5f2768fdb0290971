"""Telling eyes and other details from texture, piece by piece."""

import numpy as np

from pxl.analysis.beliefs import DETAIL, EYE
from pxl.analysis.mosaic import Indexes, means, number_rows
from pxl.analysis.pieces import Patches
from pxl.color.oklab import Floats
from pxl.geometry.flood import label
from pxl.geometry.mask import Bits
from pxl.semantics.asset import DEFAULT_CONFIDENCE

NO_EYE, ONLY, LEFT, RIGHT = range(4)
_ODDS_BESIDE_AN_EYE = 8
_SURELY_A_DETAIL = 0.8


def could_be_anchors(pieces: Patches) -> Bits:
    """The pieces that may be anchors: small for their figure, and solid."""
    mosaic = pieces.mosaic
    figure_size = mosaic.figure_size[pieces.any_of(mosaic.figure)]
    is_small = (pieces.size <= np.maximum(3, figure_size // 6)) & (2 * pieces.size < figure_size)
    is_solid = np.array(mosaic.colors)[pieces.color, 3] >= 128
    candidates: Bits = is_small & is_solid
    return candidates


def favoured(probability: Floats, factor: Floats | float) -> Floats:
    """The probability whose odds are this many times as good."""
    return (factor * probability / (1 + (factor - 1) * probability)).round(4)


def whole_eyes(pieces: Patches) -> Floats:
    """For each piece, the probability that it is part of an eye. A detail beside a sure pupil is likelier to be."""
    own = pieces.beliefs[:, EYE]
    piece, beside, _ = pieces.contacts
    surest_beside = np.zeros(pieces.count)
    np.maximum.at(surest_beside, piece, own[beside])
    is_detail = pieces.beliefs[:, DETAIL].round(6) >= _SURELY_A_DETAIL
    beside_an_eye = np.minimum(surest_beside, favoured(own, _ODDS_BESIDE_AN_EYE))
    probability: Floats = np.maximum(own, beside_an_eye * is_detail)
    return probability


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
