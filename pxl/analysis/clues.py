"""What layer names and a drawing's history say of each pixel of the figures."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pxl.analysis.figures import Figure
from pxl.analysis.mosaic import Indexes, Mosaic, packed
from pxl.geometry.mask import Bits
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Role

_EYE_WORDS = {"eye", "pupil", "iri"}  # Without a final s.
_ROLE_WORDS = {
    Role.ANCHOR: "eye pupil iri mouth nose brow eyebrow button detail gem buckle anchor",
    Role.BOUNDARY: "outline line lineart linework ink contour border boundary",
    Role.SHADOW: "shadow shade shading",
    Role.HIGHLIGHT: "highlight light lighting shine",
}
_SAYS_NOTHING = re.compile(
    r"(layer|background|bg|base|main|flattened|tilemap|colou?rs?|fill|sprite|image)?[-\d]*(copy)?[-\d]*"
)
_MOST_LAYERS = 64
_BROAD = 0.7  # A layer with more of the picture than this is no one part of it, whatever its name.


class Layer(NamedTuple):
    name: str  # Fit for a token.
    role: Role | None
    is_eyes: bool
    is_broad: bool


class Clues:
    """The arrays have a row for each painted pixel. A figure that repeats is known by its first place."""

    def __init__(self, mosaic: Mosaic, figures: Sequence[Figure], evidence: Sequence[Evidence]) -> None:
        self.layers: list[Layer] = []
        self.layer: Indexes = np.full(len(mosaic.color), -1)
        self.under: Indexes = np.full(len(mosaic.color), -1)  # The colour that each was painted over.
        self.walls: Bits = np.zeros(len(mosaic.color), bool)
        if not evidence:
            return
        places = [(evidence[figure.places[0][0]], figure.places[0][1]) for figure in figures]
        for written in list(dict.fromkeys(name for frame in evidence for name in frame.layers))[:_MOST_LAYERS]:
            masks = [one.layers[written].window(box) if written in one.layers else None for one, box in places]
            self._add_layer(written, mosaic.gather(masks, bool))
        self.walls = mosaic.gather([None if one.walls is None else one.walls[box.slices] for one, box in places], bool)
        coats = [None if one.under is None else packed(one.under[box.slices]) for one, box in places]
        under, numbers = mosaic.gather(coats, np.uint32), packed(np.array(mosaic.colors, np.uint8))
        color = np.minimum(numbers.searchsorted(under), len(numbers) - 1)
        self.under = np.where((numbers[color] == under) & (color != mosaic.color), color, -1)

    def _add_layer(self, written: str, pixels: Bits) -> None:
        words = re.findall(r"[^\W_]+", written.lower())
        name, stems = "-".join(words)[:40], {word.removesuffix("s") for word in words}
        role = next((role for role, known in _ROLE_WORDS.items() if stems & set(known.split())), None)
        is_broad = bool(pixels.mean() > _BROAD)
        if not (_SAYS_NOTHING.fullmatch(name) or (role and is_broad)):
            self.layer[pixels] = len(self.layers)
            self.layers.append(Layer(name, role, role is Role.ANCHOR and bool(stems & _EYE_WORDS), is_broad))

    def on_layers(self, chosen: Sequence[bool]) -> Bits:
        """The pixels on the chosen ones of `layers`."""
        pixels: Bits = np.array([*chosen, False])[self.layer]
        return pixels

    def drawn_as(self, role: Role) -> Bits:
        return self.on_layers([layer.role is role for layer in self.layers])
