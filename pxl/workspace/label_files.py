"""Finding and opening label files, which lie beside their images or in a folder above them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize

from pxl.color.rgba import RGBA
from pxl.diagnostics import Finding, PxlError, Span, quoted
from pxl.language.labels import LabelsDef
from pxl.language.scalars import BadScalar, string_value
from pxl.resolve.module import Module
from pxl.workspace.discovery import LABELS_SUFFIX, is_label_file, path_from
from pxl.workspace.files import Files
from pxl.workspace.settings import FILE_NAME

if TYPE_CHECKING:
    from pxl.labels.stored import Labels
    from pxl.labels.swaps import SwapColors

MOST_FOLDERS_ABOVE = 2
_CACHE_SIZE = 64
# This matches a quoted string that ends in an image's suffix.
_IMAGE_NAME = re.compile(r"""(["'])(?:(?!\1).)*\.(?:a?png|gif|webp|bmp|ase|aseprite)\1""", re.IGNORECASE)
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
# In a label file these warnings mean that some label would be misread.
_DAMAGE = ("undefined_token", "duplicate_name", "duplicate_key", "unknown_field", "unknown_type")
_REMEDY = "mend it, restore it from git, or delete it and run pxl label"


@dataclass(frozen=True, eq=False)
class LabelFile:
    path: Path
    images: Sequence[Path]  # The images that the file lists, which need not all exist.
    labels: "Labels"
    original: "LabelFile | None" = None  # Only a swap has an original, whose labels it shares.
    colors: "SwapColors" = field(default_factory=dict)
    confidence: Mapping[str, float] = field(default_factory=dict)  # How sure the guess of each unconfirmed part is.

    @property
    def name(self) -> str:
        return self.path.name[: -len(LABELS_SUFFIX)]

    @cached_property
    def image_keys(self) -> set[str]:
        return set(map(path_key, self.images))

    @property
    def token_colors(self) -> dict[str, RGBA]:
        """The colour of each token. A swap gives its own colours, not its original's."""
        from pxl.labels.swaps import token_colors

        return token_colors(self.labels.palette, self.colors)

    @property
    def owns_palette(self) -> bool:
        """Whether its palette is written in it, and not in a file that other art may use."""
        return path_key(Path(self.labels.palette.span.source.name)) == path_key(self.path)

    @property
    def sources(self) -> list[Path]:
        """The files that the labels are read from, each once: this one, a swap's original, and the palette's."""
        palette_file = Path(self.labels.palette.span.source.name)
        return list(dict.fromkeys([self.path, (self.original or self).path, palette_file]))


def path_key(path: Path) -> str:
    """Return a text that is the same for each spelling of a path. macOS may store "é" as two characters."""
    return normalize("NFC", os.path.abspath(path))


def folder_above(folder: Path) -> Path:
    return Path(os.path.normpath(folder / ".."))


def written_name(image: Path, label_file: Path) -> str:
    """Return an image's path as a label file lists it. Raises PxlError if the two lie too far apart."""
    path = path_from(label_file.parent, image)
    parts = path.parts
    folders_down = len(parts) - 1
    if path.anchor or parts[0] == ".." or folders_down > MOST_FOLDERS_ABOVE:
        message = f"{image} is too far from this label file"
        advice = f"it must lie in the same folder, or at most {MOST_FOLDERS_ABOVE} folders down"
        raise PxlError(message, advice, span=Span.of_file(label_file))
    return "/".join(parts)


@lru_cache(_CACHE_SIZE)
def _with_folders_above(folder: str) -> list[Path]:
    folders = [Path(folder)]
    for _ in range(MOST_FOLDERS_ABOVE):
        folders.append(folder_above(folders[-1]))
    return list(dict.fromkeys(folders))  # The root of the file system is its own parent, so it may be repeated.


class LabelFiles:
    """Finds and opens label files. Each is read when it is first asked for, and then cached."""

    def __init__(self, files: Files, open_source: Callable[[Path], Module]) -> None:
        self._files, self._open_source = files, open_source
        self.open = lru_cache(_CACHE_SIZE)(self._open)
        self._paths_near = cache(self._find_paths_near)
        self._orphans_near = cache(self._find_orphans_near)
        self._swap_texts_by_area: dict[str, dict[Path, str]] = {}
        self._is_project_root = cache(self._find_is_project_root)
        self.mentions = cache(self._mentions)
        self._by_image = cache(self._index_by_image)

    def _paths_in(self, folder: Path) -> list[Path]:
        return [folder / name for name in self._files.file_names(folder) if name.lower().endswith(LABELS_SUFFIX)]

    def _mentions(self, folder: Path) -> dict[Path, list[Path]]:
        """Return each label file of a folder, with the images that its text mentions. No file is parsed for this."""
        found: dict[Path, list[Path]] = {}
        for path in self._paths_in(folder):
            try:
                names = _image_names(self._files.text(path))
                found[path] = [self._image_path(path, name.replace("\\", "/")) for name in names]
            except PxlError:
                found[path] = []
        return found

    def _index_by_image(self, folder: Path) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for path, images in self.mentions(folder).items():
            for image_key in dict.fromkeys(map(path_key, images)):
                index.setdefault(image_key, []).append(path)
        return index

    def folders_for(self, image: Path) -> list[Path]:
        """Return the folders in which the image's label file may lie."""
        return _with_folders_above(os.path.dirname(image))

    def mentioning(self, image: Path) -> list[Path]:
        """Return the label files whose text has the image's name. They may be damaged."""
        image_key = path_key(image)
        return [path for folder in self.folders_for(image) for path in self._by_image(folder).get(image_key, ())]

    def _find_paths_near(self, folder: Path) -> list[Path]:
        """Return the label files in a folder and in its sibling folders, which is where a swap's original may lie."""
        folders = [folder]
        if not self._is_project_root(folder):
            parent = folder_above(folder)
            with suppress(OSError, ValueError):
                folder_names, _ = self._files.entries(parent)
                siblings = [parent / name for name in folder_names]
                folders += [sibling for sibling in siblings if not self._is_project_root(sibling)]
        # `folder` is also among the siblings. Reversed, it is read last, so its paths keep the caller's spelling.
        paths = {path_key(path): path for nearby in reversed(folders) for path in self._paths_in(nearby)}
        return sorted(paths.values())

    def _find_is_project_root(self, folder: Path) -> bool:
        """Whether a project or a repository begins here. A swap's original is never sought in another project."""
        return self._files.is_file(folder / FILE_NAME) or os.path.lexists(folder / ".git")

    def swap_area(self, folder: Path) -> str:
        """Return a text that two folders share if a swap in one may have its original in the other."""
        if self._is_project_root(folder):
            return f"only {path_key(folder)}"
        return f"below {path_key(folder_above(folder))}"

    def originals_near(self, folders: Iterable[Path]) -> Iterator[LabelFile]:
        """Yield the label files in or beside these folders that are neither swaps nor damaged."""
        paths = {path_key(path): path for folder in folders for path in self._paths_near(folder)}
        for path in paths.values():
            with suppress(PxlError):
                file = self.open(path)
                if not file.original:  # Only a swap has an original.
                    yield file

    def left_behind_by(self, image: Path) -> Path | None:
        """Return a nearby label file that lists an image of this name, though all its images are missing."""
        return self._orphans_near(image.parent).get(image.name)

    def _find_orphans_near(self, folder: Path) -> dict[str, Path]:
        """Return the nearby label files whose images are all missing, by the name of each of those images."""
        images_of = {path: self.mentions(path.parent)[path] for path in self._paths_near(folder)}
        orphans = [path for path, images in images_of.items() if not any(map(self._files.is_file, images))]
        return {image.name: path for path in orphans for image in images_of[path]}

    def swaps_of(self, original: Path) -> list[LabelFile]:
        """Return the label files of an original's swaps. A damaged file is skipped here, and reported when used."""
        swaps = []
        for path, text in self._swap_texts(original.parent).items():
            if original.name not in text:  # Searching the text is much quicker than parsing it.
                continue
            with suppress(PxlError):
                file = self.open(path)
                if file.original and path_key(file.original.path) == path_key(original):
                    swaps.append(file)
        return swaps

    def _swap_texts(self, folder: Path) -> dict[Path, str]:
        """Return the text of each nearby label file that may be a swap."""
        # A game may have a thousand folders side by side, so their label files are read once for all of them.
        area = self.swap_area(folder)
        if area not in self._swap_texts_by_area:
            texts = {}
            for path in self._paths_near(folder):
                with suppress(PxlError):
                    text = self._files.text(path)
                    if "swap_of" in text:
                        texts[path] = text
            self._swap_texts_by_area[area] = texts
        return self._swap_texts_by_area[area]

    def naming(self, image: Path) -> LabelFile | None:
        """Return the label file that lists the image. Raises PxlError if it is damaged, or if two files list it."""
        candidates = [self.open(path) for path in self.mentioning(image)]
        found = [file for file in candidates if path_key(image) in file.image_keys]
        if len(found) > 1:
            message = f"both this and {found[0].path} label {image}"
            raise PxlError(message, "take the image out of one of them", span=Span.of_file(found[1].path))
        return found[0] if found else None

    def _image_path(self, label_file: Path, written: str) -> Path:
        return Path(self._files.as_stored(os.path.normpath(label_file.parent / written)))

    def _open(self, path: Path) -> LabelFile:
        """Read a label file, and its original if it is a swap. Raises PxlError if either is damaged."""
        module, definition = self._parsed(path)
        images = [self._image_path(path, written) for written in definition.images]
        for image in images:
            written_name(image, path)  # This refuses an image that lies too far away.
        if not definition.swap_of:
            return LabelFile(path, images, _labels(module, definition), confidence=definition.confidence)
        written, span = definition.swap_of
        original_path = Path(os.path.normpath(path.parent / written))
        if not self._is_original(original_path):
            message = f"{quoted(written)} is missing, or is not the label file of an original"
            advice = "if the original has moved, write its new place in swap_of"
            raise PxlError(message, advice, rule="unresolved_import", span=span)
        original = self.open(original_path)
        return LabelFile(path, images, original.labels, original=original, colors=definition.colors)

    def _is_original(self, path: Path) -> bool:
        if not (is_label_file(path) and self._files.is_file(path)):
            return False
        _, definition = self._parsed(path)
        return not definition.swap_of

    def _parsed(self, path: Path) -> tuple[Module, LabelsDef]:
        """Return a label file's module and its "labels" object. Raises PxlError if the text is damaged."""
        module = self._open_source(path)
        source = module.document.source
        if conflict := _CONFLICT.search(source.text):
            advice = "settle it, or take one side with git checkout --ours or --theirs"
            raise PxlError("this label file has a merge conflict", advice, span=Span(source, *conflict.span(1)))
        _raise_damage(module.document.findings)
        definitions = list(module.document.objects["labels"].values())
        if len(definitions) != 1:
            message = 'this label file is damaged: it must hold one object of the type "labels"'
            raise PxlError(message, _REMEDY, span=Span.of_file(path))
        return module, definitions[0]


def _image_names(text: str) -> Iterator[str]:
    for match in _IMAGE_NAME.finditer(text):
        try:
            yield string_value(match[0])
        except BadScalar:  # The name is taken as it was typed, so that opening this image reports the damage.
            yield match[0].strip("\"'")


def _labels(module: Module, definition: LabelsDef) -> "Labels":
    from pxl.labels.stored import Labels, map_in

    assert definition.palette  # Only a swap has no palette.
    findings: list[Finding] = []
    palette = module.palette(definition.palette, findings)
    stored_frames = [module.drawn(name) for name in sorted(module.document.sprites)]
    findings += [finding for frame in stored_frames for finding in frame.findings]
    _raise_damage(findings)
    return Labels(palette, [map_in(palette, frame.drawing) for frame in stored_frames if frame.drawing])


def _raise_damage(findings: Sequence[Finding]) -> None:
    for finding in findings:
        if finding.severity == "error" or finding.rule in _DAMAGE:
            rule = finding.rule if finding.severity == "error" else "invalid_value"  # A warning's rule would not fail.
            raise PxlError(f"these labels cannot be used: {finding.with_remedy}", _REMEDY, rule=rule, span=finding.span)
