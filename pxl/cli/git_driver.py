"""`pxl diff --git`. Git stops at a driver that fails, so a file that cannot be read is only reported."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import typer

from pxl.cli import diff_pictures, pictures
from pxl.cli.output import drop_output, say
from pxl.cli.process import is_closed_pipe
from pxl.diagnostics import printable
from pxl.services.diff.comparison import ABSENT, Side, changed_lines, compare_sides
from pxl.services.requests import ImageOptions, Workspace

_MODE = re.compile(r"\.|[0-7]{6}")  # Git gives a file's mode in octal, or "." if the file is absent.


def print_git_diff(arguments: Sequence[str], workspace: Workspace, images: ImageOptions) -> None:
    """Print the changes of the file that git's arguments describe. Leaving git's pager early is not an error."""
    try:
        if len(arguments) == 1:  # Git gives only the path for a file that has a merge conflict.
            say(f"* Unmerged path {arguments[0]}")
        else:
            old, new = _sides(arguments)
            _print_changes(old, new, workspace, images)
        sys.stdout.flush()
    except SystemExit:  # rich exits when it finds the pipe closed.
        drop_output()
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        drop_output()


def _sides(arguments: Sequence[str]) -> tuple[Side, Side]:
    """Read the seven arguments that git gives a diff driver. For a rename it adds the new path, and often a header."""
    # A "copy" is the file in which git provides that side's content, and a "blob" is the content's hash.
    if 7 <= len(arguments) <= 9:
        old_path, old_copy, old_blob, old_mode, new_copy, new_blob, new_mode, *rename = arguments
        new_path = rename[0] if rename else old_path
        if _MODE.fullmatch(old_mode) and _MODE.fullmatch(new_mode):
            old = Side("old", Path(old_path), Path(old_copy), old_blob, old_mode)
            new = Side("new", Path(new_path), Path(new_copy), new_blob, new_mode)
            return old, new
    raise typer.BadParameter("these are not the arguments that git gives a diff driver", param_hint="--git")


def _print_changes(old: Side, new: Side, workspace: Workspace, images: ImageOptions) -> None:
    say(f"diff --pxl a/{old.path.as_posix()} b/{new.path.as_posix()}")
    sys.stdout.flush()  # If the user has left the pager, this raises, and the slow comparison is skipped.
    if old.mode == ABSENT:
        say("new file")
    elif new.mode == ABSENT:
        say("deleted file")
    elif old.mode != new.mode:
        say(f"mode {old.mode} -> {new.mode}")
    report = compare_sides(workspace, old, new, images)
    for remark in report.remarks:
        say(remark)
    differences = report.data  # This is None if a side could not be read, which the remarks have said.
    if differences:
        diff_pictures.print_differences(pictures.console(), differences)
    elif differences == []:
        say("No differences in pixels, tokens, roles, relationships or animations.")
    if lines := changed_lines(old, new):
        print()
    for line in lines:  # Control characters are escaped, except for tabs.
        print("\t".join(map(printable, line.split("\t"))))
    print()
