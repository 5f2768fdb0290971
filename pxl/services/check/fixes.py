"""Making the safe fixes that findings carry."""

import os
from collections.abc import Iterable, Sequence
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from pxl import limits
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding, PxlError, Remark, json_path, xy
from pxl.formats.files import decode, encoded_like
from pxl.formats.images import decode_image, repaint_image
from pxl.formats.picture import CannotRepaint
from pxl.services.report import Output, Report
from pxl.workspace.workspace import Workspace

_Edit = tuple[int, int, str]  # The start and end of some text, and what replaces it.


class Mended(NamedTuple):
    path: Path
    findings: Sequence[Finding]
    diff: Sequence[str]  # For source a unified diff, and for an image a line for each pixel.


def fix_findings(workspace: Workspace, findings: Iterable[Finding]) -> Report[list[Mended]]:
    """Return an output for each file that has fixes. A file that cannot be fixed safely gets a remark instead."""
    report: Report[list[Mended]] = Report([])
    by_real_path: dict[str, dict[object, Finding]] = {}
    for finding in findings:
        if finding.fix and workspace.files.is_file(finding.file):
            # Symbolic links may give a file several paths, and each path repeats its findings.
            by_fix = by_real_path.setdefault(os.path.realpath(finding.file), {})
            if (finding.frame, finding.fix) not in by_fix:
                by_fix[finding.frame, finding.fix] = finding
    for by_fix in by_real_path.values():
        file_findings = list(by_fix.values())
        path = Path(file_findings[0].file)
        is_source_file = bool(file_findings[0].span.source.text)  # The spans of an image have no text.
        mend = _mend_source if is_source_file else _mend_image
        try:
            data, mended = mend(path, workspace.files.read(path, limits.IMAGE_BYTES), file_findings)
        except PxlError as error:
            text = "; ".join(part for part in (error.message, error.suggestion) if part)
            report.remarks.append(Remark(text, file=str(path)))
            continue
        report.data.append(mended)
        report.outputs.append(Output(path, data, "its fixes", replaces_source=True))
    return report


def _mend_image(path: Path, data: bytes, findings: list[Finding]) -> tuple[bytes, Mended]:
    picture = decode_image(data, path)
    if picture.metadata.layers:
        raise _not_in_place("only you can tell which layer to mend")
    frames = [frame.copy() for frame in picture.frames]
    height, width = frames[0].shape[:2]
    diff = [f"--- {json_path(path)}", f"+++ {json_path(path)}"]
    for finding in findings:
        assert finding.fix
        number = finding.frame or 0
        heading = f"{finding.rule}, frame {number}" if len(frames) > 1 else finding.rule
        diff.append(f"@@ {heading}: {finding.fix.title} @@")
        for x, y, color in finding.fix.pixels:
            if number >= len(frames) or x >= width or y >= height:
                raise _changed_since()
            red, green, blue, alpha = frames[number][y, x].tolist()
            diff.append(f"{xy((x, y))} {to_hex((red, green, blue, alpha))} -> {to_hex(color)}")
            frames[number][y, x] = color
    try:
        return repaint_image(picture, frames), Mended(path, findings, diff)
    except CannotRepaint as error:
        raise _not_in_place(str(error)) from None


def _mend_source(path: Path, data: bytes, findings: list[Finding]) -> tuple[bytes, Mended]:
    old = decode(data, path)
    edits: list[_Edit] = []
    applied = []
    for finding in findings:
        assert finding.fix
        if any(span.source.text != old for span, _ in finding.fix.edits):
            raise _changed_since()
        new_edits = [(span.start, span.end, text) for span, text in finding.fix.edits]
        # If two fixes touch the same text, the second waits for another run.
        if not any(_touches(edit, edits) for edit in new_edits):
            edits += new_edits
            applied.append(finding)
    new = old
    for start, end, text in sorted(edits, reverse=True):
        new = new[:start] + text + new[end:]
    diff = unified_diff(old.split("\n"), new.split("\n"), json_path(path), json_path(path), lineterm="")
    return encoded_like(new, data), Mended(path, applied, list(diff))


def _touches(edit: _Edit, others: Iterable[_Edit]) -> bool:
    start, end, _ = edit
    return any(start <= other_end and other_start <= end for other_start, other_end, _ in others)


def _not_in_place(cause: str) -> PxlError:
    return PxlError(f"this file cannot be changed in place: {cause}", "change it in your editor")


def _changed_since() -> PxlError:
    return PxlError("this file has changed since it was checked", "check it again")
