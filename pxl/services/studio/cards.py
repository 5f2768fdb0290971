"""The gallery's cards. One card is one character: a source file, or the images that show one subject."""

import os
from collections.abc import Iterable, Sequence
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

# A character turns round from its front to its back. A name that has no view comes after the front.
_VIEW_ORDER = {"front": -1, "down": -1, "south": -1, "side": 1, "left": 1, "right": 1, "back": 2, "up": 2, "north": 2}


class Card(NamedTuple):
    title: str
    files: list[Path]  # The first is the one that it shows.
    label_file: Path | None = None

    @property
    def folder(self) -> Path:
        """The folder that it is listed under, which is not one that is named after it."""
        folder = Path(os.path.commonpath([file.parent for file in self.files]))
        return folder.parent if words_of(folder.name) == words_of(self.title) else folder


class Cards:
    """Grouping images without labels reads their pixels, so each guess is kept until one of its files changes."""

    def __init__(self) -> None:
        self._guesses: dict[object, list[Card]] = {}

    def of(self, workspace: Workspace, art: Sequence[Path]) -> list[Card]:
        # By the label file, or else by the first file.
        cards = {path: Card(path.name, [path]) for path in art if is_source(path)}
        source_folders = {path.parent for path in cards}
        unlabelled: dict[tuple[str, ...], list[Path]] = {}
        for image in filterfalse(is_source, art):
            source = _source_for(workspace, image) if image.parent in source_folders else None
            label_files = workspace.label_files.mentioning(image)
            if source and source in cards:
                cards[source].files.append(image)
            elif label_files:
                _join(cards, Card(label_files[0].name[: -len(LABELS_SUFFIX)], [image], label_files[0]))
            else:
                unlabelled.setdefault(subject_words(image.stem)[:1], []).append(image)

        earlier, self._guesses = self._guesses, {}
        for images in unlabelled.values():
            key = _state_of(workspace, images)
            self._guesses[key] = earlier.get(key) or [_guess(workspace, image) for image in images]
            for card in self._guesses[key]:
                _join(cards, card)
        for card in cards.values():
            if not is_source(card.files[0]):
                card.files[:] = _by_view(card.files)
        return sorted(cards.values(), key=lambda card: (card.folder.parts, card.files[0].parts))


def _state_of(workspace: Workspace, images: Iterable[Path]) -> object:
    """All that a guess about these images rests on."""
    state = []
    for image in images:
        with suppress(OSError):
            state.append((image, image.stat().st_mtime_ns, str(workspace.config(image).artwork(image))))
    return tuple(state)


def _guess(workspace: Workspace, image: Path) -> Card:
    """A card with this image, and with the first image of its character, by which it is joined to the others."""
    character = _character_of(workspace, image)
    label_file = character.label_file.path if character.label_file else None
    return Card(character.name, [character.images[0], image], label_file)


def _join(cards: dict[Path, Card], card: Card) -> None:
    key = card.label_file or card.files[0]
    cards.setdefault(key, card._replace(files=[])).files.append(card.files[-1])


def _character_of(workspace: Workspace, image: Path) -> Character:
    try:
        return workspace.characters(ImageOptions()).of(image)
    except PxlError:  # The damaged label file is reported when the image is opened.
        return Character(image.stem, (image,))


def _by_view(images: Iterable[Path]) -> list[Path]:
    def turn(image: Path) -> int:
        return sum(_VIEW_ORDER.get(word, 0) for word in words_of(image.stem))

    return sorted(sorted_naturally(list(images)), key=turn)


def files_of(workspace: Workspace, path: Path) -> list[Path]:
    """The files of this one's card. A source comes before the images that it has taken the place of."""
    source = path if is_source(path) else _source_for(workspace, path)
    if not source:
        images = _character_of(workspace, path).images
        return _by_view(image for image in images if not _source_for(workspace, image))
    names = workspace.files.file_names(source.parent)
    alike = [source.with_name(name) for name in names if name.startswith(source.stem) or name[0].isdigit()]
    images = tuple(file for file in alike if file.suffix.lower() in IMAGE_SUFFIXES and not is_touchup(file))
    return [source, *(image for image in images if _source_for(workspace, image) == source)]


def _source_for(workspace: Workspace, image: Path) -> Path | None:
    """The source that a build packs in place of this image."""
    frames = sequence_of(workspace, image)
    source = image.with_name(f"{sequence_name(frames) if frames else image.stem}.pxl")
    config = workspace.config(image)
    if not workspace.files.is_file(source):
        return None
    if not all(table.takes(source, config) for table in tables_taking(image, config)):
        return None
    try:
        document = workspace.open(source).document
    except PxlError:
        return source
    has_only_palettes = document.palettes and not (document.pictures or document.findings)
    return None if has_only_palettes else source
