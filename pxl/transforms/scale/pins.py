"""The pixels of a result that are decided. The promises are kept by deciding them before the network draws the rest."""

import math

import numpy as np

from pxl.color.oklab import Floats
from pxl.geometry.flood import bounding_boxes, number_pieces_by_value
from pxl.geometry.mask import Bits, Ints, grow, rim
from pxl.transforms.scale.figure import Figure, edge_of
from pxl.transforms.scale.mirrors import Mirror, mirrors_of
from pxl.transforms.scale.network import FREE, indexable_by_pins
from pxl.transforms.scale.painter import Guess
from pxl.transforms.scale.projection import Projection


class Pins:
    def __init__(self, figure: Figure, projection: Projection) -> None:
        self.figure, self.projection = figure, projection
        width, height = projection.size
        shape = height, width
        self.layer_map: Ints = np.full(shape, FREE, np.int32)  # Each pixel has its layer, or -1 if empty, or FREE.
        self.has_detail: Bits = np.zeros(shape, bool)
        self.copied: Bits = np.zeros(shape, bool)  # The pixels that come from an earlier frame.
        self.inside: Bits = np.zeros(shape, bool)  # Those that must lie within the outline.
        # A pixel beside a detail has the layer that it must differ from. Any other has -1.
        self.avoided: Ints = np.full(shape, -1, np.int32)
        # Nothing may reach below the line on which an upright figure stands, so that is a border too.
        self._ground = height
        if projection.turn is None:
            bottom_in_result = projection.rows.to_result(figure.box.bottom)
            self._ground = max(1, math.ceil(bottom_in_result))
        self.border: Bits = np.ones(shape, bool)
        self.border[1:-1, 1:-1] = False
        self.border[self._ground - 1 :] = True
        # Where the figure's edge must be outline: beside empty pixels, and on the border.
        self.rim_needs_outline, self.is_outlined_border = self._closed_stretches()
        self._mirrors = list(mirrors_of(figure, projection))

    @property
    def is_free(self) -> Bits:
        return np.asarray(self.layer_map == FREE)

    @property
    def is_symmetric(self) -> bool:
        """Whether the left and the right of the result must be exactly alike."""
        return bool(self.projection.columns.mirror) and self._mirrors[0].is_exact  # The left-right mirror is first.

    def pin(self, where: Bits, layers: Ints) -> None:
        np.copyto(self.layer_map, layers, where=where & self.is_free)
        self.reflect()

    def _closed_stretches(self) -> tuple[Bits, Bits]:
        """Return where the rim, and where the border, must be outline: wherever the original's had no gap nearby."""
        figure, projection = self.figure, self.projection
        if not figure.is_outline.any():
            return np.zeros_like(self.border), np.zeros_like(self.border)
        near_gap = grow(projection.showing(figure.is_not_outline & figure.rim), corners=True)
        # An outline is often left open at the border of the canvas, so the border is judged separately.
        near_open_border = grow(projection.showing(figure.is_not_outline & edge_of(figure.painted)), corners=True)
        return ~near_gap, ~near_open_border & self.border

    def required_outline(self, solid: Bits) -> Bits:
        """The pixels of this silhouette that must be outline."""
        return (rim(solid) & self.rim_needs_outline) | (solid & self.is_outlined_border)

    def pin_silhouette(self, guess: Guess) -> None:
        """Decide which pixels are empty, and close the outline round the others."""
        solid = self._silhouette(guess.solid)
        self.layer_map[solid & (self.layer_map == -1)] = FREE
        self.layer_map[~solid] = -1

        is_outline_layer = self.figure.is_outline
        outline_layers = np.where(guess.outline >= 0, guess.outline, self.figure.commonest_layer(is_outline_layer))
        is_outline_pin = indexable_by_pins(is_outline_layer, if_free=False)
        has_outline = is_outline_pin[self.layer_map]
        lacks_outline = self.required_outline(solid) & ~has_outline & ~self.has_detail
        np.copyto(self.layer_map, outline_layers, where=lacks_outline)
        self.reflect()

    def _silhouette(self, chances: Floats) -> Bits:
        """Return the pixels to paint, given the chance of each. They cover the details, and keep each piece whole."""
        is_likely = chances >= 0.5
        if self.projection.zoom > 1:  # The network may round off corners, but a straight edge must stay straight.
            may_be_rounded = self.projection.at_middles(self._near_corners(), nothing=True)
            is_painted_in_source = self.projection.at_middles(self.figure.painted, nothing=False)
            is_likely = np.where(may_be_rounded, is_likely, is_painted_in_source)
        solid = np.where(self.is_free, is_likely, self.layer_map >= 0)
        room_for_outline = grow(self.inside) & self.rim_needs_outline
        solid |= self.inside | room_for_outline
        solid[self._ground :] &= self.has_detail[self._ground :]  # Only a detail may lie below the ground.

        source_pieces = self.projection.highest_per_pixel(self.figure.pieces)
        if not solid.any() and source_pieces.any():  # A figure keeps at least its likeliest pixel.
            likeliest = np.where(source_pieces > 0, chances, -1).argmax()
            solid.flat[likeliest] = True
        solid = _joined(self._mirrored_silhouette(solid), source_pieces, chances)
        # What was added to join the pieces of a symmetric figure must be added on both sides.
        for mirror in self._mirrors:
            if mirror.is_exact:
                either = solid.flat[mirror.first] | solid.flat[mirror.second]
                solid.flat[mirror.first] = solid.flat[mirror.second] = either
        return solid

    def _near_corners(self) -> Bits:
        """Return the pixels of the original that lie within two of a corner of its silhouette."""
        painted = self.projection.surrounded(self.figure.layers.layer_map, -1, 1) >= 0
        # A corner is where an upright edge of the silhouette starts, stops or changes sides.
        upright_edges = np.diff(painted.astype(np.int8), axis=1)
        is_corner = np.diff(upright_edges, axis=0) != 0
        touches_corner = is_corner[:-1, :-1] | is_corner[:-1, 1:] | is_corner[1:, :-1] | is_corner[1:, 1:]
        return grow(touches_corner)

    def _follows(self, mirror: Mirror) -> Bits:
        """Return which pairs of pixels obey the mirror. Details and copied pixels do so only if the mirror is exact."""
        is_fixed = (grow(self.has_detail, corners=True) | grow(self.inside) | self.copied).ravel()
        return np.asarray(~(is_fixed[mirror.first] | is_fixed[mirror.second]) | mirror.is_exact)

    def _mirrored_silhouette(self, solid: Bits) -> Bits:
        for mirror in self._mirrors:
            follows = self._follows(mirror)
            solid.flat[mirror.second[follows]] = solid.flat[mirror.first[follows]]
        return solid

    def reflect(self) -> None:
        """Copy what is pinned in the first half to the second half, where the source is symmetric."""
        color_of_pin = indexable_by_pins(self.figure.layers.color_id, if_free=-1)
        for mirror in self._mirrors:
            first_half_layers = self.layer_map.flat[mirror.first]
            wanted = mirror.opposite[first_half_layers]  # Each layer is replaced by its mirrored counterpart.
            current = self.layer_map.flat[mirror.second]
            may_fill = mirror.has_same_colors & (current == FREE) & (wanted >= 0) & self._follows(mirror)
            # An exact mirror overrides pins. Any other only fills free pixels.
            changes = (may_fill | mirror.is_exact) & (color_of_pin[wanted] != color_of_pin[current])
            self.layer_map.flat[mirror.second[changes]] = wanted[changes]


