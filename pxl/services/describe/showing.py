"""Opening files and choosing what to look at: the work of `pxl show`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from pxl.diagnostics import Finding, PxlError, Remark, Severity, Span, json_path
from pxl.formats.role_sheet import Row, draw_sheet
from pxl.semantics.animation import Animation
from pxl.semantics.drawing import Drawing
from pxl.semantics.palette import Palette
from pxl.services.choosing import unknown_name
from pxl.services.describe import describing
from pxl.services.describe.onion import Onion, chosen_frames
from pxl.services.outputs import Destination, Result
from pxl.workspace.art import ART_SUFFIXES, Art, open_art
from pxl.workspace.discovery import Input, gather
from pxl.workspace.image_options import ImageOptions
from pxl.workspace.workspace import Workspace


class Choice(NamedTuple):
    sprite: str | None = None
    animation: str | None = None
    frame: int | None = None
    onion: Onion | None = None

    @property
    def is_of_frames(self) -> bool:
        return (self.animation, self.frame, self.onion) != (None, None, None)


@dataclass
class View:
    """What is shown of one file."""

    source: Input
    drawings: list[Drawing] = field(default_factory=list)
    animations: list[Animation] = field(default_factory=list)
    palettes: list[Palette] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)  # If the drawings are frames: their places in the one animation.

    def titled(self) -> list[Drawing]:
        """The drawings, with a frame named by its place and its time."""
        titles = ["{animation}, frame {frame}, {duration} ms".format_map(place) for place in self._places()]
        return [replace(one, name=title) for one, title in zip(self.drawings, titles)] or self.drawings

    def _places(self) -> Iterator[dict[str, Any]]:
        for index in self.frames:
            played = self.animations[0]
            yield {"animation": played.name, "frame": index, "duration": played.frames[index].duration}

    def as_data(self) -> dict[str, list[dict[str, Any]]]:
        sprites = [describing.describe(drawing) for drawing in self.drawings]
        for sprite, place in zip(sprites, self._places()):
            sprite |= place
        lists = {
            "sprites": sprites,
            "animations": [describing.describe_animation(one) for one in self.animations],
            "palettes": [describing.describe_palette(one) for one in self.palettes],
        }
        return {key: [{"file": json_path(self.source.path)} | one for one in found] for key, found in lists.items()}

    def rows(self, *, roles: bool) -> list[Row]:
        return [
            *map(describing.palette_row, self.palettes),
            *(describing.sheet_row(one, roles=roles) for one in self.titled()),
        ]


@dataclass
class Showing:
    views: list[View] = field(default_factory=list)
    read: list[Path] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)

    def as_data(self) -> dict[str, list[dict[str, Any]]]:
        files = [view.as_data() for view in self.views]
        return {key: [one for file in files for one in file[key]] for key in ("sprites", "animations", "palettes")}

    def sheets(self, destination: Destination, *, roles: bool) -> Iterator[Result]:
        """A file takes one picture of everything, and a folder one for each input."""
        from pxl.formats.png import encode_png

        for views in [self.views] if destination.file else [[view] for view in self.views]:
            if rows := [row for view in views for row in view.rows(roles=roles)]:
                source = views[0].source
                path = destination.path(source, f"{source.path.stem}_show", ".png", beside="")
                yield Result(path, encode_png(draw_sheet(rows)), str(source.path))


def show_paths(paths: Sequence[Path], choice: Choice, workspace: Workspace, images: ImageOptions) -> Showing:
    showing, known = Showing(), list[str]()
    for source in gather(paths, ART_SUFFIXES, showing.findings, workspace.is_output):
        showing.read.append(source.path)
        try:
            art = open_art(source.path, workspace, images)
            showing.findings += art.findings
            showing.remarks += art.remarks
            known += [one.name for one in (art.animations if choice.is_of_frames else art.drawings)]
            showing.views.append(_view(source, art, choice))
        except PxlError as error:
            showing.findings.append(error.finding(Span.of_file(source.path)))
    is_empty = not any(view.drawings or view.palettes or view.animations for view in showing.views)
    # After an error, what was asked for may be in the part that could not be read.
    if is_empty and not showing.failed:
        kind, name = ("animation", choice.animation) if choice.is_of_frames else ("sprite", choice.sprite)
        showing.findings.append(unknown_name(kind, name, known, paths).finding(Span.of_file(paths[0])))
    return showing


def _view(source: Input, art: Art, choice: Choice) -> View:
    if choice.is_of_frames:
        played = [one for one in art.animations if choice.animation in (None, one.name)][:1]
        frames = chosen_frames(played[0], choice.frame, choice.onion) if played else {}
        return View(source, list(frames.values()), played, frames=list(frames))
    if choice.sprite is not None:
        return View(source, [one for one in art.drawings if one.name == choice.sprite])
    return View(source, art.drawings, art.animations, [] if art.drawings else art.palettes)
