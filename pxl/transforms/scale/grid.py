"""Choosing which rows and columns to merge or to double, as an artist drops the dullest lines and spares the face."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Box, Mask
from pxl.transforms.scale.figure import LARGEST_SPRITE, X_AXIS, Y_AXIS, Figure
from pxl.transforms.scale.layers import FAR
from pxl.transforms.scale.projection import Axis

_OFFSETS = np.arange(-4, 5) / 2  # How far an edge may lie from its even place, in pixels of the source.
_MOST_MERGED = 3  # A grid that merges more lines than this into one is always even.
_LEAST_STEP = 0.5  # A grid that enlarges to twice the size or more is always even too.
_STEP_LIMIT_FOR_SPARING = 1.7  # At a larger step, a face that kept its size would crowd out the rest.
_FULL_CONTRAST = FAR // 2  # Colours that lie further apart than this make no stronger contour.
_LARGEST_SPARED = 3  # An eye with a longer side can afford to lose a line.
# Costs, where wiping out a line of full contrast costs 1 for each of its pixels.
_BLURRED = 0.35  # A contour that a merge moves.
_DRIFT = 0.7  # An edge that lies one pixel of the result from its even place.
_UNEVEN = 0.18  # A line that takes twice its share of the source.
_WITHIN_EYE, _WITHIN_DETAIL = 8.0, 2.4  # Merging two lines of an eye, and two of another anchor.
_NEAR_EYE, _NEAR_DETAIL = 4, 2  # How much more the pixels round those count.
_NEVER = 10**12  # The cost of what is forbidden.


def axis_for(figure: Figure, axis: int, count: int) -> Axis:
    """Cut the columns (axis 0) or the rows (axis 1) into `count` lines."""
    old_count = figure.size[axis]
    twice_middle = figure.twice_middles[axis]  # Twice the place of the figure's line of symmetry, or None.
    # A mirror holds twice that place in the source and in the result. Twice the middle of a canvas is its size.
    is_mirrored_on_canvas = twice_middle == old_count
    canvas_mirror = (old_count, count) if is_mirrored_on_canvas else None
    even = Axis(Axis.even(0, old_count, count).edges, canvas_mirror)
    step = old_count / count
    if max(figure.size) > LARGEST_SPRITE or not _LEAST_STEP < step <= _MOST_MERGED or figure.box.is_empty:
        return even
    mirror = None
    if twice_middle is not None:
        new_twice_middle = int(twice_middle * count / old_count + 0.5)
        mirror = twice_middle, new_twice_middle
    return _cheapest_axis(figure, axis, count, mirror) or even


def extent(box: Box, axis: int) -> tuple[int, int]:
    """Where a box starts and ends along an axis."""
    return (box.left, box.right) if axis == X_AXIS else (box.top, box.bottom)


def _edge_costs(figure: Figure, axis: int, step: float) -> Floats:
    """What an edge of the grid costs at each half pixel of the source."""
    colors = figure.color_ids
    weights = np.ones(colors.shape, np.int64)
    for detail in figure.details:
        near = (detail.mask.box.grown(1) & figure.layers.drawing.canvas).slices
        weights[near] = np.maximum(weights[near], _NEAR_EYE if detail.is_eye else _NEAR_DETAIL)
    if axis == Y_AXIS:  # The rest is written for columns.
        colors, weights = colors.T, weights.T
    # Each comparison of neighbours below drops one column, so empty columns are first added on both sides.
    colors = np.pad(colors, ((0, 0), (2, 2)), constant_values=figure.layers.empty_color_id)
    weights = np.pad(weights, ((0, 0), (1, 1)))

    neighbor_distances = figure.layers.distance[_lefts(colors), _rights(colors)]  # The table is [colour, colour].
    contrasts = np.minimum(neighbor_distances, _FULL_CONTRAST)
    # A pixel is part of a thin line as far as it differs from both of its neighbours.
    thinness = np.minimum(_lefts(contrasts), _rights(contrasts))
    # These three have a column for each pair of neighbours of which at least one is on the canvas.
    contrast_of_pair = contrasts[:, 1:-1]
    thinness_of_pair = np.minimum(_lefts(thinness), _rights(thinness))
    weight_of_pair = np.maximum(_lefts(weights), _rights(weights))
    # Merging two pixels moves the contour between them, and wipes out a line if both are thin.
    lost_by_merging = _BLURRED * contrast_of_pair + thinness_of_pair
    # An edge between two pixels keeps them apart, which gains at least 1. One through a pixel halves a thin line.
    gain_between = np.rint(weight_of_pair * lost_by_merging).sum(axis=0) + 1
    gain_between += np.rint(FAR * _spared(figure, axis, step))
    cost_through = (weights * thinness)[:, 1:-1].sum(axis=0) / 2

    costs = np.empty(2 * figure.size[axis] + 1)  # Even indexes lie between pixels, and odd ones within them.
    costs[0::2] = -gain_between
    costs[1::2] = cost_through
    return costs


def _lefts(values: NDArray[Any]) -> NDArray[Any]:
    """The left one of each two neighbours in a row."""
    return values[:, :-1]


def _rights(values: NDArray[Any]) -> NDArray[Any]:
    return values[:, 1:]


def _spared(figure: Figure, axis: int, step: float) -> Floats:
    """For each place between two pixels, how much keeping them apart matters to the face.

    Contrast alone would merge the rows of an eye, as they are often all alike.
    `step` is how many lines of the source become one line of the result.
    """
    spared = np.zeros(figure.size[axis] + 1)
    if not 1 < step < _STEP_LIMIT_FOR_SPARING:
        return spared
    eye_mask = Mask.of(figure.layers.is_eye[figure.layers.layer_map])
    eyes = sorted(eye.box for eye in pieces(eye_mask))
    stretches = [(extent(eye, axis), _WITHIN_EYE) for eye in eyes]
    if axis == X_AXIS:
        gaps = [(eye.right, next_eye.left) for eye, next_eye in pairwise(eyes) if eye.top == next_eye.top]
        stretches += [(gap, _WITHIN_EYE) for gap in gaps]
    promised = [detail for detail in figure.details if not detail.is_optional]
    stretches += [(extent(detail.mask.box, axis), _WITHIN_DETAIL) for detail in promised]

    for (start, end), weight in stretches:
        smallness = min(1, _LARGEST_SPARED / max(1, end - start))
        spared[start : end + 1] = np.maximum(spared[start : end + 1], weight * smallness**2)
    return spared


def _cheapest_axis(figure: Figure, axis: int, count: int, mirror: tuple[int, int] | None) -> Axis | None:
    """Choose one of a few places for each edge, at the least total cost. Return None if every grid is forbidden."""
    old_count = figure.size[axis]
    step = old_count / count
    # The grid is laid out from the line of symmetry, or else from the middle of the canvas.
    old_middle, new_middle = old_count / 2, count / 2
    if mirror:
        old_twice_middle, new_twice_middle = mirror
        old_middle, new_middle = old_twice_middle / 2, new_twice_middle / 2
    # The edges reach equally far to both sides of the middle, even past the canvas, so that they can be mirrored.
    reach = max(new_middle, count - new_middle)
    first_edge, last_edge = int(new_middle - reach), int(new_middle + reach)
    edge_numbers = np.arange(first_edge, last_edge + 1)[:, None]
    even_places = old_middle + (edge_numbers - new_middle) * step
    half_pixels_from_middle = 2 * (even_places - old_middle)
    half_pixels_from_middle = half_pixels_from_middle.round(6)  # Float noise must not decide how a half rounds.
    places = old_middle + np.rint(half_pixels_from_middle) / 2 + _OFFSETS  # A row of places for each edge.

    # The cost of merging colours grows with the pixels in a line, so the cost of an uneven grid must grow alike.
    start, end = extent(figure.box, axis)
    pixels_per_line = figure.painted.sum() / (end - start)
    line_weight = FAR * (pixels_per_line + 1)
    is_on_canvas = (places >= 0) & (places <= old_count)
    cost_table = _edge_costs(figure, axis, step)  # It has an entry for each half pixel of the source.
    table_indexes = (2 * places).astype(int)
    costs = cost_table.take(table_indexes, mode="clip") * is_on_canvas
    drift = (places - even_places) / step
    costs += np.rint((_DRIFT * line_weight * drift**2).round(6))
    costs += _NEVER * _misplaced(figure, axis, count, edge_numbers, places)

    line_costs = _line_costs(places, costs, step, line_weight)
    path, cost = _cheapest_path(_mirrored(line_costs) if mirror else line_costs)
    if cost >= _NEVER / 4:  # The path is forbidden. Its cost may be under `_NEVER`, since other costs are negative.
        return None
    if mirror:  # Of equally cheap paths, the one found need not be symmetric. So its first half is mirrored.
        half = len(path) // 2
        opposite_places = len(_OFFSETS) - 1 - path[:half]
        path[-half:] = np.flip(opposite_places)
    edges = places[np.arange(len(path)), path]
    is_edge_of_result = (edge_numbers.ravel() >= 0) & (edge_numbers.ravel() <= count)
    return Axis(edges[is_edge_of_result], mirror)


def _line_costs(places: Floats, edge_costs: Floats, step: float, line_weight: float) -> Floats:
    """What each line costs, indexed [line, place of its first edge, place of its second edge].

    `places` and `edge_costs` are indexed [edge, place]. Line i lies between the edges i and i + 1.
    """
    first_edges = places[:-1, :, None]
    second_edges = places[1:, None, :]
    widths = second_edges - first_edges
    unevenness = widths / step - 1
    uneven_costs = (_UNEVEN * line_weight * unevenness**2).round(6)  # Float noise must not decide how a half rounds.
    costs: Floats = np.rint(uneven_costs)
    narrowest = 1 if step >= 1 else 0.5  # A line may show less than a whole pixel only when enlarging.
    costs += _NEVER * (widths < narrowest)
    # The cost of an inner edge is shared between the lines on either side of it.
    shares = edge_costs.copy()
    shares[1:-1] /= 2
    costs += shares[:-1, :, None] + shares[1:, None, :]
    return costs


def _misplaced(figure: Figure, axis: int, count: int, edge_numbers: NDArray[np.intp], places: Floats) -> Bits:
    """Return which places would cut off some of the figure, part it from a border, or lift it off the ground.

    `places` has a row for each of the `edge_numbers`, with the places in the source at which that edge may lie.
    """
    old_count = figure.size[axis]
    start, end = extent(figure.box, axis)
    is_first_edge, is_last_edge = edge_numbers == 0, edge_numbers == count
    is_wrong = is_first_edge & (places > start)
    is_wrong |= is_last_edge & (places < end)
    if start == 0:  # A figure that touches a border must still touch it.
        is_wrong |= is_first_edge & (places < 0)
    if end == old_count:
        is_wrong |= is_last_edge & (places > old_count)
    # Symmetry of top and bottom matters more than the ground.
    if axis == Y_AXIS and figure.twice_middles[Y_AXIS] is None:
        is_wrong |= (edge_numbers == ground_line(figure, count)) & (places != end)
    return np.asarray(is_wrong)


def ground_line(figure: Figure, count: int) -> int:
    """The edge of the result on which the figure stands."""
    return max(1, int(figure.box.bottom * count / figure.size[1] + 0.5))


def _mirrored(line_costs: Floats) -> Floats:
    """Add to each line's costs those of its mirror image, and forbid a middle that is not symmetric."""
    # In the mirror, the order of the lines and of the places is reversed, and a line's first edge is its second.
    both: Floats = line_costs + np.flip(line_costs).swapaxes(1, 2)
    middle = len(both) // 2
    # Like the costs of one line, these two are indexed [place of its first edge, place of its second edge].
    first_offsets, second_offsets = np.meshgrid(_OFFSETS, _OFFSETS, indexing="ij")
    if len(both) % 2:  # A line lies on the middle, so its two edges must move in opposite directions.
        both[middle] += _NEVER * (first_offsets != -second_offsets)
    else:  # An edge lies on the middle, and must stay there.
        both[middle] += _NEVER * (first_offsets != 0)
    return both


def _cheapest_path(moves: Floats) -> tuple[NDArray[np.intp], float]:
    """The Viterbi algorithm: the cheapest states, and their cost. `moves[i, a, b]` is what step i costs from a to b."""
    totals = np.zeros(moves.shape[1])
    best_predecessors = []
    for move in moves:
        reached = totals[:, None] + move
        best_predecessors.append(reached.argmin(axis=0))
        totals = reached.min(axis=0)
    backwards = [totals.argmin()]
    for predecessor_of in reversed(best_predecessors):
        backwards.append(predecessor_of[backwards[-1]])
    return np.array(backwards[::-1]), float(totals.min())
