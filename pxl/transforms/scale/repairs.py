"""Repairing the relationships that a transform has broken."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np

from pxl.geometry import raster
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Ints, Mask, grow
from pxl.geometry.repairs import nearest_pixels
from pxl.limits import Budget
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Relation, Relationship
from pxl.semantics.relations import Status, judge
from pxl.transforms.scale.body import Body


class Repairer:
    """It paints only over fill: never a detail, nor the outline where that must be closed."""

    def __init__(self, body: Body, taken: Bits, rebuild: Callable[[], Drawing]) -> None:
        self.body, self.layers, self.image = body, body.layers, body.image
        self.taken = taken
        self.rebuild = rebuild

    def repair(self, drawing: Drawing, links: list[Relationship]) -> Drawing:
        repaired = self._repair_each(drawing, links)
        # Repairing one may break another.
        return drawing if repaired is drawing else self._repair_each(repaired, links)

    def _repair_each(self, drawing: Drawing, links: list[Relationship]) -> Drawing:
        for link in links:
            status = judge(drawing, link._replace(optional=False)).status
            if status is Status.HOLDS or (status is Status.NOT_DRAWN and link.type is not Relation.CONTAINED_WITHIN):
                continue
            ends = [self.layers.named(name, link) for name in (link.subject, link.target)]
            if not ends[0][self.image].any() and link.type is not Relation.PAIRED_WITH:
                continue
            before = self.image.copy()
            for end in ends:
                self._restore(end)
            if all(end[self.image].any() for end in ends):
                repairs = {Relation.CONTAINED_WITHIN: self._surround, Relation.ADJACENT_TO: self._reach}
                repairs.get(link.type, self._match)(link, *ends)
            if not self._is_swollen(before) and judge(repaired := self.rebuild(), link).status is Status.HOLDS:
                drawing = repaired
            else:
                self.image[:] = before
        return drawing

    def _is_swollen(self, before: Ints) -> bool:
        """Whether a repair has made an anchor larger than in the source. An eye's white must not flood the face."""
        grown = np.unique(self.image[(self.image != before) & self.layers.is_anchor[self.image]])
        zoom = max(1, math.prod(self.body.view.zoom))
        return any(
            (self.image == layer).sum() > math.ceil(zoom * (self.layers.image == layer).sum()) for layer in grown
        )

    def _free(self) -> Bits:
        return (self.image >= 0) & ~self.taken & ~self.body.closing(self.image >= 0)

    def _commonest(self, end: Bits) -> int:
        counts = np.bincount(self.layers.image.ravel() + 1, minlength=len(end))[1:]
        return int(np.where(end[:-1], counts + 1, 0).argmax())

    def _restore(self, end: Bits) -> None:
        """Give a side that has vanished one pixel, as near as may be to where most of it was."""
        ys, xs = end[self.layers.image].nonzero()
        if end[self.image].any() or not len(xs) or not (free := np.argwhere(self._free())).size:
            return
        middle = ((xs - xs.mean()) ** 2 + (ys - ys.mean()) ** 2).round(6).argmin()
        x, y = self.body.view.forward(xs[[middle]] + 0.5, ys[[middle]] + 0.5)
        row, column = free[((free + 0.5 - [y[0], x[0]]) ** 2).sum(1).round(6).argmin()]
        self.image[row, column] = self._commonest(end)

    def _surround(self, link: Relationship, subject: Bits, target: Bits) -> None:
        """Paint the container round each stray piece, a pixel at a time, until half of its neighbours are that."""
        outside, free = judge(self.rebuild(), link).outside, self._free() & ~subject[self.image]
        same_ramp = self.layers.drawing.palette.shades_of(link.target)
        is_home, home = target | self.layers.where(lambda layer: layer.token in same_ramp), self._commonest(target)
        for piece in pieces(Mask.of(subject[self.image])):
            if piece & outside:
                halo = piece.halo()
                near = [(x, y) for x, y in halo.clipped(Mask.of(self.image >= -1).box).points()]
                lacking = math.ceil(len(halo) / 2) - sum(bool(is_home[self.image[y, x]]) for x, y in near)
                touching = grow(is_home[self.image], corners=True)
                spare = [(x, y) for x, y in near if free[y, x] and not is_home[self.image[y, x]]]
                spare.sort(key=lambda point: (self.layers.is_ink[self.image[point[::-1]]], not touching[point[::-1]]))
                for x, y in spare[: max(0, lacking)]:
                    self.image[y, x] = home

    def _reach(self, link: Relationship, subject: Bits, target: Bits) -> None:
        """Draw the lesser of the two out until it touches the other."""
        near, far = nearest_pixels(Mask.of(subject[self.image]), Mask.of(target[self.image]))
        is_fixed = self.layers.is_anchor | self.layers.is_ink
        layer = self.image[far[::-1]] if is_fixed[self.image[near[::-1]]] else self.image[near[::-1]]
        canvas, free = Mask.of(self.image >= -1).box, self._free()
        for corner in ((near[0], far[1]), (far[0], near[1])):
            path = raster.line([near, corner, far], canvas, Budget()) - Mask.of_points([near, far])
            if (way := path.window(canvas))[free].sum() == len(path):
                self.image[way] = layer
                return

    def _match(self, link: Relationship, subject: Bits, target: Bits) -> None:
        """Draw one side again as the other's image, where it can be, and cut both to what they then share."""
        was = [Mask.of(end[self.layers.image]) for end in (subject, target)]
        one, other = (Mask.of(end[self.image]) for end in (subject, target))
        if link.match is Match.SIZE:
            small, layer = (one, subject) if len(one) < len(other) else (other, target)
            lacking = math.ceil(0.75 * max(len(one), len(other))) - len(small)
            beside = grow(layer[self.image]) & self._free() & ~(subject | target)[self.image]
            for y, x in np.argwhere(beside)[: max(0, lacking)]:
                self.image[y, x] = self._commonest(layer)
            return
        flips = product((1, -1), (-1, 1))
        down, across = next(((y, x) for y, x in flips if np.array_equal(was[0].bits[::y, ::x], was[1].bits)), (1, -1))
        # Centred on the other side, but still in line with the first if the two were.
        left = (other.box.left + other.box.right - one.box.width) // 2
        upper = (other.box.top + other.box.bottom - one.box.height) // 2
        left = one.box.left if was[0].box.left == was[1].box.left else left
        upper = one.box.top if was[0].box.top == was[1].box.top else upper
        mirrored = Mask.of(one.bits[::down, ::across], left, upper)
        room = Mask.of((self._free() & ~subject[self.image]) | target[self.image])
        shared = (mirrored & room).window(mirrored.box)
        if not shared.any():
            return
        both = subject | target
        beneath = np.where(both[self.body.fill] | (self.body.fill < 0), self.body.ink, self.body.fill)
        np.copyto(self.image, beneath, where=both[self.image])
        self.image[one.box.slices][shared[::down, ::across]] = self._commonest(subject)
        for x, y in (mirrored & room).points():
            self.image[y, x] = self._commonest(target)
