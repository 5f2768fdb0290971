"""Recolouring an Aseprite file on the artist's own layers."""

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pxl.color.pixels import Pixels, as_colors, channels, color_counts, packed
from pxl.color.rgba import RGBA
from pxl.formats.aseprite import model, writer
from pxl.formats.aseprite.chunks import read_sprite
from pxl.formats.aseprite.compositor import CelReader, layer_name, read_aseprite
from pxl.formats.aseprite.model import Bitmap, Layer, Sprite
from pxl.formats.indexed import repainted_indexes
from pxl.formats.picture import CannotRepaint, Change, is_all_grey
from pxl.geometry.mask import EMPTY, Box, Mask
from pxl.semantics.metadata import Metadata

Replacements = dict[int, int]  # From each packed colour to the one that it becomes.
Bitmaps = dict[tuple[int, int] | int, Pixels]  # By the frame and the layer of a cel, or the number of a tileset.
_CHANNELS = {model.GREY: [0, 3], model.RGBA: [0, 1, 2, 3]}  # The channels of RGBA that each mode stores.
_LAST_LAYER = "recolored"
_LAYER_ID_SIZE = 16


def repaint_aseprite(data: bytes, change: Change) -> bytes:
    """Return the file with its cels, tilesets and palette recoloured, so that it shows the changed frames."""
    choice = change.before.metadata.layer_choice
    sprite = read_sprite(data, choice)
    replacements = _replacements(change.before.frames, change.after)
    old_bitmaps, recolored = _recolored(sprite, change, replacements)
    old_palette = sprite.frames[0].palette[: sprite.palette_size]
    if sprite.is_indexed:
        new_bitmaps, palette = _as_indexes(sprite, old_palette, old_bitmaps, recolored)
    else:
        # No pixel depends on the palette here, but it should go on matching the art.
        can_rewrite_palette = sprite.has_plain_palette  # It has no names, and is the same in every frame.
        palette = _replaced(old_palette, replacements) if can_rewrite_palette else old_palette
        if not all(is_all_grey(pixels) for pixels in recolored.values()):  # A grey sprite cannot hold the colours.
            sprite.mode = model.RGBA
        new_bitmaps = {key: pixels[..., _CHANNELS[sprite.mode]] for key, pixels in recolored.items()}
    changed = {key: values for key, values in new_bitmaps.items() if values.tobytes() != old_bitmaps[key].tobytes()}
    chunks_by_frame = [list(_frame_chunks(sprite, index, changed)) for index in range(len(sprite.frames))]
    if not np.array_equal(palette, old_palette):
        _replace_palette(sprite, chunks_by_frame[0], as_colors(palette))
    read_back = read_aseprite(_encode_file(data, sprite, chunks_by_frame), choice)
    if not np.array_equal(read_back.frames, change.after):
        _add_last_layer(sprite, chunks_by_frame, Change(read_back, change.after))
    return _encode_file(data, sprite, chunks_by_frame)


def _replacements(before: Sequence[Pixels], after: Sequence[Pixels]) -> Replacements:
    """Map each visible colour to the colour that most often replaced it."""
    old = np.concatenate([packed(pixels).ravel() for pixels in before]).astype(np.uint64)
    new = np.concatenate([packed(pixels).ravel() for pixels in after]).astype(np.uint64)
    # Each pixel's two colours are joined into one 64-bit number, so that the pairs can be counted.
    joined = (old << 32) | new
    pairs, counts = np.unique(joined[old != 0], return_counts=True)
    rarest_first = pairs[counts.argsort(kind="stable")].tolist()
    return {pair >> 32: pair & 0xFFFFFFFF for pair in rarest_first}  # A commoner pair overwrites a rarer pair.


def _replaced(pixels: Pixels, replacements: Replacements) -> Pixels:
    colors, places = np.unique(packed(pixels), return_inverse=True)
    new_colors = np.array([replacements.get(color, color) for color in colors.tolist()], np.uint32)
    return channels(new_colors[places]).reshape(pixels.shape)


