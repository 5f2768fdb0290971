"""Giving each pixel of artwork its token in an existing palette."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pxl.analysis.anchors import DEFAULT_CONFIDENCE
from pxl.analysis.mosaic import Indexes, Mosaic
from pxl.analysis.structure import LEFT, MOST_COLORS, Structure
from pxl.color.rgba import RGBA
from pxl.geometry.mask import Ints, same_bits
from pxl.semantics.evidence import Evidence
from pxl.semantics.palette import Palette, Relation, Role

# A piece this likely is taken for a detail where the palette says that there must be one.
_PLAUSIBLE = 0.4


class Matched(NamedTuple):
    flats: list[Ints]  # Each frame as indexes into the palette.
    unsettled: list[set[str]]  # For each frame, the tokens that share a colour and could not be told apart.


class _SameColor(NamedTuple):
    """The tokens of one colour."""

    plain: list[str]
    details: list[str]
    pairs: list[tuple[str, str, bool]]  # Left, right, and whether the pair may be absent.


def match_tokens(
    colors: list[RGBA],
    frames: Sequence[Ints],
    palette: Palette,
    evidence: Sequence[Evidence] = (),
    structure: Structure | None = None,
) -> Matched:
    """`frames` index `colors`, all of which the palette has. Shared colours are settled piece by piece."""
    by_color: dict[RGBA, list[str]] = {}
    for name, color in palette.colors.items():
        by_color.setdefault(color, []).append(name)
    shared = {
        index: _same_color(by_color[color], palette) for index, color in enumerate(colors) if len(by_color[color]) > 1
    }
    names = [
        [*shared[i].plain, *shared[i].details, *by_color[color]][0] if i in shared else by_color[color][0]
        for i, color in enumerate(colors)
    ]
    usual = np.array([*(palette.indexes[name] for name in names), -1], np.int32)
    if not shared or len(colors) > MOST_COLORS:
        return Matched(
            [usual[frame] for frame in frames], [{n for i in shared for n in by_color[colors[i]]} for _ in frames]
        )
    structure = structure or Structure(Mosaic(colors, frames), evidence)
    pieces, kinds = structure.pieces, structure.kinds(structure.confidence >= DEFAULT_CONFIDENCE)
    tokens: Indexes = usual[pieces.color].astype(np.intp)
    unsettled: list[set[str]] = [set() for _ in frames]
    order = np.flatnonzero(np.isin(pieces.color, list(shared)))
    order = order[np.lexsort((-structure.confidence[order], pieces.color[order], pieces.frame[order]))]
    breaks = np.flatnonzero(np.diff(pieces.frame[order] * len(colors) + pieces.color[order])) + 1
    for group in np.split(order, breaks) if len(order) else ():
        given, unsure = _settle(structure, kinds, group.tolist(), shared[int(pieces.color[group[0]])])
        tokens[list(given)] = [palette.indexes[name] for name in given.values()]
        unsettled[pieces.frame[group[0]]].update(unsure)
    return Matched(structure.painted(tokens, usual.astype(np.intp)), unsettled)


def _same_color(names: list[str], palette: Palette) -> _SameColor:
    pairs: dict[frozenset[str], tuple[str, str, bool]] = {}
    for link in (link for name in names for link in palette.placements.get(name, ())):
        if link.type is Relation.PAIRED_WITH and {link.subject, link.target} <= set(names):
            left, right = sorted((link.subject, link.target), key=lambda name: "right" in name.lower())
            pairs.setdefault(frozenset((left, right)), (left, right, link.optional))
    for name in names:  # Pupils that are each tied to their own eye have no pairing to show it.
        other = name.replace("left", "right")
        if other != name and other in names and not any(pair & {name, other} for pair in pairs):
            pairs[frozenset((name, other))] = (
                name,
                other,
                any(link.optional for link in palette.placements.get(name, ())),
            )
    rest = [name for name in names if not any(name in pair for pair in pairs)]
    details = [name for name in rest if palette.roles.get(name) is Role.ANCHOR]
    plain = [name for name in rest if name not in details]
    return _SameColor(_of_each_material(plain, palette), details, list(pairs.values()))


def _of_each_material(names: list[str], palette: Palette) -> list[str]:
    """Tokens of one colour and one ramp need no telling apart, unless a relationship about shapes names both."""
    if len(names) < 2:
        return names
    parents = {link.subject: link.target for link in palette.derivations}
    placed = {name for links in palette.placements.values() for link in links for name in (link.subject, link.target)}
    materials: dict[str, list[str]] = {}
    for name in names:
        materials.setdefault(parents.get(name, name), []).append(name)
    kept = {
        name
        for same_ramp in materials.values()
        for name in [one for one in same_ramp if one in placed] or same_ramp[:1]
    }
    return [name for name in names if name in kept]


def _settle(
    structure: Structure, kinds: Indexes, group: list[int], same_color: _SameColor
) -> tuple[dict[int, str], list[str]]:
    """Share out one frame's pieces of one colour, which come surest first."""
    pieces, confidence = structure.pieces, structure.confidence
    given: dict[int, str] = {}
    unsure = same_color.plain * (len(same_color.plain) > 1) + same_color.details * (len(same_color.details) > 1)
    if len(same_color.pairs) > 1:
        unsure += [name for pair in same_color.pairs for name in pair[:2]]
    elif same_color.pairs:
        left, right, may_lack = same_color.pairs[0]
        is_all = not (same_color.plain or same_color.details)
        likely = [piece for piece in group if is_all or confidence[piece] >= _PLAUSIBLE]
        lefts = [piece for piece in group if kinds[piece] == LEFT]
        if not (lefts or may_lack):
            lefts = [
                piece for piece in group if structure.pairs.is_exact[piece] and (piece in likely[:8] or not likely)
            ]
        if lefts:
            found = [lefts[0], int(structure.pairs.partner[lefts[0]])]
        elif may_lack and not is_all:
            found = _misaligned_pair(structure, likely, group)
        else:
            found = _closest_pair(structure, likely)
        if len(found) == 1 and 2 * pieces.left[found[0]] > pieces.figure_box[::2, found[0]].sum():
            left = right
        given = dict(zip(sorted(found, key=lambda piece: pieces.left[piece]), (left, right)))
        if len(likely) > len(found) and (is_all or not (found or may_lack)):
            unsure += [left, right]
    for piece in group if same_color.details else ():
        if piece not in given and (confidence[piece] >= DEFAULT_CONFIDENCE or not same_color.plain):
            given[piece] = same_color.details[0]
    return given, unsure


