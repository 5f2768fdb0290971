from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import oklab
from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import Mask, grow, rim
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of, sketch, source_span
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role

# An outline with more breaks than this, or with a long one, is open by design.
_MOST_BREAKS = 2
_LONGEST_BREAK = 2
_OUTLINE_PIXELS_PER_BARE_PIXEL = 4
_LIKE_INK = 0.2  # In OKLab lightness, where black to white is 1.


@rule("sprite", optional=True)
def outline_gap(sprite: Drawing) -> Iterator[Finding]:
    """An outline that otherwise runs round the silhouette has a break of one or two pixels.

    The outline is what has the role `boundary`. The canvas edge counts as outline, and so does
    a pixel that is nearly as dark. A tip or a spark that stands outside it is no break.

    Example:
        { type: "sprite", name: "s", palette: "@1bit", roles: { black: "boundary" },
          legend: { o: "black", w: "white" }, map: [".......", ".ooooo.", ".owwww.", ".ooooo.", "......."] }
    """
    painted = sprite.token_map >= 0
    outline = sprite.has_role(Role.BOUNDARY)
    edge = rim(painted)
    islands, island_count = number_pieces(painted, corners=True)
    outline_lengths = np.bincount(islands[edge & outline], minlength=island_count + 1)
    in_outlined_island = outline_lengths[islands] > 0  # A spark beside the figure needs no outline.
    bare = edge & ~outline & in_outlined_island
    breaks, break_count = number_pieces(bare, corners=True)
    break_sizes = np.bincount(breaks.ravel())[1:]  # Number 0 is the background.
    if not 0 < break_count <= _MOST_BREAKS or break_sizes.max() > _LONGEST_BREAK:
        return
    has_too_little_outline = outline_lengths.sum() <= _OUTLINE_PIXELS_PER_BARE_PIXEL * break_sizes.sum()
    if has_too_little_outline:
        return
    fill = painted & ~outline & ~edge
    leaks = bare & grow(fill)
    leaks[[0, -1], :] = False  # The edge of the canvas counts as outline.
    leaks[:, [0, -1]] = False
    ink_lightness = oklab(sprite.pixels[edge & outline])[:, 0].mean()
    leak_lightness = oklab(sprite.pixels[leaks])[:, 0]
    stands_out = np.abs(leak_lightness - ink_lightness) > _LIKE_INK
    break_of_leak = breaks[leaks]
    open_breaks = break_of_leak[stands_out]  # A leak that is nearly as dark as the outline does not count.
    if len(open_breaks):
        gap = Mask.of(np.isin(breaks, open_breaks))
        first = gap.first_point
        message = f'the outline of sprite "{sprite.name}" is open for {counted(len(gap), "pixel")}, at {xy(first)}'
        context = [("inside", Mask.of(painted)), ("outline", Mask.of(outline))]
        picture = sketch(sprite.canvas, context, "uncovered", gap)
        advice = "paint the marked pixels, or the empty ones beside them, in the outline's colour"
        yield Finding("outline_gap", source_span(sprite, first), message, advice, sprite.name, pixels_of(gap), picture)
