from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding
from pxl.geometry.flood import is_one_piece, pieces
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_LARGEST = 2
_FAR = 3  # With nothing this near it, a larger piece is a speck too.
_SMALLEST_FIGURE = 16
_LARGEST_PARTICLE = 9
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
        return  # Most sprites are, and this is far quicker than numbering their pieces.
    labels, sizes = image.islands
    if len(sizes) < 3 or sizes[1:].max() < _SMALLEST_FIGURE:
        return
    if image.others:
        usual = max(map(_particles, image.others))
        if not usual < _particles(image) <= usual + image.few:
            return
    elif _particles(image) > image.few - 2:
        return
    for where in pieces(Mask.of(image.visible & (sizes <= _LARGEST_PARTICLE)[labels])):
        x, y = where.points(1)[0]
        if len(where) > _LARGEST and image.figure.clipped(where.box.grown(_FAR)) != where:
            continue
        if image.translucent[y, x]:
            continue  # Part of a soft edge, or else stray_alpha's to report.
        message = f"a speck floats beside the figure: {image.count_at(where)}"
        yield image.finding("speck", where, message, "erase it, or join it to the rest")


def _particles(image: Bitmap) -> int:
    return int(np.count_nonzero(image.islands[1][1:] <= _LARGEST_PARTICLE))
