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
    has_fill_near = distances <= thickness + 1  # A corner of the outline is one step further from the fill.
    image = np.where(outline & has_fill_near, nearest_fill, layers.image)
    # SciPy picks the left of two equally near fills, so a symmetric sprite's right half is copied from its left.
    colors = layers.color_id[layers.image]
    if np.array_equal(colors, np.fliplr(colors)):
        half = image.shape[1] // 2
        right_half = np.fliplr(image)[:, :half]  # This is a view, so writing to it changes `image`.
        np.copyto(right_half, image[:, :half], where=outline[:, :half])
    result = layers.rebuilt(image, project=lambda shape: shape)  # Regions keep their hidden pixels where they are.
    result, _ = without_broken(result, holding_relationships(drawing))
    return result


def _outline_of(painted: Bits, is_boundary: Bits) -> tuple[Bits, int]:
    """Return the pixels of the outer outline, without the lines inside the figure, and the outline's thickness."""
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
