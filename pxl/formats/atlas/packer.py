"""Packing sprites onto the pages of an atlas: tallest first, each on the first shelf that has room."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, Size
from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.model import INDEX, Atlas, Clip, Page, Placed, Sprite
from pxl.formats.picture import box_around
from pxl.geometry.mask import Box

# The page widths to try, as multiples of the side of a square with the sprites' total area.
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
        """The largest size that a page may have."""
        width, height = self.max_size
        if self.power_of_two:  # Each side is rounded down.
            return 2 ** (width.bit_length() - 1), 2 ** (height.bit_length() - 1)
        return width, height

    def kept(self, sprite: Sprite) -> Box:
        """Return the part of a sprite that goes on the page."""
        # A nine-slice is never trimmed, because engines measure its borders from the edges of what is on the page.
        if self.trim and not sprite.borders:
            # A variant may colour a token that is clear in the art, and only the index shows where.
            shown = sprite.companions.get(INDEX, sprite.pixels)
            return box_around(shown[..., 3] > 0)
        return Box(0, 0, *sprite.size)

    def cell(self, kept: Box) -> Size:
        return kept.width + 2 * self.extrude, kept.height + 2 * self.extrude

    def misfit(self, sprite: Sprite) -> str | None:
        """Return a message if the sprite is too large for a page, and otherwise None."""
        width, height = self.cell(self.kept(sprite))
        page_width, page_height = self.limit
        if width <= page_width and height <= page_height:
            return None
        ring = " with its extruded edge" if self.extrude else ""
        return f"{quoted(sprite.name)} is {width}x{height}{ring}, and a page holds only {page_width}x{page_height}"


class _Item(NamedTuple):
    """A sprite to pack."""

    sprite: Sprite
    box: Box  # The part of the sprite that goes on the page.
    content: object  # This is equal for sprites that can share a rectangle.


def pack(name: str, sprites: Sequence[Sprite], clips: Sequence[Clip], packing: Packing) -> Atlas:
    """Pack the sprites onto pages called `name`, `name_1`, and so on. Equal sprites share a rectangle."""
    for sprite in sprites:
        if reason := packing.misfit(sprite):
            raise PxlError(reason)
    items = [_item(sprite, packing) for sprite in sprites]
    animations = [clip.frames for clip in clips]
    names_by_content: dict[object, list[str]] = {}
    for item in items:
        names_by_content.setdefault(item.content, []).append(item.sprite.name)
    atlas = _packed(name, items, [*animations, *names_by_content.values()], packing)
    splits_an_animation = any(len({atlas.frames[frame].page for frame in frames}) > 1 for frames in animations)
    if splits_an_animation:
        # Keeping an animation on one page matters more, so let equal sprites share only within an animation.
        atlas = _packed(name, items, animations, packing)
    return replace(atlas, clips=clips)


def _item(sprite: Sprite, packing: Packing) -> _Item:
    box = packing.kept(sprite)
    companions = tuple((name, pixels[box.slices].tobytes()) for name, pixels in sprite.companions.items())
    # The extruded ring is transparent on a side that was trimmed, so sprites must also agree in those sides.
    trimmed_sides = tuple(edge != untrimmed for edge, untrimmed in zip(box, Box(0, 0, *sprite.size)))
    content = (box.width, sprite.pixels[box.slices].tobytes(), companions, trimmed_sides if packing.extrude else ())
    return _Item(sprite, box, content)


def _with_ring(pixels: Pixels, box: Box, ring: int) -> Pixels:
    """Return the pixels in `box` and a ring around them. Beyond the picture's edge, the ring repeats that edge."""
    whole = np.pad(pixels, ((ring, ring), (ring, ring), (0, 0)), "edge") if ring else pixels
    return whole[box.top : box.bottom + 2 * ring, box.left : box.right + 2 * ring]


