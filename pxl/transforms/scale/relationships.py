"""Pinning the fewest pixels that make a relationship hold in a result. Details and the outline are never touched."""

import math

import numpy as np

from pxl.geometry.alignment import shifted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Mask, grow
from pxl.semantics.palette import Relation, Relationship
from pxl.transforms.scale.pins import Pins


def pin_relationship(pins: Pins, relationship: Relationship) -> None:
    """Change pins so that the relationship holds. `paired-with` is left alone, as both sides are drawn alike."""
    layers = pins.figure.layers
    is_subject = layers.named_by(relationship.subject, relationship)
    is_target = layers.named_by(relationship.target, relationship)
    solid = pins.layer_map >= 0
    may_change = solid & ~pins.has_detail & ~pins.required_outline(solid)
    if relationship.type is Relation.ADJACENT_TO:
        _pin_contact(pins, is_subject, is_target, may_change)
    elif relationship.type is Relation.CONTAINED_WITHIN:
        shades = layers.drawing.palette.shades_of(relationship.target)
        is_container = is_target | layers.where(lambda layer: layer.token in shades)
        _pin_surroundings(pins, is_subject, is_container, pins.figure.commonest_layer(is_target), may_change)
    pins.reflect()


def _pin_contact(pins: Pins, is_subject: Bits, is_target: Bits, may_change: Bits) -> None:
    """Put a pixel of the subject beside one of the target, near where the two touched in the source."""
    source = pins.figure.layers.layer_map
    best_merit = 0
    best_pins: dict[tuple[int, int], int] = {}  # The new layer for each (y, x).
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        # Shifting by (dx, dy) brings to each pixel its neighbour at (x - dx, y - dy).
        neighbours = shifted(source, (dx, dy), -1)
        touches_in_source = is_subject[source] & is_target[neighbours]
        has_subject = is_subject[pins.layer_map]
        neighbour_has_target = shifted(is_target[pins.layer_map], (dx, dy), False)
        touches_in_result = pins.projection.showing(touches_in_source)
        fits = grow(touches_in_result)
        fits &= has_subject | may_change
        fits &= neighbour_has_target | shifted(may_change, (dx, dy), False)
        # A place is better if one of its two pixels is right already.
        merits = np.where(fits, 1 + (has_subject | neighbour_has_target), 0)
        if merits.max() > best_merit:
            best_merit = merits.max()
            y, x = map(int, np.unravel_index(merits.argmax(), merits.shape))
            # The two layers are taken from the first place at which they touched.
            subject_layer, target_layer = source[touches_in_source][0], neighbours[touches_in_source][0]
            best_pins = {}
            if not has_subject[y, x]:
                best_pins[y, x] = subject_layer
            if not neighbour_has_target[y, x]:
                best_pins[y - dy, x - dx] = target_layer
    for place, layer in best_pins.items():
        pins.layer_map[place] = layer


def _pin_surroundings(pins: Pins, is_subject: Bits, is_container: Bits, container: int, may_change: Bits) -> None:
    """Make half of the pixels round each piece of the subject show its container. Like colours are changed first."""
    layers = pins.figure.layers
    if container < 0:  # The container has no pixels.
        return
    if layers.is_anchor[container]:  # The white of an eye must not flood the face, so it stays near where it was.
        container_in_source = is_container[layers.layer_map]
        container_in_result = pins.projection.showing(container_in_source)
        may_change = may_change & grow(container_in_result)
    has_subject = is_subject[pins.layer_map]
    for piece in pieces(Mask.of(has_subject)):
        halo = piece.halo()
        around = [(y, x) for x, y in halo.clipped(pins.projection.canvas).points()]
        wrong = [place for place in around if not is_container[pins.layer_map[place]]]
        container_count = len(around) - len(wrong)
        lacking = math.ceil(len(halo) / 2) - container_count
        changeable = [place for place in wrong if may_change[place]]
        changeable.sort(key=lambda place: layers.contrast(int(pins.layer_map[place]), container))
        if 0 < lacking <= len(changeable):
            for place in changeable[:lacking]:
                pins.layer_map[place] = container
