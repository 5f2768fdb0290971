"""Art as it is published: in sheets, on a solid background, enlarged, or resampled."""

from pxl.analysis.sheets.grid_detection import detect_grid, guess_grid
from pxl.analysis.sheets.grids import Grid, grid_cells
from pxl.analysis.sheets.keys import detect_key, is_backdrop, without_key
from pxl.analysis.sheets.pixel_size import detect_pixel_size, native_frames
from pxl.analysis.sheets.props import split_pieces
from pxl.color.quantizer import looks_like_pixel_art, reduce_colors

__all__ = [
    "Grid",
    "detect_grid",
    "detect_key",
    "detect_pixel_size",
    "grid_cells",
    "guess_grid",
    "is_backdrop",
    "looks_like_pixel_art",
    "native_frames",
    "reduce_colors",
    "split_pieces",
    "without_key",
]
