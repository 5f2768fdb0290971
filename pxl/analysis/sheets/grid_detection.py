"""Finding a sheet's grid.

Each way of dividing the image is weighed, on a scale of log odds. A cut counts for a grid where little
colour runs across it, compared with the other places where it could have fallen. So does art that
repeats from cell to cell. Margins, gutters and unusual sizes have to earn their place.
"""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate, product, takewhile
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
_CONVINCING = 4.5
_LIKELY, _SURE = 12, 20  # Of a grid's score, with how well its cells repeat.
_CLEAR_LEAD = 1.0
_MOST_LINES = 256  # That are compared for repeats.


class _Division(NamedTuple):
    """One way to cut one axis."""

    score: float
    size: int
    cuts: range  # Where the cells begin that have art on both sides.


class _Candidate(NamedTuple):
    score: float
    grid: Grid
    column_cuts: range
    row_cuts: range


class GridGuess(NamedTuple):
    grid: Grid
    is_sure: bool  # The evidence is strong, and no grid that parts the art in another way comes near it.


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
        self._repeats = _repeats(colors)
        self.peak = cache(self._peak)
        self.likeness = cache(self._likeness)
        self._counts: list[int] = self.filled.tolist()  # A list is quicker for the many short sums.
        self._filled_before = [0, *accumulate(self._counts)]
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

    def _peak(self, period: int) -> float:
        """How much better the art's edges match one cell on than at distances near that, and than one pixel off."""
        reach, own = max(2, period // 4), self._repeats[period]
        above_nearby = own - self._repeats[max(1, period - reach) : period + reach + 1].mean()
        above_beside = own - self._repeats[period - 1 : period + 2 : 2].max()
        # Both are capped, since two cells on may match far better still.
        return float(min(above_nearby, 0.15) + np.clip(above_beside, -0.05, 0.05))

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
        """The weights were fitted to sheets that were laid out from real sprites."""
        # Art may spill into a gutter, so each is judged where it is cleanest.
        places = np.array(cuts) - np.arange(spacing + 1)[:, None]
        count = len(self.parts(cuts))  # Several cuts in one empty gap say no more than one.
        is_clean = not self.joined[places].min(0).any()
        leak = self.continued[places].min(0).mean() / (self.continued[self.inside].mean() + 1e-9)
        support = count * 1.4 * (self.odds[places].max(0).mean() + 1)
        support += np.sqrt(count) * (15 * self.peak(cuts.step) - 5 * np.sqrt(leak))
        support += 1.5 * is_clean + 0.6 * self.likeness(cuts.step)
        if spacing:  # Art that ends abruptly on both sides of a gap shows that the gap is a gutter.
            support += 1.2 * min(
                1, self.filled[places[0]].mean() / self.usual, self.filled[places[-1] - 1].mean() / self.usual
            )
        return float(support)

    def _sizes(self, margin: int, spacing: int) -> dict[int, float]:
        """The cell sizes that fit, each with the cost of the way in which the sheet then ends."""
        sizes = {}
        if not (margin or spacing) and self.end < self.length:  # A canvas with room to spare.
            is_padded = self.length.bit_count() == 1  # To a power of two, which says nothing of the cells.
            largest = self.length if is_padded else self.length // 3
            sizes = dict.fromkeys(range(8, min(129, largest)), 0.5 if is_padded else 5.0)
        for after, cost in ((0, 1.0), (spacing, 0.6), (margin + spacing, 0.6), (margin, 0.0)):
            span = self.length - margin - after + spacing
            sizes |= {period - spacing: cost for period in _divisors(span) if period - spacing >= _SMALLEST_CELL}
        return sizes

    def parts(self, cuts: range) -> set[int]:
        """The amounts of art before the cuts. Cuts that differ only within empty margins give the same ones."""
        return set(self._filled_before[cuts.start : cuts.stop : cuts.step])

    def leak(self, profile: Floats, cuts: range) -> float:
        """How much runs across the cuts, against how much runs across any column."""
        return float(profile[cuts].mean() / (profile[self.inside].mean() + 1e-9))


def _repeats(colors: NDArray[np.uint32]) -> Floats:
    """For each distance along a row, the share of the edges that meet an edge there, whatever their colours."""
    lines = np.flatnonzero(colors.any(axis=1))
    lines = lines[:: len(lines) // _MOST_LINES + 1]
    sample, length = colors[lines], colors.shape[1]
    edges = np.concatenate([sample != np.roll(sample, 1, axis=1), sample != colors[lines - 1]])
    spectrum = np.fft.rfft(edges, 2 * length)
    matches = np.fft.irfft((np.abs(spectrum) ** 2).sum(0))[:length].round()
    # Of the edges that have art so far before them, and those that have it so far after them, the fewer count.
    counts = np.trim_zeros(edges.sum(0))
    possible = np.minimum(counts.cumsum(), counts[::-1].cumsum())[::-1]
    shares: Floats = np.zeros(length)
    shares[: len(possible)] = matches[: len(possible)] / (possible + 10)
    return shares


@cache
def _divisors(number: int) -> list[int]:
    return [divisor for divisor in range(1, number + 1) if not number % divisor]


def _roundness(size: int) -> float:
    return 0.9 if size % 16 == 0 else 0.7 if size % 8 == 0 else 0


def _layout_cost(margin: int, spacing: int) -> float:
    cost = (0.6 + 0.1 * margin if margin else 0) + (0.4 + 0.1 * spacing if spacing else 0)
    return cost + (1 if margin and spacing not in (margin, 2 * margin) else 0)


def detect_grid(pixels: Pixels) -> Grid | None:
    """The likeliest grid, however near its rivals come."""
    guess = guess_grid(pixels)
    return guess.grid if guess else None


def guess_grid(pixels: Pixels) -> GridGuess | None:
    """The grid of a sheet whose background is transparent. None for a lone sprite, a scene or loose props."""
    if max(pixels.shape[:2]) < _SMALLEST_SHEET or not pixels[..., 3].any():
        return None
    scale = detect_pixel_size([pixels])
    if scale > 1 and not any(side % scale or side < 12 * scale for side in pixels.shape[:2]):
        native = guess_grid(pixels[::scale, ::scale])
        return native and native._replace(grid=Grid(*(scale * length for length in native.grid)))
    colors = np.where(pixels[..., 3] > 0, packed(pixels), 0)
    tones = np.ascontiguousarray(np.moveaxis(pixels[..., :3], 2, 0))
    across, down = _Axis(colors, tones), _Axis(colors.T, tones.swapaxes(1, 2))
    candidates = sorted(_candidates(across, down), key=lambda candidate: -candidate.score)
    if not candidates or candidates[0].score <= _CONVINCING:
        return None
    best = candidates[0]
    # Loose props leave clean lanes by chance, but they do not repeat.
    divided = [(axis, cuts) for axis, cuts in ((across, best.column_cuts), (down, best.row_cuts)) if cuts]
    strength = best.score + 100 * max(axis.peak(cuts.step) for axis, cuts in divided)
    if strength < _LIKELY or not _is_plausible(best.grid, colors, divided):
        return None
    parts = across.parts(best.column_cuts), down.parts(best.row_cuts)
    close = takewhile(lambda rival: rival.score > best.score - _CLEAR_LEAD, candidates)
    is_sure = all((across.parts(rival.column_cuts), down.parts(rival.row_cuts)) == parts for rival in close)
    return GridGuess(best.grid, is_sure and strength >= _SURE)


def _candidates(across: _Axis, down: _Axis) -> Iterator[_Candidate]:
    margins = min(across.margins(), down.margins(), key=len)
    spacings = range(_WIDEST_SPACING + 1 if across.has_gap() or down.has_gap() else 1)
    for margin, spacing in product(margins, spacings):
        columns = list(across.divisions(margin, spacing))
        rows = list(down.divisions(margin, spacing)) if columns else []
        if not rows:
            continue
        for x, y in product(across.best(columns, spacing), down.best(rows, spacing)):
            shape = 1.2 if x.size == y.size else -max(0, max(x.size / y.size, y.size / x.size) - 2)
            score = x.score + y.score + shape - _layout_cost(margin, spacing)
            if x.cuts or y.cuts:
                yield _Candidate(score, Grid(x.size, y.size, margin, spacing), x.cuts, y.cuts)


def _is_plausible(grid: Grid, colors: NDArray[np.uint32], divided: list[tuple[_Axis, range]]) -> bool:
    """Whether this is a sheet at all."""
    if colors.size > limits.CELLS * grid.width * grid.height:
        return False
    joined = max(axis.leak(axis.joined, places) for axis, places in divided)
    likeness = max(axis.likeness(places.step) for axis, places in divided)
    # The more the cells touch, the more alike they must be. Loose props can leave a few lanes by chance.
    if joined < 0.7 and likeness > (0.3 + joined / 3 if joined > 0.02 else 0):
        return _holds_figures(colors, grid)
    has_seams = max(axis.leak(axis.continued, places) for axis, places in divided) < 0.8
    return joined > 0.4 and has_seams and _is_tileset(colors, grid)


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
