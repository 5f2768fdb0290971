"""Testing a result against what its roles promised, and naming what was lost."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pxl.diagnostics import Finding, counted
from pxl.geometry.flood import label
from pxl.geometry.mask import Bits, Ints, Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relationship
from pxl.semantics.relations import Status, judge
from pxl.transforms.scale.body import edge_of
from pxl.transforms.scale.details import Detail, is_one_color
from pxl.transforms.scale.parts import Parts


def loss(drawing: Drawing, what: str) -> Finding:
    message = f'sprite "{drawing.name}" at {drawing.size[0]}x{drawing.size[1]} has no room for {what}'
    return Finding(
        "lost_promise", drawing.span, message, "choose a larger size, or redraw that part by hand", drawing.name
    )


def _count(bits: Bits) -> int:
    return label(bits, corners=True)[1]


def lost_shapes(parts: Parts, top: Ints, details: list[Detail]) -> Iterator[str]:
    """What the anchors, the outline and the silhouette have lost."""
    missing: dict[str, list[list[int]]] = {}
    islands: dict[int, tuple[Ints, set[int], set[int]]] = {}
    for detail in details:
        for (part, piece), mark in zip(detail.pieces, detail.marks):
            shade, is_kept = int(parts.shade[part]), bool(detail.place and not mark and is_one_color(detail, parts))
            if (
                mark
                and detail.place
                and parts.shade[top[y := detail.place[1] + mark[1], x := detail.place[0] + mark[0]]] == shade
            ):
                if shade not in islands:
                    labels = label(parts.shade[top] == shade, corners=False)[0]
                    kinds = np.unique(np.column_stack([labels[labels > 0], top[labels > 0]]), axis=0)[:, 0]
                    islands[shade] = labels, set(np.flatnonzero(np.bincount(kinds) > 1).tolist()), set()
                labels, mixed, claimed = islands[shade]
                is_kept = (labels[y, x] not in mixed and labels[y, x] not in claimed) or _was_joined(parts, piece, part)
                claimed.add(labels[y, x])
            if not is_kept and parts.is_anchor[part]:
                missing.setdefault(parts.all[part].name, []).append(list(piece.points(1)[0]))
    for name, places in missing.items():
        yield f'{counted(len(places), "piece")} of the anchor "{name}", first at {places[0]} of the source'
    before, after = parts.top >= 0, top >= 0
    ink_before, ink_after = parts.is_ink[parts.top], parts.is_ink[top]
    if ink_before.any():
        if not (edge_of(before) & ~ink_before).any() and (edge_of(after) & ~ink_after).any():
            yield "a closed outline"
        if not 0 < _count(ink_after) <= _count(ink_before):
            yield "a connected outline"
    if _count(after) > _count(before) or before.any() != after.any():
        yield "a whole silhouette"


def _was_joined(parts: Parts, piece: Mask, part: int) -> bool:
    """Whether a piece touched its own colour in the source too, and so cannot be said to melt into it."""
    halo = piece.halo().clipped(parts.drawing.canvas)
    return bool((parts.shade[parts.top[halo.box.slices][halo.bits]] == parts.shade[part]).any())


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
    palette, ends = result.palette, {(link.type, frozenset(link[:3:2])) for link in broken if not link.of_region}
    if ends:
        palette = replace(
            palette,
            relationships=[one for one in palette.relationships if (one.type, frozenset(one[:3:2])) not in ends],
        )
    return replace(result, palette=palette, regions=regions) if broken or regions else result, broken
