"""Testing a result against what its roles promised, and naming what was lost."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from pxl.diagnostics import Finding, Point, counted
from pxl.geometry.flood import number_pieces_by_value
from pxl.geometry.mask import Mask
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation, Relationship
from pxl.semantics.relations import Status, fails, judge
from pxl.transforms.scale.details import Detail
from pxl.transforms.scale.pins import Pins
from pxl.transforms.scale.placement import Placed


def loss(drawing: Drawing, what: str, *, is_smaller: bool) -> Finding:
    sprite = f'sprite "{drawing.name}" at {drawing.size[0]}x{drawing.size[1]}'
    if is_smaller:
        message, advice = f"{sprite} has no room for {what}", "choose a larger size, or redraw that part by hand"
    else:
        message, advice = f"{sprite} has lost {what}", "redraw that part by hand"
    return Finding("lost_promise", drawing.span, message, advice, drawing.name)


def lost_shapes(pins: Pins, placed: Mapping[Detail, Placed]) -> Iterator[str]:
    """What the anchors, the outline and the silhouette have lost."""
    figure, layers = pins.figure, pins.figure.layers
    missing: dict[str, list[list[int]]] = {}
    for layer, piece in _lost_pieces(pins, placed):
        if layers.is_anchor[layer]:
            missing.setdefault(layers.all[layer].name, []).append(list(piece.points(1)[0]))
    for name, places in missing.items():
        yield f'{counted(len(places), "piece")} of the anchor "{name}", first at {places[0]} of the source'

    if not figure.details and layers.is_anchor.any():
        pieces = number_pieces_by_value(layers.is_anchor[layers.image], corners=True)
        shown = np.unique(pins.view.highest(pieces)[layers.is_anchor[pins.layers]])
        unseen = int(pieces.max() - np.count_nonzero(shown))
        if unseen:
            yield f"{counted(unseen, 'piece')} of its anchors"

    solid = pins.layers >= 0
    on_edge = layers.color_id[pins.layers[pins.closing(solid)]]
    if figure.is_closed and not np.isin(on_edge, layers.color_id[figure.is_outline]).all():
        yield "a closed outline"
    if number_pieces_by_value(solid, corners=True).max() > figure.pieces.max():
        yield "a whole silhouette"


def _lost_pieces(pins: Pins, placed: Mapping[Detail, Placed]) -> Iterator[tuple[int, Mask]]:
    """The pieces of details that have gone, or have run into another patch of their colour."""
    figure, layers = pins.figure, pins.figure.layers
    if not figure.details:
        return
    colors = layers.color_id[pins.layers]
    islands = number_pieces_by_value(colors + 1, corners=False)
    # An island is a piece's own if it is all of one layer, and no other piece has claimed it.
    lowest, highest = np.full(islands.max() + 1, len(layers.all)), np.full(islands.max() + 1, -1)
    np.minimum.at(lowest, islands, pins.layers)
    np.maximum.at(highest, islands, pins.layers)
    is_free = lowest == highest
    for detail in figure.details:
        for number, (layer, piece) in enumerate([] if detail.is_optional else detail.pieces):
            place = _place_of(placed.get(detail), number)
            is_shown = place and colors[place] == layers.color_id[layer]
            if is_shown and (is_free[islands[place]] or _touched_its_color(pins, piece, layer)):
                is_free[islands[place]] = False
            else:
                yield layer, piece


def _place_of(placed: Placed | None, number: int) -> Point | None:
    """The row and the column of a pixel that shows this piece of a detail."""
    mark = placed.stamp.marks[number] if placed else None
    return (placed.corner[1] + mark[1], placed.corner[0] + mark[0]) if placed and mark else None


def _touched_its_color(pins: Pins, piece: Mask, layer: int) -> bool:
    """A piece that touched its own colour in the source too cannot be said to melt into it."""
    figure = pins.figure
    halo = piece.halo().clipped(figure.layers.drawing.canvas)
    return bool((figure.colors[halo.box.slices][halo.bits] == figure.layers.color_id[layer]).any())


def holding(drawing: Drawing) -> list[Relationship]:
    return [link for link in drawing.relationships if judge(drawing, link).status is Status.HOLDS]


def without_broken(result: Drawing, held: list[Relationship]) -> tuple[Drawing, list[Relationship]]:
    """The relationships that no longer hold, and the result without them, so that as source it is sound."""
    broken = [link for link in held if fails(result, link)]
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
