from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_MOST, _PIXELS_TO_ONE = 12, 30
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
    most = max(image.few, min(_MOST, image.area // _PIXELS_TO_ONE))
    counts = np.bincount(image.alpha[soft], minlength=256)
    is_rare = counts <= image.few  # A shadow has one strength all over.
    strays = soft & is_rare[image.alpha]
    count = np.count_nonzero(strays)
    if count > most or 10 * count > image.area or np.count_nonzero(~is_rare) > _MOST_COMMON_LEVELS:
        return
    for color in np.unique(image.colors[strays]):
        if image.others_have(color) or unpacked(color) in image.declared:
            continue
        where, (red, green, blue, alpha) = Mask.of(image.colors == color), unpacked(color)
        message = f"{to_hex(unpacked(color))} is half-transparent in hard-edged art: {image.count_at(where)}"
        mend = ("make it opaque", (red, green, blue, 255)) if alpha >= _NEARLY_OPAQUE else None
        yield image.finding("stray_alpha", where, message, "make it opaque, or erase it", mend=mend)
