"""Finding the file that says where a sheet's frames lie, and cutting the sheet by it."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.color.pixels import Pixels, Size, size_of
from pxl.diagnostics import PxlError, quoted
from pxl.formats.files import errors_located_in, unreadable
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
    """Return the files that may describe this image: the one in `frames_from`, or else those named like it."""
    is_cut_another_way = options.grid or options.split or image.suffix.lower() in LAYERED_SUFFIXES
    if options.frames_from is False or is_cut_another_way:
        return []
    if isinstance(options.frames_from, str):
        return [options.frames_from]
    stem, _ = os.path.splitext(image)
    # Unity adds its suffix to the image's whole name, as in hero.png.meta.
    return [f"{image}.meta" if suffix == ".meta" else stem + suffix for suffix in SHEET_DATA_SUFFIXES]


def sheet_data_files(files: Files, image: Path, options: ImageOptions) -> list[Path]:
    """Return the descriptions that exist. The one that the settings name is returned even if it is missing."""
    names = sheet_data_names(image, options)
    return [Path(name) for name in names if name == options.frames_from or files.is_file(name)]


def image_of(data: SheetData) -> Path:
    """Return the path of the image that a description names."""
    written = data.image.replace("\\", "/").replace("\0", "")  # No path may hold a null character.
    return Path(os.path.normpath(data.file.parent / written))


def _find_description(files: Files, image: Path, picture: Picture, options: ImageOptions) -> SheetData | None:
    """Return the frames that a file beside a still image states, or that the image states as a nine-patch."""
    if len(picture.frames) > 1:
        return None
    size = size_of(picture.frames[0])
    for path in sheet_data_files(files, image, options):
        with errors_located_in(path):
            sheets = read_sheet_data(files.read(path), path, size)
            matching = [data for data in sheets if is_same_place(image_of(data), image)]
            # If the only image that the file names is missing, the two were probably renamed together.
            if len(sheets) == 1 and not files.is_file(image_of(sheets[0])):
                matching = sheets
            if matching:
                _check_fits(matching[0], image, size)
                return matching[0]
        is_named_in_settings = isinstance(options.frames_from, str)
        if is_named_in_settings:
            raise unreadable(path, f"this gives no frames for {image.name}", "correct frames_from under [artwork]")
    return read_nine_patch(image, picture.frames[0]) if _may_be_nine_patch(files, image, options) else None


def _may_be_nine_patch(files: Files, image: Path, options: ImageOptions) -> bool:
    """Whether the image is named like a nine-patch. `walk.9.png` is a frame instead if `walk.8.png` exists."""
    # `sheet_data_names` is empty if the options cut the image in another way, or forbid reading its frames.
    if not (image.name.lower().endswith(NINE_PATCH_SUFFIX) and sheet_data_names(image, options)):
        return False
    previous_frame = image.with_stem(image.stem.removesuffix("9") + "8")
    return not files.is_file(previous_frame)


def read_described(files: Files, image: Path, options: ImageOptions) -> tuple[Picture, SheetData | None]:
    """Return the picture, with the description of its frames if it is a sheet.

    If the description has a single frame that is the whole picture, its origin, borders and boxes go into the picture.
    """
    picture = files.picture(image, options.layer_choice)
    data = _find_description(files, image, picture, options)
    if not data or not picture.frames[0].any():  # A blank image is a placeholder, and is not cut.
        return picture, None
    has_separate_description = not data.is_nine_patch  # A nine-patch describes itself.
    metadata = replace(picture.metadata, is_described=has_separate_description)
    picture = replace(picture, metadata=metadata)
    frame = data.frames[0]
    is_whole_picture = frame.is_plain and frame.size == size_of(picture.frames[0])
    if len(data.frames) > 1 or not is_whole_picture:
        return picture, data
    return replace(picture, origins=[frame.origin], borders=[frame.borders], boxes=[frame.boxes]), None


def _check_fits(data: SheetData, image: Path, size: Size) -> None:
    """Raise PxlError if the description does not fit an image of this size, or exceeds a limit."""
    advice = f"export the two again, {WITHOUT_IT}"
    actual = f"{image.name}, which is {size[0]}x{size[1]}"
    if len(data.frames) > limits.CELLS:
        raise limits.exceeded(f"this gives {len(data.frames):,} cells; the limit is {limits.CELLS:,}")
    if data.size and data.size != size:
        raise PxlError(f"this is for a sheet of {data.size[0]}x{data.size[1]}, and not for {actual}", advice)
    if not data.frames:
        raise PxlError(f"none of its frames fits in {actual}", advice)
    for index, frame in enumerate(data.frames):
        limits.check_size(f"frame {index}", *frame.size, limits.SPRITE_SIDE)
        if frame.cell.is_empty or not Box(0, 0, *size).holds(frame.cell):
            raise PxlError(f"frame {index} does not lie within {actual}", advice)
        if not Box(0, 0, *frame.size).holds(frame.kept):  # `kept` is the part of the frame that trimming left.
            raise PxlError(f"frame {index} is larger than the size from which it was trimmed", advice)
        if frame.borders:
            left, right, top, bottom = frame.borders
            width, height = frame.size
            if min(frame.borders) < 0 or left + right > width or top + bottom > height:
                raise PxlError(f"the borders of frame {index} do not fit in it", advice)
    if sum(math.prod(frame.size) for frame in data.frames) > limits.PICTURE_PIXELS:
        raise limits.exceeded(f"its frames are more than the limit of {limits.PICTURE_PIXELS:,} pixels")
    for clip in data.clips:
        limits.check_frame_count(len(clip.frames))
        if max(clip.frames) >= len(data.frames):
            raise PxlError(f"the animation {quoted(clip.name)} has a frame beyond the end of {actual}", advice)


def on_sheet(data: SheetData, sheet: Pixels) -> SheetData:
    """Return the description with the sheet's pixels, and without the empty frames that no animation plays."""
    played = {index for clip in data.clips for index in clip.frames}
    kept = [index for index, frame in enumerate(data.frames) if index in played or sheet[frame.cell.slices].any()]
    new_indexes = {old: new for new, old in enumerate(kept)}
    clips = [clip._replace(frames=[new_indexes[index] for index in clip.frames]) for clip in data.clips]
    frames = [data.frames[index] for index in kept]
    return replace(data, frames=frames, clips=clips, grid=data.grid or _grid_of(data.frames), pixels=sheet)


def _grid_of(frames: Sequence[PackedFrame]) -> Grid | None:
    """Return the grid that the frames lie on, if they are all of one size, untrimmed, and in cells of their own."""
    width, height = frames[0].size
    cells = {frame.cell for frame in frames}
    if len(cells) < len(frames) or not all(frame.is_plain and frame.size == (width, height) for frame in frames):
        return None
    lefts = sorted({cell.left for cell in cells})
    tops = sorted({cell.top for cell in cells})
    gaps = []  # The space between the first two columns, and between the first two rows.
    if len(lefts) > 1:
        gaps.append(lefts[1] - lefts[0] - width)
    if len(tops) > 1:
        gaps.append(tops[1] - tops[0] - height)
    margin = min(lefts[0], tops[0])
    spacing = min(gaps, default=0)
    if spacing < 0:  # The cells overlap.
        return None
    fits_across = all((left - margin) % (width + spacing) == 0 for left in lefts)
    fits_down = all((top - margin) % (height + spacing) == 0 for top in tops)
    return Grid(width, height, margin, spacing) if fits_across and fits_down else None
