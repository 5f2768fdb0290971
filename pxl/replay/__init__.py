"""Drawing histories: reading them, playing them, and what they say about a picture."""

from pathlib import Path

RECORDING_SUFFIX = ".pxlr"
REPLAY_SUFFIXES = (".json", RECORDING_SUFFIX)


def is_replay(path: Path) -> bool:
    return path.suffix.lower() in REPLAY_SUFFIXES