def _packed(name: str, items: Sequence[_Item], together: Sequence[Sequence[str]], packing: Packing) -> Atlas:
    """Pack the items. Each list of names in `together` is kept on one page, where its equal sprites share a slot."""
    group_of = _groups([item.sprite.name for item in items], together)
    # A slot is a rectangle on a page. Slots are numbered from 0.
    slot_numbers: dict[object, int] = {}
    slot_items: dict[int, _Item] = {}
    item_slots = []
    for item in items:
        slot = slot_numbers.setdefault((group_of[item.sprite.name], item.content), len(slot_numbers))
        slot_items[slot] = item
        item_slots.append(slot)
    slots_by_group: dict[str, list[int]] = {}
    for slot, item in slot_items.items():
        slots_by_group.setdefault(group_of[item.sprite.name], []).append(slot)
    sizes = [packing.cell(item.box) for item in slot_items.values()]
    layouts = _lay_out(sizes, list(slots_by_group.values()), packing)
    pages = _blank_pages(name, [layout.size(packing.power_of_two) for layout in layouts], items)
    ring = packing.extrude
    positions = {}
    for page_number, (page, layout) in enumerate(zip(pages, layouts)):
        for slot, (x, y) in layout.places.items():
            sprite, box, _ = slot_items[slot]
            cell = Box(0, 0, *sizes[slot]).moved(x, y).slices
            page.pixels[cell] = _with_ring(sprite.pixels, box, ring)
            for companion, pixels in sprite.companions.items():
                page.companions[companion][cell] = _with_ring(pixels, box, ring)
            positions[slot] = (page_number, x + ring, y + ring)
    for (sprite, box, _), slot in zip(items, item_slots):
        placed = Placed(sprite, *positions[slot], box.width, box.height, box.left, box.top)
        pages[placed.page].frames[sprite.name] = placed
    return Atlas(name, pages)


def _blank_pages(name: str, sizes: Sequence[Size], items: Sequence[_Item]) -> list[Page]:
    """Return a page of each size, with a blank picture for every companion that any sprite has."""
    companions = sorted({companion for item in items for companion in item.sprite.companions})
    total = sum(width * height for width, height in sizes) * (1 + len(companions))
    if total > limits.LAYER_PIXELS:
        message = f"the pages of {quoted(name)} have {total:,} pixels; the limit is {limits.LAYER_PIXELS:,}"
        raise limits.exceeded(message, "split it into several atlases")
    pages = []
    for number, (width, height) in enumerate(sizes):
        page = Page(f"{name}_{number}" if number else name, np.zeros((height, width, 4), np.uint8))
        page.companions = {companion: np.zeros_like(page.pixels) for companion in companions}
        pages.append(page)
    return pages


def _groups(names: Sequence[str], together: Sequence[Sequence[str]]) -> dict[str, str]:
    """Map each name to one name of its group. Lists in `together` that share a name form one group."""
    if all(len(members) == 1 for members in together):  # This avoids the slow import.
        return {name: name for name in names}
    from networkx.utils import UnionFind

    groups: UnionFind[str] = UnionFind()
    for members in together:
        groups.union(*members)
    return {name: groups[name] for name in names}


def _power_of_two_above(side: int) -> int:
    return 1 << (side - 1).bit_length()


class _Shelf(NamedTuple):
    top: int
    height: int
    next_x: int


