from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.rules.registry import rule
from pxl.semantics.palette import Palette


@rule("reading", optional=True)
def unused_token(palette: Palette, drawn: set[str]) -> Iterator[Finding]:
    """A palette has a token that no sprite of this run draws.

    Transparent tokens, parents of drawn shades, built-in palettes and palettes that
    no sprite uses are left alone. Check the whole project to see all uses.

    Example:
        { type: "sprite", name: "s", size: [1, 1], palette: { skin: "#fdb", hair: "#631" },
          regions: { skin: { points: [[0, 0]] } } }
    """
    for name, color in palette.colors.items():
        is_visible = color[3] > 0
        if is_visible and name not in drawn and drawn.isdisjoint(palette.shades_of(name)):
            span = palette.color_spans.get(name, palette.span)
            yield Finding("unused_token", span, f'nothing draws "{name}"', "use it or remove it")
