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
    drawn_from: str | None = None  # Of a frame that is none of its file's sprites: the one that it was made from.
    borders: Borders | None = None
    credit: Mapping[str, str] = {}
    pixel_ratio: tuple[int, int] = (1, 1)
    companions: Mapping[str, Pixels] = {}  # Pictures of its size, such as a normal map, each for pages of its own.
    events: Sequence[str] = ()  # What the game should do when this frame shows.

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def pivot(self) -> tuple[float, float]:
        """Its origin, or else its centre, from the top left."""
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
        """Itself, then each tag, as clips that play forward once or for ever: engines have no tags and no counts."""
        if self.loop or self.repeat == 1:
            yield self
        else:
            yield self._played(self.name, Tag(0, len(self.frames) - 1, repeat=self.repeat))
        for name, tag in self.tags.items():
            if tag.start <= (end := min(tag.end, len(self.frames) - 1)):
                yield self._played(f"{self.name}.{name}", tag._replace(end=end))

    def _played(self, name: str, tag: Tag) -> "Clip":
        run, turns = list(range(tag.start, tag.end + 1)), tag.direction.startswith("pingpong")
        if tag.direction.endswith("reverse"):
            run.reverse()
        loop = _is_too_long(tag) if tag.repeat else self.loop if tag.loop is None else tag.loop
        order = run.copy()
        if loop:
            order += run[-2:0:-1] if turns else []
        else:
            for _ in range((tag.repeat or 1 + turns) - 1):
                run = run[::-1] if turns else run
                order += run[1:] if turns else run  # The frame at a turn shows once.
        durations = [max(1, round(1000 / tag.fps)) if tag.fps else self.durations[index] for index in order]
        return Clip(name, [self.frames[index] for index in order], durations, loop)


def _is_too_long(tag: Tag) -> bool:
    return (tag.repeat or 1) > 1 and (tag.repeat or 1) * (tag.end + 1 - tag.start) > limits.FRAMES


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
        """With the credit of every sprite, and their pixel ratio if they agree."""
        credits: dict[str, dict[str, None]] = {}
        for placed in self.frames.values():
            for key, value in placed.sprite.credit.items():
                credits.setdefault(key, {})[value] = None
        text = {key: "\n".join(values) for key, values in credits.items()}
        ratio, *others = {placed.sprite.pixel_ratio for placed in self.frames.values()}
        return encode_png(self.pixels, Metadata(text=text, pixel_ratio=(1, 1) if others else ratio))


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
        return [one for clip in self.clips for one in clip.with_tagged()]

    def images(self) -> list[File]:
        return [(page.image, page.png) for page in self.pages]

    def companion_images(self, fills: Mapping[str, RGBA]) -> Iterator[File]:
        """A companion that has a colour in `fills` shows that wherever it would be clear."""
        for page in self.pages:
            for name, pixels in page.companions.items():
                filled = pixels.copy()
                filled[pixels[..., 3] == 0] = fills.get(name, TRANSPARENT)
                yield f"{page.name}.{name}.png", encode_png(filled)

    def losses(self) -> Iterator[str]:
        """What no export of it can hold."""
        if any(len({one.sprite.pixel_ratio for one in page.frames.values()}) > 1 for page in self.pages):
            yield f"the sprites of {quoted(self.name)} differ in their pixel ratio, so it is left out"
        for clip in self.clips:
            counted = {clip.name: Tag(0, len(clip.frames) - 1, repeat=clip.repeat), **clip.tags}
            for name in (name for name, tag in counted.items() if _is_too_long(tag)):
                yield f"{quoted(name)} repeats for more than {limits.FRAMES:,} frames, so it loops"


def json_file(name: str, data: Mapping[str, Any]) -> File:
    """One frame or animation to a line, so that a change reads well in a diff."""

    def value(item: Any) -> str:
        if isinstance(item, dict) and item and all(isinstance(inner, dict | list) for inner in item.values()):
            return "{\n" + ",\n".join(f"    {json.dumps(key)}: {json.dumps(item[key])}" for key in item) + "\n  }"
        if isinstance(item, list) and item and isinstance(item[0], dict):
            return "[\n" + ",\n".join(f"    {json.dumps(inner)}" for inner in item) + "\n  ]"
        return json.dumps(item)

    return text_file(name, ["{", ",\n".join(f"  {json.dumps(key)}: {value(data[key])}" for key in data), "}"])


def text_file(name: str, lines: Sequence[str]) -> File:
    return name, "".join(f"{line}\n" for line in lines).encode(errors="replace")
