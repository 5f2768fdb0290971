"""What the scaler is trained on: a source, the real pixels that it should draw, and those of them that are pinned."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labels import read_pixels
from larger_drawings import ANCHOR, INK, LIGHT, Picture, larger_drawing
from numpy.random import Generator

from pxl.analysis.analyzer import infer_roles
from pxl.geometry.mask import Box, Ints, grow, with_margin
from pxl.geometry.modifiers import rotation_matrix
from pxl.networks import ExactArithmetic
from pxl.semantics.drawing import Drawing
from pxl.transforms.pixel_moves import reframed
from pxl.transforms.scale.figure import Figure
from pxl.transforms.scale.layers import Layers
from pxl.transforms.scale.network import FREE, LOOK_CHANNELS, Features, look, near_layers, source_features
from pxl.transforms.scale.projection import Axis, Projection, with_empty_margin
from pxl.transforms.scale.redraw import Redrawing

SIDE = 16  # Of the square of real pixels in a lesson.
BORDER = 2  # The source is made up for this many more pixels all round.
MOST_COLORS = 40  # Art with more is painted or resampled, and no example to follow.
# How many pixels of the source go to one of the result, and how often that is trained.
RATIOS = {2: 0.38, 4 / 3: 0.32, (1.1, 2.6): 0.2, (2.6, 4.2): 0.1}
SHARE_OF_TURNING, SHARE_OF_ENLARGING = 0.08, 0.14
LEAST_TO_SHRINK, MOST_TO_SHRINK = 20, 80  # The longer side of a sprite that teaches enlarging.


class Sprite(NamedTuple):
    pack: str
    drawing: Drawing
    picture: Picture


class Lesson(NamedTuple):
    features: Features
    choices: Ints
    traits: Features
    answer: Ints


def read_sprites(folders: Sequence[Path]) -> list[Sprite]:
    """Each PNG of FOLDER/PACK, with the roles that pxl infers. So the network meets the same faults as in use."""
    sprites = []
    for path in sorted(path for folder in folders for path in folder.glob("*/*.png")):
        drawing = infer_roles([read_pixels(path)], path.stem).drawings()[0]
        layers = Layers(drawing)
        if 2 < len(set(layers.color_id)) <= MOST_COLORS:
            sprites.append(Sprite(path.parent.name, drawing, Picture(layers.layer_map, layers.traits)))
    return sprites


class Course:
    """Makes lessons at random."""

    def __init__(self, sprites: Sequence[Sprite], rng: Generator) -> None:
        self.sprites, self.rng = sprites, rng
        in_pack = Counter(sprite.pack for sprite in sprites)
        # Results are mostly small, and clean art is the better example. No pack may drown the others.
        weights = [
            in_pack[sprite.pack] ** -0.5 * _share_of_small(sprite) * min(1, 14 / len(sprite.picture.traits))
            for sprite in sprites
        ]
        self.shrunk: list[tuple[Picture, Ints]] = []  # Small drawings, each with the real sprite that it was made from.
        self.cumulative = np.cumsum(weights) / sum(weights)

    def sprite(self) -> Sprite:
        return self.sprites[self.cumulative.searchsorted(self.rng.random())]

    def next_lesson(self) -> Lesson:
        chance = self.rng.random()
        if chance < SHARE_OF_TURNING:
            return self.turning()
        if self.shrunk and chance < SHARE_OF_TURNING + SHARE_OF_ENLARGING:
            return self.enlarging()
        return self.shrinking()

    def shrink_sprites(self, network: ExactArithmetic) -> None:
        """Once the network can shrink, its own results are the sources from which it learns to enlarge."""
        for sprite in self.sprites:
            if LEAST_TO_SHRINK <= max(sprite.drawing.size) <= MOST_TO_SHRINK:
                factor = self.rng.choice([2, 2, 2, 1.5, 1.5, self.rng.uniform(1.1, 2)])
                small = tuple(max(math.ceil(SIDE / factor), int(side / factor) + 2) for side in sprite.drawing.size)
                width, height = (math.ceil(side * factor) for side in small)
                left, top = self.rng.integers(0, 3, 2).tolist()
                figure = Figure(reframed(sprite.drawing, Box(-left, -top, width - left, height - top)))
                image = Redrawing(figure, Projection.even(figure.size, small), network=network).pins.layer_map
                self.shrunk.append((Picture(image, figure.layers.traits), figure.layers.layer_map))

    def enlarging(self) -> Lesson:
        source, real = self.shrunk[self.rng.integers(len(self.shrunk))]
        if self.rng.random() < 0.5:
            source, real = Picture(source.image[:, ::-1], source.traits), real[:, ::-1]
        painted = np.argwhere(real >= 0)
        middle = painted[self.rng.integers(len(painted))]
        top, left = np.clip(middle - SIDE // 2, 0, np.array(real.shape) - SIDE).tolist()
        box = Box(left, top, left + SIDE, top + SIDE)
        return self.lesson(source, Projection.even(source.image.shape[::-1], real.shape[::-1]), box, real[box.slices])

    def shrinking(self) -> Lesson:
        ratio = list(RATIOS)[self.rng.choice(len(RATIOS), p=list(RATIOS.values()))]
        if isinstance(ratio, tuple):
            ratio = self.rng.uniform(*ratio)
        columns, rows = self._axis(ratio), self._axis(ratio)
        old = int(columns.edges[-1] + 1), int(rows.edges[-1] + 1)
        return self._from_made_up_source(Projection(old, columns, rows))

    def turning(self) -> Lesson:
        side = SIDE + 2 * BORDER
        old = int(1.42 * side), int(1.42 * side)
        return self._from_made_up_source(Projection.turned(old, (side, side), rotation_matrix(self.rng.uniform(5, 85))))

    def _from_made_up_source(self, projection: Projection) -> Lesson:
        real = self._window(self.sprite().picture)
        donor = self.sprites[self.rng.integers(len(self.sprites))].picture
        source = larger_drawing(real, projection, donor, self.rng)
        box = Box(BORDER, BORDER, BORDER + SIDE, BORDER + SIDE)
        return self.lesson(source, projection, box, real.image[box.slices])

    def lesson(self, source: Picture, projection: Projection, box: Box, answer: Ints) -> Lesson:
        traits = self._recolored(source.traits)
        sight = look(source_features(source.image, traits, projection), projection, box)
        choices = near_layers(with_empty_margin(source.image.astype(np.int16), -1), sight.places)
        return Lesson(sight.features, choices, traits, answer.astype(np.int16))

    def _axis(self, ratio: float) -> Axis:
        """Mostly with edges between whole pixels and lines of uneven width, as the scaler chooses them."""
        count = SIDE + 2 * BORDER
        edges = np.arange(count + 1) * ratio + self.rng.random()
        if self.rng.random() < 0.2 or ratio > 3:
            return Axis(edges)
        drift = np.convolve(self.rng.normal(size=count + 3), np.ones(3), "valid") * self.rng.uniform(0, 0.35)
        widths = np.diff(np.rint(edges + drift)).clip(1)
        return Axis(np.append(0, widths.cumsum()))

    def _window(self, picture: Picture) -> Picture:
        """A square round a painted pixel, flipped at random."""
        side = SIDE + 2 * BORDER
        ys, xs = (picture.image >= 0).nonzero()
        chosen = self.rng.integers(len(ys))
        corner = []
        for lines in (ys, xs):
            # It lies within the figure's box as far as it can, so that little of it is empty.
            ends = sorted((lines.min() - BORDER - 1, lines.max() + BORDER + 2 - side))
            corner.append(int(np.clip(lines[chosen] - side // 2, *ends)) + side)
        image = with_margin(picture.image, -1, side)[corner[0] : corner[0] + side, corner[1] : corner[1] + side]
        if self.rng.random() < 0.5:
            image = image[:, ::-1]
        if self.rng.random() < 0.15:
            image = image.T
        return Picture(image, picture.traits)

    def _recolored(self, traits: Features) -> Features:
        rng, changed = self.rng, traits.astype(np.float32)
        if rng.random() < 0.6:
            changed[:, 1:3] = changed[:, 1:3] @ rotation_matrix(rng.uniform(0, 360)) * rng.uniform(0.6, 1.2)
        changed[:-1, LIGHT] = changed[:-1, LIGHT] * rng.uniform(0.8, 1.15) + rng.normal(0, 6)
        # Source that is written by hand may have no roles, or no names of parts.
        if rng.random() < 0.2:
            changed[:, rng.integers(LOOK_CHANNELS, traits.shape[1]) :] = 0
        return np.rint(changed).clip(-127, 127).astype(np.int8)

    def pins(self, lesson: Lesson) -> Ints:
        """Some of the answer, as it would be pinned in one of the scaler's passes."""
        answer, rng = lesson.answer, self.rng
        stage = rng.random()
        is_pinned = np.zeros(answer.shape, bool)
        if stage > 0.22:
            is_anchor = lesson.traits[answer, ANCHOR] > 0
            is_pinned |= is_anchor | (grow(is_anchor) & (rng.random(answer.shape) < 0.3))
        if stage > 0.4:
            is_empty = answer < 0
            is_pinned |= is_empty | (grow(is_empty) & (lesson.traits[answer, INK] > 0) & (rng.random() < 0.8))
        if stage > 0.55:
            is_pinned |= rng.random(answer.shape) < rng.uniform(0.1, 0.85)
        if 0.22 < stage < 0.28:  # Some of a frame is copied from an earlier one before anything else is known.
            is_pinned |= (answer >= 0) & (np.indices(answer.shape)[rng.integers(2)] < rng.integers(SIDE))
        return np.where(is_pinned, answer, FREE)


def _share_of_small(sprite: Sprite) -> float:
    painted = int((sprite.picture.image >= 0).sum())
    return 1.0 if painted < 600 else 0.6
