"""Testing a result against what its roles promised, and naming what was lost."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pxl.diagnostics import Finding, Point, counted
from pxl.geometry.mask import Ints, Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation, Relationship
from pxl.semantics.relations import Status, judge
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.neighbours import count_pieces, edge_of, label
from pxl.transforms.scale.views import View


def loss(drawing: Drawing, what: str, *, is_smaller: bool) -> Finding:
    sprite = f'sprite "{drawing.name}" at {drawing.size[0]}x{drawing.size[1]}'
    if is_smaller:
        message, advice = f"{sprite} has no room for {what}", "choose a larger size, or redraw that part by hand"
    else:
        message, advice = (
            f"{sprite} has lost {what}",
            "redraw that part by hand",
        )
    return Finding("lost_promise", drawing.span, message, advice, drawing.name)


def _lost_pieces(layers: Layers, image: Ints, details: list[Detail]) -> Iterator[tuple[int, Mask]]:
    """The pieces of details that have gone, or have run into another patch of their colour."""
    colors = layers.color_id.astype(np.int16)[image]
    marked: dict[int, list[tuple[int, Mask, Point]]] = {}
    for detail in details:
        if detail.is_optional:
            continue
        for (layer, piece), mark in zip(detail.pieces, detail.marks):
            if detail.place and mark:
                place = detail.place[0] + mark[0], detail.place[1] + mark[1]
                marked.setdefault(int(layers.color_id[layer]), []).append((layer, piece, place))
            else:
                yield layer, piece
    for color, pieces in marked.items():
        is_color = colors == color
        islands, count = label(is_color, corners=False)
        lowest, highest = np.full(count + 1, len(layers.all), np.int32), np.full(count + 1, -1, np.int32)
        np.minimum.at(lowest, islands[is_color], image[is_color])
        np.maximum.at(highest, islands[is_color], image[is_color])
        is_free = lowest == highest  # Of one layer, and not yet claimed by a piece.
        for layer, piece, (x, y) in pieces:
            if not is_color[y, x] or not (is_free[islands[y, x]] or _was_joined(layers, piece, layer)):
                yield layer, piece
            is_free[islands[y, x]] = False


def _unseen_anchors(layers: Layers, image: Ints, view: View) -> int:
    """Of anchors that were not lifted off, the pieces that no pixel shows."""
    pieces, count = label(layers.is_anchor[layers.image])
    shown = np.unique(view.highest(pieces)[layers.is_anchor[image]])
    return count - int(np.count_nonzero(shown))


def lost_shapes(layers: Layers, image: Ints, details: list[Detail], view: View) -> Iterator[str]:
    """What the anchors, the outline and the silhouette have lost."""
    missing: dict[str, list[list[int]]] = {}
    for layer, piece in _lost_pieces(layers, image, details):
        if layers.is_anchor[layer]:
            missing.setdefault(layers.all[layer].name, []).append(list(piece.points(1)[0]))
    for name, places in missing.items():
        yield f'{counted(len(places), "piece")} of the anchor "{name}", first at {places[0]} of the source'
    if not details and layers.is_anchor.any() and (unseen := _unseen_anchors(layers, image, view)):
        yield f"{counted(unseen, 'piece')} of its anchors"
    before, after = layers.image >= 0, image >= 0
    ink_before, ink_after = layers.is_ink[layers.image], layers.is_ink[image]
    if ink_before.any():
        if not (edge_of(before) & ~ink_before).any() and (edge_of(after) & ~ink_after).any():
            yield "a closed outline"
        if not 0 < count_pieces(ink_after) <= count_pieces(ink_before):
            yield "a connected outline"
    if count_pieces(after) > count_pieces(before) or before.any() != after.any():
        yield "a whole silhouette"


def _was_joined(layers: Layers, piece: Mask, layer: int) -> bool:
    """Whether a piece touched its own colour in the source too, and so cannot be said to melt into it."""
    halo = piece.halo().clipped(layers.drawing.canvas)
    return bool((layers.color_id[layers.image[halo.box.slices][halo.bits]] == layers.color_id[layer]).any())


def holding(drawing: Drawing) -> list[Relationship]:
    return [link for link in drawing.relationships if judge(drawing, link).status is Status.HOLDS]


def without_broken(result: Drawing, held: list[Relationship]) -> tuple[Drawing, list[Relationship]]:
    """The relationships that no longer hold, and the result without them, so that as source it is sound."""
    broken = [link for link in held if judge(result, link).status in (Status.BROKEN, Status.MISSING_PARTNER)]
    names = {*result.regions_by_name, *result.palette.colors}
    regions = [
        region._replace(
            relationships=[link for link in region.relationships if link not in broken and link.target in names]
        )
        for region in result.regions
    ]
    dropped = {_ends(link) for link in broken if not link.of_region}
    palette = result.palette
    if dropped:
        palette = replace(palette, relationships=[link for link in palette.relationships if _ends(link) not in dropped])
    return replace(result, palette=palette, regions=regions) if broken or regions else result, broken


def _ends(link: Relationship) -> tuple[Relation, frozenset[str]]:
    """The same for a pair that is declared from either side."""
    return link.type, frozenset((link.subject, link.target))
