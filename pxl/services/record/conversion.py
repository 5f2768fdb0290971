"""Files from replays: render, convert and merge. A history cannot be made again, so no flag replaces an input."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.diagnostics import Finding, counted, json_path
from pxl.formats.files import about, replacing, safe_name, unreadable, write_bytes
from pxl.replay import RECORDING_SUFFIX, REPLAY_SUFFIXES, merger
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.replay.pixie.v1 import pixie_text
from pxl.replay.recording.writer import write_recording
from pxl.replay.renderer import RENDER_SUFFIXES, render_replay
from pxl.replay.renderer import RenderOptions as RenderOptions
from pxl.replay.verifier import sidecar_bytes, sidecar_of
from pxl.services.record.inspection import Answer, ReplayFile
from pxl.services.report import Output, Report
from pxl.services.writer import Destination, Writer, is_among


def render(file: ReplayFile, output: str, options: RenderOptions, force: bool) -> Report[Answer]:
    path = _target(output, RENDER_SUFFIXES, ".png", [file.path])
    Writer([file.parent, file.image], force, Destination.of(output).file).check(Output(path, b"", str(file.path)))
    replay, warnings = file.open()
    result = render_replay(replay, path, options)
    facts = {"file": json_path(file.path), "output": json_path(path), "op": replay.position(options.at)}
    facts |= {"ops": len(replay), "size": result.size, "frame_count": result.frames}
    return Report(Answer(facts, [f"Saved: {path}"]), [*warnings, *result.warnings])


def convert(file: ReplayFile, output: str, checkpoints: int | None, force: bool, *, from_git: bool) -> Report[Answer]:
    path = _replay_target(output, [file.path], checkpoints, force)
    if not from_git:
        return _save(*file.open(closing=True), path, checkpoints)
    from pxl.services.record.commits import history_of
    from pxl.services.record.provenance import sources_of_history

    history = history_of(file.path)
    with about(file.path):
        whole = replace(history.replay, sources=sources_of_history(file.path, history))
        replay = whole if file.track is None else whole.only(file.track)
    return _save(replay, whole.warnings, path, checkpoints)


def merge(files: Sequence[Path], output: str, checkpoints: int | None, force: bool) -> Report[Answer]:
    path = _replay_target(output, files, checkpoints, force)
    opened = [ReplayFile(file).open(closing=True) for file in files]
    merged = merger.merge([replay for replay, _ in opened], str(path))
    return _save(merged, [*(one for _, warnings in opened for one in warnings), *merged.warnings], path, checkpoints)


def _target(output: str, suffixes: Sequence[str], usual: str, replays: Sequence[Path]) -> Path:
    (destination := Destination.of(output)).check(suffixes)
    path = destination.file or (destination.folder or Path()) / (safe_name(replays[0].stem) + usual)
    if is_among(path, replays):
        raise unreadable(path, "this is an input, and was left as it is", "choose another -o")
    return path


def _replay_target(output: str, replays: Sequence[Path], checkpoints: int | None, force: bool) -> Path:
    path = _target(output, REPLAY_SUFFIXES, RECORDING_SUFFIX, replays)
    for written in [path, sidecar_of(path)] if checkpoints else [path]:
        if is_among(written, replays):
            raise unreadable(written, "this is an input, and was left as it is", "choose another -o")
        Writer(force=force).check(Output(written, b"", str(replays[0])))
    return path


def _save(replay: Replay, warnings: Sequence[Finding], path: Path, checkpoints: int | None) -> Report[Answer]:
    warnings = [*warnings, *save_replay(replay, path, checkpoints)]
    size, by = path.stat().st_size, f" by {', '.join(replay.authors)}" if replay.authors else ""
    facts = {"output": json_path(path), "ops": len(replay), "authors": replay.authors, "bytes": size, "sidecar": None}
    lines = [f"Saved: {path} ({counted(len(replay), 'op')}{by}, {counted(size, 'byte')})"]
    if checkpoints:
        facts["sidecar"] = json_path(sidecar_of(path))
        lines.append(f"Saved: {sidecar_of(path)}")
    return Report(Answer(facts, lines), warnings)


def save_replay(replay: Replay, path: Path, checkpoints: int | None = None) -> list[Finding]:
    """As a recording or a Pixie v1 file, by the suffix, with a sidecar if asked. Returns warnings."""
    is_recording = path.suffix.lower() == RECORDING_SUFFIX
    with about(path):
        sidecar = sidecar_bytes(replay, checkpoints) if checkpoints else None
        (write_recording if is_recording else _write_pixie)(replay, path)
    if sidecar:
        write_bytes(sidecar_of(path), sidecar)
    is_lossy = not is_recording and any(track.author or len(track.times) or track.notes for track in replay.tracks)
    message = "a Pixie file keeps the ops, but no authors, times or notes"
    return [Kind.OUTPUT_FORMAT.warning(path, message)] if is_lossy else []


def _write_pixie(replay: Replay, path: Path) -> None:
    with replacing(path) as file:
        for part in pixie_text(replay):
            file.write(part.encode())
            if file.tell() > limits.REPLAY_BYTES:
                message = f"as a Pixie file, it would be larger than the limit of {limits.REPLAY_BYTES >> 20} MiB"
                raise limits.exceeded(message, "keep it as a .pxlr")
