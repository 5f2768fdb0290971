from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding
from pxl.geometry.flood import is_one_piece, pieces
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_LARGEST_SPECK = 2
_FAR = 3  # With nothing this near it, a larger piece is a speck too.
_SMALLEST_FIGURE = 16
_LARGEST_PARTICLE = 9  # A particle is a small loose piece, whether it is meant or not.
_SMALL_CANVAS = 128 * 128


@rule("pixels", recommended=True, note=True)
def speck(image: Bitmap) -> Iterator[Finding]:
    """A few pixels float apart from the figure.

    It is often a slip of the pencil, or what is left of an erased pose. Art with several loose
    pieces, such as sparks or drops, is taken to mean them.

    Example:
        { type: "sprite", name: "s", palette: "@1bit", legend: { o: "black" },
          map: ["oooo...", "oooo.oo", "oooo...", "oooo..."] }
    """
    if image.visible.size <= _SMALL_CANVAS and is_one_piece(image.visible):
        return  # Most sprites are one piece, and this test is far quicker than numbering their pieces.
    island_of_pixel, sizes = image.islands
    island_sizes = sizes[1:]  # Number 0 is the background.
    if len(island_sizes) < 2 or island_sizes.max() < _SMALLEST_FIGURE:
        return
    if not _has_few_extra_particles(image):
        return
    particles = image.visible & (sizes[island_of_pixel] <= _LARGEST_PARTICLE)
    for where in pieces(Mask.of(particles)):
        x, y = where.first_point
        painted_nearby = image.figure.clipped(where.box.grown(_FAR))
        is_isolated = painted_nearby == where
        if len(where) > _LARGEST_SPECK and not is_isolated:
            continue
        if image.translucent[y, x]:
            continue  # It is part of a soft edge, or else the rule stray_alpha reports it.
        message = f"a speck floats beside the figure: {image.describe(where)}"
        yield image.finding("speck", where, message, "erase it, or join it to the rest")


def _has_few_extra_particles(image: Bitmap) -> bool:
    """Return whether the loose pieces are few enough to be slips. Those that other frames have too do not count."""
    count = _count_particles(image)
    if not image.other_frames:
        return count <= image.max_slips - 2  # This allows one particle in a small sprite.
    usual_count = max(map(_count_particles, image.other_frames))
    return usual_count < count <= usual_count + image.max_slips


def _count_particles(image: Bitmap) -> int:
    _, sizes = image.islands
    return int(np.count_nonzero(sizes[1:] <= _LARGEST_PARTICLE))  # Number 0 is the background.
