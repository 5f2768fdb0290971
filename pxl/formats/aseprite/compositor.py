"""Turning an Aseprite file into a Picture, by drawing each frame's cels over one another."""

import math
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import as_colors, packed
from pxl.diagnostics import Point, PxlError, listed, quoted
from pxl.formats.aseprite import model
from pxl.formats.aseprite.blending import MODES, blended, multiply
from pxl.formats.aseprite.chunks import read_sprite
from pxl.formats.aseprite.model import GREY, INDEXED, RGBA, Bitmap, Cel, Layer, Sprite, Tileset
from pxl.formats.binary import Cursor, damaged, inflated
from pxl.formats.picture import Picture
from pxl.geometry.mask import Box, Mask
from pxl.semantics.drawing import Borders, Pixels
from pxl.semantics.evidence import Evidence
from pxl.semantics.metadata import AS_SAVED, LayerChoice, Metadata

_UNNAMED = re.compile(r"(?:(?:Layer|Tilemap|Group) ?\d*)?")
_BAND = 128  # Pixels are worked on in bands of this many rows, which bounds the memory that is needed.
# The work of flattening is limited. Its unit is drawing one pixel of a cel, and these are the costs of other steps.
_WORK_PER_CEL, _WORK_PER_TILED_PIXEL, _NESTED_GROUP_FACTOR = 2000, 4, 4
_MASK_PIXELS_PER_WORK = 8  # Recording which layer is on top costs an eighth as much as drawing.
_EMPTY_TILE = 0xFFFFFFFF  # Old files mark an empty tile with this, and newer files with 0.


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

    def count_work(self, pixels: int) -> None:
        self.work += pixels + _WORK_PER_CEL
        _check_work(self.work)

    def _least_work(self) -> int:
        """Estimate the work from the cels' sizes, so that a file which is plainly too large is refused at once."""
        pixels = 0
        for frame in self.sprite.frames:
            for index, cel in frame.cels.items():
                if self.sprite.layers[index].shows and isinstance(cel.content, Bitmap):
                    box = cel.box(cel.content.width, cel.content.height) & self.canvas
                    pixels += 0 if box.is_empty else box.width * box.height
        return pixels + pixels // _MASK_PIXELS_PER_WORK  # The second term is for recording which layer is on top.

    def read(self, layer: Layer, frame: int) -> tuple[Pixels, Box, int] | None:
        """Return the pixels of a cel that are on the canvas, their box and their opacity, or None if there are none."""
        cel, bitmap = self._linked_original(layer, frame)
        tileset = self._tileset(layer) if bitmap.is_tilemap else None
        tile_width, tile_height = (tileset.width, tileset.height) if tileset else (1, 1)
        box = cel.box(bitmap.width * tile_width, bitmap.height * tile_height) & self.canvas
        if box.is_empty:
            return None
        part = box.moved(-cel.x, -cel.y)  # This is the same box in the cel's own coordinates.
        opacity = 255 if self.sprite.is_indexed else cel.opacity  # Aseprite exports an indexed sprite without blending.
        if tileset:
            return self._tiled(bitmap, tileset, layer, frame, part), box, opacity
        values = self.unpacked(bitmap)
        return self.colored(values[part.slices], layer.is_background, frame), box, opacity

    def _linked_original(self, layer: Layer, frame: int) -> tuple[Cel, Bitmap]:
        """Follow links to the cel that has the pixels. Linked cels share its position and opacity too."""
        cel: Cel | None = self.sprite.frames[frame].cels[layer.index]
        while cel and isinstance(cel.content, int):  # A linked cel holds the number of a frame in place of pixels.
            self.count_work(pixels=0)  # Even following a link counts, as a chain of links can be long.
            linked_frame = cel.content  # A link must lead to an earlier frame, or links could form a circle.
            cel = self.sprite.frames[linked_frame].cels.get(layer.index) if linked_frame < frame else None
            frame = linked_frame
        if cel is None or isinstance(cel.content, int):
            raise damaged(f"a cel of layer {quoted(layer.name)} is linked to one that is not there")
        return cel, cel.content

    def unpacked(self, bitmap: Bitmap) -> Pixels:
        """Return the stored bytes of each pixel or tile, by row and column."""
        depth = bitmap.tile_bytes or self.sprite.mode  # A colour mode's value is the number of bytes in a pixel.
        count = bitmap.width * bitmap.height
        if count > limits.IMAGE_SIDE**2:  # Only the area is limited, as a tileset is one very tall column.
            limits.check_size("a cel or tileset", bitmap.width, bitmap.height, limits.IMAGE_SIDE)
        self.count_work(count)
        raw = inflated(bitmap.data, count * depth) if bitmap.is_packed else Cursor(bitmap.data).take(count * depth)
        return np.frombuffer(raw, np.uint8).reshape(bitmap.height, bitmap.width, depth)

    def colored(self, values: Pixels, is_background: bool, frame: int) -> Pixels:
        """Convert stored pixels to RGBA."""
        if not self.sprite.is_indexed:
            # A grey pixel has two channels. Its value is repeated for red, green and blue, and its alpha follows.
            channel_order = [0, 0, 0, 1] if self.sprite.mode == GREY else [0, 1, 2, 3]
            return values.take(channel_order, axis=-1)
        palette = self.sprite.frames[frame].palette.copy()
        if not is_background:
            palette[self.sprite.transparent_index] = 0
        return palette.take(values[..., 0], axis=0)  # An indexed pixel's one channel is its place in the palette.

    def _tileset(self, layer: Layer) -> Tileset:
        """Return a layer's tileset. On first use its tiles are unpacked, as one column, into `self._tiles`."""
        tileset = None if layer.tileset is None else self.sprite.tilesets.get(layer.tileset)
        if tileset is None:
            raise damaged(f"layer {quoted(layer.name)} has no tileset")
        if layer.tileset not in self._tiles:
            column = tileset.column()
            if column is None:
                message = f"the tileset {quoted(tileset.name)} is kept in another file"
                raise PxlError(message, "convert the tilemap to an ordinary layer", rule="unreadable_file")
            self._tiles[layer.tileset] = self.unpacked(column)
        return tileset

    def _tiled(self, bitmap: Bitmap, tileset: Tileset, layer: Layer, frame: int, part: Box) -> Pixels:
        """Return the RGBA pixels of one part of a tilemap."""
        tile_type = f"<u{bitmap.tile_bytes}"  # Each tile's bytes are read as one little-endian unsigned number.
        grid = self.unpacked(bitmap).view(tile_type).squeeze(axis=-1)
        self.count_work(_WORK_PER_TILED_PIXEL * part.width * part.height)
        pixels = np.zeros((part.height, part.width, 4), np.uint8)
        number_bits, flip_x, flip_y, flip_diagonal = bitmap.tile_masks
        columns, x_in_tile = np.divmod(np.arange(part.left, part.right), tileset.width)
        for top in range(0, part.height, _BAND):
            band = pixels[top : top + _BAND]
            ys = part.top + top + np.arange(len(band))
            rows, y_in_tile = np.divmod(ys[:, None], tileset.height)
            # For each pixel of the band, find its tile, and its position in that tile after the tile's flips.
            tiles = grid[rows, columns].astype(np.uint32)
            x = np.where(tiles & flip_x, tileset.width - 1 - x_in_tile, x_in_tile)
            y = np.where(tiles & flip_y, tileset.height - 1 - y_in_tile, y_in_tile)
            x, y = np.where(tiles & flip_diagonal, (y, x), (x, y))  # A diagonal flip swaps x and y.
            numbers = (tiles & number_bits).astype(np.int64)
            in_empty_tile = (numbers == 0) if tileset.zero_is_empty else (tiles == _EMPTY_TILE)
            shows = ~in_empty_tile & (numbers < tileset.tiles) & (x < tileset.width) & (y < tileset.height)
            y_in_tileset = numbers * tileset.height + y  # The tiles are stored one below the other.
            values = self._tiles[layer.tileset][y_in_tileset[shows], x[shows]]
            band[shows] = self.colored(values, layer.is_background, frame)
        return pixels


