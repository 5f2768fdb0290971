"""Which pixels are meant by pointing at one: its piece, that piece's mirror twin, and both in the other frames."""

from collections.abc import Collection
from itertools import product

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import label, pieces
from pxl.geometry.mask import EMPTY, Bits, Ints, Mask, same_bits, union
from pxl.semantics.drawing import Drawing

# As shares of the figure's size: how far a pair's middle may lie from the figure's, and how far a piece may move.
_OFF_CENTER, _REACH = 1 / 8, 1 / 6
_SWAY = 2  # How many pixels a figure may shift within its box between frames.
_SAME_CHARACTER = 0.5  # The share of their tokens that two frames of one character have in common.


def showing(drawing: Drawing, tokens: Collection[str]) -> Bits:
    return np.array([token.name in tokens for token in drawing.tokens] + [False])[drawing.token_map]


def piece_at(bits: Bits, point: Point) -> Mask:
    labels = label(bits, corners=True)[0]
    return Mask.of(labels == labels[point[1], point[0]])


def mirror_twin(drawing: Drawing, piece: Mask, among: Bits) -> Mask:
    """The piece of the same shape on the figure's other side, such as the other boot."""
    figure, box = Mask.of(drawing.token_map >= 0).box, piece.box

    def off_center(other: Mask) -> float:
        middle = (box.left + box.right + other.box.left + other.box.right) / 4
        return abs(middle - (figure.left + figure.right) / 2)

    level = (other for other in pieces(Mask.of(among)) if other.box.top == box.top and other != piece)
    alike = [one for one in level if same_bits(one.bits, piece.bits[:, ::-1]) or same_bits(one.bits, piece.bits)]
    return min(
        (one for one in alike if off_center(one) <= max(1.5, figure.width * _OFF_CENTER)), key=off_center, default=EMPTY
    )


def recurrence(shown: Drawing, piece: Mask, other: Drawing, *, may_mirror: bool = True) -> Mask:
    """The other frame's pieces that lie nearer to this piece than to the rest of their token."""
    from scipy.ndimage import distance_transform_edt

    names, others = _shown_names(shown), _shown_names(other)
    if shown.size != other.size or len(names & others) < _SAME_CHARACTER * min(len(names), len(others)) or not others:
        return EMPTY
    numbers = {name: number for number, name in enumerate(sorted(names | others))}
    before, after = (
        np.array([numbers.get(t.name, -1) for t in one.tokens] + [-1])[one.token_map] for one in (shown, other)
    )
    before, chosen = _aligned(before, piece.window(shown.canvas), after, may_mirror)
    figure = Mask.of(after >= 0).box
    reach, found = max(2, _REACH * max(figure.width, figure.height)), []
    for number in np.unique(before[chosen]).tolist():
        rest = (before == number) & ~chosen
        to_piece = distance_transform_edt(~(chosen & (before == number)))
        to_rest = distance_transform_edt(~rest) if rest.any() else np.full(rest.shape, np.inf)
        for one in pieces(Mask.of(after == number)) if (after == number).any() else ():
            near, far = (distances[one.box.slices][one.bits].mean() for distances in (to_piece, to_rest))
            if near < far and near <= reach:
                found.append(one)
    return union(found)


def _shown_names(drawing: Drawing) -> set[str]:
    return {token.name for token, count in zip(drawing.tokens, drawing.pixel_counts) if count}


def _aligned(before: Ints, chosen: Bits, after: Ints, may_mirror: bool) -> tuple[Ints, Bits]:
    """`before` and `chosen`, moved or mirrored so that most pixels agree with `after`."""
    target, best, most = Mask.of(after >= 0).box, (before, chosen), int(((before == after) & (after >= 0)).sum())
    views = [(before, chosen), (before[:, ::-1], chosen[:, ::-1])] if may_mirror else [(before, chosen)]
    for (tokens, bits), dx, dy in product(views, range(-_SWAY, _SWAY + 1), range(-_SWAY, _SWAY + 1)):
        box = Mask.of(tokens >= 0).box
        shift = target.top - box.top + dy, (target.left + target.right - box.left - box.right) // 2 + dx
        moved = np.roll(tokens, shift, (0, 1))
        if (agreeing := int(((moved == after) & (after >= 0)).sum())) > most:
            best, most = (moved, np.roll(bits, shift, (0, 1))), agreeing
    return best
