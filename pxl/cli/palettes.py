"""`pxl palettes`."""

from functools import partial
from typing import Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import failing_in_json
from pxl.cli.output import example, print_json
from pxl.cli.reports import print_report, run_batch
from pxl.diagnostics import finding_lists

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
def list_palettes(style: options.FormatOption = "text", json: options.Json = False) -> None:
    """List the built-in palettes."""
    from pxl.services.describe.plain_data import describe_palette
    from pxl.services.palettes import builtin_palettes

    palettes = builtin_palettes()
    if options.wants_json(style, json):
        print_json({"palettes": [describe_palette(palette) for palette in palettes], **finding_lists([])})
        return
    for palette in palettes:
        visible_count = sum(alpha > 0 for *_, alpha in palette.colors.values())
        print(f"@{palette.name:<10} {visible_count:>2} colours")


@app.command(epilog=example("palettes show pico8"))
def show(written: PaletteArgument, style: options.FormatOption = "text", json: options.Json = False) -> None:
    """Show a palette's tokens and colours."""
    from pxl.cli import pictures
    from pxl.services.describe.plain_data import describe_palette
    from pxl.services.palettes import find_palette

    json = options.wants_json(style, json)
    with failing_in_json(json, written, palettes=[]):
        palette = find_palette(options.workspace(), written)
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
    from pxl.services import palettes
    from pxl.services.requests import Destination

    workspace = options.workspace(no_project=True)
    service = partial(palettes.import_palettes, workspace, paths, Destination.of(output), name)
    run_batch(service, force=force)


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
    from pxl.services.palettes import export_palette
    from pxl.services.requests import Destination

    report = export_palette(options.workspace(), written, Destination.of(output), force)
    print_report(report)
    raise typer.Exit(report.failed)
