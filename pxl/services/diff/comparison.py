"""`pxl diff`: comparing two files, or the two versions of one that git hands to a diff driver."""

import difflib
from contextlib import suppress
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

ABSENT, LINK = ".", "120000"  # The modes that git gives for a missing file and for a symbolic link.
_UNREAD_RULES = (*ERROR_RULES, "unsupported", "unknown_type")  # These mean that part of a file was not read.
_MOST_LINES = 5000  # difflib's time grows with the square of this.


def compare_files(
    workspace: Workspace, old: Path, new: Path, sprite: str | None, images: ImageOptions
) -> Report[list[Difference]]:
    report = Report(list[Difference]())
    versions = []
    for path in (old, new):
        with report.catching(path):
            version = open_version(workspace, path, images)
            versions.append(version)
            report.findings += [finding for finding in version.asset.findings if finding.rule in _UNREAD_RULES]
            report.remarks += [remark for remark in version.asset.remarks if remark not in report.remarks]
    # After an error nothing is compared, because the part that could not be read would seem to have been removed.
    if not report.failed:
        before, after = versions
        with report.catching(new):
            report.data = compare(before, after, sprite)
    return report


class Side(NamedTuple):
    """One version of a file, as git hands it to a diff driver."""

    label: str  # What messages call this version.
    path: Path
    copy: Path  # Where git has put its content.
    blob: str  # Git's name for that content.
    mode: str


def compare_sides(workspace: Workspace, old: Side, new: Side, images: ImageOptions) -> Report[list[Difference] | None]:
    """Compare two versions. An unreadable one gives a remark and no data, because an error would stop git's diff."""
    report = Report[list[Difference] | None](None)
    before = _open(workspace, old, images, report.remarks)
    after = _open(workspace, new, images, report.remarks)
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
        # Read git's copy as if it lay at the file's own path, so that its includes and its project are found.
        content = {side.path: DISK.read(side.copy, limits.IMAGE_BYTES)}
        version = open_version(workspace.with_files(Unsaved(content, workspace.files)), side.path, images)
        if any(finding.rule in ("undefined_token", *ERROR_RULES) for finding in version.asset.findings):
            # Its palette may have changed or moved since, so try again among the files of its own commit.
            version = open_version(workspace.with_files(Unsaved(content, _files_of_its_time(side))), side.path, images)
        raise_first_error(version.asset.findings)
        return version
    except PxlError as error:
        cause = str(error).replace(str(side.copy), str(side.path))
        remarks.append(Remark(f"cannot read the {side.label} version: {cause}"))
        return None


def _files_of_its_time(side: Side) -> Files:
    """Return the files of the commit that brought this version, or else those of the working tree."""
    with suppress(PxlError):
        repository = Repository(side.path)
        commit = repository.first_commit_with(side.blob)
        if commit:
            return GitRevision(repository, commit)
    return DISK


def changed_lines(old: Side, new: Side) -> list[str]:
    """Return a text diff of a source, so that the driver also shows changes that draw the same, such as comments."""
    existing_files = [side.path for side in (old, new) if side.mode not in (ABSENT, LINK)]
    if not all(map(is_source, existing_files)):
        return []
    try:
        before, after = _lines(old), _lines(new)
    except PxlError:  # `compare_sides` reports the error.
        return []
    if before == after:
        return []
    if min(len(before), len(after)) > _MOST_LINES:
        return ["(the text is long; git diff --no-ext-diff shows its changes)"]
    _old_header, _new_header, *hunks = difflib.unified_diff(before, after, lineterm="")
    return hunks


def _lines(side: Side) -> list[str]:
    text = "" if side.mode == ABSENT else DISK.text(side.copy)
    return text.removesuffix("\n").split("\n") if text else []
