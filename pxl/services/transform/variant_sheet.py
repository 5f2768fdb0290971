"""One picture of characters, their views and their variants, to judge them by. The most doubtful come first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from heapq import nlargest
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels
from pxl.diagnostics import PxlError, Remark, counted, json_path
from pxl.formats.cells import cell_size, sheet_of_cells
from pxl.formats.files import errors_located_in
from pxl.formats.png import encode_png
from pxl.formats.role_sheet import Caption, Row, draw_sheet
from pxl.geometry.mask import Mask
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.parts import MATERIALS, part_of
from pxl.services.report import Output, Report
from pxl.services.transform.examples import imitation
from pxl.services.transform.recolor import Recoloring
from pxl.workspace.characters import Character
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_MAX_CHARACTERS = 60
_MAX_VIEWS = 8
_MAX_DOUBTS = 3
_VIEW_SIDE = 112  # A view is enlarged to about this many pixels.
_MARGIN = 2  # A view has this many empty pixels round it.
_SHOWN_DOUBT = 0.1  # A smaller doubt gets no caption.
_ALARMING_DOUBT = 0.3
_TOO_LARGE_ADVICE = "ask for fewer files or variants"


class _Result(NamedTuple):
    """One file in one variant."""

    asset: Asset
    change: Recoloring
    recolored: Asset


_Variants = dict[str, list[_Result]]
_Doubt = tuple[float, str]  # A reason to check a result: its weight from 0 to 1, and its description.


def variant_sheet(
    workspace: Workspace, files: Iterable[tuple[Path, Mapping[str, Recoloring]]], images: ImageOptions, path: Path
) -> Report[None]:
    """Draw each file in each of its named variants. The picture is returned as an output, and is not written."""
    characters = _recolor_by_character(workspace, files, images)
    name_counts = Counter(name for name, _ in characters)
    scored_rows = []
    for (name, first_file), variants in characters.items():
        title = name if name_counts[name] == 1 else f"{name} ({json_path(first_file)})"
        scored_rows.append(_row(title, variants))
    scored_rows.sort(key=itemgetter(0), reverse=True)  # The greatest doubt comes first.
    rows = [row for _, row in scored_rows[:_MAX_CHARACTERS]]
    report = Report(None)
    if rows:
        with errors_located_in(path):
            png = encode_png(draw_sheet(rows, _TOO_LARGE_ADVICE))
            report.outputs.append(Output(path, png, "the sheet", is_report=True))
    if len(rows) < len(scored_rows):
        report.remarks.append(Remark(f"shows the {len(rows)} most doubtful of {len(scored_rows):,}", file=str(path)))
    return report


def _recolor_by_character(
    workspace: Workspace, files: Iterable[tuple[Path, Mapping[str, Recoloring]]], images: ImageOptions
) -> dict[tuple[str, Path], _Variants]:
    """Recolour each file. Group the results by the name and first file of their character, and then by variant."""
    characters: dict[tuple[str, Path], _Variants] = {}
    for file, changes in files:
        with suppress(PxlError):  # The error is reported when this file's own outputs are made.
            asset = load(workspace, file, images)
            if not asset.drawings:
                continue
            character = Character(file.stem, (file,)) if is_source(file) else workspace.characters(images).of(file)
            for name, change in changes.items():
                variants = characters.setdefault((character.name, character.images[0]), {})
                variants.setdefault(name, []).append(_Result(asset, change, change(asset)))
    return characters


def _row(title: str, variants: _Variants) -> tuple[float, Row]:
    """Return a character's greatest doubt, and its picture: the views go across, and the variants go down."""
    assets = dict.fromkeys(result.asset for results in variants.values() for result in results)
    distinct = {drawing.pixels.tobytes(): drawing for asset in assets for drawing in asset.drawings}
    frames = list(distinct.values())
    evenly_spaced = np.linspace(0, len(frames) - 1, min(len(frames), _MAX_VIEWS)).astype(int)
    views = [frames[index] for index in evenly_spaced]
    pictures = [view.pixels for view in views]
    for results in variants.values():
        new_pixels: dict[Drawing, Pixels] = {}
        for result in results:
            new_pixels |= {old: new.pixels for old, new in zip(result.asset.drawings, result.recolored.drawings)}
        # A view stays empty in a variant that does not apply to its file.
        pictures += [new_pixels.get(view, np.zeros_like(view.pixels)) for view in views]
    cells = _in_equal_cells(pictures)
    width, height = cell_size(cells)
    greatest_doubt, captions = _captions(variants, height)
    if len(views) < len(frames):
        title += f" ({len(views)} of {len(frames):,} frames)"
    zoom = max(1, _VIEW_SIDE // max(width, height))
    return greatest_doubt, Row(title, [sheet_of_cells(cells, len(views), _TOO_LARGE_ADVICE)], captions, zoom)


def _captions(variants: _Variants, cell_height: int) -> tuple[float, list[Caption]]:
    """Return a character's greatest doubt, and the captions that name each variant and list its doubts."""
    captions = [Caption("as drawn")]
    greatest_doubt = 0.0
    for position, (name, results) in enumerate(variants.items(), 1):
        captions.append(Caption(name, panel_y=position * cell_height))
        for weight, text in nlargest(_MAX_DOUBTS, set(_doubts(results))):
            greatest_doubt = max(greatest_doubt, weight)
            if weight >= _SHOWN_DOUBT:
                captions.append(Caption(f"  {text}", is_alarm=weight >= _ALARMING_DOUBT))
    return greatest_doubt, captions


def _in_equal_cells(pictures: Sequence[Pixels]) -> list[Pixels]:
    """Crop each picture to its figure, and pad all to one size, with each figure at the bottom centre."""
    visible_boxes = [Mask.of(pixels[..., 3] > 0).box for pixels in pictures]
    figures = [pixels[box.slices] for pixels, box in zip(pictures, visible_boxes)]
    width, height = cell_size(figures)
    cells = []
    for figure in figures:
        top = height - figure.shape[0] + _MARGIN
        spare_width = width - figure.shape[1] + 2 * _MARGIN
        left = spare_width // 2
        cells.append(np.pad(figure, ((top, _MARGIN), (left, spare_width - left), (0, 0))))
    return cells


def _missing_parts(asset: Asset, change: Recoloring) -> set[str]:
    """Return the parts that the recolouring would change, but that the asset does not have."""
    example_parts = [part for part in change.like.changed_parts if part in MATERIALS] if change.like else []
    asset_parts = {part_of(token.name) for drawing in asset.drawings for token in drawing.tokens}
    return {*change.missing(asset), *(part for part in example_parts if part not in asset_parts)}


def _relies_on_parts(change: Recoloring, asset: Asset) -> bool:
    """Whether a wrongly guessed part would spoil the result."""
    if change.colors or change.tokens:
        return True
    if not change.like:
        return False
    # An example is applied to its own character by colour, and to any other character by part.
    return not imitation(change.like, asset, asset.drawings[0].palette, asset.drawings).is_same_character


def _doubts(results: Sequence[_Result]) -> Iterator[_Doubt]:
    """Yield the reasons to check one variant of one character."""
    changed_count = 0
    unsure_count = 0
    for asset, change, recolored in results:
        changed_bases = set()
        for old, new in zip(asset.drawings, recolored.drawings):
            has_token = old.token_map >= 0
            changed_pixels = (old.pixels != new.pixels).any(axis=-1) & has_token
            changed_count += int(np.count_nonzero(changed_pixels))
            for index in np.unique(old.token_map[changed_pixels]):
                changed_bases.add(old.palette.base_of(old.tokens[index].name))
        for doubt in [*asset.origins.doubts.values(), *recolored.origins.doubts.values()]:
            unsure_count += len(doubt.unsure)
        if _relies_on_parts(change, asset):
            confidence = asset.origins.confidence
            for base in changed_bases & confidence.keys():
                yield 1 - confidence[base], f"{base}: {confidence[base]:.0%} sure"
    is_meant_to_stay = results[0].change.hue == 0  # With --hues, the first variant is turned by 0 degrees.
    is_missed = not changed_count and not is_meant_to_stay
    missing_by_file = [_missing_parts(result.asset, result.change) for result in results]
    for name in set.intersection(*missing_by_file):
        # One variant may name the parts of several species, so a missing part is no alarm if another was recoloured.
        level = _ALARMING_DOUBT if is_missed else _SHOWN_DOUBT
        yield level, f"has no {name}"
    if is_missed:
        yield 1, "nothing changes"
    elif unsure_count:
        unsure_share = unsure_count / max(changed_count, 1)
        # The doubt reaches 1 once half of the changed pixels are unsure.
        yield min(1, 2 * unsure_share), f"unsure of {counted(unsure_count, 'pixel')}"
