"""What the rules about pixels are handed: one frame, and the measures that several of them need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Colors, Pixels, packed, size_of
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.diagnostics import NOWHERE, Finding, Fix, Point, Span, counted, quoted, xy
from pxl.geometry.alignment import Pattern
from pxl.geometry.flood import label
from pxl.geometry.mask import Bits, Box, Ints, Mask, framed, rim
from pxl.rules.sketch import pixels_of, place, sketch
from pxl.semantics.drawing import Drawing

FAINT = 32  # A pixel with no more alpha than this, of 255, can hardly be seen.
_MARGIN = 4
_FEW, _FEW_ON_A_SHEET, _PIXELS_TO_ONE_MORE = 3, 10, 3000


@dataclass(eq=False)
class Bitmap:
    """A sprite, a frame or a cell, as bare pixels. Nothing is inferred about it."""

    name: str
    pixels: Pixels
    span: Span = NOWHERE
    origin: Point = (0, 0)  # Of a cell: where it lies on its sheet.
    label: str = ""  # How messages tell it from the rest of its file, as "cell 3".
    frame: int | None = None  # In an animated file.
    drawing: Drawing | None = None  # Of source, so that a finding can point at the line that draws a pixel.
    others: Sequence["Bitmap"] = ()  # The nearest other frames of its animation, if it is part of one.
    declared: Sequence[RGBA] = ()  # The colours of its palette. They are meant, however like a slip they look.
    frames_with_color: Mapping[int, int] = field(default_factory=dict)  # How many of its character's have each one.
    original: Drawing | None = None  # Of a swap: the most similar frame of the character that it recolours.

    @classmethod
    def of(cls, drawing: Drawing) -> "Bitmap":
        return cls(drawing.name, drawing.pixels, drawing.span, label=f"sprite {quoted(drawing.name)}", drawing=drawing)

    def cut(self, box: Box) -> "Bitmap":
        return replace(self, pixels=self.pixels[box.slices], origin=box.moved(*self.origin)[:2])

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
        """The upper two thirds of the figure, in their place on the canvas."""
        box = self.figure.box
        return Pattern(self.colors[: box.top + (2 * box.height + 2) // 3])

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
    def is_declared(self) -> Bits:
        return np.isin(self.colors, packed(np.array(self.declared, np.uint8).reshape(-1, 4)))

    @cached_property
    def histogram(self) -> tuple[Colors, NDArray[np.intp]]:
        """Each colour but transparent, in rising order, and how many pixels have it."""
        return np.unique(self.colors[self.alpha > 0], return_counts=True)

    @cached_property
    def color_counts(self) -> dict[int, int]:
        return dict(zip(self.histogram[0].tolist(), self.histogram[1].tolist()))

    @cached_property
    def islands(self) -> tuple[Ints, NDArray[np.intp]]:
        """The number of each visible pixel's connected piece, from 1, and the size of each number's piece."""
        labels, _ = label(self.visible, corners=True)
        return labels, np.bincount(labels.ravel())

    @property
    def few(self) -> int:
        """How many of a kind can be accidents. More are the artist's style. A sheet has room for more."""
        return min(_FEW + self.area // _PIXELS_TO_ONE_MORE, _FEW_ON_A_SHEET)

    @staticmethod
    def is_visible(colors: Colors) -> Bits:
        return colors >> 24 > FAINT

    def others_have(self, color: np.uint32) -> bool:
        return any(int(color) in other.color_counts for other in self.others)

    @cached_property
    def _framed(self) -> Colors:
        return framed(self.colors, width=_MARGIN)

    def around(self, x: int, y: int, reach: int = 1) -> Colors:
        """The square of colours centred on a pixel. Off the canvas they are transparent."""
        x, y = x + _MARGIN, y + _MARGIN
        return self._framed[y - reach : y + reach + 1, x - reach : x + reach + 1]

    def at(self, where: Mask) -> str:
        """The place of the first pixel, as messages give it."""
        return xy(where.moved(*self.origin).points(1)[0])

    def count_at(self, where: Mask, noun: str = "pixel") -> str:
        return f"{counted(len(where), noun)}{' at' if len(where) == 1 else ', first at'} {self.at(where)}"

    def finding(
        self,
        rule: str,
        where: Mask,
        message: str,
        advice: str,
        *,
        mend: tuple[str, RGBA] | None = None,
        about: tuple[str | int, ...] = (),
    ) -> Finding:
        """A finding that shows its pixels. `mend` is the title of a safe fix, and the colour that it gives them."""
        span, fix = self.span, None
        picture: tuple[str, ...] = ()
        fault = where.moved(*self.origin)
        if where and self.drawing:
            span = place(self.drawing, where.points(1)[0])
        elif mend:
            fix = Fix(mend[0], tuple((x, y, mend[1]) for x, y in fault.points()))
        if where:
            canvas = self.canvas.moved(*self.origin)
            picture = sketch(canvas, [("other pixels", self.figure.moved(*self.origin))], (rule, fault))
        if self.label:
            message += f" ({self.label})"
        pixels = pixels_of(fault)
        if len(pixels) < len(fault):
            about += (len(fault),)  # The list is cut short, so only this number shows that the fault has grown.
        return Finding(rule, span, message, advice, self.name, pixels, picture, frame=self.frame, fix=fix, about=about)


ERASE = "erase it", TRANSPARENT
