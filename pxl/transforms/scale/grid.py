"""Choosing which rows and columns to merge or to double, as an artist drops the dullest lines."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Ints, framed
from pxl.transforms.scale.layers import FAR, Layers

Indexes = NDArray[np.intp]
Places = NDArray[np.floating[Any]]
Widths = NDArray[np.float64]  # How much of the result each source line should ideally take.
# Against 1 for a feature that a merge wipes out: an edge that it blurs, a feature beside an anchor,
# a line that lies a pixel from its even place, and a line that takes more or less than its share.
_STEP, _ANCHOR, _DRIFT, _UNEVEN = 0.35, 2.5, 0.2, 0.6
_MOSTLY = 0.7  # A figure counts as mirrored when this share of it is.


class Axis(NamedTuple):
    """Line i of the result is made from the source lines from `starts[i]` up to `ends[i]`."""

    starts: Indexes
    ends: Indexes
    mirror: tuple[int, int] | None = None  # Twice the place of the figure's middle, before and after.

    @classmethod
    def even(cls, old: int, new: int) -> "Axis":
        """Nearest-neighbour's choice."""
        starts = (2 * np.arange(new) + 1) * old // (2 * new)
        return cls(starts, starts + 1)

    def knots(self) -> tuple[Places, Places]:
        """Places along the source, in which pixel i spans i to i + 1, and where they come to lie."""
        middles, firsts, counts = np.unique(self.starts + self.ends, return_index=True, return_counts=True)
        return np.r_[0, middles / 2, self.ends[-1]], np.r_[0, firsts + counts / 2, len(self.starts)]


class _Profile(NamedTuple):
    steps: NDArray[np.int64]  # How much each line differs from the next.
    own: NDArray[np.int64]  # What each line has that neither neighbour has.
    mass: NDArray[np.int64]  # How many of its pixels are painted.


class Widening(NamedTuple):
    """Extra room for some source lines, in lines of the result, at the cost of the others."""

    start: int = 0
    end: int = 0
    extra: float = 0


class Lines:
    """The columns (axis 0) or rows (axis 1) of some frames, from which grids can be chosen."""

    def __init__(self, frames: Sequence[Layers], axis: int) -> None:
        images = [frame.image.T if axis else frame.image for frame in frames]
        self.old = images[0].shape[1]
        self.profile = _Profile(*(np.sum(values, 0) for values in zip(*map(_profile, frames, images))))
        self.twice_middle = _mirror_of(frames, images, is_strict=bool(axis))

    def chosen(self, new: int, widening: Widening | None = None, *, flips_parity: bool = False) -> Axis:
        """With `flips_parity`, a figure of even width gets a middle column, and one of odd width loses it."""
        if new % self.old == 0:
            return Axis.even(self.old, new)
        widths = np.full(self.old, new / self.old)
        if widening and 0 < (count := widening.end - widening.start) < self.old and new < self.old:
            widths -= widening.extra / (self.old - count)
            widths[widening.start : widening.end] = min(1, new / self.old + widening.extra / count)
            widths = np.maximum(widths, 0.01)
            widths *= new / widths.sum()
        mirrored = self.twice_middle and _mirrored(self.profile, widths, new, self.twice_middle, flips_parity)
        return mirrored or _axis(_solve(self.profile, new, widths), self.old, new)


