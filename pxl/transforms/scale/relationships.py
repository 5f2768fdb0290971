"""Pinning the fewest pixels that make a relationship hold in a result. Details and the outline are never touched."""

import math

import numpy as np

from pxl.geometry.alignment import shifted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Bits, Mask, grow
from pxl.semantics.palette import Relation, Relationship
from pxl.transforms.scale.pins import Pins


def pin_relationship(pins: Pins, link: Relationship) -> None:
    """A pair needs no pins here, as its sides are stamped alike."""
    layers = pins.figure.layers
    is_subject, is_target = layers.named(link.subject, link), layers.named(link.target, link)
    is_open = (pins.layers >= 0) & ~pins.stamped & ~pins.closing(pins.layers >= 0)
    if link.type is Relation.ADJACENT_TO:
        _pin_contact(pins, is_subject, is_target, is_open)
    elif link.type is Relation.CONTAINED_WITHIN:
        shades = layers.drawing.palette.shades_of(link.target)
        is_home = is_target | layers.where(lambda layer: layer.token in shades)
        _pin_surroundings(pins, is_subject, is_home, pins.figure.commonest(is_target), is_open)
    pins.reflect()


def _pin_contact(pins: Pins, is_subject: Bits, is_target: Bits, is_open: Bits) -> None:
    """Two pixels side by side, near where the two touched in the source. One that is right already is preferred."""
    source, best = pins.figure.layers.image, None
    for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        beside = shifted(source, (dx, dy), -1)
        contact = is_subject[source] & is_target[beside]
        has_subject, has_target = is_subject[pins.layers], shifted(is_target[pins.layers], (dx, dy), False)
        fits = grow(pins.view.reached(contact)) & (has_subject | is_open)
        fits &= has_target | shifted(is_open, (dx, dy), False)
        merits = np.where(fits, 1 + (has_subject | has_target), 0)
        if merits.max() > (best[0] if best else 0):
            y, x = divmod(int(merits.argmax()), merits.shape[1])
            best = merits.max(), {(y, x): source[contact][0], (y - dy, x - dx): beside[contact][0]}
    for (place, layer), is_right in zip(best[1].items() if best else (), (is_subject, is_target)):
        if not is_right[pins.layers[place]]:
            pins.layers[place] = layer


def _pin_surroundings(pins: Pins, is_subject: Bits, is_home: Bits, home: int, is_open: Bits) -> None:
    """Half of the pixels round each piece must be its home. Those that look most like it are changed first."""
    layers = pins.figure.layers
    if home < 0 or layers.is_anchor[home]:  # The white of an eye must not flood the face.
        return
    for piece in pieces(Mask.of(is_subject[pins.layers])):
        halo = piece.halo()
        around = [(y, x) for x, y in halo.clipped(pins.view.canvas).points()]
        lacking = math.ceil(len(halo) / 2) - sum(bool(is_home[pins.layers[place]]) for place in around)
        spare = [place for place in around if is_open[place] and not is_home[pins.layers[place]]]
        spare.sort(key=lambda place: layers.apart(int(pins.layers[place]), home))
        if 0 < lacking <= len(spare):
            for place in spare[:lacking]:
                pins.layers[place] = home
