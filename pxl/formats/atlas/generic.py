"""pxl's own JSON, which extends Pixelsrc's with durations, looping and tags."""

from collections.abc import Iterator
from typing import Any

from pxl.formats.atlas.model import Atlas, Clip, File, Placed, json_file
from pxl.semantics.animation import Tag


def generic_files(atlas: Atlas) -> Iterator[File]:
    """An animation is listed on the page that has its first frame."""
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
