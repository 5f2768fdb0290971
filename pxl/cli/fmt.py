"""`pxl fmt`."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli import options
from pxl.cli.output import example, print_json, remark
from pxl.cli.process import piped_source
from pxl.cli.reports import print_report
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
    stdout, verdicts = stdout or (stdin and not check), Counter[str]()
    if json and stdout:
        raise typer.BadParameter("it cannot be used where source is printed", param_hint="--json")

    def show(part: "Report[None]") -> None:
        print_report(part, None if json or stdout else "Would format" if check else "Formatted")
        if stdout and part.outputs:
            sys.stdout.buffer.write(part.outputs[0].data)
        if part.input:
            verdicts["failed" if part.failed else "changed" if part.outputs else "same"] += 1

    if stdin:
        show(report := format_bytes(piped_source(), STDIN, every_file=stdout))
    else:
        run = Run(jobs, dry_run=check or stdout, listener=show)
        report = format_paths(options.workspace(no_project=no_project), paths or [Path()], run, every_file=stdout)
    if json:
        print_json(report.as_json())
    elif not stdout:
        summary = f"{counted(verdicts['changed'], 'file')} {'to format' if check else 'formatted'}"
        summary += f", {verdicts['same']:,} already formatted"
        remark(summary + (f", {verdicts['failed']:,} left alone because of errors" if verdicts["failed"] else ""))
    raise typer.Exit(report.failed or (check and bool(report.outputs)))