def read_aseprite(data: bytes, choice: LayerChoice = AS_SAVED) -> Picture:
    sprite = read_sprite(data, choice)
    cels = CelReader(sprite)
    frame_numbers = range(len(sprite.frames))
    flattened = [_Flattener(cels, number).flatten() for number in frame_numbers]
    frames, evidence = zip(*flattened)
    slices_by_frame = [_slices_at(sprite, number) for number in frame_numbers]
    origins, boxes, borders = zip(*slices_by_frame)
    if not sprite.slices:
        origins = boxes = borders = ()
    durations = [frame.duration for frame in sprite.frames] if len(frames) > 1 else []
    metadata = _metadata(sprite, choice)
    loop = True
    return Picture(frames, durations, loop, sprite.tags, origins, boxes, evidence, borders, metadata)


def _slices_at(sprite: Sprite, frame: int) -> tuple[Point | None, dict[str, tuple[int, int, int, int]], Borders | None]:
    """Return a frame's first pivot, the (x, y, width, height) of each slice, and its first nine-patch's borders."""
    origin = borders = None
    boxes = {}
    for name, keys in sprite.slices.items():
        # Each key is a keyframe, which describes the slice until the next one.
        key = next((key for key in reversed(keys) if key.frame <= frame), None)
        if key is None:
            continue
        _, _, width, height = key.box
        if not width or not height:  # A key of no size hides the slice.
            continue
        if name not in (model.ORIGIN_SLICE, model.BORDERS_SLICE):
            boxes[name] = key.box
        origin = origin or key.pivot
        if key.center and not borders:
            center = key.center & Box(0, 0, sprite.width, sprite.height)
            if not center.is_empty:
                borders = Borders(center.left, sprite.width - center.right, center.top, sprite.height - center.bottom)
    return origin, boxes, borders


