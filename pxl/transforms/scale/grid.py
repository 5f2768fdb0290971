"""Choosing which rows and columns to merge or to double, as an artist drops the dullest lines."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Bits, framed
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.layers import FAR
from pxl.transforms.scale.neighbours import Floats

Picks = tuple[int, ...]
Pin = tuple[float, int]  # A place in the source, and the edge of the result that it must become.

# Against 1 for a feature that a merge wipes out: an edge that it blurs, a line that lies a pixel from its even place,
# and a line that takes more or less than its share.
_STEP, _DRIFT, _UNEVEN = 0.35, 0.3, 0.6
_OFF_MIDDLE = 0.4  # The pull of a pick towards the middle of its line.
_TEXTURE = 5  # Colours this near make no contrast worth keeping.
_FARTHEST = 6  # No two picks are further apart.
_SLIVER = 0.3  # A line that reaches no further than this into a block is not picked for it.
_WIDEST_PATCH = 10
_GROWTH = 0.6  # How far an outline may move into the margin, besides rounding.
_MOSTLY = 0.7  # A figure counts as mirrored when this share of it is.


class Axis(NamedTuple):
    """Line i of the result shows the source from `edges[i]` to `edges[i + 1]`, which may lie off its canvas."""

    edges: Floats
    old: int
    mirror: tuple[int, int] | None = None  # Twice the place of the figure's middle, before and after.
    picks: NDArray[np.intp] | None = None  # The source line that has the most say in the colours of each line.

    @classmethod
    def even(cls, old: int, new: int) -> "Axis":
        return cls(np.append(np.arange(new) * (old / new), old), old)

    @classmethod
    def of_picks(cls, picks: Picks, old: int) -> "Axis":
        """Each line shows its pick, and half of what is dropped on either side."""
        edges = [0, *((one + other + 1) / 2 for one, other in pairwise(picks)), old]
        return cls(np.array(edges, float), old, picks=np.array(picks))


def telling_columns(colors: NDArray[np.intp], count: int) -> Picks | None:
    """The columns of a small patch that keep the most of its changes of colour. None, if even ones will do."""
    if not 1 < count < colors.shape[1] <= _WIDEST_PATCH:
        return None
    return _telling(tuple(map(tuple, colors.T.tolist())), count)


@lru_cache(maxsize=256)
def _telling(columns: tuple[tuple[int, ...], ...], count: int) -> Picks | None:
    """Each detail is fitted to several grids."""
    width = len(columns)
    padded = framed(np.array(columns), -1)
    changes = (padded[:, None] != padded).sum(2).tolist()

    def merit(picks: Picks) -> float:
        kept = sum(changes[one + 1][other + 1] for one, other in pairwise((-1, *picks, width)))
        return float(kept - sum(((pick + 0.5) * count / width - line - 0.5) ** 2 for line, pick in enumerate(picks)))

    options = list(combinations(range(width), count))
    if columns == columns[::-1]:
        options = [picks for picks in options if all(columns[a] == columns[b] for a, b in zip(picks, picks[::-1]))]
    return max(options, key=lambda picks: round(merit(picks), 6), default=None)


class Lines:
    """The columns (axis 0) or rows (axis 1) of a figure, and what it would cost to merge or to double each."""

    def __init__(self, figure: Figure, axis: int) -> None:
        layers, self.axis = figure.layers, axis
        image, core, weights = layers.image, figure.core, figure.importance
        if axis:
            image, core, weights = image.T, core.T, weights.T
        self.old = image.shape[1]
        self.span = _span(image >= 0, (0, self.old))
        self.core_span = _span(core, self.span)
        own = layers.color_id.astype(np.int16)[image]
        colors = framed(np.where(core, own, layers.color_id[-1].item()), layers.color_id[-1])[1:-1]
        steps = np.minimum(layers.distance, FAR // 2).astype(np.int16)[colors[:, :-1], colors[:, 1:]]
        thin = np.minimum(steps[:, :-1], steps[:, 1:])  # What a pixel has that neither neighbour has.
        self._colors, self._weights = own, weights
        self._steps = np.minimum(np.maximum(layers.distance - _TEXTURE, 0), FAR // 2)
        both = np.maximum(weights[:, :-1], weights[:, 1:])
        blurred, wiped_out = (both * steps[:, 1:-1]).sum(0), (both * np.minimum(thin[:, :-1], thin[:, 1:])).sum(0)
        self.merging: Floats = _STEP * blurred + wiped_out  # Of each line with the next.
        self.doubling: Floats = (weights * thin).sum(0).astype(float)
        mass = core.sum(0)
        self.pull: Floats = _DRIFT * FAR * (mass + 0.3 * mass.max() + 1)  # Towards each line's even place.
        self._solved: dict[tuple[int, int, int, bool], list[float]] = {}
        self.twice_middle = _mirror_of(np.where(image >= 0, own, -1), self.span, is_strict=bool(axis))

    def options(self, new: int) -> list[Axis]:
        """The axes worth trying, the plainest first."""
        zoom, (first, last) = new / self.old, self.span
        placings = self._placings(new)
        placings.sort(key=lambda pins: round(abs(pins[0][1] - first * zoom) + abs(pins[-1][1] - last * zoom), 6))
        axes = (self._through(new, pins, snaps=snaps) for pins in placings for snaps in (True, False))
        found: dict[bytes, Axis] = {axis.edges.tobytes(): axis for axis in axes}
        # The even grid keeps everything in its true place, but may not keep the figure's middle or its ground.
        end, line = next(pin for pin in placings[0] if pin[0] >= self.core_span[1])
        is_centred = self.twice_middle == self.old
        if abs(end * zoom - line) <= 0.4 if self.axis else is_centred or not self.twice_middle:
            even = Axis.even(self.old, new)._replace(mirror=(self.old, new) if is_centred else None)
            found.setdefault(even.edges.tobytes(), even)
        return list(found.values())

    def picked(self, axis: Axis) -> Axis:
        """With one source line picked from each of its lines, so that the picks keep the most of the contrast."""
        edges = axis.edges.round(6).tolist()
        if not 1 < self.old / (len(edges) - 1) <= _FARTHEST / 2:
            return axis
        contrasts, pull = self._contrasts, self.pull.tolist()
        trail: list[dict[int, tuple[float, int]]] = [{-_FARTHEST: (0, 0)}]
        for start, end in pairwise(edges):
            options = {}
            for line in range(
                math.floor(start + _SLIVER), max(math.floor(start + _SLIVER) + 1, math.ceil(end - _SLIVER))
            ):
                off_middle = _OFF_MIDDLE * pull[min(max(line, 0), self.old - 1)] * (line + 0.5 - (start + end) / 2) ** 2
                gain, last = max(
                    [(so_far + contrasts.get((last, line), 0), last) for last, (so_far, _) in trail[-1].items()]
                )
                options[line] = gain - round(off_middle), last
            trail.append(options)
        backwards = [max(trail[-1], key=trail[-1].__getitem__)]
        for options in reversed(trail[2:]):
            backwards.append(options[backwards[-1]][1])
        picks = np.array(backwards[::-1])
        if axis.mirror:
            for line in range((axis.mirror[1] + 1) // 2, min(len(picks), axis.mirror[1])):
                opposite = axis.mirror[0] - 1 - picks[axis.mirror[1] - 1 - line]
                picks[line] = opposite if edges[line] - 1 < opposite < edges[line + 1] else picks[line]
        return axis._replace(picks=picks)

    @cached_property
    def _contrasts(self) -> dict[tuple[int, int], float]:
        """How much each line differs from each of the next few."""
        found: dict[tuple[int, int], float] = {}
        for gap in range(1, min(_FARTHEST, self.old)):
            steps = self._steps[self._colors[:, :-gap], self._colors[:, gap:]]
            sums = (steps * np.maximum(self._weights[:, :-gap], self._weights[:, gap:])).sum(0)
            found |= {(line, line + gap): total for line, total in enumerate(sums.tolist())}
        return found

    def following(self, earlier: Axis, moved: int, aim: float, neck: int) -> tuple[Axis, int] | None:
        """An earlier frame's axis for a figure that has `moved`, and its shift in the result, which is near `aim`.

        Rows below the `neck` are chosen anew, so that the feet stand on the ground.
        """
        new, (first, last) = len(earlier.edges) - 1, self.span
        step = self.old / new
        shifts = sorted({math.floor(aim), math.ceil(aim)}, key=lambda shift: (abs(shift - aim), -abs(shift)))
        found: list[tuple[float, int, Axis, int]] = []
        for shift in shifts if moved else [0]:
            places = np.arange(new + 1) - shift
            inside = places.clip(0, new)
            edges = earlier.edges[inside] + (places - inside) * step + moved
            misfit = max(0, edges[0] - first) + (first == 0) * max(0, -edges[0])
            if self.axis:
                pins = self._placings(new)[0]
                misfit += (neck >= last) * abs(np.interp(last, edges, np.arange(new + 1)) - pins[-1][1])
                edges = self._grounded(edges, neck, pins)
            else:
                misfit += max(0, last - edges[-1]) + (last == self.old) * max(0, edges[-1] - last)
            edges = self._holding_figure(edges)
            if (np.diff(edges) > 0.01).all():
                mirror = earlier.mirror and (earlier.mirror[0] + 2 * moved, earlier.mirror[1] + 2 * shift)
                found.append((round(misfit, 6), len(found), self.picked(Axis(edges, self.old, mirror)), shift))
        return min(found)[2:] if found else None

    def _grounded(self, edges: Floats, neck: int, pins: Sequence[Pin]) -> Floats:
        new, zoom = len(edges) - 1, (len(edges) - 1) / self.old
        feet = [pin for pin in pins if pin[0] >= self.core_span[1]]
        if all(abs(edges[line] - place) < 1e-6 for place, line in feet):
            return edges
        end, last_line = feet[0]
        for line in reversed(range(last_line)):
            if edges[line] <= neck and 0.6 * zoom <= (last_line - line) / max(end - edges[line], 1e-6) <= 1.5 * zoom:
                lower = self._through(new, [(float(edges[line]), line), *feet], snaps=True)
                return np.concatenate([edges[:line], lower.edges[line:]])
        return self._through(new, pins, snaps=True).edges

    def _holding_figure(self, edges: Floats) -> Floats:
        """With the outermost lines stretched, so that none of the figure is cut off or drawn back from the border."""
        edges, (first, last), (start, end) = edges.copy(), self.span, self.core_span
        edges[0] = min(edges[0], first) if first else 0
        edges[-1] = max(edges[-1], last) if last < self.old else last
        if len(edges) > 3:
            edges[1] = min(edges[1], start) if start > first else edges[1]
            edges[-2] = max(edges[-2], end) if end < last else edges[-2]
        return edges

    def _placings(self, new: int) -> list[list[Pin]]:
        """The ways to place the figure's ends and those of its core. An outlined figure may grow into its margin."""
        zoom, (first, last), (start, end) = new / self.old, self.span, self.core_span
        before, after = (max(min(gap, 1), int(gap * zoom + 0.35)) for gap in (start - first, last - end))
        true_left, true_right = round(first * zoom, 6), round(last * zoom, 6)
        lefts = range(max(0, math.floor(true_left - _GROWTH * (before > 0))), min(new - 1, math.ceil(true_left)) + 1)
        rights = range(max(1, math.floor(true_right)), min(new, math.ceil(true_right + _GROWTH * (after > 0))) + 1)
        is_centred = self.twice_middle == self.old == first + last
        if self.axis and not is_centred:  # Feet stay on the ground.
            rights = range(ground := max(1, int(true_right + 0.5)), ground + 1)
        ends = [
            (left, right)
            for left in lefts
            for right in rights
            if left < right and (left + right == new or not is_centred)
        ]
        roomy = [(left, right) for left, right in ends if right - left > before + after]
        if not roomy:
            left, right = max(ends, key=lambda pair: pair[1] - pair[0], default=(0, new))
            return [[(first, left), (last, right)]]
        return [
            sorted({(first, left), (start, left + before), (end, right - after), (last, right)})
            for left, right in roomy
        ]

    def _through(self, new: int, pins: Sequence[Pin], *, snaps: bool) -> Axis:
        """The cheapest lines through the pins. Unless it `snaps` to whole pixels, they are spaced evenly."""
        edges, mirror = [float(pins[0][0])], None
        for (start, left), (end, right) in pairwise(pins):
            twice = self.twice_middle
            if (
                twice
                and (start, end) == self.core_span
                and (inner := _mirrored_pins((start, left), (end, right), twice))
            ):
                mirror = twice, inner[0][1] + inner[1][1]
                for one, other in pairwise(sorted({(start, left), *inner, (end, right)})):
                    edges += self._between(one, other, snaps, is_mirrored=(one, other) == inner)[1:]
            else:
                edges += self._between((start, left), (end, right), snaps, is_mirrored=False)[1:]
        step = self.old / new
        before, after = np.arange(-pins[0][1], 0), np.arange(1, new - pins[-1][1] + 1)
        return Axis(np.concatenate([edges[0] + before * step, edges, edges[-1] + after * step]), self.old, mirror)

    def _between(self, one: Pin, other: Pin, snaps: bool, *, is_mirrored: bool) -> list[float]:
        """The edges from one pin to the next."""
        (start, end), new = (one[0], other[0]), other[1] - one[1]
        if not snaps or new == 1 or start % 1 or end % 1 or end - start in (1, new) or start < 0 or end > self.old:
            return [start + (end - start) * line / new for line in range(new + 1)]
        key = int(start), int(end), new, is_mirrored
        if key not in self._solved:
            self._solved[key] = self._snapped(*key)
        return self._solved[key]

    def _snapped(self, start: int, end: int, new: int, is_mirrored: bool) -> list[float]:
        old, zoom = end - start, new / (end - start)
        costs = self.merging[start : end - 1], self.doubling[start:end], self.pull[start:end]
        if is_mirrored:
            costs = costs[0] + costs[0][::-1], costs[1] + costs[1][::-1], costs[2] + costs[2][::-1]
        merged, doubled, pull = [0, *costs[0].cumsum().tolist()], costs[1].tolist(), costs[2].tolist()

        def merging(line: int, left: float, right: float) -> float:
            off_place = _UNEVEN * ((right - left) * zoom - 1) ** 2 + (right * zoom - line - 1) ** 2
            return float(merged[math.ceil(right) - 1] - merged[int(left)] + pull[int(left)] * off_place)

        def doubling(line: int, left: float, right: float) -> float:
            off_place = 4 * (right - left - zoom) ** 2 + (right - (line + 1) * zoom) ** 2
            return float(doubled[line] * (right - left) + pull[line] * off_place)

        if new < old:
            return [start + cut for cut in _cheapest_cuts(old, new, merging, is_mirrored)]
        cuts = _cheapest_cuts(new, old, doubling, is_mirrored)
        edges: list[float] = np.interp(np.arange(new + 1), cuts, np.arange(start, end + 1)).tolist()
        return edges


