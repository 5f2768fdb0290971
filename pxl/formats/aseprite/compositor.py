"""From an Aseprite file to a Picture: each frame's cels laid over one another."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pxl import limits
from pxl.color.pixels import as_colors, packed
from pxl.diagnostics import Point, PxlError, listed, quoted
from pxl.formats.aseprite.blending import MODES, blended, times
from pxl.formats.aseprite.chunks import read_sprite
from pxl.formats.aseprite.model import BORDERS_SLICE, ORIGIN_SLICE, Bitmap, Cel, Layer, Sprite, Tileset
from pxl.formats.binary import Cursor, damaged, inflated
from pxl.formats.picture import Picture
from pxl.geometry.mask import Box, Mask
from pxl.semantics.drawing import Borders, Pixels
from pxl.semantics.evidence import Evidence
from pxl.semantics.metadata import AS_SAVED, LayerChoice, Metadata

_UNNAMED = re.compile(r"(?:(?:Layer|Tilemap|Group) ?\d*)?")
_BAND = 128  # Rows blended at a time, which bounds the memory that it takes.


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


def read_aseprite(data: bytes, choice: LayerChoice = AS_SAVED) -> Picture:
    sprite = read_sprite(data, choice)
    frames, evidence = zip(*map(_Flattener(sprite).flatten, range(len(sprite.frames))))
    origins, boxes, borders = zip(*(_slices_at(sprite, index) for index in range(len(frames))))
    if not sprite.slices:
        origins = boxes = borders = ()
    durations = [frame.duration for frame in sprite.frames] if len(frames) > 1 else []
    return Picture(frames, durations, True, sprite.tags, origins, boxes, evidence, borders, _metadata(sprite, choice))


def _slices_at(sprite: Sprite, frame: int) -> tuple[Point | None, dict[str, tuple[int, int, int, int]], Borders | None]:
    """The first pivot, each slice's (x, y, width, height), and the first nine-patch. A key holds until the next."""
    origin, boxes, borders = None, {}, None
    for name, keys in sprite.slices.items():
        key = next((key for key in reversed(keys) if key.frame <= frame), None)
        if key and key.box[2] and key.box[3]:
            if name not in (ORIGIN_SLICE, BORDERS_SLICE):
                boxes[name] = key.box
            origin = origin or key.pivot
            if key.center and not borders:
                center = key.center & Box(0, 0, sprite.width, sprite.height)
                sides = center.left, sprite.width - center.right, center.top, sprite.height - center.bottom
                borders = None if center.is_empty else Borders(*sides)
    return origin, boxes, borders


def _metadata(sprite: Sprite, choice: LayerChoice) -> Metadata:
    palette = sprite.frames[0].palette[: sprite.palette_size].copy()
    if sprite.pixel_bytes == 1 and not any(layer.is_background and layer.shows for layer in sprite.layers):
        palette[sprite.transparent_index :][:1, 3] = 0
    return Metadata(
        mode={1: "P", 2: "LA", 4: "RGBA"}[sprite.pixel_bytes],
        palette=as_colors(palette),
        text={"Comment": sprite.text} if sprite.text else {},
        pixel_ratio=sprite.pixel_ratio,
        unread=list(_unread(sprite)),
        layers=[layer.name for layer in sprite.layers if layer.shows],
        layer_choice=choice,
        events=[list(frame.events.values()) for frame in sprite.frames],
    )


def _unread(sprite: Sprite) -> Iterator[str]:
    """What the file holds that its Picture does not."""
    cels = [(sprite.layers[index], cel) for frame in sprite.frames for index, cel in frame.cels.items()]
    if hidden := dict.fromkeys(layer.name for layer, _ in cels if not (layer.shows or layer.is_left_out)):
        yield f"the hidden layers {listed(hidden)}"
    canvas = Box(0, 0, sprite.width, sprite.height)
    bitmaps = [(cel, cel.content) for layer, cel in cels if layer.shows and isinstance(cel.content, Bitmap)]
    if not all(canvas.holds(Box(0, 0, bitmap.width, bitmap.height).moved(cel.x, cel.y)) for cel, bitmap in bitmaps):
        yield "what lies outside the canvas"
    if sprite.tilesets:
        yield "the tilesets"
    if sprite.tags and len(sprite.frames) == 1:
        yield f"the tags {listed(sprite.tags)}"
    if sum(any(key.pivot for key in keys) for keys in sprite.slices.values()) > 1:
        yield "the pivots of all slices but the first"
    if sum(any(key.center for key in keys) for keys in sprite.slices.values()) > 1:
        yield "the borders of all nine-patch slices but the first"
    if not sprite.has_plain_palette:
        yield "the palette's names, changes, or entries past 256"
    yield from sprite.unread


