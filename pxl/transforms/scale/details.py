"""Lifting details off a source, and drawing each anew at its new size."""

from dataclasses import dataclass, field

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import enclosed, pieces
from pxl.geometry.mask import Bits, Ints, Mask, grow
from pxl.semantics.palette import Match, Relation
from pxl.transforms.scale.connections import bridges, spread
from pxl.transforms.scale.parts import Parts
from pxl.transforms.scale.views import View, Voting

_UNSEEN = 8
_LARGEST_LIMB = 64  # Up to this many pixels, the sides of a pair are carried over like anchors.


@dataclass(eq=False)
class Detail:
    """Anchors that touch, such as an eye and its pupil. They move as one."""

    mask: Mask
    patch: Ints  # Its parts, cut to its box.
    ground: int  # The part that it mostly lies on, or -1.
    is_exposed: bool  # It lies on the figure's edge.
    pieces: list[tuple[int, Mask]]
    touches: list[int]  # The shades beside it, which need no moat to part them from it.
    # By the view that each was drawn through. The drafts of one source share this.
    stamps: dict[View, tuple[Ints, list[Point | None]]] = field(default_factory=dict)
    stamp: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    marks: list[Point | None] = field(default_factory=list)  # A pixel of the stamp for each piece.
    place: Point | None = None
    strain: float = 0  # What it cost to find it a place.


def lift_details(parts: Parts) -> tuple[list[Detail], Ints]:
    """The details, and the source with them painted over by what surrounds them."""
    top, is_detail = parts.top, parts.is_anchor.copy()
    sizes = np.bincount(top.ravel() + 1, minlength=len(is_detail))[1:]
    homes: dict[int, list[int]] = {}
    for link in parts.drawing.relationships:
        if link.type is Relation.CONTAINED_WITHIN:
            for part in parts.indexes(link.subject, link):
                homes.setdefault(part, []).extend(parts.indexes(link.target, link))
        if link.type is Relation.PAIRED_WITH and link.match is not Match.SIZE:
            sides = (parts.named(link.subject, link) | parts.named(link.target, link)) & ~parts.is_ink
            is_detail |= sides & (sizes[sides[:-1]].sum() <= 2 * _LARGEST_LIMB)
    lifted = is_detail[top]
    if not lifted.any():
        return [], top
    ground, details = top.copy(), []
    is_fill, exposed = (top >= 0) & ~lifted & ~parts.is_ink[top], grow(top < 0)
    for mask in pieces(Mask.of(lifted)):
        if not lifted[mask.box.slices][mask.bits].all():
            continue  # It went with the ring round it.
        if 0 < len(hole := enclosed(mask)) <= len(mask) and (top[hole.box.slices][hole.bits] >= 0).all():
            mask |= hole  # What a ring holds is part of it, or the ring would shrink to a blot.
            lifted[hole.box.slices] &= ~hole.bits
        near = mask.box.grown(1) & parts.drawing.canvas
        own, area = mask.window(near), top[near.slices]
        halo = grow(own) & ~own
        around = area[halo & is_fill[near.slices]]
        patch = np.where(mask.bits, top[mask.box.slices], -1).astype(np.int32)
        kinds = np.unique(patch[mask.bits]).tolist()
        if len(at_home := around[np.isin(around, [home for kind in kinds for home in homes.get(kind, ())])]):
            is_home = np.isin(area, at_home)
            around, halo = at_home, halo & (is_home | ~is_fill[near.slices])
        under = int(np.bincount(around).argmax()) if len(around) else int(area[halo].max(initial=-1))
        if 4 * len(around) >= halo.sum() and len(mask) > 4:
            filled = spread(np.where(halo & is_fill[near.slices], area, -1).astype(np.int32))
            ground[near.slices][own] = filled[own]
        elif len(around) or len(mask) <= 4:
            ground[near.slices][own] = under
        inner = (
            [(kinds[0], mask)]
            if len(kinds) == 1
            else [(k, one) for k in kinds for one in pieces(Mask.of(patch == k, *mask.box[:2]))]
        )
        details.append(
            Detail(
                mask,
                patch,
                under,
                bool(exposed[mask.box.slices][mask.bits].any()),
                inner,
                np.unique(parts.shade[area[grow(own) & ~own]]).tolist(),
            )
        )
    return details, ground


def is_one_color(detail: Detail, parts: Parts) -> bool:
    """Whether its pieces differ too little for the eye, so that any one of them stands for all."""
    shades = parts.shade[[part for part, _ in detail.pieces]]
    return bool(parts.apart[shades[0], shades].max() <= _UNSEEN) and len(set(shades.tolist())) > 1


