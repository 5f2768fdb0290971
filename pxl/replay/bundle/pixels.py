"""A canvas as a bundle stores it: the patch of each edit, and counts of pixels by colour and by role."""

import numpy as np

from pxl.color.pixels import packed
from pxl.geometry.mask import Mask
from pxl.replay.bundle.records import CENSUS_COLORS
from pxl.semantics.drawing import Pixels
from pxl.semantics.palette import Role

# In a patch, this colour marks a pixel that stays as it is. No canvas holds it, as it is magenta with alpha 0.
UNCHANGED_MARKER = int.from_bytes(bytes([255, 0, 255, 0]), "little")


def patch_between(old: Pixels, new: Pixels) -> tuple[int, int, Pixels] | None:
    """Return the left, top and pixels of what changed between two pictures of one size, or None."""
    differs = packed(old) != packed(new)
    if not differs.any():
        return None
    box = Mask.of(differs).box
    pixels = np.array(new[box.slices])
    is_unchanged = ~differs[box.slices]
    packed(pixels)[is_unchanged] = UNCHANGED_MARKER  # `packed` gives a view, so this changes `pixels`.
    return box.left, box.top, pixels


def paint(canvas: Pixels, x: int, y: int, patch: Pixels) -> None:
    height, width = patch.shape[:2]
    colors = packed(patch)
    covered_view = packed(canvas)[y : y + height, x : x + width]
    np.copyto(covered_view, colors, where=colors != UNCHANGED_MARKER)


def color_counts(pixels: Pixels) -> tuple[int, dict[str, int]]:
    """Return the number of visible pixels, and how many of them each of the commonest colours has."""
    visible = packed(pixels)[packed(pixels) != 0]
    colors, counts = np.unique(visible.byteswap(), return_counts=True)  # Swapped, a colour reads as 0xRRGGBBAA.
    commonest = np.argsort(-counts, kind="stable")[:CENSUS_COLORS]
    return len(visible), {f"#{colors[index]:08x}": int(counts[index]) for index in commonest}


def role_counts(pixels: Pixels) -> dict[str, int]:
    """Return how many pixels have each role. A blank picture, or one of too many colours, gives no counts."""
    from pxl.analysis.analyzer import infer_roles
    from pxl.analysis.structure import MOST_COLORS

    if not pixels.any() or len(np.unique(packed(pixels))) > MOST_COLORS:
        return {}
    drawing = infer_roles([pixels], "census").drawings()[0]
    counts = {role.value: int(drawing.has_role(role).sum()) for role in Role}
    return {role: count for role, count in counts.items() if count}
