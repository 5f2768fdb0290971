"""The rule `stale_touchup`, for `pxl build` and `pxl validate`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from pxl.diagnostics import Finding, PxlError, Span, has_error, listed
from pxl.semantics.asset import Asset
from pxl.services.hints import command
from pxl.services.touchup.record import Touchup
from pxl.workspace.discovery import Input, touchup_paths
from pxl.workspace.loader import load
from pxl.workspace.sequences import sequence_of
from pxl.workspace.workspace import Workspace


def touchups_beside(workspace: Workspace, inputs: Iterable[Input]) -> list[Path]:
    """Return the touch-ups that were named, those of art that was named, and all in a folder that was searched."""

    @cache
    def touchups_in(folder: str) -> list[Path]:
        return touchup_paths(workspace.files, Path(folder))

    @cache
    def related_files(touchup: Path) -> set[Path]:
        related = {touchup}
        with suppress(PxlError):
            for original in Touchup.at(touchup).originals(workspace):
                related.update(sequence_of(workspace, original) or [original])
        return related

    found: dict[Path, None] = {}  # A dict is used as a set that keeps its order.
    for file in inputs:
        for touchup in touchups_in(os.path.dirname(file.path)):
            if not file.is_named or file.path in related_files(touchup):
                found[touchup] = None
    return list(found)


def stale_touchups(workspace: Workspace, paths: Iterable[Path]) -> Iterator[Finding]:
    groups: dict[tuple[tuple[Path, ...], float], list[Touchup]] = {}  # The key is the originals and the factor.
    for path in paths:
        try:
            touchup = Touchup.at(path)
            originals = tuple(touchup.originals(workspace))
            groups.setdefault((originals, touchup.factor), []).append(touchup)
        except PxlError as error:
            yield error.finding(Span.of_file(path))
    for (originals, _), touchups in groups.items():
        try:
            yield from _check(workspace, originals, touchups)
        except PxlError as error:
            yield error.finding(Span.of_file(touchups[0].path))


def original_art(workspace: Workspace, originals: Iterable[Path]) -> Asset | None:
    """Load the first of these files that has sprites or errors. A source that only defines a palette is skipped."""
    assets = (load(workspace, path, analyze=False) for path in originals)
    return next((asset for asset in assets if asset.drawings or has_error(asset.findings)), None)


def _check(workspace: Workspace, originals: Sequence[Path], touchups: Sequence[Touchup]) -> Iterator[Finding]:
    """Check the touch-ups that one original has for one size."""
    from pxl.services.touchup.matching import matches

    try:
        asset = original_art(workspace, originals)
    except PxlError:  # The error is reported when the original itself is checked.
        return
    records = {}
    for touchup in touchups:
        if asset is None:
            advice = "move or rename it along with its original and its .json, or delete both"
            yield _finding(touchup, f"there is no art called {touchup.stem} beside this touch-up", advice)
        elif record := touchup.record(workspace.files):
            records[touchup] = record
        else:
            message = f"there is no {touchup.record_path.name} to say what this was made from"
            yield _finding(touchup, message, f"if it is of the art as it is now, run {_confirm_command(touchup)}")
    if not asset or has_error(asset.findings):
        return
    stale = [match for match in matches(workspace.files, records, asset) if match.is_painted and not match.is_current]
    for touchup in records:
        changed = [match.sprite for match in stale if match.touchup == touchup and match.sprite is not None]
        gone = [match.cell.sprite for match in stale if match.touchup == touchup and match.sprite is None]
        if changed:
            message = f"{listed(changed)} changed after this touch-up was painted, and the build still uses it"
            advice = f"paint the change into it, or leave it as it is; then run {_confirm_command(touchup)}"
            yield _finding(touchup, message, advice)
        if gone:
            message = f"what was painted for {listed(gone)} is not used: the sprite is gone, or has another size"
            advice = f"`pxl touchup` starts it anew; {_confirm_command(touchup)} forgets the old one"
            yield _finding(touchup, message, advice)


def _confirm_command(touchup: Touchup) -> str:
    return f"`{command(['touchup', '--confirm', touchup.path])}`"


def _finding(touchup: Touchup, message: str, advice: str) -> Finding:
    return Finding("stale_touchup", Span.of_file(touchup.path), message, advice)
