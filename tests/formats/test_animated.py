import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

from pxl import PxlError
from pxl.formats.images import STILL_SUFFIXES, encode_animation, encode_picture, read_image, write_animation
from pxl.formats.picture import Picture

from helpers import INKS, picture, write

each_format = pytest.mark.parametrize("suffix", [".gif", ".apng", ".webp"])


def played(data):
    """Frames and durations, as Pillow's own decoders see them."""
    frames, durations = [], []
    for frame in ImageSequence.Iterator(Image.open(io.BytesIO(data))):
        pixels = np.array(frame.convert("RGBA"))
        frames.append(pixels * (pixels[..., 3:] > 0))
        durations.append(round(frame.info["duration"]))
    return np.array(frames), durations


def encoded(frames, durations, suffix):
    said = []
    return encode_animation(zip(frames, durations), suffix, loop=True, warn=said.append), said


@each_format
def test_equal_and_empty_frames_stay_and_leave_no_ghost(suffix):
    frames = [picture(rows) for rows in ("r.. ...", "r.. ...", "... ...", "... ...", ".r. ...", "... ..r")]
    data, said = encoded(frames, [100, 20, 30, 100, 250, 5000], suffix)
    assert np.array_equal(played(data)[0], frames)
    assert (played(data)[1], said) == ([100, 20, 30, 100, 250, 5000], [])


@each_format
@pytest.mark.parametrize("seed", range(25))
def test_random_animations_come_back_exactly(suffix, seed):
    random, inks = np.random.default_rng(seed), np.array([*INKS.values(), (0, 0, 0, 255)], np.uint8)
    frames = [inks[random.integers(seed % 2, len(inks), random.integers(1, 12, 2))]]
    for _ in range(8):
        (top, left), frame = random.integers(frames[0].shape[:2]), frames[-1].copy()
        frame[top : top + random.integers(6), left : left + random.integers(6)] = inks[random.choice([0, 0, 2, 6, 9])]
        frames.append(frame)
    data = encoded(frames, [50] * 9, suffix)[0]
    assert np.array_equal(played(data)[0], frames)
    assert np.array_equal(read_image(write(f"a{suffix}", data)).frames, frames)


@each_format
@pytest.mark.parametrize("loop", [True, False])
def test_loop(suffix, loop):
    data = encode_animation([(picture("r"), 100), (picture("g"), 100)], suffix, loop=loop)
    assert read_image(write(f"a{suffix}", data)).loop is loop


def test_gif_delays_are_rounded_with_carry():
    data, said = encoded([picture("r")] * 6, [33, 33, 34, 5, 95, 100], ".gif")
    assert played(data)[1] == [30, 40, 30, 20, 80, 100]
    assert len(said) == 1


@pytest.mark.parametrize(("count", "is_exact"), [(255, True), (256, False)])
def test_gif_colours_are_exact_up_to_255_a_frame(count, is_exact):
    frames = [np.array([[(n, green, 9, 255) for n in range(count)] + [(0, 0, 0, 0)]], np.uint8) for green in (0, 99)]
    data, said = encoded(frames, [100, 100], ".gif")
    assert np.array_equal(played(data)[0], frames) is is_exact is (not said)
    assert abs(played(data)[0].astype(int) - frames).max() < 16


@each_format
def test_translucency_is_kept_or_reported(suffix):
    frames = [np.array([[(200, 9, 9, alpha), (9, 200, 9, 255 - alpha)]], np.uint8) for alpha in (40, 200)]
    data, said = encoded(frames, [100, 100], suffix)
    assert np.array_equal(played(data)[0], frames) is (suffix != ".gif") is (not said)


@each_format
def test_frames_stream_from_one_reused_array(suffix):
    def timelapse():
        canvas = np.zeros((128, 128, 4), np.uint8)
        for step in range(128):
            canvas[step, step] = INKS["r"]
            yield canvas, 40

    encoded([picture("r")], [40], suffix)  # Imports are not to be counted.
    tracemalloc.start()
    with Path("long").open("w+b") as file:
        write_animation(file, timelapse(), suffix, loop=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 * 128 * 128 * 4
    assert [np.count_nonzero(frame[..., 3]) for frame in read_image(Path("long")).frames] == list(range(1, 129))


@pytest.mark.parametrize(
    ("rows", "suffix", "message"),
    [([], ".gif", "one frame"), (["r", "rr"], ".webp", "must be 1x1"), (["r"], ".bmp", "cannot hold")],
)
def test_refusals(rows, suffix, message):
    with pytest.raises(PxlError, match=message):
        encoded(map(picture, rows), [100, 100], suffix)


@pytest.mark.parametrize("suffix", STILL_SUFFIXES)
def test_stills_come_back_exactly(suffix):
    pixels = picture("r.b .#w")
    assert np.array_equal(read_image(write(f"a{suffix}", encode_picture(Picture([pixels]), suffix))).frames, [pixels])
