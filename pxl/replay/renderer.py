"""A replay to a still picture or a timelapse on disk."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.diagnostics import Finding
from pxl.formats import video
from pxl.formats.files import atomic_writer, errors_located_in
from pxl.formats.images import write_animation
from pxl.formats.png import encode_png, enlarged
from pxl.formats.stamp import Stamp, with_stamp
from pxl.geometry.mask import Mask
from pxl.replay.canvas import canvas_at, canvases, resized_canvas
from pxl.replay.findings import Kind
from pxl.replay.model import Replay
from pxl.semantics.drawing import Pixels

_DEFAULT_MOST_SECONDS = 30
RENDER_SUFFIXES = (".png", ".gif", ".apng", ".webp", ".mp4")


def schedule(ops: int, fps: int, seconds: float | None) -> Counter[int]:
    """Return how many video frames show the canvas after each op. The finished picture stays for up to a second.

    >>> dict(schedule(2, 4, None)), dict(schedule(100, 4, 1))
    ({0: 1, 1: 1, 2: 4}, {0: 1, 33: 1, 66: 1, 100: 1})
    """
    if seconds is None:
        final_frames = fps
        moving_frames = min(ops, _DEFAULT_MOST_SECONDS * fps - final_frames)
    else:
        total = max(1, round(seconds * fps))
        final_frames = max(1, min(fps, total // 4))  # This is at most a quarter of the timelapse.
        moving_frames = total - final_frames
    if moving_frames + final_frames > limits.FRAMES:
        message = f"this timelapse would have {moving_frames + final_frames:,} frames; the limit is {limits.FRAMES:,}"
        raise limits.exceeded(message, "use a lower --fps or fewer --seconds")
    frame_counts = Counter(frame * ops // moving_frames for frame in range(moving_frames))
    frame_counts[ops] += final_frames
    return frame_counts


class Timelapse(NamedTuple):
    replay: Replay
    frame_counts: Counter[int]
    size: Size

    @classmethod
    def of(cls, replay: Replay, at: int | None, fps: int, seconds: float | None) -> "Timelapse":
        """Plan a timelapse that is large enough for the last canvas and for the visible pixels of earlier ones."""
        end = replay.position(at)
        frame_counts = schedule(end, fps, seconds)
        width = height = 1
        for number, pixels in canvases(replay, end):
            needed_width, needed_height = size_of(pixels)
            if number in frame_counts and (needed_width > width or needed_height > height):
                if number != end:
                    visible = Mask.of(pixels[..., 3] > 0).box
                    needed_width, needed_height = visible.right, visible.bottom
                width, height = max(width, needed_width), max(height, needed_height)
        return cls(replay, frame_counts, (width, height))

    def pictures(self) -> Iterator[tuple[Pixels, int]]:
        """Yield each picture with the number of video frames that it stays for."""
        for number, pixels in canvases(self.replay, max(self.frame_counts)):
            if number in self.frame_counts:
                yield resized_canvas(pixels, *self.size), self.frame_counts[number]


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
    """Write the replay as a still picture or a timelapse, depending on the path's suffix."""
    suffix = path.suffix.lower()
    with errors_located_in(replay.name):
        if suffix == ".png":
            pixels = enlarged(canvas_at(replay, options.at), options.scale or 1)
            with atomic_writer(path) as file:
                file.write(with_stamp(encode_png(pixels), Stamp("art")))
            return Rendered(size_of(pixels), 1, [])
        if suffix == ".mp4":
            video.require_video()
        timelapse = Timelapse.of(replay, options.at, options.fps, options.seconds)
        default_scale = video.watchable_scale(*timelapse.size) if suffix == ".mp4" else 1
        scale = options.scale or default_scale
        size = timelapse.size[0] * scale, timelapse.size[1] * scale
        limits.check_size("the timelapse", *size, limits.IMAGE_SIDE, "use a smaller --scale")
        with atomic_writer(path) as file:
            notes = _write_timelapse(file, timelapse, suffix, scale, options)
        warnings = [Kind.OUTPUT_FORMAT.warning(path, text) for text in notes]
        # A video repeats a picture to hold it, whereas an animation gives it a longer duration.
        frame_count = timelapse.frame_counts.total() if suffix == ".mp4" else len(timelapse.frame_counts)
        return Rendered(size, frame_count, warnings)


def _write_timelapse(
    file: IO[bytes], timelapse: Timelapse, suffix: str, scale: int, options: RenderOptions
) -> list[str]:
    """Write an animation or a video, and return the texts of any warnings."""
    warnings: list[str] = []
    if suffix != ".mp4":
        write_animation(file, _with_durations(timelapse, scale, options.fps), suffix, loop=True, warn=warnings.append)
        return warnings
    video.write_video(
        file, timelapse.pictures(), timelapse.size, scale=scale, fps=options.fps, crf=options.crf, preset=options.preset
    )
    if scale % 2 or options.crf == 0:
        warnings.append("an odd --scale, or --crf 0, needs a form of H.264 that some players and browsers lack")
    return warnings


def _with_durations(timelapse: Timelapse, scale: int, fps: int) -> Iterator[tuple[Pixels, int]]:
    """Yield each picture with its duration in milliseconds. Rounding errors do not accumulate."""
    frames_before = 0
    for pixels, count in timelapse.pictures():
        yield enlarged(pixels, scale), (frames_before + count) * 1000 // fps - frames_before * 1000 // fps
        frames_before += count
