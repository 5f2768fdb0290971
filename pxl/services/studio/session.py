"""One run of the studio: each thing that its page can ask for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, PxlError, Span, has_error, quoted, raise_first_error
from pxl.geometry.mask import EMPTY, Mask, union
from pxl.semantics.asset import Asset
from pxl.services.build.targets import Sizing
from pxl.services.check.acceptance import accept_findings, can_accept
from pxl.services.check.fixes import fix_findings
from pxl.services.edit.edits import Edit, NamePiece, PaintPart
from pxl.services.edit.parts import chosen_pixels
from pxl.services.edit.service import Edited, edit
from pxl.services.report import Report
from pxl.services.studio.cards import Cards, files_of
from pxl.services.studio.changes import Changes
from pxl.services.studio.findings import check_files, check_settings, finding_key, notes_on
from pxl.services.studio.history import History, Step
from pxl.services.studio.plain_data import VOCABULARY, Data, drawings_data, picture_data, thumbnail
from pxl.services.studio.previews import built_pictures, sizes_of
from pxl.services.studio.project import Project, Reading
from pxl.services.studio.questions import questions_about
from pxl.services.studio.subject import Subject, open_subject
from pxl.services.studio.variants import as_variant, recipe_of, recipe_to_keep, variants_of, with_variant
from pxl.services.writer import Outdated
from pxl.workspace.discovery import is_source
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

_MOST_PIXELS_FOR_A_COUNT = 1 << 16  # Larger art is not analysed until it is opened.


class Session:
    """One thread uses it at a time.

    A character is named by any of its files. A request about it gives the `version` of the view that it was made from.
    """

    def __init__(self, path: Path) -> None:
        self.project = Project(path)
        self.changes = Changes(self.project)
        self._cards = Cards()
        self._history = History()
        self._last: tuple[str, Subject] | None = None  # With its version.

    # The gallery.

    def overview(self) -> Data:
        project, count = self.project, self.changes.count
        workspace, _ = project.open()
        cards = [
            {
                "title": card.title,
                "folder": project.name_of(card.folder) if project.root in card.folder.parents else "",
                "files": list(map(project.name_of, card.files)),
                "labels": card.label_file and project.name_of(card.label_file),
            }
            for card in self._cards.of(workspace, project.art(project.shown))
        ]
        return {
            "title": workspace.config(project.root / FILE_NAME).get("project", "name", default=project.root.name),
            "cards": cards,
            "findings": list(map(self._finding_data, check_settings(workspace, project.root))),
            "first": project.first,
            "count": count,
            **VOCABULARY,
        }

    def thumbnails(self, names: Sequence[str]) -> Data:
        """None for a file that has no picture, or cannot be read."""
        workspace, _ = self.project.open()
        found: Data = dict.fromkeys(names)
        for name in names:
            with suppress(PxlError):
                found[name] = thumbnail(workspace, self.project.path_of(name))
        return found

    def counts(self, names: Sequence[str]) -> Data:
        """For each character: its findings, the chance of each doubtful guess, and the files that those rest on."""
        counts = {}
        for name in names:
            path = self.project.path_of(name)
            workspace, reading = self.project.open()
            findings = check_files(workspace, files_of(workspace, path)).findings
            questions = []
            with suppress(PxlError):
                questions = questions_about(open_subject(workspace, path, _MOST_PIXELS_FOR_A_COUNT))
            counts[name] = {
                "findings": len(findings),
                "broken": has_error(findings),
                "chances": [question["chance"] for question in questions],
                "reads": list(map(self.project.name_of, reading.contents)),
            }
        return counts

    # Looking at one character.

    def view(self, name: str) -> Data:
        path = self.project.path_of(name)
        workspace, reading = self.project.open()
        try:
            subject = open_subject(workspace, path)
        except PxlError as error:
            subject = Subject([Asset(path, findings=[error.finding(Span.of_file(path))])], files_of(workspace, path))
        version = reading.version()
        is_broken = has_error(subject.assets[0].findings)
        if not is_broken and not self._is_last(path, version):
            self._last = version, subject
        variants = {}
        with suppress(PxlError):  # The overview has this error, among those of the settings.
            variants = variants_of(workspace, subject)
        return {
            "name": name,
            "version": version,
            "broken": is_broken,
            **drawings_data(subject.drawings),
            "first": subject.first_number_in(path),
            "unpointable": [subject.numbers[one] for one in subject.drawings if one not in subject.pointable],
            "clips": [
                [{"drawing": subject.numbers[drawing], "duration": duration} for drawing, duration in clip]
                for clip in subject.clips
            ],
            "swatches": [to_hex(color) for one in subject.assets[0].palettes for color in one.colors.values()],
            "questions": questions_about(subject),
            "sizes": [{"by": size.sizing.by, "built": size.is_built} for size in sizes_of(workspace, subject)],
            "variants": list(variants.items()),
            "findings": self._findings_data(workspace, subject),
            "notes": list(map(self.project.shortened, notes_on(workspace, subject))),
            "undo": self._history.done[-1].title if self._history.done else None,
            "redo": self._history.undone[-1].title if self._history.undone else None,
        }

    def _findings_data(self, workspace: Workspace, subject: Subject) -> list[Data]:
        """The open findings, and then the accepted ones."""
        findings, accepted = list(subject.assets[0].findings), []
        is_broken = has_error(findings)
        if subject.drawings or not is_broken:
            report = check_files(workspace, subject.files)
            findings, accepted = report.findings or (findings if is_broken else []), report.data.accepted
        with_settings = self.project.with_settings(workspace, subject.path)
        described = []
        for index, finding in enumerate([*findings, *accepted]):
            drawing, pixels = subject.place_of(finding)
            is_accepted = index >= len(findings)
            facts = {
                "drawing": subject.numbers[drawing] if drawing else None,
                "pixels": pixels,
                "accepted": is_accepted,
                "fix": finding.fix.title if finding.fix and not is_accepted else None,
                "can_accept": not is_accepted and can_accept(with_settings, finding),
            }
            described.append(self._finding_data(finding) | facts)
        return described

    def _finding_data(self, finding: Finding) -> Data:
        return {
            "key": finding_key(finding),
            "rule": finding.rule,
            "severity": finding.severity,
            "place": self.project.shortened(finding.span),
            "message": self.project.shortened(finding.message),
            "suggestion": self.project.shortened(finding.suggestion or ""),
        }

    def pictures(
        self,
        name: str,
        version: str,
        drawings: Sequence[int],
        size: int | None,
        variant: str | None,
        colors: Mapping[str, str],
    ) -> Data:
        """These drawings as a build will make them. `size` counts in the view's sizes; None is their own."""
        subject = self._seen(name, version)
        workspace, _ = self.project.open()
        config = workspace.config(subject.path)
        sizes = sizes_of(workspace, subject)
        if size is not None and size >= len(sizes):
            raise Outdated(f"{name} no longer has that size")
        sizing = Sizing() if size is None else sizes[size].sizing
        recipe = recipe_of(config, variant, colors)
        tried = as_variant(workspace, config, recipe) if recipe else None
        pictures, losses = built_pictures(workspace, subject, drawings, sizing, tried)
        return {"pictures": list(map(picture_data, pictures)), "losses": losses}

    def preview(self, name: str, version: str, drawing: int, edits: Sequence[NamePiece | PaintPart]) -> Data:
        """The pixels of one drawing that these edits would take."""
        return {"pixels": _needed(self._seen(name, version), drawing, edits)[1].points()}

    def reach(self, name: str, version: str, drawing: int, edits: Sequence[NamePiece | PaintPart]) -> Data:
        """For each drawing, the pixels that these edits would change. They are made for this, and not saved."""
        subject, workspace, _ = self._current(name, version)
        masks: dict[tuple[str, str], list[Mask]] = {}
        for path, frame, mask in _edited(workspace, subject, drawing, edits).data.pixels:
            masks.setdefault((str(path), frame), []).append(mask)
        places = [(drawing.span.source.name, drawing.name) for drawing in subject.drawings]
        return {"pixels": [union(masks.get(place, [])).points() for place in places]}

    def _is_last(self, path: Path, version: str) -> bool:
        return bool(self._last and self._last[0] == version and path in self._last[1].files)

    def _seen(self, name: str, version: str) -> Subject:
        """The art as a view showed it. That is good enough for a preview, even after a broken save."""
        if self._last and self._is_last(self.project.path_of(name), version):
            return self._last[1]
        return self._current(name, version)[0]

    def _current(self, name: str, version: str) -> tuple[Subject, Workspace, Reading]:
        workspace, reading = self.project.open()
        subject = open_subject(workspace, self.project.path_of(name))
        if reading.version() != version:
            raise Outdated(f"{name} has changed since it was shown, and was left as it is")
        return subject, workspace, reading

    # Changing files.

    def edit(self, name: str, version: str, drawing: int, edits: Sequence[Edit]) -> Data:
        subject, workspace, reading = self._current(name, version)
        report = _edited(workspace, subject, drawing, edits)
        return self._save(f"a correction of {subject.numbered(drawing).name}", name, report, reading)

    def fix(self, name: str, version: str, keys: Sequence[str]) -> Data:
        subject, workspace, reading = self._current(name, version)
        report = fix_findings(workspace, _chosen_findings(workspace, subject, keys))
        made = [finding.fix.title for mended in report.data for finding in mended.findings if finding.fix]
        return self._save(f"a fix in {name}", name, report, reading, made)

    def accept(self, name: str, version: str, keys: Sequence[str]) -> Data:
        subject, workspace, reading = self._current(name, version)
        findings = _chosen_findings(workspace, subject, keys)
        with_settings = self.project.with_settings(workspace, subject.path)
        if not all(can_accept(with_settings, finding) for finding in findings):
            raise PxlError("only a warning can be accepted")
        report = accept_findings(with_settings, findings)
        report.outputs += self.project.first_settings(workspace, subject.path)
        return self._save(f"accepting a finding of {name}", name, report, reading)

    def keep(
        self,
        name: str,
        version: str,
        variant: str,
        colors: Mapping[str, str],
        based_on: str | None = None,
        also: Sequence[str] = (),
        replace: bool = False,
    ) -> Data:
        """Keep the variant `based_on`, with `colors` on top, for this character and for the files `also`."""
        subject, workspace, reading = self._current(name, version)
        workspace = self.project.with_settings(workspace, subject.path)
        config = workspace.config(subject.path)
        others = [path for path in map(self.project.path_of, also) if workspace.config(path) is config]
        files = list(dict.fromkeys([*subject.files, *others]))
        recipe = recipe_to_keep(workspace, subject, variant, based_on, colors)
        other_art = set(self.project.art(self.project.root)) - set(files)
        output = with_variant(workspace, variant, recipe, files, other_art, may_replace=replace, is_for_many=bool(also))
        title = f"the variant {quoted(variant)}"
        return self._save(title, name, Report(None, outputs=[output]), reading, [f"kept {title}"])

    def _save(self, title: str, name: str, report: Report[Any], reading: Reading, news: Sequence[str] = ()) -> Data:
        if report.failed:
            raise_first_error(report.findings)
            raise PxlError.of(report.findings[0])
        if report.outputs:
            self._history.save(title, name, report.outputs, reading)
        lines = [*news, *(remark.text for remark in report.remarks)]
        return self._news(lines, [output.path for output in report.outputs])

    def undo(self) -> Data:
        return self._taken_back("undid", *self._history.undo(self.project.open()[1]))

    def redo(self) -> Data:
        return self._taken_back("redid", *self._history.redo(self.project.open()[1]))

    def _taken_back(self, verb: str, step: Step, refusals: Sequence[Outdated]) -> Data:
        lines = [f"{verb} {step.title}", *dict.fromkeys(map(str, refusals))]
        return self._news(lines, list(step.before)) | {"open": step.name}

    def _news(self, lines: Sequence[str], saved: Sequence[Path]) -> Data:
        return {"news": list(map(self.project.shortened, lines)), "saved": list(map(self.project.name_of, saved))}


