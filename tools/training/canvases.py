"""A training example: the views of one character, with the right answers for each pixel."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from labels import MATERIALS, Sprite
from numpy.typing import NDArray

from pxl.analysis.network_layers import PARTS, TONES

# A canvas is (views, height, width, 8). An answer is a set of bits, one for each choice that counts as right.
Canvas = NDArray[np.int16]
RGB = slice(0, 3)
ALPHA, PART, TONE, DETAIL, MATERIAL = range(3, 8)
CHANNELS = 8

ANY_PART = (1 << len(PARTS)) - 1
ANY_TONE = (1 << len(TONES)) - 1
NO, YES, MAYBE = 1, 2, 3
# A material's number is 0 if it has none, that of its part if it may be several ramps, and higher for a single ramp.
# Those of a second sprite, of which a piece is borrowed, are counted on from this.
MOST_MATERIALS = 64
LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class Example:
    pack: str
    kind: str
    canvas: Canvas


def part_bits(*parts: str) -> int:
    return sum(1 << PARTS.index(part) for part in parts)


def tone_bits(*tones: str) -> int:
    return sum(1 << TONES.index(tone) for tone in tones)


# Parts are learnt as if each figure were a character, so any material is right for the body of another kind.
BODY = part_bits(*MATERIALS)


def unanswered(pixels: NDArray[np.uint8]) -> Canvas:
    """One view, in which every answer is right. Material 0 is never recoloured."""
    canvas = np.zeros((*pixels.shape[:2], CHANNELS), np.int16)
    canvas[..., :4] = pixels
    canvas[..., PART:MATERIAL] = ANY_PART, ANY_TONE, MAYBE
    canvas[pixels[..., 3] == 0] = 0
    return canvas


def cropped(canvas: Canvas) -> Canvas:
    """Without the rows and columns that are empty in every view."""
    painted = canvas[..., ALPHA].any(axis=0)
    ys, xs = painted.any(axis=1).nonzero()[0], painted.any(axis=0).nonzero()[0]
    return canvas[:, ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1]


def figures_of(canvas: Canvas) -> list[Canvas]:
    """Each view that shows anything, cropped."""
    return [cropped(view[None])[0] for view in canvas if view[..., ALPHA].any()]


def as_views(figures: Sequence[Canvas]) -> Canvas:
    """The figures as the views of one canvas, centred and standing on its last row."""
    height, width = np.max([figure.shape[:2] for figure in figures], axis=0)
    canvas = np.zeros((len(figures), height, width, CHANNELS), np.int16)
    for view, figure in zip(canvas, figures):
        left = (width - figure.shape[1]) // 2
        view[height - len(figure) :, left : left + figure.shape[1]] = figure
    return canvas


def by_character(sprites: Sequence[Sprite]) -> list[list[Sprite]]:
    found = defaultdict(list)
    for sprite in sprites:
        found[sprite.pack, sprite.shows or sprite.path].append(sprite)
    return list(found.values())


def from_sprites(views: Sequence[Sprite]) -> Example:
    numbers: dict[object, int] = {}
    figures = [figures_of(_answered(sprite, numbers)[None])[0] for sprite in views]
    return Example(views[0].pack, views[0].kind, as_views(figures))


def _answered(sprite: Sprite, numbers: dict[object, int]) -> Canvas:
    """`numbers` has the ramps of the character's other views, so that a ramp has one number in all of them."""
    canvas = unanswered(sprite.pixels)
    canvas[~sprite.mask("empty", "unknown"), DETAIL] = NO
    for part in PARTS:
        canvas[sprite.mask(part), PART] = part_bits(part)
    canvas[sprite.mask("pupil"), PART] = part_bits("eye")
    canvas[sprite.mask("outline"), TONE] = tone_bits("outline")
    if sprite.kind == "character":
        # On a character, `other` is often the trim or belt of a garment, which may as well be named for it.
        canvas[sprite.mask("other"), PART] = part_bits("other", "hat", "shirt", "legs", "cloak", "item")
    else:
        canvas[sprite.mask(*MATERIALS), PART] = BODY
        canvas[sprite.mask("unknown"), PART] = BODY | part_bits("outline")
    for mask in (sprite.mask("eye", "pupil", "mouth"), *sprite.details):
        canvas[mask, DETAIL] = YES

    for number, part in enumerate(MATERIALS, 1):
        canvas[sprite.mask(part), MATERIAL] = number
    for ramp in sprite.ramps:
        if ramp.part != "skin":  # A face and hands keep one colour.
            key = ramp.part, ramp.base or ramp.colors[-1]
            canvas[ramp.mask, MATERIAL] = numbers.setdefault(key, len(MATERIALS) + 1 + len(numbers))
        inner = [color for color in ramp.colors if color not in ramp.outlines]
        base = ramp.base or (inner[0] if len(inner) == 1 else None)
        for rank, color in enumerate(ramp.colors):
            where = ramp.mask & (sprite.pixels == color).all(axis=2)
            if color in ramp.outlines:
                canvas[where, TONE] = tone_bits("outline")
            elif base is None:
                canvas[where, TONE] = tone_bits("shadow", "base", "highlight")
            else:
                above_base = np.sign(rank - ramp.colors.index(base))
                canvas[where, TONE] = tone_bits(("shadow", "base", "highlight")[above_base + 1])
    return canvas
