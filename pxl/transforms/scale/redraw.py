"""Redrawing a sprite through a view: what its roles promise is pinned, and the network draws the rest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pxl.color.oklab import Floats
from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.mask import Bits, Mask, with_margin
from pxl.networks import ExactArithmetic, shipped_weights
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import fails
from pxl.transforms.pixel_moves import with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.network import FREE
from pxl.transforms.scale.painter import Guess, Painter
from pxl.transforms.scale.pins import Pins
from pxl.transforms.scale.placement import Placed, Placer
from pxl.transforms.scale.promises import holding, loss, lost_shapes, without_broken
from pxl.transforms.scale.relationships import pin_relationship
from pxl.transforms.scale.view import View

# In each pass, the pixels that are this sure are pinned, and those that are surer than all their neighbours.
_PASSES = (0.9, 0.75, 0.55, 0)
_LARGE = 256 * 256  # A larger result has room to spare, and is drawn as it was sketched.


class Copy(NamedTuple):
    """What a frame takes over from an earlier one."""

    earlier: "Redrawing"
    where: Bits  # In the result.
    unchanged: Bits  # In the source.
    source_shift: Point
    shift: Point


class Redrawing:
    def __init__(
        self, figure: Figure, view: View, copies: Sequence[Copy] = (), network: ExactArithmetic | None = None
    ) -> None:
        self.figure, self.view = figure, view
        painter = Painter(figure, view, network or shipped_weights("pxl.transforms.scale"))
        sketch = painter.sketch()
        self.pins = Pins(figure, view)
        self.placer = Placer(self.pins, sketch)

        for copy in copies:
            self._take_over(copy)
        for group in figure.groups:
            waiting = [detail for detail in group if not self._is_settled(detail, copies)]
            if waiting:
                self.placer.place(waiting)
        if self.pins.layers.size > _LARGE:
            self._fill_from_sketch(sketch)
        else:
            is_reshaped = copies or self.placer.changes_silhouette
            self.pins.pin_silhouette(painter.shape(self.pins.layers) if is_reshaped else sketch)
            self._fill(painter)
        self._fill_the_rest()

    def result_for(self, source: Drawing) -> Transformed:
        """`source` is the drawing that was redrawn, or another with the same pixels and palette."""
        drawn, lost = self._finished
        result = replace(
            source, size=drawn.size, palette=drawn.palette, flat=drawn.flat, regions=drawn.regions, row_spans=()
        )
        result = with_metadata(result, self.view.matrix, source.size)
        return Transformed(result, [loss(result, what, is_smaller=self.view.zoom < 1) for what in lost])

    @cached_property
    def _finished(self) -> tuple[Drawing, list[str]]:
        """The result, and the promises for which it has no room."""
        layers, held = self.figure.layers, holding(self.figure.layers.drawing)
        result = layers.rebuilt(self.pins.layers, self.view.carried)
        broken = [link for link in held if fails(result, link)]
        # Most relationships hold by themselves, so only the others get pins, in a second round.
        if broken:
            for link in broken:
                pin_relationship(self.pins, link)
            result = layers.rebuilt(self.pins.layers, self.view.carried)
        result, broken = without_broken(result, held if broken else [])
        return result, [*lost_shapes(self.pins, self.placer.placed), *(f'"{link}"' for link in broken)]

    def _take_over(self, copy: Copy) -> None:
        """Pin an earlier frame's pixels and details, where nothing is pinned yet."""
        earlier, pins, (dx, dy) = copy.earlier, self.pins, copy.shift
        own_layer = np.insert(self.figure.layers.matching(earlier.figure.layers), -1, FREE)
        # A detail that has changed or gone must not come along, so details are taken over one by one.
        image = shifted(np.where(earlier.pins.stamped, FREE, own_layer[earlier.pins.layers]), copy.shift, -1)
        where = copy.where & pins.is_free & (image != FREE)
        pins.layers[where] = image[where]
        pins.copied |= where

        by_box = {detail.mask.box.moved(*copy.source_shift): detail for detail in earlier.placer.placed}
        for detail in self.figure.details:
            was = by_box.get(detail.mask.box)
            if not was or detail in self.placer.placed or not np.array_equal(own_layer[was.patch], detail.patch):
                continue
            stamp, (x, y) = earlier.placer.placed[was]
            cells = Mask.of(stamp.layers >= 0, x + dx, y + dy)
            fits = self.view.canvas.holds(cells.box) and not cells & Mask.of(pins.stamped | pins.closes_border)
            if fits and copy.unchanged[detail.mask.box.slices].all():
                self.placer.put(detail, Placed(stamp._replace(layers=own_layer[stamp.layers]), (x + dx, y + dy)))

    def _is_settled(self, detail: Detail, copies: Sequence[Copy]) -> bool:
        """An optional detail that an earlier frame did without must not appear in this one."""
        is_unchanged = any(copy.unchanged[detail.mask.box.slices].all() for copy in copies)
        return detail in self.placer.placed or (detail.is_optional and is_unchanged)

    def _fill(self, painter: Painter) -> None:
        """The surest pixels are decided first, so that the others can be drawn to suit them."""
        pins = self.pins
        for least in _PASSES:
            if pins.is_free.any():
                guess = painter.fill(pins.layers, pins.avoided)
                sureness = np.where(pins.is_free, guess.sureness, 0)
                pins.pin(((sureness >= least) | _is_peak(sureness)) & (guess.layer >= 0), guess.layer)

    def _fill_from_sketch(self, sketch: Guess) -> None:
        pins = self.pins
        pins.pin_silhouette(sketch)
        pins.pin(self.figure.is_choosable[sketch.layer] & (pins.avoided < 0), sketch.layer)
        seen = self.view.at_middles(self.figure.choosable[:-1, :-1], -1)
        pins.pin(seen >= 0, seen)

    def _fill_the_rest(self) -> None:
        """A pixel that was added to the silhouette may have had nothing near it to choose from."""
        pins, figure = self.pins, self.figure
        if pins.is_free.any():
            is_fill = figure.is_choosable & ~figure.is_outline
            commonest = figure.commonest(is_fill if is_fill.any() else np.ones_like(is_fill))
            pins.pin(pins.is_free, np.full_like(pins.layers, commonest))


def _is_peak(values: Floats) -> Bits:
    """Where no neighbour has a higher value."""
    around = with_margin(values)
    rows = np.maximum(np.maximum(around[:-2], around[2:]), around[1:-1])
    return np.asarray(values >= np.maximum(np.maximum(rows[:, :-2], rows[:, 2:]), rows[:, 1:-1]))
