from collections.abc import Iterator
from itertools import product

import numpy as np

from pxl.color.oklab import distances
from pxl.diagnostics import Finding
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Box, Mask, framed, grow
from pxl.rules.bitmap import Bitmap, Colors, channels
from pxl.rules.registry import rule

_REACH = 2  # How far a head may bob, against the box of its figure.
_LARGEST_DETAIL = 8
_PLAIN_CONTRAST = 0.2  # In OKLab, where black to white is 1.
_LARGEST_SIDE = 256


@rule("frames", recommended=True)
def lost_detail(frame: Bitmap) -> Iterator[Finding]:
    """An eye, or another small detail, vanishes or slips in one frame.

    The frames round it have the same head, pixel for pixel, and this one differs only there. A blink
    that is drawn with a lid is left alone; one that only paints the eyes out must be ignored or accepted.

    Example:
        { type: "palette", name: "p", colors: { fur: "#fc8", eye: "#000" } }
        { type: "sprite", name: "a", palette: "p", legend: { f: "fur", e: "eye" },
          map: ["fffff", "fefef", "fffff", "fffff", "fffff", "fffff"] }
        { type: "sprite", name: "b", palette: "p", legend: { f: "fur" },
          map: ["fffff", "fffff", "fffff", "fffff", "fffff", "fffff"] }
        { type: "animation", name: "idle", frames: ["a", "b", "a"] }
    """
    box = frame.figure.box
    if not frame.area or max(box.width, box.height) > _LARGEST_SIDE:
        return
    upper = Box(box.left, box.top, box.right, box.top + (2 * box.height + 2) // 3)
    own = frame.colors[upper.slices]
    usual = _aligned(frame.others[0], own, upper, box)
    is_steady = usual != 0
    for other in frame.others[1:]:
        is_steady &= _aligned(other, own, upper, box) == usual
    changed = is_steady & (own != usual) & (own != 0)
    is_same = is_steady & (own == usual)
    if not 0 < np.count_nonzero(changed) <= 4 * _LARGEST_DETAIL:
        return
    lost = np.zeros(own.shape, bool)
    for color in np.unique(usual[changed]):
        for piece in pieces(Mask.of(usual == color)):
            detail = piece.window(Box(0, 0, *own.shape[::-1]))
            if len(piece) <= _LARGEST_DETAIL and (detail & changed).any() and _is_lost(detail, own, usual, is_same):
                lost |= detail
    if where := Mask.of(lost, upper.left, upper.top):
        message = f"a detail that the other frames share is missing or has moved: {frame.count_at(where)}"
        yield frame.finding("lost_detail", where, message, "draw it as in the other frames")


def _aligned(other: Bitmap, own: Colors, upper: Box, box: Box) -> Colors:
    """The part of another frame that is most like `own`, near where its figure's top is."""
    margin = max(own.shape) + _REACH
    colors, theirs = framed(other.colors[other.figure.box.slices], width=margin), other.figure.box
    lefts = {upper.left - theirs.left, 0, theirs.width - box.width}
    columns = sorted({left + step for left in lefts for step in range(-_REACH, _REACH + 1) if abs(left) < own.shape[1]})
    windows = (
        colors[margin + y : margin + y + upper.height, margin + x : margin + x + upper.width]
        for y, x in product(range(-_REACH, _REACH + 1), columns)
    )
    is_painted = own != 0
    return max(
        (window for window in windows if window.shape == own.shape),
        key=lambda window: np.count_nonzero((window == own) & is_painted),
    )


def _is_lost(detail: Bits, own: Colors, usual: Colors, is_same: Bits) -> bool:
    """Whether a detail that stood out, within the figure, is painted over while all round it stays."""
    ring = grow(detail) & ~detail
    near = grow(grow(grow(detail, corners=True), corners=True)) & ~detail & (usual != 0)
    if not usual[ring].all() or detail[[0, -1]].any() or detail[:, [0, -1]].any():
        return False
    if is_same[detail].mean() > 0.5 or is_same[near].mean() < 0.8:
        return False
    color = channels(usual[detail])[0]
    stands_out = np.median(distances(color, channels(usual[ring]))) > _PLAIN_CONTRAST
    is_painted_over = np.isin(own[detail & ~is_same], usual[ring]).all()
    return bool(stands_out and is_painted_over and distances(color, channels(own[detail])).max() > _PLAIN_CONTRAST)
