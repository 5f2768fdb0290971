from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding, quoted
from pxl.geometry.mask import Mask, grow
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role

_TIMES_AS_MANY = 8  # A ramp was meant to be recoloured whole, if this many pixels changed for each that did not.


@rule("pixels", recommended=True, note=True)
def uneven_swap(image: Bitmap) -> Iterator[Finding]:
    """A palette swap differs from its original in a few pixels, other than by its colours.

    A fill missed some pixels of a recoloured material, or the silhouette gained or lost one. A frame that
    differs in more is taken for a drawing of its own. It needs a label file that says whose swap this is.
    """
    if not image.original:
        return
    original = Bitmap.of(image.original)
    name = quoted(original.name)
    reshaped = Mask.of(image.visible != original.visible)
    if len(reshaped) > image.max_slips:
        return
    if reshaped:
        message = f"the silhouette differs from that of its original, {name}: {image.describe(reshaped)}"
        yield image.finding("uneven_swap", reshaped, message, "draw the two alike")
    unchanged = image.colors == original.colors
    for base, indexes in _ramps(image.original).items():
        ramp = np.isin(image.original.token_map, indexes)
        kept, recolored = ramp & unchanged, ramp & ~unchanged
        is_nearly_all_recolored = recolored.sum() >= _TIMES_AS_MANY * kept.sum()
        if kept.sum() > image.max_slips or not is_nearly_all_recolored:
            continue
        missed = Mask.of(kept & grow(recolored))  # A pixel that lies apart may belong to something else.
        if missed:
            message = f"{quoted(base)} is recoloured, but still has a colour of {name}: {image.describe(missed)}"
            yield image.finding("uneven_swap", missed, message, "recolour it like the rest")


def _ramps(drawing: Drawing) -> dict[str, list[int]]:
    """Return the indexes of each ramp's tokens, without outlines and anchors, which a swap often keeps on purpose."""
    ramps: dict[str, list[int]] = {}
    for index, token in enumerate(drawing.tokens):
        if token.role not in (Role.BOUNDARY, Role.ANCHOR):
            ramps.setdefault(drawing.palette.base_of(token.name), []).append(index)
    return ramps
