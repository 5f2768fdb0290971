from collections.abc import Iterator

from pxl.diagnostics import Finding, counted
from pxl.geometry.mask import Box
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule

_FEWEST_OTHERS = 3


@rule("frames", recommended=True, note=True)
def off_ground(frame: Bitmap) -> Iterator[Finding]:
    """A frame lies above or below the ground line on which all those round it stand.

    The whole figure was nudged. A leap, in which the figure also changes its pose, is left alone.

    Example:
        { type: "sprite", name: "a", palette: "@1bit", legend: { o: "black" }, map: [".", "o", "o", "o"] }
        { type: "sprite", name: "b", palette: "@1bit", legend: { o: "black" }, map: ["o", "o", "o", "."] }
        { type: "animation", name: "idle", frames: ["a", "b", "a", "a"] }
    """
    box = frame.figure.box
    bottoms = {other.figure.box.bottom for other in frame.other_frames}
    if len(frame.other_frames) < _FEWEST_OTHERS or len(bottoms) > 1 or not frame.area:
        return
    [ground_line] = bottoms
    drop = box.bottom - ground_line  # It is negative if the frame lies above the line.
    if not drop or frame.size != frame.other_frames[0].size:
        return
    # The head must have moved with the feet. Feet that only reach down or tuck up are a pose.
    tops = {other.figure.box.top for other in frame.other_frames}
    top_if_put_back = box.top - drop
    if top_if_put_back < min(tops) or top_if_put_back > max(tops):
        return
    is_same_pose = any(other.figure.moved(0, drop) == frame.figure for other in frame.other_frames)
    has_sunk = drop > 0 and box.top > max(tops)
    is_only_one_to_move = abs(drop) > 1 and len(tops) == 1
    if is_same_pose or has_sunk or is_only_one_to_move:
        feet = frame.figure.clipped(Box(box.left, box.bottom - 1, box.right, box.bottom))
        distance = counted(abs(drop), "pixel")
        message = f"this frame stands {distance} {'below' if drop > 0 else 'above'} the ground line of the others"
        yield frame.finding("off_ground", feet, message, f"move it {'up' if drop > 0 else 'down'} by {distance}")
