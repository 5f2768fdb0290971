"""Setting details back into a result: near their places, twins together, each clear of its own colour."""

import math
from itertools import product

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, rim
from pxl.transforms.scale.body import Body
from pxl.transforms.scale.connections import AROUND
from pxl.transforms.scale.details import Detail

# What a place costs, where lying one pixel from the right one costs 1.
_ON_OUTLINE, _BESIDE_OUTLINE, _OFF_GROUND, _AT_CORNER, _BESIDE_OWN_COLOR = 3.0, 3.0, 3.0, 0.8, 0.25
_TRUE_PLACE = 0.4  # How far a detail's aim leans from the grid's place towards the exact one.
_NEVER = 1000.0
_BLENDS = 16  # Colours nearer than this run into each other.


class Placer:
    def __init__(self, body: Body, flips: list[int]) -> None:
        self.body = body
        self.parts = body.parts
        self.is_mirrored = 1 in flips
        self.width, self.height = body.view.size
        self.taken: Bits = np.zeros(body.top.shape, bool)
        self.moats: Bits = np.zeros(body.top.shape, bool)  # Beside a detail, where no ink may come back.
        self._shade: list[int] = self.parts.shade.tolist()
        self._closing, self._edge = body.closing(body.top >= 0), rim(body.top >= 0)

    def place(self, group: list[Detail]) -> None:
        aims = [self._aim(detail) for detail in group]
        for reach in (1, 2):
            options = [self._options(detail, aim, reach) for detail, aim in zip(group, aims)]
            joint = ((self._joint_cost(group, aims, choice), choice) for choice in product(*options))
            cost, choice = min(joint, default=(_NEVER, ()))
            if cost < _NEVER:
                for detail, (_, place) in zip(group, choice):
                    self._put(detail, place)
                    detail.strain = cost / len(group)
                return
        if any(detail.stamp.size > self._least_width(group) for detail in group):
            for detail in group:  # One pixel at least, of the piece that stands out most.
                contrasts = self.parts.apart[
                    self._shade[detail.ground], self.parts.shade[[part for part, _ in detail.pieces]]
                ]
                kept = int(contrasts.argmax())
                detail.stamp = np.full((1, self._least_width(group)), detail.pieces[kept][0], np.int32)
                detail.marks = [(0, 0) if index == kept else None for index in range(len(contrasts))]
            self.place(group)
        elif len(group) == 2 and not self.is_mirrored:
            for detail in group:
                self.place([detail])

    def _least_width(self, group: list[Detail]) -> int:
        return 2 if self.is_mirrored and len(group) == 1 and self.width % 2 == 0 else 1

    def _aim(self, detail: Detail) -> tuple[float, float]:
        """Where the stamp's corner belongs: by the lines round it, and a little by where it truly was."""
        box, view = detail.mask.box, self.body.view
        middle = (box.left + box.right) / 2, (box.top + box.bottom) / 2
        x, y = (float(place[0]) for place in view.forward(np.array(middle[:1]), np.array(middle[1:])))
        if not view.turns:
            y += _TRUE_PLACE * (middle[1] * view.zoom[1] - y)
            x += 0 if view.mirror else _TRUE_PLACE * (middle[0] * view.zoom[0] - x)
        return x - detail.stamp.shape[1] / 2, y - detail.stamp.shape[0] / 2

    def _options(self, detail: Detail, aim: tuple[float, float], reach: int) -> list[tuple[float, Point]]:
        cells, beside, corners = _layout(detail)
        height, width = detail.stamp.shape
        xs, ys = (
            range(max(0, math.ceil(at - reach - 0.26)), min(room, math.floor(at + reach + 0.26)) + 1)
            for at, room in zip(aim, (self.width - width, self.height - height))
        )
        options = []
        for x, y in product(xs, ys):
            cost = (x - aim[0]) ** 2 + (y - aim[1]) ** 2
            cost += sum(self._cost_on(detail, x + dx, y + dy) for dx, dy in cells) / len(cells) ** 0.5
            for around, is_corner in ((beside, False), (corners, True)):
                for (dx, dy), part in around.items() if cost < _NEVER / 100 else ():
                    cost += self._cost_beside(detail, part, x + dx, y + dy, is_corner)
            if cost < _NEVER / 100:
                options.append((round(cost, 6), (x, y)))
        return options

    def _cost_on(self, detail: Detail, x: int, y: int) -> float:
        under = self.body.top.item(y, x)
        if self.taken[y, x]:
            return _NEVER * 100
        if detail.is_exposed:
            return 0.5 * bool(under < 0 <= detail.ground) + 0.5 * bool(self._closing[y, x])
        if under < 0 or self._closing[y, x]:
            return _NEVER * 100 if self.body.closes_border[y, x] else _ON_OUTLINE * (1 + 2 * (under < 0))
        if self._edge[y, x]:
            return _ON_OUTLINE
        return _OFF_GROUND * min(1, self.parts.apart.item(self._shade[under], self._shade[detail.ground]) / 30) / 2

    def _cost_beside(self, detail: Detail, part: int, x: int, y: int, is_corner: bool) -> float:
        if not (0 <= x < self.width and 0 <= y < self.height) or (other := self.body.top.item(y, x)) < 0:
            return 0
        apart = self.parts.apart.item(self._shade[part], self._shade[other])
        if apart >= 2 * _BLENDS or (apart >= _BLENDS and not self._closing[y, x]):
            return 0
        if apart and self._shade[other] in detail.touches:
            return 0
        if self.taken[y, x]:
            return (_NEVER if other == part or not is_corner else 1) if apart == 0 else 0.5
        likeness = min(1, 2 - apart / _BLENDS)
        if is_corner:
            return _AT_CORNER * likeness * (1 if self._closing[y, x] else 0.4)
        if self._closing[y, x]:
            return (4 if self.body.closes_border[y, x] and apart == 0 else 1) * _BESIDE_OUTLINE * likeness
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
        return round(cost + 0.5 * (x0 + x1 - aims[0][0] - aims[1][0]) ** 2, 6)

    def _put(self, detail: Detail, place: Point) -> None:
        body, top, shades, (left, upper) = self.body, self.body.top, self._shade, place
        cells = {(left + x, upper + y): part for (x, y), part in _cells(detail).items()}
        for (x, y), part in cells.items():
            top[y, x], self.taken[y, x] = part, True
        own_shades, moat = {shades[part] for part in detail.stamp.ravel().tolist()}, set()
        for (x, y), part in ((near, part) for cell, part in cells.items() for near in self._cross(*cell)):
            self.moats[y, x] |= self._apart(detail, part, body.ink.item(y, x)) == 0
            if self.taken[y, x] or body.closes_border[y, x] or (other := top.item(y, x)) < 0 or detail.ground < 0:
                continue
            # The outline makes way only for a detail that would vanish in it.
            blends = self._apart(detail, part, other) < _BLENDS <= self._apart(detail, part, detail.ground)
            if blends and (not self._closing[y, x] or shades[other] in own_shades):
                moat.add((x, y))
        for x, y in moat:
            top[y, x] = detail.ground
        if not detail.is_exposed:
            self._make_way(detail, [*cells, *moat])
        detail.place = place

    def _make_way(self, detail: Detail, covered: list[Point]) -> None:
        """The outline moves outwards, where a detail and its moat have reached it."""
        body, top = self.body, self.body.top
        around = {near for cell in covered for near in self._cross(*cell)}
        gaps = [(x, y) for x, y in around if top[y, x] < 0 and body.must_close[y, x]]
        spill = {(x, y) for x, y in gaps if self.moats[y, x] and not body.closes_border[y, x]}
        for x, y in gaps:
            top[y, x] = detail.ground if (x, y) in spill else body.ink[y, x]
        for x, y in {near for cell in spill for near in self._cross(*cell)}:
            top[y, x] = body.ink[y, x] if top[y, x] < 0 else top[y, x]
        if gaps:
            self._closing, self._edge = body.closing(top >= 0), rim(top >= 0)

    def _cross(self, x: int, y: int) -> list[Point]:
        """A pixel, and those on the canvas that share an edge with it."""
        near = (x, y), (x, y - 1), (x - 1, y), (x + 1, y), (x, y + 1)
        return [(x, y) for x, y in near if 0 <= x < self.width and 0 <= y < self.height]

    def _apart(self, detail: Detail, part: int, other: int) -> int:
        """A shade that the detail touched in the source needs no moat."""
        shade = self._shade[other]
        return _BLENDS if shade in detail.touches else self.parts.apart.item(self._shade[part], shade)


def _cells(detail: Detail) -> dict[Point, int]:
    return {(x, y): part for y, row in enumerate(detail.stamp.tolist()) for x, part in enumerate(row) if part >= 0}


def _layout(detail: Detail) -> tuple[list[Point], dict[Point, int], dict[Point, int]]:
    """A stamp's pixels, and those at its edges and at its corners, each with the part that it touches."""
    cells = _cells(detail)
    beside = {
        (x + dx, y + dy): part
        for (x, y), part in cells.items()
        for dx, dy in AROUND[:4]
        if (x + dx, y + dy) not in cells
    }
    corners = {(x + dx, y + dy): part for (x, y), part in cells.items() for dx, dy in AROUND[4:]}
    return (
        list(cells),
        beside,
        {point: part for point, part in corners.items() if point not in cells and point not in beside},
    )
