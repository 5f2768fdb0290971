"""A training example: a figure's pixels with the right answers for each, made from a labelled sprite."""

from dataclasses import dataclass

import numpy as np
from labels import MATERIALS, Sprite
from numpy.typing import NDArray

from pxl.analysis.network_layers import PARTS, TONES

# A canvas is (height, width, 8). An answer is a set of bits, one for each choice that counts as right.
Canvas = NDArray[np.int16]
RGB = slice(0, 3)
ALPHA, PART, TONE, DETAIL, MATERIAL = range(3, 8)
CHANNELS = 8

ANY_PART = (1 << len(PARTS)) - 1
ANY_TONE = (1 << len(TONES)) - 1
NO, YES, MAYBE = 1, 2, 3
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
    """A canvas on which every answer is right. Material 0 is never recoloured."""
    canvas = np.zeros((*pixels.shape[:2], CHANNELS), np.int16)
    canvas[..., :4] = pixels
    canvas[..., PART:MATERIAL] = ANY_PART, ANY_TONE, MAYBE
    canvas[pixels[..., 3] == 0] = 0
    return canvas


def cropped(canvas: Canvas) -> Canvas:
    ys, xs = canvas[..., ALPHA].nonzero()
    return canvas[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]


def from_sprite(sprite: Sprite) -> Example:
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
    for number, ramp in enumerate(sprite.ramps, len(MATERIALS) + 1):
        if ramp.part != "skin":  # A face and hands keep one colour.
            canvas[ramp.mask, MATERIAL] = number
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
    return Example(sprite.pack.split(".")[0], sprite.kind, cropped(canvas))
