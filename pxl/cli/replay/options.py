"""What the replay commands share: their flags, and presenting their reports."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from pxl.cli.findings import failing_in_json
from pxl.cli.options import FormatOption, Json, Parent, SizeOption, flag_group, wants_json
from pxl.cli.output import print_json, remark, say
from pxl.diagnostics import Finding, Severity, finding_lists
from pxl.services.record.folder import find_replay

if TYPE_CHECKING:
    from pxl.services.record.inspection import Answer
    from pxl.services.report import Report

File = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A replay, here or in the replay folder.", readable=False, show_default=False),
]
SizeImage = Annotated[
    Path | None,
    typer.Option("--image", metavar="FILE", readable=False, help="Take a Pixie v0 replay's size from this."),
]
TrackName = Annotated[str | None, typer.Option("--track", metavar="NAME", help="Only this author's edits.")]
BaseDir = Annotated[
    Path | None, typer.Option("--base-dir", metavar="DIR", help="The replay folder. [default: in your data folder]")
]


def clock(milliseconds: int) -> str:
    """Format a duration as minutes and seconds, with hours if it has any.
    >>> clock(61_500), clock(3_600_000)
    ('1:01', '1:00:00')
    """
    minutes, seconds = divmod(milliseconds // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _replay_file(file: Path, base_dir: Path | None, git: bool = False, **flags: Any) -> dict[str, Any]:
    from pxl.services.record.inspection import ReplayFile

    as_json = wants_json(flags.pop("style"), flags.pop("json"))
    path = file if git else find_replay(file, base_dir)  # With --git, the file is artwork or source, and not a replay.
    return {"source": ReplayFile(path, **flags), "as_json": as_json}


# This decorator gives a command these flags in place of its parameters `source` and `as_json`.
reads_replay = flag_group(
    ("source", "as_json"),
    {
        "file": (File, ...),  # To Typer, a default of ... means that it is required.
        "track": (TrackName, None),
        "size": (SizeOption, None),
        "parent": (Parent, None),
        "image": (SizeImage, None),
        "base_dir": (BaseDir, None),
        "style": (FormatOption, "text"),
        "json": (Json, False),
    },
    _replay_file,
    also=("git", "image"),
)


def print_warnings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        if finding.severity is Severity.WARNING:
            remark(f"{finding.file}: warning: {finding.with_remedy}")


def present(service: Callable[[], "Report[Answer]"], as_json: bool, file: object, /, **if_failed: Any) -> NoReturn:
    """Run a service, print its report and exit. An error in JSON names `file`, and has the keys in `if_failed`."""
    with failing_in_json(as_json, file, **if_failed):
        report = service()
    print_warnings(report.findings)
    if as_json:
        print_json(report.data.facts | finding_lists(report.findings))
    else:
        for line in report.data.lines:
            say(line)
    raise typer.Exit(report.failed)
