"""The art that is open: one file, with the other frames of its character if it is an image."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pxl import limits
from pxl.diagnostics import Finding, Point, PxlError
from pxl.semantics.animation import DEFAULT_DURATION, Animation, Frame
from pxl.semantics.asset import Asset, Layout
from pxl.semantics.drawing import Drawing
from pxl.workspace.discovery import Input, is_source
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.sequences import as_pieces, numbered_groups, sequence_name
from pxl.workspace.workspace import Workspace

_MOST_PIXELS = 1 << 22
_MOST_TOKENS = 4096


class Clip(NamedTuple):
    """An animation, or the pictures that are in none."""

    name: str
    frames: Sequence[Frame]
    plays: bool


@dataclass
class Subject:
    path: Path
    assets: Sequence[Asset]  # That of `path` is the first.
    clips: Sequence[Clip]

    @cached_property
    def drawings(self) -> list[Drawing]:
        return list(dict.fromkeys(frame.drawing for clip in self.clips for frame in clip.frames))

    @cached_property
    def numbers(self) -> dict[Drawing, int]:
        return {drawing: number for number, drawing in enumerate(self.drawings)}

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(file for asset in self.assets for file in asset.layout.files or [asset.path]))

    @cached_property
    def whole(self) -> Asset:
        """All of it as one asset."""
        if len(self.assets) == 1:
            return self.assets[0]
        return replace(self.assets[0], drawings=self.drawings, animations=[], layout=Layout(is_image=True))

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


def open_subject(workspace: Workspace, path: Path) -> Subject:
    """An image is read just as an edit reads it, so that both have the same tokens."""
    if is_source(path):
        assets = [load(workspace, path)]
    else:
        _check_size(load(workspace, path, analyze=False).drawings)
        assets = [load(workspace, path)]
        images = workspace.characters(ImageOptions()).of(path).images
        for piece in as_pieces(workspace, map(Input, dict.fromkeys([path, *images])))[1:]:
            with suppress(PxlError):  # That file shows its own error when it is opened.
                assets.append(load(workspace, piece.path))
    subject = Subject(path, assets, _clips(assets))
    _check_size(subject.drawings)
    return subject


def _clips(assets: Sequence[Asset]) -> list[Clip]:
    animations = [animation for asset in assets for animation in asset.animations if animation.frames]
    stills_by_path = {asset.path: asset.drawings[0] for asset in assets if len(asset.drawings) == 1}
    for paths in numbered_groups(stills_by_path):
        frames = [Frame(stills_by_path[path], DEFAULT_DURATION) for path in paths]
        animations.append(Animation(sequence_name(paths), frames))
    played = {frame.drawing for animation in animations for frame in animation.frames}
    stills = [Frame(one, DEFAULT_DURATION) for asset in assets for one in asset.drawings if one not in played]
    clips = [Clip(animation.name, animation.frames, plays=len(animation.frames) > 1) for animation in animations]
    if stills:
        clips.append(Clip("cells" if assets[0].layout.cells else "sprites", stills, plays=False))
    # The clip of the file that was opened comes first.
    return sorted(clips, key=lambda clip: all(frame.drawing is not assets[0].drawings[0] for frame in clip.frames))


def _check_size(drawings: Sequence[Drawing]) -> None:
    if (pixels := sum(one.size[0] * one.size[1] for one in drawings)) > _MOST_PIXELS:
        raise limits.exceeded(f"this has {pixels:,} pixels, and the studio opens at most {_MOST_PIXELS:,}")
    if (tokens := max((len(one.tokens) for one in drawings), default=0)) > _MOST_TOKENS:
        raise limits.exceeded(f"this has {tokens:,} colours, and the studio opens at most {_MOST_TOKENS:,}")
