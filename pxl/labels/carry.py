"""Carrying labels from one frame to another that has been moved, mirrored, repainted or drawn anew.

Label files leave out every frame that this derives, so its results are part of their format. It uses whole numbers
only, and gives the same result on every platform.
"""

from array import array
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Colors
from pxl.diagnostics import Point
from pxl.geometry.alignment import Pattern, align, shifted
from pxl.geometry.flood import number_pieces_by_value
from pxl.geometry.mask import Bits, Ints, renumbered, with_margin
from pxl.labels.likeness import ColorCounts

NONE = -1
_MOST_ALIGNED = 3  # Only this many references, those with the most similar colours, are aligned with a frame.

# A pixel's surroundings are the 5x5 pixels around it. Its eight neighbours count double, which makes 32 in all.
_OFFSETS = np.array([(x, y) for y in range(5) for x in range(5) if (x, y) != (2, 2)])
_WEIGHTS = np.where(np.abs(_OFFSETS - 2).max(1) == 1, 2, 1).astype(np.int32)
_FEW_DIFFERENCES = 5  # A pixel with at most this many changed pixels around it keeps the label at its place.
_MANY_DIFFERENCES = 12  # If more differ under its best shift, the pixel takes the frame's first shift.
_NEAR_WEIGHT = 4  # In choosing a pixel's shift, its 5x5 square counts this many times as much as its 9x9 square.
# These are the costs of matching a pixel a whole figure away. Height costs more, since it tells hair from a belt.
_COST_ACROSS = 16
_COST_DOWN = 48
_MOST_DISTANCE_COST = 24
_SURE_MARGIN = 4  # A label is sure if every other costs this much more.
_MOST_CANDIDATES = 1024
_PIXELS_AT_ONCE = 256


class Frame(Pattern):
    """A frame that is to be labelled."""

    @cached_property
    def counts(self) -> ColorCounts:
        colors, counts = np.unique(self.colors[self.painted], return_counts=True)
        return dict(zip(colors.tolist(), counts.tolist()))

    def surroundings(self, xs: NDArray[np.intp], ys: NDArray[np.intp]) -> Colors:
        """Return, for each of these pixels, the colours of the 24 pixels around it."""
        padded = with_margin(self.colors, width=2)
        dx, dy = _OFFSETS.T
        around: Colors = padded[ys[:, None] + dy, xs[:, None] + dx]
        return around


class Reference(Frame):
    """A frame with a label for each pixel. `in_mirror` gives each label's counterpart: the right eye for the left."""

    def __init__(self, colors: Colors, labels: Ints, in_mirror: Ints | None = None) -> None:
        super().__init__(colors)
        self.labels = labels
        self._in_mirror = in_mirror

    @cached_property
    def mirrored(self) -> "Reference":
        labels = self.labels[:, ::-1]
        if self._in_mirror is not None:
            labels = renumbered(labels, self._in_mirror)
        return Reference(self.colors[:, ::-1], labels)


class Match(NamedTuple):
    """A reference, mirrored if it fits better so, and the shifts that lay it over a frame."""

    reference: Reference
    shifts: list[Point]
    score: float  # The share of their pixels that the shifts explain.


class Carried(NamedTuple):
    labels: Ints  # NONE where the reference lacks the pixel's colour.
    unsure: Bits  # Another label of that colour fits nearly as well.
    in_place: Bits  # The pixel and its surroundings are as in the reference.
    under: Ints  # The label that the reference has at each pixel's place, whatever its colour.


def match(reference: Reference, frame: Frame) -> Match:
    """Align the reference with the frame. It is mirrored if that explains more pixels, or as many with fewer shifts."""
    area = max(sum(reference.counts.values()), sum(frame.counts.values()), 1)
    shifts, explained = align(reference, frame)  # `explained` counts the frame's pixels that the shifts match.
    is_perfect = explained >= area and len(shifts) <= 1
    if not is_perfect:
        mirrored_shifts, mirrored_explained = align(reference.mirrored, frame)
        is_simpler = mirrored_explained == explained and len(mirrored_shifts) < len(shifts)
        if mirrored_explained > explained or is_simpler:
            return Match(reference.mirrored, mirrored_shifts, mirrored_explained / area)
    return Match(reference, shifts, explained / area)


