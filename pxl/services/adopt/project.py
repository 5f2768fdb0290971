"""`pxl init`: the settings of a new project, made from the art that is there."""

import os
import re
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
from pxl.services.adopt import settings_text
from pxl.services.adopt.habits import Table, tables
from pxl.services.adopt.inventory import Inventory
from pxl.services.adopt.palettes import character_palette, file_with_colors, shared_palette
from pxl.services.adopt.scopes import Scopes
from pxl.services.adopt.starter import STARTER
from pxl.services.batch import Run
from pxl.services.check.acceptance import can_accept
from pxl.services.check.baseline import Baseline
from pxl.services.check.baseline_file import BASELINE_NAME, baseline_text
from pxl.services.check.checker import Checker, check_paths
from pxl.services.report import Output, Report
from pxl.services.requests import Selection, Unsaved, Workspace
from pxl.services.writer import Writer
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workers import in_order

_PALETTES = "palettes"
_HOOKS_FILE = ".pre-commit-config.yaml"
_MOST_STILLS = 40  # Among more, a palette for each still figure would make the settings too long to read.
_MOST_TRIALS = 3
_EXCEPTIONS = 0.1  # This share of a character's frames may break a relationship, as a blink or a fall does.


class Started(NamedTuple):
    is_adopted: bool = False  # There was art already.
    hooks: str = settings_text.HOOKS  # For .pre-commit-config.yaml.
    has_hooks: bool = False  # That file was written.


def start_project(folder: Path, name: str | None, preset: str, run: Run) -> Report[Started]:
    """Write `pxl.toml`, and either a first sprite or the palettes and baseline of the art. No file is replaced."""
    if os.path.lexists(folder / FILE_NAME):
        raise PxlError(
            "this is a project already", "edit it, or run `pxl build`", span=Span.of_file(folder / FILE_NAME)
        )
    title = name or Path(os.path.realpath(folder)).name or "game"
    # What is called build already belongs to something else.
    out = "build/pxl" if (folder / "build").is_dir() else "pxl-build" if os.path.lexists(folder / "build") else "build"
    inventory, report = Inventory(folder, run), Report(Started(), is_one_whole=True)
    if inventory.art or inventory.sources:
        adoption = _Adoption(inventory, run, settings_text.project_table(title, ".", out), preset)
        files = adoption.files(report)
        has_hooks = os.path.lexists(folder / ".git") and not os.path.lexists(folder / _HOOKS_FILE)
        files |= {folder / _HOOKS_FILE: settings_text.HOOKS} if has_hooks else {}
        report.data = Started(is_adopted=True, has_hooks=has_hooks)
    else:
        text = settings_text.project_table(title, "src/pxl", out)
        text += settings_text.validate_table(["stray_pixel", "outline_gap"], inventory.left_alone)
        text += settings_text.build_tables(settings_text.Atlas(), preset)
        files = {folder / FILE_NAME: text, folder / "src/pxl/blob.pxl": STARTER}
    if not os.path.lexists(folder / ".gitignore"):
        files[folder / ".gitignore"] = f"/{out}/\n"
    elif not os.path.lexists(folder / out):
        files[folder / out / ".gitignore"] = "*\n"
    report.outputs = [Output(path, text.encode(), "init") for path, text in files.items()]
    Writer().commit(report)
    if report.failed:
        report.remarks = []  # They tell of files that were not written.
    return report


