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
from pxl.services.build.targets import Sizing, sizings
from pxl.services.lookup import only
from pxl.services.report import Output, Report
from pxl.services.sprite_sets import named_drawings
from pxl.services.touchup.matching import assumed_record, matches, new_record, used_matches
from pxl.services.touchup.record import Record, Touchup, fingerprint
from pxl.services.touchup.staleness import original_art, touchups_beside
from pxl.services.writer import Writer
from pxl.workspace.discovery import ART_SUFFIXES, Input, is_source, is_touchup
from pxl.workspace.loader import load
from pxl.workspace.project_art import tables_taking
from pxl.workspace.sequences import join_sequences
from pxl.workspace.workspace import Workspace


def start_touchups(workspace: Workspace, paths: Sequence[Path], by: float | None, sprite: str | None) -> Report[None]:
    """Start touch-ups for the sprites that lack one, at the scale factor `by` or at each that the project builds."""
    if by == 1:
        raise UsageError("1 scales nothing, so there is nothing to touch up; give a factor such as 0.5", "--by")
    if by is not None:
        with checking("--by"):
            Sizing(by).scaling()  # This raises if the size is not allowed.
    report = Report(None)
    for art in join_sequences(workspace, workspace.gather(paths, ART_SUFFIXES, report.findings)):
        with report.catching(art.path):
            for outputs in _start(workspace, art, by, sprite, report.remarks):
                Writer().write(*outputs)
                report.outputs += outputs
    return report


def _start(
    workspace: Workspace, art: Input, by: float | None, sprite: str | None, remarks: list[Remark]
) -> Iterator[list[Output]]:
    """Yield the files of a new touch-up of this art, for each size."""
    if is_touchup(art.path):
        what_to_do = "paint it; --confirm says that it fits its original"
        raise PxlError("this is a touch-up already", what_to_do)
    # If the image has been imported, its source is the original. A dummy touch-up is used to find that source.
    dummy = Touchup.new(art.path.parent, art.stem, factor=1, number=1)
    sources = [path for path in dummy.originals(workspace) if is_source(path)]
    original = original_art(workspace, [*sources, art.path])
    if not original:
        if art.is_named:
            raise PxlError("this file has no sprite")
        return
    raise_first_error(original.findings)
    built = _built_sizes(workspace, original.path)
    if by is None and not built:
        raise PxlError("no atlas takes this at another size", "give --by, or set sizes for its atlas in pxl.toml")
    if by is not None and by not in built:
        remarks.append(Remark(f"no atlas takes this at size {by:g} yet", "warning", file=str(art.path)))
    asset = load(workspace, original.path)  # Scaling needs the tokens, which `original_art` does not work out.
    wanted = named_drawings(asset if sprite is None else only(asset, sprite))
    chosen_sizings = list(built.values()) if by is None else [built.get(by, Sizing(by))]
    for sizing in chosen_sizings:
        scale = sizing.scaling()
        scaled = scale(asset)
        existing = _touchups_of(workspace, asset.path, sizing.by)
        covered = {match.sprite for match in used_matches(workspace.files, existing, asset, scaled)}
        names = [name for name in wanted if name not in covered]
        if names:
            last_number = max((touchup.number for touchup in existing if touchup.stem == asset.stem), default=0)
            new_touchup = Touchup.new(asset.path.parent, asset.stem, sizing.by, last_number + 1)
            yield _files(new_touchup, asset, scaled, names)
        else:
            remarks.append(Remark(f"paint {listed(touchup.path.name for touchup in existing)}, which is there already"))


def _built_sizes(workspace: Workspace, path: Path) -> dict[float, Sizing]:
    """Return the sizes, other than its own, at which an atlas takes this art."""
    config = workspace.checked_config(path)
    built: dict[float, Sizing] = {}
    for table in tables_taking(path, config):
        if table.key_path[0] == "atlases":  # The table is headed [atlases.NAME] in pxl.toml.
            built |= {sizing.by: sizing for sizing in sizings(config, table) if sizing.by != 1}
    return built


def _touchups_of(workspace: Workspace, original: Path, factor: float) -> list[Touchup]:
    found = []
    for path in touchups_beside(workspace, [Input(original)]):
        with suppress(PxlError):
            found.append(Touchup.at(path))
    return [touchup for touchup in found if touchup.is_at(factor)]


def _files(touchup: Touchup, asset: Asset, scaled: Asset, names: Sequence[str]) -> list[Output]:
    """Return the picture and the record of a new touch-up of the sprites with these names."""
    record = new_record(asset, scaled, names)
    drawings = named_drawings(scaled)
    width, height = record.size
    picture = np.zeros((height, width, 4), np.uint8)
    for cell in record.cells:
        picture[cell.box.slices] = drawings[cell.sprite].pixels
    data = encode_png(picture, Metadata(text=asset.metadata.credit))
    return [Output(touchup.path, data, str(asset.path)), _record_output(touchup, record)]


def confirm_touchups(workspace: Workspace, paths: Sequence[Path]) -> Report[None]:
    """Record that these touch-ups, or those of this art, fit the originals as they are now."""
    report = Report(None)
    inputs = workspace.gather(paths, ART_SUFFIXES, report.findings)
    found = touchups_beside(workspace, inputs)
    if not found and not report.failed:
        report.fail(PxlError("there is no touch-up here", "without --confirm, `pxl touchup` starts one"), paths[0])
    for path in found:
        with report.catching(path):
            report.outputs.append(_confirmed(workspace, Touchup.at(path), report.remarks))
    Writer().commit(report)
    return report


def _confirmed(workspace: Workspace, touchup: Touchup, remarks: list[Remark]) -> Output:
    """Return the touch-up's record, rewritten to say that its cells fit the original as it is now."""
    asset = original_art(workspace, touchup.originals(workspace))
    if not asset:
        raise PxlError(f"there is no art called {touchup.stem} beside this touch-up", "name it after its original")
    raise_first_error(asset.findings)
    drawings = named_drawings(asset)
    # The other touch-ups of this size take part in the matching, because a sprite can have only one cell.
    records = {}
    for sibling in _touchups_of(workspace, asset.path, touchup.factor):
        if sibling_record := sibling.record(workspace.files):
            records[sibling] = sibling_record
    record = touchup.record(workspace.files)
    if not record:
        sizing = _built_sizes(workspace, asset.path).get(touchup.factor, Sizing(touchup.factor))
        scale = sizing.scaling()
        record = assumed_record(touchup, asset, scale(load(workspace, asset.path)))
    cells = []
    for match in matches(workspace.files, records | {touchup: record}, asset):
        if match.touchup != touchup:
            continue
        if match.is_used and match.sprite is not None:
            original = fingerprint(drawings[match.sprite].pixels)
            cells.append(msgspec.structs.replace(match.cell, sprite=match.sprite, original=original))
        elif match.is_painted:
            text = f"the cell of {listed([match.cell.sprite])} is no longer used"
            remarks.append(Remark(text, file=str(touchup.path)))
        else:
            # The cell is unpainted, and its sprite has changed or is gone. It keeps its old fingerprint, so that pxl
            # can tell that anything painted on it later was based on the old sprite.
            cells.append(match.cell)
    return _record_output(touchup, msgspec.structs.replace(record, cells=cells))


def _record_output(touchup: Touchup, record: Record) -> Output:
    return Output(touchup.record_path, record.encoded(), str(touchup.path), replaces_source=True)
