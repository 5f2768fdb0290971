"""Adding to a drawing's edge: an outline, a drop shadow, or an outline tinted by what it surrounds."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Ints, Mask, rim
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Role
from pxl.transforms.recolor.shades import check_tokens

_NEIGHBORS = [(0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)]
_NEIGHBOR_WEIGHTS = [5, 5, 5, 5, 1, 1, 1, 1]  # One neighbour across an edge outweighs all four corners.
_DEFAULT_OUTLINE = (0, 0, 0, 255)
_DEFAULT_SHADOW = (0, 0, 0, 128)


def outlined(drawing: Drawing, token: str | None, width: int) -> Drawing:
    """Paint the empty pixels within `width` of the picture, including diagonally."""
    drawn = drawing.token_map >= 0
    grown = _grown_vertically(drawn, width)
    grown = _grown_vertically(grown.T, width).T  # Transposing makes it grow sideways.
    return _painted(drawing, [(grown & ~drawn, token or _DEFAULT_OUTLINE)], Role.BOUNDARY)


def _grown_vertically(bits: Bits, distance: int) -> Bits:
    """Set each pixel that has a set pixel within `distance` above or below it."""
    window = 2 * distance + 1
    running_totals = np.pad(bits, ((distance + 1, distance), (0, 0))).cumsum(axis=0, dtype=np.int32)
    # The running total rises across a window only if the window holds a set pixel.
    return running_totals[window:] > running_totals[:-window]


def shadowed(drawing: Drawing, offset: Point, ink: str | RGBA | None) -> Drawing:
    drawn = drawing.token_map >= 0
    shadow = Mask.of(drawn).moved(*offset).window(drawing.canvas)
    return _painted(drawing, [(shadow & ~drawn, ink or _DEFAULT_SHADOW)], role=None)


def selectively_outlined(
    drawing: Drawing, fallback: str | None, darkening: float, mapping: Mapping[str, str] | None
) -> Drawing:
    """Give each outline pixel a darker form of the fill beside it, or the token that `mapping` gives for that fill.

    A pixel with no fill beside it gets `fallback`. If no token is a boundary, the outermost pixels are the outline.
    """
    mapping = mapping or {}
    check_tokens(mapping.keys() - {"*"}, drawing.palette.colors)  # The key "*" stands for every other fill.
    outline = drawing.has_role(Role.BOUNDARY)
    if not outline.any():
        drawn = np.pad(drawing.token_map >= 0, 1)  # With a margin, a pixel at the canvas's edge is outermost too.
        outline = rim(drawn)[1:-1, 1:-1]
    fill_beside = _fill_beside(drawing, outline)
    strokes: list[tuple[Bits, str | RGBA]] = []
    for index in np.unique(fill_beside[outline]).tolist():
        ink: str | RGBA | None = fallback
        if index >= 0:
            fill = drawing.tokens[index]
            *rgb, alpha = fill.color
            red, green, blue = [int(channel * (1 - darkening) + 0.5) for channel in rgb]
            ink = mapping.get(fill.name) or mapping.get("*") or (red, green, blue, alpha)
        if ink:
            strokes.append((outline & (fill_beside == index), ink))
    return _painted(drawing, strokes, Role.BOUNDARY)


def _fill_beside(drawing: Drawing, outline: Bits) -> Ints:
    """Return a map that has, at each outline pixel, the commonest fill token among its neighbours, or else -1."""
    is_not_fill = outline | drawing.has_role(Role.ANCHOR)
    fills = np.pad(np.where(is_not_fill, -1, drawing.token_map), 1, constant_values=-1)
    ys, xs = np.nonzero(outline)
    neighbors = np.array([fills[ys + 1 + dy, xs + 1 + dx] for dx, dy in _NEIGHBORS])  # [direction, outline pixel]
    # At each outline pixel, the neighbour in each direction votes for all the neighbours that have its token.
    votes = np.zeros(neighbors.shape, int)
    for direction, weight in enumerate(_NEIGHBOR_WEIGHTS):
        has_same_token = neighbors == neighbors[direction]
        votes[has_same_token] += weight
    votes[neighbors < 0] = 0  # Only a fill can win.
    winning_directions = votes.argmax(axis=0)
    result = np.full_like(drawing.token_map, -1)
    result[ys, xs] = neighbors[winning_directions, np.arange(len(ys))]
    return result


def _painted(drawing: Drawing, strokes: list[tuple[Bits, str | RGBA]], role: Role | None) -> Drawing:
    """Paint each mask on top, in a token or a colour. A colour becomes a token with this role, named by its hex."""
    colors = dict(drawing.palette.colors)
    roles = dict(drawing.palette.roles)
    regions = list(drawing.regions)
    top = max((region.z for region in regions), default=0)
    for bits, ink in strokes:
        if isinstance(ink, str):
            token = ink
            check_tokens([token], colors)
        else:
            token = to_hex(ink)
            colors[token] = ink
            if role:
                roles[token] = role
        if shape := Mask.of(bits):
            unique_name = f"{token} ({len(regions)})"
            regions.append(Region(unique_name, token, shape, uncut=shape, z=top, span=drawing.span))
    return replace(drawing, palette=replace(drawing.palette, colors=colors, roles=roles), regions=regions)
