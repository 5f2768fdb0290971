"""Redrawing a sprite through a view, with the promises of its roles kept."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.mask import Bits, Box, Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Status, judge
from pxl.transforms.pixel_moves import with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.body import Body
from pxl.transforms.scale.details import Detail, find_pairs
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.placement import Placer
from pxl.transforms.scale.promises import holding, loss, lost_shapes, without_broken
from pxl.transforms.scale.repairs import Repairer
from pxl.transforms.scale.stamps import draw_stamps
from pxl.transforms.scale.views import View


class Copy(NamedTuple):
    """What a frame takes over from an earlier one."""

    earlier: "Candidate"
    where: Bits  # In the result.
    unchanged: Bits  # In the source.
    source_shift: Point
    shift: Point


class Candidate:
    """One attempt: the body drawn, and the details set into it."""

    def __init__(self, figure: Figure, view: View, copies: Sequence[Copy] = ()) -> None:
        self.layers, self.view = figure.layers, view
        self.is_closed = figure.is_closed
        self.body = Body(figure, view)
        self.details = [replace(detail) for detail in figure.details]
        self.groups: list[list[Detail]] = find_pairs(self.details, self.layers, view.mirror[0] if view.mirror else None)
        self.placer = Placer(self.body, self.details)
        copied = np.zeros(self.body.image.shape, bool)
        for copy in copies:
            copied |= self._take_over(copy, copied)
        for group in self.groups:
            if waiting := [detail for detail in group if not detail.marks]:
                draw_stamps(waiting, self.layers, view)
                self.placer.place(waiting)
        self.fixed = copied | self.placer.taken
        self._tidy()

    def _take_over(self, copy: Copy, copied: Bits) -> Bits:
        """Paint an earlier frame's pixels and details where nothing is `copied` yet. Returns where it painted."""
        earlier, (dx, dy) = copy.earlier, copy.shift
        own_layer = self.layers.matching(earlier.layers)
        image = shifted(own_layer[earlier.body.image], copy.shift, -1)
        where = copy.where & ~copied & (image >= -1)
        by_box = {detail.mask.box.moved(*copy.source_shift): detail for detail in earlier.details}
        for detail in self.details:
            was = by_box.pop(detail.mask.box, None)
            if not was or detail.marks or not was.place or not np.array_equal(own_layer[was.patch], detail.patch):
                continue
            stamp = Mask.of(was.stamp >= 0, was.place[0] + dx, was.place[1] + dy)
            if Box(0, 0, *self.view.size).holds(stamp.box) and copy.unchanged[detail.mask.box.slices].all():
                stamp.stamp(where, Box(0, 0, *self.view.size))
                stamp.stamp(self.placer.taken, Box(0, 0, *self.view.size))
                detail.stamp, detail.marks = own_layer[was.stamp], was.marks
                detail.place = was.place[0] + dx, was.place[1] + dy
        # A detail that has changed or gone must not come along.
        where &= self.placer.taken | ~shifted(earlier.placer.taken, copy.shift, False)
        self.body.image[where] = image[where]
        self.placer.gaps |= shifted(earlier.placer.gaps, copy.shift, False) & where
        self.placer.find_edges()
        return where

    def _tidy(self) -> None:
        self.body.join_silhouette()
        self.body.close(self.placer.taken | (self.fixed & (not self.is_closed)))
        self.body.join_ink(self.fixed | self.placer.gaps)
        if not self.view.turns:
            self.layers.mirror(self.body.image)

    def _drawing(self) -> Drawing:
        carry = partial(self.view.carried, scratch=self.layers.drawing.canvas.blank())
        return self.layers.rebuilt(self.body.image, carry)

    def finished(self) -> Transformed:
        """Repair the relationships, and test the result against every promise."""
        source, tidied = self.layers.drawing, self.body.image.copy()
        held = holding(source)
        result = self._drawing()
        is_sound = all(judge(result, link).status is Status.HOLDS for link in held)
        if not is_sound:
            result = Repairer(self.body, self.placer.taken, self._drawing).repair(result, held)
        if not np.array_equal(tidied, self.body.image):
            self._tidy()
            result = self._drawing()
        result = with_metadata(result, self.view.matrix, source.size)
        result, broken = without_broken(result, [] if is_sound else held)
        lost = [*lost_shapes(self.layers, self.body.image, self.details, self.view), *(f'"{link}"' for link in broken)]
        return Transformed(result, [loss(result, what, is_smaller=min(self.view.zoom) < 1) for what in lost])
