from collections.abc import Iterator

from pxl.diagnostics import Finding, did_you_mean, quoted
from pxl.geometry.mask import EMPTY
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.registry import rule


@rule("artwork")
def missing_token(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """A token that must show is missing from a frame or a cell.

    In `[artwork]`, `required_tokens = ["eye"]` lists tokens of the image's `palette` that each frame must draw.
    Excuse a blink or a back view with `ignore = { missing_token = [3] }`.
    """
    if required.required_tokens and not image.drawings:
        message = "required_tokens cannot be checked, as this image has no palette"
        yield Finding("missing_token", image.span, message, "give it a palette in [artwork]")
        return
    for token in required.required_tokens:
        known = image.drawings[0].palette.colors
        if token not in known:
            message = f"required_tokens names {quoted(token)}, which the palette lacks"
            yield Finding("missing_token", image.span, message, did_you_mean(token, known) or "add it to the palette")
            continue
        for cell, drawing in zip(image.cells, image.drawings):
            if token not in drawing.drawn:
                message = f"{quoted(token)} must show, and is missing"
                yield cell.finding("missing_token", EMPTY, message, "draw it", about=(token,))
