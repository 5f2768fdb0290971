"""`pxl fmt`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.output import example, print_json, remark, say
from pxl.cli.process import piped_source
from pxl.cli.reports import print_messages
from pxl.diagnostics import STDIN, counted

if TYPE_CHECKING:
    from pxl.services.report import Report

app = typer.Typer()


@app.command(epilog=example("fmt art/", "fmt --check art/"))
def fmt(
    paths: options.PathsOrHere = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and fail if a file would change.")] = False,
    stdout: Annotated[bool, typer.Option("--stdout", help="Print the result, and leave the file as it is.")] = False,
    stdin: Annotated[bool, typer.Option("--stdin", help="Read source from standard input, and print it.")] = False,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
    json: options.JsonReport = False,
) -> None:
    """Lay out source files alike. Every value, its order and every comment stay."""
    from pxl.services.formatter import format_bytes, format_paths
    from pxl.services.requests import Run

    if check and stdout:
        raise typer.BadParameter("it cannot be used with --check", param_hint="--stdout")
    if stdin and paths:
        raise typer.BadParameter("it takes no paths", param_hint="--stdin")
    prints_source = stdout or (stdin and not check)
    if json and prints_source:
        raise typer.BadParameter("it cannot be used where source is printed", param_hint="--json")
    counts = Counter[str]()

    def show(result: "Report[None]") -> None:
        """Print the result for one file, and count it."""
        print_messages(result)
        for output in result.outputs:
            if prints_source:
                sys.stdout.buffer.write(output.data)
            elif not json:
                say(f"{'Would format' if check else 'Formatted'}: {output.path}")
        if not result.input:  # This report is not about one file.
            return
        if result.failed:
            counts["failed"] += 1
        else:
            counts["changed" if result.outputs else "same"] += 1

    if stdin:
        report = format_bytes(piped_source(), STDIN, every_file=prints_source)
        show(report)
    else:
        workspace = options.workspace(no_project=no_project)
        run = Run(jobs, dry_run=check or prints_source, listener=show)
        report = format_paths(workspace, paths or [Path()], run, every_file=prints_source)
    if json:
        print_json(report.as_json())
    elif not prints_source:
        summary = f"{counted(counts['changed'], 'file')} {'to format' if check else 'formatted'}"
        summary += f", {counts['same']:,} already formatted"
        if counts["failed"]:
            summary += f", {counts['failed']:,} left alone because of errors"
        remark(summary)
    raise typer.Exit(report.failed or (check and bool(report.outputs)))
