"""The `.9.png` of Android and libGDX: a sprite in a ring of one pixel, whose black marks say how it stretches."""

from pathlib import Path

import numpy as np

from pxl.color.pixels import Pixels
from pxl.geometry.mask import Box
from pxl.semantics.drawing import Borders
from pxl.semantics.sheet import PackedFrame, SheetData

NINE_PATCH_SUFFIX = ".9.png"
CONTENT_BOX = "content"  # The box for a button's text, which the marks on the bottom and right edges give.
_MARK = (0, 0, 0, 255)
_OPTICAL_BOUND = (255, 0, 0, 255)  # Android's other mark, which no engine here reads.


def read_nine_patch(path: Path, pixels: Pixels) -> SheetData | None:
    """Return the sprite inside the ring as a sheet of one frame, or None if the ring is not that of a nine-patch."""
    ring = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    is_allowed = (ring == _MARK).all(axis=1) | (ring == _OPTICAL_BOUND).all(axis=1) | (ring == 0).all(axis=1)
    top, left, bottom, right = pixels[0, 1:-1], pixels[1:-1, 0], pixels[-1, 1:-1], pixels[1:-1, -1]
    width, height = len(top), len(left)
    has_marks = any(_margins(edge) for edge in (top, left, bottom, right))
    if not (is_allowed.all() and width and height and has_marks):
        return None
    left_and_right = _margins(top) or (0, 0)
    top_and_bottom = _margins(left) or (0, 0)
    borders = Borders(*left_and_right, *top_and_bottom)
    boxes = {}
    if _margins(bottom) or _margins(right):
        # Along an edge without marks, the content box spans the part that stretches.
        x, right_margin = _margins(bottom) or left_and_right
        y, bottom_margin = _margins(right) or top_and_bottom
        boxes[CONTENT_BOX] = (x, y, width - x - right_margin, height - y - bottom_margin)
    frame = PackedFrame(Box(1, 1, width + 1, height + 1), (width, height), borders=borders, boxes=boxes)
    return SheetData(path, path.name, [frame], is_nine_patch=True)


def _margins(edge: Pixels) -> tuple[int, int] | None:
    """Count the pixels before the first mark and after the last. Engines stretch one run only, so gaps are ignored."""
    marks = np.flatnonzero((edge == _MARK).all(axis=1)).tolist()
    return (marks[0], len(edge) - 1 - marks[-1]) if marks else None
