from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_MOST_STRAYS = 12
_PIXELS_PER_STRAY = 30
_FEWEST_PIXELS_PER_STRAY = 10  # This limits the strays of a tiny figure.
_NEARLY_OPAQUE = 240
_MOST_COMMON_LEVELS = 2


@rule("pixels", recommended=True, note=True)
def stray_alpha(image: Bitmap) -> Iterator[Finding]:
    """A few pixels are half-transparent, in art that is otherwise hard-edged.

    A soft brush or a layer's opacity leaves them. A shadow or a pane of glass is left alone, and so is
    art with soft edges. `--fix` makes opaque those that nearly are. To forbid all half-transparency,
    set `partial_alpha = false` for the artwork.

    Example:
        { type: "sprite", name: "s", palette: { ink: "#000", smear: "#00000060" },
          legend: { o: "ink", s: "smear" }, map: ["oooo.", "oooo.", "oooos", "oooo."] }
    """
    soft = image.translucent & image.visible
    if not soft.any():
        return
    pixels_per_level = np.bincount(image.alpha[soft], minlength=256)
    is_rare_level = pixels_per_level <= image.max_slips  # A shadow has one level of alpha all over, so it is not rare.
    if np.count_nonzero(~is_rare_level) > _MOST_COMMON_LEVELS:  # The art has soft edges.
        return
    strays = soft & is_rare_level[image.alpha]
    limit_by_area = min(_MOST_STRAYS, image.area // _PIXELS_PER_STRAY)
    limit = max(limit_by_area, image.max_slips)  # Up to `max_slips` flaws of any kind count as accidents.
    limit_if_tiny = image.area // _FEWEST_PIXELS_PER_STRAY
    if np.count_nonzero(strays) > min(limit, limit_if_tiny):
        return
    for color in np.unique(image.colors[strays]):
        if image.other_frames_have(color) or unpacked(color) in image.declared:
            continue
        where = Mask.of(image.colors == color)
        red, green, blue, alpha = unpacked(color)
        message = f"{to_hex(unpacked(color))} is half-transparent in hard-edged art: {image.describe(where)}"
        fix = ("make it opaque", (red, green, blue, 255)) if alpha >= _NEARLY_OPAQUE else None
        yield image.finding("stray_alpha", where, message, "make it opaque, or erase it", fix=fix)
