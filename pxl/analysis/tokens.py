"""Making a named token for each swatch, which is one colour of one part of a character.

Swatches of different characters that would be alike in every way share a token. A stem is a name before a number is
added to make it unique.
"""

from collections import Counter
from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from pxl.analysis.anchors import ONLY, RIGHT
from pxl.analysis.hints import Layer
from pxl.analysis.mosaic import Indexes, sums_by_group
from pxl.analysis.network import PARTS
from pxl.analysis.predictions import MOUTH, OTHER
from pxl.analysis.structure import EYES, SURE, Structure
from pxl.color.names import color_name
from pxl.color.oklab import Floats
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Bits, Ints
from pxl.semantics.palette import Role
from pxl.semantics.parts import MATERIALS, Namer, part_of

BACKDROP = "backdrop"
_LEAST_OWN_BORDER = 0.55  # An outline belongs to a ramp that has this share of its edges with materials.
_GROUND = 0.75  # A figure's shadow lies below this share of its height.
_EYE_WHITE_LIGHTNESS = 0.8
_UNSURE = 0.5
_RIGHT_EYE_SLOT = EYES + (RIGHT - ONLY)


class Inference(NamedTuple):
    confidence: float
    reason: str


class NamedToken(NamedTuple):
    name: str
    color: int
    role: Role
    why: Inference
    parent: str | None = None
    is_eye: bool = False
    partner: str | None = None  # A left eye has the name of the right eye here.
    covered_color: int = -1  # The colour that it was painted over.

    @property
    def base_name(self) -> str:
        """The name of the base of its ramp, which is its own name if it has no parent."""
        return self.parent or self.name


