"""Finding the small things that must survive: anchors, the sides of small pairs, and spots that may be eyes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pxl.geometry.flood import number_pieces_by_value, pieces
from pxl.geometry.mask import Bits, Box, Ints, Mask, grow, with_margin
from pxl.semantics.palette import Match, Relation
from pxl.transforms.scale.layers import FAR, Layers

_FAINT = 12  # Within a detail, colours this near look the same.
_MOST_DETAILS = 2000  # A picture with more is a whole sheet or a scene. Its anchors are drawn like its fill.
_MOST_OF_A_KIND = 4
_NEAREST_PARTNERS = 4  # A detail looks for a partner of its own size among this many of the next on its rows.
_LARGEST_LIMB = 64  # Up to this many pixels, the sides of a pair are carried over like anchors.
_SPOT_CONTRAST, _LARGEST_SPOT, _MOST_SPOTS = 18, 4, 8
_LARGEST_SEARCHED = 128 * 128  # A larger picture has too many spots for any to matter.


@dataclass(eq=False)
class Detail:
    """Anchors that touch, such as an eye and its pupil. They move as one."""

    mask: Mask
    patch: Ints  # The index of its layer at each pixel of its box, or -1 outside its mask.
    pieces: list[tuple[int, Mask]]  # What it must keep, each with its layer. The main layer comes first.
    background: int  # The layer that it mostly lies on, or -1.
    touches: list[int]  # The colours beside it. It needs no gap from those.
    is_exposed: bool  # It lies on the figure's edge.
    is_eye: bool
    is_optional: bool  # It need not survive, and is drawn only where it fits well.

    @property
    def layer(self) -> int:
        return self.pieces[0][0]


def find_details(layers: Layers) -> list[Detail]:
    """The details of a drawing, in reading order."""
    is_required_layer = layers.is_anchor | _small_pairs(layers)
    in_detail = is_required_layer[layers.layer_map]
    if in_detail.size <= _LARGEST_SEARCHED:
        in_detail |= _spots(layers, in_detail)
    detail_count = number_pieces_by_value(in_detail, corners=True).max()
    if not 0 < detail_count <= _MOST_DETAILS:
        return []
    is_fill = (layers.layer_map >= 0) & ~in_detail & ~layers.is_boundary[layers.layer_map]
    masks = sorted(_with_eyes_apart(in_detail, layers), key=lambda mask: (mask.box.top, mask.box.left))
    details = [_detail(mask, layers, is_fill, is_required_layer) for mask in masks]

    # Many of a kind, such as seeds or studs, are a texture. Only the first of them must be kept.
    counts = Counter(detail.layer for detail in details)
    seen = set()
    for detail in details:
        if counts[detail.layer] > _MOST_OF_A_KIND and detail.layer in seen and not detail.is_eye:
            detail.is_optional = True
        seen.add(detail.layer)
    return details


def _small_pairs(layers: Layers) -> Bits:
    """Return which layers belong to a small pair whose sides must stay alike, such as two hands."""
    is_paired = np.zeros_like(layers.is_anchor)
    for relationship in layers.drawing.relationships:
        if relationship.type is Relation.PAIRED_WITH and relationship.match is not Match.SIZE:
            is_subject = layers.named_by(relationship.subject, relationship)
            is_target = layers.named_by(relationship.target, relationship)
            is_side = (is_subject | is_target) & ~layers.is_boundary
            area_of_both_sides = np.count_nonzero(is_side[layers.layer_map])
            if area_of_both_sides <= 2 * _LARGEST_LIMB:
                is_paired |= is_side
    return is_paired


def _spots(layers: Layers, taken: Bits) -> Bits:
    """Return the pixels of tiny islands of one colour that stand out from all their neighbours, as eyes do."""
    colors = layers.color_id[layers.layer_map]
    islands = number_pieces_by_value(colors + 1, corners=True)  # Adding 1 keeps colour 0 from counting as empty.
    padded = with_margin(colors, layers.empty_color_id)
    above, below, left, right = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    # An island's contrast is the least that it has with any neighbour.
    contrast = np.full(islands.max() + 1, FAR, np.int32)
    for neighbours in (above, below, left, right):
        distances = np.where(neighbours == colors, FAR, layers.distance[colors, neighbours])
        np.minimum.at(contrast, islands.ravel(), distances.ravel())

    touches_edge_or_detail = grow(layers.layer_map < 0) | grow(taken, corners=True)
    contrast[islands[touches_edge_or_detail]] = 0
    areas = np.bincount(islands.ravel())
    contrast[areas > _LARGEST_SPOT] = 0
    # Only the `_MOST_SPOTS` strongest islands can be spots, so a spot must be stronger than all the others.
    strongest_first = np.sort(contrast)[::-1]
    cutoff = strongest_first[_MOST_SPOTS:].max(initial=0)
    is_spot: Bits = (contrast >= _SPOT_CONTRAST) & (contrast > cutoff)
    return is_spot[islands]


def _with_eyes_apart(in_detail: Bits, layers: Layers) -> Iterator[Mask]:
    """Yield the pieces of `in_detail`. If equal eyes touch unequal brows, cut them free so that they stay equal."""
    is_eye = layers.is_eye[layers.layer_map]
    like_eyes = defaultdict(list)  # Bands with the same rows and area are listed together, each with its whole piece.
    for piece in pieces(Mask.of(in_detail)):
        eye = Mask.of(piece.bits & is_eye[piece.box.slices], piece.box.left, piece.box.top)
        if not eye:
            yield piece
            continue
        top, bottom = eye.box.top, eye.box.bottom
        band = piece.clipped(Box(piece.box.left, top, piece.box.right, bottom))  # All of the piece on the eye's rows.
        like_eyes[top, bottom, len(band)].append((band, piece))
    for group in like_eyes.values():
        brow_areas = {len(piece) - len(band) for band, piece in group}
        has_equal_brows = len(brow_areas) == 1
        for band, piece in group:
            if has_equal_brows:
                yield piece
            else:
                yield from pieces(band)
                yield from pieces(piece - band)


def _detail(mask: Mask, layers: Layers, is_fill: Bits, is_required_layer: Bits) -> Detail:
    patch = np.where(mask.bits, layers.layer_map[mask.box.slices], -1).astype(np.int32)
    own_pieces = _pieces_to_keep(patch, mask, layers)
    own_layers = [layer for layer, _ in own_pieces]
    halo = mask.halo().clipped(layers.drawing.canvas)
    layers_beside = layers.layer_map[halo.box.slices][halo.bits]
    fills_beside = layers_beside[is_fill[halo.box.slices][halo.bits]]

    # The background is the commonest fill beside the detail. If a fill must contain the detail, it is preferred.
    for relationship in layers.drawing.relationships:
        is_subject = layers.named_by(relationship.subject, relationship)
        if relationship.type is Relation.CONTAINED_WITHIN and is_subject[own_layers].any():
            is_container = layers.named_by(relationship.target, relationship)
            containers_beside = fills_beside[is_container[fills_beside]]
            if len(containers_beside):
                fills_beside = containers_beside
    topmost_beside = layers_beside.max(initial=-1)
    background = np.bincount(fills_beside).argmax() if len(fills_beside) else topmost_beside
    return Detail(
        mask,
        patch,
        own_pieces,
        background=int(background),
        touches=np.unique(layers.color_id[layers_beside]).tolist(),
        is_exposed=bool((layers_beside < 0).any()),
        is_eye=bool(layers.is_eye[own_layers].any()),
        is_optional=not is_required_layer[own_layers].any(),
    )


def _pieces_to_keep(layer_map: Ints, mask: Mask, layers: Layers) -> list[tuple[int, Mask]]:
    """Return the pieces that a detail must keep, with their layers. Faint tints and minor pieces are left out."""
    areas = Counter(layer_map[layer_map >= 0].tolist())  # The map covers the mask's box, and has -1 outside the mask.
    kept: list[tuple[int, Mask]] = []
    for layer in sorted(areas, key=lambda layer: (-areas[layer], layer)):
        is_tint_of_larger = any(0 < layers.contrast(layer, larger) <= _FAINT for larger, _ in kept)
        if is_tint_of_larger:
            continue
        layer_pieces = list(pieces(Mask.of(layer_map == layer, mask.box.left, mask.box.top)))
        largest = max(len(piece) for piece in layer_pieces)
        kept += [(layer, piece) for piece in layer_pieces if len(piece) > largest / 2]
    return kept


def in_groups(details: list[Detail], layers: Layers, twice_middle: int | None) -> list[list[Detail]]:
    """Pair like details that lie on the same rows, and leave the others alone. The most important group is first.

    `twice_middle` is twice the x of the figure's line of symmetry, if it has one.
    """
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
        contrast = max(layers.contrast(layer, detail.background) for layer, _ in detail.pieces)
        return not detail.is_optional, detail.is_eye, bool(layers.is_anchor[detail.layer]), len(group), contrast

    return sorted(groups, key=importance, reverse=True)


def _partner(detail: Detail, others: list[Detail], twice_middle: int | None) -> Detail | None:
    """Return the detail that lies opposite, or else a near one of the same size, or else the first of `others`."""
    box = detail.mask.box
    if box.left + box.right == twice_middle:  # A detail on the line of symmetry, such as a nose, has no partner.
        return None
    opposite = [other for other in others if box.left + other.mask.box.right == twice_middle]
    alike = [other for other in others[:_NEAREST_PARTNERS] if len(other.mask) == len(detail.mask)]
    return next(iter(opposite + alike + others), None)
