"""An image file to the frames that become sprites: keyed, brought to its native size, and cut into cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pxl import limits
from pxl.analysis import sheets
from pxl.analysis.sheets.noisy_blocks import denoised_frames, guess_block_size
from pxl.color.css import parse_color
from pxl.color.pixels import Pixels, as_colors, distinct_colors, size_of
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import PxlError, Remark, counted
from pxl.formats.files import about
from pxl.formats.picture import Picture
from pxl.formats.sheet_data import WITHOUT_IT
from pxl.geometry.mask import Box
from pxl.replay import is_replay
from pxl.semantics.asset import Grid, Layout
from pxl.semantics.drawing import Borders
from pxl.semantics.evidence import Evidence
from pxl.semantics.sheet import SheetData
from pxl.workspace.files import Files
from pxl.workspace.image_options import AUTO, ImageOptions, grid_flags, parse_size
from pxl.workspace.stated_frames import on_sheet, read_described

_SMALLEST_ENLARGED = 32  # In a smaller image, even runs of pixels may be chance.
_LARGEST_GUESSED = 2048  # In a larger image, looking for noisy blocks takes too long for a hint.
_NOISE = 12  # How far a JPEG moves the colour of a flat area, in levels.
_LARGEST_UNKEYED = 48  # In a smaller one, a solid background is more likely part of a tile.
_MOST_EXTRUDED = 2


@dataclass(frozen=True)
class ImageFrames:
    picture: Picture  # Whole, at its native size and without its key.
    frames: Sequence[Pixels]  # Those of the picture, or the cells of a sheet.
    evidence: Sequence[Evidence]
    layout: Layout
    remarks: Sequence[Remark]
    stored_size: tuple[int, int]  # Of the file, which may be enlarged.
    lost: int = 0  # Pixels between or beyond the cells.
    is_pixel_art: bool = True


def read_frames(path: Path, files: Files, options: ImageOptions, *, hints: bool = True) -> ImageFrames:
    with about(path):
        if is_replay(path):
            picture, remarks = _read_replay(path, files, options)
            return cut_picture(picture, path, options, remarks, hints=hints)
        picture, stated = read_described(files, path, options)
    unused = [flag for flag in ("at", "size", "parent") if getattr(options, flag) is not None]
    remarks = [Remark(f"this is not a replay, so --{flag} is not used") for flag in unused]
    return cut_picture(picture, path, options, remarks, hints=hints, stated=stated)


def _read_replay(path: Path, files: Files, options: ImageOptions) -> tuple[Picture, list[Remark]]:
    """A replay is one more format: its canvas at one op, with the history as evidence."""
    from pxl.replay.evidence import picture_with_evidence
    from pxl.replay.reader import open_replay

    size = parse_size(options.size) if options.size else None
    replay = open_replay(path, size=size, parent=options.parent, read=files.read)
    pixels, evidence = picture_with_evidence(replay, options.at)
    return Picture([pixels], evidence=[evidence]), [Remark(one.with_remedy, "loss") for one in replay.warnings]


def cut_picture(
    picture: Picture,
    path: Path,
    options: ImageOptions,
    remarks: Sequence[Remark] = (),
    *,
    hints: bool = True,
    stated: SheetData | None = None,
) -> ImageFrames:
    """`path` is only its name."""
    remarks = list(remarks)
    stored_size = size_of(picture.frames[0])
    with about(path):
        picture, pixel_size = _at_native_size(picture, options, remarks)
        if stated and pixel_size > 1:
            message = f"{stated.file.name} counts the pixels as they are stored, so it cannot cut the smaller picture"
            raise PxlError(message, f"give a grid, leave out the pixel size, {WITHOUT_IT}")
        if stated and stated.key and not options.key:
            options = replace(options, key=stated.key)
        key = _key(picture, options, remarks)
        is_backdrop = key is not None and options.key == AUTO and sheets.is_backdrop(key)
        if key:
            frames = [sheets.without_key(frame, key, outside_only=is_backdrop) for frame in picture.frames]
            picture = replace(picture, frames=frames)
        if options.max_colors:
            picture = replace(picture, frames=sheets.reduce_colors(picture.frames, options.max_colors), evidence=())
        layout = Layout(
            is_image=True,
            size=size_of(picture.frames[0]),
            key=key,
            key_is_backdrop=is_backdrop,
            pixel_size=pixel_size,
            max_colors=options.max_colors or None,
        )
        image = ImageFrames(picture, picture.frames, picture.evidence, layout, (), stored_size)
        if stated or options.grid or options.split:
            image = _cut_sheet(image, options, stated, remarks)
        else:
            unused = [name for name in ("margin", "spacing") if getattr(options, name)]
            remarks += [Remark(f"there is no grid, so the {name} is not used", "warning") for name in unused]
        height, width = (max(frame.shape[axis] for frame in image.frames) for axis in (0, 1))
        limits.check_size("this sprite", width, height, limits.SPRITE_SIDE, "cut it into cells with --grid")
        if hints:
            image = replace(image, is_pixel_art=sheets.looks_like_pixel_art(picture.frames[0]))
            remarks += _hints(image, options)
    return replace(image, remarks=[remark._replace(file=str(path)) for remark in remarks])


def _at_native_size(picture: Picture, options: ImageOptions, remarks: list[Remark]) -> tuple[Picture, int]:
    frames, most_colors = picture.frames, options.max_colors
    if options.pixel_size == AUTO:
        size = sheets.detect_pixel_size(frames)
        if size == 1 and most_colors and len(distinct_colors(frames)) > most_colors + 1:
            size = round(guess_block_size(frames))
        remarks.append(Remark(f"each pixel is {size}x{size}" if size > 1 else "no exact pixel size above 1 fits"))
    else:
        size = int(options.pixel_size or 1)
    if size == 1:
        return picture, 1
    try:
        frames = sheets.native_frames(frames, size)
    except PxlError:
        if not most_colors:
            raise
        frames = denoised_frames(frames, size, most_colors + bool(options.key))  # A key is not counted.
        remarks.append(Remark("the blocks are not quite one colour, so each got the one in its middle"))
    borders = [one and Borders(*(side // size for side in one)) for one in picture.borders]
    origins = [origin and (origin[0] // size, origin[1] // size) for origin in picture.origins]
    boxes = [
        {name: (x // size, y // size, -(-w // size), -(-h // size)) for name, (x, y, w, h) in found.items()}
        for found in picture.boxes
    ]
    return replace(picture, frames=frames, origins=origins, boxes=boxes, evidence=(), borders=borders), size


def _key(picture: Picture, options: ImageOptions, remarks: list[Remark]) -> RGBA | None:
    if not options.key:
        return None
    key = sheets.detect_key(picture.frames[0]) if options.key == AUTO else parse_color(options.key)
    if key and options.pixel_size and options.max_colors:  # Noise may have moved the background a little.
        colors = as_colors(distinct_colors(picture.frames).view(np.uint8))
        distance, nearest = min((math.dist(color, key), color) for color in colors)
        key = nearest if distance <= _NOISE else key
    if not (key and any((frame == key).all(-1).any() for frame in picture.frames)):
        remarks.append(Remark(f"no pixel is {to_hex(key)}" if key else "found no solid background to key out"))
        return None
    if options.key == AUTO:
        exception = ", except where the art encloses it" if sheets.is_backdrop(key) else ""
        remarks.append(Remark(f"the key is {to_hex(key)}{exception}"))
    return key


def _count_outside(sheet: Pixels, cells: Sequence[Box]) -> int:
    """A packer may repeat each frame's edge around it, which is no art."""
    outside = sheet[..., 3] > 0
    for cell in cells:
        outside[(cell.grown(_MOST_EXTRUDED) & Box(0, 0, *size_of(sheet))).slices] = False
    return int(np.count_nonzero(outside))


