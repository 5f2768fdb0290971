"""Where a name leads: to this file, else to one that it imports, else to one of its project."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from pxl.diagnostics import Finding, PxlError, Span, did_you_mean, quoted
from pxl.language.document import Document
from pxl.language.imports import GROUPS, ImportDef
from pxl.language.sprites import Reference

if TYPE_CHECKING:
    from pxl.resolve.module import Module


class Found(NamedTuple):
    module: "Module"
    name: str


def defined(document: Document, group: str) -> Mapping[str, Any]:
    return document.pictures if group == "picture" else document.objects[group]


class Names:
    def __init__(self, module: "Module") -> None:
        self.module = module
        self.findings: list[Finding] = []  # About the imports, once `imported` has been read.

    def find(self, group: str, reference: Reference, findings: list[Finding]) -> Found | None:
        """`group` is "picture", "palette", "animation" or "state-rules"."""
        name, module = reference.name, self.module
        if name in defined(module.document, group):
            return Found(module, name)
        if name in module.document.lost:
            return None
        if module.document.imports:
            found = self.imported.get((group, name))
            findings += self.findings
            if found:
                return found
        others = module.loader.mentioning(group, name, module.path)
        homes = [other for other in others if name in defined(other.document, group)]
        if len(homes) > 1:
            message = f"{quoted(name)} is defined in several files of this project; that of {homes[0].path} counts"
            notes = tuple((defined(home.document, group)[name].span, "one is here") for home in homes[:3])
            advice = "import the one that you mean, or rename one"
            findings.append(Finding("duplicate_name", reference.span, message, advice, notes=notes))
        return Found(homes[0], name) if homes else None

    def check_imports(self) -> list[Finding]:
        _ = self.imported
        return self.findings

    def known(self, group: str) -> list[str]:
        return [*defined(self.module.document, group), *(name for kind, name in self.imported if kind == group)]

    @cached_property
    def imported(self) -> dict[tuple[str, str], Found]:
        table: dict[tuple[str, str], Found] = {}
        for written in self.module.document.imports:
            try:
                offered = dict(self._offered(written))
            except PxlError as error:
                self.findings.append(path_finding(error, written.path.span))
                continue
            for key, found in offered.items():
                first = table.setdefault(key, found)
                if first != found and key[1] not in defined(self.module.document, key[0]):
                    message = f"{quoted(key[1])} is imported twice; that of {first.module.path} counts"
                    advice = 'give one import a prefix with as: "name", or list what it should bring'
                    self.findings.append(Finding("duplicate_name", written.path.span, message, advice))
        return table

    def _offered(self, written: ImportDef) -> Iterator[tuple[tuple[str, str], Found]]:
        own, alias = self.module.document, written.alias
        if alias and any(alias.name in defined(own, group) for group in GROUPS.values()):
            message = f"the prefix {quoted(alias.name)} is also the name of an object here"
            self.findings.append(Finding("duplicate_name", alias.span, message, "rename one"))
        others = self.module.loader.imported(written.path.name, self.module.path)
        is_folder = written.path.name.endswith(("/", "\\"))
        for other in others:  # What could not be read there would otherwise be missed here in silence.
            self.findings += [finding for finding in other.document.findings if finding.rule == "json_syntax"]
        for group in GROUPS.values():
            items = {
                f"{other.path.stem}:{name}" if is_folder else name: Found(other, name)
                for other in others
                for name in defined(other.document, group)
            }
            wanted = (
                {one.name: one.span for one in written.wanted.get(group, ())} if written.wanted is not None else None
            )
            for name, found in items.items():
                if wanted is None or name in wanted or found.name in wanted:
                    yield (group, f"{alias.name}:{name}" if alias else name), found
            there = {*items, *(found.name for found in items.values())}
            for name in (name for name in wanted or () if name not in there):
                assert wanted
                message = f"{quoted(written.path.name)} has no {group.replace('picture', 'sprite')} {quoted(name)}"
                self.findings.append(Finding("unresolved_import", wanted[name], message, did_you_mean(name, items)))


def path_finding(error: PxlError, span: Span) -> Finding:
    """The finding for a path that is written at `span`."""
    finding = error.finding(span)
    if error.rule == "unresolved_import" and "\\" in span.source.text[span.start : span.end].replace("\\\\", ""):
        return replace(finding, suggestion="a single \\ begins an escape: write paths with /")
    return finding
