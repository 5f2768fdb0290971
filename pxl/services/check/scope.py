"""Which files a check looks at: those that were named or changed, and those whose verdict they can change."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import Finding, PxlError
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.formats.palette_files import PALETTE_SUFFIXES
from pxl.formats.sheet_data import SHEET_DATA_SUFFIXES
from pxl.services.check.baseline_file import BASELINE_NAME, read_baseline
from pxl.services.check.change import Change
from pxl.workspace.discovery import (
    ART_SUFFIXES,
    LABELS_SUFFIX,
    Input,
    RealPaths,
    is_label_file,
    is_source,
    is_touchup,
    touchup_paths,
    walk,
)
from pxl.workspace.files import Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.label_files import folder_above
from pxl.workspace.maps import art_with_map
from pxl.workspace.sequences import frame_number
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.stated_frames import sheet_data_names
from pxl.workspace.workspace import Workspace

_CHECKED_SUFFIXES = (*ART_SUFFIXES, LABELS_SUFFIX)
# This finds "elf.labels.pxl" in the text `swap_of: "../elf/elf.labels.pxl"`.
_ORIGINAL_NAME = re.compile(r"""swap_of["']?\s*:\s*["'](?:[^"\n]*/)?([^"/\n]+?\.pxl)["']""")
_RELEVANT_ENDINGS = (*ART_SUFFIXES, *PALETTE_SUFFIXES, *SHEET_DATA_SUFFIXES, FILE_NAME)


class Scope(NamedTuple):
    inputs: list[Input]
    roots: list[Path]  # The roots of the projects that the inputs belong to.
    whole_roots: list[Path]  # The roots of the projects that are also checked for settings that match no art.


def named_scope(workspace: Workspace, paths: Sequence[Path], findings: list[Finding]) -> Scope:
    """Return the files in `paths`, and those that depend on them. Problems with a path are added to `findings`."""
    inputs = _gather(workspace, paths, findings)
    found = [file.path for file in inputs]
    roots = project_roots(workspace, found)
    if not roots and all(path.suffix.lower() in IMAGE_SUFFIXES for path in found):
        # Outside a project, naming a folder that holds only images is the same as naming those images.
        inputs = [file._replace(is_named=True) for file in inputs]
    # Naming a project's settings file counts as naming its root.
    named_folders = {os.path.abspath(path.parent if path.name == FILE_NAME else path) for path in paths}
    whole_roots = [root for root in roots if os.path.abspath(root) in named_folders]

    dependents = list(_labelled_by(workspace, [file.path for file in inputs if file.is_named]))
    absolute_arguments = set(map(os.path.abspath, paths))
    has_settings = any(path.name in (FILE_NAME, BASELINE_NAME) for path in found)
    for root in roots:
        if os.path.abspath(root) in absolute_arguments:  # All of this project's files are among the inputs already.
            continue
        if has_settings:
            dependents += project_files(workspace, root)
        else:
            dependents += _files_using(workspace, root, [*found, *dependents])
    extra_paths = {os.path.abspath(path): path for path in dependents}
    for path in found:
        extra_paths.pop(os.path.abspath(path), None)
    extra = [Input(path, is_named=False) for path in extra_paths.values()]
    return Scope([*inputs, *extra], roots, whole_roots)


def changed_scope(workspace: Workspace, paths: Sequence[Path], change: Change, findings: list[Finding]) -> Scope:
    """Return the part of `named_scope` that the change affects."""
    changed = [path for path in (change.paths or ()) if path.name.lower().endswith(_RELEVANT_ENDINGS)]
    if not changed:
        return Scope([], [], [])
    whole = named_scope(workspace, paths, findings)
    # A commit may leave a folder with no art in it, so findings about the given paths themselves are dropped.
    findings[:] = [finding for finding in findings if Path(finding.file) not in paths]
    deleted = [path for path in changed if not workspace.files.is_file(path)]
    affected = [*changed, *_numbered_like(workspace, deleted), *_labelled_by(workspace, changed)]
    for path in changed:
        affected += art_with_map(workspace, path)
        if path.name == BASELINE_NAME:
            affected += _no_longer_accepted(workspace, path, change)
    affected += described_sheets(workspace, [file.path for file in whole.inputs], changed)
    roots = project_roots(workspace, changed)
    # Every project is searched, because a project may use a palette that lies outside it.
    for root in dict.fromkeys([*roots, *whole.roots]):
        affected += _files_using(workspace, root, affected)

    affected_paths = set(map(os.path.realpath, affected))
    # Changed settings affect every file below them.
    settings_folders = [os.path.realpath(path.parent) for path in changed if path.name == FILE_NAME]
    affected_prefixes = tuple(folder.removesuffix(os.sep) + os.sep for folder in settings_folders)
    real_path = RealPaths()
    inputs = []
    for file in whole.inputs:
        target = real_path(file.path)
        if target in affected_paths or target.startswith(affected_prefixes):
            inputs.append(file)
    inputs += _affected_touchups(workspace, whole.inputs, changed, deleted)
    # If images were only added or repainted, each setting still matches its art, so that check is skipped.
    only_images_were_saved = not deleted and all(path.suffix.lower() in IMAGE_SUFFIXES for path in changed)
    return Scope(inputs, roots, whole_roots=[] if only_images_were_saved else roots)


def _affected_touchups(
    workspace: Workspace, inputs: Sequence[Input], changed: Sequence[Path], deleted: Sequence[Path]
) -> Iterator[Input]:
    """Yield the touch-ups that the change may affect. Only the folders that hold `inputs` are considered."""
    # The record of "a.touchup.png" is "a.touchup.json", so changing the suffix finds both.
    changed_touchups = [path for path in changed if is_touchup(path.with_suffix(".png"))]
    affected_folders = {path.parent for path in [*changed_touchups, *deleted]}
    if not affected_folders:
        return
    input_folders = {os.path.realpath(file.path.parent) for file in inputs}
    for folder in sorted(affected_folders):
        if os.path.realpath(folder) in input_folders:
            yield from map(Input, touchup_paths(workspace.files, folder))


def described_sheets(workspace: Workspace, art: Sequence[Path], changed: Sequence[Path]) -> Iterator[Path]:
    """Yield the sheets among `art` whose description, such as Aseprite's JSON, is among the changed files."""
    descriptions = {os.path.abspath(path) for path in changed if path.suffix.lower() in SHEET_DATA_SUFFIXES}
    if not descriptions:
        return
    for path in art:
        config = workspace.config(path)
        options = ImageOptions().with_settings(config.artwork(path), config.root or Path())
        possible_descriptions = set(map(os.path.abspath, sheet_data_names(path, options)))
        if path.suffix.lower() in IMAGE_SUFFIXES and possible_descriptions & descriptions:
            yield path


