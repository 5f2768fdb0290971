"""Pieces that a person gave to a token, where colour alone does not tell, and finding them again in a picture."""

from collections.abc import Iterator, Sequence

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Ints, Mask
from pxl.semantics.palette import Mark, Palette

# A piece is the marked one if the pixels of each lie this near to the other's, on average.
_NEAR = 1.5
_SAMPLES = 500  # Of a larger piece, only about so many pixels are compared.


def corrected(flats: list[Ints], unsettled: list[set[str]], palette: Palette) -> tuple[list[Ints], list[set[str]]]:
    """Matched frames with the palette's marks applied. The tokens of a marked colour count as told apart."""
    if not palette.marks:
        return flats, unsettled
    marked = {palette.colors[mark.token] for mark in palette.marks}
    unsettled = [{name for name in names if palette.colors[name] not in marked} for names in unsettled]
    return [with_marks(flat, palette) for flat in flats], unsettled


def with_marks(flat: Ints, palette: Palette) -> Ints:
    """`flat` indexes the palette. Each piece that matches a mark takes its token."""
    result, feet = flat.copy(), _feet(flat)
    colors = {palette.colors.get(mark.token) for mark in palette.marks}
    for index, piece in _pieces(flat, [index for index, token in enumerate(palette.tokens) if token.color in colors]):
        if mark := _nearest(piece, feet, index, palette.marks, palette):
            result[piece.box.slices][piece.bits] = palette.indexes[mark.token]
    return result


def marks_for(flats: Sequence[Ints], wanted: Sequence[Ints], chosen: Sequence[Bits], palette: Palette) -> list[Mark]:
    """The palette's marks, and those that turn `flats` into `wanted`. A `chosen` piece is marked in any case."""
    marks, colors, found = list(palette.marks), list(palette.colors.values()), []
    shared = [index for index, color in enumerate(colors) if colors.count(color) > 1]
    for flat, right, is_chosen in zip(flats, wanted, chosen):
        feet = _feet(flat)
        for index, piece in _pieces(flat, shared):
            token = palette.tokens[np.bincount(right[piece.box.slices][piece.bits]).argmax()].name
            found.append((Mark(token, piece, feet), index, is_chosen[piece.box.slices][piece.bits].any()))
    for _ in range(3):  # A new mark may catch a piece that was right before.
        before = list(marks)
        for new, index, must_mark in found:
            mark = _nearest(new.shape, new.feet, index, marks, palette)
            if (mark.token != new.token) if mark else (must_mark or palette.tokens[index].name != new.token):
                marks = [*(old for old in marks if old._replace(token=new.token) != new or old is not mark), new]
        if marks == before:
            break
    return marks


def _feet(flat: Ints) -> Point:
    box = Mask.of(flat >= 0).box
    return (box.left + box.right) // 2, box.bottom


def _pieces(flat: Ints, indexes: Sequence[int]) -> Iterator[tuple[int, Mask]]:
    for index in indexes:
        if mask := Mask.of(flat == index):
            yield from ((index, piece) for piece in pieces(mask))


def _nearest(piece: Mask, feet: Point, index: int, marks: Sequence[Mark], palette: Palette) -> Mark | None:
    """A mark is tried where it was, and where it is if it moved with the figure. Of two as near, the later counts."""
    best, least = None, _NEAR
    for mark in marks:
        if palette.colors.get(mark.token) == palette.tokens[index].color:
            moved = mark.shape.moved(feet[0] - mark.feet[0], feet[1] - mark.feet[1])
            if (distance := min(_distance(piece, mark.shape), _distance(piece, moved))) <= least:
                best, least = mark, distance
    return best


def _distance(one: Mask, other: Mask) -> float:
    if (one.box.grown(2) & other.box).is_empty:
        return np.inf
    a, b = (np.array(mask.points()[:: len(mask) // _SAMPLES + 1]) for mask in (one, other))
    gaps = np.abs(a[:, None] - b[None]).sum(-1)
    return float(max(gaps.min(0).mean(), gaps.min(1).mean()))
