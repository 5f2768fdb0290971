"""`pxl render`."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import print_findings
from pxl.cli.output import example, remark, say
from pxl.diagnostics import Finding, Severity

if TYPE_CHECKING:
    from pxl.services.outputs import Destination
    from pxl.services.render.renderer import Product, Renderer
    from pxl.workspace.discovery import Input

app = typer.Typer()


class Layout(StrEnum):
    SPRITESHEET = "spritesheet"
    ATLAS = "atlas"
    ASEPRITE = "atlas-aseprite"
    GODOT = "atlas-godot"
    UNITY = "atlas-unity"
    LIBGDX = "atlas-libgdx"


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
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
) -> None:
    """Draw sprites, variants, compositions and animations as images."""
    from pxl.cli.batches import run_batch
    from pxl.rules.selection import Selection
    from pxl.services.check.checker import Checker
    from pxl.services.choosing import opened, unknown_name
    from pxl.services.outputs import Destination
    from pxl.services.render.looks import Look
    from pxl.services.render.renderer import Renderer
    from pxl.workspace.discovery import SOURCE_SUFFIXES, gather
    from pxl.workspace.image_options import ImageOptions, parse_size

    destination, pictures = Destination.of(output), [name for name in (sprite, composition) if name]
    if emoji and output:
        raise typer.BadParameter("--emoji prints, and writes no file", param_hint="--output")
    atlas = layout.value if layout and layout is not Layout.SPRITESHEET else None
    if atlas:
        options.check_destination(destination, [".png"])
        if gif or spritesheet or animation or emoji or state or nine_slice:
            others = "--gif, --spritesheet, --animation, --emoji, --state and --nine-slice"
            raise typer.BadParameter(f"an atlas goes with none of {others}")
    elif max_size or padding or power_of_two:
        raise typer.BadParameter("--max-size, --padding and --power-of-two need --format atlas")
    as_sheet = spritesheet or layout is Layout.SPRITESHEET
    product = _product(destination, gif=gif, as_sheet=as_sheet, pictures=pictures, animation=animation)
    workspace = options.workspace(compat, no_project)
    findings: list[Finding] = []
    inputs = gather(paths, SOURCE_SUFFIXES, findings, workspace.is_output)
    checker, names = Checker(workspace, Selection(strict=strict)), [animation] if animation else pictures
    with options.checking("--nine-slice"):
        states = [name.removeprefix(".") for text in state or () for name in text.replace(",", " ").split()]
        look = Look(states, parse_size(nine_slice) if nine_slice else None)
    renderer = Renderer(checker, destination, names, scale, len(inputs) == 1, product, emoji, look)
    if atlas:
        from pxl.services.render.atlases import AtlasRenderer, packing_of

        with options.checking("--max-size"):
            packing = packing_of(max_size, padding, power_of_two)
        together = inputs if destination.file else []
        packer = AtlasRenderer(checker, destination, atlas, packing, names, scale, together)
        drawn = run_batch(packer, together[:1] or inputs, findings, workspace, jobs=jobs, worth=50, makes_copies=True)
    elif emoji:
        drawn = _print_all(renderer, inputs, findings)
    else:
        drawn = run_batch(renderer, inputs, findings, workspace, jobs=jobs, worth=50, makes_copies=True)
    if not drawn:
        kind = "sprite" if as_sheet and not animation else renderer.kind
        arts = opened(inputs, workspace, ImageOptions())
        known = [one.name for art in arts for one in (art.drawings if kind == "sprite" else art.animations)]
        missing = [name for name in names if name not in known]
        raise unknown_name(kind if missing else f"{kind} to draw", missing[0] if missing else None, known, paths)


def _product(
    destination: "Destination", *, gif: bool, as_sheet: bool, pictures: Sequence[str], animation: str | None
) -> "Product":
    """Flags say what to make. Where they do not, the suffix of `-o` does."""
    from pxl.formats.animated import ANIMATION_SUFFIXES
    from pxl.services.render.renderer import Product

    options.check_destination(destination, [".gif"] if gif else ANIMATION_SUFFIXES)
    if pictures and (gif or as_sheet or animation):
        raise typer.BadParameter("choose an animation with --animation alone", param_hint="--sprite, --composition")
    if gif:
        return Product.MOTION
    if as_sheet or (animation and destination.suffix == ".png"):
        return Product.SHEET
    is_still = pictures or (not animation and destination.suffix in (None, ".png"))
    return Product.STILLS if is_still else Product.MOTION


def _print_all(renderer: "Renderer", inputs: Sequence["Input"], findings: list[Finding]) -> int:
    outcomes = [renderer(source) for source in inputs]
    print_findings([*findings, *(finding for outcome in outcomes for finding in outcome.findings)])
    for outcome in outcomes:
        for text in outcome.remarks:
            remark(text)
        for result in outcome.results:
            for line in (result.origin, *result.data.decode().split("\n")):
                say(line)
    if any(outcome.failed for outcome in outcomes) or any(f.severity is Severity.ERROR for f in findings):
        raise typer.Exit(1)
    return sum(len(outcome.results) for outcome in outcomes)
