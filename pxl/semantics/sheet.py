"""Where the frames of a sheet lie, as the file of an editor or an engine states it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Size
from pxl.diagnostics import Point
from pxl.geometry.mask import Box
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders, Pixels


class Grid(NamedTuple):
    """A cell's size, the space before the first cell, and the space between cells."""

    width: int
    height: int
    margin: int = 0
    spacing: int = 0


class PackedFrame(NamedTuple):
    """One frame of a sheet. A packer may have trimmed its empty margins, and turned what is left."""

    cell: Box  # On the sheet.
    size: Size  # Of the whole frame.
    offset: Point = (0, 0)  # Where the cell's pixels lie in the whole frame.
    turns: int = 0  # The quarter turns anticlockwise with which it is stored.
    origin: Point | None = None
    borders: Borders | None = None
    boxes: Mapping[str, tuple[int, int, int, int]] = {}

    @property
    def kept(self) -> Box:
        """The part of the whole frame that is on the sheet."""
        width, height = self.cell.width, self.cell.height
        if self.turns % 2:
            width, height = height, width
        return Box(0, 0, width, height).moved(*self.offset)

    @property
    def is_plain(self) -> bool:
        return not self.turns and self.size == (self.cell.width, self.cell.height)

    def unpacked(self, sheet: Pixels) -> Pixels:
        width, height = self.size
        frame = np.zeros((height, width, 4), np.uint8)
        frame[self.kept.slices] = np.rot90(sheet[self.cell.slices], -self.turns)
        return frame

    def packed(self, frame: Pixels) -> Pixels:
        return np.rot90(frame[self.kept.slices], self.turns)

    def in_cell(self, point: Point) -> Point:
        """Where a pixel of the whole frame lies in the cell."""
        x, y = point[0] - self.offset[0], point[1] - self.offset[1]
        width, height = self.kept.width, self.kept.height
        for _ in range(self.turns % 4):  # Each pass is a quarter turn anticlockwise.
            x, y = y, width - 1 - x
            width, height = height, width
        return x, y

    def from_sheet(self, point: Point) -> Point | None:
        """Where a pixel of the sheet lies in the whole frame. None if it is outside the cell."""
        x, y = point[0] - self.cell.left, point[1] - self.cell.top
        width, height = self.cell.width, self.cell.height
        if not (0 <= x < width and 0 <= y < height):
            return None
        for _ in range(self.turns % 4):  # Each pass is a quarter turn clockwise.
            x, y = height - 1 - y, x
            width, height = height, width
        return x + self.offset[0], y + self.offset[1]


class Clip(NamedTuple):
    """An animation of a sheet's frames. One with no name is called after the sheet."""

    name: str
    frames: Sequence[int]
    durations: Sequence[int] = ()  # Milliseconds, if the file gives them.
    tags: Mapping[str, Tag] = {}


@dataclass(frozen=True, eq=False)
class SheetData:
    file: Path
    image: str  # The sheet's path, relative to the folder of `file`. It is empty if the file names no image.
    frames: Sequence[PackedFrame] = ()
    clips: Sequence[Clip] = ()
    grid: Grid | None = None  # It is set if the frames are the cells of a regular grid.
    key: str | None = None  # The colour that stands for transparent.
    size: Size | None = None  # Of the image, when the file was written.
    pixels: Pixels | None = field(default=None, repr=False)  # Those of the sheet, once it is cut.
    warning: str = ""  # Says what part of the file could not be used.
    is_nine_patch: bool = False  # The image describes itself, by marks around its only frame.


def pivot_point(x: float, y: float, size: Size) -> Point | None:
    """Convert a pivot from shares of the size to pixels. None stands for a centre that lies inside a pixel."""
    width, height = size
    if (x, y) == (0.5, 0.5) and (width % 2 or height % 2):
        return None
    return round(x * width), round(y * height)
