"""Which files a check looks at: those that were named or changed, and those whose verdict they can change."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pxl.diagnostics import Finding, PxlError
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.formats.palette_files import PALETTE_SUFFIXES
from pxl.formats.sheet_data import SHEET_DATA_SUFFIXES
from pxl.services.check.baseline_file import BASELINE_NAME, read_baseline
from pxl.services.check.change import Change
from pxl.services.touchup.record import touchup_paths
from pxl.workspace.discovery import (
    ART_SUFFIXES,
    LABELS_SUFFIX,
    Input,
    RealPaths,
    is_label_file,
    is_source,
    is_touchup,
    walk,
)
from pxl.workspace.files import Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.label_files import folder_above
from pxl.workspace.maps import art_of
from pxl.workspace.sequences import frame_number
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.stated_frames import sheet_data_names
from pxl.workspace.workspace import Workspace

_CHECKED = (*ART_SUFFIXES, LABELS_SUFFIX)
_ORIGINAL_NAME = re.compile(r"""swap_of["']?\s*:\s*["'](?:[^"\n]*/)?([^"/\n]+?\.pxl)["']""")
_RELEVANT = (*ART_SUFFIXES, *PALETTE_SUFFIXES, *SHEET_DATA_SUFFIXES, FILE_NAME)


@dataclass
class Scope:
    inputs: list[Input]
    roots: list[Path]  # Of the projects that are concerned.
    surveyed: list[Path]  # The roots of those whose settings are to be compared with all their art.


def named_scope(workspace: Workspace, paths: Sequence[Path], findings: list[Finding]) -> Scope:
    inputs = _gather(workspace, paths, findings)
    named = [file.path for file in inputs]
    roots = _roots(workspace, named)
    if not roots and all(path.suffix.lower() in IMAGE_SUFFIXES for path in named):
        inputs = [file._replace(is_named=True) for file in inputs]  # A folder of nothing else: they are what is meant.
    wholes = {os.path.abspath(path.parent if path.name == FILE_NAME else path) for path in paths}
    surveyed = [root for root in roots if os.path.abspath(root) in wholes]
    others = list(_labelled_by(workspace, [file.path for file in inputs if file.is_named]))
    asked_for = set(map(os.path.abspath, paths))
    has_settings = any(path.name in (FILE_NAME, BASELINE_NAME) for path in named)
    for root in roots:
        if os.path.abspath(root) not in asked_for:
            others += project_files(workspace, root) if has_settings else _users(workspace, root, [*named, *others])
    known = set(map(os.path.abspath, named))
    more = {os.path.abspath(path): Input(path, is_named=False) for path in others}
    return Scope([*inputs, *(file for name, file in more.items() if name not in known)], roots, surveyed)


def changed_scope(workspace: Workspace, paths: Sequence[Path], change: Change, findings: list[Finding]) -> Scope:
    """The part of `named_scope` that the change affects."""
    changed = [path for path in change.paths or () if path.name.lower().endswith(_RELEVANT)]
    if not changed:
        return Scope([], [], [])
    whole = named_scope(workspace, paths, findings)
    # A commit may well leave a folder with no art in it.
    findings[:] = [finding for finding in findings if Path(finding.file) not in paths]
    deleted = [path for path in changed if not workspace.files.is_file(path)]
    affected = [*changed, *_numbered_like(workspace, deleted)]
    affected += _labelled_by(workspace, changed)
    affected += [art for path in changed for art in art_of(workspace, path)]
    for path in changed:
        if path.name == BASELINE_NAME:
            affected += _no_longer_accepted(workspace, path, change)
    affected += described_sheets(workspace, [file.path for file in whole.inputs], changed)
    roots = _roots(workspace, changed)
    # A project may use a palette that lies outside it.
    for root in dict.fromkeys([*roots, *whole.roots]):
        affected += _users(workspace, root, affected)
    real = set(map(os.path.realpath, affected))
    real_path = RealPaths()
    resettled = tuple(os.path.join(os.path.realpath(path.parent), "") for path in changed if path.name == FILE_NAME)

    inputs = []
    for file in whole.inputs:
        target = real_path(file.path)
        if target in real or target.startswith(resettled):
            inputs.append(file)
    # A touch-up may have changed alone, or lost its original.
    folders = {path.parent for path in changed if is_touchup(path.with_suffix(".png"))}
    folders.update(path.parent for path in deleted)
    searched = {os.path.realpath(file.path.parent) for file in whole.inputs} if folders else set()
    for folder in sorted(folder for folder in folders if os.path.realpath(folder) in searched):
        inputs += map(Input, touchup_paths(workspace.files, folder))
    may_unsettle = deleted or any(path.suffix.lower() not in IMAGE_SUFFIXES for path in changed)
    return Scope(inputs, roots, roots if may_unsettle else [])


def described_sheets(workspace: Workspace, art: Sequence[Path], changed: Sequence[Path]) -> Iterator[Path]:
    """The images whose frames one of the changed files gives, or gave."""
    descriptions = {os.path.abspath(path) for path in changed if path.suffix.lower() in SHEET_DATA_SUFFIXES}
    for path in art if descriptions else ():
        config = workspace.config(path)
        names = sheet_data_names(path, ImageOptions().under(config.artwork(path), config.root or Path()))
        if path.suffix.lower() in IMAGE_SUFFIXES and descriptions.intersection(map(os.path.abspath, names)):
            yield path


def project_files(workspace: Workspace, root: Path) -> list[Path]:
    return [file.path for file in _with_source_folder(workspace, root, _walk(workspace, root))]


def _walk(workspace: Workspace, folder: Path) -> list[Input]:
    return [Input(path, is_named=False) for path in walk(folder, _CHECKED, [], workspace.is_output, workspace.files)]


def _gather(workspace: Workspace, paths: Sequence[Path], findings: list[Finding]) -> list[Input]:
    inputs = workspace.gather(paths, _CHECKED, findings)
    for folder in filter(workspace.files.is_folder, paths):
        found = _with_source_folder(workspace, folder, inputs)
        if len(found) > len(inputs):  # So the folder is not empty after all.
            findings[:] = [finding for finding in findings if Path(finding.file) != folder]
        inputs = found
    return inputs


def _with_source_folder(workspace: Workspace, folder: Path, inputs: list[Input]) -> list[Input]:
    """A build starts from `src`, and so also finds art in a hidden folder, within `out`, or by another link."""
    config = workspace.config(folder / FILE_NAME)
    if not config.root or Path(os.path.abspath(folder)) not in Path(os.path.abspath(config.src)).parents:
        return inputs
    known = {os.path.abspath(file.path) for file in inputs}
    return [*inputs, *(file for file in _walk(workspace, config.src) if os.path.abspath(file.path) not in known)]


def _roots(workspace: Workspace, paths: Sequence[Path]) -> list[Path]:
    roots = dict.fromkeys(workspace.config(path).root for path in paths)
    return [root for root in roots if root]


def _users(workspace: Workspace, root: Path, changed: Sequence[Path]) -> list[Path]:
    """The project's files that draw on the changed ones, or may have done so."""
    index = workspace.index(root / FILE_NAME)
    changed = [path for path in changed if not is_label_file(path) and path.name != BASELINE_NAME]
    is_far_reaching = any(is_source(path) or not workspace.files.is_file(path) for path in changed)
    if not changed or not (is_far_reaching or index.is_any_used(changed)):
        return []
    real = set(map(os.path.realpath, changed))
    return [path for path in project_files(workspace, root) if index.is_affected(path, real)]


