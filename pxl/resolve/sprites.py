"""Drawing the regions of a written sprite."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from pxl.diagnostics import Finding, PxlError, did_you_mean, listed, quoted
from pxl.geometry.mask import EMPTY, Ints, Mask, renumbered
from pxl.language.css_transforms import Step
from pxl.language.regions import FIGURE, RegionDef, Shape
from pxl.language.sprites import CharacterMap, SpriteDef
from pxl.resolve.shapes import Painter
from pxl.semantics.drawing import Drawing, Region
from pxl.semantics.palette import Palette, missing_color

MAX_CYCLE_SHOWN = 6  # A message names at most this many members of a circular dependency.
_BACKGROUND_FIELD = ""  # The key of the sprite's own `background` field among its regions. No region has this name.


def draw_sprite(sprite: SpriteDef, palette: Palette, compat: bool, findings: list[Finding]) -> Drawing:
    """Draw what can be drawn, and add to `findings` what cannot."""
    size, flat = sprite.size, None
    if sprite.map:
        palette, flat = _flat_layer(sprite.map, palette)
        map_height, map_width = flat.shape
        size = size or (map_width, map_height)
    assert size  # A sprite without a map must give its size.
    defined = {region.name: region for region in sprite.regions}
    if sprite.background:
        token, span = sprite.background
        defined[_BACKGROUND_FIELD] = RegionDef(f"{token} (background)", token, Shape("background"), span, needs={})
    backgrounds = [name for name, region in defined.items() if region.shape.kind == "background"]
    findings += _bad_references(sprite, defined, backgrounds, palette)
    shaped = {name: region for name, region in defined.items() if name not in backgrounds}
    only_map = Drawing(sprite.name, size, palette, flat=flat)
    drawn = _draw_regions(sprite, shaped, only_map, compat, findings)
    for index, name in enumerate(backgrounds):
        shape = _uncovered(size, flat, drawn.values()) if index == 0 else EMPTY  # The first background takes it all.
        if shape or name != _BACKGROUND_FIELD:  # An empty background is kept only if it was written as a region.
            written = defined[name]
            drawn[name] = Region(written.name, written.token, shape, uncut=shape, span=written.span)
    regions = _in_paint_order(defined, drawn)
    row_spans = sprite.map.row_spans if sprite.map else ()
    return Drawing(sprite.name, size, palette, regions, flat, sprite.origin, sprite.boxes, sprite.span, row_spans)


def _draw_regions(
    sprite: SpriteDef, defined: dict[str, RegionDef], below: Drawing, compat: bool, findings: list[Finding]
) -> dict[str, Region]:
    """Draw these regions, each after those that it is made from. `below` is the sprite with only its map."""
    painter = Painter(below.canvas, compat)
    for token in _needed_map_tokens(sprite) - {region.name for region in sprite.regions}:
        painter.shapes[token] = below.flat_shape(token)  # Regions can now be made from this token of the map.
    order = _dependency_order(sprite, defined, findings)
    # The regions that are made from the whole figure are drawn last, once the figure is known.
    from_figure = _made_from_figure(order, defined)
    drawn: dict[str, Region] = {}
    for name in sorted(order, key=lambda name: name in from_figure):
        if name in from_figure and FIGURE not in painter.shapes:
            figure = replace(below, regions=_in_paint_order(defined, drawn))
            painter.shapes[FIGURE] = Mask.of(figure.token_map >= 0)
        try:
            drawn[name] = painter.draw_region(defined[name])
        except PxlError as error:
            findings.append(error.finding(defined[name].span, sprite.name))
            if painter.budget.left < 0:  # The limit on drawing is passed, so every later region would fail too.
                break
    return drawn


def _uncovered(size: tuple[int, int], flat: Ints | None, regions: Iterable[Region]) -> Mask:
    width, height = size
    free = np.ones((height, width), bool) if flat is None else flat < 0
    for region in regions:
        free[region.shape.box.slices] &= ~region.shape.bits
    return Mask.of(free)


def _in_paint_order(defined: dict[str, RegionDef], drawn: dict[str, Region]) -> list[Region]:
    return sorted((drawn[name] for name in defined if name in drawn), key=lambda region: region.z)


def _made_from_figure(order: list[str], defined: dict[str, RegionDef]) -> set[str]:
    """Return the names of the regions that are made from the whole figure, directly or through other regions."""
    found = set() if FIGURE in defined else {FIGURE}  # A region of that name takes the place of the figure.
    for name in order:
        if found.intersection(defined[name].needs):
            found.add(name)
    return found


def with_changed_regions(original: SpriteDef, changes: Sequence[RegionDef], findings: list[Finding]) -> SpriteDef:
    """Return the original with some regions replaced, moved, removed or added."""
    regions = {region.name: region for region in original.regions}
    character_map = original.map
    map_tokens = [token.name for token in character_map.legend] if character_map else []
    for change in changes:
        old = regions.get(change.name)
        if character_map and not old and change.name in map_tokens:  # A token of the map is lifted out, as a region.
            legend_indexes = [index for index, name in enumerate(map_tokens) if name == change.name]
            is_lifted = np.isin(character_map.cells, legend_indexes)
            cells_left = np.where(is_lifted, np.int32(-1), character_map.cells)  # A cell of -1 is empty.
            character_map = character_map._replace(cells=cells_left)
            lifted_shape = Shape("points", Mask.of(is_lifted).points())
            old = RegionDef(name=change.name, token=change.name, shape=lifted_shape, span=change.span, needs={})
        if not old and change.shape.kind in ("nothing", "removed"):  # The change gives no shape, or is null.
            message = f"{quoted(original.name)} has no region {quoted(change.name)} to change"
            advice = did_you_mean(change.name, [*regions, *map_tokens]) or "to add a region, give it a shape"
            findings.append(Finding("unknown_reference", change.span, message, advice))
        elif change.shape.kind == "removed":
            regions.pop(change.name, None)
        else:
            regions[change.name] = _changed(old or change, change)  # A new region is its own starting point.
    return replace(original, regions=list(regions.values()), map=character_map)


def _changed(old: RegionDef, change: RegionDef) -> RegionDef:
    """Return the region `old`, with each field that `change` gives replaced."""
    shape, needs = change.shape, change.needs
    if shape == Shape("nothing"):  # Neither a shape nor a modifier is given.
        shape, needs = old.shape, old.needs
    elif shape.kind == "nothing":  # Only modifiers are given. They apply to the old shape, as a union of one.
        shape, needs = shape._replace(kind="union", value=[old.shape]), old.needs | needs
    if change.move and shape.kind != "background":  # A background has no pixels of its own to move.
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
        """Return a finding at the place where the name is written: in the region's shape, or else in a link."""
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
            if not is_known and not _regions_of_token(sprite, link.target) and not sprite.is_damaged:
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
            _, closed_cycle = error.args
            cycle = list(reversed(closed_cycle[:-1]))
            message = " needs ".join(map(quoted, [*cycle[:MAX_CYCLE_SHOWN], cycle[0]]))
            advice = "give one of them a shape of its own"
            findings.append(Finding("circular_dependency", defined[cycle[0]].span, message, advice, sprite.name))
    return sorted(defined, key=lambda name: bool(defined[name].needs))  # The regions that need no others come first.
