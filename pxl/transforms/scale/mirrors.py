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
    layer_map = figure.layers.layer_map
    indexes = _indexes(projection)  # Mirroring this map gives each pixel of the result the index of the one opposite.
    for axis, mirror in enumerate((projection.columns.mirror, projection.rows.mirror)):
        if mirror:
            twice_source_middle, twice_result_middle = mirror
            mirrored_layer_map = _reflected(layer_map, axis, twice_source_middle)
            partners = _reflected(indexes, axis, twice_result_middle)
            yield _mirror(figure, projection, mirrored_layer_map, partners)
    # A turned wheel or coin has lost its mirror lines, but it still looks the same after half a turn.
    if projection.turn is not None and np.array_equal(figure.color_ids, np.flip(figure.color_ids)):
        middle = projection.middle_of(figure.layers.drawing.canvas)
        if np.allclose(middle, np.divide(projection.size, 2)):
            yield _mirror(figure, projection, np.flip(layer_map), np.flip(indexes))


def _indexes(projection: Projection) -> Ints:
    width, height = projection.size
    return np.arange(width * height, dtype=np.int32).reshape(height, width)


def _mirror(figure: Figure, projection: Projection, mirrored_layer_map: Ints, partners: Ints) -> Mirror:
    """`partners` has, for each pixel of the result, the flat index of the pixel opposite it, or -1."""
    layers = figure.layers
    color_differs = layers.color_id[mirrored_layer_map] != figure.color_ids
    shape_differs = (mirrored_layer_map >= 0) != figure.painted

    # This table gives each layer's opposite, which at first is the layer itself.
    # FREE is -2 and an empty pixel is -1, so as indexes they select the last two entries, and stay as they are.
    opposite = np.array([*range(len(layers.all)), FREE, -1], np.int32)
    faces_own_color = ~color_differs & figure.painted
    own_layers = layers.layer_map[faces_own_color]
    faced_layers = mirrored_layer_map[faces_own_color]
    opposite[own_layers] = faced_layers  # If a layer faces several of its colour, the last one counts.
    # A layer that faces itself anywhere, as the outline does, keeps its name on both sides.
    facing_themselves = own_layers[own_layers == faced_layers]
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
