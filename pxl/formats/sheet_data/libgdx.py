"""The `.atlas` of libGDX and Spine, in the old form (`xy`, `size`) and the new one (`bounds`, `offsets`)."""

from collections.abc import Iterator, Sequence
from itertools import groupby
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
    """A page, or one of its regions."""

    name: str
    xy: tuple[Length, Length] = (0, 0)
    size: tuple[Length, Length] = (0, 0)
    bounds: tuple[Length, Length, Length, Length] | None = None
    offset: tuple[Position, Position] = (0, 0)
    orig: tuple[Length, Length] | None = None
    offsets: tuple[Position, Position, Length, Length] | None = None
    rotate: Literal["false", "0", "true", "90", "180", "270"] = "false"
    index: Position = -1
    split: tuple[Length, Length, Length, Length] | None = None


def read(text: str, path: Path, size: Size) -> list[SheetData]:
    """Return an entry for each page. Blank lines separate the pages."""
    sheets = []
    for has_text, lines in groupby(map(str.strip, text.split("\n")), bool):
        entries = _entries(list(lines)) if has_text else []
        if len(entries) > 1:
            page, *regions = entries
            frames = [_frame(region) for region in regions]
            stated_size = page.size if all(page.size) else None
            sheets.append(SheetData(path, page.name, frames, list(_clips(regions)), size=stated_size))
    return sheets


def _entries(lines: Sequence[str]) -> list[_Entry]:
    """Parse the lines of one page. A line with no colon names an entry, and the lines that follow are its fields."""
    entries: list[dict[str, Any]] = []
    for line in lines:
        key, colon, value = line.partition(":")
        if not colon:
            entries.append({"name": line})
        elif entries:
            values = [part.strip() for part in value.split(",")]
            entries[-1].setdefault(key.strip(), values if len(values) > 1 else values[0])
    return msgspec.convert(entries, list[_Entry], strict=False)


def _frame(region: _Entry) -> PackedFrame:
    x, y, width, height = region.bounds or (*region.xy, *region.size)
    untrimmed_size = region.orig or (width, height)
    left, below, whole_width, whole_height = region.offsets or (*region.offset, *untrimmed_size)
    turns = _TURNS[region.rotate]
    cell = Box(0, 0, height, width) if turns % 2 else Box(0, 0, width, height)
    offset = left, whole_height - below - height
    borders = Borders(*region.split) if region.split else None
    return PackedFrame(cell.moved(x, y), (whole_width, whole_height), offset, turns, borders=borders)


def _clips(regions: Sequence[_Entry]) -> Iterator[Clip]:
    """Yield a clip for each name that several numbered regions share, in the order of their indexes."""
    places: dict[str, list[int]] = {}
    for place, region in enumerate(regions):
        if region.index >= 0:
            places.setdefault(region.name, []).append(place)
    for name, members in places.items():
        if len(members) > 1:
            yield Clip(name, sorted(members, key=lambda place: regions[place].index))