def _metadata(sprite: Sprite, choice: LayerChoice) -> Metadata:
    palette = sprite.frames[0].palette[: sprite.palette_size].copy()
    # On a background layer, the transparent index shows its colour like any other.
    has_background = any(layer.is_background and layer.shows for layer in sprite.layers)
    if sprite.is_indexed and not has_background and sprite.transparent_index < len(palette):
        palette[sprite.transparent_index, 3] = 0  # Only its alpha is cleared.
    return Metadata(
        mode={INDEXED: "P", GREY: "LA", RGBA: "RGBA"}[sprite.mode],
        palette=as_colors(palette),
        text={"Comment": sprite.text} if sprite.text else {},
        pixel_ratio=sprite.pixel_ratio,
        unread=list(_unread(sprite)),
        layers=[layer.name for layer in sprite.layers if layer.shows],
        layer_choice=choice,
        events=[list(frame.events.values()) for frame in sprite.frames],
    )


def _unread(sprite: Sprite) -> Iterator[str]:
    """Yield a phrase for each thing that the file holds and its Picture does not."""
    cels = [(sprite.layers[index], cel) for frame in sprite.frames for index, cel in frame.cels.items()]
    hidden_names = [layer.name for layer, _ in cels if not layer.shows and not layer.is_left_out]
    if hidden_names:
        yield f"the hidden layers {listed(dict.fromkeys(hidden_names))}"
    canvas = Box(0, 0, sprite.width, sprite.height)
    bitmaps = [(cel, cel.content) for layer, cel in cels if layer.shows and isinstance(cel.content, Bitmap)]
    if not all(canvas.holds(cel.box(bitmap.width, bitmap.height)) for cel, bitmap in bitmaps):
        yield "what lies outside the canvas"
    if sprite.tilesets:
        yield "the tilesets"
    if sprite.tags and len(sprite.frames) == 1:
        yield f"the tags {listed(sprite.tags)}"
    slices_with_pivots = [keys for keys in sprite.slices.values() if any(key.pivot for key in keys)]
    if len(slices_with_pivots) > 1:
        yield "the pivots of all slices but the first"
    nine_patches = [keys for keys in sprite.slices.values() if any(key.center for key in keys)]
    if len(nine_patches) > 1:
        yield "the borders of all nine-patch slices but the first"
    if not sprite.has_plain_palette:
        yield "the palette's names, changes, or entries past 256"
    yield from sprite.unread


class _Canvas:
    def __init__(self, box: Box) -> None:
        self.pixels = np.zeros((box.height, box.width, 4), np.uint8)
        self.under = np.zeros_like(self.pixels)  # What each pixel would show without its topmost layer.
        self.top_layers = np.zeros((box.height, box.width), np.uint16)  # The topmost layer's name number, or 0.


