"""The features that the network is given. All are integers, which every platform computes alike.

ONE stands for 1.0. The factors and offsets in each list of features only bring a feature into the range of a byte,
around zero. The shipped weights were trained with them, so none can change without retraining.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pxl.color.pixels import Pixels, packed
from pxl.geometry.flood import bounding_sides, number_pieces_by_value
from pxl.networks import ONE, Groups, Numbers

GRID = 16  # A figure's layout is read on a grid of this many cells a side.
BANDS = 8  # Each colour is also followed, through all the figures of its character, at this many heights.
MOST_COLORS = 64  # Beyond this, near colours of a character count as one.
_EDGES = [1, 3, 5, 7]  # Of the nine pixels of a 3x3 window, those above, left of, right of and below the middle one.
# These weigh the first eight columns of `_color_appearance` in the distance between two colours.
_APPEARANCE_WEIGHTS = np.array([1, 3, 3, 0, 0, 0, 1, 1])
_FAR_APART = 320  # Two colours at this distance, or further, have the least nearness.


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
    first: Groups  # The pairs, grouped by their first colour.
    second: Groups
    partners: tuple[Groups, ...]  # Three copies of `first`, weighted by the second colour's size, contact and likeness.

    @property
    def color_of_pixel(self) -> Numbers:
        return self.color_of_use.of_row[self.use.of_row]


class _Stack:
    """Figures, one below another in a grid. Most arrays have a row for each painted pixel."""

    def __init__(self, figures: Sequence[Pixels]) -> None:
        self.heights, self.widths = np.array([figure.shape[:2] for figure in figures]).T
        # An empty row lies above each figure, and an empty border around the grid.
        bottoms = (self.heights + 1).cumsum()
        tops = bottoms - self.heights
        grid = np.zeros((bottoms[-1] + 1, self.widths.max() + 2, 4), np.uint8)
        for top, figure in zip(tops, figures):
            grid[top : top + len(figure), 1 : 1 + figure.shape[1]] = figure
        self.painted = grid[..., 3] > 0
        self.rgba = packed(grid)[self.painted]
        self.rows, columns = self.painted.nonzero()
        self.figure = tops.searchsorted(self.rows, "right") - 1  # This is the last figure that begins by that row.
        self.areas = np.bincount(self.figure)
        # These give each pixel's position within its figure, and that figure's size.
        self.ys = self.rows - tops[self.figure]
        self.xs = columns - 1
        self.height = self.heights[self.figure]
        self.width = self.widths[self.figure]

        # Pixels are numbered from 1. Each gets the numbers of its 3x3 window, and of its mirror image in the figure.
        stride = grid.shape[1]
        numbers = self.to_grid(np.arange(1, len(self.rows) + 1)).ravel()
        steps = np.array([dy * stride + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
        places = self.rows * stride + columns
        self.window = numbers[places[:, None] + steps]
        mirrored_xs = self.width - 1 - self.xs
        mirrored_columns = mirrored_xs + 1
        self.mirrored = numbers[self.rows * stride + mirrored_columns]
        self.on_rim = self.window[:, _EDGES].min(axis=1) == 0

    def to_grid(self, values: Numbers) -> Numbers:
        grid = np.zeros(self.painted.shape, np.int64)
        grid[self.painted] = values
        return grid


def measure(characters: Sequence[Sequence[Pixels]]) -> Inputs:
    """Compute the inputs from each character's RGBA figures, which are cropped and not empty."""
    stack = _Stack([figure for figures in characters for figure in figures])
    figure_counts = [len(figures) for figures in characters]
    palette, color, palette_sizes = _joined_palettes(stack, figure_counts)
    pairs = _Pairs(palette_sizes)

    use = _groups(stack.figure * len(palette) + color)  # A use is one colour in one figure.
    piece_map = number_pieces_by_value(stack.to_grid(color + 1), corners=False) - 1  # That function takes 0 for empty.
    piece = piece_map[stack.painted].astype(np.int64)
    piece_count = int(piece.max()) + 1
    use_of_piece = Groups(_value_of_each_group(groups=piece, values=use.of_row), use.count)
    centre_y = 2 * stack.ys + 1  # It is in half pixels.
    down = ONE * centre_y // stack.height - ONE  # It runs from -ONE at the top of the figure to ONE at the bottom.

    appearance = _color_appearance(palette)
    lightness = appearance[:, 0]
    colors = np.column_stack([appearance, _color_use(lightness, color, pairs, stack.on_rim, down)])
    color_by_number = np.append([-1], color)  # The number 0 is an empty pixel, whose colour is -1.
    color_window = color_by_number[stack.window]
    mirrored_color = color_by_number[stack.mirrored]
    pixels = np.column_stack([
        _clip_to_bytes(colors)[color],
        _clip_to_bytes(_piece_shapes(piece_map, piece, use_of_piece.of_row))[piece],
        _pixel_positions(stack, down),
        _contrasts(palette, lightness, color, color_window, mirrored_color),
        np.int8(ONE) * stack.on_rim,
    ])  # fmt: skip
    cell_row = stack.figure * GRID + _cells(stack.ys, stack.height)
    cell = cell_row * GRID + _cells(stack.xs, stack.width)
    pair_features, weights = _compare_colors(colors, pairs, color, color_window[:, _EDGES])
    return Inputs(
        pixels=pixels,
        window=stack.window,
        figure=Groups(stack.figure, len(stack.areas)),
        cell=Groups(cell, len(stack.areas) * GRID * GRID),
        piece=Groups(piece, piece_count),
        band=_groups(color * BANDS + (stack.ys * BANDS // stack.height)),  # A band is one colour at one height.
        use=use,
        use_of_piece=use_of_piece,
        color_of_use=Groups(_value_of_each_group(groups=use.of_row, values=color), len(palette)),
        colors=_clip_to_bytes(colors),
        pairs=_clip_to_bytes(pair_features),
        first=Groups(pairs.first, len(palette)),
        second=Groups(pairs.second, len(palette)),
        partners=tuple(Groups(pairs.first, len(palette), weight) for weight in weights),
    )


def _joined_palettes(stack: _Stack, figure_counts: Sequence[int]) -> tuple[Numbers, Numbers, Numbers]:
    """Return all characters' palettes as one table, each pixel's index into that table, and each palette's size."""
    last_figures = np.cumsum(figure_counts) - 1
    character_ends = stack.areas.cumsum()[last_figures]  # Each character's pixels end at this index.
    palettes: list[Numbers] = []
    joined_indexes = []
    for rgba in np.split(stack.rgba, character_ends[:-1]):
        palette, color_indexes = _reduced_palette(rgba)
        earlier_color_count = sum(map(len, palettes))
        joined_indexes.append(earlier_color_count + color_indexes)
        palettes.append(palette)
    sizes = np.array([len(palette) for palette in palettes])
    return np.concatenate(palettes), np.concatenate(joined_indexes), sizes


class _Pairs:
    """Every ordered pair of colours of one character, given how many colours each character has."""

    def __init__(self, sizes: Numbers) -> None:
        self.palette_size = sizes.repeat(sizes)  # For each colour, the size of its character's palette.
        self.first = np.arange(sizes.sum()).repeat(self.palette_size)  # For each pair, its first colour.
        self.starts = self.palette_size.cumsum() - self.palette_size  # For each colour, the row of its first pair.
        palette_starts = sizes.cumsum() - sizes
        self.offset = self.starts - palette_starts.repeat(sizes)  # The row of the pair (a, b) is `offset[a] + b`.
        self.second = np.arange(len(self.first)) - self.offset[self.first]

    def index_of(self, first: Numbers, second: Numbers) -> Numbers:
        indexes: Numbers = self.offset[first] + second
        return indexes

    def sum_by_first(self, of_pair: Numbers) -> Numbers:
        """Return, for each colour, the sum over the pairs in which it is the first."""
        return np.add.reduceat(of_pair, self.starts)


def _clip_to_bytes(features: Numbers) -> NDArray[np.int8]:
    return features.clip(-127, 127).astype(np.int8)


def _groups(keys: Numbers) -> Groups:
    """Group the rows that have equal keys."""
    numbers = (np.bincount(keys) > 0).cumsum()  # This numbers the keys that occur, from 1.
    return Groups(of_row=numbers[keys] - 1, count=int(numbers[-1]))


def _value_of_each_group(groups: Numbers, values: Numbers) -> Numbers:
    """Return, for each group, the value that all its rows share."""
    shared = np.zeros(groups.max() + 1, np.int64)
    shared[groups] = values
    return shared


def _sums(groups: Numbers, values: Numbers) -> Numbers:
    return np.bincount(groups, values).astype(np.int64)


def _reduced_palette(rgba: NDArray[np.uint32]) -> tuple[Numbers, Numbers]:
    """Return at most MOST_COLORS colours, and each pixel's index among them. Low bits are ignored until they fit."""
    for dropped_bits in range(8):
        channel_mask = (0xFF << dropped_bits) & 0xFF  # The low bits are 0.
        kept_bits = np.uint32(channel_mask * 0x01010101)  # The mask is repeated for all four channels.
        _, first_pixels, color_indexes = np.unique(rgba & kept_bits, return_index=True, return_inverse=True)
        if len(first_pixels) <= MOST_COLORS:
            break
    channels = rgba[first_pixels].view(np.uint8).reshape(-1, 4)
    return channels.astype(np.int64), color_indexes.astype(np.int64)


def _cells(places: Numbers, lengths: Numbers) -> Numbers:
    """Return each pixel's cell along one axis. A short side is centred on the grid, and a long one is squeezed."""
    squeezed = (2 * places + 1) * GRID // (2 * lengths)  # This scales the pixel's centre, `places + 0.5`.
    return np.where(lengths <= GRID, places + (GRID - lengths) // 2, squeezed)


def _log_scale(counts: Numbers) -> Numbers:
    """Approximate a logarithm exactly: a count of 1 gives 0, and each doubling adds a quarter of ONE."""
    mantissa, exponent = np.frexp(counts)  # log2 is near (exponent - 1) + (2 * mantissa - 1).
    magnitudes: Numbers = ((exponent - 2 + 2 * mantissa) * (ONE // 4)).astype(np.int64)
    return magnitudes


def _color_appearance(palette: Numbers) -> Numbers:
    """Return, for each RGBA colour, features that describe how it looks."""
    red, green, blue, alpha = palette.T
    light = (77 * red + 150 * green + 29 * blue) // 256  # These are the luma weights of BT.601.
    redness = red - green
    yellowness = (red + green) // 2 - blue
    brightest = palette[:, :3].max(axis=1)
    chroma = brightest - palette[:, :3].min(axis=1)
    return np.column_stack([
        (light - 112) * 3 // 4,  # Lightness.
        3 * ONE * redness // (2 * chroma + 32),  # Hue, on two axes.
        3 * ONE * yellowness // (2 * chroma + 32),
        redness * 2 // 3,  # Tint, on two axes.
        yellowness * 2 // 3,
        chroma // 2 - 32,  # Chroma.
        2 * ONE * chroma // (brightest + 24) - 48,  # Saturation.
        np.maximum(0, 96 - brightest),  # Darkness.
        ONE * (alpha < 255),  # Whether it is translucent.
    ])  # fmt: skip


def _color_use(light: Numbers, color: Numbers, pairs: _Pairs, on_rim: NDArray[np.bool_], down: Numbers) -> Numbers:
    """Return, for each colour, features that describe how its character uses it."""
    area = np.bincount(color)
    rim = np.bincount(color[on_rim], minlength=len(area))
    # A colour is paired with every colour of its character, itself included.
    whole_area = pairs.sum_by_first(area[pairs.second])
    is_second_darker = light[pairs.second] < light[pairs.first]
    darker_area = pairs.sum_by_first(np.where(is_second_darker, area[pairs.second], 0))
    darkest = np.minimum.reduceat(light[pairs.second], pairs.starts)
    lightest = np.maximum.reduceat(light[pairs.second], pairs.starts)
    mean_height = _sums(color, down) // area
    return np.column_stack([
        2 * ONE * (light - darkest) // (lightest - darkest + 1) - ONE,  # Its lightness within the character's range.
        ONE * (2 * darker_area + area) // whole_area - ONE,  # The darker colours' share, plus half of its own.
        ONE * (darker_area == 0),  # Whether it is the darkest colour.
        _log_scale(1 + 512 * area // whole_area) - ONE,  # Its share of the character.
        2 * ONE * rim // area - ONE // 2,  # The share of its pixels that lie on the rim.
        2 * ONE * rim // pairs.sum_by_first(rim[pairs.second]),  # Its share of the character's rim.
        _log_scale(pairs.palette_size) - ONE,  # The number of colours in the character.
        3 * mean_height // 2,  # Its mean height.
        3 * _sums(color, abs(down - mean_height[color])) // area - ONE // 2,  # How far its height varies.
    ])  # fmt: skip


def _piece_shapes(piece_map: NDArray[np.int32], piece_of_pixel: Numbers, use: Numbers) -> Numbers:
    """Return, for each piece, features that describe its size and shape, and the other pieces of its colour.

    `use` has a number for each piece, which the pieces of one colour in one figure share.
    """
    area = np.bincount(piece_of_pixel)
    left, top, right, bottom = bounding_sides(piece_map, len(area)).astype(np.int64)
    # Twins, such as eyes, are two pieces of one colour in one figure with the same area, top and bottom.
    traits = (area, top, bottom, use)
    upper_bounds = [trait.max() + 1 for trait in traits]
    keys = np.ravel_multi_index(traits, upper_bounds)  # This packs each piece's four traits into one number.
    _, key_of_piece, key_counts = np.unique(keys, return_inverse=True, return_counts=True)
    has_twin = key_counts[key_of_piece] == 2
    area_of_use = _sums(use, area)
    return np.column_stack([
        _log_scale(area) - ONE // 2,
        _log_scale(right - left),
        _log_scale(bottom - top),
        ONE * area // ((right - left) * (bottom - top)) - ONE // 2,  # How much of its box it fills.
        ONE * area // area_of_use[use],  # Its share of its colour in the figure.
        _log_scale(area_of_use)[use] - ONE,
        _log_scale(np.bincount(use))[use] - ONE // 2,  # The number of pieces of its colour in the figure.
        ONE * has_twin,
    ])  # fmt: skip


def _pixel_positions(stack: _Stack, down: Numbers) -> NDArray[np.int8]:
    """Return, for each pixel, features that describe where it lies in its figure and in its row."""
    figure = stack.figure
    area = stack.areas[figure]
    area_by_row = np.bincount(stack.rows)
    row_width = area_by_row[stack.rows]  # This counts the painted pixels in each pixel's row.
    row_start = area_by_row.cumsum()[stack.rows] - row_width  # This is the number of the first pixel in the row.
    figure_starts = stack.areas.cumsum() - stack.areas
    area_above = row_start - figure_starts[figure]
    area_below = area - area_above - row_width
    widest_by_figure = np.maximum.reduceat(row_width, figure_starts)  # This is the maximum over each figure's pixels.
    x_total = _sums(figure, stack.xs)[figure]  # The centroid's x is `x_total / area`.
    from_centroid = 2 * ONE * (stack.xs * area - x_total) // (area * stack.width)
    place_in_row = np.arange(len(figure)) - row_start
    along_row = (2 * place_in_row + 1) * ONE // row_width - ONE  # It runs from -ONE to ONE.
    log_height = _log_scale(stack.heights)[figure]
    log_width = _log_scale(stack.widths)[figure]
    return _clip_to_bytes(np.array([
        3 * down // 2,
        3 * ONE * (area_above - area_below) // (2 * area),  # How much more of the figure lies above it than below.
        from_centroid,
        2 * abs(from_centroid) - ONE,
        2 * abs(along_row) - ONE,
        2 * ONE * row_width // widest_by_figure[figure] - ONE,  # The width of its row.
        3 * (log_height - 72),  # The figure's height.
        4 * (log_height - log_width),  # The figure's proportions.
    ])).T  # fmt: skip


def _contrasts(
    palette: Numbers, light: Numbers, color: Numbers, color_window: Numbers, mirrored: Numbers
) -> NDArray[np.int8]:
    """Return, for each pixel, features that compare it with its neighbours and with its mirror image."""
    # These five rows hold the colours of the four neighbours and of the mirror image. An empty pixel has -1.
    compared = np.vstack([color_window[:, _EDGES].T, mirrored])
    distance = np.zeros(compared.shape, np.int16)  # From each pixel's own colour to each of those five.
    for channel_by_color in palette.T[:3].astype(np.int16):  # Red, green and blue.
        distance += abs(channel_by_color[compared] - channel_by_color[color])
    distance = np.where(compared < 0, 2 * ONE, distance // 3)  # An empty pixel counts as very different.
    around = np.ascontiguousarray(color_window.T)  # It has a row for each of the nine places in the window.
    lighter_by = np.where(around >= 0, light[color] - light[around], 0)
    return _clip_to_bytes(np.vstack([
        ONE * (compared == color) - ONE // 2,  # Five features: whether each compared pixel has its colour.
        distance - ONE // 2,  # Five features: how different each is.
        distance[:4].min(axis=0),  # The distance to the most similar neighbour.
        ONE * (around == color).sum(axis=0) // 4 - ONE,  # How much of the window has its colour.
        lighter_by.sum(axis=0) // 6,
    ])).T  # fmt: skip


def _compare_colors(
    colors: Numbers, pairs: _Pairs, color_of_pixel: Numbers, beside: Numbers
) -> tuple[Numbers, list[Numbers]]:
    """Return features for each pair of colours, and the weights of `Inputs.partners`.

    `colors` has each colour's features, and `beside` has the colour numbers of each pixel's four neighbours.
    """
    first, second = pairs.first, pairs.second
    is_same = first == second

    def count_contacts(neighbour: Numbers) -> Numbers:
        pair_of_pixel = pairs.index_of(color_of_pixel, neighbour)
        counts = np.bincount(pair_of_pixel[neighbour >= 0], minlength=len(first))
        return np.where(is_same, 0, counts)

    above, left, right, below = map(count_contacts, beside.T)
    edges = above + left + right + below
    border = pairs.sum_by_first(edges) + 1  # The 1 prevents a division by zero.
    difference = colors[second] - colors[first]
    distance = abs(difference[:, : len(_APPEARANCE_WEIGHTS)]) @ _APPEARANCE_WEIGHTS
    nearness = np.maximum(1, (_FAR_APART - distance) // 8)
    features = np.column_stack([
        difference[:, :7],  # These columns are lightness, hue, tint, chroma and saturation.
        2 * abs(difference[:, :7]) - ONE // 2,
        2 * abs(difference[:, -2:]) - ONE // 2,  # These columns are the mean height and how far it varies.
        3 * nearness - ONE // 2,
        ONE * is_same,
        ONE * (edges > 0) - ONE // 2,  # Whether they touch.
        3 * ONE * edges // border[first],  # The share of each colour's border that the other has.
        3 * ONE * edges // border[second],
        2 * ONE * (above - below) // (edges + 1),  # How much the second lies above the first.
    ])  # fmt: skip
    area_of_color = np.bincount(color_of_pixel)
    by_size = np.sqrt(area_of_color[second]).astype(np.int64)
    by_contact = 1 + 64 * edges // border[first]
    by_similarity = (1 + 32 * edges // border[first]) * nearness**2
    return features, [by_size, by_contact, by_similarity]
