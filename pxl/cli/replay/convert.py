"""`pxl replay convert` and `merge`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.options import Format, FormatOption, Json, wants_json
from pxl.cli.output import example
from pxl.cli.replay.options import BaseDir, present, reads_replay
from pxl.services.record.folder import located

if TYPE_CHECKING:
    from pxl.services.record.inspection import ReplayFile

app = typer.Typer()
Target = Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="A .pxlr recording, or a Pixie v1 .json.")]
Every = Annotated[
    int | None,
    typer.Option("--checkpoints", metavar="N", min=1, help="Also write PATH.chk, with a canvas hash every N ops."),
]
Replace = Annotated[bool, typer.Option("--force", "-f", help="Replace an existing output, but never an input.")]


@app.command(
    epilog=example(
        "replay convert replay.json -o slime.pxlr --checkpoints 100", "replay convert hero.png --git -o hero.pxlr"
    )
)
@reads_replay
def convert(
    output: Target,
    git: Annotated[bool, typer.Option("--git", help="FILE is artwork or source: convert its history in git.")] = False,
    checkpoints: Every = None,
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
    checkpoints: Every = None,
    force: Replace = False,
    base_dir: BaseDir = None,
    style: FormatOption = Format.TEXT,
    json: Json = False,
) -> None:
    """Join recordings as the tracks of one.

    Ops play in the order in which they were drawn.
    """
    from pxl.services.record import conversion

    files = [located(file, base_dir) for file in files]
    present(partial(conversion.merge, files, output, checkpoints, force), wants_json(style, json), output)
