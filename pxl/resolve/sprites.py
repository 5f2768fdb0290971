"""A sprite's definition and palette to a Drawing."""

from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from pxl.color.rgba import MAGENTA, TRANSPARENT
from pxl.diagnostics import Finding, PxlError, did_you_mean, listed, quoted
from pxl.geometry.mask import EMPTY, Box, Ints, Mask
from pxl.language.css_transforms import Step
from pxl.language.regions import FIGURE, RegionDef, Shape
from pxl.language.sprites import SpriteDef
from pxl.resolve.shapes import EVERYWHERE, Painter
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Palette, Role

_HEIGHTS = {None: 0, Role.FILL: 40, Role.SHADOW: 60, Role.HIGHLIGHT: 60, Role.BOUNDARY: 80, Role.ANCHOR: 100}


def draw_sprite(sprite: SpriteDef, palette: Palette, compat: bool, findings: list[Finding]) -> Drawing:
    """Draw what can be drawn, and add to `findings` what cannot."""
    flat = None
    if sprite.map:
        palette, flat = _flat_layer(sprite, palette)
    assert sprite.size or flat is not None
    width, height = sprite.size or flat.shape[::-1]  # type: ignore[union-attr]
    painter = Painter(Box(0, 0, width, height), compat)
    defined = {region.name: region for region in sprite.regions}
    if sprite.background:
        name, span = sprite.background
        defined[""] = RegionDef(f"{name} (background)", name, Shape("background"), span, {})
    backgrounds = [name for name, region in defined.items() if region.shape.kind == "background"]
    _check_references(sprite, defined, backgrounds, palette, flat, painter, findings)
    drawn: dict[str, Region] = {}
    order = _order(sprite, {name: defined[name] for name in defined if name not in backgrounds}, findings)
    around = _around_figure(order, defined)
    for name in sorted(order, key=around.__contains__):
        if name in around and FIGURE not in painter.shapes:
            shown = Drawing("", (width, height), palette, _in_paint_order(defined, drawn), flat).token_map >= 0
            painter.shapes[FIGURE] = Mask.of(shown)
        try:
            drawn[name] = _draw_region(defined[name], painter)
        except PxlError as error:
            findings.append(error.finding(defined[name].span, sprite.name))
            if painter.budget.left < 0:
                break
    if backgrounds:
        free = np.ones((height, width), bool) if flat is None else flat < 0
        for region in drawn.values():
            free[region.shape.box.slices] &= ~region.shape.bits
        for name in backgrounds:
            written, shape = defined[name], Mask.of(free)
            if shape or name:
                drawn[name] = Region(written.name, written.token, shape, shape, span=written.span)
            free = EMPTY.bits
    regions = _in_paint_order(defined, drawn)
    rows = sprite.map.row_spans if sprite.map else ()
    return Drawing(sprite.name, (width, height), palette, regions, flat, sprite.origin, sprite.boxes, sprite.span, rows)


def _in_paint_order(defined: dict[str, RegionDef], drawn: dict[str, Region]) -> list[Region]:
    return sorted((drawn[name] for name in defined if name in drawn), key=lambda region: region.z)


def _around_figure(order: list[str], defined: dict[str, RegionDef]) -> set[str]:
    """The regions that are made from the whole figure, directly or through others. They are no part of it."""
    found = set() if FIGURE in defined else {FIGURE}
    for name in order:
        if not found.isdisjoint(defined[name].needs):
            found.add(name)
    return found


def with_changed_regions(source: SpriteDef, changes: Sequence[RegionDef], findings: list[Finding]) -> SpriteDef:
    """The source's shapes with some replaced, moved, removed or added. What is made from one of those follows it."""
    regions, picture = {region.name: region for region in source.regions}, source.map
    mapped = [token.name for token in picture.legend] if picture else []
    for change in changes:
        old = regions.get(change.name)
        if picture and not old and change.name in mapped:  # A token of the map is lifted out, as a region.
            cells = np.isin(picture.cells, [index for index, name in enumerate(mapped) if name == change.name])
            picture = picture._replace(cells=np.where(cells, np.int32(-1), picture.cells))
            old = RegionDef(change.name, change.name, Shape("points", Mask.of(cells).points()), change.span, {})
        if not old and change.shape.kind in ("nothing", "removed"):
            message = f"{quoted(source.name)} has no region {quoted(change.name)} to change"
            advice = did_you_mean(change.name, [*regions, *mapped]) or "to add a region, give it a shape"
            findings.append(Finding("unknown_reference", change.span, message, advice))
        elif change.shape.kind == "removed":
            regions.pop(change.name, None)
        else:
            regions[change.name] = _changed(old or change, change)
    return replace(source, regions=list(regions.values()), map=picture)


def _changed(old: RegionDef, change: RegionDef) -> RegionDef:
    shape, needs = change.shape, change.needs
    if shape == Shape("nothing"):
        shape, needs = old.shape, old.needs
    elif shape.kind == "nothing":  # Only modifiers are given.
        shape, needs = shape._replace(kind="union", value=[old.shape]), old.needs | needs
    if change.move and shape.kind != "background":
        shape = Shape("union", [shape], transform=[Step("translate", *change.move)])
    return RegionDef(
        change.name,
        change.token if change.names_token else old.token,
        shape,
        change.span,
        needs,
        old.z if change.z is None else change.z,
        change.role or old.role,
        change.relationships or old.relationships,
    )


