"""A tileset of Tiled: its grid, its transparent colour, its objects' alignment, and its animated tiles."""

from pathlib import Path
from xml.etree import ElementTree

import msgspec

from pxl import limits
from pxl.color.pixels import Size
from pxl.formats.sheet_data.fields import Length
from pxl.geometry.mask import Box
from pxl.semantics.sheet import Clip, Grid, PackedFrame, SheetData, pivot_point

_ALIGNMENTS = {
    "topleft": (0, 0), "top": (0.5, 0), "topright": (1, 0),
    "left": (0, 0.5), "center": (0.5, 0.5), "right": (1, 0.5),
    "bottomleft": (0, 1), "bottom": (0.5, 1), "bottomright": (1, 1),
}  # fmt: skip


class _Tileset(msgspec.Struct):
    tilewidth: Length
    tileheight: Length
    margin: Length = 0
    spacing: Length = 0
    columns: Length = 0
    objectalignment: str = "unspecified"


class _Step(msgspec.Struct):
    tileid: Length
    duration: Length


def read(text: str, path: Path, size: Size) -> list[SheetData]:
    if "<!ENTITY" in text:  # Entities can expand until they fill the memory.
        raise ValueError("it declares entities, which Tiled never does")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise ValueError(error) from None
    image = root.find("image")
    if image is None:  # The tileset is a collection of separate images.
        return []
    tileset = msgspec.convert(root.attrib, _Tileset, strict=False)
    grid = Grid(tileset.tilewidth, tileset.tileheight, tileset.margin, tileset.spacing)
    if not grid.width or not grid.height:
        raise ValueError("its tiles have no size")
    frames = _frames(grid, size, tileset.objectalignment)
    clips = [_clip(element) for element in root.iterfind("tile") if element.find("animation/frame") is not None]
    # Tiles are numbered row by row, so in an image of another width an animation would show other tiles.
    columns = len({frame.cell.left for frame in frames})
    has_width_changed = tileset.columns and tileset.columns != columns  # A tileset need not state its columns.
    if clips and frames and has_width_changed:
        raise ValueError(f"it was saved for {tileset.columns} columns of tiles, and the image now has {columns}")
    transparent_color = image.get("trans")  # It may be written with or without its "#".
    key = "#" + transparent_color.lstrip("#") if transparent_color else None
    return [SheetData(path, image.get("source", ""), frames, clips, grid, key)]


def _frames(grid: Grid, image_size: Size, alignment: str) -> list[PackedFrame]:
    image_width, image_height = image_size
    lefts = range(grid.margin, image_width - grid.width + 1, grid.width + grid.spacing)
    tops = range(grid.margin, image_height - grid.height + 1, grid.height + grid.spacing)
    if len(lefts) * len(tops) > limits.CELLS:
        raise limits.exceeded(f"this tileset has {len(lefts) * len(tops):,} tiles; the limit is {limits.CELLS:,}")
    tile_size = (grid.width, grid.height)
    tile = Box(0, 0, *tile_size)
    origin = pivot_point(*_ALIGNMENTS[alignment], tile_size) if alignment in _ALIGNMENTS else None
    return [PackedFrame(tile.moved(left, top), tile_size, origin=origin) for top in tops for left in lefts]


def _clip(tile: ElementTree.Element) -> Clip:
    steps = msgspec.convert([frame.attrib for frame in tile.iterfind("animation/frame")], list[_Step], strict=False)
    return Clip("tile" + tile.get("id", ""), [step.tileid for step in steps], [step.duration for step in steps])
