"""Telling which findings a project's baseline accepts, even after files are edited, moved and renamed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import product
from pathlib import Path
from posixpath import basename
from typing import NamedTuple
from unicodedata import normalize

from pxl.diagnostics import ERROR_RULES, Finding, Point, PxlError, Span, json_path
from pxl.formats.files import decode, encoded_like
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.geometry.mask import Mask, union
from pxl.services.check.baseline_file import BASELINE_NAME, Entry, baseline_text, read_baseline
from pxl.workspace.discovery import path_from
from pxl.workspace.files import Files
from pxl.workspace.workspace import Workspace

# These rules mark a whole figure or token, so their findings stay accepted when the marked pixels change.
_ABOUT_A_WHOLE = {"blank_frame", "frame_size", "missing_partner", "not_adjacent", "resampled", "solid_backdrop"}
# Accepting these would hide every later change of the same art, and the build would go on using what is stale.
_NEVER_ACCEPTED = {*ERROR_RULES, "stale_source", "stale_touchup"}
_SHORT_DIGEST = 6  # The number of hex digits that a baseline keeps of a subject and of a shape.
_NOT_IN_VERSION_1 = ""  # An entry of version 1 is indexed with this as its subject and as its shape.
_FIRST_WORD = re.compile(r"[\w#-]+")


class _Content(NamedTuple):
    """What a file's art is recognised by."""

    digest: str
    shape: str  # A digest of its silhouette.
    corner: Point = (0, 0)  # The top left corner of the art on its canvas.
    mirrored_digest: str = "0"  # The digest of its mirror image.
    right: int = 0  # The last column of the art.


_BLANK = _Content(digest="0", shape="0")  # It stands for an image with nothing painted, and for an unreadable file.
_Test = Callable[[Entry, str, _Content], bool]


