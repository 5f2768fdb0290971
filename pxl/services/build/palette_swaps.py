"""Variants as an index texture and a strip of palettes, for a shader to look colours up in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, packed
from pxl.formats.atlas.model import Atlas, File, Page, Sprite, json_file
from pxl.formats.png import encode_png

_MOST_COLUMNS = 2048  # Every WebGL 2 device takes a texture this wide.


class Indexed(NamedTuple):
    """An index is red + 256 * green. Index 0 is clear, in the texture and in every palette."""

    sprites: list[Sprite]
    names: list[str]  # Of the variants.
    strip: Pixels  # The art's own colours, and then a row for each variant.

    def colored(self, atlas: Atlas) -> Atlas:
        """An atlas of these sprites, in the first palette."""
        return replace(
            atlas, pages=[Page(page.name, self._looked_up(page.pixels), page.frames) for page in atlas.pages]
        )

    def _looked_up(self, pixels: Pixels) -> Pixels:
        colors: Pixels = self.strip[0][pixels[..., 0] + 256 * pixels[..., 1].astype(np.intp)]
        return colors

    def files(self, atlas: Atlas) -> list[File]:
        image = f"{atlas.name}.palettes.png"
        rows = {"image": image, "rows": {name: row for row, name in enumerate(self.names, 1)}}
        return [
            *((f"{page.name}.index.png", encode_png(page.pixels)) for page in atlas.pages),
            (image, encode_png(self.strip)),
            json_file(f"{atlas.name}.palettes.json", rows),
        ]


def indexed(sprites: Sequence[Sprite], variants: Mapping[str, Mapping[str, Pixels]]) -> Indexed:
    """`variants` has each one's pixels by sprite. Two pixels share an index if they agree in every palette."""
    columns = {(0,) * (len(variants) + 1): 0}
    made = []
    for sprite in sprites:
        layers = [sprite.pixels, *(own.get(sprite.name, sprite.pixels) for own in variants.values())]
        numbers = np.stack([packed(layer).ravel() for layer in layers], -1)
        distinct, places = np.unique(numbers, axis=0, return_inverse=True)
        own = np.array([columns.setdefault(tuple(column), len(columns)) for column in distinct.tolist()])
        if len(columns) > _MOST_COLUMNS:
            message = f"the palettes of this atlas have more colours than the limit of {_MOST_COLUMNS:,}"
            raise limits.exceeded(message, 'split the atlas, or set variants = "copies"')
        index = own[places].reshape(sprite.pixels.shape[:2])
        pixels = np.stack([index % 256, index // 256, np.zeros_like(index), 255 * (index > 0)], -1)
        made.append(sprite._replace(pixels=pixels.astype(np.uint8)))
    strip = np.ascontiguousarray(np.array(list(columns), np.uint32).T)[..., None].view(np.uint8)
    return Indexed(made, list(variants), strip)
