"""`pxl init`."""

import sys
from functools import partial
from pathlib import Path
from textwrap import indent
from typing import Annotated, Literal

import typer

from pxl.cli import options
from pxl.cli.output import example, remark
from pxl.cli.reports import print_messages, print_saved, with_progress

app = typer.Typer()


Preset = Literal["minimal", "artist", "animator", "game"]


@app.command(epilog=example("init", "init my-game --preset game"))
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or one with art in it. [default: .]")
    ] = Path(),
    name: Annotated[
        str | None, typer.Option("--name", "-n", metavar="NAME", help="The project's name. [default: the folder's]")
    ] = None,
    preset: Annotated[
        Preset, typer.Option(help="artist and animator add GIF previews; game adds every engine's files too.")
    ] = "minimal",
    jobs: options.Jobs = None,
) -> None:
    """Start a project, or adopt the art of a game.

    Art that is there gets settings that it already keeps to, a label file for each character, and a baseline of its old
    findings, so that `pxl validate --strict` passes. An empty folder gets a first sprite. No file is replaced, but
    settings that another command has begun are completed.
    """
    from pxl.services.adopt.project import start_project
    from pxl.services.requests import Run

    run = Run(jobs, progress=partial(with_progress, description="Looking at the art"))
    report = start_project(folder, name, preset, run)
    print_messages(report)
    if report.failed:
        raise typer.Exit(1)
    print_saved(report)
    in_folder = "" if folder == Path() else f" in {folder}"
    if not report.data.is_adopted:
        remark(f"Next, run `pxl build`{in_folder}.")
        return
    print(file=sys.stderr)
    if report.data.wrote_hooks:
        remark(
            f"To check each commit, run `pre-commit install`{in_folder}. These lines are in .pre-commit-config.yaml:"
        )
    else:
        remark("To check each commit, put these lines in .pre-commit-config.yaml, and run `pre-commit install`:")
    print(f"\n{indent(report.data.hooks, '    ')}", file=sys.stderr)
    remark(f"`pxl validate`{in_folder} checks the art, and `pxl build` packs it into atlases.")
