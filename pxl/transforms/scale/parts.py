"""A drawing as one map of parts, which is what transforms work on, and the way back to a drawing."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import distances
from pxl.color.rgba import MAGENTA, RGBA, TRANSPARENT
from pxl.geometry.flood import masks_of, pieces
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask, union
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Relation, Relationship, Role

FAR = 100  # The distance from black to white, or to nothing, in `Parts.apart`.
_MOST_SHADES = 1024


class Part(NamedTuple):
    """A region, or a token of the flat layer."""

    name: str
    token: str
    color: RGBA
    role: Role | None
    region: Region | None = None


class Parts:
    """`top` holds the index of the part that shows at each pixel, or -1. So each table ends in an entry for nothing."""

    def __init__(self, drawing: Drawing) -> None:
        self.drawing = drawing
        palette, flat = drawing.palette, drawing.flat
        used = np.zeros(0, int) if flat is None else np.flatnonzero(np.bincount(flat.ravel() + 1)[1:])
        self.all = [Part(name, name, color, role) for name, color, role in (palette.tokens[index] for index in used)]
        top = np.full(drawing.size[::-1], -1) if flat is None else np.where(flat < 0, -1, used.searchsorted(flat))
        if drawing.regions:
            top = np.where(drawing.region_map < 0, top, drawing.region_map + len(used))
        for region in drawing.regions:
            color = palette.colors.get(region.token, TRANSPARENT if region.token == "_" else MAGENTA)
            self.all.append(Part(region.name, region.token, color, drawing.role_of(region), region))
        self.top: Ints = np.where(drawing.token_map < 0, -1, top).astype(np.int32)
        self.is_ink = self.where(lambda part: part.role is Role.BOUNDARY)
        self.is_anchor = self.where(lambda part: part.role is Role.ANCHOR)

    def where(self, test: Callable[[Part], bool]) -> Bits:
        return np.array([*map(test, self.all), False])

    @cached_property
    def _of_token(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, part in enumerate(self.all):
            found.setdefault(part.token, []).append(index)
        return found

    @cached_property
    def _of_region(self) -> dict[str, list[int]]:
        return {part.name: [index] for index, part in enumerate(self.all) if part.region}

    def indexes(self, name: str, link: Relationship) -> list[int]:
        """The parts that one end of a relationship stands for."""
        return (link.of_region and self._of_region.get(name)) or self._of_token.get(name, [])

    def named(self, name: str, link: Relationship) -> Bits:
        is_named = np.zeros(len(self.all) + 1, bool)
        is_named[self.indexes(name, link)] = True
        return is_named

    @cached_property
    def _shades(self) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        colors = np.array([*(part.color for part in self.all), TRANSPARENT], np.uint8)
        if len(colors) > _MOST_SHADES:  # A photo: near colours may count as one, to bound the table.
            colors &= np.array([0xE0, 0xE0, 0xE0, 0x80], np.uint8)
        numbers, shade = np.unique(colors.view("<u4")[:, 0], return_inverse=True)
        return numbers.astype("<u4").view(np.uint8).reshape(-1, 4), shade

    @property
    def shade(self) -> NDArray[np.intp]:
        """For each part, a number that parts of one colour share."""
        return self._shades[1]

    @cached_property
    def apart(self) -> Ints:
        """How far apart any two shades look. Whole numbers, so that sums are the same in any order."""
        colors = self._shades[0]
        return np.minimum(FAR, np.ceil(FAR * distances(colors, colors).round(5))).astype(np.int32)

    @cached_property
    def unlike(self) -> NDArray[np.int16]:
        """As `apart`, but capped, so that the commonest colour outvotes one that merely lies between two others."""
        return np.asarray(np.minimum(self.apart, 12) + np.minimum(self.apart, 40) // 2, np.int16)

    def rebuilt(self, top: Ints, carry: Callable[[Mask], Mask] | None = None) -> Drawing:
        """The drawing that shows `top`. With `carry`, which maps a shape, regions run on beneath others as they did."""
        drawing, first = self.drawing, len(self.all) - len(self.drawing.regions)
        flat = None
        if drawing.flat is not None:
            indexes = [drawing.palette.indexes[part.token] for part in self.all[:first]]
            flat = np.array(indexes + [-1] * (len(drawing.regions) + 1), np.int32)[top]
        shapes = dict(enumerate(masks_of(top - first, len(drawing.regions)), first))
        if carry:
            self._run_beneath(shapes, top, carry)
        regions = [
            region._replace(shape=shape, uncut=shape, overhang=None, open_walls=())
            for region, shape in zip(drawing.regions, shapes.values())
            if shape
        ]
        return replace(drawing, size=(top.shape[1], top.shape[0]), regions=regions, flat=flat, row_spans=())

    def _run_beneath(self, shapes: dict[int, Mask], top: Ints, carry: Callable[[Mask], Mask]) -> None:
        measured, guests = set[int](), dict[int, list[int]]()
        for link in self.drawing.relationships:
            subjects, targets = (self.indexes(name, link) for name in (link.subject, link.target))
            if link.type is not Relation.ADJACENT_TO:
                measured.update(subjects, targets if link.type is Relation.PAIRED_WITH else ())
            for home in targets if link.type is Relation.CONTAINED_WITHIN else ():
                guests.setdefault(home, []).extend(subjects)
        for index in reversed(shapes):
            region = self.all[index].region
            assert region
            hidden = (
                EMPTY
                if index in measured or self.is_anchor[index] or not self.all[index].color[3]
                else carry(region.shape)
            )
            for inner in guests.get(index, ()):
                guest = self.all[inner].region
                if guest and guest.shape & region.uncut:
                    # No piece of an anchor may lie wholly hidden, so one goes only under guests that it touches.
                    beside = shapes[index].halo()
                    hidden |= union(one for one in pieces(shapes[inner]) if one & beside or not self.is_anchor[index])
            if hidden:
                shapes[index] = union(
                    [shapes[index], Mask.of(hidden.bits & (top[hidden.box.slices] > index), *hidden.box[:2])]
                )
