"""What an image's name says: whom it shows, apart from the view, the action and the frame."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pxl.workspace.discovery import is_inside
from pxl.workspace.label_files import MOST_FOLDERS_ABOVE, folder_above

_ACTIONS = (
    "idle walk run jump fall attack hit hurt die death dead climb swim fly shoot cast crouch dash roll spin move "
    "stand land slide sit sleep slash stab punch kick throw push pull duck blink talk"
)
_ACTION = re.compile(
    rf"(?:{_ACTIONS.replace(' ', '|')}|explo[a-z]*|anim[a-z]*|cycle|loop|frame)(?:s|.?ing)?|dying|moving"
)
_VIEWS = "front back side left right up down north south east west ne nw se sw"
_FILLERS = "f sheet strip"
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")


class Subject(NamedTuple):
    """Images with the same folder and words may show one character."""

    folder: Path  # The image's own, or the one that holds folders such as `run/` and `idle/`.
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        return "_".join(self.words) or Path(os.path.abspath(self.folder)).name or "sprite"


def words_of(name: str) -> list[str]:
    """
    >>> words_of("KingPig_walk-02")
    ['king', 'pig', 'walk', '02']
    """
    return [word.lower() for word in _WORD.findall(name)]


def _is_pose_word(word: str) -> bool:
    return word in f"{_VIEWS} {_FILLERS}".split() or bool(_ACTION.fullmatch(word))


def names_action(name: str) -> bool:
    return any(map(_ACTION.fullmatch, words_of(name)))


def names_pose(name: str) -> bool:
    return any(map(_is_pose_word, words_of(name)))


def subject_words(stem: str) -> tuple[str, ...]:
    """The words without poses, their numbers, a size in brackets and the frame's number. A scaled copy keeps its @.

    >>> [subject_words(stem) for stem in ("monk_red_front_walk.001", "ninja_14_run2_7", "Run (32x32)", "elf_3@2x")]
    [('monk', 'red'), ('ninja', '14'), (), ('elf', '@2x')]
    """
    name, at, scale = re.sub(r"\([0-9]+x[0-9]+\)", "", stem).partition("@")
    words, kept, follows_pose = words_of(name), [], False
    for index, word in enumerate(words):
        is_number_of_pose = word.isdecimal() and (follows_pose or index == len(words) - 1)
        follows_pose = is_number_of_pose or _is_pose_word(word)
        if not follows_pose:
            kept.append(word)
    return (*kept, at + re.sub(r"[-_ ]+[0-9]+$", "", scale)) if at else tuple(kept)


def is_pose_folder(name: str) -> bool:
    return names_pose(name) and all(word.isdecimal() or _is_pose_word(word) for word in words_of(name))


def subject_of(path: Path, root: Path | None = None) -> Subject:
    """Its folder is never above `root`."""
    folder, words = path.parent, subject_words(path.stem)
    for _ in range(MOST_FOLDERS_ABOVE):
        whole = os.path.abspath(folder)
        name = os.path.basename(whole)  # noqa: PTH119
        # `hero/cast/1.png` casts a spell, but `cast/hero.png` is one of the game's cast.
        holds_people = name.lower() == "cast" and words
        if is_pose_folder(name) and not holds_people and not (root and whole == os.path.abspath(root)):
            folder = folder_above(folder)
    return Subject(folder, words)


def label_folder(images: Sequence[Path], root: Path | None) -> Path:
    """Where a character's label file lies. That of `hero/run/1.png` lies in `hero`, where `hero/idle` will find it."""
    first = images[0]
    folders = [os.path.abspath(image.parent) for image in images]
    subject = subject_of(first, root)
    is_named_after_subject = subject.words in ((), subject_words(os.path.basename(os.path.abspath(subject.folder))))  # noqa: PTH119
    if is_named_after_subject and (root or is_inside(subject.folder, Path())):
        folders.append(os.path.abspath(subject.folder))
    folder = os.path.commonpath(folders)
    return Path(folder if first.anchor else os.path.relpath(folder))
