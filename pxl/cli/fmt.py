"""`pxl fmt`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pxl.cli import options
from pxl.cli.findings import print_findings
from pxl.cli.output import example, remark, say
from pxl.cli.piped import STDIN, piped_source
from pxl.diagnostics import Finding, PxlError, counted

app = typer.Typer()


@app.command(epilog=example("fmt art/", "fmt --check art/"))
def fmt(
    paths: options.PathsOrHere = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing, and fail if a file would change.")] = False,
    stdout: Annotated[bool, typer.Option("--stdout", help="Print the result, and leave the file as it is.")] = False,
    stdin: Annotated[bool, typer.Option("--stdin", help="Read source from standard input, and print it.")] = False,
    no_project: options.NoProject = False,
    jobs: options.Jobs = None,
) -> None:
    """Lay out source files alike. Every value, its order and every comment stay."""
    from pxl.formats.files import write_bytes
    from pxl.services.formatter import format_file
    from pxl.workspace.batch import in_order
    from pxl.workspace.discovery import SOURCE_SUFFIXES, Input, gather
    from pxl.workspace.workspace import Workspace

    if check and stdout:
        raise typer.BadParameter("it cannot be used with --check", param_hint="--stdout")
    if stdin and paths:
        raise typer.BadParameter("it takes no paths", param_hint="--stdin")
    findings: list[Finding] = []
    workspace, stdout = Workspace(use_project=not no_project), stdout or (stdin and not check)
    inputs = (
        [Input(Path(STDIN))] if stdin else gather(paths or [Path()], SOURCE_SUFFIXES, findings, workspace.is_output)
    )
    job = partial(format_file, even_unchanged=stdout, piped=piped_source() if stdin else None)
    print_findings(findings)
    changed = failed = 0
    for source, outcome in zip(inputs, in_order(job, inputs, jobs, worth=100)):
        for result in outcome.results:
            if stdout:
                sys.stdout.buffer.write(result.data)
                continue
            try:
                if not check:
                    write_bytes(result.path, result.data)
            except PxlError as error:
                outcome.fail(error, source.path)
            else:
                say(f"{'Would format' if check else 'Formatted'}: {result.path}")
                changed += 1
        print_findings(outcome.findings)
        for text in outcome.remarks:
            remark(text)
        failed += outcome.failed
    if not stdout:
        summary = f"{counted(changed, 'file')} {'to format' if check else 'formatted'}"
        summary += f", {len(inputs) - changed - failed:,} already formatted"
        remark(summary + (f", {failed:,} left alone because of errors" if failed else ""))
    raise typer.Exit(bool(findings or failed or (check and changed)))
