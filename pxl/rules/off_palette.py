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
    colors = dict.fromkeys(sprite.palette.colors[name] for name in sprite.drawn)
    missing = [color for color in colors if color not in palette.tokens_by_color]
    visible_tokens = [token for token in palette.tokens if token.color[3] > 0]
    for color in missing[:_MOST_LISTED]:
        shape = union(map(sprite.shape, sprite.palette.tokens_by_color[color]))
        where = f'{counted(len(shape), "pixel")} of sprite "{sprite.name}", first at {xy(shape.first_point)}'
        advice = "add it to the palette"
        if visible_tokens:
            distance = distances(color, [token.color for token in visible_tokens])
            nearest = visible_tokens[int(distance.argmin())]
            advice = f'the nearest token is "{nearest.name}" ({to_hex(nearest.color)}): use that, or {advice}'
        hex_color = to_hex(color)
        message = f"{hex_color} is not in the palette ({where})"
        yield Finding("off_palette", sprite.span, message, advice, sprite.name, pixels_of(shape), about=(hex_color,))
    rest = tuple(to_hex(color) for color in missing[_MOST_LISTED:])
    if rest:
        message = f'sprite "{sprite.name}" has {counted(len(rest), "more colour")} that the palette lacks'
        yield Finding("off_palette", sprite.span, message, "is this the right palette?", sprite.name, about=rest)
