"""Telling which pictures show the same character, by their colours and where those lie."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Look = dict[int, tuple[float, float]]  # For each colour: its share of the pixels, and how far down it lies, 0 to 1.

_LEAST_SHARED = 0.9  # Of either one's pixels, in colours that the other has. A back view has fewer colours.
_LEAST_LIKENESS = 0.8
_LEAST_LIKENESS_IF_TURNED = 0.88
_MOST_SHIFT, _MOST_SHIFT_IF_TURNED = 0.06, 0.12
# Long hair or a cloak hides much from behind. Many colours in common make up for that.
_FEWEST_COLORS_OF_VIEWS, _LEAST_LIKENESS_OF_VIEWS, _MOST_SHIFT_OF_VIEWS = 6, 0.6, 0.15
_MOST_STILL_VIEWS = 4  # Among more pictures that are each like no other, only near copies are one character.
_REMEMBERED = 64  # Each picture is compared with so many characters before it.


def look_of(pictures: Sequence[NDArray[Any]], empty: int) -> Look:
    """Of pictures that have a number for each colour."""
    colors, rows = [np.zeros(0, np.int64)], [np.zeros(0)]
    for picture in pictures:
        if len(ys := (painted := picture != empty).nonzero()[0]):
            colors.append(picture[painted])
            rows.append((ys - ys[0] + 0.5) / (ys[-1] - ys[0] + 1))
    used, numbers, counts = np.unique(np.concatenate(colors), return_inverse=True, return_counts=True)
    down = np.bincount(numbers, np.concatenate(rows)) / counts
    return dict(zip(used.tolist(), zip((counts / len(numbers)).tolist(), down.tolist())))


def likeness(one: Look, other: Look, may_be_views: bool) -> float:
    """From 0 to 1 if they may be one character, and otherwise 0."""
    common = sorted(one.keys() & other.keys())
    shared = max(math.fsum(look[color][0] for color in common) for look in (one, other))
    if shared < _LEAST_SHARED:
        return 0
    overlaps = [math.sqrt(one[color][0] * other[color][0]) for color in common]
    overlap = math.fsum(overlaps)
    shift = math.fsum(part * abs(one[color][1] - other[color][1]) for part, color in zip(overlaps, common)) / overlap
    # A character that turns or bends moves its colours, but gains none.
    may_be_turned = len(common) == min(len(one), len(other)) and overlap >= _LEAST_LIKENESS_IF_TURNED
    is_same = overlap >= _LEAST_LIKENESS and shift <= (_MOST_SHIFT_IF_TURNED if may_be_turned else _MOST_SHIFT)
    if may_be_views and len(common) >= _FEWEST_COLORS_OF_VIEWS:
        is_same |= overlap >= _LEAST_LIKENESS_OF_VIEWS and shift <= _MOST_SHIFT_OF_VIEWS
    return overlap if is_same else 0


def group_looks(looks: Sequence[Look], is_alone: Sequence[bool]) -> list[int]:
    """For each look, the number of the first that shows its character.

    Frames of one view are joined first, and then the views. A sheet of many people in one palette has neither.
    """
    views = _join(looks, is_alone, may_be_views=False)
    frames = Counter(views)
    is_crowd = len(frames) > _MOST_STILL_VIEWS
    firsts = list(frames)
    is_apart = [is_alone[first] or (is_crowd and frames[first] == 1) for first in firsts]
    joined = _join([looks[first] for first in firsts], is_apart, may_be_views=True)
    character = {view: firsts[number] for view, number in zip(firsts, joined)}
    return [character[view] for view in views]


def _join(looks: Sequence[Look], is_alone: Sequence[bool], may_be_views: bool) -> list[int]:
    firsts: list[int] = []
    members: dict[int, list[int]] = {}
    for index, look in enumerate(looks):
        # A character is known by its first picture and its latest.
        known = [other for group in list(members.values())[-_REMEMBERED:] for other in {group[0], group[-1]}]
        candidates = [] if is_alone[index] else [other for other in sorted(known) if not is_alone[other]]
        scores = {other: likeness(look, looks[other], may_be_views) for other in candidates}
        best = max(scores, key=scores.__getitem__, default=None)
        firsts.append(firsts[best] if best is not None and scores[best] else index)
        members.setdefault(firsts[-1], []).append(index)
    return firsts
