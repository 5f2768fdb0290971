"""`pxl diff --since`: all the art that has changed in a project, by character, with the findings of the change."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pxl.color.pixels import Pixels
from pxl.diagnostics import NOWHERE, Finding, PxlError, Severity, counted, json_path, raise_first_error
from pxl.formats.files import unreadable
from pxl.rules.selection import Selection
from pxl.semantics.animation import Animation
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.semantics.parts import part_of
from pxl.services.batch import Run
from pxl.services.check.change import Change
from pxl.services.check.checker import Checker, check_paths
from pxl.services.check.scope import changed_scope, described_sheets, named_scope
from pxl.services.diff.differences import Difference, compare
from pxl.services.diff.summaries import change_text
from pxl.services.diff.versions import Version, open_version, pair_drawings
from pxl.services.diff.words import Sentence, in_words, sentences
from pxl.services.pairing import Pairing
from pxl.services.report import Report
from pxl.workspace.discovery import ART_SUFFIXES, is_inside, is_label_file, is_source
from pxl.workspace.files import GitRevision, Unsaved
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.sequences import sequence_of
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.subjects import names_pose
from pxl.workspace.workspace import Workspace

_MOST_NAMED = 4
_MOST_FACTS = 8
_STATUS_ORDER = ["changed", "not compared", "added", "removed", "renamed", "saved again"]
_WORDS_OF_FILES = {"added": "Added {}.", "removed": "Removed {}.", "saved again": "No pixel changed in {}."}
_SHOWN_BY_PICTURES = ("color", "size", "redrawn_frames", "frame_count")


class FramePair(NamedTuple):
    name: str
    old: Drawing | None
    new: Drawing | None


class AnimationPair(NamedTuple):
    name: str
    old: Animation | None
    new: Animation | None


@dataclass
class FileChange:
    path: Path
    old_path: Path
    old: Version | None
    new: Version | None
    problem: str | None = None  # Why its versions could not be compared. One of them may still be shown.
    differences: list[Difference] = field(default_factory=list)
    frames: list[FramePair] = field(default_factory=list)  # Only the frames that differ.

    @property
    def status(self) -> str:
        if self.problem:
            return "not compared"
        if self.old and self.new:
            if self.differences:
                return "changed"
            return "renamed" if self.old_path != self.path else "saved again"
        return "added" if self.new else "removed"


@dataclass
class CharacterChange:
    name: str
    files: list[FileChange] = field(default_factory=list)
    as_swap: str = ""  # For an added swap, words such as "elf with other hair colours".
    sentences: list[Sentence] = field(default_factory=list)
    animations: list[AnimationPair] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # The gravest comes first.

    @property
    def status(self) -> str:
        """The status that its files share, or else "changed". Files that were only saved again do not count."""
        statuses = {file.status for file in self.files} - {"saved again"}
        if not statuses:
            return "saved again"
        return statuses.pop() if len(statuses) == 1 else "changed"


@dataclass
class Review:
    since: str
    characters: list[CharacterChange] = field(default_factory=list)
    other_findings: list[Finding] = field(default_factory=list)
    other_files: list[Path] = field(default_factory=list)  # Changed settings and labels.

    @property
    def summary(self) -> str:
        statuses = [character.status for character in self.characters]
        counts = [f"{statuses.count(status):,} {status}" for status in dict.fromkeys(statuses)]
        if not counts:
            return f"No art has changed since {self.since}."
        return f"{counted(len(statuses), 'character')} since {self.since}: {in_words(counts)}."


def review_since(
    workspace: Workspace, since: str, paths: Sequence[Path], images: ImageOptions, run: Run
) -> Report[Review]:
    """Review the art that has changed since a revision. The findings are those of `pxl validate --strict --since`."""
    checker = Checker(workspace, Selection(strict=True), images).limited_to_change(since, paths[0])
    change = checker.change
    assert change
    for path in paths:
        if not os.path.lexists(path) and not _changed_within(change, [path]):  # A deleted path may be reviewed.
            raise unreadable(path, "there is no such file or folder")
    findings = check_paths(checker, paths, run.jobs, progress=run.progress).findings
    review = Review(since, _changed_characters(checker.workspace, change, paths, images))
    character_of: dict[str, CharacterChange] = {}
    for character in review.characters:
        character_of |= {os.path.abspath(file.path): character for file in character.files}
    gravest_first = sorted(findings, key=lambda finding: list(Severity).index(finding.severity))
    for finding in gravest_first:
        if owner := character_of.get(os.path.abspath(finding.file)):
            owner.findings.append(finding)
        else:
            review.other_findings.append(finding)
    changed = _changed_within(change, paths)
    review.other_files = [path for path in changed if path.name == FILE_NAME or is_label_file(path)]
    return Report(review, findings=findings, remarks=list(change.remarks))


def _changed_characters(
    now: Workspace, change: Change, paths: Sequence[Path], images: ImageOptions
) -> list[CharacterChange]:
    then = _earlier_workspace(now, change, paths[0])
    files = [_opened(then, now, path, images) for path in _art_paths(now, change, paths)]
    changed = set(map(os.path.abspath, change.paths or ()))
    characters: dict[object, CharacterChange] = {}
    for file in _with_renames(files):
        if not change.base and not file.problem:  # The base is the commit to compare with.
            file.problem = "there is no earlier version"
        _fill_in_differences(file, then, now, images)
        if file.status == "saved again" and os.path.abspath(file.path) not in changed:
            continue  # It uses a changed file, but looks the same as before.
        key, name = _character(file, then if file.status == "removed" else now, images)
        characters.setdefault(key, CharacterChange(name)).files.append(file)
    for character in characters.values():
        character.animations = list(_changed_animations(character, then, now, images))
        if character.status == "added":
            character.as_swap = _as_swap(character.files[0].path, now, images)
        character.sentences = list(_sentences(character))
    return sorted(characters.values(), key=lambda character: _STATUS_ORDER.index(character.status))


def _earlier_workspace(now: Workspace, change: Change, beside: Path) -> Workspace:
    """Return the workspace as it was before the change. `beside` is a path in the project."""
    if not (change.repository and change.base):
        return now.with_files(Unsaved({}, below=None))  # There is no earlier commit, so no file exists.
    then = now.with_files(GitRevision(change.repository, change.base))
    project_file = beside / FILE_NAME if beside.is_dir() else beside
    config = now.config(project_file)
    if not config.root or then.config(project_file).root:  # There is no project now, or there was one already.
        return then
    # The change itself starts the project, so the old art is read with the new settings and their palettes.
    palettes = [table["palette"] for table in config.get("artwork", default={}).values() if "palette" in table]
    palette_files = [palette.partition("#")[0] for palette in palettes]  # A palette may be written as "file#name".
    needed = [config.root / name for name in (FILE_NAME, *palette_files)]
    added = [path for path in needed if now.files.is_file(path) and not then.files.is_file(path)]
    return now.with_files(Unsaved({path: now.files.read(path) for path in added}, then.files))


def _changed_within(change: Change, paths: Sequence[Path]) -> list[Path]:
    return [path for path in change.paths or () if any(is_inside(path, given) for given in paths)]


def _art_paths(now: Workspace, change: Change, paths: Sequence[Path]) -> list[Path]:
    """The art that was changed or deleted, and the art that uses a changed file."""
    if change.paths is None:  # Git cannot tell what has changed, so all the art is reviewed.
        found = [file.path for file in named_scope(now, paths, findings=[]).inputs]
    else:
        affected = [file.path for file in changed_scope(now, paths, change, findings=[]).inputs]
        changed = set(map(os.path.realpath, change.paths))
        # A source is drawn from the files that it uses, but an image keeps its pixels unless its own file changed.
        found = [path for path in affected if is_source(path) or os.path.realpath(path) in changed]
        found += described_sheets(now, affected, change.paths)
        found += [path for path in _changed_within(change, paths) if not now.files.is_file(path)]  # Deleted files.
    art = (path for path in found if path.suffix.lower() in ART_SUFFIXES and not is_label_file(path))
    return sorted({path for path in art if not now.config(path).excludes(path)}, key=Path.as_posix)


def _opened(then: Workspace, now: Workspace, path: Path, images: ImageOptions) -> FileChange:
    problems = []

    def version_in(workspace: Workspace, title: str) -> Version | None:
        try:
            version = open_version(workspace, path, images) if workspace.files.is_file(path) else None
            raise_first_error(version.asset.findings if version else [])
            return version
        except PxlError as error:
            problems.append(f"the {title} version cannot be read: {error.finding(NOWHERE).with_remedy}")
            return None

    old, new = version_in(then, "old"), version_in(now, "new")
    return FileChange(path, old_path=path, old=old, new=new, problem=", and ".join(problems) or None)


def _with_renames(files: Sequence[FileChange]) -> list[FileChange]:
    """Join each removed image with an added one that looks the same, or else has the same file name."""

    def images_and_first_frames(status: str) -> tuple[list[FileChange], list[Pixels]]:
        found, first_frames = [], []
        for file in files:
            version = file.old or file.new
            if file.status == status and version and version.is_image:
                found.append(file)
                first_frames.append(version.asset.drawings[0].pixels)
        return found, first_frames

    removed, removed_frames = images_and_first_frames("removed")
    added, added_frames = images_and_first_frames("added")
    pairing = Pairing(removed_frames, added_frames)
    pairing.by_look()
    pairing.by_key([file.path.name for file in removed], [file.path.name for file in added])
    for new_index, old_index in pairing.old_of.items():
        added[new_index].old = removed[old_index].old
        added[new_index].old_path = removed[old_index].path
    old_paths = {removed[old_index].path for old_index in pairing.old_of.values()}
    return [file for file in files if file.path not in old_paths]


def _fill_in_differences(file: FileChange, then: Workspace, now: Workspace, images: ImageOptions) -> None:
    """Fill in the file's `differences` and `frames`. A missing version counts as an empty one."""
    old = file.old or Version(Asset(file.old_path))
    new = file.new or Version(Asset(file.path))
    if not file.problem:
        file.differences = compare(old, new)
    if file.status == "changed" and new.is_image:  # Labels let the sentences name the parts that changed.
        old, new = _labelled(then, old, images), _labelled(now, new, images)
    for before, after in pair_drawings(old, new, None):
        shown = after or before
        is_unchanged = before and after and np.array_equal(before.pixels, after.pixels)
        if shown and not is_unchanged:
            file.frames.append(FramePair(shown.name, before, after))


