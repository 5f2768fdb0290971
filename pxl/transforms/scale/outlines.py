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
    painted = layers.layer_map >= 0
    is_boundary = layers.is_boundary[layers.layer_map]
    is_fill = painted & ~is_boundary & ~layers.is_anchor[layers.layer_map]
    if not (is_boundary.any() and is_fill.any()):
        return drawing
    outline, thickness = _outline_of(painted, is_boundary)
    distances, (rows, columns) = ndimage.distance_transform_cdt(~is_fill, "taxicab", return_indices=True)
    nearest_fill = layers.layer_map[rows, columns]
    has_fill_near = distances <= thickness + 1  # A corner of the outline is one step further from the fill.
    image = np.where(outline & has_fill_near, nearest_fill, layers.layer_map)
    # SciPy picks the left of two equally near fills, so a symmetric sprite's right half is copied from its left.
    colors = layers.color_id[layers.layer_map]
    if np.array_equal(colors, np.fliplr(colors)):
        half = image.shape[1] // 2
        left_half = np.s_[:, :half]
        mirrored = np.fliplr(image)  # This is a view: writing to its left half changes the right half of `image`.
        np.copyto(mirrored[left_half], image[left_half], where=outline[left_half])
    # No shape has moved, so each maps to itself. Without such a mapping, regions would lose their hidden pixels.
    result = layers.rebuilt(image, project=lambda shape: shape)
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
    # The rings miss the inner corners of the outline. In a thin outline, those touch the outside diagonally.
    near_corners = grow(~painted, corners=True)
    if thickness > 1:  # The corners lie too deep for that, so any pixel beside the outline counts.
        near_corners = grow(outline)
    return outline | (near_corners & is_boundary), thickness
