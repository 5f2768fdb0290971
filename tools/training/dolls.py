"""Stacks paper dolls from folders of PACK/PART/NAME.png. Each layer's folder gives the part of its pixels."""

from pathlib import Path

import numpy as np
from canvases import (
    ALPHA,
    BODY,
    DETAIL,
    LUMA,
    MATERIAL,
    NO,
    PART,
    RGB,
    TONE,
    YES,
    Canvas,
    Example,
    cropped,
    part_bits,
    tone_bits,
    unanswered,
)
from labels import MATERIALS, read_pixels
from numpy.random import Generator

from pxl.geometry.mask import rim

# Each folder, bottom first, with its part and how often a doll wears it.
LAYERS = {
    "skin": ("skin", 1.0),
    "eyes": ("eye", 1.0),
    "legs": ("legs", 0.97),
    "shoes": ("shoes", 0.85),
    "top": ("shirt", 0.95),
    "cloak": ("cloak", 0.2),
    "hair": ("hair", 0.88),
    "hat": ("hat", 0.3),
    "held": ("item", 0.4),
}
INK = 30  # A colour darker than this may be a shared outline.


class Wardrobe:
    """The layers of one style and facing."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.layers: dict[str, dict[str, Canvas]] = {}
        for layer in LAYERS:
            paths = sorted((folder / layer).glob("*.png"))
            drawn = {path.stem: canvas for path in paths if (canvas := _read_layer(path))[..., ALPHA].any()}
            if drawn:
                self.layers[layer] = drawn

    @property
    def style(self) -> str:
        return self.name.split("-")[0]

    def doll(self, rng: Generator) -> Example:
        skin = rng.choice(list(self.layers["skin"]))
        doll = self.layers["skin"][skin].copy()
        for layer, drawn in self.layers.items():
            if layer == "skin" or rng.random() > LAYERS[layer][1]:
                continue
            names = list(drawn)
            if layer == "eyes":
                names = [name for name in names if skin.startswith(f"{name}-")] or names
            beards = [name for name in names if name.startswith("beard")]
            if beards and rng.random() < 0.15:
                _put_on(doll, drawn[rng.choice(beards)])
            # A cloak that is drawn whole, in a pack with one facing, hangs behind the body.
            _put_on(doll, drawn[rng.choice(names)], behind=layer == "cloak" and self.name == self.style)
        return Example(self.style, "character", cropped(doll))

    def garment(self, rng: Generator) -> Example:
        """A weapon or a garment that nobody wears is a thing, as in an inventory."""
        drawn = self.layers[rng.choice([layer for layer in ("top", "hat", "held") if layer in self.layers])]
        canvas = cropped(drawn[rng.choice(list(drawn))]).copy()
        canvas[canvas[..., ALPHA] > 0, PART] = BODY | part_bits("outline")
        return Example(self.style, "thing", canvas)


def _read_layer(path: Path) -> Canvas:
    part = LAYERS[path.parent.name][0]
    canvas = unanswered(read_pixels(path))
    painted = canvas[..., ALPHA] > 0
    canvas[painted, PART] = part_bits(part)
    if part == "eye":
        canvas[painted, DETAIL] = YES
        return canvas
    canvas[painted, MATERIAL] = MATERIALS.index(part) + 1
    if part == "hair":
        canvas[painted, DETAIL] = NO
    if part == "legs" and not (path.parent.parent / "shoes").is_dir():
        canvas[painted, PART] |= part_bits("shoes")
    light = canvas[..., RGB] @ LUMA
    if part == "skin" and painted.any():
        # The body's layer may hold a mouth, and eyes too.
        darker = painted & ~rim(painted) & (light < 0.7 * np.median(light[painted]))
        canvas[darker, PART] |= part_bits("mouth", "eye")
    ink = painted & (light < INK)
    canvas[ink, PART] |= part_bits("outline")
    if part == "skin":
        canvas[ink & rim(painted), PART : TONE + 1] = part_bits("outline"), tone_bits("outline")
        canvas[ink, MATERIAL] = 0
    return canvas


def _put_on(doll: Canvas, layer: Canvas, behind: bool = False) -> None:
    alpha, covered = layer[..., ALPHA], doll[..., ALPHA] > 0
    solid = (alpha == 255) & ~(covered & behind)
    doll[solid] = layer[solid]
    shadow = (alpha > 0) & (alpha < 255) & covered
    share = alpha[shadow, None] / 255
    doll[shadow, RGB] = doll[shadow, RGB] * (1 - share) + layer[shadow, RGB] * share
