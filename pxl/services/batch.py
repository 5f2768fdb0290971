"""Running a job on each input of a request, and writing its outputs as they come."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pxl.diagnostics import has_error
from pxl.progress import Progress, shown_by
from pxl.services.report import Report
from pxl.services.writer import Writer
from pxl.workspace.discovery import Input
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.project_art import overlap_warning
from pxl.workspace.sequences import as_pieces
from pxl.workspace.workers import in_order
from pxl.workspace.workspace import Workspace

Job = Callable[[Input], Report[None]]


@dataclass(frozen=True)
class Run:
    """How a front wants the work done."""

    jobs: int | None = 1  # None takes every core, for a large batch.
    force: bool = False
    dry_run: bool = False  # Nothing is written, and the report keeps the bytes of its outputs.
    progress: Progress = lambda items, total: items
    listener: Callable[[Report[None]], object] = lambda part: None  # Is given each part of the report, once it is done.


class Batch:
    def __init__(self, workspace: Workspace, paths: Sequence[Path], suffixes: Collection[str], run: Run) -> None:
        self._workspace, self._run = workspace, run
        self._opening, self.report = Report(None), Report(None)
        self.inputs = workspace.gather(paths, suffixes, self._opening.findings)

    def join_sequences(self, options: ImageOptions) -> None:
        """The numbered frames of one animation become one input."""
        self.inputs = as_pieces(self._workspace, self.inputs, options)

    def run(
        self,
        job: Job,
        *,
        worth: int = 20,
        at_once: bool = False,
        also_read: Sequence[Path | None] = (),
        named: Path | None = None,
        makes_copies: bool = False,
        reads_settings: bool = True,
    ) -> Report[None]:
        """`worth` inputs take about as long as starting a process. A job that does all `at_once` is called once.

        `named` is the file that `-o` gave. Copies of art draw a warning where a project would read them.
        """
        run, inputs = self._run, self.inputs[:1] if at_once else self.inputs
        configs = {id(config): config for one in self.inputs for config in [self._workspace.config(one.path)]}
        faults = [finding for config in configs.values() for finding in config.findings if reads_settings]
        self._opening.findings += faults
        self._tell(self._opening)
        if has_error(faults):
            return self.report
        self.report.inputs = [*(path for source in self.inputs for path in source.files), *filter(None, also_read)]
        writer = Writer(self.report.inputs, run.force, named)
        copies: list[Path] = []
        if len(inputs) == 1:
            with shown_by(run.progress):
                parts: Iterable[Report[None]] = [job(inputs[0])]
        else:
            parts = run.progress(in_order(job, inputs, run.jobs, worth), len(inputs))
        for source, part in zip(inputs, parts, strict=True):
            part.input = source
            if not run.dry_run:
                writer.commit(part)
                part.outputs = [output._replace(data=b"") for output in part.outputs]  # So that memory stays flat.
                copies += [output.path for output in part.outputs if output.path not in source.files]
            self._tell(part)
        if makes_copies and (warning := overlap_warning(copies, self._workspace)):
            self._tell(Report(None, remarks=[warning]))
        return self.report

    def _tell(self, part: Report[None]) -> None:
        self._run.listener(part)
        self.report.add(part)


def save_pictures(report: Report[Any], workspace: Workspace, inputs: Iterable[Path | None], force: bool) -> None:
    """Write the outputs of `show` or `diff`."""
    report.outputs = [output._replace(is_report=True) for output in report.outputs]
    Writer(inputs, force).commit(report)
    if warning := overlap_warning([output.path for output in report.outputs], workspace):
        report.remarks.insert(0, warning)
