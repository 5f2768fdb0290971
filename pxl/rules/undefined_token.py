from collections.abc import Iterator

from pxl.diagnostics import Finding, Span, did_you_mean, quoted
from pxl.rules.registry import rule
from pxl.semantics.palette import Palette


@rule("palette")
def undefined_token(palette: Palette) -> Iterator[Finding]:
    """A region, role or relationship names a token that has no colour.

    Such a region is drawn magenta, and such a relationship checks nothing. Only `_`
    needs no colour: it is transparent.

    Example:
        { type: "palette", name: "p", colors: { skin: "#fdb" }, roles: { skni: "fill" } }
    """
    named: list[tuple[str, Span, str]] = [(token, span, "role") for token, span in palette.role_spans.items()]
    for link in palette.relationships:
        named += [(token, link.span, "relationship") for token in (link.subject, link.target)]
    for token, span, what in named:
        if token not in palette.colors and token != "_":
            advice = did_you_mean(token, palette.colors) or "add it to the palette's colors"
            yield Finding("undefined_token", span, f"this {what} names {quoted(token)}, which has no colour", advice)
