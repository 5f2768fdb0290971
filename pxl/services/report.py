"""The Report, which every service returns and every front presents."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from pxl.diagnostics import Finding, PxlError, Remark, Span, finding_lists, has_error, json_path

if TYPE_CHECKING:
    from pxl.workspace.discovery import Input

Data = TypeVar("Data")


class Output(NamedTuple):
    path: Path
    data: bytes
    origin: str  # What it was made from, for a message.
    replaces_source: bool = False  # True if the file is meant to be changed in place, so it needs no --force.
    is_report: bool = False  # True if the output only describes art, and so must never replace any.


@dataclass
class Report(Generic[Data]):
    data: Data
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)  # The files to write. `Writer.commit` drops those that fail.
    input: "Input | None" = None  # For a part of a batch's report: the file that it is about.
    inputs: list[Path] = field(default_factory=list)  # For a whole batch: the files that no output may replace.
    is_one_whole: bool = False  # True if all outputs must be written or none, as with an atlas and its data.
    stopped: bool = False  # The work was not done, whatever the findings say.
    tolerated: Collection[str] = ()  # Rules whose errors do not fail this service.

    @property
    def failed(self) -> bool:
        return self.stopped or has_error(finding for finding in self.findings if finding.rule not in self.tolerated)

    def fail(self, error: PxlError, path: object) -> "Report[Data]":
        """Record an error and mark the work as stopped. `path` is used if the error has no location."""
        self.findings.append(error.finding(Span.of_file(path)))
        self.stopped = True
        return self

    @contextmanager
    def catching(self, path: object) -> Iterator[None]:
        """Pass a PxlError that is raised in the block to `fail`."""
        try:
            yield
        except PxlError as error:
            self.fail(error, path)

    def add(self, part: "Report[Any]") -> None:
        self.findings += part.findings
        self.remarks += part.remarks
        self.outputs += part.outputs
        self.stopped |= part.failed
        self.tolerated = self.tolerated or part.tolerated

    def as_json(self) -> dict[str, Any]:
        """Return everything but `data`, as plain values."""
        outputs = [json_path(output.path) for output in self.outputs]
        return {"outputs": outputs, "remarks": list(map(str, self.remarks)), **finding_lists(self.findings)}
