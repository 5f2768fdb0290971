"""Telling which findings a project's baseline holds, although files are edited, moved and renamed."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from posixpath import basename
from typing import NamedTuple
from unicodedata import normalize

from pxl.diagnostics import ERROR_RULES, Finding, Point, PxlError, Span, json_path
from pxl.formats.files import decode, encoded_like
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.geometry.mask import Mask, union
from pxl.services.check.baseline_file import BASELINE_NAME, Entry, baseline_text, read_baseline
from pxl.workspace.files import Files
from pxl.workspace.workspace import Workspace

_MOST_PIXELS = 48  # A finding with more is about the picture as a whole.
# These mark a whole figure or token, and are no worse for a pixel more.
_ABOUT_A_WHOLE = {"blank_frame", "frame_size", "missing_partner", "not_adjacent", "resampled", "solid_backdrop"}
_NAMES = re.compile(r'"[^"]*"|#[0-9a-f]{6,8}\b')
_NAMES_AND_NUMBERS = re.compile(rf"{_NAMES.pattern}|[0-9]+")


class _Content(NamedTuple):
    digest: str
    corner: Point = (0, 0)


_BLANK = _Content("0")


class Baseline:
    """One project's. Raises PxlError if its file cannot be read at all."""

    def __init__(self, root: Path, files: Files) -> None:
        self.root, self._files = root, files
        self.entries, self.damage = read_baseline(root, files)
        self.used: dict[Entry, str] = {}  # Each entry that holds a finding, and the file in which that is now.
        self._content = cache(lambda path: _content_of(Path(path), files))
        self._is_file = cache(lambda name: files.is_file(root / name))
        self._alike: dict[tuple[str, str], list[Entry]] = {}
        for entry in self.entries:
            self._alike.setdefault((entry.rule, entry.subject), []).append(entry)

    def encoded(self, entries: Iterable[Entry]) -> bytes:
        """Its file with these entries, and with the comments, encoding and line ends that it has."""
        path = self.root / BASELINE_NAME
        old = self._files.read(path) if self._files.is_file(path) else b""
        return encoded_like(baseline_text(entries, decode(old, path)), old)

    def name_of(self, path: str | Path) -> str:
        return normalize("NFC", json_path(os.path.relpath(path, self.root)))

    def entries_for(self, findings: Sequence[Finding]) -> list[Entry]:
        entries = []
        for finding, subject in zip(findings, _subjects(findings)):
            name, pixels, box = self.name_of(finding.file), finding.pixels, tuple[Point, ...]()
            if len(pixels) > _MOST_PIXELS or (pixels and finding.rule in _ABOUT_A_WHOLE):
                xs, ys = zip(*pixels)
                pixels, box = (), ((min(xs), min(ys)), (max(xs), max(ys)))
            content = self._content(finding.file)
            entries.append(Entry(name, finding.rule, tuple(sorted(pixels)), box, subject, *content))
        return entries

    def held(self, findings: Sequence[Finding]) -> list[bool]:
        """Whether each is accepted. A file's own entries come first, so that no other file can take them."""
        alike = [self._alike.get((one.rule, subject), []) for one, subject in zip(findings, _subjects(findings))]
        is_held = [False] * len(findings)
        for choose in (self._own, self._of_same_art, self._of_missing_files):
            for index, finding in enumerate(findings):
                if alike[index] and not is_held[index]:
                    name = self.name_of(finding.file)
                    chosen = _covering(finding, choose(finding, name, alike[index]))
                    self.used |= dict.fromkeys(chosen, name)
                    is_held[index] = bool(chosen)
        return is_held

    # Each of these gives entries that may stand for a finding, with how far their art has moved on its canvas.

    def _own(self, finding: Finding, name: str, entries: list[Entry]) -> dict[Entry, Point]:
        return {entry: (0, 0) for entry in entries if entry.path == name}

    def _of_same_art(self, finding: Finding, name: str, entries: list[Entry]) -> dict[Entry, Point]:
        """The art was moved, renamed, or shifted on its canvas. A copy, whose original is still there, is new."""
        digest, (x, y) = self._content(finding.file)
        return {
            entry: (x - entry.corner[0], y - entry.corner[1])
            for entry in entries
            if entry.content == digest and (entry.path == name or self._has_left(entry, name))
        }

    def _has_left(self, entry: Entry, name: str) -> bool:
        if self._is_missing(entry):
            return self.used.get(entry, name) == name
        # Frames may have been numbered anew. But one blank frame is like any other.
        return entry.content not in (_BLANK.digest, self._content(str(self.root / entry.path)).digest)

    def _of_missing_files(self, finding: Finding, name: str, entries: list[Entry]) -> dict[Entry, Point]:
        """The file was both moved and edited. With no pixels to go by, it must have kept its name."""
        return {
            entry: (0, 0)
            for entry in entries
            if (entry.pixels or basename(entry.path) == basename(name))
            and self.used.get(entry, name) == name
            and self._is_missing(entry)
        }

    def _is_missing(self, entry: Entry) -> bool:
        return not self._is_file(entry.path)


