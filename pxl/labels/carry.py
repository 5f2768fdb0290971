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
from pxl.geometry.flood import label_alike
from pxl.geometry.mask import Bits, Ints, framed
from pxl.labels.likeness import ColorCounts

NONE = -1
_MOST_ALIGNED = 3  # Of the references whose colours are most alike, so many are aligned with a frame.

# A pixel's surroundings are the 5x5 pixels around it. Its eight neighbours count double, which makes 32 in all.
_OFFSETS = np.array([(x, y) for y in range(5) for x in range(5) if (x, y) != (2, 2)])
_WEIGHTS = np.where(np.abs(_OFFSETS - 2).max(1) == 1, 2, 1).astype(np.int32)
_FEW_DIFFERENCES = 5  # With no more differing pixels around it, a pixel is the one that lay there.
_MANY_DIFFERENCES = 12  # With more, the shift that fits it best says nothing.
# What it costs to match a pixel that lies a whole figure away. Height tells more: hair and a belt differ in that.
_COST_ACROSS, _COST_DOWN, _MOST_DISTANCE_COST = 16, 48, 24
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
        around: Colors = framed(self.colors, width=2)[ys[:, None] + _OFFSETS[:, 1], xs[:, None] + _OFFSETS[:, 0]]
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
            labels = np.append(self._in_mirror, NONE).astype(np.int32)[labels]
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
    area = max(sum(reference.counts.values()), sum(frame.counts.values()), 1)
    shifts, equal = align(reference, frame)
    if equal < area or len(shifts) > 1:
        mirrored_shifts, mirrored_equal = align(reference.mirrored, frame)
        if (mirrored_equal, -len(mirrored_shifts)) > (equal, -len(shifts)):
            return Match(reference.mirrored, mirrored_shifts, mirrored_equal / area)
    return Match(reference, shifts, equal / area)


class References:
    """Labelled frames, among which the most similar to a frame are sought."""

    def __init__(self) -> None:
        self.all: list[Reference] = []
        # By colour: who has it, and how many pixels of it. NumPy reads these arrays far faster than lists.
        self._counts: dict[int, tuple[array[int], array[int]]] = {}
        self._areas: list[int] = []

    def add(self, reference: Reference) -> None:
        for color, count in reference.counts.items():
            owners, counts = self._counts.setdefault(color, (array("q"), array("q")))
            owners.append(len(self.all))
            counts.append(count)
        self._areas.append(sum(reference.counts.values()))
        self.all.append(reference)

    def likeliest(self, frame: Frame) -> list[Reference]:
        """The few whose colours are most like the frame's."""
        shared = np.zeros(len(self.all), np.int64)
        for color in frame.counts.keys() & self._counts.keys():
            owners, counts = self._counts[color]
            shared[owners] += np.minimum(counts, frame.counts[color])
        likeness = shared / np.maximum(self._areas, max(1, sum(frame.counts.values())))
        return [self.all[index] for index in np.argsort(-likeness, kind="stable")[:_MOST_ALIGNED].tolist()]

    def best_matches(self, frame: Frame, good_enough: float = 1) -> list[Match]:
        """The most similar comes first. The search ends when one shift explains a good enough share of the pixels."""
        matches = []
        for reference in self.likeliest(frame):
            matches.append(match(reference, frame))
            if matches[-1].score >= good_enough and len(matches[-1].shifts) == 1:
                break
        return sorted(matches, key=lambda found: (-found.score, len(found.shifts)))


