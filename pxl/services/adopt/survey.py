"""Looking at each image of a game: what it is, and what it is made of."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from pxl import limits
from pxl.analysis import sheets
from pxl.color.pixels import Pixels, Size, color_counts, packed
from pxl.color.rgba import to_hex
from pxl.diagnostics import PxlError
from pxl.geometry.mask import Box
from pxl.labels.likeness import are_alike, are_related
from pxl.semantics.asset import Grid
from pxl.workspace.files import DISK
from pxl.workspace.sequences import frame_number, gaps, sequence_name
from pxl.workspace.subjects import is_pose_folder, names_action

_SCREENSHOT = re.compile(r"screen[-_ ]?(shot|cap)|mock[-_ ]?up", re.IGNORECASE)
_SIZE_IN_NAME = re.compile(r"([0-9]{1,4})x([0-9]{1,4})")
_LARGEST_SPRITE = 128  # A smaller image is art, however it is shaded.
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
    sprites: int = 1  # Its frames or cells.
    is_opaque: bool = False
    is_animated: bool = False
    is_numbered: bool = False  # It is numbered like other files, whether or not they are its frames.
    reading: dict[str, Any] = field(default_factory=dict)  # The settings by which it is cut and played.
    left_alone: str | None = None  # Why it is no art to check.
    character: Path | None = None  # The first image of its character.
    has_source: bool = False  # It was imported, and the source beside it says what it means.

    @property
    def is_sequence(self) -> bool:
        return len(self.paths) > 1 and "sequence" in self.reading


def survey(paths: Sequence[Path]) -> list[Piece]:
    """`paths` is one image, or a group that are numbered alike."""
    pieces, stills = [], []
    for path in paths:
        pieces.append(piece := Piece([path], is_numbered=len(paths) > 1))
        frames = _look_at(piece)
        stills.append(frames[0] if len(frames) == 1 else None)
    frames = [still for still in stills if still is not None]
    if len(frames) == len(paths) > 1 and _is_cycle(frames, paths):
        sizes = set().union(*(piece.sizes for piece in pieces))
        colors = sum((piece.colors for piece in pieces), Counter[int]())
        can_be_built = len(sizes) == 1 and not gaps(paths) and len({frame_number(path) for path in paths}) == len(paths)
        reading = {"sequence": True} if can_be_built else {}
        return [Piece(paths, sizes, colors, len(paths), is_animated=True, is_numbered=True, reading=reading)]
    for piece, still in zip(pieces, stills):
        if still is not None and max(still.shape[:2]) >= _SMALLEST_SHEET:
            _look_for_cells(piece, still)
    return pieces


def _look_at(piece: Piece) -> Sequence[Pixels]:
    """Its frames, if it is art."""
    path = piece.paths[0]
    try:
        frames = DISK.picture(path).frames
    except PxlError as error:
        piece.left_alone = f"unreadable: {error.message}"
        return []
    height, width = frames[0].shape[:2]
    piece.sizes, piece.sprites, piece.is_animated = {(width, height)}, len(frames), len(frames) > 1
    piece.is_opaque = bool(frames[0][..., 3].all())
    piece.left_alone = _why_no_art(path, frames[0], piece.is_opaque)
    if piece.left_alone:
        return []
    for frame in frames:
        piece.colors.update(color_counts(frame))
    return frames


def _why_no_art(path: Path, pixels: Pixels, is_opaque: bool) -> str | None:
    height, width = pixels.shape[:2]
    if _SCREENSHOT.search(path.stem):
        return "screenshots"
    if max(width, height) > limits.SPRITE_SIDE:
        return "too large"
    if max(width, height) > _LARGEST_SPRITE and not sheets.looks_like_pixel_art(pixels):
        return "photos or smooth art"
    is_screen = is_opaque and width * height >= _SMALLEST_SCREEN and 1.2 < width / height < 2.5
    return "screenshots" if is_screen and sheets.detect_pixel_size([pixels]) > 1 else None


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
    if not (grid := _grid_in_name(piece.paths[0], width, height) or sheets.detect_grid(sheet)):
        return
    cells = [box for box in sheets.grid_cells(grid, width, height) if sheet[box.slices].any()]
    is_whole = sum(np.count_nonzero(sheet[box.slices][..., 3]) for box in cells) == np.count_nonzero(sheet[..., 3])
    if not is_whole or not _FEWEST_CELLS <= len(cells) <= limits.FRAMES:
        return
    piece.sprites, piece.reading = len(cells), {"grid": f"{grid.width}x{grid.height}"}
    piece.reading |= {name: value for name in ("margin", "spacing") if (value := getattr(grid, name))}
    if key:
        piece.reading["key"] = "auto" if sheets.is_backdrop(key) else to_hex(key)
        piece.colors, piece.is_opaque = Counter(color_counts(sheet)), False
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