def _joined(solid: Bits, source_pieces: Ints, chances: Floats) -> Bits:
    """Join the fragments of a silhouette that were one piece in the source, and drop those that come from none.

    `source_pieces` has, for each pixel, the number of the source's piece that it shows, or 0.
    """
    fragments = number_pieces_by_value(solid, corners=True)
    piece_of_fragment = np.zeros(fragments.max() + 1, np.int32)
    # A fragment belongs to the largest piece that it shows. Larger pieces have higher numbers.
    np.maximum.at(piece_of_fragment, fragments[solid], source_pieces[solid])
    piece_of_pixel = piece_of_fragment[fragments]
    solid = piece_of_pixel > 0

    number_count = int(source_pieces.max()) + 1
    fragment_counts = np.bincount(piece_of_fragment, minlength=number_count)
    is_split = fragment_counts > 1
    is_split[0] = False  # 0 is no piece.
    if not is_split.any():
        return solid
    # A piece's box holds its fragments, and the empty pixels that show it, where bridges can go.
    pieces_with_gaps = np.where(solid, piece_of_pixel, source_pieces)
    boxes = bounding_boxes(pieces_with_gaps, number_count)
    for piece, box in enumerate(boxes):
        if box and is_split[piece]:
            within = box.slices
            allowed = (source_pieces[within] > 0) | solid[within]
            solid[within] |= _with_bridges(piece_of_pixel[within] == piece, allowed, chances[within])
    return solid


def _with_bridges(solid: Bits, allowed: Bits, chances: Floats) -> Bits:
    """Join the smallest fragment of `solid` to another by a shortest way over allowed pixels, until all are one."""
    fragment_count = number_pieces_by_value(solid, corners=True).max()
    for _ in range(fragment_count - 1):
        fragments = number_pieces_by_value(solid, corners=True)
        sizes = np.bincount(fragments[solid] - 1)  # Fragments are numbered from 1.
        smallest = fragments == sizes.argmin() + 1

        # Spread out from it in waves, until one touches another fragment.
        goal = grow(solid & ~smallest, corners=True)
        waves = [smallest]
        while not (waves[-1] & goal).any():
            wider = grow(waves[-1], corners=True) & allowed
            if np.array_equal(wider, waves[-1]):  # No other fragment can be reached.
                return solid
            waves.append(wider)

        # Walk back through the waves, each time by the pixel that is likeliest to be painted.
        for wave in reversed(waves[1:]):
            step = np.zeros_like(solid)
            likeliest = np.where(wave & goal, chances, -1).argmax()
            step.flat[likeliest] = True
            solid = solid | step
            goal = grow(step, corners=True)
    return solid
