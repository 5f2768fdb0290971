from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding
from pxl.geometry.flood import label
from pxl.geometry.mask import Mask, grow
from pxl.rules.bitmap import ERASE, Bitmap
from pxl.rules.registry import rule

_SMALLEST_SHADOW = 12  # A faint patch of this many pixels is a shadow or a glow.
_SOFT_EDGE = 12  # With this many plainly half-transparent pixels, in several strengths, art has soft edges.
_MOST_IN_HARD_ART = 24


@rule("pixels", recommended=True)
def faint_pixel(image: Bitmap) -> Iterator[Finding]:
    """A pixel is all but invisible.

    A soft eraser leaves these: an alpha of 32 or less, of 255. No editor shows them, but they enlarge
    the sprite's box, and an outline shader draws round them. Faint shadows and the ends of a soft
    edge are left alone, and so is a colour that an image's palette declares. `--fix`
    erases those that lie outside the figure.

    Example:
        { type: "sprite", name: "s", palette: { ink: "#000", dust: "#00000005" },
          legend: { o: "ink", d: "dust" }, map: ["ooo.", "oood", "ooo."] }
    """
    faint = image.translucent & ~image.visible
    if not faint.any() or not image.area:
        return
    soft = image.translucent & image.visible
    has_soft_edges = np.count_nonzero(soft) >= _SOFT_EDGE and len(np.unique(image.alpha[soft])) > 2
    patches, _ = label(faint, corners=True)
    is_meant = np.bincount(patches.ravel()) >= _SMALLEST_SHADOW
    is_meant[patches[grow(image.visible if has_soft_edges else soft, corners=True)]] |= has_soft_edges
    strays = faint & ~is_meant[patches] & ~image.is_declared
    if np.count_nonzero(strays) > (image.few if has_soft_edges else _MOST_IN_HARD_ART + image.few):
        return
    # Erasing a pixel within the figure would only make a hole of it.
    outside = strays & np.isin(patches, patches[strays & grow(image.alpha == 0)])
    for bits, mend, advice in ((outside, ERASE, "erase it"), (strays & ~outside, None, "erase it, or paint it in")):
        if where := Mask.of(bits):
            strongest = int(image.alpha[bits].max())
            message = f"all but invisible, with an alpha of {strongest} or less: {image.count_at(where)}"
            yield image.finding("faint_pixel", where, message, advice, mend=mend)
