from collections.abc import Iterator

import numpy as np

from pxl.color.oklab import distances
from pxl.color.pixels import channels, unpacked
from pxl.color.rgba import to_hex
from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_MOST_NEW_COLORS = 2
_LIKE_ANOTHER = 0.04  # In OKLab, where black to white is 1.


@rule("frames", recommended=True, note=True)
def frame_color(frame: Bitmap) -> Iterator[Finding]:
    """A frame has a colour of its own, where the frames round it all share theirs.

    It will flicker. The colour is on a pixel or two, or else is much like one that it replaces. A flash,
    or a prop that one frame brings in, is left alone.

    Example:
        { type: "palette", name: "p", colors: { fur: "#a63", slip: "#0c0" } }
        { type: "sprite", name: "a", palette: "p", legend: { f: "fur" }, map: ["fff", "fff"] }
        { type: "sprite", name: "b", palette: "p", legend: { f: "fur", x: "slip" }, map: ["fff", "ffx"] }
        { type: "animation", name: "idle", frames: ["a", "b", "a"] }
    """
    colors, counts = frame.histogram
    all_others = np.array([color for other in frame.other_frames for color in other.color_counts], np.uint32)
    usual_colors, frames_per_color = np.unique(all_others, return_counts=True)
    new_indexes = np.flatnonzero(~np.isin(colors, usual_colors))
    others_vary_too = (frames_per_color == 1).any()  # Another frame has a colour of its own too.
    if len(new_indexes) > _MOST_NEW_COLORS or others_vary_too:
        return
    for index in new_indexes:
        color = unpacked(colors[index])
        distance_to_usual = distances(color, channels(usual_colors)).ravel()
        if counts[index] <= frame.max_slips or distance_to_usual.min() < _LIKE_ANOTHER:
            where = Mask.of(frame.colors == colors[index])
            nearest = unpacked(usual_colors[distance_to_usual.argmin()])
            message = f"{to_hex(color)} is in this frame alone: {frame.describe(where)}"
            advice = f"paint it {to_hex(nearest)}, the nearest colour of the other frames"
            yield frame.finding("frame_color", where, message, advice)
