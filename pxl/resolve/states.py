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
from pxl.language.states import StateRule
from pxl.language.values import Reference, token_name
from pxl.resolve.shapes import matrix_of
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Palette
from pxl.transforms.edges import shadowed
from pxl.transforms.pixel_moves import reframed


def in_state(drawing: Drawing, rules: Sequence[StateRule], states: Collection[str], findings: list[Finding]) -> Drawing:
    """Apply the rules for these states. If several rules give a token the same effect, the last of them wins."""
    effects_of: dict[str, dict[str, Any]] = {}
    for rule in rules:
        for token in drawing.tokens:
            if rule.selects(token, states):
                effects_of.setdefault(token.name, {}).update(rule.effects)
    colors = dict(drawing.palette.colors)
    shadows: list[DropShadow] = []
    for name, effects in effects_of.items():
        if name not in colors:  # The palette lacks this token, so it stays magenta.
            continue
        steps = effects.get("filter", ())  # A CSS filter is a list of colour filters and drop shadows.
        filters = [step for step in steps if isinstance(step, Filter)]
        shadows += [step for step in steps if isinstance(step, DropShadow)]
        color = _color(effects["color"], drawing.palette, findings) if "color" in effects else colors[name]
        filters.append(Filter("opacity", effects.get("opacity", 1)))
        colors[name] = filtered(color, filters)
    palette = replace(drawing.palette, colors=colors)
    drawing = replace(_rearranged(drawing, effects_of), palette=palette)
    for x, y, color in dict.fromkeys(shadows):  # The whole sprite casts each shadow, so duplicates are dropped.
        enlarged = reframed(drawing, _canvas_with_shadow(drawing, x, y))
        drawing = shadowed(enlarged, (x, y), color)
    return drawing


def _canvas_with_shadow(drawing: Drawing, x: int, y: int) -> Box:
    box = drawing.canvas | drawing.canvas.moved(x, y)
    limits.check_size("the sprite with its drop shadow", box.width, box.height, limits.SPRITE_SIDE)
    return box


def _color(written: Reference, palette: Palette, findings: list[Finding]) -> RGBA:
    """Return the colour of the token that is named, or else read the text as a CSS colour."""
    try:
        return palette.colors.get(token_name(written.name)) or Variables(palette.variables).color(written.name)
    except PxlError as error:
        findings.append(error.finding(written.span))
        return MAGENTA


def _rearranged(drawing: Drawing, effects_of: dict[str, dict[str, Any]]) -> Drawing:
    """Apply the effects `visible`, `z` and `transform`. Affected tokens of the flat layer first become regions."""
    from_flat = []
    for name, effects in effects_of.items():
        is_affected = "visible" in effects or "z" in effects or "transform" in effects
        shape = drawing.flat_shape(name) if is_affected else None
        if shape:
            from_flat.append(Region(name, token=name, shape=shape, uncut=shape))
    flat = drawing.flat
    if flat is not None:
        removed_indexes = [drawing.palette.indexes[region.token] for region in from_flat]
        flat = np.where(np.isin(flat, removed_indexes), np.int32(-1), flat)  # Those pixels become empty.
    budget = limits.Budget()
    regions = []
    for region in (*from_flat, *drawing.regions):
        effects = effects_of.get(region.token, {})
        if "transform" in effects and region.shape:
            matrix, shift = matrix_of(effects["transform"])
            shape = mapped(region.shape, region.shape.box, matrix, shift, drawing.canvas, budget)
            region = region._replace(shape=shape, uncut=shape)
        if effects.get("visible", True):
            regions.append(region._replace(z=effects.get("z", region.z)))
    return replace(drawing, regions=sorted(regions, key=lambda region: region.z), flat=flat)
