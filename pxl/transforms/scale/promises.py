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
    """Yield a phrase for each loss that the anchors, the outline or the silhouette have suffered."""
    figure, layers = pins.figure, pins.figure.layers
    lost_pieces: dict[str, list[Mask]] = {}
    for layer, piece in _lost_pieces(pins, placed):
        if layers.is_anchor[layer]:
            lost_pieces.setdefault(layers.all[layer].name, []).append(piece)
    for name, pieces in lost_pieces.items():
        x, y = pieces[0].first_point
        yield f'{counted(len(pieces), "piece")} of the anchor "{name}", first at [{x}, {y}] of the source'

    # A scene with too many anchors to pin has no details. Its anchors are only counted.
    if not figure.details and layers.is_anchor.any():
        source_pieces = number_pieces_by_value(layers.is_anchor[layers.layer_map], corners=True)
        piece_of_pixel = pins.projection.highest_per_pixel(source_pieces)
        shows_anchor = layers.is_anchor[pins.layer_map]
        shown_pieces = np.unique(piece_of_pixel[shows_anchor])
        lost_count = int(source_pieces.max() - np.count_nonzero(shown_pieces))
        if lost_count:
            yield f"{counted(lost_count, 'piece')} of its anchors"

    solid = pins.layer_map >= 0
    edge_layers = pins.layer_map[pins.required_outline(solid)]
    edge_colors = layers.color_id[edge_layers]
    outline_colors = layers.color_id[figure.is_outline]
    if figure.is_closed and not np.isin(edge_colors, outline_colors).all():
        yield "a closed outline"
    piece_count = number_pieces_by_value(solid, corners=True).max()
    if piece_count > figure.pieces.max():  # Pieces are numbered from 1, so the highest number is their count.
        yield "a whole silhouette"


def _lost_pieces(pins: Pins, placed: Mapping[Detail, Placed]) -> Iterator[tuple[int, Mask]]:
    """The pieces of details that have gone, or have run into another patch of their colour."""
    figure, layers = pins.figure, pins.figure.layers
    if not figure.details:
        return
    colors = layers.color_id[pins.layer_map]
    islands = number_pieces_by_value(colors + 1, corners=False)  # Adding 1 keeps colour 0 from counting as empty.
    # An island of colour can stand for a piece if it is all of one layer, and no other piece has claimed it.
    lowest_layer = np.full(islands.max() + 1, len(layers.all))
    highest_layer = np.full(islands.max() + 1, -1)
    np.minimum.at(lowest_layer, islands, pins.layer_map)
    np.maximum.at(highest_layer, islands, pins.layer_map)
    can_be_claimed = lowest_layer == highest_layer
    for detail in figure.details:
        if detail.is_optional:
            continue
        for number, (layer, piece) in enumerate(detail.pieces):
            place = _place_of(placed.get(detail), number)
            if place is None or colors[place] != layers.color_id[layer]:
                yield layer, piece
                continue
            island = islands[place]
            if can_be_claimed[island] or _touched_its_color_in_source(pins, piece, layer):
                can_be_claimed[island] = False
            else:
                yield layer, piece


def _place_of(placed: Placed | None, number: int) -> Point | None:
    """Return the row and the column of a pixel that shows this piece of a detail, or None if no pixel does."""
    pixel = placed.cutout.piece_pixels[number] if placed else None
    if not placed or not pixel:
        return None
    left, top = placed.corner
    x, y = pixel
    return top + y, left + x


def _touched_its_color_in_source(pins: Pins, piece: Mask, layer: int) -> bool:
    """Return whether the piece already touched its own colour in the original. If so, merging with it is no loss."""
    figure = pins.figure
    halo = piece.halo().clipped(figure.layers.drawing.canvas)
    return bool((figure.color_ids[halo.box.slices][halo.bits] == figure.layers.color_id[layer]).any())


def holding_relationships(drawing: Drawing) -> list[Relationship]:
    return [link for link in drawing.relationships if judge(drawing, link).status is Status.HOLDS]


def without_broken(result: Drawing, held: list[Relationship]) -> tuple[Drawing, list[Relationship]]:
    """Remove the relationships of `held` that now fail, and return them too.

    Each region also loses the relationships whose target is gone, so that the result is valid source.
    """
    broken = [relationship for relationship in held if fails(result, relationship)]
    if not broken and not result.regions:
        return result, broken
    names = {*result.regions_by_name, *result.palette.colors}
    regions = []
    for region in result.regions:
        kept = [stated for stated in region.relationships if stated not in broken and stated.target in names]
        regions.append(region._replace(relationships=kept))
    palette = result.palette
    broken_in_palette = {_ends(relationship) for relationship in broken if not relationship.of_region}
    if broken_in_palette:
        kept = [relationship for relationship in palette.relationships if _ends(relationship) not in broken_in_palette]
        palette = replace(palette, relationships=kept)
    return replace(result, palette=palette, regions=regions), broken


def _ends(relationship: Relationship) -> tuple[Relation, frozenset[str]]:
    """Return a key that stays the same if the subject and the target change places."""
    return relationship.type, frozenset((relationship.subject, relationship.target))
