"""Two pictures as the edits that lead from one to the other."""

import numpy as np

from pxl.color.pixels import packed
from pxl.geometry.mask import Mask
from pxl.replay.canvas import refitted, size_of
from pxl.replay.model import Dots, Edit, Put, Resize
from pxl.semantics.drawing import Pixels


def edits_between(old: Pixels, new: Pixels) -> list[Edit]:
    """They hold no pixel that stayed as it was: that one may be another author's."""
    edits: list[Edit] = []
    if size_of(old) != size_of(new):
        edits.append(Resize(*size_of(new)))
        old = refitted(old, *size_of(new))
    differs = packed(old) != packed(new)
    if not differs.any():
        return edits
    box = Mask.of(differs).box
    if differs[box.slices].all():
        return [*edits, Put(box.left, box.top, np.array(new[box.slices]))]
    ys, xs = differs.nonzero()
    return [*edits, Dots(xs, ys, new[ys, xs])]
