"""Choosing the recordings that may be shared. Each is shared whole or left out whole, with a reason."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.formats.files import about
from pxl.replay.canvas import canvases
from pxl.replay.likeness import Timeline
from pxl.replay.model import Replay, Source, Track
from pxl.replay.people import co_authors, folded, identity, is_author, name_of, written
from pxl.replay.reader import open_replay

_VOUCH = "if you know that it holds no one else's work, name it with --vouch"


class Consent:
    def __init__(self, people: Iterable[str] = ()) -> None:
        """Each is a name, an address, or "name <address>"."""
        self.people = {identity(person): person for person in people if identity(person)}
        self._met: set[str] = set()

    def _lists(self, *identities: str) -> bool:
        found = self.people.keys() & identities
        self._met |= found
        return bool(found)

    def covers_track(self, track: Track) -> bool:
        return self._lists(folded(track.author), folded(track.address)) or track.is_shared

    def covers_person(self, person: str, tracks: Sequence[Track]) -> bool:
        """Whether they are on the list, or shared one of this recording's tracks."""
        is_listed = self._lists(identity(person), name_of(person))
        return is_listed or any(is_author(person, track) and self.covers_track(track) for track in tracks)

    def unmet(self) -> list[str]:
        """Those on the list who have matched nobody so far."""
        return [person for key, person in self.people.items() if key not in self._met]


class Objection(NamedTuple):
    reason: str
    remedy: str


class Candidate(NamedTuple):
    """The fields sort by what a recording holds, so that the order of the arguments does not matter."""

    started: int
    artwork: str
    start_hash: str
    ops: int
    end_hash: str
    authors: tuple[str, ...]
    path: Path
    is_vouched: bool
    sources: Sequence[Source]
    objection: Objection | None  # What can be told from this recording alone.


def objections(replay: Replay, consent: Consent, is_vouched: bool) -> Iterator[Objection]:
    """Vouching stands in for the recording's sources, and never for the consent of its authors."""
    tracks = [track for track in replay.tracks if len(track.frames)]
    ask = "if they agree, list them in a --consent file"
    for track in tracks:
        if track.author and not consent.covers_track(track):
            yield Objection(f"{written(track.author, track.address)} has not opted in", ask)
        for note in track.notes.values():
            for person in co_authors(note):
                if not consent.covers_person(person, tracks):
                    yield Objection(f"its co-author {person} has not opted in", ask)
    if is_vouched:
        return
    if replay.sources is None:
        reason = "it does not say where its pixels came from, as it was never closed or an older pxl made it"
        yield Objection(reason, f"convert it from git again; or {_VOUCH}")
    for source in replay.sources or ():
        if source.person and not consent.covers_person(source.person, tracks):
            yield Objection(f"{source.reason}, by {source.person}, who has not opted in", f"{ask}; or {_VOUCH}")
        elif not source.person and not source.picture_sha256:
            yield Objection(source.reason, _VOUCH)
    if not all(track.author for track in tracks):
        yield Objection("it holds changes by an unknown author", _VOUCH)


def left_out(candidates: Sequence[Candidate]) -> dict[Path, Objection]:
    """Leaving one recording out may leave out those that go on from it or copy it, and so on."""
    refused = {candidate.path: candidate.objection for candidate in candidates if candidate.objection}
    copies = None
    while True:
        undecided = [other for other in candidates if other.path not in refused and not other.is_vouched]
        shared = [other for other in candidates if other.path not in refused]
        if refused and undecided and copies is None:
            copies = _Copies(candidates)
        count = len(refused)
        for candidate in undecided:
            objection = _unexplained_picture(candidate, shared) or (copies and copies.objection(candidate, refused))
            if objection:
                refused[candidate.path] = objection
        if len(refused) == count:
            return refused


def _unexplained_picture(candidate: Candidate, shared: Sequence[Candidate]) -> Objection | None:
    for source in candidate.sources:
        if source.picture_sha256:
            makers = (other for other in shared if other.end_hash == source.picture_sha256)
            if not any(other.started < candidate.started for other in makers):
                return Objection(f"{source.reason} that is neither committed nor the end of a shared recording", _VOUCH)
    return None


class _Copies:
    """A fingerprint belongs to the recording in which it appeared first."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self._paths = [candidate.path for candidate in candidates]
        self._timelines = {path: _timeline(path) for path in self._paths}
        timelines = self._timelines.values()
        by_time = np.concatenate([timeline.moments for timeline in timelines]).argsort(kind="stable")
        prints = np.concatenate([timeline.prints for timeline in timelines])[by_time]
        holders = np.repeat(np.arange(len(timelines)), [len(timeline.prints) for timeline in timelines])[by_time]
        self._prints, firsts = np.unique(prints, return_index=True)
        self._owners = holders[firsts]

    def objection(self, candidate: Candidate, refused: Mapping[Path, Objection]) -> Objection | None:
        prints = self._timelines[candidate.path].prints
        is_refused = np.array([path in refused for path in self._paths])
        borrowed = prints[is_refused[self._owners[self._prints.searchsorted(prints)]]]
        for path in refused:
            if self._timelines[path].holds_copy(borrowed):
                return Objection(f"it resembles earlier work in {path}, which is left out", _VOUCH)
        return None


def _timeline(path: Path) -> Timeline:
    with about(path):
        replay = open_replay(path)
        return Timeline.of((replay.clock(number), pixels) for number, pixels in canvases(replay))
