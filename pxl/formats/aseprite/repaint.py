"""New colours in an Aseprite file, on the artist's own layers."""

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pxl.color.pixels import Colors, Pixels, as_colors, channels, color_counts, packed
from pxl.color.rgba import RGBA
from pxl.formats.aseprite import model, writer
from pxl.formats.aseprite.chunks import read_sprite
from pxl.formats.aseprite.compositor import CelReader, layer_name, read_aseprite
from pxl.formats.aseprite.model import Bitmap, Layer, Sprite
from pxl.formats.indexed import repainted_indexes
from pxl.formats.picture import CannotRepaint, Change
from pxl.geometry.mask import EMPTY, Box, Mask
from pxl.semantics.metadata import Metadata

Swaps = dict[int, int]  # From each packed colour to the one that it becomes.
Bitmaps = dict[tuple[int, int] | int, Pixels]  # By the frame and the layer of a cel, or the number of a tileset.
_CHANNELS = {2: [0, 3], 4: [0, 1, 2, 3]}  # By the bytes of a pixel: grey, and RGBA.
_LAST_LAYER = "recolored"


def repaint_aseprite(data: bytes, change: Change) -> bytes:
    choice = change.before.metadata.layer_choice
    sprite = read_sprite(data, choice)
    swaps = _swaps([packed(frame) for frame in change.before.frames], [packed(frame) for frame in change.after])
    old, new = _recolored(sprite, change, swaps)
    old_palette = sprite.frames[0].palette[: sprite.palette_size]
    if sprite.pixel_bytes == 1:
        stored, palette = _as_indexes(sprite, old_palette, old, new)
    else:
        # The palette is only the artist's swatches here, but it should go on matching the art.
        palette = _swapped(old_palette, swaps if sprite.has_plain_palette else {})
        if not all((pixels[..., :2] == pixels[..., 1:3]).all() for pixels in new.values()):
            sprite.pixel_bytes = 4
        stored = {place: pixels[..., _CHANNELS[sprite.pixel_bytes]] for place, pixels in new.items()}
    changed = {place: values for place, values in stored.items() if values.tobytes() != old[place].tobytes()}
    frames = [list(_chunks(sprite, index, changed)) for index in range(len(sprite.frames))]
    if not np.array_equal(palette, old_palette):
        _replace_palette(sprite, frames[0], as_colors(palette))
    flattened = read_aseprite(_file(data, sprite, frames), choice)
    if not np.array_equal(flattened.frames, change.after):
        _add_last_layer(sprite, frames, Change(flattened, change.after))
    return _file(data, sprite, frames)


def _swaps(before: Sequence[Colors], after: Sequence[Colors]) -> Swaps:
    """What each visible colour most often became."""
    old, new = (np.concatenate([colors.ravel() for colors in side]).astype(np.uint64) for side in (before, after))
    pairs, counts = np.unique((old << 32 | new)[old != 0], return_counts=True)
    return {pair >> 32: pair & 0xFFFFFFFF for pair in pairs[counts.argsort(kind="stable")].tolist()}


def _swapped(pixels: Pixels, swaps: Swaps) -> Pixels:
    colors, places = np.unique(packed(pixels), return_inverse=True)
    swapped = np.array([swaps.get(color, color) for color in colors.tolist()], np.uint32)
    return channels(swapped[places]).reshape(pixels.shape)


def _recolored(sprite: Sprite, change: Change, swaps: Swaps) -> tuple[Bitmaps, Bitmaps]:
    """Each cel and tileset as it is stored, and in its new colours.

    A pixel that shows takes its colour from the new picture, and one that is covered follows the rest of its layer.
    """
    reader = CelReader(sprite)
    old: Bitmaps = {}
    new: Bitmaps = {}
    for layer in sprite.layers:
        boxes = {}
        for index, frame in enumerate(sprite.frames):
            cel = frame.cels.get(layer.index)
            if cel and isinstance(cel.content, Bitmap) and not cel.content.tile_bytes:
                old[index, layer.index] = reader.unpacked(cel.content, sprite.pixel_bytes)
                boxes[index] = Box(0, 0, cel.content.width, cel.content.height).moved(cel.x, cel.y)
        cels = {index: reader.colored(old[index, layer.index], layer.is_background, index) for index in boxes}
        own_swaps = _layer_swaps(layer, cels.values(), change, swaps)
        for index, pixels in cels.items():
            new[index, layer.index] = _swapped(pixels, own_swaps)
            on_top = _on_top(layer, change, index).clipped(boxes[index])
            _copy_shown(pixels, new[index, layer.index], on_top, boxes[index], change, index)
    for number, tileset in sprite.tilesets.items():
        if tileset.data is not None:
            column = Bitmap(tileset.width, tileset.height * tileset.tiles, tileset.data)
            old[number] = reader.unpacked(column, sprite.pixel_bytes)
            new[number] = _swapped(reader.colored(old[number], False, 0), swaps)
    return old, new


def _on_top(layer: Layer, change: Change, frame: int) -> Mask:
    masks = change.before.evidence[frame].layers if layer.shows else {}
    return masks.get(layer_name(layer), EMPTY)


