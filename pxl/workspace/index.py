"""Which files a file refers to. Source is searched and not parsed, so that a hook in a large project stays quick."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pxl.diagnostics import PxlError, did_you_mean, quoted
from pxl.formats.files import read_text
from pxl.resolve.builtins import builtin_names
from pxl.workspace.discovery import SOURCE_SUFFIXES, is_source, walk
from pxl.workspace.settings import FILE_NAME, Config

_TEXT = r"""["']([^"'\n]+)["']"""
_INCLUDE = re.compile(r"""["']@include:\s*([^"'#\n]+)""")
_IMPORT = re.compile(r"""type["']?\s*:\s*["']import""")
_FROM = re.compile(rf"""from["']?\s*:\s*{_TEXT}""")
_NAME = re.compile(rf"""name["']?\s*:\s*{_TEXT}""")
_TYPE_BEFORE = re.compile(rf"""type["']?\s*:\s*{_TEXT}\s*,\s*["']?$""")
_USE = re.compile(rf"""(palette|source|base|sprite|state.rules)["']?\s*:\s*{_TEXT}""")
_LIST = re.compile(r"""frames["']?\s*:\s*\[([^\]]*)|sprites["']?\s*:\s*\{([^}]*)""")
_LISTED = re.compile(rf"{_TEXT}(\s*:)?")


class Name(NamedTuple):
    text: str
    is_palette: bool  # A palette and a sprite often share their name.


def locate(reference: str, folder: Path) -> Path:
    """The file that a source names: as written, or with an extension added."""
    written = os.path.join(folder, reference.replace("\\", "/"))  # noqa: PTH118 (keeps "..", which may cross a link)
    for candidate in (written, *(written + suffix for suffix in SOURCE_SUFFIXES)):
        if os.path.isfile(candidate):  # noqa: PTH113
            tidy = os.path.normpath(candidate)
            return Path(tidy if os.path.realpath(tidy) == os.path.realpath(candidate) else candidate)
    place, name = os.path.split(written)
    try:
        near = did_you_mean(name, sorted(os.listdir(place or ".")))  # noqa: PTH208
    except (OSError, ValueError):
        near = None
    advice = near or f"the path counts from the folder {quoted(folder)}"
    if os.path.isdir(written):  # noqa: PTH112
        advice = 'that is a folder; an import takes all its files if the path ends in "/"'
    raise PxlError(f"there is no file {quoted(reference)}", advice, rule="unresolved_import")


def _found(reference: str, folder: Path) -> Path | None:
    try:
        return locate(reference, folder)
    except PxlError:
        return None


def imported_paths(reference: str, beside: Path, config: Config) -> list[Path]:
    """A path counts from the file if it starts with a dot, and else from the project's source folder."""
    reference, itself = reference.replace("\\", "/"), os.path.realpath(beside)
    if not (is_relative := reference.startswith(("./", "../"))) and not config.root:
        message = f"{quoted(reference)} counts from a project's source folder, and there is no {FILE_NAME}"
        raise PxlError(message, f"write {quoted('./' + reference)}", rule="unresolved_import")
    folder = beside.parent if is_relative else config.src
    if not reference.endswith("/"):
        if os.path.realpath(path := locate(reference, folder)) == itself:
            raise PxlError("this file imports itself", "remove the import", rule="circular_dependency")
        return [path]
    try:
        paths = sorted((folder / reference).iterdir(), key=lambda path: path.name)
    except (OSError, ValueError):
        advice = f"the path counts from the folder {quoted(folder)}"
        raise PxlError(f"there is no folder {quoted(reference)}", advice, rule="unresolved_import") from None
    return [path for path in paths if is_source(path) and path.name[0] != "." and os.path.realpath(path) != itself]


def _definitions(text: str) -> set[Name]:
    """A name that does not follow its type may be of either kind."""
    found = set()
    for name in _NAME.finditer(text):
        kind = _TYPE_BEFORE.search(text, max(0, name.start() - 60), name.start())
        found |= {Name(name[1], is_palette) for is_palette in ([kind[1] == "palette"] if kind else [True, False])}
    return found


def _uses(text: str) -> set[Name]:
    lists = (one or other for one, other in _LIST.findall(text))
    used = {Name(name, key == "palette") for key, name in _USE.findall(text)}
    used |= {Name(name, False) for one in lists for name, is_key in _LISTED.findall(one) if not is_key}
    return {name for name in used if name.text[0] not in "@#" and "(" not in name.text}


class ProjectIndex:
    def __init__(self, config: Config, skips: Callable[[Path], bool]) -> None:
        self.config = config
        self._skips = skips
        self._direct: dict[str, tuple[dict[str, Path], bool]] = {}

    @cached_property
    def _homes(self) -> dict[Name, list[Path]]:
        homes: dict[Name, list[Path]] = {}
        for path in walk(self.config.src, SOURCE_SUFFIXES, [], self._skips) if self.config.root else ():
            with suppress(PxlError):
                for name in _definitions(read_text(path)) if not self.config.excludes(path) else ():
                    homes.setdefault(name, []).append(path)
        return homes

    def homes(self, name: Name, beside: Path) -> list[Path]:
        """The project's other files in which something has this name."""
        return [path for path in self._homes.get(name, ()) if os.path.realpath(path) != os.path.realpath(beside)]

    def needs(self, path: Path) -> set[str]:
        """The real path of each file that this one draws on, directly or through others."""
        found: dict[str, Path] = {}
        waiting = [path]
        while waiting:
            more = self._references(waiting.pop())[0]
            waiting += [more[real] for real in more.keys() - found.keys()]
            found |= more
        return found.keys() - {os.path.realpath(path)}

    def is_affected(self, path: Path, changed: Collection[str]) -> bool:
        """A name or a path that leads nowhere may have led to one of the changed files before."""
        return not self.needs(path).isdisjoint(changed) or (
            self._references(path)[1] and any(is_source(Path(other)) for other in changed)
        )

    def _references(self, path: Path) -> tuple[dict[str, Path], bool]:
        """The files by their real paths, and whether some name leads to none."""
        if (real := os.path.realpath(path)) not in self._direct:
            paths = list(self._referred(path))
            self._direct[real] = {os.path.realpath(one): one for one in paths if one}, None in paths
        return self._direct[real]

    def _referred(self, path: Path) -> Iterator[Path | None]:
        if not is_source(path):
            if self.config.root and (palette := self.config.artwork(path).get("palette", "").partition("#")[0]):
                is_builtin = not Path(palette).suffix and palette.lstrip("@") in builtin_names()
                yield from () if is_builtin else [_found(palette, self.config.root)]
            return
        try:
            text = read_text(path)
        except PxlError:
            return
        yield from (_found(reference, path.parent) for reference in set(_INCLUDE.findall(text)))
        for reference in set(_FROM.findall(text)) if (imports := _IMPORT.search(text)) else ():
            try:
                yield from imported_paths(reference, path, self.config)
            except PxlError:
                yield from [None] * ("/" in reference)  # The `from` of a colour's step names a token.
        for name in (used := _uses(text)) and used - _definitions(text):
            yield from (homes := self.homes(name, path))
            if not (homes or imports):
                yield None
