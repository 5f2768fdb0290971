"""`pxl render`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pxl.cli import options
from pxl.cli.output import example, say
from pxl.cli.reports import print_messages, run_batch

if TYPE_CHECKING:
    from pxl.services.report import Report

app = typer.Typer()

Layout = Literal["spritesheet", "atlas", "atlas-aseprite", "atlas-pixi", "atlas-godot", "atlas-unity", "atlas-libgdx"]


@app.command(epilog=example("render hero.pxl --scale 8 -o out/", "render walk.pxl --animation walk -o walk.gif"))
def render(
    paths: options.Paths,
    output: options.Output = None,
    sprite: options.SpriteName = None,
    composition: Annotated[
        str | None, typer.Option("--composition", "-c", metavar="NAME", help="Only this composition.")
    ] = None,
    animation: options.AnimationName = None,
    gif: Annotated[bool, typer.Option("--gif", help="Draw an animation as a GIF.")] = False,
    spritesheet: Annotated[
        bool, typer.Option("--spritesheet", help="Draw an animation, or else the sprites, in a row.")
    ] = False,
    layout: Annotated[Layout | None, typer.Option("--format", help="How to lay the pictures out.")] = None,
    max_size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The largest page of an atlas. [default: 4096x4096]")
    ] = None,
    padding: Annotated[
        int, typer.Option(metavar="N", min=0, max=256, help="Empty pixels between the sprites of an atlas.")
    ] = 0,
    power_of_two: Annotated[bool, typer.Option("--power-of-two", help="Round the sides of an atlas up.")] = False,
    state: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Apply the state rules for this state. Repeat it for more.")
    ] = None,
    nine_slice: Annotated[
        str | None, typer.Option(metavar="WxH", help="Stretch nine-slice sprites to this size.")
    ] = None,
    emoji: Annotated[bool, typer.Option("--emoji", help="Print coloured squares, and write no file.")] = False,
    scale: Annotated[
        int, typer.Option(metavar="N", min=1, max=128, help="Draw each pixel this many times as large.")
    ] = 1,
    strict: Annotated[bool, typer.Option("--strict", help="Write nothing for a file that has any finding.")] = False,
    indexed: options.Indexed = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    force: options.Force = False,
    jobs: options.Jobs = None,
    json: options.JsonReport = False,
) -> None:
    """Draw sprites, variants, compositions and animations as images."""
    from pxl.services.render.renderer import RenderOptions
    from pxl.services.render.request import render_paths
    from pxl.services.requests import Destination, Run

    asked = RenderOptions(
        destination=Destination.of(output),
        pictures=[name for name in (sprite, composition) if name],
        animation=animation,
        gif=gif,
        as_sheet=spritesheet or layout == "spritesheet",
        atlas=None if layout == "spritesheet" else layout,
        max_size=max_size,
        padding=padding,
        power_of_two=power_of_two,
        states=state or (),
        nine_slice=nine_slice,
        emoji=emoji,
        scale=scale,
        strict=strict,
        indexed=indexed,
    )
    service = partial(render_paths, options.workspace(compat, no_project), paths, asked)
    if emoji and json:
        raise typer.BadParameter("it cannot be used with --emoji", param_hint="--json")
    if emoji:
        report = service(Run(listener=_print_emoji))
        raise typer.Exit(report.failed)
    run_batch(service, json=json, jobs=jobs, force=force)


def _print_emoji(report: "Report[None]") -> None:
    print_messages(report)
    for output in report.outputs:
        say(output.origin)  # This says which picture follows.
        for line in output.data.decode().split("\n"):
            say(line)
