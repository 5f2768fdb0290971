"""A drawing as state rules show it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pxl import limits
from pxl.color.css import Variables
from pxl.color.filters import DropShadow, Filter, filtered
from pxl.color.rgba import MAGENTA, RGBA
from pxl.diagnostics import Finding, PxlError
from pxl.geometry.mask import Box
from pxl.geometry.modifiers import mapped
from pxl.language.sprites import Reference
from pxl.language.states import StateRule
from pxl.language.values import token_name
from pxl.resolve.shapes import matrix_of
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Palette
from pxl.transforms.edges import shadowed
from pxl.transforms.pixel_moves import reframed


def in_state(drawing: Drawing, rules: Sequence[StateRule], states: Collection[str], findings: list[Finding]) -> Drawing:
    """For each token and effect, the last rule that selects it wins."""
    effects: dict[str, dict[str, Any]] = {}
    for rule in rules:
        for token in drawing.tokens:
            if rule.selects(token, states):
                effects.setdefault(token.name, {}).update(rule.effects)
    colors, shadows = dict(drawing.palette.colors), dict[DropShadow, None]()
    for name in (name for name in effects if name in colors):
        own = effects[name]
        filters = [one for one in own.get("filter", ()) if isinstance(one, Filter)]
        shadows |= dict.fromkeys(one for one in own.get("filter", ()) if isinstance(one, DropShadow))
        color = _color(own["color"], drawing.palette, findings) if "color" in own else colors[name]
        colors[name] = filtered(color, [*filters, Filter("opacity", own.get("opacity", 1))])
    drawing = replace(_rearranged(drawing, effects), palette=replace(drawing.palette, colors=colors))
    for x, y, color in shadows:
        drawing = shadowed(reframed(drawing, _with_shadow(drawing, x, y)), (x, y), color)
    return drawing


def _with_shadow(drawing: Drawing, x: int, y: int) -> Box:
    box = drawing.canvas | drawing.canvas.moved(x, y)
    limits.check_size("the sprite with its drop shadow", box.width, box.height, limits.SPRITE_SIDE)
    return box


def _color(written: Reference, palette: Palette, findings: list[Finding]) -> RGBA:
    try:
        return palette.colors.get(token_name(written.name)) or Variables(palette.variables).color(written.name)
    except PxlError as error:
        findings.append(error.finding(written.span))
        return MAGENTA


def _rearranged(drawing: Drawing, effects: dict[str, dict[str, Any]]) -> Drawing:
    """Hide, lift and move tokens. Those of a map become regions for that."""
    budget = limits.Budget()
    moved = [name for name, own in effects.items() if not own.keys().isdisjoint(("visible", "z", "transform"))]
    lifted = [Region(name, name, shape, shape) for name in moved if (shape := drawing.flat_shape(name))]
    flat = drawing.flat
    if flat is not None:
        flat = np.where(np.isin(flat, [drawing.palette.indexes[one.token] for one in lifted]), np.int32(-1), flat)
    regions = []
    for region in (*lifted, *drawing.regions):
        own = effects.get(region.token, {})
        if "transform" in own and region.shape:
            shape = mapped(region.shape, region.shape.box, *matrix_of(own["transform"]), drawing.canvas, budget)
            region = region._replace(shape=shape, uncut=shape)
        if own.get("visible", True):
            regions.append(region._replace(z=own.get("z", region.z)))
    return replace(drawing, regions=sorted(regions, key=lambda region: region.z), flat=flat)
