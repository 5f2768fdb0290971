"""Looking at each image of a game: what it is, and what it is made of."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from pxl import limits
from pxl.analysis import sheets
from pxl.color.pixels import Pixels, Size, color_counts, distinct_colors, packed, size_of
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError, json_path
from pxl.formats.files import FETCH_FROM_LFS
from pxl.geometry.mask import Box
from pxl.labels.likeness import are_alike, are_related
from pxl.semantics.asset import Grid
from pxl.workspace.files import DISK
from pxl.workspace.image_frames import read_frames
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import frame_number, gaps, sequence_name
from pxl.workspace.stated_frames import sheet_data_files
from pxl.workspace.subjects import is_pose_folder, names_action

_SCREENSHOT = re.compile(r"screen[-_ ]?(shot|cap)|mock[-_ ]?up", re.IGNORECASE)
_SIZE_IN_NAME = re.compile(r"([0-9]{1,4})x([0-9]{1,4})")
_LARGEST_SPRITE = 128  # A smaller image is art, however it is shaded.
_MOST_DRAWN_COLORS = 1024
_SMALLEST_SCREEN = 400 * 200
_NARROWEST_SCREEN, _WIDEST_SCREEN = 1.2, 2.5  # Width divided by height.
_SMALLEST_SHEET = 48
_SMALLEST_CELL = 8
_FEWEST_CELLS = 3
_LEAST_OVERLAP = 0.7  # Two frames whose name has no action must have this share of their pixels in common.


@dataclass
class Item:
    """One item of art: an image, or the numbered frames of an animation."""

    paths: Sequence[Path]
    sizes: set[Size] = field(default_factory=set)
    colors: Counter[int] = field(default_factory=Counter)  # The count of pixels for each packed, visible colour.
    is_animated: bool = False
    is_numbered: bool = False  # It is numbered like other files, whether or not they are its frames.
    frame_settings: dict[str, Any] = field(default_factory=dict)  # The `[artwork]` keys that cut and play it.
    left_alone: str | None = None  # The reason why it is not taken for art.
    is_unfetched: bool = False  # It will be art once Git LFS has fetched it, so it is not excluded.
    character_id: Path | None = None  # The path of its character's first image. Items of one character share it.
    is_sheet: bool = False  # It is cut, by a grid or by a file that describes it.
    described_by: Path | None = None
    likely_grid: Grid | None = None  # The best guess for a sheet that is left uncut, because pxl is unsure.
    remark: str | None = None
    has_source: bool = False  # It was imported, and the source beside it says what it means.

    @property
    def path(self) -> Path:
        """Its image, or its first frame."""
        return self.paths[0]

    @property
    def is_sequence(self) -> bool:
        return len(self.paths) > 1 and "sequence" in self.frame_settings


def survey(root: Path, descriptions: Mapping[Path, Path], paths: Sequence[Path]) -> list[Item]:
    """Examine one image, or a group of numbered images, which become a single item if they are an animation.

    `descriptions` maps the absolute path of each sheet to the file that describes it.
    """
    items = []
    stills: dict[Path, Pixels] = {}
    for path in paths:
        item = Item([path], is_numbered=len(paths) > 1)
        description = descriptions.get(Path(os.path.abspath(path)))
        frames = _read_and_fill_in(item, root, description)
        items.append(item)
        if len(frames) == 1 and not item.is_sheet:
            stills[path] = frames[0]
    are_all_stills = len(stills) == len(paths)
    if len(paths) > 1 and are_all_stills and _is_animation(list(stills.values()), paths):
        sizes = {size for item in items for size in item.sizes}
        colors = sum((item.colors for item in items), Counter[int]())
        numbers_repeat = len({frame_number(path) for path in paths}) < len(paths)
        can_be_built = len(sizes) == 1 and not gaps(paths) and not numbers_repeat
        frame_settings = {"sequence": True} if can_be_built else {}
        return [Item(paths, sizes, colors, is_animated=True, is_numbered=True, frame_settings=frame_settings)]
    for path, item in zip(paths, items):
        if path in stills and max(size_of(stills[path])) >= _SMALLEST_SHEET:
            _mark_if_sheet(item, stills[path])
    return items


def _read_and_fill_in(item: Item, root: Path, description: Path | None) -> Sequence[Pixels]:
    """Read an item's image and fill in the item's fields. Return its frames, or none if it is not art."""
    path = item.path
    try:
        frames = DISK.picture(path).frames
    except PxlError as error:
        item.left_alone = f"unreadable: {error.message}"
        item.is_unfetched = error.suggestion == FETCH_FROM_LFS
        return []
    sheet_frames = _mark_and_cut_described_sheet(item, root, description)
    if item.is_sheet:
        frames = sheet_frames or frames
    else:
        item.left_alone = _why_not_art(path, frames[0])
    item.sizes = set(map(size_of, frames))
    item.is_animated = len(frames) > 1
    if item.left_alone:
        return []
    for frame in frames:
        item.colors.update(color_counts(frame))
    return frames


def _mark_and_cut_described_sheet(item: Item, root: Path, description: Path | None) -> Sequence[Pixels]:
    """If a data file describes the image, mark `item` as a sheet and return its frames. Otherwise return none."""
    path = item.path
    choices = [ImageOptions()]  # The default options find a data file that has the sheet's own name.
    if description:
        choices.append(ImageOptions(frames_from=str(description)))
    for options in choices:
        if not sheet_data_files(DISK, path, options):
            continue
        try:
            image = read_frames(path, DISK, options, hints=False)
        except PxlError as error:
            item.frame_settings = {"frames_from": False}
            item.remark = f"{path} is read without the file that describes it: {error.message}."
            return []
        if image.layout.stated:
            item.is_sheet, item.described_by = True, image.layout.stated.file
            if options.frames_from:  # A description of another name is found only if the settings name it.
                item.frame_settings = {"frames_from": json_path(item.described_by.relative_to(root))}
            return image.frames
    return []


def _why_not_art(path: Path, pixels: Pixels) -> str | None:
    width, height = size_of(pixels)
    if _SCREENSHOT.search(path.stem):
        return "screenshots"
    if max(width, height) > limits.SPRITE_SIDE:
        return "too large"
    if _is_photo(pixels):
        return "photos or smooth art"
    has_screen_shape = width * height >= _SMALLEST_SCREEN and _NARROWEST_SCREEN < width / height < _WIDEST_SCREEN
    if has_screen_shape and _is_opaque(pixels) and _is_enlarged(pixels):
        return "screenshots"
    return None


def _is_opaque(pixels: Pixels) -> bool:
    """Whether no pixel is wholly transparent."""
    return bool(pixels[..., 3].all())


def _is_enlarged(pixels: Pixels) -> bool:
    return sheets.detect_pixel_size([pixels]) > 1


def _is_photo(pixels: Pixels) -> bool:
    """Whether an image has very many colours and one large shape. Art with glows or gradients has many colours too."""
    from scipy import ndimage

    if min(size_of(pixels)) <= _LARGEST_SPRITE or sheets.looks_like_pixel_art(pixels):
        return False
    if len(distinct_colors([pixels])) <= _MOST_DRAWN_COLORS or _is_enlarged(pixels):
        return False
    shape_numbers, _ = ndimage.label(pixels[..., 3])  # Each group of touching visible pixels gets a number.
    shapes = (pixels[slices] for slices in ndimage.find_objects(shape_numbers))
    return any(min(size_of(shape)) > _LARGEST_SPRITE for shape in shapes)


def _is_animation(frames: Sequence[Pixels], paths: Sequence[Path]) -> bool:
    """Whether numbered images are the frames of one animation."""
    name = sequence_name(paths)
    folder_name = paths[0].parent.name
    if is_pose_folder(folder_name):  # In "run/1.png", only the folder names the action.
        name = f"{folder_name} {name}"
    # Frames are numbered from 0 or 1, whereas tiles that were cut from a sheet keep the numbers of their cells.
    first = frame_number(paths[0])
    is_numbered_like_frames = first is not None and first.number <= 1 and not gaps(paths)
    return (is_numbered_like_frames or names_action(name)) and _shows_motion(frames, name)


def _shows_motion(frames: Sequence[Pixels], name: str) -> bool:
    """Whether the frames show one thing that moves."""
    if all(map(_is_opaque, frames)):  # Fully opaque images are tiles.
        return False
    colors_match = are_related if names_action(name) else are_alike  # An action's name allows the looser test.
    matches_next = [colors_match(colors, following) for colors, following in pairwise(map(color_counts, frames))]
    if matches_next.count(True) < len(matches_next) / 2:
        return False
    # If there are only two images, they may be different things, such as two rocks. So their pixels must overlap too.
    return names_action(name) or len(frames) > 2 or _mean_overlap(frames) >= _LEAST_OVERLAP


def _mean_overlap(frames: Sequence[Pixels]) -> float:
    """Return the mean share of visible pixels that stay the same from each frame to the next."""
    shares = []
    for frame, following in pairwise(map(packed, frames)):  # A packed pixel is one number, and 0 if transparent.
        if frame.shape == following.shape:
            unchanged = int(np.count_nonzero((frame == following) & (frame != 0)))
            visible_in_either = int(np.count_nonzero(frame | following))
            shares.append(unchanged / max(1, visible_in_either))
    return sum(shares) / max(1, len(frames) - 1)


def _mark_if_sheet(item: Item, pixels: Pixels) -> None:
    """If the image is a sheet, give the item the settings that cut it. If unsure, only note the likely grid."""
    key = sheets.detect_key(pixels)
    # A backdrop is a key such as white, which the art may use too. It is removed only from around the art.
    sheet = sheets.without_key(pixels, key, outside_only=sheets.is_backdrop(key)) if key else pixels
    height, width = sheet.shape[:2]
    named_grid = _grid_in_name(item.path, width, height)
    # A guess is a grid, and whether it is sure. A grid that the name gives is sure.
    guess = (named_grid, True) if named_grid else sheets.guess_grid(sheet)
    if not guess:
        return
    grid, is_sure = guess
    cells = [box for box in sheets.grid_cells(grid, width, height) if sheet[box.slices].any()]
    pixels_in_cells = sum(np.count_nonzero(sheet[box.slices][..., 3]) for box in cells)
    has_pixels_between_cells = pixels_in_cells != np.count_nonzero(sheet[..., 3])
    if has_pixels_between_cells or not _FEWEST_CELLS <= len(cells) <= limits.FRAMES:
        return
    if not is_sure:
        item.likely_grid = grid
        return
    item.is_sheet = True
    item.frame_settings = grid_settings(grid)
    if key:
        item.frame_settings["key"] = "auto" if sheets.is_backdrop(key) else to_hex(key)
        item.colors = Counter(color_counts(sheet))
    if _rows_are_animations(sheet, cells, item.path.stem):
        item.frame_settings["sequence"] = True
        item.is_animated = True


def grid_settings(grid: Grid) -> dict[str, Any]:
    settings = {"grid": f"{grid.width}x{grid.height}", "margin": grid.margin, "spacing": grid.spacing}
    return {key: value for key, value in settings.items() if value}


def _grid_in_name(path: Path, width: int, height: int) -> Grid | None:
    """Return the grid that a name such as "Run (32x32).png" gives, if it divides an image of this size."""
    match = _SIZE_IN_NAME.search(path.stem)
    if not match:
        return None
    grid = Grid(int(match[1]), int(match[2]))
    fits = min(grid.width, grid.height) >= _SMALLEST_CELL and width % grid.width == 0 and height % grid.height == 0
    return grid if fits else None


def _rows_are_animations(sheet: Pixels, cells: Sequence[Box], name: str) -> bool:
    """Whether each row is an animation. On some sheets the columns are, and a row shows one pose from every side."""
    rows = _aligned_frames(sheet, cells, "top")
    columns = _aligned_frames(sheet, cells, "left")
    if not rows or not all(_shows_motion(row, name) for row in rows):
        return False
    # The frames of one animation overlap more than the views of one pose do.
    return not columns or median(map(_mean_overlap, rows)) >= median(map(_mean_overlap, columns))


def _aligned_frames(sheet: Pixels, cells: Sequence[Box], edge: str) -> list[list[Pixels]]:
    """Group the cells' pixels by their "top" or their "left" edge. A cell that is alone in its group is left out."""
    groups: dict[int, list[Pixels]] = {}
    for cell in cells:
        groups.setdefault(getattr(cell, edge), []).append(sheet[cell.slices])
    return [frames for frames in groups.values() if len(frames) > 1]
