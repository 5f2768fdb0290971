"""Redrawing a sprite through a view, with the promises of its roles kept."""

from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from pxl.geometry.mask import Ints
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import Status, judge
from pxl.transforms.pixel_moves import with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.body import Body, Figure
from pxl.transforms.scale.details import Detail, draw_stamps, find_mates, lift_details
from pxl.transforms.scale.parts import Parts
from pxl.transforms.scale.placement import Placer
from pxl.transforms.scale.promises import loss, lost_shapes, without_broken
from pxl.transforms.scale.relationships import Mender
from pxl.transforms.scale.views import View, Voting


class Subject:
    """What is known of a source before any view is chosen."""

    def __init__(self, drawing: Drawing) -> None:
        self.parts = Parts(drawing)
        self.details, ground = lift_details(self.parts)
        self.figure = Figure(self.parts, ground)

    @cached_property
    def flips(self) -> list[int]:
        """The axes of the array along which it is its own mirror image."""
        shades = self.parts.shade[self.parts.top]
        return [axis for axis in (1, 0) if np.array_equal(shades, np.flip(shades, axis))]


class Draft:
    """One attempt: the body drawn, and the details set into it."""

    def __init__(self, subject: Subject, view: View) -> None:
        self.parts, self.view = subject.parts, view
        self.flips = [] if view.turns else subject.flips
        self.body = Body(subject.figure, view)
        self.details = [replace(detail) for detail in subject.details]
        self.groups: list[list[Detail]] = find_mates(self.details, self.parts, view.mirror[0] if view.mirror else None)
        self.placer = Placer(self.body, self.flips)
        for group in self.groups:
            draw_stamps(group, self.parts, view)
            self.placer.place(group)
        self._settle()

    def _settle(self) -> None:
        self.body.join_silhouette()
        self.body.close(self.placer.taken)
        self.body.join_ink(self.placer.taken | self.placer.moats)
        for axis in self.flips:
            _mirror(self.parts, self.body.top, axis)

    def _drawing(self) -> Drawing:
        carry = partial(Voting(self.view).carried, scratch=self.parts.drawing.canvas.blank())
        return self.parts.rebuilt(self.body.top, carry)

    def finished(self) -> Transformed:
        """Mend the relationships, and test the result against every promise."""
        source, settled = self.parts.drawing, self.body.top.copy()
        held = [link for link in source.relationships if judge(source, link).status is Status.HOLDS]
        result = self._drawing()
        is_sound = all(judge(result, link).status is Status.HOLDS for link in held)
        if not is_sound:
            result = Mender(self.body, self.placer.taken, self._drawing).mend(result, held)
        if not np.array_equal(settled, self.body.top):
            self._settle()
            result = self._drawing()
        result = with_metadata(result, self.view.matrix, source.size)
        result, broken = without_broken(result, [] if is_sound else held)
        lost = [*lost_shapes(self.parts, self.body.top, self.details), *(f'"{link}"' for link in broken)]
        return Transformed(result, [loss(result, what) for what in lost])


def _mirror(parts: Parts, top: Ints, axis: int) -> None:
    """Make the second half the image of the first, in the parts that stood opposite in the source."""
    opposite = np.arange(len(parts.shade), dtype=np.int32)
    half = np.indices(parts.top.shape)[axis] < parts.top.shape[axis] // 2
    opposite[parts.top[half]], opposite[-1] = np.flip(parts.top, axis)[half], -1
    image = opposite[np.flip(top, axis)]
    differs = (parts.shade[image] != parts.shade[top]) & (np.indices(top.shape)[axis] >= top.shape[axis] / 2)
    top[differs] = image[differs]
