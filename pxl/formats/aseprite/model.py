"""What an Aseprite file holds, with its pixels still packed."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pxl.diagnostics import Point
from pxl.geometry.mask import Box
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Pixels

FILE_MARK, FRAME_MARK = 0xA5E0, 0xF1FA
LAYER, CEL, TAGS, PALETTE, USER_DATA, SLICE, TILESET = 0x2004, 0x2005, 0x2018, 0x2019, 0x2020, 0x2022, 0x2023
OLD_PALETTE, OLDEST_PALETTE, CEL_EXTRA, COLOR_PROFILE = 0x0004, 0x0011, 0x2006, 0x2007
# Aseprite keeps pivots and borders only in slices. Those that pxl adds to carry them are not boxes.
ORIGIN_SLICE, BORDERS_SLICE = "sprite origin", "sprite borders"


@dataclass(eq=False)
class Layer:
    index: int
    place: int  # What a z-index counts from: among its siblings if groups are composed, or else among all layers.
    name: str
    path: str  # Its name after those of its groups, as `weapons/sword`.
    shows: bool
    is_left_out: bool  # By a choice of layers, and not only for being hidden in the file.
    is_reference: bool
    is_background: bool
    is_group: bool
    blend: int
    opacity: int
    tileset: int | None
    parent: "Layer | None"


class Bitmap(NamedTuple):
    """Pixels or, in a tilemap, tiles."""

    width: int
    height: int
    data: memoryview
    is_packed: bool = True
    tile_bytes: int = 0
    # The bits of a tile that hold its number, and its flips in x, in y and about the diagonal.
    tile_masks: tuple[int, ...] = ()


class Cel(NamedTuple):
    x: int
    y: int
    opacity: int
    z: int
    content: Bitmap | int  # A number links to that frame's cel.


class Tileset(NamedTuple):
    name: str
    tiles: int
    width: int
    height: int
    data: memoryview | None  # None if the tiles are in another file.
    zero_is_empty: bool


class SliceKey(NamedTuple):
    frame: int
    box: tuple[int, int, int, int]
    pivot: Point | None
    center: Box | None  # Of a nine-patch, on the canvas.


@dataclass(eq=False)
class StoredFrame:
    duration: int
    palette: Pixels
    cels: dict[int, Cel] = field(default_factory=dict)  # By layer.
    events: dict[int, str] = field(default_factory=dict)  # The text of each cel's user data, by layer.
    chunks: list[tuple[int, memoryview]] = field(default_factory=list)  # The kind and the body of each.


@dataclass(eq=False)
class Sprite:
    width: int
    height: int
    pixel_bytes: int  # 4 for RGBA, 2 for grey, 1 for indexed.
    transparent_index: int
    has_layer_opacity: bool
    composes_groups: bool
    has_layer_ids: bool
    pixel_ratio: tuple[int, int]
    palette_size: int = 0
    has_plain_palette: bool = True  # One for all frames, of up to 256 entries without names.
    unread: dict[str, None] = field(default_factory=dict)  # What the chunks hold that is in no other field.
    text: str = ""  # The sprite's own user data.
    layers: list[Layer] = field(default_factory=list)
    frames: list[StoredFrame] = field(default_factory=list)
    tilesets: dict[int, Tileset] = field(default_factory=dict)
    tags: dict[str, Tag] = field(default_factory=dict)
    slices: dict[str, list[SliceKey]] = field(default_factory=dict)
