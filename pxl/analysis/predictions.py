"""Running the network on each character's figures, and gathering its predictions for the mosaic's pixels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pxl.analysis.mosaic import Indexes, Mosaic, means_by_group
from pxl.analysis.network import KINDS, PARTS, TONES, predict
from pxl.color.oklab import Floats
from pxl.networks import ExactArithmetic

# The columns of Predictions.of_pixel: the probability of each part, of each tone, and of being a detail.
PART_COLUMNS = slice(len(PARTS))
TONE_COLUMNS = slice(len(PARTS), -1)
DETAIL = len(PARTS) + len(TONES)
_COLUMN_COUNT = len(PARTS) + len(TONES) + 1
OUTLINE, EYE, MOUTH, OTHER = map(PARTS.index, ("outline", "eye", "mouth", "other"))

_MOST_PIXELS_AT_ONCE = 12_000  # A character with more is read in several batches, which bounds the memory.
_MOST_PIXELS_MIRRORED = 24_000  # Smaller input is also read mirrored, which is more accurate and takes twice as long.
_MOST_PAIRED_COLORS = 96  # Only this many of the commonest colours may join a ramp.
# In a figure smaller than those it was trained on, the network would put even red and green into one ramp.
_SMALLEST_TRAINED_FIGURE = 32
_MOST_TINT_DISTANCE = 0.12


class _ColorPairs(NamedTuple):
    """The network's probability, for one batch of figures, that each pair of colours shares a ramp."""

    figure: int  # Any figure of the batch.
    codes: Indexes  # Each pair as `first * number of colours + second`.
    probabilities: Floats


class Predictions:
    def __init__(self, mosaic: Mosaic, character_of_figure: Indexes, network: ExactArithmetic | None) -> None:
        self._mosaic = mosaic
        self._network = network
        self._rgba = np.array([*mosaic.colors, (0, 0, 0, 0)], np.uint8)  # An empty pixel, -1, gets the last entry.
        pixel_count = int(np.count_nonzero(mosaic.painted))
        self._pixel_numbers = mosaic.to_grid(np.arange(pixel_count))
        self._pairs: list[_ColorPairs] = []
        self.of_pixel: Floats = np.zeros((pixel_count, _COLUMN_COUNT))
        self.kinds: Floats = np.zeros((len(mosaic.boxes), len(KINDS)))  # It has a row for each figure.

        for figures in _batches(character_of_figure, mosaic.figure_size):
            self._add_batch(figures, both_ways=pixel_count <= _MOST_PIXELS_MIRRORED)

    def _add_batch(self, figures: Indexes, *, both_ways: bool) -> None:
        """Run the network on these figures, and keep its predictions."""
        mosaic = self._mosaic
        places = [mosaic.boxes[figure].slices for figure in figures]
        pictures = [self._rgba[mosaic.grid[place]] for place in places]
        prediction = predict(pictures, self._network, both_ways=both_ways)
        # These are the mosaic's numbers for the painted pixels, in the order in which the network read them.
        pixels = np.concatenate([self._pixel_numbers[place].ravel() for place in places])
        pixels = pixels[pixels >= 0]
        self.of_pixel[pixels] = np.column_stack([prediction.parts, prediction.tones, prediction.detail])
        self.kinds[figures] = prediction.kinds

        colors, first_pixels, areas = np.unique(mosaic.color[pixels], return_index=True, return_counts=True)
        commonest = np.argsort(-areas, kind="stable")[:_MOST_PAIRED_COLORS]
        colors = colors[commonest]
        pixel_of_color = first_pixels[commonest]  # For each colour that is kept, one pixel that has it.
        network_colors = prediction.color[pixel_of_color]  # The network numbers colours in its own way.
        same_ramp = prediction.same_ramp[np.ix_(network_colors, network_colors)]  # Keep those rows and columns.
        if mosaic.figure_size[figures].max() < _SMALLEST_TRAINED_FIGURE:
            tints = mosaic.lab[colors, 1:]  # These are OKLab's a and b, without the lightness.
            distances = np.linalg.norm(tints[:, None] - tints, axis=2).round(6)
            same_ramp[distances > _MOST_TINT_DISTANCE] = 0
        codes = colors[:, None] * len(mosaic.colors) + colors  # Each pair of colours is encoded as one number.
        self._pairs.append(_ColorPairs(figures[0], codes.ravel(), same_ramp.ravel()))

    def same_ramp(self, character_of_figure: Indexes, characters: Indexes, firsts: Indexes, seconds: Indexes) -> Floats:
        """Return, for each i, the probability that colours firsts[i] and seconds[i] share a ramp in characters[i].

        It is the mean over the character's batches, and 0 for a pair that the network has not seen.
        """
        # A character and two colours are encoded as the three digits of one number, in this base.
        base = len(self._mosaic.colors)
        seen = np.concatenate([character_of_figure[batch.figure] * base**2 + batch.codes for batch in self._pairs])
        codes, groups = np.unique(seen, return_inverse=True)
        probabilities = means_by_group(groups, np.concatenate([batch.probabilities for batch in self._pairs]))
        wanted = characters * base**2 + firsts * base + seconds
        places = np.minimum(codes.searchsorted(wanted), len(codes) - 1)  # An unseen pair gets another pair's place.
        return np.where(codes[places] == wanted, probabilities[places], 0).round(4)


def _batches(character_of_figure: Indexes, sizes: Indexes) -> Iterator[Indexes]:
    """Yield the figures that are read together. A batch takes every nth figure, so that it has some of each view."""
    for character in range(character_of_figure.max() + 1):
        figures = np.flatnonzero(character_of_figure == character)
        pixel_count = int(sizes[figures].sum())
        batch_count = min(pixel_count // _MOST_PIXELS_AT_ONCE + 1, len(figures))
        for first in range(batch_count):
            yield figures[first::batch_count]
