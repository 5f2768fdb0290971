"""The `-o` of `show` and `diff`, which draws what the terminal would have shown."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pxl.cli.output import remark
from pxl.diagnostics import Finding, PxlError, Span

if TYPE_CHECKING:
    from pxl.services.outputs import Result
    from pxl.workspace.workspace import Workspace

SheetOutput = Annotated[
    str | None, typer.Option("--output", "-o", metavar="PATH", help="Draw it into a PNG, or a folder ending in /.")
]


def save_sheets(
    sheets: "Iterable[Result]",
    read: Iterable[Path | None],
    force: bool,
    workspace: "Workspace",
    findings: list[Finding],
) -> list[Path]:
    """Those that were saved. The others are added to `findings`."""
    from pxl.services.outputs import Writer
    from pxl.workspace.output_overlap import stray_warning

    writer, saved = Writer(filter(None, read), force), []
    for sheet in sheets:
        try:
            writer.write(sheet)
            saved.append(sheet.path)
        except PxlError as error:
            findings.append(error.finding(Span.of_file(sheet.path)))
    if warning := stray_warning(saved, workspace):
        remark(warning)
    return saved
