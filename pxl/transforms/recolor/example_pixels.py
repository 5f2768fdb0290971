"""Choosing a new colour for each pixel of a token to which an example gives several.

The example's pixels vote. A pixel's vote counts for more the nearer its features are to those of the pixel in question.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.color.pixels import Colors, Pixels, distinct_colors, packed
from pxl.geometry.contacts import contacts
from pxl.geometry.flood import number_pieces_by_value
from pxl.geometry.mask import Bits, Ints, renumbered, with_margin
from pxl.labels.carry import Frame, Reference, References, carry
from pxl.labels.labelling import look_up
from pxl.labels.pointing import showing
from pxl.semantics.drawing import Drawing

# These weights say how much each feature counts when two pixels are compared. They were fitted to characters in several
# views. None of the features changes much when a figure turns round.
_HEIGHT_WEIGHT = 18
_ABOVE_AND_BELOW_WEIGHT = 0.7
_NEAR_COLORS_WEIGHT = 3
_NEAR_RAMPS_WEIGHT = 4
_BORDER_WEIGHT = 2.5
# "Near" is measured with a Gaussian of this sigma, which is cut off at this radius. All three are in pixels.
_COLORS_SIGMA = 0.9
_RAMPS_SIGMA = 1.2
_RADIUS = 4
_CERTAIN_SHARE = 0.75  # A colour that wins less than this share of the votes is uncertain.
_MAX_VOTERS = 1024
_PIXELS_AT_ONCE = 1024


class ExamplePixels:
    def __init__(self, before: Sequence[Drawing], after: Sequence[Pixels]) -> None:
        self._before, self._after = before, after
        self._voters: dict[tuple[str, ...], tuple[Floats, Ints]] = {}
        empty_color = np.zeros(1, np.uint32)
        self._old_colors = np.union1d(distinct_colors([drawing.pixels for drawing in before]), empty_color)
        self._new_colors = distinct_colors(after)
        bases = dict.fromkeys(drawing.palette.base_of(name) for drawing in before for name in drawing.drawn)
        self._ramp_numbers = {base: number for number, base in enumerate(bases)}

    @cached_property
    def _references(self) -> References:
        """The example's frames as references, whose labels are not tokens, but indexes of new colours."""
        references = References()
        for drawing, pixels in zip(self._before, self._after):
            labels = self._new_colors.searchsorted(packed(pixels)).astype(np.int32)
            references.add(Reference(packed(drawing.pixels), labels))
        return references

    def new_colors(
        self, drawing: Drawing, masks: Sequence[Bits], example_tokens: Sequence[Sequence[str]]
    ) -> Iterator[tuple[Colors, Bits]]:
        """For each mask, yield the new colours of its pixels, and which of those are uncertain.

        `example_tokens` names, for each mask, the example's tokens whose pixels may vote. There is no vote where the
        drawing matches the example: those pixels get exactly the example's colours.
        """
        frame = Frame(packed(drawing.pixels))
        features = _PixelFeatures(drawing, self._old_colors, self._ramp_numbers)
        best_match = self._references.best_matches(frame)[0]
        carried = carry(best_match, frame)
        for mask, names in zip(masks, example_tokens):
            voter_features, voter_colors = self._voters_among(tuple(names))
            color_indexes = carried.labels[mask]  # These index `_new_colors`.
            is_uncertain = np.zeros(len(color_indexes), bool)
            # A pixel keeps its carried colour if it has not moved, and the example gives its token that colour.
            decided = carried.in_place[mask] & np.isin(color_indexes, voter_colors)
            undecided = np.flatnonzero(~decided)
            ys, xs = mask.nonzero()
            for start in range(0, len(undecided), _PIXELS_AT_ONCE):
                batch = undecided[start : start + _PIXELS_AT_ONCE]
                winners, shares = _vote(features.at(xs[batch], ys[batch]), voter_features, voter_colors)
                color_indexes[batch] = winners
                is_uncertain[batch] = shares < _CERTAIN_SHARE
            yield self._new_colors[color_indexes], is_uncertain

    def _voters_among(self, names: tuple[str, ...]) -> tuple[Floats, Ints]:
        """Return the features and new colours' indexes of an even sample of the example's pixels with these tokens."""
        if names not in self._voters:
            masks = [showing(drawing, names) for drawing in self._before]
            pixel_count = sum(np.count_nonzero(mask) for mask in masks)
            stride = pixel_count // _MAX_VOTERS + 1  # Taking every so many pixels leaves about `_MAX_VOTERS` at most.
            features = []
            color_indexes = []
            for drawing, reference, mask in zip(self._before, self._references.all, masks):
                all_ys, all_xs = mask.nonzero()
                ys, xs = all_ys[::stride], all_xs[::stride]
                if len(xs):
                    features.append(_PixelFeatures(drawing, self._old_colors, self._ramp_numbers).at(xs, ys))
                    color_indexes.append(reference.labels[ys, xs])
            self._voters[names] = np.concatenate(features), np.concatenate(color_indexes)
        return self._voters[names]