def _covering(finding: Finding, moves: dict[Entry, Point]) -> list[Entry]:
    """The entries that between them hold every pixel of the finding, or none. So one more pixel makes it new."""
    if not finding.pixels:
        return [entry for entry in moves if not (entry.pixels or entry.box)][:1]
    pixels, chosen = set(finding.pixels), []
    for entry, (dx, dy) in moves.items():
        if entry.box and (len(finding.pixels) > _MOST_PIXELS // 2 or finding.rule in _ABOUT_A_WHOLE):
            (left, top), (right, bottom) = entry.box
            inside = sum(left <= x - dx <= right and top <= y - dy <= bottom for x, y in finding.pixels)
            if 2 * inside > len(finding.pixels):
                return [entry]
        if shared := pixels.intersection((x + dx, y + dy) for x, y in entry.pixels):
            pixels -= shared
            chosen.append(entry)
    return [] if pixels else chosen


def _subjects(findings: Iterable[Finding]) -> list[str]:
    """What each is about. The wording is left out, as it may change, and so is an image's name."""
    subjects, seen = [], Counter[object]()
    for finding in findings:
        is_source = bool(finding.span.source.text)
        message = finding.message if is_source else finding.message.replace(f'sprite "{finding.sprite}"', "")
        facts: list[object] = (_NAMES if finding.pixels else _NAMES_AND_NUMBERS).findall(message)
        facts += [finding.frame or 0, finding.sprite if is_source else ""]
        if not finding.pixels:  # Only their number tells such findings apart.
            seen[key := (finding.file, finding.rule, *facts)] += 1
            facts.append(seen[key])
        subjects.append(_digest(" ".join(map(str, facts)).encode(errors="replace"))[:6])
    return subjects


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:10]


def _content_of(path: Path, files: Files) -> _Content:
    """An image is known by its pixels, wherever they lie on the canvas and however they are encoded."""
    try:
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            return _Content(_digest(files.text(path).encode(errors="replace")))
        frames = files.picture(path).frames
    except PxlError:
        return _BLANK
    if not (figure := union(Mask.of(frame[..., 3] > 0) for frame in frames)):
        return _BLANK
    box = figure.box
    pixels = b"".join(frame[box.slices].tobytes() for frame in frames)
    return _Content(_digest(b"%d %b" % (box.width, pixels)), (box.left, box.top))


def project_of(finding: Finding, workspace: Workspace) -> Path | None:
    """The root of the project whose baseline could hold it. None holds an error."""
    if finding.rule in ERROR_RULES or not workspace.files.is_file(finding.file):
        return None
    return workspace.config(Path(finding.file)).root


def by_project(findings: Iterable[Finding], workspace: Workspace) -> dict[Path, list[Finding]]:
    groups: dict[Path, list[Finding]] = {}
    for finding in findings:
        if root := project_of(finding, workspace):
            groups.setdefault(root, []).append(finding)
    return groups


def split_accepted(
    findings: Sequence[Finding], workspace: Workspace, roots: Iterable[Path] = ()
) -> tuple[list[Finding], list[Finding]]:
    """The findings to report, and those that are accepted. The baselines of `roots` are read even if not needed."""
    damage, accepted = [], []
    for root, own in ({root: list[Finding]() for root in roots} | by_project(findings, workspace)).items():
        try:
            baseline = Baseline(root, workspace.files)
        except PxlError as error:
            damage.append(error.finding(Span.of_file(root / BASELINE_NAME)))
            continue
        damage += [baseline.damage] if baseline.damage else []
        if baseline.entries:
            accepted += [finding for finding, is_held in zip(own, baseline.held(own)) if is_held]
    hidden = set(map(id, accepted))
    return [*damage, *(finding for finding in findings if id(finding) not in hidden)], accepted
