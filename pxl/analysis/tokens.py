"""Turning what was inferred of colours and pieces into named tokens."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from pxl.analysis.mosaic import Indexes
from pxl.analysis.outline import Inference
from pxl.analysis.ramps import Shade, find_shades
from pxl.analysis.structure import DETAIL, LEFT, PLAIN, RIGHT, Structure, mostly_in
from pxl.color.names import color_name
from pxl.color.rgba import RGBA
from pxl.diagnostics import counted
from pxl.semantics.palette import Role

_SURE = 0.9
_SIDES = {DETAIL: "", LEFT: "-left", RIGHT: "-right"}


class Namer:
    """Hands out each name once: green, green-2, green-3."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)
        self._counts: dict[str, int] = {}

    def claim(self, stem: str, *endings: str) -> str:
        """A name after `stem` that is free with each of these endings."""
        endings = endings or ("",)
        while True:
            count = self._counts[stem + endings[0]] = self._counts.get(stem + endings[0], 0) + 1
            name = stem if count == 1 else f"{stem}-{count}"
            if self.taken.isdisjoint(name + ending for ending in endings):
                self.taken.update(name + ending for ending in endings)
                return name


class Inferred(NamedTuple):
    name: str
    color: int
    kind: int
    role: Role | None
    why: Inference
    parent: str | None = None


def infer_tokens(structure: Structure, kinds: Indexes, least: float, names: Mapping[RGBA, str]) -> list[Inferred]:
    """The outline, then each ramp, then the details. `names` are those that colours already have."""
    mosaic, pieces = structure.mosaic, structure.pieces
    mass = np.bincount(pieces.color, pieces.size * (kinds == PLAIN), len(mosaic.colors)).astype(np.intp)
    backdrop = mosaic.tally(structure.backdrop)
    namer = Namer(names.values())
    outline = {color: why for color, why in structure.outline.items() if why.confidence >= least}
    apart = structure.backdrop_colors
    shades = find_shades(mosaic, structure.ramps, mass, structure.painted_over)
    shades = {color: shade for color, shade in shades.items() if shade.confidence >= least}
    by_mass = [
        color for color in np.argsort(-(mass + backdrop), kind="stable").tolist() if mass[color] + backdrop[color]
    ]
    tokens = []

    def add(color: int, stem: str, role: Role, why: Inference, parent: str | None = None) -> str:
        tokens.append(Inferred(names.get(mosaic.colors[color]) or namer.claim(stem), color, PLAIN, role, why, parent))
        return tokens[-1].name

    for color in (color for color in by_mass if color in outline):
        add(color, "outline", Role.BOUNDARY, outline[color])
    layer_names = {
        color: layer.name for layer in structure.layers if not layer.role for color in mostly_in(mosaic, layer.pixels)
    }
    ramps: dict[int, list[tuple[int, Shade]]] = {}
    for color, shade in sorted(
        shades.items(), key=lambda item: abs(mosaic.lab[item[0], 0] - mosaic.lab[item[1].parent, 0])
    ):
        ramps.setdefault(shade.parent, []).append((color, shade))
    for base in (color for color in by_mass if color not in outline and color not in shades):
        share = (mass[base] + backdrop[base]) / mosaic.counts.sum()
        what = "the backdrop" if base in apart else "the base of its ramp" if base in ramps else "no shade of another"
        # The first ramp of a layer takes its name.
        stem = (
            "backdrop"
            if base in apart
            else layer_names[base]
            if layer_names.get(base) and layer_names[base] not in namer.taken
            else color_name(mosaic.colors[base])
        )
        parent = add(
            base, stem, Role.FILL, Inference(min(0.99, 0.75 + share), f"{what}, with {share:.0%} of the pixels")
        )
        for role in (Role.SHADOW, Role.HIGHLIGHT):
            for color, shade in ramps.get(base, ()):
                if mass[color] + backdrop[color] and (mosaic.lab[color, 0] < mosaic.lab[base, 0]) == (
                    role is Role.SHADOW
                ):
                    add(color, f"{parent}-{role}", role, Inference(shade.confidence, shade.reason), parent)
    plain = {token.color: token.name for token in tokens}
    unused = {color: names[rgba] for color, rgba in enumerate(mosaic.colors) if rgba in names and color not in plain}
    # A detail in a shade that is used nowhere else follows that shade's base when it is recoloured.
    parents = {color: plain[shade.parent] for color, shade in shades.items() if color not in plain}
    # So does a scrap of a material, such as a hand in the skin's colour, or recolouring would leave patches.
    materials = {
        token.color: token.parent or token.name
        for token in tokens
        if token.role is not Role.BOUNDARY and token.color not in apart
    }
    is_nested = pieces.beside(kinds != PLAIN) >= 0.5
    for token in _details(structure, kinds, namer, unused):
        # A token gets one relationship. That of a sure pair is the pairing, and that of a pupil is to its eye.
        is_sure = token.why.confidence >= _SURE
        follows = None if token.kind != DETAIL and is_sure else parents.get(token.color)
        if token.color in materials and not is_sure:
            own = (pieces.color == token.color) & (kinds != PLAIN) & ((kinds == DETAIL) == (token.kind == DETAIL))
            follows = materials[token.color] if is_nested[own].mean() < 0.5 else None
        tokens.append(token._replace(parent=follows))
    return tokens


def _details(structure: Structure, kinds: Indexes, namer: Namer, names: dict[int, str]) -> list[Inferred]:
    pieces, groups = structure.pieces, []
    details = np.flatnonzero((kinds == DETAIL) | (kinds == LEFT))
    keys = 4 * pieces.color[details] + kinds[details]
    for key in np.unique(keys).tolist():
        members = details[keys == key]
        groups.append((key % 4 == DETAIL, -float(structure.confidence[members].mean()), key // 4, members))
    tokens = []
    for is_single, certainty, color, members in sorted(groups, key=lambda group: group[:3]):
        sides, layer = [DETAIL] if is_single else [LEFT, RIGHT], int(structure.detail_layer[members].max())
        tint = color_name(structure.mosaic.colors[color])
        stem = structure.layers[layer].name if layer >= 0 else "detail"
        if is_single and color in names:
            name = names[color]
        else:
            is_first = stem + _SIDES[sides[0]] not in namer.taken
            name = namer.claim(stem if is_first else f"{tint}-{stem}", *(_SIDES[side] for side in sides))
        size = counted(round(float(pieces.size[members].mean())), "pixel")
        reason = f"a piece of {size} that stands out from its surround" + ", with a mirror twin" * (not is_single)
        why = Inference(-certainty, f'drawn on the layer "{stem}"' if layer >= 0 else reason)
        tokens += [Inferred(name + _SIDES[side], color, side, Role.ANCHOR, why) for side in sides]
    return tokens
