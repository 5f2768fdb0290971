"""Taking the outline off before shrinking, and thinning it after enlarging."""

import math

import numpy as np

from pxl.geometry.mask import Bits, Ints, grow
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Role
from pxl.transforms.scale.figure import outline_of
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.neighbours import label, sides, spread
from pxl.transforms.scale.promises import holding, without_broken


def without_outline(drawing: Drawing) -> Drawing:
    """The fill takes the outline's place. Inner lines stay, and so do whiskers, which have no fill beside them."""
    layers = Layers(drawing)
    outline, thickness = outline_of(layers.image >= 0, layers.is_ink[layers.image])
    is_fill = ~(layers.is_ink | layers.is_anchor)[layers.image]
    fill = spread(np.where(is_fill, layers.image, np.int32(-1)), thickness + 1)
    outline |= layers.is_ink[layers.image] & grow(layers.image < 0, corners=True)
    image = np.where(outline & (fill >= 0), fill, layers.image)
    layers.mirror(image)
    return without_broken(layers.rebuilt(image, lambda shape: shape), holding(drawing))[0]


def thinned(large: Drawing, original: Drawing) -> Drawing:
    """An enlargement, with the outline and the inner lines as thin as they were in the original."""
    from scipy import ndimage
    from skimage.morphology import skeletonize

    layers, was_ink = Layers(large), original.has_role(Role.BOUNDARY)
    painted, ink = layers.image >= 0, layers.is_ink[layers.image]
    thickness = outline_of(original.token_map >= 0, was_ink)[1]
    zoom = math.ceil(max(np.divide(large.size, original.size)))
    depth = ndimage.distance_transform_cdt(np.pad(painted, 1), "taxicab")[1:-1, 1:-1]
    # A patch of ink, such as black hair, is no line.
    patches = ndimage.binary_opening(ink, np.ones((zoom * (thickness + 1),) * 2)) | _spots(ink, zoom)
    inner = skeletonize(ink) & (depth > zoom * thickness)
    kept = patches | (ink & (depth <= thickness)) | inner | _ties(inner, ink, depth, zoom * thickness)
    is_fill = ~(layers.is_ink | layers.is_anchor)[layers.image]
    fill = spread(np.where(is_fill, layers.image, np.int32(-1)), 2 * zoom * thickness)
    image = np.where(ink & ~kept & (fill >= 0), fill, layers.image)
    layers.mirror(image)
    return layers.rebuilt(image, lambda shape: shape)


def _spots(ink: Bits, zoom: int) -> Bits:
    """Small islands of ink, such as eyes, which keep their size."""
    labels, _ = label(ink)
    is_spot: Bits = np.bincount(labels.ravel()) <= 2 * zoom**2
    return is_spot[labels] & ink


def _ties(lines: Bits, ink: Bits, depth: Ints, band: int) -> Bits:
    """Where an inner line ran into the outline, the pixels that take it straight on to the figure's edge."""
    front: Bits = lines & (depth == band + 1)
    ties = front
    for level in range(band, 0, -1):
        ahead = ink & (depth == level)
        # Each pixel takes one step outwards, the first that it can.
        moved = np.zeros_like(front)
        for there, back in ((0, 1), (1, 0), (2, 3), (3, 2)):
            stepping = front & sides(ahead)[there]
            moved, front = moved | sides(stepping)[back], front & ~stepping
        ties, front = ties | moved, moved
    return ties
