"""The one place that decides whether a relationship holds."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import lightness
from pxl.color.rgba import over
from pxl.geometry.flood import count_pieces, enclosed, label
from pxl.geometry.mask import EMPTY, Mask, framed, grow, same_bits, union
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Match, Palette, Relation, Relationship, Role


class Status(Enum):
    HOLDS = "holds"
    BROKEN = "broken"
    MISSING_PARTNER = "missing partner"
    NOT_DRAWN = "not drawn"


class Side(NamedTuple):
    """One end of a relationship, as a drawing has it."""

    name: str
    regions: Sequence[Region]
    flat: Mask
    shape: Mask

    def area(self) -> Mask:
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
    subject, target = _side(drawing, link.subject, link.of_region), _side(drawing, link.target, link.of_region)
    if not (subject.shape and target.shape):
        begun = subject.shape or (target.shape and link.type is Relation.PAIRED_WITH)
        return Verdict(
            link, Status.MISSING_PARTNER if begun and not link.optional else Status.NOT_DRAWN, subject, target
        )
    outside = EMPTY
    if link.type is Relation.CONTAINED_WITHIN:
        outside = _outside(drawing, subject, target)
        holds = not outside
    elif link.type is Relation.ADJACENT_TO:
        holds = touching(subject.shape, target.shape)
    else:
        holds = paired(subject.shape, target.shape, link.match)
    return Verdict(link, Status.HOLDS if holds else Status.BROKEN, subject, target, outside)


def fails(drawing: Drawing, link: Relationship) -> bool:
    return judge(drawing, link).status in (Status.BROKEN, Status.MISSING_PARTNER)


def _side(drawing: Drawing, name: str, regions_first: bool) -> Side:
    if regions_first and (region := drawing.regions_by_name.get(name)):
        return Side(name, [region], EMPTY, region.shape)
    regions, flat = drawing.regions_of(name), drawing.flat_shape(name)
    return Side(name, regions, flat, union([flat, *(region.shape for region in regions)]))


def _outside(drawing: Drawing, subject: Side, target: Side) -> Mask:
    if target.shape.holds(subject.shape):
        return EMPTY
    outside = subject.shape - target.area()
    if not (outside and subject.flat and target.flat):
        return outside
    # Flat pixels do not say what lies under them, so a piece is judged by its neighbours.
    assert drawing.flat is not None
    palette = drawing.palette
    votes = np.full(len(palette.colors) + 1, -1, np.int8)
    for link in palette.relationships:
        inner = link.type is Relation.CONTAINED_WITHIN and link.target in (subject.name, target.name)
        if inner and link.subject in palette.indexes:
            votes[palette.indexes[link.subject]] = 0
    votes[
        [palette.indexes[name] for name in {target.name} | palette.shades_of(target.name) if name in palette.indexes]
    ] = 1
    return outside - _outvoting(subject.flat, votes[drawing.flat])


def _outvoting(mask: Mask, votes: NDArray[np.int8]) -> Mask:
    """The pieces whose neighbours' votes add up to 0 or more. A neighbour off the canvas votes against."""
    box = mask.box.grown(1)
    labels, count = label(mask.window(box), corners=True)
    numbers, around = labels.ravel(), framed(votes, -1)[box.moved(1, 1).slices].ravel()
    own = np.flatnonzero(numbers)[:, None]
    beside = own + np.array([-box.width, -1, 1, box.width])
    piece, place = np.divmod(
        np.unique((numbers[own] * np.int64(numbers.size) + beside)[numbers[beside] == 0]), numbers.size
    )
    is_settled = np.bincount(piece, around[place], count + 1) >= 0
    settled = box.blank()
    settled.ravel()[own] = is_settled[numbers[own]]
    return Mask.of(settled, box.left, box.top)


def touching(one: Mask, other: Mask) -> bool:
    """Whether the masks overlap or share an edge. A corner is not enough."""
    box = one.box.grown(1) & other.box.grown(1)
    return not box.is_empty and bool(np.count_nonzero(grow(one.window(box)) & other.window(box)))


def paired(one: Mask, other: Mask, match: Match) -> bool:
    if match is Match.SIZE:
        small, large = sorted((len(one), len(other)))
        return 4 * small >= 3 * large and count_pieces(one) == count_pieces(other)
    a, b = one.bits, other.bits
    if match is Match.SHAPE:
        return any(same_bits(a, flipped) for flipped in (b, b[:, ::-1], b[::-1], b[::-1, ::-1]))
    level, upright = one.box.top == other.box.top, one.box.left == other.box.left
    return (
        ((level or upright) and same_bits(a, b))
        or (level and same_bits(a, b[:, ::-1]))
        or (upright and same_bits(a, b[::-1]))
    )


def shade_step(palette: Palette, link: Relationship) -> float:
    """How much lighter a derived token looks than its parent, when it lies on it."""
    parent = palette.colors[link.target]
    shade = palette.colors[link.subject]
    return lightness(shade if shade[3] == 255 else over(shade, parent)) - lightness(parent)


def shade_runs_right(palette: Palette, link: Relationship, role: Role | None) -> bool:
    """Whether a shadow is darker than its parent, and a highlight lighter."""
    if role not in (Role.SHADOW, Role.HIGHLIGHT) or not {link.subject, link.target} <= palette.colors.keys():
        return True
    step = shade_step(palette, link)
    return step < 0 if role is Role.SHADOW else step > 0