def _cut_sheet(
    whole: ImageFrames, options: ImageOptions, stated: SheetData | None, remarks: list[Remark]
) -> ImageFrames:
    if len(whole.frames) > 1:
        raise PxlError("this is an animation, and only a still picture can be cut into cells", "leave out the grid")
    sheet, grid, lost = whole.frames[0], None, 0
    if stated:
        stated = on_sheet(stated, sheet)
        cells, frames = [frame.cell for frame in stated.frames], [frame.unpacked(sheet) for frame in stated.frames]
        grid = stated.grid
        if lost := _count_outside(sheet, cells):
            remarks.append(
                Remark(f"{counted(lost, 'pixel')} outside the frames of {stated.file.name} left out", "loss")
            )
    elif options.split:
        masks = sheets.split_pieces(sheet)
        cells, frames = [mask.box for mask in masks], [sheet[mask.box.slices] * mask.bits[..., None] for mask in masks]
    else:
        grid = _grid(sheet, options)
        if options.grid == AUTO:
            remarks.append(Remark(f"found {grid_flags(grid)}"))
        cells = list(sheets.grid_cells(grid, *whole.layout.size))
        if whole.layout.key and whole.layout.key_is_backdrop:
            for box in cells:  # Figures that touch each other shut in some of the backdrop between them.
                sheet[box.slices] = sheets.without_key(sheet[box.slices], whole.layout.key, outside_only=True)
        cells = [box for box in cells if sheet[box.slices].any()]
        frames = [sheet[box.slices] for box in cells]
        if lost := int(np.count_nonzero(sheet[..., 3]) - sum(np.count_nonzero(one[..., 3]) for one in frames)):
            remarks.append(Remark(f"{counted(lost, 'pixel')} between or beyond the cells left out", "loss"))
    if not frames:
        raise PxlError("every cell of this sheet is empty")
    if len(frames) > limits.FRAMES:
        message = f"this gives {len(frames):,} cells; the limit is {limits.FRAMES:,}"
        raise limits.exceeded(message, "use a larger --grid")
    evidence = [_evidence_in(one, box) for one in whole.evidence for box in cells]
    layout = replace(whole.layout, cells=cells, grid=grid, stated=stated)
    return replace(whole, frames=frames, evidence=evidence, layout=layout, lost=lost)


