"""What git says has changed: in the next commit, or since a revision."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import basename

from pxl.diagnostics import PxlError, Remark, UsageError, json_path, listed, quoted
from pxl.formats.git import Difference, Repository, repository_root
from pxl.formats.palette_files import PALETTE_ONLY_SUFFIXES
from pxl.services.check.baseline_file import BASELINE_NAME
from pxl.workspace.discovery import SOURCE_SUFFIXES, path_from
from pxl.workspace.files import DISK, Files, Staged
from pxl.workspace.settings import FILE_NAME

_ADDED, _DELETED, _UNMERGED = "A", "D", "U"  # Git's letters for the status of a file.
_MOST_NAMED = 3
_ENDINGS_OF_SHARED_FILES = (*SOURCE_SUFFIXES, *PALETTE_ONLY_SUFFIXES, FILE_NAME, BASELINE_NAME)


@dataclass
class Change:
    since: str | None  # The revision, as the user wrote it. None means that the change is what is staged.
    files: Files = DISK  # The files as they are after the change.
    repository: Repository | None = None
    paths: list[Path] | None = None  # The files that were added, changed or deleted. None if git cannot tell.
    remarks: list[Remark] = field(default_factory=list)  # These say what could not be done.
    old_blobs: dict[str, str] = field(default_factory=dict)  # Git's name for each file's old content, by real path.
    base: str | None = None  # With `since`, the commit that the files are compared with.

    def is_added(self, path: Path) -> bool:
        """Whether a file that the change affects has no old version to be compared with."""
        return bool(self.paths) and os.path.realpath(path) not in self.old_blobs  # False if git could not tell.

    def old_content(self, path: Path) -> bytes | None:
        """Return a file's old content, even if it was renamed. Raise PxlError if a partial clone lacks it."""
        blob = self.old_blobs.get(os.path.realpath(path))
        return self.repository.content(blob) if blob and self.repository else None

    def others_in_folder(self, path: Path) -> list[Path]:
        """Return the other changed files of this file's folder that have an old version."""
        folder = os.path.realpath(path.parent)
        in_folder = [Path(name) for name in self.old_blobs if os.path.dirname(name) == folder]
        return [other for other in in_folder if other.name != path.name]


def open_change(since: str | None, folder: Path = Path()) -> Change:
    """Return what is staged. With `since`, return all that has changed since this branch left that revision."""
    try:
        top = repository_root(folder)
        if not top:
            raise PxlError("this is not a git repository")
        repository = Repository(top)
    except PxlError as error:
        return Change(since, remarks=[_full_check_remark(error.message)])
    return _staged(repository) if since is None else _since(repository, since)


def _staged(repository: Repository) -> Change:
    change = Change(since=None, files=Staged(repository), repository=repository)
    differences = repository.differences(commit=None, staged=True)
    # Git sets GIT_INDEX_FILE during a commit. Without it, this is a run such as `pre-commit run --all-files`.
    is_hook_run_by_hand = "PRE_COMMIT" in os.environ and "GIT_INDEX_FILE" not in os.environ
    if is_hook_run_by_hand and not differences:
        change.remarks.append(_full_check_remark("nothing is staged"))
        return change
    _record_differences(change, repository, differences)
    if merge_head := repository.commit_named("MERGE_HEAD"):
        # A file that a merge takes unchanged from the other branch is not compared with its earlier version.
        differences_from_branch = repository.differences(merge_head, staged=True)
        edited = {str(repository.top / difference.path) for difference in differences_from_branch}
        change.old_blobs = {path: blob for path, blob in change.old_blobs.items() if path in edited}
    conflicts = [difference.path for difference in differences if difference.status == _UNMERGED]
    if conflicts:
        text = f"a merge conflict is unsettled, so these were read from the disk: {listed(conflicts, _MOST_NAMED)}"
        change.remarks.append(Remark(text, "warning"))
    left_out = [name for name in _untracked(repository) if name.lower().endswith(_ENDINGS_OF_SHARED_FILES)]
    if left_out:
        text = f"these are not in the commit until you run git add: {listed(left_out, _MOST_NAMED)}"
        change.remarks.append(Remark(text, "warning"))
    return change


def _since(repository: Repository, since: str) -> Change:
    change = Change(since, DISK, repository)
    commit = repository.commit_named(since)
    if not commit:
        if repository.is_shallow:
            change.remarks.append(_full_check_remark(f"this shallow clone lacks {quoted(since)}"))
        elif not repository.commit_named("HEAD"):
            change.remarks.append(_full_check_remark("there is no commit yet"))
        else:
            raise UsageError(f"git knows no commit {quoted(since)}", "--since")
        return change
    branch_point = repository.merge_base(commit)
    if not branch_point:  # The files are then compared with `since` itself, so its own later changes show too.
        text = f"this clone does not show where it branched off {quoted(since)}, so the changes to that count too"
        change.remarks.append(Remark(text, "warning"))
    change.base = branch_point or commit
    added = [Difference(_ADDED, path=name, old_path=name, old_blob=None) for name in _untracked(repository)]
    _record_differences(change, repository, [*repository.differences(change.base, staged=False), *added])
    return change


def _record_differences(change: Change, repository: Repository, differences: Sequence[Difference]) -> None:
    """Fill in the change's `paths` and `old_blobs`."""
    names = []
    deleted_blobs = {}
    for difference in differences:
        names += [difference.path, difference.old_path]
        if difference.old_blob:
            change.old_blobs[str(repository.top / difference.path)] = difference.old_blob
        if difference.status == _DELETED:
            deleted_blobs[basename(difference.path)] = difference.old_blob
    change.paths = [path_from(Path(), repository.top / name) for name in dict.fromkeys(names)]
    # Git cannot tell that a compressed image was both moved and edited, so such a file is matched by its name.
    for difference in differences:
        old_blob = deleted_blobs.get(basename(difference.path))
        if difference.status == _ADDED and old_blob:
            change.old_blobs[str(repository.top / difference.path)] = old_blob


def _untracked(repository: Repository) -> Iterable[str]:
    return repository.ls_files("--others", "--exclude-standard")


def _full_check_remark(cause: str) -> Remark:
    return Remark(f"{cause}, so every file is checked, and none against an earlier version", "warning")


def repository_path(file: str) -> str:
    """Return the file's path from the top of the current repository. For a file outside it, return the given path."""
    top = repository_root(Path())
    folder = Path(os.path.realpath(os.path.dirname(file)))
    if top and folder.is_relative_to(top):
        return (folder.relative_to(top) / Path(file).name).as_posix()
    return json_path(file)
