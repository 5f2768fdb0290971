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
from pxl.workspace.sequences import as_pieces, numbered_groups
from pxl.workspace.workspace import Workspace

_MOST_PIXELS = 1 << 22
_MOST_TOKENS = 4096


@dataclass
class Subject:
    assets: Sequence[Asset]  # As a build reads them: one for each file, or for each sequence of files.
    files: Sequence[Path]  # Also those that cannot be read, and the images that its source has replaced.
    derived: Collection[str] = ()  # The names of the pictures in its source that are made from others.
    scaled: dict[tuple[Asset, Sizing], Asset] = field(default_factory=dict)  # Kept for previews.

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

    def first_number_in(self, path: Path) -> int:
        return next((self.numbers[one] for one in self.drawings if one.span.source.name == str(path)), 0)

    @cached_property
    def clips(self) -> list[Sequence[Frame]]:
        """The frames of each animation. Numbered files play too."""
        clips = [animation.frames for asset in self.assets for animation in asset.animations]
        stills = {asset.path: asset.drawings[0] for asset in self.assets if len(asset.drawings) == 1}
        for paths in numbered_groups(stills):
            clips.append([Frame(stills[path], DEFAULT_DURATION) for path in paths])
        return [clip for clip in clips if len(clip) > 1]

    @cached_property
    def pointable(self) -> set[Drawing]:
        """Not the frames that keyframes make, whose pixels are not where their shapes are."""
        named = (one for asset in self.assets for animation in asset.animations for one in animation.made_from)
        return {*named, *(drawing for asset in self.assets for drawing in asset.drawings)}

    def home_of(self, drawing: Drawing) -> Path:
        """The file through which it is edited. A frame may come from another."""
        written_in = Path(drawing.span.source.name)
        return written_in if is_source(written_in) or not is_source(self.path) else self.path

    def place_of(self, finding: Finding) -> tuple[Drawing | None, list[Point]]:
        """The drawing that a finding is about, and its pixels there."""
        if is_source(self.path):
            named = [one for one in self.drawings if one.name == finding.sprite]
            named.sort(key=lambda one: one not in self.pointable)
            return (named[0], list(finding.pixels)) if named else (None, [])
        own = [(asset, one) for asset in self.assets for one in asset.drawings if one.span.source.name == finding.file]
        if not own:
            return None, []
        layout = own[0][0].layout
        pixels = list(dict.fromkeys((x // layout.pixel_size, y // layout.pixel_size) for x, y in finding.pixels))
        if not layout.cells:
            return own[min(finding.frame or 0, len(own) - 1)][1], pixels
        for (_, drawing), packed in zip(own, layout.packed_frames()):
            inside = [point for point in map(packed.from_sheet, pixels) if point]
            if inside:
                return drawing, inside
        return None, []


def open_subject(workspace: Workspace, path: Path, most_pixels: int = _MOST_PIXELS) -> Subject:
    """A view that cannot be read is left out, and is among the findings. Raises its error if no view is left."""
    files = files_of(workspace, path)
    assets, errors = [], []
    for piece in as_pieces(workspace, map(Input, files[:1] if is_source(files[0]) else files)):
        try:
            if not is_source(piece.path):  # The size is known before the analyser is given the work.
                _check_size(load(workspace, piece.path, analyze=False).drawings, most_pixels)
            assets.append(load(workspace, piece.path))
        except PxlError as error:
            if error.rule == "limit_exceeded":
                raise
            errors.append(error)
    if not assets:
        raise errors[0]
    subject = Subject(assets, files)
    if is_source(subject.path):
        document = workspace.open(subject.path).document
        own = {name for name, sprite in document.sprites.items() if not sprite.source}
        subject.derived = document.pictures.keys() - own
    _check_size(subject.drawings, most_pixels)
    return subject


def _check_size(drawings: Sequence[Drawing], most_pixels: int) -> None:
    pixels = sum(drawing.size[0] * drawing.size[1] for drawing in drawings)
    if pixels > most_pixels:
        raise limits.exceeded(f"this has {pixels:,} pixels, and the studio opens at most {most_pixels:,}")
    tokens = max((len(drawing.tokens) for drawing in drawings), default=0)
    if tokens > _MOST_TOKENS:
        raise limits.exceeded(f"this has {tokens:,} colours, and the studio opens at most {_MOST_TOKENS:,}")
