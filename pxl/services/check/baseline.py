"""Telling which findings a project's baseline holds, although files are edited, moved and renamed."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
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

# These mark a whole figure or token, and are no worse for a pixel more.
_ABOUT_A_WHOLE = {"blank_frame", "frame_size", "missing_partner", "not_adjacent", "resampled", "solid_backdrop"}
# Accepting these would hide every later change of the same art, and the build would go on using what is stale.
_NEVER_ACCEPTED = {*ERROR_RULES, "stale_source", "stale_touchup"}
_FIRST_WORD = re.compile(r"[\w#-]+")


class _Content(NamedTuple):
    digest: str
    shape: str
    corner: Point = (0, 0)
    mirrored: str = "0"  # The digest of its mirror image.
    right: int = 0  # The last column of the art.


_BLANK = _Content("0", "0")


class Baseline:
    """One project's. Raises PxlError if its file cannot be read at all."""

    def __init__(self, root: Path, files: Files) -> None:
        self.root, self._files = root, files
        self.entries, self.damage = read_baseline(root, files)
        self.used: dict[Entry, str] = {}  # Each entry that holds a finding, and the file in which that is now.
        self._content = cache(lambda path: _content_of(Path(path), files))
        self._is_file = cache(lambda name: files.is_file(root / name))
        self._alike: dict[tuple[str, str], list[Entry]] = {}  # By rule and subject. Version 1 has no subject to go by.
        for entry in self.entries:
            self._alike.setdefault((entry.rule, entry.subject if entry.shape else ""), []).append(entry)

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
            name, pixels = self.name_of(finding.file), tuple(sorted(_own_pixels(finding)))
            content = self._content(finding.file)
            entries.append(Entry(name, finding.rule, pixels, subject, content.digest, content.shape, content.corner))
        return entries

    def held(self, findings: Sequence[Finding]) -> list[bool]:
        """Whether each is accepted. A file's own entries come first, so that no other file can take them."""
        alike = [
            [*self._alike.get((finding.rule, subject), ()), *self._alike.get((finding.rule, ""), ())]
            for finding, subject in zip(findings, _subjects(findings))
        ]
        is_held = [False] * len(findings)
        for may_hold in (self._is_own, self._is_of_same_art, self._is_of_missing_file, self._is_of_original):
            for index, finding in enumerate(findings):
                if alike[index] and not is_held[index]:
                    name, content = self.name_of(finding.file), self._content(finding.file)
                    entries = [entry for entry in alike[index] if may_hold(entry, name, content)]
                    chosen = self._covering(finding, entries, content)
                    if may_hold != self._is_of_original:  # The original still needs its line.
                        self.used |= dict.fromkeys(chosen, name)
                    is_held[index] = bool(chosen)
        return is_held

    # Each of these says whether an entry may stand for a finding in the file of this name and content.

    def _is_own(self, entry: Entry, name: str, content: _Content) -> bool:
        return entry.path == name

    def _is_of_same_art(self, entry: Entry, name: str, content: _Content) -> bool:
        """The art was moved or renamed, and perhaps mirrored. A copy, whose original is still there, is new."""
        if entry.content not in (content.digest, content.mirrored):
            return False
        if not self._is_file(entry.path):
            return self.used.get(entry, name) == name
        # Frames may have been numbered anew. But one blank frame is like any other.
        return entry.content not in (_BLANK.digest, self._content(str(self.root / entry.path)).digest)

    def _is_of_missing_file(self, entry: Entry, name: str, content: _Content) -> bool:
        """The file was both moved and edited. It must have kept its name or its silhouette."""
        is_like = basename(entry.path) == basename(name) or (bool(entry.pixels) and entry.shape == content.shape)
        return is_like and self.used.get(entry, name) == name and not self._is_file(entry.path)

    def _is_of_original(self, entry: Entry, name: str, content: _Content) -> bool:
        """The image is the entry's in other colours."""
        if entry.shape not in ("", content.shape) or Path(name).suffix.lower() not in IMAGE_SUFFIXES:
            return False
        from pxl.labels.swaps import swap_colors

        original = self.root / entry.path
        if self._content(str(original)).shape != content.shape:
            # The original has been redrawn, and this image still has the shape that was accepted.
            return bool(entry.shape and entry.pixels) and self._is_file(entry.path)
        with suppress(PxlError):
            return bool(swap_colors(self._files.picture(original).frames, self._files.picture(self.root / name).frames))
        return False

    def _covering(self, finding: Finding, entries: list[Entry], content: _Content) -> list[Entry]:
        """The entries that between them hold every pixel of the finding, or none. So one more pixel makes it new."""
        pixels, chosen = set(_own_pixels(finding)), []
        if not pixels:
            # A line of version 1 does not say which finding of its rule it is, so it holds just one.
            return [entry for entry in entries if not entry.pixels and (entry.shape or entry not in self.used)][:1]
        for entry in entries:
            if entry.box and entry.content in (content.digest, content.mirrored):
                return [entry]
            shared = pixels.intersection(_pixels_now(entry, content))
            if shared:
                pixels -= shared
                chosen.append(entry)
        return [] if pixels else chosen


