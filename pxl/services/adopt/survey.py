"""Looking at each image of a game: what it is, and what it is made of."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from pxl import limits
from pxl.analysis import sheets
from pxl.color.pixels import Pixels, Size, color_counts, distinct_colors, packed, size_of
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError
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
_SMALLEST_SHEET = 48
_FEWEST_CELLS = 3
_SAME_PLACES = 0.7  # Two frames with no telling name must have this share of their pixels in common.


@dataclass
class Piece:
    """One piece of art: an image, or the numbered frames of an animation."""

    paths: Sequence[Path]
    sizes: set[Size] = field(default_factory=set)
    colors: Counter[int] = field(default_factory=Counter)  # Pixels of each packed colour, but for transparent.
    is_animated: bool = False
    is_numbered: bool = False  # It is numbered like other files, whether or not they are its frames.
    reading: dict[str, Any] = field(default_factory=dict)  # The settings by which it is cut and played.
    left_alone: str | None = None  # Why it is no art to check.
    is_unfetched: bool = False  # It will be art once Git LFS has fetched it, so it is not excluded.
    character: Path | None = None  # The first image of its character.
    is_sheet: bool = False  # It is cut, by a grid or by a file that describes it.
    described_by: Path | None = None
    likely_grid: Grid | None = None  # Of a sheet that is left whole, since pxl is unsure.
    remark: str | None = None
    has_source: bool = False  # It was imported, and the source beside it says what it means.

    @property
    def is_sequence(self) -> bool:
        return len(self.paths) > 1 and "sequence" in self.reading


def survey(descriptions: Mapping[Path, Path], paths: Sequence[Path]) -> list[Piece]:
    """`paths` is one image, or a group that are numbered alike. `descriptions` has the file that names each sheet."""
    pieces, stills = [], []
    for path in paths:
        piece = Piece([path], is_numbered=len(paths) > 1)
        frames = _look_at(piece, descriptions.get(Path(os.path.abspath(path))))
        pieces.append(piece)
        stills.append(frames[0] if len(frames) == 1 and not piece.is_sheet else None)
    frames = [still for still in stills if still is not None]
    if len(frames) == len(paths) > 1 and _is_cycle(frames, paths):
        sizes = set().union(*(piece.sizes for piece in pieces))
        colors = sum((piece.colors for piece in pieces), Counter[int]())
        can_be_built = len(sizes) == 1 and not gaps(paths) and len({frame_number(path) for path in paths}) == len(paths)
        reading = {"sequence": True} if can_be_built else {}
        return [Piece(paths, sizes, colors, is_animated=True, is_numbered=True, reading=reading)]
    for piece, still in zip(pieces, stills):
        if still is not None and max(still.shape[:2]) >= _SMALLEST_SHEET:
            _look_for_cells(piece, still)
    return pieces


def _look_at(piece: Piece, description: Path | None) -> Sequence[Pixels]:
    """Its frames, if it is art."""
    path = piece.paths[0]
    try:
        frames = DISK.picture(path).frames
    except PxlError as error:
        piece.left_alone = f"unreadable: {error.message}"
        piece.is_unfetched = error.suggestion == FETCH_FROM_LFS
        return []
    frames = _stated_frames(piece, description) or frames
    piece.sizes = set(map(size_of, frames))
    piece.is_animated = len(frames) > 1
    piece.left_alone = None if piece.is_sheet else _why_no_art(path, frames[0])
    if piece.left_alone:
        return []
    for frame in frames:
        piece.colors.update(color_counts(frame))
    return frames


def _stated_frames(piece: Piece, description: Path | None) -> Sequence[Pixels]:
    """Those that a file of the image's own name gives, or else those of `description`."""
    path = piece.paths[0]
    choices = [ImageOptions(), ImageOptions(frames_from=str(description))] if description else [ImageOptions()]
    for options in choices:
        if not sheet_data_files(DISK, path, options):
            continue
        try:
            image = read_frames(path, DISK, options, hints=False)
        except PxlError as error:
            piece.reading = {"frames_from": False}
            piece.remark = f"{path} is read without the file that describes it: {error.message}."
            return []
        if image.layout.stated:
            piece.is_sheet, piece.described_by = True, image.layout.stated.file
            piece.reading = {"frames_from": description} if options.frames_from else {}
            return image.frames
    return []


def _why_no_art(path: Path, pixels: Pixels) -> str | None:
    width, height = size_of(pixels)
    if _SCREENSHOT.search(path.stem):
        return "screenshots"
    if max(width, height) > limits.SPRITE_SIDE:
        return "too large"
    if _is_photo(pixels):
        return "photos or smooth art"
    is_screen = pixels[..., 3].all() and width * height >= _SMALLEST_SCREEN and 1.2 < width / height < 2.5
    return "screenshots" if is_screen and sheets.detect_pixel_size([pixels]) > 1 else None


