"""An atlas's data as JSON.

pxl's own JSON extends Pixelsrc's with durations, looping and tags. Phaser and PixiJS load the "hash" JSON of
Aseprite and TexturePacker.
"""

from collections.abc import Iterator
from typing import Any

from pxl.diagnostics import quoted
from pxl.formats.atlas.model import Atlas, Clip, File, Page, Placed, json_file
from pxl.formats.picture import Warn
from pxl.semantics.animation import DEFAULT_DURATION, Tag

_BOX_FIELDS = ("x", "y", "w", "h")


def generic_files(atlas: Atlas) -> Iterator[File]:
    """Yield pxl's own JSON for each page. An animation is listed on the page that has its first frame."""
    for page in atlas.pages:
        frames = {name: placed.rectangle | _metadata(placed) for name, placed in page.frames.items()}
        data: dict[str, Any] = {"image": page.image, "size": page.size, "frames": frames}
        clips_starting_here = [clip for clip in atlas.clips if clip.frames[0] in page.frames]
        if clips_starting_here:
            data["animations"] = {clip.name: _animation(clip) for clip in clips_starting_here}
        yield json_file(f"{page.name}.json", data)


def _metadata(placed: Placed) -> dict[str, Any]:
    """Return the optional fields that a sprite has. Its origin and boxes are measured in the untrimmed sprite."""
    sprite = placed.sprite
    data = {
        "origin": sprite.origin,
        "boxes": {name: dict(zip(_BOX_FIELDS, box)) for name, box in sprite.boxes.items()},
        "borders": sprite.borders._asdict() if sprite.borders else None,
        "events": sprite.events,
        "source": dict(zip(_BOX_FIELDS, (placed.left, placed.top, *sprite.size))) if placed.is_trimmed else None,
    }
    return {key: value for key, value in data.items() if value}


def _animation(clip: Clip) -> dict[str, Any]:
    fps = max(1, 1000 * len(clip.frames) // sum(clip.durations))
    data = {"frames": clip.frames, "fps": fps, "durations": clip.durations, "loop": clip.loop}
    if clip.repeat > 1 and not clip.loop:
        data["repeat"] = clip.repeat
    if clip.tags:
        data["tags"] = {name: _tag(tag) for name, tag in clip.tags.items()}
    return data


def _tag(tag: Tag) -> dict[str, Any]:
    direction = None if tag.direction == "forward" else tag.direction
    data = {"from": tag.start, "to": tag.end, "loop": tag.loop, "fps": tag.fps, "direction": direction}
    data["repeat"] = tag.repeat
    return {key: value for key, value in data.items() if value is not None}


def aseprite_files(atlas: Atlas, warn: Warn) -> Iterator[File]:
    """Yield Aseprite's JSON for each page. Animation frames come first, under the keys "0", "1"... that Phaser uses."""
    origin = _default_origin(atlas, x=0.5, y=0.5)  # Phaser's own default is the centre.
    for page in atlas.pages:
        frames: dict[str, Any] = {}
        tags = []
        animations = {}
        for clip in _clips_on(page, atlas, "Aseprite JSON", warn):
            keys = range(len(frames), len(frames) + len(clip.frames))
            for key, name, duration in zip(keys, clip.frames, clip.durations):
                frames[str(key)] = _frame(page.frames[name], origin, duration)
            tag = {"name": clip.name, "from": keys[0], "to": keys[-1], "direction": "forward"}
            tags.append(tag if clip.loop else tag | {"repeat": "1"})
            animations[clip.name] = list(map(str, keys))
        # Every sprite is also listed under its own name.
        frames |= {f"{name}.png": _frame(placed, origin, DEFAULT_DURATION) for name, placed in page.frames.items()}
        meta = _meta(page) | {"frameTags": tags}
        yield json_file(f"{page.name}.json", {"frames": frames, "animations": animations, "meta": meta})


def pixi_files(atlas: Atlas, warn: Warn) -> Iterator[File]:
    """Yield PixiJS's JSON for each page. Keys begin with the atlas's name, as PixiJS caches all frames together."""
    origin = _default_origin(atlas, x=0, y=0)  # PixiJS's own default is the top left corner.
    for page in atlas.pages:
        clips = list(_clips_on(page, atlas, "PixiJS JSON", warn))
        meta = _meta(page)
        if page is atlas.pages[0] and len(atlas.pages) > 1:  # PixiJS loads the later pages that the first one lists.
            meta["related_multi_packs"] = [f"{later_page.name}.json" for later_page in atlas.pages[1:]]
        data = {
            "frames": {f"{atlas.name}/{name}": _frame(placed, origin) for name, placed in page.frames.items()},
            "animations": {clip.name: [f"{atlas.name}/{name}" for name in clip.frames] for clip in clips},
            "timing": {clip.name: {"durations": clip.durations, "loop": clip.loop} for clip in clips},
            "meta": meta,
        }
        yield json_file(f"{page.name}.json", data)


def _default_origin(atlas: Atlas, x: float, y: float) -> dict[str, float] | None:
    """Return the origin for frames that have none, or None if no frame has one. `x` and `y` run from 0 to 1.

    Phaser and PixiJS call it the anchor, and keep it until a frame sets another. So if any frame has one, all need one.
    """
    has_origins = any(placed.sprite.origin for placed in atlas.frames.values())
    return {"x": x, "y": y} if has_origins else None


def _clips_on(page: Page, atlas: Atlas, format_name: str, warn: Warn) -> Iterator[Clip]:
    """Yield the clips that lie wholly on this page. Warn of each that only begins on it."""
    for clip in atlas.playable:
        if all(name in page.frames for name in clip.frames):
            yield clip
        elif clip.frames[0] in page.frames:
            warn(f"animation {quoted(clip.name)} spans pages of {quoted(atlas.name)}, so {format_name} omits it")


def _meta(page: Page) -> dict[str, Any]:
    size = {"w": page.size[0], "h": page.size[1]}
    return {"app": "pxl", "version": "1.0", "image": page.image, "format": "RGBA8888", "size": size, "scale": "1"}


def _frame(placed: Placed, anchor: dict[str, float] | None, duration: int | None = None) -> dict[str, Any]:
    sprite = placed.sprite
    width, height = sprite.size
    frame: dict[str, Any] = {
        "frame": placed.rectangle,
        "rotated": False,
        "trimmed": placed.is_trimmed,
        "spriteSourceSize": placed.rectangle | {"x": placed.left, "y": placed.top},
        "sourceSize": {"w": width, "h": height},
    }
    if duration:
        frame["duration"] = duration
    if sprite.origin:
        anchor = {"x": sprite.origin[0] / width, "y": sprite.origin[1] / height}
    if anchor:
        frame["anchor"] = anchor
    if sprite.events:
        frame["events"] = sprite.events
    if sprite.borders:
        left, right, top, bottom = sprite.borders
        frame["borders"] = sprite.borders._asdict()  # PixiJS reads the borders, and Phaser the rectangle inside them.
        frame["scale9Borders"] = {"x": left, "y": top, "w": width - left - right, "h": height - top - bottom}
    return frame