def _labelled(workspace: Workspace, version: Version, images: ImageOptions) -> Version:
    """Load the image again with the parts that its label file names. An image without one is left as it is."""
    with suppress(PxlError):  # A damaged label file has a finding of its own.
        if workspace.characters(images).label_file(version.asset.path):
            return Version(load(workspace, version.asset.path, replace(images, sequence=False)))
    return version


def _character(file: FileChange, workspace: Workspace, images: ImageOptions) -> tuple[object, str]:
    """Return a key that all the files of this file's character share, and the character's name."""
    if not is_source(file.path):
        with suppress(PxlError):
            character = workspace.characters(images).of(file.path)
            folder = os.path.abspath(character.images[0].parent)
            return (character.name, folder), character.name
    return file.path, file.path.stem


def _as_swap(path: Path, workspace: Workspace, images: ImageOptions) -> str:
    """Say whose swap an image is, and in which parts the two differ. The text is empty for any other file."""
    with suppress(PxlError):  # A damaged label file has a finding of its own.
        swap = None if is_source(path) else workspace.characters(images).label_file(path)
        if swap and swap.original:
            old_colors = swap.original.token_colors
            parts = {part_of(token) for token, color in swap.token_colors.items() if color != old_colors[token]}
            named_parts = sorted(part for part in parts if part)
            colors = f"{in_words(named_parts)} colours" if named_parts else "colours"
            return f"{swap.original.name} with other {colors}"
    return ""


