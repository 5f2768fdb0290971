"""Stacks paper dolls from folders of PACK/PART/NAME.png. Each layer's folder gives the part of its pixels."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cache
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
from colorings import match_colors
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
DARKEST_INK = 45  # So may a layer's darkest colour, if it is darker than this.
FACINGS = ("front", "back", "side", "side-walk", "diagonal")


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
        outfit = _outfit({layer: list(drawn) for layer, drawn in self.layers.items()}, rng)
        # A cloak that is drawn whole, in a pack with one facing, hangs behind the body.
        worn = [(self.layers[layer][name], layer == "cloak" and self.name == self.style) for layer, name in outfit]
        return Example(self.style, "character", cropped(_dressed(worn)[None]))

    def garment(self, rng: Generator) -> Example:
        """A weapon or a garment that nobody wears is a thing, as in an inventory."""
        drawn = self.layers[rng.choice([layer for layer in ("top", "hat", "held") if layer in self.layers])]
        canvas = cropped(drawn[rng.choice(list(drawn))][None]).copy()
        canvas[canvas[..., ALPHA] > 0, PART] = BODY | part_bits("outline")
        return Example(self.style, "thing", canvas)


class Turntable:
    """The wardrobes of one style that show it from the front, from behind and from the side."""

    def __init__(self, facings: Sequence[Wardrobe]) -> None:
        self.front, *self.others = facings
        self.style = self.front.style
        self.names = {layer: self._names(layer) for layer in self.front.layers}
        self._turned = cache(self._turn)

    def _names(self, layer: str) -> list[str]:
        """Those that are drawn from behind too, if there are some."""
        names = list(self.front.layers[layer])
        return [name for name in names if name in self.others[0].layers.get(layer, ())] or names

    def _turn(self, facing: Wardrobe, layer: str, name: str) -> Canvas | None:
        """The layer of that name, or else the one whose name is most like it, in the colours of the front."""
        drawn = facing.layers.get(layer, {})
        if name in drawn or not drawn or name.startswith("beard"):
            return drawn.get(name)
        turned = drawn[get_close_matches(name, drawn, n=1, cutoff=0)[0]].copy()
        match_colors(turned, self.front.layers[layer][name])
        return turned

    def doll(self, rng: Generator) -> Example:
        outfit = _outfit(self.names, rng)
        views = [[self.front.layers[layer][name] for layer, name in outfit]]
        views += [[self._turned(facing, layer, name) for layer, name in outfit] for facing in self.others]
        dolls = [_dressed([(layer, False) for layer in view if layer is not None]) for view in views]
        return Example(self.style, "character", cropped(np.array(dolls)))


def turntables(wardrobes: Sequence[Wardrobe]) -> list[Turntable]:
    by_name = {wardrobe.name: wardrobe for wardrobe in wardrobes}
    stems = [name.removesuffix("back") for name in by_name if name.endswith("-back")]
    return [Turntable([by_name[stem + facing] for facing in FACINGS if stem + facing in by_name]) for stem in stems]


def _outfit(choices: Mapping[str, list[str]], rng: Generator) -> list[tuple[str, str]]:
    """Layers and their names, bottom first."""
    skin = str(rng.choice(choices["skin"]))
    outfit = [("skin", skin)]
    for layer, names in choices.items():
        if layer == "skin" or rng.random() > LAYERS[layer][1]:
            continue
        if layer == "eyes":
            names = [name for name in names if skin.startswith(f"{name}-")] or names
        beards = [name for name in names if name.startswith("beard")]
        if beards and rng.random() < 0.15:
            outfit.append((layer, beards[rng.integers(len(beards))]))
        outfit.append((layer, names[rng.integers(len(names))]))
    return outfit


def _dressed(worn: Sequence[tuple[Canvas, bool]]) -> Canvas:
    """Each layer comes with whether it goes behind those before it."""
    doll = worn[0][0].copy()
    for layer, behind in worn[1:]:
        _put_on(doll, layer, behind)
    return doll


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
    ink = painted & (light <= np.clip(light[painted].min(initial=255), INK, DARKEST_INK))
    canvas[ink, PART] |= part_bits("outline")
    if part == "skin":
        canvas[ink & rim(painted), PART : TONE + 1] = part_bits("outline"), tone_bits("outline")
        canvas[ink, MATERIAL] = 0
    return canvas


def _put_on(doll: Canvas, layer: Canvas, behind: bool) -> None:
    alpha, covered = layer[..., ALPHA], doll[..., ALPHA] > 0
    solid = (alpha == 255) & ~(covered & behind)
    doll[solid] = layer[solid]
    shadow = (alpha > 0) & (alpha < 255) & covered
    share = alpha[shadow, None] / 255
    doll[shadow, RGB] = doll[shadow, RGB] * (1 - share) + layer[shadow, RGB] * share
