"""Recordings to bundles, in two passes: one chooses what may be shared, and one writes it."""

import datetime
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from pxl import limits
from pxl.color.pixels import picture_hash
from pxl.diagnostics import Finding, PxlError, Span
from pxl.formats.files import errors_located_in
from pxl.replay.bundle.records import day_of
from pxl.replay.bundle.scrubber import Pseudonyms, Scrubber, credited
from pxl.replay.bundle.selection import Candidate, Consent, Objection, left_out, objections
from pxl.replay.bundle.writer import BundleWriter
from pxl.replay.canvas import Canvas, canvas_at
from pxl.replay.findings import Kind
from pxl.replay.merger import track_identity
from pxl.replay.model import Replay, Resize
from pxl.replay.reader import open_replay


@dataclass
class Bundler:
    """Writes a folder below `folder` for each day that has something to share. Only one recording is open at a time."""

    folder: Path
    project: str
    consent: Consent
    pseudonyms: Pseudonyms
    vouched: Collection[Path]  # The recordings that the user knows to hold only their authors' work.
    day: datetime.date | None = None
    with_notes: bool = False

    writers: dict[datetime.date, BundleWriter] = field(default_factory=dict, init=False)
    warnings: list[Finding] = field(default_factory=list, init=False)
    ops_left_out: Counter[datetime.date] = field(default_factory=Counter, init=False)
    _known_people: set[str] = field(default_factory=set, init=False)

    def add_all(self, paths: Sequence[Path]) -> None:
        """Write the recordings that may be shared, and warn of those that are left out."""
        candidates = self._distinct_candidates(paths)
        refused = left_out(candidates)
        people = [*self._known_people, *self.consent.people.values()]
        scrub = Scrubber(people, [candidate.artwork for candidate in candidates])
        # Recordings with the same start time, artwork and first picture are numbered, so that their pseudonyms differ.
        count_by_start: Counter[object] = Counter()
        for candidate in candidates:
            replay = open_replay(candidate.path)
            start_facts = candidate.started, candidate.artwork, candidate.start_hash
            count_by_start[start_facts] += 1
            if candidate.path in refused:
                self._leave_out(replay, candidate.path, refused[candidate.path])
            else:
                pseudonym = self.pseudonyms.recording(*start_facts, count_by_start[start_facts])
                with errors_located_in(candidate.path):
                    self._write_recording(replay, candidate.ops, pseudonym, scrub)

    def _is_wanted(self, day: datetime.date) -> bool:
        return self.day is None or day == self.day

    def _leave_out(self, replay: Replay, path: Path, objection: Objection) -> None:
        op_days = [day_of(replay.clock(op.number)) for op in replay.ops()]
        if wanted_days := list(filter(self._is_wanted, op_days)):
            self.ops_left_out.update(wanted_days)
            self.warnings.append(Kind.LEFT_OUT.warning(path, f"left out: {objection.reason}", objection.remedy))

    def _distinct_candidates(self, paths: Sequence[Path]) -> list[Candidate]:
        """Return the candidates without duplicates, such as a copy of a recording, or the parts of a merged one."""
        tracks_of_file = {}
        candidates = []
        for path in paths:
            with errors_located_in(path):
                replay = open_replay(path)
                tracks_of_file[path] = [track_identity(replay, track) for track in replay.tracks if track.ops]
                candidates.append(self._candidate(replay, path))
        # Of several copies, the one that sorts first is kept, which is the longest. Among equally long ones, a copy
        # with an objection comes first (False sorts before True), so that the objection is not lost.
        candidates.sort(key=lambda candidate: (-candidate.ops, candidate.objection is None, candidate))
        distinct = []
        file_of_track: dict[object, Path] = {}
        for candidate in candidates:
            tracks = tracks_of_file[candidate.path]
            other_files = [file_of_track[track] for track in tracks if track in file_of_track]
            if not other_files:
                distinct.append(candidate)
                file_of_track |= dict.fromkeys(tracks, candidate.path)
            elif len(other_files) == len(tracks):  # Every one of its tracks is already in another file.
                message = f"all that it holds is in {other_files[0]} too, and is taken once"
                self.warnings.append(Kind.DUPLICATE_RECORDING.warning(candidate.path, message))
            else:
                message = f"it holds a track that {other_files[0]} holds too, and others besides"
                advice = "give the recordings that they were merged from"
                raise PxlError(message, advice, span=Span.of_file(candidate.path))
        return sorted(distinct)

    def _candidate(self, replay: Replay, path: Path) -> Candidate:
        """Describe a recording for the choice of what to share, and note the people whom it names."""
        for track in replay.tracks:
            if track.ops and (track.started is None or not track.times):
                advice = "bundle what record or convert --git made"  # `record` and `convert --git` are commands.
                raise PxlError("it has no times, so it belongs to no day", advice)
            self._known_people.update(filter(None, [track.author, track.address]))
            for note in track.notes.values():
                self._known_people.update(credited(note))
        self._known_people.update(source.person for source in replay.sources or () if source.person)
        _check_pixels_per_day(replay)
        # Only the first objection is kept, but the search must finish, so that `consent` sees every person named.
        all_objections = list(objections(replay, self.consent, is_vouched=path in self.vouched))
        return Candidate(
            started=replay.started or 0,
            artwork=replay.artwork or "",
            start_hash=picture_hash(replay.start),
            ops=len(replay),
            end_hash=replay.claims.picture_sha256 if replay.claims else picture_hash(canvas_at(replay)),
            authors=tuple(replay.authors),
            path=path,
            is_vouched=path in self.vouched,
            sources=replay.sources or (),
            objection=all_objections[0] if all_objections else None,
        )

    def _write_recording(self, replay: Replay, checked_ops: int, recording: str, scrub: Scrubber) -> None:
        """Write the first `checked_ops` ops into their days' bundles. Any that were recorded since are not shared."""
        authors = [self.pseudonyms.author(track) for track in replay.tracks]
        artwork = self.pseudonyms.artwork(replay.artwork)
        is_complete = replay.is_closed and checked_ops == len(replay)
        canvas = Canvas(replay.start)
        ops_by_day = groupby(replay.ops(until=checked_ops), key=lambda op: day_of(replay.clock(op.number)))
        for day, group in ops_by_day:
            ops = list(group)
            if not self._is_wanted(day):  # Its ops are still played, as later days start from their result.
                for op in ops:
                    canvas.play(replay, op)
                continue
            if day not in self.writers:
                self.writers[day] = BundleWriter(self.folder / day.isoformat(), self.project, day)
            writer = self.writers[day]
            writer.start(replay.clock(ops[0].number), recording, artwork, canvas.pixels)
            for op in ops:
                canvas.play(replay, op)
                note = scrub(op.note) if op.note and self.with_notes else None
                writer.edit(replay.clock(op.number), authors[op.track], canvas.pixels, note)
            is_last_day = ops[-1].number == checked_ops
            if is_last_day and not is_complete:
                writer.has_unfinished_recording = True
            writer.end()


def _check_pixels_per_day(replay: Replay) -> None:
    """Refuse a day whose canvases have too many pixels in all. The writer would notice only minutes later."""
    area = replay.start.shape[0] * replay.start.shape[1]
    pixels_by_day: dict[datetime.date, int] = {}
    for op in replay.ops():
        day = day_of(replay.clock(op.number))
        pixels_by_day.setdefault(day, area)  # Each day stores the canvas that it starts on.
        for edit in op.edits:
            if isinstance(edit, Resize):
                area = edit.width * edit.height
        pixels_by_day[day] += area
        limits.check_bundle_work(pixels_by_day[day])
