"""`pxl import`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from pxl.cli import options
from pxl.cli.images import Images, reads_images
from pxl.cli.output import example
from pxl.cli.reports import run_batch
from pxl.semantics.parts import DEFAULT_CONFIDENCE

app = typer.Typer()

Style = Literal["regions", "map"]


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
    ] = DEFAULT_CONFIDENCE,
    hints: Annotated[bool, typer.Option("--hints", help="Write each inference's reason as a comment.")] = False,
    style: Annotated[Style, typer.Option(help="Layered shapes, or rows of characters.")] = "regions",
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
    json: options.JsonReport = False,
    *,
    images: Images,
) -> None:
    """Turn artwork into source that draws the very same pixels."""
    from pxl.services.importer import ImportOptions, import_paths
    from pxl.services.requests import Destination

    images = replace(images, max_colors=max_colors)
    as_map = style == "map"
    asked = ImportOptions(images, Destination.of(output), name, analyze, confidence, hints, as_map, update, palette_out)
    service = partial(import_paths, options.workspace(no_project=no_project), paths, asked)
    run_batch(service, json=json, jobs=jobs, force=force, call=call)
