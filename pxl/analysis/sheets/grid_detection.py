"""Finding a sheet's grid.

Each possible grid gets a score in log odds. A cut is a line between cells, and it raises the score if less colour runs
across it than across other lines. Art that repeats from cell to cell raises it too. Margins, gutters and unusual sizes
lower it. The weights in the scores were fitted to sheets that were laid out from real sprites.
"""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.analysis.sheets.grids import Grid, grid_cells
from pxl.analysis.sheets.pixel_size import detect_pixel_size
from pxl.color.oklab import Floats
from pxl.color.pixels import packed
from pxl.geometry.mask import Bits, Mask
from pxl.semantics.drawing import Pixels

_SMALLEST_CELL = 7
_SMALLEST_SHEET = 24
_WIDEST_MARGIN = 16
_WIDEST_SPACING = 10
_SPILL = 0.08  # A gutter may have this share of the painted pixels of an average column.
_DECAY_SCALE = 0.15  # A true cut is mostly among this share of the cleanest places.
_TOUCH_WEIGHT = 0.25  # Paint that touches across a cut counts this much, and colour that continues counts 1 more.
_COLOR_TOLERANCES = (0, 24, 64)  # Colours count as alike at each of these differences in a channel.
_NEARBY = 16  # A column is compared with this many columns on each side.
_DIVISIONS_KEPT = 8
_PADDED_CELL_SIZES = range(8, 129)
_MOST_LINES = 256  # Only this many lines are compared for repeats.
_SMALLEST_ENLARGED = 12  # An enlarged sheet is reduced only if this many blocks are left on each side.

_CONVINCING = 4.5  # The best grid must score more than this.
_CLEAR_LEAD = 1.0  # A rival whose score is within this of the best makes the guess unsure.
_REPEAT_WEIGHT = 100  # A grid's strength is its score, plus this many times how well its cells repeat.
_LIKELY_STRENGTH = 12
_SURE_STRENGTH = 20

# A leak is how much runs across the cuts, as a share of what runs across an average column.
_MOST_FIGURE_LEAK = 0.7
_NEGLIGIBLE_LEAK = 0.02
_LEAST_CORRELATION = 0.3
_LEAST_TILE_LEAK = 0.4
_MOST_SEAM_LEAK = 0.8
_FEW_CELLS = 32
_LEAST_SOLID_SHARE = 0.3
_FEWEST_TILES = 6
_LEAST_DISTINCT_TILES = 0.6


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
    is_sure: bool  # The evidence is strong, and no grid that divides the art in another way scores nearly as well.