def _is_photo(pixels: Pixels) -> bool:
    """Glows and gradients give pixel art many colours too, so a photo must also be one large thing."""
    from scipy.ndimage import find_objects, label

    if min(size_of(pixels)) <= _LARGEST_SPRITE or sheets.looks_like_pixel_art(pixels):
        return False
    if len(distinct_colors([pixels])) <= _MOST_DRAWN_COLORS or sheets.detect_pixel_size([pixels]) > 1:
        return False
    figures = find_objects(label(pixels[..., 3])[0])
    return any(min(side.stop - side.start for side in figure) > _LARGEST_SPRITE for figure in figures)


def _is_cycle(frames: Sequence[Pixels], paths: Sequence[Path]) -> bool:
    """Files that were cut from a sheet keep its numbers, and frames count from the start."""
    name, first = f"{paths[0].parent.name} {sequence_name(paths)}", frame_number(paths[0])
    name = name if is_pose_folder(paths[0].parent.name) else sequence_name(paths)
    counts_frames = first and first[1] <= 1 and not gaps(paths)
    return bool(counts_frames or names_action(name)) and _shows_motion(frames, name)


def _shows_motion(frames: Sequence[Pixels], name: str) -> bool:
    """Whether these show one thing that moves. Tiles do not count, and two rocks need more than their colours."""
    if all(frame[..., 3].all() for frame in frames):
        return False
    follows = are_related if names_action(name) else are_alike
    steps = [follows(one, other) for one, other in pairwise(map(color_counts, frames))]
    if 2 * sum(steps) < len(steps):
        return False
    return names_action(name) or len(frames) > 2 or _same_places(frames) >= _SAME_PLACES


def _same_places(frames: Sequence[Pixels]) -> float:
    shares = [0.0]
    for one, other in pairwise(map(packed, frames)):
        if one.shape == other.shape:
            same = int(np.count_nonzero((one == other) & (one != 0)))
            shares.append(same / max(1, int(np.count_nonzero(one | other))))
    return sum(shares) / max(1, len(frames) - 1)


def _look_for_cells(piece: Piece, pixels: Pixels) -> None:
    key = sheets.detect_key(pixels)
    sheet = sheets.without_key(pixels, key, outside_only=sheets.is_backdrop(key)) if key else pixels
    height, width = sheet.shape[:2]
    named = _grid_in_name(piece.paths[0], width, height)
    guess = (named, True) if named else sheets.guess_grid(sheet)
    if not guess:
        return
    grid, is_sure = guess
    cells = [box for box in sheets.grid_cells(grid, width, height) if sheet[box.slices].any()]
    is_whole = sum(np.count_nonzero(sheet[box.slices][..., 3]) for box in cells) == np.count_nonzero(sheet[..., 3])
    if not is_whole or not _FEWEST_CELLS <= len(cells) <= limits.FRAMES:
        return
    if not is_sure:
        piece.likely_grid = grid
        return
    piece.is_sheet, piece.reading = True, {"grid": f"{grid.width}x{grid.height}"}
    piece.reading |= {name: value for name in ("margin", "spacing") if (value := getattr(grid, name))}
    if key:
        piece.reading["key"] = "auto" if sheets.is_backdrop(key) else to_hex(key)
        piece.colors = Counter(color_counts(sheet))
    if _rows_play(sheet, cells, piece.paths[0].stem):
        piece.reading["sequence"] = piece.is_animated = True


def _grid_in_name(path: Path, width: int, height: int) -> Grid | None:
    """As in "Run (32x32).png"."""
    across, down = map(int, found.groups()) if (found := _SIZE_IN_NAME.search(path.stem)) else (0, 0)
    fits = min(across, down) >= 8 and not width % across and not height % down
    return Grid(across, down) if fits else None


def _rows_play(sheet: Pixels, cells: Sequence[Box], name: str) -> bool:
    """Whether each row is an animation. On some sheets the columns are, and a row shows one pose from every side."""

    def lines(side: str) -> list[list[Pixels]]:
        groups = groupby(sorted(cells, key=attrgetter(side)), attrgetter(side))
        return [line for _, boxes in groups if len(line := [sheet[box.slices] for box in boxes]) > 1]

    rows, columns = lines("top"), lines("left")
    if not rows or not all(_shows_motion(row, name) for row in rows):
        return False
    return not columns or median(map(_same_places, rows)) >= median(map(_same_places, columns))
