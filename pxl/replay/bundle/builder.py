"""Recordings to bundles, in two passes: one learns what must stay out, and one writes the rest."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl import limits
from pxl.color.pixels import picture_hash
from pxl.diagnostics import Finding, PxlError, Span
from pxl.formats.files import about
from pxl.replay.bundle.consent import Consent, Pseudonyms
from pxl.replay.bundle.records import day_of
from pxl.replay.bundle.redaction import Redactor
from pxl.replay.bundle.scrubber import Scrubber, credited
from pxl.replay.bundle.writer import BundleWriter
from pxl.replay.canvas import Canvas, canvas_at
from pxl.replay.changes import changes
from pxl.replay.findings import Kind
from pxl.replay.merger import track_identity
from pxl.replay.model import Op, Replay, Resize
from pxl.replay.reader import open_replay


class _Source(NamedTuple):
    """They sort by what they hold, so that the order of the arguments does not matter."""

    started: int
    artwork: str
    start_hash: str
    ops: int
    end_hash: str
    authors: tuple[str, ...]


def _time_of(replay: Replay, op: Op) -> int:
    return (replay.started or 0) + (op.time or 0)


@dataclass
class Bundler:
    """Writes a folder below `folder` for each day that has something to share. Only one recording is open at a time."""

    folder: Path
    project: str
    consent: Consent
    pseudonyms: Pseudonyms
    day: datetime.date | None = None
    common_palette: bool = False

    writers: dict[datetime.date, BundleWriter] = field(default_factory=dict, init=False)
    warnings: list[Finding] = field(default_factory=list, init=False)
    held_back: Counter[datetime.date] = field(default_factory=Counter, init=False)
    _withheld_since: dict[int, int] = field(default_factory=dict, init=False)
    _people: set[str] = field(default_factory=set, init=False)

    def add_all(self, paths: Sequence[Path]) -> None:
        sources = self._distinct(paths)
        scrub = Scrubber([*self._people, *self.consent.people.values()], [source.artwork for source in sources])
        starts, twins = Counter(source.start_hash for source in sources), Counter[object]()
        ends: dict[str, Redactor] = {}
        for source, path in sorted(sources.items()):
            replay = open_replay(path)
            twins[facts := source[:3]] += 1
            redactor = self._redactor(replay, ends.get(source.start_hash))
            with about(path):
                self._add(replay, source.ops, self.pseudonyms.recording(*facts, twins[facts]), redactor, scrub)
            starts[source.start_hash] -= 1
            if not starts[source.start_hash]:
                ends.pop(source.start_hash, None)
            if starts[end := picture_hash(redactor.real)] and source.ops:
                ends[end] = redactor

    def _distinct(self, paths: Sequence[Path]) -> dict[_Source, Path]:
        """Work is shared once, though a merged recording is given beside its parts, or a copy beside its original."""
        surveyed, sources, holders = [], dict[_Source, Path](), dict[object, Path]()
        for path in paths:
            with about(path):
                replay = open_replay(path)
                tracks = [track_identity(replay, track) for track in replay.tracks if len(track.frames)]
                surveyed.append((self._survey(replay), path, tracks))
        for source, path, tracks in sorted(surveyed, key=lambda one: (-one[0].ops, one[0])):
            others = [holders[track] for track in tracks if track in holders]
            if not others:
                sources[source] = path
                holders |= dict.fromkeys(tracks, path)
            elif len(others) == len(tracks):
                message = f"all that it holds is in {others[0]} too, and is taken once"
                self.warnings.append(Kind.DUPLICATE_RECORDING.warning(path, message))
            else:
                message = f"it holds a track that {others[0]} holds too, and others besides"
                raise PxlError(message, "give the recordings that they were merged from", span=Span.of_file(path))
        return sources

    def _redactor(self, replay: Replay, earlier: Redactor | None) -> Redactor:
        """Where an earlier recording ended in this one's start, it is known who drew that."""
        if earlier and replay.start.any():
            return earlier.continued()
        return Redactor(replay.start, self._withheld_since, self.common_palette)

    def _survey(self, replay: Replay) -> _Source:
        if any(len(one.frames) and (one.started is None or not len(one.times)) for one in replay.tracks):
            raise PxlError("it has no times, so it belongs to no day", "bundle what record or convert --git made")
        for track in replay.tracks:
            self._people.update(filter(None, [track.author, track.address]), *map(credited, track.notes.values()))
        withheld = {op.number for op in replay.ops() if not self.consent.covers(replay, op)}
        self._check_work(replay, withheld)
        for change in changes(replay, Canvas(replay.start), max(withheld, default=0)):
            if change.op.number in withheld:
                time = _time_of(replay, change.op)
                for color in change.colors():
                    self._withheld_since[color] = min(time, self._withheld_since.get(color, time))
        end = replay.claims.picture_sha256 if replay.claims else picture_hash(canvas_at(replay))
        start = picture_hash(replay.start)
        return _Source(replay.started or 0, replay.artwork or "", start, len(replay), end, tuple(replay.authors))

    def _check_work(self, replay: Replay, withheld: set[int]) -> None:
        """From sizes alone. The writer counts too, but would refuse only after minutes of hashing."""
        area, work = replay.start.size // 4, dict[datetime.date, int]()
        for op in replay.ops():
            before = area
            for edit in op.edits:
                area = edit.width * edit.height if isinstance(edit, Resize) else area
            if op.number not in withheld and self.day in (None, day := day_of(_time_of(replay, op))):
                work[day] = work.get(day, before) + area
                limits.check_bundle_work(work[day])

    def _add(self, replay: Replay, surveyed: int, recording: str, redactor: Redactor, scrub: Scrubber) -> None:
        """Ops that a recorder has added since the survey wait for the next bundle."""
        authors, artwork = list(map(self.pseudonyms.author, replay.tracks)), self.pseudonyms.artwork(replay.artwork)
        for day, ops in groupby(replay.ops(until=surveyed), lambda op: day_of(_time_of(replay, op))):
            if self.day in (None, day) and day not in self.writers:
                self.writers[day] = BundleWriter(self.folder / day.isoformat(), self.project, day)
            writer = self.writers.get(day)
            for op in ops:
                time = _time_of(replay, op)
                if not self.consent.covers(replay, op):
                    redactor.withhold(replay, op)
                    if writer:
                        writer.skip()
                    continue
                if writer and not writer.is_started:
                    is_partial = not np.array_equal(redactor.shared, redactor.real)
                    writer.start(time, recording, artwork, redactor.shared, is_partial)
                held = redactor.share(replay, op, time)
                if writer:
                    self.held_back[day] += held
                    writer.edit(time, authors[op.track], redactor.shared, held > 0, op.note and scrub(op.note))
            if writer and writer.is_started:
                writer.closed &= op.number < surveyed or (replay.is_closed and surveyed == len(replay))
                writer.end()
