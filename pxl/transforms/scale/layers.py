"""A drawing as one map of layers, which is what transforms work on, and the way back to a drawing."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import distances, oklab
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.geometry.flood import masks_of, pieces
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask, union
from pxl.networks import ONE
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Relation, Relationship, Role, missing_color
from pxl.semantics.parts import part_of

FAR = 100  # The distance from black to white, or to nothing, in `Layers.distance`.
_MOST_COLORS = 1024
_DARKEST = (0.14, -1, -1)  # Below this lightness, OKLab separates colours that look the same on a screen.
_GREY, _CHANNEL_WEIGHTS = (0.55, 0, 0), (3, 6, 6)  # A wrong hue shows more than a wrong lightness.


class Layer(NamedTuple):
    """A region, or a token of the drawing's `flat` map."""

    name: str
    token: str
    color: RGBA
    role: Role | None
    region: Region | None = None


class Layers:
    """`layer_map` holds the index of the layer seen at each pixel, or -1 for an empty pixel.

    Each table of layers, such as `is_anchor`, has one extra entry at its end, which that -1 selects.
    """

    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        palette, flat = drawing.palette, drawing.flat
        self.all: list[Layer] = []
        image = np.full(drawing.token_map.shape, -1)
        # The tokens that the flat map uses come first, and then the regions.
        if flat is not None:
            pixel_counts = np.bincount(flat[flat >= 0])
            used_tokens = np.flatnonzero(pixel_counts)
            for index in used_tokens:
                token = palette.tokens[index]
                self.all.append(Layer(token.name, token.name, token.color, token.role))
            place_among_used = used_tokens.searchsorted(flat)
            image = np.where(flat < 0, -1, place_among_used)
        if drawing.regions:
            image = np.where(drawing.region_map < 0, image, drawing.region_map + len(self.all))
        for region in drawing.regions:
            color = palette.colors.get(region.token, missing_color(region.token))
            self.all.append(Layer(region.name, region.token, color, drawing.role_of(region), region))
        self.layer_map: Ints = np.where(drawing.token_map < 0, -1, image).astype(np.int32)
        self.is_boundary = self.where(lambda layer: layer.role is Role.BOUNDARY)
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

    def indexes(self, name: str, relationship: Relationship) -> list[int]:
        """Return the layers that `name` stands for, as the subject or the target of this relationship."""
        if relationship.of_region and name in self._of_region:
            return self._of_region[name]
        return self._of_token.get(name, [])

    def named_by(self, name: str, relationship: Relationship) -> Bits:
        is_named = np.zeros(len(self.all) + 1, bool)
        is_named[self.indexes(name, relationship)] = True
        return is_named

    @cached_property
    def _colors(self) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        """The distinct colours, and each layer's index among them."""
        colors = np.array([*(layer.color for layer in self.all), TRANSPARENT], np.uint8)
        if len(colors) > _MOST_COLORS:  # In a photo, only each channel's top bits count, to keep `distance` small.
            colors &= np.array([0xE0, 0xE0, 0xE0, 0x80], np.uint8)
        packed_colors = colors.view("<u4").ravel()  # Each colour's four bytes are read as one number.
        distinct, color_id = np.unique(packed_colors, return_inverse=True)
        return distinct.astype("<u4").view(np.uint8).reshape(-1, 4), color_id

    @property
    def color_id(self) -> NDArray[np.intp]:
        """For each layer, a number that layers of one colour share."""
        _, color_id = self._colors
        return color_id

    @property
    def empty_color_id(self) -> int:
        return int(self.color_id[-1])

    @cached_property
    def distance(self) -> Ints:
        """How far apart each two colours look, by `color_id`. Whole numbers give the same sum in any order."""
        colors, _ = self._colors
        return np.minimum(FAR, np.ceil(FAR * distances(colors, colors).round(5))).astype(np.int32)

    def contrast(self, layer: int, other: int) -> int:
        return int(self.distance[self.color_id[layer], self.color_id[other]])

    @cached_property
    def traits(self) -> NDArray[np.int8]:
        """What the network is told of each layer: its look, and whether it is outline, anchor, eye or skin."""
        colors = np.array([*(layer.color for layer in self.all), TRANSPARENT])
        alpha = colors[:, 3:] / 255
        looks = (np.maximum(oklab(colors), _DARKEST) - _GREY) * _CHANNEL_WEIGHTS * alpha
        is_skin = self.where(lambda layer: part_of(layer.token) == "skin")
        traits = np.column_stack([looks, alpha, self.is_boundary, self.is_anchor, self.is_eye, is_skin])
        return np.asarray(np.rint(traits * ONE).clip(-127, 127), np.int8)

    def matching(self, other: "Layers") -> Ints:
        """Map each layer of another frame to one here, by name and colour or else by colour. -2 (FREE) is no match."""
        by_color = {layer.color: index for index, layer in enumerate(self.all)}
        by_name = {(layer.name, layer.color): index for index, layer in enumerate(self.all)}
        found = (by_name.get((layer.name, layer.color), by_color.get(layer.color, -2)) for layer in other.all)
        return np.array([*found, -1], np.int32)

    def rebuilt(self, image: Ints, project: Callable[[Mask], Mask] | None = None) -> Drawing:
        """The drawing that shows `image`. If `project` maps shapes onto it, regions keep their hidden pixels."""
        drawing = self.drawing
        first_region = len(self.all) - len(drawing.regions)
        flat = None
        if drawing.flat is not None:
            token_of_layer = np.full(len(self.all) + 1, -1, np.int32)
            token_of_layer[:first_region] = [drawing.palette.indexes[layer.token] for layer in self.all[:first_region]]
            flat = token_of_layer[image]
        region_map = image - first_region  # This is negative where no region shows. Those pixels get into no mask.
        visible_shapes = masks_of(region_map, len(drawing.regions))
        shapes = dict(enumerate(visible_shapes, start=first_region))
        if project:
            self._add_hidden_pixels(shapes, image, project)
        regions = [
            region._replace(shape=shape, uncut=shape, overhang=None, open_walls=())
            for region, shape in zip(drawing.regions, shapes.values())
            if shape
        ]
        height, width = image.shape
        return replace(drawing, size=(width, height), regions=regions, flat=flat, row_spans=())

    def _add_hidden_pixels(self, shapes: dict[int, Mask], image: Ints, project: Callable[[Mask], Mask]) -> None:
        """Extend the shape of each region beneath the regions that are painted over it."""
        measured: set[int] = set()  # A relationship measures these layers, so hidden pixels could break it.
        contents_of: dict[int, list[int]] = {}
        for relationship in self.drawing.relationships:
            subjects = self.indexes(relationship.subject, relationship)
            targets = self.indexes(relationship.target, relationship)
            if relationship.type is not Relation.ADJACENT_TO:
                measured.update(subjects)
            if relationship.type is Relation.PAIRED_WITH:
                measured.update(targets)
            if relationship.type is Relation.CONTAINED_WITHIN:
                for target in targets:
                    contents_of.setdefault(target, []).extend(subjects)

        for index in reversed(shapes):
            layer = self.all[index]
            assert layer.region
            *_, alpha = layer.color
            must_show_whole = index in measured or self.is_anchor[index] or alpha == 0
            hidden = EMPTY if must_show_whole else project(layer.region.shape)
            for inner in contents_of.get(index, ()):
                content = self.all[inner].region
                # `uncut` is the container's old shape before its `except` was taken out.
                old_overlap = (content.shape & layer.region.uncut) if content else EMPTY
                if not old_overlap:
                    continue
                content_pieces = list(pieces(shapes[inner]))
                # No piece of an anchor may be wholly hidden, so an anchor goes only beneath contents that it touches.
                if self.is_anchor[index]:
                    beside = shapes[index].halo()
                    content_pieces = [piece for piece in content_pieces if piece & beside]
                hidden |= union(content_pieces)
            if hidden:
                is_painted_over = image[hidden.box.slices] > index
                shapes[index] |= Mask.of(hidden.bits & is_painted_over, hidden.box.left, hidden.box.top)
