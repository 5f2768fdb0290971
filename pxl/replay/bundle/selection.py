"""Choosing the recordings that may be shared. Each is shared whole or left out whole, with a reason."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.formats.files import errors_located_in
from pxl.replay.canvas import canvases
from pxl.replay.likeness import Timeline
from pxl.replay.model import PriorWork, Replay, Track
from pxl.replay.people import co_authors, comparable, is_author, name_of, person_key, person_text
from pxl.replay.reader import open_replay

_VOUCH = "if you know that it holds no one else's work, name it with --vouch"
_ASK = "if they agree, list them in a --consent file"


class Consent:
    def __init__(self, people: Iterable[str] = ()) -> None:
        """Each person is a name, an address, or "name <address>"."""
        self.people = {person_key(person): person for person in people if person_key(person)}
        self._matched: set[str] = set()

    def _mark_if_listed(self, *identities: str) -> bool:
        """Return whether any of these identities is on the list, and remember those that are."""
        found = self.people.keys() & identities
        self._matched |= found
        return bool(found)

    def covers_track(self, track: Track) -> bool:
        is_listed = self._mark_if_listed(comparable(track.author), comparable(track.address))
        return is_listed or track.is_shared

    def covers_person(self, person: str, tracks: Sequence[Track]) -> bool:
        """Return whether the person is on the list, or is the author of one of these tracks that may be shared."""
        is_listed = self._mark_if_listed(person_key(person), name_of(person))
        return is_listed or any(is_author(person, track) and self.covers_track(track) for track in tracks)

    def unmatched(self) -> list[str]:
        """Return the people on the list who have matched nobody so far."""
        return [person for key, person in self.people.items() if key not in self._matched]


class Objection(NamedTuple):
    reason: str
    remedy: str


class Candidate(NamedTuple):
    """A recording that may be shared. Candidates sort by their contents, so the order of the inputs does not matter."""

    started: int
    artwork: str
    start_hash: str
    ops: int
    end_hash: str
    authors: tuple[str, ...]
    path: Path
    is_vouched: bool
    sources: Sequence[PriorWork]
    objection: Objection | None  # The first objection that this recording shows by itself.


def objections(replay: Replay, consent: Consent, is_vouched: bool) -> Iterator[Objection]:
    """Yield the reasons not to share a recording. If it is vouched for, only its named authors can be a reason."""
    tracks = [track for track in replay.tracks if track.ops]
    for track in tracks:
        if track.author and not consent.covers_track(track):
            yield Objection(f"{person_text(track.author, track.address)} has not opted in", _ASK)
        for note in track.notes.values():
            for person in co_authors(note):
                if not consent.covers_person(person, tracks):
                    yield Objection(f"its co-author {person} has not opted in", _ASK)
    if is_vouched:
        return
    if replay.sources is None:
        reason = "it does not say where its pixels came from, as it was never closed or an older pxl made it"
        yield Objection(reason, f"convert it from git again; or {_VOUCH}")
    for source in replay.sources or ():
        has_known_origin = source.person or source.picture_sha256
        if source.person and not consent.covers_person(source.person, tracks):
            yield Objection(f"{source.reason}, by {source.person}, who has not opted in", f"{_ASK}; or {_VOUCH}")
        elif not has_known_origin:
            yield Objection(source.reason, _VOUCH)
    if not all(track.author for track in tracks):
        yield Objection("it holds changes by an unknown author", _VOUCH)


def left_out(candidates: Sequence[Candidate]) -> dict[Path, Objection]:
    """Return the recordings that may not be shared, each with the reason."""
    refused = {candidate.path: candidate.objection for candidate in candidates if candidate.objection}
    copy_finder = None
    # Leaving one recording out may leave out those that continue or copy it, so repeat until nothing changes.
    while True:
        shared = [candidate for candidate in candidates if candidate.path not in refused]
        undecided = [candidate for candidate in shared if not candidate.is_vouched]
        if refused and undecided and copy_finder is None:
            copy_finder = _CopyFinder(candidates)  # This is slow, so it is built only when there may be copies.
        earlier_refusal_count = len(refused)
        for candidate in undecided:
            objection = _unexplained_picture(candidate, shared)
            if not objection and copy_finder:
                objection = copy_finder.objection(candidate, refused)
            if objection:
                refused[candidate.path] = objection
        if len(refused) == earlier_refusal_count:
            return refused


def _unexplained_picture(candidate: Candidate, shared: Sequence[Candidate]) -> Objection | None:
    """Return an objection if the recording builds on an unknown picture that no earlier shared recording made."""
    earlier_ends = {earlier.end_hash for earlier in shared if earlier.started < candidate.started}
    for source in candidate.sources:
        if source.picture_sha256 and source.picture_sha256 not in earlier_ends:
            return Objection(f"{source.reason} that is neither committed nor the end of a shared recording", _VOUCH)
    return None


class _CopyFinder:
    """Finds copies of work that is left out. A fingerprint is owned by the recording in which it appeared first."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._paths = [candidate.path for candidate in candidates]
        self._timelines = {path: _timeline(path) for path in self._paths}
        timelines = self._timelines.values()
        # List every fingerprint of every recording, with the index of that recording, in order of time.
        by_time = np.concatenate([timeline.moments for timeline in timelines]).argsort(kind="stable")
        fingerprints = np.concatenate([timeline.prints for timeline in timelines])[by_time]
        counts = [len(timeline.prints) for timeline in timelines]
        recording_indexes = np.repeat(np.arange(len(timelines)), counts)[by_time]
        self._sorted_fingerprints, first_occurrences = np.unique(fingerprints, return_index=True)
        self._owners = recording_indexes[first_occurrences]  # For each fingerprint, an index into `_paths`.

    def objection(self, candidate: Candidate, refused: Mapping[Path, Objection]) -> Objection | None:
        """Return an objection if the candidate copies work that first appeared in a refused recording."""
        fingerprints = self._timelines[candidate.path].prints
        positions = self._sorted_fingerprints.searchsorted(fingerprints)
        owners = self._owners[positions]
        refused_owners = [index for index, path in enumerate(self._paths) if path in refused]
        borrowed = fingerprints[np.isin(owners, refused_owners)]
        for path in refused:
            if self._timelines[path].holds_copy(borrowed):
                return Objection(f"it resembles earlier work in {path}, which is left out", _VOUCH)
        return None


def _timeline(path: Path) -> Timeline:
    with errors_located_in(path):
        replay = open_replay(path)
        return Timeline.of((replay.clock(number), pixels) for number, pixels in canvases(replay))
