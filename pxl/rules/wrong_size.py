from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.registry import rule


@rule("artwork")
def wrong_size(image: Artwork, wanted: Requirements) -> Iterator[Finding]:
    """An image is not of the size that the project asks for.

    In `[artwork]`, `size = "16x16"` or `size = ["16x16", "32x32"]` gives the sizes that are allowed.
    `multiple_of = 8` or `multiple_of = "16x24"` asks that the sides divide evenly.
    """
    (width, height), (across, down) = image.size, wanted.multiple_of
    if wanted.size and image.size not in wanted.size:
        sizes = " or ".join("{}x{}".format(*size) for size in wanted.size)
        message = f"this image is {width}x{height}, and must be {sizes}"
        yield Finding("wrong_size", image.span, message, "change the size of its canvas", about=image.size)
    elif width % across or height % down:
        message = f"this image is {width}x{height}, and must be a multiple of {across}x{down}"
        advice = f"enlarge its canvas to {width + -width % across}x{height + -height % down}"
        yield Finding("wrong_size", image.span, message, advice, about=image.size)
