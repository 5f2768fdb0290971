"""Pinning details into a result: near their places, pairs together, and each clear of its own colour."""

import math
from typing import NamedTuple

import numpy as np

from pxl.color.oklab import Floats
from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Ints, grow, with_margin
from pxl.transforms.scale.cutouts import Cutout, cutouts_of, smallest_cutout, widened
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.figure import edge_of
from pxl.transforms.scale.network import FREE
from pxl.transforms.scale.painter import LEAST_CONTRAST, Guess
from pxl.transforms.scale.pins import Pins

_REACH = 2.3  # How far a detail may lie from its true place, in pixels.
# What a place costs, where lying one pixel from the true one costs 1.
_ON_EDGE, _ON_BARE_EDGE, _OUTSIDE = 3.0, 1.2, 6.0  # For each pixel for which the silhouette must grow.
_EXPOSED_OUTSIDE = 0.5  # A detail from an edge without outline that lies wholly outside the figure.
_GAP_GROWTH_SHARE = 0.5  # Growing for a gap beside a detail costs this share of growing for the detail itself.
_OFF_BACKGROUND = 1.5  # An eye that lies on hair.
_BESIDE_DETAIL = 0.5
_TOUCHING_COST = 14.0  # A detail that runs into the outline.
_OFF_MIDDLE_COST = 6.0  # A pair that lies a pixel off the middle of a mirrored figure.
_OPTIONAL_COST_LIMIT = 1.8  # The most that an optional detail may cost.
_FORBIDDEN_COST = 1000.0


class Placed(NamedTuple):
    cutout: Cutout
    corner: Point


class _Options(NamedTuple):
    """The places that a cutout's corner may have, and what each costs."""

    xs: Ints
    ys: Ints
    costs: Floats
    x_errors: Floats  # How far to the right of its true place each lies.


