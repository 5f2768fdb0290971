"""Moving pixels about without redrawing them: flips, quarter turns, crops, plain enlargement."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Box, Mask, renumbered
from pxl.geometry.modifiers import Matrix
from pxl.semantics.drawing import Drawing, Pixels


def remapped(drawing: Drawing, rows: NDArray[Any], columns: NDArray[Any]) -> Drawing:
    """Return a drawing whose pixels are taken from `[rows, columns]` of this one. The two broadcast to the new size.

    A position outside the canvas gives an empty pixel. Regions keep their hidden pixels. The caller must move the
    origin and the boxes.
    """
    width, height = drawing.size
    inside_pixels = ((rows >= 0) & (rows < height)) & ((columns >= 0) & (columns < width))
    positions = np.clip(rows, 0, height - 1), np.clip(columns, 0, width - 1)

    def moved(mask: Mask) -> Mask:
        return Mask.of(mask.window(drawing.canvas)[positions] & inside_pixels)

    regions = []
    for region in drawing.regions:
        if shape := moved(region.shape):
            was_cut = region.uncut is not region.shape  # `uncut` is the shape before its `except` was taken out.
            uncut = moved(region.uncut) if was_cut else shape
            regions.append(region._replace(shape=shape, uncut=uncut, overhang=None, open_walls=()))
    flat = None if drawing.flat is None else np.where(inside_pixels, drawing.flat[positions], np.int32(-1))
    new_height, new_width = inside_pixels.shape
    return replace(drawing, size=(new_width, new_height), regions=regions, flat=flat, row_spans=())


def reframed(drawing: Drawing, box: Box) -> Drawing:
    """Crop or pad the drawing to `box`. The origin and the boxes move with the picture."""
    if box == drawing.canvas:
        return drawing
    result = remapped(drawing, np.arange(box.top, box.bottom)[:, None], np.arange(box.left, box.right)[None, :])
    origin = drawing.origin and (drawing.origin[0] - box.left, drawing.origin[1] - box.top)
    boxes = {name: (x - box.left, y - box.top, w, h) for name, (x, y, w, h) in drawing.boxes.items()}
    return replace(result, origin=origin, boxes=boxes)


def with_metadata(result: Drawing, matrix: Matrix, old_size: tuple[int, int]) -> Drawing:
    """Move the origin and the boxes by `matrix`, applied about the centres of the old and the new canvas."""
    old_centre = np.array(old_size) / 2
    new_centre = np.array(result.size) / 2

    def moved(x: int, y: int) -> tuple[int, int]:
        position = matrix @ (np.array([x, y]) - old_centre) + new_centre
        # Remove floating-point noise first, so that an exact half always rounds up.
        new_x, new_y = np.floor(position.round(6) + 0.5).astype(int).tolist()
        return new_x, new_y

    boxes = {}
    for name, (x, y, width, height) in result.boxes.items():
        corners = [moved(x + dx, y + dy) for dx in (0, width) for dy in (0, height)]
        xs, ys = zip(*corners)
        min_side = 1 if width > 0 and height > 0 else 0  # A box that had an area keeps one.
        new_width = max(max(xs) - min(xs), min_side)
        new_height = max(max(ys) - min(ys), min_side)
        boxes[name] = min(xs), min(ys), new_width, new_height
    origin = moved(*result.origin) if result.origin else None
    return replace(result, origin=origin, boxes=boxes)


def resample_by_token(values: Pixels, original: Drawing, scaled: Drawing) -> Pixels:
    """Resize `values`, which lie over `original`, to lie over `scaled`.

    Each pixel takes the value at the nearest original pixel with the same token. A scaler moves eyes and redraws
    outlines, so the value straight under a pixel may belong to another part.
    """
    old_width, old_height = original.size
    new_width, new_height = scaled.size
    # These are the centres of the new columns and rows, measured in the original's pixels.
    xs = (2 * np.arange(new_width) + 1) * old_width / (2 * new_width)
    ys = (2 * np.arange(new_height) + 1) * old_height / (2 * new_height)
    straight_under = np.ix_(ys.astype(int), xs.astype(int))
    result: Pixels = values[straight_under]

    # Number the tokens of both drawings alike, by their names.
    names = dict.fromkeys(token.name for token in (*original.tokens, *scaled.tokens))
    numbers = {name: number for number, name in enumerate(names)}
    old_tokens = renumbered(original.token_map, [numbers[token.name] for token in original.tokens])
    new_tokens = renumbered(scaled.token_map, [numbers[token.name] for token in scaled.tokens])
    over_other_token = old_tokens[straight_under] != new_tokens
    for token in np.unique(new_tokens[over_other_token]):
        from scipy.spatial import KDTree

        candidates = np.argwhere(old_tokens == token)
        if len(candidates) == 0:  # A token that a touch-up added is not in the original, so any drawn pixel may serve.
            candidates = np.argwhere(old_tokens >= 0)
        if len(candidates):
            rows, columns = np.nonzero(over_other_token & (new_tokens == token))
            _, nearest = KDTree(candidates + 0.5).query(np.column_stack([ys[rows], xs[columns]]))
            old_rows, old_columns = candidates[nearest].T
            result[rows, columns] = values[old_rows, old_columns]
    return result
