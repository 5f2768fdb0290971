"""What each edit really changed. A stored rectangle also holds pixels that it left as they were."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import packed
from pxl.diagnostics import PxlError
from pxl.replay.canvas import Canvas, at_op, refitted
from pxl.replay.model import Dots, Edit, Op, Replay, Resize
from pxl.semantics.drawing import Pixels

Colors = NDArray[np.uint32]  # Packed; 0 is transparent.
Places = NDArray[np.integer]
PASTE_COLORS = 3


class Change(NamedTuple):
    op: Op
    edit: Edit
    places: tuple[Places, Places]  # Their y and x, to index with.
    before: Colors
    after: Colors

    def colors(self) -> list[int]:
        """Those that it painted, without transparent."""
        return [color for color in distinct(self.after) if color]


def distinct(colors: Colors) -> list[int]:
    """Each colour once, in order. Most edits are dabs, for which numpy's overhead is most of the cost."""
    if colors.size <= 200:
        return sorted(set(colors.tolist()))
    found: list[int] = (colors[:1] if (colors == colors[0]).all() else np.unique(colors)).tolist()
    return found


def carried(known: NDArray[np.uint32], resize: Resize) -> NDArray[np.uint32]:
    """A number for each pixel, cropped or padded as the canvas is."""
    as_pixels: Pixels = known.view(np.uint8).reshape(*known.shape, 4)
    return packed(refitted(as_pixels, resize.width, resize.height))


def changes(replay: Replay, canvas: Canvas, until: int | None = None) -> Iterator[Change]:
    """Play on `canvas`, and give each edit's change once it is made. Pixels that a resize crops are not listed."""
    for op in replay.ops(until=until):
        try:
            for edit in op.edits:
                yield _make(op, edit, canvas)
        except PxlError as error:
            raise at_op(error, op.number, replay.name) from None


def _make(op: Op, edit: Edit, canvas: Canvas) -> Change:
    old = packed(canvas.pixels)
    if isinstance(edit, Dots):
        on = (edit.xs >= 0) & (edit.xs < old.shape[1]) & (edit.ys >= 0) & (edit.ys < old.shape[0])
        ys, xs = edit.ys[on], edit.xs[on]
        before = old[ys, xs]
        canvas.apply(edit)
        differs = before != old[ys, xs]
        places = ys[differs], xs[differs]
        return Change(op, edit, places, before[differs], old[places])
    if isinstance(edit, Resize):
        left, top, was = 0, 0, carried(old, edit)
        canvas.apply(edit)
        now = packed(canvas.pixels)
    else:
        box = canvas.reach(edit)
        left, top, now = box.left, box.top, old[box.slices]
        was = now.copy()
        canvas.apply(edit)
    differs = was != now
    rows, columns = differs.nonzero()
    rows += top
    columns += left
    return Change(op, edit, (rows, columns), was[differs], now[differs])
