"""Deciding each pixel's part. A colour serves one part in every frame, unless the network is sure of a second."""

import numpy as np

from pxl.analysis.mosaic import Indexes, means, number_rows, sums
from pxl.analysis.pieces import Patches
from pxl.color.oklab import Floats

# A token too many is a chore to correct. So a second part must put right this share of the character, by the
# network's own reckoning, and its pixels must be this much likelier to have it than the colour's main part.
_LEAST_GAIN = 0.004
_LEAST_LEAD = 0.25
_EDGES_PER_PIXEL = 0.4  # In a piece's vote, each of its own pixels counts as this many edges with its neighbours.
_OWN_SAY = 0.25  # How much a pixel's own probabilities count against those of its piece.


def evened_out(probabilities: Floats, pieces: Patches, are_shades: Floats) -> Floats:
    """Each pixel's chances of the parts, drawn towards those of its piece and of the shades that touch that piece.

    `are_shades` has, for each of the pieces' contacts, the probability that its two colours are of one ramp.
    """
    piece, beside, edges = pieces.contacts
    own = pieces.mean(probabilities)
    voters = np.append(np.arange(pieces.count), piece)
    weights = np.append(_EDGES_PER_PIXEL * pieces.size, edges * are_shades)
    of_pieces = means(voters, np.vstack([own, own[beside]]), weights)
    evened: Floats = _OWN_SAY * probabilities + (1 - _OWN_SAY) * of_pieces[pieces.of_pixel]
    return evened


def choose_parts(probabilities: Floats, colors: Indexes, shares: Floats) -> Indexes:
    """Each array has a row for each pixel: its chance of each part, its character's colour, and its weight.

    The weights of a character's pixels add up to 1 at most.
    """
    pixels = np.arange(len(colors))
    main = sums(colors, probabilities * (shares + 1e-9)[:, None]).round(12).argmax(axis=1)[colors]
    likeliest = probabilities.argmax(axis=1)
    lead = probabilities[pixels, likeliest] - probabilities[pixels, main]
    splits = number_rows(colors, likeliest)
    is_worth_a_token = sums(splits, lead * shares).round(6) >= _LEAST_GAIN
    is_sure = means(splits, lead).round(6) >= _LEAST_LEAD
    is_kept = (is_worth_a_token & is_sure)[splits]

    is_open = np.zeros((colors.max() + 1, probabilities.shape[1]), bool)
    is_open[colors, main] = True
    is_open[colors[is_kept], likeliest[is_kept]] = True
    parts: Indexes = ((probabilities + 1e-6) * is_open[colors]).argmax(axis=1)
    return parts
