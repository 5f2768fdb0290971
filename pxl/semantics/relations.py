"""The one place that decides whether a relationship holds."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import lightness
from pxl.color.rgba import RGBA, over
from pxl.geometry.flood import count_pieces, enclosed, number_pieces
from pxl.geometry.mask import EMPTY, Mask, grow, same_bits, union, with_margin
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Match, Palette, Relation, Relationship, Role

_MIN_SIZE_RATIO = 0.75  # In a pair that is matched by size, the smaller has at least this share of the larger's pixels.


class Status(Enum):
    HOLDS = "holds"
    BROKEN = "broken"
    MISSING_PARTNER = "missing partner"
    NOT_DRAWN = "not drawn"


class Side(NamedTuple):
    """One end of a relationship, as a drawing has it."""

    name: str
    regions: Sequence[Region]
    flat: Mask  # Its pixels in the drawing's flat map, which come from no region.
    shape: Mask  # All its pixels: those of `flat` and of `regions`.

    def filled_shape(self) -> Mask:
        """The shape before its `except` was taken out, plus the holes that it encloses."""
        whole = union([self.flat, *(region.uncut for region in self.regions)])
        return whole | enclosed(whole)


class Verdict(NamedTuple):
    link: Relationship
    status: Status
    subject: Side
    target: Side
    outside: Mask = EMPTY  # For containment: the pixels that break it.


def judge(drawing: Drawing, link: Relationship) -> Verdict:
    """Test a relationship about shapes against a drawing's pixels."""
    subject = _side(drawing, link.subject, regions_first=link.of_region)
    target = _side(drawing, link.target, regions_first=link.of_region)
    if not (subject.shape and target.shape):
        # A drawn subject needs its target. In a pair, either side needs the other.
        needs_partner = subject.shape or (target.shape and link.type is Relation.PAIRED_WITH)
        status = Status.MISSING_PARTNER if needs_partner and not link.optional else Status.NOT_DRAWN
        return Verdict(link, status, subject, target)
    outside = EMPTY
    if link.type is Relation.CONTAINED_WITHIN:
        outside = _outside(drawing, subject, target)
        holds = not outside
    elif link.type is Relation.ADJACENT_TO:
        holds = _touching(subject.shape, target.shape)
    else:
        holds = paired(subject.shape, target.shape, link.match)
    return Verdict(link, Status.HOLDS if holds else Status.BROKEN, subject, target, outside)


def fails(drawing: Drawing, link: Relationship) -> bool:
    return judge(drawing, link).status in (Status.BROKEN, Status.MISSING_PARTNER)


def _side(drawing: Drawing, name: str, regions_first: bool) -> Side:
    if regions_first and name in drawing.regions_by_name:
        region = drawing.regions_by_name[name]
        return Side(name, [region], flat=EMPTY, shape=region.shape)
    regions, flat = drawing.regions_of(name), drawing.flat_shape(name)
    return Side(name, regions, flat, union([flat, *(region.shape for region in regions)]))


def _outside(drawing: Drawing, subject: Side, target: Side) -> Mask:
    """Return the pixels of the subject that are not contained within the target."""
    if target.shape.holds(subject.shape):
        return EMPTY
    outside = subject.shape - target.filled_shape()
    are_both_flat = subject.flat and target.flat
    if not outside or not are_both_flat:
        return outside
    # A flat map does not record what lies under a pixel, so each piece of the subject is judged by its neighbours.
    assert drawing.flat is not None
    vote_of_token = _containment_votes(drawing.palette, subject.name, target.name)
    return outside - _pieces_voted_inside(subject.flat, vote_of_token[drawing.flat])


