from collections.abc import Iterator

from pxl.diagnostics import Finding, quoted
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.registry import rule


@rule("artwork")
def missing_credit(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """An image does not say who made it, and the project asks that it does.

    In `[artwork]`, `credit = true` asks for an author, a copyright or a licence in the file's own text.
    `credit = "CC BY"` asks that the credit holds those words. Optimisers often strip it.
    """
    advice = 'write it into the file, as with: exiftool -Author="NAME" -Copyright="LICENCE" FILE'
    text = "\n".join(image.metadata.credit.values())
    if required.credit and not text:
        yield Finding("missing_credit", image.span, "this file names no author, copyright or licence", advice)
    elif isinstance(required.credit, str) and required.credit.casefold() not in text.casefold():
        yield Finding("missing_credit", image.span, f"this file's credit lacks {quoted(required.credit)}", advice)
