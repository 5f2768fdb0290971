"""The rule `stale_touchup`, for `pxl build` and `pxl validate`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Span, has_error
from pxl.semantics.asset import Asset
from pxl.services.hints import command
from pxl.services.touchup.record import Touchup, touchup_paths
from pxl.workspace.discovery import Input
from pxl.workspace.loader import load
from pxl.workspace.sequences import sequence_of
from pxl.workspace.workspace import Workspace


def touchups_beside(workspace: Workspace, inputs: Iterable[Input]) -> list[Path]:
    """Those that were named, those of art that was named, and all in a folder that was searched."""
    paths_in, found = cache(partial(touchup_paths, workspace.files)), dict[Path, None]()

    @cache
    def files_of(path: Path) -> set[Path]:
        with suppress(PxlError):
            originals = Touchup.at(path).originals(workspace)
            return {path, *(file for one in originals for file in sequence_of(workspace, one) or [one])}
        return {path}

    folders = cache(Path)
    for one in inputs:
        for path in paths_in(folders(os.path.dirname(one.path))):
            if not one.is_named or one.path in files_of(path):
                found[path] = None
    return list(found)


def stale_touchups(workspace: Workspace, paths: Iterable[Path]) -> Iterator[Finding]:
    groups: dict[tuple[tuple[Path, ...], float], list[Touchup]] = {}
    for path in paths:
        try:
            touchup = Touchup.at(path)
            groups.setdefault((tuple(touchup.originals(workspace)), touchup.factor), []).append(touchup)
        except PxlError as error:
            yield error.finding(Span.of_file(path))
    for (originals, _), touchups in groups.items():
        try:
            yield from _check(workspace, originals, touchups)
        except PxlError as error:
            yield error.finding(Span.of_file(touchups[0].path))


def original_art(workspace: Workspace, originals: Iterable[Path]) -> Asset | None:
    """The first that has sprites: a source may hold only the palette of the image beside it."""
    assets = (load(workspace, path, analyze=False) for path in originals)
    return next((asset for asset in assets if asset.drawings or has_error(asset.findings)), None)


def _check(workspace: Workspace, originals: Sequence[Path], touchups: Sequence[Touchup]) -> Iterator[Finding]:
    from pxl.services.touchup.matching import matches, stale_finding, stale_findings

    try:
        asset = original_art(workspace, originals)
    except PxlError:  # Told where the original itself is read.
        return
    records = {}
    for touchup in touchups:
        if asset is None:
            advice = "move or rename it along with its original and its .json, or delete both"
            yield stale_finding(touchup, f"there is no art called {touchup.stem} beside this touch-up", advice)
        elif record := touchup.record(workspace.files):
            records[touchup] = record
        else:
            advice = f"if it is of the art as it is now, run `{command(['touchup', '--confirm', touchup.path])}`"
            yield stale_finding(
                touchup, f"there is no {touchup.record_path.name} to say what this was made from", advice
            )
    if asset and not has_error(asset.findings):
        yield from stale_findings(matches(workspace.files, records, asset))