class References:
    """Labelled frames, among which the most similar to a frame are sought."""

    def __init__(self) -> None:
        self.all: list[Reference] = []
        # For each colour, this holds the indexes of the references that have it, and how many pixels each has.
        # NumPy reads such arrays far faster than lists.
        self._counts: dict[int, tuple[array[int], array[int]]] = {}
        self._areas: list[int] = []

    def add(self, reference: Reference) -> None:
        for color, count in reference.counts.items():
            indexes, counts = self._counts.setdefault(color, (array("q"), array("q")))  # "q" is a 64-bit integer.
            indexes.append(len(self.all))
            counts.append(count)
        self._areas.append(sum(reference.counts.values()))
        self.all.append(reference)

    def likeliest(self, frame: Frame) -> list[Reference]:
        """Return the few references whose colours are most like the frame's."""
        shared = np.zeros(len(self.all), np.int64)  # For each reference, how many pixels it shares, by colour alone.
        for color in frame.counts.keys() & self._counts.keys():
            reference_indexes, reference_counts = self._counts[color]
            shared[reference_indexes] += np.minimum(reference_counts, frame.counts[color])
        frame_area = max(1, sum(frame.counts.values()))
        likeness = shared / np.maximum(self._areas, frame_area)
        best = np.argsort(-likeness, kind="stable")[:_MOST_ALIGNED]
        return [self.all[index] for index in best.tolist()]

    def best_matches(self, frame: Frame, good_enough: float = 1) -> list[Match]:
        """Match the likeliest references, and return the best first. The search stops at a good enough single shift."""
        matches = []
        for reference in self.likeliest(frame):
            matches.append(match(reference, frame))
            if matches[-1].score >= good_enough and len(matches[-1].shifts) == 1:
                break
        return sorted(matches, key=lambda found: (-found.score, len(found.shifts)))


def carry(found: Match, frame: Frame) -> Carried:
    """Label each pixel like the reference's pixel at its place, or else like the most similar pixel of its colour."""
    reference = found.reference
    shape = frame.colors.shape
    # These arrays have one plane for each shift.
    moved_colors = np.array([shifted(reference.colors, shift, outside=0, shape=shape) for shift in found.shifts])
    moved_labels = np.array([shifted(reference.labels, shift, outside=NONE, shape=shape) for shift in found.shifts])
    differs = moved_colors != frame.colors
    near_differences = _sums_around(differs, reach=2)
    far_differences = _sums_around(differs, reach=4)  # In a flat area every shift fits nearby, so these decide.
    best_shift = (_NEAR_WEIGHT * near_differences + far_differences).argmin(axis=0)
    fits_badly = _pick(near_differences, best_shift) > _MANY_DIFFERENCES
    best_shift[fits_badly] = 0  # The first shift is that of the largest part of the figure.

    under = _pick(moved_labels, best_shift)
    has_same_color = frame.painted & ~_pick(differs, best_shift)
    in_place = has_same_color & (_pick(near_differences, best_shift) <= _FEW_DIFFERENCES)
    labels = np.where(in_place, under, NONE).astype(np.int32)
    carried = Carried(labels, unsure=np.zeros(shape, bool), in_place=in_place, under=under)
    unlabelled = frame.painted & ~in_place
    shift_of_pixel = np.array(found.shifts)[best_shift]
    for color in np.unique(frame.colors[unlabelled]).tolist():
        if color in reference.counts:
            _carry_color(reference, frame, unlabelled & (frame.colors == color), shift_of_pixel, carried)
    return carried


def _pick(planes: NDArray[np.generic], chosen: NDArray[np.intp]) -> Ints:
    """Return, at each pixel, the value of the chosen plane."""
    picked: Ints = np.take_along_axis(planes, chosen[np.newaxis], axis=0)[0]  # The result has just one plane.
    return picked


