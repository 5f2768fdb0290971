"""Counting a canvas's pixels by colour and by role."""

import numpy as np

from pxl.color.pixels import packed
from pxl.replay.bundle.records import CENSUS_COLORS
from pxl.semantics.drawing import Pixels
from pxl.semantics.palette import Role


def color_counts(pixels: Pixels) -> tuple[int, dict[str, int]]:
    """The visible pixels, and how many each of the commonest colours has."""
    visible = packed(pixels)[packed(pixels) != 0]
    colors, counts = np.unique(visible.byteswap(), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:CENSUS_COLORS]
    return len(visible), {f"#{colors[index]:08x}": int(counts[index]) for index in commonest}


def role_counts(pixels: Pixels) -> dict[str, int]:
    from pxl.analysis.analyzer import infer_roles
    from pxl.analysis.structure import MOST_COLORS

    if not pixels.any() or len(np.unique(packed(pixels))) > MOST_COLORS:
        return {}
    drawing = infer_roles([pixels], "census").drawings()[0]
    return {role.value: count for role in Role if (count := int(drawing.has_role(role).sum()))}
