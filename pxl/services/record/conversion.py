"""Render, convert and merge replays. A lost history cannot be remade, so not even --force overwrites an input."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pxl import limits
from pxl.diagnostics import Finding, counted, json_path
from pxl.formats.files import atomic_writer, errors_located_in, safe_name, unreadable, write_bytes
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
    path = _target(output, RENDER_SUFFIXES, default_suffix=".png", replays=[file.path])
    writer = Writer(inputs=[file.parent, file.image], force=force, named=Destination.of(output).file)
    writer.check(Output(path, data=b"", origin=str(file.path)))  # This raises if the path may not be replaced.
    replay, warnings = file.open()
    result = render_replay(replay, path, options)
    facts = {"file": json_path(file.path), "output": json_path(path), "op": replay.position(options.at)}
    facts |= {"ops": len(replay), "size": result.size, "frame_count": result.frames}
    warnings += [Kind.OUTPUT_FORMAT.warning(path, text) for text in result.warnings]
    return Report(Answer(facts, [f"Saved: {path}"]), warnings)


def convert(file: ReplayFile, output: str, checkpoints: int | None, force: bool, *, from_git: bool) -> Report[Answer]:
    """Write a replay in another format. With `from_git`, the replay is made from the file's commits."""
    path = _replay_target(output, [file.path], checkpoints, force)
    if not from_git:
        replay, warnings = file.open(warn_if_unclosed=False)
        return _save(replay, warnings, path, checkpoints)
    from pxl.services.record.commits import history_of
    from pxl.services.record.provenance import sources_of_history

    history = history_of(file.path)
    with errors_located_in(file.path):
        whole = replace(history.replay, sources=sources_of_history(file.path, history))
        replay = whole if file.track is None else whole.only(file.track)
    return _save(replay, whole.warnings, path, checkpoints)


def merge(files: Sequence[Path], output: str, checkpoints: int | None, force: bool) -> Report[Answer]:
    path = _replay_target(output, files, checkpoints, force)
    replays, warnings = [], []
    for file in files:
        replay, own_warnings = ReplayFile(file).open(warn_if_unclosed=False)
        replays.append(replay)
        warnings += own_warnings
    merged = merger.merge(replays, str(path))
    return _save(merged, [*warnings, *merged.warnings], path, checkpoints)


def _target(output: str, suffixes: Sequence[str], default_suffix: str, replays: Sequence[Path]) -> Path:
    """Return the file to write. If `output` is a folder, the file is named after the first replay."""
    destination = Destination.of(output)
    destination.check(suffixes)
    default_name = safe_name(replays[0].stem) + default_suffix
    path = destination.file or Path(destination.folder or ".", default_name)
    _refuse_if_input(path, replays)
    return path


def _refuse_if_input(path: Path, replays: Sequence[Path]) -> None:
    if is_among(path, replays):
        raise unreadable(path, "this is an input, and was left as it is", "choose another -o")


def _replay_target(output: str, replays: Sequence[Path], checkpoints: int | None, force: bool) -> Path:
    """Return the replay file to write. Raise PxlError if it or its sidecar would replace a file that must stay."""
    path = _target(output, REPLAY_SUFFIXES, RECORDING_SUFFIX, replays)
    outputs = [path, sidecar_of(path)] if checkpoints else [path]
    for written in outputs:
        _refuse_if_input(written, replays)
        Writer(force=force).check(Output(written, data=b"", origin=str(replays[0])))
    return path


def _save(replay: Replay, warnings: Sequence[Finding], path: Path, checkpoints: int | None) -> Report[Answer]:
    """Write a recording or a Pixie v1 file, depending on the suffix, and a sidecar if `checkpoints` is given."""
    is_recording = path.suffix.lower() == RECORDING_SUFFIX
    write = write_recording if is_recording else _write_pixie
    with errors_located_in(path):
        sidecar = sidecar_bytes(replay, every=checkpoints) if checkpoints else None
        write(replay, path)
    if sidecar:
        write_bytes(sidecar_of(path), sidecar)
    warnings = list(warnings)
    if not is_recording and any(track.author or track.times or track.notes for track in replay.tracks):
        warnings.append(Kind.OUTPUT_FORMAT.warning(path, "a Pixie file keeps the ops, but no authors, times or notes"))
    size = path.stat().st_size
    by_authors = f" by {', '.join(replay.authors)}" if replay.authors else ""
    facts = {"output": json_path(path), "ops": len(replay), "authors": replay.authors, "bytes": size, "sidecar": None}
    lines = [f"Saved: {path} ({counted(len(replay), 'op')}{by_authors}, {counted(size, 'byte')})"]
    if checkpoints:
        facts["sidecar"] = json_path(sidecar_of(path))
        lines.append(f"Saved: {sidecar_of(path)}")
    return Report(Answer(facts, lines), warnings)


def _write_pixie(replay: Replay, path: Path) -> None:
    with atomic_writer(path) as file:
        for part in pixie_text(replay):
            file.write(part.encode())
            if file.tell() > limits.REPLAY_BYTES:
                message = f"as a Pixie file, it would be larger than the limit of {limits.REPLAY_BYTES // 2**20} MiB"
                raise limits.exceeded(message, "keep it as a .pxlr")
