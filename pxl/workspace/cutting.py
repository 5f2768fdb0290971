"""An image file to the frames that become sprites: keyed, brought to its native size, and cut into cells."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pxl import limits
from pxl.analysis import sheets
from pxl.color.css import parse_color
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import PxlError, Remark, counted
from pxl.formats.files import about
from pxl.formats.picture import Picture
from pxl.geometry.mask import Box
from pxl.semantics.drawing import Pixels
from pxl.semantics.evidence import Evidence
from pxl.workspace.image_options import AUTO, ImageOptions, parse_size
from pxl.workspace.picture import read_picture


@dataclass
class Cut:
    picture: Picture
    frames: list[Pixels] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    cells: list[Box] = field(default_factory=list)  # On a sheet: where each frame lies.
    grid: sheets.Grid | None = None
    key: RGBA | None = None
    pixel_size: int = 1
    max_colors: int | None = None
    lost: int = 0  # Pixels between or beyond the cells.
    is_pixel_art: bool = True
    remarks: list[Remark] = field(default_factory=list)


def cut_image(path: Path, options: ImageOptions, picture: Picture | None = None, *, hints: bool = True) -> Cut:
    """With a `picture`, the path is only its name."""
    with about(path):
        picture, remarks = (picture, []) if picture else read_picture(path, options)
        cut = Cut(picture, remarks=remarks)
        _prepare(cut, options)
        if options.grid or options.split:
            _cut_sheet(cut, options)
        else:
            unused = (name for name in ("margin", "spacing") if getattr(options, name))
            cut.remarks += [Remark(f"there is no grid, so the {name} is not used", "warning") for name in unused]
            cut.frames, cut.evidence = list(cut.picture.frames), list(cut.picture.evidence)
        height, width = (max(frame.shape[axis] for frame in cut.frames) for axis in (0, 1))
        limits.check_size("this sprite", width, height, limits.SPRITE_SIDE, "cut it into cells with --grid")
        cut.remarks += _hints(cut, options) if hints else ()
        cut.remarks = [remark._replace(file=str(path)) for remark in cut.remarks]
        return cut


def _prepare(cut: Cut, options: ImageOptions) -> None:
    picture, frames = cut.picture, list(cut.picture.frames)
    if options.pixel_size:
        size = sheets.detect_pixel_size(frames) if options.pixel_size == AUTO else int(options.pixel_size)
        if options.pixel_size == AUTO:
            cut.remarks.append(
                Remark(f"each pixel is {size}x{size}" if size > 1 else "no exact pixel size above 1 fits")
            )
        if size > 1:
            cut.pixel_size, frames = size, sheets.native_frames(frames, size)
            origins = [origin and (origin[0] // size, origin[1] // size) for origin in picture.origins]
            boxes = [
                {n: (x // size, y // size, -(-w // size), -(-h // size)) for n, (x, y, w, h) in found.items()}
                for found in picture.boxes
            ]
            picture = replace(picture, origins=origins, boxes=boxes, evidence=())
    if options.key:
        cut.key = sheets.detect_key(frames[0]) if options.key == AUTO else parse_color(options.key)
        if cut.key and any((frame == cut.key).all(-1).any() for frame in frames):
            cut.remarks += [Remark(f"the key is {to_hex(cut.key)}")] * (options.key == AUTO)
            frames = [sheets.without_key(frame, cut.key) for frame in frames]
        else:
            cut.remarks.append(
                Remark(f"no pixel is {to_hex(cut.key)}" if cut.key else "found no solid background to key out")
            )
            cut.key = None
    if options.max_colors:
        cut.max_colors = options.max_colors
        frames, picture = sheets.reduce_colors(frames, options.max_colors), replace(picture, evidence=())
    cut.picture = replace(picture, frames=frames)


def _cut_sheet(cut: Cut, options: ImageOptions) -> None:
    if len(cut.picture.frames) > 1:
        raise PxlError("this is an animation, and only a still picture can be cut into cells", "leave out the grid")
    sheet = cut.picture.frames[0]
    height, width = sheet.shape[:2]
    if options.split:
        masks = sheets.split_pieces(sheet)
        cut.cells, cut.frames = [mask.box for mask in masks], [sheet[m.box.slices] * m.bits[..., None] for m in masks]
    else:
        cut.grid = _grid(sheet, options)
        if options.grid == AUTO:
            cut.remarks.append(Remark(f"found {grid_flags(cut.grid)}"))
        cut.cells = [box for box in sheets.grid_cells(cut.grid, width, height) if sheet[box.slices].any()]
        cut.frames = [sheet[box.slices] for box in cut.cells]
        cut.lost = int(np.count_nonzero(sheet[..., 3]) - sum(np.count_nonzero(one[..., 3]) for one in cut.frames))
        if cut.lost:
            cut.remarks += [Remark(f"{counted(cut.lost, 'pixel')} between or beyond the cells left out", "loss")]
    if not cut.frames:
        raise PxlError("every cell of this sheet is empty")
    if len(cut.frames) > limits.FRAMES:
        raise limits.exceeded(
            f"this gives {len(cut.frames):,} cells; the limit is {limits.FRAMES:,}", "use a larger --grid"
        )
    for whole in cut.picture.evidence:
        for box in cut.cells:
            layers = {name: mask.clipped(box).moved(-box.left, -box.top) for name, mask in whole.layers.items()}
            under, walls = (None if known is None else known[box.slices] for known in (whole.under, whole.walls))
            cut.evidence.append(Evidence(layers, under, walls))  # type: ignore[arg-type]


def _grid(sheet: Pixels, options: ImageOptions) -> sheets.Grid:
    if options.grid != AUTO:
        return sheets.Grid(*parse_size(str(options.grid)), options.margin or 0, options.spacing or 0)
    if not (grid := sheets.detect_grid(sheet)):
        keyed = "; its solid background needs --key" if sheets.detect_key(sheet) else ""
        raise PxlError("found no regular grid in this picture", f"give --grid WxH, or use --split{keyed}")
    return grid


def grid_flags(grid: sheets.Grid) -> str:
    extras = "".join(f" --{name} {value}" for name in ("margin", "spacing") if (value := getattr(grid, name)))
    return f"--grid {grid.width}x{grid.height}{extras}"


def _hints(cut: Cut, options: ImageOptions) -> list[Remark]:
    """The flags that look called for. Nothing is changed unasked."""
    first = cut.picture.frames[0]
    cut.is_pixel_art = sheets.looks_like_pixel_art(first)
    if not cut.is_pixel_art:
        return [Remark("this doesn't look like pixel art, so no roles are inferred", "warning", ("--max-colors", "32"))]
    if (
        not options.pixel_size
        and min(first.shape[:2]) >= 32
        and (size := sheets.detect_pixel_size(cut.picture.frames)) > 1
    ):
        return [Remark(f"this looks enlarged {size} times", "hint", ("--pixel-size", str(size)))]
    if cut.cells or len(cut.frames) > 1:
        return []
    key = None if options.key or max(first.shape[:2]) <= 48 else sheets.detect_key(first)
    keyed = ("--key", to_hex(key)) if key else ()
    if grid := sheets.detect_grid(sheets.without_key(first, key) if key else first):
        return [Remark("this looks like a sheet", "hint", (*grid_flags(grid).split(), *keyed))]
    return [Remark("this has a solid background", "hint", keyed)] if key else []