def _evidence_in(whole: Evidence, box: Box) -> Evidence:
    return Evidence(
        {name: mask.clipped(box).moved(-box.left, -box.top) for name, mask in whole.layers.items()},
        None if whole.under is None else whole.under[box.slices],
        None if whole.walls is None else whole.walls[box.slices],
    )


def _grid(sheet: Pixels, options: ImageOptions) -> Grid:
    if options.grid != AUTO:
        return Grid(*parse_size(str(options.grid)), options.margin or 0, options.spacing or 0)
    if not (grid := sheets.detect_grid(sheet)):
        keyed = "; its solid background needs --key" if sheets.detect_key(sheet) else ""
        raise PxlError("found no regular grid in this picture", f"give --grid WxH, or use --split{keyed}")
    return grid


def _hints(image: ImageFrames, options: ImageOptions) -> list[Remark]:
    """The flags that look called for. Nothing is changed unasked."""
    first = image.picture.frames[0]
    if not image.is_pixel_art:
        size = 1 if options.pixel_size or max(first.shape) > _LARGEST_GUESSED else round(guess_block_size([first]))
        flags = _reducing_flags(size, image.layout.grid)
        text = "this doesn't look like pixel art, so no roles are inferred"
        return [Remark(text, "warning", (*flags, "--max-colors", "32"), command="import")]
    may_be_enlarged = not options.pixel_size and min(first.shape[:2]) >= _SMALLEST_ENLARGED
    if may_be_enlarged and (size := sheets.detect_pixel_size(image.picture.frames)) > 1:
        flags = _reducing_flags(size, image.layout.grid)
        return [Remark(f"this looks enlarged {size} times", "hint", flags)] if flags else []
    if image.layout.cells or len(image.frames) > 1:
        return []
    key = None if options.key or max(first.shape[:2]) <= _LARGEST_UNKEYED else sheets.detect_key(first)
    keyed = ("--key", AUTO if sheets.is_backdrop(key) else to_hex(key)) if key else ()
    if grid := sheets.detect_grid(sheets.without_key(first, key) if key else first):
        return [Remark("this looks like a sheet", "hint", (*grid_flags(grid).split(), *keyed))]
    return [Remark("this has a solid background", "hint", keyed)] if key else []


def _reducing_flags(size: int, grid: Grid | None) -> tuple[str, ...]:
    """A grid counts in the art's own pixels, so it must shrink with the picture."""
    if size < 2 or any(length % size for length in grid or ()):
        return ()
    smaller = grid_flags(Grid(*(length // size for length in grid))).split() if grid else []
    return "--pixel-size", str(size), *smaller
