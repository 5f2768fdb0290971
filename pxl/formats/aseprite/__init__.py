"""Aseprite's own files, read as its published specification (docs/ase-file-specs.md) describes them."""

from pxl.formats.aseprite.chunks import read_sprite
from pxl.formats.aseprite.compositor import Flattener
from pxl.formats.aseprite.model import Sprite
from pxl.formats.picture import Picture


def read_aseprite(data: bytes) -> Picture:
    sprite = read_sprite(data)
    flattener = Flattener(sprite)
    frames, evidence = zip(*map(flattener.flatten, range(len(sprite.frames))))
    origins, boxes = zip(*(_slices_at(sprite, index) for index in range(len(frames)))) if sprite.slices else ((), ())
    durations = [frame.duration for frame in sprite.frames] if len(frames) > 1 else []
    return Picture(frames, durations, tags=sprite.tags, origins=origins, boxes=boxes, evidence=evidence)


def _slices_at(sprite: Sprite, frame: int) -> tuple[tuple[int, int] | None, dict[str, tuple[int, int, int, int]]]:
    """The first pivot, and each slice's (x, y, width, height). A key holds until the next."""
    origin, boxes = None, {}
    for name, keys in sprite.slices.items():
        key = next((key for key in reversed(keys) if key.frame <= frame), None)
        if key and key.box[2] and key.box[3]:
            boxes[name] = key.box
            origin = origin or key.pivot
    return origin, boxes
