"""`pxl diff --git`. Git stops at a driver that fails, so a file that cannot be read is only reported."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import typer

from pxl.cli import diff_pictures, pictures
from pxl.cli.output import drop_output, plain, say
from pxl.cli.process import is_closed_pipe
from pxl.diagnostics import PxlError
from pxl.services.diff.comparing import compare
from pxl.services.diff.git_sides import ABSENT, LINK, Side, changed_lines
from pxl.services.diff.versions import Version
from pxl.workspace.discovery import is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace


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
    old = Side("old", Path(arguments[0]), Path(arguments[1]), arguments[3])
    new = Side("new", Path(arguments[7 if len(arguments) > 7 else 0]), Path(arguments[4]), arguments[6])
    say(f"diff --pxl a/{old.path.as_posix()} b/{new.path.as_posix()}")
    sys.stdout.flush()  # If nobody reads on, the work is saved.
    if ABSENT in (old.mode, new.mode):
        say("new file" if old.mode == ABSENT else "deleted file")
    elif old.mode != new.mode:
        say(f"mode {old.mode} -> {new.mode}")
    before, after = _open(old, workspace, images), _open(new, workspace, images)
    try:
        if before and after and (differences := compare(before, after)):
            diff_pictures.print_differences(pictures.console(), differences)
        elif before and after:
            say("No differences in pixels, tokens, roles, relationships or animations.")
    except PxlError as error:
        say(f"cannot compare them: {error}")
    if all(is_source(side.path) or side.mode in (ABSENT, LINK) for side in (old, new)):
        with suppress(PxlError):  # It has been reported above.
            _print_lines(changed_lines(old, new))
    print()


def _open(side: Side, workspace: Workspace, images: ImageOptions) -> Version | None:
    if side.mode == LINK:
        say(f"the {side.label} version is a symbolic link")
        return None
    try:
        return side.open(workspace, images)
    except PxlError as failure:
        say(f"cannot read the {side.label} version: {str(failure).replace(str(side.copy), str(side.path))}")
        return None


def _print_lines(lines: Sequence[str]) -> None:
    if lines:
        print()
    for line in lines:
        print("\t".join(map(plain, line.split("\t"))))
