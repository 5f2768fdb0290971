"""Reading frames through a palette that a team has given, when no labels are stored in that palette's tokens."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from pxl.color.pixels import Pixels
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Ints, Mask, union
from pxl.labels.labelling import Labelling, by_color, renumbered
from pxl.labels.new_colors import with_all_colors
from pxl.labels.old_pieces import with_pieces
from pxl.semantics.asset import Doubt
from pxl.semantics.palette import Palette, Relation, Role, Token
from pxl.semantics.parts import other_side, part_of


def read_through(given: Palette, frames: Sequence[Pixels], guess: Callable[[], Labelling]) -> Labelling:
    """Most colours have one token. `guess` is asked only if the frames show a colour that has several."""
    palette = with_all_colors(given, frames)
    maps, pairs = by_color(palette, frames), _pairs(palette)
    shown = {palette.tokens[index].color for tokens in maps for index in np.unique(tokens[tokens >= 0]).tolist()}
    sharers = [palette.tokens_by_color[color] for color in shown if len(palette.tokens_by_color[color]) > 1]
    ambiguous: set[str] = set()
    told_apart: set[str] = set()
    if not all(_is_pair(names, pairs) for names in sharers):
        guessed = guess()
        told_apart = {name for names in sharers if not _is_pair(names, pairs) for name in names}
        choices = [_best_tokens(token, guessed.palette, palette) for token in guessed.palette.tokens]
        numbers = [palette.indexes[names[0]] if names else -1 for names in choices]
        maps = [renumbered(tokens, numbers) for tokens in guessed.maps]
        partners = {frozenset(pair) for pair in pairs}
        ambiguous = {name for names in choices if len(names) > 1 and frozenset(names) not in partners for name in names}
    for tokens in maps:
        for left, right in pairs:
            _part_sides(tokens, palette.indexes[left], palette.indexes[right])
    if palette.marks:
        maps = [with_pieces(tokens, palette) for tokens in maps]
        ambiguous -= {name for mark in palette.marks for name in palette.tokens_by_color[palette.colors[mark.token]]}
    # Which pixels of a shared colour are a detail is the network's guess, and a guess must not fail a picture.
    paired = {name for pair in pairs for name in pair}
    sharing = {name for names in sharers for name in names}
    anchors = {name for name in sharing if palette.roles.get(name) is Role.ANCHOR}
    details = {name for name in anchors - paired if part_of(name) != "eye"}
    # A palette is at fault only if it gives the network no role to go by.
    without_role = frozenset(ambiguous - palette.roles.keys())
    doubt = Doubt(unchecked=frozenset(ambiguous | details), ambiguous=without_role, guessed=frozenset(told_apart))
    return Labelling(palette, maps, [doubt] * len(maps))


def _is_pair(names: Sequence[str], pairs: Sequence[tuple[str, str]]) -> bool:
    return tuple(names) in pairs or tuple(names[::-1]) in pairs


def _best_tokens(guessed: Token, guesses: Palette, palette: Palette) -> list[str]:
    """The palette's tokens of that colour that are most like a guessed one. Several are left if nothing tells which."""
    placed = {name for links in palette.placements.values() for link in links for name in (link.subject, link.target)}
    paired = {name for pair in _pairs(palette) for name in pair}
    ramp = guesses.colors[guesses.base_of(guessed.name)]

    def fit(name: str) -> tuple[bool, ...]:
        role = Role.ANCHOR if name in paired else palette.roles.get(name)
        return (
            name == guessed.name and role is guessed.role,
            (role is Role.ANCHOR) == (guessed.role is Role.ANCHOR),
            part_of(name) == part_of(guessed.name),
            palette.colors.get(palette.base_of(name)) == ramp and palette.parent_of(name) is not None,
            role is guessed.role,
        )

    names = palette.tokens_by_color.get(guessed.color, [])
    best = [name for name in names if fit(name) == max(map(fit, names))]
    # Tokens of one colour and one ramp need no telling apart, unless a relationship about shapes names them.
    if len({palette.base_of(name) for name in best}) == 1 and len(placed.intersection(best)) <= 1:
        return [min(best, key=lambda name: name not in placed)]
    return best if placed.intersection(best) else best[:1]


def _pairs(palette: Palette) -> list[tuple[str, str]]:
    """The left and the right token of each pair that has one colour."""
    links = [link for link in palette.relationships if link.type is Relation.PAIRED_WITH]
    pairs = [(link.subject, link.target) for link in links] + [(name, other_side(name)) for name in palette.colors]
    found: dict[frozenset[str], tuple[str, str]] = {}
    for one, other in pairs:
        if one != other and one in palette.colors and palette.colors[one] == palette.colors.get(other):
            found.setdefault(frozenset((one, other)), (other, one) if "right" in one.lower() else (one, other))
    return list(found.values())


def _part_sides(tokens: Ints, left: int, right: int) -> None:
    """Part the pixels of a pair at their widest gap, in place. A lone piece belongs to its side of the figure."""
    both = Mask.of((tokens == left) | (tokens == right))
    if not both:
        return
    parts = sorted(pieces(both), key=lambda piece: piece.box.left)
    figure = Mask.of(tokens >= 0).box
    if len(parts) == 1:
        on_left = parts if both.box.left + both.box.right < figure.left + figure.right else []
    else:
        gaps = [following.box.left - piece.box.right for piece, following in pairwise(parts)]
        on_left = parts[: gaps.index(max(gaps)) + 1]
    tokens[both.box.slices][both.bits] = right
    side = union(on_left)
    tokens[side.box.slices][side.bits] = left