@dataclass
class _Layout:
    """The rectangles of one page, which stand side by side on shelves."""

    limit: Size
    gap: int
    open_shelves: list[_Shelf] = field(default_factory=list)  # The shelves that have room left.
    places: dict[int, tuple[int, int]] = field(default_factory=dict)  # Each rectangle's top left corner, by index.
    width: int = 0
    height: int = 0

    def add_all(self, indexes: Iterable[int], sizes: Sequence[Size], narrowest: int) -> bool:
        """Add all of these rectangles and return True, or add none of them."""
        trial = replace(self, open_shelves=list(self.open_shelves), places={})
        if not all(trial._add(index, *sizes[index], narrowest) for index in indexes):
            return False
        self.open_shelves = trial.open_shelves
        self.width, self.height = trial.width, trial.height
        self.places |= trial.places
        return True

    def _add(self, index: int, width: int, height: int, narrowest: int) -> bool:
        """Put a rectangle on the first shelf with room, or on a new shelf. Return whether the page had room."""
        max_width, max_height = self.limit
        shelves = self.open_shelves
        fitting = (shelf for shelf in shelves if height <= shelf.height and shelf.next_x + width <= max_width)
        shelf = next(fitting, None)
        if shelf is None:
            top = self.height + self.gap if self.height else 0
            if top + height > max_height or width > max_width:
                return False
            shelf = _Shelf(top, height, 0)
            shelves.append(shelf)
            self.height = top + height
        self.places[index] = (shelf.next_x, shelf.top)
        self.width = max(self.width, shelf.next_x + width)
        next_x = shelf.next_x + width + self.gap
        if next_x + narrowest <= max_width:
            shelves[shelves.index(shelf)] = _Shelf(shelf.top, shelf.height, next_x)
        else:  # Not even the narrowest rectangle fits on this shelf any more.
            shelves.remove(shelf)
        return True

    def size(self, power_of_two: bool) -> Size:
        if power_of_two:
            return _power_of_two_above(self.width), _power_of_two_above(self.height)
        return self.width, self.height


def _tallest_first(indexes: Iterable[int], sizes: Sequence[Size]) -> list[int]:
    return sorted(indexes, key=lambda index: (-sizes[index][1], index))


def _smallest_layout(indexes: Iterable[int], sizes: Sequence[Size], narrowest: int, packing: Packing) -> _Layout | None:
    """Try these rectangles on pages of several widths. Return the smallest layout, or None if no page holds them."""
    order = _tallest_first(indexes, sizes)
    gap = packing.padding
    max_width, max_height = packing.limit
    area = sum((sizes[index][0] + gap) * (sizes[index][1] + gap) for index in order)
    widest = max(sizes[index][0] for index in order)
    widths = {max(widest, math.ceil(math.sqrt(area) * factor)) for factor in _WIDTHS}
    if packing.power_of_two:
        widths = {_power_of_two_above(width) for width in widths}
    widths = {min(width, max_width) for width in widths}
    complete = []
    for width in sorted(widths):
        layout = _Layout((width, max_height), gap)
        if layout.add_all(order, sizes, narrowest):
            complete.append(layout)
    if complete:
        return min(complete, key=lambda layout: math.prod(layout.size(packing.power_of_two)))
    full_width = _Layout(packing.limit, gap)
    return full_width if full_width.add_all(order, sizes, narrowest) else None


def _lay_out(sizes: Sequence[Size], groups: Sequence[Sequence[int]], packing: Packing) -> list[_Layout]:
    """Return the layout of each page. The rectangles of one group share a page, if one page can hold them."""
    narrowest = min(width for width, _ in sizes)
    if single_page := _smallest_layout(range(len(sizes)), sizes, narrowest, packing):
        return [single_page]
    pages: list[_Layout] = []

    def add_to_one_page(indexes: list[int]) -> bool:
        if any(page.add_all(indexes, sizes, narrowest) for page in pages):
            return True
        new_page = _Layout(packing.limit, packing.padding)
        fits = new_page.add_all(indexes, sizes, narrowest)
        if fits:
            pages.append(new_page)
        return fits

    sorted_groups = [_tallest_first(group, sizes) for group in groups]
    sorted_groups.sort(key=lambda group: sizes[group[0]][1], reverse=True)  # By the height of their tallest.
    for group in sorted_groups:
        if not add_to_one_page(group):
            for index in group:
                add_to_one_page([index])
    return [_smallest_layout(page.places, sizes, narrowest, packing) or page for page in pages]
