"""The names that a file defines, and the names and files that it uses."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from pxl.diagnostics import Span
from pxl.language.animations import AnimationDef
from pxl.language.compositions import CompositionDef
from pxl.language.document import Document, ImportDef
from pxl.language.labels import LabelsDef
from pxl.language.sprites import SpriteDef, VariantDef
from pxl.language.values import Reference

INCLUDE = "@include:"
_WITH_SUFFIX = re.compile(r"(?P<path>.*?\.(?:pxl|jsonl))(?:#(?P<name>.*))?", re.IGNORECASE)
_WITHOUT_SUFFIX = re.compile(r"(?P<path>.*?)#(?![/\\])(?P<name>.*)")

# A "picture" is a sprite, a variant or a composition. An "include" or an "import" is a path, and not a name.
Kind = Literal["palette", "picture", "animation", "state-rules", "include", "import"]


class Name(NamedTuple):
    kind: Kind
    text: str
    span: Span  # The span of the whole string, with its quotes.
    file: str = ""  # The path of the include or import that it is taken from, if it is written with one.


def definitions(document: Document) -> Iterator[Name]:
    kinds: tuple[Kind, ...] = "palette", "picture", "animation", "state-rules"
    for kind in kinds:
        for name, definition in document.defined(kind).items():
            yield Name(kind, name, definition.span)


def uses(document: Document) -> Iterator[Name]:
    """Yield the names and paths that a file uses, whether or not it defines them. Built-in palettes are left out."""
    for objects in document.objects.values():
        for definition in objects.values():
            yield from uses_by(definition)


def uses_by(definition: object) -> Iterator[Name]:
    """Yield the names and paths that one object uses."""
    if isinstance(definition, ImportDef):
        path, path_span = definition.path
        yield Name("import", path, path_span)
        for imported_kind, imported_names in (definition.wanted or {}).items():
            for name, span in imported_names:
                yield Name(cast("Kind", imported_kind), name, span, file=path)
    for kind, reference in _fields(definition):
        if not isinstance(reference, Reference):
            continue
        is_built_in_or_included = kind == "palette" and reference.name.startswith("@")
        if not is_built_in_or_included:
            yield Name(kind, reference.name, reference.span)
        elif reference.name.startswith(INCLUDE):
            path, name = split_include(reference.name)
            yield Name("include", path, reference.span)
            if name:
                yield Name("palette", name, reference.span, file=path)


def split_include(text: str) -> tuple[str, str]:
    """Split "path#name" into the path and the palette's name. A # before ".pxl" or a slash is part of the path.

    >>> [split_include(text) for text in ("@include:../shared#night", "C#/shared", "no#1/shared.pxl#night")]
    [('../shared', 'night'), ('C#/shared', ''), ('no#1/shared.pxl', 'night')]
    """
    text = text.removeprefix(INCLUDE).strip()
    found = _WITH_SUFFIX.fullmatch(text) or _WITHOUT_SUFFIX.fullmatch(text)
    return (found["path"], found["name"] or "") if found else (text, "")


def _fields(definition: object) -> list[tuple[Kind, object]]:
    """Return the value of each field that may hold a name, with the kind of thing that it would name."""
    if isinstance(definition, SpriteDef):
        return [
            ("palette", definition.palette),
            ("picture", definition.source),
            ("state-rules", definition.state_rules),
        ]
    if isinstance(definition, LabelsDef):
        return [("include", definition.swap_of), ("palette", definition.palette)]  # `swap_of` is a path.
    if isinstance(definition, VariantDef):
        return [("picture", definition.base), ("palette", definition.colors)]
    if isinstance(definition, CompositionDef):
        layer_sprites = [layer.sprite for layer in definition.layers]
        return [("picture", name) for name in (definition.base, *definition.legend.values(), *layer_sprites)]
    if isinstance(definition, AnimationDef):
        return [("animation", definition.source), *(("picture", name) for name in definition.pictures)]
    return []
