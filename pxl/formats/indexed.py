"""Turning pixels into indexes into a palette, while keeping the order of the input's palette."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pxl.color.pixels import Pixels, clear_hidden_colors, distinct_colors, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.formats.picture import CannotRepaint, Picture
from pxl.semantics.metadata import Metadata

MOST_COLORS = 256


def with_indexes(metadata: Metadata, frames: Sequence[Pixels]) -> Metadata | None:
    """Return the metadata of these frames as an indexed image, or None if they have too many colours.

    No palette entry moves. A colour that replaced another, as after a recolouring, takes over the other's entry.
    """
    colors = distinct_colors(frames)
    if len(colors) > MOST_COLORS:
        return None
    has_old_indexes = len(metadata.indexes) == len(frames)
    old_indexes = [_resized(old, frame) for old, frame in zip(metadata.indexes, frames)] if has_old_indexes else []
    # A colour's number is its position in `colors`, and its entry is its position in the palette.
    color_numbers = [colors.searchsorted(packed(frame)).astype(np.uint8) for frame in frames]
    # overlap[number, entry] counts the pixels that now have colors[number] and used to have that entry.
    overlap = np.zeros((len(colors), MOST_COLORS), int)
    for numbers, old in zip(color_numbers, old_indexes):
        np.add.at(overlap, (numbers, old), 1)
    palette, entries = _assign_entries(metadata, colors.tolist(), overlap)
    indexes = [entries[numbers] for numbers in color_numbers]
    for new, old, frame in zip(indexes, old_indexes, frames):
        # Two entries may have the same colour, so a pixel that did not change keeps its old entry.
        old_entry_colors = _packed_palette(palette).take(old, mode="clip")  # An old entry may be past the end.
        np.copyto(new, old, where=old_entry_colors == packed(frame))
    least_depth = metadata.depth if metadata.mode == "P" else 8  # In bits for each index.
    depth = next(bits for bits in (1, 2, 4, 8) if bits >= least_depth and len(palette) <= 2**bits)
    return replace(metadata, mode="P", key=None, depth=depth, palette=palette, indexes=indexes)


def _assign_entries(metadata: Metadata, colors: list[int], overlap: np.ndarray) -> tuple[list[RGBA], Pixels]:
    """Return the palette with any missing colours added, and the entry of each of the packed `colors`.

    `overlap` has a row for each colour, which counts the pixels of that colour that used to have each entry.
    """
    palette = list(metadata.palette[:MOST_COLORS])
    old_colors = _packed_palette(palette).tolist()
    pixel_counts = np.zeros(MOST_COLORS)
    for indexes in metadata.indexes:
        pixel_counts += np.bincount(indexes.ravel(), minlength=MOST_COLORS)
    entry_of: dict[int, int] = {}
    for color in colors:
        matches = [entry for entry, old_color in enumerate(old_colors) if old_color == color]
        if matches:  # If several entries have this colour, take the one that most pixels used.
            entry_of[color] = max(matches, key=lambda entry: pixel_counts[entry])
    # An entry is still in use if any pixel that had it still has its colour.
    in_use: set[int] = set()
    for color, counts_by_old_entry in zip(colors, overlap):
        old_entries = np.flatnonzero(counts_by_old_entry).tolist()
        in_use.update(entry for entry in old_entries if old_colors[entry] == color)
    for color, counts_by_old_entry in zip(colors, overlap):
        if color not in entry_of:
            entry = _free_entry(palette, counts_by_old_entry, assigned=set(entry_of.values()), in_use=in_use)
            entry_of[color] = entry
            if entry == len(palette):
                palette.append(unpacked(color))
            else:
                palette[entry] = unpacked(color)
    return palette, np.array([entry_of[color] for color in colors], np.uint8)


def with_master_palette(picture: Picture, master: Sequence[RGBA]) -> Picture:
    """Return the picture with the master palette in place of its own.

    A palette file seldom marks an entry as transparent. So the entry with the RGB of the picture's own transparent
    entry is made transparent, or else the entry at the same index. An entry whose colour the art uses is left alone.
    """
    palette = list(master)
    own_palette = picture.metadata.palette
    transparent_entry = next((entry for entry, color in enumerate(own_palette) if color[3] == 0), None)
    if transparent_entry is not None and all(color[3] > 0 for color in palette):
        used_colors = set(map(unpacked, distinct_colors(picture.frames).tolist()))
        unused = [entry for entry, color in enumerate(palette) if color not in used_colors]
        same_rgb = [entry for entry in unused if palette[entry][:3] == own_palette[transparent_entry][:3]]
        entry = same_rgb[0] if same_rgb else transparent_entry
        if entry in unused:
            palette[entry] = (*palette[entry][:3], 0)
    return replace(picture, metadata=replace(picture.metadata, palette=palette, indexes=(), file_bytes=b""))


def repainted_indexes(metadata: Metadata, old_indexes: Sequence[Pixels], pixels: Sequence[Pixels]) -> Metadata:
    """Return metadata with the palette and indexes that show `pixels`, for a file that now stores `old_indexes`."""
    if any(values.size and values.max() >= len(metadata.palette) for values in old_indexes):
        raise CannotRepaint("a pixel uses a colour that its palette lacks")
    frames = [clear_hidden_colors(frame.copy()) for frame in pixels]
    result = with_indexes(replace(metadata, indexes=old_indexes), frames)
    if not result or result.depth != metadata.depth:
        raise CannotRepaint("its palette has no room for the new colour")
    return result


def _resized(indexes: Pixels, frame: Pixels) -> Pixels:
    """Scale the indexes to the frame's size, by nearest neighbour."""
    rows = np.arange(frame.shape[0]) * indexes.shape[0] // frame.shape[0]
    columns = np.arange(frame.shape[1]) * indexes.shape[1] // frame.shape[1]
    return np.asarray(indexes[rows][:, columns])


def _packed_palette(palette: Sequence[RGBA]) -> np.ndarray:
    return packed(clear_hidden_colors(np.array(palette, np.uint8).reshape(-1, 4)))


def _free_entry(palette: Sequence[RGBA], counts_by_old_entry: np.ndarray, assigned: set[int], in_use: set[int]) -> int:
    """Choose an entry for a new colour: the entry that it replaced, else a new entry, else the last unused entry.

    `counts_by_old_entry` says how many of the colour's pixels used to have each entry. The `assigned` entries have been
    given to other colours, and those `in_use` are kept by pixels that did not change.
    """
    replaced = int(counts_by_old_entry.argmax())
    is_free = counts_by_old_entry[replaced] > 0 and replaced not in assigned and replaced not in in_use
    if is_free and palette[replaced][3] > 0:  # A transparent entry stays transparent.
        return replaced
    if len(palette) < MOST_COLORS:
        return len(palette)
    available = set(range(MOST_COLORS)) - assigned
    unused = available - in_use
    return max(unused or available)
