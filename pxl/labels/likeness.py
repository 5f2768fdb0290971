"""Telling from their colours whether two pictures show the same figure."""

from collections.abc import Collection, Mapping
from typing import TypeVar

Key = TypeVar("Key")
ColorCounts = Mapping[int, int]  # How many pixels have each packed colour.

_ALIKE = 0.8
# Different people of one game share most of their colours, but each has some that the other lacks.
_SAME_COLORS = 0.95
# This share is low because a back view lacks the colours of the face, and an attack adds those of a weapon.
_RELATED_COLORS = 0.6
_COLORS_OF_A_VIEW = 0.9
_ONE_FIGURE = 0.75  # A sheet with this share of related cells shows one figure.


def likeness(first: ColorCounts, second: ColorCounts) -> float:
    """Return the share of the pixels that could be matched by colour. It stays high for a figure that moves."""
    shared = sum(min(count, second[color]) for color, count in first.items() if color in second)
    return shared / max(sum(first.values()), sum(second.values()), 1)


def share_in(counts: ColorCounts, colors: Collection[int]) -> float:
    """Return the share of a picture's pixels that have one of these colours."""
    return sum(count for color, count in counts.items() if color in colors) / max(sum(counts.values()), 1)


def are_alike(first: ColorCounts, second: ColorCounts) -> bool:
    """Whether the pixels alone say that these are frames of one figure."""
    return likeness(first, second) >= _ALIKE and min(share_in(first, second), share_in(second, first)) >= _SAME_COLORS


def are_related(first: ColorCounts, second: ColorCounts) -> bool:
    """A looser test than `are_alike`, for pictures that a name or a setting already says are of one figure."""
    least, most = sorted((share_in(first, second), share_in(second, first)))
    one_contains_the_other = most >= _SAME_COLORS
    return least >= (_RELATED_COLORS / 2 if one_contains_the_other else _RELATED_COLORS)


def may_be_views(first: ColorCounts, second: ColorCounts) -> bool:
    """Whether the pixels alone suggest two sides of one figure: one of them has hardly any colours of its own."""
    return are_related(first, second) and max(share_in(first, second), share_in(second, first)) >= _COLORS_OF_A_VIEW


def same_figures(figure: ColorCounts, pictures: Mapping[Key, ColorCounts]) -> list[Key]:
    """Return the keys of those pictures of one sheet or source that show this figure.

    Of two views, one has all the colours of the other. Two different people each have some colours of their own.
    """
    related = [key for key, colors in pictures.items() if are_related(figure, colors)]
    views = [key for key in related if _one_contains_the_other(figure, pictures[key])]
    has_several_figures = len(related) < _ONE_FIGURE * len(pictures)
    if has_several_figures or not views:
        return views
    # A back view with a weapon matches no front view, but it has all the colours of the view with the fewest.
    plainest = min((pictures[key] for key in views), key=len)
    return [key for key in related if key in views or _one_contains_the_other(plainest, pictures[key])]


def _one_contains_the_other(first: ColorCounts, second: ColorCounts) -> bool:
    """Return whether either picture has nearly all the colours of the other."""
    return max(share_in(first, second), share_in(second, first)) >= _SAME_COLORS


def has_colors_of(counts: ColorCounts, colors: Collection[int]) -> bool:
    """Whether a picture keeps to a character's colours, and shows most of them."""
    shown = [color for color in colors if color in counts]
    return share_in(counts, colors) >= _SAME_COLORS and len(shown) > len(colors) / 2
