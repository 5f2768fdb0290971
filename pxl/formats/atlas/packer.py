"""Packing sprites onto the pages of an atlas: tallest first, each on the first shelf that has room."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import Pixels, Size
from pxl.diagnostics import Point, PxlError, quoted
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
        if self.power_of_two:  # Each side is rounded down to a power of two.
            return 2 ** (width.bit_length() - 1), 2 ** (height.bit_length() - 1)
        return width, height

    def kept(self, sprite: Sprite) -> Box:
        """Return the part of a sprite that goes on the page."""
        # A nine-slice is never trimmed, because engines measure its borders from the edges of what is on the page.
        if self.trim and not sprite.borders:
            # Pixels that are clear in the art but coloured in a variant must be kept. The INDEX companion has them.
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


class _Slot(NamedTuple):
    """A rectangle to place on a page. Equal sprites share one."""

    number: int
    width: int
    height: int


def pack(name: str, sprites: Sequence[Sprite], clips: Sequence[Clip], packing: Packing) -> Atlas:
    """Pack the sprites onto pages called `name`, `name_1`, and so on. Equal sprites share a rectangle."""
    for sprite in sprites:
        if reason := packing.misfit(sprite):
            raise PxlError(reason)
    items = [_item(sprite, packing) for sprite in sprites]
    animations = [clip.frames for clip in clips]  # Each is a list of sprites' names.
    names_by_content: dict[object, list[str]] = {}
    for item in items:
        names_by_content.setdefault(item.content, []).append(item.sprite.name)
    together = [*animations, *names_by_content.values()]
    atlas = Atlas(name, _pages(name, items, together, packing), clips)
    for frames in animations:
        page_numbers = {atlas.frames[frame].page for frame in frames}
        if len(page_numbers) > 1:
            # An animation was split over pages. Pack again, and let equal sprites share only within an animation.
            return Atlas(name, _pages(name, items, animations, packing), clips)
    return atlas


def _item(sprite: Sprite, packing: Packing) -> _Item:
    box = packing.kept(sprite)
    companions = tuple((name, pixels[box.slices].tobytes()) for name, pixels in sprite.companions.items())
    # The extruded ring is transparent on a side that was trimmed, so sprites must also agree in those sides.
    untrimmed = Box(0, 0, *sprite.size)
    trimmed_sides = tuple(edge != full_edge for edge, full_edge in zip(box, untrimmed)) if packing.extrude else ()
    content = (box.width, sprite.pixels[box.slices].tobytes(), companions, trimmed_sides)
    return _Item(sprite, box, content)


def _with_ring(pixels: Pixels, box: Box, ring: int) -> Pixels:
    """Return the pixels in `box` and a ring around them. Beyond the picture's edge, the ring repeats that edge."""
    padded = np.pad(pixels, ((ring, ring), (ring, ring), (0, 0)), "edge") if ring else pixels
    # Padding has moved the picture by `ring`, so the ring begins at the box's old top and left.
    return padded[box.top : box.bottom + 2 * ring, box.left : box.right + 2 * ring]


