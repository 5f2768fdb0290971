"""Joining swatches into ramps, choosing each ramp's base, and naming its part."""

from itertools import combinations

import numpy as np

from pxl.analysis.mosaic import Indexes, means, number_rows, sums
from pxl.analysis.network import PARTS
from pxl.analysis.pieces import DETAIL, OTHER, OUTLINE, PART_COLUMNS, SKIN, TONE_COLUMNS, Patches
from pxl.analysis.scorers import Features, log_odds
from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits
from pxl.semantics.parts import MATERIALS

_MOST_COMPARED = 160  # In a character with more swatches, only those that touch are compared.
_LONGEST_RAMP = 12  # Or the colours of a whole tile set could run together.
_MATERIAL_COLUMNS = [PARTS.index(part) for part in MATERIALS]


def possible_links(swatches: Patches, characters: Indexes, is_member: Bits) -> tuple[Indexes, Indexes]:
    """The pairs of swatches that might be of one ramp, the darker first."""
    one, other, _ = swatches.contacts
    is_large = np.bincount(characters, is_member) > _MOST_COMPARED
    touch = (one < other) & is_member[one] & is_member[other] & is_large[characters[one]]
    pairs = list(zip(one[touch].tolist(), other[touch].tolist()))
    for character in np.flatnonzero(~is_large):
        pairs += combinations(np.flatnonzero(is_member & (characters == character)).tolist(), 2)
    one, other = np.array(pairs, np.intp).reshape(-1, 2).T
    is_darker = swatches.lab[one, 0] <= swatches.lab[other, 0]
    return np.where(is_darker, one, other), np.where(is_darker, other, one)


def link_features(swatches: Patches, dark: Indexes, pale: Indexes, parts: Floats, is_anchor: Bits) -> Features:
    """A row for each pair. `parts` and `is_anchor` have a row for each swatch."""
    mosaic, beliefs, (swatch, other, edges) = swatches.mosaic, swatches.beliefs, swatches.contacts
    light, tint = swatches.lab[:, 0], swatches.lab[:, 1:]
    chroma, hue = np.hypot(*tint.T), np.degrees(np.arctan2(tint[:, 1], tint[:, 0]))
    has_hue = np.minimum(1, np.minimum(chroma[dark], chroma[pale]) / 0.04)
    turn = np.abs((hue[dark] - hue[pale] + 180) % 360 - 180)
    from_yellow = np.abs((hue - 100 + 180) % 360 - 180)  # Artists turn lighter steps towards yellow.
    step, tints = light[pale] - light[dark], np.hypot(*(tint[dark] - tint[pale]).T)
    saturation = tint / (light[:, None] + 0.1)

    keys = np.append(swatch * swatches.count + other, swatches.count**2)
    found = keys.searchsorted(dark * swatches.count + pale)
    shared = np.append(edges, 0)[found] * (keys[found] == dark * swatches.count + pale)
    border = np.maximum(1, sums(swatch, edges * (1 - beliefs[other, OUTLINE]), swatches.count))

    materials = parts[:, 1:] + 1e-4
    materials /= materials.sum(1, keepdims=True)
    places = np.column_stack([mosaic.down, mosaic.across, np.abs(mosaic.across - 0.5)])
    middle = swatches.mean(places)
    spread = np.sqrt(np.maximum(0, swatches.mean(places**2) - middle**2)) + 0.03
    share = np.log(100 * swatches.share_of_figures) / 2

    # How alike they are, and how that compares with the best that each could have.
    unlike = turn * has_hue / 90 + tints / 0.15 + np.maximum(0, step - 0.15) / 0.3 + 0.5 * (shared == 0)
    best_lighter, best_darker = np.full((2, swatches.count), np.inf)
    np.minimum.at(best_lighter, dark, unlike)
    np.minimum.at(best_darker, pale, unlike)
    return {
        "same part": log_odds((materials[dark] * materials[pale]).sum(1)),
        "like parts": log_odds(np.minimum(1, np.sqrt(materials[dark] * materials[pale]).sum(1))),
        "no part": np.minimum(parts[dark, OTHER], parts[pale, OTHER]),
        "skin": np.minimum(parts[dark, SKIN], parts[pale, SKIN]),
        "turn of hue": np.minimum(turn, 120) / 45 * has_hue,
        "towards yellow": np.clip((from_yellow[dark] - from_yellow[pale]) / 45, -1, 1) * has_hue,
        "has hue": has_hue,
        "tints apart": tints / 0.1,
        "saturations apart": np.hypot(*(saturation[dark] - saturation[pale]).T) / 0.1,
        "chroma": np.column_stack([chroma[dark], chroma[pale]]) / 0.1,
        "lightness": np.column_stack([light[dark], light[pale]]) * 2,
        "step": step / 0.2,
        "level": np.maximum(0, 1 - step / 0.07),
        "same colour": swatches.color[dark] == swatches.color[pale],
        "touch": shared > 0,
        "border": np.sqrt(np.minimum(1, np.column_stack([shared / border[dark], shared / border[pale]]))) * 2,
        "behind the best": np.minimum(2, unlike[:, None] - np.column_stack([best_lighter[dark], best_darker[pale]])),
        "places apart": np.abs(middle[dark] - middle[pale]) / (spread[dark] + spread[pale]),
        "share of the figure": np.column_stack([share[dark], share[pale]]),
        "tones of the darker": beliefs[dark, TONE_COLUMNS],
        "tones of the lighter": beliefs[pale, TONE_COLUMNS],
        "detail": np.maximum(beliefs[dark, DETAIL], beliefs[pale, DETAIL]),
        "anchor": is_anchor[dark] | is_anchor[pale],
    }


