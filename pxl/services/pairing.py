"""Pairing each new picture with the old picture that it was, for cells, frames and sprites alike."""

from bisect import bisect
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Pixels, packed
from pxl.formats.png import shrunk_to_fit

Scores = NDArray[np.float64]
LookKey = tuple[tuple[int, ...], bytes]

RELATED = 0.5  # Pictures that are less alike are different figures.
_LONGEST_SIDE = 64  # A picture with a longer side than this is shrunk before it is compared.
_SHIFTED_WEIGHT = 0.95  # Likeness counts a little less if a figure has to be shifted or mirrored to show it.
_SURE_IF_MOVED = 0.65  # A pair that changed its place in the order is sure only with this much likeness.
_CLEAR_LEAD = 0.3  # The best match must lead each rival by this share of the difference between the two.
_MARGIN = 0.02  # A pairing by place is in doubt if another pairing has this much more likeness.
_MOST_COMPARISONS = 1_000_000
# In a feature, these take the place of a colour. No visible colour packs to so small a number.
_RIGHT_EDGE, _BOTTOM_EDGE = 1, 2


class _Place(NamedTuple):
    """Where an unpaired picture lies among the paired pictures that have kept their order."""

    gap: int  # How many of those come before it.
    gap_size: int  # How many unpaired pictures lie in the same gap.
    offset: int  # Its index among the pictures of that gap.


def likeness(first: Sequence[Pixels], second: Sequence[Pixels]) -> Scores:
    """Score each picture of `first` (rows) against each of `second` (columns), from 0 to 1.

    Silhouette, colours and the edges between colours all count. The best of several alignments is taken.
    """
    scores = np.zeros((len(first), len(second)))
    if not scores.size:
        return scores
    first = [shrunk_to_fit(pixels, _LONGEST_SIDE) for pixels in first]
    second = [shrunk_to_fit(pixels, _LONGEST_SIDE) for pixels in second]
    mirrored = [pixels[:, ::-1] for pixels in first]
    alignments = [
        (first, None, 1),  # The canvases are aligned.
        (first, np.min, _SHIFTED_WEIGHT),  # The figures' top left corners are aligned.
        (first, np.max, _SHIFTED_WEIGHT),  # Their bottom right corners are aligned.
        (mirrored, np.max, _SHIFTED_WEIGHT),  # The same corners are aligned, with `first` mirrored.
    ]
    for pictures, min_or_max, weight in alignments:
        features = [_features(pixels, min_or_max) for pixels in (*pictures, *second)]
        scores = np.maximum(scores, weight * _overlap(features, first_count=len(first)))
    return scores


def _features(pixels: Pixels, min_or_max: Callable[..., Any] | None) -> NDArray[np.int64]:
    """Describe a picture as a set of numbers, called features.

    Each visible pixel gives one for its position, one for its position and colour, and one for each colour edge.
    Positions count from the figure's top left with `np.min`, from its bottom right with `np.max`, else from the canvas.
    """
    colors = np.where(pixels[..., 3] > 0, packed(pixels), 0).astype(np.int64)
    colors = np.pad(colors, (0, 1))  # This gives the last row and column a transparent neighbour.
    rows, columns = np.nonzero(colors)
    here = colors[rows, columns]
    right = colors[rows, columns + 1]
    below = colors[rows + 1, columns]
    if min_or_max and len(rows):  # A blank picture has no corner.
        rows = rows - min_or_max(rows)
        columns = columns - min_or_max(columns)
    row_stride = 4 * _LONGEST_SIDE  # This is wide enough that negative columns never reach another row.
    positions = (rows * row_stride + columns) << 32  # The low 32 bits are left for a colour or an edge.
    right_edges = positions[(right != here) & (right > 0)] + _RIGHT_EDGE
    bottom_edges = positions[(below != here) & (below > 0)] + _BOTTOM_EDGE
    return np.concatenate([positions, positions + here, right_edges, bottom_edges])


def _overlap(features: Sequence[NDArray[np.int64]], first_count: int) -> Scores:
    """Score each of the first `first_count` pictures against each of the rest, by the share of features in common."""
    from scipy.sparse import csr_array

    # The table has a row for each picture and a column for each distinct feature.
    sizes = np.array([len(picture_features) for picture_features in features])
    distinct, columns = np.unique(np.concatenate(features), return_inverse=True)
    rows = np.repeat(np.arange(len(features)), sizes)
    table = csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape=(len(features), len(distinct)))
    shared = (table[:first_count] @ table[first_count:].T).toarray()  # For each pair, the features that both have.
    totals = np.add.outer(sizes[:first_count], sizes[first_count:])
    return np.where(totals > 0, 2 * shared / np.maximum(totals, 1), 1.0)  # Two blank pictures are fully alike.


