from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule


@rule("frames", recommended=True)
def blank_frame(frame: Bitmap) -> Iterator[Finding]:
    """A frame is empty, and those round it show the figure.

    The usual cause is a layer that was hidden during the export. An effect that dwindles to nothing is left alone.

    Example:
        { type: "sprite", name: "a", palette: "@1bit", legend: { o: "black" }, map: ["oo", "oo"] }
        { type: "sprite", name: "b", palette: "@1bit", legend: { o: "black" }, map: ["..", ".."] }
        { type: "animation", name: "idle", frames: ["a", "b", "a"] }
    """
    areas = [other.area for other in frame.other_frames]
    others_have_similar_areas = min(areas) > max(areas) / 2
    if frame.area == 0 and others_have_similar_areas:
        missing = frame.other_frames[0].figure.clipped(frame.canvas)
        yield frame.finding("blank_frame", missing, "this frame is blank", "export it again, with its layers showing")
