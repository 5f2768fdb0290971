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
from pxl.language.nodes import Items, Node, Syntax, text_of
from pxl.language.palettes import read_palette
from pxl.language.parser import parse
from pxl.language.regions import SHAPES
from pxl.language.sprites import CharacterMap, Reference, SpriteDef, VariantDef, read_sprite, read_variant, reference
from pxl.language.states import StateRulesDef, read_state_rules
from pxl.language.values import Reader
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Meaning, Palette

# The key that lists them, for each group of objects that shares its names.
GROUPS = {"palettes": "palette", "sprites": "picture", "animations": "animation"}
IMPORT_FIELDS = ("type", "from", "as", *GROUPS)


@dataclass
class ImportDef:
    path: Reference
    alias: Reference | None
    wanted: Mapping[str, Sequence[Reference]] | None  # By group. None takes everything.


def read_import(node: Node, name: str, reader: Reader) -> ImportDef:
    reader.expect_only(node, IMPORT_FIELDS, "an import", ("transforms",))
    values.require(node, "from", "this import", '"./another-file"')
    alias = reference(node, "as") if "as" in node else None
    if alias and (":" in alias.name or "/" in alias.name):
        raise values.wrong(node, "as", 'a name without ":" or "/"')
    wanted = {group: _names(node, key) for key, group in GROUPS.items() if key in node}
    return ImportDef(reference(node, "from"), alias, wanted if wanted or "transforms" in node else None)


def _names(node: Node, key: str) -> list[Reference]:
    for name, span in values.items(node, key):
        if type(name) is not str:
            raise PxlError(f"each item of {key} must be a name in quotes, not {values.described(name)}", span=span)
    return [Reference(*item) for item in values.items(node, key)]


_READERS: dict[str, Callable[[Node, str, Reader], Any]] = {
    "palette": read_palette,
    "sprite": read_sprite,
    "variant": read_variant,
    "composition": read_composition,
    "animation": read_animation,
    "state-rules": read_state_rules,
    "import": read_import,
    "labels": read_labels,
}
_PICTURES = ("sprite", "variant", "composition")  # Where they share a name, the first of these counts.
_UNSUPPORTED = ("transform", "particle")
_NAME = re.compile(r"""\bname["']?\s*:\s*["']([^"'\n]+)""")

PictureDef = SpriteDef | VariantDef | CompositionDef


class Document:
    def __init__(self, syntax: Syntax) -> None:
        self.source, self.comments = syntax.source, syntax.comments
        self.findings = [*syntax.errors, *_repeated_keys(syntax)]
        self.ignored_rules = apply_ignores(syntax)
        # By type and then by name, in file order. Each type has its own names.
        self.objects: dict[str, dict[str, Any]] = {kind: {} for kind in _READERS}
        self.nodes: dict[tuple[str, str], Node] = {}
        self.palettes: dict[str, Palette] = self.objects["palette"]
        self.sprites: dict[str, SpriteDef] = self.objects["sprite"]
        self.animations: dict[str, AnimationDef] = self.objects["animation"]
        self.state_rules: dict[str, StateRulesDef] = self.objects["state-rules"]
        # Names of objects that could not be read. They have their finding, so a reference to one needs none.
        self.lost = {name for span in syntax.unread for name in _NAME.findall(text_of(span))}

    @cached_property
    def pictures(self) -> dict[str, PictureDef]:
        """Sprites, variants and compositions, in file order."""
        if not (self.objects["variant"] or self.objects["composition"]):
            return self.objects["sprite"]
        found = {name: one for kind in reversed(_PICTURES) for name, one in self.objects[kind].items()}
        return dict(sorted(found.items(), key=lambda item: item[1].span.start))

    @cached_property
    def reuses_pictures(self) -> bool:
        others = self.objects["variant"] or self.objects["composition"] or self.animations
        return bool(others) or any(sprite.source for sprite in self.sprites.values())

    @property
    def imports(self) -> list[ImportDef]:
        return list(self.objects["import"].values())

    def defined(self, group: str) -> Mapping[str, Any]:
        """The objects that share their names. `group` is "picture", "palette", "animation" or "state-rules"."""
        return self.pictures if group == "picture" else self.objects[group]


