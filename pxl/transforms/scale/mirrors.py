"""Which pixels of a result must repeat others, because the source is symmetric there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pxl.geometry.mask import Bits, Ints, with_margin
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.network import FREE
from pxl.transforms.scale.view import View


class Mirror(NamedTuple):
    """Pixels in the second half of the result, and those in the first half that they follow, as flat indexes."""

    second: Ints
    first: Ints
    has_same_colors: Bits  # Otherwise only the silhouette is mirrored there.
    opposite: Ints  # For each layer, the one that stood opposite it, as a right eye does to a left one.
    is_exact: bool  # The whole figure is symmetric.


def mirrors_of(figure: Figure, view: View) -> Iterator[Mirror]:
    """Left to right comes first."""
    image = figure.layers.image
    for axis, mirror in enumerate((view.columns.mirror, view.rows.mirror)):
        if mirror:
            partners = _reflected(_indexes(view), axis, mirror[1])
            yield _mirror(figure, view, _reflected(image, axis, mirror[0]), partners)
    # A wheel or a coin that is turned is no longer its own mirror image, but it is still the same upside down.
    if view.turn is not None and np.array_equal(figure.colors, figure.colors[::-1, ::-1]):
        middle = view.middle_of(figure.layers.drawing.canvas)
        if np.allclose(middle, np.divide(view.size, 2)):
            yield _mirror(figure, view, image[::-1, ::-1], _indexes(view)[::-1, ::-1])


def _indexes(view: View) -> Ints:
    width, height = view.size
    return np.arange(width * height, dtype=np.int32).reshape(height, width)


def _mirror(figure: Figure, view: View, across: Ints, partners: Ints) -> Mirror:
    """`across` is the layer opposite each pixel of the source, and `partners` the index opposite each of the result."""
    layers = figure.layers
    differs = layers.color_id[across] != figure.colors
    opposite = np.append(np.arange(len(layers.all), dtype=np.int32), np.array([FREE, -1], np.int32))
    is_twin = ~differs & figure.painted
    opposite[layers.image[is_twin]] = across[is_twin]
    # A layer that stands opposite itself anywhere, as the outline does, keeps its name on both sides.
    own_opposites = layers.image[is_twin & (across == layers.image)]
    opposite[own_opposites] = own_opposites

    indexes = _indexes(view)
    is_second = (partners >= 0) & (partners < indexes)
    second, first = indexes[is_second], partners[is_second]
    other_shape = view.reached((across >= 0) != figure.painted).ravel()
    other_colors = view.reached(differs).ravel()
    kept = ~other_shape[first] & ~other_shape[second]
    has_same_colors = ~other_colors[first] & ~other_colors[second]
    return Mirror(second[kept], first[kept], has_same_colors[kept], opposite, is_exact=not differs.any())


def _reflected(values: Ints, axis: int, twice_middle: int) -> Ints:
    """What lies opposite each pixel, across a column (axis 0) or a row (axis 1). Off the canvas, that is -1."""
    count = values.shape[1 - axis]
    lines = (twice_middle - 1 - np.arange(count)).clip(-1, count) + 1
    extended = with_margin(values, -1)
    return extended[lines, 1:-1] if axis else extended[1:-1, lines]
