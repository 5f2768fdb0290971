"""What a file holds, object by object, as plain data: the work of `pxl explain`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pxl.diagnostics import Remark
from pxl.language.document import Document
from pxl.language.nodes import Node
from pxl.language.parser import parse
from pxl.semantics.animation import Animation
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.describe.plain_data import (
    describe_animation,
    describe_box,
    describe_link,
    describe_palette,
    describe_token,
    verdicts,
)
from pxl.services.describe.role_graph import RoleGraph, role_graphs
from pxl.services.lookup import unknown_name
from pxl.services.report import Report
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load, source_asset
from pxl.workspace.workspace import Workspace

_PICTURES = ("sprite", "variant", "composition")
# The fields by which one object names others.
_REFERENCES = ("palette", "base", "source", "sprite", "sprites", "layers", "frames", "keyframes", "from")

Nodes = dict[tuple[str, str], Node]  # By type and name.


class Object(NamedTuple):
    type: str
    name: str
    made: Palette | Drawing | Animation | None  # What the object resolves to, if pxl can draw it.
    node: Node | None = None  # The object as it is written in source. The objects of an image have none.


def explain_file(
    workspace: Workspace, path: Path, images: ImageOptions, name: str | None, sprite: str | None
) -> Report[list[Object]]:
    """Return the objects called `name`, or the picture called `sprite`. If both are None, return all the objects."""
    report: Report[list[Object]] = Report([])
    with report.catching(path):
        asset, nodes = load_with_nodes(workspace, path, images, analyze=True)
        report.findings += asset.findings
        report.remarks += asset.remarks
        has_stated_roles = asset.origins.given or asset.origins.label_file  # `given` is a palette that the user gave.
        if asset.layout.is_image and not has_stated_roles:
            report.remarks.append(Remark("its roles are inferred", file=str(path)))
        objects = objects_of(asset, nodes)
        if sprite is not None:
            objects = [item for item in objects if item.type in _PICTURES]
            name = sprite
        report.data = [item for item in objects if name is None or item.name == name]
        if name is not None and not report.data:
            kind = "object" if sprite is None else "sprite"
            raise unknown_name(kind, name, (item.name for item in objects), [path])
    return report


def load_with_nodes(workspace: Workspace, path: Path, images: ImageOptions, analyze: bool) -> tuple[Asset, Nodes]:
    """Load a file, and return it with its objects as they are written. An image has no such objects."""
    if not is_source(path):
        return load(workspace, path, images, analyze=analyze), {}
    workspace.checked_config(path)  # This raises an error if the project's settings are faulty.
    module = workspace.open(path)
    return source_asset(module), written_objects(module.document)


def written_objects(document: Document) -> Nodes:
    """Return a source's objects, including those that pxl cannot draw, so that a diff misses no change."""
    found = list(document.nodes.values())
    if any(finding.rule in ("unsupported", "unknown_type") for finding in document.findings):
        # The document has dropped those objects, so the text is parsed again to find them.
        known_starts = {node.start for node in found}
        for value, _ in parse(document.source).values:
            nodes = value if isinstance(value, list) else [value]
            found += [node for node in nodes if isinstance(node, Node) and node.start not in known_starts]
    named: Nodes = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for node in found:
        kind = str(node.get("type", "object")).replace("_", "-")
        # An import has no name, so it is known by the file that it imports.
        name = str(node.get("from" if kind == "import" else "name", ""))
        repeats[kind, name] += 1
        if repeats[kind, name] > 1:  # Objects of one type and name are told apart as "walk" and "walk (2)".
            name = f"{name} ({repeats[kind, name]})"
        named[kind, name] = node
    return named


def picture_kind(name: str, *nodes_by_file: Nodes) -> str:
    """Return "sprite", "variant" or "composition": the first of these kinds that has an object of this name."""
    for nodes in nodes_by_file:
        for kind in _PICTURES:
            if (kind, name) in nodes:
                return kind
    return "sprite"


