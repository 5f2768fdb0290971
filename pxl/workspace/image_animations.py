"""The animations that `[artwork]` makes of still images: of numbered files, and of the cells of a sheet."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pxl import limits
from pxl.color.pixels import size_of
from pxl.diagnostics import PxlError, Span, counted, quoted
from pxl.formats.files import about
from pxl.formats.picture import Picture
from pxl.semantics.animation import DEFAULT_DURATION, Animation, Frame
from pxl.semantics.asset import Asset, Layout
from pxl.semantics.drawing import Drawing
from pxl.semantics.metadata import Metadata
from pxl.workspace.files import Files
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import check_numbers, sequence_name
from pxl.workspace.settings import Config
from pxl.workspace.stated_frames import read_described

_APART = "or set sequence = false for these files under [artwork]"


def sequence_picture(paths: Sequence[Path], files: Files, config: Config, options: ImageOptions) -> Picture:
    """Numbered files as if they were one animated image."""
    check_numbers(paths, _APART)
    pictures: list[Picture] = []
    for path in paths:
        with about(path):
            own = ImageOptions(layers=options.layers, ignore_layers=options.ignore_layers)
            picture, _ = read_described(files, path, own.under(config.artwork(path), config.root or Path()))
            pictures.append(picture)
            if len(picture.frames) > 1:
                raise PxlError("this is an animation, so it cannot be a frame of one", f"rename it, {_APART}")
            limits.check_frames(len(paths), *size_of(picture.frames[0]))
    _check_sizes(paths, pictures)
    return Picture(
        [picture.frames[0] for picture in pictures],
        list(_own_durations(paths, config)),
        all(config.artwork(path).get("loop", True) for path in paths),
        origins=[next(iter(picture.origins), None) for picture in pictures],
        boxes=[next(iter(picture.boxes), {}) for picture in pictures],
        borders=[next(iter(picture.borders), None) for picture in pictures],
        evidence=[picture.evidence[0] for picture in pictures] if all(one.evidence for one in pictures) else (),
        metadata=_shared([picture.metadata for picture in pictures]),
    )


def _own_durations(paths: Sequence[Path], config: Config) -> Iterator[int]:
    """A later table may give one frame a time of its own."""
    for index, path in enumerate(paths):
        duration = (settings := config.artwork(path)).get("duration", DEFAULT_DURATION)
        if isinstance(duration, int):
            yield duration
        else:
            yield _durations(settings, len(paths), sequence_name(paths), config.span_of_artwork(path, "duration"))[
                index
            ]


def _check_sizes(paths: Sequence[Path], pictures: Sequence[Picture]) -> None:
    sizes = [size_of(picture.frames[0]) for picture in pictures]
    usual = Counter(sizes).most_common(1)[0][0]
    for path, size in zip(paths, sizes):
        if size != usual:
            message = "this frame is {}x{}, but {} is {}x{}".format(*size, paths[sizes.index(usual)].name, *usual)
            raise PxlError(message, f"give every frame the same canvas, {_APART}", span=Span.of_file(path))


def _shared(each: Sequence[Metadata]) -> Metadata:
    """The first frame's, with what any of them says. Indexes count only if all have one palette."""
    texts: dict[str, dict[str, None]] = {}
    for metadata in each:
        for key, value in metadata.plain_text.items():
            texts.setdefault(key, {})[value] = None
    is_one_palette = all(one.indexes and list(one.palette) == list(each[0].palette) for one in each)
    unread = [what for own in each for what in own.unread]
    unread += [what for own in each if own.chunks != each[0].chunks for what in own.format_only]
    return replace(
        each[0],
        text={key: "\n".join(values) for key, values in texts.items()},
        indexes=[one.indexes[0] for one in each] if is_one_palette else (),
        unread=list(dict.fromkeys(unread)),
        events=[next(iter(own.events), ()) for own in each],
        source=b"",
        files=each,
    )


def _durations(settings: Mapping[str, Any], count: int, name: str, span: Span) -> list[int]:
    duration = settings.get("duration", DEFAULT_DURATION)
    if isinstance(duration, int):
        return [duration] * count
    if len(duration) != count:
        message = f"{quoted(name)} has {counted(count, 'frame')}, but {counted(len(duration), 'duration')}"
        raise PxlError(message, "give one number for all frames, or one for each", span=span)
    return list(duration)


