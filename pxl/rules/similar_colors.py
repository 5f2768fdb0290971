from collections.abc import Iterator
from itertools import chain, islice, product

from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Finding
from pxl.rules.registry import rule
from pxl.semantics.palette import Palette

_NEAR = 2  # Of 255, on every channel. Smooth ramps in real art step by more.
_MAX_PAIRS = 3


@rule("palette", optional=True)
def similar_colors(palette: Palette) -> Iterator[Finding]:
    """Two colours are nearly equal, but not equal.

    That usually comes from a colour picked off a screenshot. They differ by at most
    2 of 255 on each channel. More than three such colours are taken for a gradient.

    Example:
        { type: "palette", name: "p", colors: { skin: "#ffd5b4", face: "#fed5b5" } }
    """
    found = list(islice(_near_colors(palette), _MAX_PAIRS + 1))
    if len(found) <= _MAX_PAIRS:
        yield from found


def _near_colors(palette: Palette) -> Iterator[Finding]:
    cells: dict[tuple[int, ...], dict[RGBA, str]] = {}
    for name, color in palette.colors.items():
        cell = tuple(channel // (_NEAR + 1) for channel in color)
        if not color[3] or color in cells.setdefault(cell, {}):
            continue
        around = (cells.get(other, {}) for other in product(*(range(part - 1, part + 2) for part in cell)))
        for other, other_name in chain.from_iterable(found.items() for found in around):
            if max(abs(a - b) for a, b in zip(other, color)) <= _NEAR:
                message = f'"{name}" ({to_hex(color)}) is nearly the same as "{other_name}" ({to_hex(other)})'
                span = palette.color_spans.get(name, palette.span)
                yield Finding("similar_colors", span, message, "make them equal, or plainly different")
                break
        cells[cell][color] = name
