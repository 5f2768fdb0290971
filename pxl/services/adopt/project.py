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
from pxl.services.adopt.habits import Table, file_with_colors, shared_palette, tables
from pxl.services.adopt.inventory import Inventory
from pxl.services.adopt.likely_cuts import likely_cuts
from pxl.services.adopt.scopes import Scopes
from pxl.services.adopt.settings_text import HOOKS, Atlas, Line, settings_text
from pxl.services.adopt.starter import STARTER
from pxl.services.batch import Run
from pxl.services.check.acceptance import can_accept
from pxl.services.check.baseline import Baseline
from pxl.services.check.baseline_file import BASELINE_NAME, baseline_text
from pxl.services.check.checker import Checker, check_paths
from pxl.services.edit.draft import Draft
from pxl.services.hints import command
from pxl.services.label import Labelled, label_images, summary
from pxl.services.report import Output, Report
from pxl.services.requests import ImageOptions, Selection, Workspace
from pxl.services.writer import Writer
from pxl.workspace.files import DISK
from pxl.workspace.settings import FILE_NAME, FIRST_SETTINGS, Config, read_config

_PALETTES = "palettes"
_HOOKS_FILE = ".pre-commit-config.yaml"


class Started(NamedTuple):
    is_adopted: bool = False  # There was art already.
    hooks: str = HOOKS  # For .pre-commit-config.yaml.
    has_hooks: bool = False  # That file was written.


def start_project(folder: Path, name: str | None, preset: str, run: Run) -> Report[Started]:
    """Write `pxl.toml`, and either a first sprite or the labels and baseline of the art.

    No file is replaced, but for settings that another command has begun. Their tables are kept.
    """
    begun = _begun_settings(folder / FILE_NAME)
    title = name or Path(os.path.realpath(folder)).name or "game"
    # What is called build already belongs to something else.
    out = "build/pxl" if (folder / "build").is_dir() else "pxl-build" if os.path.lexists(folder / "build") else "build"
    inventory, report = Inventory(folder, run), Report(Started(), is_one_whole=True)
    if inventory.art or inventory.sources:
        adoption = _Adoption(inventory, run, {"name": title, "src": ".", "out": out}, preset, begun)
        files = adoption.files(report)
        has_hooks = os.path.lexists(folder / ".git") and not os.path.lexists(folder / _HOOKS_FILE)
        files |= {folder / _HOOKS_FILE: HOOKS} if has_hooks else {}
        report.data = Started(is_adopted=True, has_hooks=has_hooks)
    else:
        project = {"name": title, "src": "src/pxl", "out": out}
        text = settings_text(project, ["stray_pixel", "outline_gap"], inventory.left_alone, [], Atlas(), preset)
        files = {folder / FILE_NAME: _with_begun_tables(text, begun), folder / "src/pxl/blob.pxl": STARTER}
    if not os.path.lexists(folder / ".gitignore"):
        files[folder / ".gitignore"] = f"/{out}/\n"
    elif not os.path.lexists(folder / out):
        files[folder / out / ".gitignore"] = "*\n"
    report.outputs = [
        Output(path, text.encode(), "init", replaces_source=path.name == FILE_NAME) for path, text in files.items()
    ]
    report.add(likely_cuts(inventory.art, folder, folder / out / "likely-cuts"))
    Writer().commit(report)
    if report.failed:
        report.remarks = []  # They tell of files that were not written.
    return report


