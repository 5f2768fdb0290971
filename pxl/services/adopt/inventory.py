"""All the art below a folder, and what is there but is not to be taken for art."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path

from pxl.diagnostics import PxlError, counted, json_path
from pxl.formats.git import ignored_paths
from pxl.formats.images import IMAGE_SUFFIXES, LAYERED_SUFFIXES
from pxl.formats.palette_files import PALETTE_ONLY_SUFFIXES
from pxl.formats.sheet_data import read_sheet_data
from pxl.services.adopt.settings_text import Atlas
from pxl.services.adopt.survey import Piece, survey
from pxl.services.batch import Run
from pxl.services.build.state import STATE_FOLDER
from pxl.workspace.discovery import ART_SUFFIXES, escape_glob, is_source, walk
from pxl.workspace.files import DISK
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.sequences import numbered_groups, sequence_name
from pxl.workspace.settings import FILE_NAME
from pxl.workspace.stated_frames import image_of
from pxl.workspace.workers import in_order
from pxl.workspace.workspace import Workspace

_ATLAS_SIDE, _ATLAS_BORDER = 1024, 8  # A page that no setting enlarges, and room for extruding and padding.
_MOST_NAMED = 4
_DESCRIPTIONS = (".json", ".atlas", ".tsx")  # These may name a sheet that has another name, or lies elsewhere.
# Folders whose images are not the game's own art, by the reason.
_ANYWHERE = {
    "vendored": "vendor vendored third_party third-party thirdparty 3rdparty addons plugins site-packages",
    "screenshots": "screenshots screenshot",
    "photos": "photos",
    "generated": "generated",
}
# Deeper down, these may well be the names of things in the game.
_AT_THE_TOP = {
    "vendored": "external extern deps",
    "generated": "build builds dist out target bin",
    "documentation": "doc docs",
}
_IN_UNITY = {"vendored": "packages", "generated": "library temp logs obj"}
_MARKS = {".git": "vendored", "pyvenv.cfg": "vendored", STATE_FOLDER: "generated", FILE_NAME: "another project"}


class Inventory:
    def __init__(self, root: Path, run: Run) -> None:
        self.root, self._ignored = root, ignored_paths(root)
        self._left_alone: dict[Path, str] = {}
        found = list(walk(root, (*ART_SUFFIXES, *PALETTE_ONLY_SUFFIXES, *_DESCRIPTIONS), [], self._skips))
        self._descriptions = _descriptions(path for path in found if path.suffix.lower() in _DESCRIPTIONS)
        self.palette_files = [path for path in found if path.suffix.lower() in PALETTE_ONLY_SUFFIXES]
        self.sources = [path for path in found if is_source(path) and self._is_source(path)]
        self.pieces = self._surveyed([path for path in found if path.suffix.lower() in IMAGE_SUFFIXES], run)
        self.art = [piece for piece in self.pieces if not piece.left_alone]
        self._leave_images_alone()
        self._palette_names = self._defined_palettes()

    def _skips(self, folder: Path) -> bool:
        reason = self._why_foreign(folder)
        if reason and any(walk(folder, ART_SUFFIXES, [])):
            self._left_alone[folder] = reason
        return bool(reason)

    def _why_foreign(self, folder: Path) -> str | None:
        tables = [_ANYWHERE]
        if folder.parent == self.root:
            tables += [_AT_THE_TOP, _IN_UNITY] if os.path.isdir(self.root / "ProjectSettings") else [_AT_THE_TOP]
        for table in tables:
            for reason, names in table.items():
                if folder.name.lower() in names.split():
                    return reason
        if folder in self._ignored:
            return "ignored by git"
        return next((reason for mark, reason in _MARKS.items() if os.path.lexists(folder / mark)), None)

    def _is_source(self, path: Path) -> bool:
        """A game may keep any other data in JSON Lines."""
        with suppress(PxlError):
            if path.suffix.lower() == ".jsonl" and not Workspace(use_project=False).open(path).document.nodes:
                self._left_alone[path] = "other data"
        return path not in self._left_alone

    def _surveyed(self, images: list[Path], run: Run) -> list[Piece]:
        stems = {path.with_suffix("") for path in self.sources}
        pieces = []
        for path in images:
            if path in self._ignored:
                pieces.append(Piece([path], left_alone="ignored by git"))
            elif path.with_suffix("") in stems:
                pieces.append(Piece([path], has_source=True))
        known = {piece.paths[0] for piece in pieces}
        groups = numbered_groups(path for path in images if path not in known)
        known |= {path for group in groups for path in group}
        groups += [[path] for path in images if path not in known]
        for found in run.progress(
            in_order(partial(survey, self._descriptions), groups, run.jobs, worth=100), len(groups)
        ):
            pieces += found
        characters = Workspace(use_project=False).characters(ImageOptions())
        for piece in pieces:
            if piece.described_by and piece.reading:
                piece.reading = {"frames_from": json_path(piece.described_by.relative_to(self.root))}
            piece.character = characters.guessed(piece.paths[0])[0]
        return sorted(pieces, key=lambda piece: piece.paths[0].parts)

    def _leave_images_alone(self) -> None:
        """Several that are all that a folder holds are named by that folder."""
        expected = [piece for piece in self.pieces if piece.is_unfetched or not piece.left_alone]
        with_art = {folder for piece in expected for folder in piece.paths[0].parents}
        with_art |= {self.root, *(folder for path in self.sources for folder in path.parents)}
        groups: dict[Path, list[Piece]] = {}
        for piece in self.pieces:
            if piece.left_alone and not piece.is_unfetched:
                path = piece.paths[0]
                widest = [path, *takewhile(lambda folder: folder not in with_art, path.parents)][-1]
                groups.setdefault(widest, []).append(piece)
        for place, pieces in groups.items():
            reasons = {piece.paths[0]: str(piece.left_alone) for piece in pieces}
            is_one_kind = len(pieces) > 1 and len(set(reasons.values())) == 1
            self._left_alone |= {place: str(pieces[0].left_alone)} if is_one_kind else reasons

    def _defined_palettes(self) -> set[str]:
        workspace, names = Workspace(use_project=False), set[str]()
        for path in self.sources:
            with suppress(PxlError):
                names.update(workspace.open(path).document.palettes)
        return names

    def is_taken(self, palette: Path) -> bool:
        """An image of the same stem would be taken for the picture of that source."""
        files = (palette.with_suffix(suffix) for suffix in ART_SUFFIXES)
        return palette.stem in self._palette_names or any(map(os.path.lexists, files))

    def _glob(self, path: Path) -> str:
        return escape_glob(path.relative_to(self.root).as_posix())

    @property
    def left_alone(self) -> dict[str, list[str]]:
        """Globs, under the reason."""
        groups: dict[str, list[str]] = {}
        for path, reason in sorted(self._left_alone.items()):
            groups.setdefault(reason, []).append(self._glob(path))
        return groups

    def atlas(self) -> Atlas:
        """Of `hero.aseprite`, `hero.gif` and `hero.png`, one is packed: they would take each other's names."""
        by_name: dict[Path, list[Piece]] = {}
        for piece in self.art:
            path = piece.paths[0]
            name = path.with_name(sequence_name(piece.paths)) if piece.is_sequence else path.with_suffix("")
            if not piece.has_source:
                by_name.setdefault(name, []).append(piece)
        copies = []
        for first, *others in (sorted(pieces, key=_preference) for pieces in by_name.values()):
            copies += [piece for piece in others if piece.is_animated or not first.is_sequence]
        files = [*self.sources, *(path for piece in self.art for path in piece.paths)]
        names = Counter(place.name for place in {*by_name, *(path.with_suffix("") for path in files)})
        side = max(
            (max(size) for piece in self.art if not piece.reading.get("grid") for size in piece.sizes), default=0
        )
        max_side = 1 << (side + _ATLAS_BORDER).bit_length()
        exclude = [self._glob(path) for path in sorted([*self._left_alone, *(p for one in copies for p in one.paths)])]
        return Atlas(exclude, max(names.values()) > 1, max_side if max_side > _ATLAS_SIDE else None)

    def summary(self) -> Iterator[str]:
        sequences = [piece for piece in self.art if piece.is_sequence]
        frames = sum(len(piece.paths) for piece in sequences)
        kinds = [f"{frames:,} frames of {counted(len(sequences), 'animation')}"] if sequences else []
        if sheets := sum(piece.is_sheet for piece in self.art):
            kinds.append(counted(sheets, "sheet"))
        among = " and ".join(kinds)
        images = counted(sum(len(piece.paths) for piece in self.art), "image")
        sources = f"{counted(len(self.sources), 'source file')} and " if self.sources else ""
        yield f"Found {sources}{images}" + (f", with {among}." if among else ".")
        if described := sum(bool(piece.described_by) for piece in self.art):
            yield f"Took the frames of {counted(described, 'sheet')} from the files that describe them."
        for piece in self.art:
            if piece.remark:
                yield piece.remark
            if len(piece.paths) > 1 and not piece.is_sequence:
                cause = "differ in size" if len(piece.sizes) > 1 else "skip or repeat a number"
                yield f"{piece.paths[0]} and its other frames {cause}, so they will be built as stills."
        for reason, globs in self.left_alone.items():
            more = f" and {len(globs) - _MOST_NAMED:,} more" if len(globs) > _MOST_NAMED else ""
            yield f"Left alone {', '.join(globs[:_MOST_NAMED])}{more} ({reason})."


def _descriptions(paths: Iterable[Path]) -> dict[Path, Path]:
    """For each image that one of these files describes, that file."""
    found: dict[Path, Path] = {}
    for path in paths:
        with suppress(PxlError):  # It is told of if it has the name of an image.
            for data in read_sheet_data(DISK.read(path), path, (0, 0)):
                found.setdefault(Path(os.path.abspath(image_of(data))), path)
    return found


def _preference(piece: Piece) -> tuple[bool, bool, bool]:
    suffix = piece.paths[0].suffix.lower()
    return not piece.is_sequence, suffix != ".png", suffix not in LAYERED_SUFFIXES
