"""What git says has changed: in the next commit, or since a revision."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import basename

from pxl.diagnostics import PxlError, Remark, UsageError, json_path, listed, quoted
from pxl.formats.git import Difference, Repository, top_of
from pxl.formats.palette_files import PALETTE_ONLY_SUFFIXES
from pxl.services.check.baseline_file import BASELINE_NAME
from pxl.workspace.discovery import SOURCE_SUFFIXES
from pxl.workspace.files import DISK, Files, Staged
from pxl.workspace.settings import FILE_NAME

_MOST_NAMED = 3
_NEEDED_BY_OTHERS = (*SOURCE_SUFFIXES, *PALETTE_ONLY_SUFFIXES, FILE_NAME, BASELINE_NAME)


@dataclass
class Change:
    since: str | None  # The revision as it was asked for. None stands for what is staged.
    files: Files = DISK  # As they are after the change.
    repository: Repository | None = None
    paths: list[Path] | None = None  # Those added, changed or deleted. None if git cannot tell.
    remarks: list[Remark] = field(default_factory=list)  # What could not be done.
    old_blobs: dict[str, str] = field(default_factory=dict)  # By the real path that each file has now.
    base: str | None = None  # With `since`, the commit that it is compared with.

    def earlier(self, path: Path) -> bytes | None:
        """A changed file as it was, under whichever name. Raises PxlError if the clone lacks that version."""
        blob = self.old_blobs.get(os.path.realpath(path))
        return self.repository.content(blob) if blob and self.repository else None

    def paths_beside(self, path: Path) -> list[Path]:
        """The other changed files of its folder."""
        folder = os.path.realpath(path.parent)
        beside = [Path(name) for name in self.old_blobs if os.path.dirname(name) == folder]
        return [other for other in beside if other.name != path.name]


def open_change(since: str | None, folder: Path = Path()) -> Change:
    """The staged change, or with `since` that of the working tree from where its history left that revision."""
    try:
        top = top_of(folder)
        if not top:
            raise PxlError("this is not a git repository")
        repository = Repository(top)
    except PxlError as error:
        return Change(since, remarks=[_checks_everything(error.message)])
    return _staged(repository) if since is None else _since(repository, since)


def _staged(repository: Repository) -> Change:
    change = Change(None, Staged(repository), repository)
    differences = repository.differences(None, staged=True)
    if not differences and "PRE_COMMIT" in os.environ and "GIT_INDEX_FILE" not in os.environ:
        # No commit is being made, so this is `pre-commit run --all-files`.
        change.remarks.append(_checks_everything("nothing is staged"))
        return change
    _take(change, repository, differences)
    if merged := repository.commit_named("MERGE_HEAD"):
        # What a merge takes unchanged from the other branch was not brought in by this commit.
        own = {str(repository.top / found.path) for found in repository.differences(merged, staged=True)}
        change.old_blobs = {path: blob for path, blob in change.old_blobs.items() if path in own}
    if conflicts := [found.path for found in differences if found.status == "U"]:
        text = f"a merge conflict is unsettled, so these were read from the disk: {listed(conflicts, _MOST_NAMED)}"
        change.remarks.append(Remark(text, "warning"))
    if left_out := [name for name in _untracked(repository) if name.lower().endswith(_NEEDED_BY_OTHERS)]:
        text = f"these are not in the commit until you run git add: {listed(left_out, _MOST_NAMED)}"
        change.remarks.append(Remark(text, "warning"))
    return change


def _since(repository: Repository, since: str) -> Change:
    change = Change(since, DISK, repository)
    commit = repository.commit_named(since)
    if not commit:
        if repository.is_shallow:
            change.remarks.append(_checks_everything(f"this shallow clone lacks {quoted(since)}"))
        elif not repository.commit_named("HEAD"):
            change.remarks.append(_checks_everything("there is no commit yet"))
        else:
            raise UsageError(f"git knows no commit {quoted(since)}", "--since")
        return change
    base = repository.merge_base(commit)
    if not base:
        text = f"this clone does not show where it left {quoted(since)}, so changes made there count too"
        change.remarks.append(Remark(text, "warning"))
    change.base = base or commit
    added = [Difference("A", name, name, None) for name in _untracked(repository)]
    _take(change, repository, [*repository.differences(change.base, staged=False), *added])
    return change


def _take(change: Change, repository: Repository, differences: Sequence[Difference]) -> None:
    names = dict.fromkeys(name for found in differences for name in (found.path, found.old_path))
    change.paths = [_typed(repository.top / name) for name in names]
    change.old_blobs = {str(repository.top / found.path): found.old_blob for found in differences if found.old_blob}
    # Git cannot tell that a compressed image was both moved and edited, but its name does.
    deleted = {basename(found.path): found.old_blob for found in differences if found.status == "D"}
    for found in differences:
        if found.status == "A" and (blob := deleted.get(basename(found.path))):
            change.old_blobs[str(repository.top / found.path)] = blob


def _typed(path: Path) -> Path:
    """From the current folder, unless that is on another drive."""
    return Path(os.path.relpath(path)) if path.drive == Path.cwd().drive else path


def _untracked(repository: Repository) -> Iterable[str]:
    return repository.listed("--others", "--exclude-standard")


def _checks_everything(cause: str) -> Remark:
    return Remark(f"{cause}, so every file is checked, and none against an earlier version", "warning")


def repository_path(file: str) -> str:
    """The path from the top of the repository that the command runs in. A file outside it keeps its name."""
    top, folder = top_of(Path()), Path(os.path.realpath(os.path.dirname(file)))
    if top and folder.is_relative_to(top):
        return (folder.relative_to(top) / Path(file).name).as_posix()
    return json_path(file)
