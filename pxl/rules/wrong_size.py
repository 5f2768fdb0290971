from collections.abc import Iterator
from math import ceil

from pxl.diagnostics import Finding
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.registry import rule


@rule("artwork")
def wrong_size(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """An image is not of the size that the project asks for.

    In `[artwork]`, `size = "16x16"` or `size = ["16x16", "32x32"]` gives the sizes that are allowed.
    `multiple_of = 8` or `multiple_of = "16x24"` asks that the sides divide evenly.
    """
    width, height = image.size
    x_step, y_step = required.multiple_of
    if required.size and image.size not in required.size:
        sizes = " or ".join("{}x{}".format(*size) for size in required.size)
        message = f"this image is {width}x{height}, and must be {sizes}"
        yield Finding("wrong_size", image.span, message, "change the size of its canvas", about=image.size)
    elif width % x_step or height % y_step:
        message = f"this image is {width}x{height}, and must be a multiple of {x_step}x{y_step}"
        advice = f"enlarge its canvas to {ceil(width / x_step) * x_step}x{ceil(height / y_step) * y_step}"
        yield Finding("wrong_size", image.span, message, advice, about=image.size)