def _layer_swaps(layer: Layer, cels: Iterable[Pixels], change: Change, swaps: Swaps) -> Swaps:
    """The swaps of the whole picture, corrected by those that this layer shows."""
    if layer.is_reference or layer.is_left_out or layer.blend:
        return {}
    if not layer.shows:
        # With other colours too, it is other art, and would be left half recoloured where nobody looks.
        return swaps if all(color_counts(pixels).keys() <= swaps.keys() for pixels in cels) else {}
    before, after = [], []
    for index, (old, new) in enumerate(zip(change.before.frames, change.after)):
        mask = _on_top(layer, change, index)
        before.append(packed(old)[mask.box.slices][mask.bits])
        after.append(packed(new)[mask.box.slices][mask.bits])
    return swaps | _swaps(before, after)


def _copy_shown(old: Pixels, new: Pixels, on_top: Mask, box: Box, change: Change, frame: int) -> None:
    """Give the cel at `box` the new picture's colour wherever the old picture showed the cel's own."""
    if not on_top:
        return
    part = on_top.box.moved(-box.left, -box.top).slices
    before, after = change.before.frames[frame][on_top.box.slices], change.after[frame][on_top.box.slices]
    is_own = on_top.bits & (old[part][..., 3] > 0) & (old[part][..., :3] == before[..., :3]).all(-1)
    new[part][is_own] = after[is_own]
    is_faded = is_own & (old[part][..., 3] != before[..., 3])  # By the layer's opacity, which still applies.
    new[part][is_faded, 3] = old[part][is_faded, 3]


def _as_indexes(sprite: Sprite, palette: Pixels, old: Bitmaps, new: Bitmaps) -> tuple[Bitmaps, Pixels]:
    """The new pixels of an indexed sprite, and its new palette."""
    clear, usable = sprite.transparent_index, palette.copy()
    usable[clear : clear + 1] = 0  # Its colour shows only on the background, so no new pixel may take it.
    indexes = [values[..., 0] for values in old.values()]
    wanted = []
    for values, pixels in zip(indexes, new.values()):
        is_still_clear = (values == clear) & (pixels == sprite.frames[0].palette[clear]).all(-1)
        wanted.append(pixels * ~is_still_clear[..., None])
    indexed = repainted_indexes(Metadata(mode="P", palette=as_colors(usable)), indexes, wanted)
    new_palette = np.array(indexed.palette, np.uint8)
    new_palette[: len(palette)][clear : clear + 1] = palette[clear : clear + 1]
    return dict(zip(new, indexed.indexes)), new_palette


def _chunks(sprite: Sprite, index: int, changed: Bitmaps) -> Iterator[writer.Chunk]:
    """Those of one frame. A cel or a tileset ends in its pixels, so only that end is replaced."""
    frame = sprite.frames[index]
    for kind, body in frame.chunks:
        number = int.from_bytes(body[: 4 if kind == model.TILESET else 2], "little")
        if kind == model.CEL and (index, number) in changed:
            bitmap, data = frame.cels[number].content, changed[index, number].tobytes()
            assert isinstance(bitmap, Bitmap)
            yield kind, bytes(body[: -len(bitmap.data)]) + (zlib.compress(data) if bitmap.is_packed else data)
        elif kind == model.TILESET and number in changed:
            length, data = len(sprite.tilesets[number].data or b""), zlib.compress(changed[number].tobytes())
            yield kind, bytes(body[: -4 - length]) + struct.pack("<I", len(data)) + data
        else:
            yield kind, bytes(body)


def _replace_palette(sprite: Sprite, chunks: list[writer.Chunk], palette: Sequence[RGBA]) -> None:
    if not sprite.has_plain_palette:
        raise CannotRepaint("its palette has names, or changes from frame to frame")
    for place, (kind, _) in enumerate(chunks):
        if kind == model.PALETTE:
            chunks[place] = kind, writer.palette_body(palette)
        elif kind == model.OLD_PALETTE:
            colors = b"".join(bytes(color[:3]) for color in palette)
            chunks[place] = kind, struct.pack("<HBB", 1, 0, len(palette) % 256) + colors
    sprite.palette_size = len(palette)


def _add_last_layer(sprite: Sprite, frames: list[list[writer.Chunk]], change: Change) -> None:
    """A layer over all others, with the pixels that no one layer can give, such as those under a blended shadow."""
    kinds = [kind for kind, _ in frames[0]]
    place = kinds.index(model.CEL) if model.CEL in kinds else len(kinds)
    frames[0].insert(place, (model.LAYER, writer.layer_body(_LAST_LAYER) + bytes(16 * sprite.has_layer_ids)))
    for chunks, before, after in zip(frames, change.before.frames, change.after):
        if mask := Mask.of(packed(before) != packed(after)):
            if sprite.pixel_bytes == 1:
                indexed = repainted_indexes(change.before.metadata, [], [after])
                values, clear = indexed.indexes[0][..., None], sprite.transparent_index
            else:
                values, clear = after[..., _CHANNELS[sprite.pixel_bytes]], 0
            chunks.append((model.CEL, writer.cel_body(len(sprite.layers), values, mask, clear)))


def _file(data: bytes, sprite: Sprite, frames: list[list[writer.Chunk]]) -> bytes:
    body = b"".join(writer.encode_frame(chunks, frame.duration) for chunks, frame in zip(frames, sprite.frames))
    header = bytearray(data[:128])
    struct.pack_into("<I", header, 0, len(header) + len(body))
    struct.pack_into("<H", header, 12, 8 * sprite.pixel_bytes)
    struct.pack_into("<H", header, 32, min(sprite.palette_size, 0xFFFF))
    return bytes(header) + body
