"""`pxl label`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pxl.cli import options
from pxl.cli.images import Images, reads_image_files
from pxl.cli.output import example, print_json, say
from pxl.cli.reports import print_messages, print_saved, with_progress

app = typer.Typer()


@app.command(epilog=example("label .", "label sheet.png --grid 16x16"))
@reads_image_files
def label(
    paths: Annotated[list[Path], typer.Argument(metavar="PATHS...", help="Images, or folders of them.", parser=Path)],
    join: Annotated[bool, typer.Option("--join", help="These images all show one character.")] = False,
    jobs: options.Jobs = None,
    json: options.JsonReport = False,
    *,
    images: Images,
) -> None:
    """Store what the pixels of images mean, in one label file for each character.

    A character that has none gets the model's guess, once. One that has a label file keeps its corrections, and the
    file is brought up to date with frames that were added or redrawn. No image is changed.
    """
    from pxl.services.label import label_paths, summary
    from pxl.services.requests import Run
    from pxl.services.writer import Writer

    run = Run(jobs, progress=partial(with_progress, description="Labelling"))
    report = label_paths(options.workspace(), paths, images, run, join=join)
    report.remarks += summary(report.data)
    Writer().commit(report)  # This writes the report's outputs.
    if json:
        print_json(report.as_json())
    else:
        print_messages(report)
        print_saved(report)
        if not (report.outputs or report.failed):
            say("No changes.")
    raise typer.Exit(report.failed)
