"""Everything that a file of artwork or source shows, as the one canvas of a recording."""

from collections.abc import Sequence
from pathlib import Path

from pxl import limits
from pxl.color.pixels import picture_hash, size_of
from pxl.diagnostics import raise_first_error
from pxl.formats.files import about, unreadable
from pxl.replay.canvas import blank
from pxl.semantics.drawing import Pixels
from pxl.workspace.discovery import is_source
from pxl.workspace.image_reading import whole_frames
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_IN_A_ROW = 8


def read_canvas(path: Path, workspace: Workspace) -> Pixels | None:
    """None for source that draws nothing. Raises PxlError, also for source with an error: half of it may be lost."""
    pictures = _drawn_by(path, workspace) if is_source(path) else whole_frames(workspace, path)
    with about(path):
        return _side_by_side(pictures) if pictures else None


def final_picture(path: Path, *, is_recorded: bool = False) -> Pixels:
    """What a replay that made this file ends in. One that was not recorded from a file draws a single frame."""
    if not (is_recorded or is_source(path)):
        return Workspace().files.picture(path).frames[0]
    if (pixels := read_canvas(path, Workspace())) is None:
        raise unreadable(path, "it draws nothing")
    return pixels


def _drawn_by(path: Path, workspace: Workspace) -> list[Pixels]:
    """Its pictures, and then each frame of its animations that shows something else, as a keyframe's pose does."""
    asset = load(workspace, path)
    raise_first_error(asset.findings)
    pictures = [drawing.pixels for drawing in asset.drawings]
    posed = dict.fromkeys(asset.frames())
    shown = set(map(picture_hash, pictures)) if posed else set()
    frames = {picture_hash(drawing.pixels): drawing.pixels for drawing in posed}
    return pictures + [pixels for name, pixels in frames.items() if name not in shown]


def _side_by_side(pictures: Sequence[Pixels]) -> Pixels:
    """In order and not packed, so that adding one at the end moves no other. Rows are longer only if they must be."""
    for most in (_IN_A_ROW, len(pictures)):
        places, x, y, width, height, in_row = [], 0, 0, 0, 0, 0
        for across, down in map(size_of, pictures):
            if in_row == most or x + across > limits.SPRITE_SIDE:
                x, y, in_row = 0, height, 0
            places.append((slice(y, y + down), slice(x, x + across)))
            x, in_row = x + across, in_row + 1
            width, height = max(width, x), max(height, y + down)
        if height <= limits.SPRITE_SIDE:
            break
    canvas = blank(width, height)
    for place, pixels in zip(places, pictures):
        canvas[place] = pixels
    return canvas
