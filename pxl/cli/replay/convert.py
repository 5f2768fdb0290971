"""`pxl replay render`, `convert` and `merge`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pxl.cli.options import At, FormatOption, Json, wants_json
from pxl.cli.output import example
from pxl.cli.replay.options import BaseDir, present, reads_replay
from pxl.services.record.folder import find_replay

if TYPE_CHECKING:
    from pxl.services.record.inspection import ReplayFile

app = typer.Typer()

Preset = Literal["ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow"]
Target = Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="A .pxlr recording, or a Pixie v1 .json.")]
Checkpoints = Annotated[
    int | None,
    typer.Option("--checkpoints", metavar="N", min=1, help="Also write PATH.chk, with a canvas hash every N ops."),
]
Replace = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output, but never an input.")]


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
    preset: Annotated[Preset, typer.Option(metavar="NAME", help="MP4 effort, from ultrafast to veryslow.")] = "medium",
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace an input image or a hand-made file.")] = False,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Write the canvas at any op, or a timelapse."""
    from pxl.services.record import conversion

    if seconds is not None and not 0 < seconds < 1e9:  # The upper bound refuses "inf" and absurd lengths.
        raise typer.BadParameter("give a length above 0", param_hint="--seconds")
    options = conversion.RenderOptions(at, scale, fps, seconds, crf, preset)
    present(partial(conversion.render, source, output, options, force), as_json, source.path)


@app.command(
    epilog=example(
        "replay convert replay.json -o slime.pxlr --checkpoints 100", "replay convert hero.png --git -o hero.pxlr"
    )
)
@reads_replay
def convert(
    output: Target,
    git: Annotated[bool, typer.Option("--git", help="FILE is artwork or source: convert its history in git.")] = False,
    checkpoints: Checkpoints = None,
    force: Replace = False,
    *,
    source: "ReplayFile",
    as_json: bool,
) -> None:
    """Convert a replay, or a file's history in git.

    The result is a closed recording, or a Pixie file.
    """
    from pxl.services.record import conversion

    if git and (source.size or source.parent or source.image):
        raise typer.BadParameter("--size, --parent and --image are for Pixie files", param_hint="--git")
    present(partial(conversion.convert, source, output, checkpoints, force, from_git=git), as_json, source.path)


@app.command(epilog=example("replay merge hero-1.pxlr hero-2.pxlr -o hero.pxlr"))
def merge(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Recordings of one picture.", readable=False, show_default=False),
    ],
    output: Target,
    checkpoints: Checkpoints = None,
    force: Replace = False,
    base_dir: BaseDir = None,
    style: FormatOption = "text",
    json: Json = False,
) -> None:
    """Join recordings as the tracks of one.

    Ops play in the order in which they were drawn.
    """
    from pxl.services.record import conversion

    files = [find_replay(file, base_dir) for file in files]
    present(partial(conversion.merge, files, output, checkpoints, force), wants_json(style, json), output)
