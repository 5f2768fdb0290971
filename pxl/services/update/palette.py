"""The colours that an artist changed or added, brought into a source's palette."""

from dataclasses import replace
from typing import Any

from pxl.analysis.analyzer import apply_palette, infer_roles
from pxl.analysis.region_tracking import recolored
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, listed, quoted
from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.values import token_name
from pxl.language.writer import color_text, link_fields
from pxl.resolve.module import Module
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette, Relation, Relationship


def updated_palette(
    module: Module, kept: list[tuple[Drawing, Drawing]], asset: Asset, editor: Editor, is_shared: bool
) -> Palette:
    """The palette with the colours that the artist changed or added, which are also written into the source.

    Where other sprites use it too, a colour stays as it is, and the new one gets a token of its own.
    """
    before, sprite = kept[0][0], module.document.sprites[kept[0][0].name]
    palette, written = before.palette, module.document.nodes["sprite", sprite.name]["palette"]
    node = module.document.nodes.get(("palette", written)) if isinstance(written, str) else None
    colors = written if isinstance(written, Node) else node and node.get("colors")
    lacking = [color for color in asset.drawings[0].palette.colors.values() if color not in palette.colors.values()]
    if not lacking:
        return palette
    if not isinstance(colors, Node):
        message = f"{asset.path} has colours that the palette {quoted(written)} lacks: {listed(map(to_hex, lacking))}"
        raise PxlError(message, "add them to that palette; --update changes no other palette", span=sprite.span)
    keys = {token_name(key): key for key in colors}
    changes = recolored([old for old, _ in kept], [new for _, new in kept])
    changed = {
        name: changes[color]
        for name, color in palette.colors.items()
        if color in changes and name in keys and not is_shared
    }
    palette = replace(palette, colors={**palette.colors, **changed})
    frames = [drawing.pixels for drawing in asset.drawings]
    grown = apply_palette(frames, palette)
    added = {name: grown.palette.colors[name] for name in grown.off_palette}
    for name, color in (changed | added).items():
        editor.put(colors, keys.get(name, name), color_text(color))
    roles, links = _inferred(frames, grown.palette, list(added)) if node and palette.roles and added else ({}, [])
    for field, entries in (("roles", roles), ("relationships", {link.subject: link_fields(link) for link in links})):
        for key, value in entries.items() if node and isinstance(node.get(field), Node) else ():
            assert node
            editor.put(node[field], key, value)
    return replace(grown.palette, roles={**palette.roles, **roles})


def _inferred(frames: list[Any], palette: Palette, added: list[str]) -> tuple[dict[str, Any], list[Relationship]]:
    """Roles and parents for the new tokens alone."""
    names = {color: name for name, color in reversed(list(palette.colors.items()))}
    found = infer_roles(frames, "", names=names).palette
    links = [link for link in found.relationships if link.type is Relation.DERIVES_FROM and link.subject in added]
    return {name: found.roles[name] for name in added if name in found.roles}, [
        link for link in links if link.target in palette.colors
    ]
