"""What a new image file keeps of the one that was read, and the names of what it cannot."""

import struct
from collections.abc import Iterator

from pxl.diagnostics import Point, listed, quoted
from pxl.formats.picture import Format, Picture, Warn
from pxl.formats.png_chunks import MODE_CHUNKS, OFFSETS
from pxl.semantics.metadata import XMP, Metadata


def kept_chunks(picture: Picture, new: Metadata, warn: Warn) -> Iterator[tuple[bytes, bytes]]:
    """The chunks that were read, for a file of the same format whose pixels are stored as `new` says."""
    old = picture.metadata
    misfits: list[bytes] = []
    if (new.mode, new.depth) != (old.mode, old.depth):
        misfits += MODE_CHUNKS
    if new.mode != "P" or len(new.palette) != len(old.palette):
        misfits.append(b"hIST")
    if new.mode.startswith("L") != old.mode.startswith("L"):
        misfits.append(b"iCCP")  # A profile is either for greys or for colours.
    for name, body in old.chunks:
        if name == OFFSETS:
            if origin := _stored_origin(picture):
                yield name, struct.pack(">ii", *origin)
        elif name in misfits:
            warn(f"the PNG chunk {quoted(name.decode())} does not fit the new colours, so it was left out")
        else:
            yield name, body


def _stored_origin(picture: Picture) -> Point | None:
    """A PNG that had offsets gets them back. They hold for all its frames."""
    has_offsets = OFFSETS in dict(picture.metadata.chunks)
    return picture.origins[0] if has_offsets and len(set(picture.origins)) == 1 else None


def losses(picture: Picture, target: Format) -> Iterator[str]:
    metadata = picture.metadata
    if metadata.format != target.name:
        if keys := _lost_text(metadata, target):
            yield f"the text {listed(keys)}"
        yield from metadata.format_only
    if metadata.pixel_ratio != (1, 1) and "pixel ratio" not in target.holds:
        yield "the pixel ratio of {}:{}".format(*metadata.pixel_ratio)
    if not target.encode_whole and not metadata.is_described:
        if picture.tags:
            yield f"the tags {listed(list(picture.tags))}"
        if any(picture.origins) and not (target.name == "PNG" and _stored_origin(picture)):
            yield "the origin"
        if names := list(dict.fromkeys(name for boxes in picture.boxes for name in boxes)):
            yield f"the boxes {listed(names)}"
        if any(picture.borders):
            yield "the nine-slice borders"
    elif target.encode_whole and len(metadata.layers) > 1:
        yield f"the layers {listed(metadata.layers)}"
    yield from metadata.unread


def _lost_text(metadata: Metadata, target: Format) -> list[str]:
    keys = [*metadata.credit, *metadata.notes]
    if "text" not in target.holds:
        return keys
    if XMP not in metadata.text or target.name == "PNG":
        return []
    # XMP takes a WebP's one place for text. The other formats keep only the credit in it.
    return [key for key in keys if key in metadata.text and key != XMP] if target.name == "WebP" else [XMP]