def project_files(workspace: Workspace, root: Path) -> list[Path]:
    found = _walk(workspace, root)
    return [*found, *_missed_in_source_folder(workspace, root, found)]


def _walk(workspace: Workspace, folder: Path) -> list[Path]:
    return list(walk(folder, _CHECKED_SUFFIXES, findings=[], skips=workspace.is_output, files=workspace.files))


def _gather(workspace: Workspace, paths: Sequence[Path], findings: list[Finding]) -> list[Input]:
    inputs = workspace.gather(paths, _CHECKED_SUFFIXES, findings)
    for folder in filter(workspace.files.is_folder, paths):
        missed = _missed_in_source_folder(workspace, folder, [file.path for file in inputs])
        if missed:  # The folder has art after all, so drop the finding that it is empty.
            findings[:] = [finding for finding in findings if Path(finding.file) != folder]
        inputs += [Input(path, is_named=False) for path in missed]
    return inputs


def _missed_in_source_folder(workspace: Workspace, folder: Path, found: Sequence[Path]) -> list[Path]:
    """Return the art that a search of `folder` did not find, because the project's `src` below it is hidden."""
    config = workspace.config(folder / FILE_NAME)
    is_above_src = config.root and Path(os.path.abspath(folder)) in Path(os.path.abspath(config.src)).parents
    if not is_above_src:
        return []
    known = set(map(os.path.abspath, found))
    return [path for path in _walk(workspace, config.src) if os.path.abspath(path) not in known]


