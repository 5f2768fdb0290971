"""Writing H.264 in MP4, frame by frame, with hard pixel edges. PyAV is an optional extra."""

import math
from collections.abc import Iterable
from importlib.util import find_spec
from typing import IO, Any

import numpy as np

from pxl.diagnostics import PxlError
from pxl.semantics.drawing import Pixels

_WATCHABLE_SIDE = 512
# BT.709, in the limited range that players assume.
_TO_YUV = np.array([[0.18259, 0.61423, 0.06201], [-0.10064, -0.33857, 0.43922], [0.43922, -0.39894, -0.04027]], "f4")
_YUV_BLACK = np.array([16, 128, 128], "f4")
_BT709, _LIMITED_RANGE, _SRGB_CURVE = 1, 1, 13


def require_video() -> None:
    if not find_spec("av"):
        raise PxlError('MP4 needs the "video" extra', 'run pip install "pxl-toolkit[video]", or write .gif or .webp')


def watchable_scale(width: int, height: int) -> int:
    """Return a scale at which the video is large enough, because players blur what they enlarge."""
    scale = math.ceil(_WATCHABLE_SIDE / max(width, height))
    return scale + scale % 2  # The scale is made even, because colour is stored for blocks of 2x2 pixels.


def _planes(pixels: Pixels, scale: int) -> Pixels:
    """Return the enlarged YUV planes. Converting before enlarging keeps colours from bleeding into each other."""
    alpha = pixels[..., 3:] / np.float32(255)
    on_white = pixels[..., :3] * alpha + 255 * (1 - alpha)  # A video has no transparency.
    yuv = np.rint(on_white @ _TO_YUV.T + _YUV_BLACK).astype(np.uint8)
    planes: Pixels = yuv.transpose(2, 0, 1)  # This puts the channel before the row and the column.
    if scale % 2:  # With an odd scale, all three planes are stored at full size.
        return planes.repeat(scale, axis=1).repeat(scale, axis=2)
    # With an even scale, the two colour planes are stored at half the size, after the brightness plane.
    luma = planes[0].repeat(scale, axis=0).repeat(scale, axis=1)
    chroma = planes[1:].repeat(scale // 2, axis=1).repeat(scale // 2, axis=2)
    # For this layout, PyAV wants the bytes of all three planes in one 2-D array that is as wide as the video.
    return np.concatenate([luma.ravel(), chroma.ravel()]).reshape(-1, luma.shape[1])


def write_video(
    file: IO[bytes],
    pictures: Iterable[tuple[Pixels, int]],
    size: tuple[int, int],
    *,
    scale: int,
    fps: int,
    crf: int,
    preset: str,
) -> None:
    """Write an MP4 of `size`. Each picture is enlarged by `scale`, and comes with the number of frames it lasts."""
    import av

    width, height = size
    layout: Any = "yuv444p" if scale % 2 else "yuv420p"  # Only at an even scale can colour be stored for 2x2 blocks.
    try:
        with av.open(file, "w", format="mp4") as container:
            stream: Any = container.add_stream("libx264", fps, {"crf": str(crf), "preset": preset})
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width, height, layout
            codec.colorspace, codec.color_primaries, codec.color_trc = _BT709, _BT709, _SRGB_CURVE
            codec.color_range = _LIMITED_RANGE
            codec.thread_count = 1  # The bytes would otherwise depend on the number of cores.
            written = 0
            for pixels, count in pictures:
                frame = av.VideoFrame.from_ndarray(_planes(pixels, scale), format=layout)
                for timestamp in range(written, written + count):
                    frame.pts = timestamp
                    container.mux(stream.encode(frame))
                written += count
            container.mux(stream.encode())  # This flushes the frames that the encoder still holds.
    except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
        raise PxlError(f"the video could not be encoded: {error}", "write .gif or .webp") from None
