"""Sprites to the pages of an atlas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pxl import limits
from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.model import Atlas, Clip, Page, Placed, Sprite
from pxl.formats.atlas.shelves import lay_out


@dataclass(frozen=True)
class Packing:
    max_size: tuple[int, int]
    padding: int = 0  # Between sprites, not at the border.
    extrude: int = 0
    power_of_two: bool = False

    @property
    def limit(self) -> tuple[int, int]:
        width, height = (1 << side.bit_length() - 1 if self.power_of_two else side for side in self.max_size)
        return width, height

    def cell(self, sprite: Sprite) -> tuple[int, int]:
        return sprite.size[0] + 2 * self.extrude, sprite.size[1] + 2 * self.extrude

    def misfit(self, sprite: Sprite) -> str | None:
        """Why no page can hold this sprite, if none can."""
        (width, height), (across, down) = self.cell(sprite), self.limit
        if width <= across and height <= down:
            return None
        ring = " with its extruded edge" if self.extrude else ""
        return f"{quoted(sprite.name)} is {width}x{height}{ring}, and a page holds only {across}x{down}"


def pack(name: str, sprites: Sequence[Sprite], clips: Sequence[Clip], packing: Packing) -> Atlas:
    """Pages are called `name`, `name_1`, and so on. Frames of an animation that look alike share a rectangle."""
    for sprite in sprites:
        if reason := packing.misfit(sprite):
            raise PxlError(reason)
    families = _families(sprites, clips)
    slots: dict[object, int] = {}
    slot_of = [slots.setdefault((families[one.name], one.size, one.pixels.tobytes()), len(slots)) for one in sprites]
    shown = dict(zip(slot_of, sprites))
    groups: dict[str, list[int]] = {}
    for slot, sprite in shown.items():
        groups.setdefault(families[sprite.name], []).append(slot)
    cells, ring = [packing.cell(sprite) for sprite in shown.values()], packing.extrude
    layouts = lay_out(cells, list(groups.values()), packing.limit, packing.padding, packing.power_of_two)
    sizes = [layout.size(packing.power_of_two) for layout in layouts]
    if (total := sum(width * height for width, height in sizes)) > limits.LAYER_PIXELS:
        message = f"the pages of {quoted(name)} have {total:,} pixels; the limit is {limits.LAYER_PIXELS:,}"
        raise limits.exceeded(message, "split it into several atlases")
    pages, places = [], {}
    for number, (layout, (width, height)) in enumerate(zip(layouts, sizes)):
        pages.append(Page(f"{name}_{number}" if number else name, np.zeros((height, width, 4), np.uint8)))
        for slot, (x, y) in layout.places.items():
            pixels = shown[slot].pixels
            ringed = np.pad(pixels, ((ring, ring), (ring, ring), (0, 0)), "edge") if ring else pixels
            pages[-1].pixels[y : y + cells[slot][1], x : x + cells[slot][0]] = ringed
            places[slot] = number, x + ring, y + ring
    for sprite, slot in zip(sprites, slot_of):
        pages[places[slot][0]].frames[sprite.name] = Placed(sprite, *places[slot], *sprite.size)
    return Atlas(name, pages, clips)


def _families(sprites: Sequence[Sprite], clips: Sequence[Clip]) -> dict[str, str]:
    """For each sprite, the one that stands for all that animations link it to."""
    if not clips:
        return {sprite.name: sprite.name for sprite in sprites}
    from networkx.utils import UnionFind

    heads: UnionFind[str] = UnionFind()
    for clip in clips:
        heads.union(*clip.frames)
    return {sprite.name: heads[sprite.name] for sprite in sprites}
