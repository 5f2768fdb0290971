"""A whole file, read into its objects."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pxl.diagnostics import Finding, PxlError, Source, Span, did_you_mean, listed, quoted
from pxl.language import values
from pxl.language.animations import AnimationDef, read_animation
from pxl.language.compositions import CompositionDef, read_composition
from pxl.language.ignores import apply_ignores
from pxl.language.labels import read_labels
from pxl.language.nodes import Items, Node, Syntax, key_and_value_spans, text_of
from pxl.language.palettes import read_palette
from pxl.language.parser import parse
from pxl.language.regions import SHAPES
from pxl.language.sprites import CharacterMap, SpriteDef, VariantDef, read_sprite, read_variant
from pxl.language.states import StateRulesDef, read_state_rules
from pxl.language.values import Reader, Reference, reference
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette

# A group is a namespace of objects. This maps each key of an import to the group that it lists.
GROUPS = {"palettes": "palette", "sprites": "picture", "animations": "animation"}
IMPORT_FIELDS = ("type", "from", "as", *GROUPS)


@dataclass
class ImportDef:
    path: Reference
    alias: Reference | None
    wanted: Mapping[str, Sequence[Reference]] | None  # By group. None takes everything.


def _read_import(node: Node, name: str, reader: Reader) -> ImportDef:
    reader.expect_only(node, IMPORT_FIELDS, "an import", unsupported=["transforms"])
    values.require(node, "this import", examples={"from": '"./another-file"'})
    alias = reference(node, "as") if "as" in node else None
    if alias and (":" in alias.name or "/" in alias.name):
        raise values.wrong(node, "as", 'a name without ":" or "/"')
    wanted = {group: values.texts(node, key) for key, group in GROUPS.items() if key in node}
    is_selective = bool(wanted) or "transforms" in node  # An import that lists only transforms brings in nothing.
    return ImportDef(reference(node, "from"), alias, wanted if is_selective else None)


_READERS: dict[str, Callable[[Node, str, Reader], Any]] = {
    "palette": read_palette,
    "sprite": read_sprite,
    "variant": read_variant,
    "composition": read_composition,
    "animation": read_animation,
    "state-rules": read_state_rules,
    "import": _read_import,
    "labels": read_labels,
}
_UNSUPPORTED = ("transform", "particle")
_NAME = re.compile(r"""\bname["']?\s*:\s*["']([^"'\n]+)""")

PictureDef = SpriteDef | VariantDef | CompositionDef


class Document:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax, self.source, self.comments = syntax, syntax.source, syntax.comments
        self.findings = [*syntax.errors, *_repeated_keys(syntax)]
        self.ignored_rules = apply_ignores(syntax)
        # By type and then by name, in file order. Each type has its own names.
        self.objects: dict[str, dict[str, Any]] = {kind: {} for kind in _READERS}
        self.nodes: dict[tuple[str, str], Node] = {}
        self.palettes: dict[str, Palette] = self.objects["palette"]
        self.sprites: dict[str, SpriteDef] = self.objects["sprite"]
        self.animations: dict[str, AnimationDef] = self.objects["animation"]
        self.state_rules: dict[str, StateRulesDef] = self.objects["state-rules"]
        # The names of objects that could not be read. A reference to such a name is not reported a second time.
        self.lost = {name for span in syntax.unread for name in _NAME.findall(text_of(span))}

    @cached_property
    def pictures(self) -> dict[str, PictureDef]:
        """Sprites, variants and compositions, in file order."""
        pictures: dict[str, PictureDef] = {}
        for kind in ("composition", "variant", "sprite"):  # If they share a name, the last of these counts.
            pictures |= self.objects[kind]
        in_file_order = sorted(pictures.values(), key=lambda picture: picture.span.start)
        return {picture.name: picture for picture in in_file_order}

    @cached_property
    def reuses_pictures(self) -> bool:
        """Whether some object of this file is made from a picture."""
        has_derived_sprite = any(sprite.source for sprite in self.sprites.values())
        return bool(has_derived_sprite or self.objects["variant"] or self.objects["composition"] or self.animations)

    @property
    def imports(self) -> list[ImportDef]:
        return list(self.objects["import"].values())

    def defined(self, group: str) -> Mapping[str, Any]:
        """The objects of one namespace, by name. `group` is "picture", "palette", "animation" or "state-rules"."""
        return self.pictures if group == "picture" else self.objects[group]


def read_document(source: Source) -> Document:
    syntax = parse(source)
    document = Document(syntax)
    items: list[tuple[Any, Span]] = []
    for value, span in syntax.values:
        if isinstance(value, Items):  # The objects of a file may be wrapped in a list.
            items += zip(value, value.spans)
        elif value != []:  # An empty list is parsed as a plain list, and holds no objects.
            items.append((value, span))
    nodes = [item for item, _ in items if isinstance(item, Node)]
    transform_names: list[Any] = [node.get("name") for node in nodes if node.get("type") == "transform"]
    for item, span in items:
        if isinstance(item, Node):
            _add_object(document, item, Reader(own_transforms=transform_names))
        else:
            message = f"expected an object, but found {values.described(item)}"
            document.findings.append(Finding("missing_type", span, message, 'write { type: "sprite", ... }'))
    document.findings += _shadowed_pictures(document)
    if not (document.nodes or document.findings or document.lost):
        advice = "write a palette or a sprite, or delete the file"
        # The rule `empty_region` covers an empty file too.
        document.findings.append(Finding("empty_region", Span(source), "this file holds no objects", advice))
    return document


def _add_object(document: Document, node: Node, reader: Reader) -> None:
    """Read one object, and add it and its findings to the document."""
    definition = None
    try:
        if kind := _kind(node, reader):
            name = _object_name(node, kind)
            definition = _READERS[kind](node, name, reader)
    except PxlError as error:
        reader.fail(error, values.head_span(node))
    document.findings += reader.findings
    if definition is None:
        document.lost.add(str(node.get("name")))
        return
    assert kind  # A definition is read only if its kind is known.
    if name in document.objects[kind]:
        del document.objects[kind][name]  # Deleting it keeps the objects in file order when the name is added again.
        earlier_node = document.nodes.pop((kind, name))
        message = f"there are two {kind}s named {quoted(name)}; the last counts"
        notes = ((values.head_span(earlier_node), "the first is here"),)
        document.findings.append(Finding("duplicate_name", values.head_span(node), message, "rename one", notes=notes))
    document.objects[kind][name] = definition
    document.nodes[kind, name] = node


def _object_name(node: Node, kind: str) -> str:
    if kind == "import":
        return str(node.start)  # An import has no name, so its offset is its key.
    if kind == "palette" and "name" not in node:
        return ""
    values.require(node, f"this {kind}", examples={"name": '"hero"'})
    return values.text(node, "name")


def _shadowed_pictures(document: Document) -> list[Finding]:
    """Report each variant or composition whose name belongs to a picture of another type."""
    findings = []
    for kind in ("variant", "composition"):
        for name, picture in document.objects[kind].items():
            winner = document.pictures[name]
            if winner is not picture:
                message = f"this {kind} is never drawn: {quoted(name)} names another picture"
                notes = ((winner.span, "that one is here"),)
                findings.append(Finding("duplicate_name", picture.span, message, "rename one", notes=notes))
    return findings


def _kind(node: Node, reader: Reader) -> str | None:
    """Return the object's type, or None with a finding if pxl cannot read that type."""
    if "type" not in node:
        message, advice = 'this object has no "type"', f"add type: with one of {listed(_READERS)}"
        raise PxlError(message, advice, rule="missing_type", span=Span(node.source, node.start, node.start + 1))
    kind, span = values.text(node, "type").replace("_", "-"), node.value_span("type")
    if kind in _READERS:
        return kind
    if kind in _UNSUPPORTED:
        reader.report("unsupported", span, f"pxl does not draw objects of type {quoted(kind)}")
    else:
        advice = did_you_mean(kind, [*_READERS, *_UNSUPPORTED]) or f"use one of {listed(_READERS)}"
        reader.report("unknown_type", span, f"there is no object type {quoted(node['type'])}", advice)
    return None