def sheet_animations(asset: Asset, config: Config, *, by_rows: bool) -> Iterator[Animation]:
    """Those that the settings name, or else those of the file beside it, or else `by_rows` one for each row."""
    settings, span = config.artwork(asset.path), Span.of_file(asset.path)
    if asset.layout.stated and asset.layout.stated.clips and not settings.get("animations"):
        for clip in asset.layout.stated.clips:
            # The names of a project's animations must differ, and every sheet has a "walk".
            name = clip.name if clip.name.startswith(asset.stem) else f"{asset.stem}_{clip.name}".removesuffix("_")
            name = name.replace("/", "_")
            place = config.span_of_artwork(asset.path, "duration")
            times = clip.durations or _durations(settings, len(clip.frames), name, place)
            played = [Frame(asset.drawings[index], max(1, time)) for index, time in zip(clip.frames, times)]
            yield Animation(name, played, settings.get("loop", True), clip.tags, span)
        return
    columns, places = _places(asset.layout)
    cells = dict(zip(places, asset.drawings))
    tables = settings.get("animations") or (_rows(asset.stem, places, columns) if by_rows else {})
    for name, table in tables.items():
        place = config.span_of_artwork(asset.path, "animations", name)
        try:
            drawings = _chosen(table, cells, columns, is_grid=bool(asset.layout.grid))
        except PxlError as error:
            message = f"the animation {quoted(name)} of {asset.path} {error.message}"
            raise PxlError(message, error.suggestion, span=place) from None
        timing: dict[str, Any] = settings | table
        durations = _durations(timing, len(drawings), name, place)
        frames = [Frame(*frame) for frame in zip(drawings, durations)]
        yield Animation(name, frames, timing.get("loop", True), span=span)


def _places(layout: Layout) -> tuple[int, list[int]]:
    """How many cells a row has, and the number of each filled one. Loose pieces count as one row."""
    if not (grid := layout.grid):
        return len(layout.cells), list(range(len(layout.cells)))
    across, down = grid.width + grid.spacing, grid.height + grid.spacing
    columns = (layout.size[0] - grid.margin + grid.spacing) // across
    return columns, [
        (box.top - grid.margin) // down * columns + (box.left - grid.margin) // across for box in layout.cells
    ]


def _rows(stem: str, places: Sequence[int], columns: int) -> dict[str, dict[str, int]]:
    """A sheet that is one cell wide plays downwards."""
    if columns == 1:
        return {stem: {"column": 0}} if len(places) > 1 else {}
    filled = Counter(place // columns for place in places)
    return {
        stem if len(filled) == 1 else f"{stem}_row{row}": {"row": row} for row, count in filled.items() if count > 1
    }


def _chosen(table: Mapping[str, Any], cells: Mapping[int, Drawing], columns: int, *, is_grid: bool) -> list[Drawing]:
    lines = [key for key in ("row", "column") if key in table]
    if len(lines) > 1 or not (lines or "cells" in table):
        raise PxlError("must name a row, a column or cells", 'write { row = 0 }, { column = 0 } or { cells = "0-3" }')
    if lines and not is_grid:
        raise PxlError(f"names a {lines[0]}, and the sheet has no grid", 'give it a grid, or write cells = "0-3"')
    if "row" in table:
        cells = {place % columns: one for place, one in cells.items() if place // columns == table["row"]}
    elif "column" in table:
        cells = {place // columns: one for place, one in cells.items() if place % columns == table["column"]}
    if not cells:
        raise PxlError(f"names {lines[0]} {table[lines[0]]}, in which nothing is drawn", f"{lines[0]}s count from 0")
    numbers = _cell_numbers(table["cells"]) if "cells" in table else list(cells)
    if missing := [number for number in numbers if number not in cells]:
        advice = f"cells count from 0, empty ones too; the last that is drawn is {max(cells)}"
        raise PxlError(f"names cell {missing[0]}, in which nothing is drawn", advice)
    return [cells[number] for number in numbers]


def _cell_numbers(written: str | list[int]) -> list[int]:
    """
    >>> _cell_numbers("0-2, 5, 4-3")
    [0, 1, 2, 5, 4, 3]
    """
    if isinstance(written, list):
        return written
    numbers: list[int] = []
    for part in written.split(","):
        if not (match := re.fullmatch(r"\s*([0-9]{1,5})\s*(?:[-–]\s*([0-9]{1,5})\s*)?", part)):
            raise PxlError(f"has {quoted(part)} for its cells", 'write numbers and ranges, as "0-3, 7"')
        first, last = int(match[1]), int(match[2] or match[1])
        numbers += range(first, last + 1) if first <= last else range(first, last - 1, -1)
        if len(numbers) > limits.FRAMES:
            raise PxlError(f"has more than the limit of {limits.FRAMES:,} frames")
    return numbers
