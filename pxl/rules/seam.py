from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import Floats, oklab
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_LEEWAY = 1.1  # The step across the seam may be this many times the largest step within the tile.


@rule("artwork")
def seam(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """A tile's opposite edges do not join, so a seam shows where it repeats.

    In `[artwork]`, `seamless = "x"` asks that the left and right edges join, `"y"` the top and bottom, and
    `"xy"` both. They join if they differ no more than some two neighbouring lines within the tile do.
    """
    for cell in image.cells:
        for axis in required.seamless:
            # `steps` has a row for each line of the tile. For the axis "x", those lines are the tile's columns.
            steps = _steps(cell, axis=1 if axis == "x" else 0)
            across_seam = steps[0]  # This compares the first line with the last.
            largest_inner_step = steps[1:].mean(axis=1).max(initial=0)
            if len(steps) > 2 and across_seam.mean() > _LEEWAY * largest_inner_step:
                marked_lines = np.zeros(steps.shape, bool)
                marked_lines[0] = marked_lines[-1] = across_seam > largest_inner_step
                where = Mask.of(marked_lines.T if axis == "x" else marked_lines)
                edges = "left and right" if axis == "x" else "top and bottom"
                advice = "draw it in your editor's tiled mode, until no line shows"
                yield cell.finding("seam", where, f"the {edges} edges do not join", advice)


def _steps(cell: Bitmap, axis: int) -> Floats:
    """Return how much each pixel differs from the one before it along `axis`, which becomes the result's first axis."""
    lines = np.dstack([oklab(cell.pixels), cell.alpha / 255]).swapaxes(0, axis)
    steps: Floats = np.linalg.norm(lines - np.roll(lines, 1, axis=0), axis=-1)
    return steps
