"""A replay to a still picture or a timelapse on disk."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.diagnostics import Finding
from pxl.formats import video
from pxl.formats.files import about, replacing
from pxl.formats.images import write_animation
from pxl.formats.png import encode_png, enlarged
from pxl.formats.stamp import Stamp, with_stamp
from pxl.geometry.mask import Mask
from pxl.replay.canvas import canvas_at, canvases, refitted
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.semantics.drawing import Pixels

LONGEST_UNASKED = 30  # Seconds.
RENDER_SUFFIXES = (".png", ".gif", ".apng", ".webp", ".mp4")


def schedule(ops: int, fps: int, seconds: float | None) -> Counter[int]:
    """For how many frames to show the canvas after each op. The finished picture stays for up to a second.

    >>> dict(schedule(2, 4, None)), dict(schedule(100, 4, 1))
    ({0: 1, 1: 1, 2: 4}, {0: 1, 33: 1, 66: 1, 100: 1})
    """
    if seconds is None:
        moving, held = min(ops, (LONGEST_UNASKED - 1) * fps), fps
    else:
        total = max(1, round(seconds * fps))
        held = max(1, min(fps, total // 4))
        moving = total - held
    if moving + held > limits.FRAMES:
        message = f"this timelapse would have {moving + held:,} frames; the limit is {limits.FRAMES:,}"
        raise limits.exceeded(message, "use a lower --fps or fewer --seconds")
    shown = Counter(frame * ops // moving for frame in range(moving))
    shown[ops] += held
    return shown


class Timelapse(NamedTuple):
    replay: Replay
    shown: Counter[int]
    size: Size

    @classmethod
    def of(cls, replay: Replay, at: int | None, fps: int, seconds: float | None) -> "Timelapse":
        """Its size holds the last canvas and all that is drawn on the way, but not a blank canvas that was left."""
        end = replay.position(at)
        shown, width, height = schedule(end, fps, seconds), 1, 1
        for number, pixels in canvases(replay, end):
            if number in shown and (pixels.shape[1] > width or pixels.shape[0] > height):
                right, bottom = size_of(pixels) if number == end else Mask.of(pixels[..., 3] > 0).box[2:]
                width, height = max(width, right), max(height, bottom)
        return cls(replay, shown, (width, height))

    def pictures(self) -> Iterator[tuple[Pixels, int]]:
        """Each with the number of frames that it stays for."""
        for number, pixels in canvases(self.replay, max(self.shown)):
            if number in self.shown:
                yield refitted(pixels, *self.size), self.shown[number]


class RenderOptions(NamedTuple):
    at: int | None
    scale: int | None
    fps: int
    seconds: float | None
    crf: int
    preset: str


class Rendered(NamedTuple):
    size: Size
    frames: int
    warnings: list[Finding]


def render_replay(replay: Replay, path: Path, options: RenderOptions) -> Rendered:
    suffix = path.suffix.lower()
    with about(replay.name):
        if suffix == ".png":
            pixels = enlarged(canvas_at(replay, options.at), options.scale or 1)
            with replacing(path) as file:
                file.write(with_stamp(encode_png(pixels), Stamp("art")))
            return Rendered(size_of(pixels), 1, [])
        if suffix == ".mp4":
            video.require_video()
        timelapse = Timelapse.of(replay, options.at, options.fps, options.seconds)
        scale = options.scale or (video.watchable_scale(*timelapse.size) if suffix == ".mp4" else 1)
        size = timelapse.size[0] * scale, timelapse.size[1] * scale
        limits.check_size("the timelapse", *size, limits.IMAGE_SIDE, "use a smaller --scale")
        with replacing(path) as file:
            notes = _write_timelapse(file, timelapse, suffix, scale, options)
        warnings = [Kind.OUTPUT_FORMAT.warning(path, text) for text in notes]
        return Rendered(size, timelapse.shown.total() if suffix == ".mp4" else len(timelapse.shown), warnings)


def _write_timelapse(file: IO[bytes], lapse: Timelapse, suffix: str, scale: int, options: RenderOptions) -> list[str]:
    warnings: list[str] = []
    if suffix != ".mp4":
        write_animation(file, _timed(lapse, scale, options.fps), suffix, loop=True, warn=warnings.append)
        return warnings
    video.write_video(
        file, lapse.pictures(), lapse.size, scale=scale, fps=options.fps, crf=options.crf, preset=options.preset
    )
    if scale % 2 or options.crf == 0:
        warnings.append("an odd --scale, or --crf 0, needs a form of H.264 that some players and browsers lack")
    return warnings


def _timed(timelapse: Timelapse, scale: int, fps: int) -> Iterator[tuple[Pixels, int]]:
    """Durations in whole milliseconds, whose rounding does not add up."""
    done = 0
    for pixels, count in timelapse.pictures():
        yield enlarged(pixels, scale), (done + count) * 1000 // fps - done * 1000 // fps
        done += count
