"""Gives an example the colours that another artist might have chosen."""

import colorsys
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from canvases import ALPHA, BODY, LUMA, MATERIAL, PART, RGB, TONE, Canvas, Example, part_bits, tone_bits
from numpy.random import Generator
from numpy.typing import NDArray

Colors = NDArray[np.float64]
SKIN, HAIR, EYE = part_bits("skin"), part_bits("hair"), part_bits("eye")


def _distinct(colors: NDArray[np.int16]) -> tuple[Colors, NDArray[np.intp]]:
    _, first, numbers = np.unique(colors @ np.array([1 << 16, 1 << 8, 1]), return_index=True, return_inverse=True)
    return colors[first].astype(float), numbers


def _middle(colors: Colors) -> Colors:
    """The colour that is a little lighter than the median: about the base of a ramp."""
    return colors[np.argsort(colors @ LUMA, kind="stable")[len(colors) * 3 // 5]].astype(float)


def _dark_to_light(colors: NDArray[np.int16]) -> tuple[Colors, NDArray[np.intp]]:
    """The distinct colours, and the place of each given one among them."""
    ramp, numbers = _distinct(colors)
    order = np.argsort(ramp @ LUMA, kind="stable")
    return ramp[order], order.argsort()[numbers]


def _main_part(pixels: Canvas) -> int:
    """Skin that may also be a mouth, or hair that may be outline, is still coloured as skin or hair."""
    return int(np.bincount(pixels[:, PART] & BODY).argmax())


def _ramp_key(part: int, ramp: Colors) -> tuple[int, int, int]:
    """One ramp can stand in for another of a like part, with as many colours and about as much contrast."""
    return part if part in (SKIN, HAIR) else 0, len(ramp), int((ramp[-1] - ramp[0]) @ LUMA) // 60


def match_colors(layer: Canvas, model: Canvas) -> None:
    """Give a layer the colours of another, from the darkest to the lightest."""
    solid, wanted = layer[..., ALPHA] == 255, model[model[..., ALPHA] == 255]
    if solid.any() and len(wanted):
        ramp = _dark_to_light(wanted[:, RGB])[0]
        own, places = _dark_to_light(layer[solid, RGB])
        layer[solid, RGB] = ramp[np.linspace(0, len(ramp) - 1, len(own)).round().astype(int)[places]]


class Colorist:
    """Knows which colours artists gave to each part."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.bases: dict[int, list[Colors]] = defaultdict(list)
        self.ramps: dict[tuple[int, int, int], list[Colors]] = defaultdict(list)
        for example in examples:
            materials = example.canvas[..., MATERIAL]
            for material in np.unique(materials[materials > 0]):
                pixels = example.canvas[materials == material]
                ramp = _dark_to_light(pixels[:, RGB])[0]
                self.ramps[_ramp_key(_main_part(pixels), ramp)].append(ramp)
            for part in (SKIN, HAIR, part_bits("shirt"), part_bits("legs"), part_bits("shoes"), part_bits("hat")):
                if len(colors := example.canvas[example.canvas[..., PART] == part][:, RGB]):
                    self.bases[part].append(_middle(colors))

    def base(self, part: int, rng: Generator) -> Colors:
        known = self.bases.get(part)
        if known and rng.random() < (0.97 if part == SKIN else 0.7):
            return (known[rng.integers(len(known))] + rng.normal(0, 6, 3)).clip(8, 250)
        return 8 + 242 * np.array(colorsys.hsv_to_rgb(rng.random(), rng.random() ** 0.8, rng.uniform(0.2, 1)))

    def recolor(self, canvas: Canvas, chance: float, rng: Generator) -> None:
        """Give some materials a new ramp. A colour that serves several either follows the largest, or is split."""
        painted = canvas[..., ALPHA] > 0
        pixels = canvas[painted]
        materials = pixels[:, MATERIAL]
        if rng.random() < 0.6:
            palette, numbers = _distinct(pixels[:, RGB])
            uses = np.zeros((len(palette), materials.max() + 1))
            np.add.at(uses, (numbers, materials), 1)
            materials = uses.argmax(axis=1)[numbers]
        tints = rng.uniform(0, 1, 3) * [40, 20, 55], 255 - rng.uniform(0, 1, 3) * [10, 25, 70]
        steps = rng.choice([0, 0, 0, 1, 2, 3])
        used = []
        for material in np.unique(materials[materials > 0]):
            if rng.random() > chance:
                continue
            where = materials == material
            part = _main_part(pixels[where])
            ramp, places = _dark_to_light(pixels[where, RGB])
            borrowed = self.ramps.get(_ramp_key(part, ramp), ())
            # A ramp that an artist made turns its hues as no formula does.
            if len(borrowed) > 3 and rng.random() < 0.45:
                pixels[where, RGB] = borrowed[rng.integers(len(borrowed))][places]
                continue
            # Artists save colours: boots often have those of the hair, and a hat those of the shirt.
            if used and part != SKIN and rng.random() < 0.15:
                base = used[rng.integers(len(used))]
            else:
                base = self.base(part, rng)
            if part != SKIN:
                used.append(base)
            pixels[where, RGB] = _new_ramp(pixels[where, RGB], base, tints, steps, rng)
        canvas[painted] = pixels


def _shades(base: Colors, tones: Colors, tints: tuple[Colors, Colors]) -> Colors:
    """A tone of -1 is the dark tint, 0 the base and 1 the light tint."""
    ends = np.where(tones[:, None] < 0, tints[0], tints[1])
    return base + abs(tones[:, None]) * (ends - base)


def _new_ramp(old: NDArray[np.int16], base: Colors, tints: tuple[Colors, Colors], steps: int, rng: Generator) -> Colors:
    """With `steps`, the ramp has no more than that many shades on each side of its base, and one hue."""
    old_base = _middle(old)
    light = old_base @ LUMA
    apart = old @ LUMA - light
    tones = np.where(apart < 0, apart / (light + 10), apart / (300 - light))
    if steps:
        return _shades(base, np.rint(tones * (steps + 0.5)) / (steps + 1), tints).clip(0, 255)
    other_hues = old - _shades(old_base, tones, (np.zeros(3), np.full(3, 300)))
    return (_shades(base, tones * rng.uniform(0.6, 1.1), tints) + other_hues * rng.uniform(0, 1)).clip(0, 255)


def repaint(canvas: Canvas, parts: int, model: Canvas, model_part: int) -> NDArray[np.bool_]:
    """Give these parts the ramp that a part of the model has, shade for shade. Returns the pixels that changed."""
    where = (canvas[..., PART] & parts > 0) & (canvas[..., PART] & BODY & ~parts == 0)
    ramp = model[model[..., PART] & BODY == model_part]
    if not len(ramp) or not where.any():
        return np.zeros_like(where)
    ramp = ramp[np.argsort(ramp[:, RGB] @ LUMA, kind="stable")]
    light = canvas[where, RGB] @ LUMA
    rank = np.sort(light).searchsorted(light, "left") + np.sort(light).searchsorted(light, "right")
    shades = ramp[rank * len(ramp) // (2 * len(light))]
    for channels in (RGB, TONE, MATERIAL):
        canvas[where, channels] = shades[:, channels]
    return where


def grade(canvas: Canvas, turn: float, rng: Generator) -> None:
    """Change the whole figure's contrast and saturation, and turn its hues by about `turn` radians."""
    painted = canvas[..., ALPHA] > 0
    palette, numbers = _distinct(canvas[painted, RGB])
    colors = palette / 255
    light = (colors @ LUMA)[:, None]
    tint, angle = colors - light, rng.normal(0, turn)
    quarter_turned = (tint[:, [2, 0, 1]] - tint[:, [1, 2, 0]]) / 3**0.5
    tint = (tint * np.cos(angle) + quarter_turned * np.sin(angle)) * rng.uniform(0.65, 1.25)
    black = rng.uniform(0, 0.22, 3) * rng.random() if rng.random() < 0.5 else 0
    graded = (light ** rng.uniform(0.75, 1.25) + tint).clip(0, 1)
    canvas[painted, RGB] = (255 * (black + graded * (1 - black)))[numbers]


def merge_colors(canvas: Canvas, most: int) -> None:
    """Cut the palette to `most` colours, so that parts share some. Eyes and skin never come to share one."""
    painted = canvas[..., ALPHA] > 0
    pixels = canvas[painted]
    palette, numbers = _distinct(pixels[:, RGB])
    area = np.bincount(numbers).astype(float)
    distance = ((palette[:, None] - palette) ** 2).sum(axis=2)
    in_eye, in_skin = (np.bincount(numbers, pixels[:, PART] == part) > 0 for part in (EYE, SKIN))
    distance[np.outer(in_eye, in_skin) | np.outer(in_skin, in_eye)] *= 100
    np.fill_diagonal(distance, np.inf)
    becomes = np.arange(len(palette))
    for _ in range(len(palette) - most):
        lost, kept = divmod(int((distance * np.sqrt(area)[:, None]).argmin()), len(palette))
        becomes[becomes == lost] = kept
        area[kept] += area[lost]
        distance[lost] = distance[:, lost] = np.inf
    pixels[:, RGB] = palette[becomes[numbers]]
    canvas[painted] = pixels


def forget_tones(canvas: Canvas) -> None:
    """After shades are merged, which of them is the base is no longer known."""
    inner = (canvas[..., ALPHA] > 0) & (canvas[..., TONE] != tone_bits("outline"))
    canvas[inner, TONE] |= tone_bits("shadow", "base", "highlight")
