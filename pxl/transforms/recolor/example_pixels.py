"""Choosing a new colour for each pixel of a token to which an example gives several."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.color.pixels import Colors, Pixels, distinct_colors, packed
from pxl.geometry.contacts import contacts
from pxl.geometry.flood import label_alike
from pxl.geometry.mask import Bits, Ints, framed
from pxl.labels.carry import Frame, Reference, References, carry
from pxl.labels.labelling import look_up, renumbered
from pxl.semantics.drawing import Drawing

# How much each trait counts when two pixels are compared. None changes much when a figure turns round. The weights
# were fitted to characters in several views.
_HEIGHT, _ACROSS, _COLORS_NEAR, _RAMPS_NEAR, _BORDER = 10, 2.6, 2.8, 3.6, 1.6
_COLORS_REACH, _RAMPS_REACH, _WINDOW = 2, 1.2, 4
_SURE = 0.75  # The share of the votes that a colour needs to be no close call.
_MOST_VOTERS = 1024
_PIXELS_AT_ONCE = 1024


class ExamplePixels:
    def __init__(self, before: Sequence[Drawing], after: Sequence[Pixels]) -> None:
        self._before, self._after = before, after
        self._voters: dict[tuple[str, ...], tuple[Floats, Ints]] = {}
        self._old_colors = np.union1d(distinct_colors([drawing.pixels for drawing in before]), np.zeros(1, np.uint32))
        self._new_colors = distinct_colors(after)
        bases = dict.fromkeys(drawing.palette.base_of(name) for drawing in before for name in drawing.drawn)
        self._ramp_numbers = {base: number for number, base in enumerate(bases)}

    @cached_property
    def _references(self) -> References:
        """A pixel's label is the index of its new colour."""
        references = References()
        for drawing, pixels in zip(self._before, self._after):
            labels = self._new_colors.searchsorted(packed(pixels)).astype(np.int32)
            references.add(Reference(packed(drawing.pixels), labels))
        return references

    def new_colors(
        self, drawing: Drawing, questions: Sequence[tuple[Bits, Sequence[str]]]
    ) -> Iterator[tuple[Colors, Bits]]:
        """Each question has some pixels, and the example's tokens that they are to follow.

        Yields the new colour of each pixel, and whether that was a close call. Where a frame is as the example, it
        gets exactly the example's colours. Elsewhere the example's pixels vote, the most similar with most weight.
        """
        from scipy.spatial.distance import cdist

        frame, traits = Frame(packed(drawing.pixels)), _Traits(drawing, self._old_colors, self._ramp_numbers)
        carried = carry(self._references.best_matches(frame)[0], frame)
        for mask, names in questions:
            voters, choices = self._voters_among(tuple(names))
            candidates, counts = np.unique(choices, return_counts=True)
            # A long outline that stayed as it was must not drown the few pixels of its colour in the hair.
            ballots = (choices[:, None] == candidates) / np.sqrt(counts)
            labels, is_close = carried.labels[mask], np.zeros(np.count_nonzero(mask), bool)
            moved = np.flatnonzero(~carried.in_place[mask] | ~np.isin(labels, candidates))
            ys, xs = mask.nonzero()
            for start in range(0, len(moved), _PIXELS_AT_ONCE):
                some = moved[start : start + _PIXELS_AT_ONCE]
                distances = cdist(traits.at(xs[some], ys[some]), voters, "cityblock")
                votes = np.exp(distances.min(1, keepdims=True) - distances) @ ballots
                shares = (votes / votes.sum(1, keepdims=True)).round(6)
                labels[some], is_close[some] = candidates[shares.argmax(1)], shares.max(1) < _SURE
            yield self._new_colors[labels], is_close

    def _voters_among(self, names: tuple[str, ...]) -> tuple[Floats, Ints]:
        """The traits and the labels of the example's pixels that have these tokens."""
        if names not in self._voters:
            masks = [_has_token(drawing, names) for drawing in self._before]
            step = sum(map(np.count_nonzero, masks)) // _MOST_VOTERS + 1
            traits, labels = [], []
            for drawing, reference, mask in zip(self._before, self._references.all, masks):
                ys, xs = (places[::step] for places in mask.nonzero())
                if len(xs):
                    traits.append(_Traits(drawing, self._old_colors, self._ramp_numbers).at(xs, ys))
                    labels.append(reference.labels[ys, xs])
            self._voters[names] = np.concatenate(traits), np.concatenate(labels)
        return self._voters[names]


def _has_token(drawing: Drawing, names: Collection[str]) -> Bits:
    return np.isin(drawing.token_map, [index for index, token in enumerate(drawing.tokens) if token.name in names])


class _Traits:
    """Where a frame's pixels lie in its figure, and which of the example's colours and ramps lie around them."""

    def __init__(self, drawing: Drawing, colors: Colors, ramp_numbers: dict[str, int]) -> None:
        own = packed(drawing.pixels)
        self._box, self._color_count, self._ramp_count = Frame(own).box, len(colors), len(ramp_numbers)
        self._colors = look_up(own, colors, np.arange(len(colors), dtype=np.int32), -1)
        ramps = [ramp_numbers.get(drawing.palette.base_of(token.name), -1) for token in drawing.tokens]
        self._ramps = renumbered(drawing.token_map, ramps)
        self._pieces = label_alike(own, corners=False)
        # The first colour is that of an empty pixel.
        self._contacts = contacts(framed(self._pieces), framed(self._colors))

    def at(self, xs: NDArray[np.intp], ys: NDArray[np.intp]) -> Floats:
        box = self._box
        traits = [
            _HEIGHT * (ys + 0.5 - box.top) / box.height,
            _ACROSS * np.abs(xs + 0.5 - (box.left + box.right) / 2) / box.height,
            _COLORS_NEAR * _shares_near(self._colors, self._color_count, xs, ys, _COLORS_REACH),
            _RAMPS_NEAR * _shares_near(self._ramps, self._ramp_count, xs, ys, _RAMPS_REACH),
            _BORDER * self._border_shares(self._pieces[ys, xs]),
        ]
        return np.column_stack(traits)

    def _border_shares(self, pieces: Ints) -> Floats:
        """For each of these pieces of one colour: the share of its border that each colour has."""
        distinct, rows = np.unique(pieces, return_inverse=True)
        piece, color, edges = self._contacts
        counts = np.isin(piece, distinct) & (color >= 0)
        lengths = np.zeros((len(distinct), self._color_count))
        lengths[distinct.searchsorted(piece[counts]), color[counts]] = edges[counts]
        shares: Floats = lengths / np.maximum(lengths.sum(1, keepdims=True), 1)
        return shares[rows]


def _shares_near(values: Ints, count: int, xs: NDArray[np.intp], ys: NDArray[np.intp], reach: float) -> Floats:
    """For each pixel: how much of each value from 0 to `count` lies near it. Other pixels hold -1."""
    downs, acrosses = np.indices((2 * _WINDOW + 1, 2 * _WINDOW + 1)).reshape(2, -1)
    weights = np.exp(-((downs - _WINDOW) ** 2 + (acrosses - _WINDOW) ** 2) / (2 * reach**2))
    near = framed(values, -1, width=_WINDOW)[ys[:, None] + downs, xs[:, None] + acrosses]
    shares = np.zeros((len(xs), count + 1))
    np.add.at(shares, (np.arange(len(xs))[:, None], near), weights / weights.sum())
    return shares[:, :count]
