"""A file in, changed files out: the work that `pxl scale`, `rotate` and `recolor` share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from pxl.diagnostics import Finding, PxlError, Remark, Severity, Span, quoted
from pxl.rules.selection import Selection
from pxl.services.art_files import art_files, names_in, only, own_suffix
from pxl.services.outputs import Destination, Outcome, Result
from pxl.workspace.art import Art, open_artwork, open_source
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

_SAVED_AS_SOURCE = (".aseprite", ".ase")  # If they have several frames.


class Change(Protocol):
    @property
    def label(self) -> str:
        """What a result that lies beside its input has at the end of its name."""

    @property
    def needs_roles(self) -> bool: ...

    def __call__(self, art: Art) -> Art: ...


def split_remarks(art: Art) -> tuple[list[Finding], list[Remark]]:
    """What reading an image warned of, such as pixels outside its cells, is lost from the result. The rest is news."""
    losses = [Finding("lost_promise", Span.of_file(art.path), one.text) for one in art.remarks if one.kind == "loss"]
    return losses, [one for one in art.remarks if one.kind != "loss"]


@dataclass
class Transformer:
    changes: Sequence[Change]  # With several, each result has the label of its change in its name.
    workspace: Workspace
    options: ImageOptions
    destination: Destination
    name: str | None = None
    strict: bool = False
    is_only_input: bool = True

    def __call__(self, source: Input) -> Outcome:
        outcome = Outcome()
        findings: list[Finding] = []
        try:
            art = self._open(source.path)
            if self.name is not None:
                if not self.is_only_input and self.name not in names_in(art):
                    return outcome
                art = only(art, self.name)
            findings += art.findings
            if not any(finding.severity is Severity.ERROR for finding in findings):
                outcome.results = list(self._results(source, art, findings, outcome.remarks))
        except PxlError as error:
            outcome.fail(error, source.path)
        # A loss that several variants share is told once.
        distinct = {(str(finding), finding.sprite): finding for finding in findings}
        outcome.findings[:0] = self._selection(source.path).sifted(distinct.values())
        if any(finding.severity is Severity.ERROR for finding in outcome.findings):
            outcome.results, outcome.failed = [], True
        return outcome

    def _selection(self, path: Path) -> Selection:
        return Selection(strict=self.strict).under(self.workspace.config(path).selection)

    def _open(self, path: Path) -> Art:
        if is_source(path):
            return open_source(path, self.workspace)
        keeps_roles = (self.destination.suffix or path.suffix.lower()) in (".pxl", *_SAVED_AS_SOURCE)
        analyze = any(change.needs_roles for change in self.changes) or keeps_roles or self._selection(path).strict
        return open_artwork([path], self.workspace, self.options, analyze=analyze)[0]

    def _results(
        self, source: Input, art: Art, findings: list[Finding], remarks: list[Remark | str]
    ) -> Iterator[Result]:
        suffix, stem = self.destination.suffix or own_suffix(art), source.path.stem
        for change in self.changes:
            made = change(art)
            if not (made.drawings or (made.text and made.palettes and suffix == ".pxl")):
                if self.is_only_input:
                    raise PxlError("this file has no sprite")
                return
            losses, news = split_remarks(made)
            findings += [*made.findings, *losses]
            remarks += [remark for remark in news if remark not in remarks]
            files = art_files(made, suffix, findings)
            for name, data in files:
                parts = [name] if len(files) > 1 else []
                if len(self.changes) > 1:
                    parts.append(change.label.lstrip("_"))
                title = (
                    "_".join(parts)
                    if self.destination.file
                    else (name or stem) + change.label * (len(self.changes) > 1)
                )
                beside = stem + (f"_{self.name}" if self.name else "") + change.label
                target = self.destination.path(source, title, suffix, beside=beside, is_alone=not parts)
                yield Result(target, data, f"{quoted(name)} of {source.path}" if name else str(source.path))
