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
    replaces_source: bool = False  # The user asked for just that, or the caller knows the file as its own.
    is_report: bool = False  # It describes art, and so never takes the place of any.


@dataclass
class Report(Generic[Data]):
    data: Data
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)  # To be written; after `Writer.commit`, those that were.
    input: "Input | None" = None  # In a batch: the file that this part is about.
    inputs: list[Path] = field(default_factory=list)  # Of a whole batch: the files that its outputs must spare.
    is_one_whole: bool = False  # One output is of no use without the others, as with an atlas and its data.
    stopped: bool = False  # The work was not done, whatever the findings say.
    tolerated: Collection[str] = ()  # Rules whose errors do not fail this service.

    @property
    def failed(self) -> bool:
        return self.stopped or has_error(one for one in self.findings if one.rule not in self.tolerated)

    def fail(self, error: PxlError, path: object) -> "Report[Data]":
        """`path` is the place of an error that has none."""
        self.findings.append(error.finding(Span.of_file(path)))
        self.stopped = True
        return self

    @contextmanager
    def catching(self, path: object) -> Iterator[None]:
        """An error ends the block and fails the report. `path` is its place, if it has none."""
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
        """All but the data."""
        outputs = [json_path(output.path) for output in self.outputs]
        return {"outputs": outputs, "remarks": list(map(str, self.remarks)), **finding_lists(self.findings)}
