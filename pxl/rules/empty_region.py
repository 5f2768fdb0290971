from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.rules.registry import rule
from pxl.semantics.drawing import Drawing

_ADVICE = "a size or radius must be 1 or more, a line needs 2 points, a polygon 3, and cuts must leave something"


@rule("sprite")
def empty_region(sprite: Drawing) -> Iterator[Finding]:
    """A region has no pixels, or a file no objects.

    Example:
        { type: "sprite", name: "s", size: [4, 4], palette: "@1bit", regions: { black: { line: [[1, 1]] } } }
    """
    for region in sprite.regions:
        # A region that is off the canvas, or fills an open outline, gets a more exact finding from another rule.
        if not (region.shape or region.overhang or region.open_walls):
            shape_before_except = region.uncut
            advice = "its except takes all of it away" if shape_before_except else _ADVICE
            message = f'"{region.name}" draws nothing in sprite "{sprite.name}"'
            yield Finding("empty_region", region.span, message, advice, sprite.name)
