"""The "hash" JSON of Aseprite and TexturePacker, as Phaser and PixiJS load it."""

from collections.abc import Iterator
from typing import Any

from pxl.diagnostics import quoted
from pxl.formats.atlas.model import Atlas, Clip, File, Page, Placed, json_file
from pxl.formats.picture import Warn
from pxl.semantics.animation import DEFAULT_DURATION


def aseprite_files(atlas: Atlas, warn: Warn) -> Iterator[File]:
    """Phaser finds the frames of a tag under the keys "0", "1" and so on, so those come ahead of the named sprites."""
    for page in atlas.pages:
        frames: dict[str, Any] = {}
        tags, animations = [], {}
        for clip in _clips_on(page, atlas, "Aseprite JSON", warn):
            keys = range(len(frames), len(frames) + len(clip.frames))
            for key, name, duration in zip(keys, clip.frames, clip.durations):
                frames[str(key)] = _frame(page.frames[name], duration)
            tag = {"name": clip.name, "from": keys[0], "to": keys[-1], "direction": "forward"}
            tags.append(tag if clip.loop else tag | {"repeat": "1"})
            animations[clip.name] = list(map(str, keys))
        frames |= {f"{name}.png": _frame(placed, DEFAULT_DURATION) for name, placed in page.frames.items()}
        meta = _meta(page) | {"frameTags": tags}
        yield json_file(f"{page.name}.json", {"frames": frames, "animations": animations, "meta": meta})


def pixi_files(atlas: Atlas, warn: Warn) -> Iterator[File]:
    """PixiJS keeps the frames of all atlases in one cache, so each key begins with the atlas's name."""
    for page in atlas.pages:
        clips = list(_clips_on(page, atlas, "PixiJS JSON", warn))
        others = [f"{other.name}.json" for other in atlas.pages[1:]] if page is atlas.pages[0] else []
        data = {
            "frames": {f"{atlas.name}/{name}": _frame(placed) for name, placed in page.frames.items()},
            "animations": {clip.name: [f"{atlas.name}/{name}" for name in clip.frames] for clip in clips},
            "timing": {clip.name: {"durations": clip.durations, "loop": clip.loop} for clip in clips},
            "meta": _meta(page) | ({"related_multi_packs": others} if others else {}),
        }
        yield json_file(f"{page.name}.json", data)


def _clips_on(page: Page, atlas: Atlas, title: str, warn: Warn) -> Iterator[Clip]:
    for clip in atlas.playable:
        if all(name in page.frames for name in clip.frames):
            yield clip
        elif clip.frames[0] in page.frames:
            warn(f"animation {quoted(clip.name)} spans pages of {quoted(atlas.name)}, so {title} omits it")


def _meta(page: Page) -> dict[str, Any]:
    size = dict(zip("wh", page.size))
    return {"app": "pxl", "version": "1.0", "image": page.image, "format": "RGBA8888", "size": size, "scale": "1"}


def _frame(placed: Placed, duration: int | None = None) -> dict[str, Any]:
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
        frame["anchor"] = {"x": sprite.origin[0] / width, "y": sprite.origin[1] / height}
    if sprite.borders:
        left, right, top, bottom = sprite.borders
        frame["borders"] = sprite.borders._asdict()  # For PixiJS. Phaser takes the rectangle inside them.
        frame["scale9Borders"] = {"x": left, "y": top, "w": width - left - right, "h": height - top - bottom}
    return frame
