"""What a file holds, object by object, as plain data: the work of `pxl explain`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pxl.language.document import Document
from pxl.language.nodes import Node
from pxl.language.parser import parse
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.choosing import unknown_name
from pxl.services.describe.describing import (
    describe_animation,
    describe_box,
    describe_link,
    describe_palette,
    describe_token,
    verdicts,
)
from pxl.services.describe.role_graph import RoleGraph, role_graphs
from pxl.workspace.art import Art
from pxl.workspace.workspace import Workspace

_PICTURES = ("sprite", "variant", "composition")
# The fields by which one object names others.
_REFERENCES = ("palette", "base", "source", "sprite", "sprites", "layers", "frames", "keyframes", "from")


class Object(NamedTuple):
    type: str
    name: str
    made: Palette | Drawing | Animation | None
    node: Node | None = None  # An image has none.


def written_objects(document: Document) -> dict[tuple[str, str], Node]:
    """By type and name. Those that pxl cannot draw are among them, so that a change to one is not missed."""
    found = list(document.nodes.values())
    if any(finding.rule in ("unsupported", "unknown_type") for finding in document.findings):
        known = {node.start for node in found}
        for value, _ in parse(document.source).values:
            nodes = value if isinstance(value, list) else [value]
            found += [node for node in nodes if isinstance(node, Node) and node.start not in known]
    named: dict[tuple[str, str], Node] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    for node in found:
        kind = str(node.get("type", "object")).replace("_", "-")
        # An import has no name, and its place in the file changes with any edit above it.
        name = str(node.get("from" if kind == "import" else "name", ""))
        repeats[kind, name] += 1
        named[kind, name if repeats[kind, name] == 1 else f"{name} ({repeats[kind, name]})"] = node
    return named


def picture_kind(name: str, *objects: dict[tuple[str, str], Node]) -> str:
    """Where kinds share a name, the one that is drawn."""
    return next((kind for nodes in objects for kind in _PICTURES if (kind, name) in nodes), "sprite")


def objects_of(art: Art, nodes: dict[tuple[str, str], Node]) -> list[Object]:
    """In file order. `nodes` are those of a source."""
    if art.cut:
        return [
            *(Object("palette", one.name, one) for one in dict.fromkeys(one.palette for one in art.drawings)),
            *(Object("sprite", one.name, one) for one in art.drawings),
            *(Object("animation", one.name, one) for one in art.animations),
        ]
    made: dict[tuple[str, str], Palette | Drawing | Animation] = {("palette", one.name): one for one in art.palettes}
    made |= {("animation", one.name): one for one in art.animations}
    made |= {(picture_kind(one.name, nodes), one.name): one for one in art.drawings}
    return [Object(*key, made.get(key), node) for key, node in sorted(nodes.items(), key=lambda item: item[1].start)]


def written_fields(node: Node) -> dict[str, str]:
    """An object's values, each as one line of text that is the same in any layout."""
    return {key: json.dumps(value, ensure_ascii=False) for key, value in node.items() if key not in ("type", "name")}


def field_value(text: str) -> Any:
    """One of `written_fields` as a value again. JSON has no NaN or Infinity, so those become null."""
    return json.loads(text, parse_constant=lambda _: None)


def chosen_objects(art: Art, workspace: Workspace, name: str | None, sprite: str | None) -> list[Object]:
    """Those called `name`, or the picture called `sprite`, or with neither, all."""
    objects = objects_of(art, {} if art.cut else written_objects(workspace.open(art.path).document))
    if sprite is not None:
        objects, name = [one for one in objects if one.type in _PICTURES], sprite
    chosen = [one for one in objects if name in (None, one.name)]
    if name is not None and not chosen:
        raise unknown_name("object" if sprite is None else "sprite", name, (one.name for one in objects), [art.path])
    return chosen


def graphs_of(objects: Sequence[Object]) -> list[RoleGraph]:
    """An animation that stands alone is drawn by its frames."""
    made = [one.made for one in objects]
    drawings = [one for one in made if isinstance(one, Drawing)]
    played = [frame.drawing for one in made if isinstance(one, Animation) for frame in one.frames]
    is_one_name = len({one.name for one in objects}) == 1
    return role_graphs([one for one in made if isinstance(one, Palette)], drawings + played * is_one_name)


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
