"""Where the pixels of the last canvas came from: the start, a paste, an author."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import packed
from pxl.replay.canvas import PASTE_COLORS, Canvas, carried, changes, refitted
from pxl.replay.model import Replay, Resize
from pxl.semantics.drawing import Pixels


class Contribution(NamedTuple):
    author: str | None
    ops: int
    pixel_count: int  # The visible ones of the last canvas that this author painted last.
    shared: bool  # Every track of theirs may go into a bundle.


class Origins(NamedTuple):
    """The last canvas, and where its visible pixels came from."""

    canvas: Pixels
    visible: int
    inherited: int
    pasted: int  # By the one op of several colours that left the most.
    paste_op: int
    left_by_op: NDArray[np.intp]  # How many of the visible pixels each op painted last, by its number.


def trace_origins(replay: Replay) -> Origins:
    canvas = Canvas(replay.start)
    last_op = np.zeros(replay.start.shape[:2], np.uint32)
    is_paste, number = np.zeros(len(replay) + 1, bool), 0
    colors: set[int] = set()
    for change in changes(replay, canvas):
        if change.op.number != number:
            number, colors = change.op.number, set()
        if isinstance(change.edit, Resize):
            last_op = carried(last_op, change.edit)
        last_op[change.places] = number
        colors.update(change.colors()[:PASTE_COLORS])
        is_paste[number] = len(colors) >= PASTE_COLORS
    last = packed(canvas.pixels)
    visible = last != 0
    inherited = visible & (last == packed(refitted(replay.start, *canvas.size)))
    left = np.bincount(last_op[visible & ~inherited], minlength=len(is_paste)) * is_paste
    by_op = np.bincount(last_op[visible], minlength=len(is_paste))
    return Origins(canvas.pixels, int(visible.sum()), int(inherited.sum()), int(left.max()), int(left.argmax()), by_op)


def contributions(replay: Replay) -> list[Contribution]:
    left = trace_origins(replay).left_by_op.tolist()
    ops, pixels = Counter[str | None](), Counter[str | None]()
    for op in replay.ops():
        ops[op.author] += 1
        pixels[op.author] += left[op.number]
    private = {track.author for track in replay.tracks if not track.is_shared}
    authors = dict.fromkeys(track.author for track in replay.tracks)
    return [Contribution(author, ops[author], pixels[author], author not in private) for author in authors]
