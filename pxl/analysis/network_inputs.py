"""What the network is told of some characters. All of it is whole numbers, which every platform computes alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pxl.geometry.flood import label_alike, sides_of
from pxl.networks import ONE, Groups, Numbers

Pixels = NDArray[np.uint8]

GRID = 16  # A figure's layout is read on a grid of this many cells a side.
BANDS = 8  # Each colour is also followed, through all the figures of its character, at this many heights.
MOST_COLORS = 64  # Beyond this, near colours of a character count as one.
_EDGES = [1, 3, 5, 7]  # Of the nine pixels of a 3x3 window, those above, left of, right of and below the middle one.


@dataclass(frozen=True)
class Inputs:
    """The network works on three tables: of painted pixels, of each character's colours, and of pairs of those."""

    # A row for each painted pixel: figure by figure, in reading order.
    pixels: NDArray[np.int8]
    window: Numbers  # The rows of the 3x3 pixels around, counted from 1. An empty pixel is 0.
    figure: Groups
    cell: Groups
    piece: Groups  # Joined pixels of one colour.
    band: Groups  # A colour at one height, in all the figures.
    use: Groups  # A colour in one figure.
    use_of_piece: Groups
    color_of_use: Groups
    # A row for each colour, and a row for each ordered pair of one character's colours.
    colors: NDArray[np.int8]
    pairs: NDArray[np.int8]
    first: Groups
    second: Groups
    partners: tuple[Groups, ...]  # As `first`, weighted by how large the second is, how near, and how alike.

    @property
    def color_of_pixel(self) -> Numbers:
        return self.color_of_use.of_row[self.use.of_row]


class _Stack:
    """Figures, one below another in a grid. The arrays that are not of figures have a row for each painted pixel."""

    def __init__(self, figures: Sequence[Pixels]) -> None:
        self.heights, self.widths = np.array([figure.shape[:2] for figure in figures]).T
        tops = (self.heights + 1).cumsum() - self.heights
        grid = np.zeros((tops[-1] + self.heights[-1] + 1, self.widths.max() + 2, 4), np.uint8)
        for top, figure in zip(tops, figures):
            grid[top : top + len(figure), 1 : 1 + figure.shape[1]] = figure
        self.painted = grid[..., 3] > 0
        self.rgba = grid.view("<u4")[..., 0][self.painted]
        self.rows, columns = self.painted.nonzero()
        self.figure = tops.searchsorted(self.rows, "right") - 1
        self.areas = np.bincount(self.figure)
        self.ys, self.xs = self.rows - tops[self.figure], columns - 1
        self.height, self.width = self.heights[self.figure], self.widths[self.figure]

        stride = grid.shape[1]
        numbers = self.spread(np.arange(1, len(self.rows) + 1)).ravel()
        steps = (np.arange(-1, 2)[:, None] * stride + np.arange(-1, 2)).ravel()
        self.window = numbers[(self.rows * stride + columns)[:, None] + steps]
        self.mirrored = numbers[self.rows * stride + self.width - self.xs]
        self.on_rim = self.window[:, _EDGES].min(axis=1) == 0

    def spread(self, values: Numbers) -> Numbers:
        grid = np.zeros(self.painted.shape, np.int64)
        grid[self.painted] = values
        return grid


