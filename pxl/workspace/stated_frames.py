"""Finding the file that says where a sheet's frames lie, and cutting the sheet by it."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Pixels, Size, size_of
from pxl.diagnostics import PxlError, quoted
from pxl.formats.files import about, unreadable
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.formats.picture import Picture
from pxl.formats.sheet_data import SHEET_DATA_SUFFIXES, WITHOUT_IT, read_sheet_data
from pxl.formats.sheet_data.nine_patch import NINE_PATCH_SUFFIX, read_nine_patch
from pxl.geometry.mask import Box
from pxl.semantics.sheet import Grid, PackedFrame, SheetData
from pxl.workspace.discovery import is_same_place
from pxl.workspace.files import Files
from pxl.workspace.image_options import ImageOptions


def sheet_data_names(image: Path, options: ImageOptions) -> list[str]:
    """The files that may describe this image: the one that its settings name, or else those of its own name."""
    if options.frames_from is False or options.grid or options.split or image.suffix.lower() in LAYERED_SUFFIXES:
        return []
    if isinstance(options.frames_from, str):
        return [options.frames_from]
    stem = os.path.splitext(image)[0]
    return [f"{image if suffix == '.meta' else stem}{suffix}" for suffix in SHEET_DATA_SUFFIXES]


def sheet_data_files(files: Files, image: Path, options: ImageOptions) -> list[Path]:
    """Those that are there. One that the settings name must be."""
    return [
        Path(name) for name in sheet_data_names(image, options) if name == options.frames_from or files.is_file(name)
    ]


def image_of(data: SheetData) -> Path:
    return Path(os.path.normpath(data.file.parent / data.image.replace("\\", "/").replace("\0", "")))


def _find(files: Files, image: Path, picture: Picture, options: ImageOptions) -> SheetData | None:
    if len(picture.frames) > 1:
        return None
    size = size_of(picture.frames[0])
    for path in sheet_data_files(files, image, options):
        with about(path):
            sheets = read_sheet_data(files.read(path), path, size)
            own = [data for data in sheets if is_same_place(image_of(data), image)]
            # A file that was renamed with its image still has the old name inside.
            if len(sheets) == 1 and not files.is_file(image_of(sheets[0])):
                own = sheets
            if own:
                _check(own[0], image, size)
                return own[0]
        if isinstance(options.frames_from, str):
            raise unreadable(path, f"this gives no frames for {image.name}", "correct frames_from under [artwork]")
    return read_nine_patch(image, picture.frames[0]) if _may_be_nine_patch(files, image, options) else None


def _may_be_nine_patch(files: Files, image: Path, options: ImageOptions) -> bool:
    """`walk.9.png` is a frame if it follows `walk.8.png`."""
    if not (image.name.lower().endswith(NINE_PATCH_SUFFIX) and sheet_data_names(image, options)):
        return False
    return not files.is_file(image.with_stem(image.stem.removesuffix("9") + "8"))


def read_described(files: Files, image: Path, options: ImageOptions) -> tuple[Picture, SheetData | None]:
    """The picture, and what is said of it if it is a sheet. A lone sprite takes its pivot and borders with it."""
    picture = files.picture(image, options.layer_choice)
    data = _find(files, image, picture, options)
    if not data or not picture.frames[0].any():
        return picture, None
    picture = replace(picture, metadata=replace(picture.metadata, is_described=not data.is_nine_patch))
    frame = data.frames[0]
    if len(data.frames) > 1 or not frame.is_plain or frame.size != size_of(picture.frames[0]):
        return picture, data
    return replace(picture, origins=[frame.origin], borders=[frame.borders], boxes=[frame.boxes]), None


def _check(data: SheetData, image: Path, size: Size) -> None:
    advice = f"export the two again, {WITHOUT_IT}"
    actual = f"{image.name}, which is {size[0]}x{size[1]}"
    if data.size and data.size != size:
        raise PxlError(f"this is for a sheet of {data.size[0]}x{data.size[1]}, and not for {actual}", advice)
    if not data.frames:
        raise PxlError(f"none of its frames fits in {actual}", advice)
    for index, frame in enumerate(data.frames):
        limits.check_size(f"frame {index}", *frame.size, limits.SPRITE_SIDE)
        if frame.cell.is_empty or not Box(0, 0, *size).holds(frame.cell):
            raise PxlError(f"frame {index} does not lie within {actual}", advice)
        if not Box(0, 0, *frame.size).holds(frame.kept):
            raise PxlError(f"frame {index} is larger than the size from which it was trimmed", advice)
        borders = frame.borders
        if borders and (min(borders) < 0 or sum(borders[:2]) > frame.size[0] or sum(borders[2:]) > frame.size[1]):
            raise PxlError(f"the borders of frame {index} do not fit in it", advice)
    if sum(frame.size[0] * frame.size[1] for frame in data.frames) > limits.PICTURE_PIXELS:
        raise limits.exceeded(f"its frames are more than the limit of {limits.PICTURE_PIXELS:,} pixels")
    for clip in data.clips:
        limits.check_frame_count(len(clip.frames))
        if max(clip.frames) >= len(data.frames):
            raise PxlError(f"the animation {quoted(clip.name)} has a frame beyond the end of {actual}", advice)


def on_sheet(data: SheetData, sheet: Pixels) -> SheetData:
    """Without its empty frames, unless an animation plays them."""
    played = {index for clip in data.clips for index in clip.frames}
    kept = [index for index, frame in enumerate(data.frames) if index in played or sheet[frame.cell.slices].any()]
    places = {index: place for place, index in enumerate(kept)}
    clips = [clip._replace(frames=[places[index] for index in clip.frames]) for clip in data.clips]
    frames = [data.frames[index] for index in kept]
    return replace(data, frames=frames, clips=clips, grid=data.grid or _grid_of(data.frames), pixels=sheet)


def _grid_of(frames: Sequence[PackedFrame]) -> Grid | None:
    """The grid whose cells these are, if each is whole and has a cell of its own."""
    (width, height), cells = frames[0].size, [frame.cell for frame in frames]
    if len(set(cells)) < len(cells) or not all(frame.is_plain and frame.size == (width, height) for frame in frames):
        return None
    lefts, tops = sorted({cell.left for cell in cells}), sorted({cell.top for cell in cells})
    gaps = [starts[1] - starts[0] - side for starts, side in ((lefts, width), (tops, height)) if len(starts) > 1]
    margin, spacing = min(lefts[0], tops[0]), min(gaps, default=0)
    if spacing < 0:
        return None
    fits_across = all((left - margin) % (width + spacing) == 0 for left in lefts)
    fits_down = all((top - margin) % (height + spacing) == 0 for top in tops)
    return Grid(width, height, margin, spacing) if fits_across and fits_down else None
