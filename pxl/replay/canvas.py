"""Applying edits: the picture at any op, what each edit changed, and the edits between two pictures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Colors, Size, packed, picture_hash, size_of
from pxl.diagnostics import PxlError, Span
from pxl.formats.files import about
from pxl.geometry.mask import Box, Mask
from pxl.replay.model import Dots, Edit, Figures, Op, Put, Replay, Resize
from pxl.semantics.drawing import Pixels

NOWHERE = Box(0, 0, 0, 0)
Places = NDArray[np.integer]
PASTE_COLORS = 3


def blank(width: int, height: int) -> Pixels:
    limits.check_size("the canvas", width, height, limits.SPRITE_SIDE)
    return np.zeros((height, width, 4), np.uint8)


def refitted(pixels: Pixels, width: int, height: int) -> Pixels:
    """A copy, cropped or padded at the right and the bottom."""
    result, kept = blank(width, height), pixels[:height, :width]
    result[: kept.shape[0], : kept.shape[1]] = kept
    return result


def figures_of(ops: int, pixels: Pixels) -> Figures:
    return Figures(ops, size_of(pixels), int(np.count_nonzero(np.unique(packed(pixels)))), picture_hash(pixels))


class Canvas:
    """`pixels` is painted on in place, and replaced by a resize. Copy it to keep it."""

    def __init__(self, start: Pixels) -> None:
        self.pixels = np.array(start, np.uint8, order="C")

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def reach(self, edit: Put | Dots) -> Box:
        """The part of the canvas that an edit can change."""
        if isinstance(edit, Put):
            box = Box(edit.x, edit.y, edit.x + edit.pixels.shape[1], edit.y + edit.pixels.shape[0])
        elif len(edit.xs):
            box = Box(int(edit.xs.min()), int(edit.ys.min()), int(edit.xs.max()) + 1, int(edit.ys.max()) + 1)
        else:
            return NOWHERE
        box &= Box(0, 0, *self.size)
        return NOWHERE if box.is_empty else box

    def apply(self, edit: Edit) -> None:
        if isinstance(edit, Put):
            if (box := self.reach(edit)) is not NOWHERE:
                self.pixels[box.slices] = edit.pixels[box.moved(-edit.x, -edit.y).slices]
        elif isinstance(edit, Dots):
            width, height = self.size
            on = (edit.xs >= 0) & (edit.xs < width) & (edit.ys >= 0) & (edit.ys < height)
            self.pixels[edit.ys[on], edit.xs[on]] = edit.colors[on]
        else:
            self.pixels = refitted(self.pixels if edit.pixels is None else edit.pixels, edit.width, edit.height)

    def play(self, replay: Replay, op: Op) -> None:
        try:
            for edit in op.edits:
                self.apply(edit)
        except PxlError as error:
            raise at_op(error, op.number, replay.name) from None


def at_op(error: PxlError, number: int, name: str | None = None) -> PxlError:
    span = error.span or (None if name is None else Span.of_file(name))
    return PxlError(f"op {number}: {error.message}", error.suggestion, rule=error.rule, span=span)


def canvases(replay: Replay, until: int | None = None) -> Iterator[tuple[int, Pixels]]:
    """The canvas after 0, 1, 2... ops, from the edits alone. Each is painted over by the next."""
    canvas = Canvas(replay.start)
    yield 0, canvas.pixels
    with about(replay.name):
        ops = replay.ops(until=until)
    for op in ops:
        canvas.play(replay, op)
        yield op.number, canvas.pixels


def canvas_at(replay: Replay, at: int | None = None) -> Pixels:
    """The canvas after `at` ops, or after all."""
    with about(replay.name):
        end = replay.position(at)
        nearest = max((number for number in replay.keyframes if number <= end), default=0)
        canvas = Canvas(replay.keyframes[nearest]() if nearest else replay.start)
        for op in replay.ops(nearest, end):
            canvas.play(replay, op)
    return canvas.pixels


def edits_between(old: Pixels, new: Pixels) -> list[Edit]:
    """They hold no pixel that stayed as it was: that one may be another author's."""
    edits: list[Edit] = []
    if size_of(old) != size_of(new):
        edits.append(Resize(*size_of(new)))
        old = refitted(old, *size_of(new))
    differs = packed(old) != packed(new)
    if not differs.any():
        return edits
    box = Mask.of(differs).box
    if differs[box.slices].all():
        return [*edits, Put(box.left, box.top, np.array(new[box.slices]))]
    ys, xs = differs.nonzero()
    return [*edits, Dots(xs, ys, new[ys, xs])]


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
    """Play on `canvas`, and give each edit's change once it is made.

    A change leaves out the pixels that a stored rectangle left as they were, and those that a resize crops.
    """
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
