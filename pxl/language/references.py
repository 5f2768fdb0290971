"""The names that a file defines, and the names and files that it uses."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

from pxl.diagnostics import Span
from pxl.language.document import Document
from pxl.language.sprites import Reference

INCLUDE = "@include:"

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
    for kind, reference in _references(document):
        if not isinstance(reference, Reference):
            continue
        if kind == "palette" and reference.name.startswith(INCLUDE):
            path, name = split_include(reference.name)
            yield Name("include", path, reference.span)
            if name:
                yield Name("palette", name, reference.span, path)
        elif kind != "palette" or not reference.name.startswith("@"):
            yield Name(kind, *reference)
    for one in document.imports:
        yield Name("import", *one.path)
        for group, wanted in (one.wanted or {}).items():
            yield from (Name(cast("Kind", group), name, span, one.path.name) for name, span in wanted)


def split_include(text: str) -> tuple[str, str]:
    """
    >>> split_include("@include:../shared#night")
    ('../shared', 'night')
    """
    path, _, name = text.removeprefix(INCLUDE).strip().partition("#")
    return path, name


def _references(document: Document) -> Iterator[tuple[Kind, object]]:
    """Each field that may hold a name."""
    for sprite in document.sprites.values():
        yield from (("palette", sprite.palette), ("picture", sprite.source), ("state-rules", sprite.state_rules))
    for variant in document.objects["variant"].values():
        yield from (("picture", variant.base), ("palette", variant.colors))
    for composition in document.objects["composition"].values():
        for name in (composition.base, *composition.legend.values(), *(layer.sprite for layer in composition.layers)):
            yield "picture", name
    for animation in document.animations.values():
        yield "animation", animation.source
        yield from (("picture", name) for name in animation.pictures)
