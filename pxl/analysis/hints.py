"""What layer names, a drawing's history and a character's swaps say of each pixel of the figures."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pxl.analysis.figures import Figure
from pxl.analysis.mosaic import Indexes, Mosaic, group_numbers, packed_or_zero
from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits, Box
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Role

_EYE_WORDS = {"eye", "pupil", "iri"}  # A final "s" is removed from each word first, so "iris" is "iri".
_ROLE_WORDS = {
    Role.ANCHOR: "eye pupil iri mouth nose brow eyebrow button detail gem buckle anchor",
    Role.BOUNDARY: "outline line lineart linework ink contour border boundary",
    Role.SHADOW: "shadow shade shading",
    Role.HIGHLIGHT: "highlight light lighting shine",
}
_GENERIC_NAME = re.compile(
    r"(layer|background|bg|base|main|flattened|tilemap|colou?rs?|fill|sprite|image)?[-\d]*(copy)?[-\d]*"
)
_MOST_LAYERS = 64
_MOST_SWAPS = 8
_LONGEST_NAME = 40
_ODDS_IF_CHANGED_TOGETHER = 3
_ODDS_IF_CHANGED_APART = 0.01
_BROAD = 0.7  # A layer that covers a larger share of the picture is not a single part, whatever its name.


class Layer(NamedTuple):
    name: str  # It is spelled so that a token can have it.
    role: Role | None
    is_eyes: bool
    is_broad: bool

    @property
    def names_a_part(self) -> bool:
        return not self.role and not self.is_broad


class Hints:
    """Each array has a row for each painted pixel. A figure that repeats gets its hints from its first place."""

    def __init__(self, mosaic: Mosaic, figures: Sequence[Figure], evidence: Sequence[Evidence]) -> None:
        count = len(mosaic.color)
        self.layers: list[Layer] = []
        self.layer: Indexes = np.full(count, -1)  # An index into `layers`, or -1.
        self.covered_color: Indexes = np.full(count, -1)  # The colour that the pixel was painted over, or -1.
        self.walls: Bits = np.zeros(count, bool)  # Whether it is in a closed stroke whose inside was later filled.
        self.color_group: Indexes = mosaic.color  # A group's pixels have the same colour in every swap too.
        self.changed_by: Indexes = np.zeros(count, np.intp)  # A bit is set for each swap that changes the pixel.
        if not evidence:
            return
        first_places = [figure.places[0] for figure in figures]
        places = [(evidence[frame_index], box) for frame_index, box in first_places]
        layer_names = dict.fromkeys(name for frame in evidence for name in frame.layers)
        for name in list(layer_names)[:_MOST_LAYERS]:
            masks = [frame.layers[name].window(box) if name in frame.layers else None for frame, box in places]
            self._add_layer(name, mosaic.gather(masks, bool))
        self._add_history(mosaic, places)
        self._add_swaps(mosaic, places, swap_count=min(_MOST_SWAPS, len(evidence[0].swaps)))

    def _add_layer(self, written_name: str, pixels: Bits) -> None:
        """Record the layer, unless its name says nothing about these pixels."""
        words = re.findall(r"[^\W_]+", written_name.lower())  # A word is a run of letters and digits.
        name = "-".join(words)[:_LONGEST_NAME]
        singulars = {word.removesuffix("s") for word in words}
        roles = [role for role, role_words in _ROLE_WORDS.items() if singulars & set(role_words.split())]
        role = roles[0] if roles else None
        is_broad = bool(pixels.mean() > _BROAD)
        if _GENERIC_NAME.fullmatch(name) or (role and is_broad):  # A broad layer holds more than its role's pixels.
            return
        self.layer[pixels] = len(self.layers)
        self.layers.append(Layer(name, role, is_eyes=bool(singulars & _EYE_WORDS), is_broad=is_broad))

    def _add_history(self, mosaic: Mosaic, places: Sequence[tuple[Evidence, Box]]) -> None:
        """Record which pixels are walls (closed strokes that were later filled), and what each was painted over."""
        walls = [None if frame.walls is None else frame.walls[box.slices] for frame, box in places]
        self.walls = mosaic.gather(walls, bool)

        covered = [None if frame.under is None else packed_or_zero(frame.under[box.slices]) for frame, box in places]
        covered_rgba = mosaic.gather(covered, np.uint32)
        palette = mosaic.packed_colors
        # The palette is sorted. A colour that it lacks gets the index of some other colour here.
        covered_color = np.minimum(palette.searchsorted(covered_rgba), len(palette) - 1)
        is_in_palette = palette[covered_color] == covered_rgba
        self.covered_color = np.where(is_in_palette & (covered_color != mosaic.color), covered_color, -1)

    def _add_swaps(self, mosaic: Mosaic, places: Sequence[tuple[Evidence, Box]], swap_count: int) -> None:
        original = mosaic.packed_colors[mosaic.color]
        for swap in range(swap_count):
            pictures = [packed_or_zero(frame.swaps[swap][box.slices]) for frame, box in places]
            swapped = mosaic.gather(pictures, np.uint32)
            _, swapped_color_index = np.unique(swapped, return_inverse=True)
            self.color_group = group_numbers(self.color_group, swapped_color_index)  # Split groups by the new colour.
            self.changed_by = (self.changed_by << 1) | (swapped != original)  # Append one bit for this swap.

    def on_layers(self, is_chosen: Sequence[bool]) -> Bits:
        """Return which pixels lie on a chosen layer. `is_chosen` has an entry for each of `layers`."""
        pixels: Bits = np.array([*is_chosen, False])[self.layer]  # A pixel on no layer, -1, gets the final False.
        return pixels

    def drawn_as(self, role: Role) -> Bits:
        """Return which pixels lie on a layer whose name suggests this role."""
        return self.on_layers([layer.role is role for layer in self.layers])


def odds_of_same_material(changed_by: Indexes, other_changed_by: Indexes) -> Floats:
    """Return how much likelier two sets of pixels are to be one material, given which swaps change each."""
    if_alike = np.where(changed_by > 0, _ODDS_IF_CHANGED_TOGETHER, 1)  # If no swap changes them, nothing is learnt.
    return np.where(changed_by == other_changed_by, if_alike, _ODDS_IF_CHANGED_APART)
