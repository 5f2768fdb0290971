"""Setting details back into a result: near their places, pairs together, each clear of its own colour."""

import math
from itertools import product

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, rim
from pxl.transforms.scale.body import Body
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.neighbours import AROUND

# What a place costs, where lying one pixel from the right one costs 1.
_ON_OUTLINE, _BESIDE_OUTLINE, _OFF_BACKGROUND, _AT_CORNER, _BESIDE_OWN_COLOR = 3.0, 3.0, 3.0, 0.8, 0.25
_OPTIONAL = 1.8  # The most that an optional detail may cost.
_LEANING = 6.0  # A pair that lies a pixel off the middle of a mirrored figure.
_TOO_COSTLY, _NEVER = 10.0, 1000.0
_BLENDS = 16  # Colours nearer than this run into each other.


class Placer:
    def __init__(self, body: Body, details: list[Detail]) -> None:
        self.body = body
        self.layers = body.layers
        self.is_mirrored = 1 in body.layers.mirror_axes and not body.view.turns
        self.width, self.height = body.view.size
        self.taken: Bits = np.zeros(body.image.shape, bool)
        self.gaps: Bits = np.zeros(body.image.shape, bool)  # Beside a detail, where no ink may come back.
        self._color_id: list[int] = self.layers.color_id.tolist()
        left, top, right, bottom = np.array([detail.mask.box for detail in details]).reshape(-1, 4).T
        xs, ys = body.view.forward((left + right) / 2, (top + bottom) / 2)
        self._middles: dict[Detail, tuple[float, float]] = dict(zip(details, zip(xs.tolist(), ys.tolist())))
        self.find_edges()

    def find_edges(self) -> None:
        """To be called whenever the silhouette has changed."""
        solid = self.body.image >= 0
        self._closing, self._edge = self.body.closing(solid), rim(solid)

    def place(self, group: list[Detail]) -> None:
        aims = [self._aim(detail) for detail in group]
        for reach in (1, 2):
            options = [self._options(detail, aim, reach, len(group) == 1) for detail, aim in zip(group, aims)]
            joint = ((self._joint_cost(group, aims, choice), choice) for choice in product(*options))
            cost, choice = min(joint, default=(_NEVER, ()))
            if group[0].is_optional and not self._has_room(group, choice, cost):
                return
            if cost < _NEVER:
                for detail, (_, place) in zip(group, choice):
                    self._put(detail, place)
                    detail.cost = cost / len(group)
                return
        if any(detail.stamp.size > self._least_width(group) for detail in group):
            for detail in group:  # One pixel at least, of the piece that stands out most.
                own = self.layers.color_id[[layer for layer, _ in detail.pieces]]
                contrasts = self.layers.distance[self._color_id[detail.background], own]
                kept = int(contrasts.argmax())
                detail.stamp = np.full((1, self._least_width(group)), detail.pieces[kept][0], np.int32)
                detail.marks = [(0, 0) if index == kept else None for index in range(len(contrasts))]
            self.place(group)
        elif len(group) == 2 and not self.is_mirrored:
            for detail in group:
                self.place([detail])

    def _has_room(self, group: list[Detail], choice: tuple[tuple[float, Point], ...], cost: float) -> bool:
        """Whether optional details fit here without crowding others, or covering the last of a layer."""
        is_roomy = min(self.body.view.zoom) > 0.7
        for detail, (_, (x, y)) in zip(group, choice):
            height, width = detail.stamp.shape
            covered = self.body.image[y : y + height, x : x + width]
            if covered.flat[0] != detail.background and (self.body.image == covered.flat[0]).sum() <= 2 * covered.size:
                return False
            if not is_roomy and self.taken[max(0, y - 1) : y + height + 1, max(0, x - 1) : x + width + 1].any():
                return False
        return cost <= _OPTIONAL * len(group) * (1.5 if is_roomy else 1)

    def _least_width(self, group: list[Detail]) -> int:
        return 2 if self.is_mirrored and len(group) == 1 and self.width % 2 == 0 else 1

    def _aim(self, detail: Detail) -> tuple[float, float]:
        """Where the stamp's corner belongs."""
        x, y = self._middles[detail]
        return x - detail.stamp.shape[1] / 2, y - detail.stamp.shape[0] / 2

    def _options(
        self, detail: Detail, aim: tuple[float, float], reach: int, is_alone: bool
    ) -> list[tuple[float, Point]]:
        cells, beside, corners = _layout(detail)
        height, width = detail.stamp.shape
        xs, ys = (
            range(max(0, math.ceil(at - reach - 0.26)), min(room, math.floor(at + reach + 0.26)) + 1)
            for at, room in zip(aim, (self.width - width, self.height - height))
        )
        options, bound = [], _TOO_COSTLY
        for cost, x, y in sorted(((x - aim[0]) ** 2 + (y - aim[1]) ** 2, x, y) for x, y in product(xs, ys)):
            if cost >= bound:
                break
            cost += sum(self._cost_on(detail, x + dx, y + dy) for dx, dy in cells) / len(cells) ** 0.5
            if cost < bound:
                for around, is_corner in ((beside, False), (corners, True)):
                    for (dx, dy), layer in around.items():
                        cost += self._cost_beside(detail, layer, x + dx, y + dy, is_corner)
            if cost < bound:
                options.append((round(cost, 6), (x, y)))
                if is_alone and not self.is_mirrored:  # Only the cheapest place and its equals can then win.
                    bound = min(bound, cost + 1e-5)
        return options

    def _cost_on(self, detail: Detail, x: int, y: int) -> float:
        under = self.body.image.item(y, x)
        if self.taken[y, x]:
            return _NEVER * 100
        if detail.is_exposed:
            return 0.5 * bool(under < 0 <= detail.background) + 0.5 * bool(self._closing[y, x])
        if under < 0 or self._closing[y, x]:
            return _NEVER * 100 if self.body.closes_border[y, x] else _ON_OUTLINE * (1 + 2 * (under < 0))
        if self._edge[y, x]:
            return _ON_OUTLINE
        return (
            _OFF_BACKGROUND
            * min(1, self.layers.distance.item(self._color_id[under], self._color_id[detail.background]) / 30)
            / 2
        )

    def _cost_beside(self, detail: Detail, layer: int, x: int, y: int, is_corner: bool) -> float:
        if not (0 <= x < self.width and 0 <= y < self.height) or (other := self.body.image.item(y, x)) < 0:
            return 0
        distance = self.layers.distance.item(self._color_id[layer], self._color_id[other])
        if distance >= 2 * _BLENDS or (distance >= _BLENDS and not self._closing[y, x]):
            return 0
        if distance and self._color_id[other] in detail.touches:
            return 0
        if self.taken[y, x]:
            return (_NEVER if other == layer or not is_corner else 1) if distance == 0 else 0.5
        likeness = min(1, 2 - distance / _BLENDS)
        if is_corner:
            return _AT_CORNER * likeness * (1 if self._closing[y, x] else 0.4)
        if self._closing[y, x]:
            return (4 if self.body.closes_border[y, x] and distance == 0 else 1) * _BESIDE_OUTLINE * likeness
        return _BESIDE_OWN_COLOR

    def _joint_cost(
        self, group: list[Detail], aims: list[tuple[float, float]], choice: tuple[tuple[float, Point], ...]
    ) -> float:
        cost = sum(cost for cost, _ in choice)
        left, right = choice[0][1][0], choice[-1][1][0] + group[-1].stamp.shape[1]
        if self.is_mirrored and left + right != self.width:
            return _NEVER
        if len(group) == 1:
            return cost
        (_, (x0, y0)), (_, (x1, y1)) = choice
        if self.body.view.turns:
            (h0, w0), (h1, w1) = group[0].stamp.shape, group[1].stamp.shape
            is_apart = x1 > x0 + w0 or x0 > x1 + w1 or y1 > y0 + h0 or y0 > y1 + h1
            return cost if is_apart else _NEVER
        if y0 != y1 or x1 <= x0 + group[0].stamp.shape[1]:
            return _NEVER
        return round(cost + (_LEANING if self.body.view.mirror else 0.5) * (x0 + x1 - aims[0][0] - aims[1][0]) ** 2, 6)

    def _put(self, detail: Detail, place: Point) -> None:
        body, image, color_ids, (left, upper) = self.body, self.body.image, self._color_id, place
        cells = {(left + x, upper + y): layer for (x, y), layer in _cells(detail).items()}
        for (x, y), layer in cells.items():
            image[y, x], self.taken[y, x] = layer, True
        own_colors, gap = {color_ids[layer] for layer in detail.stamp.ravel().tolist()}, set()
        for (x, y), layer in ((near, layer) for cell, layer in cells.items() for near in self._cross(*cell)):
            self.gaps[y, x] |= self._distance(detail, layer, body.ink.item(y, x)) == 0
            if self.taken[y, x] or body.closes_border[y, x] or (other := image.item(y, x)) < 0 or detail.background < 0:
                continue
            # The outline makes way only for a detail that would vanish in it.
            blends = self._distance(detail, layer, other) < _BLENDS <= self._distance(detail, layer, detail.background)
            if blends and (not self._closing[y, x] or color_ids[other] in own_colors):
                gap.add((x, y))
        for x, y in gap:
            image[y, x] = detail.background
        if not detail.is_exposed:
            self._make_way(detail, [*cells, *gap])
        detail.place = place

    def _make_way(self, detail: Detail, covered: list[Point]) -> None:
        """The outline moves outwards, where a detail and the gap round it have reached it."""
        body, image = self.body, self.body.image
        around = {near for cell in covered for near in self._cross(*cell)}
        gaps = [(x, y) for x, y in around if image[y, x] < 0 and body.must_close[y, x]]
        spill = {(x, y) for x, y in gaps if self.gaps[y, x] and not body.closes_border[y, x]}
        for x, y in gaps:
            image[y, x] = detail.background if (x, y) in spill else body.ink[y, x]
        for x, y in {near for cell in spill for near in self._cross(*cell)}:
            image[y, x] = body.ink[y, x] if image[y, x] < 0 else image[y, x]
        if gaps:
            self.find_edges()

    def _cross(self, x: int, y: int) -> list[Point]:
        """A pixel, and those on the canvas that share an edge with it."""
        near = (x, y), (x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1)
        return [(x, y) for x, y in near if 0 <= x < self.width and 0 <= y < self.height]

    def _distance(self, detail: Detail, layer: int, other: int) -> int:
        """A colour that the detail touched in the source needs no gap."""
        color_id = self._color_id[other]
        return _BLENDS if color_id in detail.touches else self.layers.distance.item(self._color_id[layer], color_id)


def _cells(detail: Detail) -> dict[Point, int]:
    return {(x, y): layer for y, row in enumerate(detail.stamp.tolist()) for x, layer in enumerate(row) if layer >= 0}


def _layout(detail: Detail) -> tuple[list[Point], dict[Point, int], dict[Point, int]]:
    """A stamp's pixels, and those at its edges and at its corners, each with the layer that it touches."""
    cells = _cells(detail)
    beside, corners = (
        {
            (x + dx, y + dy): layer
            for (x, y), layer in cells.items()
            for dx, dy in steps
            if (x + dx, y + dy) not in cells
        }
        for steps in (AROUND[:4], AROUND[4:])
    )
    return list(cells), beside, {point: layer for point, layer in corners.items() if point not in beside}
