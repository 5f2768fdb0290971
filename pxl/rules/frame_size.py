from collections.abc import Iterator

from pxl.diagnostics import Finding
from pxl.geometry.mask import Mask
from pxl.rules.bitmap import Bitmap
from pxl.rules.registry import rule


@rule("frames", recommended=True, note=True)
def frame_size(frame: Bitmap) -> Iterator[Finding]:
    """A frame's canvas is of another size than all those round it.

    The figure will jump when the frame is shown. Frames that are each trimmed to their figure are left alone.

    Example:
        { type: "sprite", name: "a", palette: "@1bit", legend: { o: "black" }, map: ["oo.", "oo."] }
        { type: "sprite", name: "b", palette: "@1bit", legend: { o: "black" }, map: ["oo..", "oo.."] }
        { type: "animation", name: "idle", frames: ["a", "b", "a"] }
    """
    sizes = {other.size for other in frame.other_frames}
    is_trimmed = all(bitmap.figure.box == bitmap.canvas for bitmap in (frame, *frame.other_frames))
    if len(sizes) > 1 or frame.size in sizes or is_trimmed:
        return
    usual = frame.other_frames[0]
    usual_size = "{}x{}".format(*usual.size)
    extra = Mask.filled(frame.canvas) - Mask.filled(usual.canvas)
    width, height = frame.size
    message = f"this frame is {width}x{height}, and the others are {usual_size}"
    yield frame.finding("frame_size", extra, message, f"set its canvas to {usual_size}", about=frame.size)
