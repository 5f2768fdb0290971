"""One run of the studio: each thing that its page can ask for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace as with_fields

from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, PxlError, Span, has_error, quoted, raise_first_error
from pxl.geometry.mask import EMPTY, Mask, union
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.build.targets import Sizing
from pxl.services.check.fixes import fix_findings
from pxl.services.check.settling import accept_findings, can_accept
from pxl.services.edit.edits import Edit, NameOutlined, NamePiece, PaintPart, Pointing
from pxl.services.edit.parts import chosen_pixels
from pxl.services.edit.service import Edited, edit
from pxl.services.report import Report
from pxl.services.studio.cards import Cards, files_of
from pxl.services.studio.changes import Changes
from pxl.services.studio.findings import check_files, check_settings, finding_key, notes_on
from pxl.services.studio.history import History, Step, in_turn
from pxl.services.studio.open_character import OpenCharacter, open_character
from pxl.services.studio.plain_data import VOCABULARY, Data, drawings_data, picture_data, thumbnail
from pxl.services.studio.previews import built_pictures, sizes_of
from pxl.services.studio.project import FilesRead, Project
from pxl.services.studio.questions import questions_about
from pxl.services.studio.variants import as_variant, recipe_of, recipe_to_keep, variants_of, with_variant
from pxl.services.writer import Outdated
from pxl.workspace.discovery import is_source
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

_MAX_PIXELS_FOR_COUNTS = 1 << 16  # Larger art is not analysed until it is opened.
_NO_PART = "unchosen"  # Pixels are outlined before their part is known, so this stands in for it.

# The server checks each request against the annotations of the Session's methods, and so against these limits.
_SEVERAL = Meta(min_length=1, max_length=1024)
_Names = Annotated[Sequence[str], Meta(max_length=100)]
_FindingIds = Annotated[Sequence[str], _SEVERAL]
_Pointings = Annotated[Sequence[NamePiece | PaintPart], _SEVERAL]


class Session:
    """The state of one running studio. Only one thread may use it at a time.

    A request names a character by any of its files, and gives the `version` that `view` last returned for it.
    """

    def __init__(self, path: Path) -> None:
        self.project = Project(path)
        self.changes = Changes(self.project)
        self._cards = Cards()
        self._history = History(self.project)
        self._last_viewed: OpenCharacter | None = None

    # The gallery.

    def overview(self) -> Data:
        """Return the gallery: a card for each character, and the findings of the project's settings."""
        project = self.project
        change_count = self.changes.count  # This is read first, so that a change during this request is not missed.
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
            "first": project.file_to_open_first,
            "count": change_count,
            **VOCABULARY,
        }

    def thumbnails(self, names: _Names) -> Data:
        """Return a data URL for each file, or None for a file that has no picture or cannot be read."""
        workspace, _ = self.project.open()
        found: Data = dict.fromkeys(names)
        for name in names:
            with suppress(PxlError):
                found[name] = thumbnail(workspace, self.project.path_of(name))
        return found

    def counts(self, names: _Names) -> Data:
        """For each character, return its number of findings, the chance of each doubtful guess, and the files read."""
        counts = {}
        for name in names:
            path = self.project.path_of(name)
            workspace, files_read = self.project.open()
            findings = check_files(workspace, files_of(workspace, path)).findings
            questions = []
            with suppress(PxlError):
                questions = questions_about(open_character(workspace, path, _MAX_PIXELS_FOR_COUNTS))
            counts[name] = {
                "findings": len(findings),
                "broken": has_error(findings),
                "chances": [question["chance"] for question in questions],
                "reads": list(map(self.project.name_of, files_read.contents)),
            }
        return counts

    # Looking at one character.

    def view(self, name: str) -> Data:
        """Return all that the page shows of one character. One that cannot be read is shown with only its error."""
        path = self.project.path_of(name)
        workspace, files_read = self.project.open()
        try:
            character = open_character(workspace, path)
        except PxlError as error:
            empty_asset = Asset(path, findings=[error.finding(Span.of_file(path))])
            character = OpenCharacter([empty_asset], files_of(workspace, path))
        character.version = files_read.version()
        is_broken = has_error(character.assets[0].findings)
        # If nothing has changed, the earlier object is kept for its cached previews.
        if not is_broken and not self._still_viewed(path, character.version):
            self._last_viewed = character
        variants = {}
        with suppress(PxlError):  # The overview reports errors in the settings.
            variants = variants_of(workspace, character)
        names = list(map(self.project.name_of, character.files))
        return {
            "name": name,
            "version": character.version,
            "broken": is_broken,
            **drawings_data(character.drawings),
            "first": character.first_drawing_number(path),
            "unpointable": [
                number for drawing, number in character.numbers.items() if drawing not in character.editable_drawings
            ],
            "clips": [
                [{"drawing": character.numbers[drawing], "duration": duration} for drawing, duration in clip]
                for clip in character.clips
            ],
            "swatches": [
                to_hex(color) for palette in character.assets[0].palettes for color in palette.colors.values()
            ],
            "questions": questions_about(character),
            "sizes": [{"by": sizing.by, "built": is_built} for sizing, is_built in sizes_of(workspace, character)],
            "variants": list(variants.items()),
            "findings": self._findings_data(workspace, character),
            "notes": list(map(self.project.shortened, notes_on(workspace, character))),
            "undo": next((step.title for step in in_turn(self._history.done, names)), None),
            "redo": next((step.title for step in in_turn(self._history.undone, names)), None),
        }

    def _findings_data(self, workspace: Workspace, character: OpenCharacter) -> list[Data]:
        """Describe the character's open findings, and then its accepted findings."""
        load_findings = list(character.assets[0].findings)
        is_broken = has_error(load_findings)
        findings, accepted = [], []
        if character.drawings or not is_broken:  # There is nothing to check if an error has left no drawing.
            report = check_files(workspace, character.files)
            findings, accepted = report.findings, report.data.accepted
        if is_broken and not findings:  # The checks did not run, or do not cover these files.
            findings = load_findings
        with_settings = self.project.with_settings(workspace, character.path)
        described = []
        for index, finding in enumerate([*findings, *accepted]):
            drawing, pixels = character.place_of(finding)
            is_accepted = index >= len(findings)
            facts = {
                "drawing": character.numbers[drawing] if drawing else None,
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
        drawings: Annotated[Sequence[int], Meta(min_length=1)],
        size: Annotated[int, Meta(ge=0)] | None = None,
        variant: str | None = None,
        colors: Mapping[str, str] = {},
    ) -> Data:
        """Return these drawings as a build would make them. `size` indexes the view's sizes; None is full size."""
        character = self._as_viewed(name, version)
        workspace, _ = self.project.open()
        config = workspace.config(character.path)
        sizes = [sizing for sizing, _ in sizes_of(workspace, character)]
        if size is not None and size >= len(sizes):
            raise Outdated(f"{name} no longer has that size")
        sizing = Sizing() if size is None else sizes[size]
        recipe = recipe_of(config, variant, colors)
        trial_variant = as_variant(workspace, config, recipe) if recipe else None
        pictures, losses = built_pictures(workspace, character, drawings, sizing, trial_variant)
        return {"pictures": list(map(picture_data, pictures)), "losses": losses}

    def preview(self, name: str, version: str, drawing: int, edits: _Pointings) -> Data:
        """Return the pixels of one drawing that these edits would select."""
        masks = _outlined(self._as_viewed(name, version).numbered(drawing), edits)
        return {"pixels": union(masks).points()}

    def reach(self, name: str, version: str, drawing: int, edits: _Pointings, spreads: bool = True) -> Data:
        """Return the pixels that these edits would change in each drawing. Nothing is saved."""
        character, workspace, _ = self._open_unchanged(name, version)
        masks: dict[tuple[str, str], list[Mask]] = {}
        outlined = NameOutlined(_outlined(character.numbered(drawing), edits), _NO_PART, spreads)
        edited = _apply_edits(workspace, character, drawing, [outlined]).data
        for path, frame, mask in edited.pixels:
            masks.setdefault((str(path), frame), []).append(mask)
        files_and_frames = [(shown.span.source.name, shown.name) for shown in character.drawings]
        return {"pixels": [union(masks.get(key, [])).points() for key in files_and_frames]}

    def _still_viewed(self, path: Path, version: str) -> OpenCharacter | None:
        """Return the character that was last shown, if it has this file and this version."""
        last = self._last_viewed
        return last if last and last.version == version and path in last.files else None

    def _as_viewed(self, name: str, version: str) -> OpenCharacter:
        """Return the character as the page shows it. This serves for previews even after a save has broken its file."""
        character = self._still_viewed(self.project.path_of(name), version)
        if not character:
            character, _, _ = self._open_unchanged(name, version)
        return character

    def _open_unchanged(self, name: str, version: str) -> tuple[OpenCharacter, Workspace, FilesRead]:
        """Read the character from disk. Raise Outdated if it has changed since the page was given `version`."""
        workspace, files_read = self.project.open()
        character = open_character(workspace, self.project.path_of(name))
        if files_read.version() != version:
            raise Outdated(f"{name} has changed since it was shown, and was left as it is")
        return character, workspace, files_read

    # Changing files.

    def edit(self, name: str, version: str, drawing: int, edits: Annotated[Sequence[Edit], _SEVERAL]) -> Data:
        character, workspace, files_read = self._open_unchanged(name, version)
        report = _apply_edits(workspace, character, drawing, edits)
        return self._save(f"a correction of {character.numbered(drawing).name}", name, report, files_read)

    def name_outlined(
        self, name: str, version: str, drawing: int, edits: _Pointings, part: str, spreads: bool = True
    ) -> Data:
        """Give `part` exactly the pixels that `reach` returns for these edits."""
        character, workspace, files_read = self._open_unchanged(name, version)
        shown = character.numbered(drawing)
        report = _apply_edits(workspace, character, drawing, [NameOutlined(_outlined(shown, edits), part, spreads)])
        return self._save(f"a correction of {shown.name}", name, report, files_read)

    def fix(self, name: str, version: str, keys: _FindingIds) -> Data:
        character, workspace, files_read = self._open_unchanged(name, version)
        report = fix_findings(workspace, _chosen_findings(workspace, character, keys))
        fixed = [finding for mended in report.data for finding in mended.findings]
        fix_titles = [finding.fix.title for finding in fixed if finding.fix]
        return self._save(f"a fix in {name}", name, report, files_read, fix_titles)

    def accept(self, name: str, version: str, keys: _FindingIds) -> Data:
        character, workspace, files_read = self._open_unchanged(name, version)
        findings = _chosen_findings(workspace, character, keys)
        with_settings = self.project.with_settings(workspace, character.path)
        if not all(can_accept(with_settings, finding) for finding in findings):
            raise PxlError("only a warning can be accepted")
        report = accept_findings(with_settings, findings)
        report.outputs += self.project.first_settings(workspace, character.path)
        return self._save(f"accepting a finding of {name}", name, report, files_read)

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
        character, workspace, files_read = self._open_unchanged(name, version)
        workspace = self.project.with_settings(workspace, character.path)
        config = workspace.config(character.path)
        also_in_project = [path for path in map(self.project.path_of, also) if workspace.config(path) is config]
        files = list(dict.fromkeys([*character.files, *also_in_project]))
        recipe = recipe_to_keep(workspace, character, variant, based_on, colors)
        other_art = set(self.project.art(self.project.root)) - set(files)
        output = with_variant(workspace, variant, recipe, files, other_art, may_replace=replace, is_for_many=bool(also))
        title = f"the variant {quoted(variant)}"
        return self._save(title, name, Report(None, outputs=[output]), files_read, news=[f"kept {title}"])

    def _save(
        self, title: str, name: str, report: Report[Any], files_read: FilesRead, news: Sequence[str] = ()
    ) -> Data:
        """Write the report's outputs as one step that can be undone, and return the messages for the page."""
        if report.failed:
            raise_first_error(report.findings)
            raise PxlError.of(report.findings[0])  # A warning stopped the work.
        if report.outputs:
            self._history.save(title, name, report.outputs, files_read)
        lines = [*news, *(remark.text for remark in report.remarks)]
        return self._news(lines, [output.path for output in report.outputs])

    def undo(self, files: Sequence[str] = ()) -> Data:
        """Undo the last step of the character that has these files, or else the last step of any."""
        return self._reverted("undid", *self._history.undo(files))

    def redo(self, files: Sequence[str] = ()) -> Data:
        return self._reverted("redid", *self._history.redo(files))

    def _reverted(self, verb: str, step: Step, refusals: Sequence[Outdated]) -> Data:
        lines = [f"{verb} {step.title}", *dict.fromkeys(map(str, refusals))]
        return self._news(lines, saved=list(step.before.keys())) | {"open": step.name}

    def _news(self, lines: Sequence[str], saved: Sequence[Path]) -> Data:
        return {"news": list(map(self.project.shortened, lines)), "saved": list(map(self.project.name_of, saved))}


