"""Clearing away what still names a token that was merged into another."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from pxl.diagnostics import Source
from pxl.language.document import read_document
from pxl.language.nodes import Node
from pxl.language.text_edits import Editor
from pxl.language.values import token_name
from pxl.resolve.module import Module
from pxl.semantics.drawing import Drawing


def without_merged(text: str, old: Module, before: Sequence[Drawing]) -> str:
    """`before` is the updated sprites as they were: a token that they drew and their palette lacks has been merged."""
    legends = (_member(old.document.nodes["sprite", one.name], "legend") for one in before)
    drawn = {token_name(name) for legend in legends for name in legend.values() if name}
    drawn |= {region.token for one in before for region in one.regions}
    merged = drawn - {"_", *(name for one in before for name in old.drawn(one.name).palette.colors)}
    if not merged:
        return text
    document = read_document(Source(old.document.source.name, text))
    editor = Editor(text, document.comments)
    sprites = [document.nodes["sprite", one.name] for one in before]
    for name in {sprite["palette"] for sprite in sprites if isinstance(sprite["palette"], str)}:
        if palette := document.nodes.get(("palette", name)):
            _forget(palette, merged, editor)
    for sprite, drawing in zip(sprites, before):
        regions = _member(sprite, "regions")
        gone = merged | {region.name for region in drawing.regions if region.token in merged}
        gone -= {*old.drawn(drawing.name).palette.colors, *map(token_name, regions)}
        _forget(sprite, gone, editor)
        for region in (region for region in regions.values() if isinstance(region, Node)):
            for key in region.keys() & {"within", "adjacent-to"}:
                _sift(region, key, gone, lambda target: target, editor)
    return editor.result()


def _member(node: Node, key: str) -> Any:
    return node[key] if isinstance(node.get(key), Node) else {}


def _forget(owner: Node, gone: Collection[str], editor: Editor) -> None:
    roles, links = _member(owner, "roles"), _member(owner, "relationships")
    for node in (roles, links):
        for key in node:
            if token_name(key) in gone:
                editor.remove(node, key)
            elif node is links:
                _sift(links, key, gone, lambda link: link.get("target") if isinstance(link, Node) else None, editor)


def _sift(node: Node, key: str, gone: Collection[str], target_of: Callable[[Any], Any], editor: Editor) -> None:
    """Of a member that holds one relationship or a list, keep those whose target is still there."""
    written = node[key] if isinstance(node[key], list) else [node[key]]
    kept = [one for one in written if not (isinstance(target := target_of(one), str) and token_name(target) in gone)]
    if written and not kept:
        editor.remove(node, key)
    elif kept != written:
        editor.put(node, key, kept)
