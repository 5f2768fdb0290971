"""Showing each character's figures to the network, and gathering what it says of the mosaic's pixels."""

from collections.abc import Iterator

import numpy as np

from pxl.analysis.mosaic import Indexes, Mosaic, means
from pxl.analysis.network import KINDS, PARTS, TONES, predict
from pxl.color.oklab import Floats
from pxl.networks import ExactArithmetic

# The columns of Beliefs.of_pixel: the probability of each part, of each tone, and of being a detail.
PART_COLUMNS, TONE_COLUMNS, DETAIL = slice(len(PARTS)), slice(len(PARTS), -1), len(PARTS) + len(TONES)
OUTLINE, EYE, MOUTH, OTHER = map(PARTS.index, ("outline", "eye", "mouth", "other"))

_MOST_PIXELS_AT_ONCE = 12_000  # A character with more is read in several helpings, which bounds the memory.
_MOST_PIXELS_MIRRORED = 24_000  # Up to this size, all is read in a mirror too. That is surer, and takes twice as long.
_MOST_PAIRED_COLORS = 96  # A rarer colour than these joins no ramp.
# In a figure of fewer pixels than it learnt from, the network would join even red and green.
_SMALLEST_LEARNT, _FARTHEST_TINTS = 32, 0.12


class Beliefs:
    def __init__(self, mosaic: Mosaic, character_of_figure: Indexes, network: ExactArithmetic | None) -> None:
        self._mosaic, self._network = mosaic, network
        self._inks = np.array([*mosaic.colors, (0, 0, 0, 0)], np.uint8)
        self._rows = mosaic.spread(np.arange(len(mosaic.color)))
        self.of_pixel: Floats = np.zeros((len(mosaic.color), DETAIL + 1))
        self.kinds: Floats = np.zeros((len(mosaic.boxes), len(KINDS)))
        self._pairs: list[tuple[int, Indexes, Floats]] = []  # A figure, pairs of colours, and if they share a ramp.
        directions = (1, -1) if len(mosaic.color) <= _MOST_PIXELS_MIRRORED else (1,)
        for figures in _helpings(character_of_figure, mosaic.figure_size):
            for direction in directions:
                self._read(figures, direction)
        self.of_pixel /= len(directions)
        self.kinds /= len(directions)

    def _read(self, figures: Indexes, direction: int) -> None:
        mosaic = self._mosaic
        places = [mosaic.boxes[figure].slices for figure in figures]
        prediction = predict([self._inks[mosaic.grid[place][:, ::direction]] for place in places], self._network)
        rows = np.concatenate([self._rows[place][:, ::direction].ravel() for place in places])
        rows = rows[rows >= 0]
        self.of_pixel[rows] += np.column_stack([prediction.parts, prediction.tones, prediction.detail])
        self.kinds[figures] += prediction.kinds

        colors, first_rows, areas = np.unique(mosaic.color[rows], return_index=True, return_counts=True)
        commonest = np.argsort(-areas, kind="stable")[:_MOST_PAIRED_COLORS]
        colors, numbers = colors[commonest], prediction.color[first_rows[commonest]]
        pairs = colors[:, None] * len(mosaic.colors) + colors
        same_ramp = prediction.same_ramp[np.ix_(numbers, numbers)]
        if mosaic.figure_size[figures].max() < _SMALLEST_LEARNT:
            tints = mosaic.lab[colors, 1:]
            same_ramp *= np.linalg.norm(tints[:, None] - tints, axis=2).round(6) <= _FARTHEST_TINTS
        self._pairs.append((figures[0], pairs.ravel(), same_ramp.ravel()))

    def same_ramp(self, owner_of_figure: Indexes, owners: Indexes, colors: Indexes, others: Indexes) -> Floats:
        """For each of these pairs of colours, the probability that they share a ramp in the figures of its owner."""
        count = len(self._mosaic.colors)
        seen = np.concatenate([owner_of_figure[figure] * count**2 + pairs for figure, pairs, _ in self._pairs])
        keys, numbers = np.unique(seen, return_inverse=True)
        probabilities = means(numbers, np.concatenate([probabilities for *_, probabilities in self._pairs]))
        asked = (owners * count + colors) * count + others
        places = np.minimum(keys.searchsorted(asked), len(keys) - 1)
        return np.where(keys[places] == asked, probabilities[places], 0).round(4)


def _helpings(character_of_figure: Indexes, sizes: Indexes) -> Iterator[Indexes]:
    """The figures that are read together. They are dealt out in turn, so that every helping has some of each view."""
    for character in range(character_of_figure.max() + 1):
        figures = np.flatnonzero(character_of_figure == character)
        count = min(int(sizes[figures].sum()) // _MOST_PIXELS_AT_ONCE + 1, len(figures))
        for first in range(count):
            yield figures[first::count]
