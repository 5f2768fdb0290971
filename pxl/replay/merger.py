"""Several recordings as the tracks of one, aligned on the wall clock."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pxl.color.pixels import packed, picture_hash, size_of
from pxl.diagnostics import PxlError, Span, counted
from pxl.replay.canvas import Canvas, edits_between, refitted
from pxl.replay.findings import Kind
from pxl.replay.model import Edit, Replay, Source, Track
from pxl.semantics.drawing import Pixels


def _start_of(replay: Replay) -> int:
    if replay.started is None or any(
        track.started is None or len(track.times) < len(track.frames) for track in replay.tracks
    ):
        message = "it has no times, so it cannot be aligned with another"
        raise PxlError(message, "only what record and convert --git made can be merged", span=Span.of_file(replay.name))
    return replay.started


def _unrecorded(merged: Replay, later: Replay) -> list[Edit]:
    """What the later one starts with that nobody was recorded drawing. It rubs out nothing drawn meanwhile."""
    wanted, canvas = picture_hash(later.start), Canvas(merged.start)
    gap = _start_of(later) - _start_of(merged)
    for op in merged.ops():
        if picture_hash(canvas.pixels) == wanted or (op.time or 0) >= gap:
            break
        canvas.play(merged, op)
    if picture_hash(canvas.pixels) == wanted:
        return []
    size = size_of(later.start)
    if size == size_of(merged.start):
        size = canvas.size
    first, now, theirs = (refitted(pixels, *size) for pixels in (merged.start, canvas.pixels, later.start))
    joined: Pixels = np.where((packed(theirs) == packed(first))[..., None], now, theirs)
    return edits_between(canvas.pixels, joined)


def track_identity(replay: Replay, track: Track) -> object:
    """The same for a track in any copy of its recording, merged or cut short."""
    return replay.artwork, track.author, track.started, tuple(track.times[:1])


def _sources(merged: Replay, later: Replay) -> list[Source] | None:
    """The later start needs no source now: the earlier ops drew it, or it has become an op by nobody."""
    if merged.sources is None or later.sources is None:
        return None
    start = picture_hash(later.start)
    added = [source for source in later.sources if source.picture_sha256 != start]
    return list(dict.fromkeys([*merged.sources, *added]))


def merge(replays: Sequence[Replay], name: str) -> Replay:
    first, *others = sorted(replays, key=_start_of)
    merged = replace(first, name=name, warnings=[], keyframes={}, claims=None, is_closed=True)
    sources = {track_identity(first, track): first.name for track in first.tracks}
    for later in others:
        own = {track_identity(later, track): later.name for track in later.tracks if len(track.frames)}
        if twice := next((sources[key] for key in own if key in sources), None):
            message = f"it holds a track that {twice} holds too"
            raise PxlError(message, "leave one of them out", span=Span.of_file(later.name))
        sources |= own
        tracks, warnings = list(merged.tracks), list(merged.warnings)
        if edits := _unrecorded(merged, later):
            tracks.append(Track([edits], None, [0], later.started))
            message = "it starts with changes that were not recorded; they are one op, by nobody"
            warnings.append(Kind.UNRECORDED_CHANGE.warning(later.name, message))
        merged = replace(merged, tracks=[*tracks, *later.tracks], warnings=warnings, sources=_sources(merged, later))
    if len(artworks := {replay.artwork for replay in replays} - {None}) > 1:
        mixed = f"these are recordings of {counted(len(artworks), 'file')}, now drawn on one canvas"
        merged = replace(merged, warnings=[*merged.warnings, Kind.MIXED_ARTWORK.warning(name, mixed)])
    return merged
