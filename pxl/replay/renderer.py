"""A replay to a still picture or a timelapse on disk."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from pxl import limits
from pxl.diagnostics import Finding
from pxl.formats.files import about, replacing
from pxl.formats.png import encode_png, enlarged
from pxl.replay.canvas import canvas_at, size_of
from pxl.replay.findings import Kind
from pxl.replay.model import Replay, Size
from pxl.replay.timelapse import Timelapse
from pxl.semantics.drawing import Pixels

RENDER_SUFFIXES = (".png", ".gif", ".apng", ".webp", ".mp4")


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
                file.write(encode_png(pixels))
            return Rendered(size_of(pixels), 1, [])
        from pxl.formats import video

        if suffix == ".mp4":
            video.require_video()
        timelapse = Timelapse.of(replay, options.at, options.fps, options.seconds)
        scale = options.scale or (video.watchable_scale(*timelapse.size) if suffix == ".mp4" else 1)
        size = timelapse.size[0] * scale, timelapse.size[1] * scale
        limits.check_size("the timelapse", *size, limits.IMAGE_SIDE, "use a smaller --scale")
        with replacing(path) as file:
            said = _write_timelapse(file, timelapse, suffix, scale, options)
        warnings = [Kind.OUTPUT_FORMAT.warning(path, text) for text in said]
        return Rendered(size, timelapse.shown.total() if suffix == ".mp4" else len(timelapse.shown), warnings)


def _write_timelapse(file: IO[bytes], lapse: Timelapse, suffix: str, scale: int, options: RenderOptions) -> list[str]:
    from pxl.formats.images import write_animation
    from pxl.formats.video import write_video

    warnings: list[str] = []
    if suffix != ".mp4":
        write_animation(file, _timed(lapse, scale, options.fps), suffix, loop=True, warn=warnings.append)
        return warnings
    write_video(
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
