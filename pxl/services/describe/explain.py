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
    made: Palette | Drawing | Animation | None
    node: Node | None = None  # An image has none.


def explain_file(
    workspace: Workspace, path: Path, images: ImageOptions, name: str | None, sprite: str | None
) -> Report[list[Object]]:
    """The objects called `name`, or the picture called `sprite`, or with neither, all."""
    report = Report(list[Object]())
    with report.catching(path):
        asset, nodes = load_with_nodes(workspace, path, images, analyze=True)
        report.findings += asset.findings
        report.remarks += asset.remarks
        if asset.layout.is_image and not (asset.origins.given or asset.origins.label_file):
            report.remarks.append(Remark("its roles are inferred", file=str(path)))
        objects = objects_of(asset, nodes)
        if sprite is not None:
            objects, name = [one for one in objects if one.type in _PICTURES], sprite
        report.data = [one for one in objects if name in (None, one.name)]
        if name is not None and not report.data:
            raise unknown_name("object" if sprite is None else "sprite", name, (one.name for one in objects), [path])
    return report


def load_with_nodes(workspace: Workspace, path: Path, images: ImageOptions, analyze: bool) -> tuple[Asset, Nodes]:
    """A file, and its objects as they are written."""
    if not is_source(path):
        return load(workspace, path, images, analyze=analyze), {}
    workspace.sound_config(path)
    module = workspace.open(path)
    return source_asset(module), written_objects(module.document)


def written_objects(document: Document) -> Nodes:
    """Those that pxl cannot draw are among them, so that a change to one is not missed."""
    found = list(document.nodes.values())
    if any(finding.rule in ("unsupported", "unknown_type") for finding in document.findings):
        known = {node.start for node in found}
        for value, _ in parse(document.source).values:
            nodes = value if isinstance(value, list) else [value]
            found += [node for node in nodes if isinstance(node, Node) and node.start not in known]
    named: Nodes = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for node in found:
        kind = str(node.get("type", "object")).replace("_", "-")
        # An import has no name, and its place in the file changes with any edit above it.
        name = str(node.get("from" if kind == "import" else "name", ""))
        repeats[kind, name] += 1
        named[kind, name if repeats[kind, name] == 1 else f"{name} ({repeats[kind, name]})"] = node
    return named


def picture_kind(name: str, *objects: Nodes) -> str:
    """Where kinds share a name, the one that is drawn."""
    return next((kind for nodes in objects for kind in _PICTURES if (kind, name) in nodes), "sprite")


def objects_of(asset: Asset, nodes: Nodes) -> list[Object]:
    """In file order. `nodes` are those of a source."""
    if asset.layout.is_image:
        return [
            *(Object("palette", one.name, one) for one in dict.fromkeys(one.palette for one in asset.drawings)),
            *(Object("sprite", one.name, one) for one in asset.drawings),
            *(Object("animation", one.name, one) for one in asset.animations),
        ]
    made: dict[tuple[str, str], Palette | Drawing | Animation] = {("palette", one.name): one for one in asset.palettes}
    made |= {("animation", one.name): one for one in asset.animations}
    made |= {(picture_kind(one.name, nodes), one.name): one for one in asset.drawings}
    return [Object(*key, made.get(key), node) for key, node in sorted(nodes.items(), key=lambda item: item[1].start)]


def written_fields(node: Node) -> dict[str, str]:
    """An object's values, each as one line of text that is the same in any layout."""
    return {key: json.dumps(value, ensure_ascii=False) for key, value in node.items() if key not in ("type", "name")}


def field_value(text: str) -> Any:
    """One of `written_fields` as a value again. JSON has no NaN or Infinity, so those become null."""
    return json.loads(text, parse_constant=lambda _: None)


def graphs_of(objects: Sequence[Object]) -> list[RoleGraph]:
    """An animation that stands alone is drawn by its frames."""
    made = [one.made for one in objects]
    drawings = [one for one in made if isinstance(one, Drawing)]
    played = [frame.drawing for one in made if isinstance(one, Animation) for frame in one.frames]
    is_one_name = len({one.name for one in objects}) == 1
    return role_graphs(
        [one for one in made if isinstance(one, Palette)], drawings + played if is_one_name else drawings
    )


def explain(one: Object) -> dict[str, Any]:
    data: dict[str, Any] = {"type": one.type, "name": one.name}
    if one.node:
        data |= {"line": one.node.span.line, "uses": list(dict.fromkeys(_references(one.node)))}
    if isinstance(one.made, Palette):
        return data | describe_palette(one.made)
    if isinstance(one.made, Drawing):
        return data | _drawing(one.made)
    if isinstance(one.made, Animation):
        return data | describe_animation(one.made)
    written = written_fields(one.node) if one.node else {}
    return data | {"fields": {key: field_value(text) for key, text in written.items()}}


def _references(node: Node) -> Iterator[str]:
    for key in _REFERENCES:
        value = node.get(key)
        named: Sequence[Any] = value if isinstance(value, list) else [value]
        if isinstance(value, dict) and key != "palette":  # There, it is the colours themselves.
            named = list(value.values())
        for item in named:
            names = [item.get(inner) for inner in ("sprite", "source")] if isinstance(item, dict) else [item]
            yield from (name for name in names if isinstance(name, str))


def _drawing(drawing: Drawing) -> dict[str, Any]:
    drawn = set(drawing.drawn)
    data = {
        "size": list(drawing.size),
        "tokens": [
            describe_token(token) | {"pixel_count": count}
            for token, count in zip(drawing.tokens, drawing.pixel_counts)
            if count or (token.name in drawn and token.color[3])
        ],
        "regions": [{"name": region.name, "token": region.token} for region in drawing.regions],
        "relationships": [describe_link(link, holds) for link, holds in verdicts(drawing)],
    }
    boxes = {name: describe_box(box) for name, box in drawing.boxes.items()}
    return data | {key: value for key, value in (("origin", drawing.origin), ("boxes", boxes)) if value}
