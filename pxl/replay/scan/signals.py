"""Signals that order a person's review of an archive. None is a verdict.

The first seven are those of Pixie Engine's archive, by its names and rules. The last three are ours.
"""

from collections.abc import Iterator
from typing import NamedTuple

from pxl.color.pixels import Size
from pxl.replay.origins import Origins
from pxl.replay.pixie.v0 import Strokes
from pxl.replay.pixie.v1 import History

SEVERITIES = {
    "empty": 2,
    "no-edits": 1,
    "single-stroke": 1,
    "single-op": 1,
    "single-resize-upload": 1,
    "large-canvas": 1,
    "no-replay": 1,
    "blank-result": 2,
    "large-start": 1,
    "mostly-pasted": 1,
}
DISCLAIMER = "Signals only order a person's review. None is a verdict, and nothing is removed."
FIRST_ID_WITH_REPLAY = 110_000
_LARGE_SIDE = 256


class Signal(NamedTuple):
    name: str
    reason: str


def of_structure(pixie: Strokes | History) -> Iterator[Signal]:
    if isinstance(pixie, Strokes):
        if len(pixie) == 0:
            yield Signal("empty", "it has no strokes; it may be blank, or an unchanged copy of its parent")
        elif len(pixie) == 1:
            yield Signal("single-stroke", "it has one stroke")
        return
    if len(pixie) == 0:
        yield Signal("no-edits", "it has no ops; a sprite may have been loaded and saved again")
    elif len(pixie) == 1:
        yield Signal("single-op", "it has one op")
    resizes = [(number, entry.commands[0]) for number, entry in enumerate(pixie.entries, 1) if entry.name == "Resize"]
    if resizes and len(pixie) == 1:
        how = "with an image, as opening a file gives" if resizes[0][1].image else "without an image, so not an upload"
        yield Signal("single-resize-upload", f"its only op is a resize {how}")
    for number, (_, size, _, _) in resizes:
        if size and max(size) > _LARGE_SIDE:
            yield Signal("large-canvas", f"op {number} resizes it to {size[0]}x{size[1]}")
            break


def of_start(size: Size) -> Iterator[Signal]:
    if max(size) > _LARGE_SIDE:
        yield Signal("large-start", f"it starts at {size[0]}x{size[1]}")


def of_pixels(origins: Origins) -> Iterator[Signal]:
    if not origins.visible:
        yield Signal("blank-result", "the last canvas is empty")
    elif 10 * origins.pasted >= 9 * origins.visible:
        share = origins.pasted / origins.visible
        yield Signal("mostly-pasted", f"{share:.0%} of its pixels came from op {origins.paste_op}, in several colours")


def of_absence(sprite_id: int) -> Iterator[Signal]:
    if sprite_id >= FIRST_ID_WITH_REPLAY:
        yield Signal("no-replay", "the server has no replay, though sprites with such ids usually have one")
