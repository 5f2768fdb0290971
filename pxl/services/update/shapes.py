"""Rewriting the palette and the shapes of a source, so that it draws an edited picture."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pxl.color.pixels import packed
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, listed, quoted
from pxl.geometry.flood import pieces
from pxl.geometry.mask import Ints
from pxl.labels.carry import Frame, Reference, carry, match
from pxl.labels.labelling import Labelling, renumbered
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

_KEPT_FIELDS = ("token", "role", "within", "adjacent-to", "z")


def updated_tokens(module: Module, old: Sequence[Drawing], asset: Asset, editor: Editor, is_shared: bool) -> Labelling:
    """Where other sprites use the palette too, a colour stays as it is, and the new one gets a token of its own."""
    palette, sprite = old[0].palette, module.document.nodes["sprite", old[0].name]
    written = sprite["palette"]
    owner = sprite if isinstance(written, Node) else module.document.nodes.get(("palette", written), Node())
    colors = written if isinstance(written, Node) else object_field(owner, "colors")
    labels = Labels(palette, [map_in(palette, drawing) for drawing in old])
    frames = [drawing.pixels for drawing in asset.drawings]
    labelling = labels.read(frames, recolorable=() if is_shared else token_keys(colors))
    lacking = [color for color in labelling.palette.tokens_by_color if color not in palette.tokens_by_color]
    if lacking and not colors:
        message = f"{asset.path} has colours that the palette {quoted(written)} lacks: {listed(map(to_hex, lacking))}"
        raise PxlError(message, "add them to that palette; --update changes no other palette", span=old[0].span)
    if lacking:
        put_additions(editor, owner, palette, labelling.palette)
    return labelling


def redraw(node: Node, sprite: SpriteDef, before: Drawing, after: Drawing, editor: Editor, anew: bool) -> bool:
    """Whether anything had to change. With `anew`, no shape is kept as it is written."""
    colors = after.palette.colors
    now = replace(before, palette=replace(before.palette, colors={**before.palette.colors, **colors}))
    if np.array_equal(now.pixels, after.pixels) and not anew:
        return False
    is_map = before.flat is not None
    parts = (
        [] if is_map else [PlannedRegion(region.name, region.token, now.role_of(region)) for region in before.regions]
    )
    firsts = {part.token: index for index, part in reversed(list(enumerate(parts)))}
    namer = Namer(part.name for part in parts)
    for token in (token for token in after.tokens if token.name not in firsts):
        firsts[token.name] = len(parts)
        parts.append(PlannedRegion(namer.claim(token.name), token.name, token.role))
    top = renumbered(after.token_map, [firsts[token.name] for token in after.tokens])
    if not is_map:
        # Where several regions have one colour, each pixel stays with the region that it was in.
        frame = Frame(packed(after.pixels))
        carried = carry(match(Reference(packed(now.pixels), now.region_map), frame), frame)
        top = np.where(carried.labels >= 0, carried.labels, top)
    after = replace(after, flat=np.array([*(after.palette.indexes.get(p.token, -1) for p in parts), -1], np.int32)[top])
    if "size" in node:
        editor.put(node, "size", list(after.size))
    if is_map:
        fields = map_fields(after, {token_name(name): key for key, name in node["legend"].items() if name})
        editor.put(node, "legend", fields["legend"])
        editor.put(node, "map", fields["map"], breaks=True)
    elif (
        now.size == after.size
        and before.regions
        and not anew
        and not (sprite.background or "background" in node["regions"].values())
    ):
        _mend_regions(node["regions"], sprite, now, parts, top, _holding(now, after), editor)
    else:
        _replace_regions(node, parts, top, _holding(now, after), editor)
    for key in ("background", "regions") if is_map else ("background",):
        if key in node:
            editor.remove(node, key)
    return True


def _holding(before: Drawing, after: Drawing) -> list[Relationship]:
    """The relationships to lay the shapes out by. An eye is not stretched beneath a pupil that has left it."""
    tokens = {region.name: region.token for region in before.regions}

    def holds(link: Relationship) -> bool:
        if link.of_region:
            link = link._replace(subject=tokens[link.subject], target=tokens.get(link.target, link.target))
        return link.type is not Relation.CONTAINED_WITHIN or judge(after, link).status is not Status.BROKEN

    own = (link for region in before.regions for link in region.relationships)
    return [link for link in (*before.palette.relationships, *own) if holds(link)]


def _is_painted_over(before: Drawing, index: int, top: Ints) -> bool:
    """Whether a piece of this region showed, and no longer does. Left beneath, it would be a hidden_anchor."""
    return any(
        index in before.region_map[one.box.slices][one.bits] and index not in top[one.box.slices][one.bits]
        for one in pieces(before.regions[index].shape)
    )


def _mend_regions(
    regions: Node,
    sprite: SpriteDef,
    before: Drawing,
    parts: list[PlannedRegion],
    top: Ints,
    links: list[Relationship],
    editor: Editor,
) -> None:
    """Keep the paint order, and each region as it is written if it still serves."""
    shown = np.bincount(top.ravel() + 1, minlength=len(parts) + 1)[1:]
    stale: set[str] = set()
    for index, region in enumerate(before.regions):
        above = top[region.shape.box.slices][region.shape.bits]
        is_wrong = (above < index).any() or np.count_nonzero(above == index) < shown[index]
        if is_wrong or (parts[index].role is Role.ANCHOR and _is_painted_over(before, index, top)):
            stale.add(region.name)
    # A container that was drawn beneath its contents must follow them, and so must a shape made from another.
    moved = {name for part in parts if part.name in stale for name in (part.name, part.token)}
    for link in (link for link in links if link.type is Relation.CONTAINED_WITHIN and link.subject in moved):
        inner = np.isin(top, [index for index, part in enumerate(parts) if link.subject in (part.name, part.token)])
        homes = [region for region in before.regions if link.target in (region.name, region.token)]
        for region in homes:
            inner &= ~region.shape.window(before.canvas)
        stale |= {region.name for region in homes if inner.any()}
    while more := {one.name for one in sprite.regions if not stale.isdisjoint(one.needs)} - stale:
        stale |= more
    keys, traced = {token_name(key): key for key in regions}, dict(trace_regions(top, parts, links))
    height = int(max((region.z for region in before.regions), default=-1))
    for index, part in enumerate(parts):
        key = keys.get(part.name, part.name)
        if index >= len(before.regions) and index in traced:
            height += 1
            editor.put(regions, key, _definition(traced[index], part, None) | {"z": height})
        elif part.name in stale and index in traced:
            editor.put(regions, key, _definition(traced[index], part, regions[key]))
        elif part.name in stale:
            editor.remove(regions, key)


def _replace_regions(
    node: Node, parts: list[PlannedRegion], top: Ints, links: list[Relationship], editor: Editor
) -> None:
    """On a new canvas, or over a background, every shape is traced anew."""
    regions = node.get("regions") or {}
    keys, order = {token_name(key): key for key in regions}, paint_order(parts, links)
    parts, top = [parts[index] for index in order], np.append(np.argsort(order), -1).astype(np.int32)[top]
    namer, definitions = Namer(keys), dict[str, Any]()
    for z, shape in trace_regions(top, parts, links):
        key = keys.get(parts[z].name) or namer.claim(parts[z].name.removesuffix(" (background)"))
        part = parts[z]._replace(name=token_name(key))
        definitions[key] = _definition(shape, part, regions.get(key)) | {"z": len(definitions)}
    if not isinstance(regions, Node):
        editor.put(node, "regions", definitions)
        return
    for key in regions.keys() - definitions.keys():
        editor.remove(regions, key)
    for key, definition in definitions.items():
        editor.put(regions, key, definition)


def _definition(shape: dict[str, Any], part: PlannedRegion, written: object) -> dict[str, Any]:
    kept = {field: written[field] for field in _KEPT_FIELDS if isinstance(written, Node) and field in written}
    return shape | ({"token": part.token} if part.name != part.token else {}) | kept
