"""The names that a file defines, and the names and files that it uses."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from pxl.diagnostics import Span
from pxl.language.animations import AnimationDef
from pxl.language.compositions import CompositionDef
from pxl.language.document import Document, ImportDef
from pxl.language.labels import LabelsDef
from pxl.language.sprites import Reference, SpriteDef, VariantDef

INCLUDE = "@include:"
_WITH_SUFFIX = re.compile(r"(.*?\.(?:pxl|jsonl))(?:#(.*))?", re.IGNORECASE)
_WITHOUT_SUFFIX = re.compile(r"(.*?)#(?![/\\])(.*)")

# Sprites, variants and compositions share their names, as pictures. The last two kinds are paths.
Kind = Literal["palette", "picture", "animation", "state-rules", "include", "import"]


class Name(NamedTuple):
    kind: Kind
    text: str
    span: Span  # Of the whole string, with its quotes.
    file: str = ""  # The path of the include or import that it is taken from, if it is written with one.


def definitions(document: Document) -> Iterator[Name]:
    kinds: tuple[Kind, ...] = "palette", "picture", "animation", "state-rules"
    for kind in kinds:
        for name, one in document.defined(kind).items():
            yield Name(kind, name, one.span)


def uses(document: Document) -> Iterator[Name]:
    """Built-in palettes are left out. A name is listed whether or not this file defines it."""
    for objects in document.objects.values():
        for definition in objects.values():
            yield from uses_by(definition)


def uses_by(definition: object) -> Iterator[Name]:
    """Those of one object of a document."""
    if isinstance(definition, ImportDef):
        yield Name("import", *definition.path)
        for group, wanted in (definition.wanted or {}).items():
            yield from (Name(cast("Kind", group), name, span, definition.path.name) for name, span in wanted)
    if isinstance(definition, LabelsDef) and definition.swap_of:
        yield Name("include", *definition.swap_of)
    for kind, reference in _fields(definition):
        if not isinstance(reference, Reference):
            continue
        if kind == "palette" and reference.name.startswith(INCLUDE):
            path, name = split_include(reference.name)
            yield Name("include", path, reference.span)
            if name:
                yield Name("palette", name, reference.span, path)
        elif kind != "palette" or not reference.name.startswith("@"):
            yield Name(kind, *reference)


def split_include(text: str) -> tuple[str, str]:
    """The path and the palette's name. A # before a source's suffix, or at a folder's end, is part of the path.

    >>> [split_include(text) for text in ("@include:../shared#night", "C#/shared", "no#1/shared.pxl#night")]
    [('../shared', 'night'), ('C#/shared', ''), ('no#1/shared.pxl', 'night')]
    """
    text = text.removeprefix(INCLUDE).strip()
    found = _WITH_SUFFIX.fullmatch(text) or _WITHOUT_SUFFIX.fullmatch(text)
    return (found[1], found[2] or "") if found else (text, "")


def _fields(one: object) -> list[tuple[Kind, object]]:
    """Each field that may hold a name."""
    if isinstance(one, SpriteDef):
        return [("palette", one.palette), ("picture", one.source), ("state-rules", one.state_rules)]
    if isinstance(one, LabelsDef):
        return [("palette", one.palette)]
    if isinstance(one, VariantDef):
        return [("picture", one.base), ("palette", one.colors)]
    if isinstance(one, CompositionDef):
        return [("picture", name) for name in (one.base, *one.legend.values(), *(layer.sprite for layer in one.layers))]
    if isinstance(one, AnimationDef):
        return [("animation", one.source), *(("picture", name) for name in one.pictures)]
    return []
