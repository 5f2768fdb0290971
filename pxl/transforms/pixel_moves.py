"""Moving pixels about without redrawing them: flips, quarter turns, crops, plain enlargement."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Box, Mask
from pxl.geometry.modifiers import Matrix
from pxl.semantics.drawing import Drawing


def remapped(drawing: Drawing, rows: NDArray[Any], columns: NDArray[Any]) -> Drawing:
    """Each pixel shows the source's at `[rows, columns]`, which broadcast to the new size; off it, nothing.

    Regions keep what is hidden of them. The origin and the boxes are left for the caller to move.
    """
    width, height = drawing.size
    is_on = ((rows >= 0) & (rows < height)) & ((columns >= 0) & (columns < width))
    places = np.clip(rows, 0, height - 1), np.clip(columns, 0, width - 1)

    def moved(mask: Mask) -> Mask:
        return Mask.of(mask.window(drawing.canvas)[places] & is_on)

    regions = []
    for region in drawing.regions:
        if shape := moved(region.shape):
            uncut = shape if region.uncut is region.shape else moved(region.uncut)
            regions.append(region._replace(shape=shape, uncut=uncut, overhang=None, open_walls=()))
    flat = None if drawing.flat is None else np.where(is_on, drawing.flat[places], np.int32(-1))
    return replace(drawing, size=(is_on.shape[1], is_on.shape[0]), regions=regions, flat=flat, row_spans=())


def reframed(drawing: Drawing, box: Box) -> Drawing:
    """What shows through `box`, which may reach off the canvas. The origin and the boxes move with the picture."""
    if box == drawing.canvas:
        return drawing
    result = remapped(drawing, np.arange(box.top, box.bottom)[:, None], np.arange(box.left, box.right)[None, :])
    origin = drawing.origin and (drawing.origin[0] - box.left, drawing.origin[1] - box.top)
    boxes = {name: (x - box.left, y - box.top, w, h) for name, (x, y, w, h) in drawing.boxes.items()}
    return replace(result, origin=origin, boxes=boxes)


def with_metadata(result: Drawing, matrix: Matrix, old_size: tuple[int, int]) -> Drawing:
    """Carry the origin and the boxes through a map that takes the old canvas's middle to the new one's."""

    def moved(x: int, y: int) -> tuple[int, int]:
        place = matrix @ (np.array([x, y]) - np.array(old_size) / 2) + np.array(result.size) / 2
        across, down = np.floor(place.round(6) + 0.5).astype(int).tolist()
        return across, down

    boxes = {}
    for name, (x, y, w, h) in result.boxes.items():
        xs, ys = zip(*(moved(x + dx, y + dy) for dx in (0, w) for dy in (0, h)))
        least = int(w > 0 and h > 0)
        boxes[name] = min(xs), min(ys), max(max(xs) - min(xs), least), max(max(ys) - min(ys), least)
    return replace(result, origin=result.origin and moved(*result.origin), boxes=boxes)
