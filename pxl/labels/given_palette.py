"""Reading frames through a palette that a team has given, when no labels are stored in that palette's tokens."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise

import numpy as np

from pxl.color.pixels import Pixels
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Ints, Mask, renumbered, union
from pxl.labels.carry import NONE
from pxl.labels.labelling import Labelling, by_color
from pxl.labels.new_colors import with_all_colors
from pxl.labels.old_pieces import with_pieces
from pxl.semantics.asset import Doubt
from pxl.semantics.palette import Palette, Relation, Role, Token
from pxl.semantics.parts import other_side, part_of


def read_through(given: Palette, frames: Sequence[Pixels], guess: Callable[[], Labelling]) -> Labelling:
    """Label frames with a given palette. `guess` runs the network, and is called only if a colour has several tokens.

    The left and right tokens of a pair need no guess, since their places tell them apart.
    """
    palette = with_all_colors(given, frames)
    maps = by_color(palette, frames)
    pairs = _pairs(palette)
    same_color_groups = _tokens_that_share_a_color(palette, maps)
    guessed = {name for group in same_color_groups if not _is_pair(group, pairs) for name in group}
    undecided: set[str] = set()
    if guessed:
        maps, undecided = _translate_guess(guess(), palette)
    for tokens in maps:
        for left, right in pairs:
            _split_left_from_right(tokens, palette.indexes[left], palette.indexes[right])
    if palette.marks:  # A mark is a saved shape with its token. It settles which token its colour stands for.
        maps = [with_pieces(tokens, palette) for tokens in maps]
        for mark in palette.marks:
            undecided.difference_update(palette.tokens_by_color[palette.colors[mark.token]])

    # Where an anchor shares its colour, its place is only a guess, so the rules do not check its relationships.
    # Eyes are still checked, because the network is trained to find them.
    unpaired = set(chain.from_iterable(same_color_groups)) - set(chain.from_iterable(pairs))
    details = {name for name in unpaired if palette.roles.get(name) is Role.ANCHOR and part_of(name) != "eye"}
    # A token is reported as ambiguous only if the palette gives it no role that the network could go by.
    without_role = frozenset(undecided - palette.roles.keys())
    doubt = Doubt(unchecked=frozenset(undecided | details), ambiguous=without_role, guessed=frozenset(guessed))
    return Labelling(palette, maps, [doubt] * len(maps))


def _tokens_that_share_a_color(palette: Palette, maps: Sequence[Ints]) -> list[Sequence[str]]:
    """Return the tokens of each colour that shows in the maps and has more than one token."""
    indexes = {index for tokens in maps for index in np.unique(tokens[tokens >= 0]).tolist()}
    shown = {palette.tokens[index].color for index in indexes}
    return [palette.tokens_by_color[color] for color in shown if len(palette.tokens_by_color[color]) > 1]


def _translate_guess(guess: Labelling, palette: Palette) -> tuple[list[Ints], set[str]]:
    """Return the guessed maps in the palette's tokens, and the tokens between which the guess could not decide."""
    pairs = _pairs(palette)
    new_indexes = []  # For each guessed token, its index in `palette`, or NONE if that lacks its colour.
    undecided: set[str] = set()
    for token in guess.palette.tokens:
        names = _best_tokens(token, guess.palette, palette)
        new_indexes.append(palette.indexes[names[0]] if names else NONE)
        if len(names) > 1 and not _is_pair(names, pairs):
            undecided.update(names)
    return [renumbered(tokens, new_indexes) for tokens in guess.maps], undecided


def _is_pair(names: Sequence[str], pairs: Sequence[tuple[str, str]]) -> bool:
    return tuple(names) in pairs or tuple(names[::-1]) in pairs


def _best_tokens(guessed: Token, guessed_palette: Palette, palette: Palette) -> list[str]:
    """Return the palette's token of this colour that is most like the guessed token, or several if they tie."""
    placement_links = chain.from_iterable(palette.placements.values())
    in_placements = {name for link in placement_links for name in (link.subject, link.target)}
    left_or_right = set(chain.from_iterable(_pairs(palette)))
    guessed_base_color = guessed_palette.colors[guessed_palette.base_of(guessed.name)]

    def similarity(name: str) -> tuple[bool, ...]:
        """Return the ways in which the token agrees with the guess, the most important first."""
        # A left and a right token of one colour are usually eyes, so they count as anchors.
        role = Role.ANCHOR if name in left_or_right else palette.roles.get(name)
        are_both_shades = bool(palette.parent_of(name) and guessed_palette.parent_of(guessed.name))
        part = part_of(name) or part_of(palette.base_of(name))  # A glint that derives from an eye is part of that eye.
        return (
            name == guessed.name and role is guessed.role,
            (role is Role.ANCHOR) == (guessed.role is Role.ANCHOR),
            part == part_of(guessed.name),
            are_both_shades and palette.colors.get(palette.base_of(name)) == guessed_base_color,
            role is guessed.role,
        )

    scores = {name: similarity(name) for name in palette.tokens_by_color.get(guessed.color, [])}
    tied = [name for name, score in scores.items() if score == max(scores.values())]
    # A tie matters only if a placement, which is a relationship about shapes, names one of the tokens.
    named_by_placement = [name for name in tied if name in in_placements]
    if not named_by_placement:
        return tied[:1]
    is_one_ramp = len({palette.base_of(name) for name in tied}) == 1
    if is_one_ramp and len(named_by_placement) == 1:
        return named_by_placement
    return tied  # Nothing breaks the tie.


def _pairs(palette: Palette) -> list[tuple[str, str]]:
    """Return the left and the right token of each pair that has one colour."""
    links = [link for link in palette.relationships if link.type is Relation.PAIRED_WITH]
    candidates = [(link.subject, link.target) for link in links]
    candidates += [(name, other_side(name)) for name in palette.colors]
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for first, second in candidates:
        has_one_color = first in palette.colors and palette.colors[first] == palette.colors.get(second)
        if has_one_color and first != second:
            left_and_right = (second, first) if "right" in first.lower() else (first, second)
            pairs.setdefault(frozenset(left_and_right), left_and_right)
    return list(pairs.values())


def _split_left_from_right(tokens: Ints, left: int, right: int) -> None:
    """Split a pair's pixels at their widest gap, changing `tokens`. A lone piece goes to its side of the figure."""
    both = Mask.of((tokens == left) | (tokens == right))
    if not both:
        return
    left_to_right = sorted(pieces(both), key=lambda piece: piece.box.left)
    figure = Mask.of(tokens >= 0).box
    if len(left_to_right) == 1:
        is_on_left = (both.box.left + both.box.right) / 2 < (figure.left + figure.right) / 2
        on_left = left_to_right if is_on_left else []
    else:
        gaps = [following.box.left - piece.box.right for piece, following in pairwise(left_to_right)]
        last_on_left = gaps.index(max(gaps))
        on_left = left_to_right[: last_on_left + 1]
    tokens[both.box.slices][both.bits] = right  # The left side is overwritten below.
    left_side = union(on_left)
    tokens[left_side.box.slices][left_side.bits] = left