class Naming:
    """The tokens of a structure: first outlines, then each ramp, then eyes and details. `given` names are kept."""

    def __init__(self, structure: Structure, given: Mapping[RGBA, str]) -> None:
        self.structure = structure
        self.tokens: list[NamedToken] = []
        self._given = given
        self._unused_given = dict(given)
        self._namer = Namer(given.values())
        self._index_by_key: dict[Hashable, int] = {}
        if structure.figures.all:  # Without any figure, there are no swatches.
            swatches = structure.swatches
            self._token_of_swatch = np.full(swatches.count, -1)  # It is -1 until the swatch is named.
            self._layer_of_swatch = swatches.commonest(structure.hints.layer)
            rim_pixels = sums_by_group(swatches.of_pixel, structure.mosaic.on_rim)
            rim_of_character = sums_by_group(structure.character, rim_pixels)
            self._share_of_rim = rim_pixels / rim_of_character[structure.character]
            self._mean_height = swatches.mean(structure.mosaic.relative_y)
            self._name_shared_outlines()
            self._name_ramps()
            self._name_anchors()
        self._token_of_color, self._backdrop_of_color = self._name_pixels_outside_figures()

    def token_grid(self) -> Ints:
        """Return the mosaic as indexes into `tokens`."""
        return self.structure.mosaic.to_grid(self._token_of_swatch[self.structure.swatches.of_pixel])

    def token_maps(self) -> list[Ints]:
        """Return each frame as indexes into `tokens`."""
        pictures = []
        if self.structure.figures.all:
            grid = self.token_grid()
            pictures = [grid[box.slices] for box in self.structure.mosaic.boxes]
        return self.structure.figures.paint(pictures, self._token_of_color, self._backdrop_of_color)

    def _add(self, token: NamedToken, extra_key: Hashable = None) -> int:
        """Add a token whose name is still a stem, unless it exists with the same `extra_key`. Return its index."""
        rgba = self.structure.colors[token.color]
        # All the swatches of a colour with a given name share one token, except for anchors.
        shares_token = rgba in self._given and token.role is not Role.ANCHOR
        key = rgba if shares_token else (token.name, token.color, token.parent, extra_key)
        if key not in self._index_by_key:
            self._index_by_key[key] = len(self.tokens)
            # A given name goes to the first token of its colour, even if that is an anchor.
            name = self._unused_given.pop(rgba, None) or self._namer.claim(token.name)
            self.tokens.append(token._replace(name=name))
        return self._index_by_key[key]

    def _token(self, swatch: int, stem: str, role: Role, why: Inference, parent: str | None = None) -> NamedToken:
        color = int(self.structure.swatches.color[swatch])
        return NamedToken(stem, color, role, why, parent, covered_color=self.structure.covered_color[swatch])

    def _layer(self, swatch: int) -> Layer | None:
        index = int(self._layer_of_swatch[swatch])
        return self.structure.hints.layers[index] if index >= 0 else None

    def _inference(self, swatch: int, confidence: float, reason: str) -> Inference:
        """If the swatch lies on a layer of anchors or outlines, that layer is given as the reason instead."""
        layer = self._layer(swatch)
        if layer and layer.role in (Role.ANCHOR, Role.BOUNDARY):
            reason = _layer_reason(layer)
        return Inference(round(float(confidence), 4), reason)

    def _outline_reason(self, swatch: int) -> str:
        return f"an outline, on {self._share_of_rim[swatch]:.0%} of the rim"

    def _ramp_has_fill(self) -> Bits:
        """Return, for each ramp, whether its base is neither an anchor nor an outline."""
        structure = self.structure
        return ~structure.is_anchor[structure.bases] & ~structure.is_outline[structure.bases]

    def _name_shared_outlines(self) -> None:
        """Name the outlines that do not belong to one ramp, and so must not change colour with any ramp."""
        structure = self.structure
        swatch, neighbour, _ = structure.swatches.contacts
        touches_material = ~structure.is_outline[neighbour] & ~structure.is_anchor[neighbour]
        is_same_ramp = structure.ramp[swatch] == structure.ramp[neighbour]
        share_in_own_ramp = structure.swatches.share_of_edges(is_same_ramp, among=touches_material)
        share_in_own_ramp = share_in_own_ramp.round(6)  # Rounding makes every platform compare it alike.
        has_named_part = structure.slot < OTHER  # The slots before OTHER are the parts, such as hair and skin.
        belongs_to_ramp = has_named_part | (share_in_own_ramp >= _LEAST_OWN_BORDER)
        belongs_to_ramp &= self._ramp_has_fill()[structure.ramp]
        is_shared = structure.is_outline & ~belongs_to_ramp
        for outline in _highest_first(structure.swatches.size):
            if is_shared[outline]:
                why = self._inference(outline, structure.outline_confidence[outline], self._outline_reason(outline))
                self._token_of_swatch[outline] = self._add(self._token(outline, "outline", Role.BOUNDARY, why))

    def _name_ramps(self) -> None:
        """Name the ramps in the order of MATERIALS, and otherwise from the largest down."""
        areas = sums_by_group(self.structure.ramp, self.structure.swatches.size)
        has_fill = self._ramp_has_fill()
        stems: dict[int, str] = {}
        reasons: dict[int, Inference] = {}
        for ramp in _highest_first(areas):
            if has_fill[ramp]:
                stems[ramp], reasons[ramp] = self._ramp_stem(ramp)

        # A layer that covers most of the picture names its largest ramp, unless that is one part of several.
        for index, layer in enumerate(self.structure.hints.layers):
            on_layer = [ramp for ramp in stems if self._layer_of_swatch[self.structure.bases[ramp]] == index]
            if layer.is_broad and on_layer:
                largest = on_layer[0]  # `stems` was filled from the largest ramp down.
                is_one_part_of_several = stems[largest] in MATERIALS and len(on_layer) > 1
                if not is_one_part_of_several:
                    stems[largest] = layer.name
                    reasons[largest] = Inference(SURE, _layer_reason(layer))

        rank = {part: place for place, part in enumerate(MATERIALS)}
        for ramp in sorted(stems, key=lambda ramp: rank.get(stems[ramp], len(rank))):
            self._name_ramp(ramp, stems[ramp], reasons[ramp])

    def _ramp_stem(self, ramp: int) -> tuple[str, Inference]:
        """Return the stem for a ramp's name and the reason for it: its layer, its part, "shadow" or its colour."""
        structure = self.structure
        base = structure.bases[ramp]
        layer = self._layer(base)
        if layer and layer.names_a_part:
            return layer.name, Inference(SURE, _layer_reason(layer))
        part = int(structure.part_confidence[ramp, 1:].argmax()) + 1  # Part 0, the outline, is skipped.
        chance = float(structure.part_confidence[ramp, part])
        if part != OTHER and (given_part := self._given_part(ramp)):
            return given_part, Inference(SURE, f"in a ramp with a colour that is known as {given_part}")
        if part != OTHER and structure.keeps_part(chance):
            return PARTS[part], Inference(chance, f"looks like {PARTS[part]}, by its colour, shape and place")
        color = structure.colors[structure.swatches.color[base]]
        fill_confidence = 1 - float(structure.outline_confidence[base])
        if color[3] < 255 and self._mean_height[base] > _GROUND:
            return "shadow", Inference(fill_confidence, "see-through, and on the ground")
        return color_name(color), Inference(fill_confidence, "the base of a material")

    def _given_part(self, ramp: int) -> str | None:
        """Return the material that a given name states for some colour of the ramp."""
        structure = self.structure
        colors = [structure.colors[color] for color in structure.swatches.color[structure.ramp == ramp]]
        parts = [part_of(self._given[color]) for color in colors if color in self._given]
        return next((part for part in parts if part in MATERIALS), None)

    def _name_ramp(self, ramp: int, stem: str, why: Inference) -> None:
        """Name the ramp's base, then its darker swatches, then its lighter ones, each from the nearest outwards."""
        structure = self.structure
        base = structure.bases[ramp]
        color = structure.swatches.color
        lightness = structure.swatches.lab[:, 0]
        lighter_by = lightness - lightness[base]
        base_token = self._add(self._token(base, stem, Role.FILL, why))
        parent = self.tokens[base_token].base_name  # The ramp's other tokens derive from this name.
        is_unnamed = (structure.ramp == ramp) & ~structure.is_anchor & (self._token_of_swatch < 0)
        members = np.flatnonzero(is_unnamed).tolist()
        members.sort(key=lambda swatch: (lighter_by[swatch] > 0, abs(lighter_by[swatch])))
        for swatch in members:
            if color[swatch] == color[base]:
                self._token_of_swatch[swatch] = base_token
            elif structure.is_outline[swatch]:
                reason = f"{self._outline_reason(swatch)}, of its own"
                why = Inference(float(structure.outline_confidence[swatch]), reason)
                outline = self._token(swatch, f"{parent}-outline", Role.BOUNDARY, why, parent)
                self._token_of_swatch[swatch] = self._add(outline)
            else:
                self._token_of_swatch[swatch] = self._add(self._shade(swatch, base, parent, ramp_length=len(members)))

    def _shade(self, swatch: int, base: int, parent: str, ramp_length: int) -> NamedToken:
        """Return the token for a shadow or highlight of the swatch `base`, whose token is named `parent`."""
        structure = self.structure
        lightness = structure.swatches.lab[:, 0]
        is_darker = lightness[swatch] < lightness[base]
        role = Role.SHADOW if is_darker else Role.HIGHLIGHT
        comparison = "darker" if is_darker else "lighter"
        is_over_base = structure.covered_color[swatch] == structure.swatches.color[base]
        evidence = "painted over it" if is_over_base else f"in a ramp of {ramp_length}"
        # A shade was judged sure enough when it joined its ramp, so its confidence is never put below the minimum.
        confidence = max(structure.min_confidence, float(structure.shade_confidence[swatch]))
        why = Inference(confidence, f"{comparison} than its base, and {evidence}")
        return self._token(swatch, f"{parent}-{role.value}", role, why, parent)

    def _name_anchors(self) -> None:
        """Name each character's eyes, and then the other details from the surest down."""
        structure = self.structure

        def confidence_by_swatch(by_piece: Floats) -> Floats:
            by_pixel = by_piece[structure.pieces.of_pixel]
            return structure.swatches.mean(pixel_values=by_pixel).round(4)

        eye_confidence = confidence_by_swatch(structure.eye_confidence)
        for character in np.unique(structure.character[structure.is_eye]):
            eye_swatches = np.flatnonzero(structure.is_eye & (structure.character == character))
            self._name_eyes(eye_swatches.tolist(), eye_confidence)
        anchor_confidence = confidence_by_swatch(structure.anchor_confidence)
        for swatch in _highest_first(anchor_confidence):
            if self._token_of_swatch[swatch] < 0:  # Only the details are still unnamed.
                self._name_detail(swatch, anchor_confidence[swatch])

    def _borders(self, members: list[int]) -> Counter[int]:
        """Count the edges that these swatches share with each other swatch."""
        owners, neighbours, edges = self.structure.swatches.contacts
        counts: Counter[int] = Counter()
        for member in members:
            start, end = owners.searchsorted([member, member + 1])  # `owners` is sorted, so these are its rows.
            for neighbour, count in zip(neighbours[start:end].tolist(), edges[start:end].tolist()):
                if neighbour not in members:
                    counts[neighbour] += count
        return counts

    def _surrounding_material(self, members: list[int]) -> str:
        """Return the base of the ramp that shares the most edges with these swatches, or "" if none touches them."""
        edges_by_base: Counter[str] = Counter()
        for neighbour, edges in self._borders(members).items():
            index = self._token_of_swatch[neighbour]
            if index >= 0 and self.tokens[index].role not in (Role.BOUNDARY, Role.ANCHOR):
                edges_by_base[self.tokens[index].base_name] += edges
        return max(edges_by_base, key=lambda base: edges_by_base[base], default="")

    def _name_eyes(self, members: list[int], confidence: Floats) -> None:
        """Name one character's eye swatches. The main colour, and any within it, gets a left and a right token."""
        structure = self.structure
        by_color: dict[int, list[int]] = {}  # A colour has one swatch for each eye in which it shows.
        for swatch in members:
            by_color.setdefault(int(structure.swatches.color[swatch]), []).append(swatch)

        def rank_as_main(color: int) -> tuple[bool, bool, int, float]:
            sizes = structure.swatches.size[by_color[color]]
            is_in_both_eyes = len(sizes) == 2
            is_symmetric = is_in_both_eyes and sizes[0] == sizes[1]
            lightness = structure.mosaic.lab[color, 0]
            return is_in_both_eyes, is_symmetric, sizes.sum(), lightness

        colors = sorted(by_color, key=rank_as_main, reverse=True)
        main = colors[0]
        material = self._surrounding_material(members)
        for color in colors:
            swatches = by_color[color]
            first = swatches[0]
            stem = self._eye_stem(first, main, confidence[first])
            reason = "looks like an eye" if color == main else "part of an eye"
            why = self._inference(first, confidence[swatches].mean(), reason)
            token = self._token(first, stem, Role.ANCHOR, why)._replace(is_eye=True)
            has_sides = len(swatches) == 2 and (color == main or self._lies_within(swatches, by_color[main]))
            key = ("eye", stem, color, has_sides, material)  # Characters share an eye token if all of these agree.
            if has_sides:
                self._add_eye_pair(token, key, swatches)
            else:
                self._token_of_swatch[swatches] = self._add(token, key)

    def _eye_stem(self, swatch: int, main_color: int, confidence: float) -> str:
        color = self.structure.swatches.color[swatch]
        if color == main_color:
            layer = self._layer(swatch)
            return layer.name if layer and confidence >= SURE else "eye"  # An eye on a layer of eyes is SURE.
        lightness = self.structure.mosaic.lab[:, 0]
        if lightness[color] < lightness[main_color]:
            return "pupil"
        return "eye-white" if lightness[color] > _EYE_WHITE_LIGHTNESS else "eye-iris"

    def _lies_within(self, inner: list[int], outer: list[int]) -> bool:
        """Return whether the inner swatches were painted over the outer colour, or share half their edges with it."""
        outer_color = self.structure.swatches.color[outer[0]]
        if all(self.structure.covered_color[swatch] == outer_color for swatch in inner):
            return True
        borders = self._borders(inner)
        return sum(borders[swatch] for swatch in outer) >= borders.total() / 2

    def _add_eye_pair(self, token: NamedToken, key: Hashable, swatches: list[int]) -> None:
        """Give these swatches a left and a right token, which are added unless a pair has this key already."""
        if key not in self._index_by_key:
            self._index_by_key[key] = len(self.tokens)
            name = self._namer.claim(token.name, "-left", "-right")
            self.tokens.append(token._replace(name=f"{name}-left", partner=f"{name}-right"))
            self.tokens.append(token._replace(name=f"{name}-right"))
        left_token = self._index_by_key[key]
        right_token = left_token + 1
        is_right = self.structure.slot[swatches] == _RIGHT_EYE_SLOT
        self._token_of_swatch[swatches] = np.where(is_right, right_token, left_token)

    def _name_detail(self, swatch: int, confidence: float) -> None:
        structure = self.structure
        base_swatch = structure.material_of_detail.get(swatch)  # It is None unless the detail is a material's shade.
        parent = None if base_swatch is None else self.tokens[self._token_of_swatch[base_swatch]].base_name
        layer = self._layer(swatch)
        if layer and layer.role is Role.ANCHOR:
            stem = layer.name
            parent = None
        elif structure.slot[swatch] == MOUTH:
            stem = "mouth"
        else:
            part = part_of(parent or self._surrounding_material([swatch]))
            # A detail named after a part is recoloured with it. That suits a glint in the hair, but not a gem there.
            is_accessory = part in ("skin", "hair") and not parent
            if part in MATERIALS and not is_accessory:
                stem = f"{part}-detail"
            else:
                stem = color_name(structure.colors[structure.swatches.color[swatch]]) + "-detail"
        reason = "looks like a mouth" if stem == "mouth" else "a detail that stands out"
        why = self._inference(swatch, confidence, reason)
        self._token_of_swatch[swatch] = self._add(self._token(swatch, stem, Role.ANCHOR, why, parent))

    def _name_pixels_outside_figures(self) -> tuple[Ints, Ints]:
        """Return two arrays: each colour's token outside figures and backdrops, and each colour's backdrop token."""
        colors = self.structure.colors
        token_of_color = np.full(len(colors), -1, np.int32)  # -1 means that the colour has no token yet.
        backdrop_of_color = np.full(len(colors), -1, np.int32)
        for index, token in enumerate(self.tokens):
            if token.role is not Role.ANCHOR and token_of_color[token.color] < 0:
                token_of_color[token.color] = index

        loose_colors, backdrop_colors = self.structure.figures.colors_outside(len(colors))
        for color in loose_colors:
            if token_of_color[color] < 0:
                why = Inference(_UNSURE, "a colour of no figure")
                token_of_color[color] = self._add(NamedToken(color_name(colors[color]), color, Role.FILL, why))
        for color in backdrop_colors:
            why = Inference(SURE, "one colour that reaches most of the border")
            backdrop_of_color[color] = self._add(NamedToken(BACKDROP, color, Role.FILL, why))
        return token_of_color, backdrop_of_color


def _layer_reason(layer: Layer) -> str:
    return f'drawn on the layer "{layer.name}"'


def _highest_first(values: Floats | Indexes) -> list[int]:
    """Return the indexes of the values, from the highest value down. Equal values keep their order."""
    indexes: list[int] = np.argsort(-values, kind="stable").tolist()
    return indexes
