"""Checking many files: the work of `pxl validate`."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pxl.diagnostics import STDIN, Finding, PxlError, Severity, Span, counted, has_error
from pxl.formats.files import decode
from pxl.formats.images import IMAGE_SUFFIXES, pixels_of
from pxl.formats.palette_files import PALETTE_ONLY_SUFFIXES
from pxl.formats.png import encode_png
from pxl.progress import Progress
from pxl.replay import is_replay
from pxl.resolve.module import Module
from pxl.rules.registry import RULES, Rule
from pxl.rules.selection import Selection, find_rule
from pxl.rules.unused_token import unused_token
from pxl.semantics.asset import Asset
from pxl.services.batch import Run
from pxl.services.check.baseline import split_accepted
from pxl.services.check.baseline_file import BASELINE_NAME
from pxl.services.check.build_settings import broken_animations, misfit_maps, unmatched_settings
from pxl.services.check.change import Change, open_change
from pxl.services.check.inspection import Checked, Inspection, distinct
from pxl.services.check.name_clashes import name_clashes
from pxl.services.check.scope import changed_scope, named_scope, project_files
from pxl.services.check.stale_sources import stale_sources
from pxl.services.check.stale_swaps import stale_swaps
from pxl.services.report import Report
from pxl.services.touchup.staleness import stale_touchups, touchups_beside
from pxl.workspace.discovery import (
    Input,
    RealPaths,
    is_label_file,
    is_touchup,
)
from pxl.workspace.files import Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import IN_MEMORY
from pxl.workspace.maps import art_of
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workers import in_order
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.services.check.image_files import ImageFile, ImageReader

    Opened = Module | ImageFile | PxlError

_READ_AHEAD = 50_000  # Characters of source, or pixels.


@dataclass
class Checker:
    workspace: Workspace
    selection: Selection
    images: ImageOptions = field(default_factory=ImageOptions)
    use_baseline: bool = True
    change: Change | None = None  # Only what this affects is checked. The workspace must be on its files.

    def __post_init__(self) -> None:
        self._selections: dict[Selection, Selection] = {}
        self.names_of: dict[str, list[Path]] = {}  # By its real path, the names by which a file is being checked.

    def of_change(self, since: str | None, folder: Path = Path()) -> "Checker":
        """One that checks what has changed since a revision, or with None what is staged."""
        change = open_change(since, folder)
        return replace(self, workspace=self.workspace.over(change.files), change=change)

    def selection_for(self, path: Path) -> Selection:
        project = self.workspace.config(path).selection
        if project not in self._selections:
            self._selections[project] = self.selection.under(project)
        return self._selections[project]

    def __call__(self, path: Path, text: str | None = None) -> Report[Checked]:
        reader = self._image_reader()
        return self._check(path, self._open(path, reader, text), reader)

    def _image_reader(self) -> "Callable[[], ImageReader]":
        """One for each batch, made at its first image, so that checking source loads no image library."""

        @cache
        def reader() -> "ImageReader":
            from pxl.services.check.image_files import ImageReader

            return ImageReader(self.workspace, self.images, self.names_of)

        return reader

    def together(self, paths: Sequence[Path]) -> Report[Checked]:
        """Read some files, then check them: a fifth quicker than by turns, as each step's code stays in the cache."""
        report, reader = Report(Checked()), self._image_reader()
        waiting: list[tuple[Path, Opened]] = []
        size = 0
        for number, path in enumerate(paths, 1):
            opened = self._open(path, reader)
            waiting.append((path, opened))
            size += _size_of(opened)
            if size >= _READ_AHEAD or number == len(paths):
                while waiting:
                    _add(report, self._check(*waiting.pop(0), reader))
                size = 0
        return report

    def _open(self, path: Path, reader: "Callable[[], ImageReader]", text: str | None = None) -> "Opened":
        try:
            if is_label_file(path) and text is None:
                self.workspace.label_files.open(path)
            is_artwork = path.suffix.lower() in (*IMAGE_SUFFIXES, ".jpg", ".jpeg") or is_replay(path)
            return reader().read(path) if is_artwork else self.workspace.open(path, text)
        except PxlError as error:
            return error

    def _check(self, path: Path, opened: "Opened", reader: "Callable[[], ImageReader]") -> Report[Checked]:
        inspection = Inspection(self.selection_for(path))
        try:
            if isinstance(opened, PxlError):
                raise opened
            if not isinstance(opened, Module):
                from pxl.services.check.artwork import check_artwork

                check_artwork(opened, reader(), inspection, self.change)
            elif is_label_file(path):
                inspection.check_labels(opened)
            else:
                for _ in inspection.check_source(opened):
                    pass
        except PxlError as error:
            inspection.findings.append(error.finding(Span.of_file(path)))
        return inspection.report()

    def covered(self, inputs: Iterable[Input], checked: Checked) -> list[Path]:
        """The files to check. The images that are left out are counted in `checked`."""
        paths = []
        for file in inputs:
            is_image = file.path.suffix.lower() in IMAGE_SUFFIXES
            if self.workspace.config(file.path).excludes(file.path):
                checked.excluded += is_image
            elif is_image and not self._is_asked_for(file):
                checked.no_rules += 1
            elif file.path.name not in (FILE_NAME, BASELINE_NAME) and not self._is_palette_file(file.path):
                paths.append(file.path)
        return paths

    def _is_palette_file(self, path: Path) -> bool:
        """A hook is handed these for the sake of the images that use them."""
        return path.suffix.lower() in PALETTE_ONLY_SUFFIXES and bool(self.workspace.config(path).root)

    def _is_asked_for(self, image: Input) -> bool:
        """A project may hold screenshots too, so without `recommended` an image must be listed, or named."""
        config = self.workspace.config(image.path)
        if self.selection_for(image.path).covers_all_images or self.images.palette or config.artwork(image.path):
            return True
        if self.workspace.label_files.mentioning(image.path):
            return True
        return image.is_named and not config.get("artwork")

    def finished(self, report: Report[Checked], roots: Iterable[Path] = ()) -> Report[Checked]:
        """Add what only the whole run can tell, and take out what the projects' baselines hold."""
        for (name, _), (palette, drawn) in report.data.usage.items():
            report.findings += self.selection_for(Path(name)).sifted(unused_token(palette, drawn))
        report.findings = distinct(report.findings)
        if self.use_baseline:
            report.findings, report.data.accepted = split_accepted(report.findings, self.workspace, roots)
        return report


