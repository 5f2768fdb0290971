"""Lifting details off a source, and ranking them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from pxl.diagnostics import Point
from pxl.geometry.flood import enclosed, label_alike, pieces
from pxl.geometry.mask import Bits, Box, Ints, Mask, grow
from pxl.semantics.palette import Match, Relation
from pxl.transforms.scale.layers import FAR, Layers
from pxl.transforms.scale.neighbours import count_pieces, edge_of, sides, spread

_FAINT = 12  # Within a detail, colours this near look the same.
# A group's priority: its contrast up to a cap, plus this for each detail and for an anchor or an eye, less on the edge.
_CLEAR, _EACH, _ANCHOR, _EYE, _ON_EDGE = 60, 40, 100, 160, 30
TOP_PRIORITY = _CLEAR + 2 * _EACH + _ANCHOR + _EYE
_MOST_DETAILS = 2000  # A picture with more is a whole sheet or a scene. Its anchors take their chance with the fill.
_MOST_OF_A_KIND = 4
_SPOT_CONTRAST, _LARGEST_SPOT, _MOST_SPOTS, _LARGEST_SEARCHED = 18, 4, 8, 128 * 128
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
    stamps: dict[object, tuple[Ints, list[Point | None]]] = field(default_factory=dict)
    stamp: Ints = field(default_factory=lambda: np.zeros((0, 0), np.int32))
    marks: list[Point | None] = field(default_factory=list)  # A pixel of the stamp for each piece.
    place: Point | None = None
    is_optional: bool = False  # Nothing is promised of it. It is drawn only where it fits well.
    priority: float = 0  # That of its group.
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
    if image.size <= _LARGEST_SEARCHED:
        lifted |= _spots(layers, lifted)
    if not 0 < count_pieces(lifted) <= _MOST_DETAILS:
        return [], image
    background, details = image.copy(), []
    is_fill, exposed = (image >= 0) & ~lifted & ~layers.is_ink[image], grow(image < 0)
    for mask in sorted(_eyes_apart(lifted, layers), key=lambda mask: mask.points(1)[0][::-1]):
        if not lifted[mask.box.slices][mask.bits].all():
            continue  # It went with the ring round it.
        if 0 < len(hole := enclosed(mask)) <= len(mask) and (image[hole.box.slices][hole.bits] >= 0).all():
            mask |= hole  # What a ring holds is part of it, or the ring would shrink to a blot.
            lifted[hole.box.slices] &= ~hole.bits
        near = mask.box.grown(1) & layers.drawing.canvas
        own, area = mask.window(near), image[near.slices]
        halo = grow(own) & ~own
        touches = sorted(set(layers.color_id[area[halo]].tolist()))
        around = area[halo & is_fill[near.slices]]
        patch = np.where(mask.bits, image[mask.box.slices], -1).astype(np.int32)
        own_homes = [home for kind in set(patch[mask.bits].tolist()) for home in homes.get(kind, ())]
        if own_homes and len(at_home := around[np.isin(around, own_homes)]):
            is_home = np.isin(area, at_home)
            around, halo = at_home, halo & (is_home | ~is_fill[near.slices])
        under = int(np.bincount(around).argmax()) if len(around) else int(area[halo].max(initial=-1))
        if 4 * len(around) >= halo.sum() and len(mask) > 4:
            filled = spread(np.where(halo & is_fill[near.slices], area, -1).astype(np.int32))
            background[near.slices][own] = filled[own]
        elif len(around) or len(mask) <= 4:
            background[near.slices][own] = under
        inner = _telling_pieces(patch, mask.box, layers)
        is_exposed = bool(exposed[mask.box.slices][mask.bits].any())
        details.append(Detail(mask, patch, under, is_exposed, inner, touches))
    # Many of a kind, such as seeds or studs, are a texture. One of them stands for all.
    kinds_seen = Counter(detail.pieces[0][0] for detail in details)
    first_of_kind = {detail.pieces[0][0]: detail for detail in reversed(details)}
    for detail in details:
        kind = detail.pieces[0][0]
        is_texture = kinds_seen[kind] > _MOST_OF_A_KIND and not _is_eye(detail, layers)
        detail.is_optional = not is_detail[kind] or (is_texture and detail is not first_of_kind[kind])
    return details, background


def _eyes_apart(lifted: Bits, layers: Layers) -> Iterator[Mask]:
    """The pieces of `lifted`. Where twin eyes touch unlike brows or cheeks, they are cut free, to be drawn alike."""
    is_eye = layers.is_eye[layers.image]
    twins: dict[tuple[int, int, int], list[tuple[Mask, Mask]]] = {}
    for mask in pieces(Mask.of(lifted)):
        if len(rows := np.flatnonzero((mask.bits & is_eye[mask.box.slices]).any(1))):
            eye = Mask.of(mask.bits[rows[0] : rows[-1] + 1], mask.box.left, mask.box.top + int(rows[0]))
            twins.setdefault((eye.box.top, eye.box.bottom, len(eye)), []).append((eye, mask))
        else:
            yield mask
    for alike in twins.values():
        differ = len({len(mask) for _, mask in alike}) > 1
        for eye, mask in alike:
            yield from (*pieces(eye), *pieces(mask - eye)) if differ else [mask]


def _spots(layers: Layers, lifted: Bits) -> Bits:
    """Tiny islands that stand out from all round them. They may well be eyes that nobody has marked."""
    colors = layers.color_id[layers.image]
    islands = label_alike(colors + 1, corners=True)
    contrast = np.full(islands.max() + 1, FAR, np.int32)
    steps = [np.where(beside == colors, FAR, layers.distance[colors, beside]) for beside in sides(colors)]
    np.minimum.at(contrast, islands.ravel(), np.minimum.reduce(steps).ravel())
    contrast[islands[edge_of(layers.image >= 0) | (layers.image < 0) | grow(lifted, corners=True)]] = 0
    contrast[np.bincount(islands.ravel()) > _LARGEST_SPOT] = 0
    too_many = np.sort(contrast)[::-1][_MOST_SPOTS:].max(initial=0)
    is_spot: Bits = (contrast >= _SPOT_CONTRAST) & (contrast > too_many)
    return np.asarray(is_spot[islands])


def _is_eye(detail: Detail, layers: Layers) -> bool:
    return any(layers.is_eye[layer] for layer, _ in detail.pieces)


def _telling_pieces(patch: Ints, box: Box, layers: Layers) -> list[tuple[int, Mask]]:
    """The pieces that a detail must keep. A faint tint of a larger layer may go, and so may a crumb of one."""
    areas = Counter(patch[patch >= 0].tolist())
    found: list[tuple[int, Mask]] = []
    for layer in sorted(areas, key=lambda layer: (-areas[layer], layer)):
        distances = (layers.distance[layers.color_id[layer], layers.color_id[kept]] for kept, _ in found)
        if not any(0 < distance <= _FAINT for distance in distances):
            own = list(pieces(Mask.of(patch == layer, box.left, box.top)))
            found += [(layer, piece) for piece in own if 2 * len(piece) > max(map(len, own))]
    return found


def find_pairs(details: list[Detail], layers: Layers, middle: int | None) -> list[list[Detail]]:
    """The details alone or in twos: equal ones on the same rows are placed together. By falling priority."""
    rows: dict[object, list[Detail]] = {}
    for detail in details:
        box, colors = detail.mask.box, frozenset(layers.color_id[layer] for layer, _ in detail.pieces)
        rows.setdefault((box.top, box.bottom, colors, detail.is_optional), []).append(detail)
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
    for group in groups:
        group[0].priority = _priority(group, layers)
    return sorted(groups, key=lambda group: (group[0].is_optional, -group[0].priority))


def _priority(group: list[Detail], layers: Layers) -> float:
    detail = group[0]
    contrast = max(
        layers.distance[layers.color_id[layer], layers.color_id[detail.background]] for layer, _ in detail.pieces
    )
    is_anchor = layers.is_anchor[detail.pieces[0][0]]
    kind = _ANCHOR * is_anchor + _EYE * _is_eye(detail, layers)
    return float(min(contrast, _CLEAR) + _EACH * len(group) + kind - _ON_EDGE * detail.is_exposed)
