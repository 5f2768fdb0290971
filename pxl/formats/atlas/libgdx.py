"""libGDX's `.atlas` text, with the older field names, which old and new versions of `TextureAtlas` both read."""

import re
from collections.abc import Iterator

from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.model import Atlas, File, Placed, text_file
from pxl.formats.sheet_data.nine_patch import CONTENT_BOX

# The reader trims each line, and takes one with a colon for a field.
_UNWRITABLE = re.compile(r"[:\x00-\x1f]|^ | $|^$")


def libgdx_files(atlas: Atlas) -> Iterator[File]:
    """An animation is a run of regions with its name and an index each, as `findRegions` returns them."""
    regions: list[list[str]] = [[] for _ in atlas.pages]
    for name, placed in atlas.frames.items():
        regions[placed.page] += _region(name, placed, -1)
    for clip in atlas.playable:
        # A sprite of the same name would be taken for one more frame.
        title = f"{clip.name}.animation" if clip.name in atlas.frames else clip.name
        for index, name in enumerate(clip.frames):
            regions[atlas.frames[name].page] += _region(title, atlas.frames[name], index)
    lines = []
    for page, listed in zip(atlas.pages, regions):
        lines += ["", page.image, f"size: {page.size[0]},{page.size[1]}", "format: RGBA8888"]
        lines += ["filter: Nearest,Nearest", "repeat: none", *listed]
    yield text_file(f"{atlas.name}.atlas", lines[1:])


def _region(name: str, placed: Placed, index: int) -> list[str]:
    if _UNWRITABLE.search(name):
        advice = "use a name with no colon, control character or space at either end"
        raise PxlError(f"a libGDX atlas cannot hold the name {quoted(name)}", advice)
    fields = ["rotate: false", f"xy: {placed.x}, {placed.y}", f"size: {placed.width}, {placed.height}"]
    width, height = placed.sprite.size
    if borders := placed.sprite.borders:
        fields.append(f"split: {borders.left}, {borders.right}, {borders.top}, {borders.bottom}")
        if CONTENT_BOX in placed.sprite.boxes:
            x, y, across, down = placed.sprite.boxes[CONTENT_BOX]
            fields.append(f"pad: {x}, {width - x - across}, {y}, {height - y - down}")
    below = height - placed.top - placed.height  # It counts y from the bottom.
    fields += [f"orig: {width}, {height}", f"offset: {placed.left}, {below}", f"index: {index}"]
    return [name, *(f"  {field}" for field in fields)]
