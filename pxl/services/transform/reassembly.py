"""Putting changed drawings back where they came from: into their animations, and onto their sheet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pxl import limits
from pxl.analysis.sheets.grids import Grid
from pxl.diagnostics import Remark
from pxl.geometry.mask import Box
from pxl.semantics.animation import Frame
from pxl.semantics.drawing import Drawing, Pixels
from pxl.workspace.art import Art

if TYPE_CHECKING:
    from pxl.workspace.cutting import Cut

Zoom = tuple[float, float]  # How the space between a sheet's cells grows, across and down.
Size = tuple[int, int]


def with_drawings(art: Art, changed: Mapping[Drawing, Drawing], zoom: Zoom | None) -> Art:
    """With no `zoom`, the pieces of an irregular sheet are laid out anew."""
    drawings = [changed[drawing] for drawing in art.drawings]
    animations = [
        replace(
            animation,
            frames=[Frame(changed[drawing], duration) for drawing, duration in animation.frames],
            made_from=[changed.get(drawing, drawing) for drawing in animation.made_from],
        )
        for animation in art.animations
    ]
    cut = art.cut and _recut(art.cut, [drawing.pixels for drawing in drawings], zoom, art.path)
    return replace(art, drawings=drawings, animations=animations, cut=cut, analysis=None, text=None)


def _recut(cut: "Cut", frames: list[Pixels], zoom: Zoom | None, name: object) -> "Cut":
    picture = replace(cut.picture, frames=frames, origins=(), boxes=(), evidence=())
    made = replace(cut, picture=picture, frames=frames, evidence=[], remarks=list(cut.remarks))
    if not cut.cells:
        return made
    height, width = cut.picture.frames[0].shape[:2]
    if cut.grid:
        made.grid, made.cells, size = _on_grid(cut.grid, cut.cells, (width, height), frames[0], zoom or (1, 1))
    elif zoom and (kept := _in_place(cut.cells, (width, height), frames, zoom)):
        made.cells, size = kept
    else:
        made.grid, made.cells, size = _in_rows(frames)
    if made.grid and made.grid != cut.grid:
        from pxl.workspace.cutting import grid_flags

        made.remarks.append(Remark(f"the result has {grid_flags(made.grid)}", file=str(name)))
    made.picture = replace(picture, frames=[_pasted(frames, made.cells, size)])
    return made


def _stretched(length: int, factor: float) -> int:
    """A gap stays a gap."""
    return max(1, math.floor(length * factor + 0.5)) if length else 0


def _cell(grid: Grid, column: int, row: int) -> Box:
    left, top = grid.margin + column * (grid.width + grid.spacing), grid.margin + row * (grid.height + grid.spacing)
    return Box(left, top, left + grid.width, top + grid.height)


def _on_grid(old: Grid, cells: Sequence[Box], size: Size, frame: Pixels, zoom: Zoom) -> tuple[Grid, list[Box], Size]:
    new = Grid(frame.shape[1], frame.shape[0], _stretched(old.margin, min(zoom)), _stretched(old.spacing, min(zoom)))
    steps = old.width + old.spacing, old.height + old.spacing

    def side(axis: int) -> int:
        count, rest = divmod(size[axis] - old.margin + old.spacing, steps[axis])
        # What is left over stays too small to be taken for one more cell.
        step = new[axis] + new.spacing
        after = new.margin if rest == old.margin else min(_stretched(rest, zoom[axis]), step - 1)
        return new.margin + count * step - new.spacing + after

    places = [_cell(new, (box.left - old.margin) // steps[0], (box.top - old.margin) // steps[1]) for box in cells]
    return new, places, (side(0), side(1))


def _in_place(cells: Sequence[Box], size: Size, frames: Sequence[Pixels], zoom: Zoom) -> tuple[list[Box], Size] | None:
    """The pieces of an irregular sheet in their old places, unless two would then touch."""
    width, height = (_stretched(side, factor) for side, factor in zip(size, zoom))
    limits.check_size("the sheet", width, height, limits.IMAGE_SIDE)
    taken, places = np.zeros((height + 2, width + 2), bool), []
    for cell, frame in zip(cells, frames):
        box = Box(0, 0, frame.shape[1], frame.shape[0])
        box = box.moved(
            min(int(cell.left * zoom[0]), width - box.width), min(int(cell.top * zoom[1]), height - box.height)
        )
        opaque = frame[..., 3] > 0
        if any(taken[box.moved(dx, dy).slices][opaque].any() for dx in range(3) for dy in range(3)):
            return None
        taken[box.moved(1, 1).slices] |= opaque
        places.append(box)
    return places, (width, height)


def _in_rows(frames: Sequence[Pixels]) -> tuple[Grid, list[Box], Size]:
    grid = Grid(max(frame.shape[1] for frame in frames), max(frame.shape[0] for frame in frames), 0, 1)
    columns = math.ceil(math.sqrt(len(frames)))
    cells = [_cell(grid, index % columns, index // columns) for index in range(len(frames))]
    return grid, cells, (max(cell.right for cell in cells), cells[-1].bottom)


def _pasted(frames: Sequence[Pixels], cells: Sequence[Box], size: Size) -> Pixels:
    limits.check_size("the sheet", *size, limits.IMAGE_SIDE)
    sheet = np.zeros((size[1], size[0], 4), np.uint8)
    for frame, cell in zip(frames, cells):
        np.copyto(sheet[cell.top :, cell.left :][: frame.shape[0], : frame.shape[1]], frame, where=frame[..., 3:] > 0)
    return sheet
