"""Presenting a service's Report: as lines while it works, or as one JSON object at its end."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import typer

from pxl.cli.findings import failing_in_json, print_findings
from pxl.cli.hints import with_command
from pxl.cli.output import print_json, remark, say, wants_color

if TYPE_CHECKING:
    from pxl.services.batch import Run
    from pxl.services.report import Report

Item = TypeVar("Item")
_SHORTEST_WITH_BAR = 20
_MOST_LABEL_FILES = 6


def with_progress(items: Iterable[Item], total: int | None, description: str = "Working") -> Iterator[Item]:
    """Show a bar on a terminal, where the batch is long enough to need one."""
    if not wants_color(sys.stderr) or (total is not None and total < _SHORTEST_WITH_BAR):
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        yield from progress.track(items, total, description=description)


def print_report(report: "Report[Any]", verb: str | None = "Saved", call: typer.Context | None = None) -> None:
    """Findings and remarks go to stderr. Outputs are listed after `verb`. With the `call`, hints are whole commands."""
    print_findings(report.findings)
    for one in report.remarks:
        remark(with_command(one, call, report) if call else one)
    if verb:
        for output in report.outputs:
            say(f"{verb}: {output.path}")


def run_batch(
    service: Callable[["Run"], "Report[None]"],
    *,
    json: bool = False,
    jobs: int | None = 1,
    force: bool = False,
    call: typer.Context | None = None,
) -> None:
    """Call a service that writes files, print what it does, and exit with 1 if any input failed."""
    from pxl.services.batch import Run

    listener = partial(print_report, verb=None if json else "Saved", call=call)
    with failing_in_json(json, ".", outputs=[], remarks=[]):
        report = service(Run(jobs, force, progress=with_progress, listener=listener))
    if json:
        print_json(report.as_json())
    raise typer.Exit(report.failed)


def print_saved(paths: Sequence[Path]) -> None:
    """Many label files are counted, and every other file is named."""
    from pxl.services.requests import is_label_file

    label_files = [path for path in paths if is_label_file(path)]
    for path in paths:
        if len(label_files) <= _MOST_LABEL_FILES or not is_label_file(path):
            say(f"Saved: {path}")
    if len(label_files) > _MOST_LABEL_FILES:
        say(f"Saved: {len(label_files):,} label files, each beside its images")
