"""The gallery's cards. One card is one character: a source file, or the images that show one subject."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import PxlError
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.workspace.characters import Character, sorted_naturally
from pxl.workspace.discovery import LABELS_SUFFIX, is_source, is_touchup
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.project_art import tables_taking
from pxl.workspace.sequences import sequence_name, sequence_of
from pxl.workspace.subjects import subject_words, words_of
from pxl.workspace.workspace import Workspace

# Views are sorted from front to back. A file name with none of these words counts as 0, and so follows the front.
_VIEW_ORDER = {"front": -1, "down": -1, "south": -1, "side": 1, "left": 1, "right": 1, "back": 2, "up": 2, "north": 2}


class Card(NamedTuple):
    title: str
    files: list[Path]  # The card shows the first file.
    label_file: Path | None = None

    @property
    def folder(self) -> Path:
        """The folder that the card is listed under. If that is named after the character, its parent is used."""
        folder = Path(os.path.commonpath([file.parent for file in self.files]))
        return folder.parent if words_of(folder.name) == words_of(self.title) else folder


class Cards:
    """Groups art into cards. Grouping unlabelled images reads their pixels, so it is cached until they change."""

    def __init__(self) -> None:
        self._guesses: dict[object, list[Character]] = {}

    def of(self, workspace: Workspace, art: Sequence[Path]) -> list[Card]:
        """Return the cards for these files, in the gallery's order."""
        # A card's key is its label file, or else its first file.
        cards = {path: Card(path.name, [path]) for path in art if is_source(path)}
        source_folders = {path.parent for path in cards}
        unlabelled_by_first_word: dict[tuple[str, ...], list[Path]] = {}
        for image in filterfalse(is_source, art):
            source = _source_for(workspace, image) if image.parent in source_folders else None
            label_files = workspace.label_files.mentioning(image)
            if source and source in cards:
                cards[source].files.append(image)
            elif label_files:
                label_file = label_files[0]
                title = label_file.name[: -len(LABELS_SUFFIX)]
                cards.setdefault(label_file, Card(title, [], label_file)).files.append(image)
            else:
                first_word = subject_words(image.stem)[:1]  # Images of one character have the same first word.
                unlabelled_by_first_word.setdefault(first_word, []).append(image)
        for image, character in self._guess_characters(workspace, unlabelled_by_first_word.values()):
            label_path = character.label_file.path if character.label_file else None
            key = label_path or character.images[0]
            cards.setdefault(key, Card(character.name, [], label_path)).files.append(image)
        for card in cards.values():
            if not is_source(card.files[0]):  # A source file must stay first.
                card.files[:] = _sorted_by_view(card.files)
        return sorted(cards.values(), key=lambda card: (card.folder.parts, card.files[0].parts))

    def _guess_characters(self, workspace: Workspace, groups: Iterable[list[Path]]) -> Iterator[tuple[Path, Character]]:
        """Yield each image with its character. The last call's guesses are reused for each unchanged group."""
        old_guesses = self._guesses
        self._guesses = {}
        for images in groups:
            key = _cache_key(workspace, images)
            self._guesses[key] = old_guesses.get(key) or [_character_of(workspace, image) for image in images]
            yield from zip(images, self._guesses[key])


def _cache_key(workspace: Workspace, images: Iterable[Path]) -> object:
    """Return all that a guess about these images depends on: their paths, times and settings."""
    state = []
    for image in images:
        with suppress(OSError):
            modified_at = image.stat().st_mtime_ns
            settings = workspace.config(image).artwork(image)
            state.append((image, modified_at, str(settings)))
    return tuple(state)


def _character_of(workspace: Workspace, image: Path) -> Character:
    try:
        return workspace.characters(ImageOptions()).of(image)
    except PxlError:  # The damaged label file is reported when the image is opened.
        return Character(image.stem, (image,))


def _sorted_by_view(images: Iterable[Path]) -> list[Path]:
    def view_order(image: Path) -> int:
        return sum(_VIEW_ORDER.get(word, 0) for word in words_of(image.stem))

    return sorted(sorted_naturally(list(images)), key=view_order)


def files_of(workspace: Workspace, path: Path) -> list[Path]:
    """Return the files on the same card as `path`. A source file comes before the images that it replaces."""
    source = path if is_source(path) else _source_for(workspace, path)
    if not source:
        character = _character_of(workspace, path)
        return _sorted_by_view(image for image in character.images if not _source_for(workspace, image))
    names = workspace.files.file_names(source.parent)
    # The images of `hero.pxl` are named like `hero.png` or `hero_1.png`, or `1.png` in a folder `hero`.
    candidates = [source.with_name(name) for name in names if name.startswith(source.stem) or name[0].isdigit()]
    images = [file for file in candidates if file.suffix.lower() in IMAGE_SUFFIXES and not is_touchup(file)]
    return [source, *(image for image in images if _source_for(workspace, image) == source)]


def _source_for(workspace: Workspace, image: Path) -> Path | None:
    """Return the source file that a build uses in place of this image, if there is one."""
    frames = sequence_of(workspace, image)
    stem = sequence_name(frames) if frames else image.stem
    source = image.with_name(f"{stem}.pxl")
    config = workspace.config(image)
    if not workspace.files.is_file(source):
        return None
    if not all(table.takes(source, config) for table in tables_taking(image, config)):
        return None  # Some atlas takes the image and not the source.
    try:
        document = workspace.open(source).document
    except PxlError:  # A source file that cannot be read still replaces its image.
        return source
    has_only_palettes = document.palettes and not (document.pictures or document.findings)
    return None if has_only_palettes else source
