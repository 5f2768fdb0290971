"""`pxl replay play`."""

import sys
from typing import Annotated

import typer

from pxl.cli.options import Format, FormatOption, Json, Parent, SizeOption
from pxl.cli.output import example, remark
from pxl.cli.replay.options import BaseDir, File, SizeImage, TrackName, opened
from pxl.cli.replay.reporting import reporting
from pxl.diagnostics import json_path
from pxl.replay.folder import located

app = typer.Typer()


@app.command(epilog=example("replay play replay.json --speed 4"))
def play(
    file: File,
    speed: Annotated[float, typer.Option(metavar="X", help="1 is the recorded pace, or ten ops a second.")] = 1,
    track: TrackName = None,
    size: SizeOption = None,
    parent: Parent = None,
    image: SizeImage = None,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Watch a replay in the terminal.

    You can pause, step, and seek both ways.
    """
    from rich.segment import SegmentLines

    from pxl.cli import pictures
    from pxl.cli.replay.player import watch
    from pxl.cli.replay.screen import canvas_lines
    from pxl.replay.canvas import picture_hash, size_of
    from pxl.replay.playback import FASTEST, SLOWEST, Player

    if not SLOWEST <= speed <= FASTEST:
        raise typer.BadParameter(f"give a speed from {SLOWEST} to {FASTEST}", param_hint="--speed")
    file, console = located(file, base_dir), pictures.console()
    is_live = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)) and not console.is_dumb_terminal
    with reporting(style, json, file) as report:
        player = Player(opened(report, file, size, parent, image, track), speed)
        if is_live:
            watch(player, console)
        else:
            player.seeker.seek(len(player.replay))
    at, pixels = player.seeker.position, player.seeker.pixels
    if report.is_json:
        where = {"op": at, "ops": len(player.replay), "size": size_of(pixels), "picture_sha256": picture_hash(pixels)}
        report.result({"file": json_path(file)} | where)
    elif is_live:
        remark(f"Stopped at op {at:,} of {len(player.replay):,}")
    else:
        remark("This is not a terminal to play in, so here is the last canvas.")
        console.print(SegmentLines(canvas_lines(console, pixels, console.width, console.width)[0], new_lines=True))