def _pages(name: str, items: Sequence[_Item], together: Sequence[Sequence[str]], packing: Packing) -> list[Page]:
    """Pack the items. Each list of names in `together` is kept on one page, where its equal sprites share a slot."""
    group_of = _groups([item.sprite.name for item in items], together)
    groups: dict[str, dict[object, _Slot]] = {}  # Each group has a slot for each distinct content.
    item_slots = []
    for number, item in enumerate(items):
        group = groups.setdefault(group_of[item.sprite.name], {})
        new_slot = _Slot(number, *packing.cell(item.box))
        item_slots.append(group.setdefault(item.content, new_slot))  # An earlier slot with equal content is reused.
    layouts = _lay_out([group.values() for group in groups.values()], packing)
    pages = _blank_pages(name, [layout.size(packing.power_of_two) for layout in layouts], items)
    page_number_of = {slot: number for number, layout in enumerate(layouts) for slot in layout.corners}
    ring = packing.extrude
    for (sprite, box, _), slot in zip(items, item_slots):
        number = page_number_of[slot]
        page = pages[number]
        x, y = layouts[number].corners[slot]
        cell = Box(x, y, x + slot.width, y + slot.height)
        page.pixels[cell.slices] = _with_ring(sprite.pixels, box, ring)
        for companion, pixels in sprite.companions.items():
            page.companions[companion][cell.slices] = _with_ring(pixels, box, ring)
        page.frames[sprite.name] = Placed(sprite, number, x + ring, y + ring, box.width, box.height, box.left, box.top)
    return pages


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
    if all(len(members) == 1 for members in together):  # Nothing is joined, so networkx's slow import is not needed.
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
    """The slots of one page, which stand side by side on shelves."""

    limit: Size
    gap: int
    narrowest: int  # The width of the narrowest slot that may be added.
    open_shelves: list[_Shelf] = field(default_factory=list)  # The shelves that have room left.
    corners: dict[_Slot, Point] = field(default_factory=dict)  # Each slot's top left corner.
    width: int = 0
    height: int = 0

    def add_all(self, slots: Iterable[_Slot]) -> bool:
        """Add all of these slots and return True, or add none of them."""
        trial = replace(self, open_shelves=list(self.open_shelves), corners={})
        if not all(trial._add(slot) for slot in slots):
            return False
        self.open_shelves = trial.open_shelves
        self.width, self.height = trial.width, trial.height
        self.corners |= trial.corners
        return True

    def _add(self, slot: _Slot) -> bool:
        """Put a slot on the first shelf with room, or on a new shelf. Return whether the page had room."""
        width, height = slot.width, slot.height
        max_width, max_height = self.limit
        shelves = self.open_shelves
        fitting = (shelf for shelf in shelves if height <= shelf.height and shelf.next_x + width <= max_width)
        shelf = next(fitting, None)
        if shelf is None:
            top = self.height + self.gap if self.height else 0
            if top + height > max_height or width > max_width:
                return False
            shelf = _Shelf(top, height, next_x=0)
            shelves.append(shelf)
            self.height = top + height
        self.corners[slot] = (shelf.next_x, shelf.top)
        self.width = max(self.width, shelf.next_x + width)
        next_x = shelf.next_x + width + self.gap
        if next_x + self.narrowest <= max_width:
            shelves[shelves.index(shelf)] = _Shelf(shelf.top, shelf.height, next_x)
        else:  # Not even the narrowest rectangle fits on this shelf any more.
            shelves.remove(shelf)
        return True

    def size(self, power_of_two: bool) -> Size:
        if power_of_two:
            return _power_of_two_above(self.width), _power_of_two_above(self.height)
        return self.width, self.height


def _tallest_first(slots: Iterable[_Slot]) -> list[_Slot]:
    return sorted(slots, key=lambda slot: (-slot.height, slot.number))


def _smallest_layout(slots: Iterable[_Slot], packing: Packing) -> _Layout | None:
    """Try these slots on pages of several widths. Return the smallest layout, or None if no page holds them."""
    slots = _tallest_first(slots)
    gap = packing.padding
    max_width, max_height = packing.limit
    area = sum((slot.width + gap) * (slot.height + gap) for slot in slots)
    narrowest = min(slot.width for slot in slots)
    widest = max(slot.width for slot in slots)
    widths = {max(widest, math.ceil(math.sqrt(area) * factor)) for factor in _WIDTHS}
    if packing.power_of_two:
        widths = {_power_of_two_above(width) for width in widths}
    widths = {min(width, max_width) for width in widths}
    layouts = [_Layout((width, max_height), gap, narrowest) for width in sorted(widths)]
    complete = [layout for layout in layouts if layout.add_all(slots)]  # This fills each layout that has room.
    if complete:
        return min(complete, key=lambda layout: math.prod(layout.size(packing.power_of_two)))
    full_width = _Layout(packing.limit, gap, narrowest)  # The widths that were tried may all be less than the limit.
    return full_width if full_width.add_all(slots) else None


def _lay_out(groups: Sequence[Iterable[_Slot]], packing: Packing) -> list[_Layout]:
    """Return the layout of each page. The slots of one group share a page, if one page can hold them."""
    all_slots = [slot for group in groups for slot in group]
    if single_page := _smallest_layout(all_slots, packing):
        return [single_page]
    narrowest = min(slot.width for slot in all_slots)
    pages: list[_Layout] = []

    def add_to_one_page(slots: list[_Slot]) -> bool:
        if any(page.add_all(slots) for page in pages):  # The first page that has room takes them.
            return True
        new_page = _Layout(packing.limit, packing.padding, narrowest)
        fits = new_page.add_all(slots)
        if fits:
            pages.append(new_page)
        return fits

    for group in sorted(groups, key=lambda group: max(slot.height for slot in group), reverse=True):
        slots = _tallest_first(group)
        if not add_to_one_page(slots):  # No page holds the whole group, so it is split.
            for slot in slots:
                add_to_one_page([slot])
    # Now that each page's slots are known, lay them out again, which usually makes the page smaller.
    return [_smallest_layout(page.corners.keys(), packing) or page for page in pages]
