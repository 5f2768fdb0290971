"""Taking the outline off before shrinking, so that the fill has its room."""

import numpy as np

from pxl.geometry.mask import Bits, grow
from pxl.semantics.drawing import Drawing
from pxl.transforms.scale.figure import edge_of
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.promises import holding, without_broken

_THICKEST = 64
_WHOLE_RING = 0.7  # With this share of ink, the next ring inwards is part of the outline too.


def without_outline(drawing: Drawing) -> Drawing:
    """Inner lines stay, and so do whiskers, which have no fill beside them."""
    from scipy import ndimage

    layers = Layers(drawing)
    painted, ink = layers.image >= 0, layers.is_ink[layers.image]
    is_fill = painted & ~ink & ~layers.is_anchor[layers.image]
    if not (ink.any() and is_fill.any()):
        return drawing
    outline, thickness = _outline_of(painted, ink)
    distances, nearest = ndimage.distance_transform_cdt(~is_fill, "taxicab", return_indices=True)
    image = np.where(outline & (distances <= thickness + 1), layers.image[nearest[0], nearest[1]], layers.image)
    # Of two fills that are as near, the one further left is found. A symmetric sprite must stay symmetric.
    colors = layers.color_id[layers.image]
    if np.array_equal(colors, colors[:, ::-1]):
        half = drawing.size[0] // 2
        np.copyto(image[:, ::-1][:, :half], image[:, :half], where=outline[:, :half])
    return without_broken(layers.rebuilt(image, lambda shape: shape), holding(drawing))[0]


def _outline_of(painted: Bits, ink: Bits) -> tuple[Bits, int]:
    """The outline without the lines that it draws inside the figure, and how thick it is."""
    outline = ring = edge_of(painted) & ink
    thickness = 1
    while thickness < _THICKEST:
        ring = grow(ring) & painted & ~outline
        if (ring & ink).sum() < max(1, _WHOLE_RING * ring.sum()):
            break
        ring &= ink
        outline, thickness = outline | ring, thickness + 1
    corners = grow(outline) if thickness > 1 else grow(~painted, corners=True)
    return outline | (corners & ink), thickness
