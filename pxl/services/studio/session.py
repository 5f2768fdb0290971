"""One run of the studio: each thing that its page can ask for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, PxlError, Severity, Span, has_error, quoted, raise_first_error
from pxl.geometry.mask import EMPTY, union
from pxl.semantics.animation import Animation, Frame
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing, Pixels
from pxl.services.check.acceptance import accept_findings, can_accept
from pxl.services.check.fixes import fix_findings
from pxl.services.edit.edits import Edit, NamePiece, PaintPart
from pxl.services.edit.parts import chosen_pixels
from pxl.services.edit.service import edit
from pxl.services.report import Report
from pxl.services.studio.changes import Changes
from pxl.services.studio.findings import finding_key, findings_of
from pxl.services.studio.history import History
from pxl.services.studio.plain_data import VOCABULARY, Data, drawings_data, swatch_grid, thumbnail
from pxl.services.studio.project import Project, Reading
from pxl.services.studio.subject import Subject, open_subject
from pxl.services.studio.variants import tried_colors, variants_of, with_variant
from pxl.services.writer import Outdated
from pxl.workspace.discovery import is_source
from pxl.workspace.image_frames import read_frames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import options_for
from pxl.workspace.loader import pictures
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

_MOST_SCALED = 1 << 16  # Pixels. More would keep the page waiting.


class Session:
    """One thread uses it at a time. A request that saves gives the `version` of the view that it was made from."""

    def __init__(self, path: Path) -> None:
        self.project = Project(path)
        self.changes = Changes(self.project)
        self._history = History()
        self._last: tuple[str, Subject] | None = None  # With its version.

    def overview(self) -> Data:
        project, count = self.project, self.changes.count
        title = project.open()[0].config(project.root / FILE_NAME).get("project", "name", default=project.root.name)
        return {"title": title, "art": project.art(), "first": project.first, "count": count, **VOCABULARY}

    def thumbnails(self, names: Sequence[str]) -> Data:
        """None for a file that has no picture, or cannot be read."""
        workspace, _ = self.project.open()
        found: Data = dict.fromkeys(names)
        for name in names:
            with suppress(PxlError):
                pixels = _first_picture(workspace, self.project.path_of(name))
                found[name] = None if pixels is None else thumbnail(pixels)
        return found

    def counts(self, names: Sequence[str]) -> Data:
        """How many findings each file has, and whether one is an error."""
        workspace, _ = self.project.open()
        paths = {name: self.project.path_of(name) for name in names}
        images = findings_of(workspace, [path for path in paths.values() if not is_source(path)])
        counts = {}
        for name, path in paths.items():
            own = findings_of(workspace, [path]) if is_source(path) else [f for f in images if f.file == str(path)]
            counts[name] = {"findings": len(own), "broken": has_error(own)}
        return counts

    def view(self, name: str) -> Data:
        path, (workspace, reading) = self.project.path_of(name), self.project.open()
        try:
            subject = open_subject(workspace, path)
        except PxlError as error:
            subject = Subject(path, [Asset(path, findings=[error.finding(Span.of_file(path))])], [])
        version, findings = reading.version(), list(subject.assets[0].findings)
        if not (is_broken := has_error(findings)):
            self._last = version, subject
        if subject.drawings or not is_broken:
            findings = findings_of(workspace, subject.files) or (findings if is_broken else [])
        variants = {}
        try:
            for key, variant in variants_of(workspace, path).items():
                variants[key] = {token: to_hex(color) for token, color in variant.colors.items()}
        except PxlError as error:
            findings.append(error.finding(Span.of_file(path)))
        own = next((one for one in subject.drawings if one.span.source.name == str(path)), None)
        return {
            "name": name,
            "version": version,
            "broken": is_broken,
            **drawings_data(subject.drawings),
            "first": subject.numbers[own] if own else 0,
            "unpointable": [subject.numbers[one] for one in subject.drawings if one not in subject.pointable],
            "clips": [
                {
                    "name": clip.name,
                    "plays": clip.plays,
                    "frames": [{"drawing": subject.numbers[one], "duration": time} for one, time in clip.frames],
                }
                for clip in subject.clips
            ],
            "swatches": [to_hex(color) for one in subject.assets[0].palettes for color in one.colors.values()],
            "findings": [self._finding_data(finding, subject, workspace) for finding in findings],
            "variants": list(variants.items()),
            "undo": self._history.done[-1].title if self._history.done else None,
            "redo": self._history.undone[-1].title if self._history.undone else None,
        }

    def _finding_data(self, finding: Finding, subject: Subject, workspace: Workspace) -> Data:
        drawing, pixels = subject.place_of(finding)
        return {
            "key": finding_key(finding),
            "rule": finding.rule,
            "error": finding.severity is Severity.ERROR,
            "place": self.project.shortened(finding.span),
            "message": self.project.shortened(finding.message),
            "suggestion": self.project.shortened(finding.suggestion or ""),
            "drawing": subject.numbers[drawing] if drawing else None,
            "pixels": pixels,
            "fix": finding.fix.title if finding.fix else None,
            "can_accept": can_accept(workspace, finding),
        }

    def scale(self, name: str, version: str, drawings: Sequence[int], factor: float) -> Data:
        """These drawings, scaled together as the frames of an animation are."""
        from pxl.services.transform.resize import Scaling

        subject = self._seen(name, version)
        chosen = [_numbered(subject, number) for number in drawings]
        distinct = list(dict.fromkeys(chosen))
        if sum(one.size[0] * one.size[1] for one in distinct) > _MOST_SCALED:
            raise PxlError("this is too large to scale as you watch", "run pxl scale, or give a sheet its grid")
        asset = Asset(subject.path, distinct, [Animation(name, [Frame(one, 1) for one in chosen])])
        made = Scaling(factor)(asset)
        return {"losses": [one.message for one in made.findings], **drawings_data(made.frames())}

    def recolor(self, name: str, version: str, colors: Mapping[str, str], variant: str | None) -> Data:
        return {"colors": tried_colors(self.project.open()[0], self._seen(name, version), colors, variant)}

    def _seen(self, name: str, version: str) -> Subject:
        """The art as a view showed it. That is good enough for a preview, even after a broken save."""
        if self._last and self._last[0] == version and self._last[1].path == self.project.path_of(name):
            return self._last[1]
        return self._current(name, version)[0]

    def _current(self, name: str, version: str) -> tuple[Subject, Workspace, Reading]:
        path, (workspace, reading) = self.project.path_of(name), self.project.open()
        subject = open_subject(workspace, path)
        if reading.version() != version:
            raise Outdated(f"{name} has changed since it was shown, and was left as it is")
        return subject, workspace, reading

    def preview(self, name: str, version: str, drawing: int, edits: Sequence[NamePiece | PaintPart]) -> Data:
        """The pixels of one drawing that these edits would take, and which of the edits are needed for that."""
        shown, taken, needed = _numbered(self._seen(name, version), drawing), EMPTY, []
        for index, one in enumerate(edits):
            if not (isinstance(one, NamePiece) and (one.x, one.y) in taken):
                taken = union([taken, *chosen_pixels(shown, one)])
                needed.append(index)
        return {"pixels": taken.points(), "needed": needed}

    def edit(self, name: str, version: str, drawing: int, edits: Sequence[Edit]) -> Data:
        subject, workspace, reading = self._current(name, version)
        chosen = _numbered(subject, drawing)
        if chosen not in subject.pointable and any(isinstance(one, NamePiece | PaintPart) for one in edits):
            raise PxlError("this frame is computed from a sprite", "point at the sprite itself")
        path = subject.home_of(chosen)
        is_named = chosen in subject.pointable and is_source(path) == is_source(subject.path)
        report = edit(workspace, path, edits, sprite=chosen.name if is_named else None)
        return self._save(f"an edit of {name}", report, reading)

    def fix(self, name: str, version: str, keys: Sequence[str]) -> Data:
        findings, workspace, reading = self._chosen_findings(name, version, keys)
        report = fix_findings(workspace, findings)
        made = [one.fix.title for mended in report.data for one in mended.findings if one.fix]
        return self._save(f"a fix in {name}", report, reading, made)

    def accept(self, name: str, version: str, keys: Sequence[str]) -> Data:
        findings, workspace, reading = self._chosen_findings(name, version, keys)
        if not all(can_accept(workspace, finding) for finding in findings):
            raise PxlError("only a warning can be accepted, and only in a project", "pxl init makes one")
        return self._save(f"accepting a finding of {name}", accept_findings(workspace, findings), reading)

    def _chosen_findings(
        self, name: str, version: str, keys: Sequence[str]
    ) -> tuple[list[Finding], Workspace, Reading]:
        subject, workspace, reading = self._current(name, version)
        found = {finding_key(finding): finding for finding in findings_of(workspace, subject.files)}
        if not found.keys() >= set(keys):
            raise Outdated(f"{name} no longer has that finding")
        return [found[key] for key in dict.fromkeys(keys)], workspace, reading

    def keep(self, name: str, version: str, variant: str, colors: Mapping[str, str]) -> Data:
        subject, workspace, reading = self._current(name, version)
        report = Report(None, outputs=[with_variant(workspace, self.project.root, subject, variant, colors)])
        return self._save(f"the variant {quoted(variant)}", report, reading, [f"kept the variant {quoted(variant)}"])

    def _save(self, title: str, report: Report[Any], reading: Reading, news: Sequence[str] = ()) -> Data:
        if report.failed:
            raise_first_error(report.findings)
            raise PxlError.of(report.findings[0])
        if report.outputs:
            self._history.save(title, report.outputs, reading)
        return self._news([*news, *(remark.text for remark in report.remarks)], [one.path for one in report.outputs])

    def undo(self) -> Data:
        step = self._history.undo(self.project.open()[1])
        return self._news([f"undid {step.title}"], list(step.before))

    def redo(self) -> Data:
        step = self._history.redo(self.project.open()[1])
        return self._news([f"redid {step.title}"], list(step.after))

    def _news(self, lines: Sequence[str], saved: Sequence[Path]) -> Data:
        return {"news": list(map(self.project.shortened, lines)), "saved": list(map(self.project.name_of, saved))}


def _numbered(subject: Subject, number: int) -> Drawing:
    if not 0 <= number < len(subject.drawings):
        raise PxlError(f"there is no picture {number} in {subject.path}")
    return subject.drawings[number]


def _first_picture(workspace: Workspace, path: Path) -> Pixels | None:
    if is_source(path):
        module = workspace.open(path)
        if not module.document.pictures:
            return swatch_grid(module.document.palettes.values())
        _, drawn = next(pictures(module))
        return drawn.drawing.pixels if drawn.drawing and drawn.is_whole else None
    image = read_frames(path, workspace.files, options_for(workspace, path, ImageOptions()), hints=False)
    return image.frames[0] if image.frames else None