class _Axis:
    """Measurements of each column of an image. For rows, it is given the transposed image."""

    def __init__(self, colors: NDArray[np.uint32], rgb_planes: Pixels) -> None:
        is_painted = colors != 0
        self.length = colors.shape[1]
        self.filled = np.count_nonzero(is_painted, axis=0)  # The number of painted pixels in each column.
        used = np.flatnonzero(self.filled)
        self._painted_start = int(used[0])
        self._painted_end = int(used[-1]) + 1
        # A cut lies at the left of its column. At these columns, it would have painted pixels on both sides.
        self._cuttable = slice(self._painted_start + 1, self._painted_end)
        self.mean_filled = float(self.filled[used].mean())
        self._most_in_gutter = _SPILL * self.mean_filled  # A gutter's column has at most this many painted pixels.
        # `touching` counts each column's pixels with paint on their left, and `continuing` those with a like colour.
        self.touching, self.continuing = _crossings(is_painted, rgb_planes)
        self._log_odds = self._cut_log_odds()
        self._edge_repeats = _edge_repeats(colors)
        self.repeat_peak = cache(self._repeat_peak)
        self.correlation = cache(self._correlation)
        self._filled_list: list[int] = self.filled.tolist()  # A list is quicker for the many short sums.
        self._filled_before = [0, *accumulate(self._filled_list)]
        # The art is the painted columns, without those that hold only a few pixels that spill into a margin.
        art_columns = np.flatnonzero(self.filled > self._most_in_gutter)
        self._art_start = int(art_columns[0])
        self._art_end = int(art_columns[-1]) + 1

    def _cut_log_odds(self) -> Floats:
        """Return the log odds that each column begins a cell, from its rank by how much art runs into it."""
        window_sums = np.convolve(self.filled, np.ones(2 * _NEARBY + 1))[_NEARBY:-_NEARBY]  # One for each column.
        filled_nearby = window_sums + 1  # The 1 prevents a division by zero.
        crossing = (self.continuing + _TOUCH_WEIGHT * self.touching) / filled_nearby
        crossing = crossing[self._cuttable]
        # Equal columns share a range of ranks, which run from 0 to 1.
        ranked = np.sort(crossing)
        low_rank = ranked.searchsorted(crossing, "left") / max(1, len(ranked))
        high_rank = ranked.searchsorted(crossing, "right") / max(1, len(ranked))
        # The share of true cuts that rank above a given rank falls off exponentially.
        share_in_range = np.exp(-low_rank / _DECAY_SCALE) - np.exp(-high_rank / _DECAY_SCALE)
        density = share_in_range / (high_rank - low_rank)
        log_odds = np.zeros(self.length)
        log_odds[self._cuttable] = np.log(0.03 + density)  # The addition limits what a single bad cut can cost.
        return log_odds

    def _correlation(self, period: int) -> float:
        """Return the correlation between the columns and the columns one period later."""
        profile = (self.filled + self.continuing)[self._painted_start : self._painted_end]
        if len(profile) - period < 3:  # Too few columns overlap.
            return 0
        later = profile[period:] - profile[period:].mean()
        earlier = profile[:-period] - profile[:-period].mean()
        return float(later @ earlier / (np.sqrt((later @ later) * (earlier @ earlier)) + 1e-9))

    def _repeat_peak(self, period: int) -> float:
        """Return how much better the art's edges repeat at this period than at similar periods."""
        repeats = self._edge_repeats
        reach = max(2, period // 4)
        nearby = repeats[max(1, period - reach) : period + reach + 1]
        one_pixel_off = repeats[period - 1 : period + 2 : 2]  # These are the values at period - 1 and period + 1.
        lead_over_nearby = repeats[period] - nearby.mean()
        lead_over_adjacent = repeats[period] - one_pixel_off.max()
        # Both are capped, since twice the true period may repeat far better still.
        return float(min(lead_over_nearby, 0.15) + np.clip(lead_over_adjacent, -0.05, 0.05))

    def widest_margin(self) -> int:
        return min(_WIDEST_MARGIN, self._art_start)

    def has_gap(self) -> bool:
        return bool((self.filled[self._painted_start : self._painted_end] <= self._most_in_gutter).any())

    def divisions(self, margin: int, spacing: int) -> Iterator[_Division]:
        """Yield each division whose cells cover the art and whose gutters are empty, scored by its sizes alone."""
        filled = self._filled_list
        for size, cost in self._cell_sizes(margin, spacing).items():
            period = size + spacing
            starts = range(margin, self.length - size + 1, period)
            covers_art = bool(starts) and starts[-1] + size >= self._art_end
            if not covers_art or not self._are_gutters_empty(margin + size, spacing, period):
                continue
            first_cell_with_art = max(0, (self._painted_start - margin) // period)
            first_cut = margin + period * (first_cell_with_art + 1)
            last_painted_column = self._painted_end - 1
            last_cut = min(starts[-1], last_painted_column)  # A cut begins a cell, and has paint after it.
            cuts = range(first_cut, last_cut + 1, period)
            score = _round_size_bonus(size) - cost
            first_columns, last_columns = slice(margin, None, period), slice(margin + size - 1, None, period)
            art_meets_cell_edge = any(filled[first_columns]) or any(filled[last_columns])
            if spacing and not art_meets_cell_edge and self.length % period == 0:
                score -= 0.5  # The gutter could just as well be part of the cell.
            yield _Division(score, size, cuts)

    def best(self, divisions: list[_Division], spacing: int) -> list[_Division]:
        """Add the evidence at their cuts to the divisions' scores, and return the best few."""
        scored = []
        for score, size, cuts in divisions:
            evidence = self._evidence(cuts, spacing) if cuts else 0
            scored.append(_Division(score + evidence, size, cuts))
        return sorted(scored, reverse=True)[:_DIVISIONS_KEPT]

    def _are_gutters_empty(self, first: int, spacing: int, period: int) -> bool:
        for start in range(first, first + spacing):
            gutter = self._filled_list[start : self._painted_end : period]  # This is one column of every gutter.
            if sum(gutter) > self._most_in_gutter * len(gutter):
                return False
        return True

    def _evidence(self, cuts: range, spacing: int) -> float:
        """Return how strongly the art suggests these cuts, as a weighted sum of measurements."""
        # Art may spill into a gutter, so each cut is judged at the best of its gutter's columns.
        columns = np.array(cuts) - np.arange(spacing + 1)[:, None]  # Row n has the places n pixels before the cuts.
        log_odds = self._log_odds[columns].max(axis=0).mean()
        continuing_at_cuts = self.continuing[columns].min(axis=0)
        continuing_on_average = self.continuing[self._cuttable].mean()
        leak = continuing_at_cuts.mean() / (continuing_on_average + 1e-9)
        is_clean = not self.touching[columns].min(axis=0).any()
        count = len(self.pixel_counts_before(cuts))  # Several cuts in one empty gap count as one.

        evidence = count * 1.4 * (log_odds + 1)  # The numbers in this sum are weights fitted to real sheets.
        evidence += np.sqrt(count) * (15 * self.repeat_peak(cuts.step) - 5 * np.sqrt(leak))
        evidence += (1.5 if is_clean else 0) + 0.6 * self.correlation(cuts.step)
        if spacing:  # Art that ends abruptly on both sides of a gap shows that the gap is a gutter.
            filled_after = self.filled[columns[0]].mean() / self.mean_filled
            filled_before = self.filled[columns[-1] - 1].mean() / self.mean_filled
            evidence += 1.2 * min(1, filled_after, filled_before)
        return float(evidence)

    def _cell_sizes(self, margin: int, spacing: int) -> dict[int, float]:
        """Return the cell sizes that fit, each with a cost for the space that it leaves after the last cell."""
        costs = {}
        has_spare_room = self._painted_end < self.length
        if has_spare_room and not (margin or spacing):
            # A length that is a power of two may be padding, and so says nothing about the cells.
            is_power_of_two = self.length.bit_count() == 1
            size_limit = self.length if is_power_of_two else self.length // 3  # Otherwise, over three cells must fit.
            cost = 0.5 if is_power_of_two else 5.0
            costs = {size: cost for size in _PADDED_CELL_SIZES if size < size_limit}
        # The cheapest space comes last, so that it replaces a higher cost for the same size.
        for space_after, cost in ((0, 1.0), (spacing, 0.6), (margin + spacing, 0.6), (margin, 0.0)):
            all_periods = self.length - margin - space_after + spacing  # The last cell is given a gutter too.
            for period in _divisors(all_periods):
                if period - spacing >= _SMALLEST_CELL:
                    costs[period - spacing] = cost
        return costs

    def pixel_counts_before(self, cuts: range) -> set[int]:
        """Return how many painted pixels lie before each cut. Cuts that divide the art alike give the same set."""
        return set(self._filled_before[cuts.start : cuts.stop : cuts.step])

    def leak(self, crossings: Floats, cuts: range) -> float:
        """Return how much runs across the cuts, as a share of what runs across an average column."""
        return float(crossings[cuts].mean() / (crossings[self._cuttable].mean() + 1e-9))


def _crossings(is_painted: Bits, rgb_planes: Pixels) -> tuple[Floats, Floats]:
    """Count each column's pixels that touch a pixel in the column before, and those that also continue its colour."""
    touching, continuing = np.zeros((2, is_painted.shape[1]))
    touches = is_painted[:, 1:] & is_painted[:, :-1]
    touching[1:] = np.count_nonzero(touches, axis=0)
    difference = np.zeros_like(touches, np.uint8)  # The largest difference in any channel.
    for plane in rgb_planes:
        left, right = plane[:, :-1], plane[:, 1:]
        # The bytes are unsigned, so the smaller is subtracted from the larger.
        channel_difference = np.maximum(left, right) - np.minimum(left, right)
        difference = np.maximum(difference, channel_difference)
    for tolerance in _COLOR_TOLERANCES:
        continuing[1:] += np.count_nonzero(touches & (difference <= tolerance), axis=0) / len(_COLOR_TOLERANCES)
    return touching, continuing


def _edge_repeats(colors: NDArray[np.uint32]) -> Floats:
    """Return, for each distance along a row, the share of the edges that have another edge at that distance."""
    length = colors.shape[1]
    rows = np.flatnonzero(colors.any(axis=1))
    rows = rows[:: len(rows) // _MOST_LINES + 1]  # Keep at most _MOST_LINES of the painted rows, evenly spaced.
    sample = colors[rows]
    differs_from_left = sample != np.roll(sample, 1, axis=1)
    differs_from_above = sample != colors[rows - 1]
    edges = np.concatenate([differs_from_left, differs_from_above])
    # The inverse transform of the power spectrum is the autocorrelation: the number of matches at each distance.
    padded_length = 2 * length  # The padding keeps a row's end from wrapping round to match its start.
    power = np.abs(np.fft.rfft(edges, padded_length)) ** 2
    matches = np.fft.irfft(power.sum(axis=0))[:length].round()
    # An edge can match at distance d only if it is at least d from the art's end. Index d counts those edges.
    edges_by_column = np.trim_zeros(edges.sum(axis=0))
    far_from_right = edges_by_column.cumsum()[::-1]
    edges_before = edges_by_column.cumsum() - edges_by_column
    far_from_left = edges_by_column.sum() - edges_before
    possible = np.minimum(far_from_right, far_from_left)
    shares: Floats = np.zeros(length)
    shares[: len(possible)] = matches[: len(possible)] / (possible + 10)  # The addition discounts a few lucky matches.
    return shares


@cache
def _divisors(number: int) -> list[int]:
    return [divisor for divisor in range(1, number + 1) if number % divisor == 0]


def _round_size_bonus(size: int) -> float:
    if size % 16 == 0:
        return 0.9
    return 0.7 if size % 8 == 0 else 0


def _shape_bonus(width: int, height: int) -> float:
    """Square cells get a bonus, and cells more than twice as long as they are wide get a penalty."""
    if width == height:
        return 1.2
    elongation = max(width / height, height / width)
    return -max(0, elongation - 2)


def _layout_cost(margin: int, spacing: int) -> float:
    cost = 0.0
    if margin:
        cost += 0.6 + 0.1 * margin
    if spacing:
        cost += 0.4 + 0.1 * spacing
    if margin and spacing not in (margin, 2 * margin):  # Padding around each cell would give one of these spacings.
        cost += 1
    return cost


def detect_grid(pixels: Pixels) -> Grid | None:
    """Return the likeliest grid, even if another is nearly as likely."""
    guess = guess_grid(pixels)
    return guess.grid if guess else None


def guess_grid(pixels: Pixels) -> GridGuess | None:
    """Guess the grid of a sheet with a transparent background. Return None for one sprite, a scene or loose props."""
    sides = pixels.shape[:2]
    if max(sides) < _SMALLEST_SHEET or not pixels[..., 3].any():
        return None
    scale = detect_pixel_size([pixels])
    is_enlarged = scale > 1 and all(side % scale == 0 and side >= _SMALLEST_ENLARGED * scale for side in sides)
    if not is_enlarged:
        return _guess_native_grid(pixels)
    guess = guess_grid(pixels[::scale, ::scale])
    if not guess:
        return None
    width, height, margin, spacing = (scale * length for length in guess.grid)
    return GridGuess(Grid(width, height, margin, spacing), guess.is_sure)


def _guess_native_grid(pixels: Pixels) -> GridGuess | None:
    """Do the work of `guess_grid` for art that is not enlarged."""
    colors = np.where(pixels[..., 3] > 0, packed(pixels), 0)
    rgb_planes = np.ascontiguousarray(np.moveaxis(pixels[..., :3], 2, 0))  # It is indexed [channel, y, x].
    across = _Axis(colors, rgb_planes)
    down = _Axis(colors.T, rgb_planes.swapaxes(1, 2))
    candidates = sorted(_candidates(across, down), key=lambda candidate: -candidate.score)
    if not candidates or candidates[0].score <= _CONVINCING:
        return None
    best = candidates[0]
    both_axes = [(across, best.column_cuts), (down, best.row_cuts)]
    cut_axes = [(axis, cuts) for axis, cuts in both_axes if cuts]
    # Scattered objects may leave empty rows and columns by chance, so art that repeats counts as stronger evidence.
    strength = best.score + _REPEAT_WEIGHT * max(axis.repeat_peak(cuts.step) for axis, cuts in cut_axes)
    if strength < _LIKELY_STRENGTH or not _is_sheet(best.grid, colors, cut_axes):
        return None

    def division_of_art(candidate: _Candidate) -> tuple[set[int], set[int]]:
        """Return a value that is equal for grids that divide the painted pixels in the same way."""
        return across.pixel_counts_before(candidate.column_cuts), down.pixel_counts_before(candidate.row_cuts)

    rivals = [candidate for candidate in candidates if candidate.score > best.score - _CLEAR_LEAD]
    rivals_agree = all(division_of_art(rival) == division_of_art(best) for rival in rivals)
    return GridGuess(best.grid, is_sure=rivals_agree and strength >= _SURE_STRENGTH)


def _candidates(across: _Axis, down: _Axis) -> Iterator[_Candidate]:
    """Yield the best few grids for each possible margin and spacing."""
    widest_margin = min(across.widest_margin(), down.widest_margin())
    widest_spacing = _WIDEST_SPACING if across.has_gap() or down.has_gap() else 0
    for margin, spacing in product(range(widest_margin + 1), range(widest_spacing + 1)):
        column_divisions = list(across.divisions(margin, spacing))
        if not column_divisions:
            continue
        row_divisions = list(down.divisions(margin, spacing))
        if not row_divisions:
            continue
        for columns, rows in product(across.best(column_divisions, spacing), down.best(row_divisions, spacing)):
            if columns.cuts or rows.cuts:
                score = columns.score + rows.score + _shape_bonus(columns.size, rows.size)
                score -= _layout_cost(margin, spacing)
                yield _Candidate(score, Grid(columns.size, rows.size, margin, spacing), columns.cuts, rows.cuts)


def _is_sheet(grid: Grid, colors: NDArray[np.uint32], cut_axes: list[tuple[_Axis, range]]) -> bool:
    """Return whether this grid cuts the image into separate figures, or into the tiles of a tile set."""
    if _cell_count(colors, grid) > limits.CELLS:
        return False
    # A leak is how much runs across the cuts. Here it is paint of any colour, so it says how much the cells touch.
    contact = max(axis.leak(axis.touching, cuts) for axis, cuts in cut_axes)
    correlation = max(axis.correlation(cuts.step) for axis, cuts in cut_axes)
    # The more the cells touch, the more alike they must be to count as figures.
    needed_correlation = 0 if contact <= _NEGLIGIBLE_LEAK else _LEAST_CORRELATION + contact / 3
    if contact < _MOST_FIGURE_LEAK and correlation > needed_correlation:
        return _holds_figures(colors, grid)
    # Tiles touch each other, but their colours do not continue across the cuts.
    color_continuity = max(axis.leak(axis.continuing, cuts) for axis, cuts in cut_axes)
    return contact > _LEAST_TILE_LEAK and color_continuity < _MOST_SEAM_LEAK and _is_tileset(colors, grid)


def _cell_count(colors: NDArray[np.uint32], grid: Grid) -> float:
    return colors.size / (grid.width * grid.height)


def _painted_cells(colors: NDArray[np.uint32], grid: Grid) -> list[NDArray[np.uint32]]:
    height, width = colors.shape
    cells = [colors[box.slices] for box in grid_cells(grid, width, height)]
    return [cell for cell in cells if cell.any()]


def _holds_figures(colors: NDArray[np.uint32], grid: Grid) -> bool:
    """Return False if there are only a few cells, and at least half of them hold scattered things."""
    if _cell_count(colors, grid) > _FEW_CELLS:
        return True
    cells = _painted_cells(colors, grid)
    solid_count = 0
    for cell in cells:
        art = Mask.of(cell != 0).bits  # It is cropped to the painted pixels.
        has_no_gap = art.any(axis=0).all() and art.any(axis=1).all()
        if has_no_gap or art.mean() > _LEAST_SOLID_SHARE:
            solid_count += 1
    return solid_count > len(cells) / 2


def _is_tileset(colors: NDArray[np.uint32], grid: Grid) -> bool:
    """Return whether the cells are well filled and mostly distinct. A scene repeats the same few tiles."""
    tiles = [cell.tobytes() for cell in _painted_cells(colors, grid)]
    is_half_filled = int(np.count_nonzero(colors)) >= len(tiles) * grid.width * grid.height / 2
    return is_half_filled and len(tiles) >= _FEWEST_TILES and len(set(tiles)) >= _LEAST_DISTINCT_TILES * len(tiles)
