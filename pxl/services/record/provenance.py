"""Finding whose work a recording builds on, besides that of its own authors. Bundles need their consent too."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from pxl.color.pixels import picture_hash
from pxl.diagnostics import PxlError
from pxl.formats.git import Commit, NotFetchedError, Repository, Revision, top_of
from pxl.replay.canvas import canvases
from pxl.replay.likeness import Hashes, Timeline, fingerprints, is_blank
from pxl.replay.model import Replay, Source
from pxl.replay.people import co_authors, identity, is_author, written
from pxl.replay.recording.records import Image
from pxl.semantics.drawing import Pixels
from pxl.services.record.commits import History, NoPictureError, fingerprints_of, read_history
from pxl.workspace.discovery import ART_SUFFIXES, is_source
from pxl.workspace.files import GitRevision, Unsaved
from pxl.workspace.workspace import Workspace

_WEB_COMMITTER = "noreply@github.com"  # It commits what is merged or uploaded on the site, and draws nothing.


class _Trace:
    """The sources of one recording, as they are found. `history` is that of its file, if git has one."""

    def __init__(self, path: Path, replay: Replay, history: History | None) -> None:
        self.path, self.replay, self.sources = path, replay, list[Source]()
        self.commits = history.commits if history else []
        self._credited: set[str] = set()
        self._history = history
        self.start_moment = len(self.commits) + 1 if history else 0
        if history:
            self.add_history(history)

    @cached_property
    def timeline(self) -> Timeline:
        """A moment is a position among the pictures: first those in git, and then the recorded ones."""
        replays = dict.fromkeys([self._history.replay, self.replay] if self._history else [self.replay])
        return Timeline.of(enumerate(pixels for replay in replays for _, pixels in canvases(replay)))

    def uncredited(self, revision: Revision) -> list[str]:
        people = [written(revision.author, revision.address), *co_authors(revision.message)]
        if identity(revision.committer) != _WEB_COMMITTER:
            people.append(revision.committer)
        others = [person for person in people if not any(is_author(person, track) for track in self.replay.tracks)]
        by_identity = {identity(person): person for person in reversed(others)}
        return [person for name, person in reversed(by_identity.items()) if name not in self._credited]

    def credit(self, revision: Revision, relation: str) -> None:
        for person in self.uncredited(revision):
            self._credited.add(identity(person))
            self.sources.append(Source(f"{relation} {revision.path} of commit {revision.commit[:7]}", person))

    def add_history(self, history: History) -> None:
        for revision in history.contributions:
            self.credit(revision, "it builds on")

    def add_found_picture(self, pixels: Pixels, history: History | None, reason: str) -> None:
        """A picture that was there before recording began has a known origin if it was committed."""
        name = picture_hash(pixels)
        if history and any(picture_hash(version) == name for _, version in canvases(history.replay)):
            self.add_history(history)
        else:
            self.sources.append(Source(reason, picture_sha256=name))


def untraced(error: PxlError) -> Source:
    return Source(f"its origin could not be traced: {error.message}")


def sources_of_history(path: Path, history: History) -> list[Source]:
    trace = _Trace(path, history.replay, history)
    try:
        _compare_with_repository([trace], was_drawn_here=False)
    except PxlError as error:
        return [untraced(error)]
    return trace.sources


def sources_of_recordings(replays: Mapping[Path, Replay], found: Mapping[Path, Image]) -> dict[Path, list[Source]]:
    """`found` is what each watched file held when recording began. Raises PxlError if git fails."""
    traces = []
    for path, replay in replays.items():
        history = _history(path)
        trace = _Trace(path, replay, history)
        if not is_blank(replay.start):
            trace.add_found_picture(replay.start, history, "it starts on a picture")
        traces.append(trace)
    for path, image in found.items():
        others = [trace for trace in traces if trace.path != path]
        if not others:
            continue
        pixels = image.unpacked()
        prints = fingerprints(pixels)
        for trace in others:
            if trace.timeline.holds_copy(prints, trace.start_moment):
                trace.add_found_picture(pixels, _history(path), f"it resembles {path.name}, a picture")
    for top in {top_of(path) for path in replays} - {None}:
        _compare_with_repository([trace for trace in traces if top_of(trace.path) == top], was_drawn_here=True)
    return {trace.path: trace.sources for trace in traces}


def _history(path: Path) -> History | None:
    with suppress(NoPictureError):
        return read_history(path, Repository(path)) if top_of(path) else None
    return None


def _compare_with_repository(traces: Sequence[_Trace], *, was_drawn_here: bool) -> None:
    """Git does not say what was copied, pulled or squashed, so look for it in everyone else's art, on every branch."""
    repository = Repository(traces[0].path)
    has_submodules = (repository.top / ".gitmodules").is_file()
    for one in [repository, *(repository.submodules() if has_submodules else ())]:
        _compare_with_commits(one, traces, was_drawn_here=was_drawn_here)


