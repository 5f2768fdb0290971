"""The character that is open, with all its views and animations."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pxl import limits
from pxl.diagnostics import Finding, Point, PxlError
from pxl.semantics.animation import DEFAULT_DURATION, Frame
from pxl.semantics.asset import Asset
from pxl.semantics.drawing import Drawing
from pxl.services.build.targets import Sizing
from pxl.services.studio.cards import files_of
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.loader import load
from pxl.workspace.sequences import join_sequences, numbered_groups
from pxl.workspace.workspace import Workspace

_MAX_PIXELS = 1 << 22
_MAX_TOKENS = 4096


@dataclass
class OpenCharacter:
    """One character, loaded as a build loads it. The page refers to its drawings by their numbers."""

    assets: Sequence[Asset]  # There is one for each file, or for each sequence of numbered files.
    files: Sequence[Path]  # These include unreadable files, and images that a source file has replaced.
    derived: Collection[str] = ()  # The names of the pictures in its source that are made from others.
    version: str = ""  # A hash of the files that it was read from. `Session.view` sets it.
    scaled: dict[tuple[Asset, Sizing], Asset] = field(default_factory=dict)  # This caches previews.

    @property
    def path(self) -> Path:
        return self.assets[0].path

    @cached_property
    def drawings(self) -> list[Drawing]:
        return list(dict.fromkeys(drawing for asset in self.assets for drawing in (*asset.drawings, *asset.frames())))

    @cached_property
    def numbers(self) -> dict[Drawing, int]:
        return {drawing: number for number, drawing in enumerate(self.drawings)}

    def numbered(self, number: int) -> Drawing:
        if not 0 <= number < len(self.drawings):
            raise PxlError(f"there is no picture {number} in {self.path}")
        return self.drawings[number]

    def first_drawing_number(self, path: Path) -> int:
        """Return the number of the first drawing from this file, or 0 if there is none."""
        numbers = [number for drawing, number in self.numbers.items() if drawing.span.source.name == str(path)]
        return min(numbers, default=0)

    @cached_property
    def clips(self) -> list[Sequence[Frame]]:
        """The frames of each animation. A run of numbered single images counts as an animation too."""
        clips = [animation.frames for asset in self.assets for animation in asset.animations]
        stills = {asset.path: asset.drawings[0] for asset in self.assets if len(asset.drawings) == 1}
        for paths in numbered_groups(stills):
            clips.append([Frame(stills[path], DEFAULT_DURATION) for path in paths])
        return [clip for clip in clips if len(clip) > 1]

    @cached_property
    def editable_drawings(self) -> set[Drawing]:
        """The drawings whose pixels can be pointed at for an edit. Frames computed from keyframes cannot."""
        drawings: set[Drawing] = set()
        for asset in self.assets:
            drawings.update(asset.drawings)
            for animation in asset.animations:
                drawings.update(animation.made_from)
        return drawings

    def home_of(self, drawing: Drawing) -> Path:
        """Return the file through which a drawing is edited. An animation's frame may come from another file."""
        written_in = Path(drawing.span.source.name)
        is_image_used_by_source = is_source(self.path) and not is_source(written_in)
        return self.path if is_image_used_by_source else written_in

    def place_of(self, finding: Finding) -> tuple[Drawing | None, list[Point]]:
        """Return the drawing that a finding is about, and the finding's pixels in that drawing."""
        if not is_source(self.path):
            return self._place_in_image(finding)
        named = [drawing for drawing in self.drawings if drawing.name == finding.sprite]
        # Prefer the sprite itself to a frame that is computed from it.
        candidates = [drawing for drawing in named if drawing in self.editable_drawings] or named
        return (candidates[0], list(finding.pixels)) if candidates else (None, [])

    def _place_in_image(self, finding: Finding) -> tuple[Drawing | None, list[Point]]:
        for asset in self.assets:
            drawings = [drawing for drawing in asset.drawings if drawing.span.source.name == finding.file]
            if drawings:
                return _place_among(drawings, asset, finding)
        return None, []


def _place_among(drawings: Sequence[Drawing], asset: Asset, finding: Finding) -> tuple[Drawing | None, list[Point]]:
    # A finding counts the file's pixels, but a drawing of enlarged art has one pixel for each block.
    block_size = asset.layout.pixel_size
    pixels = list(dict.fromkeys((x // block_size, y // block_size) for x, y in finding.pixels))
    if not asset.layout.cells:  # The image is not a sheet.
        index = min(finding.frame or 0, len(drawings) - 1)
        return drawings[index], pixels
    for drawing, cell in zip(drawings, asset.layout.packed_frames()):
        pixels_in_cell = [point for point in map(cell.from_sheet, pixels) if point]
        if pixels_in_cell:
            return drawing, pixels_in_cell
    return None, []


def open_character(workspace: Workspace, path: Path, max_pixels: int = _MAX_PIXELS) -> OpenCharacter:
    """Load the character that `path` belongs to. Unreadable files are skipped; if all are, raise the first error."""
    files = files_of(workspace, path)
    files_to_load = [file for file in files if is_source(file)] or files  # A source file replaces its images.
    assets = []
    errors = []
    for entry in join_sequences(workspace, map(Input, files_to_load)):
        try:
            if not is_source(entry.path):  # Check an image's size before analysing it, which is slow.
                _check_size(load(workspace, entry.path, analyze=False).drawings, max_pixels)
            assets.append(load(workspace, entry.path))
        except PxlError as error:
            if error.rule == "limit_exceeded":  # If one file is too large, the whole character is refused.
                raise
            errors.append(error)
    if not assets:
        raise errors[0]
    character = OpenCharacter(assets, files)
    if is_source(character.path):
        document = workspace.open(character.path).document
        # A sprite's `source` field names another sprite that it is made from.
        original_sprites = {name for name, sprite in document.sprites.items() if not sprite.source}
        character.derived = document.pictures.keys() - original_sprites
    _check_size(character.drawings, max_pixels)
    return character


def _check_size(drawings: Sequence[Drawing], max_pixels: int) -> None:
    pixels = sum(drawing.size[0] * drawing.size[1] for drawing in drawings)
    if pixels > max_pixels:
        raise limits.exceeded(f"this has {pixels:,} pixels, and the studio opens at most {max_pixels:,}")
    tokens = max((len(drawing.tokens) for drawing in drawings), default=0)
    if tokens > _MAX_TOKENS:
        raise limits.exceeded(f"this has {tokens:,} colours, and the studio opens at most {_MAX_TOKENS:,}")
