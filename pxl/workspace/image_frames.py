"""Turning an image file into frames: bringing it to its native size, removing its key, and cutting it into cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pxl import limits
from pxl.analysis import sheets
from pxl.analysis.sheets.noisy_blocks import denoised_frames, guess_block_size
from pxl.color.css import parse_color
from pxl.color.pixels import Pixels, as_colors, distinct_colors, size_of
from pxl.color.rgba import RGBA, to_hex
from pxl.diagnostics import PxlError, Remark, counted
from pxl.formats.files import errors_located_in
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

_SMALLEST_ENLARGED = 32  # In a smaller image, the pixels may form blocks of one size by chance.
_LARGEST_GUESSED = 2048  # In a larger image, looking for noisy blocks takes too long for a hint.
_JPEG_NOISE = 12  # JPEG moves the colour of a flat area by up to this distance in RGB.
_LARGEST_UNKEYED = 48  # In a smaller image, a solid background is more likely part of a tile.
_MOST_EXTRUDED = 2  # A packer may repeat each frame's edge this many pixels outwards.


@dataclass(frozen=True)
class ImageFrames:
    picture: Picture  # The uncut picture, at its native size and with its key colour made transparent.
    frames: Sequence[Pixels]  # Those of the picture, or the cells of a sheet.
    evidence: Sequence[Evidence]
    layout: Layout
    remarks: Sequence[Remark]
    stored_size: tuple[int, int]  # The size in the file, which may be enlarged.
    lost: int = 0  # How many visible pixels lie between or beyond the cells.

    @cached_property
    def is_pixel_art(self) -> bool:
        return sheets.looks_like_pixel_art(self.picture.frames[0])


def read_frames(path: Path, files: Files, options: ImageOptions, *, hints: bool = False) -> ImageFrames:
    with errors_located_in(path):
        if is_replay(path):
            picture, remarks = _read_replay(path, files, options)
            return cut_picture(picture, path, options, remarks, hints=hints)
        picture, stated = read_described(files, path, options)
    unused = [flag for flag in ("at", "size", "parent") if getattr(options, flag) is not None]
    remarks = [Remark(f"this is not a replay, so --{flag} is not used") for flag in unused]
    return cut_picture(picture, path, options, remarks, hints=hints, stated=stated)


def _read_replay(path: Path, files: Files, options: ImageOptions) -> tuple[Picture, list[Remark]]:
    """Return a replay's canvas after `options.at` ops, with its history as evidence."""
    from pxl.replay.evidence import picture_with_evidence
    from pxl.replay.reader import open_replay

    size = parse_size(options.size) if options.size else None
    replay = open_replay(path, size=size, parent=options.parent, read=files.read)
    pixels, evidence = picture_with_evidence(replay, options.at)
    remarks = [Remark(warning.with_remedy, "loss") for warning in replay.warnings]
    return Picture([pixels], evidence=[evidence]), remarks


def cut_picture(
    picture: Picture,
    path: Path,
    options: ImageOptions,
    remarks: Sequence[Remark] = (),
    *,
    hints: bool = False,
    stated: SheetData | None = None,
) -> ImageFrames:
    """Apply the options to a picture, and cut it if it is a sheet. `path` is used only in messages.

    `stated` is what a file beside the sheet says of its frames. With `hints`, remarks suggest flags that seem needed.
    """
    remarks = list(remarks)
    stored_size = size_of(picture.frames[0])
    with errors_located_in(path):
        picture, pixel_size = _at_native_size(picture, options, remarks)
        if stated and pixel_size > 1:
            message = f"{stated.file.name} counts the pixels as they are stored, so it cannot cut the smaller picture"
            or_disable_frames_from = WITHOUT_IT
            raise PxlError(message, f"give a grid, leave out the pixel size, {or_disable_frames_from}")
        if stated and stated.key and not options.key:
            options = replace(options, key=stated.key)
        key = _key_color(picture, options, remarks)
        # A detected background colour may also be used in the art, so it is removed only around the figures.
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
        image = ImageFrames(picture, picture.frames, picture.evidence, layout, remarks=(), stored_size=stored_size)
        if stated or options.grid or options.split:
            image = _cut_sheet(image, options, stated, remarks)
        else:
            unused = [name for name in ("margin", "spacing") if getattr(options, name)]
            remarks += [Remark(f"there is no grid, so the {name} is not used", "warning") for name in unused]
        height = max(frame.shape[0] for frame in image.frames)
        width = max(frame.shape[1] for frame in image.frames)
        limits.check_size("this sprite", width, height, limits.SPRITE_SIDE, "cut it into cells with --grid")
        if hints:
            remarks += _hints(image, options)
    return replace(image, remarks=[remark._replace(file=str(path)) for remark in remarks])


