"""The pixels of a result that are decided. The promises are kept by deciding them before the network draws the rest."""

import math

import numpy as np

from pxl.color.oklab import Floats
from pxl.geometry.flood import bounding_boxes, number_pieces_by_value
from pxl.geometry.mask import Bits, Ints, grow, rim
from pxl.transforms.scale.figure import Figure, edge_of
from pxl.transforms.scale.mirrors import Mirror, mirrors_of
from pxl.transforms.scale.network import FREE
from pxl.transforms.scale.painter import Guess
from pxl.transforms.scale.view import View


class Pins:
    def __init__(self, figure: Figure, view: View) -> None:
        self.figure, self.view = figure, view
        shape = view.size[::-1]
        self.layers: Ints = np.full(shape, FREE, np.int32)
        self.stamped: Bits = np.zeros(shape, bool)  # The pixels of details.
        self.copied: Bits = np.zeros(shape, bool)  # Those that come from an earlier frame.
        self.inside: Bits = np.zeros(shape, bool)  # Those that must lie within the outline.
        self.avoided: Ints = np.full(shape, -1, np.int32)  # Beside a detail, the layer that a pixel must not look like.
        # Nothing may reach below the line on which the figure stands, so that is a border too.
        self._ground = shape[0] if view.turn is not None else max(1, math.ceil(view.rows.forward(figure.box.bottom)))
        self.border = edge_of(np.ones(shape, bool))
        self.border[self._ground - 1 :] = True
        self.closes_rim, self.closes_border = self._closed_stretches()
        self._mirrors = list(mirrors_of(figure, view))

    @property
    def is_free(self) -> Bits:
        return np.asarray(self.layers == FREE)

    @property
    def is_symmetric(self) -> bool:
        """Whether the left and the right of the result must be exactly alike."""
        return bool(self.view.columns.mirror) and self._mirrors[0].is_exact

    def pin(self, where: Bits, layers: Ints) -> None:
        np.copyto(self.layers, layers, where=where & self.is_free)
        self.reflect()

    def _closed_stretches(self) -> tuple[Bits, Bits]:
        """Where an edge of the result must be outline: wherever the source's edge near there is."""
        figure, view = self.figure, self.view
        if not figure.is_outline.any():
            return np.zeros_like(self.border), np.zeros_like(self.border)
        near_gap = grow(view.reached(figure.is_bare & figure.rim), corners=True)
        # An outline is often left open at the end of the canvas, so that is a matter of its own.
        near_open_border = grow(view.reached(figure.is_bare & edge_of(figure.painted)), corners=True)
        return ~near_gap, ~near_open_border & self.border

    def closing(self, solid: Bits) -> Bits:
        """The pixels of this silhouette that must be outline."""
        return (rim(solid) & self.closes_rim) | (solid & self.closes_border)

    def pin_silhouette(self, guess: Guess) -> None:
        """Decide which pixels are empty, and close the outline round the others."""
        figure = self.figure
        origins = self.view.highest(figure.pieces)
        solid = np.where(self.is_free, guess.solid >= 0.5, self.layers >= 0)
        solid |= self.inside | (grow(self.inside) & self.closes_rim)
        solid[self._ground :] &= self.stamped[self._ground :]
        if not solid.any() and origins.any():
            solid.flat[np.where(origins > 0, guess.solid, -1).argmax()] = True
        solid = _joined(self._mirrored_silhouette(solid), origins, guess.solid)
        # The bridges of a figure that is mirrored exactly must be so too.
        for mirror in self._mirrors:
            if mirror.is_exact:
                either = solid.flat[mirror.first] | solid.flat[mirror.second]
                solid.flat[mirror.first] = solid.flat[mirror.second] = either

        self.layers[solid & (self.layers == -1)] = FREE
        self.layers[~solid] = -1
        outline = np.where(guess.outline >= 0, guess.outline, figure.commonest(figure.is_outline))
        is_closed = np.append(figure.is_outline, False)[self.layers] & ~self.is_free
        np.copyto(self.layers, outline, where=self.closing(solid) & ~self.stamped & ~is_closed)
        self.reflect()

    def _follows(self, mirror: Mirror) -> Bits:
        """Details and copied pixels keep what they are, unless the whole figure is mirrored exactly."""
        is_fixed = (grow(self.stamped, corners=True) | grow(self.inside) | self.copied).ravel()
        return np.asarray(~(is_fixed[mirror.first] | is_fixed[mirror.second]) | mirror.is_exact)

    def _mirrored_silhouette(self, solid: Bits) -> Bits:
        for mirror in self._mirrors:
            follows = self._follows(mirror)
            solid.flat[mirror.second[follows]] = solid.flat[mirror.first[follows]]
        return solid

    def reflect(self) -> None:
        color_id = np.insert(self.figure.layers.color_id, -1, -1)
        for mirror in self._mirrors:
            wanted, now = mirror.opposite[self.layers.flat[mirror.first]], self.layers.flat[mirror.second]
            follows = (mirror.has_same_colors & (now == FREE) & (wanted >= 0) & self._follows(mirror)) | mirror.is_exact
            follows &= color_id[wanted] != color_id[now]
            self.layers.flat[mirror.second[follows]] = wanted[follows]


def _joined(solid: Bits, origins: Ints, chances: Floats) -> Bits:
    """With bridges between the pieces that were one in the source, and without the pieces that come from none."""
    labels = number_pieces_by_value(solid, corners=True)
    origin_of_piece = np.zeros(labels.max() + 1, np.int32)
    np.maximum.at(origin_of_piece, labels[solid], origins[solid])
    owners = origin_of_piece[labels]
    solid = owners > 0
    is_split = np.bincount(origin_of_piece, minlength=origins.max() + 1) > 1
    is_split[0] = False
    if not is_split.any():
        return solid
    for origin, box in enumerate(bounding_boxes(np.where(solid, owners, origins), len(is_split))):
        if box and is_split[origin]:
            within = box.slices
            solid[within] |= _bridges(owners[within] == origin, (origins[within] > 0) | solid[within], chances[within])
    return solid


def _bridges(parts: Bits, allowed: Bits, chances: Floats) -> Bits:
    """The parts, each joined to the largest by a shortest way over allowed pixels."""
    for _ in range(number_pieces_by_value(parts, corners=True).max() - 1):
        labels = number_pieces_by_value(parts, corners=True)
        smallest = labels == np.bincount(labels.ravel())[1:].argmin() + 1
        goal = grow(parts & ~smallest, corners=True)
        waves = [smallest]
        while not (waves[-1] & goal).any():
            wider = grow(waves[-1], corners=True) & allowed
            if np.array_equal(wider, waves[-1]):
                return parts
            waves.append(wider)
        for wave in reversed(waves[1:]):
            step = np.zeros_like(parts)
            step.flat[np.where(wave & goal, chances, -1).argmax()] = True
            parts, goal = parts | step, grow(step, corners=True)
    return parts
