"""Which images show one character. Every command and front asks here, so a file reads the same in any call.

A label file names its images. Other images are grouped by their names, where their pixels bear that out.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from pxl.color.pixels import Pixels, color_counts
from pxl.diagnostics import PxlError
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.labels.labelling import packed_colors
from pxl.labels.likeness import ColorCounts, are_alike, are_related, has_colors_of
from pxl.labels.swaps import SwapColors, swap_colors
from pxl.workspace.discovery import LABELS_SUFFIX, is_touchup
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.image_reading import Surroundings, options_for, read_file
from pxl.workspace.label_files import MOST_FOLDERS_ABOVE, LabelFile, LabelFiles, identity
from pxl.workspace.maps import art_of
from pxl.workspace.sequences import frame_number, numbered_groups, sequence_of
from pxl.workspace.subjects import Subject, is_pose_folder, label_folder, names_pose, subject_of, subject_words

_MOST_COMPARED = 1024  # Among more files of one name, only the settings and label files join any.
_MOST_PIXELS = 1 << 20  # A larger image is a character by itself.
_MOST_GROUPS_TRIED = 32  # An image is compared with so many of the characters that come before it by name.
_LARGEST_STEP = 2
_KEPT = 4096


class Character(NamedTuple):
    name: str
    images: tuple[Path, ...]
    label_file: LabelFile | None = None  # For a swap that is recognised and not yet stored, its file does not exist.


class Swap(NamedTuple):
    original: Path  # Its label file.
    colors: SwapColors


class Characters:
    """Keeps what it has worked out, until its workspace is refreshed."""

    def __init__(self, workspace: Surroundings, label_files: LabelFiles, options: ImageOptions) -> None:
        self._workspace, self._label_files, self._options = workspace, label_files, options
        self._images_by_subject = cache(self._find_images_by_subject)
        self._unnamed_images = cache(self._find_unnamed_images)
        self._groups = cache(self._find_groups)
        self._labels_by_word = cache(self._find_labels_by_word)
        self._with_lost_images = cache(self._find_with_lost_images)
        self._adopting_file = cache(self._find_adopting_file)
        self._options_for = lru_cache(_KEPT)(lambda path: options_for(workspace, path, options))
        self.colors = lru_cache(_KEPT)(self._find_colors)

    def of(self, path: Path) -> Character:
        """Raises PxlError if its label file is damaged."""
        label_file = self.label_file(path)
        if not label_file:
            unlabelled = tuple(image for image in self.guessed(path) if image == path or self._is_unnamed(image))
            return Character(self._name(unlabelled), unlabelled)
        return self.labelled_by(label_file, path)

    def labelled_by(self, label_file: LabelFile, *known: Path) -> Character:
        """It has no images if they have all been deleted."""
        images = {identity(image): image for image in label_file.images if self._workspace.files.is_file(image)}
        for image in (*known, *self._newcomers(label_file)):
            images.setdefault(identity(image), image)
        return Character(label_file.name, sorted_naturally(list(images.values())), label_file)

    def label_file(self, path: Path) -> LabelFile | None:
        """The file that names the image, or else one whose character it is a new frame of, or a swap of."""
        named = self._label_files.naming(path)
        if named or not any(map(self._label_files.mentions, self._label_files.folders_for(path))):
            return named
        return self._adopting_file(self._subject(path), path) if self._related_files(path) else None

    def inputs(self, path: Path) -> list[Path]:
        """The files that an image's tokens depend on, but for its settings."""
        try:
            character = self.of(path)
        except PxlError:
            return [path, *self._label_files.mentioning(path)]
        file = character.label_file
        return [*character.images, *(file.sources if file else ())]

    # Guessing, from names and pixels.

    def guessed(self, path: Path) -> tuple[Path, ...]:
        """The images that seem to show this one's character, whatever label files say."""
        groups = self._groups(self._subject(path), path.suffix.lower())
        return groups.get(identity(path)) or sequence_of(self._workspace, path, self._options) or (path,)

    def _subject(self, path: Path) -> Subject:
        return subject_of(path, self._workspace.config(path).root)

    def _name(self, images: Sequence[Path]) -> str:
        return self._subject(images[0]).name if len(images) > 1 else images[0].stem

    def _find_images_by_subject(self, folder: Path) -> dict[tuple[str, ...], list[Path]]:
        found: dict[tuple[str, ...], list[Path]] = {}
        for path in self._images_in(folder, MOST_FOLDERS_ABOVE):
            if path.parent == folder or identity(self._subject(path).folder) == identity(folder):
                found.setdefault(subject_words(path.stem), []).append(path)
        return found

    def _images_in(self, folder: Path, depth: int) -> Iterator[Path]:
        files = self._workspace.files
        paths = map(folder.joinpath, files.file_names(folder))
        images = (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES and not is_touchup(path))
        yield from (path for path in images if not art_of(self._workspace, path))
        if not depth:
            return
        with suppress(OSError, ValueError):
            for name in filter(is_pose_folder, files.entries(folder)[0]):
                yield from self._images_in(folder / name, depth - 1)

    def _find_groups(self, subject: Subject, suffix: str) -> dict[str, tuple[Path, ...]]:
        """The group of each image of one subject and format."""
        paths = [
            path
            for path in self._images_by_subject(subject.folder).get(subject.words, ())
            if path.suffix.lower() == suffix
        ]
        if not 1 < len(paths) <= _MOST_COMPARED:
            return {}
        groups: list[list[Sequence[Path]]] = []
        for run in self._runs(sorted_naturally(paths)):
            # The first and the latest run stand for a group, so that a long animation may change as it goes.
            latest = reversed(groups[-_MOST_GROUPS_TRIED:])
            fitting = (group for group in latest if self._fit(run, group[0]) or self._fit(run, group[-1]))
            group = next(fitting, None)
            if group is None:
                groups.append([run])
            else:
                group.append(run)
        joined = [sorted_naturally([path for run in group for path in run]) for group in groups]
        return {identity(path): group for group in joined for path in group}

    def _runs(self, paths: Sequence[Path]) -> Iterator[Sequence[Path]]:
        """Each image alone, but together those that the settings or the name of an action make one animation."""
        numbered = {path: group for group in numbered_groups(paths) for path in group}
        done: set[Path] = set()
        for path in paths:
            if path not in done:
                run = sequence_of(self._workspace, path, self._options) or self._named_run(numbered.get(path, [path]))
                done.update(run or [path])
                yield run or [path]

    def _named_run(self, paths: Sequence[Path]) -> Sequence[Path]:
        """One spoilt or blank frame does not leave its animation, if most of the others follow from each other."""
        if len(paths) < 2 or not self._has_pose(paths[0]) or self._options_for(paths[0]).sequence is False:
            return ()
        steps = [are_related(self.colors(one), self.colors(other)) for one, other in pairwise(paths)]
        return paths if 2 * sum(steps) >= len(steps) else ()

    def _has_pose(self, path: Path) -> bool:
        return names_pose(path.stem) or self._subject(path).folder != path.parent

    def _fit(self, run: Sequence[Path], other: Sequence[Path]) -> bool:
        first, second = self._options_for(run[0]), self._options_for(other[0])
        if first.palette != second.palette:
            return False
        if self._has_pose(run[0]) or self._has_pose(other[0]):
            return are_related(self._all_colors(run), self._all_colors(other))
        # Things of one tileset may have the same colours, but only frames have numbers that follow on.
        numbers = [numbered[1] for numbered in map(frame_number, (run[0], other[-1])) if numbered]
        if len(numbers) == 2 and abs(numbers[0] - numbers[1]) > _LARGEST_STEP:
            return False
        return first.sequence is not False and are_alike(self.colors(run[0]), self.colors(other[-1]))

    def _all_colors(self, paths: Sequence[Path]) -> ColorCounts:
        return self.colors(paths[0]) if len(paths) == 1 else sum(map(Counter, map(self.colors, paths)), Counter())

    def _find_colors(self, path: Path) -> ColorCounts:
        """Empty for what is no figure: a tile, a backdrop, or a file that cannot be read."""
        frames = self.frames([path])
        if sum(frame.size for frame in frames) > 4 * _MOST_PIXELS:
            return {}
        if all(frame[..., 3].all() for frame in frames) and not self._has_pose(path):
            return {}
        return sum((Counter(color_counts(frame)) for frame in frames), Counter())

    def frames(self, paths: Sequence[Path]) -> list[Pixels]:
        """A file that cannot be read is left out. Its error is reported when that file is loaded."""
        frames: list[Pixels] = []
        for path in paths:
            with suppress(PxlError):
                frames += read_file(self._workspace, path, self._options_for(path), hints=False).frames
        return frames

    # Images that no label file names, beside labelled ones.

    def _find_labels_by_word(self, folder: Path) -> dict[tuple[str, ...], list[Path]]:
        """By the first word of each subject that they name, and of their own name."""
        found: dict[tuple[str, ...], list[Path]] = {}
        for path, images in self._label_files.mentions(folder).items():
            stems = [path.name[: -len(LABELS_SUFFIX)], *(image.stem for image in images)]
            for word in {subject_words(stem)[:1] for stem in stems}:
                found.setdefault(word, []).append(path)
        return found

    def _find_with_lost_images(self, folder: Path) -> list[Path]:
        mentions = self._label_files.mentions(folder)
        return [path for path, images in mentions.items() if not all(map(self._workspace.files.is_file, images))]

    def _related_files(self, path: Path) -> list[Path]:
        """The label files whose images are named like this one, or may have been renamed to it."""
        subject = self._subject(path)
        folders = dict.fromkeys([path.parent, subject.folder])
        alike = [file for folder in folders for file in self._labels_by_word(folder).get(subject.words[:1], ())]
        return list(dict.fromkeys([*alike, *(file for folder in folders for file in self._with_lost_images(folder))]))

    def _is_unnamed(self, path: Path) -> bool:
        return not self._label_files.mentioning(path)

    def _find_unnamed_images(self, folder: Path) -> list[Path]:
        return [path for paths in self._images_by_subject(folder).values() for path in paths if self._is_unnamed(path)]

    def _newcomers(self, label_file: LabelFile) -> Iterator[Path]:
        """The images that belong to a label file, though it does not name them."""
        folders = dict.fromkeys(self._subject(image).folder for image in label_file.images)
        for path in (path for folder in folders for path in self._unnamed_images(folder)):
            if label_file.path not in self._related_files(path):
                continue
            with suppress(PxlError):
                adopter = self.label_file(path)
                if adopter and identity(adopter.path) == identity(label_file.path):
                    yield path

    def _find_adopting_file(self, subject: Subject, path: Path) -> LabelFile | None:
        group = self.guessed(path)
        if identity(path) != identity(group[0]) and not self._label_files.naming(group[0]):
            return self._adopting_file(subject, group[0])
        for other in group:
            if named := self._label_files.naming(other):
                return named
        related = list(self._readable(self._related_files(path), self._name(group)))
        originals = [label_file.original or label_file for label_file in related]
        swap = self.original_among({original.path: original.images for original in originals}, group)
        if swap:
            original = self._label_files.open(swap.original)
            file = label_folder(group, self._workspace.config(path).root) / f"{self._name(group)}{LABELS_SUFFIX}"
            return LabelFile(file, group, original.labels, original, swap.colors)
        colors = self._all_colors(group)
        return next((label_file for label_file in related if self._continues(label_file, path, colors)), None)

    def original_among(self, candidates: Mapping[Path, Sequence[Path]], images: Sequence[Path]) -> Swap | None:
        """The first character that these images show in other colours. Each is given by its label file and images."""
        frames = self.frames(images) if candidates else []
        for label_file, originals in candidates.items() if frames else ():
            colors = swap_colors(self.frames(originals), frames)
            if colors:
                return Swap(label_file, colors)
        return None

    def _readable(self, paths: Sequence[Path], name: str) -> Iterator[LabelFile]:
        """A damaged file stops only the character that it is named after."""
        for path in paths:
            try:
                yield self._label_files.open(path)
            except PxlError:
                if path.name == name + LABELS_SUFFIX:
                    raise

    def _continues(self, label_file: LabelFile, path: Path, colors: ColorCounts) -> bool:
        """Whether this is one of its images, renamed or in another format, or an action such as `hero_victory`."""
        subject, words = self._subject(path), subject_words(label_file.name)
        is_export = any(image.stem == path.stem and image.suffix != path.suffix for image in label_file.images)
        is_longer = (
            len(subject.words) == len(words) + 1 and subject.words[:-1] == words and "@" not in subject.words[-1]
        )
        is_renamed = label_file.path in self._with_lost_images(label_file.path.parent)
        if not (is_export or is_longer or is_renamed):
            return False
        own = packed_colors(list(label_file.token_colors.values()))
        return has_colors_of(colors, set(own.tolist()))


def sorted_naturally(paths: Sequence[Path]) -> tuple[Path, ...]:
    """By name, with `run_2` before `run_10`, on every system."""
    return tuple(sorted(paths, key=lambda path: re.sub("[0-9]+", lambda number: number[0].zfill(9), path.as_posix())))
