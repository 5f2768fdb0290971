"""Joining swatches into ramps, and choosing each ramp's base."""

from itertools import combinations

import numpy as np

from pxl.analysis.beliefs import TONE_COLUMNS
from pxl.analysis.mosaic import Indexes, number_rows
from pxl.analysis.pieces import Patches
from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits

_MOST_COMPARED = 160  # In a group with more swatches, only those that touch are compared.
# In doubt, a lighter colour is the base. Of two colours it nearly always is, however much lies in shadow.
_LIGHTER_BASE, _LIGHTER_OF_TWO = 0.25, 1.3
# A rare colour is seldom the base. Past this share, size tells nothing, so a frame that lies in shadow keeps its base.
_COMMON_SHARE, _COMMON_BASE = 0.3, 1.5
_LONGEST_RAMP = 12  # Or the colours of a whole tile set could run together.


def possible_links(swatches: Patches, groups: Indexes, is_member: Bits) -> tuple[Indexes, Indexes]:
    """The pairs of swatches that might be of one ramp: the members of one group."""
    one, other, _ = swatches.contacts
    sizes = np.bincount(groups, is_member)
    is_wanted = (one < other) & is_member[one] & is_member[other] & (groups[one] == groups[other])
    is_wanted &= sizes[groups[one]] > _MOST_COMPARED
    pairs = list(zip(one[is_wanted].tolist(), other[is_wanted].tolist()))
    for group in np.flatnonzero((sizes > 1) & (sizes <= _MOST_COMPARED)):
        pairs += combinations(np.flatnonzero(is_member & (groups == group)).tolist(), 2)
    one, other = np.array(pairs, np.intp).reshape(-1, 2).T
    return one, other


def join_ramps(size: Indexes, firsts: Indexes, seconds: Indexes, probability: Floats, least: float) -> Indexes:
    """A ramp's number for each swatch. Two ramps join while the links between them are likely on the whole."""
    ramp, members = list(range(len(size))), [[swatch] for swatch in range(len(size))]
    weight = np.sqrt(np.sqrt(size[firsts] * size[seconds]))
    between: dict[int, dict[int, list[float]]] = {swatch: {} for swatch in range(len(size))}
    for one, other, chance, mass in zip(firsts.tolist(), seconds.tolist(), probability.tolist(), weight.tolist()):
        between[one][other] = between[other][one] = [chance * mass, mass]
    likely = np.argsort(-probability, kind="stable")[: np.count_nonzero(probability >= least)]
    for first, second in zip(firsts[likely].tolist(), seconds[likely].tolist()):
        one, other = ramp[first], ramp[second]
        if one == other or between[one][other][0] < least * between[one][other][1]:
            continue
        if len(members[one]) + len(members[other]) > _LONGEST_RAMP:
            continue
        members[one] += members[other]
        for swatch in members[other]:
            ramp[swatch] = one
        for third, (support, mass) in between.pop(other).items():
            del between[third][other]
            if third != one:
                totals = between[third][one] = between[one].setdefault(third, [0, 0])
                totals[0] += support
                totals[1] += mass
    return number_rows(np.array(ramp))


def merit_as_base(swatches: Patches, ramp: Indexes, is_outline: Bits) -> Floats:
    """For each swatch: were it the base of its ramp, how many of the ramp's tones the network expects to be right."""
    order = np.lexsort((swatches.lab[:, 0], ramp))
    _, shadow, base, highlight = swatches.beliefs[order, TONE_COLUMNS].T
    # Sums that run on from the ramps before add the same to every swatch of a ramp.
    darker_are_shadows = shadow.cumsum() - shadow
    lighter_are_highlights = -highlight.cumsum()
    fill_area = np.bincount(ramp, swatches.size * ~is_outline)
    share = swatches.size / np.maximum(1, fill_area)[ramp]
    is_common = np.minimum(1, share / _COMMON_SHARE)[order]
    is_pair = (np.bincount(ramp, ~is_outline) == 2)[ramp[order]]
    prior = np.where(is_pair, _LIGHTER_OF_TWO, _LIGHTER_BASE).cumsum()
    merit = np.empty(len(ramp))
    merit[order] = darker_are_shadows + base + lighter_are_highlights + prior + _COMMON_BASE * is_common
    return merit.round(6)
