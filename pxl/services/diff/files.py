"""Comparing two files: the work of `pxl diff`."""

from dataclasses import dataclass, field
from pathlib import Path

from pxl.diagnostics import ERROR_RULES, Finding, PxlError, Remark, Span
from pxl.services.diff.comparing import Difference, compare
from pxl.services.diff.versions import open_version
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

# Those that say that a part of a file was not read.
_TOLD = (*ERROR_RULES, "unsupported", "unknown_type")


@dataclass
class Comparison:
    differences: list[Difference] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(finding.rule in ERROR_RULES for finding in self.findings)


def compare_files(old: Path, new: Path, sprite: str | None, workspace: Workspace, images: ImageOptions) -> Comparison:
    found, versions = Comparison(), []
    for path in (old, new):
        try:
            versions.append(version := open_version(path, workspace, images))
        except PxlError as error:
            found.findings.append(error.finding(Span.of_file(path)))
        else:
            found.findings += [finding for finding in version.art.findings if finding.rule in _TOLD]
            found.remarks += [remark for remark in version.art.remarks if remark not in found.remarks]
    # With an error, what could not be read would pass for something removed.
    if not found.failed:
        try:
            found.differences = compare(versions[0], versions[1], sprite)
        except PxlError as error:
            found.findings.append(error.finding(Span.of_file(new)))
    return found
