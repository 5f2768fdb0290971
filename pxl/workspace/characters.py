"""Which images show one character. This is decided only here, so that every command reads a file alike.

A label file names its images. Other images are grouped by their names, if their pixels agree with that.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, pairwise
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
from pxl.workspace.image_reading import options_for, read_file
from pxl.workspace.label_files import MOST_FOLDERS_ABOVE, LabelFile, LabelFiles, path_key
from pxl.workspace.maps import art_with_map
from pxl.workspace.sequences import Projects, frame_number, numbered_groups, sequence_of
from pxl.workspace.subjects import Subject, is_pose_folder, label_folder, names_pose, subject_of, subject_words

_MOST_COMPARED = 1024  # If more files than this have one subject, only settings and label files group them.
_MOST_PIXELS = 1 << 20  # A larger image is a character by itself.
_MOST_GROUPS_TRIED = 32  # An image is compared with at most this many of the groups before it.
_LARGEST_NUMBER_STEP = 2  # The numbers of two consecutive frames differ by no more than this.
_CACHED_IMAGES = 4096


class Character(NamedTuple):
    name: str
    images: tuple[Path, ...]
    label_file: LabelFile | None = None  # For a swap that is not yet stored, this file is not on the disk.


class Swap(NamedTuple):
    original: Path  # The label file of the original character.
    colors: SwapColors


class Characters:
    """Groups images into characters. The answers are cached until the workspace is refreshed."""

    def __init__(self, workspace: Projects, label_files: LabelFiles, options: ImageOptions) -> None:
        self._workspace, self._label_files, self._options = workspace, label_files, options
        self._images_by_subject = cache(self._find_images_by_subject)
        self._unlisted_images = cache(self._find_unlisted_images)
        self._groups = cache(self._find_groups)
        self._labels_by_word = cache(self._find_labels_by_word)
        self._files_with_missing_images = cache(self._find_files_with_missing_images)
        self._adopting_file = cache(self._find_adopting_file)
        self._options_for = lru_cache(_CACHED_IMAGES)(lambda path: options_for(workspace, path, options))
        self.colors = lru_cache(_CACHED_IMAGES)(self._find_colors)

    def of(self, path: Path) -> Character:
        """Return the character that an image shows. Raises PxlError if its label file is damaged."""
        label_file = self.label_file(path)
        if not label_file:
            guessed = self.guessed_images(path)
            unlabelled = tuple(image for image in guessed if image == path or self._is_unlisted(image))
            return Character(self._name(unlabelled), unlabelled)
        return self.labelled_by(label_file, path)

    def labelled_by(self, label_file: LabelFile, *known: Path) -> Character:
        """Return a label file's character, including the `known` images. Deleted images are left out."""
        images = {path_key(image): image for image in label_file.images if self._workspace.files.is_file(image)}
        for image in (*known, *self._adopted_images(label_file)):
            images.setdefault(path_key(image), image)
        return Character(label_file.name, sorted_naturally(list(images.values())), label_file)

    def label_file(self, path: Path) -> LabelFile | None:
        """Return the label file that lists the image, or else the one that adopts it as a new frame or a swap."""
        if listing_file := self._label_files.naming(path):
            return listing_file
        # Adopting reads pixels, so two quick tests come first.
        has_labels_nearby = any(map(self._label_files.mentions, self._label_files.folders_for(path)))
        if has_labels_nearby and self._related_files(path):
            return self._adopting_file(path)
        return None

    def inputs(self, path: Path) -> list[Path]:
        """Return the files that an image's tokens depend on, apart from pxl.toml."""
        try:
            character = self.of(path)
        except PxlError:
            return [path, *self._label_files.mentioning(path)]
        label_paths = character.label_file.sources if character.label_file else []
        return [*character.images, *label_paths]

    # Guessing, from names and pixels.

    def guessed_images(self, path: Path) -> tuple[Path, ...]:
        """Return the images that seem to show the same character as this image, ignoring label files."""
        group_by_image = self._groups(self._subject(path), path.suffix.lower())
        return group_by_image.get(path_key(path)) or sequence_of(self._workspace, path, self._options) or (path,)

    def _subject(self, path: Path) -> Subject:
        return subject_of(path, self._workspace.config(path).root)

    def _name(self, images: Sequence[Path]) -> str:
        return self._subject(images[0]).name if len(images) > 1 else images[0].stem

    def _find_images_by_subject(self, folder: Path) -> dict[tuple[str, ...], list[Path]]:
        """Group the images of a folder, and of its pose folders such as `run/`, by their subject's words."""
        found: dict[tuple[str, ...], list[Path]] = {}
        for path in self._images_in(folder, MOST_FOLDERS_ABOVE):
            if path.parent == folder or path_key(self._subject(path).folder) == path_key(folder):
                found.setdefault(subject_words(path.stem), []).append(path)
        return found

    def _images_in(self, folder: Path, depth: int) -> Iterator[Path]:
        """Yield the art in a folder and in its pose folders, down to `depth` levels."""
        files = self._workspace.files
        for path in map(folder.joinpath, files.file_names(folder)):
            if path.suffix.lower() not in IMAGE_SUFFIXES or is_touchup(path):
                continue
            is_companion_map = bool(art_with_map(self._workspace, path))
            if not is_companion_map:
                yield path
        if not depth:
            return
        with suppress(OSError, ValueError):
            subfolders, _ = files.entries(folder)
            for name in filter(is_pose_folder, subfolders):
                yield from self._images_in(folder / name, depth - 1)

    def _find_groups(self, subject: Subject, suffix: str) -> dict[str, tuple[Path, ...]]:
        """Sort the images of one subject and format into characters. Return each image's group, by its `path_key`."""
        candidates = self._images_by_subject(subject.folder).get(subject.words, ())
        paths = [path for path in candidates if path.suffix.lower() == suffix]
        if len(paths) < 2 or len(paths) > _MOST_COMPARED:
            return {}
        groups: list[list[Sequence[Path]]] = []  # Each group is a list of animations.
        for animation in self._animations(sorted_naturally(paths)):
            # A side view may be like both a front and a back that are not like each other. It joins them all.
            alike = [group for group in groups[-_MOST_GROUPS_TRIED:] if self._is_like_group(animation, group)]
            groups = [group for group in groups if group not in alike]
            groups.append([*chain.from_iterable(alike), animation])
        characters = [sorted_naturally(list(chain.from_iterable(group))) for group in groups]
        return {path_key(path): images for images in characters for path in images}

    def _is_like_group(self, animation: Sequence[Path], group: Sequence[Sequence[Path]]) -> bool:
        # The latest member is tried too, because a character may change gradually from frame to frame.
        first, latest = group[0], group[-1]
        return self._is_same_character(animation, first) or self._is_same_character(animation, latest)

    def _animations(self, paths: Sequence[Path]) -> Iterator[Sequence[Path]]:
        """Yield the files of each animation together, and every other image alone."""
        numbered = {path: group for group in numbered_groups(paths) for path in group}
        done: set[Path] = set()
        for path in paths:
            if path in done:
                continue
            frames: Sequence[Path] = sequence_of(self._workspace, path, self._options)
            if not frames and path in numbered and self._is_animation(numbered[path]):
                frames = numbered[path]
            frames = frames or [path]
            done.update(frames)
            yield frames

    def _is_animation(self, numbered: Sequence[Path]) -> bool:
        """Whether numbered files are named after a pose, and at least half have colours related to the next file's."""
        if not self._has_pose(numbered[0]) or self._options_for(numbered[0]).sequence is False:
            return False
        # Half is enough, so that a damaged or blank frame does not break up its animation.
        steps = [are_related(self.colors(path), self.colors(following)) for path, following in pairwise(numbered)]
        return steps.count(True) >= len(steps) / 2

    def _has_pose(self, path: Path) -> bool:
        """Whether the image's name or folder names a view or an action."""
        # The subject's folder is another one only if the image lies in a pose folder, such as `run/`.
        return names_pose(path.stem) or self._subject(path).folder != path.parent

    def _is_same_character(self, images: Sequence[Path], earlier: Sequence[Path]) -> bool:
        """Whether an image or animation shows the same character as one whose name sorts earlier."""
        image, first_earlier, last_earlier = images[0], earlier[0], earlier[-1]
        options = self._options_for(image)
        if options.palette != self._options_for(first_earlier).palette:
            return False
        if self._has_pose(image) or self._has_pose(first_earlier):
            return are_related(self._all_colors(images), self._all_colors(earlier))
        # The tiles of a tileset may share their colours too, so frames must also have nearly consecutive numbers.
        current, previous = frame_number(image), frame_number(last_earlier)
        if current and previous and abs(current.number - previous.number) > _LARGEST_NUMBER_STEP:
            return False
        return options.sequence is not False and are_alike(self.colors(image), self.colors(last_earlier))

    def _all_colors(self, paths: Sequence[Path]) -> ColorCounts:
        if len(paths) == 1:
            return self.colors(paths[0])
        return sum((Counter(self.colors(path)) for path in paths), Counter())

    def _find_colors(self, path: Path) -> ColorCounts:
        """Count the pixels of each colour. The result is empty for a huge or unreadable file, a tile or a backdrop."""
        frames = self.frames([path])
        alphas = [frame[..., 3] for frame in frames]
        if sum(alpha.size for alpha in alphas) > _MOST_PIXELS:
            return {}
        is_opaque = all(alpha.all() for alpha in alphas)
        if is_opaque and not self._has_pose(path):  # This is a tile or a backdrop.
            return {}
        return sum((Counter(color_counts(frame)) for frame in frames), Counter())

    def frames(self, paths: Sequence[Path]) -> list[Pixels]:
        """Return the frames of these files. An unreadable file is skipped here, and reported when it is loaded."""
        frames: list[Pixels] = []
        for path in paths:
            with suppress(PxlError):
                frames += read_file(self._workspace, path, self._options).frames
        return frames

    # A label file adopts an image that it does not list, if that is a new frame of its character or a swap of it.

    def _find_labels_by_word(self, folder: Path) -> dict[tuple[str, ...], list[Path]]:
        """Index a folder's label files by the first word of their own name, and of each image that they list."""
        found: dict[tuple[str, ...], list[Path]] = {}
        for path, images in self._label_files.mentions(folder).items():
            own_name = path.name[: -len(LABELS_SUFFIX)]
            stems = [own_name, *(image.stem for image in images)]
            first_words = {subject_words(stem)[:1] for stem in stems}  # A name such as "run_1" gives an empty tuple.
            for first_word in first_words:
                found.setdefault(first_word, []).append(path)
        return found

    def _find_files_with_missing_images(self, folder: Path) -> list[Path]:
        mentions = self._label_files.mentions(folder)
        return [path for path, images in mentions.items() if not all(map(self._workspace.files.is_file, images))]

    def _related_files(self, path: Path) -> list[Path]:
        """Return the label files whose images are named like this image, or may have been renamed to it."""
        subject = self._subject(path)
        folders = dict.fromkeys([path.parent, subject.folder])
        related: list[Path] = []
        for folder in folders:
            related += self._labels_by_word(folder).get(subject.words[:1], ())
        for folder in folders:
            related += self._files_with_missing_images(folder)
        return list(dict.fromkeys(related))

    def _is_unlisted(self, path: Path) -> bool:
        return not self._label_files.mentioning(path)

    def _find_unlisted_images(self, folder: Path) -> list[Path]:
        return list(filter(self._is_unlisted, chain.from_iterable(self._images_by_subject(folder).values())))

    def _adopted_images(self, label_file: LabelFile) -> Iterator[Path]:
        """Yield the images that belong to a label file, though it does not list them."""
        folders = dict.fromkeys(self._subject(image).folder for image in label_file.images)
        for path in chain.from_iterable(map(self._unlisted_images, folders)):
            if label_file.path not in self._related_files(path):
                continue
            with suppress(PxlError):
                adopter = self.label_file(path)
                if adopter and path_key(adopter.path) == path_key(label_file.path):
                    yield path

    def _find_adopting_file(self, path: Path) -> LabelFile | None:
        """Return the label file whose labels apply to an image that no label file lists."""
        group = self.guessed_images(path)
        # The first image decides for its whole group, so that they all get the same answer.
        first = group[0]
        if path_key(path) != path_key(first):
            is_first_unlisted = self._label_files.naming(first) is None
            if is_first_unlisted:  # If a label file does list it, the loop below returns that file.
                return self._adopting_file(first)
        for image in group:
            if listing_file := self._label_files.naming(image):
                return listing_file
        # No image of the group is listed. It may be a swap of a character that is named like it.
        related = list(self._open_readable(self._related_files(path), self._name(group)))
        originals = [label_file.original or label_file for label_file in related]  # Only a swap has an `original`.
        swap = self.original_among({original.path: original.images for original in originals}, group)
        if swap:  # The swap gets a label file that exists only in memory.
            original = self._label_files.open(swap.original)
            swap_path = label_folder(group, self._workspace.config(path).root) / (self._name(group) + LABELS_SUFFIX)
            return LabelFile(swap_path, images=group, labels=original.labels, original=original, colors=swap.colors)
        colors = self._all_colors(group)
        return next((label_file for label_file in related if self._belongs_to(label_file, path, colors)), None)

    def original_among(self, candidates: Mapping[Path, Sequence[Path]], images: Sequence[Path]) -> Swap | None:
        """Return the first candidate that `images` show in other colours. `candidates` maps label files to images."""
        frames = self.frames(images) if candidates else []  # Reading is slow, and needless without candidates.
        if not frames:
            return None
        for label_file, originals in candidates.items():
            colors = swap_colors(self.frames(originals), frames)
            if colors:
                return Swap(label_file, colors)
        return None

    def _open_readable(self, paths: Sequence[Path], name: str) -> Iterator[LabelFile]:
        """Open label files. A damaged file is skipped, unless it is named after the character `name`."""
        for path in paths:
            try:
                yield self._label_files.open(path)
            except PxlError:
                if path.name == name + LABELS_SUFFIX:
                    raise

    def _belongs_to(self, label_file: LabelFile, path: Path, colors: ColorCounts) -> bool:
        """Whether an image has the label file's colours, and is an export, a renamed image or a new action."""
        is_export = any(image.stem == path.stem and image.suffix != path.suffix for image in label_file.images)
        # A new action adds one word to the name, as `hero_victory` does. `hero@2x` is a scaled copy instead.
        words = self._subject(path).words
        is_new_action = bool(words) and words[:-1] == subject_words(label_file.name) and "@" not in words[-1]
        may_be_renamed = label_file.path in self._files_with_missing_images(label_file.path.parent)
        if not (is_export or is_new_action or may_be_renamed):
            return False
        labelled_colors = packed_colors(list(label_file.token_colors.values()))
        return has_colors_of(colors, set(labelled_colors.tolist()))


def sorted_naturally(paths: Sequence[Path]) -> tuple[Path, ...]:
    """Sort by name, with `run_2` before `run_10`, in the same order on every system."""
    return tuple(sorted(paths, key=with_padded_numbers))


def with_padded_numbers(path: Path) -> str:
    return re.sub("[0-9]+", lambda number: number.group().zfill(9), path.as_posix())