def check_paths(
    checker: Checker,
    paths: Sequence[Path],
    jobs: int | None = 1,
    piped: bytes | None = None,
    progress: Progress = Run.progress,
) -> Report[Checked]:
    """`piped` is source from standard input, which belongs to the project of the current folder."""
    workspace, report = checker.workspace, Report(Checked())
    piped_text = None if piped is None else decode(piped, STDIN)
    change = checker.change
    if change and change.paths is not None:
        scope = changed_scope(workspace, paths, change, report.findings)
    else:
        scope = named_scope(workspace, paths, report.findings)
    report.remarks += change.remarks if change else []
    inputs, roots = scope.inputs, scope.roots
    if piped_text is not None and (root := workspace.config(STDIN).root):
        roots = [*roots, root]
    wanted = [file.path for file in inputs if not workspace.config(file.path).excludes(file.path)]
    report.findings += misfit_maps(workspace, wanted)
    inputs = [file for file in inputs if not art_of(workspace, file.path)]
    for root in roots:
        config = workspace.config(root / FILE_NAME)
        findings = list(config.findings)
        if root in scope.surveyed and not has_error(findings):
            findings += unmatched_settings(workspace, config, project_files(workspace, root))
        if not has_error(findings):
            findings += name_clashes(workspace, config, wanted)
        report.findings += checker.selection_for(root / FILE_NAME).sifted(findings)
    files = checker.covered([file for file in inputs if not is_touchup(file.path)], report.data)
    real_path = RealPaths()
    for path in files:
        checker.names_of.setdefault(real_path(path), []).append(path)
    if piped_text is not None:
        _add(report, checker(STDIN, piped_text))
    step = min(50, len(files) // 40 + 1)
    groups = [files[start : start + step] for start in range(0, len(files), step)]
    for part in progress(in_order(checker.together, groups, jobs, worth=150 // step), len(groups)):
        _add(report, part)
    for finding in broken_animations(workspace, files, checker.images):
        report.findings += checker.selection_for(Path(finding.file)).sifted([finding])
    report.findings += stale_sources((file.path for file in inputs), workspace, checker.selection_for, jobs)
    report.findings += stale_swaps((file.path for file in inputs), workspace, checker.selection_for, change)
    touchups = (path for path in touchups_beside(workspace, inputs) if not workspace.config(path).excludes(path))
    for finding in stale_touchups(workspace, touchups):
        report.findings += checker.selection_for(Path(finding.file)).sifted([finding])
    if change and change.paths is not None:  # The notes on other files are no news.
        changed = {*map(os.path.realpath, change.paths), *(os.path.realpath(root / FILE_NAME) for root in roots)}
        report.findings = [
            finding
            for finding in report.findings
            if finding.severity is not Severity.NOTE or os.path.realpath(finding.file) in changed
        ]
    return checker.finished(report, roots)


def check_since(revision: str, paths: Sequence[Path] = (Path(),), jobs: int | None = 1) -> Report[Checked]:
    """What `pxl validate --strict --since REVISION` reports. Errors would stop the change, and notes would not."""
    checker = Checker(Workspace(), Selection(strict=True))
    return check_paths(checker.of_change(revision, paths[0]), paths, jobs)


def check_asset(asset: Asset, selection: Selection) -> Report[Checked]:
    """Drawings that are in no file, against the roles and relationships that they have."""
    inspection = Inspection(selection)
    for drawing in asset.drawings:
        inspection.check_palette(drawing.palette)
        inspection.check_drawing(drawing)
    for animation in asset.animations:
        inspection.check_animation(animation)
    return inspection.report()


def check_pixels(image: Any, selection: Selection, options: ImageOptions) -> Report[Checked]:
    """A Pillow image or an array, as if it were a file outside any project."""
    path = IN_MEMORY.with_suffix(".png")
    files = Unsaved({path: encode_png(pixels_of(image))})
    return check_paths(Checker(Workspace(files, use_project=False), selection, options), [path])


def summary(report: Report[Checked]) -> str:
    levels = Counter(finding.severity for finding in report.findings)
    verdict = ", ".join(counted(levels[level], level) for level in Severity if levels[level])
    skipped = []
    if count := report.data.no_rules:
        skipped.append(f"Skipped {counted(count, 'image')} with no palette: add --select recommended to include them.")
    if count := report.data.excluded:
        skipped.append(f"Skipped {counted(count, 'image')} that `exclude` in {FILE_NAME} leaves out.")
    if count := len(report.data.accepted):
        verdict = f"{verdict or 'nothing new'} (the baseline holds {counted(count, 'finding')})"
    verdict = verdict or ("nothing found" if skipped else "all sound")
    files, sprites = counted(report.data.files, "file"), counted(report.data.sprites, "sprite")
    checked = f"Checked {files}, {sprites} and {counted(report.data.relationships, 'relationship')}: {verdict}."
    return "\n".join([checked, *skipped])


def rules(name: str | None = None) -> list[Rule]:
    """All of them, or one."""
    return [find_rule(name)] if name else list(RULES.values())


def example_findings(rule: Rule) -> list[Finding]:
    """What a rule says of the example in its help."""
    checker = Checker(Workspace(use_project=False), Selection(frozenset([rule.name])))
    report = checker.finished(checker(Path("example.pxl"), rule.example))
    return [finding for finding in report.findings if finding.rule == rule.name]


def _size_of(opened: "Opened") -> int:
    if isinstance(opened, PxlError):
        return 0
    if isinstance(opened, Module):
        return len(opened.document.source.text)
    return sum(frame[..., 0].size for frame in opened.image.picture.frames)


def _add(report: Report[Checked], part: Report[Checked]) -> None:
    report.findings += part.findings
    report.remarks += part.remarks
    report.data.add(part.data)
