"""Checking many files: the work of `pxl validate`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Source, Span
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.resolve.module import Module
from pxl.rules.selection import Selection
from pxl.rules.unused_token import unused_token
from pxl.services.check.inspection import Inspection, Report, distinct
from pxl.services.check.staleness import stale_sources
from pxl.workspace.batch import in_order
from pxl.workspace.discovery import SOURCE_SUFFIXES, Input, gather, is_source, walk
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.settings import FILE_NAME, Config
from pxl.workspace.workspace import Workspace

_SUFFIXES = (*SOURCE_SUFFIXES, *IMAGE_SUFFIXES)
_READ_AHEAD = 50_000  # Characters of source.


@dataclass
class Checker:
    workspace: Workspace
    selection: Selection
    images: ImageOptions = field(default_factory=ImageOptions)

    def __post_init__(self) -> None:
        self._selections: dict[Path | None, Selection] = {}

    def selection_for(self, path: Path) -> Selection:
        config = self.workspace.config(path)
        if config.root not in self._selections:
            self._selections[config.root] = self.selection.under(config.selection)
        return self._selections[config.root]

    def __call__(self, path: Path, source: Source | None = None) -> Report:
        return self._check(path, self._open(path, source))

    def together(self, paths: Sequence[Path]) -> Report:
        """Read some files, then check them: a fifth quicker than by turns, as each step's code stays in the cache."""
        report, rest = Report(), iter(paths)
        while opened := list(self._read_ahead(rest)):
            while opened:
                report.add(self._check(*opened.pop(0)))
        return report

    def _read_ahead(self, paths: Iterator[Path]) -> Iterator[tuple[Path, Module | PxlError | None]]:
        room = _READ_AHEAD
        while room > 0 and (path := next(paths, None)):
            opened = self._open(path)
            room -= len(opened.document.source.text) if isinstance(opened, Module) else 0
            yield path, opened

    def _open(self, path: Path, source: Source | None = None) -> Module | PxlError | None:
        """None for artwork, which is read as it is checked."""
        try:
            return None if self._is_artwork(path) else self.workspace.open(path, source)
        except PxlError as error:
            return error

    def _check(self, path: Path, opened: Module | PxlError | None) -> Report:
        inspection = Inspection(self.selection_for(path))
        try:
            if isinstance(opened, PxlError):
                raise opened
            if opened is None:
                from pxl.services.check.artwork import check_artwork

                check_artwork(path, self.workspace, self.images, inspection)
            else:
                inspection.begin(opened)
                for _ in inspection.drawings(opened):
                    pass
        except PxlError as error:
            inspection.findings.append(error.finding(Span.of_file(path)))
        return inspection.report()

    def _is_artwork(self, path: Path) -> bool:
        if is_source(path) or path.suffix.lower() in (*IMAGE_SUFFIXES, ".jpg", ".jpeg"):
            return not is_source(path)
        from pxl.replay.reader import is_replay

        return is_replay(path)

    def covers(self, file: Input) -> bool:
        """A folder's images, and those of a project that lists its artwork, are checked only if they have a palette."""
        config = self.workspace.config(file.path)
        if file.path.suffix.lower() in IMAGE_SUFFIXES and not (self.images.palette or config.artwork(file.path)):
            return file.is_named and not config.get("artwork") and not config.excludes(file.path)
        return not config.excludes(file.path)

    def finished(self, report: Report) -> Report:
        """Add what only the whole run can tell."""
        for (name, _), (palette, drawn) in report.usage.items():
            report.findings += self.selection_for(Path(name)).sifted(unused_token(palette, drawn))
        report.findings = distinct(report.findings)
        return report


def check_paths(paths: Sequence[Path], checker: Checker, jobs: int | None = 1, stdin: Source | None = None) -> Report:
    workspace, report = checker.workspace, Report()
    inputs = gather(paths, _SUFFIXES, report.findings, workspace.is_output)
    named = [file.path for file in inputs]
    projects = {config.root: config for path in named if (config := workspace.config(path)).root}
    if stdin and (config := workspace.folder_config(Path())).root:
        projects[config.root] = config
    for root, config in projects.items():
        report.findings += checker.selection_for(root / FILE_NAME).sifted(config.findings)
        inputs += (Input(path, is_named=False) for path in _affected(config, named, workspace))
    files = [file.path for file in inputs if file.path.name != FILE_NAME and checker.covers(file)]
    if inputs and not files and not projects:
        advice = "give --palette FILE to check its images"
        report.findings.append(
            Finding("unreadable_file", Span.of_file(paths[0]), "this folder holds no .pxl files", advice)
        )
    if stdin:
        report.add(checker(Path(stdin.name), stdin))
    step = min(50, len(files) // 40 + 1)
    groups = [files[start : start + step] for start in range(0, len(files), step)]
    for part in in_order(checker.together, groups, jobs, worth=150 // step):
        report.add(part)
    report.findings += stale_sources((file.path for file in inputs), workspace, checker.selection_for, jobs)
    return checker.finished(report)


def _affected(config: Config, named: Iterable[Path], workspace: Workspace) -> Iterator[Path]:
    """The project's other files whose verdict the named ones can change. A hook is handed only what was staged."""
    assert config.root
    changed = {os.path.realpath(path) for path in named}
    everything = os.path.realpath(config.root / FILE_NAME) in changed
    suffixes, index = _SUFFIXES if config.get("artwork") else SOURCE_SUFFIXES, workspace.index(config.root / FILE_NAME)
    for path in walk(config.root, suffixes, [], workspace.is_output):
        if os.path.realpath(path) not in changed and (everything or index.is_affected(path, changed)):
            yield path