class Placer:
    """`sketch` is what the network draws when nothing is pinned."""

    def __init__(self, pins: Pins, sketch: Guess) -> None:
        self.pins, self.figure, self.projection = pins, pins.figure, pins.projection
        self.layers = pins.figure.layers
        self.placed: dict[Detail, Placed] = {}
        solid = sketch.solid >= 0.5
        self._sketch = np.where(solid, sketch.layer, -1)
        # What a detail costs on each pixel, by how far the silhouette would have to grow round it.
        cost_on_edge = np.where(pins.rim_needs_outline, _ON_EDGE, _ON_BARE_EDGE)
        self._growth = np.where(solid, edge_of(solid) * cost_on_edge, _OUTSIDE)
        self._outline = self.figure.commonest_layer(self.figure.is_outline)
        self._off_middle_cost = _FORBIDDEN_COST if pins.is_symmetric else _OFF_MIDDLE_COST

    @property
    def changes_silhouette(self) -> bool:
        """Whether some detail lies so near the edge of the sketch that the figure must be shaped round it."""
        return bool(self._growth[self.pins.inside | self.pins.has_detail].any())

    def place(self, group: list[Detail]) -> None:
        """Place a detail or a pair as sketched. If there is no room, try single pixels, and then split up the pair."""
        as_sketched = cutouts_of(group, self._sketch, self.layers, self.projection)
        if self._place(group, as_sketched) or group[0].is_optional:
            return
        single_pixels = [smallest_cutout(detail, self.layers) for detail in group]
        if self._place(group, single_pixels):
            return
        if len(group) == 2 and not self.pins.is_symmetric:
            for detail in group:
                self.place([detail])

    def _place(self, group: list[Detail], cutouts: list[Cutout]) -> bool:
        """Pin one detail, or a pair, at the cheapest place. Return whether there was one."""
        is_pair = len(group) == 2
        twice_middle = self._twice_middle(group)
        if not is_pair and twice_middle is not None:
            twice_left_edge = twice_middle - cutouts[0].width
            if twice_left_edge % 2:  # If it were centred, the cutout would start in the middle of a pixel.
                cutouts = [widened(cutouts[0])]
        options = [self._options(detail, cutout) for detail, cutout in zip(group, cutouts)]
        left, right = options[0], options[-1]  # For a lone detail these are the same.
        if is_pair:  # The costs are a table: a row for each place of the left one, a column for each of the right.
            costs = left.costs[:, None] + right.costs + self._pair_costs(cutouts, left, right)
            left_edges = left.xs[:, None]
        else:
            costs, left_edges = left.costs, left.xs
        if twice_middle is not None:
            right_edges = right.xs + cutouts[-1].width
            twice_group_middles = left_edges + right_edges
            costs = costs + self._off_middle_cost * abs(twice_group_middles - twice_middle)

        limit = _OPTIONAL_COST_LIMIT * len(group) if group[0].is_optional else _FORBIDDEN_COST
        if not costs.size or costs.min().round(6) >= limit:
            return False
        index_for_each_detail = np.unravel_index(costs.round(6).argmin(), costs.shape)
        for detail, cutout, option, index in zip(group, cutouts, options, index_for_each_detail):
            corner = int(option.xs[index]), int(option.ys[index])
            self.put(detail, Placed(cutout, corner))
        return True

    def _twice_middle(self, group: list[Detail]) -> int | None:
        """If the group lay in the middle of a symmetric figure, return twice the x of that middle in the result."""
        if not self.projection.columns.mirror:
            return None
        in_source, in_result = self.projection.columns.mirror
        was_centred = group[0].mask.box.left + group[-1].mask.box.right == in_source
        return in_result if was_centred else None

    def _options(self, detail: Detail, cutout: Cutout) -> _Options:
        height, width = cutout.layers.shape
        canvas_width, canvas_height = self.projection.size
        middle_x, middle_y = self.projection.middle_of(detail.mask.box)
        offset_x, offset_y = cutout.offset
        true_x = middle_x + offset_x - width / 2
        true_y = middle_y + offset_y - height / 2
        columns = _within_reach(true_x, last=canvas_width - width)
        rows = _within_reach(true_y, last=canvas_height - height)
        xs, ys = np.tile(columns, len(rows)), rows.repeat(len(columns))  # Each column with each row.
        costs = (xs - true_x) ** 2 + (ys - true_y) ** 2
        costs += self._costs_under(detail, cutout, xs, ys)
        costs += self._costs_beside(detail, cutout, xs, ys)
        return _Options(xs, ys, costs, x_errors=xs - true_x)

    def _costs_under(self, detail: Detail, cutout: Cutout, xs: Ints, ys: Ints) -> Floats:
        """For each place of a cutout, the cost of what it would cover."""
        pins, color_id = self.pins, self.layers.color_id
        rows, columns = (cutout.layers >= 0).nonzero()
        area = len(rows)
        covered = ys[:, None] + rows, xs[:, None] + columns  # Both are indexed [place, pixel of the cutout].
        if self._may_lie_on_edge(detail):  # Then the edge costs nothing, and lying outside costs little.
            share_outside = (self._growth[covered] == _OUTSIDE).mean(axis=1)
            overlap_counts = pins.has_detail[covered].sum(axis=1)
            return np.asarray(_EXPOSED_OUTSIDE * share_outside + _FORBIDDEN_COST * overlap_counts)
        # From 0 to 1, how much each colour differs from the detail's background. The detail's own colours get 0.
        contrasts = self.layers.distance[color_id[detail.background]]
        unlikeness = np.minimum(1, contrasts / (2 * LEAST_CONTRAST))
        unlikeness[color_id[cutout.layers]] = 0
        covered_colors = color_id[self._sketch[covered]]
        costs = _OFF_BACKGROUND * unlikeness[covered_colors] / area
        costs += self._growth[covered] / math.sqrt(area)
        costs += _FORBIDDEN_COST * (pins.has_detail[covered] | pins.is_outlined_border[covered])
        return np.asarray(costs.sum(axis=1))

    def _costs_beside(self, detail: Detail, cutout: Cutout, xs: Ints, ys: Ints) -> Floats:
        """For each place of a cutout, the cost of what it would touch."""
        pins, color_id = self.pins, self.layers.color_id
        width, height = self.projection.size
        rows, columns, own_layers = _halo(cutout.layers, corners=detail.is_optional)
        halo_ys, halo_xs = ys[:, None] + rows, xs[:, None] + columns  # Both are indexed [place, pixel of the halo].
        halo = halo_ys.clip(0, height - 1), halo_xs.clip(0, width - 1)
        neighbour_layers = pins.layer_map[halo]
        # No detail may touch another of its colour, and an optional one may touch none at all.
        is_forbidden = (color_id[neighbour_layers] == color_id[own_layers]) | detail.is_optional
        costs = pins.has_detail[halo] * np.where(is_forbidden, _FORBIDDEN_COST, _BESIDE_DETAIL)
        # A gap from the outline makes the figure grow, which it cannot do at the border.
        needs_gap = self._needs_gap(detail, own_layers) & pins.rim_needs_outline[halo]
        gap_costs = np.where(pins.is_outlined_border[halo], _TOUCHING_COST, _GAP_GROWTH_SHARE * self._growth[halo])
        costs += needs_gap * gap_costs
        return np.asarray(costs.sum(axis=1))

    def _pair_costs(self, cutouts: list[Cutout], left: _Options, right: _Options) -> Floats:
        """Return the cost of each two places. The details must stay apart, and also level unless they are turned."""
        left_height, left_width = cutouts[0].layers.shape
        right_height, right_width = cutouts[1].layers.shape
        across = right.xs - left.xs[:, None]  # [place of the left one, place of the right one]
        down = right.ys - left.ys[:, None]
        if self.projection.turn is not None:
            is_apart = (across > left_width) | (-across > right_width) | (down > left_height) | (-down > right_height)
            return np.asarray(_FORBIDDEN_COST * ~is_apart)
        common_shift = (left.x_errors[:, None] + right.x_errors) / 2
        cost_of_common_shift = 2 * common_shift**2  # Each of the two details pays the square of that distance.
        is_level_and_apart = (down == 0) & (across > left_width)
        return np.asarray(cost_of_common_shift + _FORBIDDEN_COST * ~is_level_and_apart)

    def _may_lie_on_edge(self, detail: Detail) -> bool:
        """Return whether the detail lay on the edge of a figure that has no closed outline."""
        return detail.is_exposed and not self.figure.is_closed

    def _needs_gap(self, detail: Detail, own: Ints) -> Bits:
        """Return which of a detail's layers would blend into the outline. None do if the detail already touched it."""
        color_id = self.layers.color_id
        if self._outline < 0 or color_id[self._outline] in detail.touches:
            return np.zeros(len(own), bool)
        return np.asarray(self.layers.distance[color_id[own], color_id[self._outline]] < LEAST_CONTRAST)

    def put(self, detail: Detail, placed: Placed) -> None:
        """Pin the cutout of a detail."""
        pins, layers = self.pins, placed.cutout.layers
        left, top = placed.corner
        self.placed[detail] = placed
        rows, columns = (layers >= 0).nonzero()
        covered = top + rows, left + columns
        pins.layer_map[covered] = layers[rows, columns]
        pins.has_detail[covered] = True
        pins.inside[covered] = not self._may_lie_on_edge(detail)
        if detail.background >= 0:
            self._keep_apart(detail, placed)

    def _keep_apart(self, detail: Detail, placed: Placed) -> None:
        """Keep the colours of a detail, and an outline like them, away from the pixels beside it."""
        pins = self.pins
        left, top = placed.corner
        rows, columns, own_layers = _halo(placed.cutout.layers, corners=False)
        rows, columns = rows + top, columns + left
        # The margin that is added here makes the pixels off the canvas count as taken.
        is_taken = with_margin(pins.has_detail | pins.is_outlined_border, True)[rows + 1, columns + 1]
        rows, columns, own_layers = rows[~is_taken], columns[~is_taken], own_layers[~is_taken]
        halo = rows, columns

        # A colour of the detail is kept apart if, in the source, it contrasted with every colour round the detail.
        own_colors, colors_round_it = self.layers.color_id[own_layers], detail.touches
        contrasts = self.layers.distance[own_colors][:, colors_round_it]  # [pixel of the halo, colour round it]
        stood_apart = (contrasts >= LEAST_CONTRAST).all(axis=1)
        needs_gap = self._needs_gap(detail, own_layers) & pins.rim_needs_outline[halo]
        pins.avoided[halo] = np.where(stood_apart | needs_gap, own_layers, pins.avoided[halo])
        pins.inside[halo] |= needs_gap
        # A gap on or past the sketch's edge is pinned, so that the network draws the outline further out.
        is_pinned = needs_gap & (self._growth[halo] > 0) & (pins.layer_map[halo] == FREE)
        pins.layer_map[rows[is_pinned], columns[is_pinned]] = detail.background


def _within_reach(place: float, last: int) -> Ints:
    return np.arange(max(0, math.ceil(place - _REACH)), min(last, math.floor(place + _REACH)) + 1, dtype=np.int32)


def _halo(cutout: Ints, *, corners: bool) -> tuple[Ints, Ints, Ints]:
    """The rows and columns of the pixels round a cutout, and the cutout's own layer beside each of them, or -1."""
    around = with_margin(cutout, -1, width=2)  # The inner ring of this margin is for the halo.
    above_or_below = np.maximum(around[:-2, 1:-1], around[2:, 1:-1])
    left_or_right = np.maximum(around[1:-1, :-2], around[1:-1, 2:])
    is_painted = around[1:-1, 1:-1] >= 0
    rows, columns = (grow(is_painted, corners=corners) & ~is_painted).nonzero()
    own_layers = np.maximum(above_or_below, left_or_right)[rows, columns]
    return rows.astype(np.int32) - 1, columns.astype(np.int32) - 1, own_layers  # The 1 takes the ring off again.
