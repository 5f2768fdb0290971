"""Opening a replay, and the services that only look at it: list, info, play, verify and benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from pxl.color.pixels import picture_hash, size_of
from pxl.diagnostics import Finding, PxlError, Span, checking, counted, json_path
from pxl.formats.files import unreadable
from pxl.progress import Progress
from pxl.replay import REPLAY_SUFFIXES
from pxl.replay.canvas import Canvas, canvas_at, errors_at_op
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.replay.pixie.v1 import unpack_small
from pxl.replay.pixie.values import NoReplayError
from pxl.replay.playback import FASTEST, SLOWEST
from pxl.replay.playback import Player as Player
from pxl.replay.reader import open_replay
from pxl.replay.summary import describe, summary
from pxl.replay.verifier import first_divergence, read_checkpoints, sidecar_of, verify
from pxl.services.record.canvas import final_picture
from pxl.services.report import Report
from pxl.workspace.discovery import walk
from pxl.workspace.image_options import parse_size


class Answer(NamedTuple):
    """The data of a replay service."""

    facts: dict[str, Any]
    lines: list[str]  # The same facts in words, for the terminal.


@dataclass(frozen=True)
class ReplayFile:
    """A replay's path and the options for opening it. A Pixie v0 file stores neither its size nor its start."""

    path: Path
    size: str | None = None
    parent: Path | None = None  # The image on which the drawing began.
    image: Path | None = None  # The finished picture.
    track: str | None = None  # If given, only this author's ops are kept.

    def open(self, *, warn_if_unclosed: bool = True) -> tuple[Replay, list[Finding]]:
        """Return the replay and its warnings."""
        with checking("--size"):
            size = None if self.size is None else parse_size(self.size)
        load_image = partial(final_picture, self.image) if self.image else None
        replay = open_replay(self.path, size=size, parent=self.parent, saved=load_image, track=self.track)
        return replay, [warning for warning in replay.warnings if warn_if_unclosed or warning.rule != Kind.NOT_CLOSED]


def verdict(file: Path, findings: list[Finding], facts: dict[str, Any], summary: str) -> Report[Answer]:
    """Report the result of a check. It failed if any finding was promoted from a warning to an error."""
    failures = [f"{file}: failed: {finding.with_remedy}" for finding in findings if finding.promoted]
    lines = failures or [f"{file}: ok: {summary}"]
    return Report(Answer({"valid": not failures} | facts, lines), findings)


def list_replays(folder: Path, progress: Progress, *, may_be_missing: bool) -> Report[Answer]:
    """Summarise each replay in a folder. Other JSON, such as an atlas, is skipped. A damaged replay is an error."""
    counts_as_empty = may_be_missing and not folder.exists()
    if not folder.is_dir() and not counts_as_empty:
        raise unreadable(folder, "there is no such folder", "pxl replay info describes one file")
    findings: list[Finding] = []
    summaries = []
    paths = list(walk(folder, REPLAY_SUFFIXES, findings)) if folder.is_dir() else []
    for path in progress(paths, len(paths)):
        try:
            replay = open_replay(path)
            summaries.append(summary(replay, last_size=size_of(canvas_at(replay))))
            findings += replay.warnings
        except NoReplayError:
            continue
        except PxlError as error:
            findings.append(error.finding(Span.of_file(path)))
    return Report(Answer({"folder": json_path(folder), "replays": summaries}, lines=[]), findings)


def describe_replay(file: ReplayFile, most_events: int | None) -> Report[tuple[dict[str, Any], int, bool]]:
    """Report the replay's facts, how many events they leave out, and whether it starts blank."""
    replay, warnings = file.open()
    facts, omitted_events = describe(replay, most_events)
    starts_blank = not replay.start.any()
    return Report((facts, omitted_events, starts_blank), warnings)


def start_player(file: ReplayFile, speed: float) -> Report[Player]:
    with checking("--speed"):
        if not SLOWEST <= speed <= FASTEST:
            raise PxlError(f"give a speed from {SLOWEST} to {FASTEST}")
    replay, warnings = file.open()
    return Report(Player(replay, speed), warnings)


