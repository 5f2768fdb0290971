"""Opening files and choosing what to look at: the work of `pxl show`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError, counted, json_path, quoted
from pxl.formats.role_sheet import Row, draw_sheet
from pxl.geometry.mask import Ints
from pxl.semantics.animation import Animation
from pxl.semantics.asset import Asset, Doubt, TokenOrigins
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.describe import plain_data
from pxl.services.lookup import unknown_name
from pxl.services.report import Output, Report
from pxl.services.writer import Destination
from pxl.workspace.discovery import ART_SUFFIXES, Input
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.sequences import as_pieces
from pxl.workspace.workspace import Workspace


@dataclass(frozen=True)
class Onion:
    """How the neighbours of a frame are shown as ghosts behind it."""

    reach: int  # Frames on each side.
    opacity: float
    before: RGBA
    after: RGBA
    fades: bool

    def around(self, animation: Animation, index: int) -> Drawing:
        """Each ghost is a token of its own. A nearer one hides a farther one, and a loop wraps round."""
        frames, count = animation.frames, len(animation.frames)
        drawing, ghosts = frames[index].drawing, dict[int, RGBA]()
        for distance in range(1, min(self.reach, count - 1) + 1):
            share = self.opacity * (1 - (distance - 1) / self.reach if self.fades else 1)
            for other, (r, g, b, a) in ((index - distance, self.before), (index + distance, self.after)):
                if animation.loop or 0 <= other < count:
                    ghosts.setdefault(other % count, (r, g, b, round(a * share)))
        colors = {token.name: token.color for token in drawing.tokens}
        colors |= {f"frame {other}": color for other, color in ghosts.items()}
        palette = Palette(drawing.palette.name, colors, drawing.palette.roles)
        flat = np.full(animation.size[::-1], -1, np.int32)
        for other in reversed(ghosts):
            _paint(flat, frames[other].drawing, [palette.indexes[f"frame {other}"]] * len(frames[other].drawing.tokens))
        _paint(flat, drawing, [palette.indexes[token.name] for token in drawing.tokens])
        return Drawing(drawing.name, animation.size, palette, flat=flat, origin=drawing.origin, boxes=drawing.boxes)


def _paint(flat: Ints, drawing: Drawing, indexes: list[int]) -> None:
    shows = drawing.token_map >= 0
    flat[drawing.canvas.slices][shows] = np.array(indexes, np.int32)[drawing.token_map[shows]]


def chosen_frames(animation: Animation, frame: int | None, onion: Onion | None) -> dict[int, Drawing]:
    """One frame, or with neither `frame` nor `onion`, all, by their places."""
    count = len(animation.frames)
    if frame is not None and frame >= count:
        message = f"there is no frame {frame}: {quoted(animation.name)} has {counted(count, 'frame')}"
        raise PxlError(message, "frames are counted from 0")
    indexes = range(count) if frame is None and not onion else [frame or 0][:count]
    return {index: onion.around(animation, index) if onion else animation.frames[index].drawing for index in indexes}


class Choice(NamedTuple):
    sprite: str | None = None
    animation: str | None = None
    frame: int | None = None
    onion: Onion | None = None
    play: bool = False

    @property
    def is_of_frames(self) -> bool:
        return self.play or (self.animation, self.frame, self.onion) != (None, None, None)


@dataclass
class View:
    """What is shown of one file."""

    source: Input
    drawings: Sequence[Drawing] = ()
    animations: Sequence[Animation] = ()
    palettes: Sequence[Palette] = ()
    frames: Sequence[int] = ()  # If the drawings are frames: their places in the one animation.
    origins: TokenOrigins = field(default_factory=TokenOrigins)

    def titled(self) -> Sequence[Drawing]:
        """The drawings, with a frame named by its place and its time."""
        titles = ["{animation}, frame {frame}, {duration} ms".format_map(place) for place in self._places()]
        return [replace(one, name=title) for one, title in zip(self.drawings, titles)] or self.drawings

    def _places(self) -> Iterator[dict[str, Any]]:
        for index in self.frames:
            played = self.animations[0]
            yield {"animation": played.name, "frame": index, "duration": played.frames[index].duration}

    def as_data(self) -> dict[str, list[dict[str, Any]]]:
        sprites = [plain_data.describe(drawing) for drawing in self.drawings]
        for sprite in sprites:
            if unsure := self.origins.doubts.get(sprite["name"], Doubt()).unsure:
                sprite["unsure"] = unsure.points()
            if self.origins.confidence:
                sprite["confidence"] = dict(self.origins.confidence)
        for sprite, place in zip(sprites, self._places()):
            sprite |= place
        lists = {
            "sprites": sprites,
            "animations": [plain_data.describe_animation(one) for one in self.animations],
            "palettes": [plain_data.describe_palette(one) for one in self.palettes],
        }
        return {key: [{"file": json_path(self.source.path)} | one for one in found] for key, found in lists.items()}

    def rows(self, *, roles: bool) -> list[Row]:
        return [
            *map(plain_data.palette_row, self.palettes),
            *(plain_data.sheet_row(one, roles=roles) for one in self.titled()),
        ]


def views_as_data(views: Sequence[View]) -> dict[str, list[dict[str, Any]]]:
    files = [view.as_data() for view in views]
    return {key: [one for file in files for one in file[key]] for key in ("sprites", "animations", "palettes")}


def show_paths(workspace: Workspace, paths: Sequence[Path], choice: Choice, images: ImageOptions) -> Report[list[View]]:
    report, known = Report(list[View]()), list[str]()
    sources = as_pieces(workspace, workspace.gather(paths, ART_SUFFIXES, report.findings), images)
    for source in sources:
        try:
            asset = load(workspace, source.path, images)
            report.findings += asset.findings
            report.remarks += asset.remarks
            known += [one.name for one in (asset.animations if choice.is_of_frames else asset.drawings)]
            report.data.append(replace(_view(source, asset, choice), origins=asset.origins))
        except PxlError as error:
            report.fail(error, source.path)
            report.data.append(View(source))
    is_empty = not any(view.drawings or view.palettes or view.animations for view in report.data)
    # After an error, what was asked for may be in the part that could not be read.
    if is_empty and not report.failed:
        kind, name = ("animation", choice.animation) if choice.is_of_frames else ("sprite", choice.sprite)
        report.fail(unknown_name(kind, name, known, paths), paths[0])
    return report


def view_pictures(views: Sequence[View], destination: Destination, *, roles: bool) -> Iterator[Output]:
    """A file takes one picture of everything, and a folder one for each input."""
    from pxl.formats.png import encode_png

    for group in [views] if destination.file else [[view] for view in views]:
        if rows := [row for view in group for row in view.rows(roles=roles)]:
            source = group[0].source
            path = destination.path(source, f"{source.stem}_show", ".png", beside="")
            yield Output(path, encode_png(draw_sheet(rows)), str(source.path))


def _view(source: Input, asset: Asset, choice: Choice) -> View:
    if choice.is_of_frames:
        played = [one for one in asset.animations if choice.animation in (None, one.name)][:1]
        frames = chosen_frames(played[0], choice.frame, choice.onion) if played else {}
        return View(source, list(frames.values()), played, frames=list(frames))
    if choice.sprite is not None:
        return View(source, [one for one in asset.drawings if one.name == choice.sprite])
    return View(source, asset.drawings, asset.animations, [] if asset.drawings else asset.palettes)
