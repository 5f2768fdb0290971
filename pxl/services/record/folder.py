"""Where a user's replays are kept."""

import os
import sys
from pathlib import Path


def replay_folder(base_dir: Path | None = None) -> Path:
    """Return `base_dir`, or else a folder among the user's application data. It may not exist yet."""
    if base_dir is not None:
        return base_dir
    xdg_folder = Path(os.environ.get("XDG_DATA_HOME", ""))
    if xdg_folder.is_absolute():  # An unset or relative value is ignored, as the XDG specification asks.
        data = xdg_folder
    elif sys.platform == "win32":
        data = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    elif sys.platform == "darwin":
        data = Path.home() / "Library" / "Application Support"
    else:
        data = Path.home() / ".local" / "share"
    return data / "pxl" / "replays"


def find_replay(file: Path, base_dir: Path | None = None) -> Path:
    """Return the path of a replay that the user named, looking in the replay folder if it does not exist here."""
    leads_elsewhere = bool(file.anchor) or ".." in file.parts  # `anchor` is the root or the drive of a path.
    if leads_elsewhere or os.path.lexists(file):
        return file
    in_replay_folder = replay_folder(base_dir) / file
    # If it is in neither place, the later error names the path in `base_dir` only if the user gave that folder.
    return in_replay_folder if os.path.lexists(in_replay_folder) or base_dir else file
