"""A file's objects, and where each name in them leads: to this file, else to an import, else to its project."""

import os
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from pxl import limits
from pxl.diagnostics import Finding, PxlError, Span, did_you_mean, listed, quoted
from pxl.language.animations import AnimationDef
from pxl.language.document import GROUPS, Document, ImportDef
from pxl.language.nodes import text_of
from pxl.language.references import INCLUDE, Name, split_include
from pxl.language.scalars import string_value
from pxl.language.states import StateRule
from pxl.language.values import Reference
from pxl.resolve.builtins import builtin_palette
from pxl.resolve.pictures import NO_PALETTE, Drawn, draw_picture
from pxl.resolve.sprites import MAX_CYCLE_SHOWN
from pxl.semantics.palette import Palette

_NOUNS = {"picture": "sprite", "state-rules": "set of state rules"}
# The pictures that this thread is in the middle of drawing. Each is needed by the picture before it.
_BEING_DRAWN: ContextVar[tuple["Found", ...]] = ContextVar("being_drawn", default=())


class Found(NamedTuple):
    module: "Module"
    name: str


class Names:
    """Looks up a name of one file: in that file, then in its imports, and then in the rest of its project."""

    def __init__(self, module: "Module") -> None:
        self.module = module
        self.findings: list[Finding] = []  # The faults of the imports. Reading `self.imported` fills this list.

    def find(self, group: str, reference: Reference, findings: list[Finding]) -> Found | None:
        """Find the object that `reference` names. `group` is "picture", "palette", "animation" or "state-rules"."""
        name, module = reference.name, self.module
        if name in module.document.defined(group):
            return Found(module, name)
        if name in module.document.lost:  # It is defined in this file, but could not be read.
            return None
        if module.document.imports:
            found = self.imported.get((group, name))  # This also fills `self.findings`.
            findings += self.findings
            if found:
                return found
        candidates = module.loader.mentioning(group, name, beside=module.path)
        owners = [other for other in candidates if name in other.document.defined(group)]
        if len(owners) > 1:
            message = f"{quoted(name)} is defined in several files of this project; that of {owners[0].path} counts"
            notes = tuple((owner.document.defined(group)[name].span, "one is here") for owner in owners[:3])
            advice = "import the one that you mean, or rename one"
            findings.append(Finding("duplicate_name", reference.span, message, advice, notes=notes))
        return Found(owners[0], name) if owners else None

    def check_imports(self) -> list[Finding]:
        _ = self.imported  # Reading this cached property fills `self.findings`.
        return self.findings

    def known(self, group: str) -> list[str]:
        return [*self.module.document.defined(group), *(name for kind, name in self.imported if kind == group)]

    @cached_property
    def imported(self) -> dict[tuple[str, str], Found]:
        """What the imports bring in, by group and by the name that it has in this file."""
        table: dict[tuple[str, str], Found] = {}
        for written in self.module.document.imports:
            try:
                offered = dict(self._offered(written))
            except PxlError as error:
                self.findings.append(path_finding(error, written.path.span))
                continue
            for (group, name), found in offered.items():
                first = table.setdefault((group, name), found)
                # Two imports of one name are no fault if this file defines the name too, because that hides both.
                if first != found and name not in self.module.document.defined(group):
                    message = f"{quoted(name)} is imported twice; that of {first.module.path} counts"
                    advice = 'give one import a prefix with as: "name", or list what it should bring'
                    self.findings.append(Finding("duplicate_name", written.path.span, message, advice))
        return table

    def _offered(self, written: ImportDef) -> Iterator[tuple[tuple[str, str], Found]]:
        """Yield the group, the local name and the object of everything that one import brings in."""
        alias = written.alias
        if alias and any(alias.name in self.module.document.defined(group) for group in GROUPS.values()):
            message = f"the prefix {quoted(alias.name)} is also the name of an object here"
            self.findings.append(Finding("duplicate_name", alias.span, message, "rename one"))
        modules = self.module.loader.imported(written.path.name, beside=self.module.path)
        for module in modules:  # A syntax error there may be the reason why a name is missing here.
            self.findings += [finding for finding in module.document.findings if finding.rule == "json_syntax"]
        imports_everything = written.wanted is None
        for group in GROUPS.values():
            available = _objects_in(modules, group, is_folder=written.path.name.endswith(("/", "\\")))
            wanted = dict(written.wanted.get(group, ())) if written.wanted else {}  # Each listed name, with its span.
            for name, found in available.items():  # An object of a folder may be listed as `file:name` or as `name`.
                if imports_everything or name in wanted or found.name in wanted:
                    local_name = f"{alias.name}:{name}" if alias else name
                    yield (group, local_name), found
            plain_names = {found.name for found in available.values()}
            for name, span in wanted.items():
                if name not in available and name not in plain_names:
                    message = f"{quoted(written.path.name)} has no {_NOUNS.get(group, group)} {quoted(name)}"
                    self.findings.append(Finding("unresolved_import", span, message, did_you_mean(name, available)))


