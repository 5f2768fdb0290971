"""The animations that `[artwork]` makes of still images: of numbered files, and of the cells of a sheet."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any

from pxl import limits
from pxl.color.pixels import size_of
from pxl.diagnostics import PxlError, Span, counted, quoted
from pxl.formats.files import errors_located_in
from pxl.formats.picture import Picture
from pxl.semantics.animation import DEFAULT_DURATION, Animation, Frame
from pxl.semantics.asset import Asset, Layout
from pxl.semantics.drawing import Drawing
from pxl.semantics.metadata import Metadata
from pxl.semantics.sheet import SheetData
from pxl.workspace.files import Files
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import check_no_repeats_or_gaps, sequence_name
from pxl.workspace.settings import Config
from pxl.workspace.stated_frames import read_described

_SEQUENCE_ADVICE = "or set sequence = false for these files under [artwork]"


def sequence_picture(paths: Sequence[Path], files: Files, config: Config, options: ImageOptions) -> Picture:
    """Read numbered files as if they were one animated image."""
    check_no_repeats_or_gaps(paths, _SEQUENCE_ADVICE)
    pictures: list[Picture] = []
    for path in paths:
        with errors_located_in(path):
            # Of the flags, only the layers apply to each file. The others apply later, to the joined picture.
            layer_options = ImageOptions(layers=options.layers, ignore_layers=options.ignore_layers)
            file_options = layer_options.with_settings(config.artwork(path), config.root or Path())
            picture, _ = read_described(files, path, file_options)
            pictures.append(picture)
            if len(picture.frames) > 1:
                raise PxlError("this is an animation, so it cannot be a frame of one", f"rename it, {_SEQUENCE_ADVICE}")
            limits.check_frames(len(paths), *size_of(picture.frames[0]))
    _check_sizes(paths, pictures)
    # Each picture has one frame, so its origins, boxes, borders and evidence each have one item, or are empty.
    has_evidence = all(picture.evidence for picture in pictures)
    return Picture(
        [picture.frames[0] for picture in pictures],
        durations=list(_file_durations(paths, config)),
        loop=all(config.artwork(path).get("loop", True) for path in paths),
        origins=[picture.origins[0] if picture.origins else None for picture in pictures],
        boxes=[picture.boxes[0] if picture.boxes else {} for picture in pictures],
        borders=[picture.borders[0] if picture.borders else None for picture in pictures],
        evidence=[picture.evidence[0] for picture in pictures] if has_evidence else (),
        metadata=_merged_metadata([picture.metadata for picture in pictures]),
    )


def _file_durations(paths: Sequence[Path], config: Config) -> Iterator[int]:
    """Yield each file's duration from its own settings, which may differ from those of the other frames."""
    for index, path in enumerate(paths):
        setting = config.artwork(path).get("duration", DEFAULT_DURATION)
        if isinstance(setting, int):
            yield setting
        else:  # The setting lists a duration for each file.
            span = config.span_of_artwork(path, "duration")
            _check_duration_count(setting, len(paths), sequence_name(paths), span)
            yield setting[index]


def _check_sizes(paths: Sequence[Path], pictures: Sequence[Picture]) -> None:
    sizes = [size_of(picture.frames[0]) for picture in pictures]
    usual = mode(sizes)  # The most common size.
    for path, size in zip(paths, sizes):
        if size != usual:
            usual_file = paths[sizes.index(usual)]
            message = "this frame is {}x{}, but {} is {}x{}".format(*size, usual_file.name, *usual)
            raise PxlError(message, f"give every frame the same canvas, {_SEQUENCE_ADVICE}", span=Span.of_file(path))


def _merged_metadata(files: Sequence[Metadata]) -> Metadata:
    """Return the first file's metadata, with the text, events and unread features of all the files."""
    first = files[0]
    texts: dict[str, list[str]] = {}
    for metadata in files:
        for key, value in metadata.plain_text.items():
            texts.setdefault(key, []).append(value)
    unread = [feature for metadata in files for feature in metadata.unread]
    for metadata in files:
        if metadata.chunks != first.chunks:  # Only the first file's chunks are kept.
            features_of_dropped_chunks = metadata.format_only
            unread += features_of_dropped_chunks
    share_palette = all(metadata.indexes and list(metadata.palette) == list(first.palette) for metadata in files)
    return replace(
        first,
        text={key: "\n".join(dict.fromkeys(values)) for key, values in texts.items()},
        indexes=[metadata.indexes[0] for metadata in files] if share_palette else (),
        unread=list(dict.fromkeys(unread)),
        events=[metadata.events[0] if metadata.events else () for metadata in files],
        file_bytes=b"",
        files=files,
    )


def _durations(settings: Mapping[str, Any], count: int, name: str, span: Span) -> list[int]:
    duration = settings.get("duration", DEFAULT_DURATION)
    if isinstance(duration, int):
        return [duration] * count
    _check_duration_count(duration, count, name, span)
    return list(duration)


def _check_duration_count(durations: Sequence[int], frame_count: int, name: str, span: Span) -> None:
    if len(durations) != frame_count:
        message = f"{quoted(name)} has {counted(frame_count, 'frame')}, but {counted(len(durations), 'duration')}"
        raise PxlError(message, "give one number for all frames, or one for each", span=span)


