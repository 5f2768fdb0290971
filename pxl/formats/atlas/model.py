"""What an atlas holds. Every export is written from these."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pxl import limits
from pxl.color.rgba import RGBA, TRANSPARENT
from pxl.diagnostics import Point, quoted
from pxl.formats.png import encode_png
from pxl.semantics.animation import Tag
from pxl.semantics.drawing import Borders, Pixels
from pxl.semantics.metadata import Metadata

File = tuple[str, bytes]  # A path with "/" between its parts, and what goes there.
INDEX = "index"  # The companion that holds each pixel's place in a strip of palettes.


class Sprite(NamedTuple):
    name: str
    pixels: Pixels
    origin: Point | None = None
    boxes: Mapping[str, Sequence[int]] = {}
    drawn_from: str | None = None  # For a frame that an animation generated, the sprite that it was made from.
    borders: Borders | None = None
    credit: Mapping[str, str] = {}
    pixel_ratio: tuple[int, int] = (1, 1)
    companions: Mapping[str, Pixels] = {}  # Pictures of the same size, such as a normal map, packed on own pages.
    events: Sequence[str] = ()  # What the game should do when this frame shows.

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def pivot(self) -> tuple[float, float]:
        """The sprite's origin, or else its centre, counted from the top left."""
        return self.origin or (self.size[0] / 2, self.size[1] / 2)


class Clip(NamedTuple):
    """An animation, by the names of its frames."""

    name: str
    frames: Sequence[str]
    durations: Sequence[int]
    loop: bool = True
    tags: Mapping[str, Tag] = {}
    repeat: int = 1  # How often it plays, if it does not loop.

    def with_tagged(self) -> Iterator["Clip"]:
        """Yield this clip and a clip for each tag. Directions and repeats are written out, as engines lack them."""
        last_frame = len(self.frames) - 1
        if self.loop or self.repeat == 1:
            yield self
        else:
            yield self._unrolled(self.name, Tag(0, last_frame, repeat=self.repeat))
        for name, tag in self.tags.items():
            end = min(tag.end, last_frame)
            if tag.start <= end:
                yield self._unrolled(f"{self.name}.{name}", tag._replace(end=end))

    def _unrolled(self, name: str, tag: Tag) -> "Clip":
        """Return a clip that lists the tag's frames in the order in which they play, with every repeat."""
        loop = self.loop if tag.loop is None else tag.loop
        if tag.repeat:  # A tag with a count of repeats does not loop, unless its repeats are too many frames to list.
            loop = _is_too_long(tag)
        order = _play_order(tag, loop)
        tag_duration = max(1, round(1000 / tag.fps)) if tag.fps else None
        durations = [tag_duration or self.durations[index] for index in order]
        return Clip(name, [self.frames[index] for index in order], durations, loop)


def _play_order(tag: Tag, loop: bool) -> list[int]:
    """Return the numbers of a tag's frames as they play. For a loop, return one round."""
    run = list(range(tag.start, tag.end + 1))
    if tag.direction.endswith("reverse"):
        run.reverse()
    if not tag.direction.startswith("pingpong"):
        return run if loop else run * (tag.repeat or 1)
    # A ping-pong plays back and forth, and shows the frame at each turn only once.
    if loop:
        between_the_ends = run[1:-1]
        return [*run, *reversed(between_the_ends)]
    order = run.copy()
    run_count = tag.repeat or 2  # By default it plays once forward and once back.
    for _ in range(run_count - 1):
        run.reverse()
        order += run[1:]
    return order


def _is_too_long(tag: Tag) -> bool:
    """Return whether a tag repeats too often for all its frames to be listed."""
    repeat = tag.repeat or 1
    return repeat > 1 and repeat * (tag.end + 1 - tag.start) > limits.FRAMES


