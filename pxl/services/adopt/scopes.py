"""The globs that could name a game's art, as a tree: folders, then the first words of names, then single pieces."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pxl.services.adopt.survey import Piece
from pxl.workspace.discovery import escape_glob
from pxl.workspace.subjects import names_action, words_of

_COMMON_NAMES = re.compile(
    r"((art|artwork|asset|sprite|spritesheet|sheet|image|img|gfx|graphic|texture|resource|re|content|data|png|src|source"
    r"|static|public|character|char|actor|npc|monster|mob|item|object|prop|effect|fx|spr)s?|enemies|entities|[0-9]*)"
)
_WORD = re.compile(r"[^-_. ]*[-_. ]+")


@dataclass
class Scope:
    glob: str | None  # None if no glob names just these files.
    name: str
    pieces: Sequence[Piece]
    children: Sequence["Scope"] = ()
    is_folder: bool = False

    @property
    def may_be_character(self) -> bool:
        """A folder called "sprites" may hold one character today, but it will hold others."""
        return self.glob != "**" and not (self.children and _COMMON_NAMES.fullmatch(self.name.lower()))


def _is_telling(name: str) -> bool:
    """Whether no other character is likely to have a file or folder of this name."""
    return not (_COMMON_NAMES.fullmatch(name.lower()) or _begins_with_action(name))


def _begins_with_action(name: str) -> bool:
    return any(map(names_action, words_of(name)[:1]))


def _head(piece: Piece) -> str:
    """What the names of its files begin with."""
    stem = piece.paths[0].stem
    return re.sub(r"[0-9]+\)?$", "", stem) if len(piece.paths) > 1 else stem


class Scopes:
    """Where it can, a glob leaves out the folders above, so that it still holds after they are rearranged."""

    def __init__(self, root: Path, pieces: Sequence[Piece]) -> None:
        self._root = root
        self._names: dict[Path, list[str]] = {}
        for path in (path for piece in pieces for path in piece.paths):
            self._names.setdefault(path.parent.relative_to(root), []).append(path.name)
        folders = {above.parts for folder in self._names for above in (folder, *folder.parents)}
        self._endings = Counter(parts[start:] for parts in folders for start in range(len(parts)))

    def of_folder(self, pieces: Sequence[Piece], folder: Path = Path()) -> Scope:
        below: dict[str, list[Piece]] = {}
        here, depth = [], len((self._root / folder).parts)
        for piece in pieces:
            if names := piece.paths[0].parts[depth:-1]:
                below.setdefault(names[0], []).append(piece)
            else:
                here.append(piece)
        children = [*self._by_words(here, folder, ""), *(self.of_folder(below[name], folder / name) for name in below)]
        if len(children) == 1 and children[0].is_folder and _is_telling(children[0].name) and folder.parts:
            return children[0]
        return Scope(self._folder_glob(folder) + "**", self._title(folder, ""), pieces, children, is_folder=True)

    def _by_words(self, pieces: Sequence[Piece], folder: Path, start: str) -> Iterator[Scope]:
        groups: dict[object, list[Piece]] = {}
        for piece in pieces:
            word = _WORD.match(_head(piece), len(start))
            groups.setdefault(start + word[0] if word else id(piece), []).append(piece)
        for longer, group in groups.items():
            if len(group) == 1:
                yield self._of_piece(group[0], folder)
            elif len(children := list(self._by_words(group, folder, str(longer)))) == 1:
                yield children[0]
            else:
                glob = self._file_glob(group, folder, str(longer), ["*"])
                yield Scope(glob, self._title(folder, str(longer)), group, children)

    def _of_piece(self, piece: Piece, folder: Path) -> Scope:
        head, suffix = _head(piece), piece.paths[0].suffix
        endings = [suffix] if len(piece.paths) == 1 else [f"{digits}{suffix}" for digits in ("*", "[0-9]*", "[0-9]")]
        return Scope(self._file_glob([piece], folder, head, endings), self._title(folder, head), [piece])

    def _title(self, folder: Path, head: str) -> str:
        """A name such as "run" means little without that of its folder."""
        words = [head.rstrip("-_. (")] if head else []
        for name in reversed(folder.parts):
            if words and (_is_telling(words[0]) or _COMMON_NAMES.fullmatch(name.lower())):
                break
            words.insert(0, name)
        return "-".join(words)

    def _folder_glob(self, folder: Path) -> str:
        parts = folder.parts
        for start in reversed(range(len(parts))):
            if self._endings[parts[start:]] == 1 and not _begins_with_action(parts[start]):
                return "**/" + "".join(f"{escape_glob(part)}/" for part in parts[start:])
        return "".join(f"{escape_glob(part)}/" for part in parts)

    def _file_glob(self, pieces: Sequence[Piece], folder: Path, head: str, endings: Sequence[str]) -> str | None:
        own = {path.name for piece in pieces for path in piece.paths}
        alike = [name for name in self._names[folder] if name.startswith(head)]
        for glob in (escape_glob(head) + ending for ending in endings):
            if {name for name in alike if fnmatchcase(name, glob)} == own:
                return self._folder_glob(folder) + glob
        return None
