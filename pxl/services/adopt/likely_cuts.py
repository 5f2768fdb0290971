"""Pictures of the sheets that `pxl init` leaves whole, since it is unsure where to cut them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tomlkit

from pxl.analysis.sheets import Grid, grid_cells
from pxl.color.pixels import Pixels, size_of
from pxl.diagnostics import Remark, counted, json_path
from pxl.formats.png import encode_png
from pxl.formats.role_sheet import BACKDROP
from pxl.services.adopt.settings_text import inline_table
from pxl.services.adopt.survey import Item, grid_settings
from pxl.services.report import Output, Report
from pxl.workspace.discovery import escape_glob
from pxl.workspace.files import DISK

_CUT_COLOR = (255, 45, 120, 255)
_SHOWN_SIDE = 2048
_MOST_ZOOM = 6
_MOST_NAMED = 5


def likely_cuts(art: Sequence[Item], root: Path, folder: Path) -> Report[None]:
    """Return a picture in `folder` of each unsure sheet, with remarks that give the settings that would cut it."""
    report = Report(None)
    lines = []
    for item in art:
        if not item.likely_grid:
            continue
        grid = item.likely_grid
        name = item.path.relative_to(root)
        settings = grid_settings(grid)
        picture = _with_cuts(DISK.picture(item.path).frames[0], grid)
        report.outputs.append(Output(folder / f"{name}.{settings['grid']}.png", encode_png(picture), origin="init"))
        glob = escape_glob(json_path(name))
        lines.append(f"    {tomlkit.string(glob).as_string()} = {inline_table(settings).as_string()}")
    if lines:
        unsure = f"Left {counted(len(lines), 'sheet')} whole, as the cuts are unsure. {folder} shows the likeliest."
        advice = "If a picture is right, add its line under [artwork] in pxl.toml, and run `pxl label`:"
        more = [f"    and {len(lines) - _MOST_NAMED:,} more"] if len(lines) > _MOST_NAMED else []
        report.remarks = [Remark(text) for text in (unsure, advice, *lines[:_MOST_NAMED], *more)]
    return report


def _with_cuts(sheet: Pixels, grid: Grid) -> Pixels:
    """Return the sheet, enlarged, with a line around each cell."""
    zoom = max(1, min(_MOST_ZOOM, _SHOWN_SIDE // max(size_of(sheet))))
    is_visible = sheet[..., 3, np.newaxis] > 0
    on_backdrop = np.where(is_visible, sheet, np.array(BACKDROP, np.uint8))
    picture = on_backdrop.repeat(zoom, axis=0).repeat(zoom, axis=1)
    for box in grid_cells(grid, *size_of(sheet)):
        cell = picture[box.top * zoom : box.bottom * zoom, box.left * zoom : box.right * zoom]
        cell[0] = cell[-1] = cell[:, 0] = cell[:, -1] = _CUT_COLOR  # These are the top, bottom, left and right edges.
    return picture