def project_roots(workspace: Workspace, paths: Sequence[Path]) -> list[Path]:
    roots = dict.fromkeys(workspace.config(path).root for path in paths)
    return [root for root in roots if root]


def _files_using(workspace: Workspace, root: Path, changed: Sequence[Path]) -> list[Path]:
    """Return the project's files that use the changed ones, or may have used them."""
    index = workspace.index(root / FILE_NAME)
    changed = [path for path in changed if not is_label_file(path) and path.name != BASELINE_NAME]
    # Searching the project is slow. `is_any_used` can rule the search out, but not for sources or deleted files.
    has_source_or_deletion = any(is_source(path) or not workspace.files.is_file(path) for path in changed)
    if has_source_or_deletion or (changed and index.is_any_used(changed)):
        real_paths = set(map(os.path.realpath, changed))
        return [path for path in project_files(workspace, root) if index.is_affected(path, real_paths)]
    return []


def _labelled_by(workspace: Workspace, paths: Sequence[Path]) -> Iterator[Path]:
    """Yield the label files among `paths` and those of their swaps, each with its images. No file is parsed."""
    files = workspace.files
    label_files = set(filter(is_label_file, paths))
    original_names = {path.name for path in label_files}

    def is_swap(label_file: Path) -> bool:
        return any(name in original_names for name in _ORIGINAL_NAME.findall(files.text(label_file)))

    # A swap lies in its original's folder, or in a folder beside it.
    folders = {os.path.abspath(path.parent): path.parent for path in sorted(label_files)}
    parents = [folder_above(folder) for folder in folders.values()]
    for parent in dict.fromkeys(parents):
        with suppress(OSError):
            subfolders, _ = files.entries(parent)
            for name in subfolders:
                folders.setdefault(os.path.abspath(parent / name), parent / name)
    for folder in folders.values():
        for label_file, images in workspace.label_files.mentions(folder).items():
            with suppress(PxlError):
                if label_file in label_files or is_swap(label_file):
                    yield label_file
                    yield from filter(files.is_file, images)


def _numbered_like(workspace: Workspace, deleted: Sequence[Path]) -> Iterator[Path]:
    """Yield the numbered files that may have been in one animation with the deleted files."""
    sequences = set(map(_sequence_key, deleted)) - {None}
    for folder in dict.fromkeys(path.parent for path in deleted):
        paths = map(folder.joinpath, workspace.files.file_names(folder))
        yield from (path for path in paths if _sequence_key(path) in sequences)


def _sequence_key(path: Path) -> tuple[Path, str] | None:
    numbered = frame_number(path)
    return (path.parent, numbered.stem.casefold()) if numbered else None


def _no_longer_accepted(workspace: Workspace, baseline: Path, change: Change) -> list[Path]:
    """Return the files whose lines the change took out of the baseline, or all files if one of those has moved."""
    root = baseline.parent
    if not workspace.files.is_file(baseline):
        return project_files(workspace, root)
    with suppress(PxlError):  # A baseline that cannot be read gets its own finding.
        old_content = change.old_content(baseline) or b""  # A new baseline was empty before.
        files_with_old_baseline = Unsaved({baseline: old_content})
        before, _ = read_baseline(root, files_with_old_baseline)
        after, _ = read_baseline(root, workspace.files)
        paths = [root / entry.path for entry in set(before) - set(after)]
        return paths if all(map(workspace.files.is_file, paths)) else project_files(workspace, root)
    return []
