"""`pxl replay play`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.findings import failing_in_json
from pxl.cli.output import example, print_json, remark
from pxl.cli.replay.options import print_warnings, reads_replay
from pxl.diagnostics import finding_lists

if TYPE_CHECKING:
    from pxl.services.record.inspection import ReplayFile

app = typer.Typer()


@app.command(epilog=example("replay play replay.json --speed 4"))
@reads_replay
def play(
    speed: Annotated[float, typer.Option(metavar="X", help="1 is the recorded pace, or ten ops a second.")] = 1,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Watch a replay in the terminal.

    You can pause, step, and seek both ways.
    """
    from rich.segment import SegmentLines

    from pxl.cli import pictures
    from pxl.cli.replay.screen import canvas_lines, watch
    from pxl.services.record.inspection import player_facts, start_player

    console = pictures.console()
    is_live = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)) and not console.is_dumb_terminal
    with failing_in_json(as_json, source.path):
        report = start_player(source, speed)
        print_warnings(report.findings)
        player = report.data
        if is_live:
            watch(player, console)
        else:
            player.seeker.seek(len(player.replay))
    if as_json:
        print_json(player_facts(player) | finding_lists(report.findings))
    elif is_live:
        remark(f"Stopped at op {player.seeker.position:,} of {len(player.replay):,}")
    else:
        remark("This is not a terminal to play in, so here is the last canvas.")
        lines, _ = canvas_lines(console, player.seeker.pixels, console.width, console.width)
        console.print(SegmentLines(lines, new_lines=True))