def _begun_settings(path: Path) -> Config:
    """Return the settings that another command has begun, or empty ones. Raise PxlError for any other settings."""
    if not os.path.lexists(path):
        return Config()
    config = read_config(path, DISK)
    added = config.source.text.removeprefix(FIRST_SETTINGS)
    if config.findings or added == config.source.text or tomllib.loads(added).keys() - {"variants", "artwork"}:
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
    def __init__(self, inventory: Inventory, run: Run, project: dict[str, str], preset: str, begun: Config) -> None:
        self._inventory, self._root, self._run = inventory, inventory.root, run
        self._palettes: dict[Path, Palette] = {}
        art = inventory.art
        for piece in art:
            if stated := begun.artwork(piece.paths[0]):
                # Labels belong to the frames as they were cut, so no guessed cut or size may be added.
                piece.reading, piece.likely_grid = {}, None
                piece.is_sheet |= stated.keys() != {"sequence"}
        self._tables = list(tables(Scopes(self._root, inventory.pieces).of_folder(art))) if art else []
        self._make_palettes()
        lines = [Line(str(table.scope.glob), table.settings, len(_files_of(table))) for table in self._tables]
        text = settings_text(project, ["recommended"], inventory.left_alone, lines, inventory.atlas(), preset)
        self._settings = _with_begun_tables(text, begun)

    def _make_palettes(self) -> None:
        for table in self._tables:
            if not table.shares_palette:
                continue
            if path := file_with_colors(table.scope.pieces, self._inventory.palette_files):
                table.settings = {"palette": json_path(path.relative_to(self._root))} | table.settings
            else:
                self._give(table, shared_palette(table.scope.pieces))

    def _give(self, table: Table, palette: Palette) -> None:
        """Under a name that no file and no other palette has."""
        stem = name = safe_name("-".join(re.findall(r"\w+", table.scope.name.lower()))[:80] or "shared")
        numbers, folder = count(2), "pxl-palettes" if os.path.isfile(self._root / _PALETTES) else _PALETTES
        while (path := self._root / folder / f"{name}.pxl") in self._palettes or self._inventory.is_taken(path):
            name = f"{stem}-{next(numbers)}"
        self._palettes[path] = replace(palette, name=name)
        table.settings = {"palette": f"{folder}/{name}.pxl"} | table.settings

    def _texts(self) -> dict[Path, str]:
        palettes = {path: palette_text(palette).rstrip() + "\n" for path, palette in self._palettes.items()}
        return {self._root / FILE_NAME: self._settings} | palettes

    def files(self, report: Report[Started]) -> dict[Path, str]:
        draft, labelled = Draft(Workspace()), Report(Labelled())
        draft.write_all(self._texts())
        images = [path for piece in self._inventory.art if not piece.has_source for path in piece.paths]
        label_images(draft, images, ImageOptions(), self._run, labelled)
        files, workspace, baseline = draft.texts, draft.workspace, self._root / BASELINE_NAME
        checker = Checker(workspace, Selection())
        findings = check_paths(checker, [self._root], self._run.jobs, progress=self._run.progress).findings
        old = [finding for finding in findings if can_accept(workspace, finding)]
        if os.path.lexists(baseline):
            old = []
        elif old:
            files[baseline] = baseline_text(Baseline(self._root, workspace.files).entries_for(old))
            if not os.path.lexists(attributes := self._root / ".gitattributes"):
                files[attributes] = f"{BASELINE_NAME} merge=union\n"
        # These are for the owner to mend, and no reason to leave the project unmade.
        report.findings = [finding for finding in findings if not (old and can_accept(workspace, finding))]
        report.tolerated = {finding.rule for finding in report.findings}
        report.remarks = [
            *map(Remark, self._inventory.summary()),
            *summary(labelled.data),
            *map(Remark, self._summary(old)),
        ]
        return files

    def _summary(self, old: Sequence[Finding]) -> Iterator[str]:
        if shared := [table for table in self._tables if table.shares_palette]:
            images = counted(sum(len(_files_of(table)) for table in shared), "image")
            palettes = shared[0].settings["palette"] if len(shared) == 1 else f"{len(shared):,} shared palettes"
            yield f"{images} keep to the colours of {palettes}."
        if old:
            rules = Counter(finding.rule for finding in old).most_common()
            listing = ", ".join(f"{times:,} {rule}" for rule, times in rules)
            yield f"Put {counted(len(old), 'finding')} in the baseline, so that only new ones fail: {listing}."
            folder = [] if self._root == Path() else [self._root]
            yield f"To see them: {command(['validate', *folder, '--no-baseline', '--format', 'html'])} > findings.html"


def _files_of(table: Table) -> list[Path]:
    return [path for piece in table.scope.pieces for path in piece.paths]
