"""Opening files and choosing what to look at: the work of `pxl show`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from pxl.diagnostics import PxlError, json_path
from pxl.formats.role_sheet import Row, draw_sheet
from pxl.semantics.animation import Animation
from pxl.semantics.asset import Asset, Doubt
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.describe import plain_data
from pxl.services.describe.onion import Onion, chosen_frames
from pxl.services.lookup import unknown_name
from pxl.services.report import Output, Report
from pxl.services.writer import Destination
from pxl.workspace.discovery import ART_SUFFIXES, Input
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.loader import load
from pxl.workspace.sequences import as_pieces
from pxl.workspace.workspace import Workspace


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
    doubts: Mapping[str, Doubt] = field(default_factory=dict)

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
            if unsure := self.doubts.get(sprite["name"], Doubt()).unsure:
                sprite["unsure"] = unsure.points()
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
            report.data.append(replace(_view(source, asset, choice), doubts=asset.origins.doubts))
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
