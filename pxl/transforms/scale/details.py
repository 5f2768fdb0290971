"""Lifting details off a source, and drawing each anew at its new size."""

from dataclasses import dataclass, field

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import enclosed, pieces
from pxl.geometry.mask import Bits, Ints, Mask, grow
from pxl.semantics.palette import Match, Relation
from pxl.transforms.scale.connections import bridges, spread
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.views import View, Voting

_UNSEEN = 8  # Colours this near look the same.
# A group's priority: its contrast up to a cap, plus this for each detail and for being an anchor, less for the edge.
_CLEAR, _EACH, _ANCHOR, _ON_EDGE = 60, 40, 100, 30
TOP_PRIORITY = _CLEAR + 2 * _EACH + _ANCHOR
_LARGEST_LIMB = 64  # Up to this many pixels, the sides of a pair are carried over like anchors.


@dataclass(eq=False)
class Detail:
    """Anchors that touch, such as an eye and its pupil. They move as one."""

    mask: Mask
    patch: Ints  # Its layers, cut to its box.
    background: int  # The layer that it mostly lies on, or -1.
    is_exposed: bool  # It lies on the figure's edge.
    pieces: list[tuple[int, Mask]]
    touches: list[int]  # The colours beside it, which need no gap to separate them from it.
    # By the view that each was drawn through. The candidates of one source share this.
    stamps: dict[View, tuple[Ints, list[Point | None]]] = field(default_factory=dict)
    stamp: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    marks: list[Point | None] = field(default_factory=list)  # A pixel of the stamp for each piece.
    place: Point | None = None
    cost: float = 0  # What it cost to find it a place.


def lift_details(layers: Layers) -> tuple[list[Detail], Ints]:
    """The details, and the source with them painted over by what surrounds them."""
    image, is_detail = layers.image, layers.is_anchor.copy()
    sizes = np.bincount(image.ravel() + 1, minlength=len(is_detail))[1:]
    homes: dict[int, list[int]] = {}
    for link in layers.drawing.relationships:
        if link.type is Relation.CONTAINED_WITHIN:
            for layer in layers.indexes(link.subject, link):
                homes.setdefault(layer, []).extend(layers.indexes(link.target, link))
        if link.type is Relation.PAIRED_WITH and link.match is not Match.SIZE:
            sides = (layers.named(link.subject, link) | layers.named(link.target, link)) & ~layers.is_ink
            is_detail |= sides & (sizes[sides[:-1]].sum() <= 2 * _LARGEST_LIMB)
    lifted = is_detail[image]
    if not lifted.any():
        return [], image
    background, details = image.copy(), []
    is_fill, exposed = (image >= 0) & ~lifted & ~layers.is_ink[image], grow(image < 0)
    for mask in pieces(Mask.of(lifted)):
        if not lifted[mask.box.slices][mask.bits].all():
            continue  # It went with the ring round it.
        if 0 < len(hole := enclosed(mask)) <= len(mask) and (image[hole.box.slices][hole.bits] >= 0).all():
            mask |= hole  # What a ring holds is layer of it, or the ring would shrink to a blot.
            lifted[hole.box.slices] &= ~hole.bits
        near = mask.box.grown(1) & layers.drawing.canvas
        own, area = mask.window(near), image[near.slices]
        halo = grow(own) & ~own
        around = area[halo & is_fill[near.slices]]
        patch = np.where(mask.bits, image[mask.box.slices], -1).astype(np.int32)
        kinds = np.unique(patch[mask.bits]).tolist()
        if len(at_home := around[np.isin(around, [home for kind in kinds for home in homes.get(kind, ())])]):
            is_home = np.isin(area, at_home)
            around, halo = at_home, halo & (is_home | ~is_fill[near.slices])
        under = int(np.bincount(around).argmax()) if len(around) else int(area[halo].max(initial=-1))
        if 4 * len(around) >= halo.sum() and len(mask) > 4:
            filled = spread(np.where(halo & is_fill[near.slices], area, -1).astype(np.int32))
            background[near.slices][own] = filled[own]
        elif len(around) or len(mask) <= 4:
            background[near.slices][own] = under
        inner = [(kind, piece) for kind in kinds for piece in pieces(Mask.of(patch == kind, *mask.box[:2]))]
        is_exposed = bool(exposed[mask.box.slices][mask.bits].any())
        touches = np.unique(layers.color_id[area[grow(own) & ~own]]).tolist()
        details.append(Detail(mask, patch, under, is_exposed, inner, touches))
    return details, background


def is_one_color(detail: Detail, layers: Layers) -> bool:
    """Whether its pieces differ too little for the eye, so that any one of them stands for all."""
    color_ids = layers.color_id[[layer for layer, _ in detail.pieces]]
    return bool(layers.distance[color_ids[0], color_ids].max() <= _UNSEEN) and len(set(color_ids.tolist())) > 1


