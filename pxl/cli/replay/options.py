"""What the replay commands share: their flags, and opening a replay with them."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.replay.reporting import Report
from pxl.diagnostics import checking
from pxl.replay.findings import Kind

if TYPE_CHECKING:
    from pxl.replay.model import Replay
    from pxl.semantics.drawing import Pixels

File = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A replay, here or in the replay folder.", readable=False, show_default=False),
]
SizeImage = Annotated[
    Path | None,
    typer.Option("--image", metavar="FILE", readable=False, help="Take a Pixie v0 replay's size from this."),
]
TrackName = Annotated[str | None, typer.Option("--track", metavar="NAME", help="Only this author's edits.")]
BaseDir = Annotated[
    Path | None, typer.Option("--base-dir", metavar="DIR", help="The replay folder. [default: in your data folder]")
]


def clock(milliseconds: int) -> str:
    """
    >>> clock(61_500), clock(3_600_000)
    ('1:01', '1:00:00')
    """
    minutes, seconds = divmod(milliseconds // 1000, 60)
    return f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def opened(
    report: Report | None,
    file: Path,
    size: str | None = None,
    parent: Path | None = None,
    image: Path | None = None,
    track: str | None = None,
    *,
    closing: bool = False,
) -> "Replay":
    """Open a replay as the flags say, and report its warnings. `closing` is for commands that deal with an open end."""
    from pxl.replay.reader import open_replay
    from pxl.services.requests import parse_size

    with checking("--size"):
        sides = None if size is None else parse_size(size)
    saved = partial(_saved_picture, image) if image else None
    replay = open_replay(file, size=sides, parent=parent, saved=saved, track=track)
    if report:
        report.warn(one for one in replay.warnings if not (closing and one.rule == Kind.NOT_CLOSED))
    return replay


def _saved_picture(image: Path) -> "Pixels":
    from pxl.services.record.canvas import final_picture

    return final_picture(image)
