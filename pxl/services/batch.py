"""Running a job on each input of a request, and writing its outputs as they come."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pxl.diagnostics import Finding, has_error
from pxl.progress import Progress, shown_by
from pxl.services.report import Report
from pxl.services.writer import Writer
from pxl.workspace.discovery import Input
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.project_art import overlap_warning
from pxl.workspace.sequences import join_sequences
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

Job = Callable[[Input], Report[None]]


@dataclass(frozen=True)
class Run:
    """How the caller, such as the command line, wants the work done."""

    jobs: int | None = 1  # With None, a large batch uses every core.
    force: bool = False
    dry_run: bool = False  # Nothing is written, and the report keeps the bytes of its outputs.
    progress: Progress = lambda items, total: items
    listener: Callable[[Report[None]], object] = lambda result: None  # It is given each job's report once that is done.


class Batch:
    def __init__(self, workspace: Workspace, paths: Sequence[Path], suffixes: Collection[str], run: Run) -> None:
        self._workspace = workspace
        self._run = run
        self.report = Report(None)
        self._search_findings: list[Finding] = []
        self.inputs = workspace.gather(paths, suffixes, self._search_findings)

    def join_sequences(self, options: ImageOptions) -> None:
        """Merge the numbered frames of each animation into one input."""
        self.inputs = join_sequences(self._workspace, self.inputs, options)

    def run(
        self,
        job: Job,
        *,
        items_per_worker: int = 20,
        at_once: bool = False,
        also_read: Sequence[Path | None] = (),
        named: Path | None = None,
        makes_copies: bool = False,
        reads_settings: bool = True,
    ) -> Report[None]:
        """Run the job on each input, write its outputs, and return the whole report.

        A worker process is started for every `items_per_worker` inputs. With `at_once`, the job handles all inputs
        in a single call. `also_read` are further files that must not be overwritten, and `named` is the file that `-o`
        gave. With `makes_copies`, there is a warning if a project would take the outputs for its own art.
        """
        run = self._run
        settings_findings = self._settings_findings() if reads_settings else []
        self._add_result(Report(None, findings=self._search_findings + settings_findings))
        if has_error(settings_findings):
            return self.report
        self.report.inputs = [path for file in self.inputs for path in file.files]
        self.report.inputs += [path for path in also_read if path]
        writer = Writer(self.report.inputs, run.force, named)
        inputs = self.inputs[:1] if at_once else self.inputs  # With `at_once`, one call does the work for all inputs.
        if len(inputs) == 1:
            with shown_by(run.progress):  # With a single input, the progress within the job is shown.
                results: Iterable[Report[None]] = [job(inputs[0])]
        else:
            results = run.progress(parallel_map(job, inputs, run.jobs, items_per_worker), len(inputs))
        new_files: list[Path] = []
        for file, result in zip(inputs, results, strict=True):
            result.input = file
            if not run.dry_run:
                writer.commit(result)  # This writes the job's outputs.
                # The written bytes are dropped, so that memory does not grow with the batch.
                result.outputs = [output._replace(data=b"") for output in result.outputs]
                new_files += [output.path for output in result.outputs if output.path not in file.files]
            self._add_result(result)
        warning = overlap_warning(new_files, self._workspace) if makes_copies else None
        if warning:
            self._add_result(Report(None, remarks=[warning]))
        return self.report

    def _settings_findings(self) -> list[Finding]:
        """Return the findings in the pxl.toml of each project that the inputs are in."""
        configs = [self._workspace.config(file.path) for file in self.inputs]
        distinct = {id(config): config for config in configs}  # The files of one project share one object.
        return [finding for config in distinct.values() for finding in config.findings]

    def _add_result(self, result: Report[None]) -> None:
        self._run.listener(result)
        self.report.add(result)


def save_pictures(report: Report[Any], workspace: Workspace, inputs: Iterable[Path | None], force: bool) -> None:
    """Write the outputs of `show` or `diff`."""
    report.outputs = [output._replace(is_report=True) for output in report.outputs]
    Writer(inputs, force).commit(report)
    if warning := overlap_warning([output.path for output in report.outputs], workspace):
        report.remarks.insert(0, warning)
