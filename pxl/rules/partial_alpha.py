from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.registry import rule


@rule("artwork")
def partial_alpha(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """A pixel is half-transparent, and the project allows none.

    In `[artwork]`, `partial_alpha = false` asks that each pixel is either opaque or wholly transparent.
    """
    if required.partial_alpha:
        return
    for picture in image.pictures:
        if where := Mask.of(picture.translucent):
            message = f"half-transparency is not allowed here: {picture.describe(where)}"
            yield picture.finding("partial_alpha", where, message, "make these pixels opaque, or erase them")
