"""Where each pixel of a result lies in the original drawing, its source. Scaling and turning differ only in this."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.color.pixels import Size
from pxl.geometry.mask import Bits, Box, Ints, Mask
from pxl.geometry.modifiers import Matrix

SAMPLES_PER_SIDE = 4  # Each pixel of the result looks at this many places of the source, across and down.
_FAR = 1 << 16  # Further than any canvas reaches.

# What lies past the end of the source: nothing, more of its last pixel, or its other end.
Beyond = Literal["nothing", "same", "other end"]
Places = tuple[NDArray[np.intp], NDArray[np.intp]]  # Rows and columns of the source.


@dataclass(frozen=True)
class Axis:
    """Line i of the result shows the source from `edges[i]` to `edges[i + 1]`, which may lie off its canvas."""

    edges: Floats
    mirror: tuple[int, int] | None = None  # Twice the place about which the figure is mirrored, before and after.

    @classmethod
    def even(cls, start: float, end: float, count: int) -> "Axis":
        return cls(start + np.arange(count + 1) * (end - start) / count)

    @property
    def count(self) -> int:
        return len(self.edges) - 1

    @property
    def step(self) -> float:
        return float(self.edges[-1] - self.edges[0]) / self.count

    @cached_property
    def _extended(self) -> tuple[Floats, Floats]:
        """The edges in the source and in the result, each continued far past both ends."""
        places = np.concatenate([[self.edges[0] - _FAR * self.step], self.edges, [self.edges[-1] + _FAR * self.step]])
        lines = np.concatenate([[-_FAR], np.arange(self.count + 1), [self.count + _FAR]])
        return places, lines

    def to_result(self, places: Any) -> Floats:
        """Convert places in the source to places in the result. Rounding makes them equal on every platform."""
        source_edges, result_edges = self._extended
        return np.asarray(np.interp(places, source_edges, result_edges)).round(6)

    def to_source(self, lines: Any) -> Floats:
        source_edges, result_edges = self._extended
        return np.asarray(np.interp(lines, result_edges, source_edges)).round(6)


@dataclass(frozen=True)
class Projection:
    """The source is first turned about its corner, if there is a `turn`. The axes then cut it into pixels."""

    source_size: Size
    columns: Axis
    rows: Axis
    turn: Matrix | None = None
    beyond: tuple[Beyond, Beyond] = ("nothing", "nothing")  # Along x, and along y.

    @classmethod
    def even(cls, old: Size, new: Size) -> "Projection":
        return cls(old, Axis.even(0, old[0], new[0]), Axis.even(0, old[1], new[1]))

    @classmethod
    def turned(cls, old: Size, new: Size, turn: Matrix) -> "Projection":
        """The middle of the source lies on the middle of the result."""
        x, y = _multiplied(turn, old[0] / 2, old[1] / 2)
        width, height = new
        columns = Axis.even(x - width / 2, x + width / 2, width)
        rows = Axis.even(y - height / 2, y + height / 2, height)
        return cls(old, columns, rows, turn)

    @property
    def size(self) -> Size:
        return self.columns.count, self.rows.count

    @property
    def canvas(self) -> Box:
        return Box(0, 0, *self.size)

    @property
    def wraps_round(self) -> bool:
        return "other end" in self.beyond

    @property
    def matrix(self) -> Matrix:
        """The linear map from the source to the result, without the unevenness of the axes."""
        return np.diag(np.divide(self.size, self.source_size)) if self.turn is None else self.turn

    @cached_property
    def zoom(self) -> float:
        """How many pixels of the result one pixel of the source becomes, along one side."""
        return round(math.sqrt(abs(_determinant(self.matrix))), 6)

    def after_turn(self, xs: Any, ys: Any) -> tuple[Any, Any]:
        return (xs, ys) if self.turn is None else _multiplied(self.turn, xs, ys)

    def to_result(self, xs: Any, ys: Any) -> tuple[Floats, Floats]:
        """Where places of the source come to lie."""
        xs, ys = self.after_turn(xs, ys)
        return self.columns.to_result(xs), self.rows.to_result(ys)

    def places(self, box: Box, samples: int = 1) -> Places:
        """The pixels of the source under a box of the result, sampled `samples` times across and down in each pixel.

        They index an array that `with_empty_margin` has extended.
        """
        sample_xs = box.left + (np.arange(box.width * samples) + 0.5) / samples
        sample_ys = box.top + (np.arange(box.height * samples) + 0.5) / samples
        xs = self.columns.to_source(sample_xs)[np.newaxis, :]
        ys = self.rows.to_source(sample_ys)[:, np.newaxis]
        if self.turn is not None:
            xs, ys = _multiplied(_inverse(self.turn), xs, ys)
        width, height = self.source_size
        beyond_x, beyond_y = self.beyond
        return _lines_at(ys, height, beyond_y), _lines_at(xs, width, beyond_x)

    def surrounded(self, values: Ints, nothing: int, margin: int) -> Ints:
        """An array of the source or of the result, with a margin of what lies beyond it."""
        height, width = values.shape
        beyond_x, beyond_y = self.beyond
        rows = _lines_at(np.arange(-margin, height + margin), height, beyond_y)
        columns = _lines_at(np.arange(-margin, width + margin), width, beyond_x)
        return with_empty_margin(values, nothing).take(rows, axis=0).take(columns, axis=1)

    @cached_property
    def _middles(self) -> Places:
        return self.places(self.canvas)

    def at_middles(self, values: NDArray[Any], nothing: int) -> NDArray[Any]:
        """Sample `values`, which have the source's size, at the middle of each pixel of the result."""
        seen: NDArray[Any] = with_empty_margin(values, nothing)[self._middles]
        return seen

    def highest_per_pixel(self, numbers: NDArray[Any]) -> NDArray[Any]:
        """For each pixel of the result, the highest number among the pixels of the source that fall into it."""
        highest = self.at_middles(numbers, nothing=0)
        ys, xs = numbers.nonzero()
        new_xs, new_ys = self.to_result(xs + 0.5, ys + 0.5)
        width, height = self.size
        # A pixel whose middle lies on an edge falls to both sides, so that mirrored pixels fall alike.
        for nudge in (-0.001, 0.001):
            rows = (new_ys + nudge).astype(int).clip(0, height - 1)
            columns = (new_xs + nudge).astype(int).clip(0, width - 1)
            np.maximum.at(highest, (rows, columns), numbers[ys, xs])
        return highest

    def showing(self, where: Bits) -> Bits:
        """The pixels of the result that show any of `where`."""
        return self.highest_per_pixel(where)

    def middle_of(self, box: Box) -> tuple[float, float]:
        x, y = self.to_result((box.left + box.right) / 2, (box.top + box.bottom) / 2)
        return float(x), float(y)

    def box_around(self, box: Box) -> Box:
        """The box of the result that holds a box of the source, with a pixel to spare. It is never empty."""
        corner_xs = np.array([box.left, box.right, box.left, box.right])
        corner_ys = np.array([box.top, box.top, box.bottom, box.bottom])
        xs, ys = self.to_result(corner_xs, corner_ys)
        width, height = self.size
        left, top = min(math.floor(xs.min()), width - 1), min(math.floor(ys.min()), height - 1)
        right, bottom = max(math.ceil(xs.max()), 1), max(math.ceil(ys.max()), 1)
        return Box(left, top, right, bottom).grown(1) & self.canvas

    def sampled(self, patch: Ints, source: Box, box: Box) -> Ints:
        """Sample a patch that lies at `source`, at the middle of each result pixel in `box`. Off the patch is -1."""
        rows, columns = self.places(box)
        within = (rows - source.top).clip(-1, source.height), (columns - source.left).clip(-1, source.width)
        seen: Ints = with_empty_margin(patch, -1)[within]
        return seen

    def projected(self, shape: Mask) -> Mask:
        """The pixels of the result whose middles lie on the shape."""
        box = self.box_around(shape.box)
        return Mask.of(self.sampled(shape.bits.astype(np.int8), shape.box, box) > 0, box.left, box.top)