class Baseline:
    """The accepted findings of one project. Raises PxlError if its file cannot be read at all."""

    def __init__(self, root: Path, files: Files) -> None:
        self.root = root
        self._files = files
        self.entries, self.damage = read_baseline(root, files)
        self.used: dict[Entry, str] = {}  # For each entry that has accepted a finding, the name of that finding's file.
        self._content = cache(lambda path: _content_of(Path(path), files))
        self._is_file = cache(lambda name: files.is_file(root / name))
        self._rules = {entry.rule for entry in self.entries}
        # Each entry is filed under its rule, its subject, and each trait by which its art may be recognised.
        self._index: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
        for entry in self.entries:
            subject = _NOT_IN_VERSION_1 if entry.is_version_1 else entry.subject
            for trait in {entry.path, basename(entry.path), entry.content, entry.shape}:
                self._index[entry.rule, subject, trait].append(entry)

    def encoded(self, entries: Iterable[Entry]) -> bytes:
        """Return the bytes of a baseline with these entries. The old file's comments, encoding and line ends stay."""
        path = self.root / BASELINE_NAME
        old = self._files.read(path) if self._files.is_file(path) else b""
        return encoded_like(baseline_text(entries, decode(old, path)), old)

    def name_of(self, path: str | Path) -> str:
        return normalize("NFC", json_path(path_from(self.root, path)))

    def entries_for(self, findings: Sequence[Finding]) -> list[Entry]:
        entries = []
        for finding, subject in zip(findings, _subjects(findings)):
            name = self.name_of(finding.file)
            pixels = tuple(sorted(_identifying_pixels(finding)))
            content = self._content(finding.file)
            entries.append(Entry(name, finding.rule, pixels, subject, content.digest, content.shape, content.corner))
        return entries

    def use_entries_for(self, findings: Sequence[Finding]) -> list[Finding]:
        """Record in `used` the entries that accept any of these findings, and return the accepted findings."""
        groups: dict[tuple[str, str, str], list[Finding]] = defaultdict(list)
        for finding, subject in zip(findings, _subjects(findings)):
            if finding.rule in self._rules:
                groups[finding.file, finding.rule, subject].append(finding)
        accepted_ids: set[int] = set()
        # These tests say if an entry applies to a file. `_is_own` comes first, so that no file takes another's entries.
        for test in (self._is_own, self._is_of_same_art, self._is_of_missing_file, self._is_of_original):
            for (file, rule, subject), group in groups.items():
                waiting = [finding for finding in group if id(finding) not in accepted_ids]
                if not waiting:
                    continue
                name, content = self.name_of(file), self._content(file)
                entries = self._entries_where(test, rule, subject, name, content)
                for finding, covering in self._covered(waiting, entries, content):
                    accepted_ids.add(id(finding))
                    if test != self._is_of_original:  # A swap only borrows the entries, so it does not use them up.
                        self.used |= dict.fromkeys(covering, name)
        return [finding for finding in findings if id(finding) in accepted_ids]

    def _entries_where(self, test: _Test, rule: str, subject: str, name: str, content: _Content) -> list[Entry]:
        """Return the entries of a rule and subject that pass a test. The index finds the few that are worth testing."""
        if test == self._is_own:
            traits = [name]
        elif test == self._is_of_same_art:
            traits = [content.digest, content.mirrored_digest]
        elif test == self._is_of_missing_file:
            traits = [basename(name), content.shape]
        else:
            traits = [content.shape, _NOT_IN_VERSION_1]
        index_keys = product([rule], [subject, _NOT_IN_VERSION_1], traits)
        candidates = (entry for index_key in index_keys for entry in self._index.get(index_key, []))
        return [entry for entry in candidates if test(entry, name, content)]

    # Each of these says whether an entry may stand for a finding in the file of this name and content.

    def _is_own(self, entry: Entry, name: str, content: _Content) -> bool:
        return entry.path == name

    def _is_of_same_art(self, entry: Entry, name: str, content: _Content) -> bool:
        """Return whether the entry's art was moved to this file, and perhaps mirrored. A copy does not count."""
        if entry.content not in (content.digest, content.mirrored_digest):
            return False
        if not self._is_file(entry.path):
            return self._is_free_for(entry, name)
        if entry.content == _BLANK.digest:  # All blank frames look alike, so their moves cannot be followed.
            return False
        # If the entry's file now holds other art, the frames were renumbered. Otherwise this file is only a copy.
        return entry.content != self._content(str(self.root / entry.path)).digest

    def _is_of_missing_file(self, entry: Entry, name: str, content: _Content) -> bool:
        """Return whether the entry's file was moved here and edited. It must have kept its name or its silhouette."""
        has_same_name = basename(entry.path) == basename(name)
        has_same_shape = bool(entry.pixels) and entry.shape == content.shape  # Only entries with pixels go by shape.
        return (has_same_name or has_same_shape) and self._is_free_for(entry, name) and not self._is_file(entry.path)

    def _is_of_original(self, entry: Entry, name: str, content: _Content) -> bool:
        """Return whether this image is a swap of the entry's image."""
        has_accepted_shape = entry.shape == content.shape
        may_have_same_shape = has_accepted_shape or entry.is_version_1  # Version 1 did not store shapes.
        if not may_have_same_shape or Path(name).suffix.lower() not in IMAGE_SUFFIXES:
            return False
        from pxl.labels.swaps import swap_colors

        original = self.root / entry.path
        if self._content(str(original)).shape != content.shape:
            # The original has been redrawn, so colours cannot be compared. Having the accepted shape is then enough,
            # if the entry marks pixels and the original still exists.
            return has_accepted_shape and bool(entry.pixels) and self._is_file(entry.path)
        with suppress(PxlError):
            return bool(swap_colors(self._files.picture(original).frames, self._files.picture(self.root / name).frames))
        return False

    def _is_free_for(self, entry: Entry, name: str) -> bool:
        return entry not in self.used or self.used[entry] == name

    def _covered(
        self, findings: list[Finding], entries: list[Entry], content: _Content
    ) -> Iterator[tuple[Finding, list[Entry]]]:
        """Yield each finding whose pixels are all in these entries, with the entries that it needs."""
        # The entries are taken in reverse, so that the earlier one wins where two have the same pixel.
        entry_at = {pixel: entry for entry in reversed(entries) for pixel in _pixels_now(entry, content)}
        without_pixels = [entry for entry in entries if not entry.pixels]
        # Version 1 kept only the box of a large finding. Such an entry accepts any pixels while the art is the same.
        digests = (content.digest, content.mirrored_digest)
        with_box = [entry for entry in entries if entry.box and entry.content in digests]
        for finding in findings:
            pixels = _identifying_pixels(finding)
            if not pixels:
                # An entry of version 1 does not say which finding of its rule it is, so it accepts only one.
                available = [entry for entry in without_pixels if not (entry.is_version_1 and entry in self.used)]
                if available:
                    yield finding, [available[0]]
            elif with_box:
                yield finding, [with_box[0]]
            elif all(pixel in entry_at for pixel in pixels):
                # Repeated entries are dropped by their id, because hashing an entry with many pixels is slow.
                needed = {id(entry_at[pixel]): entry_at[pixel] for pixel in pixels}
                yield finding, list(needed.values())


