"""`pxl scale`, `pxl rotate` and `pxl recolor`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pxl.cli import options
from pxl.cli.images import Images, reads_images
from pxl.cli.output import example
from pxl.cli.reports import failing_as_batch, run_batch
from pxl.diagnostics import checking

if TYPE_CHECKING:
    from pxl.services.requests import Workspace
    from pxl.services.transform.transformer import Change

app = typer.Typer()

Method = Literal["roles", "nearest", "smooth", "thin"]
Strict = Annotated[bool, typer.Option("--strict", help="Fail, and write nothing for a file, if anything is lost.")]


@app.command(epilog=example("scale hero.png --by 0.5", "scale cast.png --grid 32x32 --to 24x24 -o small/"))
@reads_images
def scale(
    call: typer.Context,
    paths: options.Paths,
    by: Annotated[
        float | None, typer.Option(metavar="FACTOR", parser=options.factor, help="As 0.5, 3/4 or 200%.")
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="WxH", help="The size of each sprite, frame or cell.")] = None,
    output: options.Output = None,
    method: Annotated[
        Method, typer.Option(help="By roles, or plainly. To enlarge: with smoothed diagonals, or with thin lines too.")
    ] = "roles",
    no_outline: Annotated[bool, typer.Option("--no-outline", help="Give the outline's room to the fill.")] = False,
    sprite: options.SpriteName = None,
    strict: Strict = False,
    indexed: options.Indexed = False,
    force: options.Force = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    json: options.JsonReport = False,
    *,
    images: Images,
) -> None:
    """Resize art, keeping its outlines closed and its details alive."""
    from pxl.services.requests import parse_size
    from pxl.services.transform.resize import Scaling

    given = [flag for flag, value in (("--by", by), ("--to", to)) if value is not None]
    flags_to_blame = " / ".join(given) or "--by / --to"  # `Scaling` refuses both flags together, and also neither.
    with checking(flags_to_blame):
        size = None if to is None else parse_size(to)
        scaling = Scaling(by, size, method, outline=not no_outline)
    _run(call, options.workspace(compat, no_project), [scaling], images)  # `call` holds the other flags.


@app.command(epilog=example("rotate sword.png --degrees 45"))
@reads_images
def rotate(
    call: typer.Context,
    paths: options.Paths,
    degrees: Annotated[float, typer.Option(metavar="D", help="Clockwise; below 0, anticlockwise.")],
    output: options.Output = None,
    sprite: options.SpriteName = None,
    strict: Strict = False,
    indexed: options.Indexed = False,
    force: options.Force = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    json: options.JsonReport = False,
    *,
    images: Images,
) -> None:
    """Turn art by any angle, with no new colours."""
    from pxl.services.transform.resize import Rotation

    with checking("--degrees"):
        rotation = Rotation(degrees)
    _run(call, options.workspace(compat, no_project), [rotation], images)  # `call` holds the other flags.


@app.command(
    epilog=example(
        'recolor hero.pxl --set "skin=#8d5524"',
        "recolor hero/ --like hero/front.png red.png -o hero_red/",
        "recolor slime.png --hues 6 -o slimes/",
        "recolor art/ --to-palette pico8",
    )
)
@reads_images
def recolor(
    call: typer.Context,
    paths: options.Paths,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="TOKEN=COLOR", help="A token's new colour; its shades follow.")
    ] = None,
    like: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="BEFORE AFTER", help="Do what you did to one frame, with your exact colours."),
    ] = None,
    hues: Annotated[
        int | None, typer.Option(min=2, max=360, metavar="N", help="Make N variants, round the colour wheel.")
    ] = None,
    tokens: Annotated[
        list[str] | None, typer.Option("--token", metavar="TOKEN", help="With --hues: turn only this and its shades.")
    ] = None,
    to_palette: Annotated[
        str | None, typer.Option(metavar="PALETTE", help="Use only the colours of this built-in palette or file.")
    ] = None,
    output: options.Output = None,
    sheet: options.VariantSheet = None,
    sprite: options.SpriteName = None,
    strict: Strict = False,
    indexed: options.Indexed = False,
    force: options.Force = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    json: options.JsonReport = False,
    *,
    images: Images,
) -> None:
    """Make colour variants, in which shades follow their parent."""
    from pxl.services.transform.examples import read_example
    from pxl.services.transform.recolor import recolorings

    workspace = options.workspace(compat, no_project)
    with failing_as_batch(json):
        like_example = read_example(workspace, *like, images) if like else None
    changes = recolorings(workspace, assignments or (), hues, tokens or (), to_palette, like_example)
    _run(call, workspace, changes, images, sheet)  # `call` holds the other flags.


def _run(
    call: typer.Context,
    workspace: "Workspace",
    changes: "Sequence[Change]",
    images: Images,
    sheet: Path | None = None,
) -> None:
    """Apply the changes to the inputs. The flags that all three commands have are read from the `call`."""
    from pxl.services.requests import Destination
    from pxl.services.transform.transformer import TransformOptions, transform_paths

    flags = call.params
    destination = Destination.of(flags["output"])
    transform_options = TransformOptions(images, destination, flags["sprite"], flags["strict"], flags["indexed"], sheet)
    service = partial(transform_paths, workspace, flags["paths"], changes, transform_options)
    run_batch(service, json=flags["json"], jobs=flags["jobs"], force=flags["force"], call=call)
