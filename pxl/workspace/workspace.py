"""The Workspace: files, with the project that each is in and the files that it refers to."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from pxl.diagnostics import Finding, PxlError, Source, Span, raise_first_error
from pxl.formats.images import IMAGE_SUFFIXES
from pxl.formats.palette_files import PALETTE_SUFFIXES, decode_palette
from pxl.language.document import Document, image_document, read_document
from pxl.resolve.builtins import builtin_palette
from pxl.resolve.module import Module
from pxl.semantics.animation import DEFAULT_DURATION, Animation, Frame
from pxl.semantics.palette import Palette
from pxl.workspace.discovery import Input, gather, is_same_place
from pxl.workspace.files import DISK, Files
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.index import Outline, ProjectIndex, imported_paths, locate, locate_palette
from pxl.workspace.label_files import LabelFiles
from pxl.workspace.maps import art_with_map
from pxl.workspace.sequences import sequence_name
from pxl.workspace.settings import Config, find_config, read_config

if TYPE_CHECKING:
    from pxl.workspace.characters import Character, Characters
    from pxl.workspace.image_tokens import Choices, LabelledFrames

_CACHED_MODULES = 256
_CACHED_CHARACTERS = 8


class Workspace:
    """Opens files, and knows the project of each. Only one thread may use it at a time.

    To bound memory, it caches only the files that others refer to. If `project` is given, it replaces the pxl.toml of
    that project, as when a build is given other folders.
    """

    def __init__(
        self, files: Files = DISK, *, compat: bool = False, use_project: bool = True, project: Config | None = None
    ) -> None:
        self.files = files
        self.compat = compat
        self.use_project = use_project
        self.project = project
        self._outlines: dict[Path, tuple[int, Outline]] = {}  # Each has the hash of the text that it was made from.
        # A file is often outlined and then opened at once, so a very small cache saves parsing it twice.
        self._parsed = lru_cache(maxsize=2)(_parse)
        self.refresh()

    def refresh(self) -> None:
        """Forget whatever a changed file may have outdated. Only files that did change are parsed anew."""
        self._empty_config = Config()
        self._configs: dict[Path, Config] = {}  # By the path of pxl.toml.
        self._configs_by_folder: dict[str, Config] = {}
        self._indexes: dict[Path | None, ProjectIndex] = {}  # By the project's root.
        self.open_cached: Callable[[Path], Module] = lru_cache(_CACHED_MODULES)(self.open)
        self._open_images_cached = lru_cache(_CACHED_MODULES)(self._open_images)
        self.label_files = LabelFiles(self.files, self.open_cached)
        self._characters: dict[ImageOptions, Characters] = {}
        # A character is labelled as a whole, and each of its files asks for the result.
        self.labelled_frames = lru_cache(_CACHED_CHARACTERS)(self._label_character)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the constructor's arguments, so that a worker process starts with empty caches."""
        return partial(Workspace, compat=self.compat, use_project=self.use_project, project=self.project), (self.files,)

    def with_files(self, files: Files, *, same_names: bool = False) -> "Workspace":
        """Return a workspace like this one on other files. With `same_names`, the project indexes are shared."""
        copy = Workspace(files, compat=self.compat, use_project=self.use_project, project=self.project)
        copy._outlines, copy._parsed = self._outlines, self._parsed
        if same_names:
            copy._indexes = self._indexes
        return copy

    def gather(self, paths: Iterable[Path], suffixes: Collection[str], findings: list[Finding]) -> list[Input]:
        """Refresh the workspace and return the inputs of a new request. A companion map is kept only if it is named."""
        self.refresh()
        found = gather(paths, suffixes, findings, self.is_output, self.files)
        return [file for file in found if file.is_named or not art_with_map(self, file.path)]

    def config(self, path: Path) -> Config:
        """Return the settings of the project that a file is in."""
        folder = os.path.dirname(path)  # A string is far quicker to make and look up than `path.parent`.
        if folder not in self._configs_by_folder:
            self._configs_by_folder[folder] = self._nearest_config(path.parent)
        return self._configs_by_folder[folder]

    def _nearest_config(self, folder: Path) -> Config:
        """Return the nearest pxl.toml's settings, or `self.project` in their place, or else empty settings."""
        path = find_config(folder, self.files) if self.use_project else None
        if self.project:
            is_in_other_project = path and not is_same_place(path.parent, self.project.root or Path())
            if not is_in_other_project:
                return self.project
        if path is None:
            return self._empty_config
        if path not in self._configs:
            self._configs[path] = read_config(path, self.files)
        return self._configs[path]

    def checked_config(self, path: Path) -> Config:
        """Return a file's settings, or raise their first error. With faulty settings, the file would be misread."""
        config = self.config(path)
        raise_first_error(config.findings)
        return config

    def is_output(self, folder: Path) -> bool:
        """Whether a project builds into this folder. Searches leave it out."""
        config = self.config(folder)
        return bool(config.root) and is_same_place(config.out, folder)

    def open(self, path: Path, text: str | None = None) -> Module:
        """Parse a source file without drawing it. If `text` is given, it is used in place of the file's content."""
        document = self._parsed(str(path), self.files.text(path) if text is None else text)
        return Module(document, path, self, self.compat or self.config(path).compat)

    def palette(self, written: str, folder: Path = Path()) -> Palette:
        """Load a palette such as "@pico8", "pico8", "file.pxl#name" or "file.gpl". Paths are relative to `folder`."""
        path, name = locate_palette(written, folder, self.files)
        if not path:
            return builtin_palette(name)
        if path.suffix.lower() in (*PALETTE_SUFFIXES, *IMAGE_SUFFIXES):
            if name:
                raise PxlError(f"{path} holds one palette, which has no name", "leave out the # and what follows it")
            return decode_palette(self.files.read(path), path)
        findings: list[Finding] = []
        try:
            return self.open_cached(path).exported_palette(name, findings)
        finally:
            # An error in the file replaces any "missing palette" error, because it is the likelier cause.
            raise_first_error(findings)

    def characters(self, options: ImageOptions) -> "Characters":
        from pxl.workspace.characters import Characters

        if options not in self._characters:
            self._characters[options] = Characters(self, self.label_files, options)
        return self._characters[options]

    def _label_character(self, character: "Character", choices: "Choices") -> "LabelledFrames | None":
        from pxl.workspace.image_tokens import label_character

        return label_character(self, character, choices)

    def index(self, path: Path) -> ProjectIndex:
        """Return the index of the project that a file is in."""
        config = self.config(path)
        if config.root not in self._indexes:
            self._indexes[config.root] = ProjectIndex(
                config, self.files, self._outline, self.is_output, self.label_files
            )
        return self._indexes[config.root]

    def _outline(self, path: Path) -> Outline:
        """Return the names that a source defines and uses. It is parsed again only if its text has changed."""
        try:
            text = self.files.text(path)
            cached_hash, outline = self._outlines.get(path, (None, Outline()))
            if cached_hash != hash(text):
                outline = Outline.of(self._parsed(str(path), text))
                self._outlines[path] = hash(text), outline
        except PxlError:
            return Outline()
        return outline

    # A Module reaches other files through the methods below. `beside` is the file in which the reference is written.

    def find(self, reference: str, beside: Path) -> Module:
        return self.open_cached(locate(reference, beside.parent, self.files))

    def imported(self, reference: str, beside: Path) -> list[Module]:
        paths = imported_paths(reference, beside, self.config(beside), self.files)
        if paths and paths[0].suffix.lower() in IMAGE_SUFFIXES:  # Images are imported together, as one module.
            return [self._open_images_cached(tuple(paths))]
        return [self.open_cached(path) for path in paths]

    def _open_images(self, paths: Sequence[Path]) -> Module:
        """Return a module for an imported image, or for numbered images, which also make an animation."""
        from pxl.workspace.image_assets import load_as_one

        animation_name = sequence_name(paths) if len(paths) > 1 else None
        asset = load_as_one(self, paths, ImageOptions(), animation_name)
        animations = asset.animations
        if animation_name and not animations:
            animations = [Animation(animation_name, [Frame(drawing, DEFAULT_DURATION) for drawing in asset.drawings])]
        document = image_document(asset.drawings, animations, Span.of_file(asset.path))
        return Module(document, asset.path, self)

    def mentioning(self, group: str, name: str, beside: Path) -> list[Module]:
        """Return the project's other readable files that define `name`. `group` says what kind of thing it names."""
        modules = []
        for path in self.index(beside).files_defining((group, name), beside):
            with suppress(PxlError):
                modules.append(self.open_cached(path))
        return modules


def _parse(name: str, text: str) -> Document:
    return read_document(Source(name, text))
