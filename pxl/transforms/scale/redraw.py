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
from pxl.transforms.scale.details import Detail, draw_stamps, find_pairs, lift_details
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.placement import Placer
from pxl.transforms.scale.promises import holding, loss, lost_shapes, without_broken
from pxl.transforms.scale.repairs import Repairer
from pxl.transforms.scale.views import View, Voting


class Source:
    """What is known of a source before any view is chosen."""

    def __init__(self, drawing: Drawing) -> None:
        self.layers = Layers(drawing)
        self.details, background = lift_details(self.layers)
        self.figure = Figure(self.layers, background)

    @cached_property
    def flips(self) -> list[int]:
        """The axes of the array along which it is its own mirror image."""
        color_ids = self.layers.color_id[self.layers.image]
        return [axis for axis in (1, 0) if np.array_equal(color_ids, np.flip(color_ids, axis))]


class Candidate:
    """One attempt: the body drawn, and the details set into it."""

    def __init__(self, source: Source, view: View) -> None:
        self.layers, self.view = source.layers, view
        self.flips = [] if view.turns else source.flips
        self.body = Body(source.figure, view)
        self.details = [replace(detail) for detail in source.details]
        self.groups: list[list[Detail]] = find_pairs(self.details, self.layers, view.mirror[0] if view.mirror else None)
        self.placer = Placer(self.body, self.flips)
        for group in self.groups:
            draw_stamps(group, self.layers, view)
            self.placer.place(group)
        self._tidy()

    def _tidy(self) -> None:
        self.body.join_silhouette()
        self.body.close(self.placer.taken)
        self.body.join_ink(self.placer.taken | self.placer.gaps)
        for axis in self.flips:
            _mirror(self.layers, self.body.image, axis)

    def _drawing(self) -> Drawing:
        carry = partial(Voting(self.view).carried, scratch=self.layers.drawing.canvas.blank())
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
        lost = [*lost_shapes(self.layers, self.body.image, self.details), *(f'"{link}"' for link in broken)]
        return Transformed(result, [loss(result, what) for what in lost])


def _mirror(layers: Layers, image: Ints, axis: int) -> None:
    """Make the second half the image of the first, in the layers that stood opposite in the source."""
    opposite = np.arange(len(layers.color_id), dtype=np.int32)
    half = np.indices(layers.image.shape)[axis] < layers.image.shape[axis] // 2
    opposite[layers.image[half]], opposite[-1] = np.flip(layers.image, axis)[half], -1
    flipped = opposite[np.flip(image, axis)]
    differs = (layers.color_id[flipped] != layers.color_id[image]) & (
        np.indices(image.shape)[axis] >= image.shape[axis] / 2
    )
    image[differs] = flipped[differs]
