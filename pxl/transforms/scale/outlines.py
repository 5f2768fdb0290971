"""Taking the outline off before shrinking, so that the fill has its room."""

import numpy as np

from pxl.geometry.mask import Bits, grow
from pxl.semantics.drawing import Drawing
from pxl.transforms.scale.figure import edge_of
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.promises import holding_relationships, without_broken

_THICKEST = 64
_WHOLE_RING = 0.7  # With this share of boundary, the next ring inwards is part of the outline too.


def without_outline(drawing: Drawing) -> Drawing:
    """Paint the outline over with the nearest fill. Inner lines stay, and so do whiskers, which have no fill near."""
    from scipy import ndimage

    layers = Layers(drawing)
    painted = layers.image >= 0
    is_boundary = layers.is_boundary[layers.image]
    is_fill = painted & ~is_boundary & ~layers.is_anchor[layers.image]
    if not (is_boundary.any() and is_fill.any()):
        return drawing
    outline, thickness = _outline_of(painted, is_boundary)
    distances, (rows, columns) = ndimage.distance_transform_cdt(~is_fill, "taxicab", return_indices=True)
    nearest_fill = layers.image[rows, columns]
    image = np.where(outline & (distances <= thickness + 1), nearest_fill, layers.image)
    # Of two fills that are as near, SciPy finds the left one. So a symmetric sprite gets its right half from its left.
    colors = layers.color_id[layers.image]
    if np.array_equal(colors, np.fliplr(colors)):
        half = image.shape[1] // 2
        np.copyto(np.fliplr(image)[:, :half], image[:, :half], where=outline[:, :half])
    result = layers.rebuilt(image, project=lambda shape: shape)
    result, _ = without_broken(result, holding_relationships(drawing))
    return result


def _outline_of(painted: Bits, is_boundary: Bits) -> tuple[Bits, int]:
    """The outline without the lines that it draws inside the figure, and how thick it is."""
    outline = ring = edge_of(painted) & is_boundary
    thickness = 1
    while thickness < _THICKEST:
        next_ring = grow(ring) & painted & ~outline
        ring = next_ring & is_boundary
        if not ring.any() or ring.sum() < _WHOLE_RING * next_ring.sum():
            break
        outline = outline | ring
        thickness += 1
    # The rings miss the inner corners of the outline.
    near_corners = grow(outline) if thickness > 1 else grow(~painted, corners=True)
    return outline | (near_corners & is_boundary), thickness
