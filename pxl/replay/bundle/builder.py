"""Recordings to bundles, in two passes: one chooses what may be shared, and one writes it."""

import datetime
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from pxl import limits
from pxl.color.pixels import picture_hash
from pxl.diagnostics import Finding, PxlError, Span
from pxl.formats.files import about
from pxl.replay.bundle.records import day_of
from pxl.replay.bundle.scrubber import Pseudonyms, Scrubber, credited
from pxl.replay.bundle.selection import Candidate, Consent, left_out, objections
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
    is_vouched: Callable[[Path], bool]
    day: datetime.date | None = None
    with_notes: bool = False

    writers: dict[datetime.date, BundleWriter] = field(default_factory=dict, init=False)
    warnings: list[Finding] = field(default_factory=list, init=False)
    ops_left_out: Counter[datetime.date] = field(default_factory=Counter, init=False)
    _people: set[str] = field(default_factory=set, init=False)

    def add_all(self, paths: Sequence[Path]) -> None:
        candidates = self._distinct(paths)
        refused, twins = left_out(candidates), Counter[object]()
        scrub = Scrubber([*self._people, *self.consent.people.values()], [other.artwork for other in candidates])
        for candidate in candidates:
            replay = open_replay(candidate.path)
            facts = candidate.started, candidate.artwork, candidate.start_hash
            twins[facts] += 1
            if candidate.path not in refused:
                with about(candidate.path):
                    self._add(replay, candidate.ops, self.pseudonyms.recording(*facts, twins[facts]), scrub)
                continue
            days = [day_of(replay.clock(op.number)) for op in replay.ops()]
            days = [day for day in days if self.day in (None, day)]
            if days:
                self.ops_left_out.update(days)
                reason, remedy = refused[candidate.path]
                self.warnings.append(Kind.LEFT_OUT.warning(candidate.path, f"left out: {reason}", remedy))

    def _distinct(self, paths: Sequence[Path]) -> list[Candidate]:
        """Work is shared once, though a merged recording is given beside its parts, or a copy beside its original."""
        surveyed, distinct, holders = [], list[Candidate](), dict[object, Path]()
        for path in paths:
            with about(path):
                replay = open_replay(path)
                tracks = [track_identity(replay, track) for track in replay.tracks if len(track.frames)]
                surveyed.append((self._survey(replay, path), tracks))
        # The longest comes first. Of two that are as long, an objection to either must hold.
        surveyed.sort(key=lambda pair: (-pair[0].ops, pair[0].objection is None, pair[0]))
        for candidate, tracks in surveyed:
            others = [holders[track] for track in tracks if track in holders]
            if not others:
                distinct.append(candidate)
                holders |= dict.fromkeys(tracks, candidate.path)
            elif len(others) == len(tracks):
                message = f"all that it holds is in {others[0]} too, and is taken once"
                self.warnings.append(Kind.DUPLICATE_RECORDING.warning(candidate.path, message))
            else:
                message = f"it holds a track that {others[0]} holds too, and others besides"
                advice = "give the recordings that they were merged from"
                raise PxlError(message, advice, span=Span.of_file(candidate.path))
        return sorted(distinct)

    def _survey(self, replay: Replay, path: Path) -> Candidate:
        if any(len(track.frames) and (track.started is None or not len(track.times)) for track in replay.tracks):
            raise PxlError("it has no times, so it belongs to no day", "bundle what record or convert --git made")
        for track in replay.tracks:
            self._people.update(filter(None, [track.author, track.address]), *map(credited, track.notes.values()))
        self._people.update(source.person for source in replay.sources or () if source.person)
        _check_work(replay)
        # All of them are gone through, so that the consent list learns whom it has met.
        found = list(objections(replay, self.consent, self.is_vouched(path)))
        return Candidate(
            started=replay.started or 0,
            artwork=replay.artwork or "",
            start_hash=picture_hash(replay.start),
            ops=len(replay),
            end_hash=replay.claims.picture_sha256 if replay.claims else picture_hash(canvas_at(replay)),
            authors=tuple(replay.authors),
            path=path,
            is_vouched=self.is_vouched(path),
            sources=replay.sources or (),
            objection=found[0] if found else None,
        )

    def _add(self, replay: Replay, surveyed: int, recording: str, scrub: Scrubber) -> None:
        """Ops that a recorder has added since the survey wait for the next bundle."""
        authors, artwork = list(map(self.pseudonyms.author, replay.tracks)), self.pseudonyms.artwork(replay.artwork)
        canvas = Canvas(replay.start)
        for day, group in groupby(replay.ops(until=surveyed), lambda op: day_of(replay.clock(op.number))):
            ops = list(group)
            if self.day not in (None, day):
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
            writer.closed &= ops[-1].number < surveyed or (replay.is_closed and surveyed == len(replay))
            writer.end()


def _check_work(replay: Replay) -> None:
    """From sizes alone. The writer counts too, but would refuse only after minutes of hashing."""
    area, work = replay.start.size // 4, dict[datetime.date, int]()
    for op in replay.ops():
        before, day = area, day_of(replay.clock(op.number))
        for edit in op.edits:
            area = edit.width * edit.height if isinstance(edit, Resize) else area
        work[day] = work.get(day, before) + area
        limits.check_bundle_work(work[day])