def _sums_around(planes: Bits, reach: int) -> Ints:
    """Count, for each pixel of each plane, the set pixels within `reach` of it."""
    side = 2 * reach + 1
    count, height, width = planes.shape
    # This is a summed-area table: running sums over the padded planes, whose differences give the sum of any square.
    padded = np.zeros((count, height + side, width + side), np.int32)
    start = reach + 1  # A difference leaves out the earlier sum's own line, so these sides get one more line of zeros.
    padded[:, start : start + height, start : start + width] = planes
    running = padded.cumsum(axis=1, dtype=np.int32).cumsum(axis=2, dtype=np.int32)
    # Subtracting the sums that lie `side` rows earlier leaves a band of `side` rows. The columns are done likewise.
    bands = running[:, side:] - running[:, :-side]
    sums: Ints = bands[..., side:] - bands[..., :-side]
    return sums


def _carry_color(reference: Reference, frame: Frame, pixels: Bits, shifts: Ints, carried: Carried) -> None:
    """Write labels into `carried` for these pixels of one colour. `shifts` says how far each pixel has moved."""
    ys, xs = pixels.nonzero()
    color = frame.colors[ys[0], xs[0]]
    has_color = reference.colors == color
    labels = np.unique(reference.labels[has_color])
    if len(labels) == 1:
        carried.labels[pixels] = labels[0]
        return
    old_places = np.column_stack([xs, ys]) - shifts[pixels]
    surroundings = frame.surroundings(xs, ys)
    costs = np.zeros((len(xs), len(labels)), np.int32)  # It has a row for each pixel and a column for each label.
    for column, label in enumerate(labels):
        candidates = has_color & (reference.labels == label)
        costs[:, column] = _least_costs(reference, candidates, surroundings, old_places)

    # Joined pixels mostly have one label, so the mean cost of its piece is added to each pixel's cost.
    piece = number_pieces_by_value(pixels, corners=False)[pixels] - 1  # Each pixel's piece, counted from 0.
    piece_totals = np.zeros((piece.max() + 1, len(labels)), np.int64)
    np.add.at(piece_totals, piece, costs)
    piece_sizes = np.bincount(piece)[:, None]  # Like the totals, this has a row for each piece.
    piece_means = piece_totals // piece_sizes
    costs += piece_means[piece].astype(np.int32)

    carried.labels[pixels] = labels[costs.argmin(axis=1)]
    ranked = np.sort(costs, axis=1)
    carried.unsure[pixels] = ranked[:, 1] - ranked[:, 0] < _SURE_MARGIN  # The second best is nearly as good.


def _least_costs(reference: Reference, candidates: Bits, surroundings: Colors, places: NDArray[np.intp]) -> Ints:
    """Return, for each pixel, the cost of its most similar candidate, judged by surroundings and by place."""
    ys, xs = candidates.nonzero()
    step = len(xs) // _MOST_CANDIDATES + 1
    xs, ys = xs[::step], ys[::step]
    candidate_surroundings = reference.surroundings(xs, ys)
    figure_size = max(reference.box.width, reference.box.height)
    least = []
    for start in range(0, len(places), _PIXELS_AT_ONCE):
        batch = slice(start, start + _PIXELS_AT_ONCE)
        differs = surroundings[batch, None] != candidate_surroundings  # Its axes are pixel, candidate and neighbour.
        # The next arrays have a row for each pixel of the batch, and a column for each candidate.
        color_cost = differs @ _WEIGHTS  # This adds up the weights of the neighbours that differ.
        across = np.abs(places[batch, 0, None] - xs)
        down = np.abs(places[batch, 1, None] - ys)
        distance_cost = np.minimum((_COST_ACROSS * across + _COST_DOWN * down) // figure_size, _MOST_DISTANCE_COST)
        least.append((color_cost + distance_cost).min(axis=1))
    return np.concatenate(least).astype(np.int32)
