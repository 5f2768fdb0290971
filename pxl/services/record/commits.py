"""A file's history in git as a replay, with a track to each author."""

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
from pxl.formats.files import about, unreadable
from pxl.formats.git import Repository, Revision
from pxl.replay.canvas import Canvas, blank, edits_between
from pxl.replay.findings import Kind
from pxl.replay.likeness import ENOUGH, Hashes, fingerprints
from pxl.replay.model import Edit, Replay, Track
from pxl.semantics.drawing import Pixels
from pxl.services.record.canvas import read_canvas
from pxl.workspace.discovery import ART_SUFFIXES, is_source
from pxl.workspace.files import Files, GitRevision
from pxl.workspace.workspace import Workspace

_CAUSES_SHOWN = 5


class _Step(NamedTuple):
    revision: Revision
    time: int
    edits: list[Edit]


class NoPictureError(PxlError):
    """Git has the file, but no version of it that shows a picture."""


class History(NamedTuple):
    replay: Replay
    commits: list[str]  # The one that made each op.
    contributions: list[Revision]  # Also those that made no op, as by drawing on a hidden layer.


def history_of(path: Path) -> History:
    """Raises PxlError. A version that cannot be read is left out with a warning, and the next one has its changes."""
    if os.path.isdir(path):
        raise unreadable(path, "this is a folder", "name one image or source in it")
    with about(path):
        history = read_history(path, Repository(path))
    if history is None:
        advice = "commit it first" if path.exists() else "check its name"
        raise unreadable(path, "no commit of this branch holds this file", advice)
    return history


def read_history(path: Path, repository: Repository) -> History | None:
    revisions = repository.revisions(partial(_closest, repository))
    if not revisions:
        return None
    versions, cut_off = _Versions(repository), repository.cut_off()
    canvas, start, steps, idle = None, None, list[_Step](), set[Revision]()
    for revision, base, pixels, is_own_work in _pictures(revisions, versions):
        if canvas is None:
            canvas = Canvas(start := blank(*size_of(pixels)))
        # Against its own base, so that a commit on one branch does not undo what another branch drew.
        edits = edits_between(canvas.pixels if base is None else base, pixels)
        for edit in edits:
            canvas.apply(edit)
        if edits or not steps:
            if not is_own_work or revision.commit in cut_off:
                revision = revision._replace(author="", address="")
            # The clock orders the ops, and commits' dates can be equal or fall, as after a rebase.
            steps.append(_Step(revision, max(revision.time, steps[-1].time + 1 if steps else 0), edits))
        elif revision.path.lower().endswith(".png") or any(old.blob == revision.blob for old in revisions[revision]):
            # The file was only moved or compressed. Other formats can hold work that does not show yet.
            idle.add(revision)
    if canvas is None or start is None:
        message = f"no version of it in git can be read: {[*versions.left_out][-1]}"
        raise NoPictureError(message, rule="unreadable_file")
    warnings = [Kind.PARTLY_READ.warning(path, text) for text in _omissions(versions.left_out)]
    warnings += _shortfalls(path, repository, canvas.pixels, steps[-1].revision)
    replay = Replay(str(path), "git", start, _tracks(steps), warnings, artwork=path.name)
    contributions = [revision for revision in revisions if revision.blob and revision not in idle]
    return History(replay, [step.revision.commit for step in steps], contributions)


def fingerprints_of(path: Path, files: Files) -> Hashes:
    """There are none if it shows no picture."""
    with suppress(PxlError):
        pixels = read_canvas(path, Workspace(files))
        if pixels is not None:
            return fingerprints(pixels)
    return np.zeros(0, np.uint64)


def _closest(repository: Repository, revision: Revision, parent: str, deleted: list[str]) -> str | None:
    candidates = [name for name in deleted if name.lower().endswith(ART_SUFFIXES)]
    if not candidates:
        return None
    new = fingerprints_of(repository.top / revision.path, GitRevision(repository, revision.commit))
    old_files = GitRevision(repository, parent)
    common = {name: np.isin(new, fingerprints_of(repository.top / name, old_files)).sum() for name in candidates}
    best = max(candidates, key=lambda name: common[name])
    return best if common[best] >= ENOUGH else None


class _Versions:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.left_out: dict[str, list[Revision]] = {}  # By the cause.

    def picture(self, revision: Revision) -> Pixels | None:
        top = self._repository.top
        try:
            if revision.blob is None:
                raise PxlError("the file was deleted")
            workspace = Workspace(GitRevision(self._repository, revision.commit))
            if (pixels := read_canvas(top / revision.path, workspace)) is None:
                raise PxlError("it draws nothing")
            return pixels
        except PxlError as error:
            cause = str(error) if is_source(Path(revision.path)) else str(PxlError(error.message, error.suggestion))
            self.left_out.setdefault(cause.replace(f"{top}{os.sep}", ""), []).append(revision)
            return None


def _pictures(
    revisions: Mapping[Revision, Sequence[Revision]], versions: _Versions
) -> Iterator[tuple[Revision, Pixels | None, Pixels, bool]]:
    """Each readable version, after the picture that it was made from. A first version and a merge have none.

    The flag is false if it also holds what someone else drew in a version that cannot be read.
    """
    uses = Counter(base for bases in revisions.values() for base in bases)
    kept: dict[Revision, Pixels | None] = {}
    unread_by: dict[Revision, set[str]] = {}
    for revision, bases in revisions.items():
        earlier = {address for old in bases for address in unread_by.get(old, ())}
        author = {revision.address.casefold()} if revision.blob else set()
        base = kept[bases[0]] if len(bases) == 1 else None
        if (pixels := versions.picture(revision)) is not None:
            yield revision, base, pixels, earlier <= author
        else:
            unread_by[revision] = earlier | author
        kept[revision] = base if pixels is None else pixels
        for one in bases:
            uses[one] -= 1
            if not uses[one]:
                del kept[one]


def _tracks(steps: Sequence[_Step]) -> list[Track]:
    by_author: dict[tuple[str, str], list[_Step]] = {}
    for step in steps:
        by_author.setdefault((step.revision.author, step.revision.address.casefold()), []).append(step)
    return [
        Track(
            [step.edits for step in own],
            author or None,
            [step.time - own[0].time for step in own],
            own[0].time,
            own[0].revision.address or None,
            notes={index: step.revision.message for index, step in enumerate(own) if step.revision.message},
        )
        for (author, _), own in by_author.items()
    ]


def _omissions(left_out: Mapping[str, Sequence[Revision]]) -> Iterator[str]:
    causes = list(left_out.items())
    for cause, (first, *more) in causes[:_CAUSES_SHOWN]:
        which = f"commit {first.commit[:7]}" + (f" and {len(more):,} more are" if more else " is")
        yield f"{which} left out: {cause}"
    if rest := sum(len(revisions) for _, revisions in causes[_CAUSES_SHOWN:]):
        yield f"left out for other causes: {counted(rest, 'commit')}"


def _shortfalls(path: Path, repository: Repository, end: Pixels, last: Revision) -> Iterator[Finding]:
    if repository.is_shallow:
        message = "this clone is shallow, so all older work counts as nobody's"
        yield Kind.PARTLY_READ.warning(path, message, "run git fetch --unshallow")
    with suppress(PxlError):
        if (present := read_canvas(path, Workspace())) is not None and not np.array_equal(present, end):
            message = f"the picture has changed since commit {last.commit[:7]}, where the recording ends"
            yield Kind.UNRECORDED_CHANGE.warning(path, message)