def _needed(subject: Subject, number: int, edits: Sequence[Edit]) -> tuple[list[Edit], Mask]:
    """A stroke points at one piece many times. Returns the edits without those repeats, and the pixels they take."""
    needed, taken = [], EMPTY
    for one_edit in edits:
        if isinstance(one_edit, NamePiece) and (one_edit.x, one_edit.y) in taken:
            continue
        needed.append(one_edit)
        if isinstance(one_edit, NamePiece | PaintPart):
            taken = union([taken, *chosen_pixels(subject.numbered(number), one_edit)])
    return needed, taken


def _edited(workspace: Workspace, subject: Subject, number: int, edits: Sequence[Edit]) -> Report[Edited]:
    drawing = subject.numbered(number)
    needed, taken = _needed(subject, number, edits)
    if taken and drawing not in subject.pointable:
        raise PxlError("this frame is computed from a sprite", "point at the sprite itself")
    path = subject.home_of(drawing)
    is_named = drawing in subject.pointable and is_source(path) == is_source(subject.path)
    return edit(workspace, path, needed, sprite=drawing.name if is_named else None)


def _chosen_findings(workspace: Workspace, subject: Subject, keys: Sequence[str]) -> list[Finding]:
    found = {finding_key(finding): finding for finding in check_files(workspace, subject.files).findings}
    if not found.keys() >= set(keys):
        raise Outdated(f"{subject.path} no longer has that finding")
    return [found[key] for key in dict.fromkeys(keys)]
