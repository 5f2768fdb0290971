"""A bundle back to recordings."""

from contextlib import ExitStack
from pathlib import Path

from pxl.replay import RECORDING_SUFFIX
from pxl.replay.bundle.reader import Reader
from pxl.replay.bundle.records import Edit, Start
from pxl.replay.differences import edits_between
from pxl.replay.model import Track
from pxl.replay.recording import Writer
from pxl.semantics.drawing import Pixels


class _Recording:
    def __init__(self, writer: Writer, started: int) -> None:
        self._writer, self._started = writer, started
        self._tracks: dict[str, int] = {}
        self._last = started, 0

    def add(self, edit: Edit, canvas: Pixels, note: str | None) -> None:
        track = self._tracks.get(edit.author)
        # Ops of the same moment play in the order of their tracks, so an author may need a later one.
        if track is None or (edit.time, track) < self._last:
            track = self._writer.add_track(Track([], edit.author, started=self._started, is_shared=True))
        self._tracks[edit.author], self._last = track, (edit.time, track)
        self._writer.add(track, edits_between(self._writer.pixels, canvas), edit.time - self._started, note)


def extract_bundle(path: Path, folder: Path) -> None:
    """Fills `folder` as the bundle is checked: if this raises, what is there is not to be kept."""
    reader = Reader(path)
    with ExitStack() as opened:
        for record, canvas, note in reader.steps():
            if isinstance(record, Start):
                opened.close()
                name = f"{record.artwork[2:10]}-{reader.index.day}-{record.recording[2:]}{RECORDING_SUFFIX}"
                writer = Writer(opened.enter_context((folder / name).open("wb")), canvas, record.artwork)
                opened.callback(writer.close)
                recording = _Recording(writer, record.time)
            else:
                recording.add(record, canvas, note)
