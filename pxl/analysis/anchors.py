"""Telling eyes and other details from texture, piece by piece."""

import numpy as np

from pxl.analysis.mosaic import Indexes, first_of_each_group, group_numbers, means_by_group
from pxl.analysis.pieces import Patches
from pxl.analysis.predictions import DETAIL, EYE
from pxl.color.oklab import Floats
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import Bits
from pxl.semantics.asset import DEFAULT_CONFIDENCE

NO_EYE, ONLY, LEFT, RIGHT = range(4)  # ONLY is the eye of a figure that shows just one.
_ODDS_BESIDE_AN_EYE = 30
_SURELY_A_DETAIL = 0.8
_ALWAYS_SMALL = 3  # A piece of up to this many pixels is small in any figure.
_LARGEST_SHARE_DIVISOR = 6  # A larger anchor covers at most a sixth of its figure.
_SOLID_ALPHA = 128
_LEAST_CONTRAST = 0.02  # In OKLab.
_LARGEST_GLINT = 6  # A piece of more pixels that touches a larger piece of its own ramp is more likely shading.
# A colour is plain if its pixels are on average less likely than this to be details. A detail in such a colour
# needs an extra token, so it must be surer than one that has a colour of its own.
_PLAIN_COLOR = 0.25
_DETAIL_ODDS_IN_PLAIN_COLOR = 0.3
_DETAIL_ODDS = 0.5  # On held-out packs, these two factors best balance missed details against false ones.
_LEAST_PLAUSIBLE = DEFAULT_CONFIDENCE / 4
_LARGEST_SIZE_COMPARED = 255
_VIEWS = 4  # A character is seen from up to four sides.


