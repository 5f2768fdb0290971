"""`pxl replay render`."""

from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.options import At
from pxl.cli.output import example
from pxl.cli.replay.options import present, reads_replay

if TYPE_CHECKING:
    from pxl.services.record.inspection import ReplayFile

app = typer.Typer()


class Preset(StrEnum):
    ULTRAFAST = "ultrafast"
    SUPERFAST = "superfast"
    VERYFAST = "veryfast"
    FASTER = "faster"
    FAST = "fast"
    MEDIUM = "medium"
    SLOW = "slow"
    SLOWER = "slower"
    VERYSLOW = "veryslow"


@app.command(epilog=example("replay render replay.json --at 12 -o step.png", "replay render replay.json -o a.mp4"))
@reads_replay
def render(
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="A .png, or a .gif, .apng, .webp or .mp4 timelapse.")
    ],
    at: At = None,
    scale: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Enlarge N times. [default: 1; for MP4, to 512 px or more]")
    ] = None,
    fps: Annotated[int, typer.Option(min=1, max=240, metavar="N", help="Frames a second.")] = 10,
    seconds: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="The timelapse's length. [default: an op a frame, up to 30 s]"),
    ] = None,
    crf: Annotated[
        int, typer.Option(min=0, max=51, metavar="N", help="MP4 quality: lower is better, and larger.")
    ] = 18,
    preset: Annotated[
        Preset, typer.Option(metavar="NAME", help="MP4 effort, from ultrafast to veryslow.")
    ] = Preset.MEDIUM,
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace an input image or a hand-made file.")] = False,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Write the canvas at any op, or a timelapse."""
    from pxl.services.record import conversion

    if seconds is not None and not 0 < seconds < 1e9:
        raise typer.BadParameter("give a length above 0", param_hint="--seconds")
    asked = conversion.RenderOptions(at, scale, fps, seconds, crf, preset.value)
    present(partial(conversion.render, source, output, asked, force), as_json, source.path)