def _outlined(drawing: Drawing, edits: Sequence[NamePiece | PaintPart]) -> list[Mask]:
    """Return the pixels that the edits point at, whatever their part: one mask, or a piece and its mirror image."""
    choices: list[list[Mask]] = []
    selected = EMPTY
    for pointing in edits:
        if isinstance(pointing, NamePiece) and pointing.point in selected:
            continue  # A stroke points at one piece many times.
        choices.append(chosen_pixels(drawing, with_fields(pointing, part=_NO_PART)))
        selected = union([selected, *choices[-1]])
    if all(len(choice) == 2 for choice in choices):
        return [union(side) for side in zip(*choices)]  # These are all the left pieces, and all the right ones.
    return [selected]


def _apply_edits(
    workspace: Workspace, character: OpenCharacter, number: int, edits: Sequence[Edit | NameOutlined]
) -> Report[Edited]:
    drawing = character.numbered(number)
    is_pointing = any(isinstance(next_edit, Pointing) for next_edit in edits)
    if is_pointing and drawing not in character.editable_drawings:
        raise PxlError("this frame is computed from a sprite", "point at the sprite itself")
    path = character.home_of(drawing)
    # The edit is limited to this sprite only if the edited file knows it by the drawing's name.
    is_named = drawing in character.editable_drawings and is_source(path) == is_source(character.path)
    return edit(workspace, path, edits, sprite=drawing.name if is_named else None)


def _chosen_findings(workspace: Workspace, character: OpenCharacter, keys: Sequence[str]) -> list[Finding]:
    found = {finding_key(finding): finding for finding in check_files(workspace, character.files).findings}
    if any(key not in found for key in keys):
        raise Outdated(f"{character.path} no longer has that finding")
    return [found[key] for key in dict.fromkeys(keys)]
