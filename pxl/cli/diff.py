"""`pxl diff`, also as git's diff driver."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pxl.cli import options
from pxl.cli.images import Images, reads_images
from pxl.cli.output import example, print_json, remark, say
from pxl.cli.reports import print_report
from pxl.diagnostics import finding_lists

if TYPE_CHECKING:
    from pxl.services.requests import Workspace

app = typer.Typer()


Format = Literal["text", "json", "html", "markdown"]


@app.command(epilog=example("diff old.pxl hero.pxl", "diff hero.pxl hero.png -o changes.png"))
@reads_images
def diff(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="OLD NEW", help="Sources or images. With --since, any files or folders. [default: .]"),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option("--since", metavar="REV", help="Review all the art that has changed since this commit."),
    ] = None,
    sprite: options.SpriteName = None,
    output: options.PictureOutput = None,
    force: options.Force = False,
    style: Annotated[Format, options.format_flag("How to print the result. html and markdown need --since.")] = "text",
    json: options.Json = False,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 1 if the two differ.")] = False,
    git: Annotated[bool, typer.Option("--git", help="Take the arguments that git gives a diff driver.")] = False,
    compat: options.CompatOption = None,
    no_project: options.NoProject = False,
    *,
    images: Images,
) -> None:
    """Say what changed between two sources or images, or in a project since a commit.

    It compares pixels, tokens, roles and animations. For a page of a branch's changes, run
    `pxl diff --since main --format html > art.html`.
    """
    from pxl.services.batch import save_pictures
    from pxl.services.diff.comparison import compare_files
    from pxl.services.diff.summaries import as_data, picture_of
    from pxl.services.requests import Destination

    workspace = options.workspace(compat, no_project)
    json = options.wants_json(style, json)
    files = files or []
    if since is not None:
        if sprite or output or git:
            raise typer.BadParameter(
                "it takes no --sprite, --output or --git, and prints its result", param_hint="--since"
            )
        has_changes = _print_review(workspace, since, files, images, "json" if json else style)
        raise typer.Exit(exit_code and has_changes)
    if style in ("html", "markdown"):
        raise typer.BadParameter(f"{style} needs --since REV", param_hint="--format")
    if git:
        from pxl.cli.git_driver import print_git_diff

        if sprite or output or json or exit_code:
            raise typer.BadParameter("it takes no --sprite, --output, --json or --exit-code", param_hint="--git")
        print_git_diff(files, workspace, images)
        return
    if len(files) != 2:
        raise typer.BadParameter(
            "name two files, or give --since REV, or add --git in a diff driver", param_hint="OLD NEW"
        )
    old, new = map(Path, files)
    destination = Destination.of(output)
    destination.check([".png"])  # This raises for any other suffix.
    report = compare_files(workspace, old, new, sprite, images)
    if output is not None and not report.failed:
        report.outputs.append(picture_of(report.data, new, destination))
        inputs = [old, new, images.parent]  # The last is the image that --parent names, if any.
        save_pictures(report, workspace, inputs, force)
    print_report(report, as_json=json)
    if json:
        differences = [as_data(difference) for difference in report.data]
        print_json({"differences": differences, **finding_lists(report.findings)})
    elif not (report.outputs or report.failed):
        from pxl.cli import diff_pictures, pictures

        diff_pictures.print_differences(pictures.console(), report.data)
        if not report.data:
            say("No differences.")
    fails_for_differences = exit_code and bool(report.data)  # `exit_code` is the flag --exit-code.
    raise typer.Exit(1 if report.failed or fails_for_differences else 0)


def _print_review(workspace: "Workspace", since: str, files: list[str], images: Images, style: Format) -> bool:
    """Print what has changed since a commit, and return whether any art has."""
    from pxl.services.diff.review import review_since
    from pxl.services.diff.review_page import review_page
    from pxl.services.diff.review_text import review_data, review_lines, review_markdown
    from pxl.services.requests import Run

    paths = [Path(file) for file in files or ["."]]
    report = review_since(workspace, since, paths, images, Run(jobs=None))
    for text in report.remarks:
        remark(text)
    if style == "json":
        print_json(review_data(report))
    elif style == "html":
        print(review_page(workspace, report))
    elif style == "markdown":
        print(review_markdown(report))
    else:
        for line in review_lines(report):
            say(line)
    # The status "saved again" means that a character's files have changed, but none of its pixels.
    return any(character.status != "saved again" for character in report.data.characters)
