from collections.abc import Iterator
from itertools import islice

import numpy as np

from pxl.color.oklab import distances
from pxl.color.pixels import Colors, channels
from pxl.diagnostics import Finding
from pxl.geometry.alignment import Pattern, align, shifted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Box, Mask, grow, union
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_REACH = 2  # How far a detail may have slipped.
_STEADY = 0.9  # The share of the rows round a detail that the other frames must have in common.
_LARGEST_DETAIL, _LARGEST_PATCH = 8, 24
_MOST_PATCHES = 12
_PLAIN_CONTRAST = 0.2  # In OKLab, where black to white is 1.
_LARGEST_SIDE = 256


@rule("frames", recommended=True, note=True)
def lost_detail(frame: Bitmap) -> Iterator[Finding]:
    """An eye, or another small detail, vanishes or slips in one frame.

    The frames round it have the same head, pixel for pixel, and this one differs only there. A blink
    that is drawn with a lid is left alone; one that only paints the eyes out must be ignored or accepted.

    Example:
        { type: "palette", name: "p", colors: { fur: "#fc8", eye: "#000" } }
        { type: "sprite", name: "a", palette: "p", legend: { f: "fur", e: "eye" },
          map: ["fffff", "fefef", "fffff", "fffff", "fffff"] }
        { type: "sprite", name: "b", palette: "p", legend: { f: "fur" },
          map: ["fffff", "fffff", "fffff", "fffff", "fffff"] }
        { type: "animation", name: "idle", frames: ["a", "b", "a"] }
    """
    box = frame.figure.box
    if not frame.area or max(box.width, box.height) > _LARGEST_SIDE:
        return
    own = frame.head.colors
    usual = _aligned(frame.others[0], frame.head)
    is_steady = usual != 0
    for other in frame.others[1:]:
        is_steady &= _aligned(other, frame.head) == usual
    changed = is_steady & (own != usual)
    lost = np.zeros(own.shape, bool)
    for patch in islice(pieces(Mask.of(changed)), _MOST_PATCHES):
        rows = slice(max(0, patch.box.top - 1), patch.box.bottom + 1)
        is_same_head = is_steady[rows].sum() >= _STEADY * np.count_nonzero(own[rows] | usual[rows])
        if is_same_head and changed[rows].sum() <= 2 * _LARGEST_PATCH and _is_lost(patch, own, usual):
            patch.stamp(lost, frame.head.canvas)
    if where := Mask.of(lost):
        message = f"a detail that the other frames share is missing or has moved: {frame.count_at(where)}"
        yield frame.finding("lost_detail", where, message, "draw it as in the other frames")


def _aligned(other: Bitmap, head: Pattern) -> Colors:
    """The part of another frame that is most like this head."""
    shifts, _ = align(other.head, head)
    return shifted(other.colors, shifts[0], 0, head.colors.shape)


def _is_lost(patch: Mask, own: Colors, usual: Colors) -> bool:
    """Whether a patch of changes, within the figure, takes away a detail that stood out."""
    canvas = Box(0, 0, own.shape[1], own.shape[0])
    if len(patch) > _LARGEST_PATCH or not canvas.holds(patch.box.grown(1)):
        return False
    bits = patch.window(canvas)
    ring = grow(bits) & ~bits
    if not (own[bits | ring].all() and usual[bits | ring].all()):
        return False
    old, new = channels(usual[bits]), channels(own[bits])
    stood_out = distances(old, new).diagonal() > _PLAIN_CONTRAST
    for color in np.unique(usual[bits][stood_out]):
        detail = union(piece for piece in pieces(Mask.of(usual == color), corners=False) if piece & patch)
        if len(detail) > _LARGEST_DETAIL or 2 * len(detail & patch) < len(detail):
            continue
        near = (patch.box.grown(_REACH + 1) & canvas).slices
        has_moved = np.count_nonzero(own[near] == color) == np.count_nonzero(usual[near] == color)
        # A closed eye has a lid. One that was painted out is as even as the face round it.
        is_painted_out = distances(new, new).max() < _PLAIN_CONTRAST and np.isin(own[bits], own[ring]).any()
        if has_moved or is_painted_out:
            return True
    return False
