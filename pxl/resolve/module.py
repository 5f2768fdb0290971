"""A file's objects, with the names in them resolved."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from pxl import limits
from pxl.diagnostics import Finding, PxlError, did_you_mean, listed, quoted
from pxl.language.animations import AnimationDef
from pxl.language.document import Document
from pxl.language.sprites import Reference
from pxl.language.states import StateRule
from pxl.resolve.builtins import builtin_palette
from pxl.resolve.names import Found, Names, path_finding
from pxl.resolve.pictures import NO_PALETTE, Drawn, draw_picture
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette

INCLUDE = "@include:"
_NOUNS = {"picture": "sprite", "state-rules": "set of state rules"}


class Loader(Protocol):
    """How a module reaches other files."""

    trail: list[Found]  # The pictures being drawn, each for the one before.

    def find(self, reference: str, beside: Path) -> "Module":
        """The file that `reference` names from the file `beside`. Raises PxlError."""

    def imported(self, reference: str, beside: Path) -> Sequence["Module"]:
        """The file or the folder's files that an import names. Raises PxlError."""

    def mentioning(self, group: str, name: str, beside: Path) -> Sequence["Module"]:
        """The project's other files that may define `name`."""


class Module:
    def __init__(self, document: Document, path: Path, loader: Loader, compat: bool = False) -> None:
        self.document = document
        self.path = path
        self.loader = loader
        self.compat = compat
        self.names = Names(self)
        self._drawn: dict[str, Drawn] = {}

    def _find(self, group: str, reference: Reference, findings: list[Finding]) -> Found | None:
        found, (name, span) = self.names.find(group, reference, findings), reference
        if not found and name not in self.document.lost:
            rule, advice = "unknown_reference", "define it in this file, or import it"
            if group == "palette":
                rule, advice = "missing_palette", 'define it in this file, or name its file with "@include:path"'
            advice = did_you_mean(name, self.names.known(group)) or advice
            findings.append(Finding(rule, span, f"there is no {_NOUNS.get(group, group)} {quoted(name)}", advice))
        elif found and found.module is not self:
            findings += found.module.findings_in(found.name)
        return found

    def findings_in(self, name: str) -> list[Finding]:
        """What reading found in the objects of this name."""
        document = self.document
        nodes = [node for kind in document.objects if (node := document.nodes.get((kind, name)))]
        return [one for one in document.findings if any(node.start <= one.span.start < node.end for node in nodes)]

    def palette(self, written: Palette | Reference, findings: list[Finding]) -> Palette:
        """The palette that a sprite names, or NO_PALETTE with a finding."""
        if isinstance(written, Palette):
            return written
        name, span = written
        if name in self.document.palettes:
            return self.document.palettes[name]
        try:
            if name.startswith(INCLUDE):
                path, _, name = name.removeprefix(INCLUDE).strip().partition("#")
                return self.loader.find(path, self.path).exported_palette(name, findings)
            if name.startswith("@"):
                return builtin_palette(name)
            if found := self._find("palette", written, findings):
                return found.module.document.palettes[found.name]
        except PxlError as error:
            findings.append(replace(path_finding(error, span), span=span))
        return NO_PALETTE

    def exported_palette(self, name: str, findings: list[Finding]) -> Palette:
        """A palette for use in another file (the first, if `name` is empty), with what is wrong in it."""
        document = self.document
        chosen = name or next(iter(document.palettes), None)
        if not name:  # The first may be the very object that could not be read.
            findings += [finding for finding in document.findings if finding.rule == "json_syntax"]
        if chosen in document.palettes:
            findings += self.findings_in(chosen)
            return document.palettes[chosen]
        if name in document.lost or (document.lost and not name):
            findings += document.findings
        advice = f"it has {listed(document.palettes)}" if document.palettes else None
        message = f"{document.source.name} has no palette {quoted(name) if name else 'that can be read'}"
        raise PxlError(message, advice, rule="missing_palette")

    def drawn(self, name: str) -> Drawn:
        """One of this file's own pictures."""
        if name in self._drawn:
            return self._drawn[name]
        self.loader.trail.append(Found(self, name))
        try:
            drawn = draw_picture(self, self.document.pictures[name])
        finally:
            self.loader.trail.pop()
        # In a file of plain sprites, each is let go once it is checked, so memory stays flat.
        if self.loader.trail or self.document.reuses_pictures:
            self._drawn[name] = drawn
        return drawn

    def named(self, reference: Reference, findings: list[Finding]) -> Drawn:
        """The sprite, variant or composition of this name, here or in another file."""
        if not (found := self._find("picture", reference, findings)):
            return Drawn()
        trail = self.loader.trail
        starts = [index for index, one in enumerate(trail) if one.name == found.name and _same_file(one, found)]
        if starts:
            chain = " is made from ".join(quoted(one.name) for one in [*trail[starts[0] :][:6], found])
            findings.append(Finding("circular_dependency", reference.span, chain, "give one of them shapes of its own"))
            return Drawn()
        if len(trail) >= limits.DERIVATIONS:
            message = f"pictures are made from each other past the limit of {limits.DERIVATIONS} levels"
            findings.append(Finding("limit_exceeded", reference.span, message, "derive from an earlier one"))
            return Drawn()
        drawn = found.module.drawn(found.name)
        findings += drawn.findings
        return drawn

    def picture(self, reference: Reference, findings: list[Finding]) -> Drawing | None:
        return self.named(reference, findings).drawing

    def find_animation(self, reference: Reference, findings: list[Finding]) -> tuple["Module", AnimationDef] | None:
        found = self._find("animation", reference, findings)
        return found and (found.module, found.module.document.animations[found.name])

    def state_rules(self, reference: Reference, findings: list[Finding]) -> Sequence[StateRule]:
        found = self._find("state-rules", reference, findings)
        return found.module.document.state_rules[found.name].rules if found else ()


def _same_file(one: Found, other: Found) -> bool:
    return one.module is other.module or os.path.realpath(one.module.path) == os.path.realpath(other.module.path)
