from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import Floats, oklab
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_LEEWAY = 1.1


@rule("artwork")
def seam(image: Artwork, wanted: Requirements) -> Iterator[Finding]:
    """A tile's opposite edges do not join, so a seam shows where it repeats.

    In `[artwork]`, `seamless = "x"` asks that the left and right edges join, `"y"` the top and bottom, and
    `"xy"` both. They join if they differ no more than some two neighbouring lines within the tile do.
    """
    for cell in image.cells:
        for axis in wanted.seamless:
            steps = _steps(cell, 1 if axis == "x" else 0)
            within = steps[1:].mean(1).max(initial=0)
            if len(steps) > 2 and steps[0].mean() > _LEEWAY * within:
                bits = np.zeros(steps.shape, bool)
                bits[[0, -1]] = steps[0] > within
                where = Mask.of(bits.T if axis == "x" else bits)
                edges = "left and right" if axis == "x" else "top and bottom"
                advice = "draw it in your editor's tiled mode, until no line shows"
                yield cell.finding("seam", where, f"the {edges} edges do not join", advice)


def _steps(cell: Bitmap, axis: int) -> Floats:
    """How far each line along `axis` looks from the one before, pixel by pixel. The last comes before the first."""
    looks = np.dstack([oklab(cell.pixels), cell.alpha / 255]).swapaxes(0, axis)
    steps: Floats = np.linalg.norm(looks - np.roll(looks, 1, 0), axis=-1)
    return steps
