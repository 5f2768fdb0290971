"""The globs that could name a game's art, as a tree: folders, then the first words of names, then single items."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from pxl.services.adopt.survey import Item
from pxl.workspace.discovery import escape_glob
from pxl.workspace.subjects import names_action, words_of

# These names say nothing about what the art shows. Most may end in "s", which is how "re" matches "res".
_COMMON_NAMES = re.compile(
    r"((art|artwork|asset|sprite|spritesheet|sheet|image|img|gfx|graphic|texture|resource|re|content|data|png|src|source"
    r"|static|public|character|char|actor|npc|monster|mob|item|object|prop|effect|fx|spr)s?|enemies|entities|[0-9]*)"
)
_WORD_AND_SEPARATOR = re.compile(r"[^-_. ]*[-_. ]+")


@dataclass
class Scope:
    """Some items of art, and the glob that matches exactly their files."""

    glob: str | None  # None if no glob names just these files.
    name: str
    items: Sequence[Item]
    children: Sequence["Scope"] = ()
    is_folder: bool = False

    @property
    def is_whole_game(self) -> bool:
        return self.glob == "**"

    @property
    def is_specific(self) -> bool:
        """Whether the scope is narrow enough to be one character's. A general group, such as "sprites", is not."""
        is_general_group = self.children and _COMMON_NAMES.fullmatch(self.name.lower())
        return not self.is_whole_game and not is_general_group


def _is_distinctive(name: str) -> bool:
    """Whether no other character is likely to have a file or folder of this name."""
    return not (_COMMON_NAMES.fullmatch(name.lower()) or _begins_with_action(name))


def _begins_with_action(name: str) -> bool:
    words = words_of(name)
    return bool(words) and names_action(words[0])


def _prefix(item: Item) -> str:
    """Return what the names of an item's files begin with: the stem, without any frame number."""
    stem = item.path.stem
    return re.sub(r"[0-9]+\)?$", "", stem) if len(item.paths) > 1 else stem  # The ")" is for names like "run (2)".


class Scopes:
    """Builds the tree of scopes. Globs omit the upper folders if they can, so they still match after a move."""

    def __init__(self, root: Path, items: Sequence[Item]) -> None:
        self._root = root
        self._file_names: dict[Path, list[str]] = {}  # The key is a folder, relative to the root.
        for item in items:
            for path in item.paths:
                self._file_names.setdefault(path.parent.relative_to(root), []).append(path.name)
        folders = {ancestor.parts for folder in self._file_names for ancestor in (folder, *folder.parents)}
        # This counts the folders whose paths end in each run of names, such as ("hero", "run") or ("run",).
        self._ending_counts = Counter(parts[start:] for parts in folders for start in range(len(parts)))

    def of_folder(self, items: Sequence[Item], folder: Path = Path()) -> Scope:
        """Return the scope of a folder that is relative to the root. `items` are all those in or below it."""
        depth = len((self._root / folder).parts)
        in_folder = []
        by_subfolder: dict[str, list[Item]] = {}
        for item in items:
            if subfolders := item.path.parent.parts[depth:]:
                by_subfolder.setdefault(subfolders[0], []).append(item)
            else:
                in_folder.append(item)
        children = list(self._by_next_word(in_folder, folder, prefix=""))
        children += [self.of_folder(group, folder / name) for name, group in by_subfolder.items()]
        is_root = folder == Path()
        holds_only_a_subfolder = len(children) == 1 and children[0].is_folder
        if not is_root and holds_only_a_subfolder and _is_distinctive(children[0].name):
            return children[0]  # A scope for this folder would have just the same items.
        return Scope(self._folder_glob(folder) + "**", self._title(folder, prefix=""), items, children, is_folder=True)

    def _by_next_word(self, items: Sequence[Item], folder: Path, prefix: str) -> Iterator[Scope]:
        """Group items whose names begin with `prefix` by the word that follows, and yield a scope for each group."""
        groups: dict[str | int, list[Item]] = {}  # The key is a longer prefix, or the index of an item that has none.
        for index, item in enumerate(items):
            word = _WORD_AND_SEPARATOR.match(_prefix(item), pos=len(prefix))
            key = prefix + word.group() if word else index
            groups.setdefault(key, []).append(item)
        for key, group in groups.items():
            if isinstance(key, int) or len(group) == 1:
                yield self._of_item(group[0], folder)
                continue
            longer_prefix = key
            children = list(self._by_next_word(group, folder, longer_prefix))
            if len(children) == 1:
                yield children[0]
            else:
                glob = self._file_glob(group, folder, longer_prefix, endings=["*"])
                yield Scope(glob, self._title(folder, longer_prefix), group, children)

    def _of_item(self, item: Item, folder: Path) -> Scope:
        prefix, suffix = _prefix(item), item.path.suffix
        number_globs = ("*", "[0-9]*", "[0-9]")  # These match a frame's number. The loosest is tried first.
        endings = [suffix] if len(item.paths) == 1 else [number + suffix for number in number_globs]
        return Scope(self._file_glob([item], folder, prefix, endings), self._title(folder, prefix), [item])

    def _title(self, folder: Path, prefix: str) -> str:
        """Name a scope. A name such as "run" means little, so it gets its folders' names in front: "hero-run"."""
        words = [prefix.rstrip("-_. (")] if prefix else []
        for name in reversed(folder.parts):
            if words and (_is_distinctive(words[0]) or _COMMON_NAMES.fullmatch(name.lower())):
                break  # Either the title says enough already, or this folder's name would add nothing.
            words.insert(0, name)
        return "-".join(words)

    def _folder_glob(self, folder: Path) -> str:
        """Return the shortest glob, such as "**/hero/", that matches only this folder."""
        parts = folder.parts
        for start in reversed(range(len(parts))):
            ending = parts[start:]
            # A glob such as "**/run/" is avoided, since the next character may get such a folder too.
            if self._ending_counts[ending] == 1 and not _begins_with_action(ending[0]):
                return "**/" + "".join(f"{escape_glob(part)}/" for part in ending)
        return "".join(f"{escape_glob(part)}/" for part in parts)

    def _file_glob(self, items: Sequence[Item], folder: Path, prefix: str, endings: Sequence[str]) -> str | None:
        """Try `prefix` with each ending. Return the first glob that matches exactly the items' files, if any does."""
        wanted = {path.name for item in items for path in item.paths}
        candidates = [name for name in self._file_names[folder] if name.startswith(prefix)]
        for ending in endings:
            glob = escape_glob(prefix) + ending
            if {name for name in candidates if fnmatchcase(name, glob)} == wanted:
                return self._folder_glob(folder) + glob
        return None
