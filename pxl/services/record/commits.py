"""A file's history in git as a replay, with a track to each author."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.diagnostics import Finding, PxlError, counted
from pxl.formats.files import about, unreadable
from pxl.formats.git import Repository, Revision
from pxl.replay.canvas import Canvas, blank, size_of
from pxl.replay.differences import edits_between
from pxl.replay.findings import Kind
from pxl.replay.model import Edit, Replay, Track
from pxl.semantics.drawing import Pixels
from pxl.services.record.canvas import read_canvas
from pxl.workspace.discovery import SOURCE_SUFFIXES, is_source
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.workspace import Workspace

_CAUSES_SHOWN = 5


class _Step(NamedTuple):
    revision: Revision
    time: int
    edits: list[Edit]


def replay_from_git(path: Path) -> Replay:
    """Raises PxlError. A version that cannot be read is left out with a warning, and the next one has its changes."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        raise unreadable(path, "this is a folder", "name one image or source in it")
    with about(path), TemporaryDirectory(prefix="pxl-") as scratch:
        repository = Repository(path)
        if not (revisions := repository.revisions()):
            advice = "commit it first" if path.exists() else "check its name"
            raise unreadable(path, "no commit of this branch holds this file", advice)
        checkout = _Checkout(repository, Path(scratch))
        canvas, start, steps = None, None, list[_Step]()
        for revision, base, pixels in _pictures(revisions, checkout):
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
        raise unreadable(path, f"no version of it in git can be read: {[*checkout.left_out][-1]}")
    warnings = [Kind.PARTLY_READ.warning(path, text) for text in _omissions(checkout.left_out)]
    warnings += _shortfalls(path, repository, canvas.pixels, steps[-1].revision)
    return Replay(str(path), "git", start, _tracks(steps), warnings, artwork=path.name)


class _Checkout:
    """A scratch folder that holds one version at a time. Source comes with the files that it may draw on."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self._folder = repository, folder
        self._held: dict[str, str] = {}
        self.left_out: dict[str, list[Revision]] = {}  # By the cause.

    def picture(self, revision: Revision) -> Pixels | None:
        try:
            return self._read(revision)
        except PxlError as error:
            cause = str(error) if is_source(Path(revision.path)) else str(PxlError(error.message, error.suggestion))
            self.left_out.setdefault(cause.replace(f"{self._folder}{os.sep}", ""), []).append(revision)
            return None

    def _read(self, revision: Revision) -> Pixels:
        if revision.blob is None:
            raise PxlError("the file was deleted")
        if is_source(Path(revision.path)):
            self._hold(self._repository.files(revision.commit, _may_be_needed))
        if revision.path not in self._held or not is_source(Path(revision.path)):
            self._copy(revision.path, revision.blob)
        if (pixels := read_canvas(self._folder / revision.path, Workspace())) is None:
            raise PxlError("it draws nothing")
        return pixels

    def _hold(self, files: Mapping[str, str]) -> None:
        for path, _ in self._held.items() - files.items():
            (self._folder / path).unlink(missing_ok=True)
            del self._held[path]
        for path, blob in sorted(files.items() - self._held.items()):
            with suppress(PxlError):  # If the source needs this one, reading the source says so.
                self._copy(path, blob)
                self._held[path] = blob

    def _copy(self, path: str, blob: str) -> None:
        place = self._folder / path
        if ".." in Path(path).parts or self._folder not in place.parents:
            raise PxlError("its path leads out of the repository")
        try:
            place.parent.mkdir(parents=True, exist_ok=True)
            self._repository.copy(blob, place)
        except OSError as error:
            raise PxlError(f"cannot copy it to a temporary folder: {error.strerror}") from None


def _may_be_needed(path: str, size: int) -> bool:
    return path.lower().endswith((FILE_NAME, *SOURCE_SUFFIXES)) and size <= limits.SOURCE_BYTES


def _pictures(
    revisions: Mapping[Revision, Sequence[Revision]], checkout: _Checkout
) -> Iterator[tuple[Revision, Pixels | None, Pixels]]:
    """Each readable version, after the picture that it was made from. A first version and a merge have none."""
    uses = Counter(base for bases in revisions.values() for base in bases)
    kept: dict[Revision, Pixels | None] = {}
    for revision, bases in revisions.items():
        base = kept[bases[0]] if len(bases) == 1 else None
        if (pixels := checkout.picture(revision)) is not None:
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