def look_key(pixels: Pixels) -> LookKey:
    """Return a key that is equal for pictures that look the same, whatever colour their transparent pixels hold."""
    return pixels.shape, (pixels * (pixels[..., 3:] > 0)).tobytes()


class Pairing:
    """Pairs old and new pictures, by their indexes. Each `by_` method pairs only those that are still unpaired."""

    def __init__(self, old: Sequence[Pixels], new: Sequence[Pixels]) -> None:
        self._old, self._new = old, new
        self.old_of: dict[int, int] = {}  # The old partner of each paired new picture.
        self.unsure: set[int] = set()  # The old pictures whose partner may be wrong.

    def unpaired(self) -> tuple[list[int], list[int]]:
        """Return the old and the new pictures that have no partner."""
        taken = set(self.old_of.values())
        olds = [old for old in range(len(self._old)) if old not in taken]
        return olds, [new for new in range(len(self._new)) if new not in self.old_of]

    def by_key(self, old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]) -> None:
        """Pair pictures with equal keys, such as names. Repeated keys are paired in order, and None never matches."""
        olds, news = self.unpaired()
        waiting: dict[Hashable, deque[int]] = {}
        for old in olds:
            waiting.setdefault(old_keys[old], deque()).append(old)
        for new in news:
            if new_keys[new] is not None and waiting.get(new_keys[new]):
                self.old_of[new] = waiting[new_keys[new]].popleft()

    def by_look(self) -> None:
        self.by_key([look_key(pixels) for pixels in self._old], [look_key(pixels) for pixels in self._new])

    def by_likeness(self) -> None:
        """Pair two pictures if each is clearly more like the other than like any other picture."""
        olds, news = self.unpaired()
        comparisons = len(self._old) * max(len(olds), len(news))
        if not olds or not news or comparisons > _MOST_COMPARISONS:
            return
        new_pictures = [self._new[new] for new in news]
        old_to_new = likeness(self._old, new_pictures)
        unpaired_to_old = likeness([self._old[old] for old in olds], self._old)
        new_to_new = likeness(new_pictures, new_pictures)
        for old, likeness_to_old in zip(olds, unpaired_to_old):
            scores_of_news = old_to_new[old]
            best_new = int(scores_of_news.argmax())  # This is an index into `news`.
            if not _stands_out(scores_of_news, best=best_new, likeness_to_best=new_to_new[best_new]):
                continue
            scores_of_olds = old_to_new[:, best_new]
            if _stands_out(scores_of_olds, best=old, likeness_to_best=likeness_to_old):
                self.old_of[news[best_new]] = old

    def by_pixels_and_order(self) -> None:
        """Pair pictures that have no names, and that may have been added, erased, moved and repainted all at once."""
        old_looks = [look_key(pixels) for pixels in self._old]
        new_looks = [look_key(pixels) for pixels in self._new]
        old_counts, new_counts = Counter(old_looks), Counter(new_looks)
        unique_looks = [key if old_counts[key] == new_counts[key] == 1 else None for key in new_looks]
        self.by_key(old_looks, unique_looks)  # This pairs the pictures that occur once on each side.
        # Repeated pictures are paired first if they are in the same place, then if in the same gap, then anywhere.
        old_places, new_places = self._places()
        self.by_key(list(zip(old_looks, old_places)), list(zip(new_looks, new_places)))
        old_places, new_places = self._places()  # The new pairs have changed the places of the rest.
        self.by_key(list(zip(old_looks, _gaps(old_places))), list(zip(new_looks, _gaps(new_places))))
        self.by_key(old_looks, new_looks)
        olds, news = self.unpaired()
        if olds and news:
            self._pair_repainted(olds, news)

    def _pair_repainted(self, olds: list[int], news: list[int]) -> None:
        """Pair pictures whose pixels have changed, by likeness and then by place, and note which pairs are unsure."""
        self.by_likeness()
        moved_news = self.old_of.keys() - self._unmoved()
        old_places, new_places = self._places()
        self.by_key(old_places, new_places)
        # A gap is the stretch between two pairs that kept their order. The pictures that are still unpaired lie in
        # gaps that have gained or lost pictures, so pairing them in order is a guess.
        settled_olds = set(self.old_of.values())
        self.by_key(_gaps(old_places), _gaps(new_places))
        self.unsure.update(set(self.old_of.values()) - settled_olds)
        if len(olds) * len(news) > _MOST_COMPARISONS:
            self.unsure.update(olds)
            return
        # `scores` has a row for each of `olds`, and a column for each of `news`.
        scores = likeness([self._old[old] for old in olds], [self._new[new] for new in news])
        row_of = {old: row for row, old in enumerate(olds)}
        column_of = {new: column for column, new in enumerate(news)}
        pairs = [(row_of[old], column_of[new]) for new, old in self.old_of.items() if new in column_of]
        self.unsure.update(olds[row] for row in _doubtful_rows(scores, pairs))
        for row, column in pairs:
            if news[column] in moved_news and scores[row, column] < _SURE_IF_MOVED:
                self.unsure.add(olds[row])

    def _unmoved(self) -> list[int]:
        """Return the paired new pictures that have kept their order."""
        news = sorted(self.old_of)
        olds = [self.old_of[new] for new in news]
        # A stretch of `olds` is in order if it also occurs in the sorted list.
        in_order = SequenceMatcher(None, sorted(olds), olds, autojunk=False).get_matching_blocks()
        return [new for _, start, length in in_order for new in news[start : start + length]]

    def _places(self) -> tuple[list[_Place | None], list[_Place | None]]:
        """Return the place of each old picture, and of each new picture. A paired picture has None."""
        unmoved_news = self._unmoved()
        unmoved_olds = [self.old_of[new] for new in unmoved_news]
        olds, news = self.unpaired()
        return _places_between(unmoved_olds, olds, len(self._old)), _places_between(unmoved_news, news, len(self._new))


