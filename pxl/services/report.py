"""The Report, which every service returns, and which the command line or another front end presents."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from pxl.diagnostics import Finding, PxlError, Remark, Span, finding_lists, has_error, json_path

if TYPE_CHECKING:
    from pxl.semantics.asset import Asset
    from pxl.workspace.discovery import Input

Data = TypeVar("Data")


class Output(NamedTuple):
    path: Path
    data: bytes
    origin: str  # Names what the output was made from. It is used in messages.
    replaces_source: bool = False  # True if the file is meant to be changed in place, so it needs no --force.
    is_report: bool = False  # True if the output only describes art, and so must never replace any.


@dataclass
class Report(Generic[Data]):
    data: Data
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)  # The files to write. `Writer.commit` drops those that fail.
    input: "Input | None" = None  # In the report of one job of a batch: the file that it is about.
    inputs: list[Path] = field(default_factory=list)  # For a whole batch: the files that no output may replace.
    is_one_whole: bool = False  # True if all outputs must be written or none, as with an atlas and its data.
    stopped: bool = False  # True if the work was not done. The report then fails even if no finding is an error.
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

    def add(self, other: "Report[Any]") -> None:
        self.findings += other.findings
        self.remarks += other.remarks
        self.outputs += other.outputs
        self.stopped |= other.failed
        self.tolerated = self.tolerated or other.tolerated

    def as_json(self) -> dict[str, Any]:
        """Return everything but `data`, as plain values."""
        outputs = [json_path(output.path) for output in self.outputs]
        return {"outputs": outputs, "remarks": list(map(str, self.remarks)), **finding_lists(self.findings)}


def all_findings(asset: "Asset") -> list[Finding]:
    """Return the asset's findings, and one for each thing that reading it left out, such as pixels between cells."""
    losses = [remark.text for remark in asset.remarks if remark.kind == "loss"]
    return [*asset.findings, *(Finding("lost_promise", Span.of_file(asset.path), text) for text in losses)]


def other_remarks(asset: "Asset") -> list[Remark]:
    """Return the asset's remarks, except those that `all_findings` turns into findings."""
    return [remark for remark in asset.remarks if remark.kind != "loss"]


def without_repeats(findings: Iterable[Finding]) -> list[Finding]:
    """Keep one of each finding. The same fault comes up again for each size and variant that is made."""
    return list({(str(finding), finding.sprite): finding for finding in findings}.values())