def _draw_stamp(detail: Detail, layers: Layers, view: View) -> None:
    """Give a detail its stamp: the smallest, from its true size up, in which each of its pieces shows apart."""
    box, least = detail.mask.box, (1, 1)
    if detail.patch.size == 1 and max(view.zoom) <= 1 and (not view.mirror or 2 * box.left + 1 != view.mirror[0]):
        detail.stamp, detail.marks = detail.patch, [(0, 0)]
        return
    best = None
    for _ in range(3):
        small = view.fitted(detail.patch, box, layers.color_id, least)
        if small not in detail.stamps:
            detail.stamps[small] = _stamp(detail, layers, small)
        stamp, marks = detail.stamps[small]
        if best is None or marks.count(None) < best[1].count(None):
            best = stamp, marks
        width, height = small.size
        if None not in marks or is_one_color(detail, layers) or (width >= box.width and height >= box.height):
            break
        is_narrow = width * box.height <= height * box.width and width < box.width
        least = (width + 1, height) if is_narrow else (width, height + 1)
    assert best
    detail.stamp, detail.marks = best


def _stamp(detail: Detail, layers: Layers, view: View) -> tuple[Ints, list[Point | None]]:
    patch, box, voting = detail.patch, detail.mask.box, Voting(view)
    if len(detail.pieces) == 1 and (detail.mask.bits.all() or view.size == (1, 1)) and not view.turns:
        return np.full(view.size[::-1], detail.pieces[0][0], np.int32), [(0, 0)]
    cover = voting.share(patch >= 0)
    footprint = (cover > 0).astype(np.int32)
    keeps: Bits = (cover >= min(0.5, cover.max())) & (cover > 0)
    if (cover > 0.5).sum() >= 0.85 * cover.sum():
        keeps = cover > 0.5
    keeps = keeps | bridges(keeps, footprint, cover > 0)
    stamp = np.where(keeps, voting.majority(patch, [patch >= 0], layers)[0], -1)
    marks: list[Point | None] = [None] * len(detail.pieces)
    # The innermost, which is the smallest, chooses first: a pupil before its eye.
    for index in sorted(range(len(marks)), key=lambda index: len(detail.pieces[index][1])):
        layer, piece = detail.pieces[index]
        share = voting.share(piece.window(box))
        score = np.where(share > 0, share + (stamp == layer), 0)
        for other, mark in enumerate(marks):
            if mark:
                reach = int(detail.pieces[other][0] == layer)
                score[max(0, mark[1] - reach) : mark[1] + reach + 1, max(0, mark[0] - reach) : mark[0] + reach + 1] = 0
        if score.any():
            y, x = divmod(int(score.argmax()), score.shape[1])
            stamp[y, x], marks[index] = layer, (x, y)
    return stamp.astype(np.int32), marks


def find_pairs(details: list[Detail], layers: Layers, middle: int | None) -> list[list[Detail]]:
    """The details alone or in twos: equal ones on the same rows are placed together. By falling priority."""
    rows: dict[object, list[Detail]] = {}
    for detail in details:
        box, colors = detail.mask.box, frozenset(layers.color_id[layer] for layer, _ in detail.pieces)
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
    return sorted(groups, key=lambda group: -priority(group, layers))


def draw_stamps(group: list[Detail], layers: Layers, view: View) -> None:
    _draw_stamp(group[0], layers, view)
    if len(group) == 2 and (view.turns or not _copy_stamp(group[0], group[1], layers)):
        _draw_stamp(group[1], layers, view)


def priority(group: list[Detail], layers: Layers) -> float:
    detail = group[0]
    contrast = max(
        layers.distance[layers.color_id[layer], layers.color_id[detail.background]] for layer, _ in detail.pieces
    )
    is_anchor = layers.is_anchor[detail.pieces[0][0]]
    return float(min(contrast, _CLEAR) + _EACH * len(group) + _ANCHOR * is_anchor - _ON_EDGE * detail.is_exposed)


def _copy_stamp(one: Detail, other: Detail, layers: Layers) -> bool:
    """Give the other of a pair the same stamp, flipped if it is, in its own layers."""
    for way in (-1, 1):
        seen = one.patch[:, ::way]
        if seen.shape != other.patch.shape or (layers.color_id[seen] != layers.color_id[other.patch]).any():
            continue
        partner_of = np.full(len(layers.color_id), -1, np.int32)
        partner_of[seen] = other.patch
        other.stamp, other.marks = partner_of[one.stamp[:, ::way]], []
        for layer, piece in other.pieces:
            x, y = (a - b for a, b in zip(piece.points(1)[0], other.mask.box))
            point = one.mask.box.left + (x if way > 0 else seen.shape[1] - 1 - x), one.mask.box.top + y
            mark = next(mark for mark, (_, own) in zip(one.marks, one.pieces) if point in own)
            mark = mark and (mark[0] if way > 0 else one.stamp.shape[1] - 1 - mark[0], mark[1])
            other.marks.append(mark if mark and other.stamp[mark[1], mark[0]] == layer else None)
        return True
    return False
