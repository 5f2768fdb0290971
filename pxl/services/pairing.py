"""Which old picture each new one is: the one way in which cells, frames and sprites are paired."""

from bisect import bisect
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Pixels, packed
from pxl.formats.png import thinned

Scores = NDArray[np.float64]

RELATED = 0.5  # Pictures that are less alike are different figures.
_LONGEST_SIDE = 64  # A larger picture is compared with rows and columns left out.
_SHIFTED = 0.95  # Likeness counts a little less if a figure has to be shifted or mirrored to show it.
Look = tuple[tuple[int, ...], bytes]

_RETOUCHED = 0.65  # A picture that has moved must be this like its old self for pxl to be sure of it.
_CLEAR = 0.3  # The share of what tells a picture from its rivals that must still show in its new self.
_MARGIN = 0.02  # A pairing by place is in doubt if another has this much more likeness.
_MOST_COMPARISONS = 1_000_000


def likeness(first: Sequence[Pixels], second: Sequence[Pixels]) -> Scores:
    """From 0 to 1, with a row for each of `first`. Silhouette, colours and the edges between colours all count."""
    scores = np.zeros((len(first), len(second)))
    if not scores.size:
        return scores
    first, second = ([thinned(pixels, _LONGEST_SIDE) for pixels in side] for side in (first, second))
    mirrored = [pixels[:, ::-1] for pixels in first]
    ways = [(first, None, 1), (first, np.min, _SHIFTED), (first, np.max, _SHIFTED), (mirrored, np.max, _SHIFTED)]
    for pictures, corner, weight in ways:
        traits = [_traits(pixels, corner) for pixels in (*pictures, *second)]
        scores = np.maximum(scores, weight * _shared(traits, len(first)))
    return scores


def _traits(pixels: Pixels, corner: Callable[..., Any] | None) -> NDArray[np.int64]:
    """A number for each fact about a pixel. Places count from the canvas, or from a corner of the figure."""
    colors = np.pad(np.where(pixels[..., 3] > 0, packed(pixels), 0).astype(np.int64), (0, 1))
    rows, columns = np.nonzero(colors)
    own = colors[rows, columns]
    right, below = colors[rows, columns + 1], colors[rows + 1, columns]
    if corner and len(own):
        rows, columns = rows - corner(rows), columns - corner(columns)
    places = (rows * 4 * _LONGEST_SIDE + columns) << 32
    # A visible colour is never as small as 1 or 2, so those can stand for the edges.
    edges = [places[(right != own) & (right > 0)] + 1, places[(below != own) & (below > 0)] + 2]
    return np.concatenate([places, places + own, *edges])


def _shared(traits: Sequence[NDArray[np.int64]], count: int) -> Scores:
    """The share of their traits that each of the first `count` pictures has in common with each of the others."""
    from scipy.sparse import csr_array

    sizes = np.array([len(own) for own in traits])
    kinds, columns = np.unique(np.concatenate(traits), return_inverse=True)
    rows = np.repeat(np.arange(len(traits)), sizes)
    table = csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=(len(traits), len(kinds)))
    shared = (table[:count] @ table[count:].T).toarray()
    totals = sizes[:count, None] + sizes[None, count:]
    return np.where(totals > 0, 2 * shared / np.maximum(totals, 1), 1.0)


def look(pixels: Pixels) -> Look:
    return pixels.shape, (pixels * (pixels[..., 3:] > 0)).tobytes()


