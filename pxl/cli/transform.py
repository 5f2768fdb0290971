"""`pxl scale`, `pxl rotate` and `pxl recolor`."""

from collections.abc import Sequence
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.hints import suggesting
from pxl.cli.images import reads_images
from pxl.cli.output import example
from pxl.diagnostics import Finding, quoted

if TYPE_CHECKING:
    from pxl.services.transform.transformer import Change
    from pxl.workspace.image_options import ImageOptions
    from pxl.workspace.workspace import Workspace

app = typer.Typer()

Strict = Annotated[bool, typer.Option("--strict", help="Fail, and write nothing for a file, if anything is lost.")]


class Method(StrEnum):
    ROLES = "roles"
    NEAREST = "nearest"
    SMOOTH = "smooth"


def _factor(written: str) -> float:
    number, _, divisor = written.replace("%", "/100").partition("/")
    try:
        return float(number) / float(divisor or 1)
    except (ValueError, ZeroDivisionError):
        raise typer.BadParameter(f"{quoted(written)} is not a factor; write it as 0.75, 3/4 or 75%") from None


@app.command(
    cls=suggesting({"--scale": "--by", "--factor": "--by", "--width": "--to", "--height": "--to"}),
    epilog=example("scale hero.png --by 0.5", "scale cast.png --grid 32x32 --to 24x24 -o small/"),
)
@reads_images
def scale(
    call: typer.Context,
    paths: options.Paths,
    by: Annotated[float | None, typer.Option(metavar="FACTOR", parser=_factor, help="As 0.5, 3/4 or 200%.")] = None,
    to: Annotated[str | None, typer.Option(metavar="WxH", help="The size of each sprite, frame or cell.")] = None,
    output: options.Output = None,
    method: Annotated[Method, typer.Option(help="By roles, plainly, or with smoothed diagonals.")] = Method.ROLES,
    sprite: options.SpriteName = None,
    strict: Strict = False,
    force: options.Force = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    *,
    images: "ImageOptions",
) -> None:
    """Resize art, keeping its outlines closed and its details alive."""
    from pxl.services.transform.reshaping import Scaling
    from pxl.workspace.image_options import parse_size

    with options.checking("--by / --to" if (by is None) == (to is None) else "--by" if to is None else "--to"):
        scaling = Scaling(by, None if to is None else parse_size(to), method.value)
    workspace = options.workspace(compat, no_project)
    _run(call, [scaling], paths, output, workspace, images, sprite, strict=strict, force=force, jobs=jobs)


@app.command(
    cls=suggesting(dict.fromkeys(("--rotate", "--angle", "--by"), "--degrees")),
    epilog=example("rotate sword.png --degrees 45"),
)
@reads_images
def rotate(
    call: typer.Context,
    paths: options.Paths,
    degrees: Annotated[float, typer.Option(metavar="D", help="Clockwise; below 0, anticlockwise.")],
    output: options.Output = None,
    sprite: options.SpriteName = None,
    strict: Strict = False,
    force: options.Force = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    *,
    images: "ImageOptions",
) -> None:
    """Turn art by any angle, with no new colours."""
    from pxl.services.transform.reshaping import Rotation

    with options.checking("--degrees"):
        rotation = Rotation(degrees)
    workspace = options.workspace(compat, no_project)
    _run(call, [rotation], paths, output, workspace, images, sprite, strict=strict, force=force, jobs=jobs)


@app.command(
    epilog=example(
        'recolor hero.pxl --set "skin=#8d5524"',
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
    sprite: options.SpriteName = None,
    strict: Strict = False,
    force: options.Force = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    *,
    images: "ImageOptions",
) -> None:
    """Make colour variants, in which shades follow their parent."""
    from pxl.services.transform.recoloring import Recoloring, parse_assignments
    from pxl.workspace.palette_lookup import find_palette

    if not assignments and not hues and to_palette is None:
        raise typer.BadParameter("give one of them", param_hint="--set / --hues / --to-palette")
    if tokens and not hues:
        raise typer.BadParameter("it goes with --hues", param_hint="--token")
    workspace = options.workspace(compat, no_project)
    with options.checking("--set"):
        colors = parse_assignments(assignments or ())
    with options.checking("--to-palette"):
        onto = None if to_palette is None else list(find_palette(to_palette, workspace).colors.values())
    turns = [360 * step / hues for step in range(hues)] if hues else [None]
    changes = [Recoloring(workspace, colors, turn, tokens or (), onto) for turn in turns]
    _run(call, changes, paths, output, workspace, images, sprite, strict=strict, force=force, jobs=jobs)


def _run(
    call: typer.Context,
    changes: "Sequence[Change]",
    paths: list[Path],
    output: str | None,
    workspace: "Workspace",
    images: "ImageOptions",
    sprite: str | None,
    *,
    strict: bool,
    force: bool,
    jobs: int | None,
) -> None:
    from pxl.cli.batches import run_batch
    from pxl.services.art_files import OUTPUT_SUFFIXES, names_in
    from pxl.services.choosing import opened, unknown_name
    from pxl.services.outputs import Destination
    from pxl.services.transform.transformer import Transformer
    from pxl.workspace.art import ART_SUFFIXES
    from pxl.workspace.discovery import gather

    destination = Destination.of(output)
    findings: list[Finding] = []
    inputs = gather(paths, ART_SUFFIXES, findings, workspace.is_output)
    options.check_destination(destination, OUTPUT_SUFFIXES, len(inputs))
    job = Transformer(changes, workspace, images, destination, sprite, strict, len(inputs) == 1)
    run = partial(run_batch, jobs=jobs, force=force, worth=30, also_read=images.parent, call=call, makes_copies=True)
    if not run(job, inputs, findings, workspace):
        known = [name for art in opened(inputs, workspace, images) for name in names_in(art)]
        raise unknown_name("sprite", sprite, known, paths)
