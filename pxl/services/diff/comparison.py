"""`pxl diff`: comparing two files, or the two versions of one that git hands to a diff driver."""

import difflib
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pxl import limits
from pxl.diagnostics import ERROR_RULES, PxlError, Remark, raise_first_error
from pxl.formats.git import Repository
from pxl.semantics.asset import Asset
from pxl.services.diff.differences import Difference, compare
from pxl.services.diff.versions import Version, open_version
from pxl.services.report import Report
from pxl.workspace.discovery import is_source
from pxl.workspace.files import DISK, Files, GitRevision, Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace

ABSENT, LINK = ".", "120000"  # Modes in git.
_UNREAD_RULES = (*ERROR_RULES, "unsupported", "unknown_type")  # Those that say that a part of a file was not read.
_MOST_LINES = 5000  # difflib's time grows with the square of this.


def compare_files(
    workspace: Workspace, old: Path, new: Path, sprite: str | None, images: ImageOptions
) -> Report[list[Difference]]:
    report, versions = Report(list[Difference]()), []
    for path in (old, new):
        try:
            versions.append(version := open_version(workspace, path, images))
        except PxlError as error:
            report.fail(error, path)
        else:
            report.findings += [finding for finding in version.asset.findings if finding.rule in _UNREAD_RULES]
            report.remarks += [remark for remark in version.asset.remarks if remark not in report.remarks]
    # With an error, what could not be read would pass for something removed.
    if not report.failed:
        try:
            report.data = compare(versions[0], versions[1], sprite)
        except PxlError as error:
            report.fail(error, new)
    return report


class Side(NamedTuple):
    label: str
    path: Path
    copy: Path  # Where git has put its content.
    blob: str  # Git's name for that content.
    mode: str


def compare_sides(workspace: Workspace, old: Side, new: Side, images: ImageOptions) -> Report[list[Difference] | None]:
    """Git stops at a driver that fails, so what cannot be read is only remarked on, and the data is None."""
    report = Report[list[Difference] | None](None)
    before, after = (_open(workspace, side, images, report.remarks) for side in (old, new))
    try:
        report.data = compare(before, after) if before and after else None
    except PxlError as error:
        report.remarks.append(Remark(f"cannot compare them: {error}"))
    return report


def _open(workspace: Workspace, side: Side, images: ImageOptions, remarks: list[Remark]) -> Version | None:
    if side.mode == ABSENT:
        return Version(Asset(side.path))
    if side.mode == LINK:
        remarks.append(Remark(f"the {side.label} version is a symbolic link"))
        return None
    try:
        # Its includes and its project are still found from its own place.
        content = {side.path: DISK.read(side.copy, limits.IMAGE_BYTES)}
        version = open_version(workspace.over(Unsaved(content, workspace.files)), side.path, images)
        if any(finding.rule in ("undefined_token", *ERROR_RULES) for finding in version.asset.findings):
            # The palette that it was drawn with may have changed or moved since.
            version = open_version(workspace.over(Unsaved(content, _files_of_its_time(side))), side.path, images)
        raise_first_error(version.asset.findings)
        return version
    except PxlError as error:
        cause = str(error).replace(str(side.copy), str(side.path))
        remarks.append(Remark(f"cannot read the {side.label} version: {cause}"))
        return None


def _files_of_its_time(side: Side) -> Files:
    """Those of the commit that brought this version, or else those of the working tree."""
    with suppress(PxlError):
        repository = Repository(side.path)
        commit = repository.first_commit_with(side.blob)
        if commit:
            return GitRevision(repository, commit)
    return DISK


def changed_lines(old: Side, new: Side) -> list[str]:
    """A source's own changes, so that the driver hides none: comments, and shapes that draw the same."""
    before = after = list[str]()
    if all(is_source(side.path) or side.mode in (ABSENT, LINK) for side in (old, new)):
        with suppress(PxlError):  # `compare_sides` tells of it.
            before, after = _lines(old), _lines(new)
    if before != after and min(len(before), len(after)) > _MOST_LINES:
        return ["(the text is long; git diff --no-ext-diff shows its changes)"]
    return [] if before == after else list(islice(difflib.unified_diff(before, after, lineterm=""), 2, None))


def _lines(side: Side) -> list[str]:
    text = "" if side.mode == ABSENT else DISK.text(side.copy)
    return text.removesuffix("\n").split("\n") if text else []
