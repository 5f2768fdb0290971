from collections.abc import Iterator

from pxl.color.oklab import distances
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.mask import union
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette

_MOST_LISTED = 10


@rule("reading")
def off_palette(sprite: Drawing, palette: Palette) -> Iterator[Finding]:
    """Artwork has a colour that its palette lacks.

    It often comes from a soft brush, a layer's opacity, or a colour picked by eye.
    """
    missing = [name for name in sprite.drawn if sprite.palette.colors[name] not in palette.tokens_by_color]
    known = [token for token in palette.tokens if token.color[3]]
    missing = list({sprite.palette.colors[name]: name for name in reversed(missing)}.values())[::-1]
    for name in missing[:_MOST_LISTED]:
        color = sprite.palette.colors[name]
        shape = union(map(sprite.shape, sprite.palette.tokens_by_color[color]))
        where = f'{counted(len(shape), "pixel")} of sprite "{sprite.name}", first at {xy(shape.points(1)[0])}'
        advice = "add it to the palette"
        if known:
            nearest = known[int(distances(color, [token.color for token in known]).argmin())]
            advice = f'the nearest token is "{nearest.name}" ({to_hex(nearest.color)}): use that, or {advice}'
        message = f"{to_hex(color)} is not in the palette ({where})"
        yield Finding(
            "off_palette", sprite.span, message, advice, sprite.name, pixels_of(shape), about=(to_hex(color),)
        )
    if rest := missing[_MOST_LISTED:]:
        message = f'sprite "{sprite.name}" has {counted(len(rest), "more colour")} that the palette lacks'
        colors = tuple(to_hex(sprite.palette.colors[name]) for name in rest)
        yield Finding("off_palette", sprite.span, message, "is this the right palette?", sprite.name, about=colors)