def join_ramps(size: Indexes, dark: Indexes, pale: Indexes, probability: Floats, least: float) -> Indexes:
    """A ramp's number for each swatch. Two ramps join while the links between them are likely on the whole."""
    ramp, members = list(range(len(size))), [[swatch] for swatch in range(len(size))]
    weight = np.sqrt(np.sqrt(size[dark] * size[pale]))
    between: dict[int, dict[int, list[float]]] = {swatch: {} for swatch in range(len(size))}
    for one, other, chance, mass in zip(dark.tolist(), pale.tolist(), probability.tolist(), weight.tolist()):
        between[one][other] = between[other][one] = [chance * mass, mass]
    likely = np.argsort(-probability, kind="stable")[: np.count_nonzero(probability >= least)]
    for darker, paler in zip(dark[likely].tolist(), pale[likely].tolist()):
        one, other = ramp[darker], ramp[paler]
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


def base_features(swatches: Patches, ramp: Indexes, outline: Floats) -> Features:
    light, size = swatches.lab[:, 0], swatches.size
    order = np.lexsort((light, ramp))
    steps, mass = np.bincount(ramp), sums(ramp, size)
    rank, below = np.empty((2, len(ramp)))
    rank[order] = np.arange(len(ramp)) - (steps.cumsum() - steps)[ramp[order]]
    below[order] = size[order].cumsum() - size[order] / 2 - (mass.cumsum() - mass)[ramp[order]]
    tones, chroma = swatches.beliefs[:, TONE_COLUMNS], np.hypot(*swatches.lab[:, 1:].T)
    largest, likeliest = np.zeros((2, len(steps)))
    np.maximum.at(largest, ramp, size)
    np.maximum.at(likeliest, ramp, tones[:, 2])
    return {
        "tones": log_odds(tones),
        "against the likeliest": tones[:, 2] / (likeliest[ramp] + 0.01),
        "outline": outline,
        "share of the ramp": size / mass[ramp],
        "against the largest": size / largest[ramp],
        "pixels darker": below / mass[ramp],
        "off the middle": np.abs(below / mass[ramp] - 0.6),
        "steps darker": np.minimum(rank, 3) / 2,
        "steps lighter": np.minimum(steps[ramp] - rank - 1, 3) / 2,
        "lightness": light,
        "lighter than the ramp": (light - means(ramp, light, size)[ramp]) / 0.2,
        "stronger than the ramp": (chroma - means(ramp, chroma, size)[ramp]) / 0.05,
        "thinness": swatches.border / size / 2,
    }


def part_features(swatches: Patches, ramp: Indexes, characters: Indexes, kinds: Floats) -> Features:
    """A row for each ramp and each of MATERIALS. `characters` and `kinds` have a row for each swatch."""
    size, beliefs = swatches.size, swatches.beliefs
    mass = sums(ramp, size)
    character = means(ramp, characters).round().astype(np.intp)
    parts = means(ramp, beliefs[:, PART_COLUMNS], size)
    materials = parts[:, _MATERIAL_COLUMNS]
    in_character = sums(character, materials * mass[:, None])[character]
    character_size = sums(character, mass)[character]

    def for_each_part(values: Floats) -> Floats:
        return values.repeat(len(MATERIALS), axis=0)

    return {
        "part": log_odds(materials.ravel()),
        "against the likeliest": (materials / (materials.max(1, keepdims=True) + 0.01)).ravel(),
        "share of the part": (materials * mass[:, None] / (in_character + 0.5)).ravel(),
        "which part": np.tile(np.eye(len(MATERIALS)), (len(mass), 1)),
        "no part": for_each_part(parts[:, OTHER]),
        "kind": for_each_part(log_odds(means(ramp, kinds))),
        "parts in the figure": for_each_part(in_character.sum(1) / character_size),
        "share of the figure": for_each_part(np.log(100 * mass / character_size) / 2),
    }
