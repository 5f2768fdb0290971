"""Where the pixels of the last canvas came from: the start, a paste, an author."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import packed
from pxl.replay.canvas import PASTE_COLORS, Canvas, resized_canvas
from pxl.replay.model import Replay, Resize
from pxl.semantics.drawing import Pixels


class Contribution(NamedTuple):
    author: str | None
    ops: int
    pixel_count: int  # How many visible pixels of the last canvas this author painted last.
    shared: bool  # Every track of theirs may go into a bundle.


class Origins(NamedTuple):
    """The last canvas, and where its visible pixels came from."""

    canvas: Pixels
    visible: int
    inherited: int  # How many are the same as on the starting canvas.
    pasted: int  # How many the largest paste left. A paste is an op that paints several colours.
    paste_op: int  # The number of that op.
    left_by_op: NDArray[np.intp]  # How many of the visible pixels each op painted last, by its number.


def trace_origins(replay: Replay) -> Origins:
    """Play the replay, and count the pixels of its last canvas by the op that painted them last."""
    canvas = Canvas(replay.start)
    last_op = np.zeros(replay.start.shape[:2], np.uint32)  # For each pixel, the op that last changed it, or 0.
    paste_ops = []
    for op in replay.ops():
        op_colors: set[int] = set()
        for change in canvas.play_changes(replay, op):
            if isinstance(change.edit, Resize):
                last_op = resized_canvas(last_op, *canvas.size)
            last_op[change.places] = op.number
            op_colors.update(change.colors()[:PASTE_COLORS])  # This many are enough to recognise a paste.
        if len(op_colors) >= PASTE_COLORS:
            paste_ops.append(op.number)
    colors = packed(canvas.pixels)
    visible = colors != 0
    inherited = visible & (colors == packed(resized_canvas(replay.start, *canvas.size)))
    pasted = visible & ~inherited & np.isin(last_op, paste_ops)
    pasted_by_op = np.bincount(last_op[pasted], minlength=1)  # It is never empty, so it has a maximum.
    return Origins(
        canvas.pixels,
        visible=int(visible.sum()),
        inherited=int(inherited.sum()),
        pasted=int(pasted_by_op.max()),
        paste_op=int(pasted_by_op.argmax()),
        left_by_op=np.bincount(last_op[visible], minlength=len(replay) + 1),
    )


def contributions(replay: Replay) -> list[Contribution]:
    """Return how many ops each author made, and how many pixels of the last canvas are theirs."""
    pixels_by_op = trace_origins(replay).left_by_op.tolist()
    op_counts: Counter[str | None] = Counter()
    pixel_counts: Counter[str | None] = Counter()
    for op in replay.ops():
        op_counts[op.author] += 1
        pixel_counts[op.author] += pixels_by_op[op.number]
    private = {track.author for track in replay.tracks if not track.is_shared}
    authors = dict.fromkeys(track.author for track in replay.tracks)
    return [Contribution(author, op_counts[author], pixel_counts[author], author not in private) for author in authors]
