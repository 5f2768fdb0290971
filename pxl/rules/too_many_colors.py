from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil

import numpy as np

from pxl.color.pixels import Size, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, counted, xy
from pxl.geometry.mask import Box, Mask
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_MOST_LISTED = 4
_MOST_TILES = 20


@rule("artwork")
def too_many_colors(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """An image, a cell or a tile has more colours than the project allows.

    In `[artwork]`, `max_colors` is the limit for the whole file, `max_cell_colors` for each cell or frame,
    and `max_tile_colors` for each tile. Tiles are 8x8, or as `tile` says: a Game Boy has four colours to
    one. Transparent is not counted. The finding shows the least used colours.
    """
    if required.max_colors:
        yield from _check_color_count("this image", image.pictures, required.max_colors)
    if required.max_cell_colors:
        for cell in image.cells:
            yield from _check_color_count("this sprite", [cell], required.max_cell_colors)
    if limit := required.max_tile_colors:
        tiles = (tile for cell in image.cells for tile in _tiles_over_limit(cell, required.tile, limit))
        for tile in islice(tiles, _MOST_TILES):
            yield from _check_color_count(f"the tile at {xy(tile.origin)}", [tile], limit)
        rest = sum(1 for _ in tiles)  # The loop above has used up the first tiles.
        if rest:
            message = f"the limit of {counted(limit, 'colour')} is passed in {counted(rest, 'more tile')}"
            yield Finding("too_many_colors", image.span, message, "is the art in line with the tiles?", about=(rest,))


def _check_color_count(what: str, bitmaps: Sequence[Bitmap], limit: int) -> Iterator[Finding]:
    counts: Counter[int] = Counter()
    for bitmap in bitmaps:
        counts.update(bitmap.color_counts)
    if len(counts) <= limit:
        return
    over_limit = counts.most_common()[limit:]
    rarest = [color for color, _ in reversed(over_limit)]
    reported = next(bitmap for bitmap in bitmaps if rarest[0] in bitmap.color_counts)  # It has the rarest colour.
    names = ", ".join(to_hex(unpacked(color)) for color in rarest[:_MOST_LISTED])
    message = f"{what} has {counted(len(counts), 'colour')}, and may have {limit}"
    advice = f"merge {len(rarest):,} into the others; the least used: {names}"
    yield reported.finding("too_many_colors", Mask.of(np.isin(reported.colors, rarest)), message, advice)


def _tiles_over_limit(cell: Bitmap, tile_size: Size, limit: int) -> Iterator[Bitmap]:
    """The tiles with too many colours. A sheet has thousands of tiles, so all are counted at once."""
    cell_width, cell_height = cell.size
    tile_width, tile_height = tile_size
    tile_width, tile_height = min(tile_width, cell_width), min(tile_height, cell_height)
    rows, columns = ceil(cell_height / tile_height), ceil(cell_width / tile_width)
    padded = np.pad(cell.colors, ((0, rows * tile_height - cell_height), (0, columns * tile_width - cell_width)))
    # `tiles[row, column]` is a flat array of that tile's pixels.
    tiles = padded.reshape(rows, tile_height, columns, tile_width).swapaxes(1, 2).reshape(rows, columns, -1)
    # In a sorted tile, each change of value is one more colour. The 0 that is put in front makes the first colour a
    # change too, unless it is transparent, which is 0 and must not be counted.
    changes = np.diff(np.sort(tiles), prepend=np.uint32(0))
    counts = np.count_nonzero(changes, axis=-1)
    for row, column in np.argwhere(counts > limit).tolist():
        yield cell.cut(Box(0, 0, tile_width, tile_height).moved(column * tile_width, row * tile_height))
