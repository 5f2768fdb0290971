"""Pictures as coloured squares, for a chat or a commit message."""

import numpy as np

from pxl.semantics.drawing import Pixels

_SQUARES = {
    "⬛": (30, 30, 30), "⬜": (235, 235, 235), "🟥": (221, 46, 68), "🟧": (244, 144, 12), "🟨": (253, 215, 70),
    "🟩": (80, 177, 70), "🟦": (60, 130, 238), "🟪": (160, 90, 214), "🟫": (140, 85, 55),
}  # fmt: skip
_CLEAR = "\N{IDEOGRAPHIC SPACE}"  # As wide as a square.


def emoji_text(pixels: Pixels) -> str:
    """
    >>> emoji_text(np.array([[[255, 0, 0, 255], [0, 0, 200, 255]]], np.uint8))
    '🟥🟦'
    """
    marks = np.array(list(_SQUARES))
    colors = np.array(list(_SQUARES.values()))
    lines = []
    for row in pixels:
        distances = ((row[:, None, :3] - colors) ** 2).sum(axis=-1)  # From each pixel to each square's colour.
        nearest_marks = marks[distances.argmin(axis=-1)]
        lines.append("".join(np.where(row[:, 3] < 128, _CLEAR, nearest_marks)))
    return "\n".join(lines)
