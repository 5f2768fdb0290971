"""Sprites to the pages of an atlas: tallest first, each on the first shelf that has room."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, Size
from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.model import INDEX, Atlas, Clip, Page, Placed, Sprite
from pxl.formats.picture import box_around
from pxl.geometry.mask import Box

# How wide a page is tried, next to a square of the same area.
_WIDTHS = (1, 1.1, 1.2, 1.35, 1.5, 2)


@dataclass(frozen=True)
class Packing:
    max_size: tuple[int, int]
    padding: int = 0  # Between sprites, not at the border.
    extrude: int = 0
    power_of_two: bool = False
    trim: bool = False  # Whether the clear margin of a sprite is left off the page.

    @property
    def limit(self) -> tuple[int, int]:
        width, height = (1 << side.bit_length() - 1 if self.power_of_two else side for side in self.max_size)
        return width, height

    def kept(self, sprite: Sprite) -> Box:
        """The part of a sprite that goes on the page. Engines measure a nine-slice's borders from that part's edges."""
        if self.trim and not sprite.borders:
            # A variant may colour a token that is clear in the art, and only the index shows where.
            shown = sprite.companions.get(INDEX, sprite.pixels)
            return box_around(shown[..., 3] > 0)
        return Box(0, 0, *sprite.size)

    def cell(self, kept: Box) -> Size:
        return kept.width + 2 * self.extrude, kept.height + 2 * self.extrude

    def misfit(self, sprite: Sprite) -> str | None:
        """Why no page can hold this sprite, if none can."""
        (width, height), (across, down) = self.cell(self.kept(sprite)), self.limit
        if width <= across and height <= down:
            return None
        ring = " with its extruded edge" if self.extrude else ""
        return f"{quoted(sprite.name)} is {width}x{height}{ring}, and a page holds only {across}x{down}"


def pack(name: str, sprites: Sequence[Sprite], clips: Sequence[Clip], packing: Packing) -> Atlas:
    """Pages are called `name`, `name_1`, and so on. Equal sprites share a rectangle."""
    for sprite in sprites:
        if reason := packing.misfit(sprite):
            raise PxlError(reason)
    boxes = [packing.kept(sprite) for sprite in sprites]
    looks = [_look(sprite, box, packing) for sprite, box in zip(sprites, boxes)]
    animations = [clip.frames for clip in clips]
    equal: dict[object, list[str]] = {}
    for sprite, look in zip(sprites, looks):
        equal.setdefault(look, []).append(sprite.name)
    atlas = _packed(name, sprites, boxes, looks, [*animations, *equal.values()], packing)
    if any(len({atlas.frames[frame].page for frame in frames}) > 1 for frames in animations):
        # It matters more that an animation keeps to one page, so only its own frames share.
        atlas = _packed(name, sprites, boxes, looks, animations, packing)
    return replace(atlas, clips=clips)


def _look(sprite: Sprite, box: Box, packing: Packing) -> object:
    """Equal for sprites that can share a rectangle. Its extruded ring depends on which sides were trimmed."""
    sides = (box.left, box.top, box.right - sprite.size[0], box.bottom - sprite.size[1]) if packing.extrude else ()
    companions = [(name, pixels[box.slices].tobytes()) for name, pixels in sprite.companions.items()]
    return box.width, sprite.pixels[box.slices].tobytes(), *companions, *map(bool, sides)


def _with_ring(pixels: Pixels, box: Box, ring: int) -> Pixels:
    """The part in `box`, with its extruded ring. Where a margin was trimmed, the ring is that margin."""
    whole = np.pad(pixels, ((ring, ring), (ring, ring), (0, 0)), "edge") if ring else pixels
    return whole[box.top : box.bottom + 2 * ring, box.left : box.right + 2 * ring]


def _packed(
    name: str,
    sprites: Sequence[Sprite],
    boxes: Sequence[Box],
    looks: Sequence[object],
    together: Sequence[Sequence[str]],
    packing: Packing,
) -> Atlas:
    """Sprites that are `together` are kept on one page, and share a slot there if they look alike."""
    group_of = _groups(sprites, together)
    slots: dict[object, int] = {}
    slot_of = [slots.setdefault((group_of[sprite.name], look), len(slots)) for sprite, look in zip(sprites, looks)]
    shown = dict(zip(slot_of, zip(sprites, boxes)))
    groups: dict[str, list[int]] = {}
    for slot, (sprite, _) in shown.items():
        groups.setdefault(group_of[sprite.name], []).append(slot)
    cells, ring = [packing.cell(box) for _, box in shown.values()], packing.extrude
    layouts = _lay_out(cells, list(groups.values()), packing.limit, packing.padding, packing.power_of_two)
    sizes = [layout.size(packing.power_of_two) for layout in layouts]
    companions = sorted({companion for sprite in sprites for companion in sprite.companions})
    total = sum(width * height for width, height in sizes) * (1 + len(companions))
    if total > limits.LAYER_PIXELS:
        message = f"the pages of {quoted(name)} have {total:,} pixels; the limit is {limits.LAYER_PIXELS:,}"
        raise limits.exceeded(message, "split it into several atlases")
    pages, places = [], {}
    for number, (layout, (width, height)) in enumerate(zip(layouts, sizes)):
        page = Page(f"{name}_{number}" if number else name, np.zeros((height, width, 4), np.uint8))
        page.companions = {companion: np.zeros_like(page.pixels) for companion in companions}
        pages.append(page)
        for slot, (x, y) in layout.places.items():
            sprite, box = shown[slot]
            cell = Box(0, 0, *cells[slot]).moved(x, y).slices
            page.pixels[cell] = _with_ring(sprite.pixels, box, ring)
            for companion, pixels in sprite.companions.items():
                page.companions[companion][cell] = _with_ring(pixels, box, ring)
            places[slot] = number, x + ring, y + ring
    for sprite, box, slot in zip(sprites, boxes, slot_of):
        placed = Placed(sprite, *places[slot], box.width, box.height, box.left, box.top)
        pages[placed.page].frames[sprite.name] = placed
    return Atlas(name, pages)


def _groups(sprites: Sequence[Sprite], together: Sequence[Sequence[str]]) -> dict[str, str]:
    """A key for each sprite's name. Those that are together, if only through others, get the same one."""
    if all(len(names) == 1 for names in together):
        return {sprite.name: sprite.name for sprite in sprites}
    from networkx.utils import UnionFind

    heads: UnionFind[str] = UnionFind()
    for names in together:
        heads.union(*names)
    return {sprite.name: heads[sprite.name] for sprite in sprites}


