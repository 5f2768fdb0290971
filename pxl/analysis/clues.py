"""What layer names, a drawing's history and a character's swaps say of each pixel of the figures."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pxl.analysis.figures import Figure
from pxl.analysis.mosaic import Indexes, Mosaic, number_rows, packed
from pxl.color.oklab import Floats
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
_MOST_LAYERS, _MOST_SWAPS = 64, 8
_ODDS_IF_CHANGED_TOGETHER, _ODDS_IF_CHANGED_APART = 3, 0.01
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
        self.ink: Indexes = mosaic.color  # Pixels have one number here if they have one colour in every swap too.
        self.changed_by: Indexes = np.zeros(len(mosaic.color), np.intp)  # A bit for each swap that changes the pixel.
        if not evidence:
            return
        places = [(evidence[figure.places[0][0]], figure.places[0][1]) for figure in figures]
        names = dict.fromkeys(name for frame in evidence for name in frame.layers)
        for name in list(names)[:_MOST_LAYERS]:
            masks = [frame.layers[name].window(box) if name in frame.layers else None for frame, box in places]
            self._add_layer(name, mosaic.gather(masks, bool))
        walls = [None if frame.walls is None else frame.walls[box.slices] for frame, box in places]
        self.walls = mosaic.gather(walls, bool)

        coats = [None if frame.under is None else packed(frame.under[box.slices]) for frame, box in places]
        under, numbers = mosaic.gather(coats, np.uint32), packed(np.array(mosaic.colors, np.uint8))
        color = np.minimum(numbers.searchsorted(under), len(numbers) - 1)
        self.under = np.where((numbers[color] == under) & (color != mosaic.color), color, -1)

        for swap in range(min(_MOST_SWAPS, len(evidence[0].swaps))):
            swapped = mosaic.gather([packed(frame.swaps[swap][box.slices]) for frame, box in places], np.uint32)
            self.ink = number_rows(self.ink, np.unique(swapped, return_inverse=True)[1])
            self.changed_by = 2 * self.changed_by + (swapped != numbers[mosaic.color])

    def odds_of_one_material(self, changed_by: Indexes, other_changed_by: Indexes) -> Floats:
        """How much likelier two sets of pixels are to be one material, given which swaps change each."""
        if_alike = np.where(changed_by > 0, _ODDS_IF_CHANGED_TOGETHER, 1)
        return np.where(changed_by == other_changed_by, if_alike, _ODDS_IF_CHANGED_APART)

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
