from collections.abc import Iterator
from itertools import islice, product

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
    """Yield a finding for each colour that is nearly the same as an earlier one."""
    # Near colours fall into the same bucket or into adjacent ones, so a large palette needs few comparisons.
    buckets: dict[tuple[int, ...], dict[RGBA, str]] = {}
    for name, color in palette.colors.items():
        bucket = tuple(channel // (_NEAR + 1) for channel in color)
        is_transparent = color[3] == 0
        if is_transparent or color in buckets.get(bucket, {}):
            continue
        candidates: dict[RGBA, str] = {}
        nearby_per_channel = [(index - 1, index, index + 1) for index in bucket]
        for adjacent in product(*nearby_per_channel):
            candidates.update(buckets.get(adjacent, {}))
        for earlier, earlier_name in candidates.items():
            if max(abs(a - b) for a, b in zip(earlier, color)) <= _NEAR:
                message = f'"{name}" ({to_hex(color)}) is nearly the same as "{earlier_name}" ({to_hex(earlier)})'
                span = palette.color_spans.get(name, palette.span)
                yield Finding("similar_colors", span, message, "make them equal, or plainly different")
                break
        buckets.setdefault(bucket, {})[color] = name
