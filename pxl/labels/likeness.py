"""Telling from their colours whether two pictures show the same figure."""

from collections.abc import Collection, Mapping
from typing import TypeVar

Key = TypeVar("Key")
ColorCounts = Mapping[int, int]  # How many pixels have each packed colour.

_ALIKE = 0.8
# Different people of one game share most of their colours, but each has some that the other lacks.
_SAME_COLORS = 0.95
# A back view lacks the face, and an attack brings a weapon.
_RELATED, _COLORS_OF_A_VIEW = 0.6, 0.9
_ONE_FIGURE = 0.75  # A sheet with this share of related cells shows one figure.


def likeness(one: ColorCounts, other: ColorCounts) -> float:
    """The share of their pixels that could be matched by colour. A figure that moves keeps most of them."""
    shared = sum(min(count, other[color]) for color, count in one.items() if color in other)
    return shared / max(sum(one.values()), sum(other.values()), 1)


def share_in(counts: ColorCounts, colors: Collection[int]) -> float:
    """The share of a picture's pixels that have one of these colours."""
    return sum(count for color, count in counts.items() if color in colors) / max(sum(counts.values()), 1)


def are_alike(one: ColorCounts, other: ColorCounts) -> bool:
    """Whether the pixels alone say that these are frames of one figure."""
    return likeness(one, other) >= _ALIKE and min(share_in(one, other), share_in(other, one)) >= _SAME_COLORS


def are_related(one: ColorCounts, other: ColorCounts) -> bool:
    """Whether the pixels bear out a name or a setting which says that these show one figure."""
    least, most = sorted((share_in(one, other), share_in(other, one)))
    return least >= _RELATED or (most >= _SAME_COLORS and least >= _RELATED / 2)


def may_be_views(one: ColorCounts, other: ColorCounts) -> bool:
    """Whether the pixels alone suggest two sides of one figure: one of them has hardly any colours of its own."""
    return are_related(one, other) and max(share_in(one, other), share_in(other, one)) >= _COLORS_OF_A_VIEW


def same_figures(figure: ColorCounts, pictures: Mapping[Key, ColorCounts]) -> list[Key]:
    """Those pictures of one sheet or source that show this figure.

    Of two views, one has all the colours of the other. Two people each have some of their own.
    """
    related = [key for key, colors in pictures.items() if are_related(figure, colors)]
    views = [key for key in related if _has_all_colors(figure, pictures[key])]
    if len(related) < _ONE_FIGURE * len(pictures):
        return views
    # A back view with a weapon is like none of the front views, but is like a back view without one.
    plainest = sorted(views, key=lambda key: len(pictures[key]))[:1]
    return [
        key
        for key in related
        if key in views or any(_has_all_colors(pictures[view], pictures[key]) for view in plainest)
    ]


def _has_all_colors(one: ColorCounts, other: ColorCounts) -> bool:
    return max(share_in(one, other), share_in(other, one)) >= _SAME_COLORS


def has_colors_of(counts: ColorCounts, colors: Collection[int]) -> bool:
    """Whether a picture keeps to a character's colours, and shows most of them."""
    return share_in(counts, colors) >= _SAME_COLORS and 2 * sum(color in counts for color in colors) > len(colors)
