"""Drawing each detail anew at its new size."""

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Ints
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.neighbours import bridges
from pxl.transforms.scale.views import View
from pxl.transforms.scale.votes import majority


def draw_stamps(group: list[Detail], layers: Layers, view: View) -> None:
    _draw_stamp(group[0], layers, view)
    if len(group) == 2 and (view.turns or not _copy_stamp(group[0], group[1], layers)):
        _draw_stamp(group[1], layers, view)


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
        if None not in marks or (width >= box.width and height >= box.height):
            break
        is_narrow = width * box.height <= height * box.width and width < box.width
        least = (width + 1, height) if is_narrow else (width, height + 1)
    assert best
    detail.stamp, detail.marks = best


def _stamp(detail: Detail, layers: Layers, view: View) -> tuple[Ints, list[Point | None]]:
    patch, box = detail.patch, detail.mask.box
    if len(detail.pieces) == 1 and (detail.mask.bits.all() or view.size == (1, 1)) and not view.turns:
        return np.full(view.size[::-1], detail.pieces[0][0], np.int32), [(0, 0)]
    cover = view.share(patch >= 0)
    footprint = (cover > 0).astype(np.int32)
    keeps: Bits = (cover >= min(0.5, cover.max())) & (cover > 0)
    if (cover > 0.5).sum() >= 0.85 * cover.sum():
        keeps = cover > 0.5
    keeps = keeps | bridges(keeps, footprint, cover > 0)
    stamp = np.where(keeps, majority(view, patch, patch >= 0, layers), -1)
    marks: list[Point | None] = [None] * len(detail.pieces)
    # The innermost, which is the smallest, chooses first: a pupil before its eye.
    for index in sorted(range(len(marks)), key=lambda index: len(detail.pieces[index][1])):
        layer, piece = detail.pieces[index]
        share = view.share(piece.window(box))
        score = np.where(share > 0, share + (stamp == layer), 0)
        for other, mark in enumerate(marks):
            if mark:
                reach = int(detail.pieces[other][0] == layer)
                score[max(0, mark[1] - reach) : mark[1] + reach + 1, max(0, mark[0] - reach) : mark[0] + reach + 1] = 0
        if score.any():
            y, x = divmod(int(score.argmax()), score.shape[1])
            stamp[y, x], marks[index] = layer, (x, y)
    return stamp.astype(np.int32), marks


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
            mark = next((mark for mark, (_, own) in zip(one.marks, one.pieces) if point in own), None)
            mark = mark and (mark[0] if way > 0 else one.stamp.shape[1] - 1 - mark[0], mark[1])
            other.marks.append(mark if mark and other.stamp[mark[1], mark[0]] == layer else None)
        return True
    return False
