"""Moving a palette onto other colours.

Taking the nearest colour for each token flattens ramps and hides eyes. So all tokens are chosen together, to minimise
a cost. Each token has a cost for how far it moves, and each pair that must stay distinct has a cost for merging.
Colours here are in OKLab. Each token chooses among a few candidates, which are the target colours nearest to it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats, oklab
from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Role
from pxl.transforms.recolor.legibility import READABLE, ramp_steps, shared_edges, shown_with_role, token_areas
from pxl.transforms.recolor.shade_model import NEUTRAL

_LIGHT = 0  # This channel of OKLab is the lightness. The other two are the tint.
_CANDIDATES = 16  # Each token chooses among this many of the nearest colours.
_MAX_OPTIMISED_TOKENS = 256  # With more tokens than this, each simply takes its nearest colour.
_MESSAGE_ROUNDS = 10
_IMPROVEMENT_ROUNDS = 30
_MIN_SAVING = 1e-9  # A smaller saving is floating-point noise.

# Art counts as drawn with the target palette if this many of its colours, covering this share of it, are from there.
_MIN_SHARED_COLORS = 2
_MIN_SHARED_AREA = 0.6
_SINGLE_HUE_AGREEMENT = 0.9  # A palette has a single hue if the mean of its unit hue vectors is at least this long.
_TYPICAL_DARKEST = 0.25  # Art is assumed to span at least this range of lightness.
_TYPICAL_LIGHTEST = 0.9

# These weigh the costs against each other. The cost of a move is its squared distance.
_HUE_WEIGHT = 1.6  # A wrong hue shows more than a wrong lightness.
_MIN_AREA_WEIGHT = 0.25
_MERGED_STEP_COST = 10.0  # This is more than any move costs.
_MERGED_FAINT_STEP_COST = 0.005
_REVERSED_STEP_COST = 15.0
_STEP_ERROR_WEIGHT = 0.3
_LOST_ANCHOR_COST = 30.0
_REVERSED_CONTRAST_WEIGHT = 4
_ANCHOR_CONTRAST_WEIGHT = 8
_OUTLINE_CONTRAST_WEIGHT = 4
_KEPT_CONTRAST_SHARE = 0.7  # Touching tokens should keep this share of their contrast.
_AMPLE_CONTRAST = 0.2  # They never need more contrast than this.

Indexes = NDArray[np.intp]
PairCosts = dict[tuple[int, int], Floats]  # For two tokens, the cost of each combination of their candidates.


def onto_colors(palette: Palette, colors: Iterable[RGBA], drawings: Sequence[Drawing] = ()) -> Palette:
    """Give each token one of these colours, chosen by how `drawings` use the palette. Each token keeps its alpha."""
    targets = list(dict.fromkeys(color[:3] for color in colors if color[3] > 0))
    if not targets:
        raise PxlError("the palette to map onto has no visible colour")
    names = [name for name, color in palette.colors.items() if color[3] > 0]
    if all(palette.colors[name][:3] in targets for name in names):
        return palette
    new_colors = dict(palette.colors)
    for name, index in zip(names, _choose_targets(palette, names, targets, drawings)):
        red, green, blue = targets[index]
        new_colors[name] = red, green, blue, palette.colors[name][3]
    return replace(palette, colors=new_colors)


def _choose_targets(
    palette: Palette, names: Sequence[str], targets: Sequence[tuple[int, int, int]], drawings: Sequence[Drawing]
) -> Indexes:
    """Return an index into `targets` for each of the named tokens."""
    pixel_counts = token_areas(drawings)
    areas = np.array([pixel_counts[name] + 1.0 for name in names])  # Adding 1 gives an unused token some weight.
    already_targets = np.array([palette.colors[name][:3] in targets for name in names])
    # In art that was drawn with the target palette, only the stray colours move, each to its nearest target.
    is_mostly_on_target = areas[already_targets].sum() > _MIN_SHARED_AREA * areas.sum()
    has_only_strays = already_targets.sum() >= _MIN_SHARED_COLORS and is_mostly_on_target

    old_colors = oklab([palette.colors[name] for name in names])
    target_colors = oklab(targets)
    ideal_colors = old_colors if has_only_strays else _ideal_colors(old_colors, target_colors)
    candidates = np.array([_nearest_targets(color, target_colors) for color in ideal_colors])
    if has_only_strays or len(names) > _MAX_OPTIMISED_TOKENS:
        return candidates[:, 0]  # The nearest candidate comes first.

    candidate_colors = target_colors[candidates]  # [token, candidate, channel]
    # Moving a large area costs more, so small areas make way.
    area_weights = np.sqrt(areas / areas.max()).clip(min=_MIN_AREA_WEIGHT)
    move_costs = _squared_distances(ideal_colors[:, None], candidate_colors) * area_weights[:, None]
    choices = _cheapest_choices(move_costs, _pair_costs(palette, names, old_colors, candidate_colors, drawings))
    return candidates[np.arange(len(names)), choices]


def _nearest_targets(color: Floats, targets: Floats) -> Indexes:
    order = np.argsort(_squared_distances(color, targets), kind="stable")
    return order[:_CANDIDATES].copy()  # A view would keep the whole array in memory.


def _ideal_colors(colors: Floats, targets: Floats) -> Floats:
    """Return the colours to aim for. If the targets have a single hue, spread the colours over them by lightness."""
    if not _has_single_hue(targets):
        return colors
    ramp = targets[np.argsort(targets[:, _LIGHT], kind="stable")]
    ramp_lightnesses = ramp[:, _LIGHT]
    lightnesses = colors[:, _LIGHT]
    old_range = min(lightnesses.min(), _TYPICAL_DARKEST), max(lightnesses.max(), _TYPICAL_LIGHTEST)
    new_range = ramp_lightnesses.min(), ramp_lightnesses.max()
    new_lightnesses = np.interp(lightnesses, old_range, new_range)
    # For each new lightness, take the colour that the targets' ramp has there.
    return np.column_stack([np.interp(new_lightnesses, ramp_lightnesses, channel) for channel in ramp.T])


def _has_single_hue(colors: Floats) -> bool:
    """Return whether all the colours are greys, or have about the same hue."""
    _, a, b = colors.T
    tints = a + 1j * b  # As a complex number, a tint's length is its chroma, and its direction is its hue.
    clear_tints = tints[abs(tints) > NEUTRAL]
    hues = clear_tints / abs(clear_tints)
    return len(hues) == 0 or bool(abs(hues.mean()) >= _SINGLE_HUE_AGREEMENT)


def _squared_distances(colors: Floats, targets: Floats) -> Floats:
    squares: Floats = (((colors - targets) * (1, _HUE_WEIGHT, _HUE_WEIGHT)) ** 2).sum(axis=-1)
    return squares.round(9)  # Rounding keeps floating-point noise from deciding a tie.


def _pair_costs(
    palette: Palette, names: Sequence[str], old_colors: Floats, candidates: Floats, drawings: Sequence[Drawing]
) -> PairCosts:
    """Return the costs for each pair of tokens that are neighbours on a ramp or in a drawing, in both orders."""
    indexes = {name: index for index, name in enumerate(names)}
    step_costs = _step_costs(palette, indexes, old_colors, candidates)
    border_costs = _border_costs(drawings, indexes, old_colors, candidates)
    costs: PairCosts = {}
    for first, second, cost in chain(step_costs, border_costs):
        costs[first, second] = costs.get((first, second), 0) + cost
        costs[second, first] = costs[first, second].T
    return costs


def _step_costs(
    palette: Palette, indexes: Mapping[str, int], old_colors: Floats, candidates: Floats
) -> Iterator[tuple[int, int, Floats]]:
    """Yield the two tokens of each step of a ramp, and the cost of merging, reversing or bending that step."""
    parents_and_shades = {frozenset((link.subject, link.target)) for link in palette.derivations}
    for darker_name, lighter_name in ramp_steps(palette):
        has_same_alpha = palette.colors[darker_name][3] == palette.colors[lighter_name][3]
        if not (darker_name in indexes and lighter_name in indexes and has_same_alpha):
            continue
        darker, lighter = indexes[darker_name], indexes[lighter_name]
        old_step = old_colors[lighter] - old_colors[darker]
        new_steps = candidates[lighter] - candidates[darker][:, None]  # [darker's candidate, lighter's candidate]
        # A faint step is not worth a wrong colour, unless it is the step from a parent to its shade.
        is_parent_and_shade = frozenset((darker_name, lighter_name)) in parents_and_shades
        is_important = old_step[_LIGHT] >= READABLE or is_parent_and_shade
        costs = np.zeros(new_steps.shape[:2])
        costs[new_steps[..., _LIGHT] == 0] = _MERGED_STEP_COST if is_important else _MERGED_FAINT_STEP_COST
        costs[new_steps[..., _LIGHT] < 0] = _REVERSED_STEP_COST
        # A step should also keep its length and its direction, so that a ramp stays in one hue.
        step_errors = ((new_steps - old_step) ** 2).sum(axis=-1)
        yield darker, lighter, costs + _STEP_ERROR_WEIGHT * step_errors


def _border_costs(
    drawings: Sequence[Drawing], indexes: Mapping[str, int], old_colors: Floats, candidates: Floats
) -> Iterator[tuple[int, int, Floats]]:
    """Yield each two tokens that touch in a drawing, and the cost of losing the contrast between them."""
    border_lengths = shared_edges(drawings)
    perimeters: Counter[str] = Counter()
    for (name, _), length in border_lengths.items():
        perimeters[name] += length
    anchors = shown_with_role(drawings, Role.ANCHOR)
    outlines = shown_with_role(drawings, Role.BOUNDARY)
    for (name, neighbor_name), length in border_lengths.items():
        if name not in indexes or neighbor_name not in indexes:
            continue
        token, neighbor = indexes[name], indexes[neighbor_name]
        border_share = length / perimeters[name]
        old_difference = old_colors[token] - old_colors[neighbor]
        new_differences = candidates[token][:, None] - candidates[neighbor]  # [own candidate, neighbour's candidate]
        costs = _contrast_costs(old_difference, new_differences)
        if name in anchors:
            costs *= _ANCHOR_CONTRAST_WEIGHT
            if np.linalg.norm(old_difference) >= READABLE:
                is_unreadable = np.linalg.norm(new_differences, axis=-1) < READABLE
                costs[is_unreadable] += _LOST_ANCHOR_COST * border_share
        elif neighbor_name in outlines and name not in outlines:
            costs *= _OUTLINE_CONTRAST_WEIGHT
        yield token, neighbor, border_share * costs


def _contrast_costs(old_difference: Floats, new_differences: Floats) -> Floats:
    """Return the cost of each new difference between two colours, for being too small or the wrong way round."""
    wanted_contrast = min(_KEPT_CONTRAST_SHARE * float(np.linalg.norm(old_difference)), _AMPLE_CONTRAST)
    shortfalls = np.maximum(0, wanted_contrast - np.linalg.norm(new_differences, axis=-1))
    # The lighter colour must not become the darker, or a glint would read as a hole. The product of the old and the
    # new difference in lightness is negative if that has happened.
    reversals = np.maximum(0, -old_difference[_LIGHT] * new_differences[..., _LIGHT])
    costs: Floats = shortfalls**2 + _REVERSED_CONTRAST_WEIGHT * reversals
    return costs


def _cheapest_choices(move_costs: Floats, pair_costs: PairCosts) -> Indexes:
    """Choose a candidate for each token. Two first guesses are each improved, and the cheaper result is returned."""

    def total_cost(choices: Indexes) -> float:
        moves = move_costs[np.arange(len(choices)), choices].sum()
        pairs = sum(cost[choices[first], choices[second]] for (first, second), cost in pair_costs.items())
        return round(float(moves + pairs / 2), 9)  # Each pair is listed twice.

    guesses = [move_costs.argmin(axis=1), _by_message_passing(move_costs, pair_costs)]
    return min((_improved(guess, move_costs, pair_costs) for guess in guesses), key=total_cost)


def _by_message_passing(move_costs: Floats, pair_costs: PairCosts) -> Indexes:
    """Choose by min-sum message passing, which can shift a whole ramp even if no single move lowers the cost."""
    beliefs = move_costs.copy()  # The cost of each candidate, including the messages that its token has received.
    messages = {pair: np.zeros(move_costs.shape[1]) for pair in pair_costs}
    for _ in range(_MESSAGE_ROUNDS):
        for (sender, receiver), cost in pair_costs.items():
            # A message says what each of the receiver's candidates costs the sender at best. What the receiver has
            # told the sender is left out, so that it is not counted twice.
            sender_costs = beliefs[sender] - messages[receiver, sender]
            message = (sender_costs[:, None] + cost).min(axis=0)
            message -= message.min()
            beliefs[receiver] += message - messages[sender, receiver]
            messages[sender, receiver] = message
    choices: Indexes = beliefs.round(9).argmin(axis=1)
    return choices


def _improved(choices: Indexes, move_costs: Floats, pair_costs: PairCosts) -> Indexes:
    """Change the choices of two tokens at a time, for as long as that lowers the total cost."""
    costs = move_costs.copy()  # The cost of each candidate if all other tokens keep their current choices.
    neighbors: list[list[int]] = [[] for _ in move_costs]
    for (token, neighbor), cost in pair_costs.items():
        costs[token] += cost[:, choices[neighbor]]
        neighbors[token].append(neighbor)

    def choose(token: int, choice: int) -> None:
        for neighbor in neighbors[token]:
            cost = pair_costs[neighbor, token]
            costs[neighbor] += cost[:, choice] - cost[:, choices[token]]
        choices[token] = choice

    for _ in range(_IMPROVEMENT_ROUNDS):
        previous = choices.copy()
        for (first, second), cost in pair_costs.items():
            if first >= second:  # Each pair is listed in both orders.
                continue
            # Take the pair's own cost out of both tokens' costs, and add it once for every combination.
            # `cost` and `combined` have a row for each candidate of `first`, and a column for each of `second`.
            first_costs = costs[first] - cost[:, choices[second]]
            second_costs = costs[second] - cost[choices[first], :]
            combined = first_costs[:, None] + second_costs + cost
            if combined.min() < combined[choices[first], choices[second]] - _MIN_SAVING:
                first_choice, second_choice = np.unravel_index(combined.round(9).argmin(), combined.shape)
                choose(first, int(first_choice))
                choose(second, int(second_choice))
        if np.array_equal(previous, choices):
            break
    return choices