def _pixels_now(entry: Entry, content: _Content) -> Sequence[Point]:
    """Return where an entry's pixels lie now. They move with its art, if that was only shifted or mirrored."""
    old_left, old_top = entry.corner
    left, top = content.corner
    if entry.content == content.digest:
        return [(left + (x - old_left), top + (y - old_top)) for x, y in entry.pixels]
    if entry.content == content.mirrored_digest:
        return [(content.right - (x - old_left), top + (y - old_top)) for x, y in entry.pixels]
    return entry.pixels


def _identifying_pixels(finding: Finding) -> Sequence[Point]:
    return () if finding.rule in _ABOUT_A_WHOLE else finding.pixels


def _subjects(findings: Iterable[Finding]) -> list[str]:
    """Return a digest of what each finding is about. Wording and image names are left out, as they may change."""
    subjects = []
    occurrences: Counter[object] = Counter()
    for finding in findings:
        source, start, end = finding.span
        facts = [*finding.about, finding.frame or 0]
        if source.text:  # An image has no text, and its sprites are named after its file.
            facts.append(finding.sprite or "")
        if not _identifying_pixels(finding):
            # In source, add the key or name that the finding points at. On a sheet, add the number of the cell.
            word = _FIRST_WORD.search(source.text, start, end)
            sprite_name = finding.sprite or ""  # A cell's name is the file's stem followed by the cell's number.
            cell_number = sprite_name.removeprefix(Path(finding.file).stem)
            facts.append(word[0] if word else cell_number)
            all_else = (finding.file, finding.rule, *facts)
            occurrences[all_else] += 1
            facts.append(occurrences[all_else])  # Findings that agree in all else are told apart by their order.
        text = " ".join(map(str, facts))
        subjects.append(_digest(text.encode(errors="replace"))[:_SHORT_DIGEST])
    return subjects


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:10]


def _content_of(path: Path, files: Files) -> _Content:
    """An image is known by its pixels, wherever they lie on the canvas and however they are encoded."""
    try:
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            digest = _digest(files.text(path).encode(errors="replace"))
            return _Content(digest, shape=digest[:_SHORT_DIGEST], mirrored_digest=digest)
        frames = files.picture(path).frames
    except PxlError:
        return _BLANK
    figure = union(Mask.of(frame[..., 3] > 0) for frame in frames)
    if not figure:
        return _BLANK
    box = figure.box
    pixels = b"".join(frame[box.slices].tobytes() for frame in frames)
    mirrored = b"".join(frame[box.slices][:, ::-1].tobytes() for frame in frames)
    width_prefix = b"%d " % box.width  # Without it, the same bytes in rows of another length would have one digest.
    shape = _digest(width_prefix + figure.bits.tobytes())[:_SHORT_DIGEST]
    digest, mirrored_digest = _digest(width_prefix + pixels), _digest(width_prefix + mirrored)
    return _Content(digest, shape, corner=(box.left, box.top), mirrored_digest=mirrored_digest, right=box.right - 1)


def project_of(finding: Finding, workspace: Workspace) -> Path | None:
    """Return the root of the project whose baseline could accept the finding, or None if none could."""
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
    """Return the findings to report, and the accepted ones. The baselines of `roots` are always checked for damage."""
    damage = []
    accepted: list[Finding] = []
    groups: dict[Path, list[Finding]] = {root: [] for root in roots}
    groups |= by_project(findings, workspace)
    for root, project_findings in groups.items():
        try:
            baseline = Baseline(root, workspace.files)
        except PxlError as error:
            damage.append(error.finding(Span.of_file(root / BASELINE_NAME)))
            continue
        if baseline.damage:
            damage.append(baseline.damage)
        if baseline.entries:
            accepted += baseline.use_entries_for(project_findings)
    accepted_ids = set(map(id, accepted))
    not_accepted = [finding for finding in findings if id(finding) not in accepted_ids]
    return damage + not_accepted, accepted