def _span(bits: Bits, default: tuple[int, int]) -> tuple[int, int]:
    columns = np.flatnonzero(bits.any(0))
    return (int(columns[0]), int(columns[-1]) + 1) if len(columns) else default


def _mirror_of(colors: NDArray[np.int16], span: tuple[int, int], *, is_strict: bool) -> int | None:
    """Twice the place of the line about which the figure is mirrored, wholly or for the most part."""
    width, middle, area = colors.shape[1], sum(span), max(1, int((colors >= 0).sum()))
    best, most = None, 0.999 if is_strict else _MOSTLY
    for twice in (middle, width, middle - 1, middle + 1, middle - 2, middle + 2)[: 1 if is_strict else 6]:
        window = colors[:, max(0, twice - width) : max(0, twice)]
        if (share := np.count_nonzero((window == window[:, ::-1]) & (window >= 0)) / area) > most:
            best, most = twice, share
    return best


def _mirrored_pins(one: Pin, other: Pin, twice_middle: int) -> tuple[Pin, Pin] | None:
    """The widest stretch between two pins that has this middle."""
    (start, left), (end, right) = one, other
    surplus = start + end - twice_middle
    lines = min(int(abs(surplus) * (right - left) / (end - start) + 0.5), right - left - 1)
    if surplus and not lines:
        return None
    if abs(surplus) >= end - start:
        return None
    return (one, (end - surplus, right - lines)) if surplus >= 0 else ((start - surplus, left + lines), other)


