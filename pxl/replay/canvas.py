"""Applying edits: the picture at any op, what each edit changed, and the edits between two pictures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Colors, Size, packed, picture_hash, size_of
from pxl.diagnostics import PxlError, Span
from pxl.formats.files import errors_located_in
from pxl.geometry.mask import Box, Mask
from pxl.replay.model import Dots, Edit, Figures, Op, Put, Replay, Resize
from pxl.semantics.drawing import Pixels

EMPTY_BOX = Box(0, 0, 0, 0)
Places = NDArray[np.integer]
PASTE_COLORS = 3  # An op that paints at least this many colours is taken to be a paste.
_FEW_PIXELS = 200


def blank(width: int, height: int) -> Pixels:
    limits.check_size("the canvas", width, height, limits.SPRITE_SIDE)
    return np.zeros((height, width, 4), np.uint8)


def resized_canvas(pixels: Pixels, width: int, height: int) -> Pixels:
    """Return a copy of the pixels, cropped or padded at the right and the bottom."""
    result, kept = blank(width, height), pixels[:height, :width]
    result[: kept.shape[0], : kept.shape[1]] = kept
    return result


def figures_of(ops: int, pixels: Pixels) -> Figures:
    color_count = int(np.count_nonzero(np.unique(packed(pixels))))  # Transparent is 0, and is not counted.
    return Figures(ops, size_of(pixels), color_count, picture_hash(pixels))


def dots_within(dots: Dots, width: int, height: int) -> Dots:
    """Return the dots that lie on a canvas of this size."""
    inside = (dots.xs >= 0) & (dots.xs < width) & (dots.ys >= 0) & (dots.ys < height)
    return Dots(dots.xs[inside], dots.ys[inside], dots.colors[inside])


class Canvas:
    """A picture that edits are applied to. Edits change `pixels` in place, so copy it to keep it."""

    def __init__(self, start: Pixels) -> None:
        self.pixels = np.array(start, np.uint8, order="C")

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def affected_box(self, edit: Put | Dots) -> Box:
        """Return the part of the canvas that an edit can change."""
        if isinstance(edit, Put):
            box = Box(edit.x, edit.y, edit.x + edit.pixels.shape[1], edit.y + edit.pixels.shape[0])
        elif len(edit.xs):
            box = Box(int(edit.xs.min()), int(edit.ys.min()), int(edit.xs.max()) + 1, int(edit.ys.max()) + 1)
        else:
            return EMPTY_BOX
        box &= Box(0, 0, *self.size)
        return EMPTY_BOX if box.is_empty else box

    def apply(self, edit: Edit) -> None:
        if isinstance(edit, Put):
            box = self.affected_box(edit)
            if box is not EMPTY_BOX:
                self.pixels[box.slices] = edit.pixels[box.moved(-edit.x, -edit.y).slices]
        elif isinstance(edit, Dots):
            xs, ys, colors = dots_within(edit, *self.size)
            self.pixels[ys, xs] = colors
        else:
            content = self.pixels if edit.pixels is None else edit.pixels
            self.pixels = resized_canvas(content, edit.width, edit.height)

    def play(self, replay: Replay, op: Op) -> None:
        try:
            for edit in op.edits:
                self.apply(edit)
        except PxlError as error:
            raise at_op(error, op.number, replay.name) from None


def at_op(error: PxlError, number: int, name: str | None = None) -> PxlError:
    """Return the error with the op's number before its message. `name` is the file, if the error names none."""
    span = error.span or (None if name is None else Span.of_file(name))
    return PxlError(f"op {number}: {error.message}", error.suggestion, rule=error.rule, span=span)


def canvases(replay: Replay, until: int | None = None) -> Iterator[tuple[int, Pixels]]:
    """Yield each op's number and the canvas after it, starting at 0. The array is reused, so copy it to keep it."""
    canvas = Canvas(replay.start)
    yield 0, canvas.pixels
    with errors_located_in(replay.name):
        ops = replay.ops(until=until)
    for op in ops:
        canvas.play(replay, op)
        yield op.number, canvas.pixels


