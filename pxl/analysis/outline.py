"""Finding the backdrop and the outline."""

from typing import NamedTuple

import numpy as np

from pxl.analysis.mosaic import BEYOND, EMPTY, Mosaic, neighbours
from pxl.geometry.mask import Bits, grow


class Inference(NamedTuple):
    confidence: float
    reason: str


def find_backdrop(mosaic: Mosaic) -> Bits:
    """In frames with no transparency: a broad field of one colour that reaches most of the border."""
    from skimage.measure import label

    grid, nothing = mosaic.grid, np.zeros(mosaic.grid.shape, bool)
    if (grid == EMPTY).any():
        return nothing
    near = grow(grid == BEYOND)
    at_border = mosaic.tally(near & (grid >= 0))
    color = int(at_border.argmax())
    fields = label((grid == color).view(np.uint8), connectivity=1)
    field: Bits = np.isin(fields, fields[near & (grid == color)])
    is_broad = (field & ~grow(near)).sum() > 0.15 * field.sum()  # Or it is a frame, which is an outline.
    return field if at_border[color] > 0.5 * at_border.sum() and is_broad and len(mosaic.colors) > 1 else nothing


def find_outline(mosaic: Mosaic, backdrop: Bits) -> dict[int, Inference]:
    """The colours that draw the edge of the figures."""
    grid, count = np.where(backdrop, EMPTY, mosaic.grid), len(mosaic.colors)
    light, own = mosaic.lab[:, 0], grid[1:-1, 1:-1]
    if backdrop.any() and light[mosaic.grid[backdrop][0]] < 0.25:
        return {}  # Nothing could be darker: the backdrop itself serves as the outline.
    # Artists leave an outline open where it stands on the canvas edge, so that edge counts for little.
    weights = np.array([0.15, 1])
    facing = np.zeros((4, count))
    on_rim = np.zeros(own.shape, bool)
    for side, other in enumerate(neighbours(grid)):
        exposed = (own >= 0) & (other < 0)
        facing[side] = np.bincount(own[exposed], weights[other[exposed]], count)
        on_rim |= exposed
    sides = facing / np.maximum(facing.sum(1, keepdims=True), 1e-9)
    share = facing.sum(0) / max(facing.sum(), 1e-9)
    mass = np.maximum(mosaic.tally(grid >= 0), 1)
    rim_part = np.bincount(own[on_rim], minlength=count) / mass
    border = mosaic.borders.sum(1)
    darker = (mosaic.borders * (light > light[:, None])).sum(1) / np.maximum(border, 1)
    # About 1 for a line one pixel wide, and less the thicker a colour lies.
    lining = border / mass
    found = {}
    for color in np.flatnonzero((share > 0.08) & (border > 0)).tolist():
        all_round = np.sort(sides[:, color])[1]  # A shadow lies on two sides at most.
        is_hairline = share[color] > 0.8 and rim_part[color] > 0.8 and lining[color] > 0.3
        is_dark = darker[color] > 0.8 and light[color] < 0.6 and lining[color] > 0.22
        is_ink = light[color] < 0.42 and darker[color] > 0.9
        if is_hairline or (is_dark and all_round > (0.2 if is_ink else 0.5)):
            how = "a one-pixel line" if is_hairline else "darker than what it borders,"
            found[color] = Inference(min(0.99, 0.7 + 0.3 * share[color]), f"{how} on {share[color]:.0%} of the rim")
    # A coloured outline changes with the part that it rounds, so no one colour goes all the way.
    lined = (light < 0.5) & (share > 0.04) & (((rim_part > 0.5) & (darker > 0.5)) | ((rim_part > 0.9) & (light < 0.45)))
    if share[(light < 0.5) | np.isin(np.arange(count), list(found))].sum() > 0.7 and darker[lined] @ share[lined] > 0.2:
        for color in np.flatnonzero(lined).tolist():
            found.setdefault(color, Inference(0.72, f"dark, with {rim_part[color]:.0%} of its pixels on the rim"))
    return found
