"""Joining swatches into ramps, and choosing each ramp's base. A swatch is one colour of one part of a character."""

from itertools import combinations, product

import numpy as np

from pxl.analysis.mosaic import Indexes, group_numbers
from pxl.analysis.pieces import Patches
from pxl.analysis.predictions import TONE_COLUMNS
from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits

_MOST_COMPARED = 160  # In a group with more swatches, only those that touch are compared.
# In doubt, a lighter colour is the base. Of two colours it nearly always is, however much lies in shadow.
_LIGHTER_BONUS = 0.25
_LIGHTER_OF_TWO_BONUS = 1.3
# A rare colour is seldom the base. Past this share, size tells nothing, so a frame that lies in shadow keeps its base.
_COMMON_SHARE = 0.3
_COMMON_BONUS = 1.5
_LONGEST_RAMP = 12  # Without a limit, the colours of a whole tile set could become one ramp.


def possible_links(swatches: Patches, groups: Indexes, is_member: Bits) -> tuple[Indexes, Indexes]:
    """Return the pairs of swatches that might share a ramp, as two arrays. Both are members of the same group."""
    member_counts = np.bincount(groups[is_member], minlength=groups.max() + 1)
    first, second, _ = swatches.contacts
    is_pair = (first < second) & is_member[first] & is_member[second] & (groups[first] == groups[second])
    # In a large group, only swatches that touch are paired. In a small group, all are.
    is_pair &= member_counts[groups[first]] > _MOST_COMPARED
    pairs = list(zip(first[is_pair].tolist(), second[is_pair].tolist()))
    for group in np.flatnonzero((member_counts > 1) & (member_counts <= _MOST_COMPARED)):
        members = np.flatnonzero(is_member & (groups == group))
        pairs += combinations(members.tolist(), 2)
    firsts, seconds = np.array(pairs, np.intp).reshape(-1, 2).T
    return firsts, seconds


def join_ramps(size: Indexes, firsts: Indexes, seconds: Indexes, probability: Floats, threshold: float) -> Indexes:
    """Return a ramp's number for each swatch. Link i says how probably firsts[i] and seconds[i] share a ramp.

    Each swatch begins as its own ramp. The links are taken from the likeliest down, and two ramps are joined if the
    weighted mean of all the links between them reaches the threshold.
    """
    weights = np.sqrt(np.sqrt(size[firsts] * size[seconds]))  # A link between large swatches counts a little more.
    pairs = list(zip(firsts.tolist(), seconds.tolist()))
    link_of_pair = {frozenset(pair): link for link, pair in enumerate(pairs)}
    ramp_of = [[swatch] for swatch in range(len(size))]  # The swatches of one ramp share one list.
    for link in np.argsort(-probability, kind="stable").tolist():
        if probability[link] < threshold:
            break
        first, second = pairs[link]
        kept, absorbed = ramp_of[first], ramp_of[second]
        if kept is absorbed or len(kept) + len(absorbed) > _LONGEST_RAMP:
            continue
        cross_pairs = map(frozenset, product(kept, absorbed))
        between = [link_of_pair[pair] for pair in cross_pairs if pair in link_of_pair]
        weighted_total = (probability[between] * weights[between]).sum()
        if weighted_total >= threshold * weights[between].sum():
            kept += absorbed
            for swatch in absorbed:
                ramp_of[swatch] = kept
    return group_numbers(np.array([ramp[0] for ramp in ramp_of]))  # A ramp is known by its first swatch.


def base_scores(swatches: Patches, ramp: Indexes, is_outline: Bits) -> Floats:
    """Score each swatch as the base of its ramp. Only scores within one ramp can be compared.

    A swatch scores well if the network takes it for a base, darker swatches for shadows, and lighter for highlights.
    """
    lightness = swatches.lab[:, 0]
    order = np.lexsort((lightness, ramp))  # This sorts by ramp, and within each ramp from dark to light.
    _outline, shadow, base, highlight = swatches.predicted[order, TONE_COLUMNS].T
    # The running sums include earlier ramps, but that adds the same amount to every swatch of a ramp.
    shadows_below = shadow.cumsum() - shadow
    highlights_lost = highlight.cumsum()  # Neither the base nor a darker swatch can be a highlight.
    is_fill = ~is_outline
    fill_area = np.bincount(ramp, weights=np.where(is_fill, swatches.size, 0))
    share = swatches.size / np.maximum(1, fill_area)[ramp]
    commonness = np.minimum(1, share / _COMMON_SHARE)[order]
    fill_count = np.bincount(ramp, weights=is_fill)
    has_two_fills = fill_count[ramp[order]] == 2
    bonus_per_step = np.where(has_two_fills, _LIGHTER_OF_TWO_BONUS, _LIGHTER_BONUS)
    lighter_bonus = bonus_per_step.cumsum()  # Each swatch gets one step more than the next darker one.
    scores = np.empty(len(ramp))
    scores[order] = shadows_below + base - highlights_lost + lighter_bonus + _COMMON_BONUS * commonness
    return scores.round(6)
