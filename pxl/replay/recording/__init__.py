"""The `.pxlr` format, which docs/replay-formats.md specifies."""

from pxl.replay.recording.reader import read_recording
from pxl.replay.recording.writer import Writer, write_recording

__all__ = ["Writer", "read_recording", "write_recording"]