def _changed_animations(
    character: CharacterChange, then: Workspace, now: Workspace, images: ImageOptions
) -> Iterator[AnimationPair]:
    """Yield the animations that play differently. Each is whole, with the frames that have not changed."""
    seen: set[Path] = set()
    for file in character.files:
        if file.path in seen or file.status in ("renamed", "saved again"):
            continue
        # Numbered files that are named after a pose, such as `walk_1`, are played even if no setting says so.
        options = replace(images, sequence=True) if names_pose(file.path.stem) else images
        sequence = []
        if not is_source(file.path):
            sequence = [*sequence_of(then, file.path, options), *sequence_of(now, file.path, options)]
        seen.update(sequence)
        old = _animations(then, file.old, sequence, options)
        new = _animations(now, file.new, sequence, options)
        for name in new | old:
            if _played(old.get(name)) != _played(new.get(name)):
                yield AnimationPair(name, old.get(name), new.get(name))


def _animations(
    workspace: Workspace, version: Version | None, sequence: Sequence[Path], options: ImageOptions
) -> dict[str, Animation]:
    """Return animations by name: those of the sequence if any of its files exists, or else those of the version."""
    animations = version.asset.animations if version else ()
    existing_file = next(filter(workspace.files.is_file, sequence), None)
    if existing_file:  # Loading one file of a sequence loads them all.
        with suppress(PxlError):  # Frames that cannot be played together are still shown one by one.
            animations = load(workspace, existing_file, options, analyze=False).animations
    return {animation.name: animation for animation in animations}


