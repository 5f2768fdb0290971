"""Listing all the art below a folder, and the images there that should not be taken for art."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from pxl.diagnostics import PxlError, counted
from pxl.formats.git import ignored_paths
from pxl.formats.images import IMAGE_SUFFIXES, LAYERED_SUFFIXES
from pxl.formats.palette_files import PALETTE_ONLY_SUFFIXES
from pxl.formats.sheet_data import read_sheet_data
from pxl.services.adopt.settings_text import Atlas
from pxl.services.adopt.survey import Item, survey
from pxl.services.batch import Run
from pxl.services.build.state import STATE_FOLDER
from pxl.workspace.discovery import ART_SUFFIXES, escape_glob, is_source, walk
from pxl.workspace.files import DISK
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import numbered_groups, sequence_name
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.stated_frames import image_of
from pxl.workspace.workers import parallel_map
from pxl.workspace.workspace import Workspace

_ATLAS_SIDE = 1024  # The default largest side of an atlas page.
_ATLAS_BORDER = 8  # The room that a sprite needs for extruding and padding.
_MOST_NAMED = 4
_DESCRIPTION_SUFFIXES = (".json", ".atlas", ".tsx")  # Such a file may describe a sheet of another name or folder.
# These folders hold images that are not the game's own art. Each reason is followed by the folders' names.
_ANYWHERE = {
    "vendored": "vendor vendored third_party third-party thirdparty 3rdparty addons plugins site-packages",
    "screenshots": "screenshots screenshot",
    "photos": "photos",
    "generated": "generated",
}
# These count only directly in the root. Deeper down, they may well be the names of things in the game.
_AT_THE_TOP = {
    "vendored": "external extern deps",
    "generated": "build builds dist out target bin",
    "documentation": "doc docs",
}
_IN_UNITY = {"vendored": "packages", "generated": "library temp logs obj"}
# A folder that holds one of these files is left alone too.
_MARKER_FILES = {".git": "vendored", "pyvenv.cfg": "vendored", STATE_FOLDER: "generated", FILE_NAME: "another project"}


class Inventory:
    def __init__(self, root: Path, run: Run) -> None:
        self.root = root
        self._ignored = ignored_paths(root)
        self._left_alone: dict[Path, str] = {}  # The reason for each file or folder that is not taken for art.
        suffixes = (*ART_SUFFIXES, *PALETTE_ONLY_SUFFIXES, *_DESCRIPTION_SUFFIXES)
        found = list(walk(root, suffixes, findings=[], skips=self._skips))
        self._descriptions = _descriptions(path for path in found if path.suffix.lower() in _DESCRIPTION_SUFFIXES)
        self.palette_files = [path for path in found if path.suffix.lower() in PALETTE_ONLY_SUFFIXES]
        self.sources = [path for path in found if is_source(path) and not self._is_other_data(path)]
        self.items = self._surveyed([path for path in found if path.suffix.lower() in IMAGE_SUFFIXES], run)
        self.art = [item for item in self.items if not item.left_alone]
        self._record_images_left_alone()
        self._palette_names = self._defined_palettes()

    def _skips(self, folder: Path) -> bool:
        """Whether the search should skip a folder. If that hides any art, the reason is recorded."""
        reason = self._why_foreign(folder)
        if reason and any(walk(folder, ART_SUFFIXES, findings=[])):
            self._left_alone[folder] = reason
        return bool(reason)

    def _why_foreign(self, folder: Path) -> str | None:
        """Return the reason why a folder's images are not the game's own art, if there is one."""
        tables = [_ANYWHERE]
        if folder.parent == self.root:
            tables.append(_AT_THE_TOP)
            if os.path.isdir(self.root / "ProjectSettings"):  # Every Unity project has this folder.
                tables.append(_IN_UNITY)
        for table in tables:
            for reason, names in table.items():
                if folder.name.lower() in names.split():
                    return reason
        if folder in self._ignored:
            return "ignored by git"
        return next((reason for marker, reason in _MARKER_FILES.items() if os.path.lexists(folder / marker)), None)

    def _is_other_data(self, path: Path) -> bool:
        """Whether this is a .jsonl file that holds no pxl objects. If so, it is recorded as left alone."""
        with suppress(PxlError):
            if path.suffix.lower() == ".jsonl" and not Workspace(use_project=False).open(path).document.nodes:
                self._left_alone[path] = "other data"
        return path in self._left_alone

    def _surveyed(self, images: list[Path], run: Run) -> list[Item]:
        """Turn the images into items, sorted by path. Images that git ignores or that have a source are not read."""
        source_stems = {path.with_suffix("") for path in self.sources}
        items = []
        to_read = []
        for path in images:
            if path in self._ignored:
                items.append(Item([path], left_alone="ignored by git"))
            elif path.with_suffix("") in source_stems:
                items.append(Item([path], has_source=True))
            else:
                to_read.append(path)
        groups = numbered_groups(to_read)
        numbered = {path for group in groups for path in group}
        groups += [[path] for path in to_read if path not in numbered]
        results = parallel_map(partial(survey, self.root, self._descriptions), groups, run.jobs, items_per_worker=100)
        for group_items in run.progress(results, len(groups)):
            items += group_items
        characters = Workspace(use_project=False).characters(ImageOptions())
        for item in items:
            images_of_character = characters.guessed_images(item.path)
            item.character_id = images_of_character[0]  # A character is identified by its first image.
        return sorted(items, key=lambda item: item.path.parts)

    def _record_images_left_alone(self) -> None:
        """Record why each image is not art. A folder with no art is recorded whole if its images share one reason."""
        # An image that Git LFS has not fetched is unreadable now, but counts as art.
        art_paths = [item.path for item in self.items if item.is_unfetched or not item.left_alone]
        folders_with_art = {folder for path in [*art_paths, *self.sources] for folder in path.parents}
        folders_with_art.add(self.root)
        groups: dict[Path, dict[Path, str]] = {}  # Each image's reason, by the widest artless folder that holds it.
        for item in self.items:
            if item.left_alone and not item.is_unfetched:
                path = item.path
                artless_folders = list(takewhile(lambda folder: folder not in folders_with_art, path.parents))
                widest = artless_folders[-1] if artless_folders else path  # The parents run from the nearest outwards.
                groups.setdefault(widest, {})[path] = item.left_alone
        for widest, reasons in groups.items():
            distinct_reasons = set(reasons.values())
            if len(reasons) > 1 and len(distinct_reasons) == 1:
                self._left_alone[widest] = distinct_reasons.pop()
            else:
                self._left_alone |= reasons

    def _defined_palettes(self) -> set[str]:
        workspace = Workspace(use_project=False)
        names: set[str] = set()
        for path in self.sources:
            with suppress(PxlError):
                names.update(workspace.open(path).document.palettes)
        return names

    def is_taken(self, palette: Path) -> bool:
        """Whether a new palette file's stem is the name of a palette, or the stem of any art in the same folder."""
        files = (palette.with_suffix(suffix) for suffix in ART_SUFFIXES)
        return palette.stem in self._palette_names or any(map(os.path.lexists, files))

    def _glob(self, path: Path) -> str:
        return escape_glob(path.relative_to(self.root).as_posix())

    @property
    def left_alone(self) -> dict[str, list[str]]:
        """The globs of what is not taken for art, grouped by the reason."""
        groups: dict[str, list[str]] = {}
        for path, reason in sorted(self._left_alone.items()):
            groups.setdefault(reason, []).append(self._glob(path))
        return groups

    def atlas(self) -> Atlas:
        """Choose the settings of an atlas that can hold all the art."""
        by_stem: dict[Path, list[Item]] = {}  # A stem here is a whole path, without its suffix and frame number.
        for item in self.art:
            path = item.path
            stem = path.with_name(sequence_name(item.paths)) if item.is_sequence else path.with_suffix("")
            if not item.has_source:
                by_stem.setdefault(stem, []).append(item)
        excluded = [*self._left_alone]
        for items in by_stem.values():
            excluded += _clashing_files(items)
        files = [*self.sources, *(path for item in self.art for path in item.paths)]
        stems = set(by_stem) | {path.with_suffix("") for path in files}
        names_clash = len({stem.name for stem in stems}) < len(stems)  # Two folders have art of the same name.
        return Atlas([self._glob(path) for path in sorted(excluded)], names_clash, self._page_side())

    def _page_side(self) -> int | None:
        """Return the power of two that a page needs for the largest sprite, if the default page is too small."""
        uncut = [item for item in self.art if not item.frame_settings.get("grid")]
        longest_side = max((max(size) for item in uncut for size in item.sizes), default=0)
        needed_side = longest_side + _ATLAS_BORDER
        page_side = 2 ** needed_side.bit_length()  # This is the next power of two above it.
        return page_side if page_side > _ATLAS_SIDE else None

    def _counts(self) -> str:
        """Return the sentence that says how much art was found."""
        sequences = [item for item in self.art if item.is_sequence]
        sheets = [item for item in self.art if item.is_sheet]
        kinds = []
        if sequences:
            frame_count = sum(len(item.paths) for item in sequences)
            kinds.append(f"{frame_count:,} frames of {counted(len(sequences), 'animation')}")
        if sheets:
            kinds.append(counted(len(sheets), "sheet"))
        images = counted(sum(len(item.paths) for item in self.art), "image")
        sources = f"{counted(len(self.sources), 'source file')} and " if self.sources else ""
        details = f", with {' and '.join(kinds)}" if kinds else ""
        return f"Found {sources}{images}{details}."

    def summary(self) -> Iterator[str]:
        yield self._counts()
        if described := [item for item in self.art if item.described_by]:
            yield f"Took the frames of {counted(len(described), 'sheet')} from the files that describe them."
        for item in self.art:
            if item.remark:
                yield item.remark
            if len(item.paths) > 1 and not item.is_sequence:  # These frames look animated, but cannot be built so.
                cause = "differ in size" if len(item.sizes) > 1 else "skip or repeat a number"
                yield f"{item.path} and its other frames {cause}, so they will be built as stills."
        for reason, globs in self.left_alone.items():
            more = f" and {len(globs) - _MOST_NAMED:,} more" if len(globs) > _MOST_NAMED else ""
            yield f"Left alone {', '.join(globs[:_MOST_NAMED])}{more} ({reason})."


def _descriptions(paths: Iterable[Path]) -> dict[Path, Path]:
    """Map each image that any of these files describes to that file."""
    found: dict[Path, Path] = {}
    for path in paths:
        with suppress(PxlError):  # If a damaged file has the name of an image, `survey` reports it later.
            for data in read_sheet_data(DISK.read(path), path, size=(0, 0)):  # The sheet's size is not needed here.
                found.setdefault(Path(os.path.abspath(image_of(data))), path)
    return found


def _clashing_files(items: Sequence[Item]) -> Iterator[Path]:
    """Of items with one name, such as `hero.aseprite` and `hero.png`, yield the files that must not be packed."""
    preferred, *others = sorted(items, key=_preference)
    for item in others:
        is_still_beside_sequence = preferred.is_sequence and not item.is_animated
        if not is_still_beside_sequence:  # A still does not clash with frames, since their names are numbered.
            yield from item.paths


def _preference(item: Item) -> tuple[bool, bool, bool]:
    """Return a sort key that puts a sequence first, then a PNG, then an Aseprite file."""
    suffix = item.path.suffix.lower()
    return not item.is_sequence, suffix != ".png", suffix not in LAYERED_SUFFIXES  # False sorts before True.