def _cheapest_cuts(
    length: int, runs: int, cost: Callable[[int, float, float], float], is_mirrored: bool
) -> list[float]:
    """Cut a length into runs, by dynamic programming. `cost` takes a run's number, start and end."""
    reach = min(3.0, max(1.0, 0.75 * length / runs))
    free = (runs - 1) // 2 if is_mirrored else runs - 1
    trail: list[dict[int, tuple[float, int]]] = [{0: (0.0, 0)}]
    for run in range(free):
        place = round((run + 1) * length / runs, 6)
        earliest = min(trail[-1]) + 1
        latest = (length - runs) // 2 + run + 1 if is_mirrored else length - runs + run + 1
        low, high = (min(max(cut, earliest), latest) for cut in (math.ceil(place - reach), int(place + reach)))
        before = trail[-1].items()
        trail.append({
            cut: min((round(so_far + cost(run, start, cut), 6), start) for start, (so_far, _) in before if start < cut)
            for cut in range(low, high + 1)
        })  # fmt: skip

    def total(cut: int) -> float:
        if is_mirrored and runs % 2:  # The middle run belongs to both halves.
            return round(trail[-1][cut][0] + cost(free, cut, length - cut) / 2, 6)
        return round(trail[-1][cut][0] + cost(free, cut, length / 2 if is_mirrored else length), 6)

    cuts = [min(trail[-1], key=total)]
    for options in reversed(trail[1:]):
        cuts.append(options[cuts[-1]][1])
    if not is_mirrored:
        return [*reversed(cuts), length]
    middle = [] if runs % 2 else [length / 2]
    return [*reversed(cuts), *middle, *(length - cut for cut in cuts)]
