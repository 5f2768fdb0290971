"""Mending the relationships that a transform has broken."""

from collections.abc import Callable

import numpy as np

from pxl.geometry import raster
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Mask, grow
from pxl.geometry.repairs import nearest_pixels
from pxl.limits import Budget
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Relation, Relationship
from pxl.semantics.relations import Status, judge
from pxl.transforms.scale.body import Body


class Mender:
    """It paints only over fill: never a detail, nor the outline where that must be closed."""

    def __init__(self, body: Body, taken: Bits, rebuild: Callable[[], Drawing]) -> None:
        self.body, self.parts, self.top = body, body.parts, body.top
        self.taken = taken
        self.rebuild = rebuild

    def mend(self, drawing: Drawing, links: list[Relationship]) -> Drawing:
        mended = self._mend_each(drawing, links)
        return drawing if mended is drawing else self._mend_each(mended, links)  # Mending one may break another.

    def _mend_each(self, drawing: Drawing, links: list[Relationship]) -> Drawing:
        for link in links:
            status = judge(drawing, link._replace(optional=False)).status
            if status is Status.HOLDS or (status is Status.NOT_DRAWN and link.type is not Relation.CONTAINED_WITHIN):
                continue
            ends = [self.parts.named(name, link) for name in (link.subject, link.target)]
            if not ends[0][self.top].any() and link.type is not Relation.PAIRED_WITH:
                continue
            before = self.top.copy()
            for end in ends:
                self._revive(end)
            if all(end[self.top].any() for end in ends):
                {Relation.CONTAINED_WITHIN: self._surround, Relation.ADJACENT_TO: self._reach}.get(
                    link.type, self._match
                )(link, *ends)
            if judge(mended := self.rebuild(), link).status is Status.HOLDS:
                drawing = mended
            else:
                self.top[:] = before
        return drawing

    def _free(self) -> Bits:
        return (self.top >= 0) & ~self.taken & ~self.body.closing(self.top >= 0)

    def _commonest(self, end: Bits) -> int:
        counts = np.bincount(self.parts.top.ravel() + 1, minlength=len(end))[1:]
        return int(np.where(end[:-1], counts + 1, 0).argmax())

    def _revive(self, end: Bits) -> None:
        """Give a side that has vanished one pixel, as near as may be to where most of it was."""
        ys, xs = end[self.parts.top].nonzero()
        if end[self.top].any() or not len(xs) or not (free := np.argwhere(self._free())).size:
            return
        middle = ((xs - xs.mean()) ** 2 + (ys - ys.mean()) ** 2).round(6).argmin()
        x, y = self.body.view.forward(xs[[middle]] + 0.5, ys[[middle]] + 0.5)
        row, column = free[((free + 0.5 - [y[0], x[0]]) ** 2).sum(1).round(6).argmin()]
        self.top[row, column] = self._commonest(end)

    def _surround(self, link: Relationship, subject: Bits, target: Bits) -> None:
        """Paint the container round each stray piece, a pixel at a time, until half of its neighbours are that."""
        outside, free = judge(self.rebuild(), link).outside, self._free() & ~subject[self.top]
        kin = self.parts.drawing.palette.shades_of(link.target)
        is_home, home = target | self.parts.where(lambda part: part.token in kin), self._commonest(target)
        for piece in pieces(Mask.of(subject[self.top])):
            if piece & outside:
                halo = piece.halo()
                near = [(x, y) for x, y in halo.clipped(Mask.of(self.top >= -1).box).points()]
                lacking = -(-len(halo) // 2) - sum(bool(is_home[self.top[y, x]]) for x, y in near)
                touching = grow(is_home[self.top], corners=True)
                spare = [(x, y) for x, y in near if free[y, x] and not is_home[self.top[y, x]]]
                spare.sort(key=lambda point: (self.parts.is_ink[self.top[point[::-1]]], not touching[point[::-1]]))
                for x, y in spare[: max(0, lacking)]:
                    self.top[y, x] = home

    def _reach(self, link: Relationship, subject: Bits, target: Bits) -> None:
        """Draw the lesser of the two out until it touches the other."""
        near, far = nearest_pixels(Mask.of(subject[self.top]), Mask.of(target[self.top]))
        stiff = self.parts.is_anchor | self.parts.is_ink
        part = self.top[far[::-1]] if stiff[self.top[near[::-1]]] else self.top[near[::-1]]
        canvas, free = Mask.of(self.top >= -1).box, self._free()
        for corner in ((near[0], far[1]), (far[0], near[1])):
            path = raster.line([near, corner, far], canvas, Budget()) - Mask.of_points([near, far])
            if (way := path.window(canvas))[free].sum() == len(path):
                self.top[way] = part
                return

    def _match(self, link: Relationship, subject: Bits, target: Bits) -> None:
        """Draw one side again as the other's image, where it can be, and cut both to what they then share."""
        was = [Mask.of(end[self.parts.top]) for end in (subject, target)]
        one, other = (Mask.of(end[self.top]) for end in (subject, target))
        if link.match is Match.SIZE:
            small, part = (one, subject) if len(one) < len(other) else (other, target)
            lacking = -(-3 * max(len(one), len(other)) // 4) - len(small)
            for y, x in np.argwhere(grow(part[self.top]) & self._free() & ~(subject | target)[self.top])[
                : max(0, lacking)
            ]:
                self.top[y, x] = self._commonest(part)
            return
        flips = [
            (down, across)
            for down in (1, -1)
            for across in (-1, 1)
            if np.array_equal(was[0].bits[::down, ::across], was[1].bits)
        ]
        down, across = flips[0] if flips else (1, -1)
        left = (
            one.box.left
            if was[0].box.left == was[1].box.left
            else (other.box.left + other.box.right - one.box.width) // 2
        )
        top = (
            one.box.top
            if was[0].box.top == was[1].box.top
            else (other.box.top + other.box.bottom - one.box.height) // 2
        )
        image = Mask.of(one.bits[::down, ::across], left, top)
        room = Mask.of((self._free() & ~subject[self.top]) | target[self.top])
        shared = (image & room).window(image.box)
        if not shared.any():
            return
        for end in (subject, target):
            gone = end[self.top]
            self.top[gone] = np.where(
                (subject | target)[self.body.fill] | (self.body.fill < 0), self.body.ink, self.body.fill
            )[gone]
        self.top[one.box.slices][shared[::down, ::across]] = self._commonest(subject)
        for x, y in (image & room).points():
            self.top[y, x] = self._commonest(target)