def carry(found: Match, frame: Frame) -> Carried:
    """Give each pixel the label of a pixel of its colour: the one at its place, or else the one most like it."""
    reference, shape = found.reference, frame.colors.shape
    moved_colors = np.array([shifted(reference.colors, shift, 0, shape) for shift in found.shifts])
    moved_labels = np.array([shifted(reference.labels, shift, NONE, shape) for shift in found.shifts])
    differs = moved_colors != frame.colors
    differences = _sums_around(differs, 2)
    # In a flat area every shift fits, so the wider surroundings decide.
    chosen = (4 * differences + _sums_around(differs, 4)).argmin(0)
    chosen[_pick(differences, chosen) > _MANY_DIFFERENCES] = 0

    under = _pick(moved_labels, chosen)
    in_place = frame.painted & ~_pick(differs, chosen) & (_pick(differences, chosen) <= _FEW_DIFFERENCES)
    carried = Carried(np.where(in_place, under, NONE).astype(np.int32), np.zeros(shape, bool), in_place, under)
    rest = frame.painted & ~in_place
    for color in np.unique(frame.colors[rest]).tolist():
        if color in reference.counts:
            _carry_color(reference, frame, rest & (frame.colors == color), np.array(found.shifts)[chosen], carried)
    return carried


def _pick(layers: NDArray[np.generic], chosen: NDArray[np.intp]) -> Ints:
    """At each pixel, the value of the chosen layer."""
    picked: Ints = np.take_along_axis(layers, chosen[None], 0)[0]
    return picked


def _sums_around(layers: Bits, reach: int) -> Ints:
    """For each pixel of each layer, how many are set in the square around it."""
    side = 2 * reach + 1
    count, height, width = layers.shape
    totals = np.zeros((count, height + side, width + side), np.int32)
    totals[:, reach + 1 : reach + 1 + height, reach + 1 : reach + 1 + width] = layers
    totals = totals.cumsum(1, dtype=np.int32).cumsum(2, dtype=np.int32)
    columns = totals[:, side:] - totals[:, :height]
    sums: Ints = columns[..., side:] - columns[..., :width]
    return sums


def _carry_color(reference: Reference, frame: Frame, pixels: Bits, shifts: Ints, carried: Carried) -> None:
    """Label these pixels, which have one colour. `shifts` says how far each pixel of the frame has moved."""
    ys, xs = pixels.nonzero()
    has_color = reference.colors == frame.colors[ys[0], xs[0]]
    labels = np.unique(reference.labels[has_color])
    if len(labels) == 1:
        carried.labels[pixels] = labels[0]
        return
    places = np.column_stack([xs, ys]) - shifts[pixels]
    surroundings = frame.surroundings(xs, ys)
    costs = np.column_stack(
        [_least_costs(reference, has_color & (reference.labels == label), surroundings, places) for label in labels]
    )
    # Joined pixels mostly have one label, so each pixel also pays the mean cost of its piece.
    piece = label_alike(pixels, corners=False)[pixels] - 1
    totals = np.zeros((piece.max() + 1, len(labels)), np.int64)
    np.add.at(totals, piece, costs)
    costs += (totals[piece] // np.bincount(piece)[piece, None]).astype(np.int32)
    carried.labels[pixels] = labels[costs.argmin(1)]
    best, second = np.sort(costs, 1)[:, :2].T
    carried.unsure[pixels] = second - best < _SURE_MARGIN


def _least_costs(reference: Reference, candidates: Bits, surroundings: Colors, places: NDArray[np.intp]) -> Ints:
    """For each pixel, how unlike it the most similar candidate is, in its surroundings and in its place."""
    ys, xs = candidates.nonzero()
    step = len(xs) // _MOST_CANDIDATES + 1
    xs, ys = xs[::step], ys[::step]
    theirs = reference.surroundings(xs, ys)
    side = max(reference.box.width, reference.box.height)
    least = []
    for start in range(0, len(places), _PIXELS_AT_ONCE):
        part = slice(start, start + _PIXELS_AT_ONCE)
        unlike = (surroundings[part, None] != theirs) @ _WEIGHTS
        across, down = np.abs(places[part, :1] - xs), np.abs(places[part, 1:] - ys)
        distance = np.minimum((_COST_ACROSS * across + _COST_DOWN * down) // side, _MOST_DISTANCE_COST)
        least.append((unlike + distance).min(1))
    return np.concatenate(least).astype(np.int32)