def _misaligned_pair(structure: Structure, likely: list[int], group: list[int]) -> list[int]:
    """Where a pair may be absent: two details so alike that they must be that pair, out of line."""
    pieces = structure.pieces
    for place, a in enumerate(likely[:12]):
        for b in group[place + 1 : 24]:  # Out of its place, an eye may no longer look like a detail.
            size, drop = pieces.size[a], abs(pieces.top[a] - pieces.top[b])
            is_beside = pieces.left[a] > pieces.right[b] or pieces.left[b] > pieces.right[a]
            # Any two specks are alike, so those must be surely details, and all but level.
            is_plain = size > 2 or (is_beside and drop == 1 and structure.confidence[b] >= DEFAULT_CONFIDENCE)
            if is_plain and size == pieces.size[b] and pieces.figure[a] == pieces.figure[b]:
                one, other = pieces.bits(a), pieces.bits(b)
                if same_bits(one, other) or same_bits(one, other[:, ::-1]):
                    return [a, b]
    return []


def _closest_pair(structure: Structure, likely: list[int]) -> list[int]:
    """The two pieces that come closest to being a pair, or none if that is not plain."""
    if len(likely) <= 2:
        return likely
    pieces = structure.pieces
    costs = sorted(
        (
            abs(pieces.top[a] - pieces.top[b])
            + abs(pieces.bottom[a] - pieces.bottom[b])
            + abs(pieces.size[a] - pieces.size[b]),
            a,
            b,
        )
        for place, a in enumerate(likely[:12])
        for b in likely[:place]
    )
    return list(costs[0][1:]) if costs[0][0] < costs[1][0] else []
