from collections.abc import Iterator
from itertools import islice

import numpy as np

from pxl.color.oklab import distances
from pxl.color.pixels import PACKED_TRANSPARENT, Colors, channels
from pxl.diagnostics import Finding
from pxl.geometry.alignment import Pattern, align, shifted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Box, Mask, grow, union
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_REACH = 3  # A detail that has slipped is looked for within this many pixels.
_STEADY = 0.9  # The share of the rows round a detail that the other frames must have in common.
_LARGEST_DETAIL = 8
_LARGEST_PATCH = 24  # A patch is a connected group of changed pixels.
_MOST_CHANGED_IN_ROWS = 2 * _LARGEST_PATCH  # Two eyes lie on the same rows.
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
    head = frame.head.colors
    usual = _aligned(frame.other_frames[0], frame.head)  # It is the usual head wherever the other frames agree.
    is_unanimous = np.ones(usual.shape, bool)
    for other_frame in frame.other_frames[1:]:
        is_unanimous &= _aligned(other_frame, frame.head) == usual
    agreed = is_unanimous & (usual != PACKED_TRANSPARENT)
    changed = agreed & (head != usual)
    lost = []
    for patch in islice(pieces(Mask.of(changed)), _MOST_PATCHES):
        rows = slice(max(0, patch.box.top - 1), patch.box.bottom + 1)  # The patch's rows, and one above and below.
        is_painted = (head[rows] != PACKED_TRANSPARENT) | (usual[rows] != PACKED_TRANSPARENT)
        is_same_head = agreed[rows].sum() >= _STEADY * np.count_nonzero(is_painted)
        if is_same_head and changed[rows].sum() <= _MOST_CHANGED_IN_ROWS and _is_lost_or_moved(patch, head, usual):
            lost.append(patch)
    if where := union(lost):
        message = f"a detail that the other frames share is missing or has moved: {frame.describe(where)}"
        yield frame.finding("lost_detail", where, message, "draw it as in the other frames")


def _aligned(other: Bitmap, head: Pattern) -> Colors:
    """The part of another frame that is most like this head."""
    shifts, _ = align(other.head, head)
    best_shift = shifts[0]
    return shifted(other.colors, best_shift, outside=PACKED_TRANSPARENT, shape=head.colors.shape)


def _is_lost_or_moved(patch: Mask, head: Colors, usual: Colors) -> bool:
    """Return whether a patch of changes inside the figure erases or moves a detail that stands out."""
    height, width = head.shape
    canvas = Box(0, 0, width, height)
    touches_edge = not canvas.holds(patch.box.grown(1))
    if len(patch) > _LARGEST_PATCH or touches_edge:
        return False
    in_patch = patch.window(canvas)
    ring = grow(in_patch) & ~in_patch
    is_inside_figure = head[in_patch | ring].all() and usual[in_patch | ring].all()  # Transparent is 0.
    if not is_inside_figure:
        return False
    old_colors, new_colors = channels(usual[in_patch]), channels(head[in_patch])
    change_per_pixel = distances(old_colors, new_colors).diagonal()  # The diagonal compares each pixel with itself.
    lost_colors = np.unique(usual[in_patch][change_per_pixel > _PLAIN_CONTRAST])
    # A closed eye has a lid. An eye that was painted out is flat, in a colour of the face round it.
    is_flat = distances(new_colors, new_colors).max() < _PLAIN_CONTRAST
    is_painted_out = is_flat and np.isin(head[in_patch], head[ring]).any()
    near = (patch.box.grown(_REACH) & canvas).slices
    for color in lost_colors:
        detail = union(piece for piece in pieces(Mask.of(usual == color), corners=False) if piece & patch)
        is_mostly_unchanged = len(detail & patch) < len(detail) / 2
        if len(detail) > _LARGEST_DETAIL or is_mostly_unchanged:
            continue
        # If the colour has as many pixels nearby as it usually has, the detail has moved.
        has_moved = np.count_nonzero(head[near] == color) == np.count_nonzero(usual[near] == color)
        if has_moved or is_painted_out:
            return True
    return False
