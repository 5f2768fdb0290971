"""Moving a palette onto other colours.

Taking the nearest colour for each token flattens ramps and drowns eyes. So all tokens are chosen
together: each pays for how far it moves, and each pair that must stay apart pays for merging.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats, oklab
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.transforms.recolor.legibility import READABLE, borders, ramp_steps, shown_with_role, token_areas
from pxl.transforms.recolor.shade_model import NEUTRAL

_CANDIDATES = 16  # The nearest colours, from which a token chooses.
_MOST_WEIGHED = 256  # With more tokens than this it is no pixel art, and each takes its nearest.
_HUE_WEIGHT = 1.6  # A wrong hue shows more than a wrong lightness.
_BROKEN = 10.0  # The cost of a merged ramp or a lost anchor: more than any move.
_ROUNDS = 30
_MOSTLY = 0.6
_FEWEST_SHARED = 2  # One colour in common, such as black, is chance.

Indexes = NDArray[np.intp]
PairCosts = dict[tuple[int, int], Floats]  # For two tokens, the cost of each choice of both.


def onto_colors(palette: Palette, colors: Iterable[RGBA], drawings: Sequence[Drawing] = ()) -> Palette:
    """The palette in these colours alone, judged by how `drawings` use it. Each token keeps its alpha."""
    targets = list(dict.fromkeys(color[:3] for color in colors if color[3]))
    if not targets:
        raise PxlError("the palette to map onto has no visible colour")
    names = [name for name, color in palette.colors.items() if color[3]]
    if not names:
        return palette
    is_on_palette = np.array([palette.colors[name][:3] in targets for name in names])
    counts = token_areas(drawings)
    areas = np.array([counts[name] + 1.0 for name in names])
    if is_on_palette.all():
        return palette
    # In art that was drawn with this palette, any other colour is a stray, and nothing else is to move.
    has_only_strays = is_on_palette.sum() >= _FEWEST_SHARED and areas[is_on_palette].sum() > _MOSTLY * areas.sum()
    own, labs = oklab([palette.colors[name] for name in names]), oklab(targets)
    ideals = own if has_only_strays else _ideal_colors(own, labs)
    candidates = np.array(
        [np.argsort(_squared_distances(lab, labs), kind="stable")[:_CANDIDATES].copy() for lab in ideals]
    )
    chosen = np.zeros(len(names), np.intp)
    if len(names) <= _MOST_WEIGHED and not has_only_strays:
        moves = _squared_distances(ideals[:, None], labs[candidates])
        pairs = _pair_costs(palette, names, own, labs[candidates], drawings)
        # Large areas keep their colour best, and small ones make way.
        weights = np.sqrt(areas / areas.max()).clip(0.25)
        chosen = _cheapest(moves * weights[:, None], pairs)
    picks = (targets[index] for index in candidates[np.arange(len(names)), chosen])
    new = {name: (red, green, blue, palette.colors[name][3]) for name, (red, green, blue) in zip(names, picks)}
    return replace(palette, colors={**palette.colors, **new})


def _ideal_colors(own: Floats, targets: Floats) -> Floats:
    """Where the tokens would ideally go. On a palette of one hue, only lightness counts, spread over its range."""
    tints = targets[:, 1:][np.hypot(*targets[:, 1:].T) > NEUTRAL]
    directions = tints / np.hypot(*tints.T)[:, None]
    if len(tints) and np.hypot(*directions.mean(0)) < 0.9:
        return own
    steps = targets[np.argsort(targets[:, 0], kind="stable")]
    lights = np.interp(own[:, 0], (min(own[:, 0].min(), 0.25), max(own[:, 0].max(), 0.9)), steps[[0, -1], 0])
    return np.column_stack([np.interp(lights, steps[:, 0], channel) for channel in steps.T])


def _squared_distances(ones: Floats, others: Floats) -> Floats:
    squares: Floats = (((ones - others) * (1, _HUE_WEIGHT, _HUE_WEIGHT)) ** 2).sum(-1)
    return squares.round(9)


def _pair_costs(
    palette: Palette, names: Sequence[str], own: Floats, choices: Floats, drawings: Sequence[Drawing]
) -> PairCosts:
    places, costs = {name: index for index, name in enumerate(names)}, PairCosts()

    def add(one: int, other: int, cost: Floats) -> None:
        costs[one, other] = costs.get((one, other), 0) + cost
        costs[other, one] = costs[one, other].T

    derived = {frozenset((link.subject, link.target)) for link in palette.derivations}
    for darker, lighter in ramp_steps(palette):
        if darker in places and lighter in places and palette.colors[darker][3] == palette.colors[lighter][3]:
            one, other = places[darker], places[lighter]
            steps = choices[other][None] - choices[one][:, None]
            # A step should also keep its length and its direction, so that a ramp stays in one hue.
            step_error = ((steps - (own[other] - own[one])) ** 2).sum(-1)
            # Steps that could hardly be told apart are not worth a wrong colour, unless one is the other's parent.
            matters = own[other, 0] - own[one, 0] >= READABLE or frozenset((darker, lighter)) in derived
            merged, reversed_ = steps[..., 0] == 0, steps[..., 0] < 0
            add(one, other, merged * (_BROKEN if matters else 0.005) + reversed_ * 1.5 * _BROKEN + 0.3 * step_error)
    edges, lengths = borders(drawings), Counter[str]()
    for (name, _), length in edges.items():
        lengths[name] += length
    anchors, outlines = (shown_with_role(drawings, role) for role in (Role.ANCHOR, Role.BOUNDARY))
    for (name, neighbour), length in edges.items():
        if name in places and neighbour in places:
            one, other, share = places[name], places[neighbour], length / lengths[name]
            before = float(np.linalg.norm(own[one] - own[other]))
            after = np.linalg.norm(choices[one][:, None] - choices[other], axis=-1)
            faded = np.maximum(0, min(0.7 * before, 0.2) - after) ** 2
            # The lighter of two must not become the darker: a glint would read as a hole.
            rise = own[one, 0] - own[other, 0]
            faded += np.maximum(0, -rise * (choices[one][:, None, 0] - choices[other][:, 0])) * 4
            weight = 8 if name in anchors else 4 if neighbour in outlines and name not in outlines else 1
            is_lost = (after < READABLE) & (name in anchors and before >= READABLE)
            add(one, other, share * (weight * faded + 3 * _BROKEN * share * is_lost))
    return costs


def _cheapest(own_costs: Floats, pairs: PairCosts) -> Indexes:
    """Improve two first guesses, and keep the better."""
    neighbours: list[list[int]] = [[] for _ in own_costs]
    for one, other in pairs:
        neighbours[one].append(other)

    def total(chosen: Indexes) -> float:
        shared = sum(cost[chosen[one], chosen[other]] for (one, other), cost in pairs.items()) / 2
        return round(float(own_costs[np.arange(len(chosen)), chosen].sum() + shared), 9)

    guesses = own_costs.argmin(1), _by_message_passing(own_costs, pairs)
    return min((_improved(guess, own_costs, pairs, neighbours) for guess in guesses), key=total)


def _by_message_passing(own_costs: Floats, pairs: PairCosts) -> Indexes:
    """Min-sum message passing, which can shift a whole ramp by a step where no single move pays."""
    beliefs, messages = own_costs.copy(), {pair: np.zeros(own_costs.shape[1]) for pair in pairs}
    for _ in range(_ROUNDS // 3):
        for (one, other), cost in pairs.items():
            message = ((beliefs[one] - messages[other, one])[:, None] + cost).min(0)
            message -= message.min()
            beliefs[other] += message - messages[one, other]
            messages[one, other] = message
    chosen: Indexes = beliefs.round(9).argmin(1)
    return chosen


def _improved(chosen: Indexes, own_costs: Floats, pairs: PairCosts, neighbours: Sequence[Sequence[int]]) -> Indexes:
    """Move two tokens at a time, for as long as that pays."""
    costs = own_costs.copy()  # Of each choice, with all other tokens as they are.
    for (one, other), cost in pairs.items():
        costs[one] += cost[:, chosen[other]]
    for _ in range(_ROUNDS):
        before = chosen.copy()
        for (one, other), cost in pairs.items():
            if one < other:
                both = (costs[one] - cost[:, chosen[other]])[:, None] + (costs[other] - cost[chosen[one]]) + cost
                if both.min() < both[chosen[one], chosen[other]] - 1e-9:
                    for token, choice in zip((one, other), divmod(int(both.round(9).argmin()), len(both))):
                        for near in neighbours[token]:
                            costs[near] += pairs[near, token][:, choice] - pairs[near, token][:, chosen[token]]
                        chosen[token] = choice
        if np.array_equal(before, chosen):
            break
    return chosen
