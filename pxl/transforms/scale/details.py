"""Finding the small things that must survive: anchors, the sides of small pairs, and spots that may be eyes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pxl.geometry.flood import number_pieces_by_value, pieces
from pxl.geometry.mask import Bits, Ints, Mask, grow, with_margin
from pxl.semantics.palette import Match, Relation
from pxl.transforms.scale.layers import FAR, Layers

_FAINT = 12  # Within a detail, colours this near look the same.
_MOST_DETAILS = 2000  # A picture with more is a whole sheet or a scene. Its anchors are drawn like its fill.
_MOST_OF_A_KIND = 4
_LARGEST_LIMB = 64  # Up to this many pixels, the sides of a pair are carried over like anchors.
_SPOT_CONTRAST, _LARGEST_SPOT, _MOST_SPOTS = 18, 4, 8
_LARGEST_SEARCHED = 128 * 128  # A larger picture has too many spots for any to matter.


@dataclass(eq=False)
class Detail:
    """Anchors that touch, such as an eye and its pupil. They move as one."""

    mask: Mask
    patch: Ints  # Its layers, cut to its box.
    pieces: list[tuple[int, Mask]]  # What it must keep, each with its layer. The main layer comes first.
    background: int  # The layer that it mostly lies on, or -1.
    touches: list[int]  # The colours beside it. It needs no gap from those.
    is_exposed: bool  # It lies on the figure's edge.
    is_eye: bool
    is_optional: bool  # Nothing is promised of it. It is drawn only where it fits well.

    @property
    def layer(self) -> int:
        return self.pieces[0][0]


def find_details(layers: Layers) -> list[Detail]:
    """In reading order."""
    is_promised = layers.is_anchor | _small_pairs(layers)
    chosen = is_promised[layers.image]
    if chosen.size <= _LARGEST_SEARCHED:
        chosen |= _spots(layers, chosen)
    if not 0 < number_pieces_by_value(chosen, corners=True).max() <= _MOST_DETAILS:
        return []
    is_fill = (layers.image >= 0) & ~chosen & ~layers.is_ink[layers.image]
    masks = sorted(_with_eyes_apart(chosen, layers), key=lambda mask: (mask.box.top, mask.box.left))
    details = [_detail(mask, layers, is_fill, is_promised) for mask in masks]

    # Many of a kind, such as seeds or studs, are a texture. The first of them stands for all.
    counts = Counter(detail.layer for detail in details)
    seen = set()
    for detail in details:
        if counts[detail.layer] > _MOST_OF_A_KIND and detail.layer in seen and not detail.is_eye:
            detail.is_optional = True
        seen.add(detail.layer)
    return details


def _small_pairs(layers: Layers) -> Bits:
    """The layers of pairs that must stay alike, such as two hands."""
    is_paired = np.zeros(len(layers.all) + 1, bool)
    for link in layers.drawing.relationships:
        if link.type is Relation.PAIRED_WITH and link.match is not Match.SIZE:
            sides = (layers.named(link.subject, link) | layers.named(link.target, link)) & ~layers.is_ink
            if sides[layers.image].sum() <= 2 * _LARGEST_LIMB:
                is_paired |= sides
    return is_paired


def _spots(layers: Layers, taken: Bits) -> Bits:
    """Tiny islands that stand out from all round them. They may well be eyes that nobody has marked."""
    colors = layers.color_id[layers.image]
    islands = number_pieces_by_value(colors + 1, corners=True)
    around = with_margin(colors, layers.color_id[-1])
    contrast = np.full(islands.max() + 1, FAR, np.int32)
    for beside in (around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]):
        steps = np.where(beside == colors, FAR, layers.distance[colors, beside])
        np.minimum.at(contrast, islands.ravel(), steps.ravel())
    contrast[islands[grow(layers.image < 0) | grow(taken, corners=True)]] = 0
    contrast[np.bincount(islands.ravel()) > _LARGEST_SPOT] = 0
    first_left_out = np.sort(contrast)[::-1][_MOST_SPOTS:].max(initial=0)
    is_spot: Bits = (contrast >= _SPOT_CONTRAST) & (contrast > first_left_out)
    return is_spot[islands]


def _with_eyes_apart(chosen: Bits, layers: Layers) -> Iterator[Mask]:
    """The pieces of `chosen`. Where twin eyes touch unlike brows or cheeks, they are cut free, to be drawn alike."""
    is_eye = layers.is_eye[layers.image]
    twins = defaultdict(list)
    for mask in pieces(Mask.of(chosen)):
        rows = np.flatnonzero((mask.bits & is_eye[mask.box.slices]).any(axis=1))
        if len(rows):
            eye = Mask.of(mask.bits[rows[0] : rows[-1] + 1], mask.box.left, mask.box.top + int(rows[0]))
            twins[eye.box.top, eye.box.bottom, len(eye)].append((eye, mask))
        else:
            yield mask
    for alike in twins.values():
        differ = len({len(mask) for _, mask in alike}) > 1
        for eye, mask in alike:
            yield from [*pieces(eye), *pieces(mask - eye)] if differ else [mask]


def _detail(mask: Mask, layers: Layers, is_fill: Bits, is_promised: Bits) -> Detail:
    patch = np.where(mask.bits, layers.image[mask.box.slices], -1).astype(np.int32)
    own_pieces = _telling_pieces(patch, mask, layers)
    own_layers = [layer for layer, _ in own_pieces]
    halo = mask.halo().clipped(layers.drawing.canvas)
    beside = layers.image[halo.box.slices][halo.bits]
    fills = beside[is_fill[halo.box.slices][halo.bits]]

    for link in layers.drawing.relationships:
        if link.type is Relation.CONTAINED_WITHIN and layers.named(link.subject, link)[own_layers].any():
            is_home = layers.named(link.target, link)[fills]
            if is_home.any():
                fills = fills[is_home]
    return Detail(
        mask,
        patch,
        own_pieces,
        background=int(np.bincount(fills).argmax() if len(fills) else beside.max(initial=-1)),
        touches=np.unique(layers.color_id[beside]).tolist(),
        is_exposed=bool((beside < 0).any()),
        is_eye=bool(layers.is_eye[own_layers].any()),
        is_optional=not is_promised[own_layers].any(),
    )


def _telling_pieces(patch: Ints, mask: Mask, layers: Layers) -> list[tuple[int, Mask]]:
    """The pieces that a detail must keep. A faint tint of a larger layer may go, and so may a crumb of one."""
    areas = Counter(patch[patch >= 0].tolist())
    found: list[tuple[int, Mask]] = []
    for layer in sorted(areas, key=lambda layer: (-areas[layer], layer)):
        if any(0 < layers.apart(layer, kept) <= _FAINT for kept, _ in found):
            continue
        own = list(pieces(Mask.of(patch == layer, mask.box.left, mask.box.top)))
        largest = max(len(piece) for piece in own)
        found += [(layer, piece) for piece in own if 2 * len(piece) > largest]
    return found


def in_groups(details: list[Detail], layers: Layers, twice_middle: int | None) -> list[list[Detail]]:
    """The details alone, or in twos where like ones lie on the same rows. The most important come first."""
    rows = defaultdict(list)
    for detail in details:
        colors = frozenset(layers.color_id[layer] for layer, _ in detail.pieces)
        rows[detail.mask.box.top, detail.mask.box.bottom, colors, detail.is_optional].append(detail)
    groups = []
    for row in rows.values():
        while row:
            first = row.pop(0)
            partner = _partner(first, row, twice_middle)
            groups.append([first, partner] if partner else [first])
            if partner:
                row.remove(partner)

    def importance(group: list[Detail]) -> tuple[bool, bool, bool, int, int]:
        detail = group[0]
        contrast = max(layers.apart(layer, detail.background) for layer, _ in detail.pieces)
        return not detail.is_optional, detail.is_eye, bool(layers.is_anchor[detail.layer]), len(group), contrast

    return sorted(groups, key=importance, reverse=True)


def _partner(detail: Detail, others: list[Detail], twice_middle: int | None) -> Detail | None:
    """The one that lies opposite, or else a near one of the same size, or else the next."""
    box = detail.mask.box
    if box.left + box.right == twice_middle:
        return None
    opposite = [other for other in others if box.left + other.mask.box.right == twice_middle]
    alike = [other for other in others[:4] if len(other.mask) == len(detail.mask)]
    return next(iter(opposite + alike + others), None)