def with_empty_margin(values: NDArray[Any], nothing: int) -> NDArray[Any]:
    """Add a last row and column of `nothing`. The index -1 finds them, and so does the index just past the old end."""
    extended = np.full((values.shape[0] + 1, values.shape[1] + 1, *values.shape[2:]), nothing, values.dtype)
    extended[:-1, :-1] = values
    return extended


def by_pixel(samples: NDArray[Any]) -> NDArray[Any]:
    """Regroup a picture of samples, in which each pixel is a square of them, as `[y, x, sample]`."""
    height, width = samples.shape[0] // SAMPLES_PER_SIDE, samples.shape[1] // SAMPLES_PER_SIDE
    return samples.reshape(height, SAMPLES_PER_SIDE, width, -1).swapaxes(1, 2).reshape(height, width, -1)


def _multiplied(matrix: Matrix, xs: Any, ys: Any) -> tuple[Any, Any]:
    (a, b), (c, d) = matrix.tolist()
    return np.round(a * xs + b * ys, 6), np.round(c * xs + d * ys, 6)


def _determinant(matrix: Matrix) -> float:
    """This is written out because NumPy's determinant may differ between platforms in its last bit."""
    (a, b), (c, d) = matrix.tolist()
    return float(a * d - b * c)


def _inverse(matrix: Matrix) -> Matrix:
    (a, b), (c, d) = matrix.tolist()
    return np.divide([[d, -b], [-c, a]], _determinant(matrix))


def _lines_at(places: NDArray[Any], count: int, beyond: Beyond) -> NDArray[np.intp]:
    """The row or column at each place, of `count` in all. Where nothing lies beyond, that is -1 or `count`."""
    lines: NDArray[np.intp] = np.floor(places).astype(np.intp)
    if beyond == "other end":
        return lines % count
    if beyond == "same":
        return lines.clip(0, count - 1)
    return lines.clip(-1, count)