class _Flattener:
    """Draws the cels of one frame, and records which layer is on top at each pixel."""

    def __init__(self, cels: CelReader, frame: int) -> None:
        self.cels = cels
        self.sprite = cels.sprite
        self.frame = frame
        self.name_numbers: dict[str, int] = {}  # The layers' names are numbered from 1.
        self.name_boxes: dict[str, Box] = {}  # The box around all the cels that were drawn under each name.
        # The layers of each group that is drawn on a canvas of its own. Those of the main canvas are under None.
        self.members: dict[Layer | None, set[Layer]] = {None: set()}
        for index in self.sprite.frames[frame].cels:
            layer = self.sprite.layers[index] if self.sprite.layers[index].shows else None
            while layer:  # The layer joins its group, that group joins the one around it, and so on.
                group = layer.parent if self.sprite.composes_groups else None
                self.members.setdefault(group, set()).add(layer)
                layer = group

    def flatten(self) -> tuple[Pixels, Evidence]:
        canvas = self._compose(group=None)
        masks = {}
        for name, box in self.name_boxes.items():
            on_top = canvas.top_layers[box.slices] == self.name_numbers[name]
            if mask := Mask.of(on_top, box.left, box.top):
                masks[name] = mask
        return canvas.pixels, Evidence(masks, canvas.under if canvas.under.any() else None)

    def _compose(self, group: Layer | None) -> _Canvas:
        """Draw the layers of a group, or of the whole sprite, on a new canvas."""
        box = self.cels.canvas
        if group:
            # The canvases of nested groups are all in memory at once, so they count for more.
            factor = _NESTED_GROUP_FACTOR if group.parent else 1
            self.cels.count_work(box.width * box.height * factor)
        canvas = _Canvas(box)
        for layer in sorted(self.members[group], key=self._drawing_order):
            if layer.is_group:
                self._draw_group(canvas, layer)
            else:
                self._draw_cel(canvas, layer)
        return canvas

    def _drawing_order(self, layer: Layer) -> tuple[float, int]:
        """A cel's z-index moves it up or down by that many layers. On a tie, the lower z-index is drawn first."""
        z = 0 if layer.is_group else self.sprite.frames[self.frame].cels[layer.index].z
        position = -math.inf if layer.is_background else layer.place + z
        return position, z

    def _draw_group(self, canvas: _Canvas, group: Layer) -> None:
        inner = self._compose(group)
        mode = _blend_mode(group, self.sprite)
        under = canvas.pixels.copy()  # This becomes the canvas with the group drawn without its topmost layers.
        _paint(under, inner.under, group.opacity, mode)
        shows = _paint(canvas.pixels, inner.pixels, group.opacity, mode)
        canvas.under[shows] = under[shows]
        canvas.top_layers[shows] = inner.top_layers[shows]

    def _draw_cel(self, canvas: _Canvas, layer: Layer) -> None:
        cel = self.cels.read(layer, self.frame)
        if not cel:
            return
        pixels, box, opacity = cel
        name = layer_name(layer)
        number = self.name_numbers.setdefault(name, len(self.name_numbers) + 1)
        name_box = self.name_boxes.get(name, box) | box  # `|` gives the box around both.
        self.name_boxes[name] = name_box
        self.cels.count_work(name_box.width * name_box.height // _MASK_PIXELS_PER_WORK)
        under = canvas.pixels[box.slices].copy()
        mode = _blend_mode(layer, self.sprite)
        shows = _paint(canvas.pixels[box.slices], pixels, multiply(opacity, layer.opacity), mode)
        np.copyto(packed(canvas.under)[box.slices], packed(under), where=shows)  # Packed pixels are copied faster.
        canvas.top_layers[box.slices][shows] = min(number, np.iinfo(np.uint16).max)  # The array holds 16-bit numbers.


def layer_name(layer: Layer) -> str:
    """Return the layer's name. If that is a default such as "Layer 3", return its nearest named group's name."""
    named: Layer | None = layer
    while named and _UNNAMED.fullmatch(named.name):
        named = named.parent
    return (named or layer).name


def _blend_mode(layer: Layer, sprite: Sprite) -> str:
    if layer.blend >= len(MODES):
        message = f"layer {quoted(layer.name)} has the blend mode number {layer.blend}, which pxl does not draw"
        raise PxlError(message, "merge it down or hide it, or export a PNG", rule="unreadable_file")
    mode = MODES[layer.blend]
    if sprite.is_indexed:
        return "replace"
    needs_color = mode in ("hue", "saturation", "color", "luminosity")
    return "normal" if needs_color and sprite.mode == GREY else mode


def _paint(canvas: Pixels, above: Pixels, opacity: int, mode: str) -> NDArray[np.bool_]:
    """Draw `above` on `canvas`, in place. Return where it is visible."""
    alpha = above[..., 3] if opacity == 255 else multiply(above[..., 3].astype(np.uint16), opacity)
    visible: NDArray[np.bool_] = alpha > 0
    # Pixels that hide the canvas completely are copied, which is much quicker than blending them.
    if mode == "replace":
        covering = visible
    elif mode == "normal":
        covering = alpha == 255
    else:
        covering = np.zeros_like(visible)
    np.copyto(packed(canvas), packed(above), where=covering)
    mixing = visible & ~covering
    if mixing.any():
        for top in range(0, len(canvas), _BAND):
            rows = slice(top, top + _BAND)
            band, where = canvas[rows], mixing[rows]
            band[where] = blended(band[where], above[rows][where], alpha[rows][where], mode)
    return visible
