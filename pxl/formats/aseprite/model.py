"""What an Aseprite file holds, with its pixels still compressed."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pxl.diagnostics import Point
from pxl.geometry.mask import Box
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Pixels

FILE_MARK, FRAME_MARK = 0xA5E0, 0xF1FA
LAYER, CEL, TAGS, PALETTE, USER_DATA, SLICE, TILESET = 0x2004, 0x2005, 0x2018, 0x2019, 0x2020, 0x2022, 0x2023
OLD_PALETTE, OLDEST_PALETTE, CEL_EXTRA, COLOR_PROFILE = 0x0004, 0x0011, 0x2006, 0x2007
VISIBLE, EDITABLE, BACKGROUND, REFERENCE = 1, 2, 8, 64  # The flags of a layer.
RAW_CEL, LINKED_CEL, PACKED_CEL, TILEMAP_CEL = range(4)
HAS_LAYER_OPACITY, COMPOSES_GROUPS, HAS_LAYER_IDS = 1, 2, 4  # The flags of the file.
HAS_TEXT, HAS_COLOR, HAS_PROPERTIES = 1, 2, 4  # The flags of user data.
NINE_PATCH, PIVOT = 1, 2  # The flags of a slice.
HEADER_SIZE, FRAME_HEADER_SIZE, CHUNK_HEADER_SIZE = 128, 16, 6
INDEXED, GREY, RGBA = 1, 2, 4  # The colour modes. Each one's value is the number of bytes in its pixels.
# Aseprite stores pivots and borders only in slices, so pxl writes slices with these names. They are not read as boxes.
ORIGIN_SLICE, BORDERS_SLICE = "sprite origin", "sprite borders"


@dataclass(eq=False)
class Layer:
    index: int
    place: int  # The layer's position among its siblings if groups are composed, or else among all layers.
    name: str
    path: str  # The names of the layer's groups and its own, such as `weapons/sword`.
    shows: bool
    is_left_out: bool  # Whether the user's choice of layers excludes this layer.
    is_reference: bool
    is_background: bool
    is_group: bool
    blend: int  # An index into `blending.MODES`, where 0 is "normal".
    opacity: int
    tileset: int | None
    parent: "Layer | None"


class Bitmap(NamedTuple):
    """The stored pixels of a cel, or the stored tile numbers of a tilemap's cel."""

    width: int
    height: int
    data: memoryview
    is_packed: bool = True  # Whether `data` is compressed with zlib.
    tile_bytes: int = 0
    # The bits of a tile that hold its number, and its flips in x, in y and about the diagonal.
    tile_masks: tuple[int, ...] = ()

    @property
    def is_tilemap(self) -> bool:
        return self.tile_bytes > 0


class Cel(NamedTuple):
    x: int
    y: int
    opacity: int
    z: int
    content: Bitmap | int  # For a linked cel, this is the number of the frame whose cel it repeats.

    def box(self, width: int, height: int) -> Box:
        """Return where content of this size lies on the canvas."""
        return Box(self.x, self.y, self.x + width, self.y + height)


class Tileset(NamedTuple):
    name: str
    tiles: int  # How many tiles it has.
    width: int
    height: int
    data: memoryview | None  # None if the tiles are in another file.
    zero_is_empty: bool

    def column(self) -> Bitmap | None:
        """Return the tiles as they are stored, which is one below the other."""
        return None if self.data is None else Bitmap(self.width, self.height * self.tiles, self.data)


class SliceKey(NamedTuple):
    frame: int
    box: tuple[int, int, int, int]
    pivot: Point | None
    center: Box | None  # The centre of a nine-patch, in the coordinates of the canvas.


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
    mode: int  # INDEXED, GREY or RGBA.
    transparent_index: int
    has_layer_opacity: bool
    composes_groups: bool
    has_layer_ids: bool
    pixel_ratio: tuple[int, int]
    palette_size: int = 0
    has_plain_palette: bool = True  # Whether all frames share a palette of up to 256 entries without names.
    unread: dict[str, None] = field(default_factory=dict)  # An ordered set of phrases for what is not read.
    text: str = ""  # The sprite's own user data.
    layers: list[Layer] = field(default_factory=list)
    frames: list[StoredFrame] = field(default_factory=list)
    tilesets: dict[int, Tileset] = field(default_factory=dict)
    tags: dict[str, Tag] = field(default_factory=dict)
    slices: dict[str, list[SliceKey]] = field(default_factory=dict)

    @property
    def is_indexed(self) -> bool:
        return self.mode == INDEXED
