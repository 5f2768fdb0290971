"""Where a user's replays are kept."""

import os
import sys
from pathlib import Path


def replay_folder(base_dir: Path | None = None) -> Path:
    """`base_dir`, or else a folder among the user's application data. It may not exist yet."""
    if base_dir is not None:
        return base_dir
    if (chosen := Path(os.environ.get("XDG_DATA_HOME", ""))).is_absolute():
        data = chosen
    elif sys.platform == "win32":
        data = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    elif sys.platform == "darwin":
        data = Path.home() / "Library" / "Application Support"
    else:
        data = Path.home() / ".local" / "share"
    return data / "pxl" / "replays"


def located(file: Path, base_dir: Path | None = None) -> Path:
    """A name that is nothing here may be one of those that `replay list` prints."""
    if file.anchor or ".." in file.parts or os.path.lexists(file):
        return file
    kept = replay_folder(base_dir) / file
    return kept if os.path.lexists(kept) or base_dir else file
