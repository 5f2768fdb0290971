"""Pinning details into a result: near their places, pairs together, and each clear of its own colour."""

import math
from typing import NamedTuple

import numpy as np

from pxl.color.oklab import Floats
from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Ints, grow, with_margin
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.figure import edge_of
from pxl.transforms.scale.network import FREE
from pxl.transforms.scale.painter import BLENDS, Guess
from pxl.transforms.scale.pins import Pins
from pxl.transforms.scale.stamps import Stamp, smallest_stamp, stamps_of, widened

_REACH = 2.3  # How far a detail may lie from its true place, in pixels.
# What a place costs, where lying one pixel from the true one costs 1.
_ON_EDGE, _ON_BARE_EDGE, _OUTSIDE = 3.0, 1.2, 6.0  # For each pixel for which the silhouette must grow.
_OFF_BACKGROUND = 1.5  # An eye that lies on hair.
_BESIDE_DETAIL = 0.5
_TOUCHING = 14.0  # A detail that runs into the outline.
_LEANING = 6.0  # A pair that lies a pixel off the middle of a mirrored figure.
_OPTIONAL = 1.8  # The most that an optional detail may cost.
_NEVER = 1000.0


class Placed(NamedTuple):
    stamp: Stamp
    corner: Point


class _Options(NamedTuple):
    """The places that a stamp's corner may have, and what each costs."""

    xs: Ints
    ys: Ints
    costs: Floats
    offsets: Floats  # How far to the right of its true place each lies.


