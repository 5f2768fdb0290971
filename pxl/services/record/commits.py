"""A file's history in git as a replay, with one track for each author."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import size_of
from pxl.diagnostics import Finding, PxlError, counted
from pxl.formats.files import errors_located_in, unreadable
from pxl.formats.git import Repository, Revision
from pxl.replay.canvas import Canvas, blank, edits_between
from pxl.replay.findings import Kind
from pxl.replay.likeness import COPY_THRESHOLD, Hashes, fingerprints
from pxl.replay.model import Edit, Replay, Track
from pxl.semantics.drawing import Pixels
from pxl.services.record.canvas import read_canvas
from pxl.workspace.discovery import ART_SUFFIXES, is_source
from pxl.workspace.files import Files, GitRevision
from pxl.workspace.workspace import Workspace

_CAUSES_SHOWN = 5


class _CommitOp(NamedTuple):
    revision: Revision
    time: int
    edits: list[Edit]


class _Version(NamedTuple):
    revision: Revision
    base: Pixels | None  # The picture that this version was made from. A first version and a merge have none.
    pixels: Pixels
    is_own_work: bool  # False if it also holds what someone else drew in a version that cannot be read.


class NoPictureError(PxlError):
    """Git has the file, but no version of it that shows a picture."""


class History(NamedTuple):
    replay: Replay
    commits: list[str]  # The commit that made each op.
    contributions: list[Revision]  # Every revision that added work, even if none shows, as on a hidden layer.


def history_of(path: Path) -> History:
    """Return the file's history, or raise PxlError. A version that cannot be read is left out with a warning."""
    if os.path.isdir(path):
        raise unreadable(path, "this is a folder", "name one image or source in it")
    with errors_located_in(path):
        history = read_history(path, Repository(path))
    if history is None:
        advice = "commit it first" if path.exists() else "check its name"
        raise unreadable(path, "no commit of this branch holds this file", advice)
    return history


def read_history(path: Path, repository: Repository) -> History | None:
    """Return the file's history with an op for each commit that changed its picture, or None if git has none."""
    bases_by_revision = repository.revisions(closest=partial(_most_similar, repository))
    if not bases_by_revision:
        return None
    reader = _VersionReader(repository)
    shallow_ends = repository.shallow_ends()  # These are the oldest commits of a shallow clone.
    canvas = start = None
    ops: list[_CommitOp] = []
    without_work: set[Revision] = set()
    for revision, base, pixels, is_own_work in _readable_versions(bases_by_revision, reader):
        if canvas is None:
            start = blank(*size_of(pixels))
            canvas = Canvas(start)
        # A version is compared with its own base, so that a commit does not undo what another branch drew.
        edits = edits_between(canvas.pixels if base is None else base, pixels)
        for edit in edits:
            canvas.apply(edit)
        if edits or not ops:  # The first version is an op even if it is blank.
            if not is_own_work or revision.commit in shallow_ends:  # It may hold others' work, so it gets no author.
                revision = revision._replace(author="", address="")
            # Ops play in order of time, but commits' dates can be equal or go back, as after a rebase.
            earliest = ops[-1].time + 1 if ops else 0
            ops.append(_CommitOp(revision, max(revision.time, earliest), edits))
        elif _surely_added_no_work(revision, bases_by_revision[revision]):
            without_work.add(revision)
    if canvas is None or start is None:
        last_cause = list(reader.left_out)[-1]
        raise NoPictureError(f"no version of it in git can be read: {last_cause}", rule="unreadable_file")
    warnings = [Kind.PARTLY_READ.warning(path, text) for text in _left_out_messages(reader.left_out)]
    warnings += _incompleteness_warnings(path, repository, canvas.pixels, last=ops[-1].revision)
    replay = Replay(str(path), "git", start, _tracks(ops), warnings, artwork=path.name)
    contributions = [revision for revision in bases_by_revision if revision.blob and revision not in without_work]
    return History(replay, [op.revision.commit for op in ops], contributions)


def _surely_added_no_work(revision: Revision, bases: Sequence[Revision]) -> bool:
    """Judge a revision that changed no pixel. Any file but a PNG could hold unseen work, as on a hidden layer."""
    was_only_moved = any(base.blob == revision.blob for base in bases)
    return was_only_moved or revision.path.lower().endswith(".png")


def fingerprints_of(path: Path, files: Files) -> Hashes:
    """Return the fingerprints of the file's picture. There are none if it shows no picture."""
    with suppress(PxlError):
        pixels = read_canvas(path, Workspace(files))
        if pixels is not None:
            return fingerprints(pixels)
    return np.zeros(0, np.uint64)


