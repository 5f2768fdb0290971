"""Redrawing a sprite through a projection: what its roles promise is pinned, and the network draws the rest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pxl.color.oklab import Floats
from pxl.diagnostics import Point
from pxl.geometry.alignment import shifted
from pxl.geometry.flood import number_pieces_by_value
from pxl.geometry.mask import Bits, Mask, with_margin
from pxl.networks import ExactArithmetic, shipped_weights
from pxl.semantics.drawing import Drawing
from pxl.semantics.relations import fails
from pxl.transforms.pixel_moves import with_metadata
from pxl.transforms.result import Transformed
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.network import FREE, indexable_by_pins
from pxl.transforms.scale.painter import Guess, Painter
from pxl.transforms.scale.pins import Pins
from pxl.transforms.scale.placement import Placed, Placer
from pxl.transforms.scale.projection import Projection
from pxl.transforms.scale.promises import holding_relationships, loss, lost_shapes, without_broken
from pxl.transforms.scale.relationships import pin_relationship

# In each pass, the pixels that are this sure are pinned, and those that are surer than all their neighbours.
_SURENESS_BY_PASS = (0.9, 0.75, 0.55, 0)
_LARGE = 256 * 256  # A larger result has room to spare, and is drawn as it was sketched.


class Copy(NamedTuple):
    """What a frame takes over from an earlier one."""

    earlier: "Redrawing"
    where: Bits  # The pixels of the result that are copied.
    unchanged: Bits  # The pixels of the source that have only moved.
    source_shift: Point  # How far they moved in the source.
    shift: Point  # How far they move in the result.


class Redrawing:
    def __init__(
        self,
        figure: Figure,
        projection: Projection,
        copies: Sequence[Copy] = (),
        network: ExactArithmetic | None = None,
    ) -> None:
        self.figure, self.projection = figure, projection
        painter = Painter(figure, projection, network or shipped_weights("pxl.transforms.scale"))
        sketch = painter.sketch()
        self.pins = Pins(figure, projection)
        self.placer = Placer(self.pins, sketch)

        for copy in copies:
            self._take_over(copy)
        for group in figure.groups:
            waiting = [detail for detail in group if not self._is_settled(detail, copies)]
            if waiting:
                self.placer.place(waiting)
        if self.pins.layer_map.size > _LARGE:
            self._fill_from_sketch(sketch)
        else:
            # The sketch was drawn before any pixel was pinned. Copied pixels, or details near its edge, outdate it.
            is_sketch_outdated = copies or self.placer.changes_silhouette
            silhouette = painter.shape(self.pins.layer_map) if is_sketch_outdated else sketch
            self.pins.pin_silhouette(silhouette)
            self._fill(painter)
            if projection.zoom > 1:
                self._free_crumbs_of_outline()
                self._fill(painter)
        self._fill_the_rest()

    def result_for(self, source: Drawing) -> Transformed:
        """Return the result for `source`: the drawing that was redrawn, or one with the same pixels and palette."""
        drawn, lost = self._finished
        result = replace(
            source, size=drawn.size, palette=drawn.palette, flat=drawn.flat, regions=drawn.regions, row_spans=()
        )
        result = with_metadata(result, self.projection.matrix, source.size)
        return Transformed(result, [loss(result, what, is_smaller=self.projection.zoom < 1) for what in lost])

    @cached_property
    def _finished(self) -> tuple[Drawing, list[str]]:
        """The result, and a phrase for each promise that it could not keep."""
        layers = self.figure.layers
        held = holding_relationships(layers.drawing)
        result = layers.rebuilt(self.pins.layer_map, self.projection.projected)
        # Most relationships hold by themselves, so only the others get pins, in a second round.
        failing = [relationship for relationship in held if fails(result, relationship)]
        to_test_again = []
        if failing:
            for relationship in failing:
                pin_relationship(self.pins, relationship)
            result = layers.rebuilt(self.pins.layer_map, self.projection.projected)
            to_test_again = held  # The new pins can break any relationship that held.
        result, broken = without_broken(result, to_test_again)
        lost = list(lost_shapes(self.pins, self.placer.placed))
        lost += [f'"{relationship}"' for relationship in broken]
        return result, lost

    def _take_over(self, copy: Copy) -> None:
        """Pin an earlier frame's pixels and details, where nothing is pinned yet."""
        earlier, pins = copy.earlier, self.pins
        matching_layers = self.figure.layers.matching(earlier.figure.layers)
        # This table turns a pin of the earlier frame into the matching layer of this one.
        to_own_layer = indexable_by_pins(matching_layers, if_free=FREE)
        # A detail that has changed or gone must not come along, so details are taken over one by one.
        without_details = np.where(earlier.pins.has_detail, FREE, to_own_layer[earlier.pins.layer_map])
        copied = shifted(without_details, copy.shift, -1)  # The pixels that are shifted in get -1, for empty.
        where = copy.where & pins.is_free & (copied != FREE)
        pins.layer_map[where] = copied[where]
        pins.copied |= where

        dx, dy = copy.shift
        earlier_by_box = {detail.mask.box.moved(*copy.source_shift): detail for detail in earlier.placer.placed}
        for detail in self.figure.details:
            earlier_detail = earlier_by_box.get(detail.mask.box)
            if not earlier_detail or detail in self.placer.placed:
                continue
            has_same_layers = np.array_equal(to_own_layer[earlier_detail.patch], detail.patch)
            if not has_same_layers:
                continue
            cutout, (x, y) = earlier.placer.placed[earlier_detail]
            covered = Mask.of(cutout.layers >= 0, x + dx, y + dy)
            taken = Mask.of(pins.has_detail | pins.is_outlined_border)
            fits = self.projection.canvas.holds(covered.box) and not covered & taken
            if fits and copy.unchanged[detail.mask.box.slices].all():
                own_cutout = cutout._replace(layers=to_own_layer[cutout.layers])
                self.placer.put(detail, Placed(own_cutout, (x + dx, y + dy)))

    def _is_settled(self, detail: Detail, copies: Sequence[Copy]) -> bool:
        """Return whether the detail is placed already, or is an optional one that an earlier frame left out."""
        is_unchanged = any(copy.unchanged[detail.mask.box.slices].all() for copy in copies)
        return detail in self.placer.placed or (detail.is_optional and is_unchanged)

    def _fill(self, painter: Painter) -> None:
        """The surest pixels are decided first, so that the others can be drawn to suit them."""
        pins = self.pins
        for least_sureness in _SURENESS_BY_PASS:
            if pins.is_free.any():
                guess = painter.fill(pins.layer_map, pins.avoided)
                sureness = np.where(pins.is_free, guess.sureness, 0)
                is_decided = (sureness >= least_sureness) | _is_peak(sureness)
                pins.pin(is_decided & (guess.layer >= 0), guess.layer)

    def _free_crumbs_of_outline(self) -> None:
        """Unpin the bits that have broken off an enlarged line, so that they are drawn again in another colour."""
        pins, figure = self.pins, self.figure
        is_line = figure.is_outline[figure.layers.layer_map]
        were_crumbs = self.projection.showing(_crumbs(is_line))
        crumbs = _crumbs(figure.is_outline[pins.layer_map] & ~pins.is_free)
        must_stay = were_crumbs | pins.has_detail | pins.copied | pins.required_outline(pins.layer_map != -1)
        crumbs &= ~must_stay
        pins.avoided[crumbs] = pins.layer_map[crumbs]
        pins.layer_map[crumbs] = FREE

    def _fill_from_sketch(self, sketch: Guess) -> None:
        pins = self.pins
        pins.pin_silhouette(sketch)
        pins.pin(self.figure.is_choosable[sketch.layer] & (pins.avoided < 0), sketch.layer)
        # The pixels that are still free are sampled from the original. The slice drops its empty margin.
        seen = self.projection.at_middles(self.figure.choosable[:-1, :-1], nothing=-1)
        pins.pin(seen >= 0, seen)

    def _fill_the_rest(self) -> None:
        """Give the commonest fill to the pixels that are still free, since they had no layer nearby to choose."""
        pins, figure = self.pins, self.figure
        if pins.is_free.any():
            is_fill = figure.is_choosable & ~figure.is_outline
            commonest = figure.commonest_layer(is_fill if is_fill.any() else np.ones_like(is_fill))
            pins.pin(pins.is_free, np.full_like(pins.layer_map, commonest))


def _crumbs(bits: Bits) -> Bits:
    """Return the pieces of one or two pixels."""
    pieces = number_pieces_by_value(bits, corners=True)
    is_small: Bits = np.bincount(pieces.ravel()) <= 2
    return bits & is_small[pieces]


def _is_peak(values: Floats) -> Bits:
    """Where no neighbour has a higher value."""
    around = with_margin(values)
    column_peaks = np.maximum(np.maximum(around[:-2], around[2:]), around[1:-1])  # Each is the highest of three rows.
    highest_near = np.maximum(np.maximum(column_peaks[:, :-2], column_peaks[:, 2:]), column_peaks[:, 1:-1])
    return np.asarray(values >= highest_near)
