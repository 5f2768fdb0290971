"""What the rules about pixels are handed: one frame, its measures, and the other frames of its animation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Colors, Pixels, packed, size_of
from pxl.color.rgba import RGBA
from pxl.diagnostics import NOWHERE, Finding, Fix, Point, Span, counted, quoted, xy
from pxl.geometry.alignment import Pattern
from pxl.geometry.flood import number_pieces
from pxl.geometry.mask import Bits, Box, Ints, Mask, rim, with_margin
from pxl.labels.likeness import are_alike, likeness
from pxl.rules.sketch import pixels_of, sketch, source_span
from pxl.semantics.drawing import Drawing

FAINT = 32  # A pixel with no more alpha than this, of 255, can hardly be seen.
_MARGIN = 4  # The largest `reach` that `Bitmap.square_around` supports.
_SLIPS_IN_A_SPRITE = 3  # A slip is a flaw that the artist made by accident.
_SLIPS_IN_A_SHEET = 10
_PIXELS_PER_EXTRA_SLIP = 3000
NEAREST = 8  # A frame is compared with this many others at most, so that a long animation costs no more for each.
_ROUGHLY_ALIKE = 0.6


@dataclass(eq=False)
class Bitmap:
    """A sprite, a frame or a cell, as bare pixels. Each colour is packed into one number, and transparent is 0."""

    name: str
    pixels: Pixels
    span: Span = NOWHERE
    origin: Point = (0, 0)  # Where a cell lies on its sheet.
    title: str = ""  # What messages call this part of the file, such as "cell 3".
    frame: int | None = None  # Its index in an animated file.
    drawing: Drawing | None = None  # Set for source, so that a finding can point at the line that draws a pixel.
    other_frames: Sequence["Bitmap"] = ()  # The nearest other frames of its animation, if it is part of one.
    declared: Sequence[RGBA] = ()  # The colours of its palette, which are never reported as slips.
    # For each colour, the number of the character's frames that have it.
    frames_with_color: Mapping[int, int] = field(default_factory=dict)
    original: Drawing | None = None  # For a swap, the original character's most similar frame of this size.

    @classmethod
    def of(cls, drawing: Drawing) -> "Bitmap":
        return cls(drawing.name, drawing.pixels, drawing.span, title=f"sprite {quoted(drawing.name)}", drawing=drawing)

    def cut(self, box: Box) -> "Bitmap":
        on_sheet = box.moved(*self.origin)
        return replace(self, pixels=self.pixels[box.slices], origin=(on_sheet.left, on_sheet.top))

    @property
    def size(self) -> tuple[int, int]:
        return size_of(self.pixels)

    @property
    def canvas(self) -> Box:
        return Box(0, 0, *self.size)

    @cached_property
    def colors(self) -> Colors:
        return packed(self.pixels)

    @cached_property
    def head(self) -> Pattern:
        """The rows of the canvas down to two thirds of the figure's height, ready to be aligned."""
        box = self.figure.box
        return Pattern(self.colors[: box.top + ceil(2 * box.height / 3)])

    @cached_property
    def alpha(self) -> NDArray[np.uint8]:
        return self.pixels[..., 3].copy()

    @cached_property
    def visible(self) -> Bits:
        return self.alpha > FAINT

    @cached_property
    def figure(self) -> Mask:
        return Mask.of(self.visible)

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.visible))

    @cached_property
    def is_tile(self) -> bool:
        """Whether it fills a whole side of its canvas, as art that joins other art does."""
        return any(side.all() for side in (self.visible[0], self.visible[-1], self.visible[:, 0], self.visible[:, -1]))

    @cached_property
    def rim(self) -> Bits:
        """The opaque pixels that share an edge with one that cannot be seen. The canvas's edge does not count."""
        is_opaque: Bits = self.alpha == 255
        return rim(self.visible) & is_opaque

    @cached_property
    def translucent(self) -> Bits:
        return (self.alpha > 0) & (self.alpha < 255)

    @cached_property
    def histogram(self) -> tuple[Colors, NDArray[np.intp]]:
        """Each colour but transparent, in rising order, and how many pixels have it."""
        return np.unique(self.colors[self.alpha > 0], return_counts=True)

    @cached_property
    def color_counts(self) -> dict[int, int]:
        colors, counts = self.histogram
        return dict(zip(colors.tolist(), counts.tolist()))

    @cached_property
    def islands(self) -> tuple[Ints, NDArray[np.intp]]:
        """A map that numbers the connected groups of visible pixels from 1, and the size of each group."""
        numbers, _ = number_pieces(self.visible, corners=True)
        return numbers, np.bincount(numbers.ravel())

    @property
    def max_slips(self) -> int:
        """The most flaws of one kind that count as accidents. More than this are taken for the artist's style."""
        return min(_SLIPS_IN_A_SPRITE + self.area // _PIXELS_PER_EXTRA_SLIP, _SLIPS_IN_A_SHEET)

    def other_frames_have(self, color: np.uint32) -> bool:
        return any(int(color) in other.color_counts for other in self.other_frames)

    @cached_property
    def _colors_with_margin(self) -> Colors:
        return with_margin(self.colors, width=_MARGIN)

    def square_around(self, x: int, y: int, reach: int = 1) -> Colors:
        """The square of colours centred on a pixel. Off the canvas they are transparent."""
        x, y = x + _MARGIN, y + _MARGIN
        return self._colors_with_margin[y - reach : y + reach + 1, x - reach : x + reach + 1]

    def edge_neighbors(self, x: int, y: int) -> Colors:
        """The colours above, left of, right of and below a pixel, in that order."""
        return self.square_around(x, y).ravel()[1::2]  # These are numbers 1, 3, 5 and 7 of the 3x3 square.

    def describe(self, where: Mask) -> str:
        """Say how many pixels these are and where they begin, as in "3 pixels, first at (1, 2)"."""
        position = xy(where.moved(*self.origin).first_point)
        return f"1 pixel at {position}" if len(where) == 1 else f"{counted(len(where), 'pixel')}, first at {position}"

    def finding(
        self,
        rule: str,
        where: Mask,
        message: str,
        advice: str,
        *,
        fix: tuple[str, RGBA] | None = None,
        about: tuple[str | int, ...] = (),
    ) -> Finding:
        """Make a finding about the pixels `where`. `fix` is the title of a safe fix, and the colour to paint them."""
        span = self.span
        repaint = None
        on_sheet = where.moved(*self.origin)
        if where and self.drawing:  # In source, the finding points at a line, and has no fix that repaints pixels.
            span = source_span(self.drawing, where.first_point)
        elif fix:
            title, color = fix
            repaint = Fix(title, tuple((x, y, color) for x, y in on_sheet.points()))
        picture: tuple[str, ...] = ()
        if where:
            canvas = self.canvas.moved(*self.origin)
            picture = sketch(canvas, [("other pixels", self.figure.moved(*self.origin))], rule, on_sheet)
        if self.title:
            message += f" ({self.title})"
        pixels = pixels_of(on_sheet)
        if len(pixels) < len(on_sheet):
            about += (len(on_sheet),)  # The list is cut short, so a baseline needs the count to notice more pixels.
        return Finding(
            rule, span, message, advice, self.name, pixels, picture, frame=self.frame, fix=repaint, about=about
        )


def alpha_of(colors: Colors) -> Colors:
    return colors >> np.uint32(24)


def nearest(index: int, count: int) -> list[int]:
    """Return the indexes of the frames that the frame at `index` is compared with.

    >>> nearest(1, 20)
    [0, 2, 3, 4, 5, 6, 7, 8]
    """
    length = min(count, NEAREST + 1)  # The run of frames includes this one, and is centred on it if there is room.
    first = max(0, min(index - NEAREST // 2, count - length))
    return [place for place in range(first, first + length) if place != index]


def frames_alike(frame: Bitmap, candidates: Sequence[Bitmap], *, is_animation: bool) -> list[Bitmap]:
    """Return the candidates that show one figure, or an empty list unless most of them do.

    Numbered files are not always the frames of one animation, as `rock_1` and `rock_2` show.
    With `is_animation`, the candidates are declared to be one animation, and need only be roughly alike.
    Otherwise tiles are left out, because the tiles of one terrain are as alike as frames are.
    """

    def is_same_figure(first: Bitmap, second: Bitmap) -> bool:
        if is_animation:
            return likeness(first.color_counts, second.color_counts) >= _ROUGHLY_ALIKE
        return are_alike(first.color_counts, second.color_counts) and not (first.is_tile or second.is_tile)

    alike: dict[int, Bitmap] = {}
    for index, (first, second) in enumerate(pairwise(candidates)):
        if is_same_figure(first, second):
            alike[index] = first
            alike[index + 1] = second
    if len(alike) <= len(candidates) / 2:
        return []
    # The frame itself may be the damaged one, so having the size of the others is enough.
    belongs = any(candidate.size == frame.size or is_same_figure(frame, candidate) for candidate in alike.values())
    return list(alike.values()) if belongs else []


def with_other_frames(frames: Sequence[Bitmap], *, is_animation: bool) -> Iterator[Bitmap]:
    """Yield each frame in turn, with its `other_frames` set."""
    for index, frame in enumerate(frames):
        candidates = [frames[nearby] for nearby in nearest(index, len(frames))]
        frame.other_frames = frames_alike(frame, candidates, is_animation=is_animation)
        yield frame
