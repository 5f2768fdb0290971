"""Telling which figures of a sheet or an animation show the same character, by their colours."""

from collections import Counter
from collections.abc import Callable, Sequence

from pxl.labels.likeness import ColorCounts, are_alike, likeness, may_be_views

_MOST_STILL_VIEWS = 4  # Among more pictures that are each like no other, only near copies are one character.
_REMEMBERED = 64  # Each picture is compared with so many characters before it.


def group_figures(figures: Sequence[ColorCounts]) -> list[int]:
    """For each figure, the number of the first that shows its character. One with no colours stays alone.

    Frames of one view are joined first, and then the views. A sheet of many people in one palette has neither.
    """
    views = _join(figures, are_alike)
    frames = Counter(views)
    is_crowd = len(frames) > _MOST_STILL_VIEWS
    firsts = [first for first, count in frames.items() if count > 1 or not is_crowd]
    joined = _join([figures[first] for first in firsts], may_be_views)
    character = {view: firsts[number] for view, number in zip(firsts, joined)}
    return [character.get(view, view) for view in views]


def _join(figures: Sequence[ColorCounts], may_join: Callable[[ColorCounts, ColorCounts], bool]) -> list[int]:
    firsts: list[int] = []
    latest: dict[int, int] = {}  # A character is known by its first picture and its latest.
    for index, colors in enumerate(figures):
        known = sorted({other for ends in list(latest.items())[-_REMEMBERED:] for other in ends})
        scores = {other: likeness(colors, figures[other]) for other in known if may_join(colors, figures[other])}
        firsts.append(firsts[max(scores, key=scores.__getitem__)] if scores else index)
        latest[firsts[-1]] = index
    return firsts
