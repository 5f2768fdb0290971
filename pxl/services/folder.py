"""Working in one folder for a remote caller: no path may lead outside it, and each change is read back and shown."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pxl.diagnostics import PxlError, Remark, counted, has_error, json_path, quoted
from pxl.formats.files import encoded_like
from pxl.formats.png import encode_png, shrunk_to_fit
from pxl.formats.role_sheet import Row, draw_sheet
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.inspection import Checked, distinct_findings
from pxl.services.describe import plain_data
from pxl.services.lookup import only
from pxl.services.report import Output, Report
from pxl.services.writer import Destination, Writer
from pxl.workspace.discovery import ART_SUFFIXES, is_source, walk
from pxl.workspace.files import DISK, Unsaved, Within
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.settings import find_config
from pxl.workspace.workspace import Workspace

_MOST_ROWS = 12  # The most sprites in one picture.
_PANEL_SIDE = 512  # A sprite with a longer side than this is shrunk to fit.


@dataclass
class Seen:
    """What the caller is shown of some files."""

    picture: bytes | None = None  # A PNG.
    sprites: list[dict[str, Any]] = field(default_factory=list)


class Folder:
    """The current folder. Paths in arguments and in findings are relative to it."""

    def __init__(self) -> None:
        self.workspace = Workspace(Within(Path()))

    def outer_settings(self) -> Path | None:
        """Return the project's pxl.toml if it lies above this folder. Such a file is not applied."""
        found = find_config(Path(), DISK)
        return found if found and not self.workspace.files.admits(found) else None

    def path(self, written: str | Path) -> Path:
        """Return the relative path, with links followed. Raises PxlError if it leads outside or is hidden."""
        if "\0" in str(written):
            raise PxlError("text with a NUL character cannot be a path")
        if not self.workspace.files.admits(written):
            raise PxlError(f"{quoted(written)} {Within.REFUSAL}", "give a path that counts from that folder")
        # On Windows, the current folder may itself be reached through a junction or a mapped drive.
        path = Path(os.path.relpath(os.path.realpath(written), os.path.realpath(os.curdir)))
        if any(part.startswith(".") for part in path.parts):
            raise PxlError(f"{quoted(written)} is hidden, and pxl leaves such files alone", "name another")
        return path

    def destination(self, written: str | None) -> Destination:
        if written is None:
            return Destination()
        # A final slash marks a folder, and `self.path` would drop it.
        slash = "/" if written.endswith(("/", os.sep)) else ""
        return Destination.of(f"{self.path(written)}{slash}")

    def art(self, below: Path) -> list[Path]:
        if not self.workspace.files.is_folder(below):
            raise PxlError(f"there is no folder {quoted(below)}")
        self.workspace.refresh()
        return list(walk(below, ART_SUFFIXES, [], self.workspace.is_output, self.workspace.files))

    def check(self, paths: Sequence[Path], selection: Selection, images: ImageOptions) -> Report[Checked]:
        return check_paths(Checker(self.workspace, selection, images), paths)

    def source(self, path: Path, text: str) -> Report[None]:
        """Check a source text, and return it as an output if it has no errors. Nothing is written."""
        files = self.workspace.files
        if not is_source(path):
            raise PxlError(f"{quoted(path)} is not the name of a source file", "end it in .pxl")
        old_data = files.read(path) if files.is_file(path) else b""
        data = encoded_like(text.replace("\r\n", "\n"), old_data)  # The file keeps its kind of line ending.
        checker = Checker(self.workspace.with_files(Unsaved({path: data}, files)), Selection())
        findings = checker.check_file(path).findings
        if has_error(findings):
            return Report(None, findings)
        return Report(None, outputs=[Output(path, data, origin="this text")])

    def commit(
        self,
        report: Report[Any],
        *,
        overwrite: bool = False,
        subject: Path | None = None,
        sprite: str | None = None,
        images: ImageOptions | None = None,
        selection: Selection | None = None,
        roles: bool = False,
    ) -> Report[Seen]:
        """Write all of a report's outputs or none, and check them. Draw `subject` if it is given, else the outputs."""
        result = Report(Seen(), report.findings, report.remarks, is_one_whole=True, stopped=report.failed)
        if result.stopped:
            return result
        for output in report.outputs:
            self.path(output.path)  # This refuses a path that leads outside the folder.
        result.outputs = report.outputs
        # The caller cannot see the folder, so naming a file is not taken as permission to replace it.
        Writer(report.inputs, force=overwrite, advice="name another output, or set overwrite").commit(result)
        if result.stopped:  # The writer could not write the files.
            return result
        written = [output.path for output in result.outputs if output.path.suffix.lower() in ART_SUFFIXES]
        shown = [subject] if subject else written
        images = images or ImageOptions()
        checked = self.check([*shown, *written], selection or Selection(), images)
        seen = self.look(shown, sprite, images, roles=roles)
        result.data = seen.data
        result.remarks = [*result.remarks, *seen.remarks]
        drawing_errors = seen.findings if seen.stopped else []
        result.findings = distinct_findings([*result.findings, *checked.findings, *drawing_errors])
        return result

    def look(self, paths: Iterable[Path], name: str | None, images: ImageOptions, *, roles: bool) -> Report[Seen]:
        """Draw files into one picture. `name` chooses a sprite or an animation, and `roles` adds tokens and roles."""
        report = Report(Seen())
        rows: list[Row] = []
        remaining = [file.path for file in self.workspace.gather(paths, ART_SUFFIXES, report.findings)]
        while remaining and len(rows) < _MOST_ROWS:
            path = remaining.pop(0)
            with report.catching(path):
                asset = load(self.workspace, path, images, analyze=roles)
                is_palette_name = any(palette.name == name for palette in asset.palettes)
                names_only_a_palette = is_palette_name and name not in asset.names
                if name is not None and not names_only_a_palette:
                    asset = only(asset, name)
                # The other frames of a sequence have been loaded with this file.
                remaining = [file for file in remaining if file not in asset.layout.files]
                report.findings += asset.findings
                rows += _rows(asset, most=_MOST_ROWS - len(rows), roles=roles, report=report)
        if remaining:
            report.remarks.append(Remark(f"the picture leaves out {counted(len(remaining), 'file')}"))
        report.data.picture = encode_png(draw_sheet(rows)) if rows else None
        return report


def _rows(asset: Asset, most: int, roles: bool, report: Report[Seen]) -> list[Row]:
    """Return at most `most` rows of the picture for an asset, and list their sprites in the report."""
    if not asset.drawings:
        return [plain_data.palette_row(palette) for palette in asset.palettes[:most]]
    if len(asset.drawings) > most:
        text = f"the picture leaves out {counted(len(asset.drawings) - most, 'sprite')}"
        report.remarks.append(Remark(text, file=str(asset.path)))
    rows = []
    for drawing in asset.drawings[:most]:
        entry: dict[str, Any] = {"file": json_path(asset.path), "name": drawing.name, "size": list(drawing.size)}
        if roles:
            counts = zip(drawing.tokens, drawing.pixel_counts)
            entry["tokens"] = [plain_data.describe_token(token) | {"pixels": count} for token, count in counts if count]
        report.data.sprites.append(entry)
        row = plain_data.sheet_row(drawing, roles=roles)
        rows.append(row._replace(panels=[shrunk_to_fit(panel, _PANEL_SIDE) for panel in row.panels]))
    return rows
