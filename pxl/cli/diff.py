"""`pxl diff`, also as git's diff driver."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.images import reads_images
from pxl.cli.output import example, print_json, say
from pxl.cli.reports import print_report
from pxl.diagnostics import finding_lists

if TYPE_CHECKING:
    from pxl.services.requests import ImageOptions

app = typer.Typer()


@app.command(epilog=example("diff old.pxl hero.pxl", "diff hero.pxl hero.png -o changes.png"))
@reads_images
def diff(
    files: Annotated[list[str], typer.Argument(metavar="OLD NEW", help="Sources or images.", show_default=False)],
    sprite: options.SpriteName = None,
    output: options.PictureOutput = None,
    force: options.Force = False,
    style: options.FormatOption = options.Format.TEXT,
    json: options.Json = False,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 1 if the two differ.")] = False,
    git: Annotated[bool, typer.Option("--git", help="Take the arguments that git gives a diff driver.")] = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    *,
    images: "ImageOptions",
) -> None:
    """Say what changed between two sources or images. It compares pixels, tokens, roles and animations."""
    from pxl.services.batch import save_pictures
    from pxl.services.diff.comparison import compare_files
    from pxl.services.diff.summaries import as_data, picture_of
    from pxl.services.requests import Destination

    workspace, json = options.workspace(compat, no_project), options.wants_json(style, json)
    if git:
        from pxl.cli.git_driver import print_git_diff

        if sprite or output or json or exit_code:
            raise typer.BadParameter("it takes no --sprite, --output, --json or --exit-code", param_hint="--git")
        print_git_diff(files, workspace, images)
        return
    if len(files) != 2:
        raise typer.BadParameter("name two files, or add --git in a diff driver", param_hint="OLD NEW")
    (old, new), destination = map(Path, files), Destination.of(output)
    destination.check([".png"])
    report = compare_files(workspace, old, new, sprite, images)
    if output is not None and not report.failed:
        report.outputs.append(picture_of(report.data, new, destination))
        save_pictures(report, workspace, [old, new, images.parent], force)
    print_report(report, None if json else "Saved")
    if json:
        print_json({"differences": [as_data(one) for one in report.data], **finding_lists(report.findings)})
    elif not (report.outputs or report.failed):
        from pxl.cli import diff_pictures, pictures

        diff_pictures.print_differences(pictures.console(), report.data)
        if not report.data:
            say("No differences.")
    raise typer.Exit(report.failed or (exit_code and bool(report.data)))