def _containment_votes(palette: Palette, subject: str, target: str) -> NDArray[np.int8]:
    """Return each token's vote on whether a piece beside it lies within `target`. The last vote is for empty pixels.

    The target and its shades vote 1. Tokens that lie within the subject or the target vote 0. All else votes -1.
    """
    votes = np.full(len(palette.colors) + 1, -1, np.int8)
    for link in palette.relationships:
        is_contained = link.type is Relation.CONTAINED_WITHIN and link.target in (subject, target)
        if is_contained and link.subject in palette.indexes:
            votes[palette.indexes[link.subject]] = 0
    for name in {target} | palette.shades_of(target):
        if name in palette.indexes:
            votes[palette.indexes[name]] = 1
    return votes


def _pieces_voted_inside(mask: Mask, votes: NDArray[np.int8]) -> Mask:
    """Return the pieces of the mask whose neighbours' votes add up to 0 or more. A pixel off the canvas votes -1."""
    box = mask.box.grown(1)
    piece_map, count = number_pieces(mask.window(box), corners=True)
    padded_votes = with_margin(votes, outside=-1)
    box_votes = padded_votes[box.moved(1, 1).slices]  # The margin moves every pixel by (1, 1).
    # From here on, a pixel is an index into the flattened box. Piece 0 is all that lies outside the mask.
    piece_of, vote_of = piece_map.ravel(), box_votes.ravel()
    pixels = np.flatnonzero(piece_of)
    steps = np.array([-box.width, -1, 1, box.width])  # Above, left, right and below.
    # The next two have four entries for each pixel of the mask, one for each of its neighbours.
    neighbours = np.add.outer(pixels, steps).ravel()
    own_pieces = np.repeat(piece_of[pixels], len(steps))
    # A neighbour votes only once for a piece. To drop repeats, each pair is packed as piece * pixel_count + neighbour.
    pixel_count = np.int64(piece_of.size)
    pairs = own_pieces * pixel_count + neighbours
    is_outside_mask = piece_of[neighbours] == 0
    distinct_pairs = np.unique(pairs[is_outside_mask])
    pieces, voters = np.divmod(distinct_pairs, pixel_count)
    totals = np.bincount(pieces, weights=vote_of[voters], minlength=count + 1)
    return Mask.of((piece_map > 0) & (totals[piece_map] >= 0), box.left, box.top)


def _touching(first: Mask, second: Mask) -> bool:
    """Whether the masks overlap or share an edge. A corner is not enough."""
    box = first.box.grown(1) & second.box.grown(1)
    return not box.is_empty and bool(np.count_nonzero(grow(first.window(box)) & second.window(box)))


def paired(first: Mask, second: Mask, match: Match) -> bool:
    """Whether two masks are as alike as `match` demands."""
    if match is Match.SIZE:
        small, large = sorted((len(first), len(second)))
        return small >= _MIN_SIZE_RATIO * large and count_pieces(first) == count_pieces(second)
    bits = second.bits
    allowed = []  # The forms of the second mask that the first may have.
    if match is Match.SHAPE:
        allowed = [bits, np.fliplr(bits), np.flipud(bits), np.flip(bits)]
    if first.box.top == second.box.top:  # They lie side by side.
        allowed += [bits, np.fliplr(bits)]
    if first.box.left == second.box.left:  # One lies above the other.
        allowed += [bits, np.flipud(bits)]
    return any(same_bits(first.bits, form) for form in allowed)


def shade_step(palette: Palette, link: Relationship) -> float:
    """How much lighter a derived token looks than its parent, when it lies on it."""
    return lightness_step(palette.colors[link.subject], palette.colors[link.target])


def lightness_step(shade: RGBA, parent: RGBA) -> float:
    is_opaque = shade[3] == 255
    return lightness(shade if is_opaque else over(shade, parent)) - lightness(parent)


def shade_runs_right(palette: Palette, link: Relationship, role: Role | None) -> bool:
    """Whether a shadow is darker than its parent, and a highlight lighter."""
    have_colors = link.subject in palette.colors and link.target in palette.colors
    if role not in (Role.SHADOW, Role.HIGHLIGHT) or not have_colors:
        return True
    step = shade_step(palette, link)
    return step < 0 if role is Role.SHADOW else step > 0
