"""Drawing the regions of a written sprite."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from pxl.diagnostics import Finding, PxlError, did_you_mean, listed, quoted
from pxl.geometry.mask import EMPTY, Box, Ints, Mask, renumbered
from pxl.language.css_transforms import Step
from pxl.language.regions import FIGURE, RegionDef, Shape
from pxl.language.sprites import CharacterMap, SpriteDef
from pxl.resolve.shapes import EVERYWHERE, Painter
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Palette, Role, missing_color

MAX_CYCLE_SHOWN = 6  # A message names at most this many members of a circular dependency.
_SMALL_AREA = 1 << 20  # A shape of up to this many pixels is cheap to draw whole, whatever the canvas.
_DEFAULT_Z = {None: 0, Role.FILL: 40, Role.SHADOW: 60, Role.HIGHLIGHT: 60, Role.BOUNDARY: 80, Role.ANCHOR: 100}


def draw_sprite(sprite: SpriteDef, palette: Palette, compat: bool, findings: list[Finding]) -> Drawing:
    """Draw what can be drawn, and add to `findings` what cannot."""
    if sprite.map:
        palette, flat = _flat_layer(sprite.map, palette)
        size = sprite.size or (flat.shape[1], flat.shape[0])
    else:
        assert sprite.size
        flat = None
        size = sprite.size
    defined = {region.name: region for region in sprite.regions}
    if sprite.background:  # The sprite's own `background` field is kept under the key "", which no region can have.
        token, span = sprite.background
        defined[""] = RegionDef(f"{token} (background)", token, Shape("background"), span, {})
    backgrounds = [name for name, region in defined.items() if region.shape.kind == "background"]
    findings += _bad_references(sprite, defined, backgrounds, palette)
    painter = Painter(Box(0, 0, *size), compat)
    if flat is not None:
        for token in _needed_map_tokens(sprite) - defined.keys():
            painter.shapes[token] = Mask.of(np.equal(flat, palette.indexes[token]))
    order = _dependency_order(sprite, {name: defined[name] for name in defined if name not in backgrounds}, findings)
    # The regions that are made from the whole figure are drawn last, once the figure is known.
    from_figure = _made_from_figure(order, defined)
    drawn: dict[str, Region] = {}
    for name in sorted(order, key=lambda name: name in from_figure):
        if name in from_figure and FIGURE not in painter.shapes:
            figure = Drawing("", size, palette, _in_paint_order(defined, drawn), flat)
            painter.shapes[FIGURE] = Mask.of(figure.token_map >= 0)
        try:
            drawn[name] = _draw_region(defined[name], painter)
        except PxlError as error:
            findings.append(error.finding(defined[name].span, sprite.name))
            if painter.budget.left < 0:
                break
    for index, name in enumerate(backgrounds):
        shape = _uncovered(size, flat, drawn.values()) if index == 0 else EMPTY  # The first background takes it all.
        if shape or name:  # An empty background is kept only if it was written as a region.
            written = defined[name]
            drawn[name] = Region(written.name, written.token, shape, shape, span=written.span)
    regions = _in_paint_order(defined, drawn)
    rows = sprite.map.row_spans if sprite.map else ()
    return Drawing(sprite.name, size, palette, regions, flat, sprite.origin, sprite.boxes, sprite.span, rows)


def _uncovered(size: tuple[int, int], flat: Ints | None, regions: Iterable[Region]) -> Mask:
    width, height = size
    free = np.ones((height, width), bool) if flat is None else flat < 0
    for region in regions:
        free[region.shape.box.slices] &= ~region.shape.bits
    return Mask.of(free)


def _in_paint_order(defined: dict[str, RegionDef], drawn: dict[str, Region]) -> list[Region]:
    return sorted((drawn[name] for name in defined if name in drawn), key=lambda region: region.z)


def _made_from_figure(order: list[str], defined: dict[str, RegionDef]) -> set[str]:
    """The regions that are made from the whole figure, directly or through others. They are no part of it."""
    found = set() if FIGURE in defined else {FIGURE}
    for name in order:
        if not found.isdisjoint(defined[name].needs):
            found.add(name)
    return found


def with_changed_regions(source: SpriteDef, changes: Sequence[RegionDef], findings: list[Finding]) -> SpriteDef:
    """Return the source with some regions replaced, moved, removed or added."""
    regions = {region.name: region for region in source.regions}
    character_map = source.map
    map_tokens = [token.name for token in character_map.legend] if character_map else []
    for change in changes:
        old = regions.get(change.name)
        if character_map and not old and change.name in map_tokens:  # A token of the map is lifted out, as a region.
            cells = np.isin(
                character_map.cells, [index for index, name in enumerate(map_tokens) if name == change.name]
            )
            character_map = character_map._replace(cells=np.where(cells, np.int32(-1), character_map.cells))
            old = RegionDef(change.name, change.name, Shape("points", Mask.of(cells).points()), change.span, {})
        if not old and change.shape.kind in ("nothing", "removed"):
            message = f"{quoted(source.name)} has no region {quoted(change.name)} to change"
            advice = did_you_mean(change.name, [*regions, *map_tokens]) or "to add a region, give it a shape"
            findings.append(Finding("unknown_reference", change.span, message, advice))
        elif change.shape.kind == "removed":
            regions.pop(change.name, None)
        else:
            regions[change.name] = _changed(old or change, change)
    return replace(source, regions=list(regions.values()), map=character_map)


def _changed(old: RegionDef, change: RegionDef) -> RegionDef:
    """Return the region `old` with whatever `change` gives put in place of its own."""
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


def _flat_layer(character_map: CharacterMap, palette: Palette) -> tuple[Palette, Ints]:
    """Return the palette, extended with any tokens of the map that it lacks, and the map as indexes into it."""
    names = [token.name for token in character_map.legend]
    if lacking := {name: missing_color(name) for name in names if name not in palette.colors}:
        palette = replace(palette, colors={**palette.colors, **lacking})
    return palette, renumbered(character_map.cells, [palette.indexes[name] for name in names])


def _needed_map_tokens(sprite: SpriteDef) -> set[str]:
    """Return the tokens of the sprite's map that its regions are made from."""
    if not sprite.map:
        return set()
    needed = {name for region in sprite.regions for name in region.needs}
    return {token.name for token in sprite.map.legend if token.name in needed}


