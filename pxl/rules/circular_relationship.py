from collections.abc import Iterator

from pxl.diagnostics import Finding, quoted
from pxl.rules.registry import rule
from pxl.semantics.palette import Palette

_MOST_LISTED = 6


@rule("palette")
def circular_relationship(palette: Palette) -> Iterator[Finding]:
    """Tokens derive from each other in a circle, or a relationship names its own subject.

    Example:
        { type: "palette", name: "p", colors: { a: "#444", b: "#888" }, relationships: {
          a: { type: "derives-from", target: "b" }, b: { type: "derives-from", target: "a" } } }
    """
    for circle in palette.cycles():
        shown = circle[:_MOST_LISTED]
        names = [link.subject for link in shown]
        if len(circle) > _MOST_LISTED:
            names.append("...")
        names.append(names[0])  # The circle ends where it began.
        message = " derives from ".join(map(quoted, names))
        advice = "remove one of these relationships, so that the ramp has a base"
        notes = tuple((link.span, f"{quoted(link.subject)} derives from {quoted(link.target)}") for link in shown[1:])
        yield Finding("circular_relationship", circle[0].span, message, advice, notes=notes)