class _Adoption:
    def __init__(self, inventory: Inventory, run: Run, head: str, preset: str) -> None:
        self._inventory, self._root, self._run = inventory, inventory.root, run
        self._palettes: dict[Path, Palette] = {}
        self._owners: dict[Path, Table] = {}  # Of those palettes.
        art = inventory.art
        with_stills = sum(not piece.is_animated for piece in art) <= _MOST_STILLS
        self._tables = list(tables(Scopes(self._root, inventory.pieces).of_folder(art), with_stills)) if art else []
        self._make_palettes()
        rows = [(str(table.scope.glob), table.settings) for table in self._tables if table.settings]
        self._settings = (
            head
            + settings_text.validate_table(["recommended"], inventory.left_alone)
            + settings_text.artwork_table(rows)
            + settings_text.build_tables(inventory.atlas(), preset)
        )

    def _make_palettes(self) -> None:
        characters = [table for table in self._tables if table.is_character]
        made = in_order(character_palette, [table.scope.pieces for table in characters], self._run.jobs, worth=8)
        for table, palette in zip(characters, self._run.progress(made, len(characters)), strict=True):
            if palette:
                self._give(table, palette)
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
        self._palettes[path], self._owners[path] = replace(palette, name=name), table
        table.settings = {"palette": f"{folder}/{name}.pxl"} | table.settings

    def _texts(self) -> dict[Path, str]:
        palettes = {path: palette_text(palette).rstrip() + "\n" for path, palette in self._palettes.items()}
        return {self._root / FILE_NAME: self._settings} | palettes

    def files(self, report: Report[Started]) -> dict[Path, str]:
        findings, workspace = self._findings()
        files, baseline = self._texts(), self._root / BASELINE_NAME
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
        report.remarks = [*map(Remark, [*self._inventory.summary(), *self._summary(old)])]
        return files

    def _findings(self) -> tuple[list[Finding], Workspace]:
        """What the hook will say. It sees each file alone, and a relationship that often fails there is taken back."""
        findings: list[Finding] = []
        paths = [self._root]
        for trial in range(1, _MOST_TRIALS + 1):
            workspace = Workspace(Unsaved(self._texts()))
            checker = Checker(workspace, Selection())
            findings += check_paths(checker, paths, self._run.jobs, progress=self._run.progress).findings
            if trial == _MOST_TRIALS or not (paths := self._drop_failing_links(findings, workspace)):
                break
            redone = {*paths, *(file for path in paths for file in _files_of(self._owners[path]))}
            findings = [finding for finding in findings if Path(finding.file) not in redone]
        return findings, workspace

    def _drop_failing_links(self, findings: Sequence[Finding], workspace: Workspace) -> list[Path]:
        """Returns the palettes that have changed. A finding's notes say where its relationship is declared."""
        failures = Counter(
            place for one in findings for place in {(span.source.name, span.start) for span, _ in one.notes}
        )
        changed = []
        for path in self._palettes.keys() & {Path(file) for file, _ in failures}:
            most = _EXCEPTIONS * sum(piece.sprites for piece in self._owners[path].scope.pieces)
            links = workspace.palette(str(path)).relationships
            kept = [link for link in links if failures[link.span.source.name, link.span.start] <= most]
            if len(kept) < len(links):
                self._palettes[path] = replace(self._palettes[path], relationships=kept)
                changed.append(path)
        return sorted(changed)

    def _summary(self, old: Sequence[Finding]) -> Iterator[str]:
        named = [palette for palette in self._palettes.values() if palette.roles]
        if named:
            links = sum(len(palette.relationships) for palette in named)
            yield f"Named the parts in {counted(len(named), 'palette')}, with {counted(links, 'relationship')}."
        if shared := [table for table in self._tables if table.shares_palette]:
            images = counted(sum(len(_files_of(table)) for table in shared), "image")
            palettes = shared[0].settings["palette"] if len(shared) == 1 else f"{len(shared):,} shared palettes"
            yield f"{images} keep to the colours of {palettes}."
        if old:
            rules = Counter(finding.rule for finding in old).most_common()
            listing = ", ".join(f"{times:,} {rule}" for rule, times in rules)
            yield f"Put {counted(len(old), 'finding')} in the baseline, so that only new ones fail: {listing}."
            yield "To see them: pxl validate --no-baseline --format html > findings.html"


def _files_of(table: Table) -> list[Path]:
    return [path for piece in table.scope.pieces for path in piece.paths]