def measure(characters: Sequence[Sequence[Pixels]]) -> Inputs:
    """The inputs for the RGBA figures of each character. A figure is cropped to its painted pixels, and has some."""
    stack = _Stack([figure for figures in characters for figure in figures])
    ends = stack.areas.cumsum()[np.cumsum([len(figures) for figures in characters]) - 1]
    palettes, numbers = zip(*map(_palette, np.split(stack.rgba, ends[:-1])))
    sizes = np.array([len(palette) for palette in palettes])
    starts = sizes.cumsum() - sizes
    palette = np.concatenate(palettes)
    color = np.concatenate([own + start for own, start in zip(numbers, starts)])
    pairs = _Pairs(sizes)

    use = _groups(stack.figure * len(palette) + color)
    piece_map = label_alike(stack.spread(color + 1), corners=False) - 1
    piece = piece_map[stack.painted].astype(np.int64)
    use_of_piece = Groups(_any_of(piece, use.of_row), use.count)
    down = 2 * ONE * (2 * stack.ys + 1) // (2 * stack.height) - ONE

    looks = _looks(palette)
    colors = np.column_stack([looks, _color_use(looks[:, 0], color, pairs, stack.on_rim, down)])
    color_window = np.append(-1, color)[stack.window]
    pixels = np.column_stack([
        _bytes(colors)[color],
        _bytes(_piece_shapes(piece_map, piece, use_of_piece))[piece],
        _places(stack, down),
        _contrasts(palette, looks[:, 0], color, color_window, np.append(-1, color)[stack.mirrored]),
        np.int8(ONE) * stack.on_rim,
    ])  # fmt: skip
    cell = (stack.figure * GRID + _cells(stack.ys, stack.height)) * GRID + _cells(stack.xs, stack.width)
    pair_features, weights = _compare_colors(colors, pairs, color, color_window[:, _EDGES])
    return Inputs(
        pixels=pixels,
        window=stack.window,
        figure=Groups(stack.figure, len(stack.areas)),
        cell=Groups(cell, len(stack.areas) * GRID * GRID),
        piece=Groups(piece, len(use_of_piece.of_row)),
        band=_groups(color * BANDS + stack.ys * BANDS // stack.height),
        use=use,
        use_of_piece=use_of_piece,
        color_of_use=Groups(_any_of(use.of_row, color), len(palette)),
        colors=_bytes(colors),
        pairs=_bytes(pair_features),
        first=Groups(pairs.first, len(palette)),
        second=Groups(pairs.second, len(palette)),
        partners=tuple(Groups(pairs.first, len(palette), weight) for weight in weights),
    )


class _Pairs:
    """Every ordered pair of colours of one character, given how many colours each character has."""

    def __init__(self, sizes: Numbers) -> None:
        self.palette_size = sizes.repeat(sizes)
        self.first = np.arange(sizes.sum()).repeat(self.palette_size)
        self.starts = self.palette_size.cumsum() - self.palette_size
        # The row of the pair (a, b) is `offset[a] + b`.
        self.offset = self.starts - (sizes.cumsum() - sizes).repeat(sizes)
        self.second = np.arange(len(self.first)) - self.offset[self.first]

    def sums(self, of_pair: Numbers) -> Numbers:
        """For each colour, the sum over the pairs in which it is the first."""
        return np.add.reduceat(of_pair, self.starts)


def _bytes(features: Numbers) -> NDArray[np.int8]:
    return features.clip(-127, 127).astype(np.int8)


def _groups(keys: Numbers) -> Groups:
    numbers = (np.bincount(keys) > 0).cumsum()
    return Groups(numbers[keys] - 1, int(numbers[-1]))


def _any_of(groups: Numbers, values: Numbers) -> Numbers:
    """For each group, the value that all its rows share."""
    shared = np.zeros(groups.max() + 1, np.int64)
    shared[groups] = values
    return shared


def _sums(groups: Numbers, values: Numbers) -> Numbers:
    return np.bincount(groups, values).astype(np.int64)


def _palette(rgba: NDArray[np.uint32]) -> tuple[Numbers, Numbers]:
    """The colours, and each pixel's number among them."""
    for dropped_bits in range(8):
        kept_bits = np.uint32((255 >> dropped_bits << dropped_bits) * 0x01010101)
        _, first, color = np.unique(rgba & kept_bits, return_index=True, return_inverse=True)
        if len(first) <= MOST_COLORS:
            break
    return rgba[first].view(np.uint8).reshape(-1, 4).astype(np.int64), color.astype(np.int64)


def _cells(places: Numbers, lengths: Numbers) -> Numbers:
    """A short side is centred on the grid, and a long one is squeezed into it."""
    return np.where(lengths <= GRID, places + (GRID - lengths) // 2, (2 * places + 1) * GRID // (2 * lengths))


def _magnitude(counts: Numbers) -> Numbers:
    """Like a logarithm: 0 for a count of 1, and a quarter of ONE more for each doubling."""
    mantissa, exponent = np.frexp(counts)
    magnitudes: Numbers = ((exponent - 2 + 2 * mantissa) * (ONE // 4)).astype(np.int64)
    return magnitudes


def _looks(palette: Numbers) -> Numbers:
    """For each colour: lightness, two axes of hue, two of tint, chroma, saturation, darkness, and if it is clear."""
    red, green, blue, alpha = palette.T
    light = (77 * red + 150 * green + 29 * blue) >> 8
    redness, yellowness = red - green, (red + green) // 2 - blue
    brightest = palette[:, :3].max(axis=1)
    chroma = brightest - palette[:, :3].min(axis=1)
    return np.column_stack([
        (light - 112) * 3 // 4,
        3 * ONE * redness // (2 * chroma + 32),
        3 * ONE * yellowness // (2 * chroma + 32),
        redness * 2 // 3,
        yellowness * 2 // 3,
        chroma // 2 - 32,
        2 * ONE * chroma // (brightest + 24) - 48,
        np.maximum(0, 96 - brightest),
        ONE * (alpha < 255),
    ])  # fmt: skip


def _color_use(light: Numbers, color: Numbers, pairs: _Pairs, on_rim: NDArray[np.bool_], down: Numbers) -> Numbers:
    """For each colour: how light it is within its character, how common, how much of it is rim, and where it lies."""
    area = np.bincount(color)
    rim = np.bincount(color[on_rim], minlength=len(area))
    whole_area = pairs.sums(area[pairs.second])
    darker_area = pairs.sums(area[pairs.second] * (light[pairs.first] > light[pairs.second]))
    darkest = np.minimum.reduceat(light[pairs.second], pairs.starts)
    lightest = np.maximum.reduceat(light[pairs.second], pairs.starts)
    middle = _sums(color, down) // area
    return np.column_stack([
        2 * ONE * (light - darkest) // (lightest - darkest + 1) - ONE,
        ONE * (2 * darker_area + area) // whole_area - ONE,
        ONE * (darker_area == 0),
        _magnitude(1 + 512 * area // whole_area) - ONE,
        2 * ONE * rim // area - ONE // 2,
        2 * ONE * rim // pairs.sums(rim[pairs.second]),
        _magnitude(pairs.palette_size) - ONE,
        3 * middle // 2,
        3 * _sums(color, abs(down - middle[color])) // area - ONE // 2,
    ])  # fmt: skip


def _piece_shapes(piece_map: NDArray[np.int32], piece: Numbers, use_of_piece: Groups) -> Numbers:
    """For each piece: its size and shape, its share of its colour, and whether it has a twin on the same rows."""
    area, use = np.bincount(piece), use_of_piece.of_row
    left, top, right, bottom = sides_of(piece_map, len(area)).astype(np.int64)
    shape = np.ravel_multi_index((area, top, bottom, use), (len(piece) + 1, *[len(piece_map) + 1] * 2, len(area)))
    _, alike, count = np.unique(shape, return_inverse=True, return_counts=True)
    area_of_use = _sums(use, area)
    return np.column_stack([
        _magnitude(area) - ONE // 2,
        _magnitude(right - left),
        _magnitude(bottom - top),
        ONE * area // ((right - left) * (bottom - top)) - ONE // 2,
        ONE * area // area_of_use[use],
        _magnitude(area_of_use)[use] - ONE,
        _magnitude(np.bincount(use))[use] - ONE // 2,
        ONE * (count[alike] == 2),
    ])  # fmt: skip


def _places(stack: _Stack, down: Numbers) -> NDArray[np.int8]:
    """For each pixel: where it lies in its figure and in its row, and how large the figure is."""
    figure, rows = stack.figure, stack.rows
    area, row_areas = stack.areas[figure], np.bincount(rows)
    row_area = row_areas[rows]
    before_row = (row_areas.cumsum() - row_areas)[rows]
    starts = stack.areas.cumsum() - stack.areas
    across = 2 * ONE * (stack.xs * area - _sums(figure, stack.xs)[figure]) // (area * stack.width)
    along_row = (2 * (np.arange(len(rows)) - before_row) + 1) * ONE // row_area - ONE
    height, width = _magnitude(stack.heights), _magnitude(stack.widths)
    return _bytes(np.array([
        3 * down // 2,
        3 * ONE * (2 * (before_row - starts[figure]) + row_area - area) // (2 * area),
        across,
        2 * abs(across) - ONE,
        2 * abs(along_row) - ONE,
        2 * ONE * row_area // np.maximum.reduceat(row_area, starts)[figure] - ONE,
        (3 * (height - 72))[figure],
        (4 * (height - width))[figure],
    ])).T  # fmt: skip


def _contrasts(
    palette: Numbers, light: Numbers, color: Numbers, color_window: Numbers, mirrored: Numbers
) -> NDArray[np.int8]:
    """For each pixel: how it differs from those around it, and from the one across the figure."""
    others = np.vstack([color_window[:, _EDGES].T, mirrored])  # An empty pixel has the colour -1.
    distance = sum(abs(channel[color] - channel[others]) for channel in palette.T[:3].astype(np.int16))
    distance = np.where(others < 0, 2 * ONE, distance // 3)
    around = np.ascontiguousarray(color_window.T)
    lighter_by = (light[color] - light[around]) * (around >= 0)
    return _bytes(np.vstack([
        ONE * (others == color) - ONE // 2,
        distance - ONE // 2,
        distance[:4].min(axis=0),
        ONE * (around == color).sum(axis=0) // 4 - ONE,
        lighter_by.sum(axis=0) // 6,
    ])).T  # fmt: skip


def _compare_colors(colors: Numbers, pairs: _Pairs, color: Numbers, beside: Numbers) -> tuple[Numbers, list[Numbers]]:
    """For each pair of colours: how they differ and where they meet; and the weights of Inputs.partners."""
    first, second = pairs.first, pairs.second
    is_other = first != second
    above, left, right, below = (
        np.bincount((pairs.offset[color] + other)[other >= 0], minlength=len(first)) * is_other for other in beside.T
    )
    edges = above + left + right + below
    border = pairs.sums(edges) + 1
    apart = colors[second] - colors[first]
    distance = abs(apart[:, :8]) @ np.array([1, 3, 3, 0, 0, 0, 1, 1])
    nearness = np.maximum(8, 320 - distance) // 8
    features = np.column_stack([
        apart[:, :7],
        2 * abs(apart[:, :7]) - ONE // 2,
        2 * abs(apart[:, -2:]) - ONE // 2,
        3 * nearness - ONE // 2,
        ONE * ~is_other,
        ONE * (edges > 0) - ONE // 2,
        3 * ONE * edges // border[first],
        3 * ONE * edges // border[second],
        2 * ONE * (above - below) // (edges + 1),
    ])  # fmt: skip
    size = np.sqrt(np.bincount(color)).astype(np.int64)[second]
    return features, [size, 1 + 64 * edges // border[first], (1 + 32 * edges // border[first]) * nearness**2]