def _draw_stamp(detail: Detail, parts: Parts, view: View) -> None:
    """Give a detail its stamp: the smallest, from its true size up, in which each of its pieces shows apart."""
    box, least = detail.mask.box, (1, 1)
    if detail.patch.size == 1 and max(view.zoom) <= 1 and (not view.mirror or 2 * box.left + 1 != view.mirror[0]):
        detail.stamp, detail.marks = detail.patch, [(0, 0)]
        return
    best = None
    for _ in range(3):
        small = view.fitted(detail.patch, box, parts.shade, least)
        if small not in detail.stamps:
            detail.stamps[small] = _stamp(detail, parts, small)
        stamp, marks = detail.stamps[small]
        if best is None or marks.count(None) < best[1].count(None):
            best = stamp, marks
        width, height = small.size
        if None not in marks or is_one_color(detail, parts) or (width >= box.width and height >= box.height):
            break
        least = (
            (width + 1, height)
            if width * box.height <= height * box.width and width < box.width
            else (width, height + 1)
        )
    assert best
    detail.stamp, detail.marks = best


def _stamp(detail: Detail, parts: Parts, view: View) -> tuple[Ints, list[Point | None]]:
    patch, box, voting = detail.patch, detail.mask.box, Voting(view)
    if len(detail.pieces) == 1 and (detail.mask.bits.all() or view.size == (1, 1)) and not view.turns:
        return np.full(view.size[::-1], detail.pieces[0][0], np.int32), [(0, 0)]
    cover = voting.share(patch >= 0)
    prints = (cover > 0).astype(np.int32)
    keeps: Bits = (cover >= min(0.5, cover.max())) & (cover > 0)
    if (cover > 0.5).sum() >= 0.85 * cover.sum():
        keeps = cover > 0.5
    keeps = keeps | bridges(keeps, prints, cover > 0)
    stamp = np.where(keeps, voting.typical(patch, [patch >= 0], parts)[0], -1)
    marks: list[Point | None] = [None] * len(detail.pieces)
    # The innermost, which is the smallest, chooses first: a pupil before its eye.
    for index in sorted(range(len(marks)), key=lambda index: len(detail.pieces[index][1])):
        part, piece = detail.pieces[index]
        share = voting.share(piece.window(box))
        merit = np.where(share > 0, share + (stamp == part), 0)
        for other, mark in enumerate(marks):
            if mark:
                reach = int(detail.pieces[other][0] == part)
                merit[max(0, mark[1] - reach) : mark[1] + reach + 1, max(0, mark[0] - reach) : mark[0] + reach + 1] = 0
        if merit.any():
            y, x = divmod(int(merit.argmax()), merit.shape[1])
            stamp[y, x], marks[index] = part, (x, y)
    return stamp.astype(np.int32), marks


def find_mates(details: list[Detail], parts: Parts, middle: int | None) -> list[list[Detail]]:
    """The details alone or in twos: twins, and what is nearly so, are placed together. The dearest come first."""
    rows: dict[object, list[Detail]] = {}
    for detail in details:
        box, colors = detail.mask.box, frozenset(parts.shade[part] for part, _ in detail.pieces)
        rows.setdefault((box.top, box.bottom, colors), []).append(detail)
    groups = []
    for row in rows.values():
        row.sort(key=lambda detail: detail.mask.box.left)
        while row:
            one = row.pop(0)
            facing = [other for other in row if one.mask.box.left + other.mask.box.right == middle]
            alike = [
                other for other in row[:4] if other.patch.shape == one.patch.shape and len(other.mask) == len(one.mask)
            ]
            is_central = one.mask.box.left + one.mask.box.right == middle
            other = None if is_central else next(iter(facing or alike or row), None)
            groups.append([one, other] if other else [one])
            if other:
                row.remove(other)
    return sorted(groups, key=lambda group: -dearness(group, parts))


def draw_stamps(group: list[Detail], parts: Parts, view: View) -> None:
    _draw_stamp(group[0], parts, view)
    if len(group) == 2 and (view.turns or not _copy_stamp(group[0], group[1], parts)):
        _draw_stamp(group[1], parts, view)


def dearness(group: list[Detail], parts: Parts) -> float:
    detail = group[0]
    contrast = max(parts.apart[parts.shade[part], parts.shade[detail.ground]] for part, _ in detail.pieces)
    return float(
        min(contrast, 60) + 40 * len(group) + 100 * parts.is_anchor[detail.pieces[0][0]] - 30 * detail.is_exposed
    )


def _copy_stamp(one: Detail, other: Detail, parts: Parts) -> bool:
    """Give a twin the same stamp, flipped if it is, in its own parts."""
    for way in (-1, 1):
        seen = one.patch[:, ::way]
        if seen.shape != other.patch.shape or (parts.shade[seen] != parts.shade[other.patch]).any():
            continue
        twin_of = np.full(len(parts.shade), -1, np.int32)
        twin_of[seen] = other.patch
        other.stamp, other.marks = twin_of[one.stamp[:, ::way]], []
        for part, piece in other.pieces:
            x, y = (a - b for a, b in zip(piece.points(1)[0], other.mask.box))
            point = one.mask.box.left + (x if way > 0 else seen.shape[1] - 1 - x), one.mask.box.top + y
            mark = next(mark for mark, (_, own) in zip(one.marks, one.pieces) if point in own)
            mark = mark and (mark[0] if way > 0 else one.stamp.shape[1] - 1 - mark[0], mark[1])
            other.marks.append(mark if mark and other.stamp[mark[1], mark[0]] == part else None)
        return True
    return False
