"""The text of `pxl-baseline.txt`: a line for each finding that a project has accepted."""

import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np

from pxl import limits
from pxl.diagnostics import Finding, Point, PxlError, Source, Span, counted
from pxl.geometry.mask import Box, Mask
from pxl.rules.sketch import PIXELS_LISTED
from pxl.workspace.files import Files

BASELINE_NAME = "pxl-baseline.txt"
VERSION = 2

_HEADER = f"""# pxl baseline {VERSION}
# Findings that are accepted. `pxl validate --accept` adds lines; delete one to see its finding again.
"""
_VERSION = re.compile(r"# pxl baseline ([0-9]{1,9})")
_POINT = r"-?[0-9]{1,9},-?[0-9]{1,9}"
_LINE = re.compile(
    rf"(?P<path>\S(?:.*\S)?): +(?P<rule>\w+)(?: +at(?P<pixels>(?: +{_POINT})+)| +within +(?P<box>{_POINT} +{_POINT}))?"
    rf" +\[(?P<subject>[0-9a-f]+) (?P<content>[0-9a-f]+)(?: (?P<shape>[0-9a-f]+))? (?P<corner>{_POINT})"
    r"(?: (?P<mask>[\w+/=]+))?\]"
)
_MOST_LISTED = 48  # More pixels are written as their box, and a compressed mask of it.
_ESCAPED = re.compile(r"[%\x00-\x1f\x7f\udc80-\udcff]|^[#\s]")
_MERGE_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


class Entry(NamedTuple):
    path: str  # From the project's root, with forward slashes.
    rule: str
    pixels: tuple[Point, ...]
    subject: str  # A digest of the colours and names that the finding is about.
    content: str  # A digest of the file's art, by which it is known under another name.
    shape: str  # A digest of its silhouette. It is empty in a line of version 1, whose subject came from wording.
    corner: Point  # Where that art begins on its canvas.
    box: tuple[Point, ...] = ()  # In place of very many pixels, version 1 had only two corners of their box.

    def __str__(self) -> str:
        path = _ESCAPED.sub(lambda match: quote(match[0], errors="surrogateescape"), self.path)
        box, mask = self.box, ""
        if len(self.pixels) > _MOST_LISTED:
            shape = Mask.of_points(self.pixels)
            box = ((shape.box.left, shape.box.top), (shape.box.right - 1, shape.box.bottom - 1))
            mask = b64encode(zlib.compress(np.packbits(shape.bits).tobytes())).decode()
        where = f" within {_text(box)}" if box else f" at {_text(self.pixels)}" if self.pixels else ""
        fields = filter(None, [self.subject, self.content, self.shape, _text([self.corner]), mask])
        return f"{path}: {self.rule}{where} [{' '.join(fields)}]"


def _entry(line: re.Match[str]) -> Entry:
    """Raises ValueError or zlib.error if its mask is damaged."""
    pixels, box, corner = (_points(line[key]) for key in ("pixels", "box", "corner"))
    if line["mask"]:
        (left, top), (right, bottom) = box
        area = Box(left, top, right + 1, bottom + 1)
        if area.is_empty or max(area.width, area.height) > limits.IMAGE_SIDE:
            raise ValueError
        count = area.width * area.height
        data = zlib.decompressobj().decompress(b64decode(line["mask"]), count // 8 + 1)
        bits = np.unpackbits(np.frombuffer(data, np.uint8))[:count].reshape(area.height, area.width)
        pixels, box = tuple(sorted(Mask.of(bits > 0, left, top).points(PIXELS_LISTED))), ()
    return Entry(
        _path(line), line["rule"], pixels, line["subject"], line["content"], line["shape"] or "", corner[0], box
    )


def _text(points: Iterable[Point]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


def _points(text: str | None) -> tuple[Point, ...]:
    return tuple((int(x), int(y)) for x, y in (point.split(",") for point in (text or "").split()))


def baseline_text(entries: Iterable[Entry], earlier: str = "") -> str:
    """The comments that someone wrote into the `earlier` text stay above the lines of their file."""
    notes, lines = _notes(earlier), []
    for entry in sorted(set(entries)):
        lines += [*notes.pop(entry.path, ()), str(entry)]
    lines += [note for rest in notes.values() for note in rest]
    return _HEADER + "".join(f"{line}\n" for line in lines)


def _notes(text: str) -> dict[str, list[str]]:
    notes: dict[str, list[str]] = {}
    waiting: list[str] = []
    for line in map(str.strip, text.split("\n")):
        if line.startswith("#") and line not in _HEADER.splitlines() and not _VERSION.fullmatch(line):
            waiting.append(line)
        elif waiting and (found := _LINE.fullmatch(line)):
            notes.setdefault(_path(found), []).extend(waiting)
            waiting = []
    return notes | {"": waiting}


def _path(line: re.Match[str]) -> str:
    return unquote(line["path"], errors="surrogateescape")


def read_baseline(root: Path, files: Files) -> tuple[list[Entry], Finding | None]:
    """The lines that can be read, in any order, and one finding about the rest. Raises PxlError if none can be."""
    path = root / BASELINE_NAME
    if not files.is_file(path):
        return [], None
    source = Source(str(path), files.text(path))
    entries, damaged = [], []
    for start, written in zip(source.line_starts, source.text.split("\n")):
        line, span = written.strip(), Span(source, start, start + len(written))
        if (version := _VERSION.fullmatch(line)) and int(version[1]) > VERSION:
            message = f"this baseline is of version {version[1]}, and this pxl reads version {VERSION}"
            raise PxlError(message, "upgrade pxl", rule="unreadable_file", span=span)
        if not line or line.startswith("#"):
            continue
        try:
            found = _LINE.fullmatch(line)
            if not found:
                raise ValueError
            entries.append(_entry(found))
        except (ValueError, zlib.error):
            damaged.append(span)
    return entries, _damage(damaged) if damaged else None


def _damage(lines: list[Span]) -> Finding:
    for span in lines:
        if span.source.text.startswith(_MERGE_MARKS, span.start):
            advice = "delete the marks and keep the lines of both sides"
            return Finding("unreadable_file", span, "this baseline holds the marks of a merge conflict", advice)
    message = f"{counted(len(lines), 'line')} of this baseline cannot be read"
    return Finding("unreadable_file", lines[0], message, "restore the file from git, or delete what is damaged")