def _recolored(sprite: Sprite, change: Change, replacements: Replacements) -> tuple[Bitmaps, Bitmaps]:
    """Return each cel and tileset twice: as it is stored, and as RGBA in its new colours.

    A visible pixel takes its colour from the new picture. A covered pixel changes as the rest of its layer does.
    """
    reader = CelReader(sprite)
    old: Bitmaps = {}
    new: Bitmaps = {}
    for layer in sprite.layers:
        boxes = {}  # The box of the layer's cel in each frame. Linked cels and tilemaps have no pixels of their own.
        for frame, stored_frame in enumerate(sprite.frames):
            cel = stored_frame.cels.get(layer.index)
            if cel and isinstance(cel.content, Bitmap) and not cel.content.is_tilemap:
                old[frame, layer.index] = reader.unpacked(cel.content)
                boxes[frame] = cel.box(cel.content.width, cel.content.height)
        cels = {frame: reader.colored(old[frame, layer.index], layer.is_background, frame) for frame in boxes}
        layer_replacements = _layer_replacements(layer, cels.values(), change, replacements)
        for frame, old_cel in cels.items():
            new_cel = _replaced(old_cel, layer_replacements)
            on_top = _where_on_top(layer, change, frame).clipped(boxes[frame])
            _copy_from_new_picture(change, frame, on_top, old_cel=old_cel, new_cel=new_cel, cel_box=boxes[frame])
            new[frame, layer.index] = new_cel
    for number, tileset in sprite.tilesets.items():
        if all_tiles := tileset.column():
            old[number] = reader.unpacked(all_tiles)
            new[number] = _replaced(reader.colored(old[number], is_background=False, frame=0), replacements)
    return old, new


def _where_on_top(layer: Layer, change: Change, frame: int) -> Mask:
    masks = change.before.evidence[frame].layers if layer.shows else {}
    return masks.get(layer_name(layer), EMPTY)


def _layer_replacements(
    layer: Layer, cels: Iterable[Pixels], change: Change, replacements: Replacements
) -> Replacements:
    """Return the colour replacements for one layer. What changed where it is on top overrides `replacements`."""
    has_blend_mode = layer.blend != 0  # The colours of such a layer are not those that the picture shows.
    if layer.is_reference or layer.is_left_out or has_blend_mode:
        return {}
    if not layer.shows:
        # A hidden layer that has colours of its own is left alone, because it would be only half recoloured.
        layer_colors = {color for pixels in cels for color in color_counts(pixels)}
        return replacements if layer_colors.issubset(replacements) else {}
    before, after = [], []
    for frame, (old, new) in enumerate(zip(change.before.frames, change.after)):
        mask = _where_on_top(layer, change, frame)
        before.append(old[mask.box.slices][mask.bits])  # `bits` covers only the mask's box.
        after.append(new[mask.box.slices][mask.bits])
    return replacements | _replacements(before, after)


def _copy_from_new_picture(
    change: Change, frame: int, on_top: Mask, *, old_cel: Pixels, new_cel: Pixels, cel_box: Box
) -> None:
    """Copy the new picture's colours into `new_cel`, wherever the old picture showed the colour of `old_cel`."""
    if not on_top:
        return
    in_picture = on_top.box.slices
    in_cel = on_top.box.slices_in(cel_box)
    old_picture, new_picture = change.before.frames[frame][in_picture], change.after[frame][in_picture]
    old_cel, new_cel = old_cel[in_cel], new_cel[in_cel]  # These are views, so writing to them changes the whole cel.
    cel_alpha = old_cel[..., 3]
    same_rgb = (old_cel[..., :3] == old_picture[..., :3]).all(axis=-1)
    shown = on_top.bits & (cel_alpha > 0) & same_rgb
    new_cel[shown] = new_picture[shown]
    # Where the layer's opacity made the picture's alpha differ from the cel's, the cel keeps its own alpha.
    faded = shown & (cel_alpha != old_picture[..., 3])
    new_cel[faded, 3] = cel_alpha[faded]


