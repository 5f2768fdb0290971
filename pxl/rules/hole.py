from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding, Point
from pxl.geometry.mask import Mask, grow
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_DEPTH = 2  # A hole is deep in the figure if every other pixel within this distance is painted.
_EXTRA_PINHOLES = 2  # This many more than `max_slips` are allowed, as some may be gaps near the edge.
_EDGE_COLOR_SHARE = 0.1  # A colour with this share of the figure's rim draws its edges.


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
    if len(pinholes) > image.max_slips + _EXTRA_PINHOLES:
        return
    deep_holes = _deep_holes(image, pinholes)
    if not deep_holes:
        return
    beside_pinholes = grow(Mask.of_points(pinholes).window(image.canvas))
    outer_rim = image.rim & ~beside_pinholes
    colors, counts = np.unique(image.colors[outer_rim], return_counts=True)
    edge_colors = colors[counts >= _EDGE_COLOR_SHARE * counts.sum()].tolist()
    is_outlined = counts.max(initial=0) >= counts.sum() / 2
    frames = image.other_frames
    is_only_in_this_frame = bool(frames) and not any(_deep_holes(frame, _pinholes(frame)) for frame in frames)
    # A gap that is meant has edge colours on its sides. In art with several gaps, two such sides are enough.
    sides_if_meant = 4 if len(pinholes) == 1 else 2
    for x, y in deep_holes:
        neighbors = image.edge_neighbors(x, y).tolist()
        above, left, right, below = neighbors
        looks_meant = sum(color in edge_colors for color in neighbors) >= sides_if_meant
        # Without an outline, a gap between two different colours may be where two limbs meet.
        may_be_between_limbs = not is_outlined and above != below and left != right
        if is_only_in_this_frame or not (looks_meant or may_be_between_limbs):
            where = Mask.of_points([(x, y)])
            yield image.finding("hole", where, f"the figure has a hole: {image.describe(where)}", "paint it in")


def _deep_holes(image: Bitmap, pinholes: list[Point]) -> list[Point]:
    """Return the pinholes that are the only transparent pixel in the square round them."""
    return [(x, y) for x, y in pinholes if np.count_nonzero(image.square_around(x, y, _DEPTH) == 0) == 1]


def _pinholes(image: Bitmap) -> list[Point]:
    """The transparent pixels whose eight neighbours are all painted."""
    painted = image.alpha > 0
    # The slices compare each pixel with its neighbours. They lose one pixel at each edge, which the + 1 puts back.
    both_sides = painted[:, :-2] & painted[:, 2:]
    three_in_a_row = both_sides & painted[:, 1:-1]
    gap_in_row = both_sides & ~three_in_a_row
    full_above, full_below = three_in_a_row[:-2], three_in_a_row[2:]
    ys, xs = (full_above & gap_in_row[1:-1] & full_below).nonzero()
    return list(zip((xs + 1).tolist(), (ys + 1).tolist()))
