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
    boxes, box = [other.figure.box for other in frame.others], frame.figure.box
    if len(boxes) < _FEWEST_OTHERS or len({other.bottom for other in boxes}) > 1 or not frame.area:
        return
    drop = box.bottom - boxes[0].bottom
    if not drop or frame.size != frame.others[0].size:
        return
    # Moved back, the head must be where the others have theirs. Feet that merely reach down or tuck up are a pose.
    tops = [other.top for other in boxes]
    if not min(tops) <= box.top - drop <= max(tops):
        return
    is_same_pose = any(other.figure.moved(0, drop) == frame.figure for other in frame.others)
    if is_same_pose or (drop > 0 and box.top > max(tops)) or (abs(drop) > 1 and min(tops) == max(tops)):
        feet = frame.figure.clipped(Box(box.left, box.bottom - 1, box.right, box.bottom))
        by = counted(abs(drop), "pixel")
        message = f"this frame stands {by} {'below' if drop > 0 else 'above'} the ground line of the others"
        yield frame.finding("off_ground", feet, message, f"move it {'up' if drop > 0 else 'down'} by {by}")
