"""Which pixels of a result must repeat others, because the source is symmetric there."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pxl.geometry.mask import Bits, Ints, with_margin
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.network import FREE
from pxl.transforms.scale.projection import Projection


class Mirror(NamedTuple):
    """Pixels in the second half of the result, and those in the first half that they follow, as flat indexes."""

    second: Ints
    first: Ints
    has_same_colors: Bits  # Otherwise only the silhouette is mirrored there.
    opposite: Ints  # For each layer, the one that stood opposite it, as a right eye does to a left one.
    is_exact: bool  # The whole figure is symmetric.


def mirrors_of(figure: Figure, projection: Projection) -> Iterator[Mirror]:
    """The ways in which the result must be mirrored. The one from left to right, if there is one, comes first."""
    image, indexes = figure.layers.layer_map, _indexes(projection)
    for axis, mirror in enumerate((projection.columns.mirror, projection.rows.mirror)):
        if mirror:
            in_source, in_result = mirror
            yield _mirror(figure, projection, _reflected(image, axis, in_source), _reflected(indexes, axis, in_result))
    # A turned wheel or coin has lost its mirror lines, but it still looks the same after half a turn.
    if projection.turn is not None and np.array_equal(figure.color_ids, np.flip(figure.color_ids)):
        middle = projection.middle_of(figure.layers.drawing.canvas)
        if np.allclose(middle, np.divide(projection.size, 2)):
            yield _mirror(figure, projection, np.flip(image), np.flip(indexes))


def _indexes(projection: Projection) -> Ints:
    width, height = projection.size
    return np.arange(width * height, dtype=np.int32).reshape(height, width)


def _mirror(figure: Figure, projection: Projection, mirrored_image: Ints, partners: Ints) -> Mirror:
    """`mirrored_image` is the mirrored map of layers. `partners` has the index opposite each result pixel, or -1."""
    layers = figure.layers
    color_differs = layers.color_id[mirrored_image] != figure.color_ids
    shape_differs = (mirrored_image >= 0) != figure.painted

    # Each layer is its own opposite, unless it faces another of its colour. FREE and -1 index the last two entries.
    opposite = np.array([*range(len(layers.all)), FREE, -1], np.int32)
    faces_own_color = ~color_differs & figure.painted
    opposite[layers.layer_map[faces_own_color]] = mirrored_image[faces_own_color]
    # A layer that faces itself anywhere, as the outline does, keeps its name on both sides.
    facing_themselves = layers.layer_map[faces_own_color & (mirrored_image == layers.layer_map)]
    opposite[facing_themselves] = facing_themselves

    indexes = _indexes(projection)
    in_second_half = (partners >= 0) & (partners < indexes)
    second, first = indexes[in_second_half], partners[in_second_half]
    shows_other_shape = projection.showing(shape_differs).ravel()
    shows_other_color = projection.showing(color_differs).ravel()
    kept = ~shows_other_shape[first] & ~shows_other_shape[second]
    has_same_colors = ~shows_other_color[first] & ~shows_other_color[second]
    return Mirror(second[kept], first[kept], has_same_colors[kept], opposite, is_exact=not color_differs.any())


def _reflected(values: Ints, axis: int, twice_middle: int) -> Ints:
    """Return the value opposite each pixel, across a column (axis 0) or a row (axis 1). Off the canvas, it is -1."""
    height, width = values.shape
    count = width if axis == 0 else height
    opposite_lines = twice_middle - 1 - np.arange(count)
    lines = opposite_lines.clip(-1, count) + 1  # These index `extended`, whose margin stands for all off the canvas.
    extended = with_margin(values, -1)
    return extended[1:-1, lines] if axis == 0 else extended[lines, 1:-1]