class Pairing:
    """Pictures are known by their indexes. Each step pairs only those that the earlier steps have left."""

    def __init__(self, old: Sequence[Pixels], new: Sequence[Pixels]) -> None:
        self._old, self._new = old, new
        self.old_of: dict[int, int] = {}  # For each new picture that has one, its old self.
        self.unsure: set[int] = set()  # Old pictures that may belong with another new one.

    def left(self) -> tuple[list[int], list[int]]:
        """The old and the new pictures that have no partner."""
        taken = set(self.old_of.values())
        olds = [old for old in range(len(self._old)) if old not in taken]
        return olds, [new for new in range(len(self._new)) if new not in self.old_of]

    def by_key(self, old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]) -> None:
        """Pair those with equal keys, such as names. Several with one key are paired in order. None pairs nothing."""
        olds, news = self.left()
        waiting: dict[Hashable, deque[int]] = {}
        for old in olds:
            waiting.setdefault(old_keys[old], deque()).append(old)
        for new in news:
            if new_keys[new] is not None and waiting.get(new_keys[new]):
                self.old_of[new] = waiting[new_keys[new]].popleft()

    def by_look(self) -> None:
        self.by_key([look(pixels) for pixels in self._old], [look(pixels) for pixels in self._new])

    def by_likeness(self) -> None:
        """Pair two pictures if each is clearly more like the other than like any rival."""
        olds, news = self.left()
        comparisons = len(self._old) * max(len(olds), len(news))
        if not olds or not news or comparisons > _MOST_COMPARISONS:
            return
        new_pictures = [self._new[new] for new in news]
        across = likeness(self._old, new_pictures)
        among_old = likeness([self._old[old] for old in olds], self._old)
        among_new = likeness(new_pictures, new_pictures)
        for row, old in enumerate(olds):
            column = int(across[old].argmax())
            is_likest_new = _stands_out(across[old], column, among_new[column])
            if is_likest_new and _stands_out(across[:, column], old, among_old[row]):
                self.old_of[news[column]] = old

    def by_pixels_and_order(self) -> None:
        """For pictures that have no names, and that may have been added, erased, moved and repainted all at once."""
        was, now = [look(pixels) for pixels in self._old], [look(pixels) for pixels in self._new]
        had, has = Counter(was), Counter(now)
        self.by_key(was, [key if had[key] == has[key] == 1 else None for key in now])
        # Of several that look the same, one that lies in the same place counts first, then one in the same gap.
        for detail in (3, 1, 0):
            old_places, new_places = self._places()
            self.by_key(
                [(key, place[:detail]) for key, place in zip(was, old_places)],
                [(key, place[:detail]) for key, place in zip(now, new_places)],
            )
        olds, news = self.left()
        if olds and news:
            self._pair_repainted(olds, news)

    def _pair_repainted(self, olds: list[int], news: list[int]) -> None:
        self.by_likeness()
        moved = set(self.old_of) - set(self._unmoved())
        old_places, new_places = self._places()
        self.by_key(old_places, new_places)
        # What is left lies in gaps that have gained or lost pictures, so pairing it in order is a guess.
        settled = set(self.old_of.values())
        self.by_key([place[:1] for place in old_places], [place[:1] for place in new_places])
        self.unsure.update(set(self.old_of.values()) - settled)
        if len(olds) * len(news) > _MOST_COMPARISONS:
            self.unsure.update(olds)
            return
        scores = likeness([self._old[old] for old in olds], [self._new[new] for new in news])
        rows = {old: row for row, old in enumerate(olds)}
        pairs = [(rows[self.old_of[new]], column) for column, new in enumerate(news) if new in self.old_of]
        doubts = _in_doubt(scores, pairs)
        doubts |= {row for row, column in pairs if news[column] in moved and scores[row, column] < _RETOUCHED}
        self.unsure.update(olds[row] for row in doubts)

    def _unmoved(self) -> list[int]:
        """The paired new pictures that have kept their order."""
        news = sorted(self.old_of)
        olds = [self.old_of[new] for new in news]
        runs = SequenceMatcher(None, sorted(olds), olds, autojunk=False).get_matching_blocks()
        return [new for _, start, length in runs for new in news[start : start + length]]

    def _places(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        """For each old and new picture: its gap between the unmoved ones, how many are left there, and which it is."""
        unmoved = self._unmoved()
        olds, news = self.left()
        old_places = _places_between([self.old_of[new] for new in unmoved], olds, len(self._old))
        return old_places, _places_between(unmoved, news, len(self._new))


def _places_between(posts: Sequence[int], left: Sequence[int], count: int) -> list[tuple[int, ...]]:
    gaps: dict[int, list[int]] = {}
    for index in left:
        gaps.setdefault(bisect(posts, index), []).append(index)
    places: list[tuple[int, ...]] = [()] * count
    for gap, indexes in gaps.items():
        for offset, index in enumerate(indexes):
            places[index] = gap, len(indexes), offset
    return places


def _stands_out(scores: Scores, best: int, like_best: Scores) -> bool:
    """Whether the best beats each rival by a clear share of the difference between the two.

    The frames of a blink differ in two pixels, so a lead of two pixels settles which is which.
    """
    is_beaten = scores[best] - scores > _CLEAR * (1 - like_best)
    return bool(scores[best] >= RELATED and np.delete(is_beaten, best).all())


def _in_doubt(scores: Scores, pairs: Sequence[tuple[int, int]]) -> set[int]:
    """The rows that would be more like their partners if two of them changed partners, or took a related one."""
    padded = np.pad(scores, (0, 1))  # The last row and column stand for having no partner.
    column_of, row_of = np.full(scores.shape[0], -1), np.full(scores.shape[1], -1)
    for row, column in pairs:
        column_of[row], row_of[column] = column, row
    now = padded[np.arange(len(column_of)), column_of][:, None] + padded[row_of, np.arange(len(row_of))]
    exchanged = scores + padded[np.ix_(row_of, column_of)].T
    is_plausible = (scores >= RELATED) | np.outer(column_of >= 0, row_of >= 0)
    rows, columns = np.nonzero(is_plausible & (exchanged - now > _MARGIN))
    return {*rows.tolist(), *row_of[columns].tolist()} - {-1}
