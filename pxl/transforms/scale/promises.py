"""Testing a result against what its roles promised, and naming what was lost."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pxl.diagnostics import Finding, counted
from pxl.geometry.mask import Ints, Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation, Relationship
from pxl.semantics.relations import Status, judge
from pxl.transforms.scale.body import edge_of
from pxl.transforms.scale.connections import count_pieces, label
from pxl.transforms.scale.details import Detail, is_one_color
from pxl.transforms.scale.layers import Layers


def loss(drawing: Drawing, what: str) -> Finding:
    message = f'sprite "{drawing.name}" at {drawing.size[0]}x{drawing.size[1]} has no room for {what}'
    return Finding(
        "lost_promise", drawing.span, message, "choose a larger size, or redraw that part by hand", drawing.name
    )


def lost_shapes(layers: Layers, image: Ints, details: list[Detail]) -> Iterator[str]:
    """What the anchors, the outline and the silhouette have lost."""
    missing: dict[str, list[list[int]]] = {}
    islands: dict[int, tuple[Ints, set[int], set[int]]] = {}
    for detail in details:
        for (layer, piece), mark in zip(detail.pieces, detail.marks):
            color_id, is_kept = (
                int(layers.color_id[layer]),
                bool(detail.place and not mark and is_one_color(detail, layers)),
            )
            if (
                mark
                and detail.place
                and layers.color_id[image[y := detail.place[1] + mark[1], x := detail.place[0] + mark[0]]] == color_id
            ):
                if color_id not in islands:
                    labels = label(layers.color_id[image] == color_id, corners=False)[0]
                    kinds = np.unique(np.column_stack([labels[labels > 0], image[labels > 0]]), axis=0)[:, 0]
                    islands[color_id] = labels, set(np.flatnonzero(np.bincount(kinds) > 1).tolist()), set()
                labels, mixed, claimed = islands[color_id]
                is_kept = (labels[y, x] not in mixed and labels[y, x] not in claimed) or _was_joined(
                    layers, piece, layer
                )
                claimed.add(labels[y, x])
            if not is_kept and layers.is_anchor[layer]:
                missing.setdefault(layers.all[layer].name, []).append(list(piece.points(1)[0]))
    for name, places in missing.items():
        yield f'{counted(len(places), "piece")} of the anchor "{name}", first at {places[0]} of the source'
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
