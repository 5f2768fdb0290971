"""Choosing which rows and columns to merge or to double, as an artist drops the dullest lines and spares the face."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Mask, with_margin
from pxl.transforms.scale.figure import LARGEST_SPRITE, Figure
from pxl.transforms.scale.layers import FAR
from pxl.transforms.scale.view import Axis

_OFFSETS = np.arange(-4, 5) / 2  # How far an edge may lie from its even place, in pixels of the source.
_MOST_MERGED = 3  # A grid that merges more lines than this into one is always even.
_MOST_SPARING = 1.7  # If more lines than this become one, a face that kept its size would crowd out the rest.
_LARGEST_SPARED = 3  # An eye with a longer side can afford to lose a line.
# Costs, where wiping out a line of full contrast costs 1 for each of its pixels.
_BLURRED = 0.35  # A contour that a merge moves.
_DRIFT = 0.7  # An edge that lies one pixel of the result from its even place.
_UNEVEN = 0.18  # A line that takes twice its share of the source.
_WITHIN_EYE, _WITHIN_DETAIL = 8.0, 2.4  # Merging two lines of an eye, and two of another anchor.
_NEAR_EYE, _NEAR_DETAIL = 4, 2  # How much more the pixels round those count.
_NEVER = 10**12


def axis_for(figure: Figure, axis: int, count: int) -> Axis:
    """Cut the columns (axis 0) or the rows (axis 1) into `count` lines."""
    old, twice_middle = figure.size[axis], figure.mirrors[axis]
    even = Axis(Axis.even(0, old, count).edges, (old, count) if twice_middle == old else None)
    if max(figure.size) > LARGEST_SPRITE or not 0.5 < old / count <= _MOST_MERGED or figure.box.is_empty:
        return even
    mirror = None
    if twice_middle is not None:
        mirror = twice_middle, int(twice_middle * count / old + 0.5)
    return _cheapest_axis(figure, axis, count, mirror) or even


def _edge_costs(figure: Figure, axis: int, step: float) -> Floats:
    """What an edge costs at each half pixel. Between two pixels it keeps them apart, which is a gain."""
    weights = np.ones(figure.painted.shape, np.int64)
    for detail in figure.details:
        near = weights[(detail.mask.box.grown(1) & figure.layers.drawing.canvas).slices]
        np.maximum(near, _NEAR_EYE if detail.is_eye else _NEAR_DETAIL, out=near)
    colors = with_margin(figure.colors.T if axis else figure.colors, figure.layers.color_id[-1], 2)[2:-2]
    weights = with_margin(weights.T if axis else weights, 1)[1:-1]

    steps = np.minimum(figure.layers.distance[colors[:, :-1], colors[:, 1:]], FAR // 2)
    thin = np.minimum(steps[:, :-1], steps[:, 1:])  # What a pixel has that neither neighbour has.
    lost = _BLURRED * steps[:, 1:-1] + np.minimum(thin[:, :-1], thin[:, 1:])
    costs = np.empty(2 * figure.size[axis] + 1)
    costs[::2] = -np.rint(np.maximum(weights[:, :-1], weights[:, 1:]) * lost).sum(axis=0) - 1
    costs[1::2] = (weights * thin)[:, 1:-1].sum(axis=0) / 2
    costs[::2] -= np.rint(FAR * _spared(figure, axis, step))
    return costs


def _spared(figure: Figure, axis: int, step: float) -> Floats:
    """For each place between two pixels, how much it matters to the face. The rows of an eye are often all alike."""
    spared = np.zeros(figure.size[axis] + 1)
    if not 1 < step < _MOST_SPARING:
        return spared
    eyes = sorted(eye.box for eye in pieces(Mask.of(figure.layers.is_eye[figure.layers.image])))
    spans = [(box[axis], box[axis + 2], _WITHIN_EYE) for box in eyes]
    if axis == 0:
        spans += [(left.right, right.left, _WITHIN_EYE) for left, right in pairwise(eyes) if left.top == right.top]
    others = [detail.mask.box for detail in figure.details if not detail.is_optional]
    spans += [(box[axis], box[axis + 2], _WITHIN_DETAIL) for box in others]
    for start, end, weight in spans:
        within = spared[start : end + 1]
        np.maximum(within, weight * min(1, _LARGEST_SPARED / max(1, end - start)) ** 2, out=within)
    return spared


def _cheapest_axis(figure: Figure, axis: int, count: int, mirror: tuple[int, int] | None) -> Axis | None:
    """Each edge has a few places to choose from, and a move leads from a place of one edge to a place of the next."""
    old = figure.size[axis]
    step = old / count
    twice_old, twice_new = mirror or (old, count)
    # As many lines lie before the middle as after it, so that a mirrored axis can be solved by its first half.
    first_line = min(0, twice_new - count)
    lines = np.arange(first_line, twice_new - first_line + 1)[:, None]
    even_places = twice_old / 2 + (lines - twice_new / 2) * step
    places = twice_old / 2 + np.rint((2 * even_places - twice_old).round(6)) / 2 + _OFFSETS

    # The costs of a misshapen grid grow with the pixels of a line, as do those of the colours that it merges.
    line_weight = FAR * (figure.painted.sum() / (figure.box[axis + 2] - figure.box[axis]) + 1)
    half_pixels = (2 * places).astype(int).clip(0, 2 * old)
    costs = _edge_costs(figure, axis, step)[half_pixels] * ((places >= 0) & (places <= old))
    costs += np.rint((_DRIFT * line_weight * ((places - even_places) / step) ** 2).round(6))
    costs += _NEVER * _misplaced(figure, axis, count, lines, places)

    widths = places[1:, None, :] - places[:-1, :, None]
    moves = np.rint((_UNEVEN * line_weight * (widths / step - 1) ** 2).round(6))
    moves += _NEVER * (widths < (1 if step >= 1 else 0.5))
    # Each edge's cost is shared between the moves on either side of it.
    costs[1:-1] /= 2
    moves += costs[:-1, :, None] + costs[1:, None, :]
    if mirror:
        moves = _mirrored(moves)

    path, cost = _cheapest_path(moves)
    if mirror:
        half = len(path) // 2
        path[-half:] = len(_OFFSETS) - 1 - path[:half][::-1]
    edges = places[np.arange(len(path)), path][-first_line : count + 1 - first_line]
    return Axis(edges, mirror) if cost < _NEVER / 4 else None


def _misplaced(figure: Figure, axis: int, count: int, lines: NDArray[np.intp], places: Floats) -> Bits:
    """Where an edge would cut some of the figure off, draw it back from a border, or lift its feet off the ground."""
    old, first, last = figure.size[axis], figure.box[axis], figure.box[axis + 2]
    wrong = (lines == 0) & ((places > first) if first else (places != 0))
    wrong |= (lines == count) & ((places < last) if last < old else (places != old))
    if axis == 1 and figure.mirrors[1] is None:
        wrong |= (lines == ground_line(figure, count)) & (places != last)
    return np.asarray(wrong)


def ground_line(figure: Figure, count: int) -> int:
    """The edge of the result on which the figure stands."""
    return max(1, int(figure.box.bottom * count / figure.size[1] + 0.5))


def _mirrored(moves: Floats) -> Floats:
    """Each move costs what it and its mirror image do, and the middle is crossed only symmetrically."""
    both: Floats = moves + moves[::-1, ::-1, ::-1].swapaxes(1, 2)
    if len(both) % 2:
        both[len(both) // 2] += _NEVER * (_OFFSETS[:, None] != -_OFFSETS)
    else:
        both[len(both) // 2] += _NEVER * (_OFFSETS[:, None] != 0)
    return both


def _cheapest_path(moves: Floats) -> tuple[NDArray[np.intp], float]:
    """A state before and after each move, where `moves[i, a, b]` is what move i costs from state a to state b."""
    totals, earlier = np.zeros(moves.shape[1]), []
    for move in moves:
        reached = totals[:, None] + move
        earlier.append(reached.argmin(axis=0))
        totals = reached.min(axis=0)
    path = [totals.argmin()]
    for states in reversed(earlier):
        path.append(states[path[-1]])
    return np.array(path[::-1]), float(totals.min())
