"""Measuring a set of frames: their colours, their figures, and which colour borders which."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.oklab import Floats, distances, oklab
from pxl.color.rgba import RGBA
from pxl.geometry.contacts import BEYOND as BEYOND
from pxl.geometry.contacts import EMPTY as EMPTY
from pxl.geometry.contacts import contacts as contacts
from pxl.geometry.contacts import neighbours as neighbours
from pxl.geometry.mask import Bits, Box, Ints
from pxl.semantics.drawing import Pixels

if TYPE_CHECKING:
    import networkx as nx

Indexes = NDArray[np.intp]


def packed(pixels: Pixels) -> NDArray[np.uint32]:
    """Each pixel as one number, which is 0 if it is transparent."""
    return np.where(pixels[..., 3] > 0, np.ascontiguousarray(pixels).view("<u4")[..., 0], np.uint32(0))


def index_colors(frames: Sequence[Pixels]) -> tuple[list[RGBA], list[Ints]]:
    """The colours in use, and each frame as indexes into them."""
    numbers = [packed(frame) for frame in frames]
    used = np.unique(np.concatenate([np.zeros(1, np.uint32), *map(np.unique, numbers)]))
    if len(used) - 1 > limits.COLORS:
        message = f"this has {len(used) - 1:,} colours; the limit is {limits.COLORS:,}"
        raise limits.exceeded(message, "reduce them with --max-colors")
    colors = [(r, g, b, a) for r, g, b, a in used[1:].astype("<u4").view(np.uint8).reshape(-1, 4).tolist()]
    return colors, [(used.searchsorted(frame) - 1).astype(np.int32) for frame in numbers]


class Mosaic:
    """All frames lie in one mosaic, parted by BEYOND, so that one pass measures them all."""

    def __init__(self, colors: list[RGBA], frames: Sequence[Ints]) -> None:
        self.colors = colors
        self.lab: Floats = oklab(np.array(colors, np.uint8).reshape(-1, 4))
        self.boxes = _shelved([frame.shape for frame in frames])
        shape = max(box.bottom for box in self.boxes) + 1, max(box.right for box in self.boxes) + 1
        self.grid: Ints = np.full(shape, BEYOND, np.int32)
        for box, frame in zip(self.boxes, frames):
            self.grid[box.slices] = frame
        self.counts = self.tally(self.grid >= 0)

    def tally(self, where: Bits) -> NDArray[np.intp]:
        """How many of these pixels each colour has."""
        return np.bincount(self.grid[where], minlength=len(self.colors))

    def laid(self, frames: Sequence[NDArray[Any] | None], dtype: type) -> NDArray[Any]:
        """Other arrays, one for each frame, in the same mosaic."""
        grid: NDArray[Any] = np.zeros(self.grid.shape, dtype)
        for box, frame in zip(self.boxes, frames):
            if frame is not None:
                grid[box.slices] = frame
        return grid

    @cached_property
    def apart(self) -> Floats:
        """How far each colour looks from each other."""
        apart, colors = np.empty((len(self.colors),) * 2), np.array(self.colors)
        for start in range(0, len(colors), 64):  # At once, it would take eight times the memory.
            apart[start : start + 64] = distances(colors[start : start + 64], colors)
        return apart

    @cached_property
    def borders(self) -> NDArray[np.intp]:
        """How many pixel edges each two colours share."""
        shared = np.zeros((len(self.colors),) * 2, np.intp)
        color, other, edges = contacts(self.grid, self.grid)
        shared[color[other >= 0], other[other >= 0]] = edges[other >= 0]
        return shared

    @cached_property
    def graph(self) -> "nx.Graph[int]":
        """The adjacency graph: an edge between colours that meet, with the length of their border."""
        import networkx as nx

        graph: nx.Graph[int] = nx.Graph()
        graph.add_nodes_from(range(len(self.colors)))
        pairs = np.argwhere(self.borders).tolist()
        graph.add_edges_from((a, b, {"border": int(self.borders[a, b])}) for a, b in pairs if a < b)
        return graph


def _shelved(shapes: list[tuple[int, ...]]) -> list[Box]:
    """A box for each frame, one pixel apart, in rows that fill a roughly square mosaic."""
    width = max(max(w for _, w in shapes), int(sum((h + 1) * (w + 1) for h, w in shapes) ** 0.5)) + 1
    boxes, x, y, bottom = [], 1, 1, 1
    for h, w in shapes:
        if x + w > width:
            x, y = 1, bottom + 1
        boxes.append(Box(x, y, x + w, y + h))
        x, bottom = x + w + 1, max(bottom, y + h)
    return boxes
