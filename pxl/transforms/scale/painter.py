"""Asking the network what the free pixels of a result should be."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pxl.color.oklab import Floats
from pxl.geometry.mask import Bits, Box, Ints, Mask
from pxl.networks import ONE, Activations, ExactArithmetic, odds_of
from pxl.progress import tracked
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.network import (
    FREE,
    LOOK_CHANNELS,
    Features,
    color_features,
    indexable_by_pins,
    judge_choices,
    look,
    near_layers,
    pin_features,
    read_source,
    source_features,
    with_neighbours,
)
from pxl.transforms.scale.projection import SAMPLES_PER_SIDE, Places, Projection, with_empty_margin

LEAST_CONTRAST = 16  # Colours nearer than this run into each other.
MOST_PIXELS = 1_500_000  # The network would take minutes on a larger result, so that is only sampled.
_TILE = 128  # A larger result is asked about in squares of this side, to bound the memory.
_CONTEXT = 4  # How far the network looks past the side of a tile.
# Left to itself, the network draws a figure darker and stouter than its source. So each pixel is pulled towards the
# tone that the pinned pixels round it lack, towards the mean colour that it sees, and towards how much it is covered.
_PULL_TO_TONE, _PULL_TO_MEAN, _PULL_TO_COVER = 16, 1, 4
_HALF_COVERED = 28  # A little under half of ONE, so that a tie is painted.


class Guess(NamedTuple):
    """The network's answer. Each field has a value for each pixel of the result."""

    solid: Floats  # The chance that it is painted.
    layer: Ints  # What it would be if it were painted, or -1 if there is nothing to choose.
    sureness: Floats  # The chance of that layer's colour, if it is painted.
    outline: Ints  # What it would be as outline, or -1.


class _Reading(NamedTuple):
    """What the network has made of the source, for one box of the result."""

    box: Box
    activations: Activations
    places: Places
    mean: Activations  # How each pixel would look if colours could blend.


