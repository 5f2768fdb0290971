"""Several recordings as the tracks of one, aligned on the wall clock."""

from collections.abc import Sequence
from dataclasses import replace

from pxl.color.pixels import packed, picture_hash, size_of
from pxl.diagnostics import PxlError, Span, counted
from pxl.replay.canvas import Canvas, edits_between, resized_canvas
from pxl.replay.findings import Kind
from pxl.replay.model import Edit, PriorWork, Replay, Track


def _start_time(replay: Replay) -> int:
    is_timed = all(track.started is not None and len(track.times) >= len(track.ops) for track in replay.tracks)
    if replay.started is None or not is_timed:
        message = "it has no times, so it cannot be aligned with another"
        raise PxlError(message, "only what record and convert --git made can be merged", span=Span.of_file(replay.name))
    return replay.started


def _unrecorded_edits(merged: Replay, later: Replay) -> list[Edit]:
    """Return edits that add whatever `later` starts with and `merged` did not draw. They erase no recorded work."""
    # Play `merged` until it draws the start of `later`, or until the time at which `later` began.
    later_start_hash = picture_hash(later.start)
    later_start_time = _start_time(later) - _start_time(merged)  # Like an op's time, it counts from `merged`'s start.
    canvas = Canvas(merged.start)
    for op in merged.ops():
        if picture_hash(canvas.pixels) == later_start_hash or (op.time or 0) >= later_start_time:
            break
        canvas.play(merged, op)
    if picture_hash(canvas.pixels) == later_start_hash:
        return []
    size = size_of(later.start)
    if size == size_of(merged.start):  # The two starts have the same size, so keep any resize recorded in between.
        size = canvas.size
    first_start = resized_canvas(merged.start, *size)
    later_start = resized_canvas(later.start, *size)
    # Take the pixels of `later` only where the two starting pictures differ. Elsewhere the recorded pixels stay.
    differs = packed(later_start) != packed(first_start)
    wanted = resized_canvas(canvas.pixels, *size)
    wanted[differs] = later_start[differs]
    return edits_between(canvas.pixels, wanted)


def track_identity(replay: Replay, track: Track) -> object:
    """Return a value that is the same for a track in any copy of its recording, even one merged or cut short."""
    first_time = track.times[0] if track.times else None
    return replay.artwork, track.author, track.started, first_time


def _merged_sources(merged: Replay, later: Replay) -> list[PriorWork] | None:
    """Return the prior work of both, except the starting picture of `later`, which the merged ops now draw."""
    if merged.sources is None or later.sources is None:
        return None
    start_hash = picture_hash(later.start)
    added = [source for source in later.sources if source.picture_sha256 != start_hash]
    return list(dict.fromkeys([*merged.sources, *added]))


def merge(replays: Sequence[Replay], name: str) -> Replay:
    """Return one replay with the tracks of all. Raises PxlError if two of them hold the same track."""
    first, *others = sorted(replays, key=_start_time)
    merged = replace(first, name=name, keyframes={}, claims=None, is_closed=True)
    warnings = []
    file_of_track = {track_identity(first, track): first.name for track in first.tracks}
    for later in others:
        identities = [track_identity(later, track) for track in later.tracks if track.ops]
        for identity in identities:
            if identity in file_of_track:
                message = f"it holds a track that {file_of_track[identity]} holds too"
                raise PxlError(message, "leave one of them out", span=Span.of_file(later.name))
        file_of_track |= dict.fromkeys(identities, later.name)
        tracks = list(merged.tracks)
        if edits := _unrecorded_edits(merged, later):
            tracks.append(Track(ops=[edits], author=None, times=[0], started=later.started))
            message = "it starts with changes that were not recorded; they are one op, by nobody"
            warnings.append(Kind.UNRECORDED_CHANGE.warning(later.name, message))
        merged = replace(merged, tracks=[*tracks, *later.tracks], sources=_merged_sources(merged, later))
    artworks = {replay.artwork for replay in replays} - {None}
    if len(artworks) > 1:
        message = f"these are recordings of {counted(len(artworks), 'file')}, now drawn on one canvas"
        warnings.append(Kind.MIXED_ARTWORK.warning(name, message))
    return replace(merged, warnings=warnings)
