"""Writing H.264 in MP4, frame by frame, with hard pixel edges. PyAV is an optional extra."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import IO, Any

import numpy as np

from pxl.diagnostics import PxlError
from pxl.semantics.drawing import Pixels

_WATCHABLE_SIDE = 512
# BT.709, in the limited range that players assume.
_TO_YUV = np.array([[0.18259, 0.61423, 0.06201], [-0.10064, -0.33857, 0.43922], [0.43922, -0.39894, -0.04027]], "f4")
_BLACK = np.array([16, 128, 128], "f4")
_BT709, _LIMITED_RANGE, _SRGB_CURVE = 1, 1, 13


def require_video() -> None:
    if not find_spec("av"):
        raise PxlError('MP4 needs the "video" extra', 'run pip install "pxl-toolkit[video]", or write .gif or .webp')


def watchable_scale(width: int, height: int) -> int:
    """Players smooth what they enlarge, so a video starts large. Even, as colour is stored for 2x2 blocks."""
    return 2 * -(-_WATCHABLE_SIDE // (2 * max(width, height)))


def _planes(pixels: Pixels, scale: int) -> Pixels:
    """Converted before it is enlarged, so that no colour bleeds into its neighbour."""
    alpha = pixels[..., 3:] / np.float32(255)
    on_white = pixels[..., :3] * alpha + 255 * (1 - alpha)
    planes: Pixels = np.rint(on_white @ _TO_YUV.T + _BLACK).astype(np.uint8).transpose(2, 0, 1)
    if scale % 2:
        return planes.repeat(scale, 1).repeat(scale, 2)
    luma, chroma = planes[0].repeat(scale, 0).repeat(scale, 1), planes[1:].repeat(scale // 2, 1).repeat(scale // 2, 2)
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
    """Each picture comes with the number of frames that it stays for. Transparency shows as white."""
    import av

    width, height = size[0] * scale, size[1] * scale
    layout: Any = "yuv444p" if scale % 2 else "yuv420p"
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
                for frame.pts in range(written, written + count):
                    container.mux(stream.encode(frame))
                written += count
            container.mux(stream.encode())
    except (av.FFmpegError, av.codec.codec.UnknownCodecError) as error:
        raise PxlError(f"the video could not be encoded: {error}", "write .gif or .webp") from None
