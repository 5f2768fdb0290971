"""Pieces that a person gave to a token, where colour alone does not tell, and finding them again in a picture."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from pxl.color.rgba import RGBA
from pxl.diagnostics import Point
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Ints, Mask
from pxl.semantics.palette import Mark, Palette, Token

Unsettled = Sequence[set[str]]  # For each frame, the tokens that could not be told apart.

# A piece is the marked one if the pixels of each lie this near to the other's, on average.
_NEAR = 1.5
_SAMPLES = 500  # Of a larger piece, only about so many pixels are compared.


def corrected(flats: list[Ints], unsettled: Unsettled, palette: Palette) -> tuple[list[Ints], Unsettled]:
    """Matched frames with the palette's marks applied. The tokens of a marked colour count as told apart."""
    if not palette.marks:
        return flats, unsettled
    marked = {palette.colors[mark.token] for mark in palette.marks}
    unsettled = [{name for name in names if palette.colors[name] not in marked} for names in unsettled]
    return [with_marks(flat, palette) for flat in flats], unsettled


def with_marks(flat: Ints, palette: Palette) -> Ints:
    """`flat` indexes the palette. Each piece that matches a mark takes its token."""
    result, found = flat.copy(), _pieces(flat, {palette.colors[mark.token] for mark in palette.marks}, palette)
    for (_, piece), mark in zip(found, _matches(found, _feet(flat), palette.marks, palette)):
        if mark:
            result[piece.box.slices][piece.bits] = palette.indexes[mark.token]
    return result


def marks_for(flats: Sequence[Ints], wanted: Sequence[Ints], chosen: Sequence[Bits], palette: Palette) -> list[Mark]:
    """The palette's marks, and those that turn `flats` into `wanted`. A `chosen` piece is marked in any case."""
    marks = list(palette.marks)
    shared = {color for color, count in Counter(palette.colors.values()).items() if count > 1}
    for _ in range(3):  # A new mark may catch a piece that was right before.
        before = list(marks)
        for flat, right, is_chosen in zip(flats, wanted, chosen):
            found, feet = _pieces(flat, shared, palette), _feet(flat)
            for (token, piece), mark in zip(found, _matches(found, feet, marks, palette)):
                name = palette.tokens[np.bincount(right[piece.box.slices][piece.bits]).argmax()].name
                if name != (mark.token if mark else token.name) or (
                    not mark and is_chosen[piece.box.slices][piece.bits].any()
                ):
                    marks = [
                        old
                        for old in marks
                        if (old.shape, old.feet, palette.colors[old.token]) != (piece, feet, token.color)
                    ]
                    marks.append(Mark(name, piece, feet))
        if marks == before:
            break
    return marks


def _feet(flat: Ints) -> Point:
    box = Mask.of(flat >= 0).box
    return (box.left + box.right) // 2, box.bottom


def _pieces(flat: Ints, colors: Collection[RGBA], palette: Palette) -> list[tuple[Token, Mask]]:
    masks = [(token, Mask.of(flat == index)) for index, token in enumerate(palette.tokens) if token.color in colors]
    return [(token, piece) for token, mask in masks if mask for piece in pieces(mask)]


def _matches(
    found: Sequence[tuple[Token, Mask]], feet: Point, marks: Sequence[Mark], palette: Palette
) -> list[Mark | None]:
    """For each piece, the nearest mark, or the later of two as near.

    The marks of one figure are tried where they were and moved with its feet, and all lie where they fit better.
    """
    if not (found and marks):
        return [None] * len(found)

    def distances(mark: Mark, dx: int, dy: int) -> list[float]:
        color, shape = palette.colors[mark.token], mark.shape.moved(dx, dy)
        return [_distance(piece, shape) if token.color == color else np.inf for token, piece in found]

    table = np.empty((len(marks), len(found)))
    for x, y in {mark.feet for mark in marks}:
        rows = [row for row, mark in enumerate(marks) if mark.feet == (x, y)]
        tries = [
            np.array([distances(marks[row], *move) for row in rows])
            for move in sorted({(0, 0), (feet[0] - x, feet[1] - y)})
        ]
        table[rows] = min(tries, key=lambda one: np.minimum(one.min(1), 2 * _NEAR).sum())
    nearest = len(marks) - 1 - table[::-1].argmin(0)
    return [marks[row] if table[row, column] <= _NEAR else None for column, row in enumerate(nearest.tolist())]


def _distance(one: Mask, other: Mask) -> float:
    if (one.box.grown(2) & other.box).is_empty:
        return np.inf
    a, b = (np.array(mask.points()[:: len(mask) // _SAMPLES + 1]) for mask in (one, other))
    gaps = np.abs(a[:, None] - b[None]).sum(-1)
    return float(max(gaps.min(0).mean(), gaps.min(1).mean()))
