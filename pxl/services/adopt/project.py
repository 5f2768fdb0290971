"""`pxl init`: the settings of a new project, made from the art that is there."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, Span, counted, json_path
from pxl.formats.files import safe_name
from pxl.language.writer import palette_text
from pxl.semantics.palette import Palette
from pxl.services.adopt.inferred_settings import Table, file_with_colors, shared_palette, tables
from pxl.services.adopt.inventory import Inventory
from pxl.services.adopt.likely_cuts import likely_cuts
from pxl.services.adopt.scopes import Scopes
from pxl.services.adopt.settings_text import HOOKS, Atlas, Line, settings_text
from pxl.services.adopt.starter import STARTER
from pxl.services.batch import Run
from pxl.services.check.baseline import Baseline
from pxl.services.check.baseline_file import BASELINE_NAME, baseline_text
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.settling import can_accept
from pxl.services.edit.draft import Draft
from pxl.services.hints import command
from pxl.services.label import Labelled, label_images, summary
from pxl.services.report import Output, Report
from pxl.services.requests import ImageOptions, Selection, Workspace
from pxl.services.writer import Writer
from pxl.workspace.discovery import is_label_file
from pxl.workspace.files import DISK, Unsaved
from pxl.workspace.settings import FILE_NAME, FIRST_SETTINGS, Config, read_config

_PALETTES = "palettes"
_HOOKS_FILE = ".pre-commit-config.yaml"
_LONGEST_PALETTE_NAME = 80


class Started(NamedTuple):
    is_adopted: bool = False  # True if the folder had art already.
    hooks: str = HOOKS  # The text for .pre-commit-config.yaml.
    wrote_hooks: bool = False  # True if that file was written.


def start_project(folder: Path, name: str | None, preset: str, run: Run) -> Report[Started]:
    """Write `pxl.toml`, and either a first sprite or the labels and baseline of the art.

    The only file that may be replaced is a partial pxl.toml that another pxl command has begun. Its tables are kept.
    """
    begun = _begun_settings(folder / FILE_NAME)
    title = name or Path(os.path.realpath(folder)).name or "game"
    out = _build_folder(folder)
    inventory = Inventory(folder, run)
    report = Report(Started(), is_one_whole=True)
    if inventory.art or inventory.sources:
        adoption = _Adoption(inventory, run, {"name": title, "src": ".", "out": out}, preset, begun)
        files = adoption.label_and_check(report)
        needs_hooks = os.path.lexists(folder / ".git") and not os.path.lexists(folder / _HOOKS_FILE)
        if needs_hooks:
            files[folder / _HOOKS_FILE] = HOOKS
        report.data = Started(is_adopted=True, wrote_hooks=needs_hooks)
    else:
        project = {"name": title, "src": "src/pxl", "out": out}
        rules = ["stray_pixel", "outline_gap"]
        text = settings_text(project, rules, inventory.left_alone, tables=[], atlas=Atlas(), preset=preset)
        files = {folder / FILE_NAME: _with_begun_tables(text, begun), folder / "src/pxl/blob.pxl": STARTER}
    if not os.path.lexists(folder / ".gitignore"):
        files[folder / ".gitignore"] = f"/{out}/\n"
    elif not os.path.lexists(folder / out):  # The owner's .gitignore is not edited, so the build folder gets its own.
        files[folder / out / ".gitignore"] = "*\n"
    for path, text in files.items():
        report.outputs.append(Output(path, text.encode(), origin="init", replaces_source=(path.name == FILE_NAME)))
    report.add(likely_cuts(inventory.art, folder, folder / out / "likely-cuts"))
    Writer().commit(report)
    if report.failed:
        report.remarks = []  # The remarks describe files that were not written.
    return report


def _build_folder(root: Path) -> str:
    """Choose the build's folder. If something called "build" exists, it belongs to another tool."""
    if (root / "build").is_dir():
        return "build/pxl"
    return "pxl-build" if os.path.lexists(root / "build") else "build"


def _begun_settings(path: Path) -> Config:
    """Return the settings that another command has begun, or empty ones. Raise PxlError for any other settings."""
    if not os.path.lexists(path):
        return Config()
    text = DISK.text(path)  # If the file cannot be read, this raises an error that says why.
    config = read_config(path, DISK)
    added = text.removeprefix(FIRST_SETTINGS)
    is_begun_by_pxl = text.startswith(FIRST_SETTINGS) and not config.findings
    if not is_begun_by_pxl or any(table not in ("variants", "artwork") for table in tomllib.loads(added)):
        raise _project_exists(config)
    return config


def _with_begun_tables(text: str, begun: Config) -> str:
    """Append the tables of the begun settings, so that they win over the tables in `text`."""
    text += begun.source.text.removeprefix(FIRST_SETTINGS)
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:  # A person has added a table that is also in the new text.
        raise _project_exists(begun) from None
    return text


def _project_exists(config: Config) -> PxlError:
    span = Span.of_file(Path(config.source.name))
    return PxlError("this is a project already", "edit it, or run `pxl build`", span=span)


