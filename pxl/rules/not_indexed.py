from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.registry import rule


@rule("artwork")
def not_indexed(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """An image stores each pixel's colour, and the project asks for indexes into a palette.

    In `[artwork]`, `indexed = true` asks for that. Engines that swap palettes need it.
    """
    is_indexed = image.metadata.mode == "P"  # This is Pillow's name for that colour mode.
    if required.indexed and not is_indexed:
        advice = "set its colour mode to indexed in your editor, and save it again"
        yield Finding("not_indexed", image.span, "this file is not indexed", advice)
