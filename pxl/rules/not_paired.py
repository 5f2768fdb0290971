from collections.abc import Iterator
from itertools import product
from math import ceil

from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.flood import count_pieces
from pxl.geometry.mask import Mask
from pxl.rules.registry import rule
from pxl.rules.sketch import broken, side_place, sketch
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Match, Relation
from pxl.semantics.relations import Side, Status, Verdict, paired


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
    one, other = verdict.subject, verdict.target
    if verdict.link.match is Match.SIZE:
        difference, advice, fault, marked = _size_difference(one, other)
    elif paired(one.shape, other.shape, Match.SHAPE):
        difference, advice, fault, marked = _place_difference(one, other)
    else:
        difference, advice, fault, marked = _shape_difference(one, other)
    picture = sketch(sprite.canvas, [(one.name, one.shape), (other.name, other.shape)], (marked, fault))
    first = fault.points(1)[0]
    span = side_place(sprite, one if first in one.shape else other, first)
    message = f'"{one.name}" and "{other.name}" {difference}'
    yield broken("not_paired", sprite, verdict, span, (message, advice), fault, picture)


def _size_difference(one: Side, other: Side) -> tuple[str, str, Mask, str]:
    small, large = sorted((one, other), key=lambda side: len(side.shape))
    counts = count_pieces(one.shape), count_pieces(other.shape)
    if counts[0] != counts[1]:
        split = one if counts[0] > counts[1] else other
        advice = f'join or remove pieces of "{split.name}" until it has {min(counts)}'
        return f"have {counts[0]} and {counts[1]} pieces", advice, split.shape, split.name
    lacking = ceil(0.75 * len(large.shape)) - len(small.shape)
    advice = f'adding {counted(lacking, "pixel")} to "{small.name}" gives it 3/4 of the other'
    return f"have {len(one.shape)} and {len(other.shape)} pixels", advice, small.shape, small.name


def _place_difference(one: Side, other: Side) -> tuple[str, str, Mask, str]:
    dx, dy = other.shape.box.left - one.shape.box.left, other.shape.box.top - one.shape.box.top
    move, lines = ([0, dy], "rows") if abs(dy) <= abs(dx) else ([dx, 0], "columns")
    looser = 'for a tilted view, declare match: "shape"'
    if not paired(one.shape.moved(*move), other.shape, Match.SYMMETRIC):
        return "are turned against each other", f"redraw one as the other's mirror image; {looser}", one.shape, one.name
    back = [-step for step in move]
    advice = f'moving "{one.name}" by {xy(move)}, or "{other.name}" by {xy(back)}, lines them up; {looser}'
    return f"are not on the same {lines}", advice, one.shape, one.name


def _shape_difference(one: Side, other: Side) -> tuple[str, str, Mask, str]:
    """Lay one over the other, flipped and aligned in whichever way fits best, and mark what sticks out."""
    a, b = one.shape, other.shape
    fits = []
    # Of equal fits the first is taken, so a shared bottom row goes before the top.
    ends = (1, 0) if a.box.bottom == b.box.bottom else (0, 1)
    for down, bottom, across, right in product((1, -1), ends, (-1, 1), (0, 1)):
        # Flipped, the left side of one box lands on the right side of the other.
        back = (1 - right if across < 0 else right, 1 - bottom if down < 0 else bottom)
        fits.append((a - _overlay(b, a, (across, down), (right, bottom)), b - _overlay(a, b, (across, down), back)))
    extras = min(fits, key=lambda fit: len(fit[0]) + len(fit[1]))
    parts = [f'{counted(len(extra), "pixel")} of "{side.name}"' for extra, side in zip(extras, (one, other)) if extra]
    advice = f"nothing on the other side matches {' and '.join(parts)}: remove the marked pixels, or draw their twins"
    sizes = (f"{side.box.width}x{side.box.height}" for side in (a, b))
    return f"differ in shape ({' and '.join(sizes)})", advice, extras[0] | extras[1], "without a twin"


def _overlay(mask: Mask, onto: Mask, flips: tuple[int, int], corner: tuple[int, int]) -> Mask:
    left = onto.box.left + corner[0] * (onto.box.width - mask.box.width)
    top = onto.box.top + corner[1] * (onto.box.height - mask.box.height)
    return Mask.of(mask.bits[:: flips[1], :: flips[0]], left, top)
