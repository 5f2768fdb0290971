"""Putting changed drawings back where they came from: into their animations, and onto their sheet."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.diagnostics import Remark
from pxl.formats.cells import grid_corners
from pxl.geometry.mask import Box, grow, with_margin
from pxl.semantics.animation import Frame
from pxl.semantics.asset import Asset, Grid, Layout, TokenOrigins
from pxl.semantics.drawing import Drawing, Pixels
from pxl.semantics.sheet import PackedFrame
from pxl.workspace.image_options import grid_flags

Zoom = tuple[float, float]  # How the space between a sheet's cells grows, across and down.


def with_drawings(asset: Asset, changed: Mapping[Drawing, Drawing], zoom: Zoom | None = (1, 1)) -> Asset:
    """Return the asset with each drawing replaced as `changed` says.

    The gaps on a sheet are stretched by `zoom`. If `zoom` is None, a sheet with no grid is laid out anew.
    """
    drawings = [changed[drawing] for drawing in asset.drawings]
    animations = []
    for animation in asset.animations:
        frames = [Frame(changed[drawing], duration) for drawing, duration in animation.frames]
        made_from = [changed.get(drawing, drawing) for drawing in animation.made_from]
        animations.append(replace(animation, frames=frames, made_from=made_from))
    layout, layout_remarks = _new_layout(asset, drawings, zoom)
    remarks = [*asset.remarks, *layout_remarks]
    return replace(
        asset, drawings=drawings, animations=animations, layout=layout, origins=TokenOrigins(), remarks=remarks
    )


def _new_layout(asset: Asset, drawings: Sequence[Drawing], zoom: Zoom | None) -> tuple[Layout, list[Remark]]:
    """Return the layout for the asset's new drawings, and remarks on how it differs from the old layout."""
    layout = replace(asset.layout, text=None)
    remarks = []
    # `layout.stated` holds the cells that a data file, or the marks on a nine-patch's edge, gave for the old image.
    if layout.stated and layout.stated.is_nine_patch and _is_reshaped(drawings[0], asset.drawings[0]):
        layout = replace(layout, stated=None, cells=(), grid=None)  # The marks no longer fit, so this is a sprite.
    if layout.stated and not all(map(_fits_old_cell, drawings, layout.stated.frames)):
        # The frames are cut out and laid on a new sheet, so anything else on the old sheet is left behind.
        text = f"{layout.stated.file.name} does not describe the result, which has only its frames"
        remarks.append(Remark(text, "warning", file=str(asset.path)))
        if not all(frame.is_plain for frame in layout.stated.frames):
            zoom = None  # Trimmed or rotated frames cannot keep their places.
        layout = replace(layout, stated=None)
    if layout.cells and not layout.stated:
        layout = _new_sheet(layout, [drawing.pixels for drawing in drawings], zoom)
        if layout.grid and layout.grid != asset.layout.grid:
            remarks.append(Remark(f"the result has {grid_flags(layout.grid)}", file=str(asset.path)))
    elif layout.is_image and not layout.cells:
        layout = replace(layout, size=drawings[0].size)
    return layout, remarks


def _is_reshaped(new: Drawing, old: Drawing) -> bool:
    return (new.size, new.borders) != (old.size, old.borders)


def _fits_old_cell(drawing: Drawing, frame: PackedFrame) -> bool:
    """Return whether every visible pixel of the drawing fits in the cell that it came from."""
    visible = drawing.pixels[..., 3] > 0
    trimmed_box = frame.kept  # The sheet holds only this part of the frame.
    return drawing.size == frame.size and bool(visible[trimmed_box.slices].sum() == visible.sum())


def _new_sheet(old: Layout, frames: list[Pixels], zoom: Zoom | None) -> Layout:
    """Lay out a sheet's new frames: on its grid, or else at their old positions, or else in rows."""
    sizes = [size_of(frame) for frame in frames]
    grid = None
    if old.grid:
        grid, cells, size = _on_grid(old.grid, old.cells, old.size, sizes[0], zoom or (1, 1))
    else:
        placed = _at_old_positions(old.cells, old.size, frames, zoom) if zoom else None
        if placed:
            cells, size = placed
        else:
            grid, cells, size = _in_rows(sizes)
    limits.check_size("the sheet", *size, limits.IMAGE_SIDE)
    return replace(old, grid=grid, cells=cells, size=size)


