from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding, quoted
from pxl.geometry.mask import Mask, grow
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule
from pxl.semantics.palette import Role

_TIMES_AS_MANY = 8  # A material was meant to be recoloured whole, if so many pixels changed for each that did not.


@rule("pixels", recommended=True, note=True)
def uneven_swap(image: Bitmap) -> Iterator[Finding]:
    """A palette swap differs from its original in a few pixels, other than by its colours.

    A fill missed some pixels of a recoloured material, or the silhouette gained or lost one. A frame that
    differs in more is taken for a drawing of its own. It needs a label file that says whose swap this is.
    """
    if not image.original:
        return
    original, name = Bitmap.of(image.original), quoted(image.original.name)
    reshaped = Mask.of(image.visible != original.visible)
    if len(reshaped) > image.few:
        return
    if reshaped:
        message = f"the silhouette differs from that of its original, {name}: {image.count_at(reshaped)}"
        yield image.finding("uneven_swap", reshaped, message, "draw the two alike")
    # Outlines and details are often left as they are on purpose.
    ramps: dict[str, list[int]] = {}
    for index, token in enumerate(image.original.tokens):
        if token.role not in (Role.BOUNDARY, Role.ANCHOR):
            ramps.setdefault(image.original.palette.base_of(token.name), []).append(index)
    is_same = image.colors == original.colors
    for base, indexes in ramps.items():
        material = np.isin(image.original.token_map, indexes)
        kept, recolored = material & is_same, material & ~is_same
        if kept.sum() > image.few or _TIMES_AS_MANY * kept.sum() > recolored.sum():
            continue
        missed = Mask.of(kept & grow(recolored))  # A pixel that lies apart may belong to something else.
        if missed:
            message = f"{quoted(base)} is recoloured, but still has a colour of {name}: {image.count_at(missed)}"
            yield image.finding("uneven_swap", missed, message, "recolour it like the rest")
