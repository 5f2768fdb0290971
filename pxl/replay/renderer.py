"""A replay to a still picture or a timelapse on disk."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pxl import limits
from pxl.color.pixels import Size, size_of
from pxl.formats import video
from pxl.formats.files import atomic_writer, errors_located_in, write_bytes
from pxl.formats.images import write_animation
from pxl.formats.png import encode_png, enlarged
from pxl.formats.stamp import Stamp, with_stamp
from pxl.geometry.mask import Mask
from pxl.replay.canvas import canvas_at, canvases, resized_canvas
from pxl.replay.model import Replay
from pxl.semantics.drawing import Pixels

_DEFAULT_MOST_SECONDS = 30
RENDER_SUFFIXES = (".png", ".gif", ".apng", ".webp", ".mp4")


def schedule(ops: int, fps: int, seconds: float | None) -> Counter[int]:
    """Return how many video frames show the canvas after each op. The finished picture stays for up to a second.

    >>> dict(schedule(ops=2, fps=4, seconds=None))
    {0: 1, 1: 1, 2: 4}
    >>> dict(schedule(ops=100, fps=4, seconds=1))
    {0: 1, 33: 1, 66: 1, 100: 1}
    """
    if seconds is None:
        final_frames = fps
        moving_frames = min(ops, _DEFAULT_MOST_SECONDS * fps - final_frames)
    else:
        total = max(1, round(seconds * fps))
        final_frames = max(1, min(fps, total // 4))  # One second, or a quarter of the timelapse if that is less.
        moving_frames = total - final_frames
    if moving_frames + final_frames > limits.FRAMES:
        message = f"this timelapse would have {moving_frames + final_frames:,} frames; the limit is {limits.FRAMES:,}"
        raise limits.exceeded(message, "use a lower --fps or fewer --seconds")
    shown_ops = (frame * ops // moving_frames for frame in range(moving_frames))  # They are spread evenly.
    frame_counts = Counter(shown_ops)
    frame_counts[ops] += final_frames
    return frame_counts


def _scheduled_pictures(replay: Replay, frame_counts: Counter[int]) -> Iterator[tuple[Pixels, int]]:
    """Yield each canvas that the timelapse shows, with the number of video frames that it stays for."""
    for number, pixels in canvases(replay, until=max(frame_counts.keys())):
        if number in frame_counts:
            yield pixels, frame_counts[number]


def _timelapse_size(replay: Replay, frame_counts: Counter[int]) -> Size:
    """Return a size that holds the whole of the last canvas, and the visible pixels of the earlier ones."""
    right = bottom = 0
    for pixels, _ in _scheduled_pictures(replay, frame_counts):
        visible = Mask.of(pixels[..., 3] > 0).box
        right, bottom = max(right, visible.right), max(bottom, visible.bottom)
    last_width, last_height = size_of(pixels)  # The loop has left the last canvas in `pixels`.
    return max(right, last_width), max(bottom, last_height)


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
    warnings: list[str]


def render_replay(replay: Replay, path: Path, options: RenderOptions) -> Rendered:
    """Write the replay as a still picture or a timelapse, depending on the path's suffix."""
    with errors_located_in(replay.name):
        if path.suffix.lower() != ".png":
            return _render_timelapse(replay, path, options)
        pixels = enlarged(canvas_at(replay, options.at), options.scale or 1)
        write_bytes(path, with_stamp(encode_png(pixels), Stamp("art")))
        return Rendered(size_of(pixels), frames=1, warnings=[])


def _render_timelapse(replay: Replay, path: Path, options: RenderOptions) -> Rendered:
    is_video = path.suffix.lower() == ".mp4"
    if is_video:
        video.require_video()
    last_op = replay.position(options.at)
    frame_counts = schedule(last_op, options.fps, options.seconds)
    width, height = _timelapse_size(replay, frame_counts)
    scale = options.scale or (video.watchable_scale(width, height) if is_video else 1)
    size = width * scale, height * scale
    limits.check_size("the timelapse", *size, limits.IMAGE_SIDE, "use a smaller --scale")
    scheduled = _scheduled_pictures(replay, frame_counts)
    pictures = ((resized_canvas(pixels, width, height), count) for pixels, count in scheduled)
    warnings: list[str] = []
    with atomic_writer(path) as file:
        if not is_video:
            frames = _with_durations(pictures, scale, options.fps)
            write_animation(file, frames, path.suffix, loop=True, warn=warnings.append)
            return Rendered(size, len(frame_counts), warnings)  # An animated image stores each picture once.
        video.write_video(file, pictures, size, scale=scale, fps=options.fps, crf=options.crf, preset=options.preset)
    if scale % 2 == 1 or options.crf == 0:
        warnings.append("an odd --scale, or --crf 0, needs a form of H.264 that some players and browsers lack")
    return Rendered(size, frame_counts.total(), warnings)  # A video repeats a picture to show it for longer.


def _with_durations(pictures: Iterator[tuple[Pixels, int]], scale: int, fps: int) -> Iterator[tuple[Pixels, int]]:
    """Enlarge each picture, and turn its count of frames into milliseconds. Rounding errors do not accumulate."""
    frames_so_far = start_ms = 0
    for pixels, count in pictures:
        frames_so_far += count
        end_ms = frames_so_far * 1000 // fps
        yield enlarged(pixels, scale), end_ms - start_ms
        start_ms = end_ms
