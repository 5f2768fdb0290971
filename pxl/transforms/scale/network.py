"""The network that draws a result. It only chooses among the layers that lie near each pixel, so no colour is new.

It reads the source once. It is then asked several times, and each time sees the pixels that are pinned so far.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.mask import Box, Ints
from pxl.networks import ONE, Arithmetic, Tensor
from pxl.transforms.scale.projection import SAMPLES_PER_SIDE, Places, Projection, by_pixel, with_empty_margin

Features = NDArray[np.int8]

FREE = -2  # In place of a layer: the pixel is not pinned. A pixel that is pinned as empty has -1.
LOOK_CHANNELS = 4  # The first traits of a layer say how it looks: OKLab and alpha. The rest are roles and parts.
HEADS = ("places", "taste")

_WIDTH = 64
_BLOCKS = 3
# The samples among which a pixel chooses, along each axis: its own, and one from each neighbour.
_NEAR = np.array([-2, 0, 1, 2, 3, 5])
_AROUND = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1), (2, 2)]
_CHOICES = len(_NEAR) ** 2 + len(_AROUND)  # It may also choose what a neighbour is pinned to.
_TASTES = LOOK_CHANNELS + 2


class Sight(NamedTuple):
    """What the network sees of the source, for each pixel of a box of the result."""

    features: Features
    places: Places  # Where the samples lie, for the box and a margin of one pixel round it.


def read_source(do: Arithmetic, features: Tensor) -> Tensor:
    reading = do.convolve("source", do.relu(do.dense("samples", features, 96)), _WIDTH)
    return _blocks(do, "read", reading)


def judge_choices(do: Arithmetic, reading: Tensor, pins: Tensor) -> tuple[Tensor, Tensor]:
    """Return each pixel's log-odds for the places that it may copy, and its taste: weights for `color_features`."""
    hidden = do.relu(_blocks(do, "draw", reading + do.convolve("pins", pins, _WIDTH)))
    return do.dense("places", hidden, _CHOICES), do.dense("taste", hidden, _TASTES)


def _blocks(do: Arithmetic, name: str, grids: Tensor) -> Tensor:
    for number in range(_BLOCKS):
        hidden = do.relu(do.convolve(f"{name}{number}", do.relu(grids), _WIDTH))
        grids = grids + do.dense(f"{name}{number}.out", hidden, _WIDTH)
    return grids


def source_features(layer_map: Ints, traits: Features, projection: Projection) -> Features:
    """Return the traits of each pixel's layer, and how much the pixel stands out as a line and as a dot."""
    look_of_layer = traits[:, :LOOK_CHANNELS].astype(np.int16)
    padded_map = projection.surrounded(layer_map, nothing=-1, margin=1)  # The last traits, at -1, are for empty pixels.
    looks = look_of_layer.take(padded_map, axis=0)  # [y, x, channel]
    steps_across = _look_distance(looks[1:-1, :-1], looks[1:-1, 1:])  # From each pixel to the one on its right.
    steps_down = _look_distance(looks[:-1, 1:-1], looks[1:, 1:-1])
    # A pixel stands out as far as it differs from the more similar of two opposite neighbours.
    from_sides = np.minimum(steps_across[:, 1:], steps_across[:, :-1]).clip(0, 127)
    from_above_and_below = np.minimum(steps_down[1:], steps_down[:-1]).clip(0, 127)
    as_line = np.maximum(from_sides, from_above_and_below)
    as_dot = np.minimum(from_sides, from_above_and_below)
    features = np.dstack([traits.take(layer_map, axis=0), as_line, as_dot])
    return with_empty_margin(features.astype(np.int8), 0)


def _look_distance(looks: NDArray[np.int16], others: NDArray[np.int16]) -> NDArray[np.int16]:
    return np.asarray(abs(looks - others).sum(axis=-1, dtype=np.int16))


def look(features: Features, projection: Projection, box: Box) -> Sight:
    """The network's input for a box of the result: the samples of each pixel, and four features of the grid."""
    places = projection.places(box.grown(1), SAMPLES_PER_SIDE)
    margin = SAMPLES_PER_SIDE  # The one pixel by which the box has grown is this many samples wide.
    samples_within_box = features[places][margin:-margin, margin:-margin]

    columns, rows, zoom = projection.columns, projection.rows, projection.zoom
    widths = np.diff(columns.to_source(np.arange(box.left, box.right + 1)))
    heights = np.diff(rows.to_source(np.arange(box.top, box.bottom + 1)))
    grid = np.empty((box.height, box.width, 4))
    grid[..., 0] = widths / columns.step - 1  # How much wider the column is than an even one.
    grid[..., 1] = heights[:, None] / rows.step - 1
    grid[..., 2] = 4 * (1 - zoom) / (1 + zoom)  # Positive when shrinking, and negative when enlarging.
    grid[..., 3] = projection.turn is not None
    fixed_point_grid = (grid * ONE).round(3)  # Without float noise, a half rounds the same way on every platform.
    grid_features = np.rint(fixed_point_grid).clip(-127, 127).astype(np.int8)

    return Sight(np.dstack([by_pixel(samples_within_box), grid_features]), places)


def near_layers(image: Ints, places: Places) -> Ints:
    """For each pixel, the layers of the source among which it chooses. `image` is extended by `with_empty_margin`."""
    samples = image[places]
    # These are the indexes of each pixel's first sample. The margin of one pixel is left out.
    first_rows = np.arange(SAMPLES_PER_SIDE, samples.shape[0] - SAMPLES_PER_SIDE, SAMPLES_PER_SIDE)
    first_columns = np.arange(SAMPLES_PER_SIDE, samples.shape[1] - SAMPLES_PER_SIDE, SAMPLES_PER_SIDE)
    rows, columns = first_rows[:, None] + _NEAR, first_columns[:, None] + _NEAR
    near: Ints = samples[rows[:, None, :, None], columns[None, :, None, :]]  # [y, x, near row, near column]
    return near.reshape(len(rows), len(columns), -1)


def indexable_by_pins(table: NDArray[Any], *, if_free: int) -> NDArray[Any]:
    """Return a table of layers with one more entry, `if_free`, which the index FREE selects."""
    return np.insert(table, -1, if_free, axis=0)


def pin_features(traits: Features) -> Features:
    """What the network is told of a pin: the traits of its layer, and that it is pinned."""
    table = indexable_by_pins(traits, if_free=0)
    is_pinned = np.full(len(table), ONE, np.int8)
    is_pinned[FREE] = 0
    return np.column_stack([table, is_pinned])


def color_features(traits: Features) -> NDArray[np.float32]:
    """Return, for each layer, what a pixel's taste is multiplied with: look, whether it is outline, and a square.

    The square lets a taste prefer the look nearest to some colour, and not merely the most extreme one.
    """
    table = indexable_by_pins(traits, if_free=0).astype(np.float32)
    square = np.rint((table[:, :LOOK_CHANNELS] ** 2).sum(axis=1) / ONE)
    return np.column_stack([table[:, : LOOK_CHANNELS + 1], -square / 2])


def with_neighbours(choices: Ints, pins: Ints) -> Ints:
    """All the choices of each pixel, `[..., y, x, choice]`. A neighbour that is FREE offers none."""
    height, width = pins.shape[-2:]
    around = np.full((*pins.shape[:-2], height + 2, width + 2), FREE, pins.dtype)
    around[..., 1:-1, 1:-1] = pins
    neighbours = np.stack([around[..., y : y + height, x : x + width] for y, x in _AROUND], axis=-1)
    return np.concatenate([choices, neighbours], axis=-1)
