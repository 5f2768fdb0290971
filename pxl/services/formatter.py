"""`pxl fmt`: formatting source files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pxl.diagnostics import PxlError, Remark, Source
from pxl.formats.files import decode, encoded_like, unreadable
from pxl.language.formatter import format_syntax
from pxl.language.parser import parse
from pxl.services.batch import Batch, Run
from pxl.services.report import Output, Report
from pxl.workspace.discovery import LABELS_SUFFIX, SOURCE_SUFFIXES, Input, is_source
from pxl.workspace.files import Files
from pxl.workspace.workspace import Workspace

_KEPT_LAYOUT = (
    "this object keeps its layout, so that the ignore comment covers the same things; "
    "to have it formatted, give each of them a line and a comment of its own"
)


def format_paths(workspace: Workspace, paths: Sequence[Path], run: Run, *, every_file: bool = False) -> Report[None]:
    """Format source files. The outputs are the files that change, or with `every_file`, all of them."""
    job = partial(_format_file, files=workspace.files, every_file=every_file)
    batch = Batch(workspace, paths, (*SOURCE_SUFFIXES, LABELS_SUFFIX), run)
    return batch.run(job, items_per_worker=100, reads_settings=False)


def _format_file(file: Input, files: Files, every_file: bool) -> Report[None]:
    try:
        data = files.read(file.path)
        if not is_source(file.path):
            raise unreadable(file.path, "this is not a source file", f"name a {' or '.join(SOURCE_SUFFIXES)} file")
    except PxlError as error:
        return Report(None).fail(error, file.path)
    return format_bytes(data, file.path, every_file=every_file)


def format_bytes(data: bytes, path: Path, *, every_file: bool = False) -> Report[None]:
    report = Report(None, input=Input(path))
    with report.catching(path):
        syntax = parse(Source(str(path), decode(data, path)))
        report.findings += syntax.errors
        if not syntax.errors:
            formatted = format_syntax(syntax, one_line=path.suffix.lower() == ".jsonl")
            new_data = encoded_like(formatted.text, data)
            if new_data != data or every_file:
                report.outputs.append(Output(path, new_data, str(path), replaces_source=True))
            unformatted_objects = formatted.held
            report.remarks += [Remark(_KEPT_LAYOUT, file=str(span)) for span in unformatted_objects]
    return report