def read_document(source: Source) -> Document:
    syntax = parse(source)
    document = Document(syntax)
    items = [
        item
        for value, span in syntax.values
        for item in (zip(value, value.spans) if isinstance(value, Items) else [(value, span)])
    ]
    transforms = [item.get("name") for item, _ in items if isinstance(item, Node) and item.get("type") == "transform"]
    for item, at in items:
        if isinstance(item, Node):
            _add(document, item, Reader(transforms))  # type: ignore[arg-type]
        elif item != []:
            message = f"expected an object, but found {values.described(item)}"
            document.findings.append(Finding("missing_type", at, message, 'write { type: "sprite", ... }'))
    document.findings += _shadowed(document)
    if not (document.nodes or document.findings or document.lost):
        advice = "write a palette or a sprite, or delete the file"
        document.findings.append(Finding("empty_region", Span(source), "this file holds no objects", advice))
    return document


def _add(document: Document, node: Node, reader: Reader) -> None:
    made = None
    try:
        if kind := _kind(node, reader):
            if kind not in ("palette", "import"):
                values.require(node, "name", f"this {kind}", '"hero"')
            name = str(node.start) if kind == "import" else values.text(node, "name") if "name" in node else ""
            made = _READERS[kind](node, name, reader)
    except PxlError as error:
        reader.fail(error, values.head_span(node))
    document.findings += reader.findings
    if made is None:
        document.lost.add(str(node.get("name")))
        return
    assert kind
    if document.objects[kind].pop(name, None):
        first = values.head_span(document.nodes.pop((kind, name)))
        message = f"there are two {kind}s named {quoted(name)}; the last counts"
        notes = ((first, "the first is here"),)
        document.findings.append(Finding("duplicate_name", values.head_span(node), message, "rename one", notes=notes))
    document.objects[kind][name] = made
    document.nodes[kind, name] = node


def _shadowed(document: Document) -> list[Finding]:
    findings = []
    for kind in _PICTURES[1:]:
        for name, one in document.objects[kind].items():
            if (other := document.pictures[name]) is not one:
                message = f"this {kind} is never drawn: {quoted(name)} names another picture"
                notes = ((other.span, "that one is here"),)
                findings.append(Finding("duplicate_name", one.span, message, "rename one", notes=notes))
    return findings


def _kind(node: Node, reader: Reader) -> str | None:
    if "type" not in node:
        message, advice = 'this object has no "type"', f"add type: with one of {listed(_READERS)}"
        raise PxlError(message, advice, rule="missing_type", span=Span(node.source, node.start, node.start + 1))
    kind, span = values.text(node, "type").replace("_", "-"), node.value_span("type")
    if kind in _READERS:
        return kind
    if kind in _UNSUPPORTED:
        reader.note("unsupported", span, f"pxl does not draw objects of type {quoted(kind)}")
    else:
        advice = did_you_mean(kind, [*_READERS, *_UNSUPPORTED]) or f"use one of {listed(_READERS)}"
        reader.note("unknown_type", span, f"there is no object type {quoted(node['type'])}", advice)
    return None


def _repeated_keys(syntax: Syntax) -> list[Finding]:
    findings = []
    for _, (_, _, earlier), (key, value, later) in syntax.repeats:
        first, last = Span(syntax.source, *earlier[:2]), Span(syntax.source, *later[:2])
        advice = "remove one"
        if isinstance(value, Node) and not value.keys().isdisjoint(SHAPES):
            advice = f"to draw both, rename one and give it token: {quoted(key)}, or join them with union: [ ... ]"
        elif isinstance(value, Node) and "target" in value:
            advice = "to declare both, give the key a list: [{ ... }, { ... }]"
        message = f"{quoted(key)} is written twice; the last counts"
        findings.append(Finding("duplicate_key", last, message, advice, notes=((first, "the first is here"),)))
    return findings


def image_document(drawings: Sequence[Drawing], animations: Sequence[Animation], span: Span) -> Document:
    """An image's frames as objects, so that source can import them. The drawings are flat, and share one palette."""
    document = Document(Syntax(span.source))
    for drawing in drawings:
        palette = document.palettes.setdefault(drawing.palette.name, drawing.palette)
        cells = CharacterMap([Reference(name, span) for name in palette.colors], drawing.token_map, ())
        document.sprites[drawing.name] = SpriteDef(
            drawing.name, drawing.span, drawing.size, palette, Meaning({}, {}, {}), regions=(), map=cells,
            background=None, origin=drawing.origin, boxes=drawing.boxes, is_damaged=False, borders=drawing.borders,
        )  # fmt: skip
    for one in animations:
        frames, durations = zip(*((Reference(drawing.name, span), duration) for drawing, duration in one.frames))
        tags = {name: (tag, span) for name, tag in one.tags.items()}
        document.animations[one.name] = AnimationDef(
            one.name, span, frames, durations, keyframes=None, source=None, duration=None, loop=one.loop, tags=tags,
            boxes=(), operations=(), cycles=(), repeat=one.repeat,
        )  # fmt: skip
    return document
