"""Rewriting the palette and the shapes of a source, so that it draws an edited picture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pxl.color.pixels import packed
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, listed, quoted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Ints, Mask, renumbered, union
from pxl.labels.carry import Frame, Reference, carry, match
from pxl.labels.labelling import Labelling
from pxl.labels.stored import Labels, map_in
from pxl.language.nodes import Node
from pxl.language.sprites import SpriteDef
from pxl.language.text_edits import Editor
from pxl.language.token_edits import put_additions, token_keys
from pxl.language.token_mentions import object_field
from pxl.language.tracer import PlannedRegion, paint_order, trace_regions
from pxl.language.values import token_name
from pxl.language.writer import map_fields
from pxl.resolve.module import Module
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Relation, Relationship, Role
from pxl.semantics.parts import Namer
from pxl.semantics.relations import Status, judge

_KEPT_FIELDS = ("token", "role", "within", "adjacent-to", "z")  # What a region says besides its shape.
_BACKGROUND_SUFFIX = " (background)"  # The field `background: "sky"` makes a region named "sky (background)".


def update_palette(module: Module, old: Sequence[Drawing], asset: Asset, editor: Editor, is_shared: bool) -> Labelling:
    """Label the picture with the tokens of the `old` sprites, and write its new colours into their palette.

    If other sprites share the palette, no token changes its colour. A colour that replaced one gets its own token.
    """
    palette = old[0].palette
    sprite = module.document.nodes["sprite", old[0].name]
    palette_field = sprite["palette"]
    if isinstance(palette_field, Node):  # The colours are written in the sprite itself.
        owner, colors = sprite, palette_field
    else:  # The palette is named. If it lies in another file, it has no colours that can be changed here.
        owner = module.document.nodes.get(("palette", palette_field), Node())
        colors = object_field(owner, "colors")
    labels = Labels(palette, [map_in(palette, drawing) for drawing in old])
    frames = [drawing.pixels for drawing in asset.drawings]
    labelling = labels.read(frames, recolorable=() if is_shared else token_keys(colors))
    lacking = [color for color in labelling.palette.tokens_by_color if color not in palette.tokens_by_color]
    has_colors_in_this_file = bool(colors)
    if lacking and not has_colors_in_this_file:
        hex_colors = listed(map(to_hex, lacking))
        message = f"{asset.path} has colours that the palette {quoted(palette_field)} lacks: {hex_colors}"
        raise PxlError(message, "add them to that palette; --update changes no other palette", span=old[0].span)
    if lacking:
        put_additions(editor, owner, palette, labelling.palette)
    return labelling


class _Plan(NamedTuple):
    """The regions that a sprite is to have."""

    regions: list[PlannedRegion]  # First come the sprite's old regions, and then one for each token that had none.
    region_map: Ints  # For each pixel, the index of the region that must show there, or -1.
    links: list[Relationship]  # The relationships that the traced shapes must keep.


def redraw(node: Node, sprite: SpriteDef, before: Drawing, after: Drawing, editor: Editor, trace_all: bool) -> None:
    """Rewrite a sprite that draws `before` so that it draws `after`. With `trace_all`, no written shape is kept."""
    # The palette has been rewritten, so the old shapes may draw the picture already.
    new_colors = {**before.palette.colors, **after.palette.colors}
    before = replace(before, palette=replace(before.palette, colors=new_colors))
    if np.array_equal(before.pixels, after.pixels) and not trace_all:
        return
    if "size" in node:
        editor.put(node, "size", list(after.size))
    if "background" in node:
        editor.remove(node, "background")
    if before.flat is not None:  # The sprite is written as a map.
        letter_of_token = {token_name(name): letter for letter, name in node["legend"].items() if name}
        fields = map_fields(after, letter_of_token)
        editor.put(node, "legend", fields["legend"])
        editor.put(node, "map", fields["map"], force_break=True)
        if "regions" in node:
            editor.remove(node, "regions")
        return
    plan = _plan(before, after)
    region_definitions = object_field(node, "regions").values()  # A whole definition may be the word "background".
    has_background = sprite.background or "background" in region_definitions
    if trace_all or has_background or before.size != after.size or not before.regions:
        _replace_regions(node, plan, editor)
    else:
        _mend_regions(node["regions"], sprite, before, plan, editor)


def _plan(before: Drawing, after: Drawing) -> _Plan:
    regions = [PlannedRegion(region.name, region.token, before.role_of(region)) for region in before.regions]
    namer = Namer(region.name for region in regions)
    first_region: dict[str, int] = {}  # The index of the first region of each token.
    for index, region in enumerate(regions):
        first_region.setdefault(region.token, index)
    for token in after.tokens:
        if token.name not in first_region:
            first_region[token.name] = len(regions)
            regions.append(PlannedRegion(namer.claim(token.name), token.name, token.role))
    fallback_region_map = renumbered(after.token_map, [first_region[token.name] for token in after.tokens])
    # Where several regions have one colour, each pixel stays with the region that it was in.
    frame = Frame(packed(after.pixels))
    reference = Reference(packed(before.pixels), labels=before.region_map)  # Regions are carried in place of tokens.
    carried_region_map = carry(match(reference, frame), frame).labels
    region_map = np.where(carried_region_map >= 0, carried_region_map, fallback_region_map)
    # A pixel that stays with its region takes that region's token, which may be another one of the same colour.
    token_map = renumbered(region_map, [after.palette.indexes.get(region.token, -1) for region in regions])
    return _Plan(regions, region_map, _links_to_keep(before, replace(after, flat=token_map)))


def _links_to_keep(before: Drawing, after: Drawing) -> list[Relationship]:
    """Return the sprite's relationships, except containments that the picture breaks.

    Otherwise an eye would be stretched beneath a pupil that has left it.
    """
    token_of = {region.name: region.token for region in before.regions}

    def is_kept(link: Relationship) -> bool:
        if link.of_region:  # `after` has no regions, so the link is judged between the regions' tokens.
            link = link._replace(subject=token_of[link.subject], target=token_of.get(link.target, link.target))
        return link.type is not Relation.CONTAINED_WITHIN or judge(after, link).status is not Status.BROKEN

    region_links = [link for region in before.regions for link in region.relationships]
    return [link for link in (*before.palette.relationships, *region_links) if is_kept(link)]


def _stale_regions(sprite: SpriteDef, before: Drawing, plan: _Plan) -> set[str]:
    """Return the names of the regions whose written shapes no longer serve."""
    stale = set()
    planned_areas = np.bincount(plan.region_map[plan.region_map >= 0], minlength=len(plan.regions))
    for index, region in enumerate(before.regions):
        planned_indexes = _values_in(region.shape, plan.region_map)
        # A lower index is an earlier region that this one would hide, or the -1 of a pixel that must be empty.
        covers_too_much = (planned_indexes < index).any()
        covers_too_little = np.count_nonzero(planned_indexes == index) < planned_areas[index]
        is_hidden_anchor = plan.regions[index].role is Role.ANCHOR and _has_hidden_piece(before, index, plan)
        if covers_too_much or covers_too_little or is_hidden_anchor:
            stale.add(region.name)

    # A container is drawn beneath its contents, so it is stale if they have moved out of it.
    moved = {name for region in plan.regions if region.name in stale for name in (region.name, region.token)}
    for link in plan.links:
        if link.type is not Relation.CONTAINED_WITHIN or link.subject not in moved:
            continue
        contents = [index for index, region in enumerate(plan.regions) if link.subject in (region.name, region.token)]
        containers = [region for region in before.regions if link.target in (region.name, region.token)]
        planned_contents = Mask.of(np.isin(plan.region_map, contents))
        if not union(region.shape for region in containers).holds(planned_contents):
            stale.update(region.name for region in containers)

    # A region that is made from a stale region is stale too.
    while dependents := {region.name for region in sprite.regions if stale.intersection(region.needs)} - stale:
        stale |= dependents
    return stale


def _has_hidden_piece(before: Drawing, index: int, plan: _Plan) -> bool:
    """Return whether a piece of this region showed before, and is now wholly painted over."""
    for piece in pieces(before.regions[index].shape):
        if index in _values_in(piece, before.region_map) and index not in _values_in(piece, plan.region_map):
            return True
    return False


def _values_in(mask: Mask, values: Ints) -> Ints:
    inside: Ints = values[mask.box.slices][mask.bits]
    return inside


def _mend_regions(written: Node, sprite: SpriteDef, before: Drawing, plan: _Plan, editor: Editor) -> None:
    """Trace only the stale regions anew, keeping the paint order. New regions go on top."""
    stale = _stale_regions(sprite, before, plan)
    keys = {token_name(key): key for key in written}
    shapes = dict(trace_regions(plan.region_map, plan.regions, plan.links))
    highest_z = int(max(region.z for region in before.regions))
    for index, region in enumerate(plan.regions):
        key = keys.get(region.name, region.name)
        if index >= len(before.regions) and index in shapes:
            highest_z += 1
            editor.put(written, key, _definition(shapes[index], region, written=None) | {"z": highest_z})
        elif region.name in stale and index in shapes:
            editor.put(written, key, _definition(shapes[index], region, written[key]))
        elif region.name in stale:
            editor.remove(written, key)


def _replace_regions(node: Node, plan: _Plan, editor: Editor) -> None:
    """Trace every region anew, in the paint order that an import would give."""
    written = node.get("regions") or {}
    keys = {token_name(key): key for key in written}
    order = paint_order(plan.regions, plan.links)
    regions = [plan.regions[index] for index in order]
    new_indexes = np.argsort(order).tolist()  # For each region of the plan, its place in `order`.
    region_map = renumbered(plan.region_map, new_indexes)
    namer = Namer(keys)
    definitions: dict[str, Any] = {}
    for index, shape in trace_regions(region_map, regions, plan.links):
        name = regions[index].name
        key = keys.get(name) or namer.claim(name.removesuffix(_BACKGROUND_SUFFIX))
        region = regions[index]._replace(name=token_name(key))
        definitions[key] = _definition(shape, region, written.get(key)) | {"z": len(definitions)}
    if not isinstance(written, Node):
        editor.put(node, "regions", definitions)
        return
    for key in written.keys() - definitions.keys():
        editor.remove(written, key)
    for key, definition in definitions.items():
        editor.put(written, key, definition)


def _definition(shape: dict[str, Any], region: PlannedRegion, written: object) -> dict[str, Any]:
    """Return a region's fields: its new shape, and whatever else was written in it."""
    token = {"token": region.token} if region.name != region.token else {}
    kept = {field: written[field] for field in _KEPT_FIELDS if isinstance(written, Node) and field in written}
    return shape | token | kept
