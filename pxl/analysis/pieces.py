"""The pieces of each colour, measured all at once."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pxl.analysis.mosaic import EMPTY, Indexes, Mosaic, contacts
from pxl.color.oklab import Floats
from pxl.geometry.flood import sides_of
from pxl.geometry.mask import Bits, Ints, grow


def _extents(labels: Ints, count: int) -> Indexes:
    """Left, top, right and bottom of each label from 0 on, the last two included."""
    sides = sides_of(labels, count).astype(np.intp)
    sides[2:] -= 1
    return sides


class Pieces:
    """Arrays with one entry for each piece: a part of one colour, connected by edges or corners."""

    def __init__(self, mosaic: Mosaic, backdrop: Bits, outline: Collection[int]) -> None:
        from skimage.measure import label

        self.mosaic = mosaic
        self.grid: Ints = np.where(backdrop, EMPTY, mosaic.grid)
        self.is_ink = np.zeros(len(mosaic.colors) + 2, bool)  # The last two stand for BEYOND and EMPTY.
        self.is_ink[list(outline)] = True
        self.labels: Ints = label(self._islands_apart(), connectivity=2).astype(np.int32) - 1
        self.count = int(self.labels.max()) + 1
        painted = self.labels >= 0
        numbers = self.labels[painted]
        self.size = np.bincount(numbers, minlength=self.count)
        self.left, self.top, self.right, self.bottom = _extents(self.labels, self.count)
        self.color = np.zeros(self.count, np.intp)
        self.color[numbers] = self.grid[painted]
        # A figure is a connected part of the silhouette: on a sheet, each character is one.
        # As bytes, since for booleans scikit-image first loads much of SciPy.
        figures = label(painted.view(np.uint8), connectivity=2).astype(np.int32) - 1
        self.figure = np.zeros(self.count, np.intp)
        self.figure[numbers] = figures[painted]
        self.figure_size = np.bincount(figures[painted])[self.figure]
        self.figure_box = _extents(figures, int(figures.max()) + 1)[:, self.figure]

    def _islands_apart(self) -> Ints:
        """Colours from 1 on. Ink that meets the outline only at a corner, as an eye may, gets a colour of its own."""
        from skimage.measure import label

        grid, ink = self.grid, self.is_ink[self.grid]
        inks, on_rim = np.where(ink, grid + 1, 0), grow(grid < 0)
        strokes = label(inks, connectivity=1).astype(np.int32)
        is_inner = np.bincount(strokes.ravel()) >= 2
        is_inner[strokes[on_rim]] = is_inner[0] = False
        joined = label(inks, connectivity=2).astype(np.int32)
        reaches_rim = np.zeros(int(joined.max()) + 1, bool)
        reaches_rim[joined[on_rim]] = True
        return np.where(is_inner[strokes] & reaches_rim[joined], len(self.is_ink) + strokes, np.maximum(grid + 1, 0))

    @cached_property
    def contacts(self) -> tuple[Indexes, Indexes, Indexes]:
        """For each piece and each colour beside it (or EMPTY, or BEYOND): the piece, the colour, the edges shared."""
        return contacts(self.labels, self.grid)

    def around(self, values: NDArray[np.generic], among: Bits | None = None) -> Floats:
        """The mean of a value of each contact, over each piece's edges."""
        piece, _, edges = self.contacts
        weights = edges if among is None else edges * among
        total = np.bincount(piece, weights, self.count)
        mean: Floats = np.bincount(piece, weights * values.astype(float), self.count) / np.maximum(total, 1)
        return mean

    def beside(self, chosen: Bits) -> Floats:
        """The share of each piece's edges that it has with the chosen pieces."""
        piece, other, edges = contacts(self.labels, self.labels)
        shared = np.bincount(piece, edges * np.append(chosen, False)[other], self.count)
        share: Floats = shared / np.maximum(1, np.bincount(self.contacts[0], self.contacts[2], self.count))
        return share

    def bits(self, piece: int) -> Bits:
        box = self.labels[self.top[piece] : self.bottom[piece] + 1, self.left[piece] : self.right[piece] + 1]
        return np.equal(box, piece)

    def share_of(self, where: Bits) -> Floats:
        """How much of each piece lies in these pixels."""
        share: Floats = np.bincount(self.labels[where & (self.labels >= 0)], minlength=self.count) / self.size
        return share

    @cached_property
    def frame(self) -> Indexes:
        mosaic = self.mosaic
        frames = mosaic.laid([np.array(index) for index in range(len(mosaic.boxes))], np.int32)
        return frames[self.top, self.left].astype(np.intp)  # type: ignore[no-any-return]
