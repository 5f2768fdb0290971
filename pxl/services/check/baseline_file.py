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
_VERSION = re.compile(r"# pxl baseline (?P<number>[0-9]{1,9})")
_POINT = r"-?[0-9]{1,9},-?[0-9]{1,9}"
# A line is "PATH: RULE at X,Y X,Y [SUBJECT CONTENT SHAPE X,Y]", or has "within" two corners and a mask at its end.
_LINE = re.compile(
    rf"(?P<path>\S(?:.*\S)?): +(?P<rule>\w+)(?: +at(?P<pixels>(?: +{_POINT})+)| +within +(?P<box>{_POINT} +{_POINT}))?"
    rf" +\[(?P<subject>[0-9a-f]+) (?P<content>[0-9a-f]+)(?: (?P<shape>[0-9a-f]+))? (?P<corner>{_POINT})"
    r"(?: (?P<mask>[\w+/=]+))?\]"
)
_MOST_LISTED = 48  # A finding with more pixels than this is written as a box and a compressed mask.
# In a path, these are percent-encoded: "%", control characters, bytes that are not UTF-8, and a leading "#" or space.
_ESCAPED = re.compile(r"[%\x00-\x1f\x7f\udc80-\udcff]|^[#\s]")
_MERGE_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")


class Entry(NamedTuple):
    path: str  # From the project's root, with forward slashes.
    rule: str
    pixels: tuple[Point, ...]
    subject: str  # A digest of the colours and names that the finding is about.
    content: str  # A digest of the file's art, by which the file is recognised if it is renamed.
    shape: str  # A digest of the art's silhouette. It is empty in version 1, where `subject` hashed the message.
    corner: Point  # Where that art begins on its canvas.
    box: tuple[Point, ...] = ()  # Version 1 stored only two corners of a box if a finding had very many pixels.

    @property
    def is_version_1(self) -> bool:
        return not self.shape

    def __str__(self) -> str:
        path = _ESCAPED.sub(lambda match: quote(match[0], errors="surrogateescape"), self.path)
        pixel_bounds, mask_text = self.box, ""
        if len(self.pixels) > _MOST_LISTED:
            mask = Mask.of_points(self.pixels)
            pixel_bounds = ((mask.box.left, mask.box.top), (mask.box.right - 1, mask.box.bottom - 1))  # Inclusive.
            mask_text = b64encode(zlib.compress(np.packbits(mask.bits).tobytes())).decode()
        where = ""
        if pixel_bounds:
            where = f" within {_text(pixel_bounds)}"
        elif self.pixels:
            where = f" at {_text(self.pixels)}"
        art_position = _text([self.corner])
        fields = filter(None, [self.subject, self.content, self.shape, art_position, mask_text])
        return f"{path}: {self.rule}{where} [{' '.join(fields)}]"


def _entry(line: str) -> Entry:
    """Parse one line. Raises ValueError or zlib.error if it is damaged."""
    match = _LINE.fullmatch(line)
    if not match:
        raise ValueError
    pixels, box = _points(match["pixels"]), _points(match["box"])
    if match["mask"]:
        pixels = _unpacked_mask(match["mask"], box)
        box = ()  # The entry has its pixels, so it needs no box.
    [corner] = _points(match["corner"])
    shape = match["shape"] or ""
    return Entry(_path(match), match["rule"], pixels, match["subject"], match["content"], shape, corner, box)


def _unpacked_mask(text: str, corners: tuple[Point, ...]) -> tuple[Point, ...]:
    (left, top), (right, bottom) = corners
    box = Box(left, top, right + 1, bottom + 1)
    if box.is_empty or max(box.width, box.height) > limits.IMAGE_SIDE:
        raise ValueError
    bit_count = box.width * box.height
    most_bytes = bit_count // 8 + 1  # A damaged line must not expand without limit.
    data = zlib.decompressobj().decompress(b64decode(text), max_length=most_bytes)
    padded_bits = np.unpackbits(np.frombuffer(data, np.uint8))
    bits = padded_bits[:bit_count].reshape(box.height, box.width)
    return tuple(sorted(Mask.of(bits > 0, left, top).points(most=PIXELS_LISTED)))


def _text(points: Iterable[Point]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


def _points(text: str | None) -> tuple[Point, ...]:
    pairs = [point.split(",") for point in (text or "").split()]
    return tuple((int(x), int(y)) for x, y in pairs)


def baseline_text(entries: Iterable[Entry], earlier: str = "") -> str:
    """Return the baseline's text. Each comment in the `earlier` text stays above the entries of the same file."""
    comments = _comments_by_file(earlier)
    lines = []
    for entry in sorted(set(entries)):
        lines += comments.pop(entry.path, [])
        lines.append(str(entry))
    for leftover in comments.values():
        lines += leftover
    return _HEADER + "".join(f"{line}\n" for line in lines)


def _comments_by_file(text: str) -> dict[str, list[str]]:
    """Return the user's comments, by the file of the entry that follows them. Those at the end come under ""."""
    comments: dict[str, list[str]] = {}
    pending: list[str] = []
    for line in map(str.strip, text.split("\n")):
        is_header = line in _HEADER.splitlines() or _VERSION.fullmatch(line)
        if line.startswith("#") and not is_header:
            pending.append(line)
        elif match := _LINE.fullmatch(line):
            if pending:
                comments.setdefault(_path(match), []).extend(pending)
            pending = []
    return comments | {"": pending}


def _path(line: re.Match[str]) -> str:
    return unquote(line["path"], errors="surrogateescape")


def read_baseline(root: Path, files: Files) -> tuple[list[Entry], Finding | None]:
    """Return the entries, and one finding about any damaged lines. Raises PxlError if the whole file is unreadable."""
    path = root / BASELINE_NAME
    if not files.is_file(path):
        return [], None
    source = Source(str(path), files.text(path))
    entries, damaged = [], []
    for start, written in zip(source.line_starts, source.text.split("\n")):
        line = written.strip()
        span = Span(source, start, start + len(written))
        version = _VERSION.fullmatch(line)
        if version and int(version["number"]) > VERSION:
            message = f"this baseline is of version {version['number']}, and this pxl reads version {VERSION}"
            raise PxlError(message, "upgrade pxl", rule="unreadable_file", span=span)
        if not line or line.startswith("#"):
            continue
        try:
            entries.append(_entry(line))
        except (ValueError, zlib.error):
            damaged.append(span)
    return entries, (_damage_finding(damaged) if damaged else None)


def _damage_finding(lines: list[Span]) -> Finding:
    for span in lines:
        if span.source.text.startswith(_MERGE_MARKS, span.start):
            advice = "delete the marks and keep the lines of both sides"
            return Finding("unreadable_file", span, "this baseline holds the marks of a merge conflict", advice)
    message = f"{counted(len(lines), 'line')} of this baseline cannot be read"
    return Finding("unreadable_file", lines[0], message, "restore the file from git, or delete what is damaged")
