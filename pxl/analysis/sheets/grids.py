"""The cells of a regular sheet."""

from pxl import limits
from pxl.diagnostics import PxlError
from pxl.geometry.mask import Box
from pxl.semantics.asset import Grid as Grid


def grid_cells(grid: Grid, width: int, height: int) -> list[Box]:
    """Return every whole cell of an image of this size, in reading order."""
    if min(grid.width, grid.height) < 1 or min(grid.margin, grid.spacing) < 0:
        raise PxlError("a cell must be at least 1x1, and its margin and spacing 0 or more")
    lefts = range(grid.margin, width - grid.width + 1, grid.width + grid.spacing)
    tops = range(grid.margin, height - grid.height + 1, grid.height + grid.spacing)
    count = len(lefts) * len(tops)
    if not count:
        after = f" after a margin of {grid.margin}" if grid.margin else ""
        message = f"no cell of {grid.width}x{grid.height} fits in this {width}x{height} image{after}"
        raise PxlError(message, "use a smaller --grid")
    if count > limits.CELLS:
        raise limits.exceeded(f"this grid has {count:,} cells; the limit is {limits.CELLS:,}", "use a larger --grid")
    return [Box(left, top, left + grid.width, top + grid.height) for top in tops for left in lefts]
