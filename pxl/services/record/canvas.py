"""Everything that a file of artwork or source shows, as the one canvas of a recording."""

from collections.abc import Sequence
from pathlib import Path

from pxl import limits
from pxl.color.pixels import picture_hash, size_of
from pxl.diagnostics import raise_first_error
from pxl.formats.files import errors_located_in, unreadable
from pxl.geometry.mask import Box
from pxl.replay.canvas import blank
from pxl.semantics.drawing import Pixels
from pxl.workspace.discovery import is_source
from pxl.workspace.image_reading import whole_frames
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_PICTURES_IN_A_ROW = 8


def read_canvas(path: Path, workspace: Workspace) -> Pixels | None:
    """Return all that the file shows, or None if it draws nothing. Source with any error raises PxlError."""
    pictures = _drawn_by(path, workspace) if is_source(path) else whole_frames(workspace, path)
    with errors_located_in(path):
        return _side_by_side(pictures) if pictures else None


def final_picture(path: Path, *, is_recorded: bool = False) -> Pixels:
    """Return the picture in which a replay of this file should end. A Pixie replay shows only the first frame."""
    if not (is_recorded or is_source(path)):
        return Workspace().files.picture(path).frames[0]
    pixels = read_canvas(path, Workspace())
    if pixels is None:
        raise unreadable(path, "it draws nothing")
    return pixels


def _drawn_by(path: Path, workspace: Workspace) -> list[Pixels]:
    """Return a source's pictures, and then each frame of its animations that differs from all of them."""
    asset = load(workspace, path)
    raise_first_error(asset.findings)
    pictures = [drawing.pixels for drawing in asset.drawings]
    distinct_frames = dict.fromkeys(asset.frames())
    frames = {picture_hash(drawing.pixels): drawing.pixels for drawing in distinct_frames}
    picture_hashes = set(map(picture_hash, pictures)) if frames else set()  # Hashing is skipped when it is not needed.
    return pictures + [pixels for frame_hash, pixels in frames.items() if frame_hash not in picture_hashes]


def _side_by_side(pictures: Sequence[Pixels]) -> Pixels:
    """Lay the pictures out in rows. They stay in order, so that adding one at the end moves no other."""
    boxes = _layout(pictures, _PICTURES_IN_A_ROW)
    if max(box.bottom for box in boxes) > limits.SPRITE_SIDE:
        boxes = _layout(pictures, most_in_a_row=len(pictures))  # That was too tall, so each row is filled completely.
    canvas = blank(max(box.right for box in boxes), max(box.bottom for box in boxes))
    for box, pixels in zip(boxes, pictures):
        canvas[box.slices] = pixels
    return canvas


def _layout(pictures: Sequence[Pixels], most_in_a_row: int) -> list[Box]:
    """Return a box for each picture, filling rows from left to right."""
    boxes = []
    x = y = bottom = count_in_row = 0
    for width, height in map(size_of, pictures):
        if count_in_row == most_in_a_row or x + width > limits.SPRITE_SIDE:
            x = count_in_row = 0
            y = bottom
        boxes.append(Box(x, y, x + width, y + height))
        x += width
        count_in_row += 1
        bottom = max(bottom, y + height)
    return boxes
