"""A drawing as one map of layers, which is what transforms work on, and the way back to a drawing."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import distances, oklab
from pxl.color.rgba import MAGENTA, RGBA, TRANSPARENT
from pxl.geometry.flood import masks_of, pieces
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask, union
from pxl.networks import ONE
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Relation, Relationship, Role
from pxl.semantics.parts import part_of

FAR = 100  # The distance from black to white, or to nothing, in `Layers.distance`.
_MOST_COLORS = 1024
_DARKEST = (0.14, -1, -1)  # Near black, OKLab parts colours that a screen does not.
_GREY, _CHANNEL_WEIGHTS = (0.55, 0, 0), (3, 6, 6)  # A wrong hue shows more than a wrong lightness.


class Layer(NamedTuple):
    """A region, or a token of the flat layer."""

    name: str
    token: str
    color: RGBA
    role: Role | None
    region: Region | None = None


class Layers:
    """`image` holds the index of the layer seen at each pixel, or -1. So each table ends in an entry for nothing."""

    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        palette, flat = drawing.palette, drawing.flat
        used = np.zeros(0, int) if flat is None else np.flatnonzero(np.bincount(flat.ravel() + 1)[1:])
        self.all = [Layer(name, name, color, role) for name, color, role in (palette.tokens[index] for index in used)]
        image = np.full(drawing.size[::-1], -1) if flat is None else np.where(flat < 0, -1, used.searchsorted(flat))
        if drawing.regions:
            image = np.where(drawing.region_map < 0, image, drawing.region_map + len(used))
        for region in drawing.regions:
            color = palette.colors.get(region.token, TRANSPARENT if region.token == "_" else MAGENTA)
            self.all.append(Layer(region.name, region.token, color, drawing.role_of(region), region))
        self.image: Ints = np.where(drawing.token_map < 0, -1, image).astype(np.int32)
        self.is_ink = self.where(lambda layer: layer.role is Role.BOUNDARY)
        self.is_anchor = self.where(lambda layer: layer.role is Role.ANCHOR)
        self.is_eye = self.where(lambda layer: part_of(layer.token) == "eye")

    def where(self, test: Callable[[Layer], bool]) -> Bits:
        return np.array([*map(test, self.all), False])

    @cached_property
    def _of_token(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, layer in enumerate(self.all):
            found.setdefault(layer.token, []).append(index)
        return found

    @cached_property
    def _of_region(self) -> dict[str, list[int]]:
        return {layer.name: [index] for index, layer in enumerate(self.all) if layer.region}

    def indexes(self, name: str, link: Relationship) -> list[int]:
        """The layers that one end of a relationship stands for."""
        return (link.of_region and self._of_region.get(name)) or self._of_token.get(name, [])

    def named(self, name: str, link: Relationship) -> Bits:
        is_named = np.zeros(len(self.all) + 1, bool)
        is_named[self.indexes(name, link)] = True
        return is_named

    @cached_property
    def _colors(self) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        colors = np.array([*(layer.color for layer in self.all), TRANSPARENT], np.uint8)
        if len(colors) > _MOST_COLORS:  # A photo: near colours may count as one, to bound the table.
            colors &= np.array([0xE0, 0xE0, 0xE0, 0x80], np.uint8)
        numbers, color_id = np.unique(colors.view("<u4")[:, 0], return_inverse=True)
        return numbers.astype("<u4").view(np.uint8).reshape(-1, 4), color_id

    @property
    def color_id(self) -> NDArray[np.intp]:
        """For each layer, a number that layers of one colour share."""
        return self._colors[1]

    @cached_property
    def distance(self) -> Ints:
        """How far apart any two colours look. Whole numbers, so that sums are the same in any order."""
        colors = self._colors[0]
        return np.minimum(FAR, np.ceil(FAR * distances(colors, colors).round(5))).astype(np.int32)

    def apart(self, layer: int, other: int) -> int:
        return int(self.distance[self.color_id[layer], self.color_id[other]])

    @cached_property
    def traits(self) -> NDArray[np.int8]:
        """What the network is told of each layer: its look, and whether it is outline, anchor, eye or skin."""
        colors = np.array([*(layer.color for layer in self.all), TRANSPARENT])
        alpha = colors[:, 3:] / 255
        looks = (np.maximum(oklab(colors), _DARKEST) - _GREY) * _CHANNEL_WEIGHTS * alpha
        is_skin = self.where(lambda layer: part_of(layer.token) == "skin")
        traits = np.column_stack([looks, alpha, self.is_ink, self.is_anchor, self.is_eye, is_skin])
        return np.asarray(np.rint(traits * ONE).clip(-127, 127), np.int8)

    def matching(self, other: "Layers") -> Ints:
        """For each layer of another frame, the one here of its name and colour, or else of its colour, or else -2."""
        by_color = {layer.color: index for index, layer in enumerate(self.all)}
        by_name = {(layer.name, layer.color): index for index, layer in enumerate(self.all)}
        found = (by_name.get((layer.name, layer.color), by_color.get(layer.color, -2)) for layer in other.all)
        return np.array([*found, -1], np.int32)

    def rebuilt(self, image: Ints, carry: Callable[[Mask], Mask] | None = None) -> Drawing:
        """The drawing that shows `image`. With `carry`, which maps a shape, regions still run beneath others."""
        drawing, first = self.drawing, len(self.all) - len(self.drawing.regions)
        flat = None
        if drawing.flat is not None:
            indexes = [drawing.palette.indexes[layer.token] for layer in self.all[:first]]
            flat = np.array(indexes + [-1] * (len(drawing.regions) + 1), np.int32)[image]
        shapes = dict(enumerate(masks_of(image - first, len(drawing.regions)), first))
        if carry:
            self._run_beneath(shapes, image, carry)
        regions = [
            region._replace(shape=shape, uncut=shape, overhang=None, open_walls=())
            for region, shape in zip(drawing.regions, shapes.values())
            if shape
        ]
        return replace(drawing, size=(image.shape[1], image.shape[0]), regions=regions, flat=flat, row_spans=())

    def _run_beneath(self, shapes: dict[int, Mask], image: Ints, carry: Callable[[Mask], Mask]) -> None:
        measured, contents = set[int](), dict[int, list[int]]()
        for link in self.drawing.relationships:
            subjects, targets = (self.indexes(name, link) for name in (link.subject, link.target))
            if link.type is not Relation.ADJACENT_TO:
                measured.update(subjects, targets if link.type is Relation.PAIRED_WITH else ())
            for home in targets if link.type is Relation.CONTAINED_WITHIN else ():
                contents.setdefault(home, []).extend(subjects)
        for index in reversed(shapes):
            region = self.all[index].region
            assert region
            shows_whole = index in measured or self.is_anchor[index] or not self.all[index].color[3]
            hidden = EMPTY if shows_whole else carry(region.shape)
            for inner in contents.get(index, ()):
                content = self.all[inner].region
                if content and content.shape & region.uncut:
                    # No piece of an anchor may lie wholly hidden, so one goes only under contents that it touches.
                    beside = shapes[index].halo()
                    hidden |= union(one for one in pieces(shapes[inner]) if one & beside or not self.is_anchor[index])
            if hidden:
                covered = hidden.bits & (image[hidden.box.slices] > index)
                shapes[index] |= Mask.of(covered, *hidden.box[:2])
