"""The `.atlas` of libGDX and Spine, in the old form (`xy`, `size`) and the new one (`bounds`, `offsets`)."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from pxl.color.pixels import Size
from pxl.formats.sheet_data.fields import Length, Position
from pxl.geometry.mask import Box
from pxl.semantics.drawing import Borders
from pxl.semantics.sheet import Clip, PackedFrame, SheetData

_TURNS = {"false": 0, "0": 0, "true": 1, "90": 1, "180": 2, "270": 3}


class _Entry(msgspec.Struct):
    """A page, or one of its regions. A region is libGDX's word for a packed frame."""

    name: str
    xy: tuple[Length, Length] = (0, 0)
    size: tuple[Length, Length] = (0, 0)
    bounds: tuple[Length, Length, Length, Length] | None = None
    offset: tuple[Position, Position] = (0, 0)
    orig: tuple[Length, Length] = (0, 0)
    offsets: tuple[Position, Position, Length, Length] | None = None
    rotate: Literal["false", "0", "true", "90", "180", "270"] = "false"
    index: int = -1  # The number that the name of the packed file ended in, or -1 if it had none.
    split: tuple[Length, Length, Length, Length] | None = None


def read(text: str, path: Path, size: Size) -> list[SheetData]:
    """Return the description of each page. Blank lines separate the pages."""
    pages = [_entries(block.split("\n")) for block in re.split(r"\n\s*\n", text.strip())]
    all_entries = [entry for entries in pages for entry in entries]
    # Only the frames of an animation have an index, and they share its name.
    frame_counts = Counter(entry.name for entry in all_entries if entry.index >= 0)
    sheets = []
    for entries in pages:
        if len(entries) > 1:  # The first entry is the page itself. A page without regions is skipped.
            page, *regions = entries
            frames = [_frame(region) for region in regions]
            clips = list(_clips(regions, frame_counts))
            stated_size = page.size if all(page.size) else None
            sheets.append(SheetData(path, page.name, frames, clips, size=stated_size))
    return sheets


def _entries(lines: Sequence[str]) -> list[_Entry]:
    """Parse the lines of one page. A line with no colon names an entry, and the lines that follow are its fields."""
    entries: list[dict[str, Any]] = []
    for line in lines:
        key, colon, value = line.partition(":")
        if not colon:
            entries.append({"name": line.strip()})
        elif entries:
            values = [part.strip() for part in value.split(",")]
            list_or_single = values if len(values) > 1 else values[0]
            entries[-1].setdefault(key.strip(), list_or_single)  # If a field is repeated, its first value is kept.
    return msgspec.convert(entries, list[_Entry], strict=False)


def _frame(region: _Entry) -> PackedFrame:
    x, y, width, height = region.bounds or (*region.xy, *region.size)
    left, below, whole_width, whole_height = region.offsets or (*region.offset, *region.orig)
    if not (whole_width or whole_height):  # The region was not trimmed.
        whole_width, whole_height = width, height
    turns = _TURNS[region.rotate]
    cell = Box(0, 0, height, width) if turns in (1, 3) else Box(0, 0, width, height)
    offset = left, whole_height - below - height  # libGDX counts the offset from the bottom.
    borders = Borders(*region.split) if region.split else None
    return PackedFrame(cell.moved(x, y), (whole_width, whole_height), offset, turns, borders=borders)


def _clips(regions: Sequence[_Entry], frame_counts: Counter[str]) -> Iterator[Clip]:
    """Yield a clip for each name that several numbered regions share. `frame_counts` counts them on all pages."""
    positions_by_name: dict[str, list[int]] = {}
    for position, region in enumerate(regions):
        if region.index >= 0:
            positions_by_name.setdefault(region.name, []).append(position)
    for name, positions in positions_by_name.items():
        # An animation that goes on to another page cannot be played from this one.
        if len(positions) > 1 and len(positions) == frame_counts[name]:
            yield Clip(name, sorted(positions, key=lambda position: regions[position].index))
