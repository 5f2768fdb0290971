"""`pxl diff --git`. Git stops at a driver that fails, so a file that cannot be read is only reported."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from pxl.cli import diff_pictures, pictures
from pxl.cli.output import drop_output, printable, say
from pxl.cli.process import is_closed_pipe
from pxl.services.diff.comparison import ABSENT, Side, changed_lines, compare_sides
from pxl.services.requests import ImageOptions, Workspace


def print_git_diff(arguments: Sequence[str], workspace: Workspace, images: ImageOptions) -> None:
    try:
        _print_file(arguments, workspace, images)
        sys.stdout.flush()
    except (OSError, SystemExit) as stop:  # The reader left the pager. rich answers that by exiting.
        if isinstance(stop, OSError) and not is_closed_pipe(stop):
            raise
        drop_output()


def _print_file(arguments: Sequence[str], workspace: Workspace, images: ImageOptions) -> None:
    """Git gives the path, then each side's file, hash and mode, and for a rename the new path and a header."""
    if len(arguments) == 1:
        say(f"* Unmerged path {arguments[0]}")
        return
    if len(arguments) not in (7, 8, 9) or not all(re.fullmatch(r"\.|[0-7]{6}", arguments[at]) for at in (3, 6)):
        raise typer.BadParameter("these are not the arguments that git gives a diff driver", param_hint="--git")
    old = Side("old", Path(arguments[0]), Path(arguments[1]), *arguments[2:4])
    new = Side("new", Path(arguments[7 if len(arguments) > 7 else 0]), Path(arguments[4]), *arguments[5:7])
    say(f"diff --pxl a/{old.path.as_posix()} b/{new.path.as_posix()}")
    sys.stdout.flush()  # If nobody reads on, the work is saved.
    if ABSENT in (old.mode, new.mode):
        say("new file" if old.mode == ABSENT else "deleted file")
    elif old.mode != new.mode:
        say(f"mode {old.mode} -> {new.mode}")
    report = compare_sides(workspace, old, new, images)
    for remark in report.remarks:
        say(remark)
    if report.data:
        diff_pictures.print_differences(pictures.console(), report.data)
    elif report.data is not None:
        say("No differences in pixels, tokens, roles, relationships or animations.")
    if lines := changed_lines(old, new):
        print()
    for line in lines:
        print("\t".join(map(printable, line.split("\t"))))
    print()
