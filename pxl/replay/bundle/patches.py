"""The pixels of an edit, as a rectangle in which those that it left alone are marked and not stored."""

import numpy as np

from pxl.color.pixels import packed
from pxl.geometry.mask import Mask
from pxl.semantics.drawing import Pixels

UNCHANGED = int.from_bytes(bytes([255, 0, 255, 0]), "little")  # No canvas holds it: its alpha is 0.


def patch_between(old: Pixels, new: Pixels) -> tuple[int, int, Pixels] | None:
    """Its left, top and pixels. The two pictures are of one size."""
    differs = packed(old) != packed(new)
    if not differs.any():
        return None
    box = Mask.of(differs).box
    pixels = np.array(new[box.slices])
    packed(pixels)[~differs[box.slices]] = UNCHANGED
    return box.left, box.top, pixels


def paint(canvas: Pixels, x: int, y: int, patch: Pixels) -> None:
    colors = packed(patch)
    np.copyto(packed(canvas)[y : y + len(colors), x : x + colors.shape[1]], colors, where=colors != UNCHANGED)
