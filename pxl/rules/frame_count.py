from collections.abc import Iterator

from pxl.diagnostics import Finding, counted
from pxl.rules.artwork import Artwork, Requirements
from pxl.rules.registry import rule


@rule("artwork")
def frame_count(image: Artwork, required: Requirements) -> Iterator[Finding]:
    """An animation has more or fewer frames than the project asks for.

    In `[artwork]`, `frames = 4` gives the number. It counts the frames of an animated file, the filled
    cells of a sheet that has a `grid`, or else the numbered files that an image is one of.
    """
    if required.frames and image.frame_count != required.frames:
        message = f"this animation has {counted(image.frame_count, 'frame')}, and must have {required.frames:,}"
        verb = "add" if image.frame_count < required.frames else "remove"
        advice = f"{verb} {counted(abs(required.frames - image.frame_count), 'frame')}"
        yield Finding("frame_count", image.first_frame, message, advice, about=(image.frame_count,))