def player_facts(player: Player) -> dict[str, Any]:
    pixels = player.seeker.pixels
    return {
        "file": json_path(player.replay.name),
        "op": player.seeker.position,
        "ops": len(player.replay),
        "size": size_of(pixels),
        "picture_sha256": picture_hash(pixels),
    }


def verify_replay(file: ReplayFile, max_ops: int | None, trace: Callable[[int, str], object] | None) -> Report[Answer]:
    """Play a replay through and check it. `trace` is given each op's number and the hash of the canvas after it."""
    replay, warnings = file.open(warn_if_unclosed=False)  # `verify` reports an unclosed recording as an error.
    is_recorded = bool(replay.artwork)  # Only a replay that pxl recorded names the file that it shows.
    expected = final_picture(file.image, is_recorded=is_recorded) if file.image else None
    played, errors = verify(replay, expected, max_ops, trace)
    facts = {"file": json_path(file.path), "op": played.ops, "ops": len(replay), "size": played.size}
    facts |= {"color_count": played.colors, "picture_sha256": played.picture_sha256}
    is_whole = played.ops == len(replay)
    ops_played = counted(played.ops, "op")
    words = [ops_played if is_whole else f"{ops_played} of {len(replay):,}", "{}x{}".format(*played.size)]
    if replay.claims and is_whole:
        words.append("as it claims")
    if file.image:
        words.append(f"the same as {file.image}")
    return verdict(file.path, [*warnings, *errors], facts, ", ".join(words))


def verify_checkpoints(file: ReplayFile, sidecar: Path | None) -> Report[Answer]:
    """Compare the replay with a sidecar's hashes, and report where they first differ."""
    replay, findings = file.open()
    sidecar = sidecar or sidecar_of(file.path)
    checkpoints = read_checkpoints(sidecar)
    if divergence := first_divergence(replay, checkpoints):
        findings.append(Kind.CHECKPOINT_MISMATCH.error(file.path, divergence.text))
    facts = {
        "file": json_path(file.path),
        "sidecar": json_path(sidecar),
        "ops": len(replay),
        "checkpoint_count": len(checkpoints),
        "last_match": divergence.last_match if divergence else checkpoints[-1].op,
        "first_mismatch": divergence.first_mismatch if divergence else None,
    }
    words = f"{counted(len(replay), 'op')}, the same at {counted(len(checkpoints), 'checkpoint')}"
    return verdict(file.path, findings, facts, words)


def time_replay(file: ReplayFile, runs: int) -> Report[Answer]:
    """Report how fast the replay decodes and applies, in the best of several runs."""
    replay, warnings = file.open()
    facts: dict[str, Any] = {"file": json_path(file.path), "ops": len(replay), "runs": runs}
    lines = [f"{file.path}: {counted(len(replay), 'op')}, the best of {counted(runs, 'run')}"]
    timings = [_time_once(file) for _ in range(runs)]
    for stage in ("decode", "apply"):
        seconds = min(timing[stage] for timing in timings)
        rate = round(len(replay) / seconds) if seconds else 0
        facts[stage] = {"duration": round(1000 * seconds, 3), "ops_per_second": rate}
        lines.append(f"{stage:<6} {rate:>12,} ops/s {1000 * seconds:>10,.1f} ms")
    return Report(Answer(facts, lines), warnings)


def _time_once(file: ReplayFile) -> dict[str, float]:
    """Return the seconds that decoding and applying take. Decoding is reading, parsing and unpacking pixels."""
    unpack_small.cache_clear()  # A user's run starts with an empty cache, so each timed run must too.
    began = perf_counter()
    apply_seconds = 0.0
    replay, _ = file.open()
    canvas = Canvas(replay.start)
    for op in replay.ops():
        with errors_at_op(op.number, replay.name):
            for edit in op.edits:
                edit_began = perf_counter()
                canvas.apply(edit)
                apply_seconds += perf_counter() - edit_began
    return {"decode": perf_counter() - began - apply_seconds, "apply": apply_seconds}