class _Canvas:
    def __init__(self, box: Box) -> None:
        self.pixels = np.zeros((box.height, box.width, 4), np.uint8)
        self.under = np.zeros_like(self.pixels)
        self.names = np.zeros((box.height, box.width), np.uint16)  # Of the topmost layer, numbered from 1.


class _Flattener:
    def __init__(self, sprite: Sprite) -> None:
        self.sprite = sprite
        self.cels = CelReader(sprite)

    def flatten(self, frame: int) -> tuple[Pixels, Evidence]:
        # What is drawn straight onto the canvas (None), and onto each group that is composed by itself.
        members: dict[Layer | None, set[Layer]] = {None: set()}
        for index in self.sprite.frames[frame].cels:
            layer = self.sprite.layers[index] if self.sprite.layers[index].shows else None
            while layer:
                group = layer.parent if self.sprite.composes_groups else None
                members.setdefault(group, set()).add(layer)
                layer = group
        names: dict[str, tuple[int, Box]] = {}
        canvas = self._compose(None, members, frame, names)
        masks = {name: Mask.of(canvas.names[box.slices] == n, *box[:2]) for name, (n, box) in names.items()}
        layers = {name: mask for name, mask in masks.items() if mask}
        return canvas.pixels, Evidence(layers, canvas.under if canvas.under.any() else None)

    def _compose(
        self,
        group: Layer | None,
        members: dict[Layer | None, set[Layer]],
        frame: int,
        names: dict[str, tuple[int, Box]],
    ) -> _Canvas:
        whole, cels = self.cels.canvas, self.sprite.frames[frame].cels
        # Groups within groups are all held at once, so those count for more than a layer.
        if group:
            self.cels.spend(whole.width * whole.height * (4 if group.parent else 1))
        canvas = _Canvas(whole)

        def order(layer: Layer) -> tuple[int, int]:
            z = 0 if layer.is_group else cels[layer.index].z
            return (-(1 << 20) if layer.is_background else layer.place + z), z

        for layer in sorted(members[group], key=order):
            if layer.is_group:
                inner, mode = self._compose(layer, members, frame, names), _mode(layer, self.sprite)
                under = canvas.pixels.copy()
                _paint(under, inner.under, layer.opacity, mode)
                shows = _paint(canvas.pixels, inner.pixels, layer.opacity, mode)
                canvas.under[shows], canvas.names[shows] = under[shows], inner.names[shows]
            elif cel := self.cels.read(layer, frame):
                pixels, box, opacity = cel
                number, known = names.get(name := layer_name(layer), (len(names) + 1, box))
                names[name] = number, known | box
                self.cels.spend((known | box).width * (known | box).height // 8)
                under = canvas.pixels[box.slices].copy()
                mode = _mode(layer, self.sprite)
                shows = _paint(canvas.pixels[box.slices], pixels, times(opacity, layer.opacity), mode)
                np.copyto(packed(canvas.under)[box.slices], packed(under), where=shows)
                canvas.names[box.slices][shows] = min(number, 0xFFFF)
        return canvas


def layer_name(layer: Layer) -> str:
    """A layer still called "Layer 3" goes by the name of its group."""
    named: Layer | None = layer
    while named and _UNNAMED.fullmatch(named.name):
        named = named.parent
    return (named or layer).name


def _mode(layer: Layer, sprite: Sprite) -> str:
    if layer.blend >= len(MODES):
        message = f"layer {quoted(layer.name)} has the blend mode number {layer.blend}, which pxl does not draw"
        raise PxlError(message, "merge it down or hide it, or export a PNG", rule="unreadable_file")
    mode = MODES[layer.blend]
    if sprite.pixel_bytes == 1:
        return "replace"
    return "normal" if sprite.pixel_bytes == 2 and mode in ("hue", "saturation", "color", "luminosity") else mode


def _paint(canvas: Pixels, source: Pixels, opacity: int, mode: str) -> NDArray[np.bool_]:
    """Lay `source` on `canvas`, and tell where it shows."""
    alpha = source[..., 3] if opacity == 255 else times(source[..., 3].astype(np.uint16), opacity)
    shows: NDArray[np.bool_] = alpha > 0
    covers = shows if mode == "replace" else (alpha == 255) & (mode == "normal")
    np.copyto(packed(canvas), packed(source), where=covers)
    mixes = shows & ~covers
    for top in range(0, len(canvas) if mixes.any() else 0, _BAND):
        rows = slice(top, top + _BAND)
        where = mixes[rows]
        canvas[rows][where] = blended(canvas[rows][where], source[rows][where], alpha[rows][where], mode)
    return shows