def could_be_anchors(pieces: Patches) -> Bits:
    """Return which pieces may be anchors: those that are small for their figure, solid, and can be seen."""
    mosaic = pieces.mosaic
    figure_size = mosaic.figure_size[pieces.from_any_pixel(mosaic.figure)]
    largest = np.maximum(_ALWAYS_SMALL, figure_size // _LARGEST_SHARE_DIVISOR)
    is_small = (pieces.size <= largest) & (pieces.size < figure_size / 2)
    alpha = np.array(mosaic.colors)[pieces.color, 3]
    piece, neighbour, _ = pieces.contacts
    contrast = np.linalg.norm(pieces.lab[piece] - pieces.lab[neighbour], axis=1).round(6)
    can_be_seen = (pieces.highest_of_contacts(contrast) >= _LEAST_CONTRAST) | (pieces.mean(mosaic.on_rim) > 0)
    candidates: Bits = is_small & (alpha >= _SOLID_ALPHA) & can_be_seen
    return candidates


def scale_odds(probability: Floats, factor: Floats | float) -> Floats:
    """Return the probability whose odds are `factor` times those of `probability`."""
    return (factor * probability / (1 + (factor - 1) * probability)).round(4)


def eye_probability(pieces: Patches) -> Floats:
    """Return each piece's probability of being part of an eye. It is raised for a detail that touches an eye."""
    predicted = pieces.predicted[:, EYE]
    _, neighbour, _ = pieces.contacts
    best_neighbour = pieces.highest_of_contacts(predicted[neighbour])
    is_detail = pieces.predicted[:, DETAIL].round(6) >= _SURELY_A_DETAIL
    raised = np.minimum(best_neighbour, scale_odds(predicted, _ODDS_BESIDE_AN_EYE))
    return np.where(is_detail, np.maximum(predicted, raised), predicted)


def detail_probability(pieces: Patches, colors: Patches, same_ramp: Floats) -> Floats:
    """Return each piece's probability of being a detail. `colors` has a patch for each colour of each character.

    `same_ramp` has, for each of `pieces.contacts`, the probability that its two colours share a ramp.
    """
    is_plain_color = colors.predicted[:, DETAIL].round(6) < _PLAIN_COLOR
    has_plain_color = pieces.from_any_pixel(is_plain_color[colors.of_pixel])
    odds_factor = np.where(has_plain_color, _DETAIL_ODDS_IN_PLAIN_COLOR, _DETAIL_ODDS)
    probability = scale_odds(pieces.predicted[:, DETAIL], odds_factor)

    piece, neighbour, _ = pieces.contacts
    is_neighbour_larger = pieces.size[neighbour] > pieces.size[piece]
    shading_chance = pieces.highest_of_contacts(same_ramp * is_neighbour_larger)
    probability *= np.where(pieces.size > _LARGEST_GLINT, 1 - shading_chance, 1)
    return probability


def smooth_across_figures(pieces: Patches, character_of_figure: Indexes, probability: Floats) -> Floats:
    """Move each piece's probability towards the mean of similar pieces in its character's other figures.

    This stops an eye from being found in one frame and missed in the next.
    """
    character_count = character_of_figure.max() + 1
    if character_count == len(character_of_figure):  # No character has a second figure.
        return probability
    left, _, right, _ = pieces.sides
    figure = pieces.from_any_pixel(pieces.mosaic.figure)
    character = character_of_figure[figure]
    is_plausible = probability >= _LEAST_PLAUSIBLE
    size = np.minimum(pieces.size, _LARGEST_SIZE_COMPARED)
    # Pieces are in one group if they agree in all of these values.
    shape_group = group_numbers(character, pieces.color, size, right - left, is_plausible)
    color_group = group_numbers(character, pieces.color, is_plausible)

    def figure_count(groups: Indexes) -> Indexes:
        """Return, for each piece, how many figures have a piece of its group."""
        one_piece_per_figure = first_of_each_group(group_numbers(groups, figure))
        figures_in_group = np.bincount(groups[one_piece_per_figure])
        return figures_in_group[groups]

    group_mean = means_by_group(shape_group, probability)[shape_group]
    weight_of_mean = 1 - 1 / figure_count(shape_group)  # It is 0 for one figure, and nears 1 for many.
    probability = probability + weight_of_mean * (group_mean - probability)
    # A colour that shows in too few of the character's figures is more likely a stray speck.
    figures_of_character = figure_count(character)
    expected_figures = figures_of_character / _VIEWS  # A true detail shows from at least one side.
    commonness = np.minimum(1, figure_count(color_group) / expected_figures)
    smoothed: Floats = (probability * commonness).round(4)
    return smoothed


def eye_sides(pieces: Patches, character_of_piece: Indexes, confidence: Floats, min_confidence: float) -> Indexes:
    """Return NO_EYE, ONLY, LEFT or RIGHT for each piece. Only the two surest eyes of a figure count."""
    mosaic = pieces.mosaic  # It is one grid that holds all the figures side by side.
    is_eye = (confidence >= min_confidence) & (confidence > 0)  # The minimum may be 0.
    if not is_eye.any():
        return np.full(pieces.count, NO_EYE)
    # Eye pieces that touch each other, such as a pupil and its white, form one eye. The eyes are numbered from 1.
    is_eye_pixel = is_eye[pieces.of_pixel]
    eye_numbers, _ = number_pieces(mosaic.to_grid(is_eye_pixel) > 0, corners=True)
    eye_of_pixel = eye_numbers[mosaic.painted]
    eye_of_piece = pieces.from_any_pixel(eye_of_pixel)
    figure_of_piece = pieces.from_any_pixel(mosaic.figure)

    eye_pieces = np.flatnonzero(is_eye)
    surest_first = eye_pieces[np.argsort(-confidence[eye_pieces], kind="stable")]
    eyes_by_figure: dict[int, list[int]] = {}
    for piece in surest_first.tolist():
        eyes = eyes_by_figure.setdefault(figure_of_piece[piece], [])
        if len(eyes) < 2 and eye_of_piece[piece] not in eyes:
            eyes.append(eye_of_piece[piece])

    # This is the centre of each eye, from 0 at the left of its figure to 1 at the right.
    x_of_eye = means_by_group(eye_of_pixel.astype(np.intp), mosaic.relative_x).round(6)
    side_of_eye = np.full(len(x_of_eye), NO_EYE)
    for eyes in eyes_by_figure.values():
        eyes.sort(key=lambda eye: x_of_eye[eye])
        side_of_eye[eyes] = [LEFT, RIGHT] if len(eyes) == 2 else ONLY
    sides = side_of_eye[eye_of_piece]

    # A character with two eyes shows only one in a side view. That eye is named for the half in which it lies.
    characters_with_a_pair = character_of_piece[(sides == LEFT) | (sides == RIGHT)]
    has_two_eyes = np.isin(character_of_piece, characters_with_a_pair)
    half = np.where(x_of_eye[eye_of_piece] < 0.5, LEFT, RIGHT)
    return np.where((sides == ONLY) & has_two_eyes, half, sides)
