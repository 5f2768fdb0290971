"""Finding whose work a recording builds on, besides that of its own authors. Bundles need their consent too."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from pxl.color.pixels import picture_hash
from pxl.diagnostics import PxlError
from pxl.formats.git import Commit, NotFetchedError, Repository, Revision, repository_root
from pxl.replay.canvas import canvases
from pxl.replay.likeness import Hashes, Timeline, fingerprints, is_blank
from pxl.replay.model import PriorWork, Replay
from pxl.replay.people import co_authors, is_author, person_key, person_text
from pxl.replay.recording.records import CompressedCanvas
from pxl.semantics.drawing import Pixels
from pxl.services.record.commits import History, NoPictureError, fingerprints_of, read_history
from pxl.workspace.discovery import ART_SUFFIXES, is_source
from pxl.workspace.files import GitRevision, Unsaved
from pxl.workspace.workspace import Workspace

_WEB_COMMITTER = "noreply@github.com"  # It commits what is merged or uploaded on the site, and draws nothing.


class _SourceSearch:
    """The search for one recording's sources. `history` is the history of its file, if git has one."""

    def __init__(self, path: Path, replay: Replay, history: History | None) -> None:
        self.path = path
        self.replay = replay
        self.sources: list[PriorWork] = []  # A recording's sources are the earlier work that it uses, not .pxl files.
        self.commits = history.commits if history else []
        self._credited: set[str] = set()
        self._history = history
        # The number of the recording's first picture in `timeline`, after a blank canvas and each commit's picture.
        self.start_moment = len(self.commits) + 1 if history else 0
        if history:
            self.credit_history(history)

    @cached_property
    def timeline(self) -> Timeline:
        """Return the fingerprints of the file's pictures, numbered in order: those in git, then the recorded ones."""
        replays = [self.replay]
        if self._history and self._history.replay is not self.replay:  # They are the same if it was made from git.
            replays.insert(0, self._history.replay)
        pictures = (pixels for replay in replays for _, pixels in canvases(replay))
        return Timeline.of(enumerate(pictures))

    def uncredited(self, revision: Revision) -> list[str]:
        """Return the revision's people who are neither authors of the recording nor among its sources yet."""
        people = [person_text(revision.author, revision.address), *co_authors(revision.message)]
        if person_key(revision.committer) != _WEB_COMMITTER:
            people.append(revision.committer)
        by_key: dict[str, str] = {}
        for person in people:
            if not any(is_author(person, track) for track in self.replay.tracks):
                by_key.setdefault(person_key(person), person)
        return [person for key, person in by_key.items() if key not in self._credited]

    def credit(self, revision: Revision, relation: str) -> None:
        """Add the revision's uncredited people to `sources`, with a reason that reads "RELATION PATH of commit ID"."""
        for person in self.uncredited(revision):
            self._credited.add(person_key(person))
            self.sources.append(PriorWork(f"{relation} {revision.path} of commit {revision.commit[:7]}", person))

    def credit_history(self, history: History) -> None:
        for revision in history.contributions:
            self.credit(revision, "it builds on")

    def add_found_picture(self, pixels: Pixels, history: History | None, reason: str) -> None:
        """Credit a picture that existed before recording began: to its committers, or else to nobody known."""
        wanted_hash = picture_hash(pixels)
        if history and any(picture_hash(version) == wanted_hash for _, version in canvases(history.replay)):
            self.credit_history(history)
        else:
            self.sources.append(PriorWork(reason, picture_sha256=wanted_hash))


def untraced(error: PxlError) -> PriorWork:
    return PriorWork(f"its origin could not be traced: {error.message}")


def sources_of_history(path: Path, history: History) -> list[PriorWork]:
    search = _SourceSearch(path, history.replay, history)
    try:
        # The art may have been drawn in another clone, which had the Git LFS files that this clone has not fetched.
        _compare_with_repository([search], credit_unfetched=True)
    except PxlError as error:
        return [untraced(error)]
    return search.sources


def sources_of_recordings(
    replays: Mapping[Path, Replay], found: Mapping[Path, CompressedCanvas]
) -> dict[Path, list[PriorWork]]:
    """Return each recording's sources. `found` has each watched file's first picture. Raises PxlError if git fails."""
    searches = []
    for path, replay in replays.items():
        history = _history(path)
        search = _SourceSearch(path, replay, history)
        if not is_blank(replay.start):
            search.add_found_picture(replay.start, history, reason="it starts on a picture")
        searches.append(search)
    for path, image in found.items():
        other_searches = [search for search in searches if search.path != path]
        _compare_with_found_picture(path, image, other_searches)
    roots = {repository_root(path) for path in replays} - {None}  # A file outside any repository has the root None.
    for root in roots:
        searches_in_root = [search for search in searches if repository_root(search.path) == root]
        # The recordings were made in this clone, so they cannot copy a Git LFS file that it has not fetched.
        _compare_with_repository(searches_in_root, credit_unfetched=False)
    return {search.path: search.sources for search in searches}


