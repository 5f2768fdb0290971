"""A canvas as a bundle stores it: the patch of each edit, and counts of pixels by colour and by role."""

import numpy as np

from pxl.color.pixels import packed
from pxl.geometry.mask import Mask
from pxl.replay.bundle.records import CENSUS_COLORS
from pxl.semantics.drawing import Pixels
from pxl.semantics.palette import Role

UNCHANGED = int.from_bytes(bytes([255, 0, 255, 0]), "little")  # No canvas holds it: its alpha is 0.


def patch_between(old: Pixels, new: Pixels) -> tuple[int, int, Pixels] | None:
    """Return the left, top and pixels of what changed between two pictures of one size, or None."""
    differs = packed(old) != packed(new)
    if not differs.any():
        return None
    box = Mask.of(differs).box
    pixels = np.array(new[box.slices])
    packed(pixels)[~differs[box.slices]] = UNCHANGED
    return box.left, box.top, pixels


def paint(canvas: Pixels, x: int, y: int, patch: Pixels) -> None:
    height, width = patch.shape[:2]
    colors = packed(patch)
    np.copyto(packed(canvas)[y : y + height, x : x + width], colors, where=colors != UNCHANGED)


def color_counts(pixels: Pixels) -> tuple[int, dict[str, int]]:
    """Return the number of visible pixels, and how many of them each of the commonest colours has."""
    visible = packed(pixels)[packed(pixels) != 0]
    colors, counts = np.unique(visible.byteswap(), return_counts=True)  # Swapped, a colour reads as 0xRRGGBBAA.
    commonest = np.argsort(-counts, kind="stable")[:CENSUS_COLORS]
    return len(visible), {f"#{colors[index]:08x}": int(counts[index]) for index in commonest}


def role_counts(pixels: Pixels) -> dict[str, int]:
    from pxl.analysis.analyzer import infer_roles
    from pxl.analysis.structure import MOST_COLORS

    if not pixels.any() or len(np.unique(packed(pixels))) > MOST_COLORS:
        return {}
    drawing = infer_roles([pixels], "census").drawings()[0]
    counts = {role.value: int(drawing.has_role(role).sum()) for role in Role}
    return {role: count for role, count in counts.items() if count}
