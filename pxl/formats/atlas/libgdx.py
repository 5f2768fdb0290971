"""libGDX's `.atlas` text, with the older field names, which old and new versions of `TextureAtlas` both read."""

import re
from collections.abc import Iterator

from pxl.diagnostics import PxlError, quoted
from pxl.formats.atlas.model import Atlas, File, Placed, text_file
from pxl.formats.sheet_data.nine_patch import CONTENT_BOX

# libGDX trims each line, and reads any line with a colon as a field.
_UNWRITABLE = re.compile(r"[:\x00-\x1f]|^ | $|^$")


def libgdx_files(atlas: Atlas) -> Iterator[File]:
    """Yield the .atlas file. An animation becomes regions that share its name and are numbered, for `findRegions`."""
    regions: list[list[str]] = [[] for _ in atlas.pages]
    for name, placed in atlas.frames.items():
        regions[placed.page] += _region(name, placed, index=-1)  # The index -1 marks a sprite that stands alone.
    for clip in atlas.playable:
        # If a sprite has the clip's name, the clip is renamed, or libGDX would take the sprite for one of its frames.
        region_name = f"{clip.name}.animation" if clip.name in atlas.frames else clip.name
        for index, name in enumerate(clip.frames):
            placed = atlas.frames[name]
            regions[placed.page] += _region(region_name, placed, index)
    lines = []
    for page, region_lines in zip(atlas.pages, regions):
        lines += ["", page.image, f"size: {page.size[0]},{page.size[1]}", "format: RGBA8888"]
        lines += ["filter: Nearest,Nearest", "repeat: none", *region_lines]
    yield text_file(f"{atlas.name}.atlas", lines[1:])  # The blank line before the first page is left out.


def _region(name: str, placed: Placed, index: int) -> list[str]:
    if _UNWRITABLE.search(name):
        advice = "use a name with no colon, control character or space at either end"
        raise PxlError(f"a libGDX atlas cannot hold the name {quoted(name)}", advice)
    fields = ["rotate: false", f"xy: {placed.x}, {placed.y}", f"size: {placed.width}, {placed.height}"]
    width, height = placed.sprite.size
    if borders := placed.sprite.borders:
        fields.append(f"split: {borders.left}, {borders.right}, {borders.top}, {borders.bottom}")
        if CONTENT_BOX in placed.sprite.boxes:
            left, top, content_width, content_height = placed.sprite.boxes[CONTENT_BOX]
            right, bottom = width - left - content_width, height - top - content_height
            fields.append(f"pad: {left}, {right}, {top}, {bottom}")
    below = height - placed.top - placed.height  # libGDX counts y from the bottom.
    fields += [f"orig: {width}, {height}", f"offset: {placed.left}, {below}", f"index: {index}"]
    return [name, *(f"  {field}" for field in fields)]