def sheet_size(old: Layout, sizes: Sequence[Size], zoom: Zoom | None) -> Size:
    """Predict the size of the new sheet from the new sizes of its cells."""
    if old.grid:
        _, _, size = _on_grid(old.grid, cells=(), size=old.size, cell_size=sizes[0], zoom=zoom or (1, 1))
    elif zoom:
        size = stretched(old.size[0], zoom[0]), stretched(old.size[1], zoom[1])
    else:
        _, _, size = _in_rows(sizes)
    return size


def stretched(length: int, factor: float) -> int:
    """Scale a length and round it, with halves going up. A length that was not zero stays at least 1."""
    return max(1, math.floor(length * factor + 0.5)) if length else 0


def _on_grid(old: Grid, cells: Sequence[Box], size: Size, cell_size: Size, zoom: Zoom) -> tuple[Grid, list[Box], Size]:
    """Return the grid, the cells and the sheet's size, after the cells of a sheet of `size` become `cell_size`."""
    gap_factor = min(zoom)  # A grid has one margin and one spacing for both axes.
    new = Grid(*cell_size, margin=stretched(old.margin, gap_factor), spacing=stretched(old.spacing, gap_factor))

    def new_length(old_length: int, old_cell: int, new_cell: int, factor: float) -> int:
        # The last cell has no spacing after it, so one is added before dividing.
        cell_count, old_end_margin = divmod(old_length - old.margin + old.spacing, old_cell + old.spacing)
        stride = new_cell + new.spacing
        scaled_end_margin = min(stretched(old_end_margin, factor), stride - 1)  # More would be taken for another cell.
        end_margin = new.margin if old_end_margin == old.margin else scaled_end_margin  # Equal margins stay equal.
        return new.margin + cell_count * stride - new.spacing + end_margin

    new_cells = []
    for box in cells:
        column = (box.left - old.margin) // (old.width + old.spacing)
        row = (box.top - old.margin) // (old.height + old.spacing)
        left = new.margin + column * (new.width + new.spacing)
        top = new.margin + row * (new.height + new.spacing)
        new_cells.append(Box(left, top, left + new.width, top + new.height))
    width = new_length(size[0], old.width, new.width, zoom[0])
    height = new_length(size[1], old.height, new.height, zoom[1])
    return new, new_cells, (width, height)


def _at_old_positions(
    cells: Sequence[Box], size: Size, frames: Sequence[Pixels], zoom: Zoom
) -> tuple[list[Box], Size] | None:
    """Put each frame at its old position, zoomed. Return the cells and the sheet's size, or None if two would touch."""
    width, height = stretched(size[0], zoom[0]), stretched(size[1], zoom[1])
    limits.check_size("the sheet", width, height, limits.IMAGE_SIDE)
    taken = np.zeros((height + 2, width + 2), bool)  # The visible pixels so far, with a margin of one pixel all round.
    new_cells = []
    for cell, frame in zip(cells, frames):
        frame_width, frame_height = size_of(frame)
        left = min(int(cell.left * zoom[0]), width - frame_width)
        top = min(int(cell.top * zoom[1]), height - frame_height)
        surroundings = taken[top : top + frame_height + 2, left : left + frame_width + 2]  # This is a view.
        visible = with_margin(frame[..., 3] > 0)
        if (surroundings & grow(visible, corners=True)).any():
            return None
        surroundings |= visible  # This marks the pixels in `taken`.
        new_cells.append(Box(left, top, left + frame_width, top + frame_height))
    return new_cells, (width, height)


def _in_rows(sizes: Sequence[Size]) -> tuple[Grid, list[Box], Size]:
    grid = Grid(max(width for width, _ in sizes), max(height for _, height in sizes), margin=0, spacing=1)
    columns = math.ceil(math.sqrt(len(sizes)))
    corners, size = grid_corners(grid.width, [grid.height] * len(sizes), columns, grid.spacing)
    return grid, [Box(0, 0, grid.width, grid.height).moved(*corner) for corner in corners], size
