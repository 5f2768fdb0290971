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


class Mended(NamedTuple):
    path: Path
    findings: Sequence[Finding]
    diff: Sequence[str]  # For source a unified diff, and for an image a line for each pixel.


def fix_findings(workspace: Workspace, findings: Iterable[Finding]) -> Report[list[Mended]]:
    """An output for each file in which any of these has a fix. A file that would lose something gets a remark."""
    report = Report(list[Mended]())
    by_target: dict[str, dict[object, Finding]] = {}
    for finding in findings:
        if finding.fix and workspace.files.is_file(finding.file):
            # A file that was reached by several names has each finding several times.
            by_target.setdefault(os.path.realpath(finding.file), {}).setdefault((finding.frame, finding.fix), finding)
    for distinct in by_target.values():
        own = list(distinct.values())
        path = Path(own[0].file)
        mend = _mend_source if own[0].span.source.text else _mend_image
        try:
            data, mended = mend(path, workspace.files.read(path, limits.IMAGE_BYTES), own)
        except PxlError as error:
            report.remarks.append(Remark("; ".join(filter(None, [error.message, error.suggestion])), file=str(path)))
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
        diff.append(f"@@ {finding.rule}{f', frame {number}' if len(frames) > 1 else ''}: {finding.fix.title} @@")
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
    old, edits, made = decode(data, path), list[tuple[int, int, str]](), []
    for finding in findings:
        assert finding.fix
        if any(span.source.text != old for span, _ in finding.fix.edits):
            raise _changed_since()
        own = [(span.start, span.end, text) for span, text in finding.fix.edits]
        # Of two fixes to one place, the second waits for another run.
        if not any(start <= last and first <= end for start, end, _ in own for first, last, _ in edits):
            edits += own
            made.append(finding)
    new = old
    for start, end, text in sorted(edits, reverse=True):
        new = new[:start] + text + new[end:]
    diff = unified_diff(old.split("\n"), new.split("\n"), json_path(path), json_path(path), lineterm="")
    return encoded_like(new, data), Mended(path, made, list(diff))


def _not_in_place(cause: str) -> PxlError:
    return PxlError(f"this file cannot be changed in place: {cause}", "change it in your editor")


def _changed_since() -> PxlError:
    return PxlError("this file has changed since it was checked", "check it again")
