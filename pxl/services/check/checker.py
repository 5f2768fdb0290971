"""Checking many files: the work of `pxl validate`."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from pxl.services.check.build_faults import (
    broken_animations,
    is_companion_map,
    misfit_maps,
    name_clashes,
    stale_sources,
    unmatched_settings,
    unused_label_files,
)
from pxl.services.check.change import Change, open_change
from pxl.services.check.inspection import Checked, Inspection, distinct_findings
from pxl.services.check.scope import changed_scope, named_scope, project_files, project_roots
from pxl.services.check.stale_swaps import split_repeats, stale_swaps
from pxl.services.report import Report
from pxl.workspace.discovery import Input, RealPaths, is_label_file, is_touchup, touchup_paths
from pxl.workspace.files import Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import IN_MEMORY
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

if TYPE_CHECKING:
    from pxl.services.check.image_files import ImageFile, ImageReader

    Opened = Module | ImageFile | PxlError

_READ_AHEAD = 50_000  # Files are read until they hold this many characters of source, or pixels.
_FEWEST_GROUPS = 40  # Files are checked in groups, which must be small enough to share among workers.
_LARGEST_GROUP = 50
_FILES_PER_WORKER = 150  # Checking this many files takes about as long as starting a worker process.


@dataclass
class Checker:
    workspace: Workspace
    selection: Selection
    images: ImageOptions = field(default_factory=ImageOptions)
    use_baseline: bool = True
    change: Change | None = None  # If set, only what it affects is checked. The workspace must use `change.files`.
    # For each real path, the checked paths that lead to it, directly or through a link.
    paths_to: dict[str, list[Path]] = field(default_factory=dict, init=False)

    def limited_to_change(self, since: str | None, folder: Path = Path()) -> "Checker":
        """Return a checker of only the changed files: those since the revision `since`, or else the staged ones."""
        change = open_change(since, folder)
        return replace(self, workspace=self.workspace.with_files(change.files), change=change)

    def selection_for(self, path: Path) -> Selection:
        return self.selection.over_project(self.workspace.config(path).selection)

    def check_file(self, path: Path, text: str | None = None) -> Report[Checked]:
        get_reader = cache(self._new_image_reader)  # The reader is made on first use, and then reused.
        return self._check(path, self._open(path, get_reader, text), get_reader)

    def _new_image_reader(self) -> "ImageReader":
        """This is called only once an image is met, so that checking source loads no image library."""
        from pxl.services.check.image_files import ImageReader

        return ImageReader(self.workspace, self.images, self.paths_to)

    def check_files(self, paths: Sequence[Path]) -> Report[Checked]:
        """Check these files. Reading several before checking them is a fifth quicker than alternating the steps."""
        report = Report(Checked())
        get_reader = cache(self._new_image_reader)  # The reader is made on first use, and then reused.
        waiting: list[tuple[Path, Opened]] = []
        waiting_size = 0
        for number, path in enumerate(paths, 1):
            opened = self._open(path, get_reader)
            waiting.append((path, opened))
            waiting_size += _size_of(opened)
            if waiting_size >= _READ_AHEAD or number == len(paths):  # After the last file, the rest is checked too.
                while waiting:
                    next_path, next_opened = waiting.pop(0)
                    _add(report, self._check(next_path, next_opened, get_reader))
                waiting_size = 0
        return report

    def _open(self, path: Path, get_reader: "Callable[[], ImageReader]", text: str | None = None) -> "Opened":
        """Return the opened file, or the error that opening it raised. `text` replaces what is on the disk."""
        try:
            if is_label_file(path) and text is None:
                self.workspace.label_files.open(path)  # This raises if the labels are damaged.
            is_artwork = path.suffix.lower() in (*IMAGE_SUFFIXES, ".jpg", ".jpeg") or is_replay(path)
            return get_reader().read(path) if is_artwork else self.workspace.open(path, text)
        except PxlError as error:
            return error

    def _check(self, path: Path, opened: "Opened", get_reader: "Callable[[], ImageReader]") -> Report[Checked]:
        inspection = Inspection(self.selection_for(path))
        try:
            if isinstance(opened, PxlError):
                raise opened
            if not isinstance(opened, Module):  # It is an image.
                from pxl.services.check.artwork import ArtworkCheck

                ArtworkCheck(opened, get_reader(), inspection).run(self.change)
            elif is_label_file(path):
                inspection.check_labels(opened)
            else:
                inspection.check_source(opened)
        except PxlError as error:
            inspection.findings.append(error.finding(Span.of_file(path)))
        return inspection.report()

    def files_to_check(self, inputs: Iterable[Input], checked: Checked) -> list[Path]:
        """Return the files to check, and count the images that are left out in `checked`."""
        paths = []
        for file in inputs:
            is_image = file.path.suffix.lower() in IMAGE_SUFFIXES
            config = self.workspace.config(file.path)
            # A project's palette file is not checked itself. A git hook names it so that its images get checked.
            is_project_palette = config.root and file.path.suffix.lower() in PALETTE_ONLY_SUFFIXES
            if config.excludes(file.path):
                if is_image:
                    checked.excluded += 1
            elif is_image and not self._is_asked_for(file):
                checked.no_rules += 1  # The summary counts this image as skipped.
            elif file.path.name not in (FILE_NAME, BASELINE_NAME) and not is_project_palette:
                paths.append(file.path)
        return paths

    def _is_asked_for(self, image: Input) -> bool:
        """Whether the rules, the settings, a label file or the command ask for this image. It may be a screenshot."""
        config = self.workspace.config(image.path)
        if self.selection_for(image.path).covers_all_images or self.images.palette or config.artwork(image.path):
            return True
        if self.workspace.label_files.mentioning(image.path):
            return True
        # Naming the image in the command is enough, unless the project lists its images under [artwork].
        return image.is_named and not config.get("artwork")

    def finish_report(self, report: Report[Checked], roots: Iterable[Path] = ()) -> Report[Checked]:
        """Add the findings that depend on all the files, and take out those that the projects' baselines accept."""
        for palette, drawn_tokens in report.data.usage.values():
            selection = self.selection_for(Path(palette.span.source.name))
            report.findings += selection.findings_to_report(unused_token(palette, drawn_tokens))
        report.findings = distinct_findings(report.findings)
        if self.use_baseline:
            report.findings, report.data.accepted = split_accepted(report.findings, self.workspace, roots)
        report.findings, report.data.repeats = split_repeats(report.findings)
        return report


