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
    LOOKS,
    Features,
    flavours,
    judge_choices,
    look,
    near_layers,
    pin_features,
    read_source,
    source_features,
    with_neighbours,
)
from pxl.transforms.scale.view import SAMPLES, Places, View, with_nothing

BLENDS = 16  # Colours nearer than this run into each other.
MOST_PIXELS = 1_500_000  # The network would take minutes on a larger result, so that is only sampled.
_TILE = 128  # A larger result is asked about in squares of this side, to bound the memory.
_CONTEXT = 4  # How far the network looks past the side of a tile.
# Left to itself, the network draws a figure darker and stouter than its source. So each pixel is pulled towards the
# tone that the pinned pixels round it lack, towards the mean colour that it sees, and towards how much it is covered.
_TONE, _MEAN, _COVER = 16, 1, 4
_HALF_COVERED = 28  # A little under half of ONE, so that a tie is painted.


class Guess(NamedTuple):
    """For each pixel of the result."""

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
    def __init__(self, figure: Figure, view: View, network: ExactArithmetic) -> None:
        self.figure, self.view, self.network = figure, view, network
        layers = figure.layers
        self._pin_features, self._flavours = pin_features(layers.traits), flavours(layers.traits)
        self._color_id = np.insert(layers.color_id, -1, layers.color_id[-1])
        self._reading: _Reading | None = None
        # Only the figure and one pixel round it are drawn. All else is empty.
        self._box = Mask.of(view.reached(figure.painted)).box.grown(1) & view.canvas

    @cached_property
    def _features(self) -> Features:
        return source_features(self.figure.layers.image, self.figure.layers.traits, self.view)

    def sketch(self) -> Guess:
        """With nothing pinned, and with the details among the choices."""
        pins = np.full(self.view.size[::-1], FREE, np.int32)
        return self._guess(pins, FREE, with_nothing(self.figure.layers.image, -1), None)

    def shape(self, pins: Ints) -> Guess:
        """Once it sees empty pins, the network takes every free pixel for painted. So they are hidden from it here."""
        return self._guess(np.where(pins == -1, FREE, pins), FREE, self.figure.choosable, None)

    def fill(self, pins: Ints, avoided: Ints) -> Guess:
        """Within a pinned silhouette. `avoided` holds, for each pixel, a layer that it must not look like, or -1."""
        return self._guess(pins, -1, self.figure.choosable, avoided)

    def _guess(self, pins: Ints, outside: int, source: Ints, avoided: Ints | None) -> Guess:
        if pins.size > MOST_PIXELS:
            seen = self.view.at_middles(source[:-1, :-1], -1)
            is_painted = (seen >= 0).astype(float)
            return Guess(is_painted, seen, is_painted, np.where(self.figure.is_outline[seen], seen, -1))
        nothing = np.full(pins.shape, -1, np.int32)
        guess = Guess(np.zeros(pins.shape), nothing, np.zeros(pins.shape), nothing.copy())
        around = self.view.surrounded(pins, outside, _CONTEXT)
        for tile in tracked(self._tiles()):
            free = Mask.of(pins[tile.slices] == FREE, tile.left, tile.top)
            if not free:
                continue
            seen_box = tile.grown(1 if tile == self._box and "other end" not in self.view.beyond else _CONTEXT)
            seen_pins = around[seen_box.moved(_CONTEXT, _CONTEXT).slices]
            choices, odds = self._odds(self._read(seen_box), seen_pins, source, free.window(seen_box))
            shunned = None if avoided is None else avoided[free.box.slices][free.bits]
            for plane, values in zip(guess, self._voted(choices, odds, shunned), strict=True):
                np.asarray(plane)[free.box.slices][free.bits] = values
        return guess

    def _tiles(self) -> list[Box]:
        box = self._box
        corners = [(x, y) for y in range(box.top, box.bottom, _TILE) for x in range(box.left, box.right, _TILE)]
        return [Box(x, y, x + _TILE, y + _TILE) & box for x, y in corners]

    def _read(self, box: Box) -> _Reading:
        if not self._reading or self._reading.box != box:
            sight = look(self._features, self.view, box)
            features = sight.features.astype(np.float32)
            count = self._features.shape[2]
            samples = features[..., : count * SAMPLES**2].reshape(box.height, box.width, SAMPLES**2, count)
            mean = np.rint(samples[..., :LOOKS].sum(axis=2) / SAMPLES**2)
            self._reading = _Reading(box, read_source(self.network, features[None]), sight.places, mean)
        return self._reading

    def _odds(self, reading: _Reading, pins: Ints, source: Ints, is_asked: Bits) -> tuple[Ints, Floats]:
        """A row for each pixel that is asked about: its choices, and their odds."""
        pinned = self._pin_features[pins].astype(np.float32)
        places, taste = (head[0][is_asked] for head in judge_choices(self.network, reading.activations, pinned[None]))
        lacking = (reading.mean - pinned[..., :LOOKS]) * (pins != FREE)[..., None]
        mean = reading.mean[is_asked]
        # The pulls count in full at half size and below, and not at all when enlarging.
        strength = np.float32(np.clip(2 - 2 * self.view.zoom, 0, 1) ** 2)
        taste[:, :3] += np.rint(strength * (_TONE * _blurred(_blurred(lacking))[is_asked, :3] + _MEAN * mean[:, :3]))
        taste[:, -1] += np.rint(strength * _MEAN * ONE)
        taste[:, 3] += np.rint((strength if self.view.turn is None else 1) * _COVER * (mean[:, 3] - _HALF_COVERED))

        choices = with_neighbours(near_layers(source, reading.places), pins)[is_asked]
        exists = choices != FREE
        liking = np.rint(taste @ self._flavours.T / ONE)
        log_odds = places + liking[np.arange(len(choices))[:, None], choices]
        # Adding 1 leaves the unlikeliest choice open, for when all the others are ruled out.
        return choices, (odds_of(np.where(exists, log_odds, -1e6)) + 1) * exists

    def _voted(self, choices: Ints, odds: Floats, avoided: Ints | None) -> tuple[Floats, Ints, Floats, Ints]:
        figure, layers, rows = self.figure, self.figure.layers, np.arange(len(choices))
        painted_odds = odds * (choices >= 0)
        solid = painted_odds.sum(axis=1) / odds.sum(axis=1)
        outline = _best(choices, painted_odds * figure.is_outline[choices])
        colors = self._color_id[choices]
        if avoided is not None:
            # A pinned detail must not spread into the pixels beside it.
            is_apart = layers.distance[layers.color_id[avoided][:, None], colors] >= BLENDS
            painted_odds *= figure.is_choosable[choices] & is_apart
        count = len(layers.distance)
        votes = np.bincount((rows[:, None] * count + colors).ravel(), painted_odds.ravel(), len(rows) * count)
        votes = votes.reshape(-1, count)
        winners = votes.argmax(axis=1)
        sureness = votes[rows, winners] / votes.sum(axis=1).clip(1)
        return solid, _best(choices, painted_odds * (colors == winners[:, None])), sureness, outline


def _best(choices: Ints, odds: Floats) -> Ints:
    return np.where(odds.any(axis=1), choices[np.arange(len(choices)), odds.argmax(axis=1)], -1)


def _blurred(values: NDArray[Any]) -> NDArray[Any]:
    """Each pixel mixed with its neighbours, 1:2:1. Halves and quarters of small whole numbers are exact."""
    down = values / 2
    down[1:] += values[:-1] / 4
    down[:-1] += values[1:] / 4
    across = down / 2
    across[:, 1:] += down[:, :-1] / 4
    across[:, :-1] += down[:, 1:] / 4
    return np.asarray(across)