def _compare_with_found_picture(path: Path, image: CompressedCanvas, searches: Sequence[_SourceSearch]) -> None:
    """Credit the picture that `path` held when recording began, in each recording that copies it."""
    if not searches:
        return
    pixels = image.unpacked()
    found_fingerprints = fingerprints(pixels)
    for search in searches:
        if search.timeline.holds_copy(found_fingerprints, after=search.start_moment):
            search.add_found_picture(pixels, _history(path), reason=f"it resembles {path.name}, a picture")


def _history(path: Path) -> History | None:
    with suppress(NoPictureError):
        return read_history(path, Repository(path)) if repository_root(path) else None
    return None


def _compare_with_repository(searches: Sequence[_SourceSearch], *, credit_unfetched: bool) -> None:
    """Look for copies of others' art in every branch and submodule. Git keeps no record of what was copied."""
    main = Repository(searches[0].path)  # All the searches are in this repository.
    submodules = main.submodules() if (main.top / ".gitmodules").is_file() else ()
    for repository in [main, *submodules]:
        _compare_with_commits(repository, searches, credit_unfetched=credit_unfetched)


def _compare_with_commits(repository: Repository, searches: Sequence[_SourceSearch], *, credit_unfetched: bool) -> None:
    """Credit the people of each commit whose art a recording builds on or resembles."""
    if repository.is_shallow:
        for search in searches:
            search.sources.append(PriorWork("it was made in a shallow clone, which hides who drew the older art"))
        return
    commits = repository.commits()
    last_ops = {search: _last_op_before(commits, search.commits) for search in searches}
    related_paths = {search: _related_paths(repository, commits, search) for search in searches}
    for revision in chain.from_iterable(map(_new_art, commits)):
        searches_to_check = [search for search in searches if search.uncredited(revision)]
        if not searches_to_check:
            continue
        try:
            art_fingerprints = _fingerprints_of(repository, revision)
        except NotFetchedError:
            if credit_unfetched:
                for search in searches_to_check:
                    # The reason will read "without ..., it cannot be compared with PATH of commit ID".
                    search.credit(revision, "without git lfs fetch --all, it cannot be compared with")
            art_fingerprints = None
        for search in searches_to_check:
            last_older_op = last_ops[search][revision.commit]  # Only an op after this one can be a copy of the art.
            if repository.top / revision.path in related_paths[search]:
                search.credit(revision, "it builds on")
            elif art_fingerprints is not None and search.timeline.holds_copy(art_fingerprints, after=last_older_op):
                search.credit(revision, "it resembles")


def _last_op_before(commits: Sequence[Commit], op_commits: Sequence[str]) -> dict[str, int]:
    """Map each commit to the number of the last op that it or an ancestor made, or to -1 if they made none."""
    op_of_commit = {name: number for number, name in enumerate(op_commits, 1)}
    last_op: dict[str, int] = {}
    for commit in commits:
        parents_ops = [last_op[parent] for parent in commit.parents]
        last_op[commit.name] = max([op_of_commit.get(commit.name, -1), *parents_ops])
    return last_op


def _related_paths(repository: Repository, commits: Sequence[Commit], search: _SourceSearch) -> set[Path]:
    """Return the files that the recorded file uses, and those deleted as it appeared, which may be its old names."""
    related = set()
    if is_source(search.path):
        with suppress(PxlError):
            related = set(map(Path, Workspace().index(search.path).dependencies(search.path)))
    first_commit = search.commits[0] if search.commits else None
    for commit in commits:
        if commit.name == first_commit:
            related.update(repository.top / path for path in repository.deleted_by(commit))
    return related


def _new_art(commit: Commit) -> Iterator[Revision]:
    """Yield the art that the commit added or changed. A file that it only moved is not its author's work."""
    old_blobs = set(chain.from_iterable(commit.changes.values()))
    for revision in commit.changes:
        if revision.blob and revision.blob not in old_blobs and revision.path.lower().endswith(ART_SUFFIXES):
            yield revision


def _fingerprints_of(repository: Repository, revision: Revision) -> Hashes:
    assert revision.blob
    path = repository.top / revision.path
    content = repository.content(revision.blob)
    # A .pxl file may use other files of its commit. An image needs only its own bytes.
    files = GitRevision(repository, revision.commit) if is_source(path) else Unsaved({path: content}, below=None)
    return fingerprints_of(path, files)