class _Adoption:
    """Makes the settings, palettes, labels and baseline for a folder that has art already."""

    def __init__(self, inventory: Inventory, run: Run, project: dict[str, str], preset: str, begun: Config) -> None:
        self._inventory = inventory
        self._root = inventory.root
        self._run = run
        self._palettes: dict[Path, Palette] = {}
        art = inventory.art
        for item in art:
            if stated := begun.artwork(item.path):
                # The image may have been labelled under these settings, so a guess must not change how it is cut.
                item.frame_settings = {}
                item.likely_grid = None
                if stated.keys() != {"sequence"}:  # Any other setting may cut the image into cells.
                    item.is_sheet = True
        self._tables: list[Table] = []
        if art:
            root_scope = Scopes(self._root, inventory.items).of_folder(art)
            self._tables = list(tables(root_scope))
        self._make_palettes()
        lines = [Line(str(table.scope.glob), table.settings, len(_files_of(table))) for table in self._tables]
        text = settings_text(project, ["recommended"], inventory.left_alone, lines, inventory.atlas(), preset)
        self._settings = _with_begun_tables(text, begun)

    def _make_palettes(self) -> None:
        """Give a palette to each table that shares one: the team's own palette file if one fits, or else a new file."""
        for table in self._tables:
            if table.shares_palette:
                path = file_with_colors(table.scope.items, self._inventory.palette_files)
                if not path:
                    path = self._free_palette_path(table.scope.name)
                    self._palettes[path] = replace(shared_palette(table.scope.items), name=path.stem)
                table.settings = {"palette": json_path(path.relative_to(self._root))} | table.settings

    def _free_palette_path(self, title: str) -> Path:
        """Return a path, named after `title`, whose stem no file and no other palette has."""
        words = re.findall(r"\w+", title.lower())
        stem = safe_name("-".join(words)[:_LONGEST_PALETTE_NAME] or "shared")
        folder = self._root / ("pxl-palettes" if os.path.isfile(self._root / _PALETTES) else _PALETTES)
        path = folder / f"{stem}.pxl"
        numbers = count(2)
        while path in self._palettes or self._inventory.is_taken(path):
            path = folder / f"{stem}-{next(numbers)}.pxl"
        return path

    def label_and_check(self, report: Report[Started]) -> dict[Path, str]:
        """Return the text of each file to write. The findings and the summary are put into the report."""
        draft = Draft(Workspace())
        palettes = {path: palette_text(palette).rstrip() + "\n" for path, palette in self._palettes.items()}
        draft.write_all({self._root / FILE_NAME: self._settings} | palettes)
        without_source = [item for item in self._inventory.art if not item.has_source]
        images = [path for item in without_source for path in item.paths]
        label_report = Report(Labelled())  # `label_images` fills it in.
        label_images(draft, images, ImageOptions(), self._run, label_report)

        # A label file that is there already stays as it is, even if its images have been repainted since.
        files = {path: text for path, text in draft.texts.items() if not (is_label_file(path) and path.exists())}
        workspace = Workspace(Unsaved({path: text.encode() for path, text in files.items()}))
        checker = Checker(workspace, Selection())
        checked = check_paths(checker, [self._root], self._run.jobs, progress=self._run.progress)
        findings = checked.findings
        accepted = []
        if not os.path.lexists(self._root / BASELINE_NAME):
            accepted = [finding for finding in findings if can_accept(workspace, finding)]
        if accepted:  # `repeats` are findings that were hidden because another reports the same mistake.
            files |= self._baseline_files(workspace, [*accepted, *checked.data.repeats])
            findings = [finding for finding in findings if not can_accept(workspace, finding)]
        # The remaining findings are for the owner to mend, and do not stop the project from being made.
        report.findings = findings
        report.tolerated = {finding.rule for finding in findings}
        art_remarks = map(Remark, self._inventory.summary())
        label_remarks = summary(label_report.data)
        project_remarks = map(Remark, self._describe_project(accepted))
        report.remarks = [*art_remarks, *label_remarks, *project_remarks]
        return files

    def _baseline_files(self, workspace: Workspace, accepted: list[Finding]) -> dict[Path, str]:
        entries = Baseline(self._root, workspace.files).entries_for(accepted)
        files = {self._root / BASELINE_NAME: baseline_text(entries)}
        attributes = self._root / ".gitattributes"
        if not os.path.lexists(attributes):
            files[attributes] = f"{BASELINE_NAME} merge=union\n"
        return files

    def _describe_project(self, accepted: Sequence[Finding]) -> Iterator[str]:
        """Yield the lines that describe the shared palettes and the baseline."""
        if shared := [table for table in self._tables if table.shares_palette]:
            images = counted(sum(len(_files_of(table)) for table in shared), "image")
            palettes = shared[0].settings["palette"] if len(shared) == 1 else f"{len(shared):,} shared palettes"
            yield f"{images} keep to the colours of {palettes}."
        if accepted:
            rules = Counter(finding.rule for finding in accepted).most_common()
            listing = ", ".join(f"{times:,} {rule}" for rule, times in rules)
            yield f"Put {counted(len(accepted), 'finding')} in the baseline, so that only new ones fail: {listing}."
            folder = [] if self._root == Path() else [self._root]  # The current folder need not be named.
            yield f"To see them: {command(['validate', *folder, '--no-baseline', '--format', 'html'])} > findings.html"


def _files_of(table: Table) -> list[Path]:
    return [path for item in table.scope.items for path in item.paths]