def _compare_with_commits(repository: Repository, traces: Sequence[_Trace], *, was_drawn_here: bool) -> None:
    if repository.is_shallow:
        for trace in traces:
            trace.sources.append(Source("it was made in a shallow clone, which hides who drew the older art"))
        return
    commits = repository.commits()
    followed = {trace: _followed(commits, trace.commits) for trace in traces}
    related = {trace: _related_paths(repository, commits, trace) for trace in traces}
    for revision in chain.from_iterable(map(_new_art, commits)):
        waiting = [trace for trace in traces if trace.uncredited(revision)]
        if not waiting:
            continue
        try:
            prints = _fingerprints_of(repository, revision)
        except NotFetchedError:
            # What this clone lacks was not copied in it, but a commit may have been made in another clone.
            if not was_drawn_here:
                waiting[0].credit(revision, "without git lfs fetch --all, it cannot be compared with")
            prints = None
        for trace in waiting:
            if repository.top / revision.path in related[trace]:
                trace.credit(revision, "it builds on")
            elif prints is not None and trace.timeline.holds_copy(prints, followed[trace][revision.commit]):
                trace.credit(revision, "it resembles")


def _followed(commits: Sequence[Commit], own: Sequence[str]) -> dict[str, int]:
    """For each commit, the last of the file's own ops that it comes after. Those cannot have been copied from it."""
    ops = {name: number for number, name in enumerate(own, 1)}
    followed: dict[str, int] = {}
    for commit in commits:
        followed[commit.name] = max([ops.get(commit.name, -1), *(followed[parent] for parent in commit.parents)])
    return followed


def _related_paths(repository: Repository, commits: Sequence[Commit], trace: _Trace) -> set[Path]:
    """The files that a source draws on, and art that was deleted as this file appeared: it may have been renamed."""
    related = set()
    if is_source(trace.path):
        with suppress(PxlError):
            related = set(map(Path, Workspace().index(trace.path).needs(trace.path)))
    for commit in commits:
        if commit.name in trace.commits[:1]:
            added = {revision.blob for revision in commit.changes}
            deleted = {revision.path: old for revision, old in commit.changes.items() if revision.blob is None}
            related |= {repository.top / path for path, old in deleted.items() if added.isdisjoint(old)}
    return related


def _new_art(commit: Commit) -> Iterator[Revision]:
    """A file that the commit only moved is not its author's work."""
    old_blobs = set(chain.from_iterable(commit.changes.values()))
    for revision in commit.changes:
        if revision.blob and revision.blob not in old_blobs and revision.path.lower().endswith(ART_SUFFIXES):
            yield revision


def _fingerprints_of(repository: Repository, revision: Revision) -> Hashes:
    assert revision.blob
    path, content = repository.top / revision.path, repository.content(revision.blob)
    files = GitRevision(repository, revision.commit) if is_source(path) else Unsaved({path: content}, None)
    return fingerprints_of(path, files)