def _objects_in(modules: Sequence["Module"], group: str, *, is_folder: bool) -> dict[str, Found]:
    """Return the objects of one group by name. Those of a folder's files are named `file:name`."""
    objects: dict[str, Found] = {}
    for module in modules:
        prefix = f"{module.path.stem}:" if is_folder else ""
        objects |= {prefix + name: Found(module, name) for name in module.document.defined(group)}
    return objects


def path_finding(error: PxlError, span: Span) -> Finding:
    """Return the finding for a path that is written at `span`, with advice if the path has a single backslash."""
    finding = error.finding(span)
    has_single_backslash = "\\" in text_of(span).replace("\\\\", "")
    if error.rule == "unresolved_import" and has_single_backslash:
        return replace(finding, suggestion="a single \\ begins an escape: write paths with /")
    return finding


class Loader(Protocol):
    """How a module reaches other files."""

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
        """Find what a name leads to. Report a missing name, or the faults of an object in another file."""
        name, span = reference
        found = self.names.find(group, reference, findings)
        if not found and name not in self.document.lost:  # A lost object is defined here, but could not be read.
            rule, advice = "unknown_reference", "define it in this file, or import it"
            if group == "palette":
                rule, advice = "missing_palette", 'define it in this file, or name its file with "@include:path"'
            advice = did_you_mean(name, self.names.known(group)) or advice
            findings.append(Finding(rule, span, f"there is no {_NOUNS.get(group, group)} {quoted(name)}", advice))
        elif found and found.module is not self:
            findings += found.module.findings_in(found.name)
        return found

    def definition(self, name: Name) -> Found | None:
        """Return the object that a name in this file leads to, or None. Nothing is reported."""
        if name.kind == "import":  # The path of an import names a file, and no object.
            return None
        if name.kind != "include" and not name.file:  # It is a plain name, which does not say where to look.
            return self.names.find(name.kind, Reference(name.text, name.span), [])
        try:
            return self._included_palette(name) if name.kind == "include" else self._in_named_file(name)
        except PxlError:
            return None

    def _included_palette(self, include: Name) -> Found | None:
        """Return the palette that an include names. If it names only a file, that is the file's first palette."""
        module = self.loader.find(include.text, self.path)
        written_text = string_value(text_of(include.span))  # `include.text` has only the path.
        _, name = split_include(written_text)
        name = name or next(iter(module.document.palettes), "")
        return Found(module, name) if name in module.document.palettes else None

    def _in_named_file(self, name: Name) -> Found | None:
        """Find an object whose name is written together with the path of an include or an import."""
        is_include = INCLUDE in text_of(name.span)
        modules = [self.loader.find(name.file, self.path)] if is_include else self.loader.imported(name.file, self.path)
        for module in modules:
            if name.text in module.document.defined(name.kind):
                return Found(module, name.text)
        return None

    def findings_in(self, name: str) -> list[Finding]:
        """Return the findings from reading this file that lie in the objects of this name."""
        document = self.document
        nodes = [document.nodes[kind, name] for kind in document.objects if (kind, name) in document.nodes]
        extents = [range(node.start, node.end) for node in nodes]
        return [finding for finding in document.findings if any(finding.span.start in extent for extent in extents)]

    def palette(self, written: Palette | Reference, findings: list[Finding]) -> Palette:
        """Return the palette that a sprite names. If it cannot be found, add a finding and return NO_PALETTE."""
        if isinstance(written, Palette):
            return written
        name, span = written
        if name in self.document.palettes:
            return self.document.palettes[name]
        try:
            if name.startswith(INCLUDE):
                path, name = split_include(name)
                return self.loader.find(path, self.path).exported_palette(name, findings)
            if name.startswith("@"):
                return builtin_palette(name)
            if found := self._find("palette", written, findings):
                return found.module.document.palettes[found.name]
        except PxlError as error:
            findings.append(replace(path_finding(error, span), span=span))
        return NO_PALETTE

    def exported_palette(self, name: str, findings: list[Finding]) -> Palette:
        """Return a palette for use in another file, and report its faults. No name means the first palette."""
        document = self.document
        chosen = name or next(iter(document.palettes), None)
        if not name:  # A syntax error may have hidden the palette that was meant to be first.
            findings += [finding for finding in document.findings if finding.rule == "json_syntax"]
        if chosen in document.palettes:
            findings += self.findings_in(chosen)
            return document.palettes[chosen]
        if name in document.lost or (document.lost and not name):  # The palette may be one that could not be read.
            findings += document.findings
        advice = f"it has {listed(document.palettes)}" if document.palettes else None
        message = f"{document.source.name} has no palette {quoted(name) if name else 'that can be read'}"
        raise PxlError(message, advice, rule="missing_palette")

    def drawn(self, name: str) -> Drawn:
        """Draw one of this file's own pictures."""
        if name in self._drawn:
            return self._drawn[name]
        reset_token = _BEING_DRAWN.set((*_BEING_DRAWN.get(), Found(self, name)))
        try:
            drawn = draw_picture(self, self.document.pictures[name])
        finally:
            _BEING_DRAWN.reset(reset_token)
        # A picture is cached only if it may be needed again, so that a file of many plain sprites takes little memory.
        is_needed_by_another = bool(_BEING_DRAWN.get())
        if is_needed_by_another or self.document.reuses_pictures:
            self._drawn[name] = drawn
        return drawn

    def find_picture(self, reference: Reference, findings: list[Finding]) -> Drawn:
        """Draw the sprite, variant or composition of this name, which may be in another file."""
        found = self._find("picture", reference, findings)
        if not found:
            return Drawn()
        being_drawn = _BEING_DRAWN.get()
        for index, earlier in enumerate(being_drawn):
            if earlier.name == found.name and _same_file(earlier, found):
                cycle = [*being_drawn[index : index + MAX_CYCLE_SHOWN], found]
                message = " is made from ".join(quoted(picture.name) for picture in cycle)
                advice = "give one of them shapes of its own"
                findings.append(Finding("circular_dependency", reference.span, message, advice))
                return Drawn()
        if len(being_drawn) >= limits.DERIVATIONS:
            message = f"pictures are made from each other past the limit of {limits.DERIVATIONS} levels"
            findings.append(Finding("limit_exceeded", reference.span, message, "derive from an earlier one"))
            return Drawn()
        drawn = found.module.drawn(found.name)
        findings += drawn.findings
        return drawn

    def find_animation(self, reference: Reference, findings: list[Finding]) -> tuple["Module", AnimationDef] | None:
        found = self._find("animation", reference, findings)
        return (found.module, found.module.document.animations[found.name]) if found else None

    def state_rules(self, reference: Reference, findings: list[Finding]) -> Sequence[StateRule]:
        found = self._find("state-rules", reference, findings)
        return found.module.document.state_rules[found.name].rules if found else ()


def _same_file(first: Found, second: Found) -> bool:
    return first.module is second.module or os.path.realpath(first.module.path) == os.path.realpath(second.module.path)
