"""What a check tells its reader to do next, and how it names files to a repository's other tools."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pxl.diagnostics import Finding, Severity, json_path
from pxl.formats.git import top_of
from pxl.formats.images import LAYERED_SUFFIXES
from pxl.services.check.baseline import project_of
from pxl.services.check.checker import Checker
from pxl.services.check.inspection import Checked
from pxl.services.hints import command
from pxl.services.report import Report
from pxl.workspace.settings import FILE_NAME

_MOST_NAMED = 12


def next_steps(
    report: Report[Checked], checker: Checker, paths: Sequence[Path], flags: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Each purpose with its command, ready to paste. `flags` are those that decided what was found."""

    def again(flag: str, findings: Sequence[Finding]) -> str:
        files = list(dict.fromkeys(Path(finding.file) for finding in findings))
        is_fewer = len(files) <= _MOST_NAMED or len(files) <= len(paths)
        return command(["validate", flag, *flags, *(files if is_fewer else paths)])

    failing = [finding for finding in report.findings if finding.severity is Severity.ERROR]
    fixable = [one for one in failing if one.fix and not one.file.lower().endswith(LAYERED_SUFFIXES)]
    if fixable := [one for one in fixable if checker.workspace.files.is_file(one.file)]:
        yield "To mend what is safe to mend", again("--fix", fixable)
    # Naming the settings would accept all that is found anywhere in their project.
    meant = [one for one in failing if project_of(one, checker.workspace) and Path(one.file).name != FILE_NAME]
    if checker.use_baseline and meant:
        # Accepting a change in one file must not also accept a plain slip in another.
        slips = {one.file for one in fixable}
        meant = [one for one in meant if one.file not in slips] or meant
        yield "If the change is meant, accept it", again("--accept", meant)
    if report.outputs and top_of(report.outputs[0].path.parent):
        yield (
            "A hook sees only what is staged, so next",
            "git " + command(["add", *(one.path for one in report.outputs)]).partition(" ")[2],
        )


def repository_path(file: str) -> str:
    """The path from the top of the repository that the command runs in. A file outside it keeps its name."""
    top, folder = top_of(Path()), Path(os.path.realpath(os.path.dirname(file)))
    if top and folder.is_relative_to(top):
        return (folder.relative_to(top) / Path(file).name).as_posix()
    return json_path(file)
