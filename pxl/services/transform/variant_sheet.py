"""One picture of characters, their views and their variants, to judge them by. The most doubtful come first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels
from pxl.diagnostics import PxlError, Remark, counted, json_path
from pxl.formats.cells import cell_size, laid_out
from pxl.formats.files import about
from pxl.formats.png import encode_png
from pxl.formats.role_sheet import Caption, Row, draw_sheet
from pxl.geometry.mask import Mask
from pxl.semantics.asset import Asset
from pxl.semantics.parts import MATERIALS, part_of
from pxl.services.report import Output, Report
from pxl.services.transform.imitation import goes_by_parts
from pxl.services.transform.recolor import Recoloring
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.workspace import Workspace

_MOST_CHARACTERS, _MOST_VIEWS, _MOST_DOUBTS = 60, 8, 3
_VIEW_SIDE, _MARGIN = 112, 2  # A view is enlarged to about this size, with so many empty pixels round it.
_SLIGHT, _ALARMING = 0.1, 0.3
_LACKING = 0.5  # A knight has no hair, but hair may also have been taken for a hat.
_ADVICE = "ask for fewer files or variants"


class _Result(NamedTuple):
    """One file in one variant."""

    asset: Asset
    change: Recoloring
    made: Asset


_Variants = dict[str, list[_Result]]
_Doubt = tuple[float, str]  # From 0 to 1, and in words.


def variant_sheet(
    workspace: Workspace, files: Iterable[tuple[Path, Mapping[str, Recoloring]]], images: ImageOptions, path: Path
) -> Report[None]:
    """Each file comes with its variants, by name. One that cannot be read is left out. Nothing is written."""
    characters: dict[str, _Variants] = {}
    for file, changes in files:
        with suppress(PxlError):  # The work itself reports it.
            asset = load(workspace, file, images)
            title = json_path(file) if is_source(file) else _title(workspace, file, images)
            for name, change in changes.items() if asset.drawings else ():
                characters.setdefault(title, {}).setdefault(name, []).append(_Result(asset, change, change(asset)))
    ranked = sorted((_row(title, variants) for title, variants in characters.items()), key=lambda pair: -pair[0])
    rows = [row for _, row in ranked[:_MOST_CHARACTERS]]
    report = Report(None)
    if rows:
        with about(path):
            report.outputs.append(Output(path, encode_png(draw_sheet(rows, _ADVICE)), "the sheet", is_report=True))
    if len(rows) < len(ranked):
        report.remarks.append(Remark(f"shows the {len(rows)} most doubtful of {len(ranked):,}", file=str(path)))
    return report


def _title(workspace: Workspace, image: Path, options: ImageOptions) -> str:
    """The first image of its character."""
    return json_path(workspace.characters(options).of(image).images[0])


def _row(title: str, variants: _Variants) -> tuple[float, Row]:
    """The views go across, and the variants down, each with its doubts beside it. Also returns the greatest doubt."""
    assets = dict.fromkeys(result.asset for results in variants.values() for result in results)
    distinct = {drawing.pixels.tobytes(): drawing for asset in assets for drawing in asset.drawings}
    frames = list(distinct.values())
    views = [frames[index] for index in np.linspace(0, len(frames) - 1, min(len(frames), _MOST_VIEWS)).astype(int)]
    pictures = [view.pixels for view in views]
    for results in variants.values():
        made = {old: new for result in results for old, new in zip(result.asset.drawings, result.made.drawings)}
        pictures += [made[view].pixels if view in made else np.zeros_like(view.pixels) for view in views]
    cells = _in_equal_cells(pictures)
    width, height = cell_size(cells)

    captions, greatest = [Caption("as drawn")], 0.0
    for band, (name, results) in enumerate(variants.items(), 1):
        doubts = sorted(set(_doubts(results)), reverse=True)[:_MOST_DOUBTS]
        greatest = max([greatest, *(doubt for doubt, _ in doubts)])
        captions.append(Caption(name, beside=band * height))
        captions += [Caption(f"  {text}", is_alarm=doubt >= _ALARMING) for doubt, text in doubts if doubt >= _SLIGHT]
    if len(views) < len(frames):
        title += f" ({len(views)} of {len(frames):,} frames)"
    zoom = max(1, _VIEW_SIDE // max(width, height))
    return greatest, Row(title, [laid_out(cells, len(views), _ADVICE)], captions, zoom)


def _in_equal_cells(pictures: Sequence[Pixels]) -> list[Pixels]:
    """Each figure without its empty canvas, standing in the middle of its cell."""
    figures = [pixels[Mask.of(pixels[..., 3] > 0).box.slices] for pixels in pictures]
    width, height = cell_size(figures)
    cells = []
    for figure in figures:
        above, beside = height - figure.shape[0], width - figure.shape[1] + 2 * _MARGIN
        cells.append(np.pad(figure, ((above + _MARGIN, _MARGIN), (beside // 2, beside - beside // 2), (0, 0))))
    return cells


def _lacking(asset: Asset, change: Recoloring) -> set[str]:
    """The parts that are to change, and that it does not have."""
    shown = [part for part in change.like.changed_parts if part in MATERIALS] if change.like else []
    own = {part_of(token.name) for drawing in asset.drawings for token in drawing.tokens}
    return {*change.missing(asset), *(part for part in shown if part not in own)}


def _doubts(results: Sequence[_Result]) -> Iterator[_Doubt]:
    """Of one variant of one character."""
    for name in set.intersection(*(_lacking(asset, change) for asset, change, _ in results)):
        yield _LACKING, f"has no {name}"
    changed = unsure = 0
    for asset, change, made in results:
        bases = set()
        for old, new in zip(asset.drawings, made.drawings):
            differs = (old.pixels != new.pixels).any(-1) & (old.token_map >= 0)
            changed += int(np.count_nonzero(differs))
            bases |= {old.palette.base_of(old.tokens[index].name) for index in np.unique(old.token_map[differs])}
        unsure += sum(len(doubt.unsure) for doubt in [*asset.origins.doubts.values(), *made.origins.doubts.values()])
        if change.colors or change.tokens or (change.like and goes_by_parts(change.like, asset)):
            for base in bases & asset.origins.confidence.keys():
                yield 1 - asset.origins.confidence[base], f"{base}: {asset.origins.confidence[base]:.0%} sure"
    if not changed and results[0].change.hue != 0:  # A family of hues begins with the original.
        yield 1, "nothing changes"
    elif unsure:
        yield min(1, 2 * unsure / max(changed, 1)), f"unsure of {counted(unsure, 'pixel')}"
