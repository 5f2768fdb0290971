from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding, xy
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Mask, union
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of, place, sketch
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Role


@rule("sprite")
def hidden_anchor(sprite: Drawing) -> Iterator[Finding]:
    """A piece of an anchor is wholly painted over.

    Regions are painted by `z`, and then in the order written. A role in the palette
    does not lift a region; a `role` on the region itself does.

    Example:
        { type: "sprite", name: "s", size: [3, 3], palette: "@1bit", roles: { black: "anchor" },
          regions: { black: { points: [[1, 1]] }, white: { rect: [0, 0, 3, 3] } } }
    """
    anchors: dict[str, list[Region]] = {}
    for region in sprite.regions:
        if region.shape and sprite.role_of(region) is Role.ANCHOR:
            anchors.setdefault(region.token, []).append(region)
    if sprite.flat is not None and sprite.regions:
        anchors |= {
            name: anchors.get(name, []) for name in sprite.drawn if sprite.palette.roles.get(name) is Role.ANCHOR
        }
    for token, regions in anchors.items():
        shape = union([sprite.flat_shape(token), *[region.shape for region in regions]])
        top_regions = sprite.region_map[shape.box.slices]
        above = set(top_regions[shape.bits].tolist())
        own = [index for index in above if index < 0 or sprite.regions[index].token == token]
        if len(own) == len(above) or (own and len(shape) == shape.bits.size):  # A full rectangle is one piece.
            continue
        shows = np.isin(top_regions, own) & shape.bits
        corner = -shape.box.left, -shape.box.top
        covered = [part for part in pieces(shape) if not shows[part.box.moved(*corner).slices][part.bits].any()]
        if hidden := union(covered):
            yield _finding(sprite, token, regions, hidden)


def _finding(sprite: Drawing, token: str, regions: list[Region], hidden: Mask) -> Finding:
    x, y = first = hidden.points(1)[0]
    above = sprite.regions[sprite.region_map[y, x]]
    own = next((region for region in reversed(regions) if first in region.shape), None)
    name = own.name if own else token
    if own is None:
        why, advice = "regions are painted over the map", f'give "{above.name}" except: ["{token}"]'
    elif above.z == own.z:
        why = "it is written later, at the same z"
        advice = f'write "{name}" after it, or give "{name}" z: {above.z + 1:.12g}'
    else:
        cause = "its z is" if above.z_is_given else f'its role "{above.role}" gives it z' if above.role else "it has z"
        why, advice = f"{cause} {above.z:.12g}, against {own.z:.12g}", f'give "{name}" z: {above.z + 1:.12g}'
    message = f'the anchor "{name}" at {xy(first)} is painted over by "{above.name}" in sprite "{sprite.name}"'
    picture = sketch(sprite.canvas, [(above.name, above.shape)], (f"{name}, hidden", hidden))
    span = own.span if own else place(sprite, first, token)
    notes = ((above.span, f'"{above.name}" is above: {why}'),)
    return Finding("hidden_anchor", span, message, advice, sprite.name, pixels_of(hidden), picture, notes)
