"""`pxl show`."""

import math
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.images import Images, reads_images
from pxl.cli.output import example, print_json, say
from pxl.cli.reports import print_report
from pxl.diagnostics import checking, finding_lists

if TYPE_CHECKING:
    from pxl.services.describe.show import View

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
    play: Annotated[bool, typer.Option("--play", help="Play the animation in the terminal. Ctrl-C stops.")] = False,
    onion: Annotated[int | None, typer.Option(min=0, metavar="N", help="Add N frames on each side, as ghosts.")] = None,
    onion_opacity: Annotated[
        float, typer.Option(metavar="F", min=0, max=1, help="How strongly the ghosts show.")
    ] = 0.3,
    onion_prev_color: Annotated[str, typer.Option(metavar="COLOR", help="Of earlier frames.")] = "#0000FF",
    onion_next_color: Annotated[str, typer.Option(metavar="COLOR", help="Of later frames.")] = "#00FF00",
    onion_fade: Annotated[bool, typer.Option("--onion-fade", help="Make farther ghosts fainter.")] = False,
    output: options.PictureOutput = None,
    force: options.Force = False,
    style: options.FormatOption = "text",
    json: options.Json = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    *,
    images: Images,
) -> None:
    """Show sprites in the terminal, and what each pixel is for."""
    from pxl.color.css import parse_color
    from pxl.services.batch import save_pictures
    from pxl.services.describe.show import Choice, Onion, show_paths, view_pictures, views_as_data
    from pxl.services.requests import Destination

    destination = Destination.of(output)
    destination.check([".png"])  # This raises an error if -o names a file of another type.
    if math.isnan(onion_opacity):
        raise typer.BadParameter("give a number from 0 to 1", param_hint="--onion-opacity")
    with checking("--onion-prev-color, --onion-next-color"):
        earlier_color, later_color = parse_color(onion_prev_color), parse_color(onion_next_color)
    ghosts = None if onion is None else Onion(onion, onion_opacity, earlier_color, later_color, onion_fade)
    choice = Choice(sprite, animation, frame, ghosts, play)
    if sprite is not None and choice.wants_animation:
        raise typer.BadParameter("choose an animation with --animation alone", param_hint="--sprite")
    if play and any(value is not None for value in (sprite, frame, onion, output)):
        raise typer.BadParameter("it goes with none of --sprite, --frame, --onion and -o", param_hint="--play")
    workspace = options.workspace(compat, no_project)
    json = options.wants_json(style, json)
    report = show_paths(workspace, paths, choice, images)
    if output is not None:
        report.outputs += view_pictures(report.data, destination, roles=roles)
        inputs = [path for view in report.data for path in view.file.files]
        save_pictures(report, workspace, [images.parent, *inputs], force)  # `images.parent` is the file of --parent.
    print_report(report, as_json=json)
    if json:
        print_json(views_as_data(report.data) | finding_lists(report.findings))
    elif play and sys.stdout.isatty():
        from pxl.cli import pictures

        pictures.play([animation for view in report.data for animation in view.animations])
    elif output is None:
        _print_views(report.data, roles=roles)
    raise typer.Exit(report.failed)


def _print_views(views: "list[View]", *, roles: bool) -> None:
    from pxl.cli import pictures

    console = pictures.console()
    for view in views:
        for palette in view.palettes:
            pictures.print_palette(console, palette)
        for drawing in view.titled_drawings():
            pictures.print_drawing(console, drawing, roles=roles)
        for animation in view.animations:
            frames = ", ".join(f"{drawing.name} ({duration} ms)" for drawing, duration in animation.frames)
            say(f"animation {animation.name}: {frames}")