def sheet_animations(asset: Asset, config: Config, *, by_rows: bool) -> Iterator[Animation]:
    """Yield the animations that the settings name, or else those of the file that describes the sheet.

    If there are neither and `by_rows` is set, each row becomes an animation.
    """
    settings = config.artwork(asset.path)
    tables = settings.get("animations", {})
    description = asset.layout.stated
    if not tables and description and description.clips:
        yield from _stated_animations(asset, description, config)
        return
    columns, numbers = _numbered_cells(asset.layout)
    cells = dict(zip(numbers, asset.drawings))
    if by_rows and not tables:
        tables = _row_tables(asset.stem, numbers, columns)
    for name, table in tables.items():
        setting_span = config.span_of_artwork(asset.path, "animations", name)
        try:
            drawings = _chosen_cells(table, cells, columns, is_grid=bool(asset.layout.grid))
        except PxlError as error:
            message = f"the animation {quoted(name)} of {asset.path} {error.message}"
            raise PxlError(message, error.suggestion, span=setting_span) from None
        timing: dict[str, Any] = settings | table  # The animation's own duration and loop override the sheet's.
        durations = _durations(timing, len(drawings), name, setting_span)
        frames = [Frame(drawing, duration) for drawing, duration in zip(drawings, durations)]
        yield Animation(name, frames, timing.get("loop", True), span=Span.of_file(asset.path))


def _stated_animations(asset: Asset, stated: SheetData, config: Config) -> Iterator[Animation]:
    """Yield the animations of the file that describes a sheet."""
    settings = config.artwork(asset.path)
    setting_span = config.span_of_artwork(asset.path, "duration")
    for clip in stated.clips:
        # The sheet's name is put in front, because many sheets have a "walk" and a project's names must differ.
        name = clip.name
        if not name.startswith(asset.stem):
            name = f"{asset.stem}_{name}".removesuffix("_")  # An unnamed clip gets the sheet's name alone.
        name = name.replace("/", "_")
        durations = clip.durations or _durations(settings, len(clip.frames), name, setting_span)
        frames = [Frame(asset.drawings[index], max(1, duration)) for index, duration in zip(clip.frames, durations)]
        yield Animation(name, frames, settings.get("loop", True), clip.tags, Span.of_file(asset.path))


def _numbered_cells(layout: Layout) -> tuple[int, list[int]]:
    """Return the count of columns, and each filled cell's number in reading order. With no grid there is one row."""
    grid = layout.grid
    if not grid:
        return len(layout.cells), list(range(len(layout.cells)))
    step_x, step_y = grid.width + grid.spacing, grid.height + grid.spacing
    sheet_width, _ = layout.size
    columns = (sheet_width - grid.margin + grid.spacing) // step_x  # The last column needs no spacing after it.
    numbers = []
    for cell in layout.cells:
        row = (cell.top - grid.margin) // step_y
        column = (cell.left - grid.margin) // step_x
        numbers.append(row * columns + column)
    return columns, numbers


def _row_tables(stem: str, numbers: Sequence[int], columns: int) -> dict[str, dict[str, int]]:
    """Return the settings of an animation for each row with several cells. A single column plays downwards."""
    if columns == 1:
        return {stem: {"column": 0}} if len(numbers) > 1 else {}
    cells_per_row = Counter(number // columns for number in numbers)
    rows = [row for row, count in cells_per_row.items() if count > 1]
    if len(cells_per_row) == 1 and rows:  # The name of a sheet's only row needs no number.
        return {stem: {"row": rows[0]}}
    return {f"{stem}_row{row}": {"row": row} for row in rows}


def _chosen_cells(
    table: Mapping[str, Any], cells: Mapping[int, Drawing], columns: int, *, is_grid: bool
) -> list[Drawing]:
    """Return the drawings that an animation's settings choose. `cells` has the filled cells, by their numbers."""
    axes = [key for key in ("row", "column") if key in table]
    names_nothing = not axes and "cells" not in table
    if names_nothing or len(axes) > 1:
        raise PxlError("must name a row, a column or cells", 'write { row = 0 }, { column = 0 } or { cells = "0-3" }')
    if axes and not is_grid:
        raise PxlError(f"names a {axes[0]}, and the sheet has no grid", 'give it a grid, or write cells = "0-3"')
    # Within a row or a column, the cells are numbered from 0 again.
    if "row" in table:
        cells = {number % columns: cell for number, cell in cells.items() if number // columns == table["row"]}
    elif "column" in table:
        cells = {number // columns: cell for number, cell in cells.items() if number % columns == table["column"]}
    if not cells:
        axis = axes[0]
        raise PxlError(f"names {axis} {table[axis]}, in which nothing is drawn", f"{axis}s count from 0")
    numbers = _parse_cell_numbers(table["cells"]) if "cells" in table else list(cells)
    if missing := [number for number in numbers if number not in cells]:
        advice = f"cells count from 0, empty ones too; the last that is drawn is {max(cells)}"
        raise PxlError(f"names cell {missing[0]}, in which nothing is drawn", advice)
    return [cells[number] for number in numbers]


def _parse_cell_numbers(written: str | list[int]) -> list[int]:
    """
    >>> _parse_cell_numbers("0-2, 5, 4-3")
    [0, 1, 2, 5, 4, 3]
    """
    if isinstance(written, list):
        return written
    numbers: list[int] = []
    for part in written.split(","):
        match = re.fullmatch(r"\s*(?P<first>[0-9]{1,5})\s*(?:[-–]\s*(?P<last>[0-9]{1,5})\s*)?", part)
        if not match:
            raise PxlError(f"has {quoted(part)} for its cells", 'write numbers and ranges, as "0-3, 7"')
        first, last = int(match["first"]), int(match["last"] or match["first"])
        step = 1 if first <= last else -1
        numbers += range(first, last + step, step)
        if len(numbers) > limits.FRAMES:
            raise PxlError(f"has more than the limit of {limits.FRAMES:,} frames")
    return numbers
