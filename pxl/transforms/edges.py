"""Adding to a drawing's edge: an outline, a drop shadow, or an outline tinted by what it surrounds."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import Point
from pxl.geometry.mask import Bits, Mask, rim
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Role
from pxl.transforms.recolor.shades import check_tokens

_AROUND = [(0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)]


def outlined(drawing: Drawing, token: str | None, width: int) -> Drawing:
    """Paint the empty pixels within `width` of the picture, diagonals counting."""
    near = seen = drawing.token_map >= 0
    for _ in range(2):
        sums = np.pad(near, ((width + 1, width), (0, 0))).cumsum(0, dtype=np.int32)
        near = (sums[2 * width + 1 :] > sums[: -2 * width - 1]).T
    return _painted(drawing, [(near & ~seen, token or (0, 0, 0, 255))], Role.BOUNDARY)


def shadowed(drawing: Drawing, offset: Point, ink: str | RGBA | None) -> Drawing:
    seen = drawing.token_map >= 0
    cast = Mask.of(seen).moved(*offset).window(drawing.canvas)
    return _painted(drawing, [(cast & ~seen, ink or (0, 0, 0, 128))], None)


def selectively_outlined(
    drawing: Drawing, fallback: str | None, darkening: float, mapping: Mapping[str, str] | None
) -> Drawing:
    """Give each pixel of the outline a darker form of the fill beside it. Without roles, the rim is the outline."""
    tokens, mapping = drawing.token_map, mapping or {}
    check_tokens(mapping.keys() - {"*"}, drawing.palette.colors)
    outline = drawing.has_role(Role.BOUNDARY)
    outline = outline if outline.any() else rim(np.pad(tokens >= 0, 1))[1:-1, 1:-1]
    fills = np.pad(np.where(outline | drawing.has_role(Role.ANCHOR), -1, tokens), 1, constant_values=-1)
    ys, xs = np.nonzero(outline)
    beside = np.array([fills[ys + 1 + dy, xs + 1 + dx] for dx, dy in _AROUND])
    # An edge neighbour outweighs all four corners.
    votes = sum((beside == other) * (5 if index < 4 else 1) for index, other in enumerate(beside)) * (beside >= 0)
    chosen = np.full_like(tokens, -2)
    chosen[ys, xs] = np.take_along_axis(beside, np.argmax(votes, axis=0)[None], 0)[0]
    strokes: list[tuple[Bits, str | RGBA]] = []
    for index in np.unique(chosen[ys, xs]).tolist():
        ink: str | RGBA | None = fallback
        if index >= 0:
            name, color, _ = drawing.tokens[index]
            red, green, blue = (int(channel * (1 - darkening) + 0.5) for channel in color[:3])
            ink = mapping.get(name) or mapping.get("*") or (red, green, blue, color[3])
        if ink:
            strokes.append((chosen == index, ink))
    return _painted(drawing, strokes, Role.BOUNDARY)


def _painted(drawing: Drawing, strokes: list[tuple[Bits, str | RGBA]], role: Role | None) -> Drawing:
    """Paint on top. A colour that is no token becomes one, named by its hex, with this role."""
    colors, roles, regions = dict(drawing.palette.colors), dict(drawing.palette.roles), list(drawing.regions)
    top = max((region.z for region in regions), default=0)
    for bits, ink in strokes:
        if isinstance(ink, str):
            check_tokens([ink], colors)
        else:
            name = to_hex(ink)
            colors[name], ink = ink, name
            roles |= {name: role} if role else {}
        if shape := Mask.of(bits):
            regions.append(Region(f"{ink} ({len(regions)})", ink, shape, shape, z=top, span=drawing.span))
    return replace(drawing, palette=replace(drawing.palette, colors=colors, roles=roles), regions=regions)
