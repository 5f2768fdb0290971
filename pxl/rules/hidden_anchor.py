from collections.abc import Iterator

import numpy as np

from pxl.diagnostics import Finding, xy
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Mask, union
from pxl.rules.registry import rule
from pxl.rules.sketch import pixels_of, sketch, source_span
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Role

_NO_REGION = -1


@rule("sprite")
def hidden_anchor(sprite: Drawing) -> Iterator[Finding]:
    """A piece of an anchor is wholly painted over.

    Regions are painted by `z`, and then in the order written. A role in the palette
    does not lift a region; a `role` on the region itself does.

    Example:
        { type: "sprite", name: "s", size: [3, 3], palette: "@1bit", roles: { black: "anchor" },
          regions: { black: { points: [[1, 1]] }, white: { rect: [0, 0, 3, 3] } } }
    """
    for token, regions in _anchor_regions(sprite).items():
        shape = union([sprite.flat_shape(token), *[region.shape for region in regions]])
        region_map = sprite.region_map[shape.box.slices]  # It gives the index of the topmost region at each pixel.
        on_top = set(region_map[shape.bits].tolist())
        # Where no region covers a pixel of the anchor, the map draws it, so it shows.
        own_on_top = [index for index in on_top if index == _NO_REGION or sprite.regions[index].token == token]
        if len(own_on_top) == len(on_top):  # Nothing is painted over it.
            continue
        is_rectangle = len(shape) == shape.box.width * shape.box.height
        if own_on_top and is_rectangle:  # A rectangle is one piece, and part of this one shows.
            continue
        showing = Mask.of(np.isin(region_map, own_on_top) & shape.bits, shape.box.left, shape.box.top)
        hidden = union(piece for piece in pieces(shape) if not piece & showing)
        if hidden:
            yield _finding(sprite, token, regions, hidden)


def _anchor_regions(sprite: Drawing) -> dict[str, list[Region]]:
    """Return the regions that draw each anchor. An anchor that only the sprite's map draws has an empty list."""
    anchors: dict[str, list[Region]] = {}
    for region in sprite.regions:
        if region.shape and sprite.role_of(region) is Role.ANCHOR:
            anchors.setdefault(region.token, []).append(region)
    has_map = sprite.flat is not None
    if has_map and sprite.regions:  # Without regions, nothing can be painted over the map.
        for token in sprite.drawn:
            if sprite.palette.roles.get(token) is Role.ANCHOR:
                anchors.setdefault(token, [])
    return anchors


def _finding(sprite: Drawing, token: str, regions: list[Region], hidden: Mask) -> Finding:
    first = hidden.first_point
    x, y = first
    cover = sprite.regions[sprite.region_map[y, x]]
    # This is the topmost region that draws the hidden pixel, or None if only the sprite's map draws it.
    anchor = next((region for region in reversed(regions) if first in region.shape), None)
    name = anchor.name if anchor else token
    if anchor is None:
        reason = "regions are painted over the map"
        advice = f'give "{cover.name}" except: ["{token}"]'
    elif cover.z == anchor.z:
        reason = "it is written later, at the same z"
        advice = f'write "{name}" after it, or give "{name}" z: {cover.z + 1:.12g}'
    else:
        reason = f"{_origin_of_z(cover)} {cover.z:.12g}, against {anchor.z:.12g}"
        advice = f'give "{name}" z: {cover.z + 1:.12g}'
    message = f'the anchor "{name}" at {xy(first)} is painted over by "{cover.name}" in sprite "{sprite.name}"'
    picture = sketch(sprite.canvas, [(cover.name, cover.shape)], f"{name}, hidden", hidden)
    span = anchor.span if anchor else source_span(sprite, first, token)
    notes = ((cover.span, f'"{cover.name}" is above: {reason}'),)
    return Finding("hidden_anchor", span, message, advice, sprite.name, pixels_of(hidden), picture, notes)


def _origin_of_z(region: Region) -> str:
    if region.z_is_given:
        return "its z is"
    return f'its role "{region.role}" gives it z' if region.role else "it has z"
