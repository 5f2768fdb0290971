"""`pxl replay render`."""

from enum import StrEnum
from typing import Annotated

import typer

from pxl.cli.options import At, Format, FormatOption, Json, Parent, SizeOption
from pxl.cli.output import example
from pxl.cli.replay.options import BaseDir, File, SizeImage, TrackName, opened
from pxl.cli.replay.reporting import reporting
from pxl.diagnostics import json_path
from pxl.replay.folder import located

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
def render(
    file: File,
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
    size: SizeOption = None,
    parent: Parent = None,
    image: SizeImage = None,
    track: TrackName = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Let -o replace the --parent or --image file.")] = False,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Write the canvas at any op, or a timelapse."""
    from pxl.replay.renderer import RENDER_SUFFIXES, RenderOptions, render_replay
    from pxl.services.record.targets import picture_target
    from pxl.services.requests import Destination

    file = located(file, base_dir)
    if seconds is not None and not 0 < seconds < 1e9:
        raise typer.BadParameter("give a length above 0", param_hint="--seconds")
    destination = Destination.of(output)
    destination.check(RENDER_SUFFIXES)
    with reporting(style, json, file) as report:
        path = picture_target(destination, file, [one for one in (parent, image) if one], force)
        replay = opened(report, file, size, parent, image, track)
        result = render_replay(replay, path, RenderOptions(at, scale, fps, seconds, crf, preset.value))
    report.warn(result.warnings)
    facts = {"op": replay.position(at), "ops": len(replay), "size": result.size, "frame_count": result.frames}
    report.result({"file": json_path(file), "output": json_path(path)} | facts, f"Saved: {path}")