def _most_similar(repository: Repository, revision: Revision, parent: str, deleted: list[str]) -> str | None:
    """Return the deleted file that the new one is a copy of, if any. That is taken to be a rename."""
    candidates = [name for name in deleted if name.lower().endswith(ART_SUFFIXES)]
    if not candidates:
        return None
    new_hashes = fingerprints_of(repository.top / revision.path, GitRevision(repository, revision.commit))
    old_files = GitRevision(repository, parent)
    shared_counts = {
        name: np.isin(new_hashes, fingerprints_of(repository.top / name, old_files)).sum() for name in candidates
    }
    best = max(candidates, key=lambda name: shared_counts[name])
    return best if shared_counts[best] >= COPY_THRESHOLD else None


class _VersionReader:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.left_out: dict[str, list[Revision]] = {}  # The revisions that could not be read, by the cause.

    def picture(self, revision: Revision) -> Pixels | None:
        """Return the revision's picture. If it has none, add it to `left_out` and return None."""
        top = self._repository.top
        try:
            if revision.blob is None:
                raise PxlError("the file was deleted")
            workspace = Workspace(GitRevision(self._repository, revision.commit))
            pixels = read_canvas(top / revision.path, workspace)
            if pixels is None:
                raise PxlError("it draws nothing")
            return pixels
        except PxlError as error:
            # In source, an error's location gives the line. For an image it would only repeat the file's name.
            without_location = PxlError(error.message, error.suggestion)
            cause = str(error if is_source(Path(revision.path)) else without_location)
            cause = cause.replace(f"{top}{os.sep}", "")  # Paths become relative to the repository.
            self.left_out.setdefault(cause, []).append(revision)
            return None


def _readable_versions(revisions: Mapping[Revision, Sequence[Revision]], reader: _VersionReader) -> Iterator[_Version]:
    """Yield each version that can be read. `revisions` maps each revision to those that it was made from."""
    uses_left = Counter(base for bases in revisions.values() for base in bases)
    pictures: dict[Revision, Pixels | None] = {}  # A picture is kept only while a later revision needs it.
    # For an unreadable revision, the addresses of all who worked on it since the last readable one.
    unseen_authors: dict[Revision, set[str]] = {}
    for revision, bases in revisions.items():
        # The authors of the unreadable revisions just before this one.
        skipped_authors = {address for base in bases for address in unseen_authors.get(base, ())}
        own_authors = {revision.address.casefold()} if revision.blob else set()  # A deletion has no author.
        base_picture = pictures[bases[0]] if len(bases) == 1 else None  # A merge has no single base.
        pixels = reader.picture(revision)
        if pixels is None:
            unseen_authors[revision] = skipped_authors | own_authors
            pictures[revision] = base_picture  # The next version will be compared with the last readable one.
        else:
            other_authors = skipped_authors - own_authors
            yield _Version(revision, base_picture, pixels, is_own_work=not other_authors)
            pictures[revision] = pixels
        for base in bases:
            uses_left[base] -= 1
            if not uses_left[base]:
                del pictures[base]


def _tracks(ops: Sequence[_CommitOp]) -> list[Track]:
    """Group the ops into a track for each author and address, with the commit messages as notes."""
    by_author: dict[tuple[str, str], list[_CommitOp]] = {}
    for op in ops:
        name_and_address = op.revision.author, op.revision.address.casefold()
        by_author.setdefault(name_and_address, []).append(op)
    return [
        Track(
            ops=[op.edits for op in own_ops],
            author=author or None,
            times=[op.time - own_ops[0].time for op in own_ops],
            started=own_ops[0].time,
            address=own_ops[0].revision.address or None,
            notes={index: op.revision.message for index, op in enumerate(own_ops) if op.revision.message},
        )
        for (author, _), own_ops in by_author.items()
    ]


def _left_out_messages(left_out: Mapping[str, Sequence[Revision]]) -> Iterator[str]:
    causes = list(left_out.items())
    for cause, revisions in causes[:_CAUSES_SHOWN]:
        first, *more = revisions
        subject = f"commit {first.commit[:7]}"
        yield f"{subject} and {len(more):,} more are left out: {cause}" if more else f"{subject} is left out: {cause}"
    if rest := sum(len(revisions) for _, revisions in causes[_CAUSES_SHOWN:]):
        yield f"left out for other causes: {counted(rest, 'commit')}"


def _incompleteness_warnings(path: Path, repository: Repository, end: Pixels, last: Revision) -> Iterator[Finding]:
    """Warn if the history lacks its beginning, or does not end in the picture that the file has now."""
    if repository.is_shallow:
        message = "this clone is shallow, so all older work counts as nobody's"
        yield Kind.PARTLY_READ.warning(path, message, "run git fetch --unshallow")
    with suppress(PxlError):
        on_disk = read_canvas(path, Workspace())
        if on_disk is not None and not np.array_equal(on_disk, end):
            message = f"the picture has changed since commit {last.commit[:7]}, where the recording ends"
            yield Kind.UNRECORDED_CHANGE.warning(path, message)