class Painter:
    def __init__(self, figure: Figure, projection: Projection, network: ExactArithmetic) -> None:
        self.figure, self.projection, self.network = figure, projection, network
        layers = figure.layers
        self._pin_features = pin_features(layers.traits)
        self._color_features = color_features(layers.traits)
        self._color_id = indexable_by_pins(layers.color_id, if_free=layers.empty_color_id)
        self._reading: _Reading | None = None
        # Only the figure and one pixel round it are drawn. All else is empty.
        self._box = Mask.of(projection.showing(figure.painted)).box.grown(1) & projection.canvas

    @cached_property
    def _features(self) -> Features:
        return source_features(self.figure.layers.layer_map, self.figure.layers.traits, self.projection)

    def sketch(self) -> Guess:
        """Guess the whole result with nothing pinned. The network may draw the details too."""
        width, height = self.projection.size
        pins = np.full((height, width), FREE, np.int32)
        return self._guess(pins, outside=FREE, source=with_empty_margin(self.figure.layers.layer_map, -1), avoided=None)

    def shape(self, pins: Ints) -> Guess:
        """Guess the silhouette. Empty pins are hidden, or the network would assume that all free pixels are painted."""
        painted_pins = np.where(pins == -1, FREE, pins)
        return self._guess(painted_pins, outside=FREE, source=self.figure.choosable, avoided=None)

    def fill(self, pins: Ints, avoided: Ints) -> Guess:
        """Guess the inside of a pinned silhouette. `avoided` has the layer that each pixel must not resemble, or -1."""
        return self._guess(pins, outside=-1, source=self.figure.choosable, avoided=avoided)

    def _guess(self, pins: Ints, outside: int, source: Ints, avoided: Ints | None) -> Guess:
        """Ask about every free pixel. `outside` is the pin that the network sees past the edge of the canvas."""
        if pins.size > MOST_PIXELS:
            return self._sampled(source)
        no_layers = np.full(pins.shape, -1, np.int32)
        guess = Guess(np.zeros(pins.shape), layer=no_layers, sureness=np.zeros(pins.shape), outline=no_layers.copy())
        pins_with_margin = self.projection.surrounded(pins, outside, _CONTEXT)
        for tile in tracked(self._tiles()):
            free = Mask.of(pins[tile.slices] == FREE, tile.left, tile.top)
            if not free:
                continue
            # If one tile holds the whole figure, there is nothing past its sides to look at.
            is_whole_figure = tile == self._box and not self.projection.wraps_round
            seen_box = tile.grown(1 if is_whole_figure else _CONTEXT)
            seen_pins = pins_with_margin[seen_box.moved(_CONTEXT, _CONTEXT).slices]
            choices, odds = self._odds(self._read(seen_box), seen_pins, source, free.window(seen_box))
            avoided_here = None if avoided is None else avoided[free.box.slices][free.bits]
            # The answer has a value for each free pixel of the tile. Copy each of its fields into place.
            answer = self._voted(choices, odds, avoided_here)
            field: Any  # Each field is an array.
            for field, values in zip(guess, answer, strict=True):
                view = field[free.box.slices]
                view[free.bits] = values
        return guess

    def _sampled(self, source: Ints) -> Guess:
        """Guess by nearest-neighbour sampling, without the network."""
        seen = self.projection.at_middles(source[:-1, :-1], nothing=-1)  # The slice drops the empty margin.
        is_painted = (seen >= 0).astype(float)
        outline = np.where(self.figure.is_outline[seen], seen, -1)
        return Guess(solid=is_painted, layer=seen, sureness=is_painted, outline=outline)

    def _tiles(self) -> list[Box]:
        box = self._box
        corners = [(x, y) for y in range(box.top, box.bottom, _TILE) for x in range(box.left, box.right, _TILE)]
        return [Box(x, y, x + _TILE, y + _TILE) & box for x, y in corners]

    def _read(self, box: Box) -> _Reading:
        if not self._reading or self._reading.box != box:
            sight = look(self._features, self.projection, box)
            features = sight.features.astype(np.float32)
            _, _, features_per_sample = self._features.shape
            sample_count = SAMPLES_PER_SIDE**2
            # Each pixel's features begin with those of its samples, one sample after another.
            sample_features = features[..., : sample_count * features_per_sample]
            samples = sample_features.reshape(box.height, box.width, sample_count, features_per_sample)
            mean = np.rint(samples[..., :LOOK_CHANNELS].sum(axis=2) / sample_count)
            self._reading = _Reading(box, read_source(self.network, features[np.newaxis]), sight.places, mean)
        return self._reading

    def _odds(self, reading: _Reading, pins: Ints, source: Ints, is_asked: Bits) -> tuple[Ints, Floats]:
        """Return the layers that each pixel of `is_asked` may choose, and their odds. Both have a row per pixel."""
        # A pixel chooses among the source's layers near it and the layers of its pinned neighbours.
        source_layers = near_layers(source, reading.places)
        choices = with_neighbours(source_layers, pins)[is_asked]  # [pixel, choice]

        pinned = self._pin_features[pins].astype(np.float32)
        # The network takes a batch, which here holds one picture.
        log_odds_batch, weights_batch = judge_choices(self.network, reading.activations, pinned[np.newaxis])
        log_odds_by_position = log_odds_batch[0][is_asked]  # [pixel, choice], whatever colour the choice has.
        color_weights = weights_batch[0][is_asked]  # [pixel, colour feature]

        # How far the pinned pixels round each pixel are from the mean colours that they stand for.
        tone_errors = reading.mean - pinned[..., :LOOK_CHANNELS]
        tone_errors[pins == FREE] = 0
        lacking_tone = _blurred(_blurred(tone_errors))  # Blurring twice spreads each error two pixels each way.
        self._pull(color_weights, lacking_tone[is_asked], reading.mean[is_asked])

        # Both factors are fixed-point numbers, so their product is divided by ONE.
        log_odds_of_layers = np.rint(color_weights @ self._color_features.T / ONE)  # [pixel, layer]
        log_odds_by_color = np.take_along_axis(log_odds_of_layers, choices, axis=1)  # [pixel, choice]
        log_odds = log_odds_by_position + log_odds_by_color
        is_offered = choices != FREE
        odds = odds_of(np.where(is_offered, log_odds, -1e6))  # What is not offered gets the lowest odds.
        # Adding 1 leaves the unlikeliest choice open, for when all the others are ruled out.
        return choices, (odds + 1) * is_offered

    def _pull(self, color_weights: Activations, lacking_tone: Activations, mean: Activations) -> None:
        """Change each pixel's colour weights in place, against the network's leaning to dark and stout figures."""
        color, alpha, closeness = slice(0, 3), 3, -1  # Columns of `color_features`.
        # The pulls count in full at half size and below, and not at all when enlarging.
        strength = np.float32(np.clip(2 - 2 * self.projection.zoom, 0, 1) ** 2)
        to_color = _PULL_TO_TONE * lacking_tone[:, color] + _PULL_TO_MEAN * mean[:, color]
        color_weights[:, color] += np.rint(strength * to_color)
        # This weight makes the pull favour the colour closest to the mean, and not the most extreme one like it.
        color_weights[:, closeness] += np.rint(strength * _PULL_TO_MEAN * ONE)
        # A turned figure must keep its area at any size, so its pull to cover always counts in full.
        cover_strength = strength if self.projection.turn is None else 1
        color_weights[:, alpha] += np.rint(cover_strength * _PULL_TO_COVER * (mean[:, alpha] - _HALF_COVERED))

    def _voted(self, choices: Ints, odds: Floats, avoided: Ints | None) -> Guess:
        """Decide each row of choices. Layers of one colour pool their odds, and the likeliest colour wins."""
        figure, layers = self.figure, self.figure.layers
        painted_odds = odds * (choices >= 0)
        solid = painted_odds.sum(axis=1) / odds.sum(axis=1)
        outline = _best(choices, painted_odds * figure.is_outline[choices])
        colors = self._color_id[choices]
        if avoided is not None:
            # A pinned detail must not spread into the pixels beside it.
            avoided_colors = layers.color_id[avoided][:, None]
            is_distinct = layers.distance[avoided_colors, colors] >= LEAST_CONTRAST
            painted_odds *= figure.is_choosable[choices] & is_distinct

        # Add up the odds for each pixel and colour. `bincount` needs that table as one flat array, row after row.
        pixel_count, color_count = len(choices), len(layers.distance)
        row_starts = np.arange(pixel_count) * color_count
        flat_indexes = row_starts[:, None] + colors
        votes = np.bincount(flat_indexes.ravel(), painted_odds.ravel(), minlength=pixel_count * color_count)
        votes = votes.reshape(pixel_count, color_count)
        has_winning_color = colors == votes.argmax(axis=1, keepdims=True)
        total_votes = votes.sum(axis=1)
        sureness = votes.max(axis=1) / np.where(total_votes == 0, 1, total_votes)
        return Guess(solid, _best(choices, painted_odds * has_winning_color), sureness, outline)


def _best(choices: Ints, odds: Floats) -> Ints:
    """Return the choice with the highest odds in each row, or -1 where all the odds are 0."""
    likeliest = choices[np.arange(len(choices)), odds.argmax(axis=1)]
    return np.where(odds.any(axis=1), likeliest, -1)


def _blurred(values: NDArray[Any]) -> NDArray[Any]:
    """Mix each pixel with its neighbours in the ratio 1:2:1. On small whole numbers, this has no rounding error."""
    down = values / 2
    down[1:] += values[:-1] / 4
    down[:-1] += values[1:] / 4
    across = down / 2
    across[:, 1:] += down[:, :-1] / 4
    across[:, :-1] += down[:, 1:] / 4
    return np.asarray(across)