def check_paths(
    checker: Checker,
    paths: Sequence[Path],
    jobs: int | None = 1,
    piped: bytes | None = None,
    progress: Progress = Run.progress,
) -> Report[Checked]:
    """Check files and folders. `piped` is source from standard input, which belongs to the current folder's project."""
    workspace, change = checker.workspace, checker.change
    report = Report(Checked(), remarks=list(change.remarks) if change else [])
    piped_text = None if piped is None else decode(piped, STDIN)
    if change and change.paths is not None:  # `paths` is None if git could not tell what has changed.
        scope = changed_scope(workspace, paths, change, report.findings)
    else:
        scope = named_scope(workspace, paths, report.findings)
    roots = list(scope.roots)
    if piped is not None:
        roots += project_roots(workspace, [STDIN])

    included = [file.path for file in scope.inputs if not workspace.config(file.path).excludes(file.path)]
    report.findings += misfit_maps(workspace, included)
    for root in roots:
        report.findings += _check_settings(checker, root, included, against_all_art=root in scope.whole_roots)

    inputs = [file for file in scope.inputs if not is_companion_map(workspace, file.path)]
    files = checker.files_to_check([file for file in inputs if not is_touchup(file.path)], report.data)
    real_path = RealPaths()  # This is a faster os.path.realpath.
    for path in files:
        checker.paths_to.setdefault(real_path(path), []).append(path)
    if piped is not None:
        _add(report, checker.check_file(STDIN, piped_text))
    group_size = min(_LARGEST_GROUP, len(files) // _FEWEST_GROUPS + 1)
    groups = [files[start : start + group_size] for start in range(0, len(files), group_size)]
    group_reports = parallel_map(checker.check_files, groups, jobs, items_per_worker=_FILES_PER_WORKER // group_size)
    for group_report in progress(group_reports, len(groups)):
        _add(report, group_report)
    for finding in _check_between_files(checker, inputs, files, jobs):
        report.findings += checker.selection_for(Path(finding.file)).findings_to_report([finding])
    if change and change.paths is not None:
        settings_files = [root / FILE_NAME for root in roots]
        report.findings = _without_notes_elsewhere(report.findings, [*change.paths, *settings_files])
        # Deleting images may leave their label file unused, though the change has not touched it.
        deleted = [path for path in change.paths if not workspace.files.is_file(path)]
        included += [label_file for path in deleted for label_file in workspace.label_files.mentioning(path)]
    label_files = [path for path in included if is_label_file(path) and not workspace.config(path).excludes(path)]
    for finding in unused_label_files(workspace, label_files):
        report.findings += checker.selection_for(Path(finding.file)).findings_to_report([finding])
    return checker.finish_report(report, roots)


def _check_settings(checker: Checker, root: Path, paths: Sequence[Path], *, against_all_art: bool) -> Iterator[Finding]:
    workspace = checker.workspace
    config = workspace.config(root / FILE_NAME)
    findings = list(config.findings)
    if against_all_art and not has_error(findings):
        findings += unmatched_settings(workspace, config, project_files(workspace, root))
    if not has_error(findings):
        findings += name_clashes(workspace, config, paths)
    return checker.selection_for(root / FILE_NAME).findings_to_report(findings)


def _check_between_files(
    checker: Checker, inputs: Sequence[Input], files: Sequence[Path], jobs: int | None
) -> Iterator[Finding]:
    """Compare numbered frames with each other, and images with their sources, swaps and touch-ups."""
    workspace = checker.workspace
    included = [file.path for file in inputs if not workspace.config(file.path).excludes(file.path)]

    def paths_for(rule: str) -> list[Path]:
        return [path for path in included if checker.selection_for(path).is_on(rule)]

    yield from broken_animations(workspace, files, checker.images)
    yield from stale_sources(workspace, paths_for("stale_source"), jobs)
    yield from stale_swaps(workspace, paths_for("stale_swap"), checker.change)
    folders = {os.path.dirname(file.path) for file in inputs}
    if any(touchup_paths(workspace.files, Path(folder)) for folder in folders):
        from pxl.services.touchup.staleness import stale_touchups, touchups_beside

        touchups = [path for path in touchups_beside(workspace, inputs) if not workspace.config(path).excludes(path)]
        yield from stale_touchups(workspace, touchups)


def _without_notes_elsewhere(findings: Iterable[Finding], paths: Iterable[Path]) -> list[Finding]:
    """Drop the notes on every file that is not in `paths`."""
    real_paths = set(map(os.path.realpath, paths))
    return [
        finding
        for finding in findings
        if finding.severity is not Severity.NOTE or os.path.realpath(finding.file) in real_paths
    ]


def check_asset(asset: Asset, selection: Selection) -> Report[Checked]:
    """Check drawings that are in no file against their own roles and relationships."""
    inspection = Inspection(selection)
    for drawing in asset.drawings:
        inspection.check_palette(drawing.palette)
        inspection.check_drawing(drawing)
    for animation in asset.animations:
        inspection.check_animation(animation)
    return inspection.report()


def check_pixels(image: Any, selection: Selection, options: ImageOptions) -> Report[Checked]:
    """Check a Pillow image or an array as if it were a file outside any project."""
    path = IN_MEMORY.with_suffix(".png")
    files_in_memory = Unsaved({path: encode_png(pixels_of(image))})
    return check_paths(Checker(Workspace(files_in_memory, use_project=False), selection, options), [path])


def severity_counts(findings: Iterable[Finding]) -> str:
    """Return text such as "1 error, 2 notes". It is empty if there are no findings."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(counted(counts[severity], severity) for severity in Severity if counts[severity])


def summary(report: Report[Checked]) -> str:
    verdict = severity_counts(report.findings)
    skipped = []
    if count := report.data.no_rules:
        skipped.append(f"Skipped {counted(count, 'image')} with no palette: add --select recommended to include them.")
    if count := report.data.excluded:
        skipped.append(f"Skipped {counted(count, 'image')} that `exclude` in {FILE_NAME} leaves out.")
    if count := len(report.data.accepted):
        verdict = f"{verdict or 'nothing new'} (not counting {counted(count, 'finding')} that the baseline accepts)"
    if not verdict:
        verdict = "nothing found" if skipped else "all sound"
    files = counted(report.data.files, "file")
    sprites = counted(report.data.sprites, "sprite")
    relationships = counted(report.data.relationships, "relationship")
    checked = f"Checked {files}, {sprites} and {relationships}: {verdict}."
    return "\n".join([checked, *skipped])


def rules(name: str | None = None) -> list[Rule]:
    """Return the rule of this name, or all rules."""
    return [find_rule(name)] if name else list(RULES.values())


def example_findings(rule: Rule) -> list[Finding]:
    """Return the findings that a rule gives for the example in its help."""
    checker = Checker(Workspace(use_project=False), Selection(frozenset([rule.name])))
    report = checker.finish_report(checker.check_file(Path("example.pxl"), rule.example))
    return [finding for finding in report.findings if finding.rule == rule.name]


def _size_of(opened: "Opened") -> int:
    """Return the number of characters of a source, or of pixels of an image."""
    if isinstance(opened, PxlError):
        return 0
    if isinstance(opened, Module):
        return len(opened.document.source.text)
    return sum(picture.canvas.width * picture.canvas.height for picture in opened.pictures)


def _add(report: Report[Checked], part: Report[Checked]) -> None:
    report.findings += part.findings
    report.remarks += part.remarks
    report.data.add(part.data)
