"""Laying an Aseprite frame's cels over one another."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pxl.color.blend import BLENDS
from pxl.color.pixels import packed
from pxl.diagnostics import PxlError, quoted
from pxl.formats.aseprite.cels import CelReader
from pxl.formats.aseprite.model import Layer, Sprite
from pxl.geometry.mask import Box, Mask
from pxl.semantics.drawing import Pixels
from pxl.semantics.evidence import Evidence

_MODES = (
    "normal", "multiply", "screen", "overlay", "darken", "lighten", "color-dodge", "color-burn", "hard-light",
    "soft-light", "difference", "exclusion", "hue", "saturation", "color", "luminosity", "add", "subtract", "divide",
)  # fmt: skip
_UNNAMED = re.compile(r"(?:(?:Layer|Tilemap|Group) ?\d*)?")
_BAND = 128  # Rows blended at a time, which bounds the memory that it takes.


class _Canvas:
    def __init__(self, box: Box) -> None:
        self.pixels = np.zeros((box.height, box.width, 4), np.uint8)
        self.under = np.zeros_like(self.pixels)
        self.names = np.zeros((box.height, box.width), np.uint16)  # Of the topmost layer, numbered from 1.


class Flattener:
    def __init__(self, sprite: Sprite) -> None:
        self.sprite = sprite
        self.cels = CelReader(sprite)

    def flatten(self, frame: int) -> tuple[Pixels, Evidence]:
        # What is drawn straight onto the canvas (None), and onto each group that is composed by itself.
        members: dict[Layer | None, set[Layer]] = {None: set()}
        for index in self.sprite.frames[frame].cels:
            layer: Layer | None = self.sprite.layers[index]
            while layer and layer.shows:
                group = layer.parent if self.sprite.composes_groups else None
                members.setdefault(group, set()).add(layer)
                layer = group
        names: dict[str, tuple[int, Box]] = {}
        canvas = self._compose(None, members, frame, names)
        masks = {name: Mask.of(canvas.names[box.slices] == n, *box[:2]) for name, (n, box) in names.items()}
        layers = {name: mask for name, mask in masks.items() if mask}
        return canvas.pixels, Evidence(layers, canvas.under if canvas.under.any() else None)

    def _compose(
        self,
        group: Layer | None,
        members: dict[Layer | None, set[Layer]],
        frame: int,
        names: dict[str, tuple[int, Box]],
    ) -> _Canvas:
        whole, cels = self.cels.canvas, self.sprite.frames[frame].cels
        # Groups within groups are all held at once, so those count for more than a layer.
        if group:
            self.cels.spend(whole.width * whole.height * (4 if group.parent else 1))
        canvas = _Canvas(whole)

        def order(layer: Layer) -> tuple[int, int]:
            z = 0 if layer.is_group else cels[layer.index].z
            return (-(1 << 20) if layer.is_background else layer.index + z), z

        for layer in sorted(members[group], key=order):
            if layer.is_group:
                inner, mode = self._compose(layer, members, frame, names), _mode(layer)
                under = canvas.pixels.copy()
                _paint(under, inner.under, layer.opacity, mode)
                shows = _paint(canvas.pixels, inner.pixels, layer.opacity, mode)
                canvas.under[shows], canvas.names[shows] = under[shows], inner.names[shows]
            elif cel := self.cels.read(layer, frame):
                pixels, box, opacity = cel
                number, known = names.get(name := _layer_name(layer), (len(names) + 1, box))
                names[name] = number, known | box
                self.cels.spend((known | box).width * (known | box).height // 8)
                under = canvas.pixels[box.slices].copy()
                shows = _paint(canvas.pixels[box.slices], pixels, _times(opacity, layer.opacity), _mode(layer))
                np.copyto(packed(canvas.under)[box.slices], packed(under), where=shows)
                canvas.names[box.slices][shows] = min(number, 0xFFFF)
        return canvas


def _layer_name(layer: Layer) -> str:
    """A layer still called "Layer 3" goes by the name of its group."""
    named: Layer | None = layer
    while named and _UNNAMED.fullmatch(named.name):
        named = named.parent
    return (named or layer).name


def _mode(layer: Layer) -> str:
    mode = _MODES[layer.blend] if layer.blend < len(_MODES) else f"number {layer.blend}"
    if mode not in BLENDS:
        message = f"layer {quoted(layer.name)} has the blend mode {quoted(mode)}, which pxl does not draw"
        raise PxlError(message, "merge it down or hide it, or export a PNG", rule="unreadable_file")
    return mode


def _times(one: Any, other: Any) -> Any:
    """The product of two shares of 255."""
    return (one * other + 127) // 255


def _paint(canvas: Pixels, source: Pixels, opacity: int, mode: str) -> NDArray[np.bool_]:
    """Lay `source` on `canvas`, and tell where it shows."""
    alpha = source[..., 3] if opacity == 255 else _times(source[..., 3].astype(np.uint16), opacity)
    shows: NDArray[np.bool_] = alpha > 0
    covers = (alpha == 255) & (mode == "normal")
    np.copyto(packed(canvas), packed(source), where=covers)
    mixes = shows & ~covers
    for top in range(0, len(canvas) if mixes.any() else 0, _BAND):
        rows = slice(top, top + _BAND)
        where = mixes[rows]
        canvas[rows][where] = _mixed(canvas[rows][where], source[rows][where], alpha[rows][where], mode)
    return shows


def _mixed(backdrop: Pixels, source: Pixels, alpha: NDArray[Any], mode: str) -> NDArray[Any]:
    below, cover = backdrop[:, :3].astype(float), backdrop[:, 3:].astype(int)
    above, share = source[:, :3].astype(float), alpha[:, None].astype(int)
    total = share + cover - _times(share, cover)

    def laid(color: NDArray[Any]) -> Any:
        return below + np.trunc((color - below) * share / total)  # Aseprite rounds toward the backdrop.

    color = laid(above)
    if mode != "normal":
        # A mode acts only as far as there is a backdrop for it to act on.
        weight = cover / 255 * (1 + (1 - cover / 255) * share / 255)
        color += (laid(np.rint(255 * BLENDS[mode](below / 255, above / 255))) - color) * weight
    return np.hstack([np.rint(color), total])
