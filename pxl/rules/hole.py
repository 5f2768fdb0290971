from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding, Point
from pxl.geometry.mask import Mask, grow
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_DEPTH = 2
_EDGE_COLOR = 0.1  # A colour with this share of the figure's rim draws its edges.


@rule("pixels", recommended=True, note=True)
def hole(image: Bitmap) -> Iterator[Finding]:
    """A pixel is missing from the middle of the figure.

    An editor's backdrop hides it, and in the game the scenery shows through. A gap near the edge is left
    alone, and so is one that is drawn round with the edge's colours, as between an arm and the body,
    unless the other frames have none.

    Example:
        { type: "sprite", name: "s", palette: "@1bit", legend: { o: "black", w: "white" },
          map: [".......", ".ooooo.", ".owwwo.", ".ow.wo.", ".owwwo.", ".ooooo.", "......."] }
    """
    pinholes = _pinholes(image)
    deep = _deep(image, pinholes) if len(pinholes) <= image.few + 2 else []
    if not deep:
        return
    outer_rim = image.rim & ~grow(Mask.of_points(pinholes).window(image.canvas))
    colors, counts = np.unique(image.colors[outer_rim], return_counts=True)
    edge_colors = colors[counts >= _EDGE_COLOR * counts.sum()].tolist()
    is_outlined = 2 * counts.max(initial=0) >= counts.sum()
    is_new = bool(image.others) and not any(_deep(other, _pinholes(other)) for other in image.others)
    for x, y in deep:
        above, left, right, below = beside = image.around(x, y).ravel()[1::2].tolist()
        edges = sum(color in edge_colors for color in beside)
        # Without an outline, nothing marks where two limbs meet, so only a break in one colour tells.
        is_telling = is_outlined or above == below or left == right
        # Art with other gaps is given the benefit of the doubt.
        if is_new or (is_telling and edges <= (3 if len(pinholes) == 1 else 1)):
            where = Mask.of_points([(x, y)])
            yield image.finding("hole", where, f"the figure has a hole: {image.count_at(where)}", "paint it in")


def _deep(image: Bitmap, pinholes: list[Point]) -> list[Point]:
    return [(x, y) for x, y in pinholes if np.count_nonzero(image.around(x, y, _DEPTH) == 0) == 1]


def _pinholes(image: Bitmap) -> list[Point]:
    """The transparent pixels whose eight neighbours are all painted."""
    painted = image.alpha > 0
    sides = painted[:, :-2] & painted[:, 2:]
    rows = sides & painted[:, 1:-1]
    ys, xs = ((sides & ~rows)[1:-1] & rows[:-2] & rows[2:]).nonzero()
    return list(zip((xs + 1).tolist(), (ys + 1).tolist()))
