"""`pxl palettes`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import failing_in_json, finding_lists
from pxl.cli.output import example, print_json, say
from pxl.diagnostics import Finding

app = typer.Typer(
    help="Built-in palettes, and the palette files of paint programs.",
    no_args_is_help=True,
    epilog=example("palettes show pico8"),
)

PaletteArgument = Annotated[
    str,
    typer.Argument(
        metavar="PALETTE",
        help="A built-in palette, a source as file.pxl or file.pxl#name, or a palette file.",
        show_default=False,
    ),
]


@app.command("list", epilog=example("palettes list"))
def list_palettes(style: options.FormatOption = options.Format.TEXT, json: options.Json = False) -> None:
    """List the built-in palettes."""
    from pxl.resolve.builtins import builtin_names, builtin_palette
    from pxl.services.describe.describing import describe_palette

    palettes = [builtin_palette(name) for name in builtin_names()]
    if options.wants_json(style, json):
        print_json({"palettes": [describe_palette(palette) for palette in palettes], **finding_lists([])})
        return
    for palette in palettes:
        print(f"@{palette.name:<10} {sum(color[3] > 0 for color in palette.colors.values()):>2} colours")


@app.command(epilog=example("palettes show pico8"))
def show(
    written: PaletteArgument,
    style: options.FormatOption = options.Format.TEXT,
    json: options.Json = False,
) -> None:
    """Show a palette's tokens and colours."""
    from pxl.cli import pictures
    from pxl.formats.files import about
    from pxl.services.describe.describing import describe_palette
    from pxl.workspace.palette_lookup import find_palette
    from pxl.workspace.workspace import Workspace

    json = options.wants_json(style, json)
    with failing_in_json(json, written, palettes=[]), about(written):
        palette = find_palette(written, Workspace())
    if json:
        print_json({"palettes": [describe_palette(palette)], **finding_lists([])})
    else:
        pictures.print_palette(pictures.console(), palette)


@app.command("import", epilog=example("palettes import pear36.gpl -o palettes/"))
def import_palettes(
    paths: options.Paths,
    output: options.Output = None,
    name: Annotated[
        str | None, typer.Option("--name", "-n", metavar="NAME", help="The palette's name. [default: the file's]")
    ] = None,
    force: options.Force = False,
) -> None:
    """Turn .gpl, JASC .pal, .hex and paint.net .txt files into source."""
    from pxl.cli.batches import run_batch
    from pxl.services.outputs import Destination
    from pxl.services.palettes import SEARCHED_SUFFIXES, import_palette
    from pxl.workspace.discovery import gather
    from pxl.workspace.workspace import Workspace

    destination, workspace = Destination.of(output), Workspace(use_project=False)
    options.check_destination(destination, [".pxl"])
    findings: list[Finding] = []
    inputs = gather(paths, SEARCHED_SUFFIXES, findings)
    if name is not None and (len(inputs) > 1 or not name.strip() or name.startswith("@")):
        problem = "it can name only one file" if len(inputs) > 1 else "a name cannot be blank or begin with @"
        raise typer.BadParameter(problem, param_hint="--name")
    job = partial(import_palette, destination=destination, name=name, is_alone=len(inputs) == 1)
    run_batch(job, inputs, findings, workspace, jobs=1, force=force)


@app.command(epilog=example("palettes export hero.pxl -o hero.gpl", "palettes export pico8 -o pico8.hex"))
def export(
    written: PaletteArgument,
    output: Annotated[
        str,
        typer.Option("--output", "-o", metavar="PATH", help="A .gpl, .pal, .hex or .txt file, or a folder for a .gpl."),
    ],
    force: options.Force = False,
) -> None:
    """Write a palette for a paint program."""
    from pxl.formats.files import about
    from pxl.formats.palette_files import PALETTE_SUFFIXES, palette_file_text
    from pxl.services.outputs import Destination, Result, Writer
    from pxl.workspace.discovery import Input
    from pxl.workspace.palette_lookup import find_palette
    from pxl.workspace.workspace import Workspace

    destination = Destination.of(output)
    options.check_destination(destination, PALETTE_SUFFIXES)
    with about(written):
        palette = find_palette(written, Workspace())
    source, suffix = Input(Path(written)), destination.suffix or ".gpl"
    path = destination.path(source, palette.name or source.path.stem, suffix, beside="")
    Writer([source.path], force).write(Result(path, palette_file_text(palette, suffix).encode(), written))
    say(f"Saved: {path}")