class Placed(NamedTuple):
    """A sprite on a page. Its rectangle leaves out the extruded ring, and what was trimmed."""

    sprite: Sprite
    page: int
    x: int
    y: int
    width: int
    height: int
    left: int = 0  # Where the rectangle lies in the whole sprite.
    top: int = 0

    @property
    def rectangle(self) -> dict[str, int]:
        return {"x": self.x, "y": self.y, "w": self.width, "h": self.height}

    @property
    def is_trimmed(self) -> bool:
        return (self.width, self.height) != self.sprite.size


@dataclass
class Page:
    name: str
    pixels: Pixels
    frames: dict[str, Placed] = field(default_factory=dict)
    companions: dict[str, Pixels] = field(default_factory=dict)  # Each has the same layout as `pixels`.

    @property
    def image(self) -> str:
        return f"{self.name}.png"

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def png(self) -> bytes:
        """The page as a PNG, with the credit of every sprite, and their pixel ratio if they all have the same."""
        credits: dict[str, dict[str, None]] = {}  # The inner dicts are ordered sets.
        for placed in self.frames.values():
            for key, value in placed.sprite.credit.items():
                credits.setdefault(key, {})[value] = None
        text = {key: "\n".join(values) for key, values in credits.items()}
        ratios = {placed.sprite.pixel_ratio for placed in self.frames.values()}
        ratio = ratios.pop() if len(ratios) == 1 else (1, 1)
        return encode_png(self.pixels, Metadata(text=text, pixel_ratio=ratio))


@dataclass
class Atlas:
    name: str
    pages: list[Page]
    clips: Sequence[Clip] = ()

    @cached_property
    def frames(self) -> dict[str, Placed]:
        return {name: placed for page in self.pages for name, placed in page.frames.items()}

    @cached_property
    def playable(self) -> list[Clip]:
        return [playable for clip in self.clips for playable in clip.with_tagged()]

    def images(self) -> list[File]:
        return [(page.image, page.png) for page in self.pages]

    def companion_images(self, fills: Mapping[str, RGBA]) -> Iterator[File]:
        """Yield a PNG for each companion of each page. `fills` may give a companion a colour for its clear pixels."""
        for page in self.pages:
            for name, pixels in page.companions.items():
                filled = pixels.copy()
                filled[pixels[..., 3] == 0] = fills.get(name, TRANSPARENT)
                yield f"{page.name}.{name}.png", encode_png(filled)

    def losses(self) -> Iterator[str]:
        """Yield a sentence for each thing that no export of the atlas can hold."""
        ratios_by_page = [{placed.sprite.pixel_ratio for placed in page.frames.values()} for page in self.pages]
        if any(len(ratios) > 1 for ratios in ratios_by_page):
            yield f"the sprites of {quoted(self.name)} differ in their pixel ratio, so it is left out"
        for clip in self.clips:
            whole_clip = Tag(0, len(clip.frames) - 1, repeat=clip.repeat)
            for name, tag in {clip.name: whole_clip, **clip.tags}.items():
                if _is_too_long(tag):
                    yield f"{quoted(name)} repeats for more than {limits.FRAMES:,} frames, so it loops"


def json_file(name: str, data: Mapping[str, Any]) -> File:
    """Return a JSON file with one frame or animation to a line, so that a change reads well in a diff."""
    members = [f"  {json.dumps(key)}: {_json_value(value)}" for key, value in data.items()]
    return text_file(name, ["{", ",\n".join(members), "}"])


def _json_value(value: Any) -> str:
    """Write a collection of records with one record to a line, and any other value on one line."""
    if isinstance(value, dict) and value and all(isinstance(record, dict | list) for record in value.values()):
        lines = [f"    {json.dumps(key)}: {json.dumps(record)}" for key, record in value.items()]
        return "{\n" + ",\n".join(lines) + "\n  }"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        lines = [f"    {json.dumps(record)}" for record in value]
        return "[\n" + ",\n".join(lines) + "\n  ]"
    return json.dumps(value)


def text_file(name: str, lines: Sequence[str]) -> File:
    return name, "".join(f"{line}\n" for line in lines).encode(errors="replace")
