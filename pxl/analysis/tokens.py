"""Naming swatches. Those of different characters that would be alike in every way become one token."""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from pxl.analysis.anchors import ONLY, RIGHT
from pxl.analysis.beliefs import MOUTH, OTHER
from pxl.analysis.mosaic import sums
from pxl.analysis.network import PARTS
from pxl.analysis.structure import EYES, SURE, Structure
from pxl.color.names import color_name
from pxl.color.oklab import Floats
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits, Ints
from pxl.semantics.palette import Role
from pxl.semantics.parts import MATERIALS, Namer, part_of

BACKDROP = "backdrop"
_LEAST_OWN_BORDER = 0.55
_GROUND = 0.75  # How far down a figure its shadow lies.


class Inference(NamedTuple):
    confidence: float
    reason: str


class Inferred(NamedTuple):
    name: str
    color: int
    role: Role
    why: Inference
    parent: str | None = None
    is_eye: bool = False
    partner: str | None = None  # Of a left eye: the right.
    under: int = -1  # The colour that it was painted over.


class Naming:
    """The tokens of a structure: outlines, then each ramp, then eyes and details. `given` names win."""

    def __init__(self, structure: Structure, given: Mapping[RGBA, str]) -> None:
        self.structure = structure
        self.tokens: list[Inferred] = []
        self._unused = dict(given)
        self._given, self._namer = given, Namer(given.values())
        self._known: dict[Hashable, int] = {}
        if structure.figures.all:
            self.of_swatch = np.full(structure.swatches.count, -1)
            self._layer = structure.swatches.commonest(structure.clues.layer)
            rim = sums(structure.swatches.of_pixel, structure.mosaic.on_rim)
            self._share_of_rim = rim / sums(structure.character, rim)[structure.character]
            self._down = structure.swatches.mean(structure.mosaic.down)
            self._name_swatches()
        self._by_color, self._backdrops = self._name_the_rest()

    def flats(self) -> list[Ints]:
        """Each frame as indexes into `tokens`."""
        structure, pictures = self.structure, []
        if structure.figures.all:
            grid = structure.mosaic.spread(self.of_swatch[structure.swatches.of_pixel])
            pictures = [grid[box.slices] for box in structure.mosaic.boxes]
        return structure.figures.paint(pictures, self._by_color, self._backdrops)

    def _add(self, token: Inferred, apart_by: Hashable = None) -> int:
        """The index of a token whose name is still only a stem. It is added unless there is one like it."""
        rgba, is_anchor = self.structure.colors[token.color], token.role is Role.ANCHOR
        is_given = rgba in self._given and not is_anchor
        key = rgba if is_given else (token.name, token.color, token.parent, apart_by)
        if key not in self._known:
            self._known[key] = len(self.tokens)
            name = self._unused.pop(rgba, None) or self._namer.claim(token.name)
            self.tokens.append(token._replace(name=name))
        return self._known[key]

    def _name_swatches(self) -> None:
        structure = self.structure
        size, ramp, bases = structure.swatches.size, structure.ramp, structure.bases
        has_fill = ~(structure.is_anchor | structure.is_outline)[bases]
        largest_first = np.argsort(-size, kind="stable")
        is_own = has_fill[ramp] & ((structure.slot < OTHER) | self._lines_its_own_ramp())
        is_shared = structure.is_outline & ~is_own
        for swatch in largest_first[is_shared[largest_first]].tolist():
            why = self._why(swatch, structure.outline_confidence[swatch], self._on_rim(swatch))
            self.of_swatch[swatch] = self._add(self._token(swatch, "outline", Role.BOUNDARY, why))

        fills = np.argsort(-sums(ramp, size), kind="stable")
        stems = {number: self._ramp_name(number) for number in fills[has_fill[fills]].tolist()}
        self._name_broad_layers(stems)
        order = {part: place for place, part in enumerate(MATERIALS)}
        for number in sorted(stems, key=lambda number: order.get(stems[number][0], len(order))):
            self._name_ramp(number, *stems[number])

        confidence = structure.swatches.mean(structure.eye_confidence[structure.pieces.of_pixel]).round(4)
        for character in np.unique(structure.character[structure.is_eye]):
            self._name_eyes(np.flatnonzero(structure.is_eye & (structure.character == character)).tolist(), confidence)
        confidence = structure.swatches.mean(structure.anchor_confidence[structure.pieces.of_pixel]).round(4)
        for swatch in np.argsort(-confidence, kind="stable").tolist():
            if self.of_swatch[swatch] < 0:
                self._name_detail(swatch, confidence[swatch])

    def _lines_its_own_ramp(self) -> Bits:
        """An outline that runs round other materials too must not change colour with one of them."""
        structure = self.structure
        swatch, other, _ = structure.swatches.contacts
        is_material = ~(structure.is_outline | structure.is_anchor)[other]
        own = structure.swatches.around(structure.ramp[swatch] == structure.ramp[other], is_material)
        return own.round(6) >= _LEAST_OWN_BORDER

    def _token(self, swatch: int, stem: str, role: Role, why: Inference, parent: str | None = None) -> Inferred:
        structure = self.structure
        return Inferred(stem, int(structure.swatches.color[swatch]), role, why, parent, under=structure.under[swatch])

    def _why(self, swatch: int, confidence: float, reason: str) -> Inference:
        layer = self._layer[swatch]
        if layer >= 0 and self.structure.clues.layers[layer].role in (Role.ANCHOR, Role.BOUNDARY):
            reason = f'drawn on the layer "{self.structure.clues.layers[layer].name}"'
        return Inference(round(float(confidence), 4), reason)

    def _on_rim(self, swatch: int) -> str:
        return f"an outline, on {self._share_of_rim[swatch]:.0%} of the rim"

    def _ramp_name(self, number: int) -> tuple[str, Inference]:
        structure, base = self.structure, self.structure.bases[number]
        layer = structure.clues.layers[self._layer[base]] if self._layer[base] >= 0 else None
        if layer and not (layer.role or layer.is_broad):
            return layer.name, Inference(SURE, f'drawn on the layer "{layer.name}"')
        color = structure.colors[structure.swatches.color[base]]
        part = int(structure.part_confidence[number, 1:].argmax()) + 1  # The first part is the outline.
        chance = float(structure.part_confidence[number, part])
        if part != OTHER and structure.keeps(Role.FILL, chance):
            return PARTS[part], Inference(chance, f"looks like {PARTS[part]}, by its colour, shape and place")
        if color[3] < 255 and self._down[base] > _GROUND:
            return "shadow", Inference(1 - float(structure.outline_confidence[base]), "see-through, and on the ground")
        return color_name(color), Inference(1 - float(structure.outline_confidence[base]), "the base of a material")

    def _name_broad_layers(self, stems: dict[int, tuple[str, Inference]]) -> None:
        """A layer that holds most of the picture names its largest ramp, unless that is one part among several."""
        for index, layer in enumerate(self.structure.clues.layers):
            held = [number for number in stems if self._layer[self.structure.bases[number]] == index]
            if layer.is_broad and held and (len(held) == 1 or stems[held[0]][0] not in MATERIALS):
                stems[held[0]] = layer.name, Inference(SURE, f'drawn on the layer "{layer.name}"')

    def _name_ramp(self, number: int, stem: str, why: Inference) -> None:
        structure = self.structure
        base, light, color = structure.bases[number], structure.swatches.lab[:, 0], structure.swatches.color
        fill = self._add(self._token(base, stem, Role.FILL, why))
        parent = self.tokens[fill].parent or self.tokens[fill].name
        members = np.flatnonzero((structure.ramp == number) & ~structure.is_anchor & (self.of_swatch < 0)).tolist()
        for swatch in sorted(members, key=lambda one: (light[one] > light[base], abs(light[one] - light[base]))):
            if color[swatch] == color[base]:
                self.of_swatch[swatch] = fill
                continue
            if structure.is_outline[swatch]:
                ending, role = "outline", Role.BOUNDARY
                why = Inference(float(structure.outline_confidence[swatch]), f"{self._on_rim(swatch)}, of its own")
            else:
                role = Role.SHADOW if light[swatch] < light[base] else Role.HIGHLIGHT
                how = "painted over it" if structure.under[swatch] == color[base] else f"in a ramp of {len(members)}"
                way, ending = "darker" if role is Role.SHADOW else "lighter", role.value
                # It joined on a link at least this sure, though the ramp may have grown away from it since.
                confidence = max(structure.least, float(structure.shade_confidence[swatch]))
                why = Inference(confidence, f"{way} than its base, and {how}")
            self.of_swatch[swatch] = self._add(self._token(swatch, f"{parent}-{ending}", role, why, parent))

    def _borders(self, members: list[int]) -> dict[int, int]:
        """The swatches beside these, with the edges that they share."""
        swatch, other, edges = self.structure.swatches.contacts
        counts: Counter[int] = Counter()
        for member in members:
            own = slice(*swatch.searchsorted([member, member + 1]))
            counts.update(dict(zip(other[own].tolist(), edges[own].tolist())))
        return {beside: count for beside, count in counts.items() if beside not in members}

    def _host(self, members: list[int]) -> str:
        """The material that these swatches lie in."""
        around: dict[str, int] = {}
        for beside, edges in self._borders(members).items():
            token = self.tokens[self.of_swatch[beside]] if self.of_swatch[beside] >= 0 else None
            if token and token.role not in (Role.BOUNDARY, Role.ANCHOR):
                around[token.parent or token.name] = around.get(token.parent or token.name, 0) + edges
        return max(around, key=around.__getitem__, default="")

    def _name_eyes(self, members: list[int], confidence: Floats) -> None:
        """One character's. Its main colour is split into left and right, as is a pupil that lies within that."""
        structure, swatches = self.structure, self.structure.swatches
        side = structure.slot - EYES + ONLY
        by_color: dict[int, list[int]] = {}
        for swatch in members:
            by_color.setdefault(int(swatches.color[swatch]), []).append(swatch)

        def within(color: int, outer: int) -> bool:
            borders = self._borders(by_color[color])
            is_coat = all(structure.under[swatch] == outer for swatch in by_color[color])
            return is_coat or 2 * sum(borders.get(swatch, 0) for swatch in by_color[outer]) >= sum(borders.values())

        def merit(color: int) -> tuple[bool, bool, int, float]:
            sizes = swatches.size[by_color[color]]
            return len(sizes) == 2, len(sizes) == 2 and sizes[0] == sizes[1], sizes.sum(), light[color]

        light, host = structure.mosaic.lab[:, 0], self._host(members)
        main, *others = sorted(by_color, key=merit, reverse=True)
        for color in (main, *others):
            own, layer = by_color[color], self._layer[by_color[color][0]]
            if color == main:
                stem = structure.clues.layers[layer].name if layer >= 0 and confidence[own[0]] >= SURE else "eye"
            else:
                stem = "pupil" if light[color] < light[main] else "eye-white" if light[color] > 0.8 else "eye-iris"
            has_sides = len(own) == 2 and (color == main or within(color, main))
            key = ("eye", stem, color, has_sides, host)
            why = self._why(own[0], confidence[own].mean(), "looks like an eye" if color == main else "part of an eye")
            token = self._token(own[0], stem, Role.ANCHOR, why)._replace(is_eye=True)
            if not has_sides:
                self.of_swatch[own] = self._add(token, key)
                continue
            if key not in self._known:
                self._known[key] = len(self.tokens)
                name = self._namer.claim(stem, "-left", "-right")
                self.tokens.append(token._replace(name=f"{name}-left", partner=f"{name}-right"))
                self.tokens.append(token._replace(name=f"{name}-right"))
            self.of_swatch[own] = self._known[key] + (side[own] == RIGHT)

    def _name_detail(self, swatch: int, confidence: float) -> None:
        structure = self.structure
        base, layer = structure.material_of_detail.get(swatch), self._layer[swatch]
        material = None if base is None else self.tokens[self.of_swatch[base]]
        parent = material and (material.parent or material.name)
        if layer >= 0 and structure.clues.layers[layer].role is Role.ANCHOR:
            stem, parent = structure.clues.layers[layer].name, None
        elif structure.slot[swatch] == MOUTH:
            stem = "mouth"
        else:
            part = part_of(parent or self._host([swatch]))
            tint = color_name(structure.colors[structure.swatches.color[swatch]])
            # A gem in the hair must not be dyed with it, but a glint that is one of its shades must.
            is_foreign = part in ("skin", "hair") and not parent
            stem = f"{part if part in MATERIALS and not is_foreign else tint}-detail"
        why = self._why(swatch, confidence, "looks like a mouth" if stem == "mouth" else "a detail that stands out")
        self.of_swatch[swatch] = self._add(self._token(swatch, stem, Role.ANCHOR, why, parent))

    def _name_the_rest(self) -> tuple[Ints, Ints]:
        """For each colour, its token where it is in no figure, and its token as a backdrop."""
        structure, count = self.structure, len(self.structure.colors)
        by_color, backdrops = np.full((2, count), -1, np.int32)
        for index, token in reversed(list(enumerate(self.tokens))):
            if token.role is not Role.ANCHOR:
                by_color[token.color] = index
        # Pixels in a figure paint as -1 here, and those of a backdrop as their colour after `count`.
        blanks = [np.full_like(figure.picture, -1) for figure in structure.figures.all]
        numbers = np.arange(count, dtype=np.int32)
        flats = structure.figures.paint(blanks, numbers, numbers + count)
        used = sum(np.bincount(flat.ravel() + 1, minlength=2 * count + 1) for flat in flats)
        for number in np.flatnonzero(np.asarray(used)[1:]).tolist():
            color = number % count
            if number >= count:
                why = Inference(SURE, "one colour that reaches most of the border")
                backdrops[color] = self._add(Inferred(BACKDROP, color, Role.FILL, why))
            elif by_color[color] < 0:
                why = Inference(0.5, "a colour of no figure")
                by_color[color] = self._add(Inferred(color_name(structure.colors[color]), color, Role.FILL, why))
        return by_color, backdrops
