"""Asking git: who the user is, the versions of files, and their content. Only staging changes a repository."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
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
_LARGEST_KEPT = 16_384
# So that the user's settings do not change what is listed.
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
    path: str  # From the repository's top, as it was then.
    blob: str | None  # None where the commit deleted the file.
    author: str
    address: str
    time: int  # In milliseconds since 1970.
    message: str
    committer: str  # Someone who amends a commit leaves its author as it was.


class Commit(NamedTuple):
    name: str
    parents: list[str]
    changes: dict[Revision, list[str | None]]  # With the blob that each parent has at that path.


# Given a new file, and the paths that a parent commit had and it has not, the one that it was made from, if any.
Closest = Callable[[Revision, str, list[str]], str | None]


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


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
    try:
        run = subprocess.run(command, input=given, capture_output=True, check=False)
    except OSError as error:
        raise PxlError(f"cannot run git: {error.strerror}", "install git, and put it on PATH") from None
    if run.returncode:
        cause = run.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        task = "stage the result" if arguments[0] in ("add", "hash-object", "update-index") else "read its history"
        raise PxlError(f"git cannot {task}: {cause}", rule="unreadable_file")
    return run.stdout


def _log(folder: Path, *arguments: str, given: bytes = b"") -> Iterator[Commit]:
    """The output is seven fields for each commit, followed by two for each file that it changed."""
    fields = iter(_git(folder, *_LOG, *_FIELDS, *arguments, given=given).split(b"\0"))
    commit = None
    for field in filter(None, map(bytes.strip, fields)):
        if not field.startswith(b":"):
            if commit:
                yield commit
            texts = (text.decode(errors="replace") for text in islice(fields, 6))
            parents, author, address, seconds, committer, message = texts
            commit = Commit(field.decode(), parents.split(), {})
            details = author or address, address, 1000 * int(seconds or 0), message.strip(), committer
        elif commit:
            # A mode for each parent and for the commit, then a blob for each, and a letter.
            words = field.decode().split()
            *before, after = (blob if blob.strip("0") else None for blob in words[len(words) // 2 : -1])
            commit.changes[Revision(commit.name, os.fsdecode(next(fields)), after, *details)] = before
    if commit:
        yield commit


def _nearest_folder(path: Path) -> Path:
    """The file, and its folder, may have been deleted."""
    real = Path(os.path.realpath(path))
    return next(filter(os.path.isdir, (real, *real.parents)), Path())


def git_setting(name: str, beside: Path) -> str | None:
    """None if it is not set, or git is not installed."""
    try:
        return _git(_nearest_folder(beside), "config", "--get", name).decode(errors="replace").strip() or None
    except PxlError:
        return None


def top_of(folder: Path) -> Path | None:
    """The top of the repository that holds a folder, if any does."""
    real = Path(os.path.realpath(folder))
    return next((above for above in (real, *real.parents) if os.path.lexists(above / ".git")), None)


def ignored_paths(folder: Path) -> set[Path]:
    """The files and whole folders below it that git ignores. There are none outside a repository."""
    try:
        listing = _git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    except PxlError:
        return set()
    return {folder / name for name in os.fsdecode(listing).split("\0") if name}


class Repository:
    """The one that holds `file`."""

    def __init__(self, file: Path) -> None:
        folder, asked = _nearest_folder(file), ("--show-toplevel", "--show-prefix", "--is-shallow-repository")
        top, prefix, shallow = os.fsdecode(_git(folder, "rev-parse", *asked)).split("\n")[:3]
        self.top, self.is_shallow = Path(os.path.realpath(top)), shallow == "true"
        self._small_blobs: dict[str, bytes] = {}  # Most files are the same from one commit to the next.
        self._path = prefix + Path(os.path.realpath(file)).relative_to(folder).as_posix()

    def revisions(self, closest: Closest) -> dict[Revision, list[Revision]]:
        """Each with those that it was made from, and after them. A branch stays together, before its merge.

        `git log --follow` would list a branch whose work was dropped, and not say which version came from which.
        """
        has_commits = _git(self.top, "rev-list", "-1", "--ignore-missing", "HEAD", "--")
        waiting = [newest] if has_commits and (newest := self._last_change("HEAD", self._path)) else []
        bases: dict[Revision, list[Revision]] = {}
        ordered: dict[Revision, list[Revision]] = {}
        while waiting:
            revision, parents = waiting[-1]
            if revision in bases:
                ordered.setdefault(waiting.pop()[0], bases[revision])
                continue
            names = (
                (one, revision.path if had_it else self._name_in(one, revision, closest)) for one, had_it in parents
            )
            earlier = [found for parent, name in names if (found := self._last_change(parent, name))]
            bases[revision] = list(dict.fromkeys(base for base, _ in earlier))
            waiting += reversed(earlier)
        return ordered

    def checked_out(self) -> Revision | None:
        """The commit that last changed the file, if the file is now just as HEAD has it, line ends aside."""
        blob = _git(self.top, "rev-parse", "--verify", f"HEAD:{self._path}").decode().strip()
        present = read_bytes(self.top / self._path, limits.IMAGE_BYTES)
        if self.content(blob).replace(b"\r\n", b"\n") != present.replace(b"\r\n", b"\n"):
            return None
        change = self._last_change("HEAD", self._path)
        return change[0] if change else None

    def commits(self) -> list[Commit]:
        """Every commit that the clone holds, parents first. A deleted branch or a popped stash has no ref."""
        objects = _git(self.top, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
        names = re.findall(rb"^commit (\w+\n)", objects, re.MULTILINE)
        return list(_log(self.top, "--topo-order", "--reverse", "--stdin", given=b"".join(names))) if names else []

    def submodules(self) -> list["Repository"]:
        """Those that are checked out."""
        folders = _git(self.top, "submodule", "foreach", "--quiet", "--recursive", 'printf "%s\\0" "$displaypath"')
        return [Repository(self.top / os.fsdecode(name) / ".gitmodules") for name in folders.split(b"\0") if name]

    def cut_off(self) -> list[str]:
        """The commits at which a shallow clone ends. They seem to add every file."""
        return _git(self.top, "rev-list", "--max-parents=0", "HEAD", "--").decode().split() if self.is_shallow else []

    def _last_change(self, start: str, path: str) -> tuple[Revision, list[tuple[str, bool]]] | None:
        """With the commit's parents, and whether each has a file of this name."""
        for commit in _log(self.top, "-1", start, "--", path):
            for revision, before in commit.changes.items():
                had_it = map(bool, before)
                return revision._replace(path=path), list(zip(commit.parents, had_it))
        return None

    def _name_in(self, parent: str, revision: Revision, closest: Closest) -> str:
        """Git cannot tell that a compressed image was both moved and edited, so look among the files that went."""

        def changes(kind: str) -> list[str]:
            asked = ("diff-tree", "-r", "-z", "-M", f"--diff-filter={kind}", "--name-status", parent, revision.commit)
            return os.fsdecode(_git(self.top, *asked, "--")).split("\0")

        renamed = changes("R")
        if old := dict(zip(renamed[2::3], renamed[1::3])).get(revision.path):
            return old
        deleted = changes("D")[1::2]
        namesakes = [path for path in deleted if basename(path) == basename(revision.path)]
        return namesakes[0] if len(namesakes) == 1 else closest(revision, parent, deleted) or revision.path

    def commit_named(self, name: str) -> str | None:
        """None if the clone has no such commit."""
        with suppress(PxlError):
            return self._line("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return None

    def merge_base(self, commit: str) -> str | None:
        """Where HEAD's history and this commit's part. None if the clone does not reach back so far."""
        with suppress(PxlError):
            return self._line("merge-base", commit, "HEAD")
        return None

    def _line(self, *arguments: str) -> str:
        return _git(self.top, *arguments).decode().strip()

    def differences(self, commit: str | None, *, staged: bool) -> list[Difference]:
        """From a commit to the index or the working tree. With no commit, from HEAD to the index, or from that on."""
        sides = [*(["--cached"] if staged else []), *([commit] if commit else [])]
        asked = ("diff", "--raw", "-z", "-M", "--no-abbrev", "--ignore-submodules", *sides, "--")
        fields = iter(os.fsdecode(_git(self.top, *asked)).split("\0")[:-1])
        differences = []
        for field in fields:
            old_mode, _, blob, _, status = field.split()
            old_path = next(fields)
            path = next(fields) if status[0] in "RC" else old_path
            was_file = old_mode.startswith(":100") and blob.strip("0")
            differences.append(Difference(status[0], path, old_path, blob if was_file else None))
        return differences

    def listed(self, *flags: str) -> list[str]:
        """The lines of `git ls-files`."""
        return os.fsdecode(_git(self.top, "ls-files", "-z", *flags)).split("\0")[:-1]

    def stage(self, paths: Iterable[Path]) -> None:
        _git(self.top, "add", "--force", "--", *map(os.path.realpath, paths))

    def stage_content(self, path: Path, data: bytes) -> None:
        """Stage this as the file's content, and leave the file on the disk alone. Filters such as Git LFS apply."""
        name = Path(os.path.realpath(path)).relative_to(self.top).as_posix()
        entries = self.listed("--stage", "-t", "--", name)
        tag, mode = entries[0].split()[:2] if entries else ("H", "100644")
        blob = _git(self.top, "hash-object", "-w", "--stdin", f"--path={name}", given=data).decode().strip()
        _git(self.top, "update-index", "--add", "--cacheinfo", mode, blob, name)
        if tag == "S":  # It lies outside a sparse checkout, and must not seem deleted.
            _git(self.top, "update-index", "--skip-worktree", "--", name)

    def blobs(self, commit: str) -> dict[str, Blob]:
        """Each ordinary file of a commit, by its path."""
        blobs = {}
        for line in os.fsdecode(_git(self.top, "ls-tree", "-rlz", commit)).split("\0"):
            entry, _, path = line.partition("\t")
            if entry.startswith("100"):
                name, size = entry.split()[2:]
                blobs[path] = Blob(name, int(size) if size.isdecimal() else 0)
        return blobs

    def first_commit_with(self, blob: str) -> str:
        """The commit that brought this version of the file. Empty if it was never committed."""
        asked = ("log", "--all", "--reverse", "--no-show-signature", "--format=%H", f"--find-object={blob}")
        return _git(self.top, *asked, "--", self._path).decode().partition("\n")[0]

    def content(self, blob: str) -> bytes:
        """Of a Git LFS pointer, that of the file which it points to."""
        if (data := self._small_blobs.get(blob)) is None:
            data = _git(self.top, "cat-file", "blob", blob)
            if len(data) <= _LARGEST_KEPT:
                self._small_blobs[blob] = data
        return self.behind_pointer(data)

    def behind_pointer(self, data: bytes) -> bytes:
        """Data that is no Git LFS pointer is returned as it is."""
        if not (pointer := _LFS_POINTER.match(data[:_LONGEST_POINTER])):
            return data
        name = pointer[1].decode()
        stored = self._lfs_objects / name[:2] / name[2:4] / name
        if not stored.is_file():
            message = "this clone holds only a Git LFS pointer to it"
            raise NotFetchedError(message, "run git lfs fetch --all", rule="unreadable_file")
        return read_bytes(stored, limits.IMAGE_BYTES)

    @cached_property
    def _lfs_objects(self) -> Path:
        """Git LFS takes a relative `lfs.storage` from the git folder that all worktrees share, and expands no "~"."""
        common = os.fsdecode(_git(self.top, "rev-parse", "--git-common-dir")).rstrip("\n")
        return self.top / common / (git_setting("lfs.storage", self.top) or "lfs") / "objects"
