"""Which metadata a new image file keeps from the file that was read, and descriptions of what it loses."""

import struct
from collections.abc import Iterator

from pxl.diagnostics import Point, listed, quoted
from pxl.formats.picture import Format, Picture, Warn
from pxl.formats.png_chunks import MODE_CHUNKS, OFFSETS
from pxl.semantics.metadata import XMP, Metadata


def kept_chunks(picture: Picture, new: Metadata, warn: Warn) -> Iterator[tuple[bytes, bytes]]:
    """Yield the picture's chunks that are still valid when its pixels are stored in the mode and palette of `new`."""
    old = picture.metadata
    outdated: list[bytes] = []
    if (new.mode, new.depth) != (old.mode, old.depth):
        outdated += MODE_CHUNKS
    if new.mode != "P" or len(new.palette) != len(old.palette):
        outdated.append(b"hIST")  # This histogram has one count for each palette entry.
    if new.mode.startswith("L") != old.mode.startswith("L"):
        outdated.append(b"iCCP")  # A colour profile is either for the grey modes, "L" and "LA", or for the others.
    for name, body in old.chunks:
        if name == OFFSETS:
            if origin := _stored_origin(picture):
                yield name, struct.pack(">ii", *origin)
        elif name in outdated:
            warn(f"the PNG chunk {quoted(name.decode())} does not fit the new colours, so it was left out")
        else:
            yield name, body


def _stored_origin(picture: Picture) -> Point | None:
    """Return the origin to store in a PNG that had an offsets chunk, if all the frames share one origin."""
    has_offsets = OFFSETS in dict(picture.metadata.chunks)
    return picture.origins[0] if has_offsets and len(set(picture.origins)) == 1 else None


def losses(picture: Picture, target: Format) -> Iterator[str]:
    """Yield a phrase for each thing that a new file of the target format would lose."""
    metadata = picture.metadata
    if metadata.format != target.name:
        if keywords := _lost_text(metadata, target):
            yield f"the text {listed(keywords)}"
        yield from metadata.format_only
    if metadata.pixel_ratio != (1, 1) and "pixel ratio" not in target.holds:
        yield "the pixel ratio of {}:{}".format(*metadata.pixel_ratio)
    holds_tags_and_slices = target.encode_whole is not None  # Only Aseprite's format does.
    has_sidecar_file = metadata.is_described  # Origins, boxes and borders are then kept in that file.
    if not holds_tags_and_slices and not has_sidecar_file:
        yield from _lost_tags_and_slices(picture, target)
    elif holds_tags_and_slices and len(metadata.layers) > 1:  # A new Aseprite file gets the layers flattened.
        yield f"the layers {listed(metadata.layers)}"
    yield from metadata.unread


def _lost_tags_and_slices(picture: Picture, target: Format) -> Iterator[str]:
    if picture.tags:
        yield f"the tags {listed(list(picture.tags))}"
    keeps_origin = target.name == "PNG" and _stored_origin(picture)
    if any(picture.origins) and not keeps_origin:
        yield "the origin"
    box_names = dict.fromkeys(name for boxes in picture.boxes for name in boxes)
    if box_names:
        yield f"the boxes {listed(box_names)}"
    if any(picture.borders):
        yield "the nine-slice borders"


def _lost_text(metadata: Metadata, target: Format) -> list[str]:
    """Return the keywords of the text that the target format would lose."""
    keywords = [*metadata.credit, *metadata.notes]
    if "text" not in target.holds:
        return keywords
    if XMP not in metadata.text or target.name == "PNG":
        return []
    if target.name == "WebP":  # A WebP has one place for text, and the XMP takes it.
        # Credit that was read from inside the XMP is not in `metadata.text`, and is kept with the XMP.
        outside_xmp = metadata.text.keys() - {XMP}
        return [keyword for keyword in keywords if keyword in outside_xmp]
    return [XMP]  # The other formats keep the credit that the XMP holds, but not the XMP itself.
