"""Following a drawing's regions into an edited picture, by colour and overlap."""

from collections.abc import Sequence

import numpy as np

from pxl.color.rgba import RGBA
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Ints, Mask
from pxl.geometry.repairs import edge_steps
from pxl.semantics.drawing import Drawing

# A piece that has moved is sought this many steps from where it was.
_REACH = 4


def recolored(before: Sequence[Drawing], after: Sequence[Drawing]) -> dict[RGBA, RGBA]:
    """The colours that are gone, each with the new one that stands in most of its place, and mostly there."""
    had, has = (
        {one.palette.colors[name] for one in drawings for name in one.drawn if name in one.palette.colors}
        for drawings in (before, after)
    )
    pairs = [(old, new) for old, new in zip(before, after) if old.size == new.size]
    changes = {}
    for color in sorted(had - has):
        places = [new.pixels[(old.pixels == color).all(-1)] for old, new in pairs]
        found, counts = np.unique(np.concatenate([np.zeros((0, 4), np.uint8), *places]), axis=0, return_counts=True)
        if len(counts):
            r, g, b, a = found[counts.argmax()].tolist()
            total = sum(int((new.pixels == (r, g, b, a)).all(-1).sum()) for _, new in pairs)
            if a and (r, g, b, a) not in had and counts.max() >= 0.7 * max(counts.sum(), total):
                changes[color] = r, g, b, a
    return changes


def follow(old: Ints, colors: Sequence[RGBA], new: Drawing, guess: Ints) -> Ints:
    """Give each piece of `new` the part of its colour that lay there or nearest. Other pieces keep their `guess`.

    `old` and the result hold indexes of parts, and `colors` is each part's colour.
    """
    result, was = guess.copy(), np.full(guess.shape, -1, np.int32)
    height, width = np.minimum(old.shape, guess.shape)
    was[:height, :width] = old[:height, :width]
    present = np.unique(was[was >= 0]).tolist()
    for color in dict.fromkeys(colors[part] for part in present):
        parts, painted = [part for part in present if colors[part] == color], (new.pixels == color).all(-1)
        if colors.count(color) == 1:
            continue
        steps = np.array([edge_steps(was == part) for part in parts])
        for piece in pieces(Mask.of(painted)):
            away = steps[:, *piece.box.slices][:, piece.bits]
            stays = (away == 0).sum(1)
            if np.count_nonzero(stays) > 1:  # Parts that touch, such as a hand and its arm, keep their border.
                chosen = np.array(parts)[away.argmin(0)]
            else:
                # An eye that moved may now lie nearer the outline than its old place, so size counts too.
                sizes = np.array([np.count_nonzero(was == part) for part in parts])
                cost = np.where(stays > 0, -1, away.mean(1) + 2 * np.log2(np.maximum(1, sizes / len(piece) / 2)))
                if cost.min() > _REACH:
                    continue
                chosen = parts[int(cost.argmin())]
            result[piece.box.slices][piece.bits] = chosen
    return result
