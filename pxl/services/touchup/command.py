"""`pxl touchup`: starting a touch-up, and confirming one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from pxl.diagnostics import PxlError, Remark, UsageError, checking, listed, raise_first_error
from pxl.formats.png import encode_png
from pxl.semantics.asset import Asset
from pxl.semantics.metadata import Metadata
from pxl.services.atlas_parts import named_drawings
from pxl.services.build.targets import Sizing, sizings
from pxl.services.lookup import only
from pxl.services.report import Output, Report
from pxl.services.touchup.matching import assumed_record, matches, new_record
from pxl.services.touchup.record import Record, Touchup, fingerprint
from pxl.services.touchup.staleness import original_art, touchups_beside
from pxl.services.writer import Writer
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source, is_touchup
from pxl.workspace.loader import load
from pxl.workspace.project_art import tables_taking
from pxl.workspace.sequences import as_pieces
from pxl.workspace.workspace import Workspace


def start_touchups(workspace: Workspace, paths: Sequence[Path], by: float | None, sprite: str | None) -> Report[None]:
    """At the size `by`, or at each that the project builds. A sprite that has a touch-up is left out."""
    if by == 1:
        raise UsageError("at its own size, paint the original", "--by")
    with checking("--by"):
        Sizing(1 if by is None else by).scaling()
    report = Report(None)
    for source in as_pieces(workspace, workspace.gather(paths, ART_SUFFIXES, report.findings)):
        with report.catching(source.path):
            for outputs in _start(workspace, source, by, sprite, report.remarks):
                Writer().write(*outputs)
                report.outputs += outputs
    return report


def _start(
    workspace: Workspace, source: Input, by: float | None, sprite: str | None, remarks: list[Remark]
) -> Iterator[list[Output]]:
    if is_touchup(source.path):
        raise PxlError("this is a touch-up already", "paint it; --confirm says that it fits its original")
    originals = Touchup.new(source.path.parent, source.stem, 1, 1).originals(workspace)
    if not (plain := original_art(workspace, [*filter(is_source, originals), source.path])):
        if source.is_named:
            raise PxlError("this file has no sprite")
        return
    raise_first_error(plain.findings)
    built = _built_sizes(workspace, plain.path)
    if by is None and not built:
        raise PxlError("no atlas takes this at another size", "give --by, or set sizes for its atlas in pxl.toml")
    if by is not None and by not in built:
        remarks.append(Remark(f"no atlas takes this at size {by:g} yet", "warning", file=str(source.path)))
    asset = load(workspace, plain.path)
    wanted = named_drawings(asset if sprite is None else only(asset, sprite))
    for sizing in built.values() if by is None else [built.get(by, Sizing(by))]:
        scaled = sizing.scaling()(asset)
        there = _touchups_of(workspace, asset.path, sizing.by)
        records = {one: one.record(workspace.files) or assumed_record(one, asset, scaled) for one in there}
        covered = {match.sprite for match in matches(workspace.files, records, asset) if match.is_used}
        if names := [name for name in wanted if name not in covered]:
            number = max((one.number for one in there if one.stem == asset.stem), default=0) + 1
            yield _files(Touchup.new(asset.path.parent, asset.stem, sizing.by, number), asset, scaled, names)
        else:
            remarks.append(Remark(f"paint {listed(one.path.name for one in there)}, which is there already"))


def _built_sizes(workspace: Workspace, path: Path) -> dict[float, Sizing]:
    config = workspace.sound_config(path)
    atlases = [table for table in tables_taking(path, config) if table.keys[0] == "atlases"]
    return {sizing.by: sizing for table in atlases for sizing in sizings(config, table) if sizing.by != 1}


def _touchups_of(workspace: Workspace, original: Path, factor: float) -> list[Touchup]:
    found = []
    for path in touchups_beside(workspace, [Input(original)]):
        with suppress(PxlError):
            found.append(Touchup.at(path))
    return [touchup for touchup in found if touchup.is_at(factor)]


def _files(touchup: Touchup, asset: Asset, scaled: Asset, names: Sequence[str]) -> list[Output]:
    record, drawings = new_record(asset, scaled, names), named_drawings(scaled)
    picture = np.zeros((*record.size[::-1], 4), np.uint8)
    for cell in record.cells:
        picture[cell.box.slices] = drawings[cell.sprite].pixels
    data, origin = encode_png(picture, Metadata(text=asset.metadata.credit)), str(asset.path)
    return [Output(touchup.path, data, origin), _record_output(touchup, record)]


def confirm_touchups(workspace: Workspace, paths: Sequence[Path]) -> Report[None]:
    """Record that these touch-ups, or those of this art, fit the originals as they are now."""
    report = Report(None)
    inputs = workspace.gather(paths, ART_SUFFIXES, report.findings)
    if not (found := touchups_beside(workspace, inputs)) and not report.failed:
        report.fail(PxlError("there is no touch-up here", "without --confirm, `pxl touchup` starts one"), paths[0])
    for path in found:
        with report.catching(path):
            report.outputs.append(_confirmed(workspace, Touchup.at(path), report.remarks))
    Writer().commit(report)
    return report


def _confirmed(workspace: Workspace, touchup: Touchup, remarks: list[Remark]) -> Output:
    if not (asset := original_art(workspace, touchup.originals(workspace))):
        raise PxlError(f"there is no art called {touchup.stem} beside this touch-up", "name it after its original")
    raise_first_error(asset.findings)
    files, drawings = workspace.files, named_drawings(asset)
    others = {
        one: record for one in _touchups_of(workspace, asset.path, touchup.factor) if (record := one.record(files))
    }
    if not (record := touchup.record(files)):
        sizing = _built_sizes(workspace, asset.path).get(touchup.factor, Sizing(touchup.factor))
        record = assumed_record(touchup, asset, sizing.scaling()(load(workspace, asset.path)))
    cells = []
    for match in matches(files, others | {touchup: record}, asset):
        if match.touchup != touchup:
            continue
        if match.is_used and match.sprite is not None:
            original = fingerprint(drawings[match.sprite].pixels)
            cells.append(msgspec.structs.replace(match.cell, sprite=match.sprite, original=original))
        elif match.is_painted:
            remarks.append(
                Remark(f"the cell of {listed([match.cell.sprite])} is no longer used", file=str(touchup.path))
            )
        else:  # It still shows the old sprite, so painting it later must count as stale.
            cells.append(match.cell)
    return _record_output(touchup, msgspec.structs.replace(record, cells=cells))


def _record_output(touchup: Touchup, record: Record) -> Output:
    return Output(touchup.record_path, record.encoded(), str(touchup.path), replaces_source=True)
