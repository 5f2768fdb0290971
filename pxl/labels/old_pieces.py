"""Opening the corrections that version 0.2.0 stored in a palette's `pieces`. `pxl label` turns them into labels."""

from itertools import chain
from operator import itemgetter

import numpy as np

from pxl.geometry.flood import pieces
from pxl.geometry.mask import Ints, Mask
from pxl.semantics.palette import Mark, Palette

_NEAR = 1.5  # A piece is the marked one if the pixels of each lie this near to the other's, on average.
_SAMPLES = 500  # At most this many pixels of a mask are used to measure a distance.


def with_pieces(tokens: Ints, palette: Palette) -> Ints:
    """Apply the palette's marks, each of which is a saved shape with its token, and return the new map.

    Each piece takes the token of the nearest mark of its colour. A mark that fits exactly takes its own pixels.
    """
    result = tokens.copy()
    for color in dict.fromkeys(palette.colors[mark.token] for mark in palette.marks):
        indexes = [palette.indexes[name] for name in palette.tokens_by_color[color]]
        color_mask = Mask.of(np.isin(tokens, indexes))
        marks = [mark for mark in palette.marks if palette.colors[mark.token] == color]
        placed = [(mark.token, _placed(mark, tokens, color_mask)) for mark in marks]
        token_masks = [Mask.of(tokens == index) for index in indexes if index in tokens]
        for piece in chain.from_iterable(map(pieces, token_masks)):
            distances = [(_distance(piece, shape), token) for token, shape in placed]
            # Of two marks that are as near, the later counts.
            distance, token = min(reversed(distances), key=itemgetter(0))
            if distance <= _NEAR:
                result[piece.box.slices][piece.bits] = palette.indexes[token]
        pieces_of_color = list(pieces(color_mask)) if color_mask else []  # Such a piece may hold several tokens.
        for token, shape in placed:
            if shape in pieces_of_color:
                result[shape.box.slices][shape.bits] = palette.indexes[token]
    return result


def _placed(mark: Mark, tokens: Ints, color_mask: Mask) -> Mask:
    """The mark at its saved position, or shifted by how far the figure's feet have moved, whichever fits better."""
    figure = Mask.of(tokens >= 0).box
    old_x, old_y = mark.feet
    new_x, new_y = (figure.left + figure.right) // 2, figure.bottom
    moved = mark.shape.moved(new_x - old_x, new_y - old_y)
    return max((mark.shape, moved), key=lambda shape: len(shape & color_mask))


def _distance(first_mask: Mask, second_mask: Mask) -> float:
    """Return the mean distance from a pixel of one mask to the nearest of the other, in the worse direction."""
    if (first_mask.box.grown(2) & second_mask.box).is_empty:  # They are too far apart to be worth measuring.
        return np.inf
    first = np.array(first_mask.points()[:: len(first_mask) // _SAMPLES + 1])
    second = np.array(second_mask.points()[:: len(second_mask) // _SAMPLES + 1])
    gaps = np.abs(first[:, None] - second[None]).sum(axis=-1)  # The distance from each pixel to each of the other's.
    return float(max(gaps.min(axis=0).mean(), gaps.min(axis=1).mean()))
