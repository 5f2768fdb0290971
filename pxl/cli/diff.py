"""`pxl diff`, also as git's diff driver."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import finding_lists, print_findings
from pxl.cli.images import reads_images
from pxl.cli.output import example, print_json, remark, say
from pxl.cli.sheets import SheetOutput, save_sheets

if TYPE_CHECKING:
    from pxl.workspace.image_options import ImageOptions

app = typer.Typer()


@app.command(epilog=example("diff old.pxl hero.pxl", "diff hero.pxl hero.png -o changes.png"))
@reads_images
def diff(
    files: Annotated[list[str], typer.Argument(metavar="OLD NEW", help="Sources or images.", show_default=False)],
    sprite: options.SpriteName = None,
    output: SheetOutput = None,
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
    from pxl.services.diff.difference_reports import as_data, sheet_of
    from pxl.services.diff.files import compare_files
    from pxl.services.outputs import Destination, Result
    from pxl.workspace.discovery import Input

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
    options.check_destination(destination, [".png"])
    found, saved = compare_files(old, new, sprite, workspace, images), []
    if output is not None and not found.failed:
        path = destination.path(Input(new), f"{new.stem}_diff", ".png", beside="")
        sheet = Result(path, sheet_of(found.differences), str(new))
        saved = save_sheets([sheet], [old, new, images.parent], force, workspace, found.findings)
    print_findings(found.findings)
    for text in found.remarks:
        remark(text)
    if json:
        print_json({"differences": [as_data(one) for one in found.differences], **finding_lists(found.findings)})
    elif saved:
        say(f"Saved: {saved[0]}")
    elif not found.failed:
        from pxl.cli import diff_pictures, pictures

        diff_pictures.print_differences(pictures.console(), found.differences)
        if not found.differences:
            say("No differences.")
    raise typer.Exit(found.failed or (exit_code and bool(found.differences)))
