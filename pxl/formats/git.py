"""Asking git: who the user is, the versions of files, and their content. Only staging changes a repository."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from pxl import limits
from pxl.diagnostics import PxlError
from pxl.formats.files import read_bytes

_LFS_POINTER = re.compile(rb"version https://git-lfs.*?\noid sha256:([0-9a-f]{64})\s", re.DOTALL)
_LONGEST_POINTER = 1024
_LARGEST_CACHED_BLOB = 16_384
# These flags keep the user's settings from changing what git lists.
_LOG = ("-c", "log.follow=false", "log", "-z", "--raw", "-c", "--root", "--no-renames", "--no-abbrev")
_FIELDS = (
    "--no-show-signature",
    "--no-color",
    "--encoding=UTF-8",
    "--format=%H%x00%P%x00%aN%x00%aE%x00%at%x00%cN <%cE>%x00%B",
)


class Revision(NamedTuple):
    """A commit that changed the file."""

    commit: str
    path: str  # The file's path in this commit, from the top of the repository.
    blob: str | None  # None where the commit deleted the file.
    author: str
    address: str
    time: int  # In milliseconds since 1970.
    message: str
    committer: str  # Someone who amends a commit leaves its author as it was.


class Commit(NamedTuple):
    name: str
    parents: list[str]
    changes: dict[Revision, list[str | None]]  # Each changed file, with its blob in each parent commit.


# Takes a new file, a parent commit and the paths deleted since. Returns the path that the file was made from, if any.
Closest = Callable[[Revision, str, list[str]], str | None]


class _FileChange(NamedTuple):
    revision: Revision
    parents: list[tuple[str, bool]]  # Each parent commit, and whether it has a file at the same path.


class NotFetchedError(PxlError):
    """The clone has a Git LFS pointer, but not the file that it points to."""


class Blob(NamedTuple):
    name: str
    size: int


class Difference(NamedTuple):
    """A file that was added, changed, renamed or deleted. Paths count from the repository's top."""

    status: str  # As git has it: "A" for added, "U" for unmerged, and so on.
    path: str
    old_path: str
    old_blob: str | None


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
    try:
        run = subprocess.run(command, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise PxlError(f"cannot run git: {error.strerror}", "install git, and put it on PATH") from None
    if run.returncode:
        first_line, _, _ = run.stderr.decode(errors="replace").strip().partition("\n")
        cause = first_line.removeprefix("fatal: ")
        task = "stage the result" if arguments[0] in ("add", "hash-object", "update-index") else "read its history"
        raise PxlError(f"git cannot {task}: {cause}", rule="unreadable_file")
    return run.stdout


def _answer(folder: Path, *arguments: str) -> str | None:
    """Return the line that git prints, or None if it prints nothing, fails or is not installed."""
    try:
        return _git(folder, *arguments).decode(errors="replace").strip() or None
    except PxlError:
        return None


def _split_at_nuls(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]  # The last field also ends in a NUL, and nothing follows that.


def _log(folder: Path, *arguments: str, stdin: bytes = b"") -> Iterator[Commit]:
    """Run `git log`, and parse its output: seven fields for each commit, and then two for each changed file."""
    fields = iter(_git(folder, *_LOG, *_FIELDS, *arguments, stdin=stdin).split(b"\0"))
    commit = None
    for raw_field in fields:
        field = raw_field.strip().decode()
        if not field:
            continue
        if not field.startswith(":"):  # A changed file begins with a colon, so this is the next commit's hash.
            if commit:
                yield commit
            texts = [text.decode(errors="replace") for text in islice(fields, 6)]
            parents, author, address, seconds, committer, message = texts
            commit = Commit(name=field, parents=parents.split(), changes={})
            milliseconds = 1000 * int(seconds or 0)
            # The revisions of one commit differ only in their path and blob, which are filled in below.
            template = Revision(field, "", None, author or address, address, milliseconds, message.strip(), committer)
        elif commit:
            *parent_blobs, blob = _blobs_of_change(field)
            path = os.fsdecode(next(fields))
            commit.changes[template._replace(path=path, blob=blob)] = parent_blobs
    if commit:
        yield commit


def _blobs_of_change(line: str) -> list[str | None]:
    """Return a file's blob in each parent and then in the commit, with None where the file is absent."""
    # The line lists the file's mode in each commit, then its blob in each, then a status. An absent blob is all zeros.
    words = line.split()
    commit_count = len(words) // 2
    blobs = words[commit_count : 2 * commit_count]
    return [blob if blob.strip("0") else None for blob in blobs]


def _nearest_folder(path: Path) -> Path:
    """Return the nearest existing folder at or above the path, which may have been deleted."""
    real = Path(os.path.realpath(path))
    return next(filter(os.path.isdir, (real, *real.parents)), Path())


def git_setting(name: str, path: Path) -> str | None:
    """Return a value of the git configuration that applies at the path, or None if there is none."""
    return _answer(_nearest_folder(path), "config", "--get", name)


def repository_root(folder: Path) -> Path | None:
    """Return the top folder of the repository that holds this folder, or None."""
    real = Path(os.path.realpath(folder))
    return next((above for above in (real, *real.parents) if os.path.lexists(above / ".git")), None)


def ignored_paths(folder: Path) -> set[Path]:
    """Return the files and whole folders below this folder that git ignores. There are none outside a repository."""
    try:
        listing = _git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    except PxlError:
        return set()
    return {folder / name for name in os.fsdecode(listing).split("\0") if name}


class Repository:
    """The git repository that holds `file`. Methods that speak of "the file" mean that file."""

    def __init__(self, file: Path) -> None:
        folder = _nearest_folder(file)
        answer = _git(folder, "rev-parse", "--show-toplevel", "--show-prefix", "--is-shallow-repository")
        top, prefix, shallow = os.fsdecode(answer).split("\n")[:3]
        self.top = Path(os.path.realpath(top))
        self.is_shallow = shallow == "true"
        self._small_blobs: dict[str, bytes] = {}  # Most files are the same from one commit to the next.
        self._path = prefix + Path(os.path.realpath(file)).relative_to(folder).as_posix()

    def revisions(self, closest: Closest) -> dict[Revision, list[Revision]]:
        """Map each revision of the file to the revisions that it was made from, which come earlier in the result.

        The revisions of a branch stay together, before their merge. `git log --follow` is not used, because it
        lists branches whose work was dropped, and does not say which version came from which.
        """
        has_commits = _git(self.top, "rev-list", "-1", "--ignore-missing", "HEAD", "--")
        newest = self._last_change("HEAD", self._path) if has_commits else None
        stack: list[_FileChange] = [newest] if newest else []  # Each change is a revision with its commit's parents.
        bases: dict[Revision, list[Revision]] = {}  # The revisions that each visited revision was made from.
        ordered: dict[Revision, list[Revision]] = {}
        # The search is depth-first. A change stays on the stack until all its bases are in the result.
        while stack:
            revision, parents = stack[-1]
            if revision in bases:  # This is the second visit, so its bases are finished.
                stack.pop()
                ordered.setdefault(revision, bases[revision])
                continue
            earlier_changes = []
            for parent, has_same_path in parents:
                path = revision.path if has_same_path else self._path_in_parent(parent, revision, closest)
                if change := self._last_change(parent, path):
                    earlier_changes.append(change)
            bases[revision] = list(dict.fromkeys(change.revision for change in earlier_changes))
            stack += reversed(earlier_changes)
        return ordered

    def checked_out(self) -> Revision | None:
        """Return the file's last revision, or None if the file differs from HEAD in more than its line ends."""
        blob = _git(self.top, "rev-parse", "--verify", f"HEAD:{self._path}").decode().strip()
        on_disk = read_bytes(self.top / self._path, limits.IMAGE_BYTES)
        if self.content(blob).replace(b"\r\n", b"\n") != on_disk.replace(b"\r\n", b"\n"):
            return None
        change = self._last_change("HEAD", self._path)
        return change.revision if change else None

    def commits(self) -> list[Commit]:
        """Return every commit in the clone, parents first. That includes those of deleted branches and stashes."""
        objects = _git(self.top, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
        names = re.findall(rb"^commit (\w+\n)", objects, re.MULTILINE)
        return list(_log(self.top, "--topo-order", "--reverse", "--stdin", stdin=b"".join(names))) if names else []

    def deleted_by(self, commit: Commit) -> Iterator[str]:
        """Yield the paths that any parent had, and that the commit deleted rather than moved unchanged."""
        for parent in commit.parents:  # A merge's `changes` leave out a deleted file that one parent lacked.
            arguments = ("-r", "-z", "-M100%", "--diff-filter=D", "--name-only", parent, commit.name, "--")
            yield from filter(None, os.fsdecode(_git(self.top, "diff-tree", *arguments)).split("\0"))

    def submodules(self) -> list["Repository"]:
        """Return the submodules that are checked out."""
        folders = _git(self.top, "submodule", "foreach", "--quiet", "--recursive", 'printf "%s\\0" "$displaypath"')
        # A Repository is made from the path of any file in it, and that file need not exist.
        return [Repository(self.top / os.fsdecode(name) / ".gitmodules") for name in folders.split(b"\0") if name]

    def shallow_ends(self) -> list[str]:
        """Return the commits at which a shallow clone ends. Git shows them as if they added every file."""
        return _git(self.top, "rev-list", "--max-parents=0", "HEAD", "--").decode().split() if self.is_shallow else []

    def _last_change(self, start: str, path: str) -> _FileChange | None:
        """Return the last change to a path, up to the commit `start`."""
        for commit in _log(self.top, "-1", start, "--", path):
            for revision, parent_blobs in commit.changes.items():
                parents = [(parent, blob is not None) for parent, blob in zip(commit.parents, parent_blobs)]
                return _FileChange(revision._replace(path=path), parents)
        return None

    def _path_in_parent(self, parent: str, revision: Revision, closest: Closest) -> str:
        """Return the path that a moved file had in the parent commit."""

        def changes(status: str) -> list[str]:
            arguments = ("-r", "-z", "-M", f"--diff-filter={status}", "--name-status", parent, revision.commit, "--")
            return os.fsdecode(_git(self.top, "diff-tree", *arguments)).split("\0")

        renames = changes("R")  # Each rename has three fields: a status, the old path and the new path.
        old_path_of = {new_path: old_path for old_path, new_path in zip(renames[1::3], renames[2::3])}
        if revision.path in old_path_of:
            return old_path_of[revision.path]
        # Git cannot tell that a compressed image was both moved and edited, so search the deleted files.
        deleted = changes("D")[1::2]  # Each deletion has two fields: a status and the path.
        same_name = [path for path in deleted if basename(path) == basename(revision.path)]
        if len(same_name) == 1:
            return same_name[0]
        return closest(revision, parent, deleted) or revision.path

    def commit_named(self, name: str) -> str | None:
        """Return the hash of the commit with this name, or None if the clone has no such commit."""
        return _answer(self.top, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")

    def merge_base(self, commit: str) -> str | None:
        """Return the last common ancestor of HEAD and this commit, or None if the clone does not hold it."""
        return _answer(self.top, "merge-base", commit, "HEAD")

    def differences(self, commit: str | None, *, staged: bool) -> list[Difference]:
        """Return the files that `git diff [--cached] [commit]` lists."""
        arguments = ["diff", "--raw", "-z", "-M", "--no-abbrev", "--ignore-submodules"]
        if staged:
            arguments.append("--cached")
        if commit:
            arguments.append(commit)
        fields = iter(_split_at_nuls(_git(self.top, *arguments, "--")))
        differences = []
        for field in fields:
            old_mode, _, old_blob, _, status = field.split()
            old_path = next(fields)
            path = next(fields) if status[0] in "RC" else old_path  # Only renames and copies have a second path.
            # The mode of an ordinary file starts with 100. A blob of zeros means that there was no file.
            was_file = old_mode.startswith(":100") and old_blob.strip("0") != ""
            differences.append(Difference(status[0], path, old_path, old_blob if was_file else None))
        return differences

    def ls_files(self, *flags: str) -> list[str]:
        """Return the lines that `git ls-files` prints with these flags."""
        return _split_at_nuls(_git(self.top, "ls-files", "-z", *flags))

    def stage(self, paths: Iterable[Path]) -> None:
        _git(self.top, "add", "--force", "--", *map(os.path.realpath, paths))

    def stage_content(self, path: Path, data: bytes) -> None:
        """Stage the data as a file's content, and leave the file on disk alone. Filters such as Git LFS apply."""
        name = Path(os.path.realpath(path)).relative_to(self.top).as_posix()
        entries = self.ls_files("--stage", "-t", "--", name)  # An entry begins with a tag and the file's mode.
        tag, mode = entries[0].split()[:2] if entries else ("H", "100644")  # A new file is an ordinary one.
        blob = _git(self.top, "hash-object", "-w", "--stdin", f"--path={name}", stdin=data).decode().strip()
        _git(self.top, "update-index", "--add", "--cacheinfo", mode, blob, name)
        if tag == "S":  # The file lies outside a sparse checkout, and must not seem deleted.
            _git(self.top, "update-index", "--skip-worktree", "--", name)

    def blobs(self, commit: str) -> dict[str, Blob]:
        """Return the blob of each ordinary file of a commit, by the file's path."""
        blobs = {}
        for line in os.fsdecode(_git(self.top, "ls-tree", "-rlz", commit)).split("\0"):
            entry, _, path = line.partition("\t")
            if entry.startswith("100"):  # The entry is a mode, a type, a hash and a size. Links have other modes.
                _, _, name, size = entry.split()
                blobs[path] = Blob(name, int(size) if size.isdecimal() else 0)
        return blobs

    def first_commit_with(self, blob: str) -> str:
        """Return the first commit with this version of the file, or "" if it was never committed."""
        arguments = ("log", "--all", "--reverse", "--no-show-signature", "--format=%H", f"--find-object={blob}")
        first_commit, _, _ = _git(self.top, *arguments, "--", self._path).decode().partition("\n")
        return first_commit

    def content(self, blob: str) -> bytes:
        """Return a blob's bytes. For a Git LFS pointer, return those of the file that it points to."""
        data = self._small_blobs.get(blob)
        if data is None:
            data = _git(self.top, "cat-file", "blob", blob)
            if len(data) <= _LARGEST_CACHED_BLOB:
                self._small_blobs[blob] = data
        return self.resolve_lfs_pointer(data)

    def resolve_lfs_pointer(self, data: bytes) -> bytes:
        """Return the file that a Git LFS pointer points to. Any other data is returned unchanged."""
        pointer = _LFS_POINTER.match(data[:_LONGEST_POINTER])
        if not pointer:
            return data
        digest = pointer[1].decode()
        stored = self._lfs_objects / digest[:2] / digest[2:4] / digest  # This is how Git LFS lays out its folder.
        if not stored.is_file():
            message = "this clone holds only a Git LFS pointer to it"
            raise NotFetchedError(message, "run git lfs fetch --all", rule="unreadable_file")
        return read_bytes(stored, limits.IMAGE_BYTES)

    @cached_property
    def _lfs_objects(self) -> Path:
        """The folder of Git LFS's files. A relative `lfs.storage` counts from the git folder that worktrees share."""
        common = os.fsdecode(_git(self.top, "rev-parse", "--git-common-dir")).rstrip("\n")
        return self.top / common / (git_setting("lfs.storage", self.top) or "lfs") / "objects"
