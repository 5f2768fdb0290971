"""The pixels of an Aseprite cel."""

import numpy as np

from pxl import limits
from pxl.diagnostics import PxlError, quoted
from pxl.formats.aseprite.model import Bitmap, Cel, Layer, Sprite, Tileset
from pxl.formats.binary import Cursor, damaged, inflated
from pxl.geometry.mask import Box
from pxl.semantics.drawing import Pixels


def _check_work(pixels: int) -> None:
    if pixels > limits.LAYER_PIXELS:
        message = f"flattening its layers would touch more than the limit of {limits.LAYER_PIXELS:,} pixels"
        raise limits.exceeded(message, "merge layers, or save it in several parts")


class CelReader:
    def __init__(self, sprite: Sprite) -> None:
        self.sprite = sprite
        self.canvas = Box(0, 0, sprite.width, sprite.height)
        self.work = 0
        self._tiles: dict[int | None, Pixels] = {}
        _check_work(self._least_work())

    def spend(self, pixels: int) -> None:
        self.work += pixels + 2000  # What handling even the smallest cel costs.
        _check_work(self.work)

    def _least_work(self) -> int:
        """From the cels' sizes alone, so that a file which is plainly too large is refused at once."""
        pixels = 0
        for frame in self.sprite.frames:
            for index, cel in frame.cels.items():
                if self.sprite.layers[index].shows and isinstance(bitmap := cel.content, Bitmap):
                    box = Box(0, 0, bitmap.width, bitmap.height).moved(cel.x, cel.y) & self.canvas
                    pixels += 0 if box.is_empty else box.width * box.height
        return pixels + pixels // 8  # Noting which layer is on top adds an eighth.

    def read(self, layer: Layer, frame: int) -> tuple[Pixels, Box, int] | None:
        """The part of a cel that is on the canvas, where it lies, and its opacity."""
        cel, bitmap = self._source(layer, frame)
        tileset = self._tileset(layer) if bitmap.tile_bytes else None
        across, down = (tileset.width, tileset.height) if tileset else (1, 1)
        box = Box(0, 0, bitmap.width * across, bitmap.height * down).moved(cel.x, cel.y) & self.canvas
        if box.is_empty:
            return None
        part = box.moved(-cel.x, -cel.y)
        opacity = 255 if self.sprite.pixel_bytes == 1 else cel.opacity
        if tileset:
            return self._tiled(bitmap, tileset, layer, frame, part), box, opacity
        values = self.unpacked(bitmap, self.sprite.pixel_bytes)
        return self.colored(values[part.slices], layer.is_background, frame), box, opacity

    def _source(self, layer: Layer, frame: int) -> tuple[Cel, Bitmap]:
        """Linked cels share their place and opacity as well as their pixels."""
        cel: Cel | None = self.sprite.frames[frame].cels[layer.index]
        while cel and isinstance(cel.content, int):
            self.spend(0)
            earlier = cel.content
            cel = self.sprite.frames[earlier].cels.get(layer.index) if earlier < frame else None
            frame = earlier
        if cel is None or isinstance(cel.content, int):
            raise damaged(f"a cel of layer {quoted(layer.name)} is linked to one that is not there")
        return cel, cel.content

    def unpacked(self, bitmap: Bitmap, depth: int) -> Pixels:
        count = bitmap.width * bitmap.height
        if count > limits.IMAGE_SIDE**2:
            limits.check_size("a cel or tileset", bitmap.width, bitmap.height, limits.IMAGE_SIDE)
        self.spend(count)
        raw = inflated(bitmap.data, count * depth) if bitmap.is_packed else Cursor(bitmap.data).take(count * depth)
        return np.frombuffer(raw, np.uint8).reshape(bitmap.height, bitmap.width, depth)

    def colored(self, values: Pixels, is_background: bool, frame: int) -> Pixels:
        if self.sprite.pixel_bytes > 1:
            return values.take([0, 1, 2, 3] if self.sprite.pixel_bytes == 4 else [0, 0, 0, 1], -1)
        palette = self.sprite.frames[frame].palette.copy()
        if not is_background:
            palette[self.sprite.transparent_index] = 0
        return palette.take(values[..., 0], 0)

    def _tileset(self, layer: Layer) -> Tileset:
        tileset = None if layer.tileset is None else self.sprite.tilesets.get(layer.tileset)
        if tileset is None:
            raise damaged(f"layer {quoted(layer.name)} has no tileset")
        if layer.tileset not in self._tiles:
            if tileset.data is None:
                message = f"the tileset {quoted(tileset.name)} is kept in another file"
                raise PxlError(message, "convert the tilemap to an ordinary layer", rule="unreadable_file")
            column = Bitmap(tileset.width, tileset.height * tileset.tiles, tileset.data)
            self._tiles[layer.tileset] = self.unpacked(column, self.sprite.pixel_bytes)
        return tileset

    def _tiled(self, bitmap: Bitmap, tileset: Tileset, layer: Layer, frame: int, part: Box) -> Pixels:
        grid = self.unpacked(bitmap, bitmap.tile_bytes).view(f"<u{bitmap.tile_bytes}")[..., 0]
        self.spend(4 * part.width * part.height)
        pixels = np.zeros((part.height, part.width, 4), np.uint8)
        number_bits, flip_x, flip_y, flip_diagonal = bitmap.tile_masks
        columns, across = np.divmod(np.arange(part.left, part.right), tileset.width)
        for top in range(part.top, part.bottom, 256):  # In bands, to keep the index arrays small.
            rows, down = np.divmod(np.arange(top, min(top + 256, part.bottom))[:, None], tileset.height)
            tiles = grid[rows, columns].astype(np.uint32)
            x = np.where(tiles & flip_x, tileset.width - 1 - across, across)
            y = np.where(tiles & flip_y, tileset.height - 1 - down, down)
            x, y = np.where(tiles & flip_diagonal, (y, x), (x, y))
            numbers = (tiles & number_bits).astype(np.int64)
            shows = (numbers < tileset.tiles) & (x < tileset.width) & (y < tileset.height)
            shows &= numbers != 0 if tileset.zero_is_empty else tiles != 0xFFFFFFFF
            values = self._tiles[layer.tileset][(numbers * tileset.height + y)[shows], x[shows]]
            pixels[top - part.top :][:256][shows] = self.colored(values, layer.is_background, frame)
        return pixels
