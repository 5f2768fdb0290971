"""Pixels as indexes into a palette, which keeps the order that the input's had."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pxl.color.pixels import Pixels, cleared, distinct_colors, packed, unpacked
from pxl.color.rgba import RGBA
from pxl.formats.picture import CannotRepaint, Picture
from pxl.semantics.metadata import Metadata

MOST_COLORS = 256


def with_indexes(metadata: Metadata, frames: Sequence[Pixels]) -> Metadata | None:
    """The metadata of these frames as an indexed image. None if they have too many colours.

    No entry moves. A colour that took another's place, as after a recolouring, takes its entry.
    """
    colors = distinct_colors(frames)
    if len(colors) > MOST_COLORS:
        return None
    palette = list(metadata.palette[:MOST_COLORS])
    olds = list(map(_resized, metadata.indexes, frames)) if len(metadata.indexes) == len(frames) else []
    places = [colors.searchsorted(packed(frame)).astype(np.uint8) for frame in frames]
    # How many pixels of each colour lie where each entry was.
    overlap = np.zeros((len(colors), MOST_COLORS), int)
    for new, old in zip(places, olds):
        np.add.at(overlap, (new, old), 1)
    uses = sum((np.bincount(old.ravel(), minlength=MOST_COLORS) for old in metadata.indexes), np.zeros(MOST_COLORS))
    shown = _shown(palette).tolist()
    entries: dict[int, int] = {}
    for place, color in enumerate(colors.tolist()):
        if equal := [entry for entry, other in enumerate(shown) if other == color]:
            entries[place] = max(equal, key=uses.__getitem__)
    # Two entries may have one colour, and neither is free while a pixel still shows it.
    still_shown = {entry for place, entry in np.argwhere(overlap).tolist() if shown[entry] == colors[place]}
    for place, color in enumerate(colors.tolist()):
        if place not in entries:
            entry = entries[place] = _free_entry(palette, set(entries.values()), still_shown, overlap[place])
            palette[entry : entry + 1] = [unpacked(color)]
    lookup = np.array([entries[place] for place in range(len(colors))], np.uint8)
    indexes = [lookup[new] for new in places]
    for new, old, frame in zip(indexes, olds, frames):
        # A pixel that did not change keeps its own entry.
        np.copyto(new, old, where=_shown(palette).take(old, mode="clip") == packed(frame))
    least = metadata.depth if metadata.mode == "P" else 8
    depth = next(bits for bits in (1, 2, 4, 8) if bits >= least and len(palette) <= 1 << bits)
    return replace(metadata, mode="P", key=None, depth=depth, palette=palette, indexes=indexes)


def on_master(picture: Picture, master: Sequence[RGBA]) -> Picture:
    """With this palette in place of its own, so that its indexes will be the master's.

    A palette file seldom says which entry is transparent. It is the one that has the colour of the picture's own
    transparent entry, or else its number, unless the art shows that colour.
    """
    palette = list(master)
    own = picture.metadata.palette
    clear = next((entry for entry, color in enumerate(own) if not color[3]), None)
    if clear is not None and all(color[3] for color in palette):
        shown = set(map(unpacked, distinct_colors(picture.frames).tolist()))
        unused = [entry for entry, color in enumerate(palette) if color not in shown]
        fitting = [entry for entry in unused if palette[entry][:3] == own[clear][:3]]
        entry = fitting[0] if fitting else clear
        if entry in unused:
            palette[entry] = (*palette[entry][:3], 0)
    return replace(picture, metadata=replace(picture.metadata, palette=palette, indexes=(), source=b""))


def repainted_indexes(metadata: Metadata, indexes: Sequence[Pixels], pixels: Sequence[Pixels]) -> Metadata:
    """The palette and the indexes of a file whose stored `indexes` now show `pixels`."""
    if any(values.size and values.max() >= len(metadata.palette) for values in indexes):
        raise CannotRepaint("a pixel uses a colour that its palette lacks")
    result = with_indexes(replace(metadata, indexes=indexes), [cleared(values.copy()) for values in pixels])
    if not result or result.depth != metadata.depth:
        raise CannotRepaint("its palette has no room for the new colour")
    return result


def _resized(indexes: Pixels, frame: Pixels) -> Pixels:
    rows, columns = (np.arange(new) * old // new for old, new in zip(indexes.shape, frame.shape))
    return np.asarray(indexes[rows][:, columns])


def _shown(palette: Sequence[RGBA]) -> np.ndarray:
    return packed(cleared(np.array(palette, np.uint8).reshape(-1, 4)))


def _free_entry(palette: Sequence[RGBA], taken: set[int], shown: set[int], overlap: np.ndarray) -> int:
    """The entry that the colour replaced; or else a new one; or else, in a full palette, the last that is not used."""
    replaced = int(overlap.argmax())
    if overlap[replaced] and replaced not in taken | shown and palette[replaced][3]:
        return replaced
    if len(palette) < MOST_COLORS:
        return len(palette)
    return max(set(range(MOST_COLORS)) - taken, key=lambda entry: (entry not in shown, entry))