def _pixel_size(frames: Sequence[Pixels], options: ImageOptions, remarks: list[Remark]) -> int:
    """Return how many times the art was enlarged, as the options say or as detected."""
    if options.pixel_size != AUTO:
        return int(options.pixel_size or 1)
    size = sheets.detect_pixel_size(frames)
    if size == 1 and options.max_colors:
        allowed_count = options.max_colors + 1  # Transparent counts as one more colour.
        # Surplus colours may be noise. Noise defeats the exact detection above, so the size is then estimated.
        if len(distinct_colors(frames)) > allowed_count:
            size = round(guess_block_size(frames))
    remarks.append(Remark(f"each pixel is {size}x{size}" if size > 1 else "no exact pixel size above 1 fits"))
    return size


def _at_native_size(picture: Picture, options: ImageOptions, remarks: list[Remark]) -> tuple[Picture, int]:
    """Shrink an enlarged picture to one pixel for each block. Return it with the size that the blocks had."""
    size = _pixel_size(picture.frames, options, remarks)
    if size == 1:
        return picture, 1
    try:
        frames = sheets.native_frames(picture.frames, size)
    except PxlError:  # Some block has several colours. That is allowed only if the colours are to be reduced.
        if not options.max_colors:
            raise
        # The key colour does not count towards max_colors.
        most_colors = options.max_colors + 1 if options.key else options.max_colors
        frames = denoised_frames(picture.frames, size, most_colors)
        remarks.append(Remark("the blocks are not quite one colour, so each got the one in its middle"))
    borders = [Borders(*(side // size for side in sides)) if sides else None for sides in picture.borders]
    origins = [(origin[0] // size, origin[1] // size) if origin else None for origin in picture.origins]
    boxes = [{name: _shrunk_box(box, size) for name, box in frame_boxes.items()} for frame_boxes in picture.boxes]
    return replace(picture, frames=frames, origins=origins, boxes=boxes, evidence=(), borders=borders), size


def _shrunk_box(box: Sequence[int], factor: int) -> tuple[int, int, int, int]:
    x, y, width, height = box
    return x // factor, y // factor, math.ceil(width / factor), math.ceil(height / factor)


def _key_color(picture: Picture, options: ImageOptions, remarks: list[Remark]) -> RGBA | None:
    """Return the colour to make transparent, if the options ask for one and the picture has it."""
    if not options.key:
        return None
    key = sheets.detect_key(picture.frames[0]) if options.key == AUTO else parse_color(options.key)
    if not key:
        remarks.append(Remark("found no solid background to key out"))
        return None
    is_noisy = options.pixel_size and options.max_colors  # These two options together are how noise is removed.
    if is_noisy:  # The background's colour may be a little off, so take the image's nearest colour.
        colors = as_colors(distinct_colors(picture.frames).view(np.uint8))
        distance, nearest = min((math.dist(color, key), color) for color in colors)
        if distance <= _JPEG_NOISE:
            key = nearest
    key_masks = ((frame == key).all(axis=-1) for frame in picture.frames)
    if not any(mask.any() for mask in key_masks):
        remarks.append(Remark(f"no pixel is {to_hex(key)}"))
        return None
    if options.key == AUTO:
        caveat = ", except where the art encloses it" if sheets.is_backdrop(key) else ""
        remarks.append(Remark(f"the key is {to_hex(key)}{caveat}"))
    return key


def _count_outside(sheet: Pixels, cells: Sequence[Box]) -> int:
    """Count the visible pixels that are neither in a cell nor in the edge that a packer may have added around it."""
    outside = sheet[..., 3] > 0
    whole_sheet = Box(0, 0, *size_of(sheet))
    for cell in cells:
        covered = cell.grown(_MOST_EXTRUDED) & whole_sheet
        outside[covered.slices] = False
    return int(np.count_nonzero(outside))


def _cut_sheet(
    whole: ImageFrames, options: ImageOptions, stated: SheetData | None, remarks: list[Remark]
) -> ImageFrames:
    """Cut a still image into cells: as the file that describes it states, into its separate figures, or by a grid."""
    if len(whole.frames) > 1:
        raise PxlError("this is an animation, and only a still picture can be cut into cells", "leave out the grid")
    sheet = whole.frames[0]
    grid = None
    lost = 0
    if stated:
        if stated.warning:
            remarks.append(Remark(f"{stated.file.name}: {stated.warning}", "warning"))
        stated = on_sheet(stated, sheet)  # This also drops the empty frames that no animation plays.
        grid = stated.grid
        cells = [frame.cell for frame in stated.frames]
        frames = [frame.unpacked(sheet) for frame in stated.frames]
        lost = _count_outside(sheet, cells)
    elif options.split:
        masks = sheets.split_pieces(sheet)
        cells = [mask.box for mask in masks]
        # Multiplying by its mask clears the pixels of other figures that reach into a figure's box.
        frames = [sheet[mask.box.slices] * mask.bits[..., None] for mask in masks]
    else:
        grid = _grid(sheet, options, remarks)
        cells = _filled_cells(sheet, grid, whole.layout)
        frames = [sheet[cell.slices] for cell in cells]
        visible_in_cells = sum(np.count_nonzero(frame[..., 3]) for frame in frames)
        lost = int(np.count_nonzero(sheet[..., 3]) - visible_in_cells)
    if lost:
        where = f"outside the frames of {stated.file.name}" if stated else "between or beyond the cells"
        remarks.append(Remark(f"{counted(lost, 'pixel')} {where} left out", "loss"))
    if not frames:
        raise PxlError("every cell of this sheet is empty")
    if len(frames) > limits.FRAMES:
        message = f"this gives {len(frames):,} cells; the limit is {limits.FRAMES:,}"
        raise limits.exceeded(message, "use a larger --grid")
    evidence = [_cropped_evidence(whole.evidence[0], cell) for cell in cells] if whole.evidence else []
    layout = replace(whole.layout, cells=cells, grid=grid, stated=stated)
    return replace(whole, frames=frames, evidence=evidence, layout=layout, lost=lost)


def _filled_cells(sheet: Pixels, grid: Grid, layout: Layout) -> list[Box]:
    """Return the cells that are not empty. What is left of a backdrop is first cleared from `sheet`, in place."""
    cells = list(sheets.grid_cells(grid, *layout.size))
    if layout.key and layout.key_is_backdrop:
        # Figures that touch each other enclose some backdrop, which can be reached only from a cell's own edge.
        for cell in cells:
            sheet[cell.slices] = sheets.without_key(sheet[cell.slices], layout.key, outside_only=True)
    return [cell for cell in cells if sheet[cell.slices].any()]


def _cropped_evidence(whole: Evidence, box: Box) -> Evidence:
    return Evidence(
        layers={name: mask.clipped(box).moved(-box.left, -box.top) for name, mask in whole.layers.items()},
        under=None if whole.under is None else whole.under[box.slices],
        walls=None if whole.walls is None else whole.walls[box.slices],
    )


def _grid(sheet: Pixels, options: ImageOptions, remarks: list[Remark]) -> Grid:
    if options.grid != AUTO:
        width, height = parse_size(str(options.grid))
        return Grid(width, height, options.margin or 0, options.spacing or 0)
    grid = sheets.detect_grid(sheet)
    if not grid:
        key_advice = "; its solid background needs --key" if sheets.detect_key(sheet) else ""
        raise PxlError("found no regular grid in this picture", f"give --grid WxH, or use --split{key_advice}")
    remarks.append(Remark(f"found {grid_flags(grid)}"))
    return grid


def _hints(image: ImageFrames, options: ImageOptions) -> list[Remark]:
    """Return at most one remark, which suggests flags that the image seems to need."""
    first = image.picture.frames[0]
    if not image.is_pixel_art:
        can_guess_size = not options.pixel_size and max(size_of(first)) <= _LARGEST_GUESSED
        size = round(guess_block_size([first])) if can_guess_size else 1
        flags = _shrinking_flags(size, image.layout.grid)
        text = "this doesn't look like pixel art, so no roles are inferred"
        return [Remark(text, "warning", (*flags, "--max-colors", "32"), command="import")]
    if not options.pixel_size and min(size_of(first)) >= _SMALLEST_ENLARGED:
        size = sheets.detect_pixel_size(image.picture.frames)
        if size > 1:
            flags = _shrinking_flags(size, image.layout.grid)
            return [Remark(f"this looks enlarged {size} times", "hint", flags)] if flags else []
    if image.layout.cells or len(image.frames) > 1:
        return []
    return _sheet_hints(first, options)


def _sheet_hints(pixels: Pixels, options: ImageOptions) -> list[Remark]:
    """Suggest --grid if a still image looks like a sheet, and --key if it has a solid background."""
    may_need_key = not options.key and max(size_of(pixels)) > _LARGEST_UNKEYED
    key = sheets.detect_key(pixels) if may_need_key else None
    key_flags: tuple[str, ...] = ()
    if key:
        key_flags = ("--key", AUTO if sheets.is_backdrop(key) else to_hex(key))
        pixels = sheets.without_key(pixels, key)
    if grid := sheets.detect_grid(pixels):
        return [Remark("this looks like a sheet", "hint", (*grid_flags(grid).split(), *key_flags))]
    return [Remark("this has a solid background", "hint", key_flags)] if key else []


def _shrinking_flags(size: int, grid: Grid | None) -> tuple[str, ...]:
    """Return the flags that undo an enlargement by `size`. There are none if the grid cannot shrink by as much."""
    if size < 2:
        return ()
    if not grid:
        return "--pixel-size", str(size)
    if any(length % size for length in grid):  # A grid is a tuple of its cells' width and height, margin and spacing.
        return ()
    smaller_grid = Grid(*(length // size for length in grid))
    return "--pixel-size", str(size), *grid_flags(smaller_grid).split()
