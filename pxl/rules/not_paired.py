from collections.abc import Iterator
from itertools import product
from math import ceil
from typing import NamedTuple

from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.flood import count_pieces
from pxl.geometry.mask import Mask, union
from pxl.rules.registry import rule
from pxl.rules.sketch import relationship_finding, side_span, sketch
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Relation
from pxl.semantics.relations import Side, Status, Verdict, paired

_LEAST_SIZE_RATIO = 3 / 4


class _Mismatch(NamedTuple):
    words: str  # The message after the two names, such as "differ in shape".
    advice: str
    marked: Mask
    legend: str  # What the sketch calls the marked pixels.


@rule("relationship")
def not_paired(sprite: Drawing, verdict: Verdict) -> Iterator[Finding]:
    """The two sides of a `paired-with` differ in shape or are out of line.

    By default they must be equal or mirror images, on the same rows or the same
    columns. `match: "shape"` lets them lie anywhere, and `match: "size"` asks only
    for as many pieces and nearly as many pixels.

    Example:
        { type: "palette", name: "p", colors: { left: "#000", right: "#000" },
          relationships: { left: { type: "paired-with", target: "right" } } }
        { type: "sprite", name: "s", size: [5, 3], palette: "p",
          regions: { left: { rect: [1, 0, 1, 2] }, right: { rect: [3, 1, 1, 2] } } }
    """
    if verdict.status is not Status.BROKEN or verdict.link.type is not Relation.PAIRED_WITH:
        return
    first, second = verdict.subject, verdict.target
    if verdict.link.match is Match.SIZE:
        mismatch = _size_mismatch(first, second)
    elif paired(first.shape, second.shape, Match.SHAPE):  # The shapes match, so only their positions are wrong.
        mismatch = _position_mismatch(first, second)
    else:
        mismatch = _shape_mismatch(first, second)
    context = [(first.name, first.shape), (second.name, second.shape)]
    picture = sketch(sprite.canvas, context, mismatch.legend, mismatch.marked)
    point = mismatch.marked.first_point
    span = side_span(sprite, first if point in first.shape else second, point)
    message = f'"{first.name}" and "{second.name}" {mismatch.words}'
    yield relationship_finding("not_paired", sprite, verdict, span, message, mismatch.advice, mismatch.marked, picture)


def _size_mismatch(first: Side, second: Side) -> _Mismatch:
    first_pieces, second_pieces = count_pieces(first.shape), count_pieces(second.shape)
    if first_pieces != second_pieces:
        split_side = first if first_pieces > second_pieces else second
        advice = f'join or remove pieces of "{split_side.name}" until it has {min(first_pieces, second_pieces)}'
        return _Mismatch(f"have {first_pieces} and {second_pieces} pieces", advice, split_side.shape, split_side.name)
    small, large = sorted((first, second), key=lambda side: len(side.shape))
    lacking = ceil(_LEAST_SIZE_RATIO * len(large.shape)) - len(small.shape)
    advice = f'adding {counted(lacking, "pixel")} to "{small.name}" gives it 3/4 of the other'
    return _Mismatch(f"have {len(first.shape)} and {len(second.shape)} pixels", advice, small.shape, small.name)


def _position_mismatch(first: Side, second: Side) -> _Mismatch:
    dx = second.shape.box.left - first.shape.box.left
    dy = second.shape.box.top - first.shape.box.top
    should_share_rows = abs(dy) <= abs(dx)
    move = (0, dy) if should_share_rows else (dx, 0)
    if paired(first.shape.moved(*move), second.shape, Match.SYMMETRIC):
        words = "are not on the same rows" if should_share_rows else "are not on the same columns"
        opposite_move = [-step for step in move]
        advice = f'moving "{first.name}" by {xy(move)}, or "{second.name}" by {xy(opposite_move)}, lines them up'
    else:
        words = "are turned against each other"
        advice = "redraw one as the other's mirror image"
    return _Mismatch(words, f'{advice}; for a tilted view, declare match: "shape"', first.shape, first.name)


def _shape_mismatch(first: Side, second: Side) -> _Mismatch:
    """Mark the pixels that stick out when the two shapes are laid on each other in the way that fits best."""
    overlays = _overlay_leftovers(first.shape, second.shape)
    extras = min(overlays, key=lambda pair: len(pair[0]) + len(pair[1]))  # It has a mask for each side.
    sides = (first, second)
    counts = [f'{counted(len(extra), "pixel")} of "{side.name}"' for extra, side in zip(extras, sides) if extra]
    advice = f"nothing on the other side matches {' and '.join(counts)}: remove the marked pixels, or draw their twins"
    sizes = " and ".join(f"{side.shape.box.width}x{side.shape.box.height}" for side in sides)
    return _Mismatch(f"differ in shape ({sizes})", advice, union(extras), "without a twin")


def _overlay_leftovers(first: Mask, second: Mask) -> Iterator[tuple[Mask, Mask]]:
    """For each way to flip the shapes and align a corner, yield the pixels of each that the other does not cover."""
    # The caller takes the first of equal fits, so the likelier choice comes first in each of these.
    flip_y_choices = (False, True)
    bottom_choices = (True, False) if first.box.bottom == second.box.bottom else (False, True)
    flip_x_choices = (True, False)  # A pair is usually mirrored left to right.
    right_choices = (False, True)
    for flip_y, at_bottom, flip_x, at_right in product(flip_y_choices, bottom_choices, flip_x_choices, right_choices):
        second_on_first = _aligned(_flipped(second, flip_x, flip_y), first, at_right, at_bottom)
        # A flip puts the left side of one box on the right side of the other, so the way back uses that other side.
        back_at_right = not at_right if flip_x else at_right
        back_at_bottom = not at_bottom if flip_y else at_bottom
        first_on_second = _aligned(_flipped(first, flip_x, flip_y), second, back_at_right, back_at_bottom)
        yield first - second_on_first, second - first_on_second


def _flipped(mask: Mask, flip_x: bool, flip_y: bool) -> Mask:
    bits = mask.bits[:, ::-1] if flip_x else mask.bits
    return Mask.of(bits[::-1] if flip_y else bits)


def _aligned(mask: Mask, onto: Mask, at_right: bool, at_bottom: bool) -> Mask:
    dx = onto.box.right - mask.box.right if at_right else onto.box.left - mask.box.left
    dy = onto.box.bottom - mask.box.bottom if at_bottom else onto.box.top - mask.box.top
    return mask.moved(dx, dy)
