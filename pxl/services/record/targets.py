"""Keeping a result off a replay. A history cannot be made again, as a picture can, so no flag replaces an input."""

import os
from collections.abc import Sequence
from pathlib import Path

from pxl.formats.files import safe_name, unreadable
from pxl.replay import RECORDING_SUFFIX
from pxl.replay.checkpoints import sidecar_of
from pxl.services.writer import Destination, is_among

_OR_FORCE = "choose another -o, or add --force"


def picture_target(destination: Destination, replay: Path, pictures: Sequence[Path], force: bool) -> Path:
    """Where `render` writes. `pictures` are the other inputs."""
    path = _named_after(destination, replay, ".png")
    _refuse_input(path, [replay])
    if not force:
        _refuse_input(path, pictures, _OR_FORCE)
    return path


def replay_target(destination: Destination, replays: Sequence[Path], has_sidecar: bool, force: bool) -> Path:
    """Where `convert` and `merge` write."""
    path = _named_after(destination, replays[0], RECORDING_SUFFIX)
    for written in [path, sidecar_of(path)] if has_sidecar else [path]:
        _refuse_input(written, replays)
        if not force and os.path.lexists(written):
            raise unreadable(written, "this exists already, and was left as it is", _OR_FORCE)
    return path


def _named_after(destination: Destination, replay: Path, suffix: str) -> Path:
    return destination.file or (destination.folder or Path()) / (safe_name(replay.stem) + suffix)


def _refuse_input(path: Path, inputs: Sequence[Path], remedy: str = "choose another -o") -> None:
    if is_among(path, inputs):
        raise unreadable(path, "this is an input, and was left as it is", remedy)
