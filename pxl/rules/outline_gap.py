from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import oklab
from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.flood import label
from pxl.geometry.mask import Mask, grow, rim
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of, place, sketch
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role

# An outline with more breaks than this, or with a long one, is open by design.
_MOST_BREAKS = 2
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
    painted, outline = sprite.token_map >= 0, sprite.has_role(Role.BOUNDARY)
    edge = rim(painted)
    parts, count = label(painted, corners=True)
    outlined = np.bincount(parts[edge & outline], minlength=count + 1)
    bare = edge & ~outline & (outlined[parts] > 0)  # A spark beside the figure needs no outline.
    breaks, count = label(bare, corners=True)
    sizes = np.bincount(breaks.ravel())[1:]
    if not (0 < count <= _MOST_BREAKS and sizes.max() <= 2 and 4 * sizes.sum() < outlined.sum()):
        return
    leaks = bare & grow(painted & ~outline & ~edge)
    leaks[[0, -1]] = leaks[:, [0, -1]] = False
    ink = oklab(sprite.pixels[edge & outline])[:, 0].mean()
    leaks[leaks] = np.abs(oklab(sprite.pixels[leaks])[:, 0] - ink) > _LIKE_INK
    if leaks.any():
        gap = Mask.of(np.isin(breaks, breaks[leaks]))
        first = gap.points(1)[0]
        message = f'the outline of sprite "{sprite.name}" is open for {counted(len(gap), "pixel")}, at {xy(first)}'
        picture = sketch(
            sprite.canvas, [("inside", Mask.of(painted)), ("outline", Mask.of(outline))], ("uncovered", gap)
        )
        advice = "paint the marked pixels, or the empty ones beside them, in the outline's colour"
        yield Finding("outline_gap", place(sprite, first), message, advice, sprite.name, pixels_of(gap), picture)
