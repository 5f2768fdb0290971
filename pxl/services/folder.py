"""Work on one folder for a caller who cannot see it: no path leads out, and each change is read back and shown."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pxl.diagnostics import PxlError, Remark, counted, has_error, json_path, quoted
from pxl.formats.files import encoded_like
from pxl.formats.png import encode_png, thinned
from pxl.formats.role_sheet import Row, draw_sheet
from pxl.rules.selection import Selection
from pxl.semantics.asset import Asset
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.inspection import Checked, distinct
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

_MOST_ROWS = 12  # Sprites in one picture.
_PANEL_SIDE = 512  # A larger sprite is shown with pixels left out.


@dataclass
class Seen:
    """Some files, as they are on the disk."""

    picture: bytes | None = None  # A PNG.
    sprites: list[dict[str, Any]] = field(default_factory=list)


class Folder:
    """The current folder. Paths count from it, in arguments and in findings alike."""

    def __init__(self) -> None:
        self.workspace = Workspace(Within(Path()))

    def outer_settings(self) -> Path | None:
        """Those of a project that holds the folder. They lie outside it, so they do not apply."""
        found = find_config(Path(), DISK)
        return found if found and not self.workspace.files.admits(found) else None

    def path(self, written: str | Path) -> Path:
        """Where it really leads, after links."""
        if "\0" in str(written):
            raise PxlError("text with a NUL character cannot be a path")
        if not self.workspace.files.admits(written):
            raise PxlError(f"{quoted(written)} {Within.REFUSAL}", "give a path that counts from that folder")
        path = Path(os.path.relpath(os.path.realpath(written)))
        if any(part.startswith(".") for part in path.parts):
            raise PxlError(f"{quoted(written)} is hidden, and pxl leaves such files alone", "name another")
        return path

    def destination(self, written: str | None) -> Destination:
        if written is None:
            return Destination()
        return Destination.of(f"{self.path(written)}{'/' if written.endswith(('/', os.sep)) else ''}")

    def art(self, below: Path) -> list[Path]:
        if not self.workspace.files.is_folder(below):
            raise PxlError(f"there is no folder {quoted(below)}")
        self.workspace.refresh()
        return list(walk(below, ART_SUFFIXES, [], self.workspace.is_output, self.workspace.files))

    def check(self, paths: Sequence[Path], selection: Selection, images: ImageOptions) -> Report[Checked]:
        return check_paths(Checker(self.workspace, selection, images), paths)

    def source(self, path: Path, text: str) -> Report[None]:
        """A source file with this text, unless it has errors. Nothing is written."""
        files = self.workspace.files
        if not is_source(path):
            raise PxlError(f"{quoted(path)} is not the name of a source file", "end it in .pxl")
        data = encoded_like(text.replace("\r\n", "\n"), files.read(path) if files.is_file(path) else b"")
        findings = Checker(self.workspace.over(Unsaved({path: data}, files)), Selection())(path).findings
        if has_error(findings):
            return Report(None, findings)
        return Report(None, outputs=[Output(path, data, "this text")])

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
        """Write all of a report's outputs or none; then check and draw them, or the `subject` that they are about."""
        result = Report(Seen(), report.findings, report.remarks, is_one_whole=True, stopped=report.failed)
        if result.stopped:
            return result
        for output in report.outputs:
            self.path(output.path)  # It refuses one that leads outside the folder.
        result.outputs = report.outputs
        # The caller cannot see the folder, so giving a file's name is no leave to replace it.
        Writer(report.inputs, force=overwrite, advice="name another output, or set overwrite").commit(result)
        if result.stopped:
            return result
        written = [output.path for output in result.outputs if output.path.suffix.lower() in ART_SUFFIXES]
        shown = [subject] if subject else written
        checked = self.check([*shown, *written], selection or Selection(), images or ImageOptions())
        seen = self.look(shown, sprite, images or ImageOptions(), roles=roles)
        result.data, result.remarks = seen.data, [*result.remarks, *seen.remarks]
        result.findings = distinct([*result.findings, *checked.findings, *(seen.findings if seen.stopped else [])])
        return result

    def look(self, paths: Iterable[Path], name: str | None, images: ImageOptions, *, roles: bool) -> Report[Seen]:
        """`name` chooses a sprite or an animation. With `roles`, each sprite has its tokens and roles beside it."""
        report, rows = Report(Seen()), list[Row]()
        paths = [one.path for one in self.workspace.gather(paths, ART_SUFFIXES, report.findings)]
        while paths and len(rows) < _MOST_ROWS:
            path = paths.pop(0)
            with report.catching(path):
                asset = load(self.workspace, path, images, analyze=roles)
                if name is not None and (name in asset.names or name not in (one.name for one in asset.palettes)):
                    asset = only(asset, name)
                paths = [other for other in paths if other not in asset.layout.files]
                report.findings += asset.findings
                rows += _rows(asset, _MOST_ROWS - len(rows), roles, report)
        if paths:
            report.remarks.append(Remark(f"the picture leaves out {counted(len(paths), 'file')}"))
        report.data.picture = encode_png(draw_sheet(rows)) if rows else None
        return report


def _rows(asset: Asset, most: int, roles: bool, report: Report[Seen]) -> list[Row]:
    if not asset.drawings:
        return [plain_data.palette_row(one) for one in asset.palettes[:most]]
    if left_out := asset.drawings[most:]:
        report.remarks.append(
            Remark(f"the picture leaves out {counted(len(left_out), 'sprite')}", file=str(asset.path))
        )
    rows = []
    for drawing in asset.drawings[:most]:
        entry: dict[str, Any] = {"file": json_path(asset.path), "name": drawing.name, "size": list(drawing.size)}
        if roles:
            counts = zip(drawing.tokens, drawing.pixel_counts)
            entry["tokens"] = [plain_data.describe_token(token) | {"pixels": count} for token, count in counts if count]
        report.data.sprites.append(entry)
        row = plain_data.sheet_row(drawing, roles=roles)
        rows.append(row._replace(panels=[thinned(panel, _PANEL_SIDE) for panel in row.panels]))
    return rows
