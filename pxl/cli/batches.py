"""Running a command that writes files over its inputs."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import typer

from pxl.cli.findings import print_findings
from pxl.cli.hints import with_command
from pxl.cli.output import remark, say, wants_color
from pxl.diagnostics import Finding, PxlError, Remark, Severity
from pxl.services.outputs import Outcome, Writer
from pxl.workspace.batch import in_order
from pxl.workspace.discovery import Input
from pxl.workspace.output_overlap import stray_warning
from pxl.workspace.workspace import Workspace

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], total: int | None, description: str) -> Iterator[Item]:
    """Show a bar on a terminal, where the batch is long enough to need one."""
    if not wants_color(sys.stderr) or (total is not None and total < 20):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        yield from progress.track(items, total, description=description)


def run_batch(
    job: Callable[[Input], Outcome],
    inputs: Sequence[Input],
    findings: list[Finding],
    workspace: Workspace,
    *,
    jobs: int | None,
    force: bool = False,
    worth: int = 20,
    also_read: Path | None = None,
    call: typer.Context | None = None,
    makes_copies: bool = False,
) -> int:
    """Write each input's results as they come, and return how many. Exits with 1 if any input failed.

    With the `call`, hints are whole commands. Copies of art draw a warning where a project would read them.
    """
    configs = {id(config): config for source in inputs for config in [workspace.config(source.path)]}
    findings = [*findings, *(finding for config in configs.values() for finding in config.findings)]
    print_findings(findings)
    if any(f.severity is Severity.ERROR for config in configs.values() for f in config.findings):
        raise typer.Exit(1)
    writer, failed, written = (
        Writer(filter(None, [also_read, *(source.path for source in inputs)]), force),
        any(f.severity is Severity.ERROR for f in findings),
        0,
    )
    outcomes, new = in_order(job, inputs, jobs, worth), list[Path]()
    for source, outcome in zip(inputs, with_progress(outcomes, len(inputs), "Working"), strict=True):
        saved = []
        for results in [outcome.results] if outcome.is_one_whole else [[one] for one in outcome.results]:
            try:
                writer.write(*results)
                saved += results
            except PxlError as error:
                outcome.fail(error, source.path)
        print_findings(outcome.findings)
        for text in outcome.remarks:
            remark(with_command(text, call, source, saved) if call and isinstance(text, Remark) else text)
        for result in saved:
            say(f"Saved: {result.path}")
        new += [result.path for result in saved if result.path != source.path]
        failed |= outcome.failed
        written += len(saved)
    if makes_copies and (warning := stray_warning(new, workspace)):
        remark(warning)
    if failed:
        raise typer.Exit(1)
    return written