def _profile(frame: Layers, image: Ints) -> _Profile:
    color_ids = framed(frame.color_id[image], frame.color_id[-1])[1:-1]
    steps = np.minimum(frame.distance[color_ids[:, :-1], color_ids[:, 1:]], FAR // 2).astype(np.int64)
    is_anchor = framed(frame.is_anchor[image])[1:-1]
    # The line between two eyes, or between an eye and the outline, matters as much as the eye.
    is_near_anchor = is_anchor[:, 1:-1] | is_anchor[:, :-2] | is_anchor[:, 2:]
    own = (np.minimum(steps[:, :-1], steps[:, 1:]) * np.where(is_near_anchor, _ANCHOR, 1)).astype(np.int64)
    return _Profile(steps[:, 1:-1].sum(0), own.sum(0), (image >= 0).sum(0))


def _mirror_of(frames: Sequence[Layers], images: list[Ints], *, is_strict: bool) -> int | None:
    """Twice the place of the line about which the figure is mirrored, wholly or for the most part."""
    columns = np.flatnonzero(np.logical_or.reduce([(image >= 0).any(0) for image in images]))
    if not len(columns):
        return None
    width, middle = images[0].shape[1], int(columns[0] + columns[-1] + 1)
    best, most = None, 0.999 if is_strict else _MOSTLY
    for twice in (middle, width, middle - 1, middle + 1, middle - 2, middle + 2)[: 1 if is_strict else 6]:
        window = slice(max(0, twice - width), min(width, twice))
        color_ids = [(frame.color_id[image[:, window]], image[:, window] >= 0) for frame, image in zip(frames, images)]
        alike = sum(np.count_nonzero((color_id == color_id[:, ::-1]) & painted) for color_id, painted in color_ids)
        if (share := alike / sum(np.count_nonzero(image >= 0) for image in images)) > most:
            best, most = twice, share
    return best


def _mirrored(profile: _Profile, widths: Widths, new: int, twice_middle: int, flips_parity: bool) -> Axis | None:
    """Solve one half, on a canvas padded so that the figure's middle is its own."""
    old = len(profile.own)
    before, after = max(0, old - twice_middle), max(0, twice_middle - old)
    ideal = round(float(widths[: twice_middle // 2].sum() + widths[: (twice_middle + 1) // 2].sum()), 6)
    # A figure of odd width keeps its middle column, where the canvas lets it.
    twice_new = min(
        range(int(ideal) - 1, int(ideal) + 3),
        key=lambda t: abs(t - ideal) + 1.1 * ((t + twice_middle + flips_parity) % 2),
    )
    twice_new = new if twice_middle == old and not flips_parity else twice_new
    cut_before, cut_after = max(0, new - twice_new), max(0, twice_new - new)
    wide, wide_new = old + before + after, new + cut_before + cut_after
    if (wide_new - wide) * (new - old) < 0:
        return None
    padded = _Profile(*(np.pad(values, (before, after)) for values in profile))
    starts, ends = _folded(padded, np.pad(widths, (before, after), constant_values=new / old), wide_new)
    starts, ends = (np.clip(edges[cut_before : cut_before + new] - before, 0, old) for edges in (starts, ends))
    # Lines that fall off the canvas join the outermost one. Where they hold some of the figure, it would lean.
    leans = profile.mass[: starts[0]].any() or profile.mass[ends[-1] :].any()
    if leans and new < old and (narrower := _narrower(profile, widths, new, (twice_middle, twice_new))):
        return narrower
    starts[0], ends[-1] = 0, old
    return Axis(starts, ends, (twice_middle, twice_new)) if (starts < ends).all() else None


def _narrower(profile: _Profile, widths: Widths, new: int, mirror: tuple[int, int]) -> Axis | None:
    """The figure within the lines that have a mirror image, and the rest given to its empty margin, if it has one."""
    old, (twice_middle, twice_new) = len(widths), mirror
    before, after = max(0, twice_new - new), max(0, new - twice_new)
    left = max(before, twice_middle - old + after)
    right, core = twice_middle - left, new - before - after
    if not 0 < core <= right - left or profile.mass[:left].any() or profile.mass[right:].any():
        return None
    own = _Profile(profile.steps[left : right - 1], profile.own[left:right], profile.mass[left:right])
    starts, ends = _folded(own, widths[left:right], core)
    first, last = np.arange(before), np.arange(old - after, old)
    return Axis(np.r_[first, starts + left, last], np.r_[first + 1, ends + left, last + 1], mirror)


def _folded(profile: _Profile, widths: Widths, new: int) -> tuple[Indexes, Indexes]:
    """The starts and ends of lines that are the same from either end."""
    old, (steps, own, mass) = len(widths), profile
    half, half_new = (old + 1) // 2, (new + 1) // 2
    folded = _Profile((steps + steps[::-1])[: half - 1], (own + own[::-1])[:half], (mass + mass[::-1])[:half])
    widths = (widths + widths[::-1]) * new / 2 / widths.sum()
    starts, ends, _ = _axis(_solve(folded, half_new, widths[:half]), half, half_new)
    if new % 2:
        ends[-1] = old - starts[-1]
    return np.append(starts, (old - ends)[::-1][new % 2 :]), np.append(ends, (old - starts)[::-1][new % 2 :])


def _axis(cuts: Indexes, old: int, new: int) -> Axis:
    if new <= old:
        return Axis(cuts[:-1].copy(), cuts[1:].copy())
    starts = np.repeat(np.arange(old), np.diff(cuts))
    return Axis(starts, starts + 1)


def _solve(profile: _Profile, new: int, widths: Widths) -> Indexes:
    """Cut the longer of source and result into as many runs as the shorter has lines."""
    steps, own = [0, *profile.steps.cumsum().tolist()], profile.own.tolist()
    old, edges = len(own), np.append(0, widths.cumsum()).round(6)
    ideal: list[float] = edges.tolist()
    # Even an empty line has a pull, so that a figure stays in its place.
    pull: list[float] = (_DRIFT * FAR * (profile.mass + 0.3 * profile.mass.max() + 1)).tolist()
    if new <= old:

        def merging(line: int, start: int, end: int) -> float:
            lost = sum(own[start:end]) - max(own[start:end]) + _STEP * (steps[end - 1] - steps[start])
            uneven = _UNEVEN * pull[start] * (ideal[end] - ideal[start] - 1) ** 2
            return float(lost + uneven + pull[min(end, old - 1)] * (ideal[end] - line - 1) ** 2)

        return _cheapest(old, np.interp(np.arange(1, new), edges, np.arange(old + 1)), merging)

    def doubling(line: int, start: int, end: int) -> float:
        uneven = 4 * (end - start - ideal[line + 1] + ideal[line]) ** 2
        return float(own[line] * (end - start) + pull[line] * (uneven + (end - ideal[line + 1]) ** 2))

    return _cheapest(new, edges[1:-1], doubling)


def _cheapest(length: int, even: Widths, cost: Callable[[int, int, int], float]) -> Indexes:
    """Dynamic programming over cuts that stay near their `even` places. `cost` takes a run's number, start and end."""
    runs = len(even) + 1
    reach = min(3.0, max(1.0, 0.75 * length / runs))
    trail: list[dict[int, tuple[float, int]]] = [{0: (0.0, 0)}]
    for run, place in enumerate([*even.round(6).tolist(), length + reach]):
        earliest, latest = min(trail[-1]) + 1, length - (runs - run - 1)
        low, high = (min(max(cut, earliest), latest) for cut in (math.ceil(place - reach), int(place + reach)))
        before = trail[-1].items()
        trail.append({
            cut: min((round(so_far + cost(run, start, cut), 6), start) for start, (so_far, _) in before if start < cut)
            for cut in range(low, high + 1)
        })  # fmt: skip
    chosen = [length]
    for options in reversed(trail[1:]):
        chosen.append(options[chosen[-1]][1])
    return np.array(chosen[::-1])