def objects_of(asset: Asset, nodes: Nodes) -> list[Object]:
    """Return an asset's objects in the order of its file. `nodes` is empty for an image."""
    if asset.layout.is_image:
        palettes = dict.fromkeys(drawing.palette for drawing in asset.drawings)
        return [
            *(Object("palette", palette.name, palette) for palette in palettes),
            *(Object("sprite", drawing.name, drawing) for drawing in asset.drawings),
            *(Object("animation", animation.name, animation) for animation in asset.animations),
        ]
    made: dict[tuple[str, str], Palette | Drawing | Animation] = {}
    made |= {("palette", palette.name): palette for palette in asset.palettes}
    made |= {("animation", animation.name): animation for animation in asset.animations}
    made |= {(picture_kind(drawing.name, nodes), drawing.name): drawing for drawing in asset.drawings}
    keys = sorted(nodes, key=lambda key: nodes[key].start)
    return [Object(kind, name, made.get((kind, name)), nodes[kind, name]) for kind, name in keys]


def written_fields(node: Node) -> dict[str, str]:
    """Return an object's values, each as one line of JSON, which does not depend on the source's layout."""
    return {key: json.dumps(value, ensure_ascii=False) for key, value in node.items() if key not in ("type", "name")}


def field_value(text: str) -> Any:
    """Parse a value of `written_fields`. JSON has no NaN or Infinity, so those become null."""
    return json.loads(text, parse_constant=lambda _: None)


def graphs_of(objects: Sequence[Object]) -> list[RoleGraph]:
    """Return the role graphs of these objects. If they all have one name, an animation's frames are included."""
    palettes = [item.made for item in objects if isinstance(item.made, Palette)]
    drawings = [item.made for item in objects if isinstance(item.made, Drawing)]
    if len({item.name for item in objects}) == 1:
        animations = [item.made for item in objects if isinstance(item.made, Animation)]
        drawings += [frame.drawing for animation in animations for frame in animation.frames]
    return role_graphs(palettes, drawings)


def explain(item: Object) -> dict[str, Any]:
    """Describe an object as plain data. An object that pxl cannot draw is described by its written fields."""
    data: dict[str, Any] = {"type": item.type, "name": item.name}
    if item.node:
        data |= {"line": item.node.span.line, "uses": list(dict.fromkeys(_references(item.node)))}
    if isinstance(item.made, Palette):
        return data | describe_palette(item.made)
    if isinstance(item.made, Drawing):
        return data | _describe_drawing(item.made)
    if isinstance(item.made, Animation):
        return data | describe_animation(item.made)
    written = written_fields(item.node) if item.node else {}
    return data | {"fields": {key: field_value(text) for key, text in written.items()}}


def _references(node: Node) -> Iterator[str]:
    """Yield the names of the other objects that an object refers to."""
    for key in _REFERENCES:
        value = node.get(key)
        if isinstance(value, list):
            items = value
        elif isinstance(value, dict) and key != "palette":  # The values of an inline palette are colours, not names.
            items = list(value.values())
        else:
            items = [value]
        for item in items:
            # An item is a name, or an object such as a keyframe or a layer, which has the name in a field.
            names = [item.get("sprite"), item.get("source")] if isinstance(item, dict) else [item]
            yield from (name for name in names if isinstance(name, str))


def _describe_drawing(drawing: Drawing) -> dict[str, Any]:
    # A token with no pixels is listed too, if it has a shape that was painted over and is not transparent.
    with_shape = set(drawing.drawn)
    data: dict[str, Any] = {
        "size": list(drawing.size),
        "tokens": [
            describe_token(token) | {"pixel_count": count}
            for token, count in zip(drawing.tokens, drawing.pixel_counts)
            if count or (token.name in with_shape and token.color[3] > 0)
        ],
        "regions": [{"name": region.name, "token": region.token} for region in drawing.regions],
        "relationships": [describe_link(link, holds) for link, holds in verdicts(drawing)],
    }
    if drawing.origin:
        data["origin"] = drawing.origin
    if drawing.boxes:
        data["boxes"] = {name: describe_box(box) for name, box in drawing.boxes.items()}
    return data