def canvas_at(replay: Replay, at: int | None = None) -> Pixels:
    """Return the canvas after op `at`, or after the last op. Playing starts from the nearest keyframe."""
    with errors_located_in(replay.name):
        end = replay.position(at)
        nearest = max((number for number in replay.keyframes if number <= end), default=0)
        canvas = Canvas(replay.keyframes[nearest]() if nearest else replay.start)
        for op in replay.ops(nearest, end):
            canvas.play(replay, op)
    return canvas.pixels


def edits_between(old: Pixels, new: Pixels) -> list[Edit]:
    """Return the edits that turn `old` into `new`. They omit unchanged pixels, which may be another author's."""
    edits: list[Edit] = []
    if size_of(old) != size_of(new):
        edits.append(Resize(*size_of(new)))
        old = resized_canvas(old, *size_of(new))
    differs = packed(old) != packed(new)
    if not differs.any():
        return edits
    box = Mask.of(differs).box
    if differs[box.slices].all():
        return [*edits, Put(box.left, box.top, np.array(new[box.slices]))]
    ys, xs = differs.nonzero()
    return [*edits, Dots(xs, ys, new[ys, xs])]


class Change(NamedTuple):
    """The pixels that one edit changed, with their colours before and after it."""

    op: Op
    edit: Edit
    places: tuple[Places, Places]  # The rows and the columns of the changed pixels.
    before: Colors
    after: Colors

    def colors(self) -> list[int]:
        """Return the distinct colours that the edit painted, without transparent."""
        return [color for color in distinct_colors(self.after) if color]


def distinct_colors(colors: Colors) -> list[int]:
    """Return each colour once, sorted."""
    if colors.size <= _FEW_PIXELS:  # Most edits are small, and a set is quicker than NumPy for those.
        return sorted(set(colors.tolist()))
    if (colors == colors[0]).all():
        return [int(colors[0])]
    found: list[int] = np.unique(colors).tolist()
    return found


def resized_map(numbers: NDArray[np.uint32], resize: Resize) -> NDArray[np.uint32]:
    """Return a map of one number per pixel, cropped or padded as the resize crops or pads the canvas."""
    as_pixels: Pixels = numbers.view(np.uint8).reshape(*numbers.shape, 4)
    return packed(resized_canvas(as_pixels, resize.width, resize.height))


def changes(replay: Replay, canvas: Canvas, until: int | None = None) -> Iterator[Change]:
    """Play the replay on `canvas`, and yield each edit's change just after it is applied.

    A change leaves out the pixels that a stored rectangle left as they were, and those that a resize crops.
    """
    for op in replay.ops(until=until):
        try:
            for edit in op.edits:
                yield _apply_with_change(op, edit, canvas)
        except PxlError as error:
            raise at_op(error, op.number, replay.name) from None


def _apply_with_change(op: Op, edit: Edit, canvas: Canvas) -> Change:
    """Apply the edit to the canvas, and return the pixels that it changed."""
    colors = packed(canvas.pixels)  # This is a view, so it shows what the edit paints.
    if isinstance(edit, Dots):
        xs, ys, _ = dots_within(edit, *canvas.size)
        before = colors[ys, xs]
        canvas.apply(edit)
        after = colors[ys, xs]
        differs = before != after
        return Change(op, edit, (ys[differs], xs[differs]), before[differs], after[differs])
    if isinstance(edit, Resize):
        box = Box(0, 0, edit.width, edit.height)
        before = resized_map(colors, edit)
        canvas.apply(edit)
        after = packed(canvas.pixels)
    else:
        box = canvas.affected_box(edit)
        before = colors[box.slices].copy()
        canvas.apply(edit)
        after = colors[box.slices]
    differs = before != after
    rows, columns = differs.nonzero()
    rows += box.top
    columns += box.left
    return Change(op, edit, (rows, columns), before[differs], after[differs])
