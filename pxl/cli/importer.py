"""`pxl import`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.images import reads_images
from pxl.cli.output import example
from pxl.diagnostics import Finding

if TYPE_CHECKING:
    from pxl.workspace.image_options import ImageOptions

app = typer.Typer()


class Style(StrEnum):
    REGIONS = "regions"
    MAP = "map"


@app.command("import", epilog=example("import hero.png --analyze", "import sheet.png --grid 16x16 --analyze -o art/"))
@reads_images
def import_(
    call: typer.Context,
    paths: options.Paths,
    output: options.Output = None,
    name: Annotated[
        str | None, typer.Option("--name", "-n", metavar="NAME", help="The sprite's name. [default: the file's]")
    ] = None,
    analyze: Annotated[bool, typer.Option("--analyze", help="Infer roles and relationships.")] = False,
    confidence: Annotated[
        float, typer.Option(metavar="C", min=0, max=1, help="Leave out inferences less sure than this.")
    ] = 0.7,
    hints: Annotated[bool, typer.Option("--hints", help="Write each inference's reason as a comment.")] = False,
    style: Annotated[Style, typer.Option(help="Layered shapes, or rows of characters.")] = Style.REGIONS,
    no_shapes: Annotated[bool, typer.Option("--no-shapes", hidden=True)] = False,  # Pixelsrc's spelling of a map.
    palette_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one palette for all inputs here; sprites only with -o.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Rewrite an existing source's shapes, and keep the rest.")
    ] = False,
    max_colors: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="Reduce to this many colours.")
    ] = None,
    force: options.Force = False,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    *,
    images: "ImageOptions",
) -> None:
    """Turn artwork into source that draws the very same pixels."""
    from pxl.cli.batches import run_batch
    from pxl.formats.images import IMAGE_SUFFIXES
    from pxl.services.importer.importer import Importer
    from pxl.services.outputs import Destination
    from pxl.workspace.discovery import SOURCE_SUFFIXES, gather, is_source
    from pxl.workspace.workspace import Workspace

    workspace, destination = Workspace(use_project=not no_project), Destination.of(output)
    findings: list[Finding] = []
    inputs = gather(paths, IMAGE_SUFFIXES, findings, workspace.is_output)
    options.check_destination(destination, SOURCE_SUFFIXES, len(inputs))
    if name is not None and (not name or (len(inputs) > 1 and not palette_out)):
        raise typer.BadParameter("it must be a name, and there must be one input", param_hint="--name")
    if palette_out and (update or not is_source(palette_out)):
        raise typer.BadParameter("it must end in .pxl, and does not go with --update", param_hint="--palette-out")
    images, as_map = replace(images, max_colors=max_colors), style is Style.MAP or no_shapes
    importer = Importer(
        workspace, images, destination, name, analyze or hints, confidence, hints, as_map, update, force
    )
    if palette_out:
        run_batch(
            lambda _: importer.with_shared_palette(inputs, palette_out, force),
            inputs[:1],
            findings,
            workspace,
            jobs=1,
            force=force,
            call=call if len(inputs) == 1 else None,  # One input alone would not give the same palette.
        )
    else:
        run_batch(importer, inputs, findings, workspace, jobs=jobs, force=force, worth=40, call=call)
