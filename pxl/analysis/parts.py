"""Deciding each pixel's part. A colour serves one part in every frame, unless the network is sure of a second."""

import numpy as np

from pxl.analysis.mosaic import Indexes, group_numbers, means_by_group, sums_by_group
from pxl.analysis.pieces import Patches
from pxl.color.oklab import Floats

# An extra token is a chore to correct. So a colour gets a second part only if the network expects that to correct
# this share of the character's pixels, and finds the second part this much likelier for them than the main part.
_LEAST_GAIN = 0.004
_LEAST_LEAD = 0.25
_EDGES_PER_PIXEL = 0.4  # In a piece's average, each of its own pixels counts as this many edges with its neighbours.
_PIXEL_WEIGHT = 0.25  # A pixel's own probabilities have this weight, and those of its piece have the rest.


def smooth_parts(probabilities: Floats, pieces: Patches, same_ramp: Floats) -> Floats:
    """Blend each pixel's part probabilities with those of its piece, and of the shades that touch that piece.

    `same_ramp` has, for each of `pieces.contacts`, the probability that its two colours share a ramp.
    """
    piece_of_contact, neighbour_of_contact, edges = pieces.contacts
    of_piece = pieces.mean(probabilities)
    # Each piece's result is a weighted mean of several rows: its own, and one for each of its neighbours.
    piece_of_row = np.append(np.arange(pieces.count), piece_of_contact)
    rows = np.vstack([of_piece, of_piece[neighbour_of_contact]])
    weights = np.append(_EDGES_PER_PIXEL * pieces.size, edges * same_ramp)
    with_neighbours = means_by_group(piece_of_row, rows, weights)
    smoothed: Floats = _PIXEL_WEIGHT * probabilities + (1 - _PIXEL_WEIGHT) * with_neighbours[pieces.of_pixel]
    return smoothed


def choose_parts(probabilities: Floats, colors: Indexes, weights: Floats) -> Indexes:
    """Return each pixel's part: the likeliest of the parts that its colour is allowed.

    Each array has a row for each pixel. `colors` are numbered separately for each character, and the `weights` of a
    character's pixels add up to at most 1.
    """
    pixels = np.arange(len(colors))
    positive_weights = weights + 1e-9  # This lets a colour whose weights are all 0 have a main part too.
    weighted = probabilities * positive_weights[:, None]
    totals_by_color = sums_by_group(colors, weighted).round(12)  # Rounding makes every platform break ties alike.
    main_part = totals_by_color.argmax(axis=1)[colors]  # For each pixel, the likeliest part of its colour as a whole.
    likeliest = probabilities.argmax(axis=1)
    lead = probabilities[pixels, likeliest] - probabilities[pixels, main_part]
    groups = group_numbers(colors, likeliest)  # A group's pixels have the same colour and the same likeliest part.
    is_worth_a_token = sums_by_group(groups, lead * weights).round(6) >= _LEAST_GAIN
    is_sure = means_by_group(groups, lead).round(6) >= _LEAST_LEAD
    has_second_part = (is_worth_a_token & is_sure)[groups]

    is_allowed = np.zeros((colors.max() + 1, probabilities.shape[1]), bool)  # It is indexed by colour and part.
    is_allowed[colors, main_part] = True
    is_allowed[colors[has_second_part], likeliest[has_second_part]] = True
    parts: Indexes = np.where(is_allowed[colors], probabilities, -np.inf).argmax(axis=1)
    return parts
