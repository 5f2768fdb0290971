"""Artwork to source: the work of `pxl import`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pxl.analysis.anchors import DEFAULT_CONFIDENCE
from pxl.diagnostics import PxlError, counted
from pxl.formats.files import about
from pxl.language.writer import Hints, palette_text, source_text
from pxl.rules.off_palette import off_palette
from pxl.semantics.palette import Palette, Role
from pxl.semantics.relations import Status, judge
from pxl.services.importer.provenance import with_cutting
from pxl.services.outputs import Destination, Outcome, Result
from pxl.workspace.art import Art, open_artwork
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace


@dataclass
class Importer:
    workspace: Workspace
    options: ImageOptions
    destination: Destination
    name: str | None = None
    analyze: bool = False
    confidence: float = DEFAULT_CONFIDENCE
    hints: bool = False
    as_map: bool = False
    update: bool = False
    force: bool = False

    def target(self, source: Input) -> Path:
        stem = source.path.stem
        return self.destination.path(source, stem, self.destination.suffix or ".pxl", beside=stem)

    def __call__(self, source: Input) -> Outcome:
        outcome, target = Outcome(), self.target(source)
        try:
            if is_source(source.path):
                raise PxlError("this is source already", "`pxl render` draws it; `pxl import` reads images")
            if self.update and target.exists():
                from pxl.services.importer.updating import update_source

                return update_source(source.path, target, self.workspace, self.options, self.name, force=self.force)
            art = self._open([source])[0]
            self._add_source(art, target, self._include(art, target), outcome)
        except PxlError as error:
            outcome.fail(error, source.path)
        return outcome

    def with_shared_palette(self, sources: Sequence[Input], palette_path: Path, force: bool) -> Outcome:
        """One analysis of all the inputs, whose palette goes into a file of its own."""
        outcome, readable = Outcome(), []
        if palette_path.exists() and not force:  # Or the sprites would include a palette that is not theirs.
            advice = "use it with --palette, choose another --palette-out, or add --force"
            return outcome.fail(PxlError("this is an existing source, and was left as it is", advice), palette_path)
        for source in sources:
            try:
                if len(sources) > 1:
                    open_artwork([source.path], self.workspace, self.options, analyze=False)
                readable.append(source)
            except PxlError as error:
                outcome.fail(error, source.path)
        if not readable:
            return outcome
        arts = self._open(readable)
        palette = replace(arts[0].drawings[0].palette, name=self.name or palette_path.stem)
        outcome.results.append(
            Result(palette_path, palette_text(palette, self._hints(arts[0])).encode(), "the palette")
        )
        for source, art in zip(readable, arts):
            if self.destination == Destination():
                outcome.remarks += [*art.remarks, self._summary(art)]
            else:
                self._add_source(art, target := self.target(source), _include(palette_path, "", target), outcome)
        return outcome

    def _open(self, sources: Sequence[Input]) -> list[Art]:
        paths = [source.path for source in sources]
        return open_artwork(
            paths, self.workspace, self.options, analyze=self.analyze, confidence=self.confidence, name=self.name
        )

    def _hints(self, art: Art) -> Hints:
        reasons = art.analysis.reasons if art.analysis and self.hints else {}
        return {about: f"{why.confidence:.2f}: {why.reason}" for about, why in reasons.items()}

    def _include(self, art: Art, target: Path) -> str | None:
        """How the source can name the palette that was given, if that serves as it is."""
        if not art.given or art.drawings[0].palette is not art.given:
            return None
        file = art.given.span.source.name
        if file.startswith("@") and not Path(file).exists():
            return file
        return _include(Path(file), art.given.name, target) if is_source(Path(file)) and Path(file) != target else None

    def _add_source(self, art: Art, target: Path, included: str | None, outcome: Outcome) -> None:
        with about(art.path):
            text = source_text(
                art.drawings, art.animations, hints=self._hints(art), included=included, as_map=self.as_map
            )
        assert art.cut
        outcome.results.append(Result(target, with_cutting(text, art.cut).encode(), str(art.path)))
        outcome.remarks += [*art.remarks, self._summary(art)]
        if art.given and art.analysis:
            added = [
                name
                for name, color in art.analysis.palette.colors.items()
                if color not in set(art.given.colors.values())
            ]
            outcome.findings += next(
                filter(None, (list(off_palette(one, art.given, added)) for one in art.drawings)), []
            )
            broken = {
                str(link)
                for one in art.drawings
                for link in one.relationships
                if judge(one, link).status is Status.BROKEN
            }
            outcome.remarks += [
                f'{art.path}: warning: "{link}" does not hold in this picture' for link in sorted(broken)
            ]

    def _summary(self, art: Art) -> str:
        first = art.drawings[0]
        what = "frame" if art.animations else "sprite"
        size = f" of {first.size[0]}x{first.size[1]}" if len({one.size for one in art.drawings}) == 1 else ""
        # The palette may be that of many files.
        drawn = {name for one in art.drawings for name in one.drawn}
        colors = counted(len({one for name, one in first.palette.colors.items() if name in drawn and one[3]}), "colour")
        return f"{art.path}: {counted(len(art.drawings), what)}{size}, {colors}{_meaning(first.palette, drawn)}"


def _meaning(palette: Palette, drawn: set[str]) -> str:
    roles = Counter(role for name, role in palette.roles.items() if name in drawn)
    links = Counter(link.type for link in palette.relationships if {link.subject, link.target} <= drawn)
    parts = [
        ", ".join(f"{roles[role]} {role}" for role in Role if roles[role]),
        ", ".join(f"{n} {kind}" for kind, n in links.items()),
    ]
    return "".join(f"; {part}" for part in parts if part)


def _include(palette_path: Path, name: str, target: Path) -> str:
    try:
        path = os.path.relpath(palette_path, target.parent)
    except ValueError:  # On another drive.
        path = str(palette_path.absolute())
    return f"@include:{Path(path).as_posix()}" + (f"#{name}" if name else "")