def _vote(features: Floats, voter_features: Floats, voter_colors: Ints) -> tuple[Ints, Floats]:
    """Return the winning colour's index for each row of `features`, and that colour's share of the votes."""
    from scipy.spatial.distance import cdist

    candidates, voter_counts = np.unique(voter_colors, return_counts=True)
    # A common colour's votes count for less, or a long unchanged outline would outvote a few recoloured pixels of hair.
    votes_for = voter_colors[:, None] == candidates  # [voter, candidate]
    ballots = np.where(votes_for, 1 / np.sqrt(voter_counts), 0)
    distances = cdist(features, voter_features, "cityblock")
    similarities = np.exp(distances.min(axis=1, keepdims=True) - distances)  # The nearest voter has similarity 1.
    votes = similarities @ ballots
    shares = (votes / votes.sum(axis=1, keepdims=True)).round(6)  # Rounding keeps noise from deciding a tie.
    return candidates[shares.argmax(axis=1)], shares.max(axis=1)


class _PixelFeatures:
    """Where a frame's pixels lie in its figure, and which of the example's colours and ramps lie around them."""

    def __init__(self, drawing: Drawing, colors: Colors, ramp_numbers: dict[str, int]) -> None:
        pixel_colors = packed(drawing.pixels)
        self._box = Frame(pixel_colors).box
        self._color_count = len(colors)
        self._ramp_count = len(ramp_numbers)
        # These two maps number each pixel's colour and ramp. They have -1 for one that the example lacks.
        self._colors = look_up(pixel_colors, keys=colors, values=np.arange(len(colors), dtype=np.int32), missing=-1)
        ramps = [ramp_numbers.get(drawing.palette.base_of(token.name), -1) for token in drawing.tokens]
        self._ramps = renumbered(drawing.token_map, ramps)
        self._pieces = number_pieces_by_value(pixel_colors, corners=False)
        self._padded_colors = with_margin(self._colors)  # The margin has index 0, the colour of an empty pixel.
        # These are three parallel arrays: a piece, a colour beside it, and the length of the border between them.
        self._contacts = contacts(groups=with_margin(self._pieces), values=self._padded_colors)

    def at(self, xs: NDArray[np.intp], ys: NDArray[np.intp]) -> Floats:
        """Return a row of weighted features for each of these pixels."""
        box = self._box
        below_top = ys + 0.5 - box.top
        padded_xs, padded_ys = xs + 1, ys + 1
        # The colours to the left and right are not used, since they change when the figure faces another way.
        colors_above = self._padded_colors[padded_ys - 1, padded_xs]
        colors_below = self._padded_colors[padded_ys + 1, padded_xs]
        all_colors = np.arange(self._color_count)
        has_color_above = np.equal.outer(colors_above, all_colors)  # [pixel, colour]
        has_color_below = np.equal.outer(colors_below, all_colors)
        features = [
            _HEIGHT_WEIGHT * below_top / box.height,
            _ABOVE_AND_BELOW_WEIGHT * has_color_above,
            _ABOVE_AND_BELOW_WEIGHT * has_color_below,
            _NEAR_COLORS_WEIGHT * _shares_near(self._colors, self._color_count, xs, ys, _COLORS_SIGMA),
            _NEAR_RAMPS_WEIGHT * _shares_near(self._ramps, self._ramp_count, xs, ys, _RAMPS_SIGMA),
            _BORDER_WEIGHT * self._border_shares(self._pieces[ys, xs]),
        ]
        return np.column_stack(features)

    def _border_shares(self, pieces: Ints) -> Floats:
        """Return a row for each of these pieces, with the share of its border that touches each colour."""
        distinct_pieces, row_of_piece = np.unique(pieces, return_inverse=True)
        contact_pieces, contact_colors, contact_lengths = self._contacts
        is_wanted = np.isin(contact_pieces, distinct_pieces) & (contact_colors >= 0)
        rows = distinct_pieces.searchsorted(contact_pieces[is_wanted])
        lengths = np.zeros((len(distinct_pieces), self._color_count))
        lengths[rows, contact_colors[is_wanted]] = contact_lengths[is_wanted]
        shares: Floats = lengths / np.maximum(lengths.sum(axis=1, keepdims=True), 1)
        return shares[row_of_piece]


def _shares_near(values: Ints, count: int, xs: NDArray[np.intp], ys: NDArray[np.intp], sigma: float) -> Floats:
    """Return a row for each pixel, with the share of its surroundings that has each value from 0 to `count` - 1."""
    side = 2 * _RADIUS + 1
    window_ys, window_xs = np.indices((side, side)).reshape(2, -1)
    squared_distances = (window_ys - _RADIUS) ** 2 + (window_xs - _RADIUS) ** 2
    weights = np.exp(-squared_distances / (2 * sigma**2))
    weights /= weights.sum()
    padded = with_margin(values, -1, width=_RADIUS)
    near_values = padded[ys[:, None] + window_ys, xs[:, None] + window_xs]  # [pixel, place in its window]
    # The extra last column collects the value -1, which means "none", and is then dropped.
    shares = np.zeros((len(xs), count + 1))
    rows = np.arange(len(xs))[:, None]
    # For each pixel and each place in its window, this does `shares[pixel, value at the place] += weights[place]`.
    np.add.at(shares, (rows, near_values), weights)
    return shares[:, :count]
