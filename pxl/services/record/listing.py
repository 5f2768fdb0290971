"""The replays in a folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pxl.diagnostics import Finding, PxlError, Span
from pxl.formats.files import unreadable
from pxl.replay import REPLAY_SUFFIXES
from pxl.replay.pixie.values import NoReplayError
from pxl.replay.reader import open_replay
from pxl.replay.summary import summary
from pxl.workspace.discovery import walk


def candidates(folder: Path, findings: list[Finding], *, may_be_missing: bool) -> list[Path]:
    if folder.is_dir():
        return list(walk(folder, REPLAY_SUFFIXES, findings))
    if folder.exists() or not may_be_missing:
        raise unreadable(folder, "there is no such folder", "pxl replay info describes one file")
    return []


def summaries(paths: Iterable[Path], findings: list[Finding]) -> Iterator[dict[str, Any]]:
    """Other JSON, such as an atlas, is passed over. A replay that is damaged is an error."""
    for path in paths:
        try:
            replay = open_replay(path)
            yield summary(replay)
            findings += replay.warnings
        except NoReplayError:
            continue
        except PxlError as error:
            findings.append(error.finding(Span.of_file(path)))
