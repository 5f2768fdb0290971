"""A source, sorted into its details, its outline and the core that the outline holds."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Bits, grow, rim
from pxl.semantics.drawing import Drawing
from pxl.transforms.scale.details import lift_details
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.neighbours import edge_of, ranked_pieces, sides

_NEAR_DETAIL = 3


class Figure:
    """What is known of a source before any view is chosen. Ink is all that has the role of a boundary."""

    def __init__(self, drawing: Drawing) -> None:
        self.layers = layers = Layers(drawing)
        self.details, self.background = lift_details(layers)
        self.painted, self.ink = layers.image >= 0, layers.is_ink[layers.image]
        self.rim = rim(self.painted)
        self.border = edge_of(np.ones_like(self.painted)) & self.painted  # What touches the end of the canvas.
        # A pupil at the edge, in the outline's colour, leaves no gap that anyone can see.
        self.looks_inked = np.isin(layers.color_id, layers.color_id[layers.is_ink])[layers.image]
        self.is_closed = bool((self.rim & self.ink).any() and not (self.rim & ~self.looks_inked).any())
        for detail in self.details:
            detail.is_exposed &= not self.is_closed
        self.outline, self.thickness = outline_of(self.painted, self.ink)
        self.core: Bits = (self.background >= 0) & ~self.outline
        outlined = self.core
        for ring in range(self.thickness):
            outlined = grow(outlined, corners=ring > 0)
        self.spurs = self.outline & ~outlined  # Square corners, whiskers, and legs that are only a line.
        above, below, left, right = sides(self.core)
        self.thin: Bits = self.core & ~((above | below) & (left | right))  # Where the core is one pixel wide.
        self.pieces, self.core_pieces = ranked_pieces(self.painted), ranked_pieces(self.core)
        self.ink_pieces = ranked_pieces(self.ink)

    @cached_property
    def importance(self) -> NDArray[np.int16]:
        """The line between two eyes, or between an eye and the outline, matters as much as the eye."""
        weights = np.ones(self.painted.shape, np.int16)
        for detail in self.details:
            weights[(detail.mask.box.grown(1) & self.layers.drawing.canvas).slices] = _NEAR_DETAIL
        return weights


def outline_of(painted: Bits, ink: Bits) -> tuple[Bits, int]:
    """The outline without the lines that it draws inside the figure, and how thick it is."""
    outline = ring = edge_of(painted) & ink
    thickness = 1
    while thickness < 64:
        ring = grow(ring) & painted & ~outline
        if (ring & ink).sum() < max(1, 0.7 * ring.sum()):
            break
        ring &= ink
        outline, thickness = outline | ring, thickness + 1
    return (grow(outline) & ink if thickness > 1 else outline), thickness
