"""`pxl show`."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import finding_lists, print_findings
from pxl.cli.images import reads_images
from pxl.cli.output import example, print_json, remark, say
from pxl.cli.sheets import SheetOutput, save_sheets

if TYPE_CHECKING:
    from pxl.services.describe.showing import View
    from pxl.workspace.image_options import ImageOptions

app = typer.Typer()


@app.command(
    epilog=example("show hero.pxl --roles", "show hero.pxl --roles -o roles.png", "show walk.pxl --onion 1 --frame 2")
)
@reads_images
def show(
    paths: options.Paths,
    roles: Annotated[bool, typer.Option("--roles", help="Add a role map, and each relationship's verdict.")] = False,
    sprite: options.SpriteName = None,
    animation: options.AnimationName = None,
    frame: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Only this frame of the animation, counted from 0.")
    ] = None,
    onion: Annotated[int | None, typer.Option(min=0, metavar="N", help="Add N frames on each side, as ghosts.")] = None,
    onion_opacity: Annotated[
        float, typer.Option(metavar="F", min=0, max=1, help="How strongly the ghosts show.")
    ] = 0.3,
    onion_prev_color: Annotated[str, typer.Option(metavar="COLOR", help="Of earlier frames.")] = "#0000FF",
    onion_next_color: Annotated[str, typer.Option(metavar="COLOR", help="Of later frames.")] = "#00FF00",
    onion_fade: Annotated[bool, typer.Option("--onion-fade", help="Make farther ghosts fainter.")] = False,
    output: SheetOutput = None,
    force: options.Force = False,
    style: options.FormatOption = options.Format.TEXT,
    json: options.Json = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    *,
    images: "ImageOptions",
) -> None:
    """Show sprites in the terminal, and what each pixel is for."""
    from pxl.color.css import parse_color
    from pxl.services.describe.onion import Onion
    from pxl.services.describe.showing import Choice, show_paths
    from pxl.services.outputs import Destination

    destination = Destination.of(output)
    options.check_destination(destination, [".png"])
    if math.isnan(onion_opacity):
        raise typer.BadParameter("give a number from 0 to 1", param_hint="--onion-opacity")
    with options.checking("--onion-prev-color, --onion-next-color"):
        before, after = parse_color(onion_prev_color), parse_color(onion_next_color)
    ghosts = None if onion is None else Onion(onion, onion_opacity, before, after, onion_fade)
    choice = Choice(sprite, animation, frame, ghosts)
    if sprite is not None and choice.is_of_frames:
        raise typer.BadParameter("choose an animation with --animation alone", param_hint="--sprite")
    workspace = options.workspace(compat, no_project)
    shown = show_paths(paths, choice, workspace, images)
    sheets = [] if output is None else shown.sheets(destination, roles=roles)
    saved = save_sheets(sheets, [images.parent, *shown.read], force, workspace, shown.findings)
    print_findings(shown.findings)
    for text in shown.remarks:
        remark(text)
    if options.wants_json(style, json):
        print_json(shown.as_data() | finding_lists(shown.findings))
    elif output is None:
        _print_views(shown.views, roles=roles)
    else:
        for path in saved:
            say(f"Saved: {path}")
    raise typer.Exit(shown.failed)


def _print_views(views: "list[View]", *, roles: bool) -> None:
    from pxl.cli import pictures

    console = pictures.console()
    for view in views:
        for palette in view.palettes:
            pictures.print_palette(console, palette)
        for drawing in view.titled():
            pictures.print_drawing(console, drawing, roles=roles)
        for animation in view.animations:
            frames = ", ".join(f"{drawing.name} ({duration} ms)" for drawing, duration in animation.frames)
            say(f"animation {animation.name}: {frames}")
