"""Applying edits: the picture at any op, what each edit changed, and the edits between two pictures."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import Colors, Size, packed, picture_hash, size_of
from pxl.diagnostics import PxlError, Span
from pxl.formats.files import errors_located_in
from pxl.geometry.mask import Box, Mask
from pxl.replay.model import Dots, Edit, Figures, Op, Put, Replay, Resize
from pxl.semantics.drawing import Pixels

Places = NDArray[np.integer]
PASTE_COLORS = 3  # An op that paints at least this many colours is taken to be a paste.
_FEW_PIXELS = 200


def blank(width: int, height: int) -> Pixels:
    limits.check_size("the canvas", width, height, limits.SPRITE_SIDE)
    return np.zeros((height, width, 4), np.uint8)


def resized_canvas(values: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    """Return a copy of pixels, or of one number per pixel, cropped or padded at the right and the bottom."""
    limits.check_size("the canvas", width, height, limits.SPRITE_SIDE)
    kept = values[:height, :width]
    kept_height, kept_width, *channel_axis = kept.shape  # The last is [4] for pixels, and empty for numbers.
    result = np.zeros((height, width, *channel_axis), values.dtype)
    result[:kept_height, :kept_width] = kept
    return result


def figures_of(ops: int, pixels: Pixels) -> Figures:
    color_count = int(np.count_nonzero(np.unique(packed(pixels))))  # Transparent is 0, and is not counted.
    return Figures(ops, size_of(pixels), color_count, picture_hash(pixels))


def dots_within(dots: Dots, width: int, height: int) -> Dots:
    """Return the dots that lie on a canvas of this size."""
    inside = (dots.xs >= 0) & (dots.xs < width) & (dots.ys >= 0) & (dots.ys < height)
    return Dots(dots.xs[inside], dots.ys[inside], dots.colors[inside])


class Change(NamedTuple):
    """The pixels that one edit changed, with their colours before and after it."""

    edit: Edit
    places: tuple[Places, Places]  # The rows and the columns of the changed pixels.
    before: Colors
    after: Colors

    def colors(self) -> list[int]:
        """Return the distinct colours that the edit painted, without transparent."""
        return distinct_visible(self.after)


def distinct_visible(colors: Colors) -> list[int]:
    """Return each colour once, sorted, and without transparent, which is 0."""
    # Most edits are small, and a set is quicker than NumPy for those.
    distinct = sorted(set(colors.tolist())) if colors.size <= _FEW_PIXELS else np.unique(colors).tolist()
    return [color for color in distinct if color != 0]


class Canvas:
    """A picture that edits are applied to. Edits change `pixels` in place, so copy it to keep it."""

    def __init__(self, start: Pixels) -> None:
        self.pixels = np.array(start, np.uint8, order="C")

    @property
    def size(self) -> Size:
        return size_of(self.pixels)

    def affected_box(self, edit: Put | Dots) -> Box:
        """Return the part of the canvas that an edit can change. It may be empty."""
        if isinstance(edit, Put):
            width, height = size_of(edit.pixels)
            box = Box(edit.x, edit.y, edit.x + width, edit.y + height)
        else:
            box = box_of_points(edit.xs, edit.ys)
        box &= Box(0, 0, *self.size)
        return Box(0, 0, 0, 0) if box.is_empty else box

    def apply(self, edit: Edit) -> None:
        if isinstance(edit, Put):
            box = self.affected_box(edit)
            if not box.is_empty:
                box_in_edit = box.moved(-edit.x, -edit.y)
                self.pixels[box.slices] = edit.pixels[box_in_edit.slices]
        elif isinstance(edit, Dots):
            xs, ys, colors = dots_within(edit, *self.size)
            self.pixels[ys, xs] = colors
        else:
            content = self.pixels if edit.pixels is None else edit.pixels
            self.pixels = resized_canvas(content, edit.width, edit.height)

    def play(self, replay: Replay, op: Op) -> None:
        with errors_at_op(op.number, replay.name):
            for edit in op.edits:
                self.apply(edit)

    def play_changes(self, replay: Replay, op: Op) -> Iterator[Change]:
        """Play the op, yielding each edit's change as it is applied. Pixels that a resize crops off are not listed."""
        with errors_at_op(op.number, replay.name):
            for edit in op.edits:
                yield self._apply_dots(edit) if isinstance(edit, Dots) else self._apply_rectangle(edit)

    def _apply_dots(self, edit: Dots) -> Change:
        xs, ys, _ = dots_within(edit, *self.size)
        before = packed(self.pixels)[ys, xs]
        self.apply(edit)
        after = packed(self.pixels)[ys, xs]
        changed = before != after
        return Change(edit, (ys[changed], xs[changed]), before[changed], after[changed])

    def _apply_rectangle(self, edit: Put | Resize) -> Change:
        if isinstance(edit, Resize):
            box = Box(0, 0, edit.width, edit.height)
            before = resized_canvas(packed(self.pixels), edit.width, edit.height)
        else:
            box = self.affected_box(edit)
            before = packed(self.pixels)[box.slices].copy()
        self.apply(edit)
        after = packed(self.pixels)[box.slices]
        changed = before != after
        rows, columns = changed.nonzero()
        rows += box.top
        columns += box.left
        return Change(edit, (rows, columns), before[changed], after[changed])


def box_of_points(xs: Places, ys: Places) -> Box:
    if len(xs) == 0:
        return Box(0, 0, 0, 0)
    return Box(int(xs.min()), int(ys.min()), int(xs.max()) + 1, int(ys.max()) + 1)


@contextmanager
def errors_prefixed(prefix: str, file: str | None = None) -> Iterator[None]:
    """Put the prefix before the message of any PxlError of the block. An error without a location gets the file."""
    try:
        yield
    except PxlError as error:
        span = error.span or (Span.of_file(file) if file else None)
        raise PxlError(f"{prefix}: {error.message}", error.suggestion, rule=error.rule, span=span) from None


def errors_at_op(number: int, file: str | None = None) -> AbstractContextManager[None]:
    return errors_prefixed(f"op {number}", file)


def canvases(replay: Replay, until: int | None = None) -> Iterator[tuple[int, Pixels]]:
    """Yield each op's number and the canvas after it, starting at 0. The array is reused, so copy it to keep it."""
    canvas = Canvas(replay.start)
    yield 0, canvas.pixels
    with errors_located_in(replay.name):
        ops = replay.ops(until=until)  # This raises if there is no op `until`.
    for op in ops:
        canvas.play(replay, op)
        yield op.number, canvas.pixels


def canvas_at(replay: Replay, at: int | None = None) -> Pixels:
    """Return the canvas after op `at`, or after the last op. Playing starts from the nearest keyframe."""
    with errors_located_in(replay.name):
        end = replay.position(at)
        nearest = max((number for number in replay.keyframes if number <= end), default=0)
        canvas = Canvas(replay.keyframes[nearest]() if nearest > 0 else replay.start)
        for op in replay.ops(after=nearest, until=end):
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
    if differs[box.slices].all():  # The changed pixels fill a rectangle.
        return [*edits, Put(box.left, box.top, np.array(new[box.slices]))]
    ys, xs = differs.nonzero()
    return [*edits, Dots(xs, ys, new[ys, xs])]
