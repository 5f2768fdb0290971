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

_MAX_PIXELS_FOR_COUNTS = 1 << 16  # Larger art is not analysed until it is opened.


class Session:
    """The state of one running studio. Only one thread may use it at a time.

    A request names a character by any of its files, and gives the `version` of the view that the page is showing.
    """

    def __init__(self, path: Path) -> None:
        self.project = Project(path)
        self.changes = Changes(self.project)
        self._cards = Cards()
        self._history = History()
        self._last_viewed: tuple[str, Subject] | None = None  # The last character viewed, after its version.

    # The gallery.

    def overview(self) -> Data:
        """Return the gallery: a card for each character, and the findings of the project's settings."""
        project = self.project
        count = self.changes.count  # This is read first, so that a change during this request is not missed.
        workspace, _ = project.open()
        cards = [
            {
                "title": card.title,
                "folder": project.name_of(card.folder) if project.root in card.folder.parents else "",
                "files": list(map(project.name_of, card.files)),
                "labels": project.name_of(card.label_file) if card.label_file else None,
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
        """Return a data URL for each file, or None for a file that has no picture or cannot be read."""
        workspace, _ = self.project.open()
        found: Data = dict.fromkeys(names)
        for name in names:
            with suppress(PxlError):
                found[name] = thumbnail(workspace, self.project.path_of(name))
        return found

    def counts(self, names: Sequence[str]) -> Data:
        """For each character, return its number of findings, the chance of each doubtful guess, and the files read."""
        counts = {}
        for name in names:
            path = self.project.path_of(name)
            workspace, reading = self.project.open()
            findings = check_files(workspace, files_of(workspace, path)).findings
            questions = []
            with suppress(PxlError):
                questions = questions_about(open_subject(workspace, path, _MAX_PIXELS_FOR_COUNTS))
            counts[name] = {
                "findings": len(findings),
                "broken": has_error(findings),
                "chances": [question["chance"] for question in questions],
                "reads": list(map(self.project.name_of, reading.contents)),
            }
        return counts

    # Looking at one character.

    def view(self, name: str) -> Data:
        """Return all that the page shows of one character. One that cannot be read is shown with only its error."""
        path = self.project.path_of(name)
        workspace, reading = self.project.open()
        try:
            subject = open_subject(workspace, path)
        except PxlError as error:
            empty_asset = Asset(path, findings=[error.finding(Span.of_file(path))])
            subject = Subject([empty_asset], files_of(workspace, path))
        version = reading.version()
        is_broken = has_error(subject.assets[0].findings)
        if not is_broken and not self._is_last_viewed(path, version):
            self._last_viewed = version, subject
        variants = {}
        with suppress(PxlError):  # The overview reports errors in the settings.
            variants = variants_of(workspace, subject)
        return {
            "name": name,
            "version": version,
            "broken": is_broken,
            **drawings_data(subject.drawings),
            "first": subject.first_number_in(path),
            "unpointable": [number for drawing, number in subject.numbers.items() if drawing not in subject.pointable],
            "clips": [
                [{"drawing": subject.numbers[drawing], "duration": duration} for drawing, duration in clip]
                for clip in subject.clips
            ],
            "swatches": [to_hex(color) for palette in subject.assets[0].palettes for color in palette.colors.values()],
            "questions": questions_about(subject),
            "sizes": [{"by": size.sizing.by, "built": size.is_built} for size in sizes_of(workspace, subject)],
            "variants": list(variants.items()),
            "findings": self._findings_data(workspace, subject),
            "notes": list(map(self.project.shortened, notes_on(workspace, subject))),
            "undo": self._history.done[-1].title if self._history.done else None,
            "redo": self._history.undone[-1].title if self._history.undone else None,
        }

    def _findings_data(self, workspace: Workspace, subject: Subject) -> list[Data]:
        """Describe the character's open findings, and then its accepted findings."""
        load_findings = list(subject.assets[0].findings)
        is_broken = has_error(load_findings)
        findings = []
        accepted = []
        if subject.drawings or not is_broken:
            report = check_files(workspace, subject.files)
            findings = report.findings
            accepted = report.data.accepted
        if is_broken and not findings:
            findings = load_findings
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
        """Return these drawings as a build would make them. `size` indexes the view's sizes; None is full size."""
        subject = self._as_viewed(name, version)
        workspace, _ = self.project.open()
        config = workspace.config(subject.path)
        sizes = sizes_of(workspace, subject)
        if size is not None and size >= len(sizes):
            raise Outdated(f"{name} no longer has that size")
        sizing = Sizing() if size is None else sizes[size].sizing
        recipe = recipe_of(config, variant, colors)
        trial_variant = as_variant(workspace, config, recipe) if recipe else None
        pictures, losses = built_pictures(workspace, subject, drawings, sizing, trial_variant)
        return {"pictures": list(map(picture_data, pictures)), "losses": losses}

    def preview(self, name: str, version: str, drawing: int, edits: Sequence[NamePiece | PaintPart]) -> Data:
        """Return the pixels of one drawing that these edits would select."""
        _, selected = _without_repeats(self._as_viewed(name, version), drawing, edits)
        return {"pixels": selected.points()}

    def reach(self, name: str, version: str, drawing: int, edits: Sequence[NamePiece | PaintPart]) -> Data:
        """Return the pixels that these edits would change in each drawing. Nothing is saved."""
        subject, workspace, _ = self._open_unchanged(name, version)
        masks: dict[tuple[str, str], list[Mask]] = {}
        for path, frame, mask in _apply_edits(workspace, subject, drawing, edits).data.pixels:
            masks.setdefault((str(path), frame), []).append(mask)
        places = [(drawing.span.source.name, drawing.name) for drawing in subject.drawings]
        return {"pixels": [union(masks.get(place, [])).points() for place in places]}

    def _is_last_viewed(self, path: Path, version: str) -> bool:
        if not self._last_viewed:
            return False
        last_version, last_subject = self._last_viewed
        return version == last_version and path in last_subject.files

    def _as_viewed(self, name: str, version: str) -> Subject:
        """Return the character as the page shows it. This serves for previews even after a save has broken its file."""
        if self._last_viewed and self._is_last_viewed(self.project.path_of(name), version):
            return self._last_viewed[1]
        return self._open_unchanged(name, version)[0]

    def _open_unchanged(self, name: str, version: str) -> tuple[Subject, Workspace, Reading]:
        """Read the character from disk. Raise Outdated if it has changed since the page was given `version`."""
        workspace, reading = self.project.open()
        subject = open_subject(workspace, self.project.path_of(name))
        if reading.version() != version:
            raise Outdated(f"{name} has changed since it was shown, and was left as it is")
        return subject, workspace, reading

    # Changing files.

    def edit(self, name: str, version: str, drawing: int, edits: Sequence[Edit]) -> Data:
        subject, workspace, reading = self._open_unchanged(name, version)
        report = _apply_edits(workspace, subject, drawing, edits)
        return self._save(f"a correction of {subject.numbered(drawing).name}", name, report, reading)

    def fix(self, name: str, version: str, keys: Sequence[str]) -> Data:
        subject, workspace, reading = self._open_unchanged(name, version)
        report = fix_findings(workspace, _chosen_findings(workspace, subject, keys))
        fixed = [finding for mended in report.data for finding in mended.findings]
        fix_titles = [finding.fix.title for finding in fixed if finding.fix]
        return self._save(f"a fix in {name}", name, report, reading, fix_titles)

    def accept(self, name: str, version: str, keys: Sequence[str]) -> Data:
        subject, workspace, reading = self._open_unchanged(name, version)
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
        """Save `variant` in pxl.toml as `based_on` plus `colors`. It applies to this character and the files `also`."""
        subject, workspace, reading = self._open_unchanged(name, version)
        workspace = self.project.with_settings(workspace, subject.path)
        config = workspace.config(subject.path)
        also_in_project = [path for path in map(self.project.path_of, also) if workspace.config(path) is config]
        files = list(dict.fromkeys([*subject.files, *also_in_project]))
        recipe = recipe_to_keep(workspace, subject, variant, based_on, colors)
        other_art = set(self.project.art(self.project.root)) - set(files)
        output = with_variant(workspace, variant, recipe, files, other_art, may_replace=replace, is_for_many=bool(also))
        title = f"the variant {quoted(variant)}"
        return self._save(title, name, Report(None, outputs=[output]), reading, [f"kept {title}"])

    def _save(self, title: str, name: str, report: Report[Any], reading: Reading, news: Sequence[str] = ()) -> Data:
        """Write the report's outputs as one step that can be undone, and return the messages for the page."""
        if report.failed:
            raise_first_error(report.findings)
            raise PxlError.of(report.findings[0])
        if report.outputs:
            self._history.save(title, name, report.outputs, reading)
        lines = [*news, *(remark.text for remark in report.remarks)]
        return self._news(lines, [output.path for output in report.outputs])

    def undo(self) -> Data:
        return self._reverted("undid", *self._history.undo(self.project.open()[1]))

    def redo(self) -> Data:
        return self._reverted("redid", *self._history.redo(self.project.open()[1]))

    def _reverted(self, verb: str, step: Step, refusals: Sequence[Outdated]) -> Data:
        lines = [f"{verb} {step.title}", *dict.fromkeys(map(str, refusals))]
        return self._news(lines, list(step.before)) | {"open": step.name}

    def _news(self, lines: Sequence[str], saved: Sequence[Path]) -> Data:
        return {"news": list(map(self.project.shortened, lines)), "saved": list(map(self.project.name_of, saved))}


def _without_repeats(subject: Subject, number: int, edits: Sequence[Edit]) -> tuple[list[Edit], Mask]:
    """Drop the edits that point at pixels already selected, as a stroke does many times. Also return the selection."""
    needed = []
    selected = EMPTY
    for next_edit in edits:
        if isinstance(next_edit, NamePiece) and (next_edit.x, next_edit.y) in selected:
            continue
        needed.append(next_edit)
        if isinstance(next_edit, NamePiece | PaintPart):
            selected = union([selected, *chosen_pixels(subject.numbered(number), next_edit)])
    return needed, selected


def _apply_edits(workspace: Workspace, subject: Subject, number: int, edits: Sequence[Edit]) -> Report[Edited]:
    drawing = subject.numbered(number)
    needed, selected = _without_repeats(subject, number, edits)
    if selected and drawing not in subject.pointable:
        raise PxlError("this frame is computed from a sprite", "point at the sprite itself")
    path = subject.home_of(drawing)
    is_named = drawing in subject.pointable and is_source(path) == is_source(subject.path)
    return edit(workspace, path, needed, sprite=drawing.name if is_named else None)


def _chosen_findings(workspace: Workspace, subject: Subject, keys: Sequence[str]) -> list[Finding]:
    found = {finding_key(finding): finding for finding in check_files(workspace, subject.files).findings}
    if not found.keys() >= set(keys):
        raise Outdated(f"{subject.path} no longer has that finding")
    return [found[key] for key in dict.fromkeys(keys)]