@dataclass
class _Shelves:
    """One page. `places` gives the top left corner of each rectangle on it, by its index."""

    limit: Size
    gap: int
    shelves: list[tuple[int, int, int]] = field(default_factory=list)  # Those with room: top, height, next x.
    places: dict[int, tuple[int, int]] = field(default_factory=dict)
    width: int = 0
    height: int = 0

    def take(self, indexes: Iterable[int], sizes: Sequence[Size], narrowest: int) -> bool:
        """Add all of these rectangles, or none."""
        trial = replace(self, shelves=list(self.shelves), places={})
        if not all(trial._put(index, *sizes[index], narrowest) for index in indexes):
            return False
        self.shelves, self.width, self.height = trial.shelves, trial.width, trial.height
        self.places |= trial.places
        return True

    def _put(self, index: int, width: int, height: int, narrowest: int) -> bool:
        fitting = (at for at, (_, tall, x) in enumerate(self.shelves) if height <= tall and x + width <= self.limit[0])
        if (at := next(fitting, None)) is None:
            top = self.height + self.gap if self.height else 0
            if top + height > self.limit[1] or width > self.limit[0]:
                return False
            at, self.height = len(self.shelves), top + height
            self.shelves.append((top, height, 0))
        top, tall, x = self.shelves[at]
        self.places[index], self.width = (x, top), max(self.width, x + width)
        x += width + self.gap
        self.shelves[at : at + 1] = [(top, tall, x)] if x + narrowest <= self.limit[0] else []
        return True

    def size(self, power_of_two: bool) -> Size:
        if power_of_two:
            return 1 << (self.width - 1).bit_length(), 1 << (self.height - 1).bit_length()
        return self.width, self.height


def _lay_out(
    sizes: Sequence[Size], groups: Sequence[Sequence[int]], limit: Size, gap: int, power_of_two: bool
) -> list[_Shelves]:
    """Each rectangle must fit a page. Those of one group share a page, if one page can hold them."""
    narrowest = min(width for width, _ in sizes)

    def tallest_first(indexes: Iterable[int]) -> list[int]:
        return sorted(indexes, key=lambda index: (-sizes[index][1], index))

    def tightest(indexes: Iterable[int]) -> _Shelves | None:
        order = tallest_first(indexes)
        side = math.sqrt(sum((sizes[index][0] + gap) * (sizes[index][1] + gap) for index in order))
        widths = {max(math.ceil(side * share), *(sizes[index][0] for index in order)) for share in _WIDTHS}
        if power_of_two:
            widths = {1 << (width - 1).bit_length() for width in widths}
        trials = [_Shelves((width, limit[1]), gap) for width in sorted({min(one, limit[0]) for one in widths})]
        whole = [page for page in trials if page.take(order, sizes, narrowest)]
        if not whole and (widest := _Shelves(limit, gap)).take(order, sizes, narrowest):
            return widest
        return min(whole, key=lambda page: math.prod(page.size(power_of_two)), default=None)

    if only := tightest(range(len(sizes))):
        return [only]
    pages: list[_Shelves] = []

    def place(indexes: list[int]) -> bool:
        if any(page.take(indexes, sizes, narrowest) for page in pages):
            return True
        if (page := _Shelves(limit, gap)).take(indexes, sizes, narrowest):
            pages.append(page)
        return bool(page.places)

    for group in sorted(map(tallest_first, groups), key=lambda group: -sizes[group[0]][1]):
        if not place(group):
            for index in group:
                place([index])
    return [tightest(page.places) or page for page in pages]
