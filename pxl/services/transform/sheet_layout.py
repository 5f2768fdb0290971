"""Putting changed drawings back where they came from: into their animations, and onto their sheet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl import limits
from pxl.color.pixels import Size
from pxl.diagnostics import Remark
from pxl.formats.cells import in_rows
from pxl.geometry.mask import Box
from pxl.semantics.animation import Frame
from pxl.semantics.asset import Asset, Grid, Layout, TokenOrigins
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.sheet import PackedFrame
from pxl.workspace.image_options import grid_flags

Zoom = tuple[float, float]  # How the space between a sheet's cells grows, across and down.


def with_drawings(asset: Asset, changed: Mapping[Drawing, Drawing], zoom: Zoom | None) -> Asset:
    """With no `zoom`, the pieces of an irregular sheet are laid out anew."""
    drawings = [changed[drawing] for drawing in asset.drawings]
    animations = [
        replace(
            animation,
            frames=[Frame(changed[drawing], duration) for drawing, duration in animation.frames],
            made_from=[changed.get(drawing, drawing) for drawing in animation.made_from],
        )
        for animation in asset.animations
    ]
    layout, remarks = replace(asset.layout, text=None), list(asset.remarks)
    if layout.stated and layout.stated.is_nine_patch and _is_reshaped(drawings[0], asset.drawings[0]):
        layout = replace(layout, stated=None, cells=(), grid=None)  # Its marks no longer fit, so it is a plain sprite.
    if layout.stated and not all(map(_fits, drawings, layout.stated.frames)):
        text = f"{layout.stated.file.name} does not describe the result, which has only its frames"
        remarks.append(Remark(text, "warning", file=str(asset.path)))
        zoom = zoom if all(frame.is_plain for frame in layout.stated.frames) else None
        layout = replace(layout, stated=None)
    if layout.cells and not layout.stated:
        layout = _new_sheet(layout, [drawing.pixels for drawing in drawings], zoom)
        if layout.grid and layout.grid != asset.layout.grid:
            remarks.append(Remark(f"the result has {grid_flags(layout.grid)}", file=str(asset.path)))
    elif layout.is_image and not layout.cells:
        layout = replace(layout, size=drawings[0].size)
    return replace(
        asset, drawings=drawings, animations=animations, layout=layout, origins=TokenOrigins(), remarks=remarks
    )


def _is_reshaped(new: Drawing, old: Drawing) -> bool:
    return (new.size, new.borders) != (old.size, old.borders)


def _fits(drawing: Drawing, frame: PackedFrame) -> bool:
    """Whether all of it goes back into the cell that it came from."""
    shows = drawing.pixels[..., 3] > 0
    return drawing.size == frame.size and bool(shows[frame.kept.slices].sum() == shows.sum())


def _new_sheet(old: Layout, frames: list[Pixels], zoom: Zoom | None) -> Layout:
    grid, sizes = None, [(frame.shape[1], frame.shape[0]) for frame in frames]
    if old.grid:
        grid, cells, size = _on_grid(old.grid, old.cells, old.size, sizes[0], zoom or (1, 1))
    elif zoom and (kept := _in_place(old.cells, old.size, frames, zoom)):
        cells, size = kept
    else:
        grid, cells, size = _in_rows(sizes)
    limits.check_size("the sheet", *size, limits.IMAGE_SIDE)
    return replace(old, grid=grid, cells=cells, size=size)


def sheet_size(old: Layout, sizes: Sequence[Size], zoom: Zoom | None) -> Size:
    """That of the new sheet, as far as the new sizes of its cells tell."""
    if old.grid:
        return _on_grid(old.grid, (), old.size, sizes[0], zoom or (1, 1))[2]
    return (stretched(old.size[0], zoom[0]), stretched(old.size[1], zoom[1])) if zoom else _in_rows(sizes)[2]


def stretched(length: int, factor: float) -> int:
    """A gap stays a gap."""
    return max(1, math.floor(length * factor + 0.5)) if length else 0


def _cell(grid: Grid, column: int, row: int) -> Box:
    left, top = grid.margin + column * (grid.width + grid.spacing), grid.margin + row * (grid.height + grid.spacing)
    return Box(left, top, left + grid.width, top + grid.height)


def _on_grid(old: Grid, cells: Sequence[Box], size: Size, cell: Size, zoom: Zoom) -> tuple[Grid, list[Box], Size]:
    new = Grid(*cell, stretched(old.margin, min(zoom)), stretched(old.spacing, min(zoom)))
    steps = old.width + old.spacing, old.height + old.spacing

    def side(axis: int) -> int:
        count, rest = divmod(size[axis] - old.margin + old.spacing, steps[axis])
        # What is left over stays too small to be taken for one more cell.
        step = new[axis] + new.spacing
        after = new.margin if rest == old.margin else min(stretched(rest, zoom[axis]), step - 1)
        return new.margin + count * step - new.spacing + after

    places = [_cell(new, (box.left - old.margin) // steps[0], (box.top - old.margin) // steps[1]) for box in cells]
    return new, places, (side(0), side(1))


def _in_place(cells: Sequence[Box], size: Size, frames: Sequence[Pixels], zoom: Zoom) -> tuple[list[Box], Size] | None:
    """The pieces of an irregular sheet in their old places, unless two would then touch."""
    width, height = (stretched(side, factor) for side, factor in zip(size, zoom))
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


def _in_rows(sizes: Sequence[Size]) -> tuple[Grid, list[Box], Size]:
    grid = Grid(max(width for width, _ in sizes), max(height for _, height in sizes), 0, 1)
    corners, size = in_rows(grid.width, [grid.height] * len(sizes), math.ceil(math.sqrt(len(sizes))), grid.spacing)
    return grid, [Box(0, 0, grid.width, grid.height).moved(*corner) for corner in corners], size