def _labelled_by(workspace: Workspace, paths: Sequence[Path]) -> Iterator[Path]:
    """The images of the label files among these, and their swaps. None is parsed for this, and some may be deleted."""
    files, label_files = workspace.files, set(filter(is_label_file, paths))
    names = {path.name for path in label_files}
    folders = {os.path.abspath(path.parent): path.parent for path in sorted(label_files)}
    for above in dict.fromkeys(map(folder_above, folders.values())):
        with suppress(OSError):
            for folder in map(above.joinpath, files.entries(above)[0]):
                folders.setdefault(os.path.abspath(folder), folder)
    for folder in folders.values():
        for other, images in workspace.label_files.mentions(folder).items():
            with suppress(PxlError):
                if other in label_files or names.intersection(_ORIGINAL_NAME.findall(files.text(other))):
                    yield from (other, *filter(files.is_file, images))


def _numbered_like(workspace: Workspace, deleted: Sequence[Path]) -> Iterator[Path]:
    """The frames that these files may have belonged with."""
    sequences = set(map(_sequence_key, deleted)) - {None}
    for folder in dict.fromkeys(path.parent for path in deleted):
        paths = map(folder.joinpath, workspace.files.file_names(folder))
        yield from (path for path in paths if _sequence_key(path) in sequences)


def _sequence_key(path: Path) -> tuple[Path, str] | None:
    numbered = frame_number(path)
    return (path.parent, numbered[0].casefold()) if numbered else None


def _no_longer_accepted(workspace: Workspace, baseline: Path, change: Change) -> list[Path]:
    """The files whose lines the change took out of the baseline, or all if some of those have moved."""
    if not workspace.files.is_file(baseline):
        return project_files(workspace, baseline.parent)
    with suppress(PxlError):  # A baseline that cannot be read gets its own finding.
        before, _ = read_baseline(baseline.parent, Unsaved({baseline: change.earlier(baseline) or b""}))
        after, _ = read_baseline(baseline.parent, workspace.files)
        paths = [baseline.parent / entry.path for entry in set(before) - set(after)]
        return paths if all(map(workspace.files.is_file, paths)) else project_files(workspace, baseline.parent)
    return []
