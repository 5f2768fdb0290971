"""What the network is told of each painted pixel. All of it is whole numbers, which every platform computes alike."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.flood import label_alike, sides_of
from pxl.geometry.mask import framed

Numbers = NDArray[np.int64]

ONE = 64  # The feature or activation that stands for 1.
GRID = 16  # The figure's layout is read on a grid of this many cells a side.
MOST_COLORS = 96  # Beyond this, near colours count as one.
_EDGES = [1, 3, 5, 7]  # Of the nine pixels of a 3x3 window, those that share an edge with the middle one.


@dataclass(frozen=True)
class Inputs:
    """One row for each painted pixel, in reading order. Cells, pieces, colours and figures are numbered from 0."""

    features: NDArray[np.int8]
    window: Numbers  # The rows of the 3x3 pixels around, counted from 1. An empty pixel is 0.
    cell: Numbers
    piece: Numbers
    color: Numbers
    figure: Numbers
    likeness: Numbers  # For each pair of colours, how much the second tells about the first.


def measure(pixels: NDArray[np.uint8]) -> Inputs:
    """The inputs for one RGBA figure, which is cropped to its painted pixels and has some."""
    painted = pixels[..., 3] > 0
    height, width = painted.shape
    ys, xs = painted.nonzero()
    rgba = pixels[painted].astype(np.int64)
    palette, color = _palette(rgba)

    numbers = np.zeros(painted.shape, np.int64)
    numbers[painted] = np.arange(1, len(ys) + 1)
    steps = (np.arange(3)[:, None] * (width + 2) + np.arange(3)).ravel()
    window = framed(numbers).ravel()[(ys * (width + 2) + xs)[:, None] + steps]
    color_window = np.append(-1, color)[window]
    on_rim = (window[:, _EDGES] == 0).any(axis=1)

    color_map = np.append(0, color + 1)[numbers]
    piece_map = label_alike(color_map, corners=False) - 1
    piece = piece_map[painted].astype(np.int64)
    mirrored = color_map[ys, width - 1 - xs] - 1

    looks = _looks(palette)
    features = np.column_stack([
        looks[color],
        _color_use(looks[:, 0], color, on_rim)[color],
        _piece_shapes(piece_map, piece, color)[piece],
        _places(painted, ys, xs),
        _contrasts(palette, looks[:, 0], color, color_window, mirrored),
        ONE * on_rim,
        ONE * (rgba[:, 3] < 255),
    ])  # fmt: skip
    cell = _cells(ys, height) * GRID + _cells(xs, width)
    likeness = _likeness(looks, color, color_window)
    return Inputs(features.clip(-127, 127).astype(np.int8), window, cell, piece, color, np.zeros_like(cell), likeness)


def _palette(rgba: Numbers) -> tuple[Numbers, Numbers]:
    """The colours, and each pixel's number among them."""
    for dropped_bits in range(8):
        keys = (rgba[:, :3] >> dropped_bits) @ np.array([1 << 16, 1 << 8, 1])
        _, first, color = np.unique(keys, return_index=True, return_inverse=True)
        if len(first) <= MOST_COLORS:
            break
    return rgba[first, :3], color.astype(np.int64)


def _cells(places: Numbers, length: int) -> Numbers:
    """A short side is centred on the grid, and a long one is squeezed into it."""
    if length <= GRID:
        return places + (GRID - length) // 2
    return (2 * places + 1) * GRID // (2 * length)