def _repeated_keys(syntax: Syntax) -> list[Finding]:
    findings = []
    for node, earlier, later in syntax.repeats:
        key, value, _ = later
        first, _ = key_and_value_spans(node.source, earlier)
        last, _ = key_and_value_spans(node.source, later)
        advice = "remove one"
        if isinstance(value, Node) and any(shape in value for shape in SHAPES):  # The value is a region.
            advice = f"to draw both, rename one and give it token: {quoted(key)}, or join them with union: [ ... ]"
        elif isinstance(value, Node) and "target" in value:  # The value is a relationship.
            advice = "to declare both, give the key a list: [{ ... }, { ... }]"
        message = f"{quoted(key)} is written twice; the last counts"
        findings.append(Finding("duplicate_key", last, message, advice, notes=((first, "the first is here"),)))
    return findings


def image_document(drawings: Sequence[Drawing], animations: Sequence[Animation], span: Span) -> Document:
    """Return an image's frames as objects that source can import. The drawings must share one palette."""
    document = Document(Syntax(span.source))
    for drawing in drawings:
        palette = document.palettes.setdefault(drawing.palette.name, drawing.palette)
        sprite = SpriteDef(drawing.name, drawing.span, drawing.size, palette)
        legend = [Reference(name, span) for name in palette.colors]
        sprite.map = CharacterMap(legend, drawing.token_map, row_spans=())
        sprite.origin, sprite.boxes, sprite.borders = drawing.origin, drawing.boxes, drawing.borders
        document.sprites[drawing.name] = sprite
    for animation in animations:
        frames = [Reference(frame.drawing.name, span) for frame in animation.frames]
        durations = [frame.duration for frame in animation.frames]
        tags = {name: (tag, span) for name, tag in animation.tags.items()}
        document.animations[animation.name] = AnimationDef(
            animation.name, span, frames, durations, loop=animation.loop, tags=tags, repeat=animation.repeat
        )
    return document