class Placer:
    """`sketch` is what the network draws when nothing is pinned."""

    def __init__(self, pins: Pins, sketch: Guess) -> None:
        self.pins, self.figure, self.view = pins, pins.figure, pins.view
        self.layers = pins.figure.layers
        self.placed: dict[Detail, Placed] = {}
        solid = sketch.solid >= 0.5
        self._sketch = np.where(solid, sketch.layer, -1)
        self._growth = np.where(solid, edge_of(solid) * np.where(pins.closes_rim, _ON_EDGE, _ON_BARE_EDGE), _OUTSIDE)
        self._outline = self.figure.commonest(self.figure.is_outline)
        self._leaning = _NEVER if pins.is_symmetric else _LEANING

    @property
    def changes_silhouette(self) -> bool:
        """Whether some detail lies so near the edge of the sketch that the figure must be shaped round it."""
        return bool(self._growth[self.pins.inside | self.pins.stamped].any())

    def place(self, group: list[Detail]) -> None:
        """As the sketch has it, if there is room. Else as one pixel, and at last each of a pair for itself."""
        if self._place(group, stamps_of(group, self._sketch, self.layers, self.view)) or group[0].is_optional:
            return
        if self._place(group, [smallest_stamp(detail, self.layers) for detail in group]):
            return
        if len(group) == 2 and not self.pins.is_symmetric:
            for detail in group:
                self.place([detail])

    def _place(self, group: list[Detail], stamps: list[Stamp]) -> bool:
        """Returns whether a place was found."""
        twice_middle = self._twice_middle(group)
        if len(group) == 1 and twice_middle is not None and (stamps[0].layers.shape[1] + twice_middle) % 2:
            stamps = [widened(stamps[0])]
        options = [self._options(detail, stamp) for detail, stamp in zip(group, stamps)]
        left, right = options[0], options[-1]
        if len(group) == 2:
            costs = left.costs[:, None] + right.costs + self._pair_costs(stamps, left, right)
            lefts = left.xs[:, None]
        else:
            costs, lefts = left.costs, left.xs
        if twice_middle is not None:
            costs = costs + self._leaning * abs(lefts + right.xs + stamps[-1].layers.shape[1] - twice_middle)

        most = _OPTIONAL * len(group) if group[0].is_optional else _NEVER
        if not costs.size or costs.min().round(6) >= most:
            return False
        chosen = np.unravel_index(costs.round(6).argmin(), costs.shape)
        for detail, stamp, option, index in zip(group, stamps, options, chosen):
            self.put(detail, Placed(stamp, (int(option.xs[index]), int(option.ys[index]))))
        return True

    def _twice_middle(self, group: list[Detail]) -> int | None:
        """Twice the column of the result about which a group must lie, if it lay about the figure's middle."""
        mirror = self.view.columns.mirror
        return mirror[1] if mirror and group[0].mask.box.left + group[-1].mask.box.right == mirror[0] else None

    def _options(self, detail: Detail, stamp: Stamp) -> _Options:
        height, width = stamp.layers.shape
        x, y = self.view.middle_of(detail.mask.box)
        x, y = x + stamp.offset[0] - width / 2, y + stamp.offset[1] - height / 2
        across, down = _within_reach(x, self.view.size[0] - width), _within_reach(y, self.view.size[1] - height)
        xs, ys = np.tile(across, len(down)), down.repeat(len(across))
        costs = (xs - x) ** 2 + (ys - y) ** 2
        costs += self._costs_under(detail, stamp, xs[:, None], ys[:, None])
        costs += self._costs_beside(detail, stamp, xs[:, None], ys[:, None])
        return _Options(xs, ys, costs, xs - x)

    def _costs_under(self, detail: Detail, stamp: Stamp, xs: Ints, ys: Ints) -> Floats:
        """For each place of a stamp, the cost of what it would cover."""
        pins, color_id = self.pins, self.layers.color_id
        rows, columns = (stamp.layers >= 0).nonzero()
        cells = ys + rows, xs + columns
        if detail.is_exposed and not self.figure.is_closed:
            costs = (self._growth[cells] == _OUTSIDE) / 2 + _NEVER * len(rows) * pins.stamped[cells]
            return np.asarray(costs.sum(axis=1) / len(rows))
        strangeness = np.minimum(1, self.layers.distance[color_id[detail.background]] / (2 * BLENDS))
        strangeness[color_id[stamp.layers]] = 0
        costs = _OFF_BACKGROUND * strangeness[color_id[self._sketch[cells]]] / len(rows)
        costs += self._growth[cells] / math.sqrt(len(rows))
        costs += _NEVER * (pins.stamped[cells] | pins.closes_border[cells])
        return np.asarray(costs.sum(axis=1))

    def _costs_beside(self, detail: Detail, stamp: Stamp, xs: Ints, ys: Ints) -> Floats:
        """For each place of a stamp, the cost of what it would touch."""
        pins, color_id, (width, height) = self.pins, self.layers.color_id, self.view.size
        rows, columns, own = _halo(stamp.layers, corners=detail.is_optional)
        halo = (ys + rows).clip(0, height - 1), (xs + columns).clip(0, width - 1)
        # An optional detail must not crowd another.
        would_merge = (color_id[pins.layers[halo]] == color_id[own]) | detail.is_optional
        costs = pins.stamped[halo] * np.where(would_merge, _NEVER, _BESIDE_DETAIL)
        needs_gap = self._needs_gap(detail, own) & pins.closes_rim[halo]
        costs += needs_gap * np.where(pins.closes_border[halo], _TOUCHING, self._growth[halo] / 2)
        return np.asarray(costs.sum(axis=1))

    def _pair_costs(self, stamps: list[Stamp], left: _Options, right: _Options) -> Floats:
        """For each place of the first and each of the second. The two stay apart, and level unless they are turned."""
        (left_height, left_width), (right_height, right_width) = (stamp.layers.shape for stamp in stamps)
        across, down = right.xs - left.xs[:, None], right.ys - left.ys[:, None]
        if self.view.turn is not None:
            is_apart = (across > left_width) | (-across > right_width) | (down > left_height) | (-down > right_height)
            return np.asarray(_NEVER * ~is_apart)
        moved_together = (left.offsets[:, None] + right.offsets) ** 2 / 2
        return np.asarray(moved_together + _NEVER * ((down != 0) | (across <= left_width)))

    def _needs_gap(self, detail: Detail, own: Ints) -> Bits:
        """Whether each of these layers of a detail would run into the outline, which it did not touch in the source."""
        color_id = self.layers.color_id
        if self._outline < 0 or color_id[self._outline] in detail.touches:
            return np.zeros(len(own), bool)
        return np.asarray(self.layers.distance[color_id[own], color_id[self._outline]] < BLENDS)

    def put(self, detail: Detail, placed: Placed) -> None:
        """Pin a stamp, and keep its own colour away from the pixels beside it."""
        pins, stamp, (left, top) = self.pins, placed.stamp.layers, placed.corner
        self.placed[detail] = placed
        own_rows, own_columns = (stamp >= 0).nonzero()
        cells = top + own_rows, left + own_columns
        pins.layers[cells] = stamp[own_rows, own_columns]
        pins.stamped[cells] = True
        pins.inside[cells] = not detail.is_exposed or self.figure.is_closed
        if detail.background < 0:
            return

        rows, columns, own = _halo(stamp, corners=False)
        is_open = ~with_margin(pins.stamped | pins.closes_border, True)[top + rows + 1, left + columns + 1]
        halo, own = (top + rows[is_open], left + columns[is_open]), own[is_open]
        # A detail that touched a colour like its own need not stand apart.
        stood_apart = (self.layers.distance[self.layers.color_id[own]][:, detail.touches] >= BLENDS).all(axis=1)
        needs_gap = self._needs_gap(detail, own) & pins.closes_rim[halo]
        pins.avoided[halo] = np.where(stood_apart | needs_gap, own, pins.avoided[halo])
        pins.inside[halo] |= needs_gap
        # Where the sketch has its outline there, the gap is pinned, so that the network draws the outline further out.
        is_pinned = needs_gap & (self._growth[halo] > 0) & (pins.layers[halo] == FREE)
        pins.layers[halo[0][is_pinned], halo[1][is_pinned]] = detail.background


def _within_reach(place: float, last: int) -> Ints:
    return np.arange(max(0, math.ceil(place - _REACH)), min(last, math.floor(place + _REACH)) + 1, dtype=np.int32)


def _halo(stamp: Ints, *, corners: bool) -> tuple[Ints, Ints, Ints]:
    """The rows and columns of the pixels round a stamp, and the layer that shares an edge with each of them, or -1."""
    around = with_margin(stamp, -1, 2)
    upright, level = np.maximum(around[:-2, 1:-1], around[2:, 1:-1]), np.maximum(around[1:-1, :-2], around[1:-1, 2:])
    is_painted = around[1:-1, 1:-1] >= 0
    rows, columns = (grow(is_painted, corners=corners) & ~is_painted).nonzero()
    return rows.astype(np.int32) - 1, columns.astype(np.int32) - 1, np.maximum(upright, level)[rows, columns]
