"""A file's history in git as a replay, with a track to each author."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import size_of
from pxl.diagnostics import Finding, PxlError, counted
from pxl.formats.files import about, unreadable
from pxl.formats.git import Repository, Revision
from pxl.replay.canvas import Canvas, blank, edits_between
from pxl.replay.findings import Kind
from pxl.replay.model import Edit, Replay, Track
from pxl.semantics.drawing import Pixels
from pxl.services.record.canvas import read_canvas
from pxl.workspace.discovery import is_source
from pxl.workspace.files import GitRevision
from pxl.workspace.workspace import Workspace

_CAUSES_SHOWN = 5


class _Step(NamedTuple):
    revision: Revision
    time: int
    edits: list[Edit]


def replay_from_git(path: Path) -> Replay:
    """Raises PxlError. A version that cannot be read is left out with a warning, and the next one has its changes."""
    if os.path.isdir(path):
        raise unreadable(path, "this is a folder", "name one image or source in it")
    with about(path):
        repository = Repository(path)
        if not (revisions := repository.revisions()):
            advice = "commit it first" if path.exists() else "check its name"
            raise unreadable(path, "no commit of this branch holds this file", advice)
        versions = _Versions(repository)
        canvas, start, steps = None, None, list[_Step]()
        for revision, base, pixels in _pictures(revisions, versions):
            if canvas is None:
                canvas = Canvas(start := blank(*size_of(pixels)))
            # Against its own base, so that a commit on one branch does not undo what another branch drew.
            edits = edits_between(canvas.pixels if base is None else base, pixels)
            for edit in edits:
                canvas.apply(edit)
            if edits or not steps:
                # The clock orders the ops, and commits' dates can be equal or fall, as after a rebase.
                steps.append(_Step(revision, max(revision.time, steps[-1].time + 1 if steps else 0), edits))
    if canvas is None or start is None:
        raise unreadable(path, f"no version of it in git can be read: {[*versions.left_out][-1]}")
    warnings = [Kind.PARTLY_READ.warning(path, text) for text in _omissions(versions.left_out)]
    warnings += _shortfalls(path, repository, canvas.pixels, steps[-1].revision)
    return Replay(str(path), "git", start, _tracks(steps), warnings, artwork=path.name)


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
) -> Iterator[tuple[Revision, Pixels | None, Pixels]]:
    """Each readable version, after the picture that it was made from. A first version and a merge have none."""
    uses = Counter(base for bases in revisions.values() for base in bases)
    kept: dict[Revision, Pixels | None] = {}
    for revision, bases in revisions.items():
        base = kept[bases[0]] if len(bases) == 1 else None
        if (pixels := versions.picture(revision)) is not None:
            yield revision, base, pixels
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
    if any(revision.blob for revisions in left_out.values() for revision in revisions):
        yield "what was drawn in a commit that is left out counts as the work of the next author"


def _shortfalls(path: Path, repository: Repository, end: Pixels, last: Revision) -> Iterator[Finding]:
    if repository.is_shallow:
        message = "this clone is shallow, so all older work counts as its first author's"
        yield Kind.PARTLY_READ.warning(path, message, "run git fetch --unshallow")
    with suppress(PxlError):
        if (present := read_canvas(path, Workspace())) is not None and not np.array_equal(present, end):
            message = f"the picture has changed since commit {last.commit[:7]}, where the recording ends"
            yield Kind.UNRECORDED_CHANGE.warning(path, message)
