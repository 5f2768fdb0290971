from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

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
def too_many_colors(image: Artwork, wanted: Requirements) -> Iterator[Finding]:
    """An image, a cell or a tile has more colours than the project allows.

    In `[artwork]`, `max_colors` is the limit for the whole file, `max_cell_colors` for each cell or frame,
    and `max_tile_colors` for each tile. Tiles are 8x8, or as `tile` says: a Game Boy has four colours to
    one. Transparent is not counted. The finding shows the least used colours.
    """
    if wanted.max_colors:
        yield from _excess("this image", image.pictures, wanted.max_colors)
    if wanted.max_cell_colors:
        for cell in image.cells:
            yield from _excess("this sprite", [cell], wanted.max_cell_colors)
    if limit := wanted.max_tile_colors:
        tiles = (tile for cell in image.cells for tile in _tiles_over(cell, wanted.tile, limit))
        for tile in islice(tiles, _MOST_TILES):
            yield from _excess(f"the tile at {xy(tile.origin)}", [tile], limit)
        if rest := sum(1 for _ in tiles):
            message = f"the limit of {counted(limit, 'colour')} is passed in {counted(rest, 'more tile')}"
            yield Finding("too_many_colors", image.span, message, "is the art in line with the tiles?", about=(rest,))


def _excess(what: str, parts: Sequence[Bitmap], limit: int) -> Iterator[Finding]:
    counts: Counter[int] = Counter()
    for part in parts:
        counts.update(part.color_counts)
    if len(counts) <= limit:
        return
    rarest = [color for color, _ in counts.most_common()[limit:]][::-1]
    part = next(part for part in parts if rarest[0] in part.color_counts)
    names = ", ".join(to_hex(unpacked(color)) for color in rarest[:_MOST_LISTED])
    message = f"{what} has {counted(len(counts), 'colour')}, and may have {limit}"
    advice = f"merge {len(rarest):,} into the others; the least used: {names}"
    yield part.finding("too_many_colors", Mask.of(np.isin(part.colors, rarest)), message, advice)


def _tiles_over(cell: Bitmap, size: Size, limit: int) -> Iterator[Bitmap]:
    """The tiles with too many colours. A sheet has thousands of tiles, so all are counted at once."""
    width, height = min(size[0], cell.size[0]), min(size[1], cell.size[1])
    colors = np.pad(cell.colors, ((0, -cell.size[1] % height), (0, -cell.size[0] % width)))
    rows, columns = colors.shape[0] // height, colors.shape[1] // width
    tiles = np.sort(colors.reshape(rows, height, columns, width).swapaxes(1, 2).reshape(rows, columns, -1))
    counts = np.count_nonzero(np.diff(tiles, prepend=np.uint32(0)), axis=-1)  # Transparent is 0, and sorts first.
    for row, column in np.argwhere(counts > limit).tolist():
        yield cell.cut(Box(0, 0, width, height).moved(column * width, row * height))
