"""Opening files and choosing what to look at: the work of `pxl show`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pxl.color.rgba import RGBA
from pxl.diagnostics import PxlError, counted, json_path, quoted
from pxl.formats.role_sheet import Row, draw_sheet
from pxl.geometry.mask import renumbered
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
from pxl.workspace.sequences import join_sequences
from pxl.workspace.workspace import Workspace


@dataclass(frozen=True)
class Onion:
    """How the neighbours of a frame are shown as ghosts behind it."""

    reach: int  # How many frames are shown on each side.
    opacity: float
    earlier_color: RGBA
    later_color: RGBA
    fades: bool

    def around(self, animation: Animation, index: int) -> Drawing:
        """Return frame `index` with its neighbours behind it. Each ghost is drawn in a token of its own."""
        drawing = animation.frames[index].drawing
        ghosts = self._ghost_colors(animation, index)
        colors = {token.name: token.color for token in drawing.tokens}
        colors |= {f"frame {number}": color for number, color in ghosts.items()}
        palette = Palette(drawing.palette.name, colors, drawing.palette.roles)
        width, height = animation.size
        token_map = np.full((height, width), -1, np.int32)  # -1 is a pixel with no token.
        for number in reversed(ghosts):  # The nearest ghosts are painted last, so that they hide the farther ones.
            ghost = animation.frames[number].drawing
            np.copyto(token_map[ghost.canvas.slices], palette.indexes[f"frame {number}"], where=ghost.token_map >= 0)
        own_map = renumbered(drawing.token_map, [palette.indexes[token.name] for token in drawing.tokens])
        np.copyto(token_map[drawing.canvas.slices], own_map, where=own_map >= 0)
        return Drawing(
            drawing.name, animation.size, palette, flat=token_map, origin=drawing.origin, boxes=drawing.boxes
        )

    def _ghost_colors(self, animation: Animation, index: int) -> dict[int, RGBA]:
        """Return the colour for each neighbour of a frame, by its number, the nearest first. A loop wraps round."""
        count = len(animation.frames)
        colors: dict[int, RGBA] = {}
        for distance in range(1, min(self.reach, count - 1) + 1):
            opacity = self.opacity
            if self.fades:  # The nearest ghost has the full opacity, and each further one has an equal step less.
                opacity *= 1 - (distance - 1) / self.reach
            for number, color in ((index - distance, self.earlier_color), (index + distance, self.later_color)):
                if animation.loop or 0 <= number < count:
                    red, green, blue, alpha = color
                    colors.setdefault(number % count, (red, green, blue, round(alpha * opacity)))
        return colors


def chosen_frames(animation: Animation, frame: int | None, onion: Onion | None) -> dict[int, Drawing]:
    """Return the frames to show, by their numbers: all of them, or only one if `frame` or `onion` is given."""
    count = len(animation.frames)
    if frame is not None and frame >= count:
        message = f"there is no frame {frame}: {quoted(animation.name)} has {counted(count, 'frame')}"
        raise PxlError(message, "frames are counted from 0")
    wants_all = frame is None and not onion
    if wants_all or count == 0:
        return {number: drawing for number, (drawing, _) in enumerate(animation.frames)}
    index = frame or 0
    return {index: onion.around(animation, index) if onion else animation.frames[index].drawing}


class Choice(NamedTuple):
    sprite: str | None = None
    animation: str | None = None
    frame: int | None = None
    onion: Onion | None = None
    play: bool = False

    @property
    def wants_animation(self) -> bool:
        return self.play or any(value is not None for value in (self.animation, self.frame, self.onion))


@dataclass
class View:
    """What is shown of one file."""

    file: Input
    drawings: Sequence[Drawing] = ()
    animations: Sequence[Animation] = ()
    palettes: Sequence[Palette] = ()
    frames: Sequence[int] = ()  # If the drawings are frames of `animations[0]`, these are their numbers.
    origins: TokenOrigins = field(default_factory=TokenOrigins)

    def titled_drawings(self) -> Sequence[Drawing]:
        """Return the drawings. Frames are renamed after their animation, number and duration."""
        if not self.frames:
            return self.drawings
        titles = ["{animation}, frame {frame}, {duration} ms".format_map(details) for details in self._frame_details()]
        return [replace(drawing, name=title) for drawing, title in zip(self.drawings, titles)]

    def _frame_details(self) -> Iterator[dict[str, Any]]:
        for index in self.frames:
            animation = self.animations[0]
            yield {"animation": animation.name, "frame": index, "duration": animation.frames[index].duration}

    def as_data(self) -> dict[str, list[dict[str, Any]]]:
        sprites = [plain_data.describe(drawing) for drawing in self.drawings]
        for sprite in sprites:
            doubt = self.origins.doubts.get(sprite["name"], Doubt())
            if doubt.unsure:
                sprite["unsure"] = doubt.unsure.points()
            if self.origins.confidence:
                sprite["confidence"] = dict(self.origins.confidence)
        for sprite, details in zip(sprites, self._frame_details()):
            sprite.update(details)
        file = {"file": json_path(self.file.path)}
        return {
            "sprites": [file | sprite for sprite in sprites],
            "animations": [file | plain_data.describe_animation(animation) for animation in self.animations],
            "palettes": [file | plain_data.describe_palette(palette) for palette in self.palettes],
        }

    def rows(self, *, roles: bool) -> list[Row]:
        return [
            *map(plain_data.palette_row, self.palettes),
            *(plain_data.sheet_row(drawing, roles=roles) for drawing in self.titled_drawings()),
        ]


def views_as_data(views: Sequence[View]) -> dict[str, list[dict[str, Any]]]:
    files = [view.as_data() for view in views]
    return {key: [item for file in files for item in file[key]] for key in ("sprites", "animations", "palettes")}


def show_paths(workspace: Workspace, paths: Sequence[Path], choice: Choice, images: ImageOptions) -> Report[list[View]]:
    """Return a view of each file. The report fails if no file has what `choice` asks for."""
    report: Report[list[View]] = Report([])
    known_names: list[str] = []
    files = workspace.gather(paths, ART_SUFFIXES, report.findings)
    for file in join_sequences(workspace, files, images):
        try:
            asset = load(workspace, file.path, images)
            report.findings += asset.findings
            report.remarks += asset.remarks
            candidates = asset.animations if choice.wants_animation else asset.drawings
            known_names += [candidate.name for candidate in candidates]
            report.data.append(replace(_view(file, asset, choice), origins=asset.origins))
        except PxlError as error:
            report.fail(error, file.path)
            report.data.append(View(file))
    is_empty = not any(view.drawings or view.palettes or view.animations for view in report.data)
    # After an error, what was asked for may be in the part that could not be read.
    if is_empty and not report.failed:
        kind, name = ("animation", choice.animation) if choice.wants_animation else ("sprite", choice.sprite)
        report.fail(unknown_name(kind, name, known_names, paths), paths[0])
    return report


def view_pictures(views: Sequence[View], destination: Destination, *, roles: bool) -> Iterator[Output]:
    """Yield one picture of everything if the destination is a file, and otherwise a picture for each input."""
    from pxl.formats.png import encode_png

    groups = [views] if destination.file else [[view] for view in views]
    for group in groups:
        rows = [row for view in group for row in view.rows(roles=roles)]
        if rows:
            file = group[0].file
            path = destination.path(file, f"{file.stem}_show", ".png")
            yield Output(path, encode_png(draw_sheet(rows)), origin=str(file.path))


def _view(file: Input, asset: Asset, choice: Choice) -> View:
    if choice.wants_animation:
        wanted_name = choice.animation
        matching = [animation for animation in asset.animations if wanted_name is None or animation.name == wanted_name]
        if not matching:
            return View(file)
        animation = matching[0]
        by_number = chosen_frames(animation, choice.frame, choice.onion)
        return View(file, drawings=list(by_number.values()), animations=[animation], frames=list(by_number))
    if choice.sprite is not None:
        return View(file, [drawing for drawing in asset.drawings if drawing.name == choice.sprite])
    return View(file, asset.drawings, asset.animations, palettes=[] if asset.drawings else asset.palettes)