def _places_between(unmoved: Sequence[int], unpaired: Sequence[int], count: int) -> list[_Place | None]:
    """Return a list of `count` items, with the place of each unpaired picture at its index."""
    gaps: dict[int, list[int]] = {}
    for index in unpaired:
        unmoved_before = bisect(unmoved, index)
        gaps.setdefault(unmoved_before, []).append(index)
    places: list[_Place | None] = [None] * count
    for gap, indexes in gaps.items():
        for offset, index in enumerate(indexes):
            places[index] = _Place(gap, len(indexes), offset)
    return places


def _gaps(places: Sequence[_Place | None]) -> list[int | None]:
    return [place.gap if place else None for place in places]


def _stands_out(scores: Scores, best: int, likeness_to_best: Scores) -> bool:
    """Whether the candidate `best` leads each rival by a clear share of the difference between the two.

    Similar rivals need only a small lead. For example, the two frames of a blink may differ in just two pixels.
    """
    leads = scores[best] - scores
    differences = 1 - likeness_to_best
    is_clear_lead = leads > _CLEAR_LEAD * differences
    leads_every_rival = np.delete(is_clear_lead, best).all()
    return bool(scores[best] >= RELATED and leads_every_rival)


def _doubtful_rows(scores: Scores, pairs: Sequence[tuple[int, int]]) -> set[int]:
    """Return the rows for which an exchange of partners would raise the total score. `pairs` are (row, column)."""
    row_count, column_count = scores.shape
    # The index -1 means "no partner". It reaches the row and the column of zeros that are added here.
    padded = np.pad(scores, (0, 1))
    column_of_row = np.full(row_count, -1)
    row_of_column = np.full(column_count, -1)
    for row, column in pairs:
        column_of_row[row] = column
        row_of_column[column] = row
    row_scores = padded[np.arange(row_count), column_of_row]
    column_scores = padded[row_of_column, np.arange(column_count)]
    present = np.add.outer(row_scores, column_scores)  # At [r, c], the score of r's pair plus that of c's pair.
    # An exchange pairs row r with column c, and pairs the two partners that they leave with each other.
    # At [r, c], this is the score of c's present row with r's present column.
    former_partner_scores = padded[np.ix_(row_of_column, column_of_row)].T
    exchanged = scores + former_partner_scores
    both_are_paired = np.outer(column_of_row >= 0, row_of_column >= 0)
    is_plausible = (scores >= RELATED) | both_are_paired
    rows, columns = np.nonzero(is_plausible & (exchanged - present > _MARGIN))
    displaced_rows = set(row_of_column[columns].tolist()) - {-1}
    return set(rows.tolist()) | displaced_rows
