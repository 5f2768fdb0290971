"""Cutting each detail out of the network's sketch, with a pixel added for every piece that the sketch lacks."""

from typing import NamedTuple

import numpy as np

from pxl.color.oklab import Floats
from pxl.diagnostics import Point
from pxl.geometry.mask import Box, Ints, Mask, grow
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.view import View

_ALREADY_SHOWN = 2.0  # A piece takes a pixel that has its layer, unless another is this much nearer, squared.
_LARGEST_REPEATED = 12  # When enlarging, a detail of up to so many pixels keeps its shape.


class Stamp(NamedTuple):
    layers: Ints
    marks: list[Point | None]  # For each piece of the detail, a pixel that shows it.
    offset: tuple[float, float] = (0, 0)  # How far its middle lay from the detail's true middle.


def stamps_of(group: list[Detail], sketch: Ints, layers: Layers, view: View) -> list[Stamp]:
    """Twins are both drawn as the one that came out better."""
    stamps = [_cut_out(detail, sketch, layers, view) for detail in group]
    if len(group) == 2:
        better, worse = (1, 0) if _merit(stamps[1]) > _merit(stamps[0]) else (0, 1)
        # In a turned result, a mirror image is no longer found by flipping left and right.
        ways = (-1, 1) if view.turn is None else (1,)
        stamps[worse] = _for_twin(stamps[better], group[better], group[worse], layers, ways) or stamps[worse]
    return stamps


def smallest_stamp(detail: Detail, layers: Layers) -> Stamp:
    """One pixel, of the piece that stands out most."""
    kept = int(np.argmax([layers.apart(layer, detail.background) for layer, _ in detail.pieces]))
    marks: list[Point | None] = [(0, 0) if number == kept else None for number in range(len(detail.pieces))]
    return Stamp(np.full((1, 1), detail.pieces[kept][0], np.int32), marks)


def widened(stamp: Stamp) -> Stamp:
    """With its middle column doubled."""
    middle = stamp.layers.shape[1] // 2
    marks = [mark and (mark[0] + (mark[0] > middle), mark[1]) for mark in stamp.marks]
    return Stamp(np.insert(stamp.layers, middle, stamp.layers[:, middle], axis=1), marks, stamp.offset)


def _merit(stamp: Stamp) -> tuple[int, float]:
    """A stamp is better with more of its pieces, and then where the grid cuts it more cleanly."""
    return -stamp.marks.count(None), -abs(stamp.offset[0]) - abs(stamp.offset[1])


def _cut_out(detail: Detail, sketch: Ints, layers: Layers, view: View) -> Stamp:
    box = view.box_around(detail.mask.box)
    sampled = view.sampled(detail.patch, detail.mask.box, box)
    if view.zoom > 1 and len(detail.mask) <= _LARGEST_REPEATED:
        # The network would keep it thin, as it does a line. An eye should grow with the face.
        stamp = sampled
    else:
        xs, ys = _middles(detail.mask, view, box)
        is_reached = sampled >= 0
        is_reached[ys.astype(int).clip(0, box.height - 1), xs.astype(int).clip(0, box.width - 1)] = True
        drawn = sketch[box.slices]
        is_own = np.zeros(len(layers.color_id), bool)
        is_own[detail.patch[detail.mask.bits]] = True
        # The sketch may have drawn the detail with another token of the same colour, such as the outline.
        is_alike = layers.color_id[drawn] == layers.color_id[sampled]
        stamp = np.where(is_own[drawn] & is_reached, drawn, np.where(is_alike, sampled, -1))

    marks = _claim_pixels(stamp, box, detail, view)
    kept = Mask.of(stamp >= 0).box
    x, y = view.middle_of(detail.mask.box)
    offset = box.left + (kept.left + kept.right) / 2 - x, box.top + (kept.top + kept.bottom) / 2 - y
    return Stamp(stamp[kept.slices], [mark and (mark[0] - kept.left, mark[1] - kept.top) for mark in marks], offset)


def _middles(mask: Mask, view: View, box: Box) -> tuple[Floats, Floats]:
    """Where the middles of these pixels of the source come to lie, counted from the corner of a box of the result."""
    rows, columns = mask.bits.nonzero()
    xs, ys = view.forward(columns + (mask.box.left + 0.5), rows + (mask.box.top + 0.5))
    return xs - box.left, ys - box.top


def _claim_pixels(stamp: Ints, box: Box, detail: Detail, view: View) -> list[Point | None]:
    """Give each piece a pixel of its own. The smallest chooses first: a pupil before its eye."""
    marks: list[Point | None] = [None] * len(detail.pieces)
    across, down = np.arange(0.5, box.width), np.arange(0.5, box.height)[:, None]
    claimed = np.full(stamp.shape, -1, np.int32)
    for number in sorted(range(len(marks)), key=lambda number: len(detail.pieces[number][1])):
        layer, piece = detail.pieces[number]
        x, y = view.middle_of(piece.box)
        costs = (across + box.left - x) ** 2 + (down + box.top - y) ** 2
        # The middle of a ring is no part of it, so a large piece keeps to the pixels that show it.
        costs -= (stamp == layer) * max(_ALREADY_SHOWN, len(piece) * view.zoom**2)
        is_open = (claimed < 0) & ~grow(claimed == layer)
        if is_open.any():
            row, column = divmod(int(np.where(is_open, costs.round(6), np.inf).argmin()), box.width)
            stamp[row, column] = claimed[row, column] = layer
            marks[number] = column, row
    return marks


def _for_twin(stamp: Stamp, detail: Detail, twin: Detail, layers: Layers, ways: tuple[int, ...]) -> Stamp | None:
    """The same stamp in the twin's layers. A way of -1 flips it. None, if the two are not alike in any of the ways."""
    for way in ways:
        patch = detail.patch[:, ::way]
        if not np.array_equal(layers.color_id[patch], layers.color_id[twin.patch]):
            continue
        layer_in_twin = np.full(len(layers.color_id), -1, np.int32)
        layer_in_twin[patch] = twin.patch
        last = stamp.layers.shape[1] - 1
        own_pieces = [piece.window(detail.mask.box)[:, ::way] for _, piece in detail.pieces]
        marks: list[Point | None] = []
        for _, piece in twin.pieces:
            alike = [mark for mark, own in zip(stamp.marks, own_pieces) if (own & piece.window(twin.mask.box)).any()]
            mark = alike[0] if alike else None
            marks.append(mark and (mark[0] if way > 0 else last - mark[0], mark[1]))
        return Stamp(layer_in_twin[stamp.layers[:, ::way]], marks, (way * stamp.offset[0], stamp.offset[1]))
    return None
