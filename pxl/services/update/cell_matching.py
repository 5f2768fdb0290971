"""Which sprite each cell or frame of an edited picture is, going by pixels and order."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, product
from unicodedata import normalize

import numpy as np

from pxl.semantics.drawing import Pixels

Look = tuple[tuple[int, ...], bytes]

_SLACK = 2  # Cells that may come and go again within one run of edited cells.
_MOST_COMPARISONS = 200_000
_RELATED, _RETOUCHED = 0.5, 0.9  # Degrees of likeness.


def look(pixels: Pixels) -> Look:
    return pixels.shape, (pixels * (pixels[..., 3:] > 0)).tobytes()


def number_in(name: str, stem: str) -> int | None:
    """Of a name such as `import` gives to cells and frames."""
    found = re.fullmatch(rf"{re.escape(normalize('NFC', stem))}-([0-9]{{1,9}})", normalize("NFC", name))
    return int(found[1]) if found else None


def paired(old: Sequence[Pixels], new: Sequence[Pixels], doubtful: Collection[int]) -> dict[int, int]:
    """For each new picture that has one, the index of its old self. A `doubtful` one must resemble it.

    A picture that occurs once on each side is the same, wherever it lies. Those between are paired in order.
    """
    was, now = [look(one) for one in old], [look(one) for one in new]
    had, has, places = Counter(was), Counter(now), {one: index for index, one in enumerate(was)}
    pairs = {index: places[one] for index, one in enumerate(now) if had[one] == has[one] == 1}
    cells, sprites, taken = list(pairs), sorted(pairs.values()), set(pairs.values())
    runs = SequenceMatcher(None, sprites, list(pairs.values()), autojunk=False).get_matching_blocks()
    unmoved = [(sprites[a + step], cells[b + step]) for a, b, size in runs for step in range(size)]

    def worth(before: int, after: int) -> float:
        if was[before] == now[after]:
            return 2.5 if before in doubtful else 3
        alike = likeness(old[before], new[after])
        return -1 if before in doubtful and alike < _RELATED else 1 + alike

    for (a, b), (next_a, next_b) in pairwise([(-1, -1), *unmoved, (len(old), len(new))]):
        befores = [index for index in range(a + 1, next_a) if index not in taken]
        afters = [index for index in range(b + 1, next_b) if index not in pairs]
        worths = {(i, j): worth(befores[i], afters[j]) for i, j in _band(len(befores), len(afters))}
        pairs |= {afters[j]: befores[i] for i, j in _in_order(worths)}
    # What is left has come or gone, unless it moved and was at most retouched.
    left = set(range(len(old))) - set(pairs.values())
    rest = [index for index in range(len(new)) if index not in pairs]
    if len(left) * len(rest) <= _MOST_COMPARISONS:
        for unlike, before, after in sorted((-likeness(old[i], new[j]), i, j) for i, j in product(left, rest)):
            if -unlike >= _RETOUCHED and before in left and after not in pairs:
                pairs[after] = before
                left.remove(before)
    return pairs


def likeness(old: Pixels, new: Pixels) -> float:
    """From 0 to 1: half for the silhouette, which a change of colours leaves, and half for the colours."""
    height, width = min(len(old), len(new)), min(old.shape[1], new.shape[1])
    first, second = old[:height, :width], new[:height, :width]
    both = (first[..., 3] > 0) & (second[..., 3] > 0)
    shared, same = np.count_nonzero(both), np.count_nonzero(both & (first == second).all(-1))
    either = np.count_nonzero(old[..., 3]) + np.count_nonzero(new[..., 3]) - shared
    return float((shared + same) / (2 * either)) if either else 1


def _band(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    """The pairs that are near enough in order. Where those are too many, each goes by its place alone."""
    behind, ahead = max(0, rows - columns) + _SLACK, max(0, columns - rows) + _SLACK
    if min(rows, columns) * (behind + ahead) > _MOST_COMPARISONS:
        behind = ahead = 0
    return ((i, j) for i in range(rows) for j in range(max(0, i - behind), min(columns, i + ahead + 1)))


def _in_order(worths: dict[tuple[int, int], float]) -> Iterator[tuple[int, int]]:
    """The pairs of most worth in all that do not cross. Of equals, the earliest."""
    totals: dict[tuple[int, int], float] = {}

    def ways(i: int, j: int) -> list[float]:
        return [worths[i, j] + totals.get((i + 1, j + 1), 0), totals.get((i + 1, j), 0), totals.get((i, j + 1), 0)]

    for place in reversed(worths):
        totals[place] = max(ways(*place))
    i = j = 0
    while (i, j) in worths:
        way = ways(i, j).index(totals[i, j])
        if way == 0:
            yield i, j
        i, j = i + (way != 2), j + (way != 1)
