"""Finding a sheet's grid.

Each way of dividing the image is weighed, on a scale of log odds. A cut counts for a grid where little
colour runs across it, compared with the other places where it could have fallen. So does art that
repeats from cell to cell. Margins, gutters and unusual sizes have to earn their place.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.analysis.sheets.grids import Grid, grid_cells
from pxl.analysis.sheets.pixel_size import detect_pixel_size
from pxl.color.oklab import Floats
from pxl.color.pixels import packed
from pxl.geometry.mask import Mask
from pxl.semantics.drawing import Pixels

_SMALLEST_CELL = 7
_SMALLEST_SHEET = 24
_WIDEST_MARGIN = 16
_WIDEST_SPACING = 10
_SPILL = 0.08  # How full a gutter may be, against the cells.
_LOW_RANKS = 0.15  # A true cut is mostly among this share of the cleanest places.
_NEAR = (0, 24, 64)  # Steps in a colour channel.
_CONVINCING = 4.0


class _Division(NamedTuple):
    """One way to cut one axis."""

    score: float
    size: int
    cuts: range  # Where the cells begin that have art on both sides.


class _Axis:
    """What is known of each column. Rows are the columns of the transposed image."""

    def __init__(self, colors: NDArray[np.uint32], tones: Pixels) -> None:
        shows = colors != 0
        self.length = colors.shape[1]
        self.filled = np.count_nonzero(shows, axis=0)
        used = self.filled.nonzero()[0]
        self.first, self.end = int(used[0]), int(used[-1]) + 1
        self.inside = slice(self.first + 1, self.end)
        self.usual = float(self.filled[used].mean())
        self.spill = _SPILL * self.usual
        # Pixels that touch one in the column before, and those that also go on in its colour, or nearly.
        self.joined, self.continued = np.zeros((2, self.length))
        touching = shows[:, 1:] & shows[:, :-1]
        self.joined[1:] = np.count_nonzero(touching, axis=0)
        apart = np.zeros_like(touching, np.uint8)
        for one, other in zip(tones[..., 1:], tones[..., :-1]):
            np.maximum(apart, np.maximum(one, other) - np.minimum(one, other), out=apart)
        for most in _NEAR:
            self.continued[1:] += np.count_nonzero(touching & (apart <= most), axis=0) / len(_NEAR)
        self.odds = self._odds()
        self.likeness = cache(self._likeness)
        self._counts: list[int] = self.filled.tolist()  # A list is quicker for the many short sums.
        self._art_end = int((self.filled > self.spill).nonzero()[0][-1]) + 1

    def _odds(self) -> Floats:
        """How much likelier each column's look is at a cut than anywhere."""
        nearby = np.convolve(self.filled, np.ones(33))[16:-16] + 1
        crossing = ((self.continued + self.joined / 4) / nearby)[self.inside]
        ranked = np.sort(crossing)
        low, high = (ranked.searchsorted(crossing, side) / max(1, len(ranked)) for side in ("left", "right"))
        odds = np.zeros(self.length)
        odds[self.inside] = np.log(0.03 + (np.exp(-low / _LOW_RANKS) - np.exp(-high / _LOW_RANKS)) / (high - low))
        return odds

    def _likeness(self, period: int) -> float:
        """The correlation between the art and itself, one cell on."""
        profile = (self.filled + self.continued)[self.first : self.end]
        if len(profile) - period < 3:
            return 0
        one, other = (part - part.sum() / len(part) for part in (profile[period:], profile[:-period]))
        return float(one @ other / (np.sqrt((one @ one) * (other @ other)) + 1e-9))

    def margins(self) -> range:
        return range(min(_WIDEST_MARGIN, int((self.filled > self.spill).argmax())) + 1)

    def has_gap(self) -> bool:
        return bool((self.filled[self.first : self.end] <= self.spill).any())

    def divisions(self, margin: int, spacing: int) -> Iterator[_Division]:
        filled = self._counts
        for size, cost in self._sizes(margin, spacing).items():
            period = size + spacing
            starts = range(margin, self.length - size + 1, period)
            if not starts or starts[-1] + size < self._art_end or not self._has_gutters(margin + size, spacing, period):
                continue
            cuts = range(margin + period * max(1, (self.first - margin) // period + 1), self.end, period)
            cuts = cuts[: max(0, (starts[-1] - cuts.start) // period + 1)]
            score = _roundness(size) - cost
            meets_edge = any(filled[margin::period]) or any(filled[margin + size - 1 :: period])
            if spacing and not meets_edge and not self.length % period:
                score -= 0.5  # Nothing shows that the gutter is not just more of the cell.
            yield _Division(score, size, cuts)

    def best(self, divisions: list[_Division], spacing: int) -> list[_Division]:
        """The few likeliest, once what the art shows at their cuts is added to their scores."""
        scored = [
            _Division(score + self._support(cuts, spacing) if cuts else score, size, cuts)
            for score, size, cuts in divisions
        ]
        return sorted(scored, reverse=True)[:8]

    def _has_gutters(self, first: int, spacing: int, period: int) -> bool:
        for start in range(first, first + spacing):
            gutter = self._counts[start : self.end : period]
            if sum(gutter) > self.spill * len(gutter):
                return False
        return True

    def _support(self, cuts: range, spacing: int) -> float:
        # Art may spill into a gutter, so each is judged where it is cleanest.
        places = np.array(cuts) - np.arange(spacing + 1)[:, None]
        joined, likeness = self.joined[places].min(0), self.likeness(cuts.step)
        support = self.odds[places].max(0).sum()
        support += 1.5 * len(cuts) * likeness
        clean = np.count_nonzero(joined == 0) / len(cuts)
        if clean == 1:
            support += 2 * likeness
        elif clean >= 0.3:  # Cells that stand apart are not also cut through.
            support -= 2 * np.count_nonzero(joined > 0.8 * self.usual)
        if spacing:  # Art that ends abruptly on both sides of a gap shows that the gap is a gutter.
            support += 1.2 * min(
                1, self.filled[places[0]].mean() / self.usual, self.filled[places[-1] - 1].mean() / self.usual
            )
        return float(support)

    def _sizes(self, margin: int, spacing: int) -> dict[int, float]:
        """The cell sizes that fit, each with the cost of the way in which the sheet then ends."""
        sizes = {}
        if not (margin or spacing) and self.end < self.length:  # A canvas with room to spare.
            sizes = dict.fromkeys(range(8, min(129, self.length // 3)), 5.0)
        for after, cost in ((0, 1.0), (spacing, 0.6), (margin + spacing, 0.6), (margin, 0.0)):
            span = self.length - margin - after + spacing
            sizes |= {period - spacing: cost for period in _divisors(span) if period - spacing >= _SMALLEST_CELL}
        return sizes

    def leak(self, profile: Floats, cuts: range) -> float:
        """How much runs across the cuts, against how much runs across any column."""
        return float(profile[cuts].mean() / (profile[self.inside].mean() + 1e-9))


@cache
def _divisors(number: int) -> list[int]:
    return [divisor for divisor in range(1, number + 1) if not number % divisor]


def _roundness(size: int) -> float:
    return 0.9 if size % 16 == 0 else 0.7 if size % 8 == 0 else 0


def _layout_cost(margin: int, spacing: int) -> float:
    cost = (0.6 + 0.1 * margin if margin else 0) + (0.4 + 0.1 * spacing if spacing else 0)
    return cost + (1 if margin and spacing not in (margin, 2 * margin) else 0)


def detect_grid(pixels: Pixels) -> Grid | None:
    """The grid of a sheet whose background is transparent. None for a lone sprite, a scene or loose props."""
    if max(pixels.shape[:2]) < _SMALLEST_SHEET or not pixels[..., 3].any():
        return None
    scale = detect_pixel_size([pixels])
    if scale > 1 and not any(side % scale or side < 12 * scale for side in pixels.shape[:2]):
        native = detect_grid(pixels[::scale, ::scale])
        return native and Grid(*(scale * length for length in native))
    colors = np.where(pixels[..., 3] > 0, packed(pixels), 0)
    tones = np.ascontiguousarray(np.moveaxis(pixels[..., :3], 2, 0))
    across, down = _Axis(colors, tones), _Axis(colors.T, tones.swapaxes(1, 2))
    margins = min(across.margins(), down.margins(), key=len)
    spacings = range(_WIDEST_SPACING + 1 if across.has_gap() or down.has_gap() else 1)
    best, found = _CONVINCING, None
    for margin, spacing in product(margins, spacings):
        columns = list(across.divisions(margin, spacing))
        rows = list(down.divisions(margin, spacing)) if columns else []
        if not rows:
            continue
        for x, y in product(across.best(columns, spacing), down.best(rows, spacing)):
            shape = 1.2 if x.size == y.size else -max(0, max(x.size / y.size, y.size / x.size) - 2)
            score = x.score + y.score + shape - _layout_cost(margin, spacing)
            if score > best and (x.cuts or y.cuts):
                best, found = score, (Grid(x.size, y.size, margin, spacing), x.cuts, y.cuts)
    if found is None:
        return None
    grid, *cuts = found
    if colors.size > limits.CELLS * grid.width * grid.height:
        return None
    divided = [(axis, places) for axis, places in zip((across, down), cuts) if places]
    joined = max(axis.leak(axis.joined, places) for axis, places in divided)
    likeness = max(axis.likeness(places.step) for axis, places in divided)
    # The more the cells touch, the more alike they must be. Loose props can leave a few lanes by chance.
    if joined < 0.7 and likeness > (0.3 + joined / 3 if joined > 0.02 else 0):
        return grid if _holds_figures(colors, grid) else None
    has_seams = max(axis.leak(axis.continued, places) for axis, places in divided) < 0.8
    return grid if joined > 0.4 and has_seams and _is_tileset(colors, grid) else None


def _holds_figures(colors: NDArray[np.uint32], grid: Grid) -> bool:
    """A few large cells, each with things strewn about in it, are no sheet."""
    if colors.size > 32 * grid.width * grid.height:
        return True
    figures = [Mask.of(colors[box.slices] != 0).bits for box in grid_cells(grid, *colors.shape[::-1])]
    solid = [bits.mean() > 0.3 or (bits.any(0).all() and bits.any(1).all()) for bits in figures if bits.size]
    return sum(map(bool, solid)) > len(solid) / 2


def _is_tileset(colors: NDArray[np.uint32], grid: Grid) -> bool:
    """Where cells are packed edge to edge, a tileset has each once, and a scene has the same few many times."""
    cells = [colors[box.slices] for box in grid_cells(grid, *colors.shape[::-1])]
    drawn = [cell.tobytes() for cell in cells if cell.any()]
    is_packed = int(np.count_nonzero(colors)) >= 0.5 * len(drawn) * grid.width * grid.height
    return is_packed and len(drawn) >= 6 and len(set(drawn)) >= 0.6 * len(drawn)
