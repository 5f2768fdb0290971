"""Writing a replay in another format."""

from pathlib import Path

from pxl import limits
from pxl.diagnostics import Finding
from pxl.formats.files import about, replacing, write_bytes
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.checkpoints import sidecar_bytes, sidecar_of
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.replay.pixie.export import pixie_text
from pxl.replay.recording import write_recording


def save_replay(replay: Replay, path: Path, checkpoints: int | None = None) -> list[Finding]:
    """As a recording or a Pixie v1 file, by the suffix, with a sidecar if asked. Returns warnings."""
    is_recording = path.suffix.lower() == RECORDING_SUFFIX
    with about(path):
        sidecar = sidecar_bytes(replay, checkpoints) if checkpoints else None
        (write_recording if is_recording else _write_pixie)(replay, path)
    if sidecar:
        write_bytes(sidecar_of(path), sidecar)
    is_lossy = not is_recording and any(track.author or len(track.times) or track.notes for track in replay.tracks)
    return [Kind.OUTPUT_FORMAT.warning(path, "a Pixie file keeps the ops, but no authors, times or notes")] * is_lossy


def _write_pixie(replay: Replay, path: Path) -> None:
    with replacing(path) as file:
        for part in pixie_text(replay):
            file.write(part.encode())
            if file.tell() > limits.REPLAY_BYTES:
                message = f"as a Pixie file, it would be larger than the limit of {limits.REPLAY_BYTES >> 20} MiB"
                raise limits.exceeded(message, "keep it as a .pxlr")
