"""An atlas's data as JSON.

pxl's own extends Pixelsrc's with durations, looping and tags. Phaser and PixiJS load the "hash" JSON of Aseprite and
TexturePacker.
"""

from collections.abc import Iterator
from typing import Any

from pxl.diagnostics import quoted
from pxl.formats.atlas.model import Atlas, Clip, File, Page, Placed, json_file
from pxl.formats.picture import Warn
from pxl.semantics.animation import DEFAULT_DURATION, Tag


def generic_files(atlas: Atlas) -> Iterator[File]:
    """pxl's own JSON. An animation is listed on the page that has its first frame."""
    for page in atlas.pages:
        frames = {name: placed.rectangle | _metadata(placed) for name, placed in page.frames.items()}
        data: dict[str, Any] = {"image": page.image, "size": page.size, "frames": frames}
        if clips := {clip.name: _animation(clip) for clip in atlas.clips if clip.frames[0] in page.frames}:
            data["animations"] = clips
        yield json_file(f"{page.name}.json", data)


def _metadata(placed: Placed) -> dict[str, Any]:
    """The origin and the boxes are measured in the whole sprite, trimmed or not."""
    sprite = placed.sprite
    data = {
        "origin": sprite.origin,
        "boxes": {name: dict(zip("xywh", box)) for name, box in sprite.boxes.items()},
        "borders": sprite.borders and sprite.borders._asdict(),
        "events": sprite.events,
        "source": placed.is_trimmed and dict(zip("xywh", (placed.left, placed.top, *sprite.size))),
    }
    return {key: value for key, value in data.items() if value}


def _animation(clip: Clip) -> dict[str, Any]:
    fps = max(1, 1000 * len(clip.frames) // sum(clip.durations))
    data = {"frames": clip.frames, "fps": fps, "durations": clip.durations, "loop": clip.loop}
    if clip.repeat > 1 and not clip.loop:
        data["repeat"] = clip.repeat
    return data | ({"tags": {name: _tag(tag) for name, tag in clip.tags.items()}} if clip.tags else {})


def _tag(tag: Tag) -> dict[str, Any]:
    direction = None if tag.direction == "forward" else tag.direction
    data = {"from": tag.start, "to": tag.end, "loop": tag.loop, "fps": tag.fps, "direction": direction}
    data["repeat"] = tag.repeat
    return {key: value for key, value in data.items() if value is not None}


def aseprite_files(atlas: Atlas, warn: Warn) -> Iterator[File]:
    """Phaser finds the frames of a tag under the keys "0", "1" and so on, so those come ahead of the named sprites."""
    anchor = _default_anchor(atlas, 0.5)
    for page in atlas.pages:
        frames: dict[str, Any] = {}
        tags, animations = [], {}
        for clip in _clips_on(page, atlas, "Aseprite JSON", warn):
            keys = range(len(frames), len(frames) + len(clip.frames))
            for key, name, duration in zip(keys, clip.frames, clip.durations):
                frames[str(key)] = _frame(page.frames[name], anchor, duration)
            tag = {"name": clip.name, "from": keys[0], "to": keys[-1], "direction": "forward"}
            tags.append(tag if clip.loop else tag | {"repeat": "1"})
            animations[clip.name] = list(map(str, keys))
        frames |= {f"{name}.png": _frame(placed, anchor, DEFAULT_DURATION) for name, placed in page.frames.items()}
        meta = _meta(page) | {"frameTags": tags}
        yield json_file(f"{page.name}.json", {"frames": frames, "animations": animations, "meta": meta})


def pixi_files(atlas: Atlas, warn: Warn) -> Iterator[File]:
    """PixiJS keeps the frames of all atlases in one cache, so each key begins with the atlas's name."""
    anchor = _default_anchor(atlas, 0)
    for page in atlas.pages:
        clips = list(_clips_on(page, atlas, "PixiJS JSON", warn))
        others = [f"{other.name}.json" for other in atlas.pages[1:]] if page is atlas.pages[0] else []
        data = {
            "frames": {f"{atlas.name}/{name}": _frame(placed, anchor) for name, placed in page.frames.items()},
            "animations": {clip.name: [f"{atlas.name}/{name}" for name in clip.frames] for clip in clips},
            "timing": {clip.name: {"durations": clip.durations, "loop": clip.loop} for clip in clips},
            "meta": _meta(page) | ({"related_multi_packs": others} if others else {}),
        }
        yield json_file(f"{page.name}.json", data)


def _default_anchor(atlas: Atlas, share: float) -> dict[str, float] | None:
    """Both engines keep the last anchor until a frame brings another. So if one frame has an anchor, all need one.

    `share` is the engine's own default, which leaves a frame with no origin where it would be in any other atlas.
    """
    has_origins = any(placed.sprite.origin for placed in atlas.frames.values())
    return {"x": share, "y": share} if has_origins else None


def _clips_on(page: Page, atlas: Atlas, title: str, warn: Warn) -> Iterator[Clip]:
    for clip in atlas.playable:
        if all(name in page.frames for name in clip.frames):
            yield clip
        elif clip.frames[0] in page.frames:
            warn(f"animation {quoted(clip.name)} spans pages of {quoted(atlas.name)}, so {title} omits it")


def _meta(page: Page) -> dict[str, Any]:
    size = dict(zip("wh", page.size))
    return {"app": "pxl", "version": "1.0", "image": page.image, "format": "RGBA8888", "size": size, "scale": "1"}


def _frame(placed: Placed, anchor: dict[str, float] | None, duration: int | None = None) -> dict[str, Any]:
    sprite, (width, height) = placed.sprite, placed.sprite.size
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
        frame["borders"] = sprite.borders._asdict()  # For PixiJS. Phaser takes the rectangle inside them.
        frame["scale9Borders"] = {"x": left, "y": top, "w": width - left - right, "h": height - top - bottom}
    return frame