def _played(animation: Animation | None) -> list[tuple[bytes, int]]:
    return [(drawing.pixels.tobytes(), duration) for drawing, duration in animation.frames] if animation else []


def _sentences(character: CharacterChange) -> Iterator[Sentence]:
    yield from _frame_sentences(character)
    yield from _file_sentences(character)
    by_lengths: dict[tuple[int, int], list[str]] = {}
    for name, old, new in character.animations:
        if old and new and len(old.frames) != len(new.frames):
            by_lengths.setdefault((len(old.frames), len(new.frames)), []).append(name)
    for (old_length, new_length), names in by_lengths.items():
        yield Sentence(f"Went from {old_length} to {new_length} frames: {_names_or_count(names, 'animation')}.")
    facts = [Sentence(text) for file in character.files for text in _facts(file)]
    yield from facts[:_MOST_FACTS]
    if len(facts) > _MOST_FACTS:
        yield Sentence(f"And {len(facts) - _MOST_FACTS:,} more; --json lists them.")


def _frame_sentences(character: CharacterChange) -> Iterator[Sentence]:
    """Say which frames were redrawn, and which were added to or removed from a file that is in both versions."""
    files = character.files
    compared = [file for file in files if file.old and file.new]
    compared_frames = [pair for file in compared for pair in file.frames]
    all_frames = [pair for file in files for pair in file.frames]
    redrawn = [(name, old, new) for name, old, new in compared_frames if old and new]
    removed = [old for _, old, new in all_frames if old and not new]
    # If the character is one frame with the same name, the sentences need not name that frame.
    is_one_file = len(files) == 1 and files[0].path.stem == character.name
    sole_version = files[0].new if is_one_file else None
    is_one_frame = sole_version is not None and len(sole_version.asset.drawings) == 1
    yield from sentences(redrawn, removed, names_frames=not is_one_frame)
    added_names = [name for name, old, _ in compared_frames if not old]
    removed_names = [name for name, _, new in compared_frames if not new]
    for verb, names in (("Added", added_names), ("Removed", removed_names)):
        if names:
            yield Sentence(f"{verb} {_names_or_count(names, 'frame')}.")


def _file_sentences(character: CharacterChange) -> Iterator[Sentence]:
    files = character.files
    for status, template in _WORDS_OF_FILES.items():
        names = [file.path.name for file in files if file.status == status]
        if names:
            swap = f": {character.as_swap}" if status == "added" and character.as_swap else ""
            yield Sentence(template.format(_names_or_count(names, "file") + swap))
    for problem in dict.fromkeys(file.problem for file in files if file.problem):
        names = [file.path.name for file in files if file.problem == problem]
        yield Sentence(f"Did not compare {_names_or_count(names, 'file')}: {problem}.")


def _names_or_count(names: Sequence[str], noun: str) -> str:
    return in_words(names) if len(names) <= _MOST_NAMED else counted(len(names), noun)


def _facts(file: FileChange) -> Iterator[str]:
    """Describe the changes of a file that its pictures do not show."""
    if file.old_path != file.path:
        yield f"Renamed {json_path(file.old_path)} to {json_path(file.path)}."
    if not file.old or not file.new:
        return
    for difference in file.differences:
        if difference.status == "changed":
            changes = [change_text(change) for change in difference.changes if change.what not in _SHOWN_BY_PICTURES]
            is_pictured = any(pair.name == difference.name for pair in file.frames)
            if difference.pixels and not changes and not is_pictured:
                changes = [f"{counted(difference.pixels.total, 'pixel')} changed"]
            for change in changes:  # The sign "~", which means "changed", is left out of a sentence.
                yield f"In {difference.type} {difference.name}: {change.removeprefix('~ ')}"
        elif difference.type not in ("sprite", "variant", "composition"):  # `_frame_sentences` reports those.
            yield f"The {difference.type} {difference.name} was {difference.status}."
