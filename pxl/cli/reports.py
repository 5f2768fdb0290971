"""Presenting a service's Report: as lines while it works, or as one JSON object at its end."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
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


def print_messages(report: "Report[Any]", call: typer.Context | None = None) -> None:
    """Print the findings and remarks on stderr. If the `call` is given, hints are printed as whole commands."""
    print_findings(report.findings)
    for message in report.remarks:
        remark(with_command(message, call, report) if call else message)


def print_report(report: "Report[Any]", as_json: bool = False, call: typer.Context | None = None) -> None:
    """Print the messages, and name the saved files. With `as_json`, stdout is left free for the caller's JSON."""
    print_messages(report, call)
    if not as_json:
        for output in report.outputs:
            say(f"Saved: {output.path}")


def failing_as_batch(json: bool) -> AbstractContextManager[None]:
    """With `json`, print an error that is raised in the block as the JSON report of a batch that wrote nothing."""
    current_folder = "."  # An error that names no file is attributed to this folder.
    return failing_in_json(json, current_folder, outputs=[], remarks=[])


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

    listener = partial(print_report, as_json=json, call=call)
    with failing_as_batch(json):
        report = service(Run(jobs, force, progress=with_progress, listener=listener))
    if json:
        print_json(report.as_json())
    raise typer.Exit(report.failed)


def print_saved(report: "Report[Any]") -> None:
    """Name the saved files. If many of them are label files, those are only counted."""
    from pxl.services.requests import is_label_file

    label_count = sum(is_label_file(output.path) for output in report.outputs)
    has_many_labels = label_count > _MOST_LABEL_FILES
    for output in report.outputs:
        if not (has_many_labels and is_label_file(output.path)):
            say(f"Saved: {output.path}")
    if has_many_labels:
        say(f"Saved: {label_count:,} label files, each beside its images")
