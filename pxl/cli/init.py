"""`pxl init`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pxl.cli.output import example, remark
from pxl.cli.reports import print_report

app = typer.Typer()


class Preset(StrEnum):
    MINIMAL = "minimal"
    ARTIST = "artist"
    ANIMATOR = "animator"
    GAME = "game"


@app.command(epilog=example("init my-game"))
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or one with art in it. [default: .]")
    ] = Path(),
    name: Annotated[
        str | None, typer.Option("--name", "-n", metavar="NAME", help="The project's name. [default: the folder's]")
    ] = None,
    preset: Annotated[
        Preset, typer.Option(help="artist and animator add GIF previews; game adds every engine's files too.")
    ] = Preset.MINIMAL,
) -> None:
    """Start a project. It gets a pxl.toml, and a first sprite if there is no art yet."""
    from pxl.services.adopt import start_project

    print_report(report := start_project(folder, name, preset.value))
    if report.failed:
        raise typer.Exit(1)
    remark("Next, run `pxl build`" + ("." if folder == Path() else f" in {folder}."))
