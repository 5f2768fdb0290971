from collections.abc import Iterator

import numpy as np

from pxl.color.pixels import packed
from pxl.color.rgba import TRANSPARENT
from pxl.diagnostics import Finding
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import Bits, Mask, grow
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_SMALLEST_SHADOW = 12  # A faint patch of this many pixels is a shadow or a glow.
_SOFT_EDGE = 12  # With this many plainly half-transparent pixels, in several strengths, art has soft edges.
_SOFT_EDGE_STRENGTHS = 3
_EXTRA_IN_HARD_ART = 24  # Without soft edges, this many more faint pixels still count as accidents.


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
    plainly_visible = image.visible  # These pixels have an alpha above 32.
    faint = image.translucent & ~plainly_visible
    if not faint.any() or not image.area:
        return
    soft = image.translucent & plainly_visible
    has_soft_edges = np.count_nonzero(soft) >= _SOFT_EDGE and len(np.unique(image.alpha[soft])) >= _SOFT_EDGE_STRENGTHS
    patches, _ = number_pieces(faint, corners=True)
    is_patch_meant = np.bincount(patches.ravel()) >= _SMALLEST_SHADOW  # It is indexed by the number of a patch.
    if has_soft_edges:  # A patch that touches the figure is then the end of a soft edge.
        touching_patches = patches[grow(plainly_visible, corners=True)]
        is_patch_meant[touching_patches] = True
    declared_colors = packed(np.array(image.declared, np.uint8).reshape(-1, 4))
    in_meant_patch = is_patch_meant[patches]  # It has a bool for each pixel.
    is_meant = in_meant_patch | np.isin(image.colors, declared_colors)
    strays = faint & ~is_meant
    limit = image.max_slips if has_soft_edges else image.max_slips + _EXTRA_IN_HARD_ART
    if np.count_nonzero(strays) > limit:
        return
    # Erasing a pixel within the figure would make a hole, so only patches that touch empty space get a fix.
    open_patches = patches[strays & grow(image.alpha == 0)]
    outside = strays & np.isin(patches, open_patches)
    inside = strays & ~outside
    if outside.any():
        fix = ("erase it", TRANSPARENT)
        yield image.finding("faint_pixel", Mask.of(outside), _message(image, outside), "erase it", fix=fix)
    if inside.any():
        yield image.finding("faint_pixel", Mask.of(inside), _message(image, inside), "erase it, or paint it in")


def _message(image: Bitmap, strays: Bits) -> str:
    return f"all but invisible, with an alpha of {image.alpha[strays].max()} or less: {image.describe(Mask.of(strays))}"
