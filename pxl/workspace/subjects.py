"""What an image's name says: whom it shows, apart from the view, the action and the frame."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pxl.workspace.discovery import is_inside
from pxl.workspace.label_files import MOST_FOLDERS_ABOVE, folder_above

_ACTIONS = (
    "idle|walk|run|jump|fall|attack|hit|hurt|die|death|dead|climb|swim|fly|shoot|cast|crouch|dash|roll|spin|move|"
    "stand|land|slide|sit|sleep|slash|stab|punch|kick|throw|push|pull|duck|blink|talk|explo[a-z]*|anim[a-z]*|"
    "cycle|loop|frame"
)
_ACTION = re.compile(f"(?:{_ACTIONS})(?:s|.?ing)?|dying|moving")  # This also matches "runs" and "running".
_VIEW_OR_FILLER = re.compile("front|back|side|left|right|up|down|north|south|east|west|ne|nw|se|sw|f|sheet|strip")
# These are also nouns: `hero/cast/1.png` shows an action, but `cast/hero.png` is one of the game's characters.
_AMBIGUOUS_ACTIONS = ("cast",)
# A word is "king" or "King", a run of capitals, a number, or a run of letters of any other alphabet.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[^\W\d_]+")


class Subject(NamedTuple):
    """Images with the same folder and words may show one character."""

    folder: Path  # The image's own, or the one that holds folders such as `run/` and `idle/`.
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        return "_".join(self.words) or _folder_name(self.folder) or "sprite"


def words_of(name: str) -> list[str]:
    """
    >>> words_of("KingPig_walk-02")
    ['king', 'pig', 'walk', '02']
    """
    return [word.lower() for word in _WORD.findall(name)]


def _is_pose_word(word: str) -> bool:
    """Whether a word names a view or an action, or is a filler such as "sheet"."""
    return bool(_VIEW_OR_FILLER.fullmatch(word) or _ACTION.fullmatch(word))


def names_action(name: str) -> bool:
    return any(map(_ACTION.fullmatch, words_of(name)))


def names_pose(name: str) -> bool:
    return any(map(_is_pose_word, words_of(name)))


def subject_words(stem: str) -> tuple[str, ...]:
    """Return the words that name the subject, and a scale such as "@2x". Poses, frame numbers and sizes are dropped.

    >>> [subject_words(stem) for stem in ("monk_red_front_walk.001", "ninja_14_run2_7", "Run (32x32)", "elf_3@2x")]
    [('monk', 'red'), ('ninja', '14'), (), ('elf', '@2x')]
    """
    without_size = re.sub(r"\([0-9]+x[0-9]+\)", "", stem)
    name, at_sign, scale = without_size.partition("@")
    words = words_of(name)
    kept = []
    previous_was_dropped = False
    for index, word in enumerate(words):
        is_last = index == len(words) - 1
        is_pose_or_frame_number = word.isdecimal() and (previous_was_dropped or is_last)
        is_dropped = is_pose_or_frame_number or _is_pose_word(word)
        if not is_dropped:
            kept.append(word)
        previous_was_dropped = is_dropped
    if at_sign:
        scale_without_frame = re.sub(r"[-_ ]+[0-9]+$", "", scale)
        kept.append(f"@{scale_without_frame}")
    return tuple(kept)


def is_pose_folder(name: str) -> bool:
    return names_pose(name) and all(word.isdecimal() or _is_pose_word(word) for word in words_of(name))


def subject_of(path: Path, root: Path | None = None) -> Subject:
    """Return an image's subject. Its folder is the first above any pose folders, but is never above `root`."""
    words = subject_words(path.stem)
    folder = path.parent
    for _ in range(MOST_FOLDERS_ABOVE):
        name = _folder_name(folder)
        # In `cast/hero.png` the file names its own subject, so `cast` is a folder of characters, and not an action.
        holds_characters = words and name.lower() in _AMBIGUOUS_ACTIONS
        is_root = root and os.path.abspath(folder) == os.path.abspath(root)
        if holds_characters or is_root or not is_pose_folder(name):
            break
        folder = folder_above(folder)
    return Subject(folder, words)


def _folder_name(folder: Path) -> str:
    """Return a folder's real name, also if its path is "." or ends in ".."."""
    return os.path.basename(os.path.abspath(folder))  # noqa: PTH119


def label_folder(images: Sequence[Path], root: Path | None) -> Path:
    """Return the folder for a character's label file. For `hero/run/1.png` it is `hero`, which `hero/idle` shares."""
    folders = [os.path.abspath(image.parent) for image in images]
    subject = subject_of(images[0], root)
    # The subject's folder belongs to this character alone if it has the character's name, or the images have none.
    is_own_folder = not subject.words or subject.words == subject_words(_folder_name(subject.folder))
    # Outside a project, the subject's folder is used only if it is not above the current folder.
    may_write_there = root or is_inside(subject.folder, Path())
    if is_own_folder and may_write_there:
        folders.append(os.path.abspath(subject.folder))
    folder = os.path.commonpath(folders)
    is_relative = not images[0].anchor
    return Path(os.path.relpath(folder) if is_relative else folder)
