"""Draws plain props from a few shaded shapes, since labelled things are few and the world has many."""

from typing import NamedTuple

import numpy as np
from canvases import ALPHA, ANY_TONE, BODY, CHANNELS, DETAIL, MAYBE, NO, RGB, Canvas, cropped
from numpy.random import Generator

BOX = 20
_RAMPS = 16  # Materials with a higher number than this are single ramps.


class Shape(NamedTuple):
    """In a square from -0.5 to 0.5. A squareness of 1 is a diamond, and 2 an ellipse."""

    x: float
    y: float
    half_width: float
    half_height: float
    squareness: int
    material: int
    top: float = -0.5  # Nothing is drawn above this.


def _heap(rng: Generator) -> list[Shape]:
    shapes = []
    for number in range(rng.integers(1, 6)):
        half_width, half_height = rng.uniform(0.07, 0.4, 2) if number else rng.uniform(0.22, 0.5, 2)
        x = rng.normal(0, 0.15) if number and rng.random() < 0.2 else 0
        y = rng.uniform(-1, 1) * (0.5 - half_height)
        shapes.append(Shape(x, y, half_width, half_height, rng.choice([1, 2, 2, 3, BOX]), rng.integers(1, 4)))
    return shapes


def _flask(rng: Generator) -> list[Shape]:
    half_width, half_height, neck = rng.uniform(0.2, 0.42), rng.uniform(0.22, 0.36), rng.uniform(0.08, 0.16)
    bulb = Shape(0, 0.5 - half_height, half_width, half_height, rng.choice([2, 2, 3, BOX]), 1)
    glass = rng.choice([0, 0.07])
    liquid = bulb._replace(half_width=half_width - glass, half_height=half_height - glass, material=2)
    return [
        Shape(0, -0.1, neck, 0.3, BOX, 1),
        Shape(0, -0.4, neck * rng.uniform(0.7, 1.3), 0.1, BOX, 3),
        Shape(0, -0.28, neck * rng.uniform(1, 1.8), 0.04, BOX, 1),
        bulb,
        liquid._replace(top=bulb.y - half_height * rng.uniform(0, 0.8)),
    ]


def _on_legs(rng: Generator) -> list[Shape]:
    """A table, a chest or a sign on two legs; a tree, a lamp or a mushroom on one."""
    half_width, half_height = rng.uniform(0.28, 0.5), rng.uniform(0.18, 0.42)
    apart, thick = half_width * rng.choice([0, 0.75]), rng.uniform(0.06, 0.15)
    legs = [Shape(x, 0.15, thick, 0.35, BOX, rng.integers(1, 3) if not apart else 1) for x in (-apart, apart)]
    top = Shape(0, half_height - 0.5, half_width, half_height, BOX if apart else rng.choice([1, 2, BOX]), 1)
    return [*legs, top, Shape(0, top.y, *rng.uniform(0.05, 0.2, 2), BOX, rng.integers(1, 4))]


def prop(rng: Generator) -> Canvas:
    """A prop in shades of grey, to be recoloured."""
    side = rng.choice([9, 11, 12, 14, 14, 15, 16, 20, 24, 30])
    canvas = np.zeros((side, side, CHANNELS), np.int16)
    ys, xs = (np.indices((side, side)) + 0.5) / side - 0.5
    for shape in (_heap, _flask, _on_legs)[rng.integers(3)](rng):
        across, down = (xs - shape.x) / shape.half_width, (ys - shape.y) / shape.half_height
        inside = (abs(across) ** shape.squareness + abs(down) ** shape.squareness <= 1) & (ys > shape.top)
        light = 0.8 - np.hypot(across + 0.4, (down + 0.4) * rng.choice([0, 1, 1]))
        light += rng.choice([0, 0, 0.15, 0.4]) * rng.normal(size=light.shape)
        if rng.random() < 0.2:
            light[:: rng.integers(2, 6)] -= 0.8
        canvas[inside] = 0, 0, 0, 255, BODY, ANY_TONE, MAYBE if inside.sum() < 16 else NO, _RAMPS + shape.material
        canvas[inside, RGB] = 140 + 42 * np.rint(2 * light[inside, None]).clip(-2, 2)
    ys, xs = canvas[..., ALPHA].nonzero()
    for glint in rng.integers(len(ys), size=rng.integers(3)):
        canvas[ys[glint], xs[glint], RGB] = 250
        canvas[ys[glint], xs[glint], DETAIL] = MAYBE
    return cropped(canvas[None]).copy()