def _flat_layer(sprite: SpriteDef, palette: Palette) -> tuple[Palette, Ints]:
    assert sprite.map
    names = [token.name for token in sprite.map.legend]
    if lacking := [name for name in names if name not in palette.colors]:
        colors = {**palette.colors, **{name: TRANSPARENT if name == "_" else MAGENTA for name in lacking}}
        palette = replace(palette, colors=colors)
    return palette, np.array([*(palette.indexes[name] for name in names), -1], np.int32)[sprite.map.cells]


def _check_references(
    sprite: SpriteDef,
    defined: dict[str, RegionDef],
    backgrounds: list[str],
    palette: Palette,
    flat: Ints | None,
    painter: Painter,
    findings: list[Finding],
) -> None:
    """Report names that lead nowhere, and give the painter the mapped tokens that regions are made from."""
    mapped = {token.name for token in sprite.map.legend} if sprite.map else set()

    def report(rule: str, region: RegionDef, name: str, why: str, advice: str | None) -> None:
        span = region.needs.get(name) or next(link.span for link in region.relationships if link.target == name)
        findings.append(
            Finding(rule, span, f"{quoted(region.name)} refers to {quoted(name)}, {why}", advice, sprite.name)
        )

    for region in sprite.regions:
        for name in region.needs:
            if name in backgrounds:
                report("circular_dependency", region, name, "which is whatever the other regions leave", None)
            elif name not in defined and name in mapped and flat is not None:
                painter.shapes[name] = Mask.of(np.equal(flat, palette.indexes[name]))
            elif name not in defined and name != FIGURE and not sprite.is_damaged:
                drawers = [other.name for other in sprite.regions if other.token == name]
                advice = f"that is a token; name a region that draws it: {listed(drawers)}" if drawers else None
                advice = advice or did_you_mean(name, defined)
                report("unknown_reference", region, name, "which is no region here", advice)
        for link in region.relationships:
            if link.target not in defined and link.target not in palette.colors and not sprite.is_damaged:
                advice = did_you_mean(link.target, [*defined, *palette.colors])
                if not any(other.token == link.target for other in sprite.regions):
                    report("unknown_reference", region, link.target, "which is neither a region nor a token", advice)


def _order(sprite: SpriteDef, defined: dict[str, RegionDef], findings: list[Finding]) -> list[str]:
    """Names in an order in which each follows those that it needs."""
    needs = {name: [other for other in region.needs if other in defined] for name, region in defined.items()}
    if any(defined[other].needs for wanted in needs.values() for other in wanted):
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            names = error.args[1][-2::-1]  # Each needs the next, and the last the first.
            chain = " needs ".join(map(quoted, [*names[:6], names[0]]))
            advice = "give one of them a shape of its own"
            findings.append(Finding("circular_dependency", defined[names[0]].span, chain, advice, sprite.name))
    return sorted(defined, key=lambda name: bool(defined[name].needs))


def _draw_region(region: RegionDef, painter: Painter) -> Region:
    canvas = painter.reach = painter.canvas
    painter.open_walls, painter.is_cut = [], False
    shape = uncut = painter.draw(region.shape, canvas)
    reach, open_walls, overhang = painter.reach, tuple(dict.fromkeys(painter.open_walls)), None
    if region.needs and _has_except(region.shape):
        painter.excepts = False
        try:
            uncut = painter.draw(region.shape, canvas)
        finally:
            painter.excepts = True
    if painter.is_cut:
        painter.beyond[region.name] = region.shape
    if reach != canvas:
        # Some part lay outside, but it may have been cut away on purpose. Only the whole shape can tell.
        whole = _whole(region.shape, reach, painter)
        if whole is None:
            overhang = reach
        elif whole and not canvas.holds(whole.box):
            overhang = whole.box
        if overhang:
            painter.overhangs[region.name] = whole or overhang
            painter.beyond[region.name] = whole or region.shape
    painter.shapes[region.name] = shape
    z = _HEIGHTS[region.role] if region.z is None else region.z
    return Region(
        region.name, region.token, shape, uncut, region.role, z, region.z is not None, region.span,
        region.relationships, overhang, open_walls,
    )  # fmt: skip


def _has_except(shape: Shape) -> bool:
    parts = shape.value if shape.kind in ("union", "base", "intersect") else ()
    return bool(shape.excepted) or any(map(_has_except, parts))


def _whole(shape: Shape, reach: Box, painter: Painter) -> Mask | None:
    """The shape on and off the canvas, unless that is far more than the canvas itself."""
    canvas = painter.canvas
    if reach.width * reach.height <= max(1 << 20, 2 * canvas.width * canvas.height):
        try:
            return painter.draw(shape, EVERYWHERE)
        except PxlError:
            return None
    near = painter.draw(shape, canvas.grown(1))
    return near if near and canvas.holds(near.box) and (shape.x or shape.y or shape.kind == "intersect") else None
