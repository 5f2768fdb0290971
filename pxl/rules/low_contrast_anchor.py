from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import distances
from pxl.diagnostics import Finding, xy
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Mask
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of, sketch, source_span
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role

_LEAST_CONTRAST = 0.06  # In OKLab, where black to white is 1.
_MOST_OF_SURROUND = 0.75


@rule("sprite", optional=True)
def low_contrast_anchor(sprite: Drawing) -> Iterator[Finding]:
    """An anchor is lost against its surround.

    Three quarters or more of the pixels round it are of nearly its own colour.

    Example:
        { type: "sprite", name: "s", size: [3, 3], palette: { fur: "#333", eye: "#2c2c30" },
          regions: { fur: { rect: [0, 0, 3, 3] }, eye: { points: [[1, 1]], role: "anchor" } } }
    """
    # The padding gives a piece at the edge of the canvas a full surround. It shifts every position by one pixel.
    padded = np.pad(sprite.pixels, ((1, 1), (1, 1), (0, 0)))
    anchor_indexes = np.unique(sprite.token_map[sprite.has_role(Role.ANCHOR)])
    for index in anchor_indexes.tolist():
        token = sprite.tokens[index]
        for piece in pieces(Mask.of(sprite.token_map == index)):
            halo = piece.halo()  # These are the pixels that touch the piece.
            surround = padded[halo.box.moved(1, 1).slices][halo.bits]
            is_alike = distances(token.color, surround) < _LEAST_CONTRAST
            if is_alike.mean() >= _MOST_OF_SURROUND:
                first = piece.first_point
                message = f'the anchor "{token.name}" at {xy(first)} is lost in its surround in sprite "{sprite.name}"'
                advice = "make it lighter or darker than the pixels round it"
                picture = sketch(sprite.canvas, [("surround", halo)], token.name, piece)
                span = source_span(sprite, first)
                yield Finding("low_contrast_anchor", span, message, advice, sprite.name, pixels_of(piece), picture)
                break  # One finding for each token is enough.