def _magnitude(counts: Numbers) -> Numbers:
    """Like a logarithm: 0 for a count of 1, and a quarter of ONE more for each doubling."""
    mantissa, exponent = np.frexp(counts)
    magnitudes: Numbers = ((exponent - 2 + 2 * mantissa) * (ONE // 4)).astype(np.int64)
    return magnitudes


def _looks(palette: Numbers) -> Numbers:
    """For each colour: lightness, two axes of hue, two of tint, chroma, saturation and darkness."""
    red, green, blue = palette.T
    light = (77 * red + 150 * green + 29 * blue) >> 8
    redness, yellowness = red - green, (red + green) // 2 - blue
    brightest = palette.max(axis=1)
    chroma = brightest - palette.min(axis=1)
    return np.column_stack([
        (light - 112) * 3 // 4,
        3 * ONE * redness // (2 * chroma + 32),
        3 * ONE * yellowness // (2 * chroma + 32),
        redness * 2 // 3,
        yellowness * 2 // 3,
        chroma // 2 - 32,
        2 * ONE * chroma // (brightest + 24) - 48,
        np.maximum(0, 96 - brightest),
    ])  # fmt: skip


def _color_use(light: Numbers, color: Numbers, on_rim: NDArray[np.bool_]) -> Numbers:
    """For each colour: how light it is within the figure, how common, and how much of it is on the rim."""
    area = np.bincount(color)
    rim = np.bincount(color[on_rim], minlength=len(area))
    darker_area = (light[:, None] > light) @ area
    return np.column_stack([
        2 * ONE * (light - light.min()) // (np.ptp(light) + 1) - ONE,
        ONE * (2 * darker_area + area) // len(color) - ONE,
        ONE * (darker_area == 0),
        _magnitude(area) - ONE,
        4 * ONE * area // len(color) - ONE // 2,
        2 * ONE * rim // area - ONE // 2,
        2 * ONE * rim // rim.sum(),
        np.full(len(area), _magnitude(np.array(len(area))) - ONE),
    ])  # fmt: skip


def _piece_shapes(piece_map: NDArray[np.int32], piece: Numbers, color: Numbers) -> Numbers:
    """For each piece: its size and shape, its share of its colour, and whether it has a twin on the same rows."""
    area = np.bincount(piece)
    left, top, right, bottom = sides_of(piece_map, len(area)).astype(np.int64)
    own_color = np.zeros_like(area)
    own_color[piece] = color
    shape = np.ravel_multi_index(
        (area, top, bottom, own_color), (len(piece) + 1, *[len(piece_map) + 1] * 2, MOST_COLORS)
    )
    _, alike, count = np.unique(shape, return_inverse=True, return_counts=True)
    return np.column_stack([
        _magnitude(area) - ONE // 2,
        _magnitude(right - left),
        _magnitude(bottom - top),
        ONE * area // ((right - left) * (bottom - top)) - ONE // 2,
        ONE * area // np.bincount(color)[own_color],
        _magnitude(np.bincount(own_color))[own_color] - ONE // 2,
        ONE * (count[alike] == 2),
    ])  # fmt: skip


def _places(painted: NDArray[np.bool_], ys: Numbers, xs: Numbers) -> Numbers:
    """For each pixel: where it lies in the figure and in its row, and how large the figure is."""
    height, width = painted.shape
    row_area = painted.sum(axis=1)
    area_above = 2 * row_area.cumsum() - row_area
    across = 2 * ONE * (xs * len(xs) - xs.sum()) // (len(xs) * width)
    along_row = (2 * painted.cumsum(axis=1)[painted] - 1) * ONE // row_area[ys] - ONE
    size = _magnitude(np.array([height, width]))
    return np.column_stack([
        3 * ONE * (2 * ys + 1 - height) // (2 * height),
        (3 * ONE * (area_above - len(ys)) // (2 * len(ys)))[ys],
        across,
        2 * abs(across) - ONE,
        2 * abs(along_row) - ONE,
        (2 * ONE * row_area // row_area.max() - ONE)[ys],
        np.full(len(ys), 3 * (size[0] - 72)),
        np.full(len(ys), 4 * (size[0] - size[1])),
    ])  # fmt: skip


def _contrasts(palette: Numbers, light: Numbers, color: Numbers, color_window: Numbers, mirrored: Numbers) -> Numbers:
    """For each pixel: how it differs from those around it, and from the one across the figure."""
    # The last column stands for an empty pixel, whose colour is -1.
    distance = np.full((len(palette), len(palette) + 1), 2 * ONE)
    distance[:, :-1] = abs(palette[:, None] - palette).sum(axis=2) // 3
    lighter_by = np.zeros_like(distance)
    lighter_by[:, :-1] = light[:, None] - light
    same = color_window == color[:, None]
    beside = distance[color[:, None], color_window[:, _EDGES]]
    return np.column_stack([
        ONE * same[:, _EDGES] - ONE // 2,
        beside - ONE // 2,
        ONE * same.sum(axis=1) // 4 - ONE,
        beside.min(axis=1),
        lighter_by[color[:, None], color_window].sum(axis=1) // 6,
        ONE * (mirrored == color) - ONE // 2,
        distance[color, mirrored] // 2,
    ])  # fmt: skip


def _likeness(looks: Numbers, color: Numbers, color_window: Numbers) -> Numbers:
    """Colours of one ramp are near in hue and share edges, so such colours learn from each other."""
    count = len(looks)
    pairs = color[:, None] * (count + 1) + color_window[:, _EDGES] + 1
    edges = np.bincount(pairs.ravel(), minlength=count * (count + 1)).reshape(count, -1)[:, 1:]
    np.fill_diagonal(edges, 0)
    distance = abs(looks[:, None] - looks) @ np.array([1, 3, 3, 0, 0, 0, 1, 1])
    nearness = np.maximum(8, 320 - distance) // 8
    likeness: Numbers = (edges + 1) * nearness**2
    return likeness