def _bad_references(
    sprite: SpriteDef, defined: dict[str, RegionDef], backgrounds: list[str], palette: Palette
) -> Iterator[Finding]:
    """Yield a finding for each name in a region that leads nowhere, or that makes a shape out of a background."""
    map_tokens = _needed_map_tokens(sprite)

    def finding(rule: str, region: RegionDef, name: str, why: str, advice: str | None) -> Finding:
        span = region.needs.get(name) or next(link.span for link in region.relationships if link.target == name)
        return Finding(rule, span, f"{quoted(region.name)} refers to {quoted(name)}, {why}", advice, sprite.name)

    # In a damaged sprite, an unknown name may be that of a region that could not be read, so it is not reported.
    for region in sprite.regions:
        for name in region.needs:
            is_known = name in defined or name in map_tokens or name == FIGURE
            if name in backgrounds:
                yield finding("circular_dependency", region, name, "which is whatever the other regions leave", None)
            elif not is_known and not sprite.is_damaged:
                advice = did_you_mean(name, defined)
                if regions := _regions_of_token(sprite, name):
                    advice = f"that is a token; name a region that draws it: {listed(regions)}"
                yield finding("unknown_reference", region, name, "which is no region here", advice)
        for link in region.relationships:
            is_known = link.target in defined or link.target in palette.colors
            if not (is_known or sprite.is_damaged or _regions_of_token(sprite, link.target)):
                advice = did_you_mean(link.target, [*defined, *palette.colors])
                yield finding("unknown_reference", region, link.target, "which is neither a region nor a token", advice)


def _regions_of_token(sprite: SpriteDef, token: str) -> list[str]:
    return [region.name for region in sprite.regions if region.token == token]


def _dependency_order(sprite: SpriteDef, defined: dict[str, RegionDef], findings: list[Finding]) -> list[str]:
    """Order the names of the regions so that each comes after those that it is made from."""
    needs = {name: [needed for needed in region.needs if needed in defined] for name, region in defined.items()}
    # A full sort is called for only if a region is made from a region that is itself made from others.
    if any(defined[needed].needs for names in needs.values() for needed in names):
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            # The error lists each region before the region that needs it, and repeats the first at the end.
            cycle = list(reversed(error.args[1][:-1]))
            message = " needs ".join(map(quoted, [*cycle[:MAX_CYCLE_SHOWN], cycle[0]]))
            advice = "give one of them a shape of its own"
            findings.append(Finding("circular_dependency", defined[cycle[0]].span, message, advice, sprite.name))
    return sorted(defined, key=lambda name: bool(defined[name].needs))


def _draw_region(region: RegionDef, painter: Painter) -> Region:
    """Draw one region, and record it in the painter for the regions that are made from it."""
    canvas = painter.canvas
    painter.reach = canvas
    painter.open_walls = []
    painter.is_cut = False
    shape = uncut = painter.draw(region.shape, canvas)
    reach = painter.reach
    open_walls = tuple(dict.fromkeys(painter.open_walls))
    if region.needs and _has_except(region.shape):  # Containment is judged on the shape without its `except`.
        painter.applies_except = False
        try:
            uncut = painter.draw(region.shape, canvas)
        finally:
            painter.applies_except = True
    if painter.is_cut:
        painter.beyond[region.name] = region.shape
    overhang = None
    if reach != canvas:
        # Some part lay off the canvas, but a modifier may have cut that part away. Drawing the whole shape shows which.
        whole = _whole_shape(region.shape, reach, painter)
        if whole is None:
            overhang = reach
        elif whole and not canvas.holds(whole.box):
            overhang = whole.box
        if overhang:
            painter.overhangs[region.name] = whole or overhang
            painter.beyond[region.name] = whole or region.shape
    painter.shapes[region.name] = shape
    z = _DEFAULT_Z[region.role] if region.z is None else region.z
    return Region(
        region.name, region.token, shape, uncut, region.role, z, region.z is not None, region.span,
        region.relationships, overhang, open_walls,
    )  # fmt: skip


def _has_except(shape: Shape) -> bool:
    parts = shape.value if shape.kind in ("union", "base", "intersect") else ()
    return bool(shape.excepted) or any(map(_has_except, parts))


def _whole_shape(shape: Shape, reach: Box, painter: Painter) -> Mask | None:
    """Draw a shape both on and off the canvas. Returns None if that would be far larger than the canvas."""
    canvas = painter.canvas
    if reach.width * reach.height <= max(_SMALL_AREA, 2 * canvas.width * canvas.height):
        try:
            return painter.draw(shape, EVERYWHERE)
        except PxlError:
            return None
    # A huge shape that is clipped, and that has no pixel just off the canvas, is taken to lie wholly on the canvas.
    near_canvas = painter.draw(shape, canvas.grown(1))
    is_clipped = shape.x or shape.y or shape.kind == "intersect"
    return near_canvas if is_clipped and near_canvas and canvas.holds(near_canvas.box) else None
