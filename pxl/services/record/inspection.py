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
from pxl.replay.canvas import Canvas, at_op
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.replay.pixie.v1 import unpack_small
from pxl.replay.pixie.values import NoReplayError
from pxl.replay.playback import FASTEST, SLOWEST
from pxl.replay.playback import Player as Player
from pxl.replay.reader import open_replay
from pxl.replay.summary import describe, summary
from pxl.replay.verifier import first_parting, read_checkpoints, sidecar_of, verify
from pxl.services.record.canvas import final_picture
from pxl.services.report import Report
from pxl.workspace.discovery import walk
from pxl.workspace.image_options import parse_size


class Answer(NamedTuple):
    """The data of a replay service."""

    facts: dict[str, Any]
    lines: list[str]  # The same in words.


@dataclass(frozen=True)
class ReplayFile:
    """A replay, with what a Pixie v0 file leaves out."""

    path: Path
    size: str | None = None
    parent: Path | None = None
    image: Path | None = None
    track: str | None = None

    def open(self, *, closing: bool = False) -> tuple[Replay, list[Finding]]:
        """With its warnings. `closing` is for services that deal with an open end."""
        with checking("--size"):
            size = None if self.size is None else parse_size(self.size)
        saved = partial(final_picture, self.image) if self.image else None
        replay = open_replay(self.path, size=size, parent=self.parent, saved=saved, track=self.track)
        return replay, [one for one in replay.warnings if not (closing and one.rule == Kind.NOT_CLOSED)]


def verdict(file: Path, findings: list[Finding], facts: dict[str, Any], summary: str) -> Report[Answer]:
    failures = [f"{file}: failed: {one.with_remedy}" for one in findings if one.promoted]
    return Report(Answer({"valid": not failures} | facts, failures or [f"{file}: ok: {summary}"]), findings)


def list_replays(folder: Path, progress: Progress, *, may_be_missing: bool) -> Report[Answer]:
    """Other JSON, such as an atlas, is passed over. A replay that is damaged is an error."""
    if not folder.is_dir() and (folder.exists() or not may_be_missing):
        raise unreadable(folder, "there is no such folder", "pxl replay info describes one file")
    findings, found = list[Finding](), []
    paths = list(walk(folder, REPLAY_SUFFIXES, findings)) if folder.is_dir() else []
    for path in progress(paths, len(paths)):
        try:
            replay = open_replay(path)
            found.append(summary(replay))
            findings += replay.warnings
        except NoReplayError:
            continue
        except PxlError as error:
            findings.append(error.finding(Span.of_file(path)))
    return Report(Answer({"folder": json_path(folder), "replays": found}, []), findings)


def describe_replay(file: ReplayFile, most_events: int | None) -> Report[tuple[dict[str, Any], int, bool]]:
    """Its facts, how many events they leave out, and whether it starts blank."""
    replay, warnings = file.open()
    return Report((*describe(replay, most_events), not replay.start.any()), warnings)


def start_player(file: ReplayFile, speed: float) -> Report[Player]:
    with checking("--speed"):
        if not SLOWEST <= speed <= FASTEST:
            raise PxlError(f"give a speed from {SLOWEST} to {FASTEST}")
    replay, warnings = file.open()
    return Report(Player(replay, speed), warnings)


def player_facts(player: Player) -> dict[str, Any]:
    pixels, place = player.seeker.pixels, {"op": player.seeker.position, "ops": len(player.replay)}
    return {
        "file": json_path(player.replay.name),
        **place,
        "size": size_of(pixels),
        "picture_sha256": picture_hash(pixels),
    }


def verify_replay(file: ReplayFile, max_ops: int | None, trace: Callable[[int, str], object] | None) -> Report[Answer]:
    """`trace` is given the hash of the canvas after each op."""
    replay, warnings = file.open(closing=True)
    expected = final_picture(file.image, is_recorded=bool(replay.artwork)) if file.image else None
    played, errors = verify(
        replay, expected, max_ops, (lambda op, pixels: trace(op, picture_hash(pixels))) if trace else None
    )
    facts = {"file": json_path(file.path), "op": played.ops, "ops": len(replay), "size": played.size}
    facts |= {"color_count": played.colors, "picture_sha256": played.picture_sha256}
    is_whole = played.ops == len(replay)
    words = [counted(played.ops, "op") + ("" if is_whole else f" of {len(replay):,}"), "{}x{}".format(*played.size)]
    words += ["as it claims"] if replay.claims and is_whole else []
    words += [f"the same as {file.image}"] if file.image else []
    return verdict(file.path, [*warnings, *errors], facts, ", ".join(words))


def verify_checkpoints(file: ReplayFile, sidecar: Path | None) -> Report[Answer]:
    replay, findings = file.open()
    marks = read_checkpoints(sidecar := sidecar or sidecar_of(file.path))
    if parting := first_parting(replay, marks):
        findings.append(Kind.CHECKPOINT_MISMATCH.error(file.path, parting.text))
    facts = {
        "file": json_path(file.path),
        "sidecar": json_path(sidecar),
        "ops": len(replay),
        "checkpoint_count": len(marks),
        "last_match": parting.last_match if parting else marks[-1].op,
        "first_mismatch": parting and parting.first_mismatch,
    }
    words = f"{counted(len(replay), 'op')}, the same at {counted(len(marks), 'checkpoint')}"
    return verdict(file.path, findings, facts, words)


def time_replay(file: ReplayFile, runs: int) -> Report[Answer]:

    replay, warnings = file.open()
    facts: dict[str, Any] = {"file": json_path(file.path), "ops": len(replay), "runs": runs}
    lines = [f"{file.path}: {counted(len(replay), 'op')}, the best of {counted(runs, 'run')}"]
    decoding, applying = zip(*(_time_once(file) for _ in range(runs)))
    for stage, seconds in (("decode", min(decoding)), ("apply", min(applying))):
        rate = round(len(replay) / seconds) if seconds else 0
        facts[stage] = {"duration": round(1000 * seconds, 3), "ops_per_second": rate}
        lines.append(f"{stage:<6} {rate:>12,} ops/s {1000 * seconds:>10,.1f} ms")
    return Report(Answer(facts, lines), warnings)


def _time_once(file: ReplayFile) -> tuple[float, float]:
    """The seconds that decoding and applying take. Decoding is reading the file, parsing it and unpacking pixels."""
    unpack_small.cache_clear()  # Or a later run would be spared work that a user's run is not.
    began, applying = perf_counter(), 0.0
    replay, _ = file.open()
    canvas = Canvas(replay.start)
    for op in replay.ops():
        try:
            for edit in op.edits:
                decoded = perf_counter()
                canvas.apply(edit)
                applying += perf_counter() - decoded
        except PxlError as error:
            raise at_op(error, op.number, replay.name) from None
    return perf_counter() - began - applying, applying
