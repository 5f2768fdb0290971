from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import Mask
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of, sketch, source_span
from pxl.semantics.drawing import Drawing

# More lone pixels than this are a pattern: sparks, stars, a dithered shadow.
_MAX_STRAYS = 3


@rule("sprite", optional=True)
def stray_pixel(sprite: Drawing) -> Iterator[Finding]:
    """A pixel has eight empty neighbours.

    It is often a slip of the pencil. A sprite that is only lone pixels, or has more
    than three, is taken to mean them.

    Example:
        { type: "sprite", name: "s", palette: "@1bit", legend: { o: "black" }, map: ["oo..", "oo.o"] }
    """
    painted = sprite.token_map >= 0
    island_of_pixel, _ = number_pieces(painted, corners=True)
    island_sizes = np.bincount(island_of_pixel.ravel())
    strays = Mask.of(painted & (island_sizes[island_of_pixel] == 1))
    if strays and len(strays) <= _MAX_STRAYS and len(strays) < painted.sum():
        first = strays.first_point
        message = f'sprite "{sprite.name}" has {counted(len(strays), "lone pixel")}, at {xy(first)}'
        picture = sketch(sprite.canvas, [("other pixels", Mask.of(painted))], "alone", strays)
        advice = "erase it, or join it to the rest"
        span = source_span(sprite, first)
        yield Finding("stray_pixel", span, message, advice, sprite.name, pixels_of(strays), picture)
