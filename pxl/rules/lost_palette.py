from collections.abc import Iterator

from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, Span, quoted
from pxl.rules.registry import rule
from pxl.semantics.palette import Palette

_MOSTLY = 0.75


@rule("reading", recommended=True)
def lost_palette(image: Span, colors: set[RGBA], glob: str, palette: Palette) -> Iterator[Finding]:
    """An image seems to have been renamed, and its palette in `[artwork]` has stayed with the old name.

    It has no palette, but has the colours of one whose glob names no image. Until the glob is
    changed, its relationships are not checked and its corrections do not apply.
    """
    own, known = ({color for color in some if color[3]} for some in (colors, palette.colors.values()))
    if own and own <= known and len(own) >= _MOSTLY * len(known):
        message = f"it has the colours of the palette for {quoted(glob)}, which names no image; was it renamed?"
        yield Finding("lost_palette", image, message, "give that line of [artwork] in pxl.toml the new name")