def _pixels_now(entry: Entry, content: _Content) -> Sequence[Point]:
    """An entry's pixels move with its art, if that was only shifted or mirrored."""
    left, top = entry.corner
    down = content.corner[1] - top
    if entry.content == content.digest:
        return [(content.corner[0] + x - left, y + down) for x, y in entry.pixels]
    if entry.content == content.mirrored:
        return [(content.right - (x - left), y + down) for x, y in entry.pixels]
    return entry.pixels


def _own_pixels(finding: Finding) -> Sequence[Point]:
    return () if finding.rule in _ABOUT_A_WHOLE else finding.pixels


def _subjects(findings: Iterable[Finding]) -> list[str]:
    """A digest of what each is about. The wording is left out, as it may change, and so is an image's name."""
    subjects, seen = [], Counter[object]()
    for finding in findings:
        source, start, end = finding.span
        facts = [*finding.about, finding.frame or 0]
        if source.text:
            facts.append(finding.sprite or "")
        if not _own_pixels(finding):
            # In source, this is the key or name that it points at. On a sheet, it is the number of the cell.
            word = _FIRST_WORD.search(source.text, start, end)
            facts.append(word[0] if word else (finding.sprite or "").removeprefix(Path(finding.file).stem))
            key = (finding.file, finding.rule, *facts)
            seen[key] += 1
            facts.append(seen[key])  # Only their number tells the rest apart.
        subjects.append(_digest(" ".join(map(str, facts)).encode(errors="replace"))[:6])
    return subjects


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:10]


def _content_of(path: Path, files: Files) -> _Content:
    """An image is known by its pixels, wherever they lie on the canvas and however they are encoded."""
    try:
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            digest = _digest(files.text(path).encode(errors="replace"))
            return _Content(digest, digest[:6], mirrored=digest)
        frames = files.picture(path).frames
    except PxlError:
        return _BLANK
    figure = union(Mask.of(frame[..., 3] > 0) for frame in frames)
    if not figure:
        return _BLANK
    box = figure.box
    pixels = b"".join(frame[box.slices].tobytes() for frame in frames)
    mirrored = b"".join(frame[box.slices][:, ::-1].tobytes() for frame in frames)
    shape = _digest(b"%d %b" % (box.width, figure.bits.tobytes()))[:6]
    digests = [_digest(b"%d %b" % (box.width, data)) for data in (pixels, mirrored)]
    return _Content(digests[0], shape, (box.left, box.top), digests[1], box.right - 1)


def project_of(finding: Finding, workspace: Workspace) -> Path | None:
    """The root of the project whose baseline could hold it. None holds an error."""
    if finding.rule in _NEVER_ACCEPTED or not workspace.files.is_file(finding.file):
        return None
    return workspace.config(Path(finding.file)).root


def by_project(findings: Iterable[Finding], workspace: Workspace) -> dict[Path, list[Finding]]:
    groups: dict[Path, list[Finding]] = {}
    for finding in findings:
        root = project_of(finding, workspace)
        if root:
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
