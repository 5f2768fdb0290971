"""What layers, a drawing history or swaps know about a picture, beyond its pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pxl.geometry.mask import Bits, Mask
from pxl.semantics.drawing import Pixels


@dataclass(frozen=True, eq=False)
class Evidence:
    """Hints about one picture. Every array has the size of that picture."""

    # By layer name, the pixels where that layer is the topmost one that shows.
    layers: Mapping[str, Mask] = field(default_factory=dict)
    # The colour that each pixel was painted over, or transparent.
    under: Pixels | None = None
    # Thin closed strokes whose inside was flooded afterwards.
    walls: Bits | None = None
    # The same picture in each of its character's swaps.
    swaps: Sequence[Pixels] = ()