def _as_indexes(sprite: Sprite, palette: Pixels, old: Bitmaps, new: Bitmaps) -> tuple[Bitmaps, Pixels]:
    """Convert the RGBA bitmaps `new` of an indexed sprite to indexes. Return those, and the new palette."""
    transparent_index = sprite.transparent_index
    has_transparent_entry = transparent_index < len(palette)
    # The transparent entry shows its colour only on a background layer, so no recoloured pixel may be given it.
    usable_palette = palette.copy()
    if has_transparent_entry:
        usable_palette[transparent_index] = 0
    old_indexes = [stored[..., 0] for stored in old.values()]  # An index is a pixel's one channel.
    transparent_entry = sprite.frames[0].palette[transparent_index]
    new_pixels = []
    for indexes, pixels in zip(old_indexes, new.values()):
        # That entry is all zeros in `usable_palette`. So a pixel that is to keep it must be all zeros too.
        has_entry_color = (pixels == transparent_entry).all(axis=-1)
        keeps_entry = (indexes == transparent_index) & has_entry_color
        new_pixels.append(np.where(keeps_entry[..., None], np.uint8(0), pixels))
    indexed = repainted_indexes(Metadata(mode="P", palette=as_colors(usable_palette)), old_indexes, new_pixels)
    new_palette = np.array(indexed.palette, np.uint8)
    if has_transparent_entry:
        new_palette[transparent_index] = palette[transparent_index]
    return dict(zip(new.keys(), indexed.indexes)), new_palette


def _frame_chunks(sprite: Sprite, index: int, changed: Bitmaps) -> Iterator[writer.Chunk]:
    """Yield the chunks of one frame, with new pixels at the end of each cel and tileset that has changed."""
    frame = sprite.frames[index]
    for kind, body in frame.chunks:
        # A tileset begins with its 4-byte number, and a cel with the 2-byte number of its layer.
        number = int.from_bytes(body[:4] if kind == model.TILESET else body[:2], "little")
        if kind == model.CEL and (index, number) in changed:
            bitmap = frame.cels[number].content
            assert isinstance(bitmap, Bitmap)
            data = changed[index, number].tobytes()
            before_pixels = bytes(body[: -len(bitmap.data)])
            yield kind, before_pixels + (zlib.compress(data) if bitmap.is_packed else data)
        elif kind == model.TILESET and number in changed:
            old_size = 4 + len(sprite.tilesets[number].data or b"")  # The pixels follow their 4-byte length.
            data = zlib.compress(changed[number].tobytes())
            yield kind, bytes(body[:-old_size]) + struct.pack("<I", len(data)) + data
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
            # The chunk has 1 run of colours, which skips 0 entries. Its length is one byte, so 256 is stored as 0.
            chunks[place] = kind, struct.pack("<HBB", 1, 0, len(palette) % 256) + colors
    sprite.palette_size = len(palette)


def _add_last_layer(sprite: Sprite, frames: list[list[writer.Chunk]], change: Change) -> None:
    """Add a top layer with the pixels that recolouring the layers got wrong, such as those under a blended shadow."""
    kinds = [kind for kind, _ in frames[0]]  # Layers are declared among the first frame's chunks.
    before_first_cel = kinds.index(model.CEL) if model.CEL in kinds else len(kinds)
    layer_id = b"\0" * _LAYER_ID_SIZE if sprite.has_layer_ids else b""
    frames[0].insert(before_first_cel, (model.LAYER, writer.layer_body(_LAST_LAYER) + layer_id))
    empty_value = sprite.transparent_index if sprite.is_indexed else 0
    for chunks, before, after in zip(frames, change.before.frames, change.after):
        if mask := Mask.of(packed(before) != packed(after)):
            if sprite.is_indexed:
                # The layer is new, so it has no old indexes to keep.
                metadata = repainted_indexes(change.before.metadata, old_indexes=[], pixels=[after])
                values = metadata.indexes[0][..., None]  # An index is a pixel's one channel.
            else:
                values = after[..., _CHANNELS[sprite.mode]]
            new_layer_index = len(sprite.layers)
            chunks.append((model.CEL, writer.cel_body(new_layer_index, values, mask, empty_value)))


def _encode_file(data: bytes, sprite: Sprite, frames: list[list[writer.Chunk]]) -> bytes:
    body = b"".join(writer.encode_frame(chunks, frame.duration) for chunks, frame in zip(frames, sprite.frames))
    header = bytearray(data[: model.HEADER_SIZE])
    # Three fields may have changed: the file's size at byte 0, the bits per pixel at 12, and the palette's size at 32.
    struct.pack_into("<I", header, 0, len(header) + len(body))
    struct.pack_into("<H", header, 12, 8 * sprite.mode)  # A colour mode's value is the number of bytes in a pixel.
    struct.pack_into("<H", header, 32, min(sprite.palette_size, 0xFFFF))
    return bytes(header) + body
